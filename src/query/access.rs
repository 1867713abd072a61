//! What one load or store touches, whichever IR it was written in, and the report of them all.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;

use super::columns::{printable, write_columns};
use super::path::{MemberPath, offset_of};
use super::resolve::{Hit, Resolver};
use crate::diag::Span;
use crate::ir::{RecordId, Type};

/// Every load and store of a file, in order. Displays as the text report, and serialises as the
/// JSON one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Accesses {
    /// The loads and stores.
    pub accesses: Vec<Access>,
}

/// One load or store.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Access {
    /// The symbol that it stands in.
    pub function: String,
    /// Whether it reads or writes.
    pub kind: AccessKind,
    /// How much is known of what it touches.
    pub resolution: Resolution,
    /// The outermost record that its address is known to be in.
    pub record: Option<String>,
    /// The one member that it touches, as in [`MemberPath::path`]. Empty for the whole record.
    pub path: Option<String>,
    /// Where in the record it starts, with each `[?]` taken as 0. For a bit-field, the first byte
    /// of that.
    pub offset: Option<u64>,
    /// The type of that member, else the type that is loaded or stored.
    #[serde(rename = "type")]
    pub ty: String,
    /// The members of an access that is [`Resolution::Several`] or [`Resolution::Ambiguous`].
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<MemberPath>,
    /// The variable that it is in, if the address leads back to one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variable: Option<String>,
    /// Why it is [`Resolution::Unresolved`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<&'static str>,
    /// Its place in the C or C++ source.
    pub location: Option<SourceLocation>,
    /// Its line in the input, from 1.
    pub line: u32,
    /// The alias tag that the input gives it.
    pub tbaa: Option<AliasTag>,
    /// Its text in the input.
    #[serde(skip)]
    pub span: Span,
}

/// Whether an access reads or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum AccessKind {
    /// It reads.
    Load,
    /// It writes.
    Store,
}

/// How much is known of what an access touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Resolution {
    /// One member, or a part of one.
    Member,
    /// Neighbouring members at once, as after vectorisation.
    Several,
    /// One of some members that the IR does not tell apart, such as a union's.
    Ambiguous,
    /// A variable or pointee whose type is no record.
    Scalar,
    /// Nothing is known.
    Unresolved,
}

/// A place in a source file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct SourceLocation {
    /// As the compiler was given it.
    pub file: String,
    /// From 1.
    pub line: u32,
    /// From 1, or 0 if it is not known.
    pub column: u32,
}

/// A TBAA tag.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct AliasTag {
    /// The name of the base type's node.
    pub base: String,
    /// The name of the accessed type's node.
    pub access: String,
    /// Of the access within the base type.
    pub offset: u64,
}

/// The kinds of value that tell a union's alternatives of one size apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Int,
    Float,
    Pointer,
    Other,
}

impl Class {
    pub fn of(ty: &Type) -> Self {
        match ty {
            Type::Int { .. } | Type::Bool | Type::DataMember { .. } => Self::Int,
            Type::Float(_) | Type::LongDouble(_) => Self::Float,
            Type::Pointer { .. } | Type::VPtr => Self::Pointer,
            _ => Self::Other,
        }
    }
}

/// What is loaded or stored.
#[derive(Clone, Copy, Debug)]
pub struct Moved {
    pub size: u64,
    pub class: Class,
    /// The bits of an integer that are used or changed, if that is not all of them.
    pub mask: Option<u128>,
}

impl Access {
    /// An access that is yet to be resolved.
    pub(crate) fn new(function: &str, kind: AccessKind, ty: String, span: Span) -> Self {
        Self {
            function: function.to_owned(),
            kind,
            resolution: Resolution::Unresolved,
            record: None,
            path: None,
            offset: None,
            ty,
            members: Vec::new(),
            variable: None,
            reason: None,
            location: None,
            line: 0,
            tbaa: None,
            span,
        }
    }
}

impl Accesses {
    /// Puts the accesses in the order of `source` and numbers their lines.
    pub(crate) fn new(source: &str, mut accesses: Vec<Access>) -> Self {
        accesses.sort_by_key(|access| access.span.start);
        let (mut counted, mut line) = (0, 1);
        for access in &mut accesses {
            let start = access.span.range().start;
            line += memchr::memchr_iter(b'\n', &source.as_bytes()[counted..start]).count() as u32;
            (counted, access.line) = (start, line);
        }
        Self { accesses }
    }
}

impl Resolver<'_> {
    /// Of the members that an access touches, keeps those that fit it best.
    pub(crate) fn narrow(&self, hits: &mut Vec<Hit>, moved: Moved) {
        let is_exact = |hit: &Hit| match &hit.bits {
            Some(bits) if moved.mask.is_none() => *bits == (0..i128::from(moved.size) * 8),
            Some(_) => true,
            None => hit.inside == 0 && hit.size == moved.size,
        };
        if let Some(mask) = moved.mask {
            let width = i128::from(moved.size) * 8;
            let is_set =
                |bit| mask >> (if self.big_endian { width - 1 - bit } else { bit }) & 1 == 1;
            prefer(hits, |hit| {
                let bits = hit
                    .bits
                    .clone()
                    .unwrap_or_else(|| -hit.inside * 8..(i128::from(hit.size) - hit.inside) * 8);
                (bits.start.max(0)..bits.end.min(width)).any(is_set)
            });
        }
        // A bit-field that fills its unit is no better a fit than the bytes beside it.
        if hits.iter().any(|hit| hit.bits.is_none() && is_exact(hit)) || self.diverge(hits) {
            prefer(hits, is_exact);
        }
        if self.diverge(hits) {
            prefer(hits, |hit| Class::of(&self.context[hit.ty]) == moved.class);
        }
    }

    /// Whether some of the hits are alternatives to each other, and not neighbours.
    pub(crate) fn diverge(&self, hits: &[Hit]) -> bool {
        hits.windows(2).any(|pair| {
            let mut steps = pair[0].steps.iter().zip(&pair[1].steps);
            let fork = steps.find(|(a, b)| a != b);
            // Neighbours lie one after the other; the readings of a loose index do not.
            let distance =
                i128::from(offset_of(&pair[1].steps)) - i128::from(offset_of(&pair[0].steps));
            fork.is_none_or(|(step, _)| self.is_union(step.container))
                || distance != pair[0].inside - pair[1].inside
        })
    }

    /// Records that an access of `size` bytes touches `hits`, which start inside `record`.
    pub(crate) fn conclude(&self, access: &mut Access, record: RecordId, hits: &[Hit], size: u64) {
        access.record = Some(self.record_name(record));
        let start = |hit: &Hit| u64::try_from(i128::from(offset_of(&hit.steps)) + hit.inside).ok();
        let whole = self.whole_aggregate(hits, size);
        match whole.as_ref().map_or(hits, std::slice::from_ref) {
            [] => access.reason = Some("no member of the record lies at this address"),
            [hit] => {
                let member = self.describe(hit);
                access.offset = if hit.bits.is_some() { Some(member.offset) } else { start(hit) };
                access.resolution = Resolution::Member;
                if hit.bits.is_none() && hit.inside + i128::from(size) > hit.size.into() {
                    access.resolution = Resolution::Several;
                    access.members = vec![member];
                } else {
                    (access.path, access.ty) = (Some(member.path), member.ty);
                }
            }
            [first, rest @ ..] => {
                access.offset =
                    start(first).filter(|_| rest.iter().all(|it| start(it) == start(first)));
                access.members = hits.iter().map(|hit| self.describe(hit)).collect();
                access.resolution =
                    if self.diverge(hits) { Resolution::Ambiguous } else { Resolution::Several };
            }
        }
    }

    /// The record or array that holds all the hits, if the access covers just that.
    fn whole_aggregate(&self, hits: &[Hit], size: u64) -> Option<Hit> {
        let (first, rest) = hits.split_first()?;
        let shared =
            |hit: &Hit| first.steps.iter().zip(&hit.steps).take_while(|(a, b)| a == b).count();
        let depth = rest.iter().map(shared).min().unwrap_or(first.steps.len().checked_sub(1)?);
        let (steps, below) = first.steps.split_at(depth);
        let ty = below.first()?.container;
        let covers = first.inside + i128::from(offset_of(below)) == 0 && self.size_of(ty) == size;
        let is_piecemeal = hits.iter().any(|hit| hit.bits.is_some() || hit.size >= size);
        (covers && !is_piecemeal).then(|| Hit {
            steps: steps.to_vec(),
            ty,
            size,
            inside: 0,
            bits: None,
            is_shifted: false,
        })
    }
}

/// Keeps the items that pass, unless none does.
pub fn prefer<T>(items: &mut Vec<T>, passes: impl Fn(&T) -> bool) {
    if items.iter().any(&passes) {
        items.retain(passes);
    }
}

impl Access {
    /// What it touches, for the text report.
    fn target(&self) -> String {
        let record = self.record.as_deref().unwrap_or_default();
        let members = |separator| {
            self.members.iter().map(|it| it.path.as_str()).collect::<Vec<_>>().join(separator)
        };
        match (self.resolution, self.path.as_deref()) {
            (Resolution::Member, Some("") | None) => format!("{record} (all of it)"),
            (Resolution::Member, Some(path)) => format!("{record}.{path}"),
            (Resolution::Several, _) if self.members.len() == 1 => {
                format!("{record}.{} and on", members(""))
            }
            (Resolution::Several, _) => format!("{record}.{{{}}}", members(", ")),
            (Resolution::Ambiguous, _) => format!("{record}.{{{}}}", members(" | ")),
            (Resolution::Scalar, _) => match &self.variable {
                Some(variable) => format!("(variable {variable})"),
                None => "(no record)".to_owned(),
            },
            (Resolution::Unresolved, _) => "(unresolved)".to_owned(),
        }
    }

    fn row(&self) -> [String; 6] {
        let tag = self.tbaa.as_ref().map(|AliasTag { base, access, offset }| {
            match base == access || base.is_empty() {
                true => format!("tbaa {access}"),
                false => format!("tbaa {access} at {base}+{offset}"),
            }
        });
        let notes: Vec<_> = self.reason.map(str::to_owned).into_iter().chain(tag).collect();
        [
            if self.kind == AccessKind::Load { "load" } else { "store" }.to_owned(),
            self.target(),
            self.offset.map_or(String::new(), |offset| format!("+{offset}")),
            self.ty.clone(),
            match &self.location {
                Some(SourceLocation { file, line, column }) => format!("{file}:{line}:{column}"),
                None => format!("line {}", self.line),
            },
            notes.join("; "),
        ]
    }
}

impl Display for Accesses {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.accesses.chunk_by(|a, b| a.function == b.function).try_for_each(|accesses| {
            writeln!(f, "@{}", printable(&accesses[0].function))?;
            write_columns(f, accesses.iter().map(Access::row).collect())
        })
    }
}
