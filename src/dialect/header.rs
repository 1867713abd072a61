//! The attributes of a module: which there are, and their rules.

use super::rows::hint::may_be_annotation;
use super::rows::linkage::DEFAULT_PRIORITY;
pub use super::unknown::is_foreign;
use super::unknown::{Unknown, Unknowns};
use super::words::{FramePointer, UnwindTable};
use crate::ir::{Attr, AttrRef, Module, Opcode, Symbols};
use crate::support::diag::Span;

/// The attribute in which the generic form lists its aliases, since other tools drop them.
pub const CARRIED_ALIASES: &str = "circlet.aliases";
/// The attribute in which it names the module's era, since its ops have the newest names.
pub const CARRIED_ERA: &str = "circlet.era";
/// Holds `dlti.dl_spec`, in an array, if MLIR would refuse that for its entries about CIR's types.
pub const CARRIED_LAYOUT: &str = "circlet.dl_spec";

/// What becomes of an attribute.
#[derive(Clone, Copy)]
pub enum Role {
    /// Its loss cannot change behaviour, linking or unwinding.
    Hint,
    /// A hint that lists symbols.
    Annotations,
    /// It decides the target, the layout of records or how they are passed.
    Layout,
    Word(&'static [&'static str]),
    Assembly,
    Constructors,
    Destructors,
    /// The width of `size_t`, of `int`, or of several types, which must be the target's.
    Widths,
    Options,
    /// The name of a variant of the target's calling convention.
    Abi,
}

pub const ATTRIBUTES: &[(&str, Role)] = &[
    ("cir.default_tls_model", Role::Hint),
    ("cir.frame_pointer", Role::Word(FramePointer::WORDS)),
    ("cir.globalCtors", Role::Constructors),
    ("cir.global_annotations", Role::Annotations),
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
    ("cir.target_abi", Role::Abi),
    ("cir.triple", Role::Layout),
    ("cir.type_size_info", Role::Widths),
    ("cir.uwtable", Role::Word(UnwindTable::WORDS)),
    ("dlti.dl_spec", Role::Layout),
    ("llvm.data_layout", Role::Layout),
    ("llvm.ident", Role::Hint),
    ("llvm.target_triple", Role::Layout),
    ("sym_name", Role::Hint),
    ("sym_visibility", Role::Hint),
];

pub fn role(name: &str) -> Option<Role> {
    let known = ATTRIBUTES.iter().find(|it| it.0 == name).map(|it| it.1);
    // `import` keeps the names of members under the first.
    known.or((name.starts_with("circlet.") || is_foreign(name)).then_some(Role::Hint))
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
        role if role.is_none() || is_foreign(name) => Some((Unknown::entry(name, true), span)),
        Some(Role::Hint | Role::Annotations) => None,
        _ => Some((unknowns.of(value)?.clone(), span)),
    })
}

/// Checks the attributes of a module that has these symbols.
pub fn check_header(attributes: AttrRef<'_>, symbols: &Symbols<'_>) -> Result<(), String> {
    let is_string = |it: AttrRef<'_>| it.string().is_some();
    for (name, value) in attributes.entries() {
        let is_list = matches!(value.get(), Attr::Array(_));
        let expected = match role(name) {
            _ if matches!(value.get(), Attr::Unknown(_) | Attr::Undetermined) => continue,
            Some(Role::Word(words)) if value.keyword().is_none_or(|it| !words.contains(&it)) => {
                format!("an attribute that holds one of `{}`", words.join("`, `"))
            }
            // The reader takes these out, so a module can have one only from an edit.
            _ if [CARRIED_ALIASES, CARRIED_ERA].contains(&name) => "left to the printer".into(),
            Some(Role::Abi) if value.string().is_none() => "a string".into(),
            Some(Role::Assembly) if !is_list || !value.elements().all(is_string) => {
                "an array of strings".into()
            }
            Some(Role::Annotations) if !lists_annotations(value) => {
                "a list of one or more pairs of a symbol's name and a `#cir.annotation`".into()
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

/// The array of a module's constructors, destructors or annotations. That of the last stands inside
/// an attribute of its own.
pub fn symbol_list(value: AttrRef<'_>) -> AttrRef<'_> {
    let is_wrapped = value.dialect_name() == Some("cir.global_annotations");
    value.params().next().filter(|_| is_wrapped).map_or(value, |(_, list)| list)
}

fn lists_annotations(value: AttrRef<'_>) -> bool {
    let is_pair = |entry: AttrRef<'_>| match entry.elements().collect::<Vec<_>>()[..] {
        [symbol, annotation] => symbol.string().is_some() && may_be_annotation(annotation),
        _ => false,
    };
    let mut entries = symbol_list(value).elements().peekable();
    entries.peek().is_some() && entries.all(is_pair)
}

/// An entry of a module's constructors or destructors.
pub struct Structor<'m> {
    pub function: &'m str,
    pub priority: u32,
    /// It runs only if the linker keeps this symbol.
    pub key: Option<&'m str>,
}

/// `None` if the entry breaks a rule.
pub fn structor<'m>(entry: AttrRef<'m>, symbols: &Symbols<'_>) -> Option<Structor<'m>> {
    let function = entry.param_or("name", 0)?.string()?;
    symbols.get(function).filter(|it| it.is(Opcode::Func) || !it.is_known())?;
    let priority = match entry.param_or("priority", 1) {
        Some(priority) => priority.unsigned()?.try_into().ok()?,
        None => DEFAULT_PRIORITY,
    };
    let key = match entry.param_or("associated", 2) {
        Some(key) => Some(key.symbol_name().filter(|it| symbols.contains_key(it))?),
        None => None,
    };
    Some(Structor { function, priority, key })
}
