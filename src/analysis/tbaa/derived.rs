//! Derives tags from types, by clang's rules. Where CIR has lost a fact, the tag claims less.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::classes::Puns;
use super::flows::puns;
use super::library::Library;
use super::path::{Step, steps};
use super::scalars::scalar_name;
use crate::dialect::key;
use crate::dialect::tbaa::{NodeId, Nodes, Tag, is_char_access};
use crate::ir::{Context, Mark, Member, Module, OpRef, RecordId, RecordKind, Type, ValueRef};
use crate::target::Layouts;

/// Not clang's root, since CIR cannot tell `long` from `long long`. LLVM lets tags under different
/// roots alias, which keeps linking with clang's code sound.
pub const ROOT_NAME: &str = "circlet derived TBAA";

pub struct Derived {
    /// Each type as a member or an access. Char for all that have no node of their own.
    nodes: Vec<NodeId>,
    /// A compiler names every record of the source. A nameless one is then its own view of the
    /// bytes of some other type.
    nameless_records_pun: bool,
    /// Set if the module's puns are known, so that the cast of an allocation can be trusted.
    library: Option<Library>,
}

impl Derived {
    /// By C's rule, whatever the module does.
    pub(super) fn strict(module: &Module, layouts: &Layouts, nodes: &mut Nodes) -> Self {
        Self::new(module, layouts, None, nodes)
    }

    /// Types that the module lets reach the same bytes share a node.
    pub(super) fn as_used(module: &Module, layouts: &Layouts, nodes: &mut Nodes) -> Self {
        let library = Library::new(module);
        let derived = Self::new(module, layouts, Some(&puns(module, layouts, &library)), nodes);
        Self { library: Some(library), ..derived }
    }

    fn new(module: &Module, layouts: &Layouts, puns: Option<&Puns>, nodes: &mut Nodes) -> Self {
        let context = &module.context;
        let shared_names = puns.map(|puns| (puns, shared_names(context, puns)));
        let count = context.types.len();
        let mut derived = Self {
            nodes: vec![Nodes::CHAR; count],
            nameless_records_pun: is_compiler_output(module),
            library: None,
        };
        let mut flexible = vec![false; count];
        for &ty in layouts.inner_first() {
            let node = match &context[ty] {
                Type::Record(id) => {
                    let members = context[*id].body.as_ref().map_or(&[][..], |it| &it.members);
                    let ends_open = members.last().is_some_and(|last| {
                        matches!(context[last.ty], Type::Array { length: 0, .. })
                    });
                    flexible[ty.index()] =
                        ends_open || members.iter().any(|member| flexible[member.ty.index()]);
                    let has_paths =
                        !flexible[ty.index()] && !puns.is_some_and(|it| it.is_overlaid(*id));
                    has_paths.then(|| derived.record(context, layouts, *id, nodes)).flatten()
                }
                other => scalar_name(other).map(|own| {
                    let shared = shared_names.as_ref().map(|(puns, all)| &*all[&puns.group(ty)]);
                    nodes.scalar(shared.unwrap_or(&own), Nodes::CHAR)
                }),
            };
            derived.nodes[ty.index()] = node.unwrap_or(Nodes::CHAR);
        }
        derived
    }

    /// The node of a record that a path may start from.
    fn record(
        &self,
        context: &Context,
        layouts: &Layouts,
        id: RecordId,
        nodes: &mut Nodes,
    ) -> Option<NodeId> {
        let record = &context[id];
        let name = record.name.map_or("", |name| source_name(&context[name]));
        // `X.base` is `X` as a base class, and must not be told apart from it.
        if record.kind == RecordKind::Union || name.ends_with(".base") {
            return None;
        }
        let members: Vec<_> = (record.body.as_ref()?.members.iter())
            .zip(&layouts.record(id)?.offsets)
            .filter(|(member, _)| holds_data(member))
            .filter(|(member, _)| layouts.of(member.ty).is_some_and(|it| it.size > 0))
            .map(|(member, offset)| (self.nodes[member.ty.index()], *offset))
            .collect();
        (!members.is_empty()).then(|| nodes.add(name, members))
    }

    pub fn tag(&self, layouts: &Layouts, access: OpRef, address: ValueRef) -> Option<Tag> {
        let context = access.context;
        let ty = context.types.pointee(address.ty)?;
        if matches!(context[ty], Type::Record(_) | Type::Array { .. } | Type::Complex(_))
            || access.has(key::MEM_ORDER)
        {
            return None;
        }
        // A vector may alias anything, even as a member. Only an annotation shows what else may.
        if matches!(context[ty], Type::Vector { .. })
            || access.get(key::TBAA).is_some_and(is_char_access)
        {
            return Some(Tag::CHAR);
        }
        let mut tag = Tag::scalar(self.nodes[ty.index()]);
        let mut on_path = true;
        for step in steps(layouts, self.library.as_ref(), address) {
            match step {
                Step::Member { record, index, offset } => {
                    let record = &context[record];
                    let member = &record.body.as_ref()?.members[index];
                    if is_bit_field_unit(context, member) {
                        return None;
                    }
                    if record.name.is_none() && self.nameless_records_pun {
                        return Some(Tag::CHAR);
                    }
                    let base = self.nodes[record.ty.index()];
                    on_path &= base != Nodes::CHAR && holds_data(member);
                    if on_path {
                        tag = Tag { base, offset: tag.offset + offset, ..tag };
                    }
                }
                Step::Shift | Step::Origin => on_path = false,
                Step::Pun => return Some(Tag::CHAR),
            }
        }
        Some(tag)
    }
}

/// Marks a module that has lost the other signs of a compiler by moving to another era.
pub const COMPILER_OUTPUT: &str = "circlet.compiler_output";

pub fn is_compiler_output(module: &Module) -> bool {
    ["cir.lang", "cir.sob", COMPILER_OUTPUT].iter().any(|key| module.attribute(key).is_some())
}

/// A record's name without the `.N` by which a front end tells records of one name apart.
pub fn source_name(name: &str) -> &str {
    match name.rsplit_once('.') {
        Some((stem, number)) if number.parse::<u32>().is_ok() => stem,
        _ => name,
    }
}

/// For each group of scalars, a name such as `float or int`.
fn shared_names(context: &Context, puns: &Puns) -> FxHashMap<usize, String> {
    const MOST_NAMED: usize = 8;
    let mut groups: FxHashMap<usize, BTreeSet<_>> = FxHashMap::default();
    for (id, ty) in context.types.iter() {
        groups.entry(puns.group(id)).or_default().extend(scalar_name(ty));
    }
    let name = |names: BTreeSet<_>| Vec::from_iter(names.into_iter().take(MOST_NAMED)).join(" or ");
    groups.into_iter().map(|(group, names)| (group, name(names))).collect()
}

fn holds_data(member: &Member) -> bool {
    !matches!(member.mark, Some(Mark::Pad | Mark::Empty))
}

fn is_bit_field_unit(context: &Context, member: &Member) -> bool {
    member.mark == Some(Mark::Bitfield) || matches!(context[member.ty], Type::Bitfield { .. })
}
