//! Finds the ops that may throw. In flat code only a call or a `cir.throw` can say where it unwinds
//! to, so the others are first made calls.

use crate::dialect::rows::catch::unwind_header_size;
use crate::dialect::rows::initialiser::{has_code, is_static_local, is_thread_local};
use crate::dialect::words::{CastKind, CatchKind, DynamicCastKind, Linkage, SymbolVisibility};
use crate::dialect::{TARGET_KEYS, key, never_throws};
use crate::ir::kinds::Symbol;
use crate::ir::{
    At, Editor, ItemId, Key, Mapping, Module, NewOp, OpId, OpRef, Opcode, Sign, Signature, TypeId,
};
use crate::passes::pass::PassContext;
use crate::passes::slots::new_slot;
use crate::support::diag::Result;

const END_CATCH: &str = "__cxa_end_catch";

/// Whether the function that a property names may throw.
pub fn calls_thrower(op: OpRef<'_>, property: Key<Symbol>, module: &Module) -> bool {
    op.get(property).is_some_and(|name| !module.sole_symbol(name).is_some_and(never_throws))
}

pub fn may_throw(op: OpRef<'_>, module: &Module) -> bool {
    let calls = |property| calls_thrower(op, property, module);
    match op.opcode() {
        // Upstream gives even a `const` or `pure` call a block to unwind to.
        Opcode::Call if op.has(key::NOTHROW) || op.has(key::NOUNWIND) => false,
        Opcode::Call => !op.has(key::CALLEE) || calls(key::CALLEE),
        Opcode::Throw | Opcode::EhUnexpected => true,
        Opcode::DynCast => op.get(key::DYNAMIC_CAST_KIND) == Some(DynamicCastKind::Reference),
        Opcode::DeleteArray => calls(key::ELEMENT_DTOR) || calls(key::DELETE_FN),
        Opcode::GetGlobal => {
            let name = op.get(key::SYMBOL).filter(|it| Some(*it) != op.item().symbol_name());
            name.and_then(|name| module.symbol(name)).is_some_and(is_constructed_on_use)
        }
        _ => calls(key::ORIGINAL_FN),
    }
}

/// Here or, for a thread-local that is only declared, in another module.
fn is_constructed_on_use(global: OpRef<'_>) -> bool {
    match has_code(global) {
        true => is_thread_local(global) || is_static_local(global),
        false => global.has(key::TLS_REFS) && !global.has(key::INITIAL_VALUE),
    }
}

/// The function to call for `cir.end_catch`, if the module declares it as one that may throw.
pub fn end_of_catch(module: &Module) -> Option<&'static str> {
    let function = module.sole_symbol(END_CATCH).filter(|it| !it.linkage().is_local())?;
    let is_right = function.signature() == Some(&signature([], None)) && !never_throws(function);
    is_right.then_some(END_CATCH)
}

fn signature(params: impl IntoIterator<Item = TypeId>, result: Option<TypeId>) -> Signature {
    Signature::new(&params.into_iter().collect::<Vec<_>>(), result.unwrap_or(TypeId::VOID))
}

fn private_function(name: &str, signature: Signature) -> NewOp {
    let function = NewOp::new(Opcode::Func).with(key::SYM_NAME, name).signature(signature);
    function.with(key::SYM_VISIBILITY, SymbolVisibility::Private)
}

/// From then on [`end_of_catch`] gives it, unless the module has a symbol of that name already.
pub fn declare_end_of_catch(module: &mut Module) -> Result<()> {
    if module.symbol(END_CATCH).is_none() {
        module.add(private_function(END_CATCH, signature([], None)))?;
    }
    Ok(())
}

/// Turns into calls these ops of an item, which may throw.
pub fn call_instead(
    module: &mut Module,
    item: ItemId,
    ops: &[OpId],
    context: &PassContext,
) -> Result<()> {
    let snapshot = module.edit(item)?.snapshot();
    for (number, &id) in ops.iter().enumerate() {
        let op = snapshot.root(&module.context).at(id);
        if op.is(Opcode::EhUnexpected) {
            call_unexpected(module, item, id, context)?;
            continue;
        }
        let call = NewOp::new(Opcode::Call).results(op.results().map(|it| it.ty));
        let callee = match op.get(key::ORIGINAL_FN) {
            Some(original) => original.to_owned(),
            None => {
                let (name, new) = helper_for(op, number, module);
                let helper = module.add(new)?;
                let editor = &mut module.edit(helper)?;
                fill(editor, snapshot.root(editor.context()).at(id)).map(|()| name)?
            }
        };
        let mut editor = module.edit(item)?;
        let call =
            call.operands(editor.op(id)?.operands().map(|it| it.id)).with(key::CALLEE, &callee);
        let call = editor.at(At::Before(id))?.insert(call)?;
        let results: Vec<_> = editor.op(call)?.results().map(|it| it.id).collect();
        editor.replace_op(id, &results)?;
    }
    Ok(())
}

/// No function takes a token. So this finds the thrown object, which follows the header that the
/// runtime wants.
fn call_unexpected(
    module: &mut Module,
    item: ItemId,
    id: OpId,
    context: &PassContext,
) -> Result<()> {
    let (name, usual) = ("__cxa_call_unexpected", signature([TypeId::VOID_POINTER], None));
    match module.symbol(name) {
        None => _ = module.add(private_function(name, usual))?,
        Some(own) if own.signature() == Some(&usual) && !own.linkage().is_local() => {}
        Some(_) => return Ok(()),
    }
    let editor = &mut module.edit(item)?;
    let (types, token) = (editor.context(), editor.op(id)?.operand("token").id);
    let bytes = types.pointer_to(TypeId::U8)?;
    let slot = new_slot(editor, "__thrown", types.pointer_to(bytes)?, context)?;
    let slot = editor.at(At::Before(id))?.insert_value(slot)?;
    let find = NewOp::new(Opcode::ConstructCatchParam).operands([token, slot]);
    editor.insert(find.with(key::CATCH_KIND, CatchKind::ReferenceToPointer))?;
    let cast = |value, ty| {
        NewOp::new(Opcode::Cast)
            .with(key::CAST_KIND, CastKind::Bitcast)
            .operands([value])
            .results([ty])
    };
    let object = editor.insert_value(NewOp::new(Opcode::Load).operands([slot]))?;
    let object = editor.insert_value(cast(object, bytes))?;
    let back =
        types.int(-unwind_header_size(&context.target), types.int_type(64, Sign::Signed)?)?;
    let back = editor.insert_value(NewOp::new(Opcode::Const).with(key::VALUE, back))?;
    let header = editor.insert_value(NewOp::new(Opcode::PtrStride).operands([object, back]))?;
    let header = editor.insert_value(cast(header, TypeId::VOID_POINTER))?;
    editor.insert(NewOp::new(Opcode::Call).with(key::CALLEE, name).operands([header]))?;
    editor.insert(NewOp::new(Opcode::Unreachable))?;
    editor.erase(id)
}

/// A function with a new name that takes an op's operands and gives its result.
fn helper_for(op: OpRef<'_>, number: usize, module: &Module) -> (String, NewOp) {
    let mut name = format!("__cir_throwing.{number}.{}", op.item().symbol_name().unwrap_or(""));
    while module.symbol(&name).is_some() {
        name.insert(0, '_');
    }
    let signature = signature(op.operands().map(|it| it.ty), op.results().next().map(|it| it.ty));
    let target =
        op.item().properties().filter(|it| TARGET_KEYS.iter().any(|key| key.any() == it.0));
    let new = private_function(&name, signature).with(key::LINKAGE, Linkage::Internal);
    (name, new.properties(target))
}

/// Gives such a function its body, which is the op alone.
fn fill(editor: &mut Editor<'_>, op: OpRef<'_>) -> Result<()> {
    let types: Vec<_> = op.operands().map(|it| it.ty).collect();
    let entry = editor.add_block(editor.root().region("body").id, &types)?;
    let mut mapping = Mapping::default();
    mapping
        .values
        .extend(op.operands().zip(editor.block(entry)?.args()).map(|(a, b)| (a.id, b.id)));
    let copy = editor.at(At::End(entry))?.in_place_of(op).copy_op(op, &mut mapping)?;
    let results = editor.op(copy)?.results().map(|it| it.id);
    let exit = NewOp::new(Opcode::Return).operands(results);
    editor.insert(exit).map(drop)
}
