//! Which op an op is, and beside that the way that its author wrote it. Only the printer and the
//! positions of diagnostics look at the spelling.

use std::ops::Deref;
use std::sync::OnceLock;

use super::context::TermId;
use super::property::AnyKey;

/// Which op an op is, in every era. The dialect's rows give each a constant, such as `Opcode::Load`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Opcode {
    pub(crate) family: u8,
    pub(crate) index: u8,
}

impl Opcode {
    /// Any op that circlet does not know.
    #[expect(non_upper_case_globals, reason = "it stands among constants that read as variants")]
    pub const Unknown: Self = Self { family: u8::MAX, index: 0 };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    /// It was built or changed, so it is printed from its meaning.
    None,
    /// A row, and an index into its spellings. `cir.binop(add, ...)` of floats is a `cir.fadd` with
    /// a spelling of `cir.add`.
    Custom(Opcode, u8),
    /// MLIR's generic form.
    Generic,
    /// The custom form of an op that circlet does not know.
    Verbatim,
    /// The text leaves it out, as it may a closing `cir.yield`.
    Implied,
    /// The text has another op in its place, of a structure that the IR does not keep.
    Retired,
}

/// One part of an op's text that is neither fixed by its template nor a value, block or region.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub slot: SlotRef,
    /// `None` where the field only records that an optional part is present.
    pub term: Option<TermId>,
    /// The offset of its text in the input.
    pub at: u32,
}

/// A place in a template where a [`Field`] is filled in.
#[derive(Debug)]
pub struct Slot {
    /// The property's name in the generic form, or the part that a type belongs to.
    pub name: &'static str,
    pub role: Role,
    /// The property that it gives.
    pub key: Option<AnyKey>,
    /// The word that the template gives that property here, whatever the text says.
    pub word: Option<&'static str>,
    /// Its place in [`SLOTS`], from its first use.
    index: OnceLock<u16>,
}

/// A slot in half the room of a reference, since fields take much of a module's memory.
#[derive(Clone, Copy, Debug)]
pub struct SlotRef {
    index: u16,
    pub role: Role,
}

static SLOTS: boxcar::Vec<&Slot> = boxcar::Vec::new();

impl Slot {
    pub const fn new(
        name: &'static str,
        role: Role,
        key: Option<AnyKey>,
        word: Option<&'static str>,
    ) -> Self {
        Self { name, role, key, word, index: OnceLock::new() }
    }

    #[inline]
    pub fn short(&'static self) -> SlotRef {
        let enter = || u16::try_from(SLOTS.push(self)).expect("the table has few slots");
        SlotRef { index: *self.index.get_or_init(enter), role: self.role }
    }
}

impl SlotRef {
    #[inline]
    pub fn is(self, slot: &Slot) -> bool {
        slot.index.get() == Some(&self.index)
    }
}

impl Deref for SlotRef {
    type Target = Slot;

    #[inline]
    fn deref(&self) -> &Slot {
        SLOTS[usize::from(self.index)]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Property,
    /// One element of a property that is a list.
    Element,
    /// `<{...}>`
    Properties,
    /// `{...}`
    Attributes,
    OperandType,
    ResultType,
    /// A type in a function's header.
    ParamType,
    ReturnType,
    /// The dictionary after the preceding operand or parameter type.
    ArgAttrs,
    /// The dictionary after the result type.
    ResultAttrs,
    /// Records a choice of spelling and means nothing.
    Syntax,
}
