//! Reads regions and blocks, and resolves the names of values and blocks.

use rustc_hash::FxHashMap;

use super::pieces::Kind;
use super::reader::{Checkpoint, Forward, OpenRegion, Read, Reader, Stop};
use super::terms::redefined;
use crate::ir::{
    Argument, Block, BlockId, BlockRef, Blocks, OpId, OpRef, Opcode, Source, Spelling, TermId,
    TypeId, Value, ValueId,
};
use crate::support::diag::{Code, Diagnostic, MOST_SUGGESTIONS, Span};
use crate::support::limits::{MAX_NESTING, recurse};

impl Reader<'_> {
    /// Arguments that the draft holds become those of the entry block.
    pub fn region(&mut self) -> Read<(Blocks, Span)> {
        self.expect("{")?;
        self.region_after(self.span_of(self.next - 1))
    }

    /// It reads on after any mistake, and fails only past the limit of nesting.
    pub fn region_after(&mut self, brace: Span) -> Read<(Blocks, Span)> {
        if self.open_regions.len() > MAX_NESTING {
            self.diagnostics.push(Diagnostic::too_deep(brace, "regions"));
            return Err(Stop::Reported);
        }
        let (scope, forward) = (self.visible.names().len(), self.forward.len());
        self.open_regions.push(OpenRegion { brace, ..OpenRegion::default() });
        recurse(|| self.blocks())?;
        let mut region = self.open_regions.pop().expect("pushed above");
        self.check_labels(&mut region);
        if !region.faulty.is_empty() {
            self.excuse_branches(&region);
        }
        self.resolve_forward(forward);
        self.visible.truncate(scope);
        Ok((region.blocks, Span { end: self.span_of(self.next - 1).end, ..brace }))
    }

    fn blocks(&mut self) -> Read {
        let starts_block = |kind| matches!(kind, Kind::Label(_) | Kind::Punctuation(b'}', _));
        if !starts_block(self.peek()) || !self.draft.arguments.is_empty() {
            let at = self.at();
            let block = self
                .body
                .blocks
                .alloc(Block { span: Span { start: at, end: at }, ..Block::default() });
            self.block_contents(block)?;
        }
        while !self.accept("}") {
            let Ok((label, at)) = self.label() else {
                self.cut_off();
                break;
            };
            let block = self.define_block(label, at);
            let start = self.checkpoint();
            let arguments = if self.accept("(") { self.arguments() } else { Ok(()) };
            if arguments.and_then(|()| self.expect(":")).is_err() {
                self.doubt(block);
                let rest = self.recover_header(&start)?;
                rest.into_iter().for_each(|op| self.body.link_op(op, block, None));
            }
            self.block_contents(block)?;
        }
        Ok(())
    }

    fn define_block(&mut self, label: TermId, at: u32) -> BlockId {
        let (block, span) = (self.block_named(label, at), self.name_span(label, at));
        let Block { span: first, label: name, .. } = self.body.blocks[block];
        if first.is_empty() {
            self.body.blocks[block].span = span;
            return block;
        }
        self.diagnostics.push(redefined("block", self.context.spelling(label), span, first));
        self.doubt(block);
        self.body.is_misshapen = true;
        self.body.blocks.alloc(Block { span, label: name, ..Block::default() })
    }

    fn doubt(&mut self, block: BlockId) {
        self.open_regions.last_mut().expect("a block is in a region").faulty.insert(block);
    }

    fn excuse_branches(&mut self, region: &OpenRegion) {
        let next = |block: &BlockId| self.body.blocks[*block].links.next;
        let blocks = std::iter::successors(region.blocks.first, next);
        let ops = blocks.flat_map(|it| BlockRef::new(self.context, &self.body, it).ops());
        let is_faulty = |op: &OpRef<'_>| {
            let edges = op.data.successors().of(&self.body.successors);
            edges.iter().any(|it| region.faulty.contains(&it.block))
        };
        let branches: Vec<OpId> = ops.filter(is_faulty).map(|op| op.id).collect();
        branches.into_iter().for_each(|op| self.body.ops[op].reported = true);
    }

    fn block_contents(&mut self, block: BlockId) -> Read {
        let region = self.open_regions.last_mut().expect("a block is in a region");
        region.blocks.insert(&mut self.body.blocks, block, None);
        for argument in std::mem::take(&mut self.draft.arguments) {
            let value = self.body.values.alloc(Value {
                ty: self.type_of(argument.ty),
                name: Some(self.context[argument.name].spelling),
                pack_index: None,
                source: Source::Argument(block),
                at: argument.at,
            });
            self.define(argument.name, value);
            self.define_numbered(argument.name, 0, value);
            let argument = Argument { value, ty: Some(argument.ty), location: argument.location };
            self.body.blocks[block].args.push(argument);
        }
        // Each op leaves the draft as it found it.
        let start = self.checkpoint();
        while !matches!(self.peek(), Kind::Label(_) | Kind::Punctuation(b'}', _)) {
            // A function inside a function is a missing brace, and the next item starts here.
            if self.peek().ends_item() || self.unknown_depth == 0 && self.at_symbol_op() {
                break;
            }
            let next = self.next;
            let op = match self.op_by_precedent() {
                Ok(op) => op,
                Err(stop) => self.recover_op(&Checkpoint { next, ..start }, stop)?,
            };
            self.body.link_op(op, block, None);
        }
        Ok(())
    }

    pub fn at_symbol_op(&self) -> bool {
        self.op_name(self.next).is_some_and(|name| name.is_symbol)
    }

    /// The block of this label in the current region, which may be defined further on.
    pub fn block_named(&mut self, label: TermId, at: u32) -> BlockId {
        if self.open_regions.is_empty() {
            self.open_regions.push(OpenRegion::default());
        }
        let labels = &mut self.open_regions.last_mut().expect("never empty here").labels;
        let block = || Block { label: Some(self.context[label].spelling), ..Block::default() };
        labels.entry(label).or_insert_with(|| (self.body.blocks.alloc(block()), at)).0
    }

    pub fn check_labels(&mut self, region: &mut OpenRegion) {
        let is_defined = |block: BlockId| !self.body.blocks[block].span.is_empty();
        if region.labels.values().all(|(block, _)| is_defined(*block)) {
            return;
        }
        let (known, undefined): (Vec<_>, Vec<_>) =
            region.labels.iter().partition(|(_, (block, _))| is_defined(*block));
        for (label, (block, at)) in undefined {
            region.faulty.insert(*block);
            let name = self.context.spelling(*label);
            let known = known.iter().take_while(|_| self.diagnostics.len() < MOST_SUGGESTIONS);
            let span = Span { start: *at, end: at + name.len() as u32 };
            let error = Diagnostic::new(
                Code::UndefinedBlock,
                span,
                format!("reference to an undefined block `{name}`"),
            )
            .here("no such block in this region")
            .with_help(format!("start a block with `{name}:` in the region that has the branch"))
            .suggest(name, known.map(|(label, _)| self.context.spelling(**label)));
            self.diagnostics.push(error);
        }
    }

    #[inline]
    pub fn define(&mut self, name: TermId, value: ValueId) {
        if let Some(first) = self.visible.define(name, value) {
            self.report_redefinition(name, value, first);
        }
    }

    #[cold]
    fn report_redefinition(&mut self, name: TermId, value: ValueId, first: ValueId) {
        let text = self.context.spelling(name);
        let span = |value: ValueId| self.name_span(name, self.body.values[value].at);
        let error = redefined("SSA value", text, span(value), span(first)).with_help(
            "a value never changes: give this one another name, or keep a variable in a `cir.alloca`",
        );
        self.diagnostics.push(error);
        // Later uses may mean either, so neither type is held against them.
        self.body.values[value].ty = TypeId::UNDETERMINED;
    }

    /// Defines `%name#index`. A name that no term spells is never used.
    #[inline]
    pub fn define_numbered(&mut self, name: TermId, index: u16, value: ValueId) {
        let all = &self.shared.numbered_values;
        if !all.is_empty()
            && let Some(numbered) = all.get(&(self.context[name].spelling, index))
        {
            // A second definition has been reported under the plain name.
            self.visible.define(*numbered, value);
        }
    }

    pub fn name_span(&self, name: TermId, at: u32) -> Span {
        Span { start: at, end: at + self.context.spelling(name).len() as u32 }
    }

    /// Settles those uses from `first` on whose values are now in scope.
    fn resolve_forward(&mut self, first: usize) {
        if self.forward.len() == first {
            return;
        }
        for used in self.forward.split_off(first) {
            match self.visible.get(used.name) {
                Some(value) => {
                    self.body.uses[used.index].value = value;
                    let agrees = self.check_declared(used.name, used.index, used.declared);
                    self.body.ops[used.op].reported |= !agrees;
                }
                None => self.forward.push(used),
            }
        }
    }

    /// Reports the uses that are left when the whole item has been read. An unknown op in custom
    /// form may only be naming a parameter, and an unknown item may use the results of others.
    pub fn report_undefined_values(&mut self) {
        let (mut stand_ins, mut unexplained) = (FxHashMap::default(), FxHashMap::default());
        let root = OpRef::new(self.context, &self.body, self.body.root());
        let may_look_out = root.is(Opcode::Unknown) && !root.is_spoilt();
        for used in std::mem::take(&mut self.forward) {
            let at = self.body.uses[used.index].at;
            let is_verbatim = self.body.ops[used.op].spelling == Spelling::Verbatim;
            if is_verbatim || may_look_out {
                if !is_verbatim {
                    let error = self.undefined_value(&used, at, self.outer_uses.len());
                    self.outer_uses.push((used.name, error));
                }
                let value = unexplained.entry(used.name);
                self.body.uses[used.index].value =
                    *value.or_insert_with(|| self.unexplained_value(used.name, at));
                self.check_declared(used.name, used.index, used.declared);
                continue;
            }
            self.body.ops[used.op].reported = true;
            let is_excused = self.recovery.excused.contains(&self.context.spelling(used.name)[1..]);
            if !is_excused && !stand_ins.contains_key(&used.name) {
                let error = self.undefined_value(&used, at, stand_ins.len());
                self.diagnostics.push(error);
            }
            let stand_in = Value {
                ty: TypeId::UNDETERMINED,
                name: None,
                pack_index: None,
                source: Source::Unknown,
                at,
            };
            self.body.uses[used.index].value =
                *stand_ins.entry(used.name).or_insert_with(|| self.body.values.alloc(stand_in));
        }
    }

    fn undefined_value(&self, used: &Forward, at: u32, so_far: usize) -> Diagnostic {
        let (term, name) = (used.name, self.context.spelling(used.name));
        let message = format!("use of undeclared SSA value name `{name}`");
        let error = Diagnostic::new(Code::UndefinedValue, self.name_span(term, at), message);
        let values = self.body.values.iter().map(|(_, value)| value);
        let values: Vec<_> = if so_far < MOST_SUGGESTIONS { values.collect() } else { Vec::new() };
        match values.iter().find(|value| value.name == Some(self.context[term].spelling)) {
            Some(value) => error
                .here("not visible here")
                .label(self.name_span(term, value.at), "defined in a region that has ended")
                .with_help("define it before the region, or pass it out through a `cir.alloca`"),
            None => {
                let is_open = |ty| ty == TypeId::UNDETERMINED;
                let fits =
                    |ty| used.declared.is_none_or(|it| it.0 == ty || is_open(it.0) || is_open(ty));
                let fitting = values.iter().filter(|it| fits(it.ty));
                error.suggest(name, fitting.filter_map(|it| Some(&self.context[it.name?])))
            }
        }
    }
}
