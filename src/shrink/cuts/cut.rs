//! One thing to remove, and what the kinds share to remove it.

use crate::dialect::key;
use crate::ir::{
    At, AttrId, Context, Editor, ItemId, Module, NewOp, OpId, OpRef, Opcode, Type, TypeId, ValueId,
};
use crate::support::diag::Result;

/// Each kind says what the parts mean.
#[derive(Clone, Copy, Default)]
pub struct Cut {
    pub op: Option<(ItemId, OpId)>,
    pub index: usize,
    pub record: Option<TypeId>,
}

impl Cut {
    pub fn of(op: OpRef<'_>, index: usize) -> Self {
        Self { op: Some((op.item_id(), op.id())), index, record: None }
    }

    pub fn items(cuts: &[Self]) -> Vec<ItemId> {
        cuts.iter().filter_map(|cut| Some(cut.op?.0)).collect()
    }
}

/// A cut for each index that `indices` gives for each op.
pub fn of_ops<'m, I: IntoIterator<Item = usize>>(
    module: &'m Module,
    indices: impl Fn(OpRef<'m>) -> I,
) -> Vec<Cut> {
    let ops = module.items().flat_map(OpRef::walk);
    ops.flat_map(|op| indices(op).into_iter().map(move |index| Cut::of(op, index))).collect()
}

/// Makes the cuts, last first: users then go before what they use, and indices stay true. One that
/// cannot be made is passed over, as is one whose op has gone with another.
pub fn each(
    module: &mut Module,
    cuts: &[Cut],
    make: impl Fn(&mut Editor<'_>, OpId, usize) -> Result<()>,
) -> Result<()> {
    for cut in cuts.iter().rev() {
        let Some((item, op)) = cut.op else { continue };
        _ = make(&mut module.edit(item)?, op, cut.index);
    }
    Ok(())
}

/// The plainest value of a type.
pub fn zero(context: &Context, ty: TypeId) -> Result<AttrId> {
    match context[ty] {
        Type::Bool => Ok(context.bool(false)),
        Type::Int { .. } => context.int(0, ty),
        Type::Float(_) | Type::LongDouble(_) => context.float(0.0, ty),
        Type::Pointer { .. } => context.null(ty),
        _ => context.zero(ty),
    }
}

/// Gives the users of a value a constant in its place.
pub fn detach(editor: &mut Editor<'_>, value: ValueId, at: At) -> Result<()> {
    let value = editor.value(value)?;
    if value.uses().len() == 0 {
        return Ok(());
    }
    let (value, zero) = (value.id(), zero(editor.context(), value.ty)?);
    let constant = editor.at(at)?.insert_value(NewOp::new(Opcode::Const).with(key::VALUE, zero))?;
    editor.replace_uses(value, constant)
}

/// Erases an op, and gives the users of its results constants.
pub fn remove(editor: &mut Editor<'_>, op: OpId) -> Result<()> {
    let results: Vec<_> = editor.op(op)?.results().map(|it| it.id()).collect();
    results.into_iter().try_for_each(|result| detach(editor, result, At::Before(op)))?;
    editor.erase(op)
}
