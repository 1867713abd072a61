//! Decides for one signature whether clang has already lowered it to the x86-64 ABI.

use super::passing::Site;
use super::vocabulary::is_composite;
use crate::analysis::lowered::{
    MARKER, comes_from_lowering, is_float_carrier, register_pair, verdict,
};
use crate::lower::Env;

/// Whether the types that may stand for registers do so here.
pub fn is_lowered(env: &Env, site: &Site, has_wide_vector: bool) -> Result<bool, String> {
    let returns_pair = register_pair(env.context, env.layouts, site.result).is_some();
    let sources = || site.args.iter().copied().chain((!returns_pair).then_some(site.result));
    let mut carriers = sources().filter(|ty| is_float_carrier(env.context, *ty)).peekable();
    if !returns_pair && !has_wide_vector && carriers.peek().is_none()
        || sources().any(|ty| is_composite(env, ty))
        || site.callee.or(site.caller).is_some_and(|function| function.has(MARKER))
    {
        return Ok(false);
    }
    if site.stated.iter().flatten().any(|attrs| comes_from_lowering(*attrs)) {
        return Ok(true);
    }
    if let Some(verdict) = env.abi.lowered.get_or_init(|| verdict(env.module, env.layouts)) {
        return Ok(*verdict);
    }
    // Eight bytes of floats take a vector register under both readings.
    match carriers.find(|ty| env.layouts.of(*ty).is_some_and(|layout| layout.size < 8)) {
        Some(ty) => Err(format!(
            "`{}` takes a vector register if clang has already lowered the calling convention and \
             a general one if not, and nothing in the module says which; mark the functions that \
             are not lowered `{}`",
            env.context.show(ty),
            MARKER.any().name()
        )),
        None => Ok(false),
    }
}
