//! Joins the three names that a record has in LLVM IR: its debug type's, its struct type's and its
//! TBAA node's.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::machine::{ClassName, MachineTypes};
use super::metadata::Metadata;
use super::naming::own_name;
use super::types::DebugTypes;
use crate::ir::{RecordId, TypeId};
use crate::support::diag::Result;
use crate::verify::Verified;

struct Identity<'a> {
    /// With scopes and template arguments.
    name: &'a str,
    /// Without scopes or template arguments.
    simple_name: &'a str,
    has_tag: bool,
    /// C++'s mangled name, which classes with a key function or internal linkage lack.
    mangled: Option<String>,
    /// Of a complete object.
    size: Option<u64>,
    /// How far the records that hold this one reach, in bytes from its start.
    surroundings: Range<i128>,
}

pub struct Catalogue<'a> {
    /// By record.
    identities: Vec<Identity<'a>>,
    /// By qualified or mangled name. `None` if several records have it.
    by_name: FxHashMap<String, Option<RecordId>>,
}

fn simple_name(qualified: &str) -> &str {
    &qualified[own_name(qualified)]
}

impl<'a> Catalogue<'a> {
    pub fn new(verified: &Verified, types: &'a DebugTypes, metadata: &Metadata) -> Result<Self> {
        let (context, layouts) = (&verified.module.context, &verified.layouts);
        let mut catalogue = Self { identities: Vec::new(), by_name: FxHashMap::default() };
        for ((id, record), origin) in context.types.records().zip(&types.origins) {
            let node = metadata.node(origin.node)?;
            let mangled = node.string("identifier");
            // circlet's own debug info has CIR's names, which are numbered as LLVM's types are.
            let name = ClassName::of(&origin.name).qualified;
            if types.of_node[origin.node as usize] == Some(record.ty) {
                for name in mangled.as_deref().into_iter().chain([name]) {
                    catalogue
                        .by_name
                        .entry(name.to_owned())
                        .and_modify(|it| *it = None)
                        .or_insert(Some(id));
                }
            }
            catalogue.identities.push(Identity {
                name,
                simple_name: simple_name(name),
                has_tag: node.text("name").is_some(),
                mangled,
                size: node.bytes("size"),
                surroundings: 0..0,
            });
        }
        // A record and its base-class forms share one entry.
        let entry = |id: RecordId| {
            let original = types.of_node[types.origins[id.index()].node as usize];
            original.and_then(|ty| context.types.as_record(ty)).unwrap_or(id).index()
        };
        for outer in
            layouts.inner_first().iter().rev().filter_map(|ty| context.types.as_record(*ty))
        {
            let (Some(body), Some(layout)) = (&context[outer].body, layouts.record(outer)) else {
                continue;
            };
            let around = catalogue.identities[entry(outer)].surroundings.clone();
            for (member, &offset) in body.members.iter().zip(&layout.offsets) {
                let Some(inner) = context.types.as_record(context.types.innermost(member.ty))
                else {
                    continue;
                };
                let last = offset + layouts.of(member.ty).map_or(0, |it| it.size.saturating_sub(1));
                let reach = &mut catalogue.identities[entry(inner)].surroundings;
                reach.start = reach.start.min(around.start - i128::from(last));
                reach.end = reach.end.max(around.end.max(layout.size.into()) - i128::from(offset));
            }
        }
        Ok(catalogue)
    }

    /// Whether the byte at `offset` from a record could be part of some record that holds it.
    pub fn is_surrounded(&self, id: RecordId, offset: i128) -> bool {
        self.identities[id.index()].surroundings.contains(&offset)
    }

    /// Whether clang could have made the struct type `ty` for this record.
    pub fn fits_type(&self, id: RecordId, ty: TypeId, machine: &MachineTypes) -> bool {
        let identity = &self.identities[id.index()];
        machine.class_name(ty).is_some_and(|name| {
            // A record with no tag may go by any of its typedefs.
            let is_named = simple_name(name.qualified) == identity.simple_name
                || !(identity.has_tag || self.by_name.contains_key(name.qualified));
            is_named && (name.is_base || machine.size(ty) == Some(identity.size.unwrap_or(0)))
        })
    }

    /// The only record that the struct type `ty` can stand for.
    pub fn of_type(&self, ty: TypeId, machine: &MachineTypes) -> Option<RecordId> {
        let name = machine.class_name(ty)?.qualified;
        let id = (*self.by_name.get(name)?).filter(|_| simple_name(name) != "anon");
        id.filter(|id| self.fits_type(*id, ty, machine))
    }

    /// Whether a TBAA struct node of this name could describe this record.
    pub fn fits_tag(&self, id: RecordId, name: &str) -> bool {
        let Identity { name: whole_name, simple_name, mangled, has_tag, .. } =
            &self.identities[id.index()];
        match mangled {
            Some(mangled) => mangled == name,
            None if name.starts_with("_ZTS") || name.starts_with(".?A") => {
                !has_tag || name.contains(simple_name)
            }
            None => name == *simple_name || name == *whole_name,
        }
    }

    /// The only record that a TBAA struct node of this name can describe.
    pub fn of_tag(&self, name: &str) -> Option<RecordId> {
        *self.by_name.get(name)?
    }
}
