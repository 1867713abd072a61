//! The dialect's calls lack most of LLVM's attributes. This moves those that bear on behaviour to
//! a function, where they say no less.

use rustc_hash::FxHashMap;

use super::{ConstValue, FunctionAttr, Module, Op, Origin, Symbol, Value};

/// An attribute of a callee holds for every call of it.
const BINDING: &[&str] = &["returns_twice", "nobuiltin", "noduplicate"];

/// Fails with the origin of a call, and its attribute, if no function can take that.
pub fn move_attrs_off_calls(module: &mut Module) -> Result<(), (Origin, &'static str)> {
    let mut wanted: FxHashMap<Symbol, Vec<FunctionAttr>> = FxHashMap::default();
    let mut want = |function: &Symbol, attr: FunctionAttr| {
        let attrs = wanted.entry(function.clone()).or_default();
        if !attrs.contains(&attr) {
            attrs.push(attr);
        }
    };
    for function in &module.functions {
        let Some(body) = &function.body else { continue };
        for inst in &body.insts {
            let Op::Call(call) = &inst.op else { continue };
            let callee = match &body.values[inst.operands[0]] {
                Value::Const(it) if let ConstValue::Address(name, 0) = &it.value => Some(name),
                _ => None,
            };
            let no_builtins = || FunctionAttr::Text("no-builtins", "".into());
            for attr in &call.attrs {
                match (attr, callee) {
                    (FunctionAttr::Flag(name), Some(callee)) if BINDING.contains(name) => {
                        want(callee, attr.clone());
                    }
                    // A library function must not be evaluated in the default environment.
                    (FunctionAttr::Flag("strictfp"), _) => want(&function.name, no_builtins()),
                    // The pointer may turn out to be a library function's.
                    (FunctionAttr::Flag("nobuiltin"), None) => want(&function.name, no_builtins()),
                    (FunctionAttr::Flag(name), None) if BINDING.contains(name) => {
                        return Err((inst.origin, name));
                    }
                    _ => {}
                }
            }
        }
    }
    for alias in &module.aliases {
        let attrs = wanted.remove(&alias.name).unwrap_or_default();
        wanted.entry(alias.target.clone()).or_default().extend(attrs);
    }
    for function in &mut module.functions {
        for attr in wanted.remove(&function.name).into_iter().flatten() {
            if !function.attrs.contains(&attr) {
                function.attrs.push(attr);
            }
        }
    }
    Ok(())
}
