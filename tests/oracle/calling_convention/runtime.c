// All that a batch needs of a C library, for Linux's system calls or for Node.
#include <stddef.h>
int main(void);

void *memmove(void *to, const void *from, size_t size) {
  for (size_t done = 0; done < size; done++) {
    size_t at = to < from ? done : size - 1 - done;
    ((volatile char *)to)[at] = ((const char *)from)[at];
  }
  return to;
}
void *memcpy(void *to, const void *from, size_t size) { return memmove(to, from, size); }
void *memset(void *to, int byte, size_t size) {
  while (size--) ((volatile char *)to)[size] = byte;
  return to;
}

#ifdef __wasm__
__attribute__((import_name("write"))) long host_write(int, const void *, size_t);
long write(int file, const void *text, size_t size) { return host_write(file, text, size); }
void _start(void) { main(); }
#else
#if __i386__
enum { WRITE = 4, EXIT = 1 };
#define TRAP "int $0x80"
#define REGISTERS(in) in(number, eax) in(a, ebx) in(b, ecx) in(c, edx)
#elif __x86_64__
enum { WRITE = 1, EXIT = 60 };
#define TRAP "push %%rcx; push %%r11; syscall; pop %%r11; pop %%rcx"
#define REGISTERS(in) in(number, rax) in(a, rdi) in(b, rsi) in(c, rdx)
// Linux grows the stack without these probes.
asm(".globl __chkstk, ___chkstk_ms\n__chkstk: ___chkstk_ms: ret");
int _fltused;
void __main(void) {}
#elif __arm__
enum { WRITE = 4, EXIT = 1 };
#define TRAP "svc 0"
#define REGISTERS(in) in(number, r7) in(a, r0) in(b, r1) in(c, r2)
#define ALIGNMENTS(each) each() each(4) each(8)
#define COPY(n) void __aeabi_memcpy##n(void *to, void *from, size_t size) { memcpy(to, from, size); }
#define MOVE(n) void __aeabi_memmove##n(void *to, void *from, size_t size) { memmove(to, from, size); }
#define CLEAR(n) void __aeabi_memclr##n(void *to, size_t size) { memset(to, 0, size); }
#define SET(n) void __aeabi_memset##n(void *to, size_t size, int byte) { memset(to, byte, size); }
ALIGNMENTS(COPY) ALIGNMENTS(MOVE) ALIGNMENTS(CLEAR) ALIGNMENTS(SET)
// Nothing is thrown.
void __aeabi_unwind_cpp_pr0(void) {}
void __aeabi_unwind_cpp_pr1(void) {}
#elif __riscv
enum { WRITE = 64, EXIT = 93 };
#define TRAP "ecall"
#define REGISTERS(in) in(number, a7) in(a, a0) in(b, a1) in(c, a2)
#endif

static void trap(size_t number, size_t a, size_t b, size_t c) {
#define PIN(value, name) register size_t pinned_##value asm(#name) = value;
  REGISTERS(PIN)
  asm volatile(TRAP : "+r"(pinned_number), "+r"(pinned_a) : "r"(pinned_b), "r"(pinned_c) : "memory");
}
long write(int file, const void *text, size_t size) {
  trap(WRITE, file, (size_t)text, size);
  return size;
}
#if __i386__ || __x86_64__
__attribute__((force_align_arg_pointer))
#endif
void _start(void) { trap(EXIT, main(), 0, 0); }
#endif
