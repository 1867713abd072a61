//! What lowering may leave unread. It refuses any other property that it did not ask for.

/// Properties whose loss cannot change behaviour, linking or unwinding, each with the op that it is
/// on, or `*` for any. A test holds spec/lowering.md to this list.
pub const HINTS: &[(&str, &str)] = &[
    // Facts about the source.
    ("*", "annotations"),
    ("*", "ast"),
    ("cir.alloca", "cleanup_dest_slot"),
    ("cir.alloca", "init"),
    ("cir.alloca", "name"),
    ("cir.alloca", "return_slot"),
    ("cir.call", "exception"),
    ("cir.func", "builtin"),
    ("cir.func", "cir.eh.catch_copy_thunk"),
    ("cir.func", "lambda"),
    ("cir.get_member", "member_name"),
    ("cir.get_member", "name"),
    ("cir.load", "isDeref"),
    ("cir.return", "implicit"),
    ("cir.try", "synthetic"),
    ("*", "sym_visibility"),
    // Liberties that an optimiser may take.
    ("*", "allocsize"),
    ("*", "assume_not_null"),
    ("*", "fastmath"),
    ("*", "fastmath_flags"),
    ("*", "loop_hints"),
    ("*", "loop_id"),
    ("*", "memory_effects"),
    ("*", "modular_format"),
    ("*", "tbaa"),
    ("cir.alloca", "constant"),
    ("cir.assume", "bundle_kind"),
    ("cir.func", "preferred_alignment"),
    ("cir.indirect_br", "poison"),
    ("cir.switch", "all_enum_cases_covered"),
];

/// Properties that say again what the op's types, its symbol or its regions say.
const REPEATS: &[(&str, &str)] = &[
    ("cir.alloca", "allocaType"),
    ("cir.construct_catch_param", "kind"),
    ("cir.eh.inflight_exception", "cleanup"),
    ("cir.eh.initiate", "cleanup"),
    ("cir.get_global", "static_local"),
    ("cir.get_global", "tls"),
    ("cir.local_init", "tls"),
    ("cir.try", "cleanup"),
];

/// What the generic form says of how operands are grouped. The parser has used it.
pub const SEGMENTS: &[&str] = &["operandSegmentSizes", "case_operand_segments"];

pub fn may_go_unread(op: &str, property: &str) -> bool {
    let is_it = |it: &(&str, &str)| it.1 == property && (it.0 == op || it.0 == "*");
    HINTS.iter().chain(REPEATS).any(is_it) || SEGMENTS.contains(&property)
}
