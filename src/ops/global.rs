//! Global variables. The code that constructs them is in `initialiser`.

use super::initialiser;
use super::linkage::{address_space, check_header, linking, llvm_name, lower_alias, tls_model};
use super::prelude::*;
use crate::emit::{Definitions, Lowering, constant, unsupported};
use crate::ir::AttrRef;
use crate::llvm::{self, Const, ConstValue};

pub const OPS: &[OpDef] = &[OpDef {
    name: "cir.global",
    doc: "A global variable, or with no initialiser its declaration.",
    shape: "() {ctor} {dtor} symbol",
    spellings: &["cir.global ?[$sym_visibility:string] \
            *[ $global_visibility#visibility(default|hidden|protected) | constant=constant \
            | $linkage#linkage(external|available_externally|linkonce|linkonce_odr|weak|weak_odr| \
              internal|cir_private|extern_weak|common|appending) \
            | comdat=comdat?[($comdat_key:string)] \
            | ?[tls_model = ]$tls_model#tls_model(tls_dyn|tls_local_dyn|tls_init_exec|tls_local_exec) \
            | tls_model = <$tls_model#tls_model(tls_dyn|tls_local_dyn|tls_init_exec|tls_local_exec)> \
            | &[tls_refs|dyn_tls_refs] = $tls_refs#tls_wrapper_init:attribute \
            | dso_local=dso_local | dsolocal=dso_local | unnamed_addr=unnamed_addr \
            | static_local_guard$static_local_guard:attribute | dynamic_init_guard$dynamic_init_guard:attribute \
            | target_address_space($addr_space:int) | addrspace(target<$addr_space:int>) \
            | &[lang_address_space|addrspace]($lang_address_space:any) ] \
            $sym_name:symbol ?[alias($aliasee:symbol)] \
            &[= ctor : $sym_type:type {ctor}|= $initial_value:constant|= $address_of:symbol: $sym_type:type|: $sym_type:type] \
            ?[ctor {ctor}] ?[dtor {dtor}] \
            *[ [$annotations:any*] | align($alignment:int) | ast($ast:any) | section($section:string) \
            | dynamic_init_info$dynamic_init_info:attribute | strictfp=strictfp | init_priority($init_priority:int) ] {...}"],
    properties: &[],
    verify: check_global,
    lower: Lower::Symbol(lower_global),
}];

fn check_global(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    check_header(checker, op)?;
    super::control::require_no_arguments(op, op.regions())?;
    let initial = op.attr("initial_value");
    if op.attr("aliasee").is_some() && (initial.is_some() || initialiser::has_code(op)) {
        return Err(checker.bad_property(op, "aliasee", "an alias cannot have an initialiser"));
    }
    if op.attr("tls_refs").is_some() && op.attr("tls_model").is_none() {
        return Err(checker.bad_property(op, "tls_refs", "only a thread-local has `tls_refs`"));
    }
    if op.attr("dynamic_init_info").is_some() && initialiser::stated_guard(op).is_none() {
        let message = "'dynamic_init_guard' and 'dynamic_init_info' must be present together";
        return Err(checker.bad_property(op, "dynamic_init_info", message));
    }
    checker.symbol(op, "address_of")?;
    let Some(ty) = op.global_type() else {
        let missing =
            || checker.bad_property(op, "sym_type", "`cir.global` requires attribute `sym_type`");
        return initial.map(drop).ok_or_else(missing);
    };
    match initial.and_then(AttrRef::constant) {
        None if op.attr("address_of").is_some() && checker.context.types.pointee(ty).is_none() => {
            Err(checker.bad_property(op, "address_of", "only a pointer can hold an address"))
        }
        Some((_, found)) if found != ty => {
            let (found, ty) = (checker.context.show(found), checker.context.show(ty));
            Err(checker.bad_property(
                op,
                "initial_value",
                format!("the initial value has type `{found}`, but the global has `{ty}`"),
            ))
        }
        None if checker.context.types.is_aggregate(ty) && op.region("ctor").is_empty() => Ok(()),
        _ => checker.require_sized(op, ty),
    }
}

fn lower_global<'m>(shared: &'m Lowering<'m>, op: OpRef<'m>) -> Result<Definitions> {
    let (env, refuse) = (&shared.env, |why: String| unsupported(op, why));
    // `initialiser` reads these, for the code that starts the program and for each use.
    op.dismiss(&[
        "dynamic_init_guard",
        "dynamic_init_info",
        "static_local_guard",
        "tls_refs",
        "init_priority",
    ]);
    if op.attr("aliasee").is_some() {
        // An alias has the storage of what it names.
        op.dismiss(&["sym_type", "constant", "tls_model", "addr_space", "lang_address_space"]);
        return lower_alias(shared, op);
    }
    if op.attr("lang_address_space").is_some_and(|it| it.keyword() != Some("default")) {
        return Err(refuse("only a GPU target can number its address space".into()));
    }
    let initial = op
        .attr("initial_value")
        .map(|it| constant::in_memory(env, it))
        .transpose()
        .map_err(refuse)?;
    // 2023 initialised a pointer with a bare symbol.
    let initial = initial.or(op.symbol("address_of").map(|it| Const::address(shared.symbol(it))));
    let cir_type = op.global_type().unwrap_or(TypeId::UNDETERMINED);
    let is_incomplete =
        env.layouts.of(cir_type).is_none() && env.context.types.is_aggregate(cir_type);
    let ty = match &initial {
        Some(initial) => initial.ty.clone(),
        None if is_incomplete => Ty::I8,
        None => env.types.memory(cir_type).map_err(refuse)?,
    };
    let has_code = initialiser::has_code(op);
    let starts_as_zero =
        has_code || matches!(op.keyword("linkage"), Some("internal" | "cir_private" | "common"));
    let initializer = initial.or_else(|| starts_as_zero.then(|| Const::zero(ty.clone())));

    let mut linking = linking(shared, op, initializer.is_some())?;
    linking.align = linking.align.or(env.layouts.of(cir_type).map(|layout| layout.align));
    let constant = op.flag("constant") && !has_code && initialiser::stated_guard(op).is_none();
    let is_zero = |it: &Const| {
        matches!(it.value, ConstValue::Zero | ConstValue::Int(0) | ConstValue::Float(0))
    };
    match linking.linkage {
        Some("common") if constant || !initializer.as_ref().is_some_and(is_zero) => {
            return Err(refuse("a `common` global must be zero and cannot be constant".into()));
        }
        Some("appending") if initializer.is_some() && !matches!(ty, Ty::Array(_)) => {
            return Err(refuse("an `appending` global must be an array".into()));
        }
        _ => {}
    }
    let address_space =
        address_space(op).ok_or_else(|| refuse("an address space's number has 24 bits".into()))?;

    let mut definitions =
        if has_code { initialiser::lower(shared, op)? } else { Definitions::default() };
    let name = llvm_name(shared, op, true)?;
    definitions.globals.push(llvm::Global {
        name,
        linking,
        ty,
        initializer,
        constant,
        thread_local: tls_model(op),
        address_space,
    });
    Ok(definitions)
}
