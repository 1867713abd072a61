//! What one read or write touches, whichever IR it was written in.

use serde::Serialize;

use super::path::MemberPath;
use crate::support::diag::Span;

/// Every read and write of the input, in order. Displays as the text report, and serialises as the
/// JSON one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Accesses {
    /// The reads and writes.
    pub accesses: Vec<Access>,
}

/// One read or write. An op that does both, such as a copy or an atomic update, makes two.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Access {
    /// The name of its input, if the run has several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The symbol that it stands in.
    pub function: String,
    /// That function's name in the source, if the symbol is mangled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub demangled: Option<String>,
    /// Whether it reads or writes.
    pub kind: AccessKind,
    /// The op or intrinsic that makes it, unless that is a load, a store or a bit-field op.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub op: Option<String>,
    /// How much is known of what it touches.
    pub resolution: Resolution,
    /// The outermost record that its address is known to be in.
    pub record: Option<String>,
    /// The one member that it touches, as in [`MemberPath::path`]. Empty for the whole record.
    pub path: Option<String>,
    /// Where in the record it starts, with each `[?]` taken as 0. For a bit-field, the first byte
    /// of that.
    pub offset: Option<u64>,
    /// How many bytes it covers, if that is known before run time.
    pub size: Option<u64>,
    /// The type of that member, else the type that is loaded or stored.
    #[serde(rename = "type")]
    pub ty: String,
    /// The type of that member as the source spells it. Only imported records have that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_type: Option<String>,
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
    /// Neighbouring members at once, as after vectorisation, or one member and what follows it.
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

impl Access {
    /// An access that is yet to be resolved, and to be given its function and its line.
    pub(crate) fn new(kind: AccessKind, ty: String, span: Span) -> Self {
        Self {
            file: None,
            function: String::new(),
            demangled: None,
            source_type: None,
            kind,
            op: None,
            size: None,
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
