//! The enumerations that properties hold. Each variant has every spelling that any era gave it.

use crate::ir::Era::{Incubator, Llvm22, Year2024};
use crate::ir::{Eras, Form, Kind, PropertyValue, Store, Words};

/// `Name "mnemonic" default Variant { Variant "spelling" | "older" in eras, ... }`
macro_rules! words {
    ($($(#[$doc:meta])* $name:ident $($mnemonic:literal)? $(default $default:ident)? {
        $($variant:ident $word:literal $(| $older:literal in ($eras:expr))*,)*
    })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $(#[doc = concat!("`", $word, "`")] $variant,)*
        }

        impl $name {
            /// The newest spelling of each variant.
            pub const WORDS: &[&str] = &[$($word,)*];

            /// The variant that some era spells so.
            pub fn from_word(word: &str) -> Option<Self> {
                match word {
                    $($word $(| $older)* => Some(Self::$variant),)*
                    _ => None,
                }
            }

            /// Its newest spelling.
            pub fn word(self) -> &'static str {
                match self { $(Self::$variant => $word,)* }
            }
        }

        impl Kind for $name {
            type Value<'m> = Self;
            type Input<'a> = Self;

            const FORM: Form = Form::Word(&Words {
                mnemonic: [$(Some($mnemonic),)? None][0],
                spellings: &[$(
                    ($word, Self::$variant as u8, Eras::ALL),
                    $(($older, Self::$variant as u8, $eras),)*
                )*],
                default: [$(Some(Self::$default as u8),)? None][0],
            });

            fn read<'m>(_: Store<'m>, bits: u64) -> Option<Self::Value<'m>> {
                [$(Self::$variant,)*].get(bits as usize).copied()
            }

            fn write(variant: Self) -> Option<PropertyValue> {
                Some(PropertyValue::Word(variant.word()))
            }
        }
    )*};
}

words! {
    /// How a symbol links. One that states none is external.
    Linkage "linkage" default External {
        External "external",
        AvailableExternally "available_externally",
        LinkOnce "linkonce",
        LinkOnceOdr "linkonce_odr",
        Weak "weak",
        WeakOdr "weak_odr",
        Internal "internal",
        Private "cir_private",
        ExternWeak "extern_weak",
        Common "common",
        Appending "appending",
    }

    /// Whether MLIR lets other modules name a symbol.
    SymbolVisibility default Public {
        Public "public",
        Private "private",
        Nested "nested",
    }

    /// Whether other shared libraries see a symbol.
    Visibility "visibility" default Default {
        Default "default",
        Hidden "hidden",
        Protected "protected",
    }

    /// How a thread-local is reached.
    TlsModel "tls_model" {
        GeneralDynamic "tls_dyn",
        LocalDynamic "tls_local_dyn",
        InitialExec "tls_init_exec",
        LocalExec "tls_local_exec",
    }

    /// What a function or call asks of an inliner.
    InlineKind "inline" {
        Never "no_inline" | "never" in (Eras::NONE) | "no" in (Eras::NONE),
        Always "always_inline" | "always" in (Eras::NONE),
        Hint "inline_hint" | "hint" in (Eras::NONE),
    }

    /// What a call may do besides giving its result.
    SideEffect "side_effect" default All {
        All "all",
        Pure "pure",
        Const "const",
    }

    /// The unwind tables that a function gets.
    UnwindTable "uwtable" {
        None "none",
        Sync "sync",
        Async "async",
    }

    /// When a function keeps a frame pointer.
    FramePointer "frame_pointer" {
        None "none",
        NonLeaf "non_leaf",
        All "all",
        Reserved "reserved",
        NonLeafNoReserve "non_leaf_no_reserve",
    }

    /// The ordering of an atomic access.
    MemoryOrder "mem_order" {
        Relaxed "relaxed",
        Consume "consume",
        Acquire "acquire",
        Release "release",
        AcquireRelease "acq_rel",
        SequentiallyConsistent "seq_cst",
    }

    /// What an atomic access synchronises with.
    SyncScope "sync_scope" default System {
        System "system",
        SingleThread "single_thread",
        Device "device",
        Workgroup "workgroup",
        Wavefront "wavefront",
        Cluster "cluster",
        HipSingleThread "hip_single_thread",
        HipSystem "hip_system",
        HipAgent "hip_agent",
        HipWorkgroup "hip_workgroup",
        HipWavefront "hip_wavefront",
        HipCluster "hip_cluster",
        OpenClWorkGroup "opencl_work_group",
        OpenClDevice "opencl_device",
        OpenClAllDevices "opencl_all_svm_devices",
        OpenClSubGroup "opencl_sub_group",
    }

    /// The operation of `cir.atomic.fetch`.
    FetchKind "atomic_fetch" {
        Add "add",
        Sub "sub",
        And "and",
        Xor "xor",
        Or "or",
        Nand "nand",
        Max "max",
        Min "min",
        Exchange "xchg",
        IncrementWrap "uinc_wrap",
        DecrementWrap "udec_wrap",
        Maximum "maximum",
        Minimum "minimum",
        MaximumNum "maximum_num",
        MinimumNum "minimum_num",
    }

    /// A comparison.
    Predicate "cmp" {
        Less "lt",
        LessOrEqual "le",
        Greater "gt",
        GreaterOrEqual "ge",
        Equal "eq",
        NotEqual "ne",
        OrderedNotEqual "one" | "fone" in (Eras::since(Year2024).and(Eras::until(Llvm22))),
        Unordered "uno" | "funo" in (Eras::since(Incubator).and(Eras::until(Llvm22))),
    }

    /// A comparison of floats. One that starts with `u` also holds if either is a NaN.
    FloatPredicate "fcmp" {
        False "false",
        OrderedEqual "oeq",
        OrderedGreater "ogt",
        OrderedGreaterOrEqual "oge",
        OrderedLess "olt",
        OrderedLessOrEqual "ole",
        OrderedNotEqual "one",
        Ordered "ord",
        UnorderedOrEqual "ueq",
        UnorderedOrGreater "ugt",
        UnorderedOrGreaterOrEqual "uge",
        UnorderedOrLess "ult",
        UnorderedOrLessOrEqual "ule",
        UnorderedOrNotEqual "une",
        Unordered "uno",
        True "true",
    }

    /// What `cir.cast` converts from and to.
    CastKind "cast" {
        Integral "integral",
        Bitcast "bitcast",
        ArrayToPointer "array_to_ptrdecay",
        Floating "floating",
        IntToBool "int_to_bool",
        PointerToBool "ptr_to_bool",
        FloatToBool "float_to_bool",
        BoolToInt "bool_to_int",
        BoolToFloat "bool_to_float",
        IntToFloat "int_to_float",
        FloatToInt "float_to_int",
        IntToPointer "int_to_ptr",
        PointerToInt "ptr_to_int",
        AddressSpace "address_space",
        MemberPointerToBool "member_ptr_to_bool",
        FloatToComplex "float_to_complex",
        IntToComplex "int_to_complex",
        FloatComplexToReal "float_complex_to_real",
        IntComplexToReal "int_complex_to_real",
        FloatComplexToBool "float_complex_to_bool",
        IntComplexToBool "int_complex_to_bool",
        FloatComplex "float_complex",
        IntComplex "int_complex",
        FloatComplexToIntComplex "float_complex_to_int_complex",
        IntComplexToFloatComplex "int_complex_to_float_complex",
    }

    /// Which values a `cir.case` takes.
    CaseKind "case" {
        Equal "equal",
        AnyOf "anyof",
        Range "range",
        Default "default",
    }

    /// On which ways out a cleanup runs.
    CleanupKind "cleanup" {
        All "all",
        Normal "normal",
        Exception "eh",
    }

    /// Whether `cir.dyn_cast` gives null or throws when it fails.
    DynamicCastKind "dynamic_cast" {
        Pointer "ptr",
        Reference "ref",
    }

    /// How a handler's parameter is made from the thrown object.
    CatchKind "init_catch" {
        Reference "reference",
        Pointer "pointer",
        Scalar "scalar",
        ObjectiveC "objc",
        TrivialCopy "trivial_copy",
        NonTrivialCopy "non_trivial_copy",
        ReferenceToPointer "reference_to_pointer",
        ReferenceToRecordPointer "reference_to_record_pointer",
    }

    /// Which end of a flattened handler a `cir.catch_param` is.
    CatchEdge {
        Begin "begin",
        End "end",
    }

    /// How carefully complex numbers are multiplied and divided.
    ComplexRange "complex_range" {
        Full "full",
        Improved "improved",
        Promoted "promoted",
        Basic "basic",
        None "none",
    }

    /// What the further operands of `cir.assume` say.
    BundleKind "assume_bundle" {
        Align "align",
        SeparateStorage "separate_storage",
        Dereferenceable "dereferenceable",
    }

    /// The syntax of inline assembly.
    AsmFlavor "asm_flavor" {
        Att "x86_att",
        Intel "x86_intel",
    }

    /// Which loop a `cir.loop` of 2023 is.
    LoopKind {
        For "for",
        While "while",
        DoWhile "dowhile",
    }

    /// Which bound the incubator's `cir.objsize` gives.
    SizeKind {
        Min "min",
        Max "max",
    }
}
