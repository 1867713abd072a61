//! Functions and globals.

use rustc_hash::FxHashMap;

use super::initialiser;
use super::prelude::*;
use crate::emit::{Definitions, Lowering, constant, unsupported};
use crate::ir::{AttrRef, RecordKind, Role};
use crate::llvm::{self, Const, ConstValue, FunctionAttr, Linking, Prototype, Structor, TlsModel};

pub const OPS: &[OpDef] = &[
    OpDef {
        name: "cir.func",
        doc: "A function, or with no body its declaration.",
        shape: "() {body} symbol",
        spellings: &[
            "cir.func *[ builtin=builtin | coroutine=coroutine | flattened_coroutine=flattened_coroutine \
            | lambda=lambda | no_proto=no_proto \
            | $inline_kind#inline(no_inline|always_inline|inline_hint) | optnone=optnone | cold=cold \
            | comdat=comdat?[($comdat_key:string)] | alignment($alignment:int) \
            | preferred_alignment($preferred_alignment:int) \
            | $linkage#linkage(external|available_externally|linkonce|linkonce_odr|weak|weak_odr| \
              internal|cir_private|extern_weak) \
            | $sym_visibility(private|public|nested) \
            | $global_visibility#visibility(default|hidden|protected) \
            | dso_local=dso_local | dsolocal=dso_local ] \
            $sym_name:symbol<signature> \
            *[ alias($aliasee:symbol) | cc($calling_conv:any) | personality($personality:symbol) \
            | special_member<$cxx_special_member:any> | func_info<$func_info:any> \
            | global_ctor=global_ctor?[($global_ctor_priority:int)] \
            | global_dtor=global_dtor?[($global_dtor_priority:int)] \
            | inline($inline_kind(never|always|hint)) | side_effect($side_effect#side_effect(all|pure|const)) \
            | [$annotations:any*] | requires_call_conv_lowering=requires_call_conv_lowering \
            | extra($extra_attrs:any) | attributes {...} ] ?[{body}]",
        ],
        properties: &[
            "function_type: type",
            "arg_attrs: any",
            "res_attrs: any",
            "nothrow",
            "nounwind",
            "noreturn",
            "returns_twice",
            "hot",
            "noduplicate",
            "convergent",
            "nobuiltin",
            "willreturn",
            "nocallback",
            "optsize",
            "minsize",
            "norecurse",
            "mustprogress",
            "cir.eh.catch_copy_thunk",
            "nobuiltins: any",
            "allocsize: any",
            "memory_effects: any",
            "uwtable: any",
            "frame_pointer: any",
            "modular_format: any",
            "section: string",
            "cir.target-cpu: string",
            "cir.target-features: string",
            "cir.tune-cpu: string",
        ],
        verify: check_function,
        lower: Lower::Symbol(lower_function),
    },
    OpDef {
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
    },
];

/// The words before and after the name may come in any order, but each only once.
fn check_header(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    let properties =
        op.fields().iter().filter(|it| matches!(it.slot.role, Role::Property | Role::Attributes));
    for (count, field) in properties.clone().enumerate() {
        if let Some(first) =
            properties.clone().take(count).find(|it| it.slot.name == field.slot.name)
        {
            let name = if field.slot.name.is_empty() { "attributes" } else { field.slot.name };
            return Err(Diagnostic::new(
                Code::InvalidAttribute,
                op.field_span(field),
                format!("`{name}` is given twice"),
            )
            .label(op.field_span(first), "first given here"));
        }
    }
    if op.symbol_name().is_none() {
        return Err(checker.bad_property(op, "sym_name", "a symbol needs a name"));
    }
    checker.require_alignment(op, "alignment")?;
    checker.symbol(op, "aliasee").map(drop)
}

fn check_function(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    check_header(checker, op)?;
    checker.function(op, "personality")?;
    let Some(signature) = &checker.signature else {
        return Err(checker.bad_property(
            op,
            "function_type",
            "`cir.func` requires a `function_type` that is a `!cir.func`",
        ));
    };
    let is_no_value =
        |ty: &TypeId| matches!(checker.context[*ty], Type::Function(_) | Type::Bitfield { .. });
    let mut types = signature.params.iter().chain([&signature.result]);
    if let Some(ty) =
        types.find(|ty| is_no_value(ty)).or(signature.params.iter().find(|ty| **ty == TypeId::VOID))
    {
        let message = format!("a function cannot take or give `{}`", checker.context.show(*ty));
        return Err(Diagnostic::new(Code::InvalidType, op.span(), message));
    }
    let Some(entry) = op.region("body").entry() else { return Ok(()) };
    if op.attr("aliasee").is_some() {
        return Err(checker.bad_property(op, "aliasee", "an alias cannot have a body"));
    }
    checker.require_types(
        op.span(),
        entry.args(),
        signature.params.iter().copied(),
        "entry block argument",
        Default::default(),
    )?;
    check_labels(op)
}

fn check_labels(function: OpRef<'_>) -> Result<()> {
    let named = |name| {
        function.walk().filter(move |op| op.is(name)).filter_map(move |op| {
            let own = op.addressed_label().filter(|it| Some(it.0) == function.symbol_name());
            Some((op.string("label").or(own.map(|it| it.1))?, op))
        })
    };
    let mut labels = FxHashMap::default();
    for (name, label) in named("cir.label") {
        if let Some(first) = labels.insert(name, label) {
            let message = format!("redefinition of label \"{}\"", name.escape_debug());
            return Err(Diagnostic::new(Code::Redefinition, label.span(), message)
                .label(first.span(), "first defined here"));
        }
    }
    // An address that names another function is reported by its own op.
    let is_own =
        |(_, op): &(_, OpRef<'_>)| op.addressed_label().map(|it| it.0) == function.symbol_name();
    let mut uses = named("cir.goto").chain(named("cir.block_address").filter(is_own));
    match uses.find(|(name, _)| !labels.contains_key(name)) {
        Some((name, goto)) => {
            let message = format!(
                "goto/label mismatch: the function has no label \"{}\"",
                name.escape_debug()
            );
            Err(Diagnostic::new(Code::UndefinedLabel, goto.attr_span("label"), message)
                .suggest(name, labels.into_keys()))
        }
        None => Ok(()),
    }
}

fn lower_function<'m>(shared: &'m Lowering<'m>, op: OpRef<'m>) -> Result<Definitions> {
    if op.attr("aliasee").is_some() {
        return lower_alias(shared, op);
    }
    let (name, region) = (llvm_name(shared, op, !op.region("body").is_empty())?, op.region("body"));
    let (prototype, body, personality, mut definitions) = match shared.convention(op) {
        Ok(convention) if !region.is_empty() => {
            let mut builder = Builder::new(shared, op);
            builder.personality = op.symbol("personality").map(|name| shared.symbol(name));
            let prototype = convention.prototype.clone();
            let arguments = builder.enter(convention)?;
            if let Some(union) = assigned_union(op) {
                builder.copy(union, (arguments[0], 1), (arguments[1], 1), false)?;
            }
            builder.region_with(region, &arguments, &[])?;
            let personality = builder.personality.take();
            let (body, definitions) = builder.finish()?;
            (prototype, Some(body), personality, definitions)
        }
        Ok(convention) => (convention.prototype.clone(), None, None, Definitions::default()),
        // clang declares a function that takes an incomplete record like this. A call is an error.
        Err(_) if region.is_empty() && takes_incomplete(shared, op) => {
            (Prototype::of_procedure(Vec::new()), None, None, Definitions::default())
        }
        Err(why) => return Err(unsupported(op, why)),
    };
    for (kind, list) in [
        ("global_ctor", &mut definitions.constructors),
        ("global_dtor", &mut definitions.destructors),
    ] {
        let priority = op.attr(if kind == "global_ctor" {
            "global_ctor_priority"
        } else {
            "global_dtor_priority"
        });
        if priority.is_some() || op.flag(kind) {
            let priority =
                priority.map_or(Some(Structor::LAST), |it| it.unsigned()?.try_into().ok());
            let priority =
                priority.ok_or_else(|| unsupported(op, "its priority does not fit 32 bits"))?;
            list.push(Structor { function: name.clone(), priority });
        }
    }
    let linking = linking(shared, op, body.is_some())?;
    let attrs = function_attrs(op, body.is_some())?;
    definitions.functions.push(llvm::Function {
        name,
        linking,
        prototype,
        attrs,
        personality,
        body,
    });
    Ok(definitions)
}

/// The union that a function is the trivial assignment of. That copies its bytes, which only the
/// attribute says: the front end writes a body that copies each member, and for a union none.
pub fn assigned_union(function: OpRef<'_>) -> Option<TypeId> {
    let info = function.attr("cxx_special_member").or_else(|| function.attr("func_info"))?;
    let types = &function.context.types;
    let union = info.params().next()?.1.ty()?;
    let mut words = info.params().skip_while(|(_, word)| word.keyword() != Some("trivial"));
    let points_to_it = |ty: &TypeId| types.pointee(*ty) == Some(union);
    (info.dialect_name() == Some("cir.cxx_assign")
        && types[types.as_record(union)?].kind == RecordKind::Union
        && words.nth(1)?.1.is_set()
        && matches!(&*function.signature()?.params, [to, from] if points_to_it(to) && points_to_it(from)))
    .then_some(union)
}

fn takes_incomplete(shared: &Lowering<'_>, function: OpRef<'_>) -> bool {
    let types = &shared.env.context.types;
    let is_incomplete =
        |ty: &TypeId| types.as_record(*ty).is_some_and(|id| types[id].body.is_none());
    function.signature().is_some_and(|it| it.params.iter().chain([&it.result]).any(is_incomplete))
}

/// The entries of the incubator's `extra(...)`.
pub fn extra_attrs(op: OpRef<'_>) -> impl Iterator<Item = (&str, AttrRef<'_>)> {
    // 2023 wrote the bare dictionary.
    let stated = op.attr("extra_attrs").into_iter();
    let wrapped = stated.clone().flat_map(AttrRef::params).flat_map(|(_, extra)| extra.params());
    stated.chain(wrapped.map(|(_, entries)| entries)).flat_map(AttrRef::entries)
}

/// Whether a function or call has a property, in any era's place for it.
pub fn has_trait(op: OpRef<'_>, name: &str) -> bool {
    op.flag(name) || extra_attrs(op).any(|(key, _)| key == name)
}

pub fn never_throws(op: OpRef<'_>) -> bool {
    has_trait(op, "nothrow")
        || op.flag("nounwind")
        || matches!(op.keyword("side_effect"), Some("pure" | "const"))
}

/// `noinline`, `alwaysinline` or `inlinehint`.
pub fn inline_kind(function: OpRef<'_>) -> Option<&'static str> {
    let in_extra = || extra_attrs(function).find(|(key, _)| *key == "inline")?.1.keyword();
    match function.keyword("inline_kind").or_else(in_extra) {
        _ if has_trait(function, "optnone") => Some("noinline"),
        Some("no_inline" | "never" | "no") => Some("noinline"),
        Some("always_inline" | "always") => Some("alwaysinline"),
        Some(_) => Some("inlinehint"),
        None => None,
    }
}

/// What a function or a call says about how control leaves it.
pub fn behaviour(op: OpRef<'_>) -> Result<Vec<FunctionAttr>> {
    const IN_EXTRA: &[&str] =
        &["nothrow", "inline", "optnone", "uwtable", "hot", "cold", "convergent", "noreturn"];
    if let Some((key, _)) = extra_attrs(op).find(|(key, _)| !IN_EXTRA.contains(key)) {
        return Err(unsupported(op, format!("`{key}` is an attribute that circlet does not know")));
    }
    let flags = ["noreturn", "returns_twice", "cold", "convergent", "noduplicate"];
    let flags = flags.into_iter().filter(|name| has_trait(op, name));
    Ok(never_throws(op)
        .then_some("nounwind")
        .into_iter()
        .chain(flags)
        .map(FunctionAttr::Flag)
        .collect())
}

fn function_attrs(op: OpRef<'_>, defined: bool) -> Result<Vec<FunctionAttr>> {
    let mut attrs = behaviour(op)?;
    attrs.extend(op.flag("nobuiltin").then_some(FunctionAttr::Flag("nobuiltin")));
    if defined {
        // Whichever library functions it names, LLVM must not bring in calls of them.
        attrs.extend(op.attr("nobuiltins").map(|_| FunctionAttr::Text("no-builtins", "".into())));
        let optnone = has_trait(op, "optnone").then_some("optnone");
        attrs.extend(inline_kind(op).into_iter().chain(optnone).map(FunctionAttr::Flag));
        for key in ["cir.target-cpu", "cir.target-features", "cir.tune-cpu"] {
            let value = op.string(key).filter(|it| !it.is_empty());
            let is_features =
                |list: &str| list.split(',').all(|it| it.len() > 1 && it.starts_with(['+', '-']));
            if key.ends_with("features") && value.is_some_and(|list| !is_features(list)) {
                return Err(unsupported(op, "each target feature must start with `+` or `-`"));
            }
            attrs.extend(value.map(|value| FunctionAttr::Text(&key["cir.".len()..], value.into())));
        }
    }
    Ok(attrs)
}

fn llvm_name(shared: &Lowering<'_>, op: OpRef<'_>, defined: bool) -> Result<llvm::Symbol> {
    match op.symbol_name().unwrap_or("") {
        name if name.contains('\0') => Err(unsupported(op, "LLVM allows no NUL in a name")),
        name if name.starts_with("llvm.")
            && (defined || op.is("cir.global"))
            && op.keyword("linkage") != Some("appending") =>
        {
            Err(unsupported(op, "names that start with `llvm.` are LLVM's own"))
        }
        name => Ok(shared.symbol(name)),
    }
}

/// CIR lets a declaration keep the linkage that its definition would have. LLVM does not.
pub fn linking(shared: &Lowering<'_>, op: OpRef<'_>, defined: bool) -> Result<Linking> {
    const LINKAGES: &[&str] = &[
        "available_externally",
        "linkonce",
        "linkonce_odr",
        "weak",
        "weak_odr",
        "internal",
        "common",
        "appending",
    ];
    let linkage = match op.keyword("linkage") {
        Some("extern_weak") if defined => {
            return Err(unsupported(op, "a definition cannot be `extern_weak`"));
        }
        Some("extern_weak") => Some("extern_weak"),
        _ if !defined => None,
        Some("cir_private") => Some("private"),
        stated => LINKAGES.iter().copied().find(|it| Some(*it) == stated),
    };
    let is_local = matches!(linkage, Some("internal" | "private"));
    let visibility =
        ["hidden", "protected"].into_iter().find(|it| op.keyword("global_visibility") == Some(it));
    let key = op.string("comdat_key").filter(|it| !it.is_empty()).or(op.symbol_name());
    Ok(Linking {
        linkage,
        visibility,
        dso_local: op.flag("dso_local") && !is_local && visibility.is_none(),
        unnamed_addr: op.flag("unnamed_addr"),
        comdat: key
            .filter(|_| op.flag("comdat") && linkage != Some("private"))
            .map(|key| shared.symbol(key)),
        section: op.string("section").map(str::to_owned),
        align: op.unsigned("alignment"),
    })
}

fn lower_alias<'m>(shared: &'m Lowering<'m>, op: OpRef<'m>) -> Result<Definitions> {
    // Chains are short. One that is not is a cycle.
    let chain = std::iter::successors(Some(op), |it| {
        shared.env.symbols.get(it.symbol("aliasee")?).copied()
    });
    let is_definition = |it: &OpRef<'_>| {
        let has_contents = it.regions().any(|region| !region.is_empty())
            || it.attr("initial_value").or(it.attr("address_of")).is_some();
        has_contents
            && it.attr("aliasee").is_none()
            && !matches!(it.keyword("linkage"), Some("available_externally" | "common"))
    };
    let target = chain.take(64).last().filter(is_definition).and_then(OpRef::symbol_name);
    let target = target.ok_or_else(|| {
        unsupported(op, "an alias must lead to something that the module defines")
    })?;
    let linking =
        Linking { comdat: None, section: None, align: None, ..linking(shared, op, true)? };
    if matches!(linking.linkage, Some("common" | "appending" | "available_externally")) {
        return Err(unsupported(op, "an alias cannot have this linkage"));
    }
    let alias =
        llvm::Alias { name: llvm_name(shared, op, true)?, linking, target: shared.symbol(target) };
    Ok(Definitions { aliases: vec![alias], ..Definitions::default() })
}

fn check_global(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    check_header(checker, op)?;
    let initial = op.attr("initial_value");
    if op.attr("aliasee").is_some() && (initial.is_some() || initialiser::has_code(op)) {
        return Err(checker.bad_property(op, "aliasee", "an alias cannot have an initialiser"));
    }
    if op.attr("tls_refs").is_some() && op.attr("tls_model").is_none() {
        return Err(checker.bad_property(op, "tls_refs", "only a thread-local has `tls_refs`"));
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
    if op.attr("aliasee").is_some() {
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
        Some("appending") if !matches!(ty, Ty::Array(_)) => {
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

pub fn tls_model(global: OpRef<'_>) -> Option<TlsModel> {
    global.keyword("tls_model").map(|model| match model {
        "tls_local_dyn" => TlsModel::LocalDynamic,
        "tls_init_exec" => TlsModel::InitialExec,
        "tls_local_exec" => TlsModel::LocalExec,
        _ => TlsModel::GeneralDynamic,
    })
}

pub fn address_space(global: OpRef<'_>) -> Option<u32> {
    global
        .attr("addr_space")
        .map_or(Some(0), |it| it.unsigned()?.try_into().ok())
        .filter(|it| *it < 1 << 24)
}
