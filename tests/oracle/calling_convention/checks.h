// Fills the slots of a batch, and compares what arrives with what was sent. It needs only `write`
// and `memset`.
#include <stdarg.h>
#include <stddef.h>
long write(int, const void *, size_t);
void *memset(void *, int, size_t);

#define FILL(place, size) memset((void *)&(place), 255, size)
#define FILL_BITS(place, bits) fill_bits((unsigned char *)&(place), sizeof(place), bits)

enum { SLOT = 1 << 14 };
static _Alignas(256) unsigned char sent[16][SLOT], got[16][SLOT];
static const char *masks[16];
static int sizes[16], checked, excused;
void *sent_slot(unsigned at) { return sent[at]; }
void *got_slot(unsigned at) { return got[at]; }

static void fill_bits(unsigned char *place, int size, int bits) {
  for (int bit = 0, is_big = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__; bit < bits; bit++)
    place[is_big ? size - 1 - (bit >> 3) : bit >> 3] |= 1 << (bit & 7);
}

// Prints the text, and then the number unless it is negative.
static void say(const char *text, int number) {
  for (; *text; text++) write(1, text, 1);
  if (number < 0) return;
  // ARM has no instruction that divides.
  int tens = 0;
  for (; number >= 10; number -= 10) tens++;
  if (tens) say("", tens);
  write(1, &"0123456789"[number], 1);
}

static void *scramble(int at, const char *mask, int size) {
  static unsigned state = 1;
  masks[at] = mask, sizes[at] = size;
  for (int byte = 0; byte < size; byte++) {
    state = state * 1664525 + 1013904223;
    sent[at][byte] = state >> 24;
#ifdef __i386__
    // The x87 changes a signalling NaN that passes through it.
    if ((sent[at][byte] & 0x7c) == 0x7c) sent[at][byte] ^= 0x10;
#endif
  }
  return sent[at];
}

// The first byte that did not arrive, or -1.
static int take_lost_byte(int at) {
  int lost = -1;
  for (int byte = sizes[at]; byte--; got[at][byte] = 0)
    if ((sent[at][byte] ^ got[at][byte]) & masks[at][byte]) lost = byte;
  return lost;
}

// A value that clang loses in a call of its own code cannot be compared.
static void excuse(int last) {
  for (int at = 0; at <= last; at++)
    if (take_lost_byte(at) >= 0) sizes[at] = 0, excused += 2;
}

static void compare(int signature, int last, const char *way) {
  for (int at = 0; at <= last; at++, checked++) {
    int lost = take_lost_byte(at);
    if (lost < 0) continue;
    say("", signature), say(" loses byte ", lost), say(" of value ", at);
    say(" when ", -1), say(way, -1), say("\n", -1);
  }
}
