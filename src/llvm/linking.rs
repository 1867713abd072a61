//! What the linker is told of a symbol.

use super::Symbol;

/// How a function, global or alias links.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Linking {
    /// LLVM's keyword, such as `linkonce_odr`. `None` is external.
    pub linkage: Option<&'static str>,
    /// `hidden` or `protected`.
    pub visibility: Option<&'static str>,
    pub dso_local: bool,
    pub unnamed_addr: bool,
    /// The name of a comdat of the kind `any`.
    pub comdat: Option<Symbol>,
    pub section: Option<String>,
    pub align: Option<u64>,
}

impl Linking {
    /// Whether no other module can name the symbol.
    pub fn is_local(&self) -> bool {
        matches!(self.linkage, Some("internal" | "private"))
    }
}
