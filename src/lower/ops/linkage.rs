//! Lowers what functions and globals share: a name, how they link, and being an alias.

use super::prelude::*;
use crate::dialect::rows::linkage::comdat;
use crate::dialect::words::{Linkage, TlsModel, Visibility};
use crate::ir::Symbols;
use crate::llvm::{self, Linking};
use crate::lower::{Definitions, Lowering, unsupported};

pub fn llvm_name(shared: &Lowering<'_>, op: OpRef<'_>, defined: bool) -> Result<llvm::Symbol> {
    match op.symbol_name().unwrap_or("") {
        "" => Err(unsupported(op, "LLVM cannot refer to a symbol by an empty name")),
        name if name.contains('\0') => Err(unsupported(op, "LLVM allows no NUL in a name")),
        name if name.starts_with("llvm.")
            && (defined || op.is(Opcode::Global))
            && op.linkage() != Linkage::Appending =>
        {
            Err(unsupported(op, "names that start with `llvm.` are LLVM's own"))
        }
        _ => Ok(shared.symbol_of(op)),
    }
}

/// A declaration keeps the linkage that its definition would have. The printers leave that out.
pub fn linking(shared: &Lowering<'_>, op: OpRef<'_>, defined: bool) -> Result<Linking> {
    let linkage = match op.linkage() {
        Linkage::ExternWeak if defined => {
            return Err(unsupported(op, "a definition cannot be `extern_weak`"));
        }
        // The attribute that makes a definition weak lets a declaration stay undefined.
        Linkage::Weak if !defined => Some("extern_weak"),
        Linkage::External => None,
        Linkage::Private => Some("private"),
        same_in_llvm => Some(same_in_llvm.word()),
    };
    let is_unnameable = |name: &str| name.is_empty() || name.contains('\0');
    if comdat(op).into_iter().chain(op.get(key::PERSONALITY)).any(is_unnameable) {
        return Err(unsupported(op, "LLVM cannot refer to a name that is empty or has a NUL"));
    }
    let (is_local, visibility) =
        (defined && op.linkage().is_local(), op.get(key::GLOBAL_VISIBILITY));
    Ok(Linking {
        linkage,
        visibility: visibility.map(Visibility::word),
        dso_local: op.has(key::DSO_LOCAL) && !is_local && visibility.is_none(),
        unnamed_addr: op.has(key::UNNAMED_ADDR),
        comdat: comdat(op).map(|key| shared.symbol(key)),
        section: op.get(key::SECTION).map(str::to_owned),
        align: op.get(key::ALIGNMENT),
    })
}

/// An alias has no storage of its own to place or align.
pub fn alias_linking(shared: &Lowering<'_>, op: OpRef<'_>) -> Result<Linking> {
    Ok(Linking { comdat: None, section: None, align: None, ..linking(shared, op, true)? })
}

/// The definition that an alias leads to.
pub fn alias_target<'m>(symbols: &Symbols<'m>, alias: OpRef<'m>) -> Option<OpRef<'m>> {
    // Chains are short. One that is not is a cycle.
    let chain =
        std::iter::successors(Some(alias), |it| symbols.get(it.get(key::ALIASEE)?).copied());
    let is_definition = |it: &OpRef<'_>| {
        it.is_definition()
            && !it.has(key::ALIASEE)
            && !matches!(it.linkage(), Linkage::AvailableExternally | Linkage::Common)
    };
    chain.take(64).last().filter(is_definition)
}

pub fn lower_alias<'m>(shared: &'m Lowering<'m>, op: OpRef<'m>) -> Result<Definitions> {
    let target = alias_target(&shared.env.symbols, op).ok_or_else(|| {
        unsupported(op, "an alias must lead to something that the module defines")
    })?;
    let linking = alias_linking(shared, op)?;
    if matches!(op.linkage(), Linkage::Common | Linkage::Appending | Linkage::AvailableExternally) {
        return Err(unsupported(op, "an alias cannot have this linkage"));
    }
    let alias = llvm::Alias {
        name: llvm_name(shared, op, true)?,
        linking,
        target: shared.symbol_of(target),
    };
    Ok(Definitions { aliases: vec![alias], ..Definitions::default() })
}

pub fn tls_model(global: OpRef<'_>) -> Option<llvm::TlsModel> {
    global.get(key::TLS_MODEL).map(|model| match model {
        TlsModel::GeneralDynamic => llvm::TlsModel::GeneralDynamic,
        TlsModel::LocalDynamic => llvm::TlsModel::LocalDynamic,
        TlsModel::InitialExec => llvm::TlsModel::InitialExec,
        TlsModel::LocalExec => llvm::TlsModel::LocalExec,
    })
}
