//! What lies at one byte of a record: `layout --record R --at BYTE`.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;

use super::columns::{Table, printable, write_rows};
use super::path::MemberPath;
use super::resolve::{Probe, Resolver};
use crate::ir::RecordId;
use crate::support::diag::{Code, Diagnostic, Diagnostics};

/// What lies at one byte of a record. Displays as the text report, and serialises as the JSON one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct AtByte {
    /// The record's name.
    pub record: String,
    /// The record's size.
    pub size: u64,
    /// The record's alignment, if it is certain.
    #[serde(rename = "align")]
    pub known_align: Option<u64>,
    /// That, or else the likeliest one.
    #[serde(rename = "likely_align")]
    pub align: u64,
    /// The byte that was asked about.
    pub byte: u64,
    /// Where the byte is.
    pub status: ByteStatus,
    /// Each member that holds the byte: several for the alternatives of a union, or for
    /// bit-fields that share it.
    pub matches: Vec<MemberPath>,
    /// For padding, the path of the member that it follows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<String>,
    /// Unions within unions have more alternatives than `matches` lists.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub truncated: bool,
}

/// Where a byte of a record is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ByteStatus {
    /// At least one member starts at it.
    Member,
    /// It is inside members, none of which starts at it.
    MidMember,
    /// It is in the record but in no member.
    Padding,
    /// It is past the record, which ends in no flexible array.
    PastTheEnd,
}

impl Resolver<'_> {
    /// The members at `byte` of the record called `record`: `Node`, `struct Node`, an alias, a
    /// typedef, or a name without its scopes.
    pub fn at(&self, record: &str, byte: u64) -> Result<AtByte, Diagnostics> {
        let named = self.records_named(record)?;
        let (id, span) = (named[0], self.context[named[0]].span);
        if let Some(other) = named.get(1) {
            const MOST_SHOWN: usize = 8;
            let title = |id: &RecordId| {
                format!("`{} {}`", self.context[*id].kind.keyword(), self.record_name(*id))
            };
            let titles: Vec<_> = named.iter().take(MOST_SHOWN).map(title).collect();
            let message = format!("{} records are named {record:?}", named.len());
            return Err(Diagnostic::new(Code::UndefinedRecord, span, message)
                .label(self.context[*other].span, "another")
                .with_help(format!("write {}", titles.join(" or ")))
                .into());
        }
        let Some(layout) = self.layouts.record(id) else {
            let message = format!("{} has no known layout", self.context.describe_record(id));
            return Err(Diagnostic::new(Code::IncompleteRecord, span, message).into());
        };
        let found = self.leaves(self.context[id].ty, &Probe::at(byte.into(), 1));
        let status = match found.hits.iter().map(|hit| hit.inside).min() {
            Some(0) => ByteStatus::Member,
            Some(_) => ByteStatus::MidMember,
            None if found.is_cut_short => {
                let message = "the unions at this byte have too many alternatives to search";
                return Err(Diagnostic::new(Code::TooLarge, span, message).into());
            }
            None if byte < layout.size || found.before_padding.is_some() => ByteStatus::Padding,
            None => ByteStatus::PastTheEnd,
        };
        let before = found.before_padding.filter(|it| found.hits.is_empty() && !it.is_empty());
        Ok(AtByte {
            record: self.record_name(id),
            size: layout.size,
            known_align: self.known_align(id),
            align: layout.source_align,
            byte,
            status,
            matches: found.hits.iter().map(|hit| self.describe(hit)).collect(),
            after: before.map(|steps| self.path(&steps)),
            truncated: found.is_cut_short,
        })
    }
}

impl Display for AtByte {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { size, byte, .. } = *self;
        write!(f, "byte {byte} of {} ", printable(&self.record))?;
        match (self.status, &self.after) {
            (ByteStatus::PastTheEnd, _) => writeln!(f, "is past the end: its size is {size}")?,
            (ByteStatus::Padding, None) => writeln!(f, "is padding")?,
            (ByteStatus::Padding, Some(after)) => {
                writeln!(f, "is padding after {}", printable(after))?;
            }
            _ if self.matches.len() == 1 => writeln!(f, "is in:")?,
            _ => writeln!(f, "is in {} members:", self.matches.len())?,
        }
        let mut table = Table::default();
        for member in &self.matches {
            let place = match (&member.bits, byte - member.offset) {
                (Some(bits), _) => format!("bits {bits:?} from offset {}", member.offset),
                (None, 0) => format!("offset {}, size {}", member.offset, member.size),
                (None, inside) => format!(
                    "offset {}, size {}, mid-member at +{inside}",
                    member.offset, member.size
                ),
            };
            table.push([&member.path, member.source_type.as_ref().unwrap_or(&member.ty), &place]);
        }
        write_rows(f, table.rows())?;
        if self.truncated { writeln!(f, "  and more") } else { Ok(()) }
    }
}
