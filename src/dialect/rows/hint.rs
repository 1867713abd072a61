//! What a program tells the optimiser, and asks it.

use super::prelude::*;
use crate::ir::{Attr, AttrRef, Constant};

ops! { Hint:
    IsConstant => OpDef {
        name: "cir.is_constant",
        doc: "Whether the optimiser finds a value to be constant.",
        shape: "(val: int | float | bool | pointer) -> (result: bool)",
        spellings: &[
            "@llvm22.. cir.is_constant %val : !val -> !result {...}",
            "@..incubator cir.is_constant(%val : !val) : !result {...}",
        ],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: shape_suffices,
    },
    Assume => OpDef {
        name: "cir.assume",
        doc: "Tells the optimiser that a condition holds. A bundle is only a further hint.",
        shape: "(predicate: bool, bundle*)",
        spellings: &[
            "cir.assume %predicate ?[@june.. ~$bundle_kind(%bundle* : !bundle*)] : !predicate {...}",
        ],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: check_assume,
    },
    AssumeAligned => OpDef {
        name: "cir.assume_aligned",
        doc: "The pointer, which less any offset is a multiple of the alignment.",
        shape: "(pointer: pointer, offset?: int) -> (result: =pointer)",
        spellings: &[
            "@llvm22 cir.assume_aligned %pointer alignment $alignment ?[[offset %offset : !offset]] : !pointer {...}",
            "@..incubator cir.assume.aligned %pointer : !pointer[alignment $alignment?[, offset %offset : !offset]] {...}",
        ],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: shape_suffices,
    },
    AssumeSeparateStorage => OpDef {
        name: "cir.assume_separate_storage",
        doc: "Two pointers lead to different objects. Only a hint, which lowers to nothing.",
        shape: "(ptr1: pointer, ptr2: =ptr1)",
        spellings: &[
            "@llvm22 cir.assume_separate_storage %ptr1, %ptr2 : !ptr1=ptr2 {...}",
            "@..incubator cir.assume.separate_storage %ptr1, %ptr2 : !ptr1=ptr2 {...}",
        ],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: shape_suffices,
    },
    Expect => OpDef {
        name: "cir.expect",
        doc: "The first value, which is likely to equal the second.",
        shape: "(val: int, expected: =val) -> (result: =val)",
        spellings: &["cir.expect(%val, %expected?[, $prob]) : !val=expected {...}"],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: |checker, op| match (op.get(key::PROB), probability(op)) {
            (Some(_), None) => {
                Err(checker.bad_property(op, key::PROB, "a probability is a double from 0.0 to 1.0"))
            }
            _ => Ok(()),
        },
    },
    Objsize => OpDef {
        name: "cir.objsize",
        doc: "A bound on the bytes from a pointer to the end of its object, if the optimiser knows one.",
        shape: "(ptr: pointer) -> (result: int)",
        spellings: &[
            "@incubator.. cir.objsize &[min=min|max] ?nullunknown ?dynamic %ptr : !ptr -> !result {...}",
            "@..2024 cir.objsize(%ptr : !<ptr>, $size_kind?[, dynamic=dynamic]) -> !result {...}",
        ],
        properties: &[],
        effects: Effects::None,
        respelling: Respelling { read: Some(read_object_size), write: Some(write_object_size) },
        verify: shape_suffices,
    },
    Prefetch => OpDef {
        name: "cir.prefetch",
        doc: "Asks for memory to be brought into the cache.",
        shape: "(addr: pointer)",
        spellings: &[
            "@llvm22.. cir.prefetch &[write=is_write|read] locality($locality) %addr : !addr {...}",
            "@..incubator cir.prefetch(%addr : !addr) locality($locality) &[write=is_write|read] {...}",
        ],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: |checker, op| match op.get(key::LOCALITY) {
            Some(0..=3) => require_untyped(checker, op, "addr"),
            _ => Err(checker.bad_property(op, key::LOCALITY, "a locality is from 0 to 3")),
        },
    },
    Freeze => OpDef {
        name: "cir.freeze",
        doc: "The value, or some fixed one if it is poison.",
        shape: "(input) -> (result: =input)",
        spellings: &["@june.. cir.freeze %input : !input {...}"],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: |checker, op| checker.require_sized(op, op.result().ty),
    },
    VarAnnotation => OpDef {
        name: "cir.var_annotation",
        doc: "Marks a variable, for tools that read the lowered code.",
        shape: "(addr: pointer)",
        spellings: &["@latest cir.var_annotation %addr [$annotation] : !addr {...}"],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: check_annotation,
    },
    PtrAnnotation => OpDef {
        name: "cir.ptr_annotation",
        doc: "The same pointer, marked for such tools.",
        shape: "(addr: pointer) -> (result: =addr)",
        spellings: &["@latest cir.ptr_annotation %addr [$annotation] : !addr {...}"],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: check_annotation,
    },
    Annotation => OpDef {
        name: "cir.annotation",
        doc: "The same integer, marked for such tools.",
        shape: "(value: int) -> (result: =value)",
        spellings: &["@latest cir.annotation %value [$annotation] : !value {...}"],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: check_annotation,
    },
    LifetimeStart => OpDef {
        name: "cir.lifetime.start",
        doc: "A variable comes into use.",
        shape: "(ptr: pointer)",
        spellings: &[
            "@june.. cir.lifetime.start %ptr {...} : !ptr",
            "@never cir.lifetime.start $lifetime_size, %ptr {...} : !ptr",
        ],
        properties: &[],
        effects: Effects::Anything,
        respelling: WHOLE_VARIABLE,
        verify: check_lifetime,
    },
    LifetimeEnd => OpDef {
        name: "cir.lifetime.end",
        doc: "A variable goes out of use.",
        shape: "(ptr: pointer)",
        spellings: &[
            "@june.. cir.lifetime.end %ptr {...} : !ptr",
            "@never cir.lifetime.end $lifetime_size, %ptr {...} : !ptr",
        ],
        properties: &[],
        effects: Effects::Anything,
        respelling: WHOLE_VARIABLE,
        verify: check_lifetime,
    },
}

/// A lifetime is that of the whole variable, whatever size the text repeats.
const WHOLE_VARIABLE: Respelling =
    Respelling { read: Some(|editor, id| editor.unset(id, key::LIFETIME_SIZE)), write: None };

fn check_assume(_: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    let (counts, expected) = match op.get(key::BUNDLE_KIND) {
        None => (0..=0, "none without a kind"),
        Some(BundleKind::Align) => (2..=3, "2 or 3"),
        Some(_) => (2..=2, "2"),
    };
    match op.operands_of("bundle").len() {
        found if counts.contains(&found) => Ok(()),
        found => {
            let message =
                format!("wrong number of bundle operands: expected {expected}, found {found}");
            Err(Diagnostic::new(Code::WrongCount, op.span(), message))
        }
    }
}

/// The bits of a valid probability.
pub fn probability(op: OpRef<'_>) -> Option<u128> {
    let (Constant::Float(bits), TypeId::F64) = op.get(key::PROB)?.constant()? else { return None };
    (0.0..=1.0).contains(&f64::from_bits(*bits as u64)).then_some(*bits)
}

/// The incubator, whose modules have `cir.sob`, always takes null's size to be unknown.
fn read_object_size(editor: &mut Editor<'_>, id: OpId) -> Result<()> {
    let op = editor.op(id)?;
    let Some(kind) = op.get(key::SIZE_KIND) else {
        let is_implied = op.context.has_sob;
        return if is_implied { editor.set(id, key::NULLUNKNOWN, true) } else { Ok(()) };
    };
    require_once(op, key::SIZE_KIND.any(), key::MIN.any())?;
    editor.set(id, key::MIN, kind == SizeKind::Min)?;
    editor.set(id, key::NULLUNKNOWN, true)?;
    editor.unset(id, key::SIZE_KIND)
}

fn write_object_size(stating: &mut Stating<'_>) {
    if !stating.generic && stating.era <= Era::Year2024 && stating.remove(key::NULLUNKNOWN) {
        let kind = if stating.remove(key::MIN) { SizeKind::Min } else { SizeKind::Max };
        stating.set(key::SIZE_KIND, kind);
    } else if stating.era == Era::Incubator && stating.op.context.has_sob {
        stating.remove(key::NULLUNKNOWN);
    }
}

fn check_lifetime(_: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    let variable = op.operand("ptr");
    if variable.defining_op().is_some_and(|it| it.is(Opcode::Alloca) || !it.is_known()) {
        return Ok(());
    }
    let message = format!("the operand of `{}` must be the result of a `cir.alloca`", op.name());
    Err(Diagnostic::new(Code::TypeMismatch, variable.span(), message)
        .label(variable.definition_span(), "defined here"))
}

/// The text and the arguments of a `#cir.annotation`. `None` for any other attribute.
pub fn annotation(attr: AttrRef<'_>) -> Option<(&str, Vec<AttrRef<'_>>)> {
    let text =
        attr.param_or("name", 0).filter(|_| attr.dialect_name() == Some("cir.annotation"))?;
    Some((
        text.string()?,
        attr.param_or("args", 1).into_iter().flat_map(AttrRef::elements).collect(),
    ))
}

const EXPECTED_ANNOTATION: &str =
    "expected an annotation such as `#cir.annotation<\"text\", [1 : i32]>`";

/// Whether it is an annotation, or something that circlet cannot judge.
pub fn may_be_annotation(attr: AttrRef<'_>) -> bool {
    annotation(attr).is_some() || matches!(attr.get(), Attr::Unknown(_) | Attr::Undetermined)
}

/// The rule of the list that a function, a global or a variable may have.
pub fn check_annotations(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    match op.elements(key::ANNOTATIONS).all(may_be_annotation) {
        true => Ok(()),
        false => Err(checker.bad_property(op, key::ANNOTATIONS, EXPECTED_ANNOTATION)),
    }
}

fn check_annotation(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    let message = match op.get(key::ANNOTATION).and_then(annotation) {
        None => EXPECTED_ANNOTATION,
        Some((_, arguments)) if op.is(Opcode::Annotation) && !arguments.is_empty() => {
            "the annotation of an integer takes no arguments"
        }
        Some(_) => return Ok(()),
    };
    Err(checker.bad_property(op, key::ANNOTATION, message))
}
