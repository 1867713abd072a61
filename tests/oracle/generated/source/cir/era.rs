//! The points in ClangIR's history whose spellings are written.

use super::super::model::Program;

/// In order of age.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Era {
    /// The incubator in mid-2023: `cir.loop`, `cir.struct_element_addr`, `cir.ptr <T>`.
    Mid2023,
    /// The incubator as 2024 ended: `cir.cast(kind, ...)`, and no alignment on an access.
    Late2024,
    /// The last incubator.
    Incubator,
    Llvm22,
    /// An op for each operator, and `!cir.union`.
    June2026,
    /// Marks on members and `!cir.bitfield`, with the calling convention not yet lowered.
    Latest,
}

impl Era {
    pub const ALL: [Self; 6] = [
        Self::Mid2023,
        Self::Late2024,
        Self::Incubator,
        Self::Llvm22,
        Self::June2026,
        Self::Latest,
    ];

    /// 2023 had no bit-fields, packing, `goto`, ranges or nested cases, among much else.
    pub fn can_say(self, program: &Program) -> bool {
        self != Self::Mid2023 || program.is_plain
    }

    /// Whether a load or store says how its address is aligned.
    pub(super) fn states_alignment(self) -> bool {
        self >= Self::Incubator
    }

    /// Whether casts and pointer arithmetic have their operands in parentheses.
    pub(super) fn has_parentheses(self) -> bool {
        self <= Self::Late2024
    }
}
