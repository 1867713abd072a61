//! Functions: their header and their labels.

use rustc_hash::FxHashMap;

use super::attributes::{check_attributes, check_dictionaries, read_attributes};
use super::extra;
use super::jump::check_gotos;
use super::linkage::{DEFAULT_PRIORITY, check_header, read_comdat, write_comdat};
use super::prelude::*;
use crate::ir::{Attr, Key};

ops! { Function:
    Func => OpDef {
        name: "cir.func",
        doc: "A function, or with no body its declaration.",
        shape: "() {body} symbol",
        // What has had two places is read as of no era, or the first place would claim it.
        // Later eras have `extra` only for the entries that circlet does not know.
        spellings: &[
            "cir.func *[ builtin=is_builtin_function | coroutine=coroutine | @latest flattened_coroutine=flattened_coroutine \
                | @incubator.. $inline_kind(no_inline|always_inline|inline_hint) \
                | lambda=lambda | no_proto=no_proto \
                | @incubator,latest optnone=optnone | @incubator cold=cold \
                | comdat=comdat?[@latest ($comdat_key)] | @latest alignment($alignment) \
                | @latest preferred_alignment($preferred_alignment) \
                | $linkage(external|available_externally|linkonce|linkonce_odr|weak|weak_odr| \
                  internal|cir_private|extern_weak) \
                | $sym_visibility | @never $\"sym_visibility\" \
                | $global_visibility \
                | @incubator.. dso_local=dso_local | @..2024 dsolocal=dso_local \
                 | @latest unnamed_addr=unnamed_addr ] \
                $sym_name<signature> \
                *[ @never attributes {...} | @never [$annotations*] \
                | @..incubator [$annotations*] | @..incubator attributes {...} \
                | @..incubator special_member<$special_member> alias($aliasee) \
                | alias($aliasee) | @..incubator,june.. cc($calling_conv) | @llvm22.. personality($personality) \
                | @..june special_member<$special_member> | @june.. func_info<$func_info> \
                | @never ctor<$constructed_class, $constructor_kind> | @never ctor$constructed_class \
                | @never dtor$destroyed_class \
                | global_ctor=global_ctor?[($global_ctor_priority)] \
                | global_dtor=global_dtor?[($global_dtor_priority)] \
                | @never inline($inline_kind(never|always|hint)) | @june side_effect($side_effect) \
                | @june.. [$annotations*] | @latest requires_call_conv_lowering=requires_call_conv_lowering \
                | @..incubator extra($extra_attrs) | @llvm22.. extra($extra_attrs) \
                | @llvm22.. attributes {...} ] ?[{body}]",
        ],
        properties: &[
            key::FUNCTION_TYPE.any(),
            key::ARG_ATTRS.any(),
            key::RES_ATTRS.any(),
            key::NOTHROW.any(),
            key::NOUNWIND.any(),
            key::NORETURN.any(),
            key::RETURNS_TWICE.any(),
            key::ALIGNMENT.any(),
            key::OPTNONE.any(),
            key::COLD.any(),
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
            key::STRICTFP.any(),
            key::NO_CALLER_SAVED_REGISTERS.any(),
            key::SAVE_REG_PARAMS.any(),
            key::ZERO_CALL_USED_REGS.any(),
            key::TRAP_FUNC_NAME.any(),
        ],
        effects: Effects::Anything,
        respelling: Respelling { read: Some(read_function), write: Some(write_function) },
        verify: check_function,
    },
}

/// The word that makes a function a constructor or a destructor, and the priority that it stands for.
const STRUCTORS: [(Key<bool>, Key<u64>); 2] =
    [(key::GLOBAL_CTOR, key::GLOBAL_CTOR_PRIORITY), (key::GLOBAL_DTOR, key::GLOBAL_DTOR_PRIORITY)];

fn read_function(editor: &mut Editor<'_>, id: OpId) -> Result<()> {
    read_type(editor, id)?;
    read_comdat(editor, id)?;
    read_special_member(editor, id)?;
    for (word, priority) in STRUCTORS {
        let op = editor.op(id)?;
        if op.has(word) {
            let stated = op.get(priority).unwrap_or(DEFAULT_PRIORITY.into());
            editor.unset(id, word)?;
            editor.set(id, priority, stated)?;
        }
    }
    let parameters = editor.op(id)?.signature().map_or(0, |it| it.params.len());
    read_attributes(editor, id, parameters)
}

fn write_function(stating: &mut Stating<'_>) {
    extra::gather(stating);
    write_comdat(stating);
    if stating.op.signature().is_some() {
        stating.remove(key::FUNCTION_TYPE);
    }
    if stating.generic {
        return;
    }
    let keeps_word = stating.era == Era::June2026 && stating.op.context.has_func_info;
    if let Some(info) = stating.op.get(key::FUNC_INFO)
        && stating.era < Era::Latest
        && !keeps_word
    {
        stating.remove(key::FUNC_INFO);
        stating.set(key::SPECIAL_MEMBER, info.id);
    }
    for (word, priority) in STRUCTORS {
        let stated = stating.op.get(priority);
        stating.set(word, stated.is_some());
        if stated == Some(DEFAULT_PRIORITY.into()) {
            stating.remove(priority);
        }
    }
}

/// `func_info` was `special_member`, and before that a constructor and a destructor each had a clause of their own.
fn read_special_member(editor: &mut Editor<'_>, id: OpId) -> Result<()> {
    let (context, op) = (editor.context(), editor.op(id)?);
    if let Some(info) = op.get(key::SPECIAL_MEMBER).map(|it| it.id) {
        require_once(op, key::SPECIAL_MEMBER.any(), key::FUNC_INFO.any())?;
        editor.set(id, key::FUNC_INFO, info)?;
        editor.unset(id, key::SPECIAL_MEMBER)?;
    }
    let clauses =
        [(key::CONSTRUCTED_CLASS, "cir.cxx_ctor"), (key::DESTROYED_CLASS, "cir.cxx_dtor")];
    for (clause, name) in clauses {
        let op = editor.op(id)?;
        let Some(class) = op.get(clause) else { continue };
        // With no kind after it, `<!class>` has the form of a pointer type, and is read as one.
        let class = context.types.pointee(class).unwrap_or(class);
        require_once(op, clause.any(), key::FUNC_INFO.any())?;
        let kind = op.get(key::CONSTRUCTOR_KIND).map(|it| it.id);
        let kind = (clause.any() == key::CONSTRUCTED_CLASS.any())
            .then(|| kind.unwrap_or_else(|| word_attr(context, "custom")));
        let parts = [context.add_attr(Attr::Type(class))].into_iter().chain(kind);
        editor.set(id, key::FUNC_INFO, dialect_attr(context, name, parts))?;
        editor.unset(id, clause)?;
        editor.unset(id, key::CONSTRUCTOR_KIND)?;
    }
    Ok(())
}

/// The generic form states the signature as a property.
fn read_type(editor: &mut Editor<'_>, id: OpId) -> Result<()> {
    let op = editor.op(id)?;
    let Some(ty) = op.get(key::FUNCTION_TYPE).filter(|_| op == op.item()) else { return Ok(()) };
    if op.signature().is_some() {
        let message = "`function_type` is given twice: the parameters and result state it";
        return Err(Diagnostic::new(
            Code::InvalidAttribute,
            op.span_of(key::FUNCTION_TYPE),
            message,
        ));
    }
    let signature = op.context.types.signature(ty).cloned();
    signature.into_iter().try_for_each(|it| editor.set_signature(it))?;
    editor.unset(id, key::FUNCTION_TYPE)
}

fn check_function(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    check_header(checker, op)?;
    check_attributes(checker, op)?;
    // Upstream declares the personality only when it lowers the landing pads.
    if op.get(key::PERSONALITY).is_some_and(|name| checker.symbols.contains_key(name)) {
        checker.function(op, key::PERSONALITY)?;
    }
    let Some(signature) = op.signature() else {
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
    let results = usize::from(signature.result != TypeId::VOID);
    check_dictionaries(checker, op, signature.params.len(), results)?;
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
    check_labels(op).and_then(|()| check_gotos(op))
}

fn check_labels(function: OpRef<'_>) -> Result<()> {
    let ops: Vec<_> =
        function.walk_for(&[Opcode::Label, Opcode::Goto, Opcode::BlockAddress]).collect();
    let named = |opcode| {
        ops.iter().copied().filter(move |op| op.is(opcode)).filter_map(move |op| {
            let own = op.addressed_label().filter(|it| Some(it.0) == function.symbol_name());
            Some((op.get(key::LABEL).or(own.map(|it| it.1))?, op))
        })
    };
    let mut labels = FxHashMap::default();
    for (name, label) in named(Opcode::Label) {
        if let Some(first) = labels.insert(name, label) {
            let message = format!("redefinition of label \"{}\"", name.escape_debug());
            return Err(Diagnostic::new(Code::Redefinition, label.span(), message)
                .label(first.span(), "first defined here"));
        }
    }
    // An address that names another function is reported by its own op.
    let is_own =
        |(_, op): &(_, OpRef<'_>)| op.addressed_label().map(|it| it.0) == function.symbol_name();
    let mut uses = named(Opcode::Goto).chain(named(Opcode::BlockAddress).filter(is_own));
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
