//! Makes names and messages safe to show on a terminal.

use crate::support::diag::{Source, Span};

/// `file:line:column`, or just the file for a problem with all of it.
pub fn place(source: &Source, span: Span) -> String {
    let name = prose(source.name);
    if span == Span::default() {
        return name;
    }
    let position = source.position(span.start);
    format!("{name}:{}:{}", position.line, position.column)
}

/// A line of a message, safe for a terminal, and cut short if it quotes something huge.
pub fn prose(text: &str) -> String {
    const KEPT_AT_EACH_END: usize = 400;
    if text.len() <= 3 * KEPT_AT_EACH_END {
        return text.chars().map(harmless).collect();
    }
    let head = &text[..text.floor_char_boundary(KEPT_AT_EACH_END)];
    let tail = &text[text.ceil_char_boundary(text.len() - KEPT_AT_EACH_END)..];
    format!("{}…{}", prose(head), prose(tail))
}

/// A visible stand-in for a character that would steer the terminal or reorder the line.
pub fn harmless(character: char) -> char {
    const CONTROL_PICTURES: u32 = 0x2400;
    match character {
        '\t' => ' ',
        '\0'..='\x1F' => char::from_u32(CONTROL_PICTURES + character as u32).unwrap_or('?'),
        '\x7F'..='\u{9F}' | '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}' | '\u{FEFF}' => {
            char::REPLACEMENT_CHARACTER
        }
        _ => character,
    }
}
