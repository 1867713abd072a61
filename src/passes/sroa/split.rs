//! Makes the pieces of variables, and gives each access the addresses of those.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::parts::{Cell, Part, child};
use super::survey::{Access, AccessKind, Names, Plan};
use crate::dialect::key;
use crate::dialect::rows::folds::constants::{part, undefined};
use crate::dialect::words::CastKind;
use crate::ir::{
    At, AttrId, Editor, Key, NewOp, OpId, OpRef, Opcode, RecordKind, Sign, Type, TypeId, TypeRef,
    ValueId,
};
use crate::passes::pass::PassContext;
use crate::passes::rewrite::{constant, replace_by};
use crate::support::diag::Result;

/// A name has no more steps than this.
const LONGEST_NAME: usize = 8;

struct Piece {
    cell: Cell,
    address: ValueId,
    align: u64,
}

/// Where a whole or one of its parts is.
#[derive(Clone, Copy)]
enum Side<'p> {
    /// The whole is at this offset in a variable that has become these pieces.
    Split(&'p [Piece], u64),
    /// The part is at this address, and the whole is aligned so.
    Other(ValueId, u64),
}

/// What is stored.
#[derive(Clone, Copy)]
enum Stored {
    Value(ValueId),
    Constant(AttrId),
}

pub fn carry_out(
    editor: &mut Editor<'_>,
    plans: &[Plan],
    names: &Names,
    context: &PassContext,
) -> Result<()> {
    let mut splitter = Splitter { editor, names, context, inserts: Vec::new() };
    let all: Vec<_> = plans.iter().map(|plan| splitter.pieces(plan)).collect::<Result<_>>()?;
    // A copy may be between two of the variables.
    let mut wholes = IndexMap::<OpId, (&Part, [Option<Side<'_>>; 2]), FxBuildHasher>::default();
    for (plan, pieces) in plans.iter().zip(&all) {
        for access in &plan.accesses {
            match &access.kind {
                AccessKind::Moves(whole) if whole.inner.is_some() => {
                    let sides = &mut wholes.entry(access.op).or_insert((whole, [None; 2])).1;
                    sides[access.operand] = Some(Side::Split(pieces, access.offset));
                }
                AccessKind::Moves(part) => {
                    splitter.redirect(access, pieces, part.cell.moved(access.offset))?
                }
                AccessKind::Indexes(array) => splitter.redirect(access, pieces, *array)?,
            }
        }
    }
    // Loads come first, so that a store of what one gives finds the parts.
    wholes.sort_by_cached_key(|op, _| !splitter.editor.op(*op).is_ok_and(|it| it.is(Opcode::Load)));
    wholes
        .into_iter()
        .try_for_each(|(op, (whole, sides))| splitter.take_apart(op, whole, sides))?;
    for op in splitter.inserts.into_iter().rev() {
        if editor.op(op)?.result().uses().len() == 0 {
            editor.erase(op)?;
        }
    }
    editor.erase_ops(&plans.iter().flat_map(|it| &it.obsolete).copied().collect::<Vec<_>>())
}

/// How aligned an address is that lies `offset` past one of this alignment.
fn aligned(align: u64, offset: u64) -> u64 {
    1 << (align | offset).trailing_zeros()
}

struct Splitter<'e, 'm> {
    editor: &'e mut Editor<'m>,
    names: &'e Names,
    context: &'e PassContext,
    /// The ops that put loaded values together, in order.
    inserts: Vec<OpId>,
}

impl<'m> Splitter<'_, 'm> {
    fn ty(&self, id: TypeId) -> TypeRef<'m> {
        self.editor.context().type_ref(id)
    }

    /// A pointer to `pointee` in the address space of `model`.
    fn pointer(&self, model: ValueId, pointee: TypeId) -> Result<TypeId> {
        let Type::Pointer { space, .. } = *self.editor.value(model)?.ty().kind() else {
            unreachable!("it is an address")
        };
        self.editor.context().make_type(Type::Pointer { pointee, space })
    }

    fn pieces(&mut self, plan: &Plan) -> Result<Vec<Piece>> {
        let alloca = self.editor.op(plan.alloca)?;
        let (address, name) =
            (alloca.result().id(), alloca.get(key::NAME).unwrap_or_default().to_owned());
        let whole = alloca.result().ty().pointee().expect("it is a pointer").id();
        let natural = |ty| self.context.align_of(ty).unwrap_or(1);
        let align = alloca.get(key::ALIGNMENT).unwrap_or_else(|| natural(whole));
        let mut pieces = Vec::with_capacity(plan.pieces.len());
        for &cell in &plan.pieces {
            // The accesses to an array's elements may count on what it had.
            let had = if self.editor.context().types.is_aggregate(cell.ty) {
                aligned(align, cell.offset)
            } else {
                1
            };
            let (align, name) =
                (natural(cell.ty).max(had), self.name(name.clone(), self.ty(whole), cell));
            let new = NewOp::new(Opcode::Alloca).with(key::NAME, &name).with(key::ALIGNMENT, align);
            let new = new.results([self.pointer(address, cell.ty)?]);
            let address = self.editor.at(At::Before(plan.alloca))?.insert_value(new)?;
            pieces.push(Piece { cell, address, align });
        }
        Ok(pieces)
    }

    /// As in `pair.first` or `row.2`.
    fn name(&self, mut name: String, mut ty: TypeRef<'_>, cell: Cell) -> String {
        let mut offset = cell.offset;
        for _ in 0..LONGEST_NAME {
            let index =
                match (ty.record(), ty.element().and_then(|it| self.context.size_of(it.id()))) {
                    _ if offset == 0 && ty.id() == cell.ty => break,
                    (Some(record), _) if record.kind() != RecordKind::Union => {
                        let offsets = self
                            .context
                            .layouts
                            .record(record.id())
                            .map_or(&[][..], |it| &it.offsets);
                        offsets.partition_point(|it| *it <= offset).saturating_sub(1)
                    }
                    (None, Some(size)) if size > 0 => (offset / size) as usize,
                    _ => break,
                };
            let Some((inner, at)) = child(ty, index, self.context) else { break };
            let known = ty
                .record()
                .and_then(|it| self.names.get(&(it.id(), index)))
                .filter(|it| !it.is_empty());
            name += &known.map_or_else(|| format!(".{index}"), |it| format!(".{it}"));
            (ty, offset) = (inner, offset - at);
        }
        name
    }

    fn cast(&mut self, kind: CastKind, address: ValueId, pointee: TypeId) -> Result<ValueId> {
        let to = self.pointer(address, pointee)?;
        if self.editor.value(address)?.ty().id() == to {
            return Ok(address);
        }
        let cast = NewOp::new(Opcode::Cast).with(key::CAST_KIND, kind);
        self.editor.insert_value(cast.operands([address]).results([to]))
    }

    fn stride(&mut self, address: ValueId, count: u64) -> Result<ValueId> {
        if count == 0 {
            return Ok(address);
        }
        let context = self.editor.context();
        let count =
            constant(self.editor, context.int(count, context.int_type(64, Sign::Signed)?)?)?;
        self.editor.insert_value(NewOp::new(Opcode::PtrStride).operands([address, count]))
    }

    /// The address of a `pointee` at `offset`, in the piece that has `cell`, and its alignment.
    fn address(
        &mut self,
        pieces: &[Piece],
        cell: Cell,
        offset: u64,
        pointee: TypeId,
    ) -> Result<(ValueId, u64)> {
        let piece = &pieces[pieces.partition_point(|it| it.cell.end() <= cell.offset)];
        let (inside, size) =
            (offset - piece.cell.offset, self.context.size_of(pointee).unwrap_or(0));
        let is_element = matches!(*self.ty(piece.cell.ty).kind(), Type::Array { element, .. } if element == pointee);
        let address = if is_element && size > 0 && inside.is_multiple_of(size) {
            let first = self.cast(CastKind::ArrayToPointer, piece.address, pointee)?;
            self.stride(first, inside / size)?
        } else if inside > 0 {
            let bytes = self.cast(CastKind::Bitcast, piece.address, TypeId::U8)?;
            self.stride(bytes, inside)?
        } else {
            piece.address
        };
        Ok((self.cast(CastKind::Bitcast, address, pointee)?, aligned(piece.align, inside)))
    }

    /// Gives an op that stays its new address.
    fn redirect(&mut self, access: &Access, pieces: &[Piece], cell: Cell) -> Result<()> {
        let op = self.editor.op(access.op)?;
        let old = op.operands().nth(access.operand).and_then(|it| it.ty().pointee());
        let (pointee, stated) =
            (old.expect("it is an address").id(), alignment_key(op, access.operand));
        let claimed = op.get(stated);
        self.editor.at(At::Before(access.op))?;
        let (address, align) = self.address(pieces, cell, access.offset, pointee)?;
        self.editor.set_operand(access.op, access.operand, address)?;
        if claimed > Some(align) {
            self.editor.set(access.op, stated, align)?;
        }
        // Its tag names a record that is no longer there.
        self.editor.unset(access.op, key::TBAA)
    }

    /// Replaces a load, store or copy of a whole. `sides` has those of its operands that are split.
    fn take_apart(&mut self, id: OpId, whole: &Part, sides: [Option<Side<'_>>; 2]) -> Result<()> {
        let op = self.editor.op(id)?;
        let side = |index: usize| {
            let address =
                op.operands().nth(index).or(op.operands().next()).expect("it has an operand");
            sides[index]
                .unwrap_or(Side::Other(address.id(), op.get(alignment_key(op, index)).unwrap_or(1)))
        };
        let (opcode, first, second) = (op.opcode(), side(0), side(1));
        let value = op.operands().next().expect("it has an operand");
        let stored =
            value.constant().map_or(Stored::Value(value.id()), |it| Stored::Constant(it.id()));
        self.editor.at(At::Before(id))?;
        match opcode {
            Opcode::Load => {
                let value = self.load(whole, first)?;
                return self.editor.replace_op(id, &[value]);
            }
            Opcode::Store => self.store(whole, stored, second)?,
            _ => self.copy(whole, second, first)?,
        }
        self.editor.erase(id)
    }

    /// A load or store of a part that stays in one piece, which is yet to get its operands.
    fn access(&mut self, opcode: Opcode, leaf: Cell, side: Side<'_>) -> Result<(NewOp, ValueId)> {
        let (address, align) = match side {
            Side::Split(pieces, at) => {
                self.address(pieces, leaf.moved(at), at + leaf.offset, leaf.ty)?
            }
            Side::Other(address, align) => (address, aligned(align, leaf.offset)),
        };
        Ok((NewOp::new(opcode).with(key::ALIGNMENT, align), address))
    }

    fn load(&mut self, whole: &Part, from: Side<'_>) -> Result<ValueId> {
        let Some(inner) = &whole.inner else {
            let (load, address) = self.access(Opcode::Load, whole.cell, from)?;
            return self.editor.insert_value(load.operands([address]));
        };
        let any =
            undefined(self.editor.context(), whole.cell.ty).expect("a type with a size has a zero");
        let mut record = constant(self.editor, any)?;
        for (index, member) in inner {
            self.inserts.extend(
                self.editor
                    .value(record)?
                    .defining_op()
                    .filter(|it| it.is(Opcode::Const))
                    .map(OpRef::id),
            );
            let insert = NewOp::new(Opcode::InsertMember).with(key::MEMBER_INDEX, *index as u64);
            let insert = insert.operands([record, self.load(member, from)?]);
            let insert = self.editor.insert(insert)?;
            self.inserts.push(insert);
            record = self.editor.op(insert)?.result().id();
        }
        Ok(record)
    }

    fn store(&mut self, whole: &Part, stored: Stored, to: Side<'_>) -> Result<()> {
        let Some(inner) = &whole.inner else {
            let value = match stored {
                Stored::Value(value) => value,
                Stored::Constant(value) => constant(self.editor, value)?,
            };
            let (store, address) = self.access(Opcode::Store, whole.cell, to)?;
            return self.editor.insert(store.operands([value, address])).map(drop);
        };
        for (index, member) in inner {
            let stored = match stored {
                Stored::Constant(value) => {
                    let found = part(self.editor.context().attr(value), *index);
                    Stored::Constant(found.expect("the survey has read it").id())
                }
                Stored::Value(record) => {
                    Stored::Value(self.extract(record, *index, member.cell.ty)?)
                }
            };
            self.store(member, stored, to)?;
        }
        Ok(())
    }

    fn extract(&mut self, record: ValueId, index: usize, ty: TypeId) -> Result<ValueId> {
        let extract = NewOp::new(Opcode::ExtractMember).with(key::MEMBER_INDEX, index as u64);
        let id = self.editor.insert(extract.operands([record]).results([ty]))?;
        let op = self.editor.op(id)?;
        match op.fold() {
            // The cursor then stays where it was, since the op is the last before it.
            Some(folded) => replace_by(self.editor, id, folded),
            None => Ok(op.result().id()),
        }
    }

    fn copy(&mut self, whole: &Part, from: Side<'_>, to: Side<'_>) -> Result<()> {
        let Some(inner) = &whole.inner else {
            let value = self.load(whole, from)?;
            return self.store(whole, Stored::Value(value), to);
        };
        inner.iter().try_for_each(|(index, part)| {
            let from = self.descend(from, whole.cell.ty, *index, part.cell.ty)?;
            let to = self.descend(to, whole.cell.ty, *index, part.cell.ty)?;
            self.copy(part, from, to)
        })
    }

    /// From a `whole` to its member or element of this index, which is a `part`.
    fn descend<'p>(
        &mut self,
        side: Side<'p>,
        whole: TypeId,
        index: usize,
        part: TypeId,
    ) -> Result<Side<'p>> {
        let Side::Other(address, align) = side else { return Ok(side) };
        let Some(record) = self.ty(whole).record() else {
            let first = self.cast(CastKind::ArrayToPointer, address, part)?;
            return Ok(Side::Other(self.stride(first, index as u64)?, align));
        };
        let name = self.names.get(&(record.id(), index)).map_or("", |it| it);
        let member = NewOp::new(Opcode::GetMember)
            .with(key::MEMBER_INDEX, index as u64)
            .with(key::NAME, name);
        let member = member.operands([address]).results([self.pointer(address, part)?]);
        Ok(Side::Other(self.editor.insert_value(member)?, align))
    }
}

/// The property that says how an op's address is aligned.
fn alignment_key(op: OpRef<'_>, operand: usize) -> Key<u64> {
    match op.is(Opcode::Copy) {
        true => [key::DST_ALIGNMENT, key::SRC_ALIGNMENT][operand],
        false => key::ALIGNMENT,
    }
}
