//! What each era has, where the tags of the templates cannot say it: the keys of dictionaries,
//! enumerators, and the types that an op takes.

use crate::dialect::key;
use crate::dialect::rows::class::points_to_pointer;
use crate::dialect::words::SyncScope;
use crate::ir::{AnyKey, Era, Eras, OpRef, Opcode, PropertyValue, Sign, Type, TypeId};

/// The eras that have a property on a function, and those that have it on a call.
static OF_FUNCTIONS_AND_CALLS: &[(AnyKey, Eras, Eras)] = &[
    (key::ALIGNMENT.any(), Eras::LATEST, Eras::NONE),
    (key::ALLOCSIZE.any(), Eras::SINCE_JUNE, Eras::SINCE_JUNE),
    (key::ARG_ATTRS.any(), Eras::ALL, Eras::SINCE_JUNE),
    (key::AST.any(), Eras::INCUBATOR, Eras::INCUBATOR),
    (key::BUILTIN.any(), Eras::NONE, Eras::SINCE_JUNE),
    (key::CATCH_COPY_THUNK.any(), Eras::SINCE_JUNE, Eras::NONE),
    (key::COLD.any(), Eras::NOT_22, Eras::SINCE_JUNE),
    (key::COMDAT.any(), Eras::NOT_22, Eras::NONE),
    (key::CONVERGENT.any(), Eras::NOT_22, Eras::NOT_22),
    (key::EXCEPTION.any(), Eras::NONE, Eras::INCUBATOR),
    (key::EXTRA_ATTRS.any(), Eras::INCUBATOR, Eras::INCUBATOR),
    (key::FRAME_POINTER.any(), Eras::LATEST, Eras::NONE),
    (key::HOT.any(), Eras::NOT_22, Eras::NOT_22),
    (key::INLINE_KIND.any(), Eras::ALL, Eras::LATEST),
    (key::MEMORY_EFFECTS.any(), Eras::LATEST, Eras::LATEST),
    (key::MINSIZE.any(), Eras::SINCE_JUNE, Eras::SINCE_JUNE),
    (key::MODULAR_FORMAT.any(), Eras::SINCE_JUNE, Eras::SINCE_JUNE),
    (key::MUSTPROGRESS.any(), Eras::LATEST, Eras::NONE),
    (key::MUSTTAIL.any(), Eras::NONE, Eras::SINCE_JUNE),
    (key::NOBUILTIN.any(), Eras::SINCE_JUNE, Eras::SINCE_JUNE),
    (key::NOBUILTINS.any(), Eras::SINCE_JUNE, Eras::SINCE_JUNE),
    (key::NOCALLBACK.any(), Eras::SINCE_JUNE, Eras::SINCE_JUNE),
    (key::NODUPLICATE.any(), Eras::SINCE_JUNE, Eras::SINCE_JUNE),
    (key::NORECURSE.any(), Eras::LATEST, Eras::NONE),
    (key::NORETURN.any(), Eras::SINCE_JUNE, Eras::SINCE_JUNE),
    (key::NOTHROW.any(), Eras::NOT_22, Eras::ALL),
    (key::NOUNWIND.any(), Eras::SINCE_JUNE, Eras::LATEST),
    (key::OPTNONE.any(), Eras::INCUBATOR.or(Eras::LATEST), Eras::NONE),
    (key::OPTSIZE.any(), Eras::SINCE_JUNE, Eras::SINCE_JUNE),
    (key::RES_ATTRS.any(), Eras::ALL, Eras::SINCE_JUNE),
    (key::RETURNS_TWICE.any(), Eras::SINCE_JUNE, Eras::SINCE_JUNE),
    (key::SECTION.any(), Eras::LATEST, Eras::NONE),
    (key::TARGET_CPU.any(), Eras::SINCE_JUNE, Eras::NONE),
    (key::TARGET_FEATURES.any(), Eras::SINCE_JUNE, Eras::NONE),
    (key::TUNE_CPU.any(), Eras::SINCE_JUNE, Eras::NONE),
    (key::UWTABLE.any(), Eras::INCUBATOR.or(Eras::LATEST), Eras::INCUBATOR),
    (key::WILLRETURN.any(), Eras::LATEST, Eras::LATEST),
];

static OF_GLOBALS: &[(AnyKey, Eras)] = &[
    (key::AST.any(), Eras::NOT_22),
    (key::DYNAMIC_INIT_GUARD.any(), Eras::SINCE_JUNE),
    (key::DYNAMIC_INIT_INFO.any(), Eras::LATEST),
    (key::INIT_PRIORITY.any(), Eras::LATEST),
    (key::SECTION.any(), Eras::NOT_22),
    (key::STRICTFP.any(), Eras::LATEST),
    (key::TLS_REFS.any(), Eras::SINCE_JUNE),
];

static OF_OTHER_OPS: &[(AnyKey, Eras)] = &[
    (key::ANNOTATIONS.any(), Eras::INCUBATOR.or(Eras::JUNE)),
    (key::AST.any(), Eras::INCUBATOR),
    (key::ELEMENT_ALIGN.any(), Eras::LATEST),
    (key::FASTMATH.any(), Eras::LATEST),
    (key::FENV.any(), Eras::LATEST),
    (key::IS_LIBRARY.any(), Eras::INCUBATOR),
    (key::LOOP_HINTS.any(), Eras::LATEST),
    (key::LOOP_ID.any(), Eras::LATEST),
    (key::RETURN_SLOT.any(), Eras::LATEST),
];

/// The enumerators that only some eras have.
static WORDS: &[(AnyKey, &[&str], Eras)] = &[
    (key::LINKAGE.any(), &["appending"], Eras::NOT_22),
    (key::PREDICATE.any(), &["one", "uno"], Eras::NOT_22),
    (key::FETCH_KIND.any(), &["xchg"], Eras::INCUBATOR),
    (key::FETCH_KIND.any(), &["uinc_wrap", "udec_wrap"], Eras::SINCE_JUNE),
    (key::FETCH_KIND.any(), &["maximum", "minimum", "maximum_num", "minimum_num"], Eras::LATEST),
    (key::CATCH_KIND.any(), &["reference_to_pointer", "reference_to_record_pointer"], Eras::LATEST),
];

/// Whether the era is not known to lack this property of the op.
pub fn has_property(era: Era, op: OpRef<'_>, key: AnyKey) -> bool {
    let listed = |table: &[(AnyKey, Eras)]| table.iter().find(|it| it.0 == key).map(|it| it.1);
    let row = || OF_FUNCTIONS_AND_CALLS.iter().find(|it| it.0 == key);
    let eras = match op.opcode() {
        Opcode::Func => row().map(|it| it.1),
        Opcode::Call | Opcode::TryCall => row().map(|it| it.2),
        Opcode::Global => listed(OF_GLOBALS),
        _ => listed(OF_OTHER_OPS),
    };
    eras.is_none_or(|it| it.has(era))
}

/// An enumerator of the op's that the era lacks.
pub fn lacking_word(era: Era, op: OpRef<'_>) -> Option<&'static str> {
    op.stored().filter(|(_, it)| it.key.words().is_some()).find_map(|(_, property)| {
        let PropertyValue::Word(word) = property.value(op.store()) else { return None };
        let is_of_gpu =
            property.key == key::SYNC_SCOPE.any() && word != SyncScope::SingleThread.word();
        if is_of_gpu && era < Era::June2026 {
            return Some(word);
        }
        let mut rows = WORDS.iter().filter(|it| it.0 == property.key && it.1.contains(&word));
        rows.next().filter(|it| !it.2.has(era)).map(|_| word)
    })
}

/// The type of the byte that `cir.libc.memset` takes.
pub fn fill_type(era: Era) -> Type {
    let (bits, sign) = if era < Era::June2026 { (32, Sign::Signed) } else { (8, Sign::Unsigned) };
    Type::Int { bits, sign, bit_precise: false }
}

/// Whether the era's op of this name takes and gives such types.
pub fn takes_types(era: Era, op: OpRef<'_>) -> bool {
    let types = &op.context.types;
    let is_int = |ty: TypeId| types.int_bits(types.lane(ty)).is_some();
    let has_width = |older: &[u32]| {
        let bits = types.int_bits(op.operand("input").ty);
        era >= Era::June2026 || bits.is_some_and(|it| older.contains(&it))
    };
    match op.opcode() {
        Opcode::Inc | Opcode::Dec | Opcode::Minus => era < Era::June2026 || is_int(op.result().ty),
        Opcode::GetBitfield
        | Opcode::SetBitfield
        | Opcode::AddOverflow
        | Opcode::SubOverflow
        | Opcode::MulOverflow => {
            era >= Era::June2026
                || op.results().next().is_some_and(|it| is_int(it.ty))
                    && op.operands().all(|it| it.ty != TypeId::BOOL)
        }
        Opcode::Clz | Opcode::Ctz | Opcode::Popcount | Opcode::ByteSwap => has_width(&[16, 32, 64]),
        Opcode::Parity | Opcode::Ffs | Opcode::Clrsb => has_width(&[32, 64]),
        Opcode::Bitreverse | Opcode::Rotate => has_width(&[8, 16, 32, 64]),
        Opcode::Cmp => era != Era::June2026 || op.operand("lhs").ty != TypeId::BOOL,
        Opcode::Copy => era >= Era::June2026 || op.operand("dst").id != op.operand("src").id,
        Opcode::Objsize => era > Era::Incubator || op.has(key::NULLUNKNOWN),
        Opcode::LibcMemset => types[op.operand("src").ty] == fill_type(era),
        Opcode::VtableGetTypeInfo => points_to_pointer(op) == (era < Era::Latest),
        Opcode::VtableAddressPoint => {
            op.operands().len() == 0 && types[op.result().ty] == Type::VPtr
        }
        _ => true,
    }
}
