//! The keys of control flow, classes and exceptions.

use super::notation::*;

keys! {
    // Of control flow.
    LABEL: Text = "label";
    /// The function and label whose address is taken.
    BLOCK_ADDR_INFO: Attribute = "block_addr_info" | "blockAddrInfo" => "block_addr_info";
    /// Nothing leads to the branch.
    POISON: bool = "poison", Hint;
    /// The source has nothing here: control flows off the end of the function.
    IMPLICIT: bool = "implicit", Hint;
    /// 2023 said so of a `cir.yield` that ends a case.
    FALLTHROUGH: bool = "fallthrough", Spelling;
    LOOP_KIND: LoopKind = "kind", Spelling;
    /// Tells which branches were made from one loop.
    LOOP_ID: Attribute = "loop_id", Hint;
    /// What `#pragma clang loop` said, and whether the loop must make progress.
    LOOP_HINTS: Attribute = "loop_hints" as DIALECT_ATTR => "loop_hint", Hint;
    /// When a loop's cleanup runs.
    LOOP_CLEANUP_KIND: CleanupKind = "cleanup_kind" | "cleanupKind";
    /// When a scope's cleanup runs.
    CLEANUP_KIND: CleanupKind = "cleanupKind";
    ALL_ENUM_CASES_COVERED: bool = "all_enum_cases_covered", Hint;
    /// The kinds and values of a 2023 switch.
    CASES: List = "cases", Spelling;
    CASE_KIND: CaseKind = "kind";
    /// The values of a `cir.case`.
    VALUES: List = "value" as CONSTANTS;
    /// The value for each block of a `cir.switch.flat`.
    CASE_VALUES: List = "caseValues" | "case_values" as CONSTANTS;
    /// It is the C library's `_setjmp`, and not `__builtin_setjmp`.
    IS_LIBRARY: bool = "is_library";
    /// The incubator marked the builtin instead.
    IS_BUILTIN: bool = "is_builtin", Spelling;

    // Of classes.
    /// In bytes, or for a table in entries.
    OFFSET: i64 = "offset";
    ASSUME_NOT_NULL: bool = "assume_not_null", Hint;
    /// The next two, as one attribute.
    ADDRESS_POINT: Attribute = "address_point" as DIALECT_ATTR => "address_point", Spelling;
    /// Which vtable of a group.
    VTABLE_INDEX: u64 = "vtable_index";
    /// Which entry of that vtable.
    ADDRESS_POINT_INDEX: i64 = "address_point_index";
    /// A slot of a vtable, counted from its address point.
    SLOT: i64 = "index";
    DYNAMIC_CAST_KIND: DynamicCastKind = "kind";
    DYN_CAST_INFO: Attribute = "info" as DIALECT_ATTR => "dyn_cast_info";
    /// The vtable holds offsets, not addresses.
    RELATIVE_LAYOUT: bool = "relative_layout";
    DTOR_MAY_THROW: bool = "dtor_may_throw";
    /// The deallocation function.
    DELETE_FN: Symbol = "delete_fn";
    DELETE_PARAMS: Attribute = "delete_params" as DIALECT_ATTR => "usual_delete_params";
    ELEMENT_DTOR: Symbol = "element_dtor";
    ELEMENT_ALIGN: u64 = "element_align";
    /// The static local that is constructed.
    GLOBAL_NAME: Symbol = "globalName";
    /// The global that is destroyed.
    OBJECT: Symbol = "object";
    /// The library function that the op stands for a call of.
    ORIGINAL_FN: Symbol = "original_fn";

    // Of exceptions.
    /// The front end made this `try`.
    SYNTHETIC: bool = "synthetic", Hint;
    /// The incubator's mark of a `cir.resume` that the source asked for. It unwinds as any other.
    RETHROW: bool = "rethrow", Hint;
    /// Says again that there are cleanups to run.
    CLEANUP: bool = "cleanup", Hint;
    /// What each handler takes: a type info, or the word `all`, `unwind`, `filter` or `unexpected`.
    HANDLER_TYPES: List = "handler_types";
    /// What an exception specification lets out.
    PERMITTED_TYPES: List = "permitted_types" as CONSTANTS;
    CATCH_TYPES: List = "catch_types", Spelling;
    DEFAULT_IS_CATCH_ALL: bool = "default_is_catch_all", Spelling;
    /// The size of a thrown object.
    SIZE: u64 = "size";
    /// The type info of a thrown object.
    TYPE_INFO: Symbol = "type_info";
    /// The destructor of a thrown object.
    DTOR: Symbol = "dtor";
    CATCH_EDGE: CatchEdge = "kind";
    CATCH_KIND: CatchKind = "kind";
    COPY_FN: Symbol = "copy_fn";
    CATCH_ALL: bool = "catch_all";
    /// The type infos that a landing pad catches.
    CATCH_TYPE_LIST: List = "catch_type_list" | "sym_type_list" as SYMBOLS;
    /// The landing pad has an exception specification.
    FILTER: bool = "filter";
    FILTER_TYPE_LIST: List = "filter_type_list" as SYMBOLS;
    /// The type info whose number is taken.
    TYPE_SYM: Symbol = "type_sym";
}
