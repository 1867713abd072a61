//! Follows a variable's address to each access, and chooses the pieces that the variable becomes.
//!
//! Addresses are followed as byte offsets, so it does not matter which members, bases or casts lead
//! to an access. The pieces are the distinct stretches of bytes that are accessed.

use rustc_hash::FxHashMap;

use super::parts::{Cell, Part, Reach};
use crate::analysis::{AddressStep, derivation};
use crate::dialect::rows::folds::constants::part;
use crate::dialect::{Effects, key};
use crate::ir::{AttrRef, OpId, OpRef, Opcode, RecordId, UseRef, ValueId, ValueRef};
use crate::passes::pass::PassContext;
use crate::passes::rewrite::{is_lifetime_marker, is_plain_access};

/// The names that the function gives to members.
pub type Names = FxHashMap<(RecordId, usize), String>;

/// A use of an address in the variable, other than to derive another by a constant step.
pub struct Access {
    pub op: OpId,
    /// The position of the address among the op's operands.
    pub operand: usize,
    /// Where that points.
    pub offset: u64,
    pub kind: AccessKind,
}

pub enum AccessKind {
    /// It loads, stores or copies all of this.
    Moves(Part),
    /// It selects an element of this array by a number that is not known.
    Indexes(Cell),
}

pub struct Plan {
    pub alloca: OpId,
    /// In order, and apart from each other.
    pub pieces: Vec<Cell>,
    pub accesses: Vec<Access>,
    /// The ops that are not needed once the accesses have new addresses, the alloca among them.
    pub obsolete: Vec<OpId>,
}

/// An address in the variable.
#[derive(Clone, Copy)]
struct Place {
    address: ValueId,
    offset: i64,
    /// The array that it is an element's, or the outermost of an array of arrays.
    array: Option<Cell>,
}

/// `None` if the variable must stay whole, or would gain nothing.
pub fn plan(alloca: OpRef<'_>, context: &PassContext, names: &mut Names) -> Option<Plan> {
    let whole = Part::of(alloca.result().ty().pointee()?, Reach::Whole, context)?.cell;
    let (mut accesses, mut obsolete) = (Vec::new(), vec![alloca.id()]);
    let mut pending = vec![Place { address: alloca.result().id(), offset: 0, array: None }];
    while let Some(place) = pending.pop() {
        let address = alloca.value(place.address);
        for used @ UseRef { op, index: operand, .. } in address.uses() {
            if is_lifetime_marker(op) {
                obsolete.push(op.id());
                continue;
            }
            let kind = match step(used) {
                None => AccessKind::Moves(moved(used, address, context)?),
                Some(step) => match advance(place, op, step, context)? {
                    Ok(next) => {
                        if let (AddressStep::Member { record, index }, Some(name)) =
                            (step, op.get(key::NAME))
                        {
                            names.entry((record, index)).or_insert_with(|| name.into());
                        }
                        obsolete.push(op.id());
                        pending.push(next);
                        continue;
                    }
                    Err(array) if array != whole && stays_inside(op.result(), context) => {
                        AccessKind::Indexes(array)
                    }
                    Err(_) => return None,
                },
            };
            accesses.push(Access {
                op: op.id(),
                operand,
                offset: place.offset.try_into().ok()?,
                kind,
            });
        }
    }
    // mem2reg needs no help with a variable that is only loaded and stored whole.
    let is_direct = |it: UseRef<'_>| {
        it.op.is(Opcode::Load) || it.op.is(Opcode::Store) || is_lifetime_marker(it.op)
    };
    if alloca.result().uses().all(is_direct) {
        return None;
    }
    // Use lists are in no particular order.
    accesses.sort_by_key(|it| (alloca.at(it.op).position(), it.operand));
    Some(Plan { alloca: alloca.id(), pieces: pieces(whole, &accesses)?, accesses, obsolete })
}

/// The step that an op takes from the address that it uses.
fn step(used: UseRef<'_>) -> Option<AddressStep<'_>> {
    let is_pure = used.index == 0 && used.op.effects() == Effects::None;
    Some(is_pure.then(|| derivation(used.op)).flatten()?.step)
}

/// Where a step leads, or as an error the array that it stays in by a number that is not known.
fn advance(
    from: Place,
    op: OpRef<'_>,
    step: AddressStep<'_>,
    context: &PassContext,
) -> Option<Result<Place, Cell>> {
    let size = |address: ValueRef<'_>| context.size_of(address.ty().pointee()?.id());
    let entered = || {
        let base = op.operands().next()?;
        Some(Cell {
            offset: from.offset.try_into().ok()?,
            size: size(base)?,
            ty: base.ty().pointee()?.id(),
        })
    };
    let array = match step {
        AddressStep::Decay | AddressStep::Element(_) => from.array.or_else(entered),
        AddressStep::Stride(_) => from.array,
        _ => None,
    };
    let bytes = match step {
        AddressStep::Member { record, index } => {
            context.layouts.record(record)?.offsets[index].try_into().ok()?
        }
        AddressStep::Element(count) | AddressStep::Stride(count) => match count.constant() {
            Some(count) => count.checked_mul(size(op.result())?.try_into().ok()?)?,
            None => return array.map(Err),
        },
        AddressStep::BaseClass(offset) => offset,
        AddressStep::DerivedClass(offset) => offset.checked_neg()?,
        AddressStep::ImaginaryPart => size(op.result())?.try_into().ok()?,
        AddressStep::Decay
        | AddressStep::Bitcast
        | AddressStep::RealPart
        | AddressStep::VtablePointer => 0,
        _ => return None,
    };
    op.result().ty().pointee()?;
    Some(Ok(Place { address: op.result().id(), offset: from.offset.checked_add(bytes)?, array }))
}

/// What a plain access through `address` moves.
fn moved(used: UseRef<'_>, address: ValueRef<'_>, context: &PassContext) -> Option<Part> {
    let (op, ty) = (used.op, address.ty().pointee()?);
    let by_members =
        |opcode: Opcode| if opcode.is_in(op.context.era) { Reach::InValue } else { Reach::Whole };
    let stored = || op.operands().next()?.constant();
    let reach = match (op.opcode(), used.index) {
        (Opcode::Load, 0) => by_members(Opcode::InsertMember),
        (Opcode::Store, 1) if stored().is_some() => Reach::Anywhere,
        (Opcode::Store, 1) => by_members(Opcode::ExtractMember),
        (Opcode::Copy, _) if !op.has(key::SKIP_TAIL_PADDING) => Reach::Anywhere,
        (Opcode::GetBitfield | Opcode::SetBitfield, 0) => {
            let unit = op.get(key::BITFIELD_INFO)?.param("storage_type")?.ty()?;
            (context.size_of(unit)? <= context.size_of(ty.id())?).then_some(Reach::Whole)?
        }
        _ => return None,
    };
    let whole = Part::of(ty, reach, context).filter(|_| is_plain_access(op, address, context))?;
    let is_unreadable = op.is(Opcode::Store) && stored().is_some_and(|it| !has_parts(it, &whole));
    (!is_unreadable).then_some(whole)
}

fn has_parts(constant: AttrRef<'_>, whole: &Part) -> bool {
    let has = |(index, inner): &(usize, Part)| {
        part(constant, *index).is_some_and(|it| has_parts(it, inner))
    };
    whole.inner.iter().flatten().all(has)
}

/// Whether an element's address is only used to access that element or its neighbours.
fn stays_inside(element: ValueRef<'_>, context: &PassContext) -> bool {
    use AddressStep::{Decay, Element, ImaginaryPart, Member, RealPart, Stride};
    let mut pending = vec![element];
    while let Some(address) = pending.pop() {
        for used in address.uses() {
            match step(used) {
                Some(Member { .. } | Element(_) | Decay | Stride(_) | RealPart | ImaginaryPart) => {
                    pending.push(used.op.result());
                }
                None if moved(used, address, context).is_some() => {}
                _ => return false,
            }
        }
    }
    true
}

/// Where one access lies inside another, the outer one is the piece.
fn pieces(whole: Cell, accesses: &[Access]) -> Option<Vec<Cell>> {
    let (mut cells, mut gaps) = (Vec::new(), Vec::new());
    for access in accesses {
        match &access.kind {
            &AccessKind::Indexes(array)
                if (array.offset..=array.end()).contains(&access.offset) =>
            {
                cells.push(array)
            }
            AccessKind::Indexes(_) => return None,
            AccessKind::Moves(part) => {
                let mut end = access.offset;
                part.leaves(&mut |leaf| {
                    let leaf = leaf.moved(access.offset);
                    gaps.push(std::mem::replace(&mut end, leaf.end())..leaf.offset);
                    cells.push(leaf);
                });
                gaps.push(end..access.offset + part.cell.size);
            }
        }
    }
    cells.sort_by_key(|it| (it.offset, std::cmp::Reverse(it.size)));
    let (mut pieces, mut is_exact) = (Vec::<Cell>::new(), true);
    for cell in cells {
        match pieces.last().filter(|last| cell.offset < last.end()) {
            _ if cell.size == 0 || cell.end() > whole.size => return None,
            Some(last) if cell.end() > last.end() => return None,
            Some(last) => is_exact &= *last == cell,
            None => pieces.push(cell),
        }
    }
    // Padding is no longer moved, so nothing may be kept in it.
    let is_used = |gap: &std::ops::Range<u64>| {
        let next = pieces.get(pieces.partition_point(|it| it.end() <= gap.start));
        !gap.is_empty() && next.is_some_and(|it| it.offset < gap.end)
    };
    let is_pointless = matches!(pieces[..], [only] if only.size == whole.size && (only.ty == whole.ty || !is_exact));
    (!is_pointless && !gaps.iter().any(is_used)).then_some(pieces)
}
