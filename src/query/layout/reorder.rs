//! An order of a struct's members that makes it smaller.

use std::collections::{BTreeMap, VecDeque};

use super::info::{MemberInfo, RecordInfo, Reordering};
use crate::analysis::MemberRole;
use crate::ir::{Mark, RecordId, RecordKind, Type};
use crate::query::Resolver;
use crate::query::names::{BASE_SUFFIX, whole_of};

/// A member as the compiler places it.
#[derive(Clone, Copy)]
struct Piece {
    index: usize,
    size: u64,
    align: u64,
}

/// `None` unless some order is smaller, and the present layout is just what the members' sizes and
/// alignments give. Otherwise something is at work that a new order could not allow for.
pub fn reordering(resolver: &Resolver, id: RecordId, record: &RecordInfo) -> Option<Reordering> {
    let body = resolver.context[id].body.as_ref()?;
    if record.kind == RecordKind::Union || body.padded || resolver.is_form(id) {
        return None;
    }
    let members: Vec<_> = record.members.iter().filter(|it| !it.padding).collect();
    let fixed = members.iter().take_while(|it| stays_first(resolver, id, it)).count();
    let (mut pieces, mut end) = (Vec::new(), 0);
    for (position, member) in members.iter().enumerate() {
        let piece = piece(resolver, id, member, record.align)?;
        let is_placed = !member.bitfields.is_empty()
            || u64::next_multiple_of(end, piece.align) == member.offset;
        let is_special = member.base || body.members[member.index].mark == Some(Mark::Empty);
        if position >= fixed && (is_special || !is_placed) {
            return None;
        }
        end = end.max(member.offset + piece.size);
        pieces.push(piece);
    }
    if end.next_multiple_of(record.align) != record.size {
        return None;
    }

    // C lets an array of 0 or 1 at the end run past the record, so it stays there.
    let is_open = |it: &Piece| {
        matches!(resolver.context[body.members[it.index].ty], Type::Array { length: 0 | 1, .. })
    };
    let last = if pieces.len() > fixed { pieces.pop_if(|it| is_open(it)) } else { None };
    let mut end = members[..fixed].iter().map(|it| it.offset + it.size).max().unwrap_or(0);
    let mut order: Vec<_> = pieces[..fixed].iter().map(|it| it.index).collect();
    let mut by_align = BTreeMap::<u64, VecDeque<Piece>>::new();
    pieces[fixed..].iter().for_each(|it| by_align.entry(it.align).or_default().push_back(*it));
    let mut last = last.into_iter();
    loop {
        // The most aligned of those that need the least padding.
        let waiting = by_align.iter_mut().rev().filter(|(_, pieces)| !pieces.is_empty());
        let next = waiting.min_by_key(|(align, _)| end.next_multiple_of(**align));
        let Some(piece) = next.and_then(|it| it.1.pop_front()).or_else(|| last.next()) else {
            break;
        };
        end = end.next_multiple_of(piece.align) + piece.size;
        order.push(piece.index);
    }
    let size = end.next_multiple_of(record.align);
    (size < record.size).then(|| Reordering { order, size, saved: record.size - size })
}

/// Bases and the vtable pointer come first whatever the source says. CIR from a compiler does not
/// say which members are bases, so any record that no op names may be one.
fn stays_first(resolver: &Resolver, id: RecordId, member: &MemberInfo) -> bool {
    let ty = resolver.member_type(id, member.index);
    let is_record = resolver.context.types.as_record(ty).is_some();
    member.base
        || resolver.context[ty] == Type::VPtr
        || member
            .name
            .as_ref()
            .map_or(is_record && !member.anonymous, |it| it.starts_with("_vptr$"))
}

/// `None` for a member whose needs are not known.
fn piece(resolver: &Resolver, id: RecordId, member: &MemberInfo, most_align: u64) -> Option<Piece> {
    let (index, types) = (member.index, &resolver.context.types);
    let (ty, facts) = (resolver.member_type(id, index), resolver.facts.of(id));
    if !member.bitfields.is_empty() {
        let ends = member.bitfields.iter().map(|it| it.bit_offset?.checked_add(it.width));
        let ends = ends.zip(&member.bitfields).filter(|(_, it)| !it.padding).map(|it| it.0);
        let used =
            ends.collect::<Option<Vec<_>>>()?.into_iter().max()?.div_ceil(8).min(member.size);
        let size = if resolver.knows_all_bitfields(id, index) { used } else { member.size };
        return Some(Piece { index, size, align: size.next_power_of_two().min(most_align) });
    }
    let record = types.as_record(types.innermost(ty));
    let is_field = resolver.names.role(id, index) == MemberRole::Field;
    let is_undescribed = is_field && member.name.is_none() && facts.place.is_some();
    let lends_padding = member.name.is_some()
        && is_field
        && record.is_some_and(|it| whole_of(resolver.context, it, BASE_SUFFIX).is_some());
    let of_record = record.and_then(|it| Some(resolver.layouts.record(it)?.source_align));
    let align = facts.align(index).or(of_record).unwrap_or(resolver.layouts.of(ty)?.align);
    (!is_undescribed && !lends_padding).then_some(Piece {
        index,
        size: member.size,
        align: align.min(most_align),
    })
}
