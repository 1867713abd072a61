//! What a struct, class or union is.

use super::era::Era;
use super::id::Name;
use super::types::TypeId;
use crate::support::diag::Span;

/// What a context holds of a record. [`RecordRef`](crate::RecordRef) is easier to read.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Record {
    /// Without a `struct.` prefix. A record with no name is compared by its structure.
    pub name: Option<Name>,
    /// How it was declared.
    pub kind: RecordKind,
    /// `None` while the record is incomplete.
    pub body: Option<RecordBody>,
    /// The text that gave the body, else the first mention.
    pub span: Span,
    /// The record as a type.
    pub ty: TypeId,
}

/// How a record was declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum RecordKind {
    /// `struct`
    Struct,
    /// `class`, which is laid out as a struct.
    Class,
    /// `union`
    Union,
}

impl RecordKind {
    /// The C++ keyword.
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Struct => "struct",
            Self::Class => "class",
            Self::Union => "union",
        }
    }
}

/// The members of a record, and how they are laid out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct RecordBody {
    /// In order. Ops and constants know a member by its position.
    pub members: Vec<Member>,
    /// No member is aligned.
    pub packed: bool,
    /// Some members are filler, and the spelling does not say which.
    pub padded: bool,
    /// What follows a union's storage member, in whichever era's spelling. Never one of `members`.
    pub union_padding: Option<TypeId>,
}

impl RecordBody {
    /// A body of ordinary members, as `era` would state them.
    pub fn new(members: &[TypeId], era: Era) -> Self {
        let mark = (era == Era::Latest).then_some(Mark::Data);
        Self { members: members.iter().map(|&ty| Member { ty, mark }).collect(), ..Self::default() }
    }

    pub(super) fn types(&self) -> impl Iterator<Item = TypeId> {
        self.members.iter().map(|member| member.ty).chain(self.union_padding)
    }

    /// Whether two spellings can be of one body, though one may say more of what members are for.
    pub(crate) fn agrees_with(&self, other: &Self) -> bool {
        let agree = |(a, b): (&Member, &Member)| {
            (a.ty == b.ty || a.ty == TypeId::UNDETERMINED || b.ty == TypeId::UNDETERMINED)
                && a.mark.zip(b.mark).is_none_or(|(a, b)| a == b)
        };
        (self.packed, self.union_padding) == (other.packed, other.union_padding)
            && self.members.len() == other.members.len()
            && self.members.iter().zip(&other.members).all(agree)
    }
}

/// A member of a record. Its name is known only to the ops that use it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Member {
    /// Its type.
    pub ty: TypeId,
    /// `None` in the spellings that have no marks.
    pub mark: Option<Mark>,
}

/// What a member is for. Marks change no offset or size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mark {
    /// An ordinary member.
    Data,
    /// Filler that the compiler made.
    Pad,
    /// It holds nothing that a call must pass.
    Empty,
    /// An access unit with a named bit-field.
    Bitfield,
}
