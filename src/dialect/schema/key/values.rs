//! The keys of memory, atomics, computations and builtins.

use super::notation::*;

keys! {
    // Of memory and addresses.
    /// The source's name of a variable or member.
    NAME: Text = "name" | "member_name", Hint;
    /// The global or function whose address is taken.
    SYMBOL: Symbol = "name";
    ALLOCA_TYPE: TypeId = "allocaType", Spelling;
    /// The variable has an initialiser.
    INIT: bool = "init", Hint;
    /// The variable is `const`.
    IS_CONST: bool = "constant", Hint;
    CLEANUP_DEST_SLOT: bool = "cleanup_dest_slot", Hint;
    /// The variable holds the function's result.
    RETURN_SLOT: bool = "return_slot", Hint;
    /// The load stands for a `*` in the source.
    IS_DEREF: bool = "isDeref", Hint;
    IS_VOLATILE: bool = "is_volatile";
    IS_NONTEMPORAL: bool = "is_nontemporal";
    /// The memory never changes.
    INVARIANT: bool = "invariant";
    /// The alias tag of an access.
    TBAA: Attribute = "tbaa", Hint;
    SRC_ALIGNMENT: u64 = "src_alignment";
    DST_ALIGNMENT: u64 = "dst_alignment";
    FILL_ALIGNMENT: u64 = "alignment", Spelling;
    /// A neighbour may live in the record's tail padding.
    SKIP_TAIL_PADDING: bool = "skip_tail_padding";
    /// Says again that the global is thread-local.
    TLS: bool = "tls", Hint;
    /// Says again that the global is a guarded static local.
    STATIC_LOCAL: bool = "static_local", Hint;
    INBOUNDS: bool = "inbounds" | "in_bounds";
    NUSW: bool = "nusw";
    NUW: bool = "nuw";
    /// The index was negated in its narrow type: the step is minus its widened negation.
    NEGATED_STEP: bool = "negated_step";
    /// The index is widened as if its type were signed.
    SIGNED_STEP: bool = "signed_step";
    /// The index is widened by the sign of its type, however it was computed.
    PLAIN_STEP: bool = "plain_step", Spelling;
    /// The position of a member in its record.
    MEMBER_INDEX: u64 = "index_attr" | "member_index" | "index";
    BITFIELD_INFO: Attribute = "bitfield_info" => "bitfield_info";
    /// A number of bytes to copy or fill.
    LEN: u64 = "len";
    /// The ranges of bits that are padding.
    PADDING: List = "padding";

    // Of atomics.
    MEM_ORDER: MemoryOrder = "mem_order";
    SUCC_ORDER: MemoryOrder = "succ_order";
    FAIL_ORDER: MemoryOrder = "fail_order";
    SYNC_SCOPE: SyncScope = "sync_scope";
    FENCE_ORDER: MemoryOrder = "ordering", Spelling;
    FENCE_SCOPE: SyncScope = "syncscope", Spelling;
    FETCH_KIND: FetchKind = "binop";
    /// The result is the value before the operation.
    FETCH_FIRST: bool = "fetch_first";
    /// The exchange may fail for no reason.
    WEAK: bool = "weak";

    // Of computations.
    /// The constant that `cir.const` gives.
    VALUE: Attribute = "value" as CONSTANT_ATTR;
    NO_SIGNED_WRAP: bool = "no_signed_wrap";
    NO_UNSIGNED_WRAP: bool = "no_unsigned_wrap";
    SATURATED: bool = "saturated", Spelling;
    SHIFT_LEFT: bool = "isShiftleft";
    ROTATE_LEFT: bool = "rotateLeft";
    PREDICATE: Predicate = "kind";
    FLOAT_PREDICATE: FloatPredicate = "kind";
    /// How `cir.vec.fcmp` says [`PREDICATE`].
    SPELT_PREDICATE: FloatPredicate = "float_kind", Spelling;
    /// Under an `fenv`, a quiet NaN raises "invalid" too.
    SIGNALING: bool = "signaling";
    /// The results of a three-way comparison.
    CMP3WAY_INFO: Attribute = "info" as DIALECT_ATTR => "cmp3way_info";
    CAST_KIND: CastKind = "kind";
    /// The liberties that the optimiser may take, as a `#cir.fastmath`.
    FASTMATH: Attribute = "fastmath_flags" | "fastmath" as DIALECT_ATTR => "fastmath", Hint;
    /// The same, written as `<fastmath_flags = [...]>`.
    FASTMATH_LIST: Attribute = "<fastmath_flags>" as DIALECT_ATTR => "fastmath_list", Spelling;
    /// The same, written as `fastmath<nnan, ninf>`.
    FASTMATH_WORDS: List = "fastmath_words", Spelling;
    /// The op depends on the floating-point environment.
    FENV: Attribute = "fenv" as DIALECT_ATTR => "fenv";
    /// The result for zero is poison.
    POISON_ZERO: bool = "poison_zero" | "is_zero_poison";
    MIN_IS_POISON: bool = "min_is_poison" | "poison";
    /// The classes that `cir.is_fp_class` tests for, as the mask of `llvm.is.fpclass`.
    FP_CLASSES: u64 = "class_mask";
    FP_CLASS_NAMES: Attribute = "flags" => "fp_class", Spelling;
    MORE_FP_CLASS_NAMES: List = "more_flags" => "fp_class", Spelling;
    /// The lanes that a shuffle takes.
    INDICES: List = "indices" as NUMBERS;
    COMPLEX_RANGE: ComplexRange = "range";
    /// The operands have been widened already.
    PROMOTED: bool = "promoted";

    // Of builtins.
    BUNDLE_KIND: BundleKind = "bundle_kind", Hint;
    /// What `__attribute__((annotate))` or `__builtin_annotation` said.
    ANNOTATION: Attribute = "annotation" as DIALECT_ATTR, Hint;
    LIFETIME_SIZE: i64 = "lifetime_size", Spelling;
    /// How likely the expected value is.
    PROB: Attribute = "prob";
    /// `cir.objsize` gives a lower bound.
    MIN: bool = "min";
    SIZE_KIND: SizeKind = "kind", Spelling;
    /// The size of null is unknown, not zero.
    NULLUNKNOWN: bool = "nullunknown";
    /// The size may be computed at run time.
    DYNAMIC: bool = "dynamic";
    IS_WRITE: bool = "isWrite";
    LOCALITY: u64 = "locality";
    INTRINSIC_NAME: Text = "intrinsic_name";
    ASM_FLAVOR: AsmFlavor = "asm_flavor";
    ASM_STRING: Bytes = "asm_string";
    CONSTRAINTS: Text = "constraints";
    SIDE_EFFECTS: bool = "side_effects";
    /// For each operand of inline assembly, a unit if it may be in memory, else `{}`.
    OPERAND_ATTRS: List = "operand_attrs", Hint;
    /// How many of its operands are outputs, inputs, and both.
    OPERANDS_SEGMENTS: List = "operands_segments", Hint;
    OPERAND_ROLES: List = "operand_roles", Spelling;
}

/// An older name of [`FASTMATH`].
pub const FASTMATH_FLAGS: Key<Attribute> = FASTMATH;
