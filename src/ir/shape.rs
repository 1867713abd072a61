//! What the IR knows of a kind of op: the names of its parts. The op table supplies these.

use super::TypeId;

#[derive(Debug)]
pub struct Shape {
    /// The op's name in the newest spelling. Empty for an op that circlet does not know.
    pub name: &'static str,
    /// Its row in the op table.
    pub row: Option<usize>,
    pub operands: Vec<Part>,
    pub results: Vec<Part>,
    pub regions: Vec<Part>,
    pub successors: Vec<Part>,
    /// It ends a block.
    pub terminator: bool,
    /// It defines a symbol, and so stands directly in a module.
    pub symbol: bool,
}

/// A named group of operands, results, regions or successors.
#[derive(Debug)]
pub struct Part {
    pub name: &'static str,
    pub arity: Arity,
    /// The types it may have. Empty for any.
    pub types: Vec<Constraint>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arity {
    One,
    Optional,
    Many,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constraint {
    Class(TypeClass),
    Exactly(TypeId),
    /// The type of the part, or of the constant property, of this name.
    SameAs(&'static str),
    PointeeOf(&'static str),
    ElementOf(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeClass {
    Int,
    Float,
    /// Integers and vectors of them.
    Ints,
    /// Floats and vectors of them.
    Floats,
    /// Bools and vectors of them.
    Bools,
    Pointer,
    VPtr,
    Vector,
    Complex,
    Record,
    Token,
    DataMember,
    Method,
}

impl Part {
    /// Where `parts[index]` lies among `total` entries. At most one part has a free length.
    pub fn range(parts: &[Part], index: usize, total: usize) -> std::ops::Range<usize> {
        let free = (total + 1).saturating_sub(parts.len());
        let length = |part: &Part| if part.arity == Arity::One { 1 } else { free };
        let start: usize = parts[..index].iter().map(length).sum();
        start.min(total)..(start + length(&parts[index])).min(total)
    }

    /// Whether `parts` can share out `total` entries.
    pub fn accepts(parts: &[Part], total: usize) -> bool {
        let fixed = parts.iter().filter(|part| part.arity == Arity::One).count();
        match parts.iter().map(|part| part.arity).find(|arity| *arity != Arity::One) {
            None => total == fixed,
            Some(Arity::Optional) => total == fixed || total == fixed + 1,
            Some(_) => total >= fixed,
        }
    }
}

/// A place in a spelling where a [`Field`](super::Field) is filled in.
#[derive(Debug)]
pub struct Slot {
    /// The property's name in the generic form, or the part that a type belongs to.
    pub name: &'static str,
    pub role: Role,
}

/// A byte that tells most short names apart. For a literal name the compiler works it out.
#[inline(always)]
pub const fn name_hash(name: &str) -> u8 {
    let (bytes, length) = (name.as_bytes(), name.len());
    if length == 0 {
        return 0;
    }
    let letters =
        3 * bytes[0] as usize + 5 * bytes[length / 2] as usize + bytes[length - 1] as usize;
    (letters + 7 * length) as u8
}

/// A set of names that may seem to hold more. Most questions about an op are about a property that
/// it lacks, and this answers those at once.
#[derive(Clone, Copy, Debug, Default)]
pub struct NameFilter(u32);

impl NameFilter {
    pub fn add(&mut self, name: &str) {
        self.0 |= 1 << (name_hash(name) % 32);
    }

    #[inline(always)]
    pub fn may_hold(self, name: &str) -> bool {
        self.0 & 1 << (name_hash(name) % 32) != 0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Property,
    /// One element of a property that is an array.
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
