//! The size and alignment of every type of a module, computed once and without recursion.

use super::stated::{PLAIN_LAYOUTS, Stated};
use super::{Layout, Target, problems};
use crate::ir::{AddressSpace, Context, Module, RecordId, RecordKind, Type, TypeId, Types};
use crate::support::diag::{Code, Diagnostic};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RecordLayout {
    pub size: u64,
    /// What the members imply. This places the record inside others, since the front end has
    /// written whatever packing or padding its source alignment called for.
    pub align: u64,
    /// The source's `alignof` where the module's `cir.record_layouts` states it, else `align`.
    pub source_align: u64,
    pub stated: Stated,
    /// One for each member.
    pub offsets: Vec<u64>,
    /// The member that stands for a union in LLVM: the most aligned, then largest, then first.
    pub storage_member: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct Layouts {
    types: Vec<Option<Layout>>,
    records: Vec<Option<RecordLayout>>,
    inner_first: Vec<TypeId>,
}

/// Why a type has no layout.
enum Unsized {
    /// By its nature, or through a part that is reported on its own.
    Quietly,
    TooLarge,
}

impl Layouts {
    /// Also reports by-value cycles, members that have no size and types that are too large.
    pub fn compute(module: &Module, target: &Target) -> (Self, Vec<Diagnostic>) {
        let context = &module.context;
        let (mut layouts, mut problems) = Self::of_types(context, target);
        let stated = ["cir.record_layouts", PLAIN_LAYOUTS].map(|it| module.attribute(it));
        for (name, layout) in stated.into_iter().flatten().flat_map(|it| it.entries()) {
            let stated = Stated::read(layout).unwrap_or_else(|why| {
                let span = module.attributes().map(|(_, span)| span).unwrap_or_default();
                let message =
                    format!("malformed layout of `{name}` in `cir.record_layouts`: {why}");
                problems.push(Diagnostic::new(Code::InvalidAttribute, span, message));
                Stated::default()
            });
            for kind in [RecordKind::Struct, RecordKind::Union] {
                let id = context.find_name(name).and_then(|it| context.types.find_record(it, kind));
                if let Some(layout) = id.and_then(|id| layouts.records[id.index()].as_mut()) {
                    layout.source_align = stated.align.unwrap_or(layout.align);
                    layout.stated = stated;
                }
            }
        }
        (layouts, problems)
    }

    /// As [`Layouts::compute`], for types that belong to no module.
    pub fn of_types(context: &Context, target: &Target) -> (Self, Vec<Diagnostic>) {
        let (inner_first, mut found) = order_by_containment(context);
        let mut layouts = Self {
            types: vec![None; context.types.len()],
            records: vec![None; context.types.records().len()],
            inner_first: Vec::new(),
        };
        let mut too_large = Vec::new();
        for &ty in &inner_first {
            match layouts.lay_out(context, target, ty) {
                Ok(layout) if layout.size <= target.max_size() => {
                    layouts.types[ty.index()] = Some(layout);
                }
                Ok(_) | Err(Unsized::TooLarge) => too_large.push(ty),
                Err(Unsized::Quietly) => {}
            }
        }
        layouts.inner_first = inner_first;
        found.extend(problems::unsized_members(context));
        found.extend(problems::too_large(context, target, &too_large));
        (layouts, found)
    }

    /// Lays out a type that is newer than `self`, for a reader that needs sizes as it builds types.
    /// What the type holds by value must have been laid out.
    pub fn add(&mut self, context: &Context, target: &Target, ty: TypeId) -> Option<Layout> {
        self.types.resize(context.types.len(), None);
        self.records.resize(context.types.records().len(), None);
        let layout = self.lay_out(context, target, ty).ok();
        self.types[ty.index()] = layout.filter(|layout| layout.size <= target.max_size());
        self.types[ty.index()]
    }

    /// `None` for a type that has no size, is incomplete or is unknown, or that holds such a type.
    pub fn of(&self, ty: TypeId) -> Option<Layout> {
        *self.types.get(ty.index())?
    }

    pub fn record(&self, id: RecordId) -> Option<&RecordLayout> {
        self.records.get(id.index())?.as_ref()
    }

    /// How many bits a member has for bit-fields. An integer such as `i24` has only its own bytes,
    /// and not the padding after them.
    pub fn unit_bits(&self, types: &Types, member: TypeId) -> u64 {
        match types.storage(member).and_then(|storage| types.int_bits(storage)) {
            Some(bits) => u64::from(bits).next_multiple_of(8),
            None => self.of(member).map_or(0, |layout| layout.size * 8),
        }
    }

    /// Every type, each after those that it holds by value.
    pub fn inner_first(&self) -> &[TypeId] {
        &self.inner_first
    }

    fn part(&self, ty: TypeId) -> Result<Layout, Unsized> {
        self.of(ty).ok_or(Unsized::Quietly)
    }

    fn lay_out(
        &mut self,
        context: &Context,
        target: &Target,
        ty: TypeId,
    ) -> Result<Layout, Unsized> {
        let repeat = |Layout { size, align }, count: u64| {
            Ok(Layout { size: size.checked_mul(count).ok_or(Unsized::TooLarge)?, align })
        };
        let offset_type = || target.llvm.int(target.pointer_bits(0).into());
        Ok(match context[ty] {
            Type::Bool => target.llvm.int(8),
            Type::Int { bits, bit_precise: true, .. } => target.bit_precise_int(bits),
            Type::Int { bits, .. } => target.llvm.int(bits.into()),
            Type::Float(format) | Type::LongDouble(format) => {
                target.llvm.float(format.bits().into())
            }
            Type::Pointer { space: AddressSpace::Target(space), .. } => target.llvm.pointer(space),
            Type::Pointer { .. } | Type::VPtr => target.llvm.pointer(0),
            Type::Array { element, length } => repeat(self.part(element)?, length)?,
            Type::Complex(element) => repeat(self.part(element)?, 2)?,
            Type::Vector { element, length } => {
                let lane = if element == TypeId::BOOL { 1 } else { self.part(element)?.size * 8 };
                let bits = lane.checked_mul(length).filter(|bits| *bits <= 1 << 62);
                target.vector(bits.ok_or(Unsized::TooLarge)?)
            }
            Type::Bitfield { storage: Some(storage), .. } => self.part(storage)?,
            Type::Bitfield { storage: None, .. } => Layout::EMPTY,
            Type::DataMember { .. } => offset_type(),
            Type::Method { .. } => repeat(offset_type(), 2)?,
            Type::Record(id) => {
                let record = self.lay_out_record(context, target, id)?;
                let layout = Layout { size: record.size, align: record.align };
                self.records[id.index()] = Some(record);
                layout
            }
            Type::Void
            | Type::ScalableVector { .. }
            | Type::Function(_)
            | Type::Token(_)
            | Type::Unknown(_)
            | Type::Undetermined => return Err(Unsized::Quietly),
        })
    }

    fn lay_out_record(
        &self,
        context: &Context,
        target: &Target,
        id: RecordId,
    ) -> Result<RecordLayout, Unsized> {
        let body = context[id].body.as_ref().ok_or(Unsized::Quietly)?;
        let is_union = context[id].kind == RecordKind::Union;
        let mut offsets = Vec::with_capacity(body.members.len());
        let mut storage: Option<(usize, Layout)> = None;
        let mut end = 0u64;
        let mut align = if body.packed { 1 } else { target.llvm.aggregate_align() };
        for (index, member) in body.members.iter().enumerate() {
            let own = self.part(member.ty)?;
            let member_align = if body.packed { 1 } else { own.align };
            let offset = if is_union { 0 } else { end.next_multiple_of(member_align) };
            offsets.push(offset);
            end = end.max(offset + own.size);
            align = align.max(member_align);
            if end > target.max_size() {
                return Err(Unsized::TooLarge);
            }
            let better = storage.is_none_or(|(_, it)| (own.align, own.size) > (it.align, it.size));
            if is_union && better && context.types.storage(member.ty).is_some() {
                storage = Some((index, own));
            }
        }
        if let Some(padding) = body.union_padding {
            end = end.max(storage.map_or(0, |(_, it)| it.size) + self.part(padding)?.size);
        }
        let size = end.next_multiple_of(align);
        if size > target.max_size() {
            return Err(Unsized::TooLarge);
        }
        let storage_member = storage.map(|(index, _)| index);
        Ok(RecordLayout {
            size,
            align,
            source_align: align,
            stated: Stated::default(),
            offsets,
            storage_member,
        })
    }
}

/// The `index`th type that `ty` holds by value.
fn held(context: &Context, ty: TypeId, index: usize) -> Option<TypeId> {
    match context[ty] {
        Type::Record(id) => {
            let body = context[id].body.as_ref()?;
            let padding = body.union_padding.filter(|_| index == body.members.len());
            body.members.get(index).map(|member| member.ty).or(padding)
        }
        _ if index > 0 => None,
        Type::Bitfield { storage, .. } => storage,
        _ => context.types.element(ty),
    }
}

/// Every type after those it holds, and an error for each cycle that makes that impossible.
fn order_by_containment(context: &Context) -> (Vec<TypeId>, Vec<Diagnostic>) {
    #[derive(Clone, Copy)]
    enum Visit {
        NotYet,
        AtDepth(usize),
        Done,
    }
    let mut visits = vec![Visit::NotYet; context.types.len()];
    let mut order = Vec::with_capacity(visits.len());
    let mut cycles = Vec::new();
    // Each type on the path, with the index of the part being visited.
    let mut path: Vec<(TypeId, usize)> = Vec::new();
    for root in context.types_in_order() {
        if let Visit::NotYet = visits[root.index()] {
            visits[root.index()] = Visit::AtDepth(0);
            path.push((root, 0));
        }
        while let Some((ty, index)) = path.last_mut() {
            let finished = match held(context, *ty, *index).map(|it| (it, visits[it.index()])) {
                None => path.len() - 1,
                Some((_, Visit::Done)) => {
                    *index += 1;
                    continue;
                }
                Some((part, Visit::NotYet)) => {
                    visits[part.index()] = Visit::AtDepth(path.len());
                    path.push((part, 0));
                    continue;
                }
                // Dropping the whole cycle puts each type in one report at most.
                Some((_, Visit::AtDepth(depth))) => {
                    cycles.push(problems::cycle(context, &path[depth..]));
                    depth
                }
            };
            for (ty, _) in path.drain(finished..) {
                visits[ty.index()] = Visit::Done;
                order.push(ty);
            }
        }
    }
    (order, cycles)
}
