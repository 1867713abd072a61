//! The calls into the standard library that upstream's idiom recogniser makes ops of.

use super::call::check_call_of;
use super::prelude::*;

ops! { Library:
    StdFind => OpDef {
        name: "cir.std.find",
        doc: "A call of `std::find`.",
        shape: "(first, last: =first, pattern) -> (result: =first) escaping",
        spellings: &[
            "@incubator,latest cir.std.find(%first : !first, %last : !last, %pattern : !pattern, $original_fn) -> !result {...}",
            "@..2024 cir.std.find($original_fn, %first : !first, %last : !last, %pattern : !pattern) -> !result {...}",
        ],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: check_original,
    },
    StdBegin => OpDef {
        name: "cir.std.begin",
        doc: "A call of a container's `begin`.",
        shape: "(container) -> (result) escaping",
        spellings: &[
            "@incubator cir.std.begin(%container : !container, $original_fn) -> !result {...}",
            "@never cir.std.begin($original_fn, %container : !container) -> !result {...}",
            "@..2024 cir.iterator_begin($original_fn, %container : !container) -> !result {...}",
        ],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: check_original,
    },
    StdEnd => OpDef {
        name: "cir.std.end",
        doc: "A call of a container's `end`.",
        shape: "(container) -> (result) escaping",
        spellings: &[
            "@incubator cir.std.end(%container : !container, $original_fn) -> !result {...}",
            "@never cir.std.end($original_fn, %container : !container) -> !result {...}",
            "@..2024 cir.iterator_end($original_fn, %container : !container) -> !result {...}",
        ],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: check_original,
    },
    StdStrlen => OpDef {
        name: "cir.std.strlen",
        doc: "A call of `strlen`.",
        shape: "(string: pointer) -> (result: int) escaping",
        spellings: &["@..incubator,latest cir.std.strlen(%string : !string, $original_fn) -> !result {...}"],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: check_original,
    },
}

fn check_original(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    check_call_of(checker, op, key::ORIGINAL_FN)
}
