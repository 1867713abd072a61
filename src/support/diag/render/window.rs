//! Cuts a source line down to what fits the screen, keeping its labelled parts in view.

use std::ops::Range;

use textwrap::core::display_width;

use super::prose::harmless;

/// The columns that miette's `╰─┤ ` takes before a label's text.
pub(super) const LEADER: usize = 4;

/// The room that a label's text is given before it has to wrap.
const LABEL_ROOM: usize = 28;

/// No piece of a line is cut shorter than this.
const SHORTEST_PIECE: usize = 5;

/// A labelled part of one line.
#[derive(Clone, Debug)]
pub(super) struct Mark {
    pub bytes: Range<usize>,
    pub text: String,
    pub primary: bool,
}

/// What is shown of a line.
pub(super) struct Window {
    pub text: String,
    /// Their ranges index `text`, in order and without overlap.
    pub marks: Vec<Mark>,
}

impl Window {
    /// The most of `line` that fits `width` columns together with the text of its marks.
    pub fn new(line: &str, marks: Vec<Mark>, width: usize) -> Self {
        let marks = separate(line, marks);
        let mut longest_piece = width;
        loop {
            let window = Self::cut(line, &marks, longest_piece);
            if longest_piece <= SHORTEST_PIECE || window.fits(width) {
                return window;
            }
            longest_piece -= 1;
        }
    }

    /// The column from which a mark's text hangs.
    pub fn anchor(&self, mark: &Mark) -> usize {
        display_width(&self.text[..mark.bytes.start])
            + display_width(&self.text[mark.bytes.clone()]) / 2
    }

    fn fits(&self, width: usize) -> bool {
        let end =
            |mark: &Mark| self.anchor(mark) + LEADER + display_width(&mark.text).min(LABEL_ROOM);
        display_width(&self.text) <= width
            && self.marks.iter().all(|mark| mark.text.is_empty() || end(mark) <= width)
    }

    /// The line with each mark, and each stretch around the marks, at most `longest` characters.
    fn cut(line: &str, marks: &[Mark], longest: usize) -> Self {
        let mut window = Self { text: String::new(), marks: Vec::new() };
        let mut done = 0;
        for mark in marks {
            let gap = &line[done..mark.bytes.start];
            if window.marks.is_empty() {
                window.push(gap.trim_start_matches([' ', '\t']), 0, longest);
            } else {
                window.push(gap, longest / 2, longest / 2);
            }
            let start = window.text.len();
            window.push(&line[mark.bytes.clone()], longest - longest / 3, longest / 3);
            if window.text.len() == start {
                window.text.push(' ');
            }
            window.marks.push(Mark { bytes: start..window.text.len(), ..mark.clone() });
            done = mark.bytes.end;
        }
        window.push(line[done..].trim_end_matches([' ', '\t']), longest, 0);
        window
    }

    /// Appends the first `head` and the last `tail` characters of `piece`.
    fn push(&mut self, piece: &str, head: usize, tail: usize) {
        let mut middle = piece.chars();
        self.text.extend(middle.by_ref().take(head).map(harmless));
        let end: Vec<char> = middle.by_ref().rev().take(tail).map(harmless).collect();
        match (middle.next(), middle.next()) {
            (Some(_), Some(_)) => self.text.push('…'),
            (only, _) => self.text.extend(only.map(harmless)),
        }
        self.text.extend(end.iter().rev());
    }
}

/// Puts marks in order and side by side: of two that overlap, the outer one gives way.
fn separate(line: &str, mut marks: Vec<Mark>) -> Vec<Mark> {
    marks.sort_by_key(|mark| (mark.bytes.start, mark.bytes.end));
    let mut apart: Vec<Mark> = Vec::new();
    for mut mark in marks {
        match apart.last_mut().filter(|last| mark.bytes.start < last.bytes.end) {
            None => {}
            Some(last) if last.bytes.start < mark.bytes.start => {
                let before = line[last.bytes.start..mark.bytes.start].trim_end();
                last.bytes.end = last.bytes.start + before.len();
            }
            Some(last) if last.bytes.end < mark.bytes.end => {
                let after = line[last.bytes.end..mark.bytes.end].trim_start();
                mark.bytes.start = mark.bytes.end - after.len();
            }
            Some(last) => {
                last.primary |= mark.primary;
                if !last.text.is_empty() && !mark.text.is_empty() {
                    last.text += "; ";
                }
                last.text += &mark.text;
                continue;
            }
        }
        apart.push(mark);
    }
    apart
}
