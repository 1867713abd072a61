//! Functions: their header, their labels, and the way into their body.

use rustc_hash::FxHashMap;

use super::attributes::{check_attributes, function_attrs, target_attrs};
use super::linkage::{check_header, linking, llvm_name, lower_alias, priority};
use super::prelude::*;
use crate::dialect::assigned_union;
use crate::llvm::{self, Prototype, Structor};
use crate::lower::{Definitions, Lowering, unsupported};

ops! { Function:
    Func => OpDef {
        name: "cir.func",
        doc: "A function, or with no body its declaration.",
        shape: "() {body} symbol",
        spellings: &[
            "cir.func *[ builtin=is_builtin_function | coroutine=coroutine | flattened_coroutine=flattened_coroutine \
                | lambda=lambda | no_proto=no_proto \
                | $inline_kind(no_inline|always_inline|inline_hint) | optnone=optnone | cold=cold \
                | comdat=comdat?[($comdat_key)] | alignment($alignment) \
                | preferred_alignment($preferred_alignment) \
                | $linkage(external|available_externally|linkonce|linkonce_odr|weak|weak_odr| \
                  internal|cir_private|extern_weak) \
                | $sym_visibility \
                | $global_visibility \
                | dso_local=dso_local | dsolocal=dso_local ] \
                $sym_name<signature> \
                *[ alias($aliasee) | cc($calling_conv) | personality($personality) \
                | special_member<$cxx_special_member> | func_info<$func_info> \
                | global_ctor=global_ctor?[($global_ctor_priority)] \
                | global_dtor=global_dtor?[($global_dtor_priority)] \
                | inline($inline_kind(never|always|hint)) | side_effect($side_effect) \
                | [$annotations*] | requires_call_conv_lowering=requires_call_conv_lowering \
                | extra($extra_attrs) | attributes {...} ] ?[{body}]",
        ],
        properties: &[
            key::FUNCTION_TYPE.any(),
            key::ARG_ATTRS.any(),
            key::RES_ATTRS.any(),
            key::NOTHROW.any(),
            key::NOUNWIND.any(),
            key::NORETURN.any(),
            key::RETURNS_TWICE.any(),
            key::HOT.any(),
            key::NODUPLICATE.any(),
            key::CONVERGENT.any(),
            key::NOBUILTIN.any(),
            key::WILLRETURN.any(),
            key::NOCALLBACK.any(),
            key::OPTSIZE.any(),
            key::MINSIZE.any(),
            key::NORECURSE.any(),
            key::MUSTPROGRESS.any(),
            key::CATCH_COPY_THUNK.any(),
            key::NOBUILTINS.any(),
            key::ALLOCSIZE.any(),
            key::MEMORY_EFFECTS.any(),
            key::UWTABLE.any(),
            key::FRAME_POINTER.any(),
            key::MODULAR_FORMAT.any(),
            key::SECTION.any(),
            key::TARGET_CPU.any(),
            key::TARGET_FEATURES.any(),
            key::TUNE_CPU.any(),
        ],
        effects: Effects::Anything,
        respelling: Respelling { read: Some(read_function), write: None },
        verify: check_function,
        lower: Lower::Symbol(lower_function),
    },
}

fn read_function(editor: &mut crate::ir::Editor<'_>, id: crate::ir::OpId) -> Result<()> {
    let op = editor.op(id)?;
    let Some(ty) = op.get(key::FUNCTION_TYPE) else { return Ok(()) };
    if op.signature().is_some() {
        let message = "`function_type` is given twice: the parameters and result state it";
        return Err(Diagnostic::new(
            Code::InvalidAttribute,
            op.span_of(key::FUNCTION_TYPE),
            message,
        ));
    }
    let signature = op.context.types.signature(ty).filter(|_| op == op.item()).cloned();
    signature.into_iter().try_for_each(|it| editor.set_signature(it))?;
    editor.unset(id, key::FUNCTION_TYPE)
}

fn check_function(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    check_header(checker, op)?;
    check_attributes(checker, op)?;
    checker.function(op, key::PERSONALITY)?;
    let Some(signature) = &checker.signature else {
        return Err(checker.bad_property(
            op,
            key::FUNCTION_TYPE,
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
    if op.has(key::ALIASEE) {
        return Err(checker.bad_property(op, key::ALIASEE, "an alias cannot have a body"));
    }
    checker.require_types(
        op.span(),
        entry.args(),
        signature.params.iter().copied(),
        "entry block argument",
        Default::default(),
    )?;
    check_labels(op).and_then(|()| super::jump::check_gotos(op))
}

fn check_labels(function: OpRef<'_>) -> Result<()> {
    let named = |name| {
        function.walk().filter(move |op| op.is_named(name)).filter_map(move |op| {
            let own = op.addressed_label().filter(|it| Some(it.0) == function.symbol_name());
            Some((op.get(key::LABEL).or(own.map(|it| it.1))?, op))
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
            Err(Diagnostic::new(Code::UndefinedLabel, goto.span_of(key::LABEL), message)
                .suggest(name, labels.into_keys()))
        }
        None => Ok(()),
    }
}

fn lower_function<'m>(shared: &'m Lowering<'m>, op: OpRef<'m>) -> Result<Definitions> {
    // These decide how it is called, which the first caller on any thread may have worked out.
    op.dismiss_named(&[
        "function_type",
        "arg_attrs",
        "res_attrs",
        "calling_conv",
        "no_proto",
        "requires_call_conv_lowering",
        "cxx_special_member",
        "func_info",
    ]);
    let attrs = function_attrs(op, !op.region("body").is_empty())?;
    let mut definitions = match op.attr("aliasee") {
        // A call of an alias has the attributes of the function behind it.
        Some(_) => lower_alias(shared, op)?,
        None => define(shared, op, attrs)?,
    };
    for (flag, property, list) in [
        ("global_ctor", "global_ctor_priority", &mut definitions.constructors),
        ("global_dtor", "global_dtor_priority", &mut definitions.destructors),
    ] {
        if op.flag(flag) || op.attr(property).is_some() {
            let function = shared.symbol(op.symbol_name().unwrap_or(""));
            list.push(Structor::new(function, priority(op, property)?));
        }
    }
    Ok(definitions)
}

fn define<'m>(
    shared: &'m Lowering<'m>,
    op: OpRef<'m>,
    attrs: Vec<llvm::FunctionAttr>,
) -> Result<Definitions> {
    let (name, region) = (llvm_name(shared, op, !op.region("body").is_empty())?, op.region("body"));
    let (prototype, body, personality, mut definitions) = match shared.convention(op) {
        Ok(convention) if !region.is_empty() => {
            let mut builder = Builder::new(shared, op);
            builder.personality = op.get(key::PERSONALITY).map(|name| shared.symbol(name));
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
    for outlined in &mut definitions.functions {
        outlined.attrs.extend(target_attrs(op));
    }
    let mut linking = linking(shared, op, body.is_some())?;
    // A pointer to a method keeps "virtual" in the lowest bit of the address.
    if body.is_some()
        && (name.starts_with("_ZN") || name.starts_with("_ZZ") || shared.env.has_methods())
    {
        linking.align = linking.align.max(Some(2));
    }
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

fn takes_incomplete(shared: &Lowering<'_>, function: OpRef<'_>) -> bool {
    let types = &shared.env.context.types;
    let is_incomplete =
        |ty: &TypeId| types.as_record(*ty).is_some_and(|id| types[id].body.is_none());
    function.signature().is_some_and(|it| it.params.iter().chain([&it.result]).any(is_incomplete))
}
