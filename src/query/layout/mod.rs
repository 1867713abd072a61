//! The layout report: where each member of each record lies.

mod dot;
mod text;

use std::fmt::{self, Write};

use serde::Serialize;

use super::columns::printable;
use super::names::records_named;
use crate::analysis::MemberNames;
use crate::analysis::MemberRole;
use crate::ir::{Context, Mark, RecordId, RecordKind, Type, TypeId};
use crate::support::diag::Diagnostics;
use crate::support::text::Text;
use crate::verify::Verified;

/// What [`layout`] reports, and how.
#[derive(Clone, Debug, Default)]
pub struct LayoutOptions {
    /// Only the record of this name or alias. A graph also shows all that it leads to.
    pub record: Option<String>,
    /// The form of the report.
    pub format: LayoutFormat,
}

/// The form of a layout report.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LayoutFormat {
    /// A table for each record.
    #[default]
    Text,
    /// One object, whose `records` are [`RecordInfo`]s.
    Json,
    /// The graph of records, for Graphviz.
    Dot,
}

/// The layout of one record. Sizes and offsets are in bytes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct RecordInfo {
    /// Without a kind prefix.
    pub name: Option<String>,
    /// Whether it is a struct, class or union.
    pub kind: RecordKind,
    /// With its tail padding.
    pub size: u64,
    /// The source's alignment if the module states it, else what the members imply.
    pub align: u64,
    /// Whether members are placed without regard to their alignment.
    pub packed: bool,
    /// The record's type as text, in the file's own aliases.
    #[serde(rename = "type")]
    pub type_name: String,
    /// In the order of their indices.
    pub members: Vec<MemberInfo>,
    /// The unused bytes between members.
    pub holes: Vec<Hole>,
    /// The unused bytes after the last member.
    pub tail_padding: u64,
}

/// One member of a [`RecordInfo`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct MemberInfo {
    /// The index that `cir.get_member` selects it by.
    pub index: usize,
    /// Its source name, if the module gives it exactly one.
    pub name: Option<String>,
    /// Its type as text, in the file's own aliases.
    #[serde(rename = "type")]
    pub type_name: String,
    /// From the start of the record.
    pub offset: u64,
    /// How many bytes it takes.
    pub size: u64,
    /// Whether it is marked as filler. Its bytes then count as a hole or as tail padding.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub padding: bool,
    /// Whether it is a base class, which `name` then names. Only imported records say so.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub base: bool,
    /// Whether it is known to be a struct or union that has no name in the source.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub anonymous: bool,
    /// The bit-fields in it that the module declares or accesses.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub bitfields: Vec<BitfieldInfo>,
}

/// One bit-field of a [`MemberInfo`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct BitfieldInfo {
    /// Its source name, if known.
    pub name: Option<String>,
    /// How many bits of the member come before it in the target's bit order, if known.
    pub bit_offset: Option<u64>,
    /// How many bits it takes.
    pub width: u64,
}

/// Bytes of a record that hold nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Hole {
    /// From the start of the record.
    pub offset: u64,
    /// How many bytes.
    pub size: u64,
}

/// The layout of every record that has one, in order of first mention.
pub fn records(verified: &Verified) -> Vec<RecordInfo> {
    let survey = Survey::new(verified);
    survey.context.types.records().filter_map(|(id, _)| survey.record(id)).collect()
}

/// The report that `circlet layout` prints. It fails only if no record has the name asked for.
pub fn layout(verified: &Verified, options: &LayoutOptions) -> Result<Text, Diagnostics> {
    let survey = Survey::new(verified);
    let chosen = match &options.record {
        Some(name) => records_named(survey.context, name)?,
        None => survey.context.types.records().map(|(id, _)| id).collect(),
    };
    Ok(Text::from(match options.format {
        LayoutFormat::Text => text::report(&survey, &chosen),
        LayoutFormat::Json => json(&survey, &chosen),
        LayoutFormat::Dot => dot::graph(survey, &chosen),
    }))
}

fn json(survey: &Survey, chosen: &[RecordId]) -> String {
    #[derive(Serialize)]
    struct Report<'a> {
        triple: Option<&'a str>,
        data_layout: &'a str,
        records: Vec<RecordInfo>,
        without_layout: Vec<&'a str>,
    }
    let Verified { target, layouts, .. } = survey.verified;
    let without_layout = chosen.iter().filter(|id| layouts.record(**id).is_none());
    let report = Report {
        triple: target.triple.as_deref(),
        data_layout: target.data_layout(),
        records: chosen.iter().filter_map(|id| survey.record(*id)).collect(),
        without_layout: without_layout.filter_map(|id| survey.name(*id)).collect(),
    };
    serde_json::to_string_pretty(&report).expect("the report has only string keys") + "\n"
}

/// Gathers what the module says about each record.
struct Survey<'m> {
    verified: &'m Verified,
    context: &'m Context,
    names: MemberNames<'m>,
    /// How many bytes of a type are spelt. A nameless record's text holds that of every
    /// record inside it, so spelling more than a report shows would take quadratic time.
    longest_type: usize,
}

impl<'m> Survey<'m> {
    fn new(verified: &'m Verified) -> Self {
        let module = &verified.module;
        let (context, names) = (&module.context, MemberNames::new(module));
        Self { verified, context, names, longest_type: usize::MAX }
    }

    fn name(&self, id: RecordId) -> Option<&'m str> {
        self.context[id].name.map(|name| &self.context[name])
    }

    /// Such as `struct Node`.
    fn title(&self, id: RecordId) -> String {
        let record = &self.context[id];
        let name = self.name(id).or(self.context.alias_of(record.ty)).unwrap_or("(nameless)");
        format!("{} {}", record.kind.keyword(), printable(name))
    }

    fn type_name(&self, ty: TypeId) -> String {
        let mut start = Start { text: String::new(), room: self.longest_type };
        _ = write!(start, "{}", self.context.show(ty));
        start.text
    }

    fn why_no_layout(&self, id: RecordId) -> &'static str {
        if self.context[id].body.is_none() { "incomplete" } else { "holds an unknown type" }
    }

    fn record(&self, id: RecordId) -> Option<RecordInfo> {
        let (context, layouts) = (self.context, &self.verified.layouts);
        let (body, layout) = (context[id].body.as_ref()?, layouts.record(id)?);
        let members = body.members.iter().enumerate().map(|(index, member)| {
            let shown = context.types.storage(member.ty).unwrap_or(member.ty);
            Some(MemberInfo {
                index,
                name: self.names.name(id, index).map(str::to_owned),
                type_name: self.type_name(shown),
                offset: layout.offsets[index],
                size: layouts.of(member.ty)?.size,
                padding: member.mark == Some(Mark::Pad),
                base: self.names.role(id, index) == MemberRole::Base,
                anonymous: self.names.role(id, index) == MemberRole::Anonymous,
                bitfields: self.bitfields(id, index, member.ty),
            })
        });
        let members: Vec<_> = members.collect::<Option<_>>()?;
        let (mut holes, mut end) = (Vec::new(), 0);
        for member in members.iter().filter(|member| !member.padding) {
            holes.extend(
                (end < member.offset).then(|| Hole { offset: end, size: member.offset - end }),
            );
            end = end.max(member.offset + member.size);
        }
        Some(RecordInfo {
            name: self.name(id).map(str::to_owned),
            kind: context[id].kind,
            size: layout.size,
            align: layout.source_align,
            packed: body.packed,
            type_name: self.type_name(context[id].ty),
            members,
            holes,
            tail_padding: layout.size - end,
        })
    }

    /// The bit-fields that accesses name, and those that only the member's type declares.
    fn bitfields(&self, record: RecordId, index: usize, ty: TypeId) -> Vec<BitfieldInfo> {
        let Verified { target, layouts, .. } = self.verified;
        let types = &self.context.types;
        let unit_bits = layouts.unit_bits(types, ty);
        let named = self.names.bitfields(record, index).iter().map(|field| BitfieldInfo {
            name: Some(field.name.to_owned()),
            bit_offset: match target.big_endian() {
                true => unit_bits.checked_sub(field.shift.saturating_add(field.width)),
                false => Some(field.shift),
            },
            width: field.width,
        });
        let mut found: Vec<_> = named.collect();
        found.sort_by_key(|field| field.bit_offset);
        let Type::Bitfield { fields: declared, .. } = &types[ty] else { return found };

        // A unit may have gaps, so a declaration's place is certain only if they all fill it.
        let is_full = declared.iter().map(|field| u64::from(field.width)).sum::<u64>() == unit_bits;
        let mut named = found.into_iter().peekable();
        let mut earliest = 0;
        let mut merged = Vec::with_capacity(declared.len());
        for field in declared {
            let width = u64::from(field.width);
            // Any later field starts past the end of this one.
            let is_it = |it: &BitfieldInfo| {
                it.width == width && it.bit_offset.is_some_and(|at| at < earliest + width.max(1))
            };
            let bit_offset = (is_full || merged.is_empty()).then_some(earliest);
            let field =
                named.next_if(is_it).unwrap_or(BitfieldInfo { name: None, bit_offset, width });
            earliest = field.bit_offset.unwrap_or(earliest) + width;
            merged.push(field);
        }
        merged.extend(named);
        merged
    }
}

/// Keeps the first bytes of a text, and then stops its writer with an error.
struct Start {
    text: String,
    room: usize,
}

impl Write for Start {
    fn write_str(&mut self, piece: &str) -> fmt::Result {
        let kept = &piece[..piece.floor_char_boundary(self.room)];
        self.text += kept;
        self.room -= kept.len();
        if kept.len() < piece.len() { Err(fmt::Error) } else { Ok(()) }
    }
}
