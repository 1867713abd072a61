//! The LLVM type of each CIR type. In memory, LLVM's own size and field offsets always equal ours:
//! where its rules would differ from C's, the type is made of packed fields and padding.

use id_arena::Arena;
use smallvec::SmallVec;

use super::record_comment::struct_name;
use crate::ir::{AddressSpace, Context, RecordId, RecordKind, Type, TypeId};
use crate::llvm::{Struct, StructBody, StructId, Ty};
use crate::target::{Layout, Layouts, Target};

/// LLVM IR spells a nameless struct out at each use, which nesting makes exponential. One that
/// would show more types than this gets a name.
const MOST_TYPES_IN_LITERAL: u32 = 64;

pub struct TypeMap<'m> {
    context: &'m Context,
    /// By type. An error is the type to blame.
    lowered: Vec<Result<Lowered, TypeId>>,
    /// By record.
    fields: Vec<Fields>,
    structs: Arena<Struct, StructId>,
    /// By struct.
    records: Vec<RecordId>,
}

/// Which field of its struct each member of a record is.
#[derive(Clone)]
enum Fields {
    None,
    /// That of its own number.
    Same,
    ByMember(Box<[Option<u32>]>),
}

#[derive(Clone)]
struct Lowered {
    memory: Ty,
    /// The types of a value and of an access, unless both are `memory`.
    others: Option<Box<[Ty; 2]>>,
    /// The logarithm of what LLVM aligns `memory` to.
    log_align: u8,
    /// How many types the text of `memory` shows.
    weight: u32,
}

impl Lowered {
    fn plain(memory: Ty, align: u64) -> Self {
        Self { memory, others: None, log_align: align.trailing_zeros() as u8, weight: 1 }
    }

    fn value(&self) -> &Ty {
        self.others.as_ref().map_or(&self.memory, |it| &it[0])
    }

    fn access(&self) -> &Ty {
        self.others.as_ref().map_or(&self.memory, |it| &it[1])
    }

    fn align(&self) -> u64 {
        1 << self.log_align
    }
}

impl<'m> TypeMap<'m> {
    pub fn new(context: &'m Context, target: &Target, layouts: &Layouts) -> Self {
        let mut map = Self {
            context,
            lowered: context.types.iter().map(|(ty, _)| Err(ty)).collect(),
            fields: vec![Fields::None; context.types.records().len()],
            structs: Arena::with_capacity(context.types.records().len()),
            records: Vec::with_capacity(context.types.records().len()),
        };
        for &ty in layouts.inner_first() {
            map.lowered[ty.index()] = map.lower(target, layouts, ty);
        }
        map
    }

    /// The type of an SSA value. A bool is `i1`.
    #[inline]
    pub fn value(&self, ty: TypeId) -> Result<Ty, String> {
        match ty {
            TypeId::VOID => Ok(Ty::Void),
            _ => Ok(self.get(ty)?.value().clone()),
        }
    }

    /// The type that a load or store moves. Where it differs from [`TypeMap::value`], both are
    /// integers: a bool or a `_BitInt` is extended, by its sign, to fill its bytes.
    #[inline]
    pub fn access(&self, ty: TypeId) -> Result<Ty, String> {
        Ok(self.get(ty)?.access().clone())
    }

    /// The type of a variable, member or element. It is that of an access, unless LLVM would give
    /// that too much room, as for `i192`; then it is an array of bytes.
    #[inline]
    pub fn memory(&self, ty: TypeId) -> Result<Ty, String> {
        Ok(self.get(ty)?.memory.clone())
    }

    /// `None` for a member that is addressed by its offset, as in a union, or that has no storage.
    pub fn field_index(&self, record: RecordId, member: usize) -> Option<u32> {
        match &self.fields[record.index()] {
            Fields::None => None,
            Fields::Same => Some(member as u32),
            Fields::ByMember(all) => *all.get(member)?,
        }
    }

    /// The fields of a struct that is not opaque.
    pub fn body<'a>(&'a self, ty: &'a Ty) -> Option<&'a StructBody> {
        match ty {
            Ty::Struct(id) => self.structs[*id].body.as_ref(),
            Ty::Literal(body) => Some(body),
            _ => None,
        }
    }

    /// Every record of the module that can be lowered.
    pub fn structs(&self) -> &Arena<Struct, StructId> {
        &self.structs
    }

    pub fn record_of(&self, lowered: StructId) -> RecordId {
        self.records[lowered.index()]
    }

    #[inline]
    fn get(&self, ty: TypeId) -> Result<&Lowered, String> {
        self.part(ty).map_err(|culprit| self.why_not(ty, culprit))
    }

    #[cold]
    fn why_not(&self, ty: TypeId, culprit: TypeId) -> String {
        let why = match self.context[culprit] {
            Type::Unknown(_) => "is a type that circlet does not know",
            Type::Pointer { .. } => "is in an address space that only a GPU target can number",
            Type::Void | Type::Function(_) | Type::Token(_) => "has no size",
            _ => "has no counterpart in LLVM",
        };
        let (ty_name, culprit_name) = (self.context.show(ty), self.context.show(culprit));
        if culprit == ty {
            format!("`{ty_name}` {why}")
        } else {
            format!("`{ty_name}` holds `{culprit_name}`, which {why}")
        }
    }

    fn part(&self, ty: TypeId) -> Result<&Lowered, TypeId> {
        self.lowered[ty.index()].as_ref().map_err(|culprit| *culprit)
    }

    fn lower(&mut self, target: &Target, layouts: &Layouts, ty: TypeId) -> Result<Lowered, TypeId> {
        let llvm = &target.llvm;
        let size = || layouts.of(ty).map(|layout| layout.size).ok_or(ty);
        // `room` is LLVM's layout of `access`.
        let scalar = |value: Ty, access: Ty, room: Layout| {
            let size = size()?;
            let (memory, align) =
                if room.size == size { (access.clone(), room.align) } else { (bytes(size), 1) };
            let others = (value != memory || access != memory).then(|| Box::new([value, access]));
            Ok(Lowered { others, ..Lowered::plain(memory, align) })
        };
        let pair = |half: &Lowered| {
            let both = Ty::tuple([half.memory.clone(), half.memory.clone()]);
            let align = half.align().max(llvm.aggregate_align());
            let fits = *half.value() == half.memory && size()? % align == 0;
            fits.then(|| Lowered::plain(both, align)).ok_or(ty)
        };
        let pointer = |space| Lowered::plain(Ty::Ptr(space), llvm.pointer(space).align);
        let offset_bits = target.pointer_bits(0);
        let offset = || Lowered::plain(Ty::Int(offset_bits), llvm.int(offset_bits.into()).align);
        match self.context[ty] {
            Type::Bool => scalar(Ty::I1, Ty::I8, llvm.int(8)),
            Type::Int { bits, bit_precise, .. } => {
                let stored = if bit_precise { size()? as u32 * 8 } else { bits };
                scalar(Ty::Int(bits), Ty::Int(stored), llvm.int(stored.into()))
            }
            Type::Float(format) | Type::LongDouble(format) => {
                Ok(Lowered::plain(Ty::Float(format), llvm.float(format.bits().into()).align))
            }
            Type::Pointer { space: AddressSpace::Target(space), .. } => Ok(pointer(space)),
            Type::VPtr => Ok(pointer(0)),
            Type::Array { element, length } => {
                let element = self.part(element)?;
                let array = Ty::array(length, element.memory.clone());
                Ok(Lowered { weight: element.weight + 1, ..Lowered::plain(array, element.align()) })
            }
            Type::Vector { element, length } if u32::try_from(length).is_ok_and(|it| it > 0) => {
                let lane = self.part(element)?.value().clone();
                let lane_bits = match lane {
                    Ty::Int(bits) => bits,
                    Ty::Float(format) => format.bits(),
                    Ty::Ptr(space) => target.pointer_bits(space),
                    _ => return Err(ty),
                };
                let vector = Ty::vector(length, lane);
                scalar(vector.clone(), vector, llvm.vector(u64::from(lane_bits) * length))
            }
            // Every target that has one aligns it to 16 bytes at most.
            Type::ScalableVector { element, length } => {
                Ok(Lowered::plain(Ty::scalable(length, self.part(element)?.value().clone()), 16))
            }
            Type::Complex(element) => pair(self.part(element)?),
            Type::DataMember { .. } => Ok(offset()),
            Type::Method { .. } => pair(&offset()),
            Type::Bitfield { storage: Some(storage), .. } => self.part(storage).cloned(),
            Type::Record(id) => self.lower_record(target, layouts, id),
            _ => Err(ty),
        }
    }

    fn lower_record(
        &mut self,
        target: &Target,
        layouts: &Layouts,
        id: RecordId,
    ) -> Result<Lowered, TypeId> {
        let context = self.context;
        let record = &context[id];
        let name = struct_name(context, id);
        let Some(body) = &record.body else {
            return Ok(Lowered::plain(self.add_struct(id, Struct { name, body: None }), 1));
        };
        let stored = (body.members.iter().enumerate())
            .filter_map(|(index, member)| Some((index, context.types.storage(member.ty)?)));
        stored.clone().try_for_each(|(_, ty)| self.part(ty).map(drop))?;
        let layout = layouts.record(id).ok_or(record.ty)?;
        let is_union = record.kind == RecordKind::Union;
        let mut weight = 1u32;
        let mut parts = SmallVec::<[_; 8]>::with_capacity(body.members.len());
        for (index, ty) in stored.filter(|it| !is_union || layout.storage_member == Some(it.0)) {
            let lowered = self.part(ty)?;
            let align = if body.packed { 1 } else { lowered.align() };
            let room = Layout { size: layouts.of(ty).ok_or(ty)?.size, align };
            parts.push((layout.offsets[index], room, (Some(index), lowered.memory.clone())));
            weight = weight.saturating_add(lowered.weight);
        }
        let end = parts.last().map_or(0, |(offset, room, _)| offset + room.size);
        if is_union && end < layout.size {
            let size = layout.size - end;
            parts.push((end, Layout { size, align: 1 }, (None, bytes(size))));
        }

        let least_align = if body.packed { 1 } else { target.llvm.aggregate_align() };
        let natural = natural_align(&parts, least_align, layout.size);
        let parts = parts.into_iter().map(|(offset, room, field)| (offset, room.size, field));
        let fields: SmallVec<[_; 8]> = match natural {
            Some(_) => parts.map(|(.., field)| field).collect(),
            None => with_padding(parts, layout.size, |size| (None, bytes(size))).0.into(),
        };
        let members = fields.iter().map(|(member, _)| *member);
        self.fields[id.index()] = if is_union {
            Fields::None
        } else if members.clone().eq((0..body.members.len()).map(Some)) {
            Fields::Same
        } else {
            let mut indices = vec![None; body.members.len()];
            for (member, field) in members.zip(0..) {
                member.inspect(|member| indices[*member] = Some(field));
            }
            Fields::ByMember(indices.into())
        };
        let body = Some(StructBody {
            fields: fields.into_iter().map(|(_, ty)| ty).collect(),
            packed: body.packed || natural.is_none(),
        });
        // Every other name starts with a kind, so this one is free.
        let name =
            name.or((weight > MOST_TYPES_IN_LITERAL).then(|| format!("anon.{}", id.index())));
        let weight = if name.is_some() { 1 } else { weight };
        let ty = self.add_struct(id, Struct { name, body });
        Ok(Lowered { weight, ..Lowered::plain(ty, natural.unwrap_or(1)) })
    }

    fn add_struct(&mut self, record: RecordId, lowered: Struct) -> Ty {
        self.records.push(record);
        Ty::Struct(self.structs.alloc(lowered))
    }
}

/// Filler of this size.
pub(super) fn bytes(size: u64) -> Ty {
    if size == 1 { Ty::I8 } else { Ty::array(size, Ty::I8) }
}

/// LLVM's alignment of a struct of these parts, if it would give them these offsets and this size.
fn natural_align<T>(parts: &[(u64, Layout, T)], least_align: u64, size: u64) -> Option<u64> {
    let (mut end, mut align) = (0u64, least_align);
    for (offset, room, _) in parts {
        if end.next_multiple_of(room.align) != *offset {
            return None;
        }
        (end, align) = (offset + room.size, align.max(room.align));
    }
    (end.next_multiple_of(align) == size).then_some(align)
}

/// The fields of a packed struct that has each part at its offset and is at least `size` long,
/// and its length. A part is an offset, a size and a field.
pub(super) fn with_padding<T>(
    parts: impl IntoIterator<Item = (u64, u64, T)>,
    size: u64,
    padding: impl Fn(u64) -> T,
) -> (Vec<T>, u64) {
    let mut fields = Vec::new();
    let mut end = 0;
    for (offset, size, field) in parts {
        fields.extend((end < offset).then(|| padding(offset - end)));
        fields.push(field);
        end = offset + size;
    }
    fields.extend((end < size).then(|| padding(size - end)));
    (fields, end.max(size))
}
