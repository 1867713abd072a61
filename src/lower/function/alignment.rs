//! How aligned each pointer of a function is, for the accesses that do not say.
//!
//! A pointer that comes from outside, such as a parameter or a loaded one, is as aligned as its
//! type. Any other is as aligned as the least of the objects and steps that lead to it.

use smallvec::SmallVec;

use crate::analysis::{AddressStep, Derivation, derivation};
use crate::dialect::key;
use crate::ir::Opcode;
use crate::ir::{OpRef, RegionRef, Type, TypeId, ValueRef};
use crate::llvm::{Access, ConstValue};
use crate::lower::{Env, constant};

/// For each kind of access, the logarithm of the most that it may claim.
///
/// Claiming too little only slows a plain access. But it splits a volatile one and makes an atomic
/// one a library call, so those take a cast at its word, as C does.
#[derive(Clone, Copy, PartialEq)]
struct Bound {
    plain: u8,
    volatile: u8,
    atomic: u8,
}

impl Bound {
    const NONE: Self = Self::firm(0);

    /// An address that is a multiple of `bytes` and, for all that is known, of nothing larger.
    const fn firm(bytes: u64) -> Self {
        let log = (bytes | 1 << 31).trailing_zeros() as u8;
        Self { plain: log, volatile: log, atomic: log }
    }

    /// The same where a later cast may know better.
    fn unproven(bytes: u64) -> Self {
        Self { plain: Self::firm(bytes).plain, ..Self::NONE }
    }

    fn min(self, other: Self) -> Self {
        Self {
            plain: self.plain.min(other.plain),
            volatile: self.volatile.min(other.volatile),
            atomic: self.atomic.min(other.atomic),
        }
    }
}

/// By CIR value. Worked out when an access first needs them.
#[derive(Default)]
pub struct Alignments(Option<Vec<Bound>>);

impl Alignments {
    /// `access`, claiming no more alignment than the path to `address` gives.
    pub fn along_path<'m>(
        &mut self,
        env: &'m Env<'m>,
        item: OpRef<'m>,
        address: ValueRef<'m>,
        access: Access,
    ) -> Access {
        // Compilers leave the alignment out mostly where they use a variable's own slot.
        let slot = address.defining_op().filter(|op| op.is(Opcode::Alloca));
        let bound =
            slot.and_then(|op| op.get(key::ALIGNMENT)).map(Bound::firm).unwrap_or_else(|| {
                self.0.get_or_insert_with(|| Bound::of_all(env, item))[address.id.index()]
            });
        let log = match access {
            Access { atomic: Some(_), .. } => bound.atomic,
            Access { volatile: true, .. } => bound.volatile,
            _ => bound.plain,
        };
        Access { align: access.align.min(1 << log), ..access }
    }
}

/// Which pointers each pointer is made from.
struct Paths<'m> {
    env: &'m Env<'m>,
    /// By value: what its own step allows, if it does not come from outside.
    steps: Vec<Option<Bound>>,
    /// By value: the values that are made from it.
    derived: Vec<SmallVec<[u32; 2]>>,
}

impl Bound {
    /// By value.
    fn of_all<'m>(env: &'m Env<'m>, item: OpRef<'m>) -> Vec<Self> {
        let values = &item.body.values;
        let mut paths = Paths {
            env,
            steps: vec![None; values.len()],
            derived: vec![SmallVec::new(); values.len()],
        };
        item.walk().filter(|op| op.is_known()).for_each(|op| paths.add(op));
        let own = (values.iter().zip(&paths.steps))
            .map(|((_, value), step)| step.unwrap_or_else(|| paths.by_type(value.ty)));
        let mut bounds: Vec<_> = own.collect();
        // A value comes back only when its bound has fallen, which it can do only so often.
        let mut pending: Vec<_> = (0..bounds.len()).rev().collect();
        while let Some(from) = pending.pop() {
            for to in paths.derived[from].iter().map(|to| *to as usize) {
                let least = bounds[to].min(bounds[from]);
                if least != std::mem::replace(&mut bounds[to], least) {
                    pending.push(to);
                }
            }
        }
        bounds
    }
}

impl<'m> Paths<'m> {
    fn add(&mut self, op: OpRef<'m>) {
        for edge in op.successors() {
            edge.args().zip(edge.block.args()).for_each(|(from, to)| self.link(from, to));
        }
        for region in op.regions() {
            self.add_region(op, region);
        }
        let Some(result) = op.results().next().filter(|it| self.is_pointer(it.ty)) else { return };
        if let Some(step) = self.step(op, result) {
            op.operands().for_each(|from| self.link(from, result));
            self.steps[result.id.index()] = Some(step);
        }
    }

    /// A region yields its op's results, and takes the elements of its op's array.
    fn add_region(&mut self, op: OpRef<'m>, region: RegionRef<'m>) {
        let endings = region.blocks().filter_map(|block| block.ops().next_back());
        for ending in endings.filter(|it| it.is(Opcode::Yield)) {
            ending.operands().zip(op.results()).for_each(|(from, to)| self.link(from, to));
        }
        let element = region.entry().and_then(|entry| entry.args().next());
        if let Some((array, element)) = op.operands().next().zip(element) {
            self.link(array, element);
            self.steps[element.id.index()] = Some(self.stride(element.ty, 1));
        }
    }

    fn link(&mut self, from: ValueRef<'m>, to: ValueRef<'m>) {
        if self.is_pointer(from.ty) && self.is_pointer(to.ty) {
            self.derived[from.id.index()].push(to.id.index() as u32);
            self.steps[to.id.index()].get_or_insert(Bound::NONE);
        }
    }

    /// What `op` leaves of the alignment of its operands. `None` if its result owes them nothing.
    fn step(&self, op: OpRef<'m>, result: ValueRef<'m>) -> Option<Bound> {
        if let Some(Derivation { from, step }) = derivation(op) {
            return self.derived(from.ty, step, result.ty);
        }
        Some(match op.opcode() {
            Opcode::Alloca => self.object(op, self.pointee(result.ty)),
            Opcode::GetGlobal => self.global(op.get(key::SYMBOL)?)?,
            Opcode::Const => match constant::as_value(self.env, result.constant()?).ok()?.value {
                ConstValue::Address(name, bytes) => {
                    self.global(&name)?.min(Bound::firm(bytes as u64))
                }
                _ => return None,
            },
            Opcode::Cast => Bound::unproven(1),
            Opcode::Select => Bound::NONE,
            _ => return None,
        })
    }

    /// The same for a step between pointers of these types.
    fn derived(&self, from: TypeId, step: AddressStep, to: TypeId) -> Option<Bound> {
        let object_alignment = || self.type_alignment(self.pointee(from));
        Some(match step {
            AddressStep::Member { record, index } => {
                self.member(from, *self.env.layouts.record(record)?.offsets.get(index)?)
            }
            AddressStep::BaseClass(offset) | AddressStep::DerivedClass(offset) => {
                self.member(from, offset as u64)
            }
            AddressStep::RuntimeMember => self.member(from, object_alignment()?),
            AddressStep::Element(count) | AddressStep::Stride(count) => {
                self.stride(to, count.constant().unwrap_or(1) as u64)
            }
            AddressStep::ImaginaryPart => self.stride(to, 1),
            AddressStep::Bitcast if !self.is_pointer(from) => Bound::unproven(1),
            // `void *` says nothing of its object, so the cast is the first word on it.
            AddressStep::Decay | AddressStep::Bitcast | AddressStep::AddressSpace => {
                object_alignment().map_or_else(|| self.by_type(to), |_| Bound::NONE)
            }
            AddressStep::RealPart
            | AddressStep::VtablePointer
            | AddressStep::Mask(_)
            | AddressStep::Same => Bound::NONE,
        })
    }

    fn global(&self, name: &str) -> Option<Bound> {
        let global = *self.env.symbols.get(name)?;
        Some(self.object(global, global.global_type()?))
    }

    fn object(&self, variable: OpRef<'m>, ty: TypeId) -> Bound {
        let by_type = || Bound::unproven(self.type_alignment(ty).unwrap_or(1));
        variable.get(key::ALIGNMENT).map_or_else(by_type, Bound::firm)
    }

    /// The front end also packs classes that the source does not, so as to reuse their tails. An
    /// atomic member is therefore taken to be misaligned only where its offset shows it.
    fn member(&self, pointer: TypeId, offset: u64) -> Bound {
        match self.is_packed(self.pointee(pointer)) {
            true => Bound { volatile: 0, ..Bound::firm(offset) },
            false => Bound::unproven(offset),
        }
    }

    fn stride(&self, pointer: TypeId, count: u64) -> Bound {
        let size = self.env.layouts.of(self.pointee(pointer)).map_or(1, |layout| layout.size);
        self.member(pointer, size.wrapping_mul(count))
    }

    fn by_type(&self, pointer: TypeId) -> Bound {
        let pointee = self.pointee(pointer);
        let bound = self.type_alignment(pointee).map_or(Bound::NONE, Bound::unproven);
        if self.is_packed(pointee) { Bound { volatile: bound.plain, ..bound } } else { bound }
    }

    /// A record that the source packs is not marked so if that moves none of its members.
    fn type_alignment(&self, ty: TypeId) -> Option<u64> {
        let (types, layouts) = (&self.env.context.types, self.env.layouts);
        let record = types.as_record(types.innermost(ty)).and_then(|id| layouts.record(id));
        Some(layouts.of(ty)?.align.min(record.map_or(u64::MAX, |layout| layout.source_align)))
    }

    fn is_packed(&self, ty: TypeId) -> bool {
        let context = self.env.context;
        let body = context.types.as_record(ty).and_then(|id| context[id].body.as_ref());
        body.is_some_and(|body| body.packed)
            || self.type_alignment(ty) < self.env.layouts.of(ty).map(|layout| layout.align)
    }

    fn is_pointer(&self, ty: TypeId) -> bool {
        matches!(self.env.context[ty], Type::Pointer { .. })
    }

    fn pointee(&self, pointer: TypeId) -> TypeId {
        self.env.context.types.pointee(pointer).unwrap_or(TypeId::VOID)
    }
}
