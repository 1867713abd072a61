//! Finds the C++ records that cannot be copied bytewise: those with a destructor, or a copy or move
//! constructor, that is not trivial.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::emit::Env;
use crate::ir::{AttrRef, Context, OpRef, Record, TypeId};

pub struct Identities<'m> {
    context: &'m Context,
    /// What the front end wrote in `cir.record_layouts`, by record name.
    stated: FxHashMap<&'m str, bool>,
    /// What the module's functions give away.
    evident: FxHashSet<TypeId>,
}

impl<'m> Identities<'m> {
    pub fn new(env: &Env<'m>) -> Self {
        let entries = env.module.attribute("cir.record_layouts").into_iter();
        let stated = entries.flat_map(AttrRef::entries).filter_map(|(name, layout)| {
            Some((name, layout.param("arg_passing_kind")?.keyword()? != "can_pass_in_regs"))
        });
        let stated: FxHashMap<_, _> = stated.collect();
        let evident =
            if stated.is_empty() { with_nontrivial_members(env) } else { FxHashSet::default() };
        Self { context: env.context, stated, evident }
    }

    pub fn is_stated(&self, record: &Record) -> bool {
        self.stated(record).is_some()
    }

    /// `None` if it is for the record's members to decide.
    pub fn of(&self, record: &Record) -> Option<bool> {
        self.stated(record).or(self.evident.contains(&record.ty).then_some(true))
    }

    fn stated(&self, record: &Record) -> Option<bool> {
        self.stated.get(&self.context[record.name?]).copied()
    }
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
        let info = function.attr("cxx_special_member").or(function.attr("func_info"))?;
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
                let name = op.string("name").filter(|_| op.is("cir.alloca"));
                op.is("cir.get_global") || name.is_some_and(|it| !matches!(it, "" | "this"))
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
        for callee in special.function.walk().filter_map(|op| op.symbol("callee")) {
            match specials.get(callee) {
                Some(callee) => callers.entry(callee.class).or_default().push(special.class),
                None => nontrivial.push(special.class),
            }
        }
    }
    if specials.is_empty() {
        nontrivial.extend(env.module.items().filter_map(|item| destroyed_by(env, item)));
    }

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
    // An identifier, which is written after its length, may end the same way.
    let is_identifier = (1..name.len()).any(|length| {
        name.as_bytes()[..name.len() - length]
            .ends_with(itoa::Buffer::new().format(length).as_bytes())
    });
    let this = *function.signature()?.params.first()?;
    env.context.types.pointee(this).filter(|_| !is_identifier)
}
