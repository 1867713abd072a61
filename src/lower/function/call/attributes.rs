//! What CIR states about a parameter or a result. Each attribute is kept, is refused by name, or
//! is a promise to the optimiser, which no program can miss.

use crate::ir::{AttrRef, TypeId};
use crate::llvm::{Param, ParamAttr, Ty};
use crate::lower::Env;

/// The promises that are kept wherever LLVM accepts them.
const KEPT: &[&str] =
    &["noundef", "nonnull", "noalias", "align", "dereferenceable", "dereferenceable_or_null"];

/// The promises that are left out.
const DROPPED: &[&str] = &[
    "allocalign",
    "allocptr",
    "captures",
    "dead_on_return",
    "dead_on_unwind",
    "initializes",
    "nocapture",
    "nofpclass",
    "nofree",
    "nofreeobj",
    "range",
    "readnone",
    "readonly",
    "returned",
    "writable",
    "writeonly",
];

fn short_name(key: &str) -> &str {
    match key {
        // The incubator's own lowering of calling conventions wrote these.
        "cir.signext" => "signext",
        "cir.zeroext" => "zeroext",
        _ => key.strip_prefix("llvm.").unwrap_or(""),
    }
}

fn is_hint(key: &str) -> bool {
    [KEPT, DROPPED].iter().any(|names| names.contains(&short_name(key)))
}

/// For a value that does not travel as itself, so that no attribute has a place.
pub fn require_only_hints(env: &Env<'_>, stated: AttrRef<'_>, ty: TypeId) -> Result<(), String> {
    match stated.entries().find(|(key, _)| !is_hint(key)) {
        Some((key, _)) => Err(format!(
            "`{key}` cannot be honoured on `{}`, which the ABI does not pass as it is",
            env.context.show(ty)
        )),
        None => Ok(()),
    }
}

/// Adds what CIR states about a value that travels as itself.
pub fn with_attrs(
    env: &Env<'_>,
    mut param: Param,
    stated: AttrRef<'_>,
    is_result: bool,
) -> Result<Param, String> {
    let (is_pointer, is_int) = (matches!(param.ty, Ty::Ptr(_)), matches!(param.ty, Ty::Int(_)));
    let has = |key| stated.entry(key).is_some();
    for (key, value) in stated.entries() {
        let among =
            |names: &[&'static str]| names.iter().copied().find(|it| *it == short_name(key));
        let alignment = value.unsigned().filter(|it| it.is_power_of_two() && *it <= 1 << 31);
        let misplaced = || {
            let place = if is_result { "result" } else { "parameter" };
            format!("`{key}` does not suit this {place}, or has a wrong value")
        };
        let attr = if let Some(name) = among(&["signext", "zeroext"]) {
            param.attrs.retain(|it| !matches!(it, ParamAttr::Flag("signext" | "zeroext")));
            let says = |name| stated.entries().any(|(key, _)| short_name(key) == name);
            let suits = is_int && !(says("signext") && says("zeroext"));
            suits.then_some(ParamAttr::Flag(name)).ok_or_else(misplaced)?
        } else if let Some(name) = among(&["byval", "sret", "byref"]) {
            let ty = value.ty().filter(|ty| env.layouts.of(*ty).is_some());
            let ty = ty.filter(|_| is_pointer && !is_result).ok_or_else(misplaced)?;
            ParamAttr::Typed(name, env.types.memory(ty)?)
        } else if key == "llvm.align" && has("llvm.byval") {
            // Here it says where on the stack the copy lies.
            ParamAttr::Number("align", alignment.ok_or_else(misplaced)?)
        } else if key == "llvm.alignstack" {
            ParamAttr::Number("alignstack", alignment.filter(|_| !is_result).ok_or_else(misplaced)?)
        } else if key == "llvm.nest" {
            (is_pointer && !is_result).then_some(ParamAttr::Flag("nest")).ok_or_else(misplaced)?
        } else if let Some(name) = among(&["inreg", "noundef"]) {
            ParamAttr::Flag(name)
        } else if let Some(name) = among(KEPT).filter(|_| is_pointer) {
            let size = if name == "align" { alignment } else { value.unsigned() };
            match (name, size) {
                ("nonnull" | "noalias", _) => ParamAttr::Flag(name),
                (_, Some(size @ 1..)) => ParamAttr::Number(name, size),
                _ => continue,
            }
        } else if is_hint(key) {
            continue;
        } else {
            return Err(format!("`{key}` is a parameter attribute that circlet does not know"));
        };
        param.attrs.retain(|it| name_of(it) != name_of(&attr));
        param.attrs.push(attr);
    }
    let mut ways = param.attrs.iter().filter(|it| says_where(it) && name_of(it) != "alignstack");
    match (ways.next().map(name_of), ways.next().map(name_of)) {
        (None, _) | (_, None) | (Some("sret"), Some("inreg")) | (Some("inreg"), Some("sret")) => {
            Ok(param)
        }
        (Some(one), Some(other)) => Err(format!("`llvm.{one}` contradicts `llvm.{other}`")),
    }
}

/// Whether an attribute decides which register or stack slot holds the argument.
pub fn says_where(attr: &ParamAttr) -> bool {
    matches!(name_of(attr), "byval" | "sret" | "byref" | "alignstack" | "inreg" | "nest")
}

fn name_of(attr: &ParamAttr) -> &'static str {
    match attr {
        ParamAttr::Flag(name) | ParamAttr::Number(name, _) | ParamAttr::Typed(name, _) => name,
    }
}
