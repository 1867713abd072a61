//! The code that constructs and destroys variables of static and thread storage, and when it runs.
//!
//! Each global's regions become one function. Most are called at start-up, in the module's order.
//! That of a thread-local or of a static local is called before the variable is used.

use std::collections::BTreeMap;

use super::linkage::{alias_linking, linking, tls_model};
use super::prelude::*;
use super::shared::require_itanium;
use crate::dialect::rows::initialiser::{
    FamilyOp, Tls, exit_function, guard_name, guard_size, has_code, is_static_local,
    is_thread_local, takes_lock, tls_name,
};
use crate::dialect::rows::linkage::priority;
use crate::ir::RegionRef;
use crate::llvm::{
    Access, Alias, Atomic, Call, Const, Function, Global, Linking, Ordering, Prototype, Structor,
    Symbol, TlsModel,
};
use crate::lower::{Definitions, Lowering, Unwind, unsupported};
use crate::target::{Arch, Os};

pub fn lower<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    match FamilyOp::of(op.opcode()) {
        FamilyOp::LocalInit => {
            let global = builder.env.symbols[op.get(key::GLOBAL_NAME).expect("required")];
            let guard = guard_name(global).ok_or_else(|| builder.unsupported("it has no guard"))?;
            once(builder, global, &guard, |it| initialise(it, global, op))
        }
        FamilyOp::RegisterExitDtor => {
            let global = builder.env.symbols[op.get(key::OBJECT).expect("required")];
            at_exit(builder, global, op.region("body"))
        }
    }
}

/// Requires a name that LLVM lets a module define.
fn require_plain(global: OpRef<'_>, name: &str) -> Result<()> {
    match name.is_empty() || name.contains('\0') || name.starts_with("llvm.") {
        true => Err(unsupported(global, format!("LLVM does not allow the name {name:?}"))),
        false => Ok(()),
    }
}

/// The function for a global's regions.
pub fn lower_code<'m>(shared: &'m Lowering<'m>, global: OpRef<'m>) -> Result<Definitions> {
    let mut builder = Builder::new(shared, global);
    builder.outline(shared.fresh_symbol("init", global), &[], |builder| {
        match guard_name(global) {
            Some(guard) => once(builder, global, &guard, |it| initialise(it, global, global)),
            None => initialise(builder, global, global),
        }
    })?;
    Ok(builder.definitions)
}

/// Runs the `ctor` region of `holder`, and registers its `dtor` region.
fn initialise<'m>(builder: &mut Builder<'m>, global: OpRef<'m>, holder: OpRef<'m>) -> Result<()> {
    builder.region(holder.region("ctor"))?;
    match holder.region("dtor") {
        destructor if destructor.is_empty() => Ok(()),
        destructor => at_exit(builder, global, destructor),
    }
}

fn at_exit<'m>(builder: &mut Builder<'m>, global: OpRef<'m>, code: RegionRef<'m>) -> Result<()> {
    require_itanium(builder)?;
    // It tells the runtime which shared library to run the destructor with.
    let linking = Linking { visibility: Some("hidden"), ..Linking::default() };
    let library = variable(builder, "__dso_handle".into(), linking, Ty::I8, None, None);
    // Each destructor has added a variable to that list, so its length tells them apart.
    let purpose = format!("dtor.{}", builder.definitions.needed_globals.len());
    let name = builder.shared.fresh_symbol(&purpose, builder.item);
    builder.outline(name.clone(), &[Ty::PTR], |builder| builder.region(code))?;

    let register = exit_function(global, builder.env.target);
    let arguments = [builder.constant(Const::address(name)), builder.zero(Ty::PTR), library];
    builder.call_runtime(register, &arguments, Ty::I32);
    Ok(())
}

/// The address of a variable that the module need not have.
fn variable(
    builder: &mut Builder<'_>,
    name: Symbol,
    linking: Linking,
    ty: Ty,
    initializer: Option<Const>,
    thread_local: Option<TlsModel>,
) -> Val {
    let address = builder.constant(Const::address(name.clone()));
    let global =
        Global { name, linking, ty, initializer, constant: false, thread_local, address_space: 0 };
    builder.definitions.needed_globals.push(global);
    address
}

/// Runs `build`'s code unless the guard says that it has run.
fn once<'m>(
    builder: &mut Builder<'m>,
    global: OpRef<'m>,
    guard: &str,
    build: impl FnOnce(&mut Builder<'m>) -> Result<()>,
) -> Result<()> {
    require_itanium(builder)?;
    require_plain(global, guard)?;
    let (name, arch) = (builder.shared.symbol(guard), builder.env.target.arch);
    let size = guard_size(builder.env.target);
    let mut linking = linking(builder.shared, global, true)?;
    linking.comdat = linking.comdat.map(|_| name.clone());
    (linking.section, linking.align) = (None, Some(size));
    let ty = Ty::Int(8 * size as u32);
    let guard =
        variable(builder, name, linking, ty.clone(), Some(Const::zero(ty)), tls_model(global));

    if !takes_lock(builder.env.module, global) {
        // A static local whose constructor throws is tried again. Any other may refer to itself.
        return once_in_thread(builder, guard, !is_static_local(global), build);
    }
    let atomic = Some(Atomic { ordering: Ordering::Acquire, single_thread: false });
    let mut state = builder.load_raw(Ty::I8, guard, Access { atomic, ..Access::aligned(size) });
    if matches!(arch, Arch::Arm | Arch::AArch64) {
        state = builder.with_constant("and", state, 1);
    }
    when_zero(builder, state, |builder| {
        let acquired = builder.call_runtime("__cxa_guard_acquire", &[guard], Ty::I32);
        let acquired = builder.is_nonzero(acquired);
        let tell = |builder: &mut Builder<'m>, function| {
            builder.call_runtime(function, &[guard], Ty::Void);
            Ok(())
        };
        builder.when(acquired, |builder| {
            builder.with_unwind_cleanup(|builder| tell(builder, "__cxa_guard_abort"), build)?;
            tell(builder, "__cxa_guard_release")
        })
    })
}

fn once_in_thread<'m>(
    builder: &mut Builder<'m>,
    guard: Val,
    marks_first: bool,
    build: impl FnOnce(&mut Builder<'m>) -> Result<()>,
) -> Result<()> {
    let (done, access) = (builder.int(Ty::I8, 1), Access::aligned(1));
    let state = builder.load_raw(Ty::I8, guard, access);
    when_zero(builder, state, |builder| {
        if marks_first {
            builder.store_raw(done, guard, access);
            return build(builder);
        }
        build(builder).map(|()| builder.store_raw(done, guard, access))
    })
}

fn when_zero<'m>(
    builder: &mut Builder<'m>,
    byte: Val,
    build: impl FnOnce(&mut Builder<'m>) -> Result<()>,
) -> Result<()> {
    let zero = builder.zero(Ty::I8);
    let is_zero = builder.compare("eq", byte, zero);
    builder.when(is_zero, build)
}

/// Calls a function that this file defines or declares.
fn call(builder: &mut Builder<'_>, function: &str) -> Result<()> {
    let call = Call::new(Prototype::of_procedure(Vec::new()), Vec::new());
    let callee = builder.address_of(function);
    builder.invoke(callee, call, &[], Unwind::Outward).map(drop)
}

/// The thread-locals that have no guard of their own are all initialised together.
fn is_in_thread_group(global: OpRef<'_>) -> bool {
    has_code(global) && is_thread_local(global) && guard_name(global).is_none()
}

/// The function that is called before a variable is used. For the thread-locals that are
/// initialised together, each has a name of its own for the one function.
fn first_use_function(shared: &Lowering<'_>, global: OpRef<'_>) -> Symbol {
    shared.fresh_symbol(if is_in_thread_group(global) { "tls_init" } else { "init" }, global)
}

/// The initialiser that another module may have for a thread-local. In a module that has been
/// through upstream's passes, the wrapper calls it instead.
fn foreign_initialiser<'m>(shared: &Lowering<'_>, global: OpRef<'m>) -> Option<&'m str> {
    let function = tls_name(global, Tls::Initialiser)?;
    let is_missing =
        |part| tls_name(global, part).is_some_and(|it| !shared.env.symbols.contains_key(it));
    let is_foreign =
        is_thread_local(global) && global.get(key::INITIAL_VALUE).is_none() && !has_code(global);
    (is_foreign && is_missing(Tls::Wrapper) && is_missing(Tls::Initialiser)).then_some(function)
}

/// Initialises a variable that waits for its first use.
pub fn before_use<'m>(builder: &mut Builder<'m>, global: OpRef<'m>) -> Result<()> {
    let is_own_code = || builder.item.symbol_name() == global.symbol_name();
    if has_code(global) && !is_own_code() && (is_thread_local(global) || is_static_local(global)) {
        return call(builder, &first_use_function(builder.shared, global));
    }
    let Some(function) = foreign_initialiser(builder.shared, global) else { return Ok(()) };
    let address = builder.address_of(function);
    let exists = builder.is_nonzero(address);
    builder.when(exists, |builder| call(builder, function))
}

/// What calls the globals' functions, at start-up and in each thread.
pub fn start_up<'m>(shared: &'m Lowering<'m>, items: &[OpRef<'m>]) -> Vec<Result<Definitions>> {
    let globals = items.iter().copied().filter(|item| item.is(Opcode::Global));
    let (thread_locals, others): (Vec<_>, _) = globals.partition(|it| is_thread_local(*it));
    vec![at_program_start(shared, &others), at_thread_start(shared, &thread_locals)]
}

fn call_each(builder: &mut Builder<'_>, globals: &[OpRef<'_>]) -> Result<()> {
    globals.iter().try_for_each(|it| call(builder, &builder.shared.fresh_symbol("init", *it)))
}

/// LLVM does not promise an order among constructors of one priority, so each priority gets one.
fn at_program_start<'m>(shared: &'m Lowering<'m>, globals: &[OpRef<'m>]) -> Result<Definitions> {
    let mut groups: BTreeMap<u32, Vec<_>> = BTreeMap::new();
    for &global in globals.iter().filter(|it| has_code(**it) && !is_static_local(**it)) {
        groups.entry(priority(global, key::INIT_PRIORITY)).or_default().push(global);
    }
    let mut all = Definitions::default();
    for (priority, mut group) in groups {
        // As in clang, inline variables and those of templates come first.
        group.sort_by_cached_key(|global| guard_name(*global).is_none());
        let (function, mut builder) =
            (shared.fresh_symbol("start", group[0]), Builder::new(shared, group[0]));
        builder.outline(function.clone(), &[], |builder| call_each(builder, &group))?;
        all.functions.extend(builder.definitions.functions);
        all.constructors.push(Structor::new(function, priority));
    }
    Ok(all)
}

fn at_thread_start<'m>(shared: &'m Lowering<'m>, globals: &[OpRef<'m>]) -> Result<Definitions> {
    let group: Vec<_> = globals.iter().copied().filter(|it| is_in_thread_group(*it)).collect();
    let internal = Linking { linkage: Some("internal"), ..Linking::default() };
    let mut all = Definitions::default();
    let together = group.first().map(|first| first_use_function(shared, *first));
    if let (Some(&first), Some(function)) = (group.first(), &together) {
        let mut builder = Builder::new(shared, first);
        builder.outline(function.clone(), &[], |builder| {
            let (name, zero) = (shared.fresh_symbol("tls_guard", first), Const::zero(Ty::I8));
            let model = Some(TlsModel::GeneralDynamic);
            let guard = variable(builder, name, internal.clone(), Ty::I8, Some(zero), model);
            once_in_thread(builder, guard, true, |builder| call_each(builder, &group))
        })?;
        all = builder.definitions;
        all.aliases.extend(group[1..].iter().map(|global| Alias {
            name: first_use_function(shared, *global),
            linking: internal.clone(),
            target: function.clone(),
        }));
    }

    let mut named = rustc_hash::FxHashSet::default();
    for &global in globals {
        let Some(name) = tls_name(global, Tls::Initialiser) else { continue };
        if shared.env.symbols.contains_key(name) || !named.insert(name) {
            continue;
        }
        require_plain(global, name)?;
        if shared.env.target.os == Os::Darwin
            && (has_code(global) || foreign_initialiser(shared, global).is_some())
        {
            return Err(unsupported(
                global,
                "circlet does not build Darwin's thread-local wrappers",
            ));
        }
        if has_code(global) {
            let own = first_use_function(shared, global);
            let target = together.clone().filter(|_| is_in_thread_group(global)).unwrap_or(own);
            let linking = alias_linking(shared, global)?;
            all.aliases.push(Alias { name: name.into(), linking, target });
        } else if foreign_initialiser(shared, global).is_some() {
            let linking = Linking { linkage: Some("extern_weak"), ..Linking::default() };
            let prototype = Prototype::of_procedure(Vec::new());
            all.functions.push(Function::declaration(name.into(), linking, prototype));
        }
    }
    Ok(all)
}
