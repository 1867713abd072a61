//! What the generator asks of an era.

use circlet::Era;

use super::super::model::Program;

pub trait Habits {
    /// 2023 had no bit-fields, packing, `goto`, ranges or nested cases, among much else.
    fn can_say(self, program: &Program) -> bool;
    /// Whether a load or store says how its address is aligned.
    fn states_alignment(self) -> bool;
    /// Whether casts and pointer arithmetic have their operands in parentheses.
    fn has_parentheses(self) -> bool;
}

impl Habits for Era {
    fn can_say(self, program: &Program) -> bool {
        self != Self::Year2023 || program.is_plain
    }

    fn states_alignment(self) -> bool {
        self >= Self::Incubator
    }

    fn has_parentheses(self) -> bool {
        self <= Self::Year2024
    }
}
