//! The module attribute that keeps the marks of a record's members where its type does not.

use rustc_hash::FxHashMap;

use crate::ir::{Attr, AttrId, AttrRef, Context, Mark, Module, RecordBody, TypeId};
use crate::support::diag::Result;
use crate::target::Layouts;

pub const MEMBER_MARKS: &str = "circlet.marks";

const WORDS: [(Mark, &str); 4] = [
    (Mark::Data, "data"),
    (Mark::Pad, "pad"),
    (Mark::Empty, "empty"),
    (Mark::Bitfield, "bitfield"),
];

/// One entry of the attribute. With no marks, it says that the record is only known to be `padded`.
pub fn marks_entry(context: &Context, record: TypeId, marks: Option<&[Mark]>) -> Result<AttrId> {
    let record = ("type", context.make_attr(Attr::Type(record))?);
    let Some(marks) = marks else { return context.dictionary(&[("padded", AttrId::UNIT), record]) };
    let words = marks.iter().filter_map(|mark| Some(WORDS.iter().find(|it| it.0 == *mark)?.1));
    let marks = context.string(words.collect::<Vec<_>>().join(" "));
    context.dictionary(&[("marks", marks), record])
}

/// The body that each record in the attribute has with its marks.
pub fn marked_bodies(module: &Module) -> FxHashMap<TypeId, RecordBody> {
    let marked = |entry: AttrRef<'_>| {
        let record = module.context.type_ref(entry.entry("type")?.ty()?);
        let mut body = record.record()?.body()?.clone();
        if entry.entry("padded").is_some() {
            body.members.iter_mut().for_each(|it| it.mark = None);
            return Some((record.id, RecordBody { padded: true, ..body }));
        }
        let words: Vec<_> = entry.entry("marks")?.string()?.split(' ').collect();
        (words.len() == body.members.len()).then_some(())?;
        for (member, word) in body.members.iter_mut().zip(words) {
            member.mark = Some(WORDS.iter().find(|it| it.1 == word)?.0);
        }
        Some((record.id, body))
    };
    module
        .attribute(MEMBER_MARKS)
        .into_iter()
        .flat_map(AttrRef::elements)
        .filter_map(marked)
        .collect()
}

/// A record's size without the padding at its end, where a derived class may keep its own members.
pub fn data_size(context: &Context, layouts: &Layouts, ty: TypeId) -> Option<u64> {
    let Some(id) = context.types.as_record(ty) else { return Some(layouts.of(ty)?.size) };
    Some(data_end(context, layouts, context[id].body.as_ref()?, &layouts.record(id)?.offsets))
}

/// As [`data_size`], for a body whose members have these offsets.
pub fn data_end(context: &Context, layouts: &Layouts, body: &RecordBody, offsets: &[u64]) -> u64 {
    let is_bytes = |it: TypeId| context.types.element(it).unwrap_or(it) == TypeId::U8;
    let ends =
        body.members.iter().zip(offsets).enumerate().filter_map(|(index, (member, offset))| {
            let is_padding = match member.mark {
                Some(mark) => mark == Mark::Pad,
                None => body.padded && index + 1 == body.members.len() && is_bytes(member.ty),
            };
            let size = layouts.of(context.types.storage(member.ty)?)?.size;
            (size > 0 && !is_padding).then_some(offset + size)
        });
    ends.max().unwrap_or(0)
}
