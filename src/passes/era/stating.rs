//! States what the new era's own tools need to be told, and the old era left them to work out.

use super::mover::Mover;
use super::step::Move;
use crate::analysis::Landings;
use crate::dialect::rows::initialiser::is_static_local;
use crate::dialect::words::ComplexRange;
use crate::dialect::{default_personality, key, never_throws};
use crate::ir::{At, Era, NewOp, OpId, Opcode, Sign, Type};
use crate::support::diag::Result;

impl Mover<'_, '_> {
    pub(super) fn state_for_item(&mut self) -> Result<()> {
        let landings = self.all(&[Opcode::EhInflightException]);
        if landings.is_empty() {
            return Ok(());
        }
        self.state_catch_alls(&landings)?;
        let (root, Move { from, to, .. }) = (self.editor.root(), self.step);
        if to > Era::Incubator && from != to && root.is(Opcode::Func) && !root.has(key::PERSONALITY)
        {
            let (root, name) = (root.id, default_personality(self.module));
            self.need_personality(name)?;
            self.editor.set(root, key::PERSONALITY, name)?;
        }
        Ok(())
    }

    /// Before June 2026, only the code after a landing pad shows a `catch (...)` beside a type.
    fn state_catch_alls(&mut self, landings: &[OpId]) -> Result<()> {
        let (root, is_stated) = (self.editor.root(), self.step.to >= Era::June2026);
        if is_stated && self.step.from >= Era::June2026 {
            return Ok(());
        }
        let ahead = Landings::of(root);
        let catches = |id: &&OpId| root.at(**id).block().is_some_and(|it| ahead.ends_in_catch(it));
        for id in landings.iter().filter(catches).copied().collect::<Vec<_>>() {
            let op = self.editor.op(id)?;
            let lists_types = op.elements(key::CATCH_TYPE_LIST).len() > 0;
            // With nothing else to say, an older pad says it by silence.
            if !is_stated && !lists_types {
                self.editor.unset(id, key::CLEANUP)?;
            }
            self.editor.set(id, key::CATCH_ALL, is_stated || !lists_types)?;
        }
        Ok(())
    }

    pub(super) fn state_for_op(&mut self, id: OpId) -> Result<()> {
        let (op, Move { from, to, .. }) = (self.editor.op(id)?, self.step);
        match op.opcode() {
            Opcode::Alloca if to >= Era::June2026 => self.complete_alloca(id),
            // The older parsers read `const` only after `init`.
            Opcode::Alloca if from != to && op.has(key::IS_CONST) && !op.has(key::INIT) => {
                self.findings.left_out(op.span(), "`const` on an alloca without `init`");
                self.editor.unset(id, key::IS_CONST)
            }
            Opcode::ComplexMul | Opcode::ComplexDiv | Opcode::ComplexFMul | Opcode::ComplexFDiv
                if !op.has(key::COMPLEX_RANGE) =>
            {
                self.editor.set(id, key::COMPLEX_RANGE, ComplexRange::Full)
            }
            Opcode::Label if op.previous().is_some() => self.start_block_at(id),
            Opcode::PtrStride | Opcode::GetElement if to < Era::Latest => self.usual_index(id),
            Opcode::GetMember if !op.has(key::NAME) => self.editor.set(id, key::NAME, ""),
            // The incubator's flattening lets only marked calls reach a handler.
            Opcode::Call if to == Era::Incubator && from != to => {
                let may_throw = !never_throws(op) && !never_throws(self.callee(op));
                match may_throw && self.is_in_try(id) {
                    true => self.editor.set(id, key::EXCEPTION, true),
                    false => Ok(()),
                }
            }
            Opcode::GetGlobal if to == Era::June2026 && !op.has(key::STATIC_LOCAL) => {
                let global = op.get(key::SYMBOL).and_then(|it| self.module.symbol(it));
                match global.is_some_and(is_static_local) && op.item().is(Opcode::Func) {
                    true => self.editor.set(id, key::STATIC_LOCAL, true),
                    false => Ok(()),
                }
            }
            Opcode::Global if to < Era::Latest => {
                self.forget_value_before_constructor(id)?;
                if to == Era::June2026 { self.forget_implied_guard(id) } else { Ok(()) }
            }
            Opcode::Load | Opcode::Store | Opcode::Copy if op.has(key::TBAA) => self.move_tag(id),
            _ => Ok(()),
        }
    }

    /// An index has to be of 8, 16, 32 or 64 bits.
    fn usual_index(&mut self, id: OpId) -> Result<()> {
        let (index, context) = (self.operands(id)?[1], self.editor.context());
        if matches!(context.types.int_bits(self.type_of(index)?), None | Some(8 | 16 | 32 | 64)) {
            return Ok(());
        }
        self.before(id)?;
        let usual = self.convert(index, context.int_type(64, Sign::Signed)?)?;
        self.editor.set_operand(id, 1, usual)
    }

    /// Upstream wants a label first in its block.
    fn start_block_at(&mut self, label: OpId) -> Result<()> {
        let op = self.editor.op(label)?;
        let (first, location) = (op.block().expect("it is no item").id, op.location().id());
        let rest = self.editor.split_block(label)?;
        self.editor.at(At::End(first))?.located_at(location);
        self.editor.insert(NewOp::new(Opcode::Br).successor(rest, [])).map(drop)
    }

    fn is_in_try(&self, id: OpId) -> bool {
        let op = self.editor.root().at(id);
        let mut around =
            std::iter::once(op).chain(op.ancestors()).filter_map(|it| it.block()?.region());
        around.any(|region| region.op().is(Opcode::Try) && region.index() == 0)
    }

    /// Since June 2026 an alloca must have an alignment, and a size of 64 bits.
    fn complete_alloca(&mut self, id: OpId) -> Result<()> {
        let op = self.editor.op(id)?;
        let size = op.operands().next().map(|it| it.id);
        let pointee = op.context.types.pointee(op.result().ty).filter(|_| !op.has(key::ALIGNMENT));
        // Lowering gives a scalable vector 16 bytes.
        let is_scalable = |ty| matches!(op.context[ty], Type::ScalableVector { .. });
        let align = |ty| self.slot_alignment(ty).or(is_scalable(ty).then_some(16));
        if let Some(align) = pointee.and_then(align) {
            self.editor.set(id, key::ALIGNMENT, align)?;
        }
        let Some(size) = size else { return Ok(()) };
        self.before(id)?;
        let wide = self.convert(size, self.editor.context().int_type(64, Sign::Unsigned)?)?;
        if wide == size { Ok(()) } else { self.editor.set_operand(id, 0, wide) }
    }
}
