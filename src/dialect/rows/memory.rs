//! Variables, loads and stores, and addresses other than those of members.

use super::atomic::state_scope;
use super::hint::check_annotations;
use super::linkage::address_space;
use super::prelude::*;
use super::step;
use crate::dialect::schema::tbaa;
use crate::ir::{AddressSpace, Context, ValueRef, function_type};

ops! { Memory:
    Alloca => OpDef {
        name: "cir.alloca",
        doc: "Stack memory for a variable, or for `size` of them.",
        shape: "(size?: int) -> (addr: pointer) typed_origin",
        spellings: &[
            "@june.. cir.alloca $name ?[align($alignment)] \
             *[ init=init | const=is_const | cleanup_dest_slot=cleanup_dest_slot | @latest return_slot=return_slot ] \
             ?[size(%size)] : !addr *[@june [$annotations*]] {...}",
            "@..llvm22 cir.alloca $alloca_type, !addr, ?[%size : !size,] \
             [$name*[, init=init|, const=is_const|@never , cleanup_dest_slot=cleanup_dest_slot]] \
             ?[[$annotations*]] ?[@..incubator ast $ast] {...} ?[@..incubator ast $ast]",
        ],
        properties: &[key::ALIGNMENT.any(), key::RETURN_SLOT.any()],
        effects: Effects::Fresh,
        respelling: Respelling { read: Some(read_alloca), write: Some(write_alloca) },
        verify: check_alloca,
    },
    Load => OpDef {
        name: "cir.load",
        doc: "The value at an address.",
        shape: "(addr: pointer) -> (result: *addr) typed_origin",
        spellings: &[
            "cir.load *[ deref=is_deref | volatile=is_volatile | @..incubator,june.. nontemporal=is_nontemporal \
            | @june.. invariant=invariant | align($alignment) | syncscope($sync_scope) \
            | atomic($mem_order) ] \
            %addr : !addr, !result ?[@..incubator,latest tbaa($tbaa)|@never tbaa([$tbaa])] {...}",
        ],
        properties: &[],
        effects: Effects::Memory(&[Touch::Reads("addr")]),
        respelling: Respelling { read: None, write: Some(write_access) },
        verify: check_access,
    },
    Store => OpDef {
        name: "cir.store",
        doc: "Writes a value to an address.",
        shape: "(value: *addr, addr: pointer)",
        spellings: &[
            "cir.store *[ volatile=is_volatile | @..incubator,june.. nontemporal=is_nontemporal | align($alignment) \
            | @llvm22.. syncscope($sync_scope) \
            | atomic($mem_order) ] \
            %value, %addr : !value, !addr ?[@..incubator,latest tbaa($tbaa)|@never tbaa([$tbaa])] {...}",
        ],
        properties: &[],
        effects: Effects::Memory(&[Touch::Writes("addr")]),
        respelling: Respelling { read: None, write: Some(write_access) },
        verify: check_access,
    },
    Copy => OpDef {
        name: "cir.copy",
        doc: "Copies an object's bytes.",
        shape: "(dst: pointer, src: pointer)",
        spellings: &[
            "cir.copy %src ?[@latest align($src_alignment)] to %dst ?[@latest align($dst_alignment)] \
            ?volatile=is_volatile ?[@june.. skip_tail_padding=skip_tail_padding] {...} \
             : &[@never !src, !dst|!src=dst|@latest !src, !dst] ?[@..incubator tbaa($tbaa)]",
        ],
        properties: &[],
        effects: Effects::Memory(&[Touch::Reads("src"), Touch::Writes("dst")]),
        respelling: AS_IT_IS,
        verify: check_copy,
    },
    GetGlobal => OpDef {
        name: "cir.get_global",
        doc: "The address of a global or function.",
        shape: "() -> (addr: pointer) typed_origin",
        spellings: &["cir.get_global ?thread_local=tls ?[@june.. static_local=static_local] $symbol : !addr {...}"],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: check_get_global,
    },
    GetElement => OpDef {
        name: "cir.get_element",
        doc: "The address of an array's element.",
        shape: "(base: pointer, index: int) -> (result: pointer)",
        spellings: &[
            "@llvm22.. cir.get_element ?[@latest inbounds=inbounds] ?[@latest nuw=nuw] %base[%index : !index] {...} : !base -> !result",
            "@..incubator cir.get_element %base[%index] : (!base, !index) -> !result {...}",
        ],
        properties: step::PROPERTIES,
        effects: Effects::None,
        respelling: step::RESPELLING,
        verify: check_get_element,
    },
    PtrStride => OpDef {
        name: "cir.ptr_stride",
        doc: "A pointer moved by a number of elements.",
        shape: "(base: pointer, stride: int) -> (result: =base)",
        spellings: &[
            "@incubator.. cir.ptr_stride *[@incubator inbounds=inbounds?[`|`]|@incubator nusw=nusw?[`|`]|@incubator nuw=nuw?[`|`]] %base, %stride : (!base, !stride) -> !result {...}",
            "@..2024 cir.ptr_stride(%base : !base, %stride : !stride), !result {...}",
        ],
        properties: step::PROPERTIES,
        effects: Effects::None,
        respelling: step::RESPELLING,
        verify: check_stride,
    },
    PtrDiff => OpDef {
        name: "cir.ptr_diff",
        doc: "How many elements apart two pointers are.",
        shape: "(lhs: pointer, rhs: =lhs) -> (result: int)",
        spellings: &[
            "@incubator.. cir.ptr_diff %lhs, %rhs : !lhs=rhs -> !result {...}",
            "@..2024 cir.ptr_diff(%lhs, %rhs) : !lhs=rhs -> !result {...}",
        ],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: |checker, op| check_element(checker, op, op.operand("lhs")),
    },
    Stacksave => OpDef {
        name: "cir.stacksave",
        doc: "The stack's height, before variable-length arrays raise it.",
        shape: "() -> (result: pointer)",
        spellings: &["@llvm22.. cir.stacksave {...} : !result", "@..incubator cir.stack_save {...} : !result"],
        properties: &[],
        effects: Effects::Fresh,
        respelling: AS_IT_IS,
        verify: shape_suffices,
    },
    Stackrestore => OpDef {
        name: "cir.stackrestore",
        doc: "Frees what was put on the stack since a `cir.stacksave`.",
        shape: "(ptr: pointer)",
        spellings: &["@llvm22.. cir.stackrestore %ptr {...} : !ptr", "@..incubator cir.stack_restore %ptr {...} : !ptr"],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: shape_suffices,
    },
}

/// The older spelling repeats the type. One that disagrees is left for the op's rule to report.
fn read_alloca(editor: &mut Editor<'_>, id: OpId) -> Result<()> {
    let op = editor.op(id)?;
    match op.get(key::ALLOCA_TYPE) {
        stated @ Some(_) if stated == op.context.types.pointee(op.result().ty) => {
            editor.unset(id, key::ALLOCA_TYPE)
        }
        _ => Ok(()),
    }
}

fn write_alloca(stating: &mut Stating<'_>) {
    let op = stating.op;
    let pointee = op.results().next().and_then(|addr| op.context.types.pointee(addr.ty));
    let is_repeated = !stating.generic && stating.era <= Era::Llvm22 && !op.has(key::ALLOCA_TYPE);
    if let Some(pointee) = pointee.filter(|_| is_repeated) {
        stating.set(key::ALLOCA_TYPE, pointee);
    }
}

fn write_access(stating: &mut Stating<'_>) {
    if stating.op.has(key::MEM_ORDER) {
        state_scope(stating, Era::Llvm22);
    }
}

fn check_alloca(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    let pointee = checker.pointee(op.result());
    if let Some(stated) = op.get(key::ALLOCA_TYPE) {
        require_pointee(checker, op.result(), stated, "result type mismatch in `cir.alloca`")?;
    }
    checker.require_alignment(op, key::ALIGNMENT)?;
    check_annotations(checker, op)?;
    checker.require_sized(op, pointee)
}

fn check_access(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    checker.require_alignment(op, key::ALIGNMENT)?;
    tbaa::require_annotation(op)?;
    checker.require_sized(op, checker.pointee(op.operands().last().expect("an address")))
}

fn check_copy(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    let (from, to) = (op.operand("src"), op.operand("dst"));
    if checker.pointee(from) != checker.pointee(to) {
        checker.require_type(to, from.ty, "operand type mismatch in `cir.copy`")?;
    }
    if op.has(key::SKIP_TAIL_PADDING) && op.context.types.as_record(checker.pointee(to)).is_none() {
        let problem = "`skip_tail_padding` is only valid for records";
        return Err(checker.wrong_type(to, problem, "a pointer to a struct, class or union"));
    }
    checker.require_alignment(op, key::SRC_ALIGNMENT)?;
    checker.require_alignment(op, key::DST_ALIGNMENT)?;
    check_access(checker, op)
}

fn check_get_global(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    let Some(symbol) = checker.symbol(op, key::SYMBOL)? else { return Ok(()) };
    let checked = check_storage(checker, op, symbol).and(check_symbol_type(checker, op, symbol));
    checked.map_err(|error| error.label(symbol.span_of(key::SYM_NAME), "declared here"))
}

fn check_symbol_type(checker: &Checker<'_>, op: OpRef<'_>, symbol: OpRef<'_>) -> Result<()> {
    let (context, pointee) = (checker.context, checker.pointee(op.result()));
    let expected =
        match (symbol.global_type(), symbol.signature().filter(|_| symbol.is(Opcode::Func))) {
            (Some(ty), _) if !checker.agree(ty, pointee) => context.show(ty).to_string(),
            (_, Some(signature))
                if context.types.signature(pointee) != Some(signature)
                    && !signature.is_undetermined() =>
            {
                function_type(signature, |ty| context.show(ty)).to_string()
            }
            _ => return check_symbol_space(checker, op, symbol),
        };
    let expected = format!("a pointer to `{expected}`");
    Err(checker.wrong_type(op.result(), "result type does not match the symbol's", &expected))
}

/// A function has no address space of its own to compare with: the target gives it one.
fn check_symbol_space(checker: &Checker<'_>, op: OpRef<'_>, symbol: OpRef<'_>) -> Result<()> {
    let Type::Pointer { space, .. } = checker.context[op.result().ty] else { return Ok(()) };
    let language = symbol.get(key::LANG_ADDRESS_SPACE).and_then(|it| it.keyword());
    let expected = match (language, address_space(symbol), space) {
        _ if !symbol.is(Opcode::Global) => return Ok(()),
        (Some(name), _, AddressSpace::Language(found)) if checker.context[found] == *name => {
            return Ok(());
        }
        (Some(name), ..) => format!("a pointer into `{name}`"),
        (None, Some(number), _) if space != AddressSpace::Target(number) => {
            format!("a pointer into address space {number}")
        }
        _ => return Ok(()),
    };
    Err(checker.wrong_type(op.result(), "address space does not match the global's", &expected))
}

/// The op's keywords repeat what kind of variable the global is.
fn check_storage(checker: &Checker<'_>, op: OpRef<'_>, symbol: OpRef<'_>) -> Result<()> {
    // A global's own initialiser need not say so.
    let in_function = || checker.parents.first().is_some_and(|(outer, _)| outer.is(Opcode::Func));
    let has_guard = symbol.has(key::DYNAMIC_INIT_GUARD);
    let message = match op.has(key::STATIC_LOCAL) {
        _ if op.has(key::TLS) && !symbol.has(key::TLS_MODEL) && !symbol.has(key::ALIASEE) => {
            "access to global not marked thread local: `thread_local` needs a global with a `tls_model`"
        }
        true if !has_guard => {
            "static_local attribute mismatch: `static_local` needs a global with a guard"
        }
        false if has_guard && !symbol.has(key::DYNAMIC_INIT_INFO) && in_function() => {
            "static_local attribute mismatch: a global with a `static_local_guard` needs `static_local`"
        }
        _ => return Ok(()),
    };
    Err(Diagnostic::new(Code::InvalidAttribute, op.span(), message))
}

fn check_get_element(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    let (base, result) = (op.operand("base"), op.result());
    let Type::Array { element, .. } = checker.context[checker.pointee(base)] else {
        return Err(checker.wrong_type(
            base,
            "operand type mismatch in `cir.get_element`",
            "a pointer to an array",
        ));
    };
    require_pointee(checker, result, element, "element type mismatch")?;
    checker.require_same_space(base, result)?;
    step::check(checker, op)?;
    checker.require_sized(op, element)
}

fn check_stride(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    step::check(checker, op)?;
    check_element(checker, op, op.operand("base"))
}

/// As in GNU C, `void` and functions count as one byte.
pub fn element_of(context: &Context, pointer: ValueRef<'_>) -> TypeId {
    let pointee = context.types.pointee(pointer.ty);
    pointee
        .filter(|it| !matches!(context[*it], Type::Void | Type::Function(_)))
        .unwrap_or(TypeId::U8)
}

fn check_element(checker: &Checker<'_>, op: OpRef<'_>, pointer: ValueRef<'_>) -> Result<()> {
    checker.require_sized(op, element_of(checker.context, pointer))
}
