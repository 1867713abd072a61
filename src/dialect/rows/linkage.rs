//! What functions and globals share: a name, how they link, and being an alias.

use super::prelude::*;
use crate::llvm::{self, Linking, Structor, TlsModel};
use crate::lower::{Definitions, Lowering, unsupported};

pub fn check_header(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    if op.symbol_name().is_none() {
        return Err(checker.bad_property(op, key::SYM_NAME, "a symbol needs a name"));
    }
    checker.require_alignment(op, key::ALIGNMENT)?;
    checker.require_alignment(op, key::PREFERRED_ALIGNMENT)?;
    for property in [key::GLOBAL_CTOR_PRIORITY, key::GLOBAL_DTOR_PRIORITY, key::INIT_PRIORITY] {
        if priority(op, property.any().name()).is_err() {
            return Err(checker.bad_property(op, property, "a priority must fit 32 bits"));
        }
    }
    checker.symbol(op, key::ALIASEE).map(drop)
}

pub fn llvm_name(shared: &Lowering<'_>, op: OpRef<'_>, defined: bool) -> Result<llvm::Symbol> {
    match op.symbol_name().unwrap_or("") {
        "" => Err(unsupported(op, "LLVM cannot refer to a symbol by an empty name")),
        name if name.contains('\0') => Err(unsupported(op, "LLVM allows no NUL in a name")),
        name if name.starts_with("llvm.")
            && (defined || op.is(Opcode::Global))
            && op.keyword("linkage") != Some("appending") =>
        {
            Err(unsupported(op, "names that start with `llvm.` are LLVM's own"))
        }
        name => Ok(shared.symbol(name)),
    }
}

/// A declaration keeps the linkage that its definition would have. The printers leave that out.
pub fn linking(shared: &Lowering<'_>, op: OpRef<'_>, defined: bool) -> Result<Linking> {
    const LINKAGES: &[&str] = &[
        "available_externally",
        "linkonce",
        "linkonce_odr",
        "weak",
        "weak_odr",
        "internal",
        "common",
        "appending",
    ];
    let linkage = match op.keyword("linkage") {
        Some("extern_weak") if defined => {
            return Err(unsupported(op, "a definition cannot be `extern_weak`"));
        }
        Some("extern_weak") => Some("extern_weak"),
        // The attribute that makes a definition weak lets a declaration stay undefined.
        Some("weak") if !defined => Some("extern_weak"),
        Some("cir_private") => Some("private"),
        stated => LINKAGES.iter().copied().find(|it| Some(*it) == stated),
    };
    let is_local = defined && matches!(linkage, Some("internal" | "private"));
    let visibility =
        ["hidden", "protected"].into_iter().find(|it| op.keyword("global_visibility") == Some(it));
    // A private symbol has no name in the object file, so it cannot be its own comdat's key.
    let own_name = op.symbol_name().filter(|_| linkage != Some("private"));
    let (in_comdat, key) =
        (op.has(key::COMDAT), op.get(key::COMDAT_KEY).filter(|it| !it.is_empty()));
    Ok(Linking {
        linkage,
        visibility,
        dso_local: op.has(key::DSO_LOCAL) && !is_local && visibility.is_none(),
        unnamed_addr: op.has(key::UNNAMED_ADDR),
        comdat: key.or(own_name.filter(|_| in_comdat)).map(|key| shared.symbol(key)),
        section: op.get(key::SECTION).map(str::to_owned),
        align: op.get(key::ALIGNMENT),
    })
}

/// An alias has no storage of its own to place or align.
pub fn alias_linking(shared: &Lowering<'_>, op: OpRef<'_>) -> Result<Linking> {
    Ok(Linking { comdat: None, section: None, align: None, ..linking(shared, op, true)? })
}

pub fn lower_alias<'m>(shared: &'m Lowering<'m>, op: OpRef<'m>) -> Result<Definitions> {
    // Chains are short. One that is not is a cycle.
    let chain = std::iter::successors(Some(op), |it| {
        shared.env.symbols.get(it.get(key::ALIASEE)?).copied()
    });
    let is_definition = |it: &OpRef<'_>| {
        let has_contents = it.regions().any(|region| !region.is_empty())
            || it.get(key::INITIAL_VALUE).or(it.attr("address_of")).is_some();
        has_contents
            && it.attr("aliasee").is_none()
            && !matches!(it.keyword("linkage"), Some("available_externally" | "common"))
    };
    let target = chain.take(64).last().filter(is_definition).and_then(OpRef::symbol_name);
    let target = target.ok_or_else(|| {
        unsupported(op, "an alias must lead to something that the module defines")
    })?;
    let linking = alias_linking(shared, op)?;
    if matches!(linking.linkage, Some("common" | "appending" | "available_externally")) {
        return Err(unsupported(op, "an alias cannot have this linkage"));
    }
    let alias =
        llvm::Alias { name: llvm_name(shared, op, true)?, linking, target: shared.symbol(target) };
    Ok(Definitions { aliases: vec![alias], ..Definitions::default() })
}

pub fn tls_model(global: OpRef<'_>) -> Option<TlsModel> {
    global.keyword("tls_model").map(|model| match model {
        "tls_local_dyn" => TlsModel::LocalDynamic,
        "tls_init_exec" => TlsModel::InitialExec,
        "tls_local_exec" => TlsModel::LocalExec,
        _ => TlsModel::GeneralDynamic,
    })
}

pub fn address_space(global: OpRef<'_>) -> Option<u32> {
    global
        .attr("addr_space")
        .map_or(Some(0), |it| it.unsigned()?.try_into().ok())
        .filter(|it| *it < 1 << 24)
}

/// When a constructor or destructor runs, by the property that says so.
pub fn priority(op: OpRef<'_>, property: &str) -> Result<u32> {
    let stated =
        op.attr(property).map_or(Some(Structor::LAST), |it| it.unsigned()?.try_into().ok());
    stated.ok_or_else(|| unsupported(op, "its priority does not fit 32 bits"))
}
