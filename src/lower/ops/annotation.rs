//! Lowers `__attribute__((annotate))` as clang does, for the tools that look for it in LLVM IR.

use std::sync::Arc;

use super::prelude::*;
use crate::dialect::rows::hint::annotation;
use crate::ir::AttrRef;
use crate::llvm::{Const, ConstValue, Global, Linking};
use crate::lower::constant;
use crate::lower::function::{Definitions, Lowering};

/// Lowers an op that marks its operand by a call of `intrinsic`.
pub fn lower_op<'m>(builder: &mut Builder<'m>, op: OpRef<'m>, intrinsic: &str) -> Result<()> {
    let value = builder.value(op.operands().next().expect("the shape has an operand"))?;
    let marked = mark(builder, intrinsic, value, op.get(key::ANNOTATION).expect("required"));
    op.results().for_each(|result| builder.bind(result, marked));
    Ok(())
}

/// Gives the marked value, unless the intrinsic is that for variables.
pub fn mark(builder: &mut Builder<'_>, intrinsic: &str, value: Val, stated: AttrRef<'_>) -> Val {
    let Some(parts) =
        describe(builder.shared, ("mark", builder.item), stated, &mut builder.definitions)
    else {
        return value;
    };
    let ty = builder.type_of(value);
    let has_arguments = matches!(ty, Ty::Ptr(_));
    let parts = parts.into_iter().take(3 + usize::from(has_arguments));
    let arguments: Vec<_> =
        [value].into_iter().chain(parts.map(|it| builder.constant(it))).collect();
    let result = if intrinsic == "llvm.var.annotation" { Ty::Void } else { ty.clone() };
    builder.intrinsic(intrinsic, &[ty, Ty::PTR], &arguments, result)
}

/// `llvm.global.annotations`, if any function or global has one.
pub fn of_symbols(shared: &Lowering<'_>, items: &[OpRef<'_>]) -> Definitions {
    let (mut definitions, mut entries) = (Definitions::default(), Vec::new());
    for item in items.iter().filter(|it| it.has(key::ANNOTATIONS)) {
        let symbol = Const::address(shared.symbol(item.symbol_name().unwrap_or("")));
        for stated in item.elements(key::ANNOTATIONS) {
            let parts = describe(shared, ("annotation", *item), stated, &mut definitions);
            entries.extend(
                parts.map(|parts| tuple([symbol.clone()].into_iter().chain(parts).collect())),
            );
        }
    }
    // A module that has been through upstream's own lowering may bring the table along.
    const TABLE: &str = "llvm.global.annotations";
    if let Some(first) = entries.first().filter(|_| !shared.env.symbols.contains_key(TABLE)) {
        let ty = Ty::array(entries.len() as u64, first.ty.clone());
        let table = Const { ty, value: ConstValue::Elements(entries.into()) };
        definitions
            .globals
            .push(Global { constant: false, ..global(TABLE.into(), "appending", table) });
    }
    definitions
}

/// The text, the file and line, which CIR does not give, and the arguments.
fn describe(
    shared: &Lowering<'_>,
    (purpose, item): (&str, OpRef<'_>),
    stated: AttrRef<'_>,
    definitions: &mut Definitions,
) -> Option<[Const; 4]> {
    let (text, arguments) = annotation(stated)?;
    let mut define = |value: Const| {
        let name = shared.fresh_symbol(&format!("{purpose}.{}", definitions.globals.len()), item);
        definitions.globals.push(global(name.clone(), "private", value));
        Const::address(name)
    };
    let string = |text: &str| Const {
        ty: Ty::array(text.len() as u64 + 1, Ty::I8),
        value: ConstValue::Bytes(text.bytes().chain([0]).collect()),
    };
    let arguments = arguments.into_iter().map(|argument| match argument.string() {
        Some(text) => Some(define(string(text))),
        None => constant::in_memory(&shared.env, argument).ok(),
    });
    let arguments = arguments.collect::<Option<Vec<_>>>()?;
    let arguments =
        if arguments.is_empty() { Const::zero(Ty::PTR) } else { define(tuple(arguments)) };
    Some([define(string(text)), define(string("")), Const::int(Ty::I32, 0), arguments])
}

fn tuple(fields: Vec<Const>) -> Const {
    let ty = Ty::tuple(fields.iter().map(|it| it.ty.clone()).collect::<Vec<_>>());
    Const { ty, value: ConstValue::Elements(fields.into()) }
}

/// One that never reaches the object file.
fn global(name: Arc<str>, linkage: &'static str, value: Const) -> Global {
    let section = Some("llvm.metadata".into());
    Global {
        name,
        linking: Linking { linkage: Some(linkage), section, ..Linking::default() },
        ty: value.ty.clone(),
        initializer: Some(value),
        constant: true,
        thread_local: None,
        address_space: 0,
    }
}
