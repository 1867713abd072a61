//! What an editor asks of a file that is being typed, and so often has errors. It knows no protocol:
//! a position is a byte offset.
//!
//! ```
//! use circlet::ide::Document;
//!
//! let text = "cir.func @f(%flag: !cir.bool) -> !cir.bool { cir.return %flag : !cir.bool }";
//! let document = Document::new(text, &Default::default());
//! let used = text.rfind("%flag").unwrap() as u32;
//! assert_eq!(document.definition(used).unwrap().start, 12);
//! assert!(document.hover(used).unwrap().markdown.contains("%flag : !cir.bool"));
//! ```

mod completion;
mod hover;
mod members;
mod names;
mod outline;
mod part;
mod rename;

use rayon::prelude::*;

pub use self::completion::{Completion, CompletionKind};
pub use self::hover::Hover;
pub use self::members::Hint;
pub use self::outline::{Symbol, SymbolKind};
use self::part::Part;
pub use self::rename::Edit;
use crate::ir::SourceText;
use crate::support::diag::{Diagnostic, Span};
use crate::support::parts::{separator_between, split_parts};
use crate::target::TargetOptions;
use crate::text::location::Frame;
use crate::text::read::ParseOptions;

/// A file's text, checked. Each part between `// -----` lines is a module of its own.
pub struct Document {
    text: SourceText,
    /// Each with its place in the text. There is at least one.
    parts: Vec<(Span, Part)>,
}

impl Document {
    /// Reads and checks a text, whatever is wrong with it.
    pub fn new(text: impl Into<SourceText>, target: &TargetOptions) -> Self {
        Self::new_with(text, target, &ParseOptions::default())
    }

    /// As [`Document::new`], with options for reading the text.
    pub fn new_with(
        text: impl Into<SourceText>,
        target: &TargetOptions,
        parsing: &ParseOptions,
    ) -> Self {
        let text: SourceText = text.into();
        let read = |range: std::ops::Range<usize>| {
            (Span::new(range.start, range.end), Part::new(text.slice(range), target, parsing))
        };
        let parts = split_parts(&text).into_par_iter().map(read).collect();
        Self { text, parts }
    }

    /// The text that offsets count in.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The part that an offset is in, where that starts, and the offset within it.
    fn part_at(&self, offset: u32) -> (&Part, u32, u32) {
        let after = self.parts.partition_point(|(span, _)| span.start <= offset);
        let (span, part) = &self.parts[after - 1];
        let offset = self.text.floor_char_boundary(offset.min(span.end) as usize) as u32;
        (part, span.start, offset - span.start)
    }

    /// The errors and warnings, in the order of the text.
    pub fn diagnostics(&self) -> impl Iterator<Item = Diagnostic> {
        self.parts.iter().flat_map(|(span, part)| {
            part.checked.warnings().iter().map(|it| it.clone().shifted(span.start))
        })
    }

    /// The edit that mends one of [`Document::diagnostics`], if it knows one.
    pub fn fix(&self, diagnostic: &Diagnostic) -> Option<Edit> {
        let (span, text) = diagnostic.fix_in(&self.text)?;
        Some(Edit { span, text: text.into() })
    }

    /// The value, block, symbol, alias or record name at an offset.
    pub fn name_at(&self, offset: u32) -> Option<Span> {
        let (part, start, offset) = self.part_at(offset);
        Some(part.mention_at(offset)?.span.shifted(start))
    }

    /// Where that name is defined.
    pub fn definition(&self, offset: u32) -> Option<Span> {
        let (part, start, offset) = self.part_at(offset);
        Some(part.definition(&part.mention_at(offset)?)?.shifted(start))
    }

    /// Each place where that name means the same thing, its definition among them.
    pub fn references(&self, offset: u32) -> Vec<Span> {
        let (part, start, offset) = self.part_at(offset);
        let all = part.mention_at(offset).map(|it| part.mentions(&it)).unwrap_or_default();
        all.into_iter().map(|it| it.span.shifted(start)).collect()
    }

    /// The edits that give it another name, with or without its sigil, or why it cannot have that.
    pub fn rename(&self, offset: u32, name: &str) -> Result<Vec<Edit>, String> {
        let (part, start, offset) = self.part_at(offset);
        let edits = part.rename(offset, name)?.into_iter();
        Ok(edits.map(|it| Edit { span: it.span.shifted(start), ..it }).collect())
    }

    /// The position in the C or C++ source that the `loc(...)` at an offset gives.
    pub fn origin(&self, offset: u32) -> Option<Frame> {
        let (part, _, offset) = self.part_at(offset);
        part.location_at(offset)?.frames().into_iter().next()
    }

    /// What there is to say of the text at an offset.
    pub fn hover(&self, offset: u32) -> Option<Hover> {
        let (part, start, offset) = self.part_at(offset);
        part.hover(offset).map(|it| Hover { span: it.span.shifted(start), ..it })
    }

    /// The member behind each index within `span` that has no name beside it.
    pub fn hints(&self, span: Span) -> Vec<Hint> {
        let of_part = |(own, part): &(Span, Part)| {
            let [start, end] = [span.start, span.end].map(|it| it.saturating_sub(own.start));
            let by = own.start;
            part.hints(Span { start, end }).into_iter().map(move |it| Hint { at: it.at + by, ..it })
        };
        self.parts.iter().flat_map(of_part).collect()
    }

    /// What may be typed at an offset, and the span of what has been typed of it.
    pub fn completions(&self, offset: u32) -> (Span, Vec<Completion>) {
        let (part, start, offset) = self.part_at(offset);
        let (typed, all) = part.completions(offset);
        (typed.shifted(start), all)
    }

    /// The records, functions and globals.
    pub fn symbols(&self) -> Vec<Symbol> {
        let of_part = |(span, part): &(Span, Part)| {
            let by = span.start;
            let shifted = move |it: Symbol| Symbol {
                span: it.span.shifted(by),
                name_span: it.name_span.shifted(by),
                ..it
            };
            part.symbols().into_iter().map(shifted)
        };
        self.parts.iter().flat_map(of_part).collect()
    }

    /// What can be folded away: modules, regions and runs of aliases.
    pub fn folds(&self) -> Vec<Span> {
        let of_part = |(span, part): &(Span, Part)| {
            let by = span.start;
            part.folds().into_iter().map(move |it| it.shifted(by))
        };
        self.parts.iter().flat_map(of_part).collect()
    }

    /// The text as `circlet fmt` prints it. A part that would lose any text stays as it is.
    pub fn formatted(&self) -> String {
        let mut text = self.parts[0].1.formatted();
        for [(above, _), (below, part)] in self.parts.array_windows() {
            text += &separator_between(&self.text, &above.range(), &below.range());
            text += &part.formatted();
        }
        text
    }
}
