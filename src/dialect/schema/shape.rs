//! An op's parts and traits, and the notation for them, such as `(addr: pointer) -> (result: *addr)`.

use super::notation::{Pair, Rule, read};
use crate::ir::{TypeId, Types};

#[derive(Debug)]
pub struct Shape {
    pub operands: Vec<Part>,
    pub results: Vec<Part>,
    pub regions: Vec<Part>,
    pub successors: Vec<Part>,
    pub traits: Traits,
    /// The least and most operands, results, regions and successors.
    pub counts: [(usize, usize); 4],
}

impl Shape {
    /// What the region at this position is called. Only the last part may be repeated.
    pub fn region_name(&self, index: usize) -> &'static str {
        self.regions.get(index).or(self.regions.last()).map_or("", |part| part.name)
    }
}

bitflags::bitflags! {
    /// What holds for every op of one opcode. A shape lists them in lower case.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Traits: u16 {
        /// It ends a block.
        const TERMINATOR = 1;
        /// It defines a symbol, and so stands directly in a module.
        const SYMBOL = 1 << 1;
        /// Its two operands may change places.
        const COMMUTATIVE = 1 << 2;
        /// Its regions repeat, and `cir.continue` and `cir.break` belong to it.
        const LOOP = 1 << 3;
        /// It would mean something else in another function, so it cannot be inlined.
        const FRAME_BOUND = 1 << 4;
        /// It is only a spelling: the parser turns it into other ops, and no module holds it.
        const RETIRED = 1 << 5;
        /// It only goes on to one of its successors, and may pass values to each.
        const BRANCH = 1 << 6;
        /// Its memory effects touch only some bytes, which neither its addresses' types nor a length give.
        const PARTIAL_ACCESS = 1 << 7;
        /// The program vouches for the type of a pointer that it gives, as no cast has made that.
        const TYPED_ORIGIN = 1 << 8;
        /// It may keep an address that it is given, or give one that is none of its operands.
        const ESCAPING = 1 << 9;
    }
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
    /// The type that a result's first constraint gives it, from the types of the op's other parts.
    pub fn implied_type(
        &self,
        types: &Types,
        type_of: impl Fn(&str) -> Option<TypeId>,
    ) -> Option<TypeId> {
        self.types.first()?.only_type(types, type_of)
    }

    /// Where `parts[index]` lies among `total` entries. At most one part has a free length.
    pub fn range(parts: &[Part], index: usize, total: usize) -> std::ops::Range<usize> {
        let free = (total + 1).saturating_sub(parts.len());
        let length = |part: &Part| if part.arity == Arity::One { 1 } else { free };
        let start: usize = parts[..index].iter().map(length).sum();
        start.min(total)..(start + length(&parts[index])).min(total)
    }

    /// Whether `parts` can share out `total` entries.
    pub fn accepts(parts: &[Part], total: usize) -> bool {
        let (least, most) = Self::counts(parts);
        (least..=most).contains(&total)
    }

    fn counts(parts: &[Part]) -> (usize, usize) {
        let fixed = parts.iter().filter(|part| part.arity == Arity::One).count();
        match parts.iter().map(|part| part.arity).find(|arity| *arity != Arity::One) {
            None => (fixed, fixed),
            Some(Arity::Optional) => (fixed, fixed + 1),
            Some(_) => (fixed, usize::MAX),
        }
    }
}

impl Constraint {
    /// The one type that it allows. `None` if the part that it refers to does not settle that.
    pub fn only_type(
        self,
        types: &Types,
        type_of: impl Fn(&str) -> Option<TypeId>,
    ) -> Option<TypeId> {
        let inside = |name, part: fn(&Types, TypeId) -> Option<TypeId>| {
            type_of(name)
                .and_then(|ty| part(types, ty).or((ty == TypeId::UNDETERMINED).then_some(ty)))
        };
        match self {
            Self::Exactly(ty) => Some(ty),
            Self::SameAs(name) => type_of(name),
            Self::PointeeOf(name) => inside(name, Types::pointee),
            Self::ElementOf(name) => inside(name, Types::element),
            Self::Class(_) => None,
        }
    }
}

pub fn read_shape(text: &'static str) -> Shape {
    let pairs = read(Rule::shape, text).into_inner();
    let all = |rule| pairs.clone().filter(move |pair| pair.as_rule() == rule);
    let named = |pair: Pair| {
        let found = Traits::from_name(&pair.as_str().to_uppercase());
        found.unwrap_or_else(|| panic!("malformed row: no trait `{}`", pair.as_str()))
    };
    let operands: Vec<_> = all(Rule::operands).flat_map(Pair::into_inner).map(part).collect();
    let results: Vec<_> = all(Rule::results).flat_map(Pair::into_inner).map(part).collect();
    let regions: Vec<_> = all(Rule::region_part).map(part).collect();
    let successors: Vec<_> = all(Rule::successor_part).map(part).collect();
    let counts = [&operands, &results, &regions, &successors].map(|parts| Part::counts(parts));
    let traits = all(Rule::a_trait).map(named).collect();
    Shape { operands, results, regions, successors, traits, counts }
}

fn part(pair: Pair) -> Part {
    let mut inner = pair.into_inner().peekable();
    let name = inner.next().expect("a part has a name").as_str();
    let arity = match inner.next_if(|pair| pair.as_rule() == Rule::arity) {
        None => Arity::One,
        Some(pair) if pair.as_str() == "?" => Arity::Optional,
        Some(_) => Arity::Many,
    };
    Part { name, arity, types: inner.map(constraint).collect() }
}

fn constraint(pair: Pair) -> Constraint {
    let (rule, text) = (pair.as_rule(), pair.as_str());
    let other = pair.into_inner().as_str();
    Constraint::Class(match (rule, text) {
        (Rule::same_as, _) => return Constraint::SameAs(other),
        (Rule::pointee_of, _) => return Constraint::PointeeOf(other),
        (Rule::element_of, _) => return Constraint::ElementOf(other),
        (_, "void") => return Constraint::Exactly(TypeId::VOID),
        (_, "bool") => return Constraint::Exactly(TypeId::BOOL),
        (_, "u32") => return Constraint::Exactly(TypeId::U32),
        (_, "void_pointer") => return Constraint::Exactly(TypeId::VOID_POINTER),
        (_, "int") => TypeClass::Int,
        (_, "float") => TypeClass::Float,
        (_, "ints") => TypeClass::Ints,
        (_, "floats") => TypeClass::Floats,
        (_, "bools") => TypeClass::Bools,
        (_, "pointer") => TypeClass::Pointer,
        (_, "vptr") => TypeClass::VPtr,
        (_, "vector") => TypeClass::Vector,
        (_, "complex") => TypeClass::Complex,
        (_, "record") => TypeClass::Record,
        (_, "token") => TypeClass::Token,
        (_, "data_member") => TypeClass::DataMember,
        (_, "method") => TypeClass::Method,
        _ => panic!("malformed row: no type class `{text}`"),
    })
}
