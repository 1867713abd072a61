//! Variables, loads and stores, and addresses other than those of members.

use super::linkage::address_space;
use super::prelude::*;

use crate::ir::{AddressSpace, AttrRef, ValueRef};
use crate::llvm::{Access, Atomic, Const, Ordering};
use crate::lower::tbaa;

ops! { Memory:
    Alloca => OpDef {
        name: "cir.alloca",
        doc: "Stack memory for a variable, or for `size` of them.",
        shape: "(size?: int) -> (addr: pointer)",
        spellings: &[
            "cir.alloca $name ?[align($alignment)] \
             *[ init=init | const=is_const | cleanup_dest_slot=cleanup_dest_slot | return_slot=return_slot ] \
             ?[size(%size)] : !addr ?[[$annotations*]] {...}",
            "cir.alloca $alloca_type, !addr, ?[%size : !size,] \
             [$name*[, init=init|, const=is_const|, cleanup_dest_slot=cleanup_dest_slot]] \
             ?[[$annotations*]] ?[ast $ast] {...} ?[ast $ast]",
        ],
        properties: &[],
        effects: Effects::Fresh,
        respelling: AS_IT_IS,
        verify: check_alloca,
        lower: Lower::With(lower_alloca),
    },
    Load => OpDef {
        name: "cir.load",
        doc: "The value at an address.",
        shape: "(addr: pointer) -> (result: *addr)",
        spellings: &[
            "cir.load *[ deref=is_deref | volatile=is_volatile | nontemporal=is_nontemporal \
            | invariant=invariant | align($alignment) | syncscope($sync_scope) \
            | atomic($mem_order) ] \
            %addr : !addr, !result ?[tbaa($tbaa)] {...}",
        ],
        properties: &[],
        effects: Effects::Memory(&[Touch::Reads("addr")]),
        respelling: AS_IT_IS,
        verify: check_access,
        lower: Lower::With(lower_load),
    },
    Store => OpDef {
        name: "cir.store",
        doc: "Writes a value to an address.",
        shape: "(value: *addr, addr: pointer)",
        spellings: &[
            "cir.store *[ volatile=is_volatile | nontemporal=is_nontemporal | align($alignment) \
            | syncscope($sync_scope) \
            | atomic($mem_order) ] \
            %value, %addr : !value, !addr ?[tbaa($tbaa)] {...}",
        ],
        properties: &[],
        effects: Effects::Memory(&[Touch::Writes("addr")]),
        respelling: AS_IT_IS,
        verify: check_access,
        lower: Lower::With(lower_store),
    },
    Copy => OpDef {
        name: "cir.copy",
        doc: "Copies an object's bytes.",
        shape: "(dst: pointer, src: pointer)",
        spellings: &[
            "cir.copy %src ?[align($src_alignment)] to %dst ?[align($dst_alignment)] \
            ?volatile=is_volatile ?skip_tail_padding {...} : &[!src, !dst|!src=dst] ?[tbaa($tbaa)]",
        ],
        properties: &[],
        effects: Effects::Memory(&[Touch::Reads("src"), Touch::Writes("dst")]),
        respelling: AS_IT_IS,
        verify: check_copy,
        lower: Lower::With(lower_copy),
    },
    GetGlobal => OpDef {
        name: "cir.get_global",
        doc: "The address of a global or function.",
        shape: "() -> (addr: pointer)",
        spellings: &["cir.get_global ?thread_local=tls ?static_local $symbol : !addr {...}"],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: check_get_global,
        lower: Lower::With(lower_get_global),
    },
    GetElement => OpDef {
        name: "cir.get_element",
        doc: "The address of an array's element.",
        shape: "(base: pointer, index: int) -> (result: pointer)",
        spellings: &[
            "cir.get_element ?inbounds ?nuw %base[%index : !index] {...} : !base -> !result",
            "cir.get_element %base[%index] : (!base, !index) -> !result {...}",
        ],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: check_get_element,
        lower: Lower::With(|builder, op| step(builder, op, "index")),
    },
    PtrStride => OpDef {
        name: "cir.ptr_stride",
        doc: "A pointer moved by a number of elements.",
        shape: "(base: pointer, stride: int) -> (result: =base)",
        spellings: &[
            "cir.ptr_stride *[inbounds=inbounds|nusw=nusw|nuw=nuw|`|`] %base, %stride : (!base, !stride) -> !result {...}",
            "cir.ptr_stride(%base : !base, %stride : !stride), !result {...}",
        ],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: |checker, op| check_element(checker, op, op.operand("base")),
        lower: Lower::With(|builder, op| step(builder, op, "stride")),
    },
    PtrDiff => OpDef {
        name: "cir.ptr_diff",
        doc: "How many elements apart two pointers are.",
        shape: "(lhs: pointer, rhs: =lhs) -> (result: int)",
        spellings: &[
            "cir.ptr_diff %lhs, %rhs : !lhs=rhs -> !result {...}",
            "cir.ptr_diff(%lhs, %rhs) : !lhs=rhs -> !result {...}",
        ],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: |checker, op| check_element(checker, op, op.operand("lhs")),
        lower: Lower::With(lower_difference),
    },
    Stacksave => OpDef {
        name: "cir.stacksave",
        doc: "The stack's height, before variable-length arrays raise it.",
        shape: "() -> (result: pointer)",
        spellings: &["cir.stacksave {...} : !result", "cir.stack_save {...} : !result"],
        properties: &[],
        effects: Effects::Fresh,
        respelling: AS_IT_IS,
        verify: shape_suffices,
        lower: Lower::Intrinsic("llvm.stacksave"),
    },
    Stackrestore => OpDef {
        name: "cir.stackrestore",
        doc: "Frees what was put on the stack since a `cir.stacksave`.",
        shape: "(ptr: pointer)",
        spellings: &["cir.stackrestore %ptr {...} : !ptr", "cir.stack_restore %ptr {...} : !ptr"],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: shape_suffices,
        lower: Lower::With(|builder, _| {
            let height = builder.operand("ptr")?;
            builder.intrinsic("llvm.stackrestore", &[builder.type_of(height)], &[height], Ty::Void);
            Ok(())
        }),
    },
}

fn check_alloca(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    let pointee = checker.pointee(op.result());
    if let Some(stated) = op.attr("allocaType").and_then(AttrRef::ty) {
        require_pointee(checker, op.result(), stated, "result type mismatch in `cir.alloca`")?;
    }
    checker.require_alignment(op, key::ALIGNMENT)?;
    checker.require_sized(op, pointee)
}

fn lower_alloca<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let pointee = builder.pointee(op.result());
    let ty = builder.memory_type(pointee)?;
    let align = op.get(key::ALIGNMENT).map_or_else(|| builder.alignment(pointee), Ok)?;
    let slot = match op.operands().next() {
        Some(size) => {
            let count = builder.value(size)?;
            builder.inst(Op::Alloca { ty, align }, &[count], Ty::PTR)
        }
        None => builder.memory_in_place(op.result()).unwrap_or_else(|| builder.alloca(ty, align)),
    };
    pointer_result(builder, slot)
}

fn check_access(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    checker.require_alignment(op, key::ALIGNMENT)?;
    tbaa::require_annotation(op)?;
    checker.require_sized(op, checker.pointee(op.operands().last().expect("an address")))
}

/// The ordering that a property names, with the op's `sync_scope`, which means nothing without one.
pub fn atomic(op: OpRef<'_>, property: &str) -> Option<Atomic> {
    let single_thread = op.keyword("sync_scope") == Some("single_thread");
    let ordering = match op.keyword(property)? {
        "relaxed" => Ordering::Monotonic,
        "consume" | "acquire" => Ordering::Acquire,
        "release" => Ordering::Release,
        "acq_rel" => Ordering::AcqRel,
        _ => Ordering::SeqCst,
    };
    Some(Atomic { ordering, single_thread })
}

/// The size of a type, if LLVM has atomic accesses that wide.
pub fn atomic_size(builder: &Builder<'_>, ty: TypeId) -> Result<u64> {
    match builder.layout(ty)?.size {
        size if size.is_power_of_two() && size <= 1 << 16 => Ok(size),
        size => Err(builder.unsupported(format!("an atomic access cannot be {size} bytes wide"))),
    }
}

/// Gives an access the op's alignment. If the op states none, the access keeps as much of its own
/// as the path to the address bears out.
pub fn aligned<'m>(builder: &mut Builder<'m>, address: ValueRef<'m>, access: Access) -> Access {
    match builder.op.get(key::ALIGNMENT) {
        Some(stated) => Access { align: Access::aligned(stated).align, ..access },
        None => builder.along_path(address, access),
    }
}

fn access<'m>(builder: &mut Builder<'m>, op: OpRef<'m>, address: ValueRef<'m>) -> Result<Access> {
    let access = Access {
        volatile: op.has(key::IS_VOLATILE),
        nontemporal: op.has(key::IS_NONTEMPORAL),
        invariant: op.has(key::INVARIANT),
        atomic: atomic(op, "mem_order"),
        tbaa: builder.shared.tbaa.tag(builder.env, op, address)?,
        ..builder.access(builder.pointee(address))?
    };
    Ok(aligned(builder, address, access))
}

/// LLVM's atomic accesses move only scalars. Anything else moves as an integer, through a temporary.
fn atomic_carrier(
    builder: &mut Builder<'_>,
    ty: TypeId,
    access: Access,
) -> Result<Option<(Ty, Val)>> {
    if access.atomic.is_none() {
        return Ok(None);
    }
    let size = atomic_size(builder, ty)?;
    Ok(match builder.env.types.access(ty) {
        Ok(Ty::Ptr(_)) => None,
        Ok(Ty::Int(bits)) if u64::from(bits) == 8 * size => None,
        Ok(Ty::Float(format)) if u64::from(format.bits()) == 8 * size => None,
        _ => Some((Ty::Int(8 * size as u32), builder.temporary(ty)?)),
    })
}

fn lower_load<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let (pointer, ty) = (op.operand("addr"), op.result().ty);
    let (mut address, mut access) = (builder.value(pointer)?, access(builder, op, pointer)?);
    if let Some((carrier, temporary)) = atomic_carrier(builder, ty, access)? {
        let bits = builder.load_raw(carrier, address, access);
        (address, access) = (temporary, builder.access(ty)?);
        builder.store_raw(bits, address, access);
    }
    let value = builder.load(ty, address, access)?;
    builder.result(value)
}

fn lower_store<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let (stored, pointer) = (op.operand("value"), op.operand("addr"));
    let (address, access) = (builder.value(pointer)?, access(builder, op, pointer)?);
    if let Some((carrier, temporary)) = atomic_carrier(builder, stored.ty, access)? {
        let (value, plain) = (builder.value(stored)?, builder.access(stored.ty)?);
        builder.store(stored.ty, value, temporary, plain)?;
        let bits = builder.load_raw(carrier, temporary, plain);
        builder.store_raw(bits, address, access);
        return Ok(());
    }
    if builder.env.context.types.is_aggregate(stored.ty)
        && let Some(constant) = stored.constant()
    {
        return builder.initialise(
            address,
            access.align.into(),
            constant,
            stored.ty,
            access.volatile,
        );
    }
    let value = builder.value(stored)?;
    builder.store(stored.ty, value, address, access)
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

/// Without a stated alignment none is claimed: the object may be a member of a packed record.
fn lower_copy<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let ty = builder.pointee(op.operand("dst"));
    let size = if op.has(key::SKIP_TAIL_PADDING) {
        super::record::data_size(builder, ty)?
    } else {
        builder.layout(ty)?.size
    };
    let to = (builder.operand("dst")?, op.get(key::DST_ALIGNMENT).unwrap_or(1));
    let from = (builder.operand("src")?, op.get(key::SRC_ALIGNMENT).unwrap_or(1));
    let size = builder.size(size);
    builder.transfer("llvm.memcpy", to, from, size, op.has(key::IS_VOLATILE));
    Ok(())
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
                if context.types.signature(pointee) != Some(&signature)
                    && !signature.is_undetermined() =>
            {
                crate::ir::function_type(&signature, |ty| context.show(ty)).to_string()
            }
            _ => return check_symbol_space(checker, op, symbol),
        };
    let expected = format!("a pointer to `{expected}`");
    Err(checker.wrong_type(op.result(), "result type does not match the symbol's", &expected))
}

/// A function has no address space of its own to compare with: the target gives it one.
fn check_symbol_space(checker: &Checker<'_>, op: OpRef<'_>, symbol: OpRef<'_>) -> Result<()> {
    let Type::Pointer { space, .. } = checker.context[op.result().ty] else { return Ok(()) };
    let language = symbol.keyword("lang_address_space").filter(|it| *it != "default");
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
    let has = |property| symbol.attr(property).is_some();
    // A global's own initialiser need not say so.
    let in_function = || checker.parents.first().is_some_and(|(outer, _)| outer.is(Opcode::Func));
    let message = match op.has(key::STATIC_LOCAL) {
        _ if op.has(key::TLS) && !has("tls_model") && !has("aliasee") => {
            "access to global not marked thread local: `thread_local` needs a global with a `tls_model`"
        }
        true if !has("static_local_guard") && !has("dynamic_init_guard") => {
            "static_local attribute mismatch: `static_local` needs a global with a guard"
        }
        false if has("static_local_guard") && in_function() => {
            "static_local attribute mismatch: a global with a `static_local_guard` needs `static_local`"
        }
        _ => return Ok(()),
    };
    Err(Diagnostic::new(Code::InvalidAttribute, op.span(), message))
}

fn lower_get_global<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let name = op.get(key::SYMBOL).unwrap_or("");
    let symbol = builder.env.symbols[name];
    super::initialiser::before_use(builder, symbol)?;
    let ty = Ty::Ptr(address_space(symbol).unwrap_or(0));
    let mut address = builder.constant(Const { ty, ..Const::address(builder.shared.symbol(name)) });
    if symbol.has(key::TLS_MODEL) && symbol.attr("aliasee").is_none() {
        address = like_first(builder, "llvm.threadlocal.address", &[address]);
    }
    pointer_result(builder, address)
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
    checker.require_sized(op, element)
}

/// As in GNU C, `void` and functions count as one byte.
fn element_of(context: &crate::ir::Context, pointer: ValueRef<'_>) -> TypeId {
    let pointee = context.types.pointee(pointer.ty);
    pointee
        .filter(|it| !matches!(context[*it], Type::Void | Type::Function(_)))
        .unwrap_or(TypeId::U8)
}

fn check_element(checker: &Checker<'_>, op: OpRef<'_>, pointer: ValueRef<'_>) -> Result<()> {
    checker.require_sized(op, element_of(checker.context, pointer))
}

/// Moves the base by a number of the result's pointees.
fn step<'m>(builder: &mut Builder<'m>, op: OpRef<'m>, count: &str) -> Result<()> {
    let (base, count) = (builder.operand("base")?, op.operand(count));
    let element = builder.memory_type(element_of(builder.env.context, op.result()))?;
    let Ty::Ptr(space) = builder.type_of(base) else {
        unreachable!("the shape requires a pointer")
    };
    let index = index(builder, op, count, builder.env.target.llvm.index_bits(space))?;
    let flags = [("inbounds", Flags::INBOUNDS), ("nusw", Flags::NUSW), ("nuw", Flags::NUW)];
    let flags = flags.into_iter().filter(|(name, _)| op.flag(name)).map(|(_, flag)| flag).collect();
    // In GNU C `(char *)0 + n` is the pointer whose address is `n`. Nothing can be read through a
    // step from null.
    let address = match element == Ty::I8 && builder.is_null(base) {
        true => builder.cast("inttoptr", index, Ty::Ptr(space)),
        false => builder.gep(element, flags, base, &[index]),
    };
    builder.result(address)
}

/// A count of elements, `bits` wide. Front ends write `p - n` as a stride by `-n` in the type of
/// `n`, so a negated count is widened first and negated afterwards.
fn index<'m>(
    builder: &mut Builder<'m>,
    op: OpRef<'m>,
    count: ValueRef<'m>,
    bits: u32,
) -> Result<Val> {
    let (wide, mut signed) = (Ty::Int(bits), builder.is_signed(count.ty));
    let width = op.context.types.int_bits(count.ty).unwrap_or(bits);
    if let Some(magnitude) = negated(count).filter(|_| width < bits) {
        let is_subtraction =
            op.is(Opcode::PtrStride) && count.defining_op().is_some_and(|it| it.is(Opcode::Minus));
        if is_subtraction || width < 32 {
            let magnitude = builder.value(magnitude)?;
            let magnitude = builder.resize(magnitude, wide.clone(), signed);
            let zero = builder.zero(wide);
            return Ok(builder.binary("sub", zero, magnitude));
        }
        // This may also be C's `p[0u - n]`, which wraps. Taken as signed, it is right either way.
        signed = true;
    }
    let count = builder.value(count)?;
    Ok(builder.resize(count, wide, signed))
}

/// The `x` of `-x` or `0 - x`, also behind a few ops that change no bit.
fn negated(value: ValueRef<'_>) -> Option<ValueRef<'_>> {
    const MOST_OPS: usize = 8;
    let mut op = value.defining_op()?;
    let types = &op.context.types;
    let bits = |it: ValueRef<'_>| types.int_bits(it.ty);
    for _ in 0..MOST_OPS {
        let first = op.operands().next().filter(|it| bits(*it) == bits(value))?;
        match op.name() {
            "cir.minus" => return Some(first),
            "cir.sub" if is_zero(first) && !op.has(key::SATURATED) => return op.operands().nth(1),
            "cir.cast" | "cir.plus" => op = first.defining_op()?,
            _ => break,
        }
    }
    None
}

fn lower_difference<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let size = builder.layout(element_of(builder.env.context, op.operand("lhs")))?.size;
    let [lhs, rhs] = [builder.operand("lhs")?, builder.operand("rhs")?]
        .map(|it| builder.cast("ptrtoint", it, builder.size_type()));
    let mut difference = builder.binary("sub", lhs, rhs);
    if size > 1 {
        let size = builder.size(size);
        difference = builder.flagged("sdiv", Flags::EXACT, difference, size);
    }
    let difference = builder.resize(difference, builder.result_type()?, true);
    builder.result(difference)
}
