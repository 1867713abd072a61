//! Finds the C++ records that cannot be copied bytewise: those with a destructor, or a copy or move
//! constructor, that is not trivial.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::dialect::key;
use crate::ir::Opcode;
use crate::ir::{Context, OpRef, Record, TypeId};
use crate::lower::Env;

/// What the module's functions give away, for the records that `cir.record_layouts` leaves out.
pub struct Identities<'m> {
    context: &'m Context,
    names: FxHashSet<&'m str>,
    types: FxHashSet<TypeId>,
}

impl<'m> Identities<'m> {
    pub fn new(env: &Env<'m>) -> Self {
        let (context, types) = (env.context, with_nontrivial_members(env));
        let name = |ty: &TypeId| Some(&context[context[context.types.as_record(*ty)?].name?]);
        Self { context, names: types.iter().filter_map(name).collect(), types }
    }

    /// `A.base` is `A` without its tail padding.
    pub fn is_evident(&self, record: &Record) -> bool {
        let whole = record.name.and_then(|name| self.context[name].strip_suffix(".base"));
        self.types.contains(&record.ty) || whole.is_some_and(|name| self.names.contains(name))
    }
}

/// Whether the body of a function is evidence of how a class is passed. Changing such a body, as
/// inlining does, could change every signature that holds the class.
pub fn shows_how_its_class_is_passed(env: &Env, function: OpRef) -> bool {
    Special::of(function).is_some_and(|special| {
        let layout =
            env.context.types.as_record(special.class).and_then(|id| env.layouts.record(id));
        !special.destructor
            && !special.marked_trivial
            && layout.is_none_or(|layout| layout.stated.in_registers.is_none())
    })
}

/// A destructor, or a copy or move constructor.
struct Special<'m> {
    function: OpRef<'m>,
    class: TypeId,
    destructor: bool,
    marked_trivial: bool,
}

impl<'m> Special<'m> {
    fn of(function: OpRef<'m>) -> Option<Self> {
        let info = function.get(key::CXX_SPECIAL_MEMBER).or(function.get(key::FUNC_INFO))?;
        let says = |word| {
            let mut parts = info.params().flat_map(|(key, value)| key.into_iter().chain([value]));
            parts.any(|part| part.keyword() == Some(word))
        };
        let destructor = match info.dialect_name()? {
            "cir.cxx_dtor" => true,
            "cir.cxx_ctor" if says("copy") || says("move") => false,
            _ => return None,
        };
        let class = info.params().find_map(|(_, value)| value.ty())?;
        Some(Self { function, class, destructor, marked_trivial: says("trivial") })
    }

    /// Older front ends emit trivial constructors too, and mark none. One that the compiler wrote
    /// has a body, gives its source no name and touches no global.
    fn is_handwritten(&self) -> bool {
        self.destructor
            || self.function.region("body").is_empty()
            || self.function.walk().any(|op| {
                let name = op.get(key::NAME).filter(|_| op.is(Opcode::Alloca));
                op.is(Opcode::GetGlobal) || name.is_some_and(|it| !matches!(it, "" | "this"))
            })
    }
}

fn with_nontrivial_members(env: &Env) -> FxHashSet<TypeId> {
    let specials: FxHashMap<&str, Special> = (env.module.items())
        .filter_map(|function| Some((function.symbol_name()?, Special::of(function)?)))
        .collect();
    let has_marks = specials.values().any(|special| special.marked_trivial);

    // A constructor that the compiler wrote is trivial only if all that it calls are.
    let mut nontrivial = Vec::new();
    let mut callers: FxHashMap<TypeId, Vec<TypeId>> = FxHashMap::default();
    for special in specials.values().filter(|special| !special.marked_trivial) {
        if has_marks || special.is_handwritten() {
            nontrivial.push(special.class);
            continue;
        }
        for callee in special.function.walk().filter_map(|op| op.get(key::CALLEE)) {
            match specials.get(callee) {
                Some(callee) => callers.entry(callee.class).or_default().push(special.class),
                None => nontrivial.push(special.class),
            }
        }
    }
    let unmarked = env.module.items().filter(|item| Special::of(*item).is_none());
    nontrivial
        .extend(unmarked.filter_map(|it| destroyed_by(env, it).or_else(|| copied_by(env, it))));

    let mut found = FxHashSet::default();
    while let Some(class) = nontrivial.pop() {
        found.insert(class);
        nontrivial.extend(callers.remove(&class).unwrap_or_default());
    }
    found
}

/// The class of a destructor that only its mangled name shows to be one.
fn destroyed_by(env: &Env, function: OpRef) -> Option<TypeId> {
    let name = function.symbol_name()?.strip_prefix("_ZN")?.strip_suffix("Ev")?;
    if !(name.ends_with("D1") || name.ends_with("D2")) {
        return None;
    }
    let this = *function.signature()?.params.first()?;
    env.context.types.pointee(this).filter(|_| !ends_in_identifier(name))
}

/// The class of a copy or move constructor that only its mangled name shows to be one, and that
/// is defined elsewhere, as a trivial one never is.
fn copied_by(env: &Env, function: OpRef) -> Option<TypeId> {
    let name = function.symbol_name().filter(|_| function.region("body").is_empty())?;
    let (name, source) = name.strip_prefix("_ZN")?.strip_suffix('_')?.rsplit_once('E')?;
    let earlier = ["RKS", "RS", "OS"].into_iter().find_map(|kind| source.strip_prefix(kind))?;
    let is_copier = (name.ends_with("C1") || name.ends_with("C2"))
        && earlier.bytes().all(|it| it.is_ascii_digit() || it.is_ascii_uppercase())
        && function.attr("aliasee").is_none()
        && !ends_in_identifier(name);
    match function.signature().filter(|_| is_copier)?.params[..] {
        [this, source] if this == source => env.context.types.pointee(this),
        _ => None,
    }
}

/// An identifier, which is written after its length, may end as a special name does.
fn ends_in_identifier(name: &str) -> bool {
    (1..name.len()).any(|length| {
        name.as_bytes()[..name.len() - length]
            .ends_with(itoa::Buffer::new().format(length).as_bytes())
    })
}
