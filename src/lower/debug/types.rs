//! CIR's types as a debugger's. Each is described once, so cycles stay cycles.

use std::cell::OnceCell;

use id_arena::Arena;
use rustc_hash::FxHashMap;

use crate::analysis::MemberNames;
use crate::ir::{FloatFormat, Mark, RecordId, Sign, Signature, Type, TypeId};
use crate::llvm::{DebugType, DebugTypeId};
use crate::lower::Env;
use crate::target::Os;

pub struct DebugTypes<'m> {
    env: &'m Env<'m>,
    names: OnceCell<MemberNames<'m>>,
    types: Arena<DebugType, DebugTypeId>,
    known: FxHashMap<TypeId, DebugTypeId>,
    functions: FxHashMap<Vec<Option<DebugTypeId>>, DebugTypeId>,
    integers: FxHashMap<(u64, bool), DebugTypeId>,
    /// Types that have an id but no description yet. A chain of records may be very long.
    pending: Vec<(TypeId, DebugTypeId)>,
}

impl<'m> DebugTypes<'m> {
    pub fn new(env: &'m Env<'m>) -> Self {
        let (names, types, known, functions, integers, pending) = Default::default();
        Self { env, names, types, known, functions, integers, pending }
    }

    /// `None` for `void`, and for the types that have no place in memory.
    pub fn of(&mut self, ty: TypeId) -> Option<DebugTypeId> {
        let context = self.env.context;
        let ty = context.types.storage(ty).filter(|ty| is_described(&context[*ty]))?;
        Some(*self.known.entry(ty).or_insert_with(|| {
            let id = self.types.alloc(DebugType::Function(Vec::new()));
            self.pending.push((ty, id));
            id
        }))
    }

    pub fn function(&mut self, signature: &Signature) -> DebugTypeId {
        let types = self.signature(signature);
        let entry = self.functions.entry(types);
        *entry.or_insert_with_key(|types| self.types.alloc(DebugType::Function(types.clone())))
    }

    pub fn variable_array(&mut self, element: DebugTypeId) -> DebugTypeId {
        self.types.alloc(DebugType::Array { element, count: -1, size: 0, vector: false })
    }

    /// Describes the complete records that nothing has led to, so that one can still cast to them.
    pub fn other_records(&mut self) -> Vec<DebugTypeId> {
        let mut others = Vec::new();
        for (_, record) in self.env.context.types.records().filter(|it| it.1.body.is_some()) {
            self.describe_pending();
            if !self.known.contains_key(&record.ty) {
                others.extend(self.of(record.ty));
            }
        }
        others
    }

    pub fn finish(mut self) -> Arena<DebugType, DebugTypeId> {
        self.describe_pending();
        self.types
    }

    fn describe_pending(&mut self) {
        while let Some((ty, id)) = self.pending.pop() {
            self.types[id] = self.describe(ty);
        }
    }

    /// In bits.
    fn size(&self, ty: TypeId) -> u64 {
        self.env.layouts.of(ty).map_or(0, |layout| layout.size.saturating_mul(8))
    }

    fn describe(&mut self, ty: TypeId) -> DebugType {
        let context = self.env.context;
        let size = self.size(ty);
        let basic = |name: &str, encoding| DebugType::Basic { name: name.into(), size, encoding };
        let array = |element: Option<_>, count: u64, vector| match element {
            Some(element) => {
                DebugType::Array { element, count: count.try_into().unwrap_or(-1), size, vector }
            }
            None => basic("unknown", "DW_ATE_unsigned"),
        };
        match context[ty] {
            Type::Bool => {
                basic(if self.env.module.is_cxx() { "bool" } else { "_Bool" }, "DW_ATE_boolean")
            }
            Type::Int { bits, sign, bit_precise } => {
                self.integer(bits.into(), sign != Sign::Unsigned, bit_precise, size)
            }
            Type::Float(format) => basic(float_name(format), "DW_ATE_float"),
            Type::LongDouble(_) => basic("long double", "DW_ATE_float"),
            Type::Complex(part) if context.types.is_float(part) => {
                basic("complex", "DW_ATE_complex_float")
            }
            Type::Complex(part) => array(self.of(part), 2, false),
            Type::Pointer { pointee, .. } => DebugType::Pointer { pointee: self.of(pointee), size },
            Type::VPtr => DebugType::Pointer { pointee: self.of(TypeId::VOID_POINTER), size },
            Type::Array { element, length } => array(self.of(element), length, false),
            // Lanes narrower than a byte are packed, which DWARF cannot say.
            Type::Vector { element, length }
                if self.size(element).saturating_mul(length) <= size =>
            {
                array(self.of(element), length, true)
            }
            Type::Function(ref signature) => DebugType::Function(self.signature(signature)),
            Type::Record(id) => self.record(id, size),
            // An offset.
            Type::DataMember { .. } => self.integer(size, true, false, size),
            // A function or a vtable offset, and an adjustment.
            Type::Method { .. } => array(self.of(TypeId::VOID_POINTER), 2, false),
            _ => array(self.of(TypeId::U8), size / 8, false),
        }
    }

    fn signature(&mut self, signature: &Signature) -> Vec<Option<DebugTypeId>> {
        let result = self.of(signature.result);
        let params = signature.params.iter().filter_map(|param| self.of(*param)).map(Some);
        [result].into_iter().chain(params).chain(signature.variadic.then_some(None)).collect()
    }

    /// CIR keeps only the width, so the name is the first that C has for it.
    fn integer(&self, bits: u64, signed: bool, bit_precise: bool, size: u64) -> DebugType {
        let target = self.env.target;
        let name = match bits {
            _ if bit_precise => None,
            8 => Some("char"),
            16 => Some("short"),
            32 => Some("int"),
            64 if target.pointer_bits(0) == 64 && target.os != Os::Windows => Some("long"),
            64 => Some("long long"),
            128 => Some("__int128"),
            _ => None,
        };
        let encoding = match (name == Some("char"), signed) {
            (true, true) => "DW_ATE_signed_char",
            (true, false) => "DW_ATE_unsigned_char",
            (false, true) => "DW_ATE_signed",
            (false, false) => "DW_ATE_unsigned",
        };
        let name = name.map_or_else(|| format!("_BitInt({bits})"), str::to_owned);
        DebugType::Basic {
            name: if signed { name } else { format!("unsigned {name}") },
            size,
            encoding,
        }
    }

    /// A nameless record gets a name, since a declaration finds its definition by name.
    fn record(&mut self, id: RecordId, size: u64) -> DebugType {
        let Env { context, layouts, .. } = self.env;
        let record = &context[id];
        let members = record.body.as_ref().zip(layouts.record(id)).map(|(body, layout)| {
            let mut members = Vec::new();
            for (index, (member, offset)) in body.members.iter().zip(&layout.offsets).enumerate() {
                if member.mark != Some(Mark::Pad) {
                    self.member(id, index, member.ty, offset.saturating_mul(8), &mut members);
                }
            }
            members
        });
        let name = record
            .name
            .map_or_else(|| format!("__anon{}", id.index()), |it| context[it].to_owned());
        DebugType::Record { kind: record.kind, name, size, members }
    }

    /// A unit of bit-fields is shown whole, and then each field that some op accesses.
    fn member(
        &mut self,
        record: RecordId,
        index: usize,
        ty: TypeId,
        offset: u64,
        members: &mut Vec<DebugTypeId>,
    ) {
        let (Some(storage), Some(ty)) = (self.env.context.types.storage(ty), self.of(ty)) else {
            return;
        };
        let size = self.size(storage);
        let names = self.names.get_or_init(|| MemberNames::new(self.env.module));
        let fields = names.bitfields(record, index).to_vec();
        let name = names.name(record, index).filter(|_| fields.is_empty());
        let name = name.map_or_else(|| format!("field{index}"), str::to_owned);
        members.push(self.types.alloc(DebugType::Member { name, ty, offset, size, unit: None }));

        let unit_bits = self.env.layouts.unit_bits(&self.env.context.types, storage);
        for field in fields {
            let Some(above) = unit_bits.checked_sub(field.shift.saturating_add(field.width)) else {
                continue;
            };
            let start = if self.env.target.big_endian() { above } else { field.shift };
            let bits = field.width.next_power_of_two().max(32);
            let integer = self.integer(bits, field.signed, false, bits);
            let ty = *self
                .integers
                .entry((bits, field.signed))
                .or_insert_with(|| self.types.alloc(integer));
            let (name, size, unit) = (field.name.to_owned(), field.width, Some(offset));
            let offset = offset.saturating_add(start);
            members.push(self.types.alloc(DebugType::Member { name, ty, offset, size, unit }));
        }
    }
}

pub fn is_described(ty: &Type) -> bool {
    !matches!(ty, Type::Void | Type::Token(_) | Type::Unknown(_) | Type::Undetermined)
}

/// gdb tells formats of one size apart by these names.
fn float_name(format: FloatFormat) -> &'static str {
    match format {
        FloatFormat::Half => "_Float16",
        FloatFormat::BFloat => "__bf16",
        FloatFormat::Single => "float",
        FloatFormat::Double => "double",
        FloatFormat::X87 => "long double",
        FloatFormat::Quad => "__float128",
    }
}
