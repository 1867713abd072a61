//! The passes by the names that `cir-opt` gives them.

use super::canonicalize::Canonicalize;
use super::cse::Cse;
use super::flatten_cfg::FlattenCfg;
use super::goto_solver::GotoSolver;
use super::hoist_allocas::HoistAllocas;
use super::inline::Inline;
use super::manager::PassManager;
use super::mem2reg::Mem2Reg;
use super::simplify::Simplify;
use super::sroa::Sroa;
use super::strip_debug_info::StripDebugInfo;
use super::symbol_dce::SymbolDce;

/// A pass that can be asked for by name.
#[derive(Debug)]
pub struct NamedPass {
    /// Its flags, without their dashes.
    pub names: &'static [&'static str],
    /// What it leaves, in one line.
    pub summary: &'static str,
    add: fn(&mut PassManager<'_>),
}

macro_rules! passes {
    ($($($name:literal)|+ => $pass:expr, $summary:literal;)*) => {
        &[$(NamedPass { names: &[$($name),+], summary: $summary, add: |to| _ = to.add($pass) }),*]
    };
}

impl NamedPass {
    /// Every pass that circlet has.
    pub const ALL: &[Self] = passes! {
        "inline" => Inline::default(), "Inline calls to small and always_inline functions";
        "cir-hoist-allocas" => HoistAllocas, "Move every alloca of fixed size to the entry block";
        "cir-flatten-cfg" => FlattenCfg, "Turn loops, switches, scopes, cleanups and try into blocks";
        "cir-goto-solver" => GotoSolver, "Turn gotos into branches";
        "sroa" => Sroa, "Split record and array variables into one variable for each part";
        "mem2reg" => Mem2Reg, "Turn the variables that do not escape into SSA values";
        "canonicalize" | "cir-canonicalize" => Canonicalize, "Fold constants, and remove unused ops and needless branches";
        "cir-simplify" => Simplify, "Turn ternaries into selects, and runs of cases into one";
        "cse" => Cse, "Make equal computations and loads one";
        "symbol-dce" => SymbolDce, "Remove the symbols that nothing reaches and linkage lets go";
        "strip-debuginfo" => StripDebugInfo, "Remove every location";
    };

    /// The pass with this flag, which is given without its dashes.
    pub fn find(name: &str) -> Option<&'static Self> {
        Self::ALL.iter().find(|pass| pass.names.contains(&name))
    }

    /// Adds it to a list of passes.
    pub fn add_to(&self, manager: &mut PassManager<'_>) {
        (self.add)(manager)
    }
}
