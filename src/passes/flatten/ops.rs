//! What becomes of each op.

use super::flattener::{Flattener, Target};
use crate::dialect::words::CleanupKind;
use crate::dialect::{Traits, key};
use crate::flow::{self, Cleanups, Handlers, Unwinding};
use crate::ir::{OpRef, Opcode};
use crate::passes::catches::is_landing_pad;
use crate::support::diag::Result;

/// Whether an op holds other ops, or would if its regions were not empty.
pub fn is_structured(op: OpRef<'_>) -> bool {
    op.regions().len() > 0 && !(op.is(Opcode::Call) && op.region_at(0).is_empty())
}

pub fn flatten_op<'m>(out: &mut Flattener<'m, '_>, op: OpRef<'m>) -> Result<()> {
    match op.opcode() {
        Opcode::Scope => flow::scope(out, op),
        Opcode::If | Opcode::Ternary => flow::branches(out, op),
        Opcode::While | Opcode::Do | Opcode::For => flow::repeat(out, op),
        Opcode::Switch => flow::switch(out, op),
        Opcode::Case => flow::case(out, op),
        Opcode::CleanupScope => flow::cleanup_scope(out, op),
        Opcode::Try => flow::try_catch(out, op),
        Opcode::ArrayCtor => flow::construct_array(out, op),
        Opcode::ArrayDtor => flow::destroy_array(out, op),
        Opcode::Condition => flow::condition(out, op),
        Opcode::Break | Opcode::Continue => flow::leave(out, op),
        Opcode::Resume => flow::resume(out, op),
        Opcode::Yield if out.flow.is_nested() => {
            out.open.iter_mut().for_each(|end| end.yielded = Some(op));
            flow::yield_values(out, op)
        }
        Opcode::Return if out.flow.has_pending_cleanups() => out.return_through_cleanups(),
        Opcode::Goto if out.flow.has_pending_cleanups() => {
            let name =
                op.get(key::LABEL).ok_or_else(|| out.unsupported("its label is not UTF-8"))?;
            out.goto(name, Target::Label(name))
        }
        Opcode::CatchParam if !op.has(key::CATCH_EDGE) => out.catch_param(),
        Opcode::EndCatch if out.flow.is_guarded() => {
            out.end_catch(out.current(op.operand("catch_token")))
        }
        _ => return keep(out, op),
    }?;
    if let Some((unknown, _)) = out.context.unknowns.on(op).next() {
        let (name, what) = (op.name(), unknown.what);
        out.context.warn(op, format!("`{name}` is flattened, and no op takes over its {what}"));
    }
    Ok(())
}

/// For an op that stays an op.
fn keep<'m>(out: &mut Flattener<'m, '_>, op: OpRef<'m>) -> Result<()> {
    match op.opcode() {
        Opcode::Call => {
            let cleanup = op.region_at(0);
            return out
                .with_cleanup_region(cleanup, CleanupKind::Exception, |it| it.keep_unwinding());
        }
        Opcode::Unknown => allow_unknown(out, op)?,
        Opcode::Label => out.allow_label()?,
        Opcode::IndirectGoto | Opcode::IndirectBr => out.allow_computed_jump()?,
        Opcode::EhInflightException | Opcode::ResumeFlat if out.flow.is_guarded() => {
            return Err(
                out.unsupported("it has no token to hand to the cleanup or handler around it")
            );
        }
        _ if op.regions().len() > 0 => return Err(out.unsupported("it has no flat form")),
        _ => {}
    }
    out.keep_unwinding()?;
    if is_landing_pad(op) {
        out.note_kept_pad();
    }
    if op.has_trait(Traits::TERMINATOR) || !op.is_known() && op.next().is_none() {
        out.open.clear();
    }
    Ok(())
}

/// An unknown op can stay as it is, unless it may depend on the structure around it.
fn allow_unknown<'m>(out: &mut Flattener<'m, '_>, op: OpRef<'m>) -> Result<()> {
    let has_regions = op.regions().any(|region| !region.is_empty());
    let ends_region = op.next().is_none() && op.successors().len() == 0 && out.flow.is_nested();
    let may_leave = || {
        out.flow.is_guarded()
            || out.flow.has_pending_cleanups()
            || out.flow.cleanup_depth > 0
            || out.flow.is_nested() && jumps_out_of(op)
    };
    if ends_region {
        return Err(out.unsupported("it ends a region, and circlet does not know where it leads"));
    } else if has_regions && may_leave() {
        return Err(
            out.unsupported("circlet does not know this op, and control may leave its regions")
        );
    } else if has_regions {
        out.context
            .warn(op, format!("`{}` keeps its regions: circlet does not know it", op.name()));
    } else if out.flow.is_guarded() {
        let why = "circlet does not know it, and so cannot give it a block to unwind to";
        out.context.warn(op, format!("`{}` is taken not to throw: {why}", op.name()));
    }
    Ok(())
}

/// Whether some op inside `outer` takes its meaning from a loop, switch or handler outside it.
fn jumps_out_of(outer: OpRef<'_>) -> bool {
    outer.walk().any(|op| {
        let gives_meaning: fn(OpRef<'_>) -> bool = match op.opcode() {
            Opcode::Break => |it| it.has_trait(Traits::LOOP) || it.is(Opcode::Switch),
            Opcode::Continue => |it| it.has_trait(Traits::LOOP),
            Opcode::Case => |it| it.is(Opcode::Switch),
            Opcode::Resume | Opcode::CatchParam => |it| it.is(Opcode::Try),
            _ => return false,
        };
        !op.ancestors().take_while(|it| *it != outer).any(gives_meaning)
    })
}
