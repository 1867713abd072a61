//! What a row of the op table says. spec/adding-an-op.md explains each field.

use super::checker::Checker;
use super::stating::Stating;
use crate::ir::{AnyKey, AttrId, Editor, OpId, OpRef, Opcode, ValueId};
use crate::support::diag::Result;

pub struct OpDef {
    /// In the newest era. The generic form uses it.
    pub name: &'static str,
    pub doc: &'static str,
    /// Its operands, results, regions and successors, the rules on their types, and its traits.
    pub shape: &'static str,
    /// Every way it has been written, newest first.
    pub spellings: &'static [&'static str],
    /// The properties that may be written in a dictionary. Those of its spellings are read there too.
    pub properties: &'static [AnyKey],
    pub effects: Effects,
    pub respelling: Respelling,
    /// The rules that the shape cannot express. It runs only if the shape's rules hold.
    pub verify: fn(&Checker<'_>, OpRef<'_>) -> Result<()>,
}

/// Translates between an op's one meaning and those spellings that say it in another way.
#[derive(Clone, Copy)]
pub struct Respelling {
    /// Makes the op that the parser has matched canonical. Its counts fit its shape, but its types
    /// and rules are unchecked. The op keeps its spelling through whatever this changes.
    pub read: Option<fn(&mut Editor<'_>, OpId) -> Result<()>>,
    /// Turns the op's properties into those that an era's templates have a place for.
    pub write: Option<fn(&mut Stating<'_>)>,
}

/// For an op whose spellings all state its properties as they are.
pub const AS_IT_IS: Respelling = Respelling { read: None, write: None };

/// What an op may do besides giving its results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Effects {
    /// Nothing. Its results follow from its operands, so an equal op can stand for it.
    None,
    /// Nothing, but each such op gives something of its own, as `cir.alloca` does.
    Fresh,
    /// It reads or writes what these operands point to, and nothing else.
    Memory(&'static [Touch]),
    /// It only decides what runs next.
    Control,
    /// Whatever the ops in its regions do. If it is a loop, it may also never end.
    OfRegions,
    /// Anything at all.
    Anything,
}

impl Effects {
    /// Whether the op does nothing, or nothing but read memory.
    pub fn only_reads(self) -> bool {
        match self {
            Self::Memory(all) => all.iter().all(|it| matches!(it, Touch::Reads(_))),
            _ => self == Self::None,
        }
    }
}

/// Works out the one result of a verified op that has no effects, if its operands show it.
pub type Fold = fn(OpRef<'_>) -> Option<Folded>;

/// What can stand for an op's result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Folded {
    /// A value that is there before the op.
    Value(ValueId),
    /// A constant, for a `cir.const` to give.
    Constant(AttrId),
}

/// An access through the operand of this name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Touch {
    /// It reads there.
    Reads(&'static str),
    /// It writes there.
    Writes(&'static str),
    /// It reads and then writes there.
    Updates(&'static str),
}

macro_rules! families {
    ($($family:ident $title:literal,)*) => {
        /// The ops whose rows share a file.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Family { $($family,)* }

        impl Family {
            pub const ALL: &[Self] = &[$(Self::$family,)*];

            #[cfg(test)]
            pub fn title(self) -> &'static str {
                match self { $(Self::$family => $title,)* }
            }
        }
    };
}

families! {
    Function "Functions",
    Global "Globals",
    Memory "Memory",
    Record "Records",
    Bitfield "Bit-fields",
    Constant "Constants",
    Arithmetic "Arithmetic",
    Unary "Unary arithmetic",
    Compare "Comparisons",
    Cast "Casts",
    Control "Structured control flow",
    Switch "Switches",
    Jump "Jumps",
    Call "Calls",
    Variadic "Variadic arguments",
    Class "Classes",
    MemberPointer "Pointers to members",
    Array "Arrays of objects",
    Initialiser "Static initialisers",
    Library "The C++ library",
    Exception "Exceptions",
    Catch "Handlers",
    Landing "Flattened exceptions",
    Libc "Memory functions",
    Bits "Integer builtins",
    Math "Math",
    Vector "Vectors",
    Complex "Complex numbers",
    Atomic "Atomics",
    Hint "Hints",
    Machine "Machine builtins",
    Assembly "Assembly and intrinsics",
}

impl Opcode {
    pub(crate) fn family(self) -> Option<Family> {
        Family::ALL.get(usize::from(self.family)).copied()
    }
}

/// A family's rows. This gives it `ROWS`, an enumeration `FamilyOp` for lowering to match on, and a
/// constant of [`Opcode`] for each row.
macro_rules! ops {
    ($family:ident: $($op:ident => $row:expr $(=> $fold:expr)?,)*) => {
        pub const ROWS: &[(&str, OpDef, Option<$crate::dialect::Fold>)] =
            &[$((stringify!($op), $row, [$(Some($fold as $crate::dialect::Fold),)? None][0]),)*];

        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[allow(clippy::enum_variant_names, reason = "they are the names of opcodes")]
        pub enum FamilyOp { $($op,)* }

        impl FamilyOp {
            /// `opcode` must be of this family.
            #[allow(dead_code, reason = "a family of one op needs no match")]
            pub fn of(opcode: Opcode) -> Self {
                [$(Self::$op,)*][usize::from(opcode.index)]
            }
        }

        #[expect(non_upper_case_globals, reason = "they read as variants")]
        impl Opcode {$(
            /// One of the ops that spec/ops.md describes.
            pub const $op: Self =
                Self { family: Family::$family as u8, index: FamilyOp::$op as u8 };
        )*}
    };
}

pub(crate) use ops;
