//! The ops that construct and destroy static variables, and what a global says of its initialisation.

use super::control::require_no_arguments;
use super::prelude::*;
use crate::dialect::options::locks_guards;
use crate::ir::kinds::Symbol;
use crate::ir::{AttrRef, Key, Module};
use crate::target::{Arch, Os, Target};

ops! { Initialiser:
    LocalInit => OpDef {
        name: "cir.local_init",
        doc: "Constructs a static local the first time that it is reached, and has it destroyed at exit.",
        shape: "() {ctor} {dtor} frame_bound",
        spellings: &["@june.. cir.local_init ?[thread_local=tls|@june.. static_local] $global_name {...} \
            ?[ctor {ctor}] ?[dtor {dtor}]"],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: check_local_init,
    },
    RegisterExitDtor => OpDef {
        name: "cir.register_exit_dtor",
        doc: "Has its body run when the program ends, or for a thread-local when the thread does.",
        shape: "() {body}",
        spellings: &["@latest cir.register_exit_dtor $object {body} {...}"],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: check_exit_destructor,
    },
}

/// As [`Checker::symbol`], where it must be a global.
pub fn require_global<'m>(
    checker: &Checker<'m>,
    op: OpRef<'_>,
    property: Key<Symbol>,
) -> Result<Option<OpRef<'m>>> {
    match checker.symbol(op, property)? {
        Some(other) if !other.is(Opcode::Global) => Err(checker
            .bad_property(op, property, format!("`{}` needs a global", op.name()))
            .label(other.span_of(key::SYM_NAME), "this is a function")),
        global => Ok(global),
    }
}

fn check_local_init(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    checker.require_inside(op, "a function", |outer| outer.is(Opcode::Func))?;
    require_no_arguments(op, op.regions())?;
    let Some(global) = require_global(checker, op, key::GLOBAL_NAME)? else { return Ok(()) };
    let problem = if op.has(key::TLS) && !is_thread_local(global) {
        "`thread_local` names a global that is not thread-local"
    } else if guard_name(global).is_none() {
        "a static local needs a guard, and this global names none"
    } else {
        return Ok(());
    };
    Err(checker
        .bad_property(op, key::GLOBAL_NAME, problem)
        .label(global.span_of(key::SYM_NAME), "defined here"))
}

fn check_exit_destructor(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    require_no_arguments(op, op.regions())?;
    let is_boundary = |(outer, region): &(OpRef<'_>, &str)| {
        matches!(*region, "ctor" | "dtor") || outer.is(op.opcode()) || !outer.is_known()
    };
    let boundary = checker.ancestors().find(is_boundary);
    if !boundary.is_some_and(|(outer, region)| region == "ctor" || !outer.is_known()) {
        let message = "`cir.register_exit_dtor` must be within a `ctor` region";
        return Err(Diagnostic::new(Code::Misplaced, op.span(), message));
    }
    let problem = if require_global(checker, op, key::OBJECT)?.is_some_and(has_code) {
        "the object has `ctor` or `dtor` regions of its own"
    } else if ops_within(op.region("body"), |_| false).all(|it| it.is(Opcode::Yield)) {
        "nothing in the body destroys the object"
    } else {
        return Ok(());
    };
    Err(checker.bad_property(op, key::OBJECT, problem))
}

pub fn has_code(symbol: OpRef<'_>) -> bool {
    symbol.is(Opcode::Global) && symbol.regions().any(|region| !region.is_empty())
}

pub fn is_thread_local(global: OpRef<'_>) -> bool {
    global.has(key::TLS_MODEL)
}

pub fn is_static_local(global: OpRef<'_>) -> bool {
    let stated = global.get(key::DYNAMIC_INIT_INFO).and_then(|info| info.param("local"));
    stated.map_or(global.has(key::DYNAMIC_INIT_GUARD), AttrRef::is_set)
}

/// Notes which globals a `cir.get_global` may initialise, since the op need not say so.
pub fn note_lazy_globals(module: &mut Module) {
    let globals = module.items().filter(|it| it.is(Opcode::Global));
    let lazy = globals.filter(|it| is_thread_local(*it) || is_static_local(*it));
    module.context.lazy_globals =
        Some(lazy.filter_map(|it| Some(it.symbol_name()?.into())).collect());
}

/// What the ABI gives a thread-local, in the order of `tls_refs`.
#[derive(Clone, Copy)]
pub enum Tls {
    Wrapper,
    Initialiser,
    Guard,
}

pub fn tls_name(global: OpRef<'_>, part: Tls) -> Option<&str> {
    let key = ["wrapper_name", "init_name", "guard_name"][part as usize];
    global.get(key::TLS_REFS)?.param_or(key, part as usize)?.string()
}

pub fn stated_guard(global: OpRef<'_>) -> Option<&str> {
    global
        .get(key::DYNAMIC_INIT_GUARD)
        .and_then(|it| it.param_or("name", 0)?.string())
        .or_else(|| tls_name(global, Tls::Guard))
}

pub fn guard_name(global: OpRef<'_>) -> Option<String> {
    stated_guard(global).map(str::to_owned).or_else(|| implied_guard(global))
}

/// A variable that several modules define needs a guard, even in the eras that named none.
pub fn implied_guard(global: OpRef<'_>) -> Option<String> {
    let is_shared = matches!(
        global.get(key::LINKAGE),
        Some(Linkage::LinkOnce | Linkage::LinkOnceOdr | Linkage::Weak | Linkage::WeakOdr)
    );
    let mangled = |name: &str| match name.strip_prefix("_Z") {
        Some(rest) => format!("_ZGV{rest}"),
        None => format!("_ZGV{}{name}", name.len()),
    };
    global.symbol_name().filter(|_| is_shared).map(mangled)
}

/// Whether the guard of a global is shared by threads that take a lock for it.
pub fn takes_lock(module: &Module, global: OpRef<'_>) -> bool {
    let options =
        module.attribute("cir.lowering_options").or(module.attribute("cir.lowering_lang_options"));
    !is_thread_local(global) && options.is_none_or(locks_guards)
}

/// In bytes.
pub fn guard_size(target: &Target) -> u64 {
    if target.arch == Arch::Arm { 4 } else { 8 }
}

/// The runtime's function that registers the destructor of a global.
pub fn exit_function(global: OpRef<'_>, target: &Target) -> &'static str {
    match (is_thread_local(global), target.os) {
        (false, _) => "__cxa_atexit",
        (true, Os::Darwin) => "_tlv_atexit",
        (true, _) => "__cxa_thread_atexit",
    }
}
