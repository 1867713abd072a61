//! Diagnostics as text, for people, editors and scripts.

mod human;
mod json;
mod window;

use super::{Diagnostic, Source, Span};

/// Who is to read a diagnostic.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MessageFormat {
    /// With source lines, labels, notes and help.
    #[default]
    Human,
    /// One line that starts with `file:line:column`.
    Short,
    /// One JSON object on one line.
    Json,
}

/// Turns diagnostics into text.
#[derive(Clone, Copy, Debug, Default)]
pub struct Renderer {
    /// The form of the text.
    pub format: MessageFormat,
    /// Whether the human form has ANSI colours.
    pub color: bool,
    /// The columns that the human form must fit. Without it no message is broken across lines, so
    /// that it can be searched for.
    pub width: Option<usize>,
}

impl Renderer {
    /// One diagnostic about `source`, ending in a line break.
    pub fn render(&self, source: &Source, diagnostic: &Diagnostic) -> String {
        match self.format {
            MessageFormat::Human => human::render(self, source, diagnostic),
            MessageFormat::Json => json::render(source, diagnostic),
            MessageFormat::Short => format!(
                "{}: {}: {} [{}]\n",
                place(source, diagnostic.primary.span),
                diagnostic.severity().name(),
                prose(&diagnostic.message),
                diagnostic.code.name(),
            ),
        }
    }

    /// A line such as `error: cannot read x.cir`, about the run and not about a place in the input.
    /// `level` is `error`, `warning` or `note`.
    pub fn remark(&self, level: &str, message: &str) -> String {
        match self.format {
            MessageFormat::Human => human::remark(self, level, message),
            MessageFormat::Json => json::remark(level, message),
            MessageFormat::Short => format!("circlet: {level}: {}\n", prose(message)),
        }
    }
}

/// `file:line:column`, or just the file for a problem with all of it.
fn place(source: &Source, span: Span) -> String {
    let name = prose(source.name);
    if span == Span::default() {
        return name;
    }
    let position = source.position(span.start);
    format!("{name}:{}:{}", position.line, position.column)
}

/// A line of a message, safe for a terminal, and cut short if it quotes something huge.
fn prose(text: &str) -> String {
    const KEPT_AT_EACH_END: usize = 400;
    if text.len() <= 3 * KEPT_AT_EACH_END {
        return text.chars().map(harmless).collect();
    }
    let head = &text[..text.floor_char_boundary(KEPT_AT_EACH_END)];
    let tail = &text[text.ceil_char_boundary(text.len() - KEPT_AT_EACH_END)..];
    format!("{}…{}", prose(head), prose(tail))
}

/// A visible stand-in for a character that would steer the terminal or reorder the line.
fn harmless(character: char) -> char {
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
