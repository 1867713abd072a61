//! Derives tags from types, by clang's rules. Where CIR has lost a fact, the tag claims less.

use std::borrow::Cow;
use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::classes::Puns;
use super::flows::puns;
use super::library::Library;
use super::path::{Step, steps};
use super::{Nodes, annotated, is_compiler_output, scalar_tag, source_name};
use crate::dialect::key;
use crate::ir::{FloatFormat, Mark, Member, OpRef, RecordId, RecordKind, Type, ValueRef};
use crate::llvm::{TbaaId, TbaaTag};
use crate::lower::Env;

/// Not clang's root, since CIR cannot tell `long` from `long long`. LLVM lets tags under different
/// roots alias, which keeps linking with clang's code sound.
pub const ROOT_NAME: &str = "circlet derived TBAA";

pub struct Derived {
    /// Each type as a member or an access. Char for all that have no node of their own.
    nodes: Vec<TbaaId>,
    /// A compiler names every record of the source. A nameless one is then its own view of the
    /// bytes of some other type.
    nameless_records_pun: bool,
    /// Set if the module's puns are known, so that the cast of an allocation can be trusted.
    library: Option<Library>,
}

impl Derived {
    /// By C's rule, whatever the module does.
    pub(super) fn strict(env: &Env, nodes: &mut Nodes) -> Self {
        Self::new(env, None, nodes)
    }

    /// Types that the module lets reach the same bytes share a node.
    pub(super) fn as_used(env: &Env, nodes: &mut Nodes) -> Self {
        let library = Library::new(env.module);
        let derived = Self::new(env, Some(&puns(env, &library)), nodes);
        Self { library: Some(library), ..derived }
    }

    fn new(env: &Env, puns: Option<&Puns>, nodes: &mut Nodes) -> Self {
        let shared_names = puns.map(|puns| (puns, shared_names(env, puns)));
        let count = env.context.types.len();
        let mut derived = Self {
            nodes: vec![Nodes::CHAR; count],
            nameless_records_pun: is_compiler_output(env.module),
            library: None,
        };
        let mut flexible = vec![false; count];
        for &ty in env.layouts.inner_first() {
            let node = match &env.context[ty] {
                Type::Record(id) => {
                    let members = env.context[*id].body.as_ref().map_or(&[][..], |it| &it.members);
                    let ends_open = members.last().is_some_and(|last| {
                        matches!(env.context[last.ty], Type::Array { length: 0, .. })
                    });
                    flexible[ty.index()] =
                        ends_open || members.iter().any(|member| flexible[member.ty.index()]);
                    let has_paths =
                        !flexible[ty.index()] && !puns.is_some_and(|it| it.is_overlaid(*id));
                    has_paths.then(|| derived.record(env, *id, nodes)).flatten()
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
    fn record(&self, env: &Env, id: RecordId, nodes: &mut Nodes) -> Option<TbaaId> {
        let record = &env.context[id];
        let name = record.name.map_or("", |name| source_name(&env.context[name]));
        // `X.base` is `X` as a base class, and must not be told apart from it.
        if record.kind == RecordKind::Union || name.ends_with(".base") {
            return None;
        }
        let members: Vec<_> = (record.body.as_ref()?.members.iter())
            .zip(&env.layouts.record(id)?.offsets)
            .filter(|(member, _)| holds_data(member))
            .filter(|(member, _)| env.layouts.of(member.ty).is_some_and(|it| it.size > 0))
            .map(|(member, offset)| (self.nodes[member.ty.index()], *offset))
            .collect();
        (!members.is_empty()).then(|| nodes.add(name, members))
    }

    pub fn tag(&self, env: &Env, access: OpRef, address: ValueRef) -> Option<TbaaTag> {
        let ty = env.context.types.pointee(address.ty)?;
        if matches!(env.context[ty], Type::Record(_) | Type::Array { .. } | Type::Complex(_))
            || access.has(key::MEM_ORDER)
        {
            return None;
        }
        // A vector may alias anything, even as a member. Only an annotation shows what else may.
        if matches!(env.context[ty], Type::Vector { .. })
            || access.get(key::TBAA).is_some_and(annotated::is_char_access)
        {
            return Some(Nodes::CHAR_TAG);
        }
        let mut tag = scalar_tag(self.nodes[ty.index()]);
        let mut on_path = true;
        for step in steps(env, self.library.as_ref(), access, address) {
            match step {
                Step::Member { record, index, offset } => {
                    let record = &env.context[record];
                    let member = &record.body.as_ref()?.members[index];
                    if is_bit_field_unit(env, member) {
                        return None;
                    }
                    if record.name.is_none() && self.nameless_records_pun {
                        return Some(Nodes::CHAR_TAG);
                    }
                    let base = self.nodes[record.ty.index()];
                    on_path &= base != Nodes::CHAR && holds_data(member);
                    if on_path {
                        tag = TbaaTag { base, offset: tag.offset + offset, ..tag };
                    }
                }
                Step::Shift | Step::Origin => on_path = false,
                Step::Pun => return Some(Nodes::CHAR_TAG),
            }
        }
        Some(tag)
    }
}

/// For each group of scalars, a name such as `float or int`.
fn shared_names(env: &Env, puns: &Puns) -> FxHashMap<usize, String> {
    const MOST_NAMED: usize = 8;
    let mut groups: FxHashMap<usize, BTreeSet<_>> = FxHashMap::default();
    for (id, ty) in env.context.types.iter() {
        groups.entry(puns.group(id)).or_default().extend(scalar_name(ty));
    }
    let name = |names: BTreeSet<_>| Vec::from_iter(names.into_iter().take(MOST_NAMED)).join(" or ");
    groups.into_iter().map(|(group, names)| (group, name(names))).collect()
}

fn holds_data(member: &Member) -> bool {
    !matches!(member.mark, Some(Mark::Pad | Mark::Empty))
}

fn is_bit_field_unit(env: &Env, member: &Member) -> bool {
    member.mark == Some(Mark::Bitfield) || matches!(env.context[member.ty], Type::Bitfield { .. })
}

/// `None` for the types that clang treats as char.
pub fn scalar_name(ty: &Type) -> Option<Cow<'static, str>> {
    Some(Cow::Borrowed(match *ty {
        Type::Bool => "bool",
        Type::Int { bits, bit_precise, .. } => match (bits, bit_precise) {
            (8, false) => return None,
            (16, false) => "short",
            (32, false) => "int",
            (64, false) => "long",
            (128, false) => "__int128",
            _ => return Some(format!("_BitInt({bits})").into()),
        },
        Type::Float(FloatFormat::Half) => "_Float16",
        Type::Float(FloatFormat::BFloat) => "__bf16",
        Type::Float(FloatFormat::Single) => "float",
        Type::Float(FloatFormat::Double) => "double",
        Type::Float(FloatFormat::Quad) => "__float128",
        Type::Float(FloatFormat::X87) | Type::LongDouble(_) => "long double",
        Type::Pointer { .. } => "any pointer",
        // Under char, unlike clang's: front ends also reach a vptr through casts of their own.
        Type::VPtr => "vtable pointer",
        _ => return None,
    }))
}
