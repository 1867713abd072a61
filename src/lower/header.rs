//! What the attributes of a module add to the output.

use super::Env;
use super::ops::attributes::{frame_pointer, unwind_table};
use crate::dialect::header::{Role, role, structor};
use crate::dialect::key;
use crate::dialect::options::unsupported_option;
use crate::dialect::words::{FramePointer, UnwindTable};
use crate::ir::{AnyKey, AttrRef, OpRef};
use crate::llvm::{self, FunctionAttr, Structor};
use crate::support::diag::{Code, Diagnostic, Result};
use crate::target::{Arch, Os, Target};

/// Adds what the module's attributes ask for, or says what cannot be done.
pub fn lower_header<'m>(env: &Env<'m>, model: &mut llvm::Module<'m>) -> Result<()> {
    let Some((attributes, span)) = env.module.attributes() else { return Ok(()) };
    for (name, value) in attributes.entries() {
        let structors = || {
            let stated = value.elements().filter_map(|it| structor(it, &env.symbols));
            stated.map(|it| Structor {
                function: it.function.into(),
                priority: it.priority,
                key: it.key.map(Into::into),
            })
        };
        let mut obstacle = None;
        match role(name).expect("an unknown attribute has been refused") {
            Role::Word(_) if value.keyword() == Some("trapping") => {
                obstacle = Some("circlet cannot make signed overflow trap".into());
            }
            Role::Hint | Role::Annotations | Role::Layout | Role::Word(_) => {}
            Role::Assembly => model.inline_asm.extend(value.elements().filter_map(AttrRef::string)),
            Role::Constructors => model.constructors.extend(structors()),
            Role::Destructors => model.destructors.extend(structors()),
            Role::Widths => obstacle = wrong_width(name, value, env.target),
            Role::Abi => obstacle = other_abi(value.string().unwrap_or(""), env.target),
            Role::Options => obstacle = unsupported_option(value),
        }
        if let Some(why) = obstacle {
            let message = format!("cannot lower the module: by its `{name}`, {why}");
            return Err(Diagnostic::new(Code::Unsupported, span, message));
        }
    }
    Ok(())
}

/// Says why not, unless this is what clang calls the target's usual calling convention.
fn other_abi(name: &str, target: &Target) -> Option<String> {
    let usual: &[_] = match target.arch {
        // These follow from the features, which each function states.
        Arch::X86_64 => &["avx", "avx512"],
        Arch::AArch64 => &["aapcs", "darwinpcs"],
        Arch::Arm => &["aapcs", "aapcs-linux"],
        Arch::RiscV64 | Arch::LoongArch64 => &["lp64d"],
        Arch::RiscV32 => &["ilp32d"],
        Arch::PowerPc64 => &["elfv1", "elfv2"],
        Arch::Wasm32 | Arch::Wasm64 => &["mvp"],
        _ => &[],
    };
    (!name.is_empty() && !usual.contains(&name)).then(|| {
        format!(
            "the calling convention is `{}`, which is not the target's usual one",
            name.escape_debug()
        )
    })
}

fn wrong_width(name: &str, value: AttrRef<'_>, target: &Target) -> Option<String> {
    let widths = [("char", 8), ("int", 32), ("size_t", target.pointer_bits(0))];
    widths.into_iter().enumerate().find_map(|(position, (ty, expected))| {
        let stated = match (name, ty) {
            ("cir.int_type_width", "int") | ("cir.size_type_width", "size_t") => value,
            _ => value.param_or(ty, position)?,
        };
        (stated.unsigned() != Some(expected.into()))
            .then(|| format!("`{ty}` does not have the target's {expected} bits"))
    })
}

/// The module's unwind tables and frame pointers, each with the property by which a function states
/// its own.
pub struct Defaults(Vec<(AnyKey, FunctionAttr)>);

impl Defaults {
    pub fn new(env: &Env<'_>, any_states_unwind_tables: bool) -> Self {
        let word = |name| env.attribute(name).and_then(AttrRef::keyword);
        // LLVM 22 and its successors of early 2026 cannot state them, and clang makes them by default.
        let usual = env.attribute("cir.lang").is_some()
            && has_unwind_tables(env.target)
            && !any_states_unwind_tables;
        let tables = word("cir.uwtable").and_then(UnwindTable::from_word);
        let tables = tables.or(usual.then_some(UnwindTable::Async)).and_then(unwind_table);
        let pointers =
            word("cir.frame_pointer").and_then(FramePointer::from_word).and_then(frame_pointer);
        let all = [(key::UWTABLE.any(), tables), (key::FRAME_POINTER.any(), pointers)];
        Self(all.into_iter().filter_map(|(property, attr)| Some((property, attr?))).collect())
    }

    /// `item` is what defines the function, unless lowering has added it.
    pub fn apply(&self, function: &mut llvm::Function, item: Option<OpRef<'_>>) {
        for (property, attr) in self.0.iter().filter(|_| function.body.is_some()) {
            if item.is_none_or(|op| !op.has(*property)) {
                function.attrs.push(attr.clone());
            }
        }
    }
}

fn has_unwind_tables(target: &Target) -> bool {
    let arches = [Arch::Arm, Arch::Wasm32, Arch::Wasm64, Arch::SystemZ, Arch::Other];
    target.os != Os::Other && !arches.contains(&target.arch)
}
