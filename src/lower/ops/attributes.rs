//! The LLVM attributes of a function or a call.

use smallvec::SmallVec;

use super::prelude::*;
use crate::dialect::rows::attributes::is_replaceable;
use crate::dialect::words::{FramePointer, InlineKind, UnwindTable};
use crate::dialect::{TARGET_KEYS, inlining_asked, never_throws, returns_twice};
use crate::ir::Key;
use crate::llvm::FunctionAttr;

/// Flags of functions and calls that LLVM has under the same name.
const FLAGS: [Key<bool>; 10] = [
    key::COLD,
    key::CONVERGENT,
    key::HOT,
    key::MUSTPROGRESS,
    key::NOCALLBACK,
    key::NODUPLICATE,
    key::NORECURSE,
    key::NORETURN,
    key::STRICTFP,
    key::WILLRETURN,
];

pub fn unwind_table(kind: UnwindTable) -> Option<FunctionAttr> {
    match kind {
        UnwindTable::None => None,
        UnwindTable::Sync => Some(FunctionAttr::Flag("uwtable(sync)")),
        UnwindTable::Async => Some(FunctionAttr::Flag("uwtable")),
    }
}

pub fn frame_pointer(kind: FramePointer) -> Option<FunctionAttr> {
    (kind != FramePointer::None)
        .then(|| FunctionAttr::Text("frame-pointer", kind.word().replace('_', "-").into()))
}

/// What both a function and a call may say.
pub fn behaviour(op: OpRef<'_>) -> Vec<FunctionAttr> {
    // An op has few properties, and seldom any of these.
    let keys: SmallVec<[_; 16]> = op.stored().map(|(_, property)| property.key).collect();
    let has = |flag: Key<bool>| keys.contains(&flag.any()) && op.has(flag);
    let is_optimised = !has(key::OPTNONE);
    let decided = [
        never_throws(op).then_some("nounwind"),
        returns_twice(op).then_some("returns_twice"),
        (has(key::NOBUILTIN) || is_replaceable(op)).then_some("nobuiltin"),
        (has(key::OPTSIZE) && is_optimised).then_some("optsize"),
        (has(key::MINSIZE) && is_optimised).then_some("minsize"),
        inlining_asked(op).map(|kind| match kind {
            InlineKind::Never => "noinline",
            InlineKind::Always => "alwaysinline",
            InlineKind::Hint => "inlinehint",
        }),
    ];
    let flags = FLAGS.into_iter().filter(|flag| has(*flag)).map(|flag| flag.any().name());
    let mut attrs: Vec<_> =
        decided.into_iter().flatten().chain(flags).map(FunctionAttr::Flag).collect();
    // Whichever library functions it names, LLVM must neither recognise nor bring in calls of them.
    attrs.extend(op.get(key::NOBUILTINS).map(|_| FunctionAttr::Text("no-builtins", "".into())));
    let marks = [
        (key::NO_CALLER_SAVED_REGISTERS, "no_caller_saved_registers"),
        (key::SAVE_REG_PARAMS, "save-reg-params"),
    ];
    attrs.extend(
        marks.into_iter().filter(|it| has(it.0)).map(|it| FunctionAttr::Text(it.1, "".into())),
    );
    let texts = [
        (key::ZERO_CALL_USED_REGS, "zero-call-used-regs"),
        (key::TRAP_FUNC_NAME, "trap-func-name"),
    ];
    attrs.extend(
        texts.into_iter().filter_map(|it| Some(FunctionAttr::Text(it.1, op.get(it.0)?.into()))),
    );
    attrs
}

pub fn function_attrs(op: OpRef<'_>) -> Vec<FunctionAttr> {
    let mut attrs = behaviour(op);
    if op.region("body").is_empty() {
        // These say how to compile a body.
        op.dismiss(&[
            key::UWTABLE.any(),
            key::FRAME_POINTER.any(),
            key::PERSONALITY.any(),
            key::COROUTINE.any(),
            key::FLATTENED_COROUTINE.any(),
        ]);
        op.dismiss(&TARGET_KEYS.map(Key::any));
        return attrs;
    }
    attrs.extend(op.has(key::OPTNONE).then_some(FunctionAttr::Flag("optnone")));
    attrs.extend(op.get(key::UWTABLE).and_then(unwind_table));
    attrs.extend(op.get(key::FRAME_POINTER).and_then(frame_pointer));
    attrs.extend(target_attrs(op));
    attrs
}

pub fn target_attrs(function: OpRef<'_>) -> impl Iterator<Item = FunctionAttr> {
    TARGET_KEYS.into_iter().filter_map(move |key| {
        let value = function.get(key).filter(|it| !it.is_empty())?;
        Some(FunctionAttr::Text(&key.any().name()["cir.".len()..], value.into()))
    })
}
