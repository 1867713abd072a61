//! Reads what stands outside functions: aliases, the braces of modules, and each top-level op.

use id_arena::Arena;

use super::era_evidence;
use super::pieces::{Batch, Kind, Pieces};
use super::reader::{Draft, Expected, Numbers, Read, Reader, Recovery, Stop, Workspace};
use super::terms::redefined;
use crate::dialect::Traits;
use crate::ir::Opcode;
use crate::ir::{
    Body, Entry, EraVotes, ItemId, Module, ModuleForm, ModuleHeader, Name, OpRef, TermId,
};
use crate::support::diag::{Code, Diagnostic, Span};

#[derive(Default)]
pub struct TopLevel {
    pub entries: Vec<Entry>,
    /// One for each [`Entry::Item`], which has no id yet.
    #[expect(clippy::vec_box, reason = "the module keeps the boxes")]
    pub bodies: Vec<Box<Body>>,
    pub votes: EraVotes,
    /// One for each [`Entry::ModuleEnd`], whose start may be in another batch.
    pub endings: Vec<Ending>,
    pub comments: Vec<Span>,
    pub diagnostics: Vec<Diagnostic>,
    /// The symbols of the items, and the names of the aliases, that were skipped.
    pub unread_symbols: Vec<Name>,
    /// Nothing was skipped.
    pub intact: bool,
    /// If the last item had a syntax error, how many diagnostics came before its own.
    faulty_item: Option<usize>,
    // The rest are as the reader's.
    pub ran_out: bool,
    pub misspelt_ops: Vec<(Span, Span)>,
    pub has_foreign_op: bool,
    pub function_types: Vec<Span>,
    pub numbers: Numbers,
    pub outer_values: Vec<TermId>,
    pub outer_uses: Vec<(TermId, Diagnostic)>,
}

pub struct Ending {
    pub generic: bool,
    pub attributes: Option<TermId>,
}

pub fn read(
    module: &Module,
    shared: &Pieces,
    batches: &[Batch],
    workspace: &mut Workspace,
) -> TopLevel {
    let mut top = TopLevel { intact: true, ..TopLevel::default() };
    shared.expand(batches, &mut workspace.pieces, &mut top.comments);
    let mut reader = Reader::new(module, shared, workspace);
    while reader.peek() != Kind::End {
        let (first, reported) = (reader.next, reader.diagnostics.len());
        if reader.is_left_over(&mut top) {
            reader.recover(first, &Stop::Reported, &mut top);
            continue;
        }
        match reader.entry(&mut top) {
            Ok(Entry::Item(_)) if reader.closed_early(reported, &mut top) => {
                reader.recover(first, &Stop::Reported, &mut top);
            }
            Ok(entry) => top.entries.push(entry),
            Err(stop) => reader.recover(first, &stop, &mut top),
        }
    }
    TopLevel {
        diagnostics: reader.diagnostics,
        votes: reader.votes,
        ran_out: reader.ran_out,
        misspelt_ops: reader.misspelt_ops,
        has_foreign_op: reader.has_foreign_op,
        function_types: reader.function_types,
        numbers: reader.numbers,
        outer_values: reader.outer_values,
        outer_uses: reader.outer_uses,
        ..top
    }
}

impl Reader<'_> {
    fn entry(&mut self, top: &mut TopLevel) -> Read<Entry> {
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
                let eras = era_evidence::of_alias(self.context, alias.value);
                eras.into_iter().for_each(|eras| self.votes.add(eras));
                return Ok(Entry::Alias { name: alias.name, value: alias.value, span });
            }
            Kind::LocationName(_) => {
                return Ok(Entry::LocationAlias { name: span, location: self.location() });
            }
            Kind::LocationLines(_) => return Ok(Entry::LocationLines(span)),
            Kind::FileMetadata(_) => return Ok(Entry::FileMetadata(span)),
            // A sound definition would have been one piece.
            _ if self.alias_name(first).is_some() => {
                self.expect("=")?;
                let is_type = self.source[span.range()].starts_with('!');
                return Err(self.mismatch(Expected::Phrase(if is_type {
                    "a type"
                } else {
                    "an attribute"
                })));
            }
            Kind::Punctuation(b'}', _) => {
                top.endings.push(self.module_ending()?);
                return Ok(Entry::ModuleEnd { span, location: self.location() });
            }
            _ => match &self.source[span.range()] {
                "module" => ModuleForm::Short,
                "builtin.module" => ModuleForm::Qualified,
                "\"builtin.module\"" => ModuleForm::Generic,
                _ => {
                    self.next = first;
                    let body = self.item(top)?;
                    top.bodies.push(body);
                    return Ok(Entry::Item(ItemId::from_index(0)));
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

    fn item(&mut self, top: &mut TopLevel) -> Read<Box<Body>> {
        // Unlike the pools, an arena cannot keep its room for the next item.
        (self.body.ops, self.body.values) = (Arena::with_capacity(512), Arena::with_capacity(512));
        let (start, reported) = (self.checkpoint(), self.diagnostics.len());
        let is_symbol = self.at_symbol_op();
        let root = match self.op() {
            Err(stop) if is_symbol => self.recover_op(&start, stop)?,
            read => read?,
        };
        self.body.root = Some(root);
        if let Some(mut outermost) = self.open_regions.pop() {
            self.check_labels(&mut outermost);
            if !outermost.faulty.is_empty() {
                return Err(Stop::Reported);
            }
        }
        self.report_undefined_values();
        top.faulty_item = self.recovery.has_mistake.then_some(reported);
        if self.recovery.has_mistake {
            top.intact = false;
            let root = OpRef::new(self.context, &self.body, root);
            let name = root.symbol_name().filter(|_| root.is_spoilt());
            top.unread_symbols.extend(name.and_then(|it| self.context.find_name(it)));
            if self.recovery.cut_off_at.is_some() && self.body.regions.len() > 1 {
                self.withdraw(reported, &[Code::UndefinedBlock, Code::Redefinition]);
            }
            self.recovery = Recovery::default();
        }
        self.outer_values.extend(self.visible.names().iter().filter(|_| !is_symbol));
        self.visible.truncate(0);
        self.make_canonical();
        Ok(Box::new(self.body.take_compact()))
    }

    /// Takes back the diagnostics from `first` on that only show a brace to be out of place.
    fn withdraw(&mut self, first: usize, codes: &[Code]) {
        let own = self.diagnostics.split_off(first.min(self.diagnostics.len()));
        self.diagnostics.extend(own.into_iter().filter(|it| !codes.contains(&it.code)));
    }

    /// Whether the rest of a function comes next that a syntax error has ended too early.
    fn is_left_over(&mut self, top: &mut TopLevel) -> bool {
        let Some(reported) = top.faulty_item.filter(|_| self.starts_code(self.next)) else {
            return false;
        };
        self.withdraw(reported, &[Code::UndefinedBlock, Code::UndefinedValue]);
        top.faulty_item = Some(self.diagnostics.len());
        top.bodies.last_mut().into_iter().for_each(|body| body.is_misshapen = true);
        true
    }

    /// The name of the alias that this piece is, if it is just that.
    pub fn alias_name(&self, index: usize) -> Option<Name> {
        let Kind::Term(term) = self.kind_at(index) else { return None };
        let text = self.context.spelling(term);
        (text.starts_with(['!', '#']) && !text.contains(['.', '<']))
            .then(|| self.context[term].spelling)
    }

    /// An op of a function's body that follows a function means a `}` too many. This reports that in
    /// place of the diagnostics from `reported` on, and withdraws the function.
    fn closed_early(&mut self, reported: usize, top: &mut TopLevel) -> bool {
        let (Some(Entry::Item(_)), [.., before, stray]) = (top.entries.last(), &top.bodies[..])
        else {
            return false;
        };
        let [stray, function] =
            [stray, before].map(|body| OpRef::new(self.context, body, body.root()));
        if stray.has_trait(Traits::SYMBOL) {
            return false;
        }
        let body = function.regions().last();
        let Some(body) = body.filter(|_| stray.is_known() && function.is(Opcode::Func)) else {
            return false;
        };
        let (span, label, help) = match body.data.span {
            span if span.is_empty() => {
                (function.span(), "this function has no body", "open its body with `{`")
            }
            span => (
                Span { start: span.end - 1, ..span },
                "the function ends here",
                "remove the `}` that is one too many, or add the `{` that is missing",
            ),
        };
        let message = format!("`{}` must be inside a function", stray.name());
        self.diagnostics.truncate(reported);
        self.diagnostics.push(
            Diagnostic::new(Code::Misplaced, stray.span(), message)
                .label(span, label)
                .with_help(help),
        );
        top.unread_symbols
            .extend(function.symbol_name().and_then(|name| self.context.find_name(name)));
        top.entries.pop();
        top.bodies.truncate(top.bodies.len() - 2);
        true
    }

    /// Reports why the entry at `first` could not be read, and skips to the next.
    fn recover(&mut self, first: usize, stop: &Stop, top: &mut TopLevel) {
        top.intact = false;
        if !matches!(stop, Stop::Reported) {
            self.diagnostics.push(self.syntax_error(first));
            self.ran_out |= self.kind_at(self.failed_piece()) == Kind::End;
        }
        self.next = first + 1;
        let mut symbol = self.alias_name(first);
        while !self.at_symbol_op() {
            match self.peek() {
                kind if kind.ends_item() => break,
                _ if self.alias_name(self.next).is_some()
                    && self.is_punctuation(self.next + 1, b'=') =>
                {
                    break;
                }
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
        self.visible.truncate(0);
        (self.body, self.draft) = (Body::default(), Draft::default());
        self.recovery = Recovery::default();
        self.forward.clear();
        self.open_regions.clear();
        self.to_respell.clear();
    }
}
