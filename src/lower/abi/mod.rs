//! The C calling conventions: how each argument and result travels, as clang decides it. This only
//! classifies; the function builder moves the bytes.

mod aarch64;
mod alignment;
mod arm;
mod cache;
mod convention;
mod eightbytes;
mod facts;
mod features;
mod homogeneous;
mod i386;
mod lowered;
mod passing;
mod portable;
mod riscv64;
mod scalars;
mod subject;
mod variadic;
mod vocabulary;
mod wasm32;
mod win64;
mod x86_64;

use smallvec::SmallVec;

use self::alignment::Alignment;
pub use self::cache::Cache;
use self::convention::Convention;
use self::passing::coerced;
pub use self::passing::{Pass, Passing, Site, stated_by};
pub use self::variadic::{SavedRegister, VaList, VaSlot, va_slot};
pub use self::vocabulary::has_identity;
use self::vocabulary::{Abi, beyond_doubt, passed_as};
use super::Env;
use crate::analysis::Doubt;
use crate::ir::{OpRef, Type, TypeId};
use crate::llvm::{Param, ParamAttr};
use crate::target::{Arch, Os};

/// How the arguments and the result travel, as their sender provides them.
pub fn classify(env: &Env, site: &Site) -> Result<Passing, String> {
    let written = site.args;
    if written.iter().chain([&site.result]).any(|ty| is_scalable(env, *ty)) {
        return with_scalable_vectors(env, site);
    }
    if written.iter().any(|ty| env.layouts.of(*ty).is_some_and(|layout| layout.size >= 1 << 32)) {
        return Err("LLVM cannot pass 4 GiB or more by value".into());
    }
    let args: SmallVec<[_; 8]> =
        written.iter().map(|ty| passed_as(env, *ty)).collect::<Result<_, _>>()?;
    let site = &Site { args: &args, ..*site };
    let types = args.iter().copied().chain([site.result]);
    let mut passing = beyond_doubt(env, types, |abi| match abi.convention {
        Convention::SystemV => x86_64::classify(abi, site),
        Convention::Aapcs64 | Convention::Apple => aarch64::classify(abi, site),
        Convention::Aapcs => arm::classify(abi, site),
        Convention::RiscV64 => riscv64::classify(abi, site),
        Convention::Win64 => abi.one_by_one(site, win64::argument, win64::result),
        Convention::I386 => abi.one_by_one(site, i386::argument, i386::result),
        Convention::Wasm32 => abi.one_by_one(site, wasm32::argument, wasm32::result),
        Convention::Portable => abi.one_by_one(site, portable::argument, portable::result),
    })?;
    for (pass, (union, member)) in passing.args.iter_mut().zip(written.iter().zip(&args)) {
        if let Pass::Direct(param) = pass
            && union != member
        {
            *pass = coerced(param.clone());
        }
    }
    // An intrinsic is not called by any convention, and LLVM refuses to extend an immediate.
    if site.callee.and_then(OpRef::symbol_name).is_some_and(|it| it.starts_with("llvm.")) {
        for pass in passing.args.iter_mut().chain([&mut passing.result]) {
            if let Pass::Direct(param) = pass {
                drop_extension(param);
            }
        }
    }
    Ok(passing)
}

fn drop_extension(param: &mut Param) {
    param.attrs.retain(|it| !matches!(it, ParamAttr::Flag("signext" | "zeroext")));
}

fn is_scalable(env: &Env, ty: TypeId) -> bool {
    matches!(env.context[ty], Type::ScalableVector { .. })
}

/// On AArch64 such a vector travels as it is, and no other argument's way depends on it.
fn with_scalable_vectors(env: &Env, site: &Site) -> Result<Passing, String> {
    if env.target.arch != Arch::AArch64 {
        return Err("circlet passes a scalable vector only on AArch64".into());
    }
    let stand_in = |ty| if is_scalable(env, ty) { TypeId::F64 } else { ty };
    let args: Vec<_> = site.args.iter().copied().map(stand_in).collect();
    let mut passing = classify(env, &Site { args: &args, result: stand_in(site.result), ..*site })?;
    let passes = passing.args.iter_mut().chain([&mut passing.result]);
    for (pass, ty) in passes.zip(site.args.iter().chain([&site.result])) {
        if is_scalable(env, *ty) {
            *pass = Pass::Direct(env.types.value(*ty)?.into());
        }
    }
    Ok(passing)
}

/// How the parameters and the result of a function travel.
pub fn classify_function(env: &Env, function: OpRef) -> Option<Passing> {
    let (signature, stated) = (function.signature()?, Vec::from_iter(stated_by(function)));
    classify(env, &Site { callee: Some(function), stated: &stated, ..Site::of(signature) }).ok()
}

/// What the receiver of a value may assume of the way that it was sent.
pub fn as_received(env: &Env, ty: TypeId, mut param: Param) -> Param {
    // x86's ABI does not promise an extension, and a lowered record of one byte gets none.
    if matches!(env.target.arch, Arch::X86_64 | Arch::X86) && env.target.os != Os::Windows {
        drop_extension(&mut param);
    }
    if let [ParamAttr::Typed("byval", _), ParamAttr::Number("align", align)] = &mut param.attrs[..]
    {
        let own = || Abi::new(env, Doubt::Data).facts(passed_as(env, ty).unwrap_or(ty)).alignment;
        match Convention::of(env.target) {
            Convention::SystemV => *align = own().of_slot()[0],
            Convention::Wasm32 => *align = own().range[0],
            _ => {}
        }
    }
    param
}

/// Whether a function without a prototype is called as a variadic one with these arguments. On
/// x86-64 that sets `%al`, in case it is one, but would put a wide vector on the stack.
pub fn is_variadic_without_prototype(env: &Env, passing: &Passing) -> bool {
    Convention::of(env.target) == Convention::SystemV && !passing.args.iter().any(x86_64::is_wide)
}

/// The alignment for a temporary record or array: all that the module says of its type. 1 for
/// other types.
pub fn alignment(env: &Env, ty: TypeId) -> u64 {
    of_aggregate(env, ty).room
}

/// The same for a temporary that a callee uses.
pub fn alignment_to_lend(env: &Env, ty: TypeId) -> u64 {
    of_aggregate(env, ty).lent
}

fn of_aggregate(env: &Env, ty: TypeId) -> Alignment {
    match env.context.types.is_aggregate(ty) {
        true => Abi::new(env, Doubt::Data).facts(ty).alignment,
        false => Alignment::exactly(1),
    }
}
