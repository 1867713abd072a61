//! The LLVM prototype of a function or a call: what the ABI decides, with what CIR states.

use std::sync::Arc;

use super::attributes::{require_only_hints, with_attrs};
use crate::dialect::calling_convention;
use crate::ir::{AttrId, AttrRef, OpRef, Signature};
use crate::llvm::{Param, ParamAttr, Prototype, Ty};
use crate::lower::Env;
use crate::lower::abi::{self, Pass, Passing, Site, stated_by};

/// A signature, and how it is passed.
pub struct Convention {
    /// With a call's variadic arguments among the parameters.
    pub signature: Signature,
    pub passing: Passing,
    /// As a function is defined or declared. A definition claims less than its callers provide.
    pub prototype: Arc<Prototype>,
    pub(super) called: Arc<Prototype>,
    pub(super) extra_params: Vec<Param>,
    /// The attributes that the function states for its result, and then for each parameter.
    stated: Vec<Option<AttrId>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Caller,
    Callee,
}

impl Convention {
    /// That of `function`, or of a routine of the runtime. The first `fixed` parameters are declared.
    pub fn new<'m>(
        env: &Env<'m>,
        signature: Signature,
        fixed: usize,
        function: Option<OpRef<'m>>,
    ) -> Result<Self, String> {
        function.map_or(Ok(()), require_c)?;
        let stated = Vec::from_iter(function.into_iter().flat_map(stated_by));
        let site = Site { fixed, callee: function, stated: &stated, ..Site::of(&signature) };
        let passing = abi::classify(env, &site)?;
        let mut convention = Self::called(env, signature, fixed, passing, &[&stated])?;
        if function.is_some_and(|it| !it.region("body").is_empty()) {
            let Self { signature, passing, .. } = &convention;
            let (prototype, _) =
                prototype(env, signature, passing, fixed, &[&stated], Side::Callee)?;
            if prototype != *convention.called {
                convention.prototype = Arc::new(prototype);
            }
        }
        convention.stated = stated.iter().map(|attrs| attrs.map(|it| it.id)).collect();
        Ok(convention)
    }

    /// That of one call in `caller`. What `callee` states holds too, if it takes these arguments.
    pub fn of_call<'m>(
        env: &Env<'m>,
        signature: Signature,
        fixed: usize,
        call: OpRef<'m>,
        caller: OpRef<'m>,
        callee: Option<OpRef<'m>>,
    ) -> Result<Self, String> {
        require_c(call)?;
        let takes_these = |it: &OpRef<'_>| {
            it.signature().is_some_and(|it| {
                signature.params.starts_with(&it.params) && signature.result == it.result
            })
        };
        let declared = Vec::from_iter(callee.filter(takes_these).into_iter().flat_map(stated_by));
        let own = Vec::from_iter(stated_by(call));
        let either = |at: usize| [&declared, &own].into_iter().find_map(|it| *it.get(at)?);
        let stated: Vec<_> = (0..=signature.params.len()).map(either).collect();
        let site =
            Site { fixed, callee, caller: Some(caller), stated: &stated, ..Site::of(&signature) };
        let passing = abi::classify(env, &site)?;
        Self::called(env, signature, fixed, passing, &[&declared, &own])
    }

    /// Makes this a call of a function that has no prototype: every argument is declared.
    pub fn without_prototype(mut self, env: &Env<'_>) -> Self {
        let variadic = abi::is_variadic_without_prototype(env, &self.passing);
        self.called = Arc::new(Prototype { variadic, ..Prototype::clone(&self.called) });
        self
    }

    fn called(
        env: &Env<'_>,
        signature: Signature,
        fixed: usize,
        passing: Passing,
        stated: &[&[Option<AttrRef<'_>>]],
    ) -> Result<Self, String> {
        let (called, extra_params) =
            prototype(env, &signature, &passing, fixed, stated, Side::Caller)?;
        let called = Arc::new(called);
        let (prototype, stated) = (called.clone(), Vec::new());
        Ok(Self { signature, passing, prototype, called, extra_params, stated })
    }

    /// Whether this function's convention is also that of a call with the types it declares.
    pub fn serves(&self, call: OpRef<'_>) -> bool {
        let says_no_more = |(at, attrs): (usize, Option<AttrRef<'_>>)| {
            attrs.is_none_or(|it| self.stated.get(at) == Some(&Some(it.id)))
        };
        !self.passing.depends_on_features
            && require_c(call).is_ok()
            && stated_by(call).enumerate().all(says_no_more)
    }
}

fn require_c(op: OpRef<'_>) -> Result<(), String> {
    let Some(name) = calling_convention(op) else { return Ok(()) };
    Err(format!("the calling convention `{name}` is not implemented, only C's"))
}

/// Also gives the parameters for a call's variadic arguments.
fn prototype(
    env: &Env<'_>,
    signature: &Signature,
    passing: &Passing,
    fixed: usize,
    stated: &[&[Option<AttrRef<'_>>]],
    side: Side,
) -> Result<(Prototype, Vec<Param>), String> {
    let add = |at: usize, ty, pass: &Pass, receiver: Side, list: &mut Vec<Param>| {
        let mut stated = stated.iter().filter_map(|all| *all.get(at)?);
        let seen = |param: &Param| match side == receiver {
            true => abi::as_received(env, ty, param.clone()),
            false => param.clone(),
        };
        match pass {
            Pass::Ignore => {}
            Pass::Direct(param) => {
                let with = |param, attrs| with_attrs(env, param, attrs, at == 0);
                list.push(stated.try_fold(seen(param), with)?);
            }
            Pass::Pieces(pieces) => list.extend(pieces.iter().map(|(_, piece)| seen(piece))),
            Pass::Indirect(pointer) => list.push(seen(pointer)),
        }
        stated.try_for_each(|attrs| require_only_hints(env, attrs, ty))
    };

    let (mut params, mut extra_params) = (Vec::new(), Vec::new());
    add(0, signature.result, &passing.result, Side::Caller, &mut params)?;
    let result = match (&passing.result, params.len()) {
        (Pass::Ignore | Pass::Indirect(_), _) => Ty::Void.into(),
        (_, 1) => params.remove(0),
        _ => Ty::tuple(params.drain(..).map(|piece| piece.ty).collect::<Vec<_>>()).into(),
    };
    for (index, (pass, ty)) in passing.args.iter().zip(&signature.params).enumerate() {
        let list = if index < fixed { &mut params } else { &mut extra_params };
        add(index + 1, *ty, pass, Side::Callee, list)?;
    }

    let is_sret = |it: &Param| it.attrs.iter().any(|it| matches!(it, ParamAttr::Typed("sret", _)));
    let slots = params.iter().chain(&extra_params).filter(|it| is_sret(it)).count();
    if slots > 0 && (slots > 1 || result.ty != Ty::Void || !params.iter().take(2).any(is_sret)) {
        return Err("`llvm.sret` belongs on the first or second parameter of a function that has \
                    no other result"
            .into());
    }
    Ok((Prototype { params, result, variadic: signature.variadic, convention: None }, extra_params))
}
