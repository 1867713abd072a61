//! Puts a copy of a callee in the place of a call: in a `cir.scope` that gives the call's result,
//! with fresh labels, and with the call's location at the outer end of each of its own.

use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};

use super::plan::Call;
use crate::dialect::key;
use crate::ir::{
    At, BlockId, Editor, LocationRef, Mapping, Module, NewOp, OpId, OpRef, Opcode, TypeId, ValueId,
};
use crate::passes::flatten::may_throw;
use crate::passes::sites::{Site, sites};
use crate::support::diag::{Result, Source};
use crate::text::location::Frame;

/// Inlines the calls of one function or global.
pub struct Expander<'e, 'm> {
    editor: &'e mut Editor<'m>,
    /// The CIR file, if an op with no location is to be placed in it.
    input: Option<&'e Source<'e>>,
    /// What the caller's own labels have before any dot.
    label_stems: FxHashSet<String>,
    copies: usize,
    /// For each entry block, the last alloca that was moved to its top.
    last_allocas: FxHashMap<BlockId, OpId>,
}

impl<'e, 'm> Expander<'e, 'm> {
    pub fn new(editor: &'e mut Editor<'m>, input: Option<&'e Source<'e>>) -> Self {
        let labels = editor.root().scan_item().filter_map(|op| op.get(key::LABEL));
        let label_stems = labels.filter_map(|it| it.split('.').next()).map(String::from).collect();
        Self { editor, input, label_stems, copies: 0, last_allocas: FxHashMap::default() }
    }

    pub fn expand(&mut self, call: &Call, module: &Module) -> Result<()> {
        let callee = module.item(call.callee).expect("callees stay");
        // The callee's loops may be endless.
        if self.editor.root().has(key::MUSTPROGRESS) && !callee.has(key::MUSTPROGRESS) {
            self.editor.unset(self.editor.root().id(), key::MUSTPROGRESS)?;
        }
        let (op, body) = (self.editor.op(call.op)?, callee.region("body"));
        let mut mapping = Mapping::default();
        let parameters = body.entry().into_iter().flat_map(|entry| entry.args());
        mapping.values.extend(parameters.zip(op.operands()).map(|(old, new)| (old.id(), new.id())));
        let (result, callers) =
            (op.results().next().map(|it| it.ty), self.location(op).call_stack());

        let scope = self.editor.at(At::Before(call.op))?;
        let scope = scope.insert(NewOp::new(Opcode::Scope).results(result))?;
        let region = self.editor.op(scope)?.region("body").id();
        self.editor.copy_region(body, region, &mut mapping)?;
        self.add_callers(scope, &callers)?;
        self.adapt(scope, result, call.entry)?;
        if self.editor.op(call.op)?.has(key::EXCEPTION) {
            self.mark_throwing_calls(scope, module)?;
        }
        let results: Vec<_> = self.editor.op(scope)?.results().map(|it| it.id()).collect();
        self.editor.replace_op(call.op, &results)
    }

    fn location(&self, op: OpRef<'_>) -> LocationRef<'m> {
        let context = self.editor.context();
        context.location(match self.input.filter(|_| op.location().is_absent()) {
            Some(input) => {
                let Frame { file, line, column, .. } = Frame::in_input(input, op.span().start);
                context.file_location(&file, line, column)
            }
            None => op.location().id(),
        })
    }

    /// Extends the location of each op inside `scope`.
    fn add_callers(&mut self, scope: OpId, callers: &[String]) -> Result<()> {
        let inner = self.editor.op(scope)?.walk().filter(|op| op.id() != scope);
        let inner = inner.filter(|op| !op.is_on_no_line()).map(|op| (op.id(), self.location(op)));
        // Many ops share a location, and reading one is the dearest part of inlining.
        let mut extended = FxHashMap::default();
        for (op, own) in inner.collect::<Vec<_>>() {
            let location = match extended.entry(own.text()) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(new) => *new.insert(own.called_from(callers)?),
            };
            self.editor.set_location(op, location)?;
        }
        Ok(())
    }

    /// Mends what meant something only in the callee: its allocas, labels and returns.
    fn adapt(&mut self, scope: OpId, result: Option<TypeId>, entry: BlockId) -> Result<()> {
        let (stem, mut early_returns) = (self.fresh_label(), Vec::new());
        let own = sites(self.editor.op(scope)?).filter(|site| !site.is_outlined);
        let own: Vec<_> = own.map(|Site { op, nesting, .. }| (op.id(), nesting)).collect();
        for (id, nesting) in own {
            let op = self.editor.op(id)?;
            if op.is(Opcode::Alloca) {
                self.hoist(id, entry)?;
            } else if op.is(Opcode::Return) && nesting == 1 {
                let values: Vec<_> = op.operands().map(|it| it.id()).collect();
                self.editor
                    .at(At::Before(id))?
                    .insert(NewOp::new(Opcode::Yield).operands(values))?;
                self.editor.erase(id)?;
            } else if op.is(Opcode::Return) {
                early_returns.push(id);
            } else if let Some(label) = op.get(key::LABEL) {
                self.editor.set(id, key::LABEL, &format!("{stem}.{label}"))?;
            }
        }
        if early_returns.is_empty() {
            return Ok(());
        }
        let slot = self.add_exit(scope, &stem, result, entry)?;
        early_returns.into_iter().try_for_each(|op| self.leave(op, &stem, slot))
    }

    /// The incubator's flattening lets only marked calls reach a handler.
    fn mark_throwing_calls(&mut self, scope: OpId, module: &Module) -> Result<()> {
        let inner = sites(self.editor.op(scope)?).filter(|it| !it.is_outlined && !it.in_cleanup);
        let calls =
            inner.map(|it| it.op).filter(|op| op.is(Opcode::Call) && may_throw(*op, module));
        let calls: Vec<_> = calls.map(OpRef::id).collect();
        calls.into_iter().try_for_each(|call| self.editor.set(call, key::EXCEPTION, true))
    }

    fn fresh_label(&mut self) -> String {
        loop {
            self.copies += 1;
            let label = format!("i{}", self.copies);
            if !self.label_stems.contains(&label) {
                return label;
            }
        }
    }

    fn hoist(&mut self, alloca: OpId, entry: BlockId) -> Result<()> {
        let last = self.last_allocas.insert(entry, alloca);
        self.editor.move_op(alloca, last.map_or(At::Start(entry), At::After))
    }

    /// Ends the scope with a block for early returns to jump to, and gives the slot of their value.
    fn add_exit(
        &mut self,
        scope: OpId,
        label: &str,
        result: Option<TypeId>,
        entry: BlockId,
    ) -> Result<Option<ValueId>> {
        let editor = &mut *self.editor;
        let exit = editor.add_block(editor.op(scope)?.region("body").id(), &[])?;
        let location = editor.op(scope)?.location().id();
        editor.at(At::End(exit))?.located_at(location);
        editor.insert(NewOp::new(Opcode::Label).with(key::LABEL, label))?;
        let Some(ty) = result else {
            return editor.insert(NewOp::new(Opcode::Yield)).map(|_| None);
        };
        let pointer = editor.context().pointer_to(ty)?;
        let alloca = NewOp::new(Opcode::Alloca).with(key::NAME, "__retval").results([pointer]);
        let alloca = editor.insert(alloca)?;
        let slot = editor.op(alloca)?.result().id();
        let value = editor.insert_value(NewOp::new(Opcode::Load).operands([slot]).results([ty]))?;
        editor.insert(NewOp::new(Opcode::Yield).operands([value]))?;
        self.hoist(alloca, entry).map(|()| Some(slot))
    }

    /// From inside a region, a return stores its value and jumps, which runs any cleanups.
    fn leave(&mut self, op: OpId, label: &str, slot: Option<ValueId>) -> Result<()> {
        let value = self.editor.op(op)?.operands().next().map(|it| it.id());
        let editor = self.editor.at(At::Before(op))?;
        if let (Some(value), Some(slot)) = (value, slot) {
            editor.insert(NewOp::new(Opcode::Store).operands([value, slot]))?;
        }
        editor.insert(NewOp::new(Opcode::Goto).with(key::LABEL, label))?;
        editor.erase(op)
    }
}
