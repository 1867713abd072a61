//! What each pointer of a function points to: a debug type to start from, and a distance into it.

use super::code::{Binding, Gep, Op, Operand, read_expression};
use super::cutter::span_in;
use super::keys::Key;
use super::metadata::{Metadata, Node};
use super::tracer::{Extent, Stepped, Tracer, View, Views};
use crate::ir::{RecordId, Type, TypeId};
use crate::query::{Hit, Moved, Probe, Step, Stride, Strides, prefer};
use crate::support::diag::Result;
use crate::support::limits::recurse;

const MOST_VIEWS: usize = 8;
const MOST_STRIDES: usize = 32;
const MOST_INDEXED: usize = 16;

impl View {
    pub fn new(root: TypeId, extent: Extent) -> Self {
        let (strides, indexed) = Default::default();
        Self {
            root,
            extent,
            stepped: Stepped::No,
            offset: 0,
            strides,
            is_loose: false,
            indexed,
            is_literal: true,
            variable: None,
        }
    }

    fn note_indexed(&mut self, ty: TypeId) {
        if self.indexed.len() == MOST_INDEXED {
            self.indexed.remove(0);
        }
        self.indexed.push(ty);
    }

    fn add_stride(&mut self, stride: Stride) {
        if stride.bytes != 0 && !self.strides.contains(&stride) {
            self.strides.push(stride);
        }
    }
}

impl<'a> Tracer<'a, '_> {
    pub fn views(&mut self, pointer: Operand<'a>) -> Result<Views> {
        match pointer {
            Operand::Global(name) => self.of_symbol(name, Self::of_global),
            Operand::Gep(index) => recurse(|| self.of_gep(&self.body.constant_geps[index])),
            Operand::Local(name) => {
                if let Some(views) = self.known.get(name) {
                    return Ok(views.clone());
                }
                // A loop that leads back here sees only what variables say of this value.
                let declared = self.declared(name)?;
                self.known.insert(name, declared.clone());
                let mut views = recurse(|| self.computed(pointer))?;
                for view in declared {
                    if !views.contains(&view) {
                        views.push(view);
                    }
                }
                prefer(&mut views, |view| self.record_of(view).is_some());
                if views.len() > MOST_VIEWS {
                    views.clear();
                }
                self.known.insert(name, views.clone());
                Ok(views)
            }
            _ => Ok(Views::new()),
        }
    }

    pub fn record_of(&self, view: &View) -> Option<RecordId> {
        self.file.resolver.context.types.as_record(view.root)
    }

    fn type_of(&self, node: Option<Node>) -> Option<TypeId> {
        self.file.types.of_node[node?.file()].get(node?.id).copied()
    }

    /// The memory of a variable, from `offset` on.
    fn of_variable(
        &self,
        metadata: &Metadata,
        variable: &str,
        offset: u64,
    ) -> Result<Option<View>> {
        let ty = metadata.get_or_null(metadata.field(variable, Key::Type)?.unwrap_or("null"))?;
        let name = metadata.field(variable, Key::Name)?.zip(ty.map(Node::file));
        let name =
            name.map(|(name, file)| (file, span_in(self.file.units[file].outline.source, name)));
        Ok(self.type_of(ty).map(|ty| {
            let root = self.file.resolver.context.types.innermost(ty);
            let view = View::new(root, if root == ty { Extent::Single } else { Extent::Array });
            View { offset: offset.into(), variable: name, ..view }
        }))
    }

    /// What a pointer of this debug type points to.
    fn of_pointee(&self, pointer: TypeId) -> Option<View> {
        let context = self.file.resolver.context;
        let pointee = context.types.pointee(pointer).filter(|pointee| *pointee != TypeId::VOID)?;
        Some(View::new(context.types.innermost(pointee), Extent::Unknown))
    }

    /// What the pointers that `hits` are point to. They lie in the memory that `from` views.
    fn of_pointers<'h>(&self, hits: impl Iterator<Item = (&'h View, &'h Hit)>) -> Views {
        let (context, mut views) = (self.file.resolver.context, Views::new());
        for (from, hit) in hits.filter(|(_, hit)| hit.inside == 0 && !self.is_undescribed(hit)) {
            let Some(view) = self.of_pointee(hit.ty) else { continue };
            // A variable has this file's own type, but a member may have another file's.
            let is_own = from.variable.is_some() && self.record_of(from).is_none();
            let meant = self
                .record_of(&view)
                .filter(|_| !is_own)
                .and_then(|id| self.file.catalogue.meanings(id));
            let roots = meant.into_iter().flatten().map(|id| context[*id].ty);
            for root in roots.chain(meant.is_none().then_some(view.root)) {
                let view = View { root, ..view.clone() };
                if !views.contains(&view) && views.len() <= MOST_VIEWS {
                    views.push(view);
                }
            }
        }
        views
    }

    /// What `read` makes of a symbol's debug info: this file's, or else what the others agree on.
    fn of_symbol(
        &self,
        name: &str,
        read: fn(&Self, &Metadata, &[&str]) -> Result<Views>,
    ) -> Result<Views> {
        let Some(symbol) = self.file.symbols.get(name) else { return Ok(Views::new()) };
        if !symbol.debug.is_empty() || symbol.is_private || !self.borrows {
            return read(self, &self.file.unit.metadata, &symbol.debug);
        }
        // A mistake in another file is reported if that file's own code needs the node.
        let others = self.file.exports.get(name).into_iter().flatten().take(MOST_VIEWS);
        let mut others = others.map(|(file, debug)| {
            read(self, &self.file.units[*file].metadata, debug).unwrap_or_default()
        });
        let first = others.next().unwrap_or_default();
        let agree =
            others.all(|other| other.iter().map(|it| it.root).eq(first.iter().map(|it| it.root)));
        Ok(if agree { first } else { Views::new() })
    }

    fn of_global(&self, metadata: &Metadata, debug: &[&str]) -> Result<Views> {
        let mut views = Views::new();
        for reference in debug.iter().take(MOST_VIEWS) {
            let node = metadata.get(reference)?;
            let operations = node.text(Key::Expr).and_then(|it| it.split(['(', ')']).nth(1));
            if let (Some(variable), Some((false, offset))) =
                (node.text(Key::Var), operations.and_then(read_expression))
            {
                let view = self.of_variable(metadata, variable, offset)?;
                views.extend(view.map(|view| View { is_literal: false, ..view }));
            }
        }
        Ok(views)
    }

    fn declared(&self, name: &str) -> Result<Views> {
        let mut views = Views::new();
        for &Binding { variable, is_address, offset } in
            self.body.bindings.get(name).into_iter().flatten()
        {
            let Some(memory) = self.of_variable(&self.file.unit.metadata, variable, offset)? else {
                continue;
            };
            if is_address {
                views.push(memory);
            } else {
                let (probe, _) = self.probe(&memory, Moved::FIRST_BYTE);
                let hits = self.file.resolver.leaves(memory.root, &probe).hits;
                views.extend(self.of_pointers(hits.iter().map(|hit| (&memory, hit))));
            }
        }
        Ok(views)
    }

    fn computed(&mut self, pointer: Operand<'a>) -> Result<Views> {
        let Some(op) = self.body.defining_op(pointer) else { return Ok(Views::new()) };
        Ok(match op {
            Op::Gep(gep) => self.of_gep(gep)?,
            Op::Cast { value, .. } => self.views(*value)?,
            Op::Transfer(load) => {
                let readings = self.readings(load, self.value(load, None))?;
                self.of_pointers(
                    readings.iter().flat_map(|it| it.hits.iter().map(|hit| (&it.view, hit))),
                )
            }
            Op::Choice(options) => self.of_choice(pointer, options)?,
            Op::Alloca(_) if self.is_variable(pointer) => Views::new(),
            // A temporary of the compiler's.
            Op::Alloca(ty) => match self.machine.context.types.is_aggregate(*ty) {
                true => self.of_struct_type(*ty, Extent::Single).into_iter().collect(),
                false => vec![View::new(TypeId::U8, Extent::Array)],
            },
            Op::Other { callee: Some(callee), argument, .. } => match argument {
                Some(global) if callee.starts_with("@llvm.threadlocal.address") => {
                    self.of_symbol(global, Self::of_global)?
                }
                _ => self.of_symbol(callee, Self::of_result)?,
            },
            _ => Views::new(),
        })
    }

    fn is_variable(&self, pointer: Operand) -> bool {
        let Operand::Local(name) = pointer else { return false };
        self.body.bindings.get(name).is_some_and(|all| all.iter().any(|it| it.is_address))
    }

    fn of_struct_type(&self, ty: TypeId, extent: Extent) -> Option<View> {
        let id = self.file.catalogue.of_type(ty, self.machine)?;
        Some(View::new(self.file.resolver.context[id].ty, extent))
    }

    fn of_result(&self, metadata: &Metadata, debug: &[&str]) -> Result<Views> {
        let Some(subprogram) = debug.first() else { return Ok(Views::new()) };
        let Some(signature) = metadata.get(subprogram)?.link(Key::Type)? else {
            return Ok(Views::new());
        };
        let result = metadata.get_or_null(signature.list(Key::Types)?.next().unwrap_or("null"))?;
        Ok(self.type_of(result).and_then(|ty| self.of_pointee(ty)).into_iter().collect())
    }

    /// The views that all the options share.
    fn of_choice(&mut self, choice: Operand<'a>, options: &[Operand<'a>]) -> Result<Views> {
        let mut shared: Option<Views> = None;
        let mut walked = Strides::new();
        for &option in options.iter().filter(|it| **it != Operand::Nothing && **it != choice) {
            if let Some(bytes) = self.loop_stride(choice, option) {
                walked.push(Stride { bytes, array_size: None });
                continue;
            }
            let views = self.views(option)?;
            let same = |view: &View| {
                let other =
                    views.iter().find(|it| (it.root, it.offset) == (view.root, view.offset))?;
                let mut view = view.clone();
                other.strides.iter().for_each(|stride| view.add_stride(*stride));
                view.is_loose |= other.is_loose;
                view.stepped = view.stepped.max(other.stepped);
                view.indexed.retain(|ty| other.indexed.contains(ty));
                view.variable = view.variable.filter(|_| view.variable == other.variable);
                view.extent =
                    if view.extent == other.extent { view.extent } else { Extent::Unknown };
                Some(view).filter(|view| view.strides.len() <= MOST_STRIDES)
            };
            shared = Some(match shared {
                Some(shared) => shared.iter().filter_map(same).collect(),
                None => views,
            });
        }
        let mut views = shared.filter(|_| walked.len() <= MOST_STRIDES).unwrap_or_default();
        for view in &mut views {
            walked.iter().for_each(|stride| view.add_stride(*stride));
        }
        Ok(views)
    }

    /// How far `next` is ahead of `pointer`, if it is that pointer stepped forward by a constant.
    fn loop_stride(&self, pointer: Operand, next: Operand) -> Option<u64> {
        let Op::Gep(gep) = self.body.defining_op(next)? else { return None };
        let &[Operand::Int(count)] = &gep.indices[..] else { return None };
        let each = self.machine.size(gep.source).filter(|_| gep.base == pointer)?;
        each.checked_mul(count.try_into().ok()?)
    }

    fn of_gep(&mut self, gep: &'a Gep<'a>) -> Result<Views> {
        let mut views = self.views(gep.base)?;
        let machine = self.machine;
        let mut ty = gep.source;
        for (position, &index) in gep.indices.iter().enumerate() {
            let container = ty;
            let record = machine.context.types.as_record(ty).filter(|_| position > 0);
            if let (Some(id), Operand::Int(field)) = (record, index) {
                let field = usize::try_from(field).unwrap_or(usize::MAX);
                let offset = machine.layouts.record(id).and_then(|it| it.offsets.get(field));
                let (Some(offset), Some(body)) = (offset, &machine.context[id].body) else {
                    return Ok(Views::new());
                };
                self.enter_struct(&mut views, container);
                views.iter_mut().for_each(|view| view.offset += i128::from(*offset));
                ty = body.members[field].ty;
                continue;
            }
            let element = if position == 0 { Some(ty) } else { machine.context.types.element(ty) };
            let Some((element, each)) = element.and_then(|it| Some((it, machine.size(it)?))) else {
                return Ok(Views::new());
            };
            ty = element;
            let array = (position > 0).then_some(container);
            views.retain_mut(|view| self.index(view, array, (element, each), index).is_some());
        }
        for view in &mut views {
            view.is_loose |= !gep.in_bounds;
        }
        Ok(views)
    }

    /// A field of the struct type `ty` is about to be selected. A view that has no such record
    /// here has been cast away, and then the type itself says what is pointed to.
    fn enter_struct(&self, views: &mut Views, ty: TypeId) {
        if self.machine.class_name(ty).is_none() {
            return;
        }
        let fits = |id| self.file.catalogue.fits_type(id, ty, self.machine);
        views.retain_mut(|view| {
            let (probe, has_left) = self.probe(view, Moved::FIRST_BYTE);
            let find = |is_loose| {
                let probe = Probe { is_loose, ..probe.clone() };
                let mut hits = self.file.resolver.records_at(view.root, &probe, &fits);
                hits.retain(|hit| !self.is_undescribed(hit));
                hits
            };
            let is_past = view.offset >= self.file.resolver.size_of(view.root).into();
            if is_past && self.may_overrun(view) {
                return true;
            }
            let hits = Some(find(false))
                .filter(|it| !it.is_empty() || !view.is_loose)
                .unwrap_or_else(|| find(true));
            // The record's own type shows that one lies here, as does that of a union's member or
            // a base, if the step was by the record's type.
            let is_taken = |step: &Step| {
                !self.has_gep(step) || view.indexed.iter().any(|ty| self.is_step_in(step, *ty))
            };
            let is_shown = hits.iter().any(|hit| {
                hit.steps.is_empty()
                    || (view.stepped != Stepped::No && hit.steps.iter().all(is_taken))
            });
            if is_shown {
                view.stepped = Stepped::No;
                view.offset = if has_left { probe.offset } else { view.offset };
            }
            is_shown
                || (!hits.is_empty()
                    && !has_left
                    && (self.is_optimised || view.stepped == Stepped::No))
        });
        if views.is_empty() {
            views.extend(self.of_struct_type(ty, Extent::Unknown));
        }
        if !self.is_optimised {
            views.iter_mut().for_each(|view| view.note_indexed(ty));
        }
    }

    /// Older optimisers reach into a trailing array by indexing records past the root.
    fn may_overrun(&self, view: &View) -> bool {
        self.is_optimised && self.trailing_length(view.root).is_some_and(|length| length <= 1)
    }

    /// Moves a view by `index` elements. `None` if that is too far to follow.
    fn index(
        &self,
        view: &mut View,
        array: Option<TypeId>,
        (element, each): (TypeId, u64),
        index: Operand,
    ) -> Option<()> {
        let context = &self.machine.context;
        let is_root =
            |id| self.file.catalogue.fits_type(id, context.types.innermost(element), self.machine);
        let is_at_root = view.offset == 0 && view.strides.is_empty();
        let may_be_array = view.extent != Extent::Single && !self.may_overrun(view);
        if is_at_root && may_be_array && self.record_of(view).is_some_and(is_root) {
            view.stepped = view.stepped.max(match index {
                _ if view.extent == Extent::Array => Stepped::No,
                Operand::Int(0) => Stepped::No,
                Operand::Int(_) => Stepped::ByAConstant,
                _ => Stepped::AtRunTime,
            });
            return Some(());
        }
        if let Operand::Int(count) = index {
            view.is_loose |= count < 0;
            view.offset +=
                count.checked_mul(each.into()).filter(|it| i64::try_from(*it).is_ok())?;
        } else if self.is_optimised && self.is_choice_of_constants(index) {
            // Accesses to different members were merged, and this is no index into an array.
            return None;
        } else {
            let bytes = each.checked_mul(self.factor(index)).unwrap_or(each);
            let array_size =
                array.filter(|_| !self.is_optimised).and_then(|it| self.machine.size(it));
            view.add_stride(Stride { bytes, array_size });
        }
        // The optimiser may swap one constant step for any other of the same length.
        if !self.is_optimised || !matches!(index, Operand::Int(_)) {
            let is_telling = match context[element] {
                Type::Array { element, .. } => context.types.int_bits(element) != Some(8),
                _ => self.machine.class_name(element).is_some(),
            };
            array
                .or(is_telling.then_some(element))
                .into_iter()
                .for_each(|ty| view.note_indexed(ty));
        }
        (view.strides.len() <= MOST_STRIDES).then_some(())
    }

    fn is_choice_of_constants(&self, index: Operand) -> bool {
        let Some(Op::Choice(options)) = self.body.defining_op(index) else { return false };
        options.iter().all(|option| matches!(option, Operand::Int(_)))
    }

    /// A number that a run-time index is a multiple of.
    fn factor(&self, mut index: Operand<'a>) -> u64 {
        let mut factor = 1u64;
        for _ in 0..4 {
            let (operand, by) = match self.body.defining_op(index) {
                Some(&Op::Cast { kind: "sext" | "zext", value, .. }) => (value, 1),
                Some(&Op::Arithmetic { operator, left, right: Operand::Int(by), .. }) => {
                    match (operator, by) {
                        ("mul", 1..0x1_0000_0000) => (left, by as u64),
                        ("shl", 0..32) => (left, 1 << by),
                        _ => break,
                    }
                }
                _ => break,
            };
            (index, factor) = (operand, factor.checked_mul(by).unwrap_or(factor));
        }
        factor
    }

    /// What is moved at a view, within one element of the root's array. Also says whether a constant
    /// has taken the pointer out of its record, when nothing says that there is such an array.
    pub fn probe(&self, view: &View, moved: Moved) -> (Probe, bool) {
        let resolver = self.file.resolver;
        let is_stepped = view.stepped == Stepped::ByAConstant;
        let mut probe = Probe { strides: view.strides.clone(), ..moved.probe(view.offset) };
        let each = resolver.size_of(view.root);
        let tail = self.trailing_length(view.root);
        if each == 0 || view.extent == Extent::Single || tail == Some(0) {
            return (probe, is_stepped);
        }
        let is_record = self.record_of(view).is_some();
        probe.strides.retain(|stride| {
            let is_inner = is_record && stride.array_size.is_some_and(|size| size <= each);
            is_inner || !stride.bytes.is_multiple_of(each)
        });
        probe.offset = view.offset.rem_euclid(each.into());
        // In `b[i - 1]`, the constant part lies one element before an array that starts the record.
        let is_before = view.is_loose
            && probe.strides.iter().any(|it| (-i128::from(it.bytes)..0).contains(&view.offset));
        let may_be_alone = view.extent == Extent::Unknown || tail == Some(1);
        let has_left = probe.offset != view.offset && !is_before;
        (probe, is_record && (is_stepped || (has_left && may_be_alone)))
    }

    /// The length of the array that a record ends in. C lets one of 0 or 1 run past the end.
    fn trailing_length(&self, mut ty: TypeId) -> Option<u64> {
        let resolver = self.file.resolver;
        for _ in 0..4 {
            let id = resolver.context.types.as_record(ty).filter(|_| !resolver.is_union(ty))?;
            ty = resolver.member_type(id, resolver.last_member(id)?);
            if let Type::Array { length, .. } = resolver.context[ty] {
                return Some(length);
            }
        }
        None
    }
}
