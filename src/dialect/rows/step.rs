//! How `cir.ptr_stride` and `cir.get_element` widen a narrow index.
//!
//! Front ends write `p - n` as a stride by `-n` in the type of `n`, and upstream's lowering looks at
//! how the index was computed to put that right. A pass may separate the two ops, so here the
//! parser looks, and the op holds the answer.

use super::prelude::*;
use crate::ir::{AnyKey, At, NewOp, Sign, ValueId, ValueRef};

/// No target has a wider index, so one of this width is never widened.
const WIDEST: u32 = 64;

pub const PROPERTIES: &[AnyKey] =
    &[key::NEGATED_STEP.any(), key::SIGNED_STEP.any(), key::PLAIN_STEP.any()];

pub const RESPELLING: Respelling = Respelling { read: Some(read), write: Some(write) };

/// How an index becomes a step as wide as an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Widening {
    /// By the sign of its type.
    Plain,
    /// It is negated, widened by the sign of its type, and negated again.
    Negated,
    /// As if its type were signed.
    Signed,
}

impl Widening {
    /// What the op's properties say.
    pub fn of(op: OpRef<'_>) -> Self {
        match (op.has(key::NEGATED_STEP), op.has(key::SIGNED_STEP)) {
            (true, _) => Self::Negated,
            (_, true) => Self::Signed,
            _ => Self::Plain,
        }
    }

    /// What text means that states none of them.
    fn implied(op: OpRef<'_>) -> Self {
        let types = &op.context.types;
        let Some((index, bits)) = index(op).filter(|it| it.1 < WIDEST && negated(it.0).is_some())
        else {
            return Self::Plain;
        };
        let is_subtraction =
            op.is(Opcode::PtrStride) && index.defining_op().is_some_and(|it| it.is(Opcode::Minus));
        match types.is_signed(index.ty) {
            _ if is_subtraction || bits < 32 => Self::Negated,
            true => Self::Plain,
            // This may also be C's `p[0u - n]`, which wraps. Taken as signed, it is right either way.
            false => Self::Signed,
        }
    }
}

/// The op's index and its width, if it has one that is an integer.
fn index(op: OpRef<'_>) -> Option<(ValueRef<'_>, u32)> {
    let index = op.operands().nth(1)?;
    Some((index, op.context.types.int_bits(index.ty)?))
}

/// The `x` of `-x` or `0 - x`, also behind a few ops that change no bit.
pub fn negated(value: ValueRef<'_>) -> Option<ValueRef<'_>> {
    const MOST_OPS: usize = 8;
    let mut op = value.defining_op()?;
    let types = &op.context.types;
    let bits = |it: ValueRef<'_>| types.int_bits(it.ty);
    for _ in 0..MOST_OPS {
        let first = op.operands().next().filter(|it| bits(*it) == bits(value))?;
        match op.opcode() {
            Opcode::Minus => return Some(first),
            // The parser may come to the step before it has made `sub sat` another op.
            Opcode::Sub if is_zero(first) && !op.has(key::SATURATED) => {
                return op.operands().nth(1);
            }
            Opcode::Cast | Opcode::Plus => op = first.defining_op()?,
            _ => break,
        }
    }
    None
}

fn read(editor: &mut Editor<'_>, id: OpId) -> Result<()> {
    let op = editor.op(id)?;
    if Widening::of(op) != Widening::Plain {
        return Ok(());
    }
    if op.has(key::PLAIN_STEP) {
        return editor.unset(id, key::PLAIN_STEP);
    }
    match Widening::implied(op) {
        Widening::Plain => Ok(()),
        Widening::Negated => editor.set(id, key::NEGATED_STEP, true),
        Widening::Signed => editor.set(id, key::SIGNED_STEP, true),
    }
}

fn write(stating: &mut Stating<'_>) {
    if is_misread(stating.op) {
        stating.set(key::PLAIN_STEP, Widening::of(stating.op) == Widening::Plain);
    } else {
        stating.remove(key::NEGATED_STEP);
        stating.remove(key::SIGNED_STEP);
    }
}

pub fn check(_: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    if PROPERTIES.iter().filter(|key| op.has(**key)).count() <= 1 {
        return Ok(());
    }
    let message = "`negated_step`, `signed_step` and `plain_step` are mutually exclusive";
    Err(Diagnostic::new(Code::InvalidAttribute, op.span(), message))
}

/// Whether this is a step that would be read as another if its text left out how it widens.
pub fn is_misread(op: OpRef<'_>) -> bool {
    matches!(op.opcode(), Opcode::PtrStride | Opcode::GetElement)
        && Widening::of(op) != Widening::implied(op)
}

/// Upstream's tools know no property that says how a step widens. If the op's text would need one,
/// this widens its index by ops of their own instead. It moves the cursor.
pub fn make_portable(editor: &mut Editor<'_>, id: OpId) -> Result<()> {
    let op = editor.op(id)?;
    let Some((index, bits)) = index(op).filter(|_| is_misread(op)) else { return Ok(()) };
    let (index, widening) = (index.id, Widening::of(op));
    if bits < WIDEST {
        editor.at(At::Before(id))?;
        let step = match widening {
            Widening::Plain => to_signed(editor, index, WIDEST)?,
            Widening::Signed => {
                let signed = to_signed(editor, index, bits)?;
                to_signed(editor, signed, WIDEST)?
            }
            Widening::Negated => {
                let magnitude = negate(editor, index)?;
                let magnitude = to_signed(editor, magnitude, WIDEST)?;
                negate(editor, magnitude)?
            }
        };
        editor.set_operand(id, 1, step)?;
    }
    editor.unset(id, key::NEGATED_STEP)?;
    editor.unset(id, key::SIGNED_STEP)
}

fn negate(editor: &mut Editor<'_>, value: ValueId) -> Result<ValueId> {
    editor.insert_value(NewOp::new(Opcode::Minus).operands([value]))
}

fn to_signed(editor: &mut Editor<'_>, value: ValueId, bits: u32) -> Result<ValueId> {
    let ty = editor.context().int_type(bits, Sign::Signed)?;
    let cast = NewOp::new(Opcode::Cast).with(key::CAST_KIND, CastKind::Integral);
    editor.insert_value(cast.operands([value]).results([ty]))
}
