//! Reads what stands outside functions: aliases, the braces of modules, and each top-level op.

use super::pieces::{Batch, Kind, Pieces};
use super::reader::{Draft, Expected, Read, Reader, Stop};
use super::terms::redefined;
use crate::diag::{Diagnostic, Span};
use crate::ir::{Body, Entry, Module, ModuleForm, ModuleHeader, Name, TermId};

#[derive(Default)]
pub struct TopLevel {
    pub entries: Vec<Entry>,
    /// One for each [`Entry::ModuleEnd`], whose start may be in another batch.
    pub endings: Vec<Ending>,
    pub comments: Vec<Span>,
    pub diagnostics: Vec<Diagnostic>,
    /// The symbols of the items that were skipped.
    pub unread_symbols: Vec<Name>,
    /// Nothing was skipped.
    pub intact: bool,
    /// The pieces ran out in the middle of an op.
    pub cut_short: bool,
}

pub struct Ending {
    pub generic: bool,
    pub attributes: Option<TermId>,
}

pub fn read(module: &Module<'_>, shared: &Pieces, batches: &[Batch]) -> TopLevel {
    let mut top = TopLevel { intact: true, ..TopLevel::default() };
    let pieces = shared.expand(batches, &mut top.comments);
    let mut reader = Reader::new(module, shared, &pieces);
    while reader.peek() != Kind::End {
        let first = reader.next;
        match reader.entry(&mut top.endings) {
            Ok(entry) => top.entries.push(entry),
            Err(stop) => reader.recover(first, &stop, &mut top),
        }
    }
    top.diagnostics = reader.diagnostics;
    top
}

impl Reader<'_> {
    fn entry(&mut self, endings: &mut Vec<Ending>) -> Read<Entry> {
        let first = self.next;
        let span = self.span_of(first);
        self.next += 1;
        let form = match self.kind_at(first) {
            Kind::Alias(index) => {
                let alias = &self.shared.aliases[index as usize];
                if alias.span != span {
                    self.diagnostics.push(redefined(
                        "alias",
                        &self.context[alias.name],
                        span,
                        alias.span,
                    ));
                }
                return Ok(Entry::Alias { name: alias.name, value: alias.value, span });
            }
            Kind::LocationName(_) => {
                return Ok(Entry::LocationAlias { name: span, location: self.location() });
            }
            Kind::FileMetadata(_) => return Ok(Entry::FileMetadata(span)),
            Kind::Punctuation(b'}', _) => {
                endings.push(self.module_ending()?);
                return Ok(Entry::ModuleEnd { span, location: self.location() });
            }
            _ => match &self.source[span.range()] {
                "module" => ModuleForm::Short,
                "builtin.module" => ModuleForm::Qualified,
                "\"builtin.module\"" => ModuleForm::Generic,
                _ => {
                    self.next = first;
                    return self.item().map(Entry::Item);
                }
            },
        };
        self.module_header(form, first).map(Entry::ModuleStart)
    }

    fn module_header(&mut self, form: ModuleForm, first: usize) -> Read<ModuleHeader> {
        let (mut name, mut attributes) = (None, None);
        if form == ModuleForm::Generic {
            ["(", ")"].into_iter().try_for_each(|text| self.expect(text))?;
            if self.accept("<") {
                name = Some(self.required_dictionary()?);
                self.expect(">")?;
            }
            self.expect("(")?;
        } else {
            let symbol = self.term(Expected::Phrase("a symbol"), |it| it.symbol().is_some());
            name = symbol.ok().map(|(term, _)| term);
            if self.accept("attributes") {
                attributes = Some(self.required_dictionary()?);
            }
        }
        self.expect("{")?;
        let span = self.span_from(first);
        // The generic form of an empty module labels its one block.
        if self.label().is_ok() {
            self.expect(":")?;
        }
        Ok(ModuleHeader { span, form, name, attributes })
    }

    fn required_dictionary(&mut self) -> Read<TermId> {
        match self.dictionary() {
            Some((term, _)) => Ok(term),
            None => Err(self.mismatch(Expected::Phrase("a dictionary"))),
        }
    }

    fn module_ending(&mut self) -> Read<Ending> {
        if !self.is_punctuation(self.next, b')') {
            return Ok(Ending { generic: false, attributes: None });
        }
        self.next += 1;
        let attributes = self.dictionary().map(|(term, _)| term);
        [":", "(", ")", "->", "(", ")"].into_iter().try_for_each(|text| self.expect(text))?;
        Ok(Ending { generic: true, attributes })
    }

    fn item(&mut self) -> Read<Box<Body>> {
        self.op()?;
        if let Some(outermost) = self.open_regions.pop() {
            self.check_labels(&outermost)?;
        }
        self.report_undefined_values();
        self.close_scope(0);
        Ok(Box::new(self.body.take_compact()))
    }

    /// Reports why the entry at `first` could not be read, and skips to the next.
    fn recover(&mut self, first: usize, stop: &Stop, top: &mut TopLevel) {
        top.intact = false;
        if !matches!(stop, Stop::Reported) {
            self.diagnostics.extend(self.syntax_error());
            top.cut_short |= self.kind_at(self.failed_piece()) == Kind::End;
        }
        self.next = first + 1;
        let mut symbol = None;
        while !self.at_symbol_op() {
            match self.peek() {
                Kind::End | Kind::Alias(_) | Kind::LocationName(_) => break,
                Kind::Term(term) if symbol.is_none() => {
                    let meaning = self.context.meaning(term);
                    let in_properties =
                        || self.context.find_name(meaning.entry("sym_name")?.string()?);
                    symbol = meaning.symbol().or_else(in_properties);
                }
                _ => {}
            }
            self.next += 1;
        }
        top.unread_symbols.extend(symbol);

        self.forget_expectations();
        self.close_scope(0);
        (self.body, self.draft) = (Body::default(), Draft::default());
        self.forward.clear();
        self.open_regions.clear();
        self.open_ops.clear();
        self.open_blocks.clear();
    }
}
