//! Turns the graph of debug types into the acyclic form that MLIR's attributes need.
//!
//! An attribute can refer back only to a record that encloses it, so a cycle is unfolded once for
//! each record that it may be entered by. That grows exponentially with the density of the cycle.
//! Past a linear budget, its records refer to each other by declaration instead, and a debugger
//! finds the definitions by name.

use rustc_hash::FxHashMap;

use crate::llvm::{DebugInfo, DebugType, DebugTypeId};
use crate::support::graph::components_in_order;
use crate::support::limits::recurse;

/// How many times larger than the graph an unfolded cycle may be.
const MAX_GROWTH: usize = 16;

/// `mlir-translate` recurses over attributes, so a longer chain is broken by a declaration.
const MAX_HEIGHT: usize = 256;

/// A type as one attribute.
pub struct Instance {
    pub ty: DebugTypeId,
    pub form: Form,
    height: usize,
}

pub enum Form {
    /// `parts` are the instances of the type's parts. A record that one of them refers back to
    /// has a recursive id.
    Definition {
        parts: Vec<usize>,
        id: Option<usize>,
    },
    Declaration,
    /// Stands for the enclosing definition that has this id.
    BackReference(usize),
}

#[derive(Default)]
pub struct Unfolded {
    /// Each after its parts.
    pub instances: Vec<Instance>,
    /// For each type, an instance that may stand anywhere: each back reference in it is bound.
    /// The members of a cycle have none, as only their records hold them.
    pub closed: Vec<Option<usize>>,
    /// The records that some instance only declares.
    pub declared: Vec<DebugTypeId>,
}

pub fn unfold(info: &DebugInfo) -> Unfolded {
    let parts = info.types.iter().map(|(_, ty)| {
        let parts = ty.parts().into_iter().filter(|part| !is_bit_field(&info.types[*part]));
        parts.map(DebugTypeId::index).collect()
    });
    let mut unfolder = Unfolder {
        info,
        parts: parts.collect(),
        closed: vec![None; info.types.len()],
        instances: Vec::new(),
        declarations: FxHashMap::default(),
        enclosing: Vec::new(),
        next_id: 0,
        budget: 0,
    };
    for component in components_in_order(&unfolder.parts) {
        unfolder.close(&component);
    }
    let Unfolder { instances, closed, .. } = unfolder;
    let declared = instances.iter().filter(|it| matches!(it.form, Form::Declaration));
    let declared = declared.map(|it| it.ty).collect();
    Unfolded { instances, closed, declared }
}

/// The dialect cannot mark a member as one. The unit that holds it is still shown.
fn is_bit_field(ty: &DebugType) -> bool {
    matches!(ty, DebugType::Member { unit: Some(_), .. })
}

/// Types are named by their positions here.
struct Unfolder<'d> {
    info: &'d DebugInfo,
    parts: Vec<Vec<usize>>,
    closed: Vec<Option<usize>>,
    instances: Vec<Instance>,
    declarations: FxHashMap<usize, usize>,
    /// The records being defined, each with its id once something refers back to it.
    enclosing: Vec<(usize, Option<usize>)>,
    next_id: usize,
    budget: usize,
}

/// The instances that were made under the same enclosing records, and so can be shared.
type Shared = FxHashMap<usize, usize>;

impl Unfolder<'_> {
    fn is_record(&self, ty: usize) -> bool {
        self.info.types[DebugTypeId::from_index(ty)].is_record()
    }

    /// Closes types that reach each other, once all else that they reach is closed.
    fn close(&mut self, component: &[usize]) {
        let records: Vec<_> = component.iter().copied().filter(|ty| self.is_record(*ty)).collect();
        let definitions = self.unfold_each(component, &records).unwrap_or_else(|| {
            let mut shared = Shared::default();
            records.iter().map(|record| self.define_flat(*record, &mut shared)).collect()
        });
        for (record, definition) in records.into_iter().zip(definitions) {
            self.closed[record] = Some(definition);
        }
        let mut shared = Shared::default();
        for &ty in component {
            let is_member =
                matches!(self.info.types[DebugTypeId::from_index(ty)], DebugType::Member { .. });
            if self.closed[ty].is_none() && !(is_member && component.len() > 1) {
                let known = shared.get(&ty).copied();
                self.closed[ty] = Some(known.unwrap_or_else(|| self.define_flat(ty, &mut shared)));
            }
        }
    }

    /// Unfolds a cycle from each of its records, or adds no definition if that is too large.
    fn unfold_each(&mut self, component: &[usize], records: &[usize]) -> Option<Vec<usize>> {
        if component.len() == 1 || records.len() > MAX_GROWTH {
            return None;
        }
        // What lies outside the cycle is made first, so that the attempt is easy to undo.
        for &ty in component {
            for position in 0..self.parts[ty].len() {
                self.outside(self.parts[ty][position]);
            }
        }
        let before = self.instances.len();
        self.budget = MAX_GROWTH * component.iter().map(|ty| self.parts[*ty].len()).sum::<usize>();
        let definitions: Option<_> =
            records.iter().map(|record| self.nested(*record, &mut Shared::default())).collect();
        if definitions.is_none() {
            self.instances.truncate(before);
            self.enclosing.clear();
        }
        definitions
    }

    /// An instance that refers back to the enclosing records. `None` once the budget is spent.
    fn nested(&mut self, ty: usize, shared: &mut Shared) -> Option<usize> {
        if let Some(known) = self.outside(ty).or(shared.get(&ty).copied()) {
            return Some(known);
        }
        let form = if let Some((_, id)) = self.enclosing.iter_mut().find(|it| it.0 == ty) {
            self.next_id += usize::from(id.is_none());
            Form::BackReference(*id.get_or_insert(self.next_id - 1))
        } else if self.is_record(ty) {
            self.enclosing.push((ty, None));
            let parts = self.nested_parts(ty, &mut Shared::default())?;
            Form::Definition { parts, id: self.enclosing.pop()?.1 }
        } else {
            Form::Definition { parts: self.nested_parts(ty, shared)?, id: None }
        };
        let instance = self.add(ty, form);
        shared.insert(ty, instance);
        Some(instance)
    }

    fn nested_parts(&mut self, ty: usize, shared: &mut Shared) -> Option<Vec<usize>> {
        self.budget = self.budget.checked_sub(self.parts[ty].len())?;
        let parts = self.parts[ty].clone();
        recurse(|| parts.into_iter().map(|part| self.nested(part, shared)).collect())
    }

    /// A definition that only declares the records that are not closed yet.
    fn define_flat(&mut self, ty: usize, shared: &mut Shared) -> usize {
        let parts = self.parts[ty].clone().into_iter().map(|part| {
            if let Some(known) = self.outside(part).or(shared.get(&part).copied()) {
                return known;
            }
            if self.is_record(part) {
                return self.declare(part);
            }
            let instance = recurse(|| self.define_flat(part, shared));
            shared.insert(part, instance);
            instance
        });
        let parts = parts.collect();
        self.add(ty, Form::Definition { parts, id: None })
    }

    /// How a type that is already closed is referred to.
    fn outside(&mut self, ty: usize) -> Option<usize> {
        let closed = self.closed[ty]?;
        let too_high = self.instances[closed].height > MAX_HEIGHT && self.is_record(ty);
        Some(if too_high { self.declare(ty) } else { closed })
    }

    fn declare(&mut self, record: usize) -> usize {
        let known = self.declarations.get(&record).copied();
        let declaration = known.unwrap_or_else(|| self.add(record, Form::Declaration));
        self.declarations.insert(record, declaration);
        declaration
    }

    fn add(&mut self, ty: usize, form: Form) -> usize {
        let below = match &form {
            Form::Definition { parts, .. } => {
                parts.iter().map(|it| self.instances[*it].height).max()
            }
            _ => None,
        };
        let height = below.unwrap_or(0) + 1;
        self.instances.push(Instance { ty: DebugTypeId::from_index(ty), form, height });
        self.instances.len() - 1
    }
}
