//! Finds the C++ records that cannot be copied bytewise: those with a destructor, or a copy or move
//! constructor, that is not trivial.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::settled::Settled;
use crate::dialect::{SpecialKind, SpecialMember, key};
use crate::ir::{ItemId, Module, OpRef, Opcode, Record, Type, TypeId};
use crate::target::Layouts;

/// The types whose objects must stay where they were made, as copying their bytes is no copy.
#[derive(Debug, Default)]
pub struct Identities(Vec<bool>);

impl Identities {
    /// Reads the module in parallel.
    pub fn find(module: &Module, layouts: &Layouts) -> Self {
        let items = Vec::from_iter(module.items());
        let parts =
            items.into_par_iter().with_min_len(128).fold(Specials::default, |mut all, item| {
                all.add(item);
                all
            });
        Self::given(module, layouts, &Vec::from_iter(&parts.collect::<Vec<_>>()))
    }

    /// The functions give away the records that `cir.record_layouts` leaves out.
    pub(super) fn given(module: &Module, layouts: &Layouts, specials: &[&Specials]) -> Self {
        let (context, settled) = (&module.context, Settled::read(module).records);
        let evident = with_nontrivial_members(module, specials);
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

/// The destructors, and the copy and move constructors, among some functions.
#[derive(Default)]
pub struct Specials {
    declared: Vec<(ItemId, SpecialMember)>,
    /// The class of each that only its name gives away. None of those is trivial.
    by_name: Vec<TypeId>,
}

impl Specials {
    pub fn add(&mut self, item: OpRef<'_>) {
        let copies_or_destroys =
            |it: &SpecialMember| matches!(it.kind, SpecialKind::Destructor | SpecialKind::Copier);
        match SpecialMember::of(item).filter(copies_or_destroys) {
            Some(special) => self.declared.push((item.item_id(), special)),
            None => self.by_name.extend(destroyed_by(item).or_else(|| copied_by(item))),
        }
    }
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

fn with_nontrivial_members(module: &Module, specials: &[&Specials]) -> FxHashSet<TypeId> {
    let declared = || specials.iter().flat_map(|it| &it.declared);
    let has_marks = declared().any(|(_, special)| special.is_marked_trivial);
    let classes = std::cell::LazyCell::new(|| {
        let entry = |(id, special): &(ItemId, SpecialMember)| {
            Some((module.item(*id)?.symbol_name()?, special.class))
        };
        declared().filter_map(entry).collect::<FxHashMap<_, _>>()
    });

    // A constructor that the compiler wrote is trivial only if all that it calls are.
    let mut nontrivial: Vec<_> = specials.iter().flat_map(|it| &it.by_name).copied().collect();
    let mut callers: FxHashMap<TypeId, Vec<TypeId>> = FxHashMap::default();
    for (id, special) in declared().filter(|it| !it.1.is_marked_trivial) {
        let may_be_trivial = !has_marks && special.kind == SpecialKind::Copier;
        let function = may_be_trivial.then(|| module.item(*id)).flatten();
        let Some(function) = function.filter(|it| !is_handwritten(*it)) else {
            nontrivial.push(special.class);
            continue;
        };
        for callee in function.walk().filter_map(OpRef::callee) {
            match classes.get(callee) {
                Some(class) => callers.entry(*class).or_default().push(special.class),
                None => nontrivial.push(special.class),
            }
        }
    }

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
