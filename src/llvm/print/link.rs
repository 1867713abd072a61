//! The linkage of a symbol as it is printed.

use crate::llvm::{Function, Global, Linking, Symbol};

/// The parts of a [`Linking`] that LLVM allows only in some combinations, less those that mean
/// nothing on this symbol: a declaration's comdat, a local symbol's visibility.
pub struct Link<'m> {
    pub linkage: Option<&'static str>,
    pub visibility: Option<&'static str>,
    pub comdat: Option<&'m Symbol>,
}

impl<'m> Link<'m> {
    pub fn new(linking: &'m Linking, defined: bool) -> Self {
        let linkage = linking.linkage.filter(|linkage| defined || *linkage == "extern_weak");
        let local = linkage.is_some() && linking.is_local();
        let owns_section = defined && !matches!(linkage, Some("available_externally" | "common"));
        Self {
            linkage,
            visibility: linking.visibility.filter(|_| !local),
            comdat: linking.comdat.as_ref().filter(|_| owns_section),
        }
    }

    pub fn of_global(global: &'m Global) -> Self {
        Self::new(&global.linking, global.initializer.is_some())
    }

    pub fn of_function(function: &'m Function) -> Self {
        Self::new(&function.linking, function.body.is_some())
    }
}
