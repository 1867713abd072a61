//! Global variables. The code that constructs them is in `initialiser`.

use super::initialiser;
use super::linkage::{address_space, check_header, linking, llvm_name, lower_alias, tls_model};
use super::prelude::*;
use crate::ir::AttrRef;
use crate::llvm::{self, Const, ConstValue};
use crate::lower::{Definitions, Lowering, constant, unsupported};

ops! { Global:
    Global => OpDef {
        name: "cir.global",
        doc: "A global variable, or with no initialiser its declaration.",
        shape: "() {ctor} {dtor} symbol",
        spellings: &["cir.global ?[$\"sym_visibility\"] \
                *[ $global_visibility | constant=constant \
                | $linkage \
                | comdat=comdat?[($comdat_key)] \
                | ?[tls_model = ]$tls_model \
                | tls_model = <$tls_model> \
                | &[tls_refs|dyn_tls_refs] = $tls_refs \
                | dso_local=dso_local | dsolocal=dso_local | unnamed_addr=unnamed_addr \
                | static_local_guard$static_local_guard | dynamic_init_guard$dynamic_init_guard \
                | target_address_space($addr_space) | addrspace(target<$addr_space>) \
                | &[lang_address_space|addrspace]($lang_address_space) ] \
                $sym_name ?[alias($aliasee)] \
                &[= ctor : $sym_type {ctor}|= $initial_value|= $address_of: $sym_type|: $sym_type] \
                ?[ctor {ctor}] ?[dtor {dtor}] \
                *[ [$annotations*] | align($alignment) | ast($ast) | section($section) \
                | dynamic_init_info$dynamic_init_info | strictfp=strictfp | init_priority($init_priority) ] {...}"],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: check_global,
        lower: Lower::Symbol(lower_global),
    },
}

fn check_global(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    check_header(checker, op)?;
    super::control::require_no_arguments(op, op.regions())?;
    let initial = op.attr("initial_value");
    if op.has(key::ALIASEE) && (initial.is_some() || initialiser::has_code(op)) {
        return Err(checker.bad_property(op, key::ALIASEE, "an alias cannot have an initialiser"));
    }
    if op.has(key::TLS_REFS) && op.attr("tls_model").is_none() {
        return Err(checker.bad_property(op, key::TLS_REFS, "only a thread-local has `tls_refs`"));
    }
    if op.has(key::DYNAMIC_INIT_INFO) && initialiser::stated_guard(op).is_none() {
        let message = "'dynamic_init_guard' and 'dynamic_init_info' must be present together";
        return Err(checker.bad_property(op, key::DYNAMIC_INIT_INFO, message));
    }
    checker.symbol(op, key::ADDRESS_OF)?;
    let Some(ty) = op.global_type() else {
        let missing = || {
            checker.bad_property(op, key::SYM_TYPE, "`cir.global` requires attribute `sym_type`")
        };
        return initial.map(drop).ok_or_else(missing);
    };
    match initial.and_then(AttrRef::constant) {
        None if op.has(key::ADDRESS_OF) && checker.context.types.pointee(ty).is_none() => {
            Err(checker.bad_property(op, key::ADDRESS_OF, "only a pointer can hold an address"))
        }
        Some((_, found)) if found != ty => {
            let (found, ty) = (checker.context.show(found), checker.context.show(ty));
            Err(checker.bad_property(
                op,
                key::INITIAL_VALUE,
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
    op.dismiss_named(&[
        "dynamic_init_guard",
        "dynamic_init_info",
        "static_local_guard",
        "tls_refs",
        "init_priority",
    ]);
    if op.has(key::ALIASEE) {
        // An alias has the storage of what it names.
        op.dismiss_named(&[
            "sym_type",
            "constant",
            "tls_model",
            "addr_space",
            "lang_address_space",
        ]);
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
    let initial = initial.or(op.get(key::ADDRESS_OF).map(|it| Const::address(shared.symbol(it))));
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
    let constant = op.has(key::CONSTANT) && !has_code && initialiser::stated_guard(op).is_none();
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
