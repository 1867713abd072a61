//! A file that the editor has open: its text, and what is known of that until it changes.

use std::cell::OnceCell;

use circlet::ide::{Document, Edit};
use circlet::{ParseOptions, Span, TargetOptions};
use ls_types::{Position, Range, TextDocumentContentChangeEvent, TextEdit, Uri};

use super::lines::{Encoding, Lines};

/// How the command line says that files are read.
pub type Options = (TargetOptions, ParseOptions);

pub struct File {
    pub uri: Uri,
    pub version: i32,
    /// The editor has not been sent the diagnostics of this text.
    pub is_unpublished: bool,
    text: String,
    encoding: Encoding,
    options: Options,
    lines: OnceCell<Lines>,
    document: OnceCell<Document>,
}

impl File {
    pub fn new(uri: Uri, version: i32, text: String, encoding: Encoding, options: Options) -> Self {
        let (lines, document) = Default::default();
        Self { uri, version, is_unpublished: true, text, encoding, options, lines, document }
    }

    pub fn change(&mut self, change: TextDocumentContentChangeEvent) {
        match change.range.map(|range| self.span(range)) {
            Some(span) => self.text.replace_range(span.range(), &change.text),
            None => self.text = change.text,
        }
        (self.is_unpublished, self.lines, self.document) = (true, OnceCell::new(), OnceCell::new());
    }

    pub fn document(&self) -> &Document {
        let (target, parsing) = &self.options;
        self.document.get_or_init(|| Document::new_with(self.text.as_str(), target, parsing))
    }

    fn lines(&self) -> &Lines {
        self.lines.get_or_init(|| Lines::new(&self.text, self.encoding))
    }

    pub fn offset(&self, position: Position) -> u32 {
        self.lines().offset(&self.text, position) as u32
    }

    pub fn span(&self, range: Range) -> Span {
        let [start, end] = [range.start, range.end].map(|it| self.offset(it));
        Span { start: start.min(end), end: start.max(end) }
    }

    pub fn position(&self, offset: u32) -> Position {
        self.lines().position(&self.text, offset as usize)
    }

    pub fn range(&self, span: Span) -> Range {
        Range::new(self.position(span.start), self.position(span.end))
    }

    pub fn edit(&self, edit: Edit) -> TextEdit {
        TextEdit::new(self.range(edit.span), edit.text)
    }
}
