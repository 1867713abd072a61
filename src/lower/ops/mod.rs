//! The lowering of each op, in a file for each family of rows. Each file matches on its family's ops,
//! so a new row does not compile until it is lowered.

pub mod annotation;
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
pub mod float;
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
mod prelude;
pub mod record;
pub mod shared;
pub mod switch;
pub mod unary;
pub mod variadic;
pub mod vector;

use self::prelude::*;
use crate::dialect::Family;

/// Lowers a known op that stands inside a function or global.
pub fn lower<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    match op.opcode().family().expect("the op is known") {
        Family::Function | Family::Global => {
            unreachable!("the verifier allows symbols only in a module")
        }
        Family::Memory => memory::lower(builder, op),
        Family::Record => record::lower(builder, op),
        Family::Bitfield => bitfield::lower(builder, op),
        Family::Constant => constant::lower(builder, op),
        Family::Arithmetic => float::in_its_mode(builder, op, arithmetic::lower),
        Family::Unary => float::in_its_mode(builder, op, unary::lower),
        Family::Compare => float::in_its_mode(builder, op, compare::lower),
        Family::Cast => float::in_its_mode(builder, op, cast::lower),
        Family::Control => control::lower(builder, op),
        Family::Switch => switch::lower(builder, op),
        Family::Jump => jump::lower(builder, op),
        Family::Call => call::lower(builder, op),
        Family::Variadic => variadic::lower(builder, op),
        Family::Class => class::lower(builder, op),
        Family::MemberPointer => member_pointer::lower(builder, op),
        Family::Array => array::lower(builder, op),
        Family::Initialiser => initialiser::lower(builder, op),
        Family::Library => library::lower(builder, op),
        Family::Exception => exception::lower(builder, op),
        Family::Catch => catch::lower(builder, op),
        Family::Landing => landing::lower(builder, op),
        Family::Libc => libc::lower(builder, op),
        Family::Bits => bits::lower(builder, op),
        Family::Math => float::in_its_mode(builder, op, math::lower),
        Family::Vector => float::in_its_mode(builder, op, vector::lower),
        Family::Complex => float::in_its_mode(builder, op, complex::lower),
        Family::Atomic => atomic::lower(builder, op),
        Family::Hint => hint::lower(builder, op),
        Family::Machine => machine::lower(builder, op),
        Family::Assembly => float::in_its_mode(builder, op, assembly::lower),
    }
}
