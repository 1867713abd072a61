//! LLVM's attributes of functions, calls and parameters under the dialect's names.

use super::syntax::{Dialect, W};
use crate::llvm::print::writer::{Piece, Quoted, put};
use crate::llvm::{FunctionAttr, Param, ParamAttr};

impl W<'_, '_> {
    /// Writes `open`, the entries and a closing brace, or nothing if there are no entries.
    /// `entries` ends each one with a comma and a space.
    pub(super) fn dictionary(&mut self, open: &str, entries: impl FnOnce(&mut Self)) {
        let start = self.out.len();
        self.out.push_str(open);
        entries(self);
        if self.out.len() == start + open.len() {
            self.out.truncate(start);
        } else {
            self.out.truncate(self.out.len() - ", ".len());
            self.out.push('}');
        }
    }
}

/// A calling convention, given LLVM's keyword.
pub struct Convention(pub &'static str);

impl Piece<Dialect<'_>> for Convention {
    fn put(self, w: &mut W) {
        put!(w, " ", self.0, (!self.0.ends_with("cc")).then_some("cc"));
    }
}

pub struct ParamAttrs<'a>(pub &'a [ParamAttr]);

impl Piece<Dialect<'_>> for ParamAttrs<'_> {
    fn put(self, w: &mut W) {
        w.dictionary(" {", |w| {
            for attr in self.0 {
                match attr {
                    // Hints that the dialect has no name for.
                    ParamAttr::Flag("dead_on_unwind" | "dead_on_return" | "writable") => {}
                    ParamAttr::Flag(name) => put!(w, "llvm.", *name, ", "),
                    ParamAttr::Number(name, n) => put!(w, "llvm.", *name, " = ", *n, " : i64, "),
                    ParamAttr::Typed(name, ty) => put!(w, "llvm.", *name, " = ", ty, ", "),
                }
            }
        });
    }
}

/// A result, after the arrow.
impl Piece<Dialect<'_>> for &Param {
    fn put(self, w: &mut W) {
        if self.attrs.is_empty() {
            put!(w, &self.ty);
        } else {
            put!(w, "(", &self.ty, ParamAttrs(&self.attrs), ")");
        }
    }
}

/// The dictionary entry for a flag that the dialect has a name for.
fn entry(attr: &FunctionAttr) -> Option<&'static str> {
    let FunctionAttr::Flag(flag) = attr else { return None };
    Some(match *flag {
        "alwaysinline" => "always_inline",
        "convergent" => "convergent",
        "inlinehint" => "inline_hint",
        "noinline" => "no_inline",
        "nounwind" => "no_unwind",
        "optnone" => "optimize_none",
        "willreturn" => "will_return",
        "uwtable" => "uwtable_kind = #llvm.uwtableKind<async>",
        "uwtable(sync)" => "uwtable_kind = #llvm.uwtableKind<sync>",
        _ => return None,
    })
}

/// `llvm.call` has no `passthrough`. The other attributes are hints, or have moved to the callee.
pub fn of_call(w: &mut W, attrs: &[FunctionAttr]) {
    attrs.iter().filter_map(entry).for_each(|entry| put!(w, entry, ", "));
}

pub fn of_function(w: &mut W, attrs: &[FunctionAttr]) {
    of_call(w, attrs);
    let mut others = attrs.iter().filter(|attr| entry(attr).is_none()).peekable();
    if others.peek().is_some() {
        put!(w, "passthrough = [");
        w.commas(others, |w, attr| match attr {
            FunctionAttr::Flag(name) => put!(w, Quoted(name)),
            FunctionAttr::Text(key, text) => put!(w, "[", Quoted(key), ", ", Quoted(&**text), "]"),
        });
        put!(w, "], ");
    }
}
