//! Rules and respellings that several families use.

use crate::dialect::schema::Checker;

use crate::ir::{
    AnyKey, Attr, AttrId, Bearing, Constant, Context, NewOp, OpRef, Opcode, Param, RegionRef, Sign,
    Type, TypeId, Types, ValueRef,
};
use crate::support::diag::{Code, Diagnostic, Result};

/// For an op whose shape says it all.
pub fn shape_suffices(_: &Checker<'_>, _: OpRef<'_>) -> Result<()> {
    Ok(())
}

pub fn require_pointee(
    checker: &Checker<'_>,
    pointer: ValueRef<'_>,
    expected: TypeId,
    problem: &str,
) -> Result<()> {
    if checker.agree(checker.pointee(pointer), expected) {
        return Ok(());
    }
    let expected = format!("a pointer to `{}`", checker.context.show(expected));
    Err(checker.wrong_type(pointer, problem, &expected))
}

/// Requires a pointer to `void`, in any address space.
pub fn require_untyped(checker: &Checker<'_>, op: OpRef<'_>, part: &str) -> Result<()> {
    require_pointee(checker, op.operand(part), TypeId::VOID, &operand_mismatch(op))
}

/// Requires an integer, or a vector of them, of this sign. MLIR's own `iN` have either.
pub fn require_sign(checker: &Checker<'_>, op: OpRef<'_>, part: &str, sign: Sign) -> Result<()> {
    let (value, types) = (op.operand(part), &checker.context.types);
    match types[types.lane(value.ty)] {
        Type::Int { sign: found, .. } if found != sign && found != Sign::Signless => {
            let expected =
                if sign == Sign::Signed { "a signed integer" } else { "an unsigned integer" };
            Err(checker.wrong_type(value, &operand_mismatch(op), expected))
        }
        _ => Ok(()),
    }
}

/// How the message about an operand of the wrong type starts.
pub fn operand_mismatch(op: OpRef<'_>) -> String {
    format!("operand type mismatch in `{}`", op.name())
}

/// `None` for anything but a vector. A scalable one has a multiple of these.
pub fn lanes(context: &Context, value: ValueRef<'_>) -> Option<u64> {
    match context[value.ty] {
        Type::Vector { length, .. } | Type::ScalableVector { length, .. } => Some(length),
        _ => None,
    }
}

pub fn is_scalable(value: ValueRef<'_>, context: &Context) -> bool {
    matches!(context[value.ty], Type::ScalableVector { .. })
}

/// Requires `value` to be a vector as long as `model`, or a scalar if that is one.
pub fn require_same_lanes(
    checker: &Checker<'_>,
    value: ValueRef<'_>,
    model: ValueRef<'_>,
) -> Result<()> {
    let shape = |it| (lanes(checker.context, it), is_scalable(it, checker.context));
    match lanes(checker.context, model) {
        _ if shape(model) == shape(value) => Ok(()),
        Some(length) if shape(model).1 => Err(checker.wrong_type(
            value,
            "vector length mismatch",
            &format!("a vector of `[{length}]` elements"),
        )),
        Some(length) => Err(checker.wrong_type(
            value,
            "vector length mismatch",
            &format!("a vector of {length} elements"),
        )),
        None => Err(checker.wrong_type(value, "vector length mismatch", "a scalar")),
    }
}

/// Whether a value is an integer constant, and that is zero.
pub fn is_zero(value: ValueRef<'_>) -> bool {
    value
        .constant()
        .is_some_and(|it| it.int() == Some(0) || matches!(it.constant(), Some((Constant::Zero, _))))
}

/// Whether a type is that of floats: one, a vector of them, or a complex number of two.
pub fn has_floats(types: &Types, ty: TypeId) -> bool {
    types.is_float(types.element(ty).unwrap_or(ty))
}

/// A bare number, as an attribute.
pub fn number_attr(context: &Context, number: u64) -> AttrId {
    context.add_attr(Attr::Constant(Constant::Int(number.into()), TypeId::I64))
}

/// A bare word, as an attribute.
pub fn word_attr(context: &Context, word: &str) -> AttrId {
    context.add_attr(Attr::Keyword(context.name(word)))
}

/// `#name<params>`, where no parameter has a key.
pub fn dialect_attr(
    context: &Context,
    name: &str,
    params: impl IntoIterator<Item = AttrId>,
) -> AttrId {
    let params = params.into_iter().map(|value| Param { key: None, value }).collect();
    context.add_attr(Attr::Dialect { name: context.name(name), params })
}

/// A dictionary, sorted by its keys.
pub fn dictionary_attr<'n>(
    context: &Context,
    entries: impl IntoIterator<Item = (&'n str, AttrId)>,
) -> AttrId {
    let mut entries: Vec<_> = entries.into_iter().collect();
    entries.sort_by_key(|(name, _)| *name);
    context.add_attr(Attr::Dict(entries.into_iter().map(|it| (context.name(it.0), it.1)).collect()))
}

/// Refuses text that states one thing under two keys.
pub fn require_once(op: OpRef<'_>, spelt: AnyKey, meant: AnyKey) -> Result<()> {
    if !(op.has(spelt) && op.has(meant)) {
        return Ok(());
    }
    let message = format!("`{}` is given twice, also as `{}`", meant.name(), spelt.name());
    Err(Diagnostic::new(Code::InvalidAttribute, op.span_of(spelt), message))
}

/// An op to stand for `old`, with its operands and whatever its properties mean.
pub fn replacement(old: OpRef<'_>, opcode: Opcode) -> NewOp {
    let meant = old.properties().filter(|(key, _)| key.0.bearing != Bearing::Spelling);
    NewOp::new(opcode).operands(old.operands().map(|it| it.id)).properties(meant)
}

/// The ops in a region, in the order of the text, and those inside each op that `enters` accepts.
pub fn ops_within<'m>(
    region: RegionRef<'m>,
    enters: impl Fn(OpRef<'m>) -> bool,
) -> impl Iterator<Item = OpRef<'m>> {
    let mut pending = Vec::new();
    let mut regions: smallvec::SmallVec<[_; 4]> = [region].into_iter().collect();
    std::iter::from_fn(move || {
        let first_new = pending.len();
        pending.extend(regions.drain(..).flat_map(RegionRef::blocks).flat_map(|it| it.ops()));
        pending[first_new..].reverse();
        let op = pending.pop()?;
        if op.regions().len() > 0 && enters(op) {
            regions.extend(op.regions());
        }
        Some(op)
    })
}
