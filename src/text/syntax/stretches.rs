//! The second cut. Slices that differ still share most of their types, so each distinct one is cut
//! again, by its brackets and punctuation, into *stretches*. Those are what pest reads.
//!
//! A cut is made only where no piece can go on. Where that is in doubt, the rest stays whole.

use memchr::memchr3;

use super::brackets::closing;
use super::comments::may_have_comment;
use super::tokens::{ByteSet, closed_string_end, name_end};
use crate::support::diag::Span;

/// A longer slice is a constant or a run of definitions, and has nothing that repeats.
const LONGEST_CUT: usize = 16 << 10;

/// Fills `stretches` with those of `source[slice]`. They have no white space at their ends.
pub fn cut_slice(source: &str, slice: Span, stretches: &mut Vec<Span>) {
    stretches.clear();
    let bytes = &source.as_bytes()[..slice.end as usize];
    let mut cutter = Cutter { bytes, start: slice.start as usize, stretches };
    // A comment could hold any bracket.
    if slice.range().len() <= LONGEST_CUT && !may_have_comment(&bytes[cutter.start..]) {
        cutter.cut_while_safe();
    }
    cutter.cut(bytes.len());
}

/// Fills `entries` with what lies between the commas of a stretch that is `<{...}>`. For any other
/// it is left empty.
pub fn cut_properties(source: &str, stretch: Span, entries: &mut Vec<Span>) {
    static MARKS: ByteSet = ByteSet::of(b"<([{\",");
    entries.clear();
    let text = &source.as_bytes()[stretch.range()];
    if !(text.starts_with(b"<{") && text.ends_with(b"}>"))
        || text.len() > LONGEST_CUT
        || may_have_comment(text)
    {
        return;
    }
    let bytes = &source.as_bytes()[..stretch.end as usize - "}>".len()];
    let mut next = stretch.start as usize + "<{".len();
    let mut cutter = Cutter { bytes, start: next, stretches: entries };
    let mut commas = 0;
    while let Some(at) = MARKS.find(bytes, next) {
        let end = match bytes[at] {
            b'"' => closed_string_end(bytes, at),
            b',' => {
                cutter.cut(at);
                (cutter.start, commas) = (at + 1, commas + 1);
                Some(at + 1)
            }
            _ => closing(bytes, at).ok(),
        };
        let Some(end) = end else { return entries.clear() };
        next = end;
    }
    cutter.cut(bytes.len());
    if entries.len() != commas + 1 {
        entries.clear();
    }
}

struct Cutter<'a> {
    bytes: &'a [u8],
    /// Where the current stretch starts.
    start: usize,
    stretches: &'a mut Vec<Span>,
}

impl Cutter<'_> {
    /// The current stretch, as far as `end`.
    fn before(&self, end: usize) -> &[u8] {
        self.bytes[self.start..end].trim_ascii()
    }

    fn cut(&mut self, at: usize) {
        let start = at - self.bytes[self.start..at].trim_ascii_start().len();
        let end = start + self.before(at).len();
        self.stretches.extend((start < end).then(|| Span::new(start, end)));
        self.start = at;
    }

    /// Makes a stretch of some punctuation, and gives its end.
    fn isolate(&mut self, start: usize, end: usize) -> usize {
        self.cut(start);
        self.cut(end);
        end
    }

    fn cut_while_safe(&mut self) -> Option<()> {
        static MARKS: ByteSet = ByteSet::of(b"<>()[]{}\",:=!#@^");
        let (bytes, mut next) = (self.bytes, self.start);
        loop {
            let at = MARKS.find(bytes, next)?;
            let before = self.before(at);
            // After a colon, a type or a symbol may belong to what stands before.
            let starts_piece = before.last().is_some_and(|last| *last != b':')
                && bytes[at - 1].is_ascii_whitespace();
            next = match bytes[at] {
                b'(' if before.ends_with(b"loc") => closing(bytes, at).ok()?,
                b',' | b'(' | b')' | b']' | b'}' => self.isolate(at, at + 1),
                b'>' if bytes[self.start..at].ends_with(b"-") => self.isolate(at - 1, at + 1),
                b':' | b'=' if before.is_empty() => self.isolate(at, at + 1),
                b'=' if before.starts_with(b"@") && memchr3(b'!', b'#', b'<', before).is_none() => {
                    self.isolate(at, at + 1)
                }
                b'=' => {
                    // What follows a colon is no definition, which shows only if they stay together.
                    let colon = self.stretches.pop_if(|it| bytes[it.range()] == *b":");
                    self.start = colon.map_or(self.start, |it| it.start as usize);
                    return None;
                }
                b':' if before[0] == b'^' && name_end(before, 1) == before.len() => {
                    self.isolate(at, at + 1)
                }
                b':' => at + 1,
                b'{' if bytes[at..].starts_with(b"{-#") => return None,
                b'{' => {
                    self.cut(at);
                    self.isolate(at, closing(bytes, at).ok()?)
                }
                b'<' | b'[' if before.is_empty() => self.isolate(at, closing(bytes, at).ok()?),
                b'<' | b'[' => closing(bytes, at).ok()?,
                sigil @ (b'"' | b'!' | b'#' | b'@' | b'^') => {
                    if starts_piece {
                        self.cut(at);
                    }
                    if sigil == b'"' { closed_string_end(bytes, at)? } else { at + 1 }
                }
                // A bracket that closes nothing.
                _ => return None,
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::syntax::{Rule, Tree};

    const WORDS: &str = "( ) [ ] { } < > , : :: = -> - | >= ! # @ ^b !a #a @f @\"x\" \"s\" \" 1 2.5 i32 \
        x loc loc(#a) fused unknown !cir.ptr< cir.ptr !cir.ptr<!a> #cir.int<1> #cir.zero #cir.a< \
        dense vector distinct affine_set<a [0] <1> {a} {a=1} <{ }> {-# #-} // //c\n é";

    fn pieces(text: &str, stretches: &[Span]) -> Vec<(Rule, Span)> {
        let tree = Tree::of_stretches(text, stretches, &[]).unwrap();
        let all = tree.roots().flat_map(|root| root.descendants());
        all.map(|node| (node.rule(), node.span())).collect()
    }

    #[test]
    fn the_stretches_have_the_pieces_of_the_whole() {
        let words: Vec<_> = WORDS.split(' ').collect();
        let (mut random, mut stretches, mut cuts) = (fastrand::Rng::with_seed(2), Vec::new(), 0);
        for _ in 0..30_000 {
            let word =
                |_| [words[random.usize(..words.len())], [" ", " ", "", "\n"][random.usize(..4)]];
            let text: String = (0..6).flat_map(word).collect();
            let text = text.trim();
            let whole = Span::new(0, text.len());
            cut_slice(text, whole, &mut stretches);
            cuts += stretches.len() - 1;
            assert_eq!(pieces(text, &stretches), pieces(text, &[whole]), "{text:?}");
        }
        assert!(cuts > 30_000, "{cuts}");
    }
}
