//! Finds the C++ records that cannot be copied bytewise: those with a destructor, or a copy or move
//! constructor, that is not trivial.

use rustc_hash::{FxHashMap, FxHashSet};

use super::settled::Settled;
use crate::dialect::{SpecialKind, SpecialMember, key};
use crate::ir::{Module, OpRef, Opcode, Record, Type, TypeId};
use crate::target::Layouts;

/// The types whose objects must stay where they were made, as copying their bytes is no copy.
#[derive(Debug, Default)]
pub struct Identities(Vec<bool>);

impl Identities {
    /// The functions give away the records that `cir.record_layouts` leaves out.
    pub fn find(module: &Module, layouts: &Layouts) -> Self {
        let (context, settled) = (&module.context, Settled::read(module).records);
        let evident = with_nontrivial_members(&Vec::from_iter(module.items()));
        let name = |ty: &TypeId| Some(&context[context[context.types.as_record(*ty)?].name?]);
        let names: FxHashSet<_> = evident.iter().filter_map(name).collect();
        // `A.base` is `A` without its tail padding.
        let is_evident = |record: &Record| {
            let whole = record.name.and_then(|name| context[name].strip_suffix(".base"));
            evident.contains(&record.ty) || whole.is_some_and(|name| names.contains(name))
        };
        let mut all = vec![false; context.types.len()];
        for &ty in layouts.inner_first().iter().filter(|ty| layouts.of(**ty).is_some()) {
            let pins_its_holder =
                |member: TypeId| all[member.index()] || context[member] == Type::VPtr;
            let has_identity = match context[ty] {
                Type::Record(id) => layouts.record(id).is_some_and(|layout| {
                    let mut members = context[id].body.iter().flat_map(|body| &body.members);
                    match layout
                        .stated
                        .in_registers
                        .or(settled.get(&ty).map(|it| !it.must_not_move))
                    {
                        Some(in_registers) => !in_registers,
                        None => {
                            members.any(|it| pins_its_holder(it.ty)) || is_evident(&context[id])
                        }
                    }
                }),
                Type::Array { element, .. } => all[element.index()],
                _ => false,
            };
            all[ty.index()] = has_identity;
        }
        Self(all)
    }

    pub fn has_identity(&self, ty: TypeId) -> bool {
        self.0.get(ty.index()) == Some(&true)
    }
}

fn destructor_or_copier(function: OpRef<'_>) -> Option<SpecialMember> {
    SpecialMember::of(function)
        .filter(|it| matches!(it.kind, SpecialKind::Destructor | SpecialKind::Copier))
}

/// Older front ends emit trivial constructors too, and mark none. One that the compiler wrote has a
/// body, gives its source no name and touches no global.
fn is_handwritten(constructor: OpRef<'_>) -> bool {
    constructor.region("body").is_empty()
        || constructor.walk().any(|op| {
            let name = op.get(key::NAME).filter(|_| op.is(Opcode::Alloca));
            op.is(Opcode::GetGlobal) || name.is_some_and(|it| !matches!(it, "" | "this"))
        })
}

fn with_nontrivial_members(items: &[OpRef<'_>]) -> FxHashSet<TypeId> {
    let specials: FxHashMap<&str, (OpRef, SpecialMember)> = (items.iter())
        .filter_map(|&it| Some((it.symbol_name()?, (it, destructor_or_copier(it)?))))
        .collect();
    let has_marks = specials.values().any(|(_, special)| special.is_marked_trivial);

    // A constructor that the compiler wrote is trivial only if all that it calls are.
    let mut nontrivial = Vec::new();
    let mut callers: FxHashMap<TypeId, Vec<TypeId>> = FxHashMap::default();
    for (function, special) in specials.values().filter(|it| !it.1.is_marked_trivial) {
        if has_marks || special.kind == SpecialKind::Destructor || is_handwritten(*function) {
            nontrivial.push(special.class);
            continue;
        }
        for callee in function.walk().filter_map(OpRef::callee) {
            match specials.get(callee) {
                Some((_, callee)) => callers.entry(callee.class).or_default().push(special.class),
                None => nontrivial.push(special.class),
            }
        }
    }
    let unmarked = items.iter().copied().filter(|item| destructor_or_copier(*item).is_none());
    nontrivial.extend(unmarked.filter_map(|it| destroyed_by(it).or_else(|| copied_by(it))));

    let mut found = FxHashSet::default();
    while let Some(class) = nontrivial.pop() {
        found.insert(class);
        nontrivial.extend(callers.remove(&class).unwrap_or_default());
    }
    found
}

/// The class of a destructor that only its mangled name shows to be one.
fn destroyed_by(function: OpRef) -> Option<TypeId> {
    let name = function.symbol_name()?.strip_prefix("_ZN")?.strip_suffix("Ev")?;
    if !(name.ends_with("D1") || name.ends_with("D2")) {
        return None;
    }
    let this = *function.signature()?.params.first()?;
    function.context.types.pointee(this).filter(|_| !ends_in_identifier(name))
}

/// The class of a copy or move constructor that only its mangled name shows to be one, and that
/// is defined elsewhere, as a trivial one never is.
fn copied_by(function: OpRef) -> Option<TypeId> {
    let name = function.symbol_name().filter(|_| function.region("body").is_empty())?;
    let (name, source) = name.strip_prefix("_ZN")?.strip_suffix('_')?.rsplit_once('E')?;
    let earlier = ["RKS", "RS", "OS"].into_iter().find_map(|kind| source.strip_prefix(kind))?;
    let is_copier = (name.ends_with("C1") || name.ends_with("C2"))
        && earlier.bytes().all(|it| it.is_ascii_digit() || it.is_ascii_uppercase())
        && !function.has(key::ALIASEE)
        && !ends_in_identifier(name);
    match function.signature().filter(|_| is_copier)?.params[..] {
        [this, source] if this == source => function.context.types.pointee(this),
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
