//! The `#cir.name<...>` attributes that circlet knows, and the one form that each is kept in.

use super::{Attr, AttrId, AttrRef, Constant, Context, Era, Param, TypeId};

/// The attributes that are not constants and that circlet knows, each without its `#cir.`.
pub const KNOWN_ATTRIBUTES: &[&str] = &[
    // Of a module.
    "lang",
    "sob",
    "signed_overflow_behavior",
    "opt_info",
    "type_size_info",
    "uwtable",
    "ptr_spec",
    "bitint_spec",
    "vector_spec",
    "record_layout",
    "global_ctor",
    "globalCtor",
    "global_dtor",
    "global_annotations",
    "annotation_values",
    "lowering_lang_options",
    "lowering_options",
    "frame_pointer",
    // Of functions, globals and accesses.
    "nothrow",
    "inline",
    "optnone",
    "hot",
    "convergent",
    "memory_effects",
    "annotation",
    "fastmath",
    "fastmath_list",
    "fenv",
    "loop_hint",
    "func_identity",
    "cxx_ctor",
    "cxx_dtor",
    "cxx_assign",
    "bitfield_info",
    "address_point",
    "dyn_cast_info",
    "cmp3way_info",
    "usual_delete_params",
    "dynamic_init_guard",
    "dynamic_init_info",
    "static_local_guard",
    "all",
    "unwind",
    "eh_filter",
    "eh_unexpected",
    "tls_wrapper_init",
    "offset_pair",
    // Links to clang's syntax tree, which mean nothing in text.
    "var.decl.ast",
    "vardecl.ast",
    "function.decl.ast",
    "fndecl.ast",
    "call.expr.ast",
    // Alias analysis.
    "tbaa",
    "tbaa_omnipotent_char",
    "tbaa_scalar",
    "tbaa_vptr",
    "tbaa_struct",
    "tbaa_member",
    "tbaa_tag",
    // Enumerations.
    "cast",
    "cmp",
    "fcmp",
    "case",
    "cleanup",
    "cleanup_kind",
    "linkage",
    "tls_model",
    "calling_conv",
    "mem_order",
    "sync_scope",
    "dynamic_cast",
    "complex_range",
    "fp_class",
    "assume_bundle",
    "asm_flavor",
    "init_catch",
    "atomic_fetch",
    "visibility",
    "side_effect",
    "target_address_space",
    "lang_address_space",
];

pub fn is_known_attribute(name: &str) -> bool {
    match name.strip_prefix("cir.") {
        Some(mnemonic) => KNOWN_ATTRIBUTES.contains(&mnemonic),
        None => ["cir", "dlti.dl_spec", "dlti.dl_entry", "dlti.function_pointer_alignment"]
            .contains(&name),
    }
}

/// Each attribute's parameters in upstream's order, with older names after a slash. Upstream writes
/// no key for one that starts with `_`. An attribute that is not here is an enumeration, a hint, or
/// checked by what reads it.
const PARAMETERS: &[(&str, &str)] = &[
    ("address_point", "index offset"),
    ("all", ""),
    ("annotation", "_name _args"),
    ("bitfield_info", "name storage_type size offset is_signed"),
    ("bitint_spec", "max_align"),
    ("block_addr_info", "_func _label"),
    ("cmp3way_info", "_ordering lt eq gt unordered"),
    // `trivial true` is two parameters.
    ("cxx_assign", "_type _kind _trivial _value"),
    ("cxx_ctor", "_type _kind _trivial _value"),
    ("cxx_dtor", "_type _trivial _value"),
    (
        "dyn_cast_info",
        "src_rtti/srcRtti dest_rtti/destRtti runtime_func/runtimeFunc bad_cast_func/badCastFunc \
         offset_hint/offsetHint",
    ),
    ("dynamic_init_guard", "_name"),
    ("dynamic_init_info", "local tls is_inline tsk"),
    ("eh_filter", "_permitted_types"),
    ("eh_unexpected", ""),
    ("fenv", "dynamic_rounding_mode except_mode strict_except"),
    ("global_ctor", "_name _priority _associated"),
    ("global_dtor", "_name _priority _associated"),
    ("lowering_lang_options", LANGUAGE_OPTIONS),
    ("lowering_options", LANGUAGE_OPTIONS),
    ("offset_pair", "_start _end"),
    ("ptr_spec", "size abi preferred index"),
    (
        "record_layout",
        "arg_passing_kind has_trivial_dtor record_align unadjusted_align is_empty transparent_union",
    ),
    ("static_local_guard", "_name"),
    ("tbaa_tag", "base access offset"),
    ("tls_wrapper_init", "_wrapper_name _init_name _guard_name"),
    ("type_size_info", "char int size_t"),
    ("unwind", ""),
    ("usual_delete_params", "size alignment type_aware_delete destroying_delete"),
    ("vector_spec", "max_align"),
];

const LANGUAGE_OPTIONS: &str = "exceptions threadsafe_statics cuda cuda_is_device hip hlsl gpu_rdc \
    openmp openmp_is_target_device clang_abi_compat sycl_is_device enable_noundef_attrs \
    disable_tail_calls no_trapping_math ssp_buffer_size rounding_math";

/// An older name, the newest, and the last era that writes the older.
const RENAMED: &[(&str, &str, Option<Era>)] = &[
    ("cir.annotation_values", "cir.global_annotations", None),
    ("cir.cleanup_kind", "cir.cleanup", None),
    ("cir.fndecl.ast", "cir.function.decl.ast", Some(Era::Year2023)),
    ("cir.globalCtor", "cir.global_ctor", Some(Era::Year2023)),
    ("cir.sob", "cir.signed_overflow_behavior", None),
    ("cir.static_local_guard", "cir.dynamic_init_guard", Some(Era::June2026)),
    ("cir.vardecl.ast", "cir.var.decl.ast", Some(Era::Year2023)),
];

pub fn newest_attribute_name(name: &str) -> &str {
    RENAMED.iter().find(|it| it.0 == name).map_or(name, |it| it.1)
}

/// What an era calls the attribute whose newest name is `name`.
pub fn attribute_name_in(era: Era, name: &str) -> &str {
    let older = RENAMED.iter().find(|(_, newest, last)| *newest == name && Some(era) <= *last);
    older.map_or(name, |it| it.0)
}

fn parameters_of(mnemonic: &str) -> Option<impl Iterator<Item = &'static str> + Clone + use<>> {
    Some(PARAMETERS.iter().find(|(name, _)| *name == mnemonic)?.1.split_whitespace())
}

/// Says which parameter an attribute with this mnemonic cannot have, if there is one.
pub fn stray_parameter(attr: AttrRef<'_>, mnemonic: &str) -> Option<String> {
    let Attr::Dialect { params, .. } = attr.get() else { return None };
    attr.context.in_order(mnemonic, params)?.err()
}

impl Context {
    /// The value of each parameter that the attribute can have, or a phrase for one that it cannot.
    fn in_order(
        &self,
        mnemonic: &str,
        params: &[Param],
    ) -> Option<Result<Vec<Option<AttrId>>, String>> {
        let known = parameters_of(mnemonic)?.map(|names| names.trim_start_matches('_'));
        let mut values = vec![None; known.clone().count()];
        let placed = params.iter().enumerate().try_for_each(|(position, param)| {
            let key = param.key.map(|key| self.attr(key));
            let key = key.map(|key| key.keyword().or(key.string()).unwrap_or("?"));
            let index = match key {
                Some(key) => known.clone().position(|names| names.split('/').any(|it| it == key)),
                None => Some(position),
            };
            match (index.and_then(|index| values.get_mut(index)), key) {
                (Some(value @ None), _) => *value = Some(param.value),
                (Some(_), Some(key)) => {
                    return Err(format!("a second `{key}` in `#cir.{mnemonic}`"));
                }
                (None, Some(key)) => return Err(format!("`{key}` in `#cir.{mnemonic}`")),
                (_, None) => {
                    return Err(format!("parameter {} of `#cir.{mnemonic}`", position + 1));
                }
            }
            Ok(())
        });
        Some(placed.map(|()| values))
    }

    /// The attribute with its newest name, keys and order. One that has a parameter which circlet
    /// does not know stays as it is.
    pub(crate) fn canonical(&self, name: &str, params: Box<[Param]>) -> Attr {
        let word = |text| self.add_attr(Attr::Keyword(self.name(text)));
        let mnemonic = name.strip_prefix("cir.").unwrap_or_default();
        let (name, params) = match (self.in_order(mnemonic, &params), parameters_of(mnemonic)) {
            (Some(Err(_)), _) => return Attr::Dialect { name: self.name(name), params },
            (Some(Ok(values)), Some(known)) => {
                let mut all = Vec::with_capacity(params.len());
                for (position, (names, value)) in known.zip(values).enumerate() {
                    let Some(value) = value else { continue };
                    let key = names.trim_start_matches('_').split('/').next().unwrap_or_default();
                    // No arguments and an empty list of them are the same.
                    if key == "args" && self[value] == Attr::Array([].into()) {
                        continue;
                    }
                    let is_bare = names.starts_with('_') && position == all.len();
                    // `trivial = true` says what `trivial true` does.
                    if is_bare && key == "trivial" && self.attr(value).big_int().is_some() {
                        all.push(Param { key: None, value: word(key) });
                    }
                    all.push(Param { key: (!is_bare).then(|| word(key)), value });
                }
                (name, all.into())
            }
            _ => (name, params),
        };
        Attr::Dialect { name: self.name(newest_attribute_name(name)), params }
    }

    /// What `value` means in a place that implies `#cir.mnemonic`, where `<...>` needs no name.
    pub(crate) fn implied<'m>(&'m self, value: AttrRef<'m>, mnemonic: &str) -> AttrRef<'m> {
        let (Attr::Dialect { params, .. }, Some("")) = (value.get(), value.dialect_name()) else {
            return value;
        };
        let label = || {
            let function = value.param_or("func", 0)?.symbol_name()?;
            let label = value.param_or("label", 1)?.string()?;
            let label = Constant::Label { function: self.name(function), label: self.name(label) };
            Some(Attr::Constant(label, TypeId::VOID_POINTER))
        };
        let label = (mnemonic == "block_addr_info" && params.len() == 2).then(label).flatten();
        let named = || self.canonical(&format!("cir.{mnemonic}"), params.clone());
        self.attr(self.add_attr(label.unwrap_or_else(named)))
    }
}
