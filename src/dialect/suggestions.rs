//! Finds the op that an unknown one was meant to be.

use super::forms::{form_of, is_name_in};
use super::schema::{Constraint, Part};
use super::table::{meanings, names};
use crate::ir::{OpRef, Opcode, Type};
use crate::support::diag::Diagnostic;

/// What C, LLVM and other dialects call an op, and CIR's names for that.
const SYNONYMS: &[(&[&str], &[&str])] = &[
    (&["mod", "srem", "urem", "remsi", "remui", "remf"], &["cir.rem", "cir.frem"]),
    (&["sdiv", "udiv", "divsi", "divui", "divf"], &["cir.div", "cir.fdiv"]),
    (&["plus", "addi", "addf"], &["cir.add", "cir.fadd"]),
    (&["subi", "subf"], &["cir.sub", "cir.fsub"]),
    (&["muli", "mulf"], &["cir.mul", "cir.fmul"]),
    (&["icmp", "cmpi", "cmpf", "compare"], &["cir.cmp"]),
    (&["neg", "negate"], &["cir.minus", "cir.fneg"]),
    (&["ret"], &["cir.return"]),
    (&["constant"], &["cir.const"]),
    (&["jmp", "jump", "branch"], &["cir.br"]),
    (&["cond_br", "condbr"], &["cir.brcond"]),
    (&["addressof", "address_of"], &["cir.get_global"]),
    (&["function"], &["cir.func"]),
];

/// Whether the values that `op` names could be the operands of `opcode`.
fn fits(opcode: Opcode, op: OpRef<'_>) -> bool {
    // Those of an op with regions or successors may as well be the arguments of a block.
    if op.regions().len() > 0 || !op.data.successors().is_empty() {
        return true;
    }
    let (parts, types, count) = (&opcode.shape().operands, &op.context.types, op.operands().len());
    let may_have = |part: &Part, ty| {
        let allows = |constraint: &Constraint| match *constraint {
            Constraint::Class(class) => class.has(types, ty),
            Constraint::Exactly(only) => only == ty,
            _ => true,
        };
        matches!(types[ty], Type::Undetermined | Type::Unknown(_))
            || part.types.is_empty()
            || part.types.iter().any(allows)
    };
    Part::accepts(parts, count)
        && parts.iter().enumerate().all(|(index, part)| {
            let own = Part::range(parts, index, count);
            op.operands().skip(own.start).take(own.len()).all(|it| may_have(part, it.ty))
        })
}

/// Adds "did you mean" help, of an op that could take this one's operands.
pub fn suggest_op(error: Diagnostic, op: OpRef<'_>) -> Diagnostic {
    let (name, era) = (op.name(), op.context.era);
    let bare = name.strip_prefix("cir.").unwrap_or_default();
    let synonyms = SYNONYMS.iter().filter(|it| it.0.contains(&bare)).flat_map(|it| it.1);
    let Some(meant) = synonyms.filter_map(|it| Opcode::named(it)).find(|it| fits(*it, op)) else {
        let is_fit = |other: &str| meanings(other).spellings.iter().any(|it| fits(it.0, op));
        return error.suggest_if(name, names(), is_fit);
    };
    match form_of(meant, era).filter(|_| !is_name_in(meant.name(), era)) {
        Some(form) => error.with_help(format!("did you mean `{}`?", form.text)),
        None => error.meaning(name, meant.name()),
    }
}
