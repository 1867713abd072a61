//! Every record of a context as an alias definition: each body once, what it needs first, and
//! `!cir.self` for what comes later. The text is linear in the type graph.

use std::fmt::{self, Display, Formatter};

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{Aliased, Context, Era, Metered, Nesting, RecordId, TypeId, Types, named_record};
use crate::support::graph::reverse_postorder;

/// A type with more parts than this gets an alias. Function types can share their parts, so
/// spelling each one out could take exponential space.
const MOST_PARTS_IN_PLACE: usize = 48;

/// Upstream writes mutually recursive records inside each other, which can take exponential space.
/// A definition may hold this much of other records, and otherwise has `!cir.self` for them.
const MOST_NESTED_BYTES: usize = 4096;

impl Context {
    /// Whether a type that has no alias shares so many parts that it needs one.
    pub(crate) fn has_huge_type(&self) -> bool {
        let mut weights: Vec<usize> = Vec::with_capacity(self.types.len());
        self.types.iter().any(|(ty, _)| {
            let is_short = self.alias_of(ty).is_some() || named_record(&self.types, ty).is_some();
            let parts = if is_short { SmallVec::new() } else { self.types.parts(ty) };
            weights.push(1 + parts.iter().map(|part| weights[part.index()]).sum::<usize>());
            weights[ty.index()] > MOST_PARTS_IN_PLACE * (MOST_PARTS_IN_PLACE + parts.len())
        })
    }
}

/// An alias for every record, and for every type that [`Context::alias_of`] names. Those keep
/// their names; the others get fresh ones. Displays as the definitions, one a line.
pub struct RecordAliases<'c> {
    context: &'c Context,
    /// By type, with the `!`.
    names: Vec<Option<String>>,
    /// The types that have names, in the order they are defined.
    order: Vec<TypeId>,
    /// `None` for the home spelling.
    era: Option<Era>,
}

impl<'c> RecordAliases<'c> {
    pub fn new(context: &'c Context) -> Self {
        Self::ranked(context, |_| ())
    }

    /// Keeps the order of the author's aliases where it can, so that printing twice changes nothing.
    pub fn as_written(context: &'c Context, era: Option<Era>) -> Self {
        Self { era, ..Self::ranked(context, |ty| context.alias_rank(ty)) }
    }

    fn ranked<R: Ord>(context: &'c Context, rank: impl Fn(TypeId) -> R) -> Self {
        let types = &context.types;
        let mut fresh = FreshNames { context, taken: <_>::default(), clashes: <_>::default() };
        let all = context.types_in_order();
        let mut names = vec![None; all.len()];
        let mut weights = vec![0; all.len()];
        let mut mentions_record = vec![false; all.len()];
        // Short aliases of types that mention records wait for the end, since `!cir.self` cannot
        // stand in them.
        let mut last = Vec::new();
        for &ty in &all {
            let record = types.as_record(ty);
            let parts = if record.is_some() { SmallVec::new() } else { types.parts(ty) };
            let weight = 1 + parts.iter().map(|part| weights[part.index()]).sum::<usize>();
            let is_heavy = weight > MOST_PARTS_IN_PLACE;
            let mentions = parts.iter().any(|part| mentions_record[part.index()]);
            let given = context.alias_of(ty).map(str::to_owned);
            if given.is_some() && mentions && !is_heavy {
                last.push(ty);
            }
            weights[ty.index()] = if is_heavy { 1 } else { weight };
            mentions_record[ty.index()] = mentions || record.is_some();
            names[ty.index()] = given.or_else(|| match record {
                Some(record) => Some(fresh.for_record(record)),
                None => is_heavy.then(|| fresh.unique("!type".to_owned())),
            });
        }
        let mut order = definition_order(types, &all, &rank);
        order.retain(|ty| names[ty.index()].is_some() && last.binary_search(ty).is_err());
        order.sort_by_key(|ty| mentions_record[ty.index()]);
        last.sort_by_key(|ty| rank(*ty));
        order.extend(last);
        Self { context, names, order, era: None }
    }

    /// The alias that `ty` got, with its `!`. Every record has one.
    pub fn alias(&self, ty: TypeId) -> Option<&str> {
        self.names.get(ty.index())?.as_deref()
    }

    /// Each type that has an alias, with that alias.
    pub fn iter(&self) -> impl Iterator<Item = (TypeId, &str)> {
        self.order.iter().filter_map(|&ty| Some((ty, self.alias(ty)?)))
    }

    /// `ty` as text that comes after the definitions can write it.
    pub fn show(&self, ty: TypeId, era: Era) -> impl Display {
        fmt::from_fn(move |f| {
            let by_alias = |ty, f: &mut Formatter<'_>| Some(f.write_str(self.alias(ty)?));
            by_alias(ty, f)
                .unwrap_or_else(|| self.context.spell_out_in(ty, Some(era), &by_alias).fmt(f))
        })
    }
}

/// The aliases as one definition sees them.
struct Earlier<'a> {
    aliases: &'a RecordAliases<'a>,
    /// By type.
    defined: &'a [bool],
    nesting: Nesting<'a>,
}

impl Aliased for Earlier<'_> {
    fn nesting(&self) -> &Nesting<'_> {
        &self.nesting
    }

    fn type_alias(&self, ty: TypeId) -> Option<(&str, bool)> {
        Some((self.aliases.alias(ty)?, self.defined[ty.index()]))
    }
}

impl Display for RecordAliases<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut defined = vec![false; self.names.len()];
        for (ty, alias) in self.iter() {
            let earlier = |self_refs| {
                let nesting = Nesting::new(self.context, self.era, self_refs);
                Earlier { aliases: self, defined: &defined, nesting }
            };
            let as_upstream = |_| {
                let (earlier, mut repeated) = (earlier(false), 0);
                let pay = |bytes| {
                    repeated += bytes;
                    repeated <= MOST_NESTED_BYTES
                };
                Metered::text(&earlier.nesting, pay, |f| earlier.whole_type(ty, f))
            };
            match self.era.and_then(as_upstream) {
                Some(text) => writeln!(f, "{alias} = {text}")?,
                None => {
                    writeln!(f, "{alias} = {}", fmt::from_fn(|f| earlier(true).whole_type(ty, f)))?
                }
            }
            defined[ty.index()] = true;
        }
        Ok(())
    }
}

/// Every type, after its parts unless it is on a cycle with them. A cycle is cut only where it
/// enters a named record, and at a pointer if it has one.
fn definition_order<R: Ord>(
    types: &Types,
    all: &[TypeId],
    rank: impl Fn(TypeId) -> R,
) -> Vec<TypeId> {
    let mut preferred = postorder(all, |ty| types.parts(ty));
    preferred.sort_by_key(|ty| rank(*ty));
    postorder(&preferred, |ty| {
        let mut needed = types.parts(ty);
        let mut by_value: SmallVec<[TypeId; 2]> = SmallVec::new();
        if named_record(types, ty).is_some() {
            by_value.extend(needed.iter().map(|ty| types.innermost(*ty)));
        }
        needed.retain(|part| named_record(types, *part).is_none());
        needed.extend(by_value);
        needed
    })
}

/// `all` is every type, in the order to start from.
fn postorder(all: &[TypeId], parts: impl Fn(TypeId) -> SmallVec<[TypeId; 2]>) -> Vec<TypeId> {
    // Node 0 leads to every type. The walk takes the last successor first.
    let nodes = |types: &[TypeId]| types.iter().rev().map(|ty| ty.index() + 1).collect();
    let mut successors: Vec<SmallVec<[usize; 2]>> = vec![nodes(all)];
    successors.extend((0..all.len()).map(|index| nodes(&parts(TypeId::from_index(index)))));
    let order = reverse_postorder(&successors);
    order[1..].iter().rev().map(|node| TypeId::from_index(node - 1)).collect()
}

struct FreshNames<'c> {
    context: &'c Context,
    taken: FxHashSet<String>,
    /// The last suffix given to each stem.
    clashes: FxHashMap<String, usize>,
}

impl FreshNames<'_> {
    /// `!rec_std_pair_int_int` for `std::pair<int, int>`.
    fn for_record(&mut self, id: RecordId) -> String {
        const LONGEST_STEM: usize = 64;
        let record = &self.context[id];
        let Some(name) = record.name else {
            return self.unique(format!("!rec_anon_{}", record.kind.keyword()));
        };
        let mut stem = "!rec".to_owned();
        let words = self.context[name].split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        words.filter(|word| !word.is_empty()).for_each(|word| stem.extend(["_", word]));
        stem.truncate(LONGEST_STEM);
        self.unique(stem)
    }

    fn unique(&mut self, stem: String) -> String {
        let mut name = stem.clone();
        while self.context.find_name(&name).is_some() || self.taken.contains(&name) {
            let suffix = self.clashes.entry(stem.clone()).or_default();
            *suffix += 1;
            name = format!("{stem}_{suffix}");
        }
        self.taken.insert(name.clone());
        name
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{Member, RecordBody, RecordKind, Signature, Type};
    use crate::support::diag::Span;

    fn declare(context: &mut Context, name: &str) -> TypeId {
        let name = context.intern_name(name);
        let id = context.types.declare_record(name, RecordKind::Struct, Span::default());
        context[id].ty
    }

    fn define(context: &mut Context, record: TypeId, members: &[TypeId]) {
        let members = members.iter().map(|&ty| Member { ty, mark: None }).collect();
        let id = context.types.as_record(record).unwrap();
        context.types[id].body = Some(RecordBody { members, ..RecordBody::default() });
    }

    #[test]
    fn a_cycle_is_cut_at_its_pointer() {
        let mut context = Context::default();
        let [a, b] = ["A", "ns::B"].map(|name| declare(&mut context, name));
        let to_b = context.types.pointer_to(b);
        define(&mut context, a, &[to_b, TypeId::U8]);
        define(&mut context, b, &[a]);
        for (ty, alias) in [(to_b, "!to_b"), (TypeId::U8, "!u8i"), (a, "!Mine")] {
            let alias = context.intern_name(alias);
            context.name_type(ty, alias);
        }
        let expected = r#"!u8i = !cir.int<u, 8>
!Mine = !cir.struct<"A", !cir.ptr<!cir.self<"ns::B">>, !u8i>
!rec_ns_B = !cir.struct<"ns::B", !Mine>
!to_b = !cir.ptr<!rec_ns_B>
"#;
        assert_eq!(RecordAliases::new(&context).to_string(), expected);
    }

    #[test]
    fn shared_function_types_stay_linear() {
        let mut context = Context::default();
        let record = declare(&mut context, "R");
        let mut ty = context.types.pointer_to(record);
        for _ in 0..100 {
            let signature = Signature { params: [ty, ty].into(), result: ty, variadic: false };
            let function = context.types.intern(Type::Function(signature));
            ty = context.types.pointer_to(function);
        }
        define(&mut context, record, &[ty]);
        assert!(RecordAliases::new(&context).to_string().len() < 100_000);
    }
}
