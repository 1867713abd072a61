//! Reads the notation for an op's parts, such as `(addr: pointer) -> (result: *addr)`.

use super::notation::{Pair, Rule, read};
use crate::ir::{Arity, Constraint, Part, Shape, TypeClass, TypeId};

pub fn read_shape(name: &'static str, row: Option<usize>, text: &'static str) -> Shape {
    let pairs = read(Rule::shape, text).into_inner();
    let all = |rule| pairs.clone().filter(move |pair| pair.as_rule() == rule);
    Shape {
        name,
        row,
        operands: all(Rule::operands).flat_map(Pair::into_inner).map(part).collect(),
        results: all(Rule::results).flat_map(Pair::into_inner).map(part).collect(),
        regions: all(Rule::region_part).map(part).collect(),
        successors: all(Rule::successor_part).map(part).collect(),
        terminator: all(Rule::terminator).next().is_some(),
        symbol: all(Rule::symbol).next().is_some(),
    }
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
