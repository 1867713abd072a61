//! The LLVM prototype of a function or a call: what the ABI decides, with what CIR states.

use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::attributes::{require_only_hints, with_attrs};
use crate::dialect::calling_convention;
use crate::ir::{AddressSpace, AttrId, AttrRef, OpRef, Signature, Type, TypeId};
use crate::llvm::{Param, ParamAttr, Prototype, Ty};
use crate::lower::Env;
use crate::lower::abi::{self, Pass, Passing, Site, stated_by};

/// A signature, and how it is passed.
pub struct Convention {
    /// With a call's variadic arguments among the parameters. A function's has `void *` for
    /// each plain pointer.
    pub signature: Signature,
    pub passing: Passing,
    /// As a function is defined or declared. A definition claims less than its callers provide.
    pub prototype: Arc<Prototype>,
    pub(super) called: Arc<Prototype>,
    pub(super) extra_params: Vec<Param>,
    /// The attributes that the function states for its result, and then for each parameter.
    stated: Stated,
}

type Stated = SmallVec<[Option<AttrId>; 4]>;

/// The conventions of a module's functions, of which most are alike.
#[derive(Default)]
pub struct Conventions(Mutex<FxHashMap<Key, Arc<Convention>>>);

/// All that a function's convention is made from.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    signature: Signature,
    passing: Passing,
    stated: Stated,
    is_defined: bool,
}

impl Conventions {
    pub fn of<'m>(&self, env: &Env<'m>, function: OpRef<'m>) -> Result<Arc<Convention>, String> {
        require_c(function)?;
        let written = function.signature().ok_or("it is not a function")?;
        let stated: SmallVec<[_; 8]> = stated_by(function).collect();
        let site = Site { callee: Some(function), stated: &stated, ..Site::of(written) };
        let plain = |ty: TypeId| match env.context[ty] {
            Type::Pointer { space: AddressSpace::Target(0), .. } => TypeId::VOID_POINTER,
            _ => ty,
        };
        let params = written.params.iter().copied().map(plain).collect();
        let key = Key {
            signature: Signature { params, result: plain(written.result), ..*written },
            passing: abi::classify(env, &site)?,
            stated: stated.iter().map(|attrs| attrs.map(|it| it.id)).collect(),
            is_defined: !function.region("body").is_empty(),
        };
        let all = || self.0.lock().expect("no thread panics while it holds the lock");
        if let Some(known) = all().get(&key) {
            return Ok(known.clone());
        }
        let (signature, passing, fixed) = (&key.signature, &key.passing, written.params.len());
        let mut new =
            Convention::called(env, signature.clone(), fixed, passing.clone(), &[&stated])?;
        if key.is_defined {
            let (own, _) = prototype(env, signature, passing, fixed, &[&stated], Side::Callee)?;
            if own != *new.called {
                new.prototype = Arc::new(own);
            }
        }
        new.stated = key.stated.clone();
        Ok(all().entry(key).or_insert(Arc::new(new)).clone())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Caller,
    Callee,
}

impl Convention {
    /// That of a routine of the runtime.
    pub fn of_routine(env: &Env<'_>, signature: Signature) -> Result<Self, String> {
        let (fixed, passing) = (signature.params.len(), abi::classify(env, &Site::of(&signature))?);
        Self::called(env, signature, fixed, passing, &[])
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
        let (prototype, stated) = (called.clone(), Stated::new());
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
