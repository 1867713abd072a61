//! Gives a constant that older parsers refuse a nameless type with the same bytes, as the front
//! ends of that time did. Whatever uses the constant then casts.

use rustc_hash::FxHashMap;

use super::findings::Findings;
use super::mover::{Mover, edit_each};
use super::step::Move;
use super::substitute::Substitution;
use crate::dialect::key;
use crate::ir::{
    Attr, AttrId, AttrRef, Constant, Era, Module, NewOp, OpId, OpRef, Opcode, RecordBody,
    RecordKind, Sign, Type, TypeId,
};
use crate::support::diag::Result;
use crate::support::integer::wrap;
use crate::target::{Layouts, Target};
use crate::text::write::is_beyond_older_parsers;

/// A constant and its type.
type Typed = (AttrId, TypeId);

struct Shaper<'s> {
    module: &'s mut Module,
    target: &'s Target,
    era: Era,
    layouts: Layouts,
    /// What stands for each constant that has had to change.
    shapes: FxHashMap<AttrId, Typed>,
}

pub fn reshape_constants(module: &mut Module, step: Move<'_>, found: &mut Findings) -> Result<()> {
    if step.to >= Era::June2026 || !module.context.attrs().any(is_beyond_older_parsers) {
        return Ok(());
    }
    let (target, era) = (&step.pass.target, step.to);
    let layouts = Layouts::of_types(&module.context, target).0;
    let used: Vec<_> = module.used_attrs().into_iter().map(|it| it.0.id).collect();
    let mut shaper = Shaper { module, target, era, layouts, shapes: FxHashMap::default() };
    for id in used {
        let shape = shaper.reshape(id);
        shaper.shapes.extend(shape.map(|it| (id, it)));
    }
    let Shaper { layouts, shapes, .. } = shaper;

    let retyping = |global: OpRef<'_>| {
        let new = shapes.get(&global.get(key::INITIAL_VALUE)?.id)?.1;
        Some((global.symbol_name()?.to_owned(), [global.global_type()?, new]))
    };
    let globals: FxHashMap<_, _> = module.items().filter_map(retyping).collect();
    let items: Vec<_> = module.items().map(OpRef::item_id).collect();
    edit_each(module, &items, step, found, |mover| {
        let users = mover.all(&[Opcode::Global, Opcode::GetGlobal, Opcode::Const]);
        users.into_iter().try_for_each(|id| mover.use_shapes(id, &shapes, &globals))
    })?;

    let context = &module.context;
    let follow = |_: AttrRef<'_>, attr: &mut Attr| {
        if let Attr::Constant(Constant::Address { symbol, indices, bytes }, _) = attr
            && let Some(&[old, new]) = globals.get(&context[*symbol])
            && let Some(offset) = layouts.offset_of(context, old, indices)
        {
            // An address that no path leads to stays an offset, and is refused as one.
            let offset = offset.wrapping_add(*bytes);
            let path = layouts.path_to(context, new, offset);
            (*indices, *bytes) = path.map_or(([].into(), offset), |it| (it.into(), 0));
        }
    };
    module.substitute(&Substitution::new(context, |_| {}, follow));
    Ok(())
}

impl Shaper<'_> {
    /// `None` if the constant can stay, or cannot be helped. Its parts have had their turn.
    fn reshape(&mut self, id: AttrId) -> Option<Typed> {
        let (context, attr) = (&self.module.context, self.module.context.attr(id));
        let (value, ty) = attr.constant()?;
        if !is_beyond_older_parsers(attr)
            && !attr.parts().any(|it| self.shapes.contains_key(&it.id))
        {
            return None;
        }
        let size = self.layouts.of(ty)?.size;
        let parts: Vec<_> = match value {
            Constant::Int(number) if context.types.int_bits(ty) == Some(128) => {
                let half = context.int_type(64, Sign::Unsigned).ok()?;
                let shifts = if self.target.llvm.big_endian() { [64, 0] } else { [0, 64] };
                let halves = shifts.map(|it| context.int(wrap(&(number >> it), 64, false), half));
                [0, 8]
                    .into_iter()
                    .zip(halves)
                    .map(|(at, it)| Some((at, (it.ok()?, half))))
                    .collect()
            }
            Constant::Elements(parts) => {
                let place = |(index, &part): (usize, &AttrId)| {
                    let is_union = context
                        .type_ref(ty)
                        .record()
                        .is_some_and(|it| it.kind() == RecordKind::Union);
                    let path = [if is_union { 0 } else { index as i64 }];
                    let own = (part, context.attr(part).constant()?.1);
                    let at = self.layouts.offset_of(context, ty, &path)? as u64;
                    Some((at, self.shapes.get(&part).copied().unwrap_or(own)))
                };
                parts.iter().enumerate().map(place).collect::<Option<_>>()
            }
            _ => None,
        }?;
        self.pack(parts, size)
    }

    /// A packed record of at least `size` bytes, with each part at its offset and zeros elsewhere.
    fn pack(&mut self, parts: Vec<(u64, Typed)>, size: u64) -> Option<Typed> {
        let (mut members, mut end) = (Vec::new(), 0);
        for (at, part) in parts.into_iter().map(|(at, it)| (at, Some(it))).chain([(size, None)]) {
            if at > end {
                let context = &self.module.context;
                let gap = context.make_type(Type::Array { element: TypeId::U8, length: at - end });
                let gap = gap.ok()?;
                self.layouts.add(context, self.target, gap);
                members.push((context.zero(gap).ok()?, gap));
            }
            if let Some(part @ (_, ty)) = part {
                end = at + self.layouts.add(&self.module.context, self.target, ty)?.size;
                members.push(part);
            }
        }
        let (values, types): (Vec<_>, Vec<_>) = members.into_iter().unzip();
        let body = RecordBody { packed: true, ..RecordBody::new(&types, self.era) };
        let ty = self.module.nameless_record(RecordKind::Struct, body).ok()?;
        self.layouts.add(&self.module.context, self.target, ty);
        Some((self.module.context.aggregate(&values, ty).ok()?, ty))
    }
}

impl Mover<'_, '_> {
    /// `globals` has the old and the new type of each that changes.
    fn use_shapes(
        &mut self,
        id: OpId,
        shapes: &FxHashMap<AttrId, Typed>,
        globals: &FxHashMap<String, [TypeId; 2]>,
    ) -> Result<()> {
        let op = self.editor.op(id)?;
        let shape = |value: Option<AttrRef<'_>>| shapes.get(&value?.id).copied();
        if let Some((value, ty)) = shape(op.get(key::INITIAL_VALUE)) {
            let implied = op.global_type().and_then(|it| self.step.pass.align_of(it));
            let align = op.get(key::ALIGNMENT).or(implied).unwrap_or(1);
            self.editor.set(id, key::ALIGNMENT, align)?;
            self.editor.set(id, key::SYM_TYPE, ty)?;
            return self.editor.set(id, key::INITIAL_VALUE, value);
        }
        let result = if let Some((value, ty)) = shape(op.get(key::VALUE)) {
            let slot = self.temporary(op.result().ty, "tmp", id)?;
            let value =
                self.editor.insert_value(NewOp::new(Opcode::Const).with(key::VALUE, value))?;
            let bytes = self.convert(slot, self.pointer_to(ty)?)?;
            self.effect(Opcode::Store, &[value, bytes])?;
            self.value(Opcode::Load, &[slot])?
        } else if let Some(&[_, pointee]) = op.get(key::SYMBOL).and_then(|it| globals.get(it))
            && let Type::Pointer { space, .. } = op.context[op.result().ty]
        {
            let (old, new) =
                (op.result().ty, op.context.make_type(Type::Pointer { pointee, space })?);
            let same = NewOp::new(Opcode::GetGlobal).properties(op.properties());
            self.before(id)?;
            let address = self.typed(same, &[], new)?;
            self.convert(address, old)?
        } else {
            return Ok(());
        };
        self.replace(id, &[result]).map(drop)
    }
}
