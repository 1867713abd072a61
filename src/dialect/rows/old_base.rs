//! Reads a `cir.base_class_addr` from before it had an offset, as the members that lead to the base.

use rustc_hash::FxHashMap;

use super::prelude::*;
use crate::ir::{At, Context, NewOp, RecordKind};
use crate::support::limits::recurse;

pub fn read(editor: &mut Editor<'_>, id: OpId) -> Result<()> {
    let (op, context) = (editor.op(id)?, editor.context());
    if op.has(key::OFFSET) {
        return Ok(());
    }
    let (address, result) = (op.operand("addr"), op.result().ty);
    // The op's rules say what is wrong with any other types.
    let (&Type::Pointer { pointee: derived, space }, Some(base)) =
        (&context[address.ty], context.types.pointee(result))
    else {
        return editor.set(id, key::OFFSET, 0);
    };
    let mut search = Search { context, base, counts: FxHashMap::default() };
    let path = match search.count(derived) {
        1 => search.path(derived),
        // An empty base has no member of its own, and no byte that its address could matter to.
        0 if is_empty(context, base) || context.types.as_record(derived).is_none() => Vec::new(),
        count => {
            let (derived, base) = (context.show(derived), context.show(base));
            let found = if count == 0 { "no" } else { "more than one" };
            let message = format!(
                "cannot tell where the base is: no offset is given, and `{derived}` holds {found} `{base}`"
            );
            return Err(Diagnostic::new(Code::MemberIndex, op.span(), message));
        }
    };
    if path.iter().all(|(index, _)| *index == 0) {
        return editor.set(id, key::OFFSET, 0);
    }
    // Only the target knows the offset.
    let mut address = address.id;
    editor.at(At::Before(id))?;
    for (index, pointee) in path {
        let member =
            NewOp::new(Opcode::GetMember).with(key::MEMBER_INDEX, index as u64).with(key::NAME, "");
        let ty = editor.context().make_type(Type::Pointer { pointee, space })?;
        address = editor.insert_value(member.operands([address]).results([ty]))?;
    }
    let cast = NewOp::new(Opcode::Cast).with(key::CAST_KIND, CastKind::Bitcast);
    let cast = editor.insert(cast.operands([address]).results([result]))?;
    editor.retire(id, cast)
}

/// The members that a class's bases are among.
fn members(context: &Context, ty: TypeId) -> impl Iterator<Item = TypeId> {
    let record = context.types.as_record(ty).map(|id| &context[id]);
    let body = record.filter(|it| it.kind != RecordKind::Union).and_then(|it| it.body.as_ref());
    body.into_iter().flat_map(|body| body.members.iter().map(|member| member.ty))
}

/// An empty class has one byte, or nothing.
fn is_empty(context: &Context, ty: TypeId) -> bool {
    let mut all = members(context, ty);
    all.next().is_none_or(|first| context.types.int_bits(first) == Some(8)) && all.next().is_none()
}

struct Search<'m> {
    context: &'m Context,
    base: TypeId,
    /// How often each record holds the base: 0, 1, or 2 for more.
    counts: FxHashMap<TypeId, u8>,
}

impl Search<'_> {
    /// As a base, a class may have a type without its tail padding, named `Name.base`.
    fn is_base(&self, ty: TypeId) -> bool {
        let context = self.context;
        let name = |ty| Some(&context[context[context.types.as_record(ty)?].name?]);
        ty == self.base
            || name(ty)
                .and_then(|it| it.strip_suffix(".base"))
                .is_some_and(|it| Some(it) == name(self.base))
    }

    fn count(&mut self, ty: TypeId) -> u8 {
        if self.is_base(ty) {
            return 1;
        }
        if let Some(count) = self.counts.get(&ty) {
            return *count;
        }
        // A record that holds itself is reported elsewhere.
        self.counts.insert(ty, 0);
        let count =
            members(self.context, ty).fold(0, |sum, it| 2.min(sum + recurse(|| self.count(it))));
        self.counts.insert(ty, count);
        count
    }

    /// The index and type of each member on the way to the one base in `ty`.
    fn path(&mut self, mut ty: TypeId) -> Vec<(usize, TypeId)> {
        let mut path = Vec::new();
        while !self.is_base(ty) && path.len() <= self.counts.len() {
            let Some(step) = members(self.context, ty).enumerate().find(|it| self.count(it.1) > 0)
            else {
                break;
            };
            path.push(step);
            ty = step.1;
        }
        path
    }
}
