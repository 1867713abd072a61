//! The parameters that circlet knows each attribute to have, and what holds any others.

use rustc_hash::FxHashMap;

use super::key;
use crate::ir::{Attr, AttrId, AttrRef, Context, OpRef, Property};
use crate::support::diag::Span;

/// Each attribute's parameters in upstream's order, with older names after a slash. One that is not
/// here is an enumeration, a hint, or checked by what reads it.
const PARAMETERS: &[(&str, &str)] = &[
    ("address_point", "index offset"),
    ("all", ""),
    ("bitfield_info", "name storage_type size offset is_signed"),
    ("block_addr_info", "func label"),
    ("cmp3way_info", "ordering lt eq gt unordered"),
    // `trivial true` is two parameters.
    ("cxx_assign", "type kind trivial value"),
    ("cxx_ctor", "type kind trivial value"),
    ("cxx_dtor", "type trivial value"),
    (
        "dyn_cast_info",
        "src_rtti/srcRtti dest_rtti/destRtti runtime_func/runtimeFunc bad_cast_func/badCastFunc \
         offset_hint/offsetHint",
    ),
    ("dynamic_init_guard", "name"),
    ("dynamic_init_info", "local tls is_inline tsk"),
    ("eh_filter", "permitted_types"),
    ("eh_unexpected", ""),
    ("global_ctor", "name priority associated"),
    ("global_dtor", "name priority associated"),
    ("lowering_lang_options", LANGUAGE_OPTIONS),
    ("lowering_options", LANGUAGE_OPTIONS),
    ("offset_pair", "start end"),
    ("ptr_spec", "size abi preferred index"),
    (
        "record_layout",
        "arg_passing_kind has_trivial_dtor record_align unadjusted_align is_empty transparent_union",
    ),
    ("static_local_guard", "name"),
    ("tls_wrapper_init", "wrapper_name init_name guard_name"),
    ("type_size_info", "char int size_t"),
    ("unwind", ""),
    ("usual_delete_params", "size alignment type_aware_delete destroying_delete"),
];

const LANGUAGE_OPTIONS: &str = "exceptions threadsafe_statics cuda cuda_is_device hip hlsl gpu_rdc \
    openmp openmp_is_target_device clang_abi_compat sycl_is_device enable_noundef_attrs \
    disable_tail_calls no_trapping_math ssp_buffer_size rounding_math";

/// Says which parameter an attribute with this mnemonic cannot have, if there is one.
fn stray_parameter(attr: AttrRef<'_>, mnemonic: &str) -> Option<String> {
    let (_, known) = PARAMETERS.iter().find(|(name, _)| *name == mnemonic)?;
    let mut given = 0u32;
    attr.params().enumerate().find_map(|(position, (key, _))| {
        let key = key.map(|key| key.keyword().or(key.string()).unwrap_or("?"));
        let mut known = known.split_whitespace();
        let index = match key {
            Some(key) => known.position(|names| names.split('/').any(|name| name == key)),
            None => known.nth(position).map(|_| position),
        };
        match (index.filter(|index| given & 1 << index == 0), key) {
            (Some(index), _) => {
                given |= 1 << index;
                None
            }
            (None, Some(key)) if index.is_some() => {
                Some(format!("a second `{key}` in `#cir.{mnemonic}`"))
            }
            (None, Some(key)) => Some(format!("`{key}` in `#cir.{mnemonic}`")),
            (None, None) => Some(format!("parameter {} of `#cir.{mnemonic}`", position + 1)),
        }
    })
}

/// Something in an op or a module's header that circlet does not know.
#[derive(Clone, Debug)]
pub struct Unknown {
    /// A phrase that names it.
    pub what: String,
    /// The parser has warned of it.
    pub reported: bool,
}

/// Each attribute of a module that is unknown, or holds something that is.
#[derive(Clone, Debug, Default)]
pub struct Unknowns(FxHashMap<AttrId, Unknown>);

impl Unknowns {
    pub fn find(context: &Context) -> Self {
        let mut all = Self::default();
        for attr in context.attrs() {
            let own = match attr.get() {
                // A constant is refused where it is lowered.
                Attr::Constant(..) => continue,
                Attr::Unknown(text) => {
                    let name = context[*text].split('<').next().unwrap_or("");
                    Some(Unknown { what: format!("`{name}`"), reported: true })
                }
                _ => (attr.dialect_name().and_then(|name| name.strip_prefix("cir.")))
                    .and_then(|mnemonic| stray_parameter(attr, mnemonic))
                    .map(|what| Unknown { what, reported: false }),
            };
            let within = || {
                let params = attr.params().map(|(_, value)| value);
                let mut parts = attr.elements().chain(attr.entries().map(|it| it.1)).chain(params);
                parts.find_map(|part| all.of(part).cloned())
            };
            if let Some(unknown) = own.or_else(within) {
                all.0.insert(attr.id, unknown);
            }
        }
        all
    }

    pub fn of(&self, attr: AttrRef<'_>) -> Option<&Unknown> {
        self.0.get(&attr.id)
    }

    /// What is unknown among a known op's properties, other than inside a hint.
    pub fn on<'a>(&'a self, op: OpRef<'a>) -> impl Iterator<Item = (Unknown, Span)> {
        let fresh = |what| Unknown { what, reported: false };
        let of_property = move |(_, property): (usize, Property)| {
            let key = property.key;
            let is_rest = [key::OTHER_ATTRIBUTES.any(), key::OTHER_PROPERTIES.any()].contains(&key);
            property.attrs(op.store()).flat_map(move |value| {
                let others = value.entries().filter(move |_| is_rest);
                let others = others
                    .map(move |(name, _)| (fresh(format!("`{name}`")), op.span_of_entry(name)));
                let inside = match (key.0.mnemonic, value.dialect_name()) {
                    _ if is_rest => None,
                    _ if key == key::EXTRA_ATTRS.any() => {
                        value.entries().next().map(|(name, _)| fresh(format!("`{name}`")))
                    }
                    // A custom spelling may leave out the attribute's name.
                    (Some(mnemonic), Some("")) => stray_parameter(value, mnemonic).map(fresh),
                    _ => None,
                };
                let inside = inside.or_else(|| self.of(value).filter(|_| !is_rest).cloned());
                others.chain(inside.map(|unknown| (unknown, op.span_of(key))))
            })
        };
        op.stored().filter(|(_, property)| !property.key.is_hint()).flat_map(of_property)
    }
}
