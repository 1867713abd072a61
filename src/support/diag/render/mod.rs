//! Diagnostics as text, for people, editors and scripts.

mod human;
mod json;
mod prose;
mod window;

use derive_setters::Setters;

use self::human::Page;
use self::prose::{place, prose};
use super::{Diagnostic, Source};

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
#[derive(Clone, Copy, Debug, Default, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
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
            MessageFormat::Human => {
                human::render(Page::new(self.color, self.width), source, diagnostic)
            }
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
            MessageFormat::Human => {
                human::remark(Page::new(self.color, self.width), level, message)
            }
            MessageFormat::Json => json::remark(level, message),
            MessageFormat::Short => format!("circlet: {level}: {}\n", prose(message)),
        }
    }
}
