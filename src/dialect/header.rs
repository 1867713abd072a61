//! The attributes of a module: which there are, their rules, and what they add to the output.

use super::rows::attributes::{FRAME_POINTERS, UNWIND_TABLES, frame_pointer, stated, unwind_table};
use super::unknown::{Unknown, Unknowns};
use crate::ir::Opcode;
use crate::ir::{Attr, AttrRef, Module, OpRef, Symbols};
use crate::llvm::{self, Structor};
use crate::lower::Lowering;
use crate::support::diag::{Code, Diagnostic, Result, Span};
use crate::target::{Arch, Os, Target};

/// What becomes of an attribute.
#[derive(Clone, Copy)]
enum Role {
    /// Its loss cannot change behaviour, linking or unwinding.
    Hint,
    /// It decides the target, the layout of records or how they are passed.
    Layout,
    Word(&'static [&'static str]),
    Assembly,
    Constructors,
    Destructors,
    /// The width of `size_t`, of `int`, or of several types, which must be the target's.
    Widths,
    Options,
}

const ATTRIBUTES: &[(&str, Role)] = &[
    ("cir.default_tls_model", Role::Hint),
    ("cir.frame_pointer", Role::Word(FRAME_POINTERS)),
    ("cir.global_annotations", Role::Hint),
    ("cir.global_ctors", Role::Constructors),
    ("cir.global_dtors", Role::Destructors),
    ("cir.int_type_width", Role::Widths),
    ("cir.lang", Role::Word(&["c", "cxx", "opencl_c", "opencl_cxx"])),
    ("cir.lowering_lang_options", Role::Options),
    ("cir.lowering_options", Role::Options),
    ("cir.module_asm", Role::Assembly),
    ("cir.opt_info", Role::Hint),
    ("cir.record_layouts", Role::Layout),
    ("cir.sdk_version", Role::Hint),
    ("cir.size_type_width", Role::Widths),
    ("cir.sob", Role::Word(&["undefined", "defined", "trapping"])),
    ("cir.triple", Role::Layout),
    ("cir.type_size_info", Role::Widths),
    ("cir.uwtable", Role::Word(UNWIND_TABLES)),
    ("dlti.dl_spec", Role::Layout),
    ("llvm.data_layout", Role::Layout),
    ("llvm.ident", Role::Hint),
    ("llvm.target_triple", Role::Layout),
    ("sym_name", Role::Hint),
    ("sym_visibility", Role::Hint),
];

/// Language options that ask for what only an offloading compiler does.
const OFFLOAD_OPTIONS: &[&str] = &[
    "cuda",
    "cuda_is_device",
    "gpu_rdc",
    "hip",
    "hlsl",
    "openmp_is_target_device",
    "sycl_is_device",
];

/// The value of `clang_abi_compat` for clang 22, whose ABI circlet follows.
const CLANG_22_ABI: u64 = 14;

fn role(name: &str) -> Option<Role> {
    let known = ATTRIBUTES.iter().find(|it| it.0 == name).map(|it| it.1);
    // `import` keeps the names of members under these.
    known.or(name.starts_with("circlet.").then_some(Role::Hint))
}

/// Whether two modules that differ in this attribute cannot share one layout.
pub fn decides_layout(name: &str) -> bool {
    matches!(role(name), Some(Role::Layout))
}

/// What is unknown among the attributes of each module of the file.
pub fn unknown_in_headers<'m>(
    module: &'m Module,
    unknowns: &'m Unknowns,
) -> impl Iterator<Item = (Unknown, Span)> {
    module.header_entries().filter_map(|(name, value, span)| match role(name) {
        None => Some((Unknown { what: format!("`{name}`"), reported: false }, span)),
        Some(Role::Hint) => None,
        Some(_) => Some((unknowns.of(value)?.clone(), span)),
    })
}

/// Checks the attributes of a module that has these symbols.
pub fn check_header(attributes: AttrRef<'_>, symbols: &Symbols<'_>) -> Result<(), String> {
    for (name, value) in attributes.entries() {
        let is_list = matches!(value.get(), Attr::Array(_));
        let expected = match role(name) {
            _ if matches!(value.get(), Attr::Unknown(_) | Attr::Undetermined) => continue,
            Some(Role::Word(words)) if value.keyword().is_none_or(|it| !words.contains(&it)) => {
                format!("an attribute that holds one of `{}`", words.join("`, `"))
            }
            Some(Role::Assembly) if !is_list || value.elements().any(|it| it.string().is_none()) => {
                "an array of strings".into()
            }
            Some(Role::Constructors | Role::Destructors)
                if !is_list || value.elements().any(|it| structor(it, symbols).is_none()) =>
            {
                "an array of entries such as `#cir.global_ctor<\"f\", 101>`, each with a function of \
                 the module, a priority of 32 bits, and perhaps a symbol of the module"
                    .into()
            }
            _ => continue,
        };
        return Err(format!("`{name}` must be {expected}"));
    }
    Ok(())
}

fn structor(entry: AttrRef<'_>, symbols: &Symbols<'_>) -> Option<Structor> {
    let function = entry.param_or("name", 0)?.string()?;
    symbols.get(function).filter(|it| it.is(Opcode::Func) || !it.is_known())?;
    let priority = match entry.param_or("priority", 1) {
        Some(priority) => priority.unsigned()?.try_into().ok()?,
        None => Structor::LAST,
    };
    let key = match entry.param_or("associated", 2) {
        Some(key) => Some(key.symbol_name().filter(|it| symbols.contains_key(it))?.into()),
        None => None,
    };
    Some(Structor { function: function.into(), priority, key })
}

/// Adds what the module's attributes ask for, or says what cannot be done.
pub fn lower_header(shared: &Lowering<'_>, model: &mut llvm::Module) -> Result<()> {
    let Some((attributes, span)) = shared.env.module.attributes() else { return Ok(()) };
    for (name, value) in attributes.entries() {
        let structors = || value.elements().filter_map(|it| structor(it, &shared.env.symbols));
        let mut obstacle = None;
        match role(name).expect("an unknown attribute has been refused") {
            Role::Word(_) if value.keyword() == Some("trapping") => {
                obstacle = Some("circlet cannot make signed overflow trap".into());
            }
            Role::Hint | Role::Layout | Role::Word(_) => {}
            Role::Assembly => {
                model.inline_asm.extend(value.elements().filter_map(|it| Some(it.string()?.into())))
            }
            Role::Constructors => model.constructors.extend(structors()),
            Role::Destructors => model.destructors.extend(structors()),
            Role::Widths => obstacle = wrong_width(name, value, shared.env.target),
            Role::Options => obstacle = unsupported_option(value),
        }
        if let Some(why) = obstacle {
            let message = format!("cannot lower the module: by its `{name}`, {why}");
            return Err(Diagnostic::new(Code::Unsupported, span, message));
        }
    }
    Ok(())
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

fn unsupported_option(options: AttrRef<'_>) -> Option<String> {
    let is_set = |name: &&&str| options.param(name).is_some_and(AttrRef::is_set);
    if let Some(name) = OFFLOAD_OPTIONS.iter().find(is_set) {
        return Some(format!("`{name}` is on, and circlet does not lower offloading"));
    }
    let abi = options.param("clang_abi_compat").and_then(AttrRef::unsigned);
    abi.filter(|abi| *abi < CLANG_22_ABI)
        .map(|_| "`clang_abi_compat` asks for the ABI of an older clang".into())
}

/// Gives the module's unwind tables and frame pointers to each definition that states none.
pub fn apply_defaults(shared: &Lowering<'_>, items: &[OpRef<'_>], model: &mut llvm::Module) {
    let env = &shared.env;
    let word = |name| env.attribute(name).and_then(AttrRef::keyword);
    // LLVM 22 and its successors of early 2026 cannot state them, and clang makes them by default.
    let is_silent = || !items.iter().any(|item| stated(*item, "uwtable").is_some());
    let usual = env.attribute("cir.lang").is_some() && has_unwind_tables(env.target) && is_silent();
    let tables = word("cir.uwtable").or(usual.then_some("async")).and_then(unwind_table);
    let pointers = word("cir.frame_pointer").and_then(frame_pointer);
    for (property, default) in [("uwtable", tables), ("frame_pointer", pointers)] {
        let Some(attr) = default else { continue };
        for function in model.functions.iter_mut().filter(|it| it.body.is_some()) {
            if env.symbols.get(&*function.name).is_none_or(|op| stated(*op, property).is_none()) {
                function.attrs.push(attr.clone());
            }
        }
    }
}

fn has_unwind_tables(target: &Target) -> bool {
    let arches = [Arch::Arm, Arch::Wasm32, Arch::Wasm64, Arch::SystemZ, Arch::Other];
    target.os != Os::Other && !arches.contains(&target.arch)
}
