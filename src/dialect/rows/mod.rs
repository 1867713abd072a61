//! The op table. Each op is one row in its family's file, with its rules below the rows.
//! spec/adding-an-op.md explains the notation.

pub mod arithmetic;
pub mod array;
pub mod assembly;
pub mod atomic;
pub mod attributes;
pub mod bitfield;
pub mod bits;
pub mod call;
pub mod cast;
pub mod catch;
pub mod class;
pub mod clause;
pub mod compare;
pub mod complex;
pub mod constant;
pub mod control;
pub mod exception;
mod extra;
pub mod float;
pub mod folds;
pub mod function;
pub mod global;
pub mod hint;
pub mod initialiser;
pub mod jump;
pub mod landing;
pub mod libc;
pub mod library;
pub mod linkage;
pub mod loop_hint;
pub mod machine;
pub mod math;
pub mod member_pointer;
pub mod memory;
mod old_base;
mod old_loop;
mod prelude;
pub mod record;
pub mod shared;
pub mod step;
pub mod switch;
pub mod unary;
pub mod variadic;
pub mod vector;

use super::schema::{Family, Fold, OpDef};

/// Each with the name of its constant of `Opcode`, and its fold.
pub fn rows_of(family: Family) -> &'static [(&'static str, OpDef, Option<Fold>)] {
    match family {
        Family::Function => function::ROWS,
        Family::Global => global::ROWS,
        Family::Memory => memory::ROWS,
        Family::Record => record::ROWS,
        Family::Bitfield => bitfield::ROWS,
        Family::Constant => constant::ROWS,
        Family::Arithmetic => arithmetic::ROWS,
        Family::Unary => unary::ROWS,
        Family::Compare => compare::ROWS,
        Family::Cast => cast::ROWS,
        Family::Control => control::ROWS,
        Family::Switch => switch::ROWS,
        Family::Jump => jump::ROWS,
        Family::Call => call::ROWS,
        Family::Variadic => variadic::ROWS,
        Family::Class => class::ROWS,
        Family::MemberPointer => member_pointer::ROWS,
        Family::Array => array::ROWS,
        Family::Initialiser => initialiser::ROWS,
        Family::Library => library::ROWS,
        Family::Exception => exception::ROWS,
        Family::Catch => catch::ROWS,
        Family::Landing => landing::ROWS,
        Family::Libc => libc::ROWS,
        Family::Bits => bits::ROWS,
        Family::Math => math::ROWS,
        Family::Vector => vector::ROWS,
        Family::Complex => complex::ROWS,
        Family::Atomic => atomic::ROWS,
        Family::Hint => hint::ROWS,
        Family::Machine => machine::ROWS,
        Family::Assembly => assembly::ROWS,
    }
}
