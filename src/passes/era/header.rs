//! Moves the attributes of a module.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::findings::Findings;
use super::step::Move;
use crate::analysis::{COMPILER_OUTPUT, is_compiler_output};
use crate::dialect::header::{Role, role};
use crate::dialect::key;
use crate::dialect::options::{locks_guards, unsupported_option};
use crate::dialect::rows::initialiser::{guard_name, has_code};
use crate::dialect::rows::shared::{dictionary_attr, word_attr};
use crate::dialect::tbaa::is_annotated;
use crate::ir::{
    Attr, AttrId, AttrRef, Era, Eras, Module, OpRef, Opcode, Param, RecordKind, Sign, TypeId,
};
use crate::support::diag::{Result, Span};
use crate::target::{Arch, PLAIN_LAYOUTS};

const LAYOUTS: &str = "cir.record_layouts";

/// The attributes that only some eras have.
const ERAS: &[(&str, Eras)] = &[
    ("cir.default_tls_model", Eras::LATEST),
    ("cir.frame_pointer", Eras::LATEST),
    ("cir.global_annotations", Eras::INCUBATOR),
    ("cir.int_type_width", Eras::LATEST),
    ("cir.lowering_lang_options", Eras::LATEST),
    ("cir.lowering_options", Eras::LATEST),
    ("cir.sdk_version", Eras::LATEST),
    ("cir.size_type_width", Eras::LATEST),
    ("cir.sob", Eras::INCUBATOR),
    ("cir.target_abi", Eras::LATEST),
    ("cir.type_size_info", Eras::INCUBATOR),
    ("cir.uwtable", Eras::INCUBATOR),
];

/// Whether lowering attaches no alias tags but those that the module states.
pub fn has_no_derived_tags(module: &Module) -> bool {
    is_compiler_output(module) || is_annotated(module)
}

/// For a module that has lost what kept lowering from deriving alias tags.
pub fn forbid_derived_tags(module: &mut Module, findings: &mut Findings) -> Result<()> {
    let span = module.attributes().map(|it| it.1).unwrap_or_default();
    findings.set_aside(span, "that alias tags must not be derived from types", COMPILER_OUTPUT);
    module.set_attribute(COMPILER_OUTPUT, Some(AttrId::UNIT))
}

/// The text of two of the incubator's ops means what it does there only in a module with `cir.sob`.
pub fn mark_as_incubators(module: &mut Module) -> Result<()> {
    let mut ops = module.items().flat_map(OpRef::scan_item);
    if module.attribute("cir.sob").is_some()
        || !ops.any(|it| it.is(Opcode::EhSetjmp) || it.is(Opcode::Objsize))
    {
        return Ok(());
    }
    drop(ops);
    let context = &module.context;
    let usual = context
        .structured("cir.signed_overflow_behavior", &[("", context.keyword("undefined")?)])?;
    module.set_attribute("cir.sob", Some(usual))
}

struct Header<'h> {
    step: Move<'h>,
    /// The types that some call or signature has by value.
    passed: &'h FxHashSet<TypeId>,
    /// Whether lowering is still to build the guard of some static variable.
    has_guards: bool,
    findings: &'h mut Findings,
}

pub fn move_headers(
    module: &mut Module,
    step: Move<'_>,
    passed: &FxHashSet<TypeId>,
    findings: &mut Findings,
) {
    let has_guards = module.items().any(|it| {
        it.is(Opcode::Global)
            && (has_code(it) && guard_name(it).is_some() || it.has(key::DYNAMIC_INIT_GUARD))
    });
    let mut header = Header { step, passed, has_guards, findings };
    module.change_headers(|context, old, span| {
        let mut new = Vec::new();
        old.entries().for_each(|(name, value)| header.entry(name, value, span, &mut new));
        if !step.keeps_hints {
            header.layouts(old, span, &mut new);
        }
        let is_x86_64 = old.entry("cir.triple").is_some() && step.pass.target.arch == Arch::X86_64;
        // The newest era's own passes require it, and this target has only the one.
        if step.to == Era::Latest && step.from != step.to && is_x86_64 {
            new.push(("cir.target_abi", context.string("")));
        }
        new.sort_by_key(|it| it.0);
        new.dedup_by_key(|it| it.0);
        let is_kept =
            |(name, value): &(&str, AttrId)| old.entry(name).is_some_and(|it| it.id == *value);
        let is_same = new.len() == old.entries().count() && new.iter().all(is_kept);
        if is_same { old.id } else { dictionary_attr(context, new) }
    });
}

impl Header<'_> {
    /// Adds to `new` what the era has for one attribute.
    fn entry<'m>(
        &mut self,
        name: &'m str,
        value: AttrRef<'m>,
        span: Span,
        new: &mut Vec<(&'m str, AttrId)>,
    ) {
        let (era, context) = (self.step.to, value.context);
        let lacks = !self.step.keeps_hints && ERAS.iter().any(|it| it.0 == name && !it.1.has(era));
        match name {
            LAYOUTS | PLAIN_LAYOUTS if !self.step.keeps_hints => {}
            "cir.globalCtors" => new.push(("cir.global_ctors", value.id)),
            "dlti.dl_spec" if era < Era::Latest && !self.step.keeps_hints => {
                new.push((name, self.without_own_types(value, span)));
            }
            "cir.type_size_info" if era == Era::Latest => {
                let widths =
                    [("cir.int_type_width", "int", 1), ("cir.size_type_width", "size_t", 2)];
                new.extend(widths.into_iter().filter_map(|(name, ty, position)| {
                    let width = value.param_or(ty, position)?.unsigned()?;
                    Some((
                        name,
                        context.int(width, context.int_type(32, Sign::Signless).ok()?).ok()?,
                    ))
                }));
            }
            _ if lacks && self.has_bearing(name, value) => {
                let why = format!("has no `{name}`, and its value here has a meaning");
                self.findings.refuse_at(span, "`builtin.module`", &why);
                new.push((name, value.id));
            }
            _ if lacks => self.findings.left_out(span, &format!("`{name}` on a module")),
            _ => {
                if role(name).is_none() && name.starts_with("cir.") && !self.step.keeps_unknown {
                    let why =
                        format!("may lack `{}`: circlet does not know it", name.escape_debug());
                    self.findings.refuse_at(span, "`builtin.module`", &why);
                }
                new.push((name, value.id));
            }
        }
    }

    /// A data layout without the entries for CIR's types, which repeat what the triple says.
    fn without_own_types(&mut self, layout: AttrRef<'_>, span: Span) -> AttrId {
        let (Attr::Dialect { name, params }, context) = (layout.get(), layout.context) else {
            return layout.id;
        };
        let is_own = |it: AttrRef<'_>| it.dialect_name().is_some_and(|it| it.starts_with("cir."));
        let others = params.iter().filter(|it| {
            let value = context.attr(it.value);
            !is_own(value) && !value.parts().any(is_own)
        });
        let others: Box<[_]> = others.copied().collect();
        if others.len() < params.len() && !self.step.pass.target.is_as_usual() {
            let why = "has no data layout for CIR's own types, and this one is not the target's";
            self.findings.refuse_at(span, "`builtin.module`", why);
        }
        context.add_attr(Attr::Dialect { name: *name, params: others })
    }

    fn has_bearing(&self, name: &str, value: AttrRef<'_>) -> bool {
        match role(name) {
            Some(Role::Options) => {
                !locks_guards(value) && self.has_guards || unsupported_option(value).is_some()
            }
            _ if name == "cir.target_abi" => value.string() != Some(""),
            // The ops say themselves whether an overflow is undefined.
            _ => value.keyword() == Some("trapping"),
        }
    }

    /// What the era's own attribute cannot say of a record that is passed goes into circlet's.
    fn layouts(&mut self, old: AttrRef<'_>, span: Span, new: &mut Vec<(&str, AttrId)>) {
        let (context, era) = (old.context, self.step.to);
        let own = old.entry(LAYOUTS).into_iter().flat_map(AttrRef::entries);
        let plain = old.entry(PLAIN_LAYOUTS).into_iter().flat_map(AttrRef::entries);
        let all: IndexMap<_, _> =
            own.chain(plain.map(|it| (it.0, context.attr(as_layout(it.1))))).collect();
        if era >= Era::June2026 && (old.entry(LAYOUTS).is_some() || !all.is_empty()) {
            let said =
                |it: &AttrRef<'_>| if era == Era::Latest { it.id } else { without_newer(*it) };
            new.push((LAYOUTS, dictionary_attr(context, all.iter().map(|it| (*it.0, said(it.1))))));
        }
        let is_passed = |name: &str| {
            let find = |kind| context.types.find_record(context.find_name(name)?, kind);
            let mut records = [RecordKind::Struct, RecordKind::Union].into_iter().filter_map(find);
            records.any(|it| self.passed.contains(&context[it].ty))
        };
        let unsaid =
            all.into_iter().filter(|it| era < Era::June2026 || era < Era::Latest && is_newer(it.1));
        let (kept, lost): (Vec<_>, Vec<_>) = unsaid.partition(|it| is_passed(it.0));
        if !lost.is_empty() {
            self.findings.left_out(span, "place for the layout of a record that no call passes");
        }
        if !kept.is_empty() {
            new.push((
                PLAIN_LAYOUTS,
                dictionary_attr(context, kept.iter().map(|it| (it.0, as_plain(it.1)))),
            ));
            if old.entry(LAYOUTS).is_some() {
                self.findings.set_aside(span, "how each record is passed", PLAIN_LAYOUTS);
            }
        }
    }
}

/// In June 2026 a layout had its first three parameters only.
const OLDER_PARAMETERS: [&str; 3] = ["arg_passing_kind", "has_trivial_dtor", "record_align"];

fn is_older(key: Option<AttrRef<'_>>) -> bool {
    key.and_then(AttrRef::keyword).is_none_or(|it| OLDER_PARAMETERS.contains(&it))
}

fn is_newer(layout: AttrRef<'_>) -> bool {
    !layout.params().all(|(key, _)| is_older(key))
}

fn without_newer(layout: AttrRef<'_>) -> AttrId {
    let Attr::Dialect { name, params } = layout.get() else { return layout.id };
    let older = params.iter().filter(|it| is_older(it.key.map(|key| layout.context.attr(key))));
    layout.context.add_attr(Attr::Dialect { name: *name, params: older.copied().collect() })
}

/// A `#cir.record_layout` as a dictionary, with a string for its word.
fn as_plain(layout: AttrRef<'_>) -> AttrId {
    let context = layout.context;
    let plain = |value: AttrRef<'_>| value.keyword().map_or(value.id, |it| context.string(it));
    let entries = layout.params().filter_map(|(key, value)| Some((key?.keyword()?, plain(value))));
    dictionary_attr(context, entries)
}

fn as_layout(plain: AttrRef<'_>) -> AttrId {
    let context = plain.context;
    let word = |text| word_attr(context, text);
    let params = plain.entries().map(|(key, value)| Param {
        key: Some(word(key)),
        value: value.string().map_or(value.id, word),
    });
    context.add_attr(context.canonical("cir.record_layout", params.collect()))
}
