//! What functions and globals share: a name, how they link, and being an alias.

use super::hint::check_annotations;
use super::prelude::*;
use crate::ir::Key;

/// That of a constructor or destructor that states none.
pub const DEFAULT_PRIORITY: u32 = 65535;

impl OpRef<'_> {
    /// How a function or global links.
    pub fn linkage(self) -> Linkage {
        self.get(key::LINKAGE).unwrap_or(Linkage::External)
    }

    /// Whether a function or global is defined here, and not just declared. An alias is.
    pub fn is_definition(self) -> bool {
        let starts_as_zero =
            matches!(self.linkage(), Linkage::Internal | Linkage::Private | Linkage::Common);
        self.has_trait(Traits::SYMBOL)
            && (self.regions().any(|region| !region.is_empty())
                || self.has(key::INITIAL_VALUE)
                || self.has(key::ALIASEE)
                || self.is(Opcode::Global) && starts_as_zero)
    }
}

impl Linkage {
    /// Whether the linker may replace such a symbol by one that means something else.
    pub fn can_be_interposed(self) -> bool {
        matches!(self, Self::Weak | Self::LinkOnce | Self::ExternWeak | Self::Common)
    }

    /// Whether a definition that its own module does not use may be left out.
    pub fn can_be_discarded(self) -> bool {
        self.is_local()
            || matches!(self, Self::LinkOnce | Self::LinkOnceOdr | Self::AvailableExternally)
    }

    /// Whether no other module can name such a symbol.
    pub fn is_local(self) -> bool {
        matches!(self, Self::Internal | Self::Private)
    }
}

/// Whatever has a key is in a comdat, and a key that is the symbol's own name says no more.
pub fn read_comdat(editor: &mut Editor<'_>, id: OpId) -> Result<()> {
    let op = editor.op(id)?;
    let Some(name) = op.get(key::COMDAT_KEY) else { return Ok(()) };
    let (is_empty, is_implied) = (name.is_empty(), Some(name) == own_comdat_key(op));
    if !is_empty {
        editor.set(id, key::COMDAT, true)?;
    }
    if is_empty || is_implied { editor.unset(id, key::COMDAT_KEY) } else { Ok(()) }
}

pub fn write_comdat(stating: &mut Stating<'_>) {
    if stating.op.has(key::COMDAT_KEY) {
        stating.set(key::COMDAT, true);
    }
}

/// A private symbol has no name in the object file, so it cannot be its own comdat's key.
fn own_comdat_key(op: OpRef<'_>) -> Option<&str> {
    op.symbol_name().filter(|_| op.linkage() != Linkage::Private)
}

/// The name of the comdat that a symbol is in.
pub fn comdat(op: OpRef<'_>) -> Option<&str> {
    let own = op.has(key::COMDAT).then(|| own_comdat_key(op)).flatten();
    op.get(key::COMDAT_KEY).filter(|it| !it.is_empty()).or(own)
}

pub fn check_header(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    if op.symbol_name().is_none() {
        return Err(checker.bad_property(op, key::SYM_NAME, "a symbol needs a name"));
    }
    checker.require_alignment(op, key::ALIGNMENT)?;
    checker.require_alignment(op, key::PREFERRED_ALIGNMENT)?;
    for property in [key::GLOBAL_CTOR_PRIORITY, key::GLOBAL_DTOR_PRIORITY, key::INIT_PRIORITY] {
        if op.get(property).is_some_and(|it| u32::try_from(it).is_err()) {
            return Err(checker.bad_property(op, property, "a priority must fit 32 bits"));
        }
    }
    check_annotations(checker, op)?;
    checker.symbol(op, key::ALIASEE).map(drop)
}

/// `None` if its number does not fit LLVM's 24 bits.
pub fn address_space(global: OpRef<'_>) -> Option<u32> {
    global.get(key::ADDR_SPACE).unwrap_or(0).try_into().ok().filter(|it| *it < 1 << 24)
}

/// When a checked symbol's constructor or destructor runs, by the property that says so.
pub fn priority(op: OpRef<'_>, property: Key<u64>) -> u32 {
    op.get(property).map_or(DEFAULT_PRIORITY, |it| it as u32)
}
