//! Global variables. The code that constructs them is in `initialiser`.

use super::control::require_no_arguments;
use super::initialiser;
use super::linkage::{check_header, read_comdat, write_comdat};
use super::prelude::*;
use crate::ir::{Attr, AttrRef, Constant};

ops! { Global:
    Global => OpDef {
        name: "cir.global",
        doc: "A global variable, or with no initialiser its declaration.",
        shape: "() {ctor} {dtor} symbol",
        spellings: &["cir.global ?[$\"sym_visibility\"] \
                *[ $global_visibility | constant=constant \
                | $linkage \
                | comdat=comdat?[@latest ($comdat_key)] \
                | @latest tls_model = $tls_model | @..june $tls_model \
                | @never tls_model = <$tls_model> \
                | @latest tls_refs = $tls_refs | @june dyn_tls_refs = $tls_refs \
                | @incubator.. dso_local=dso_local | @..2024 dsolocal=dso_local \
                | @latest unnamed_addr=unnamed_addr \
                | @june static_local_guard$static_local_guard | @latest dynamic_init_guard$dynamic_init_guard \
                | @incubator,june.. target_address_space($addr_space) | @..2024 addrspace(target<$addr_space>) \
                | @incubator,june.. lang_address_space($lang_address_space) \
                | @..2024 addrspace($lang_address_space) ] \
                $sym_name ?[@june.. alias($aliasee)] \
                &[= ctor=ctor_as_value : $sym_type {ctor?}|= $initial_value\
                |@2023 = $address_of: $sym_type|: $sym_type] \
                ?[ctor {ctor?}] ?[dtor {dtor?}] \
                *[ @..incubator,june.. [$annotations*] | @latest align($alignment) | @latest ast($ast) \
                | @latest dynamic_init_info$dynamic_init_info | @latest section($section) \
                | @latest strictfp=strictfp | @latest init_priority($init_priority) ] {...}"],
        properties: &[
            key::ALIGNMENT.any(),
            key::SECTION.any(),
            key::STRICTFP.any(),
            key::INIT_PRIORITY.any(),
        ],
        effects: Effects::Anything,
        respelling: Respelling { read: Some(read_global), write: Some(write_global) },
        verify: check_global,
    },
}

fn read_global(editor: &mut Editor<'_>, id: OpId) -> Result<()> {
    editor.unset(id, key::CTOR_AS_VALUE)?;
    read_comdat(editor, id)?;
    read_address_space(editor, id)?;
    read_guard(editor, id)?;
    read_bare_address(editor, id)?;
    let op = editor.op(id)?;
    match type_of_value(op).filter(|_| !op.has(key::SYM_TYPE)) {
        Some(ty) => editor.set(id, key::SYM_TYPE, ty),
        None => Ok(()),
    }
}

fn type_of_value(global: OpRef<'_>) -> Option<TypeId> {
    Some(global.get(key::INITIAL_VALUE)?.constant()?.1)
}

fn read_address_space(editor: &mut Editor<'_>, id: OpId) -> Result<()> {
    if editor.op(id)?.get(key::ADDR_SPACE) == Some(0) {
        editor.unset(id, key::ADDR_SPACE)?;
    }
    let stated = editor.op(id)?.get(key::LANG_ADDRESS_SPACE);
    let context = editor.context();
    match stated.and_then(|it| it.keyword().or(it.string())).map(|it| word_attr(context, it)) {
        Some(word) if context.attr(word).keyword() == Some("default") => {
            editor.unset(id, key::LANG_ADDRESS_SPACE)
        }
        Some(word) => editor.set(id, key::LANG_ADDRESS_SPACE, word),
        None => Ok(()),
    }
}

fn read_guard(editor: &mut Editor<'_>, id: OpId) -> Result<()> {
    let op = editor.op(id)?;
    let Some(guard) = op.get(key::STATIC_LOCAL_GUARD) else { return Ok(()) };
    if op.has(key::DYNAMIC_INIT_GUARD) {
        let (span, message) = (op.span_of(key::STATIC_LOCAL_GUARD), "the guard is given twice");
        return Err(Diagnostic::new(Code::InvalidAttribute, span, message));
    }
    let guard = guard.id;
    editor.unset(id, key::STATIC_LOCAL_GUARD)?;
    editor.set(id, key::DYNAMIC_INIT_GUARD, guard)
}

fn read_bare_address(editor: &mut Editor<'_>, id: OpId) -> Result<()> {
    let (op, context) = (editor.op(id)?, editor.context());
    let Some(symbol) = op.get(key::ADDRESS_OF) else { return Ok(()) };
    let invalid =
        |message| Diagnostic::new(Code::InvalidAttribute, op.span_of(key::ADDRESS_OF), message);
    if op.has(key::INITIAL_VALUE) {
        return Err(invalid("the initial value is given twice"));
    }
    let ty = op.get(key::SYM_TYPE).filter(|ty| context.types.pointee(*ty).is_some());
    let ty = ty.ok_or_else(|| invalid("only a pointer can hold an address"))?;
    let address = Constant::Address { symbol: context.name(symbol), indices: [].into(), bytes: 0 };
    editor.unset(id, key::ADDRESS_OF)?;
    editor.set(id, key::INITIAL_VALUE, context.add_attr(Attr::Constant(address, ty)))
}

/// The symbol that a pointer starts as the very address of.
fn bare_address(global: OpRef<'_>) -> Option<&str> {
    match global.get(key::INITIAL_VALUE)?.constant()? {
        (Constant::Address { symbol, indices, bytes: 0 }, ty) if indices.is_empty() => {
            global.context.types.pointee(ty).map(|_| &global.context[*symbol])
        }
        _ => None,
    }
}

fn write_global(stating: &mut Stating<'_>) {
    let (op, era) = (stating.op, stating.era);
    write_comdat(stating);
    stating.set(key::LINKAGE, op.linkage());
    if stating.generic {
        return;
    }
    if let Some(guard) = op.get(key::DYNAMIC_INIT_GUARD)
        && era <= Era::June2026
        && !op.has(key::DYNAMIC_INIT_INFO)
    {
        stating.remove(key::DYNAMIC_INIT_GUARD);
        stating.set(key::STATIC_LOCAL_GUARD, guard.id);
    }
    let value_has_type = type_of_value(op) == op.get(key::SYM_TYPE);
    match bare_address(op) {
        _ if !op.has(key::INITIAL_VALUE) => {
            stating.set(key::CTOR_AS_VALUE, !op.region("ctor").is_empty())
        }
        Some(symbol) if era == Era::Year2023 && value_has_type => {
            stating.remove(key::INITIAL_VALUE);
            stating.set(key::ADDRESS_OF, symbol);
        }
        _ if value_has_type => _ = stating.remove(key::SYM_TYPE),
        _ => {}
    }
}

fn check_global(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    check_header(checker, op)?;
    require_no_arguments(op, op.regions())?;
    if op.signature().is_some() {
        return Err(Diagnostic::new(Code::InvalidType, op.span(), "a global has no signature"));
    }
    let initial = op.get(key::INITIAL_VALUE);
    if op.has(key::ALIASEE) && (initial.is_some() || initialiser::has_code(op)) {
        return Err(checker.bad_property(op, key::ALIASEE, "an alias cannot have an initialiser"));
    }
    if op.has(key::TLS_REFS) && !op.has(key::TLS_MODEL) {
        return Err(checker.bad_property(op, key::TLS_REFS, "only a thread-local has `tls_refs`"));
    }
    if op.has(key::DYNAMIC_INIT_INFO) && initialiser::stated_guard(op).is_none() {
        let message = "'dynamic_init_guard' and 'dynamic_init_info' must be present together";
        return Err(checker.bad_property(op, key::DYNAMIC_INIT_INFO, message));
    }
    // A symbol inside a constant is checked where the constant is written. A bare one is in none.
    if let Some(symbol) = bare_address(op).filter(|_| op.span_of(key::ADDRESS_OF) != op.span()) {
        checker.lookup(symbol, op.span_of(key::ADDRESS_OF), "function or global")?;
    }
    let Some(ty) = op.get(key::SYM_TYPE) else {
        let missing = || {
            checker.bad_property(op, key::SYM_TYPE, "`cir.global` requires attribute `sym_type`")
        };
        // An initial value that circlet does not know hides the type.
        return initial.filter(|it| it.constant().is_none()).map(drop).ok_or_else(missing);
    };
    match initial.and_then(AttrRef::constant) {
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
