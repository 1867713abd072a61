//! The keys of any op, and of functions, globals and calls.

use super::notation::*;

keys! {
    // Of any op.
    /// The name of an op that circlet does not know.
    OP_NAME: Symbol = "op_name";
    /// A dictionary of the attributes that circlet does not know.
    OTHER_ATTRIBUTES: Attribute = "other_attributes";
    /// The same, for those that the generic form has in `<{...}>`.
    OTHER_PROPERTIES: Attribute = "other_properties";
    /// A link to clang's syntax tree.
    AST: Attribute = "ast", Hint;
    /// How the generic form groups operands.
    OPERAND_SEGMENTS: List = "operandSegmentSizes", Spelling;
    /// How the generic form groups the values passed to a list of blocks.
    CASE_SEGMENTS: List = "case_operand_segments" | "operand_segments", Spelling;

    // Of functions and globals.
    /// The name of a function or global, without its `@`.
    SYM_NAME: Symbol = "sym_name";
    SYM_VISIBILITY: SymbolVisibility = "sym_visibility", Hint;
    LINKAGE: Linkage = "linkage";
    GLOBAL_VISIBILITY: Visibility = "global_visibility";
    /// It resolves within its own shared library or program.
    DSO_LOCAL: bool = "dso_local";
    /// Its address means nothing, so equal constants may be merged.
    UNNAMED_ADDR: bool = "unnamed_addr";
    /// The linker keeps one copy of it.
    COMDAT: bool = "comdat";
    /// The name of its comdat, where that is not its own.
    COMDAT_KEY: Text = "comdat_key";
    /// The symbol that it is another name for.
    ALIASEE: Symbol = "aliasee";
    SECTION: Text = "section";
    /// In bytes.
    ALIGNMENT: u64 = "alignment";
    /// What `__attribute__((annotate))` said.
    ANNOTATIONS: List = "annotations", Hint;

    // Of globals.
    /// The type of a global.
    SYM_TYPE: TypeId = "sym_type";
    INITIAL_VALUE: Attribute = "initial_value" as CONSTANT_ATTR;
    /// 2023 initialised a pointer with a bare symbol.
    ADDRESS_OF: Symbol = "address_of", Spelling;
    /// Its `ctor` region is written in the place of an initial value.
    CTOR_AS_VALUE: bool = "= ctor", Spelling;
    /// The global is never written.
    CONSTANT: bool = "constant";
    TLS_MODEL: TlsModel = "tls_model";
    /// The names of a thread-local's wrapper, initialiser and guard.
    TLS_REFS: Attribute = "tls_refs" | "dyn_tls_refs" as DIALECT_ATTR => "tls_wrapper_init";
    STATIC_LOCAL_GUARD: Attribute = "static_local_guard" as DIALECT_ATTR => "static_local_guard", Spelling;
    /// The name of the variable that says whether it has been constructed. With no
    /// [`DYNAMIC_INIT_INFO`], the global is a function's static local.
    DYNAMIC_INIT_GUARD: Attribute = "dynamic_init_guard" as DIALECT_ATTR => "dynamic_init_guard";
    DYNAMIC_INIT_INFO: Attribute = "dynamic_init_info" as DIALECT_ATTR => "dynamic_init_info";
    /// The number of its address space, unless that is 0.
    ADDR_SPACE: u64 = "addr_space";
    /// The language's name for its address space, unless that is the default one.
    LANG_ADDRESS_SPACE: Attribute = "lang_address_space";
    /// Its code depends on the floating-point environment.
    STRICTFP: bool = "strictfp";
    /// Lower numbers are constructed first.
    INIT_PRIORITY: u64 = "init_priority";

    // Of functions.
    FUNCTION_TYPE: TypeId = "function_type", Spelling;
    /// The function is one of clang's builtins.
    IS_BUILTIN_FUNCTION: bool = "builtin", Hint;
    COROUTINE: bool = "coroutine";
    FLATTENED_COROUTINE: bool = "flattened_coroutine";
    LAMBDA: bool = "lambda", Hint;
    /// It was declared without a prototype, so calls may pass anything.
    NO_PROTO: bool = "no_proto";
    /// It is never optimised.
    OPTNONE: bool = "optnone" | "opt_none" | "optimize_none";
    PREFERRED_ALIGNMENT: u64 = "preferred_alignment", Hint;
    /// The function that unwinds its frames.
    PERSONALITY: Symbol = "personality";
    /// Which constructor, destructor, assignment or library function it is.
    FUNC_INFO: Attribute = "func_info" | "cxx_special_member";
    /// A [`FUNC_INFO`] that is written as `special_member<...>`.
    SPECIAL_MEMBER: Attribute = "special_member", Spelling;
    /// The next two are the parts of a [`FUNC_INFO`] that is written as `ctor<!class, kind>`.
    CONSTRUCTED_CLASS: TypeId = "ctor", Spelling;
    CONSTRUCTOR_KIND: Attribute = "ctor_kind", Spelling;
    /// The class of one that is written as `dtor<!class>`.
    DESTROYED_CLASS: TypeId = "dtor", Spelling;
    GLOBAL_CTOR: bool = "global_ctor", Spelling;
    GLOBAL_DTOR: bool = "global_dtor", Spelling;
    /// It runs before `main`, lower numbers first.
    GLOBAL_CTOR_PRIORITY: u64 = "global_ctor_priority";
    /// It runs after `main`, lower numbers last.
    GLOBAL_DTOR_PRIORITY: u64 = "global_dtor_priority";
    /// Its signature has not been lowered to the target's calling convention.
    REQUIRES_CALL_CONV_LOWERING: bool = "requires_call_conv_lowering";
    NORECURSE: bool = "norecurse";
    MUSTPROGRESS: bool = "mustprogress";
    CATCH_COPY_THUNK: bool = "cir.eh.catch_copy_thunk", Hint;
    UWTABLE: UnwindTable = "uwtable";
    FRAME_POINTER: FramePointer = "frame_pointer";
    TARGET_CPU: Text = "cir.target-cpu";
    /// Such as `+avx,-sse4.2`.
    TARGET_FEATURES: Text = "cir.target-features";
    TUNE_CPU: Text = "cir.tune-cpu";

    // Of functions and calls.
    /// A dictionary for each parameter or argument, if any of them has an entry.
    ARG_ATTRS: List = "arg_attrs";
    /// One dictionary, for the result, if it has an entry.
    RES_ATTRS: List = "res_attrs";
    /// The name or number of a calling convention other than C's.
    CALLING_CONV: Attribute = "calling_conv" => "calling_conv";
    INLINE_KIND: InlineKind = "inline_kind";
    SIDE_EFFECT: SideEffect = "side_effect";
    /// A dictionary of what the incubator's `extra(...)` says and circlet does not know.
    EXTRA_ATTRS: Attribute = "extra_attrs";
    /// The source says that it throws nothing.
    NOTHROW: bool = "nothrow";
    /// It cannot unwind.
    NOUNWIND: bool = "nounwind";
    NORETURN: bool = "noreturn";
    WILLRETURN: bool = "willreturn";
    RETURNS_TWICE: bool = "returns_twice";
    COLD: bool = "cold";
    HOT: bool = "hot";
    CONVERGENT: bool = "convergent";
    NODUPLICATE: bool = "noduplicate";
    NOCALLBACK: bool = "nocallback";
    OPTSIZE: bool = "optsize";
    MINSIZE: bool = "minsize";
    /// It is not the library function of its name.
    NOBUILTIN: bool = "nobuiltin";
    /// The library functions that must not be recognised in it.
    NOBUILTINS: Attribute = "nobuiltins";
    ALLOCSIZE: List = "allocsize" as NUMBERS, Hint;
    MEMORY_EFFECTS: Attribute = "memory_effects", Hint;
    /// It keeps every register as it found it.
    NO_CALLER_SAVED_REGISTERS: bool = "no_caller_saved_registers";
    /// It stores the arguments that came in registers, for a debugger.
    SAVE_REG_PARAMS: bool = "save_reg_params";
    /// Which registers it clears before it returns.
    ZERO_CALL_USED_REGS: Text = "zero_call_used_regs";
    /// The function that a trap calls.
    TRAP_FUNC_NAME: Text = "trap_func_name";
    MODULAR_FORMAT: Attribute = "modular_format", Hint;

    // Of calls.
    /// The function that is called. An indirect call has none.
    CALLEE: Symbol = "callee";
    /// The call is of the library function, though its callee is `nobuiltin`.
    BUILTIN: bool = "builtin";
    MUSTTAIL: bool = "musttail";
    /// The incubator's mark of a call that may throw.
    EXCEPTION: bool = "exception", Hint;
}
