//! Fits calls to the dialect. Its calls can name only a function of their own type, and lack most
//! of LLVM's attributes. Those that bear on behaviour move to a function, where they say no less.

use std::sync::Arc;

use super::{Function, FunctionAttr, Op, Origin, Prototype, Symbol};

/// An attribute of a callee holds for every call of it.
const BINDING: &[&str] = &["returns_twice", "nobuiltin", "noduplicate"];

/// The functions that calls lead to.
pub trait Callees {
    /// Whether the symbol is a function of this type.
    fn has_type(&mut self, symbol: &Symbol, prototype: &Arc<Prototype>) -> bool;

    /// The function behind the symbol is to have this flag.
    fn require(&mut self, symbol: &Symbol, flag: &'static str);
}

impl Function {
    /// Fails with the origin of a call, and its attribute, if no function can take that.
    pub fn fit_calls(&mut self, callees: &mut impl Callees) -> Result<(), (Origin, &'static str)> {
        let Some(body) = &mut self.body else { return Ok(()) };
        let mut hides_builtins = false;
        let mut insts = std::mem::take(&mut body.insts);
        let fitted = insts.iter_mut().try_for_each(|inst| {
            let op = if let Op::Float(float) = &mut inst.op { &mut float.op } else { &mut inst.op };
            let Op::Call(call) = op else { return Ok(()) };
            let callee = body.symbol(inst.operands[0]);
            call.names_callee = callee.is_some_and(|it| callees.has_type(it, &call.prototype));
            for attr in &call.attrs {
                let FunctionAttr::Flag(flag) = *attr else { continue };
                match (flag, callee) {
                    (_, Some(callee)) if BINDING.contains(&flag) => callees.require(callee, flag),
                    // A library function must not be evaluated in the default environment, and a
                    // pointer may turn out to be such a function's.
                    ("strictfp", _) | ("nobuiltin", None) => hides_builtins = true,
                    (_, None) if BINDING.contains(&flag) => return Err((inst.origin, flag)),
                    _ => {}
                }
            }
            Ok(())
        });
        body.insts = insts;
        if hides_builtins {
            self.add_attr(FunctionAttr::Text("no-builtins", "".into()));
        }
        fitted
    }

    /// Unless it has it.
    pub fn add_attr(&mut self, attr: FunctionAttr) {
        if !self.attrs.contains(&attr) {
            self.attrs.push(attr);
        }
    }
}

impl Prototype {
    /// Whether both are one type, whatever their attributes.
    pub fn has_type_of(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
            || self.variadic == other.variadic
                && self.result.ty == other.result.ty
                && self.params.iter().map(|it| &it.ty).eq(other.params.iter().map(|it| &it.ty))
    }
}
