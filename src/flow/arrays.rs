//! The loops that construct and destroy the elements of an array.

use super::emitter::Emitter;
use super::regions::Regions;
use super::unwinding::Unwinding;
use crate::dialect::key;
use crate::ir::{OpRef, RegionRef};
use crate::support::diag::Result;

/// An *index* is an integer as wide as a pointer.
pub trait Arrays<'m>: Emitter<'m> {
    type Array;

    /// The array that an op works on, and its length.
    fn elements(&mut self, op: OpRef<'m>) -> Result<(Self::Array, Self::Value)>;
    fn element(&mut self, array: &Self::Array, index: Self::Value) -> Self::Value;

    fn index(&mut self, number: u64) -> Self::Value;
    fn add_index_argument(&mut self, block: Self::Block) -> Self::Value;
    fn next_index(&mut self, index: Self::Value) -> Self::Value;
    fn previous_index(&mut self, index: Self::Value) -> Self::Value;
    fn differ(&mut self, one: Self::Value, other: Self::Value) -> Self::Value;
}

pub fn construct_array<'m, E: Arrays<'m>>(out: &mut E, op: OpRef<'m>) -> Result<()> {
    let ((array, count), zero) = (out.elements(op)?, out.index(0));
    let (construct, undo) = (run::<E>(op.region("body")), op.region("partial_dtor"));
    count_from(out, (zero, count), |out, index| {
        let element = out.element(&array, index);
        let those_done = |out: &mut E| destroy_elements(out, &array, index, false, &run::<E>(undo));
        match undo.is_empty() {
            true => construct(out, element)?,
            false => out.with_unwind_cleanup(those_done, |out| construct(out, element))?,
        }
        Ok(out.next_index(index))
    })
}

pub fn destroy_array<'m, E: Arrays<'m>>(out: &mut E, op: OpRef<'m>) -> Result<()> {
    let ((array, count), may_throw) = (out.elements(op)?, op.has(key::DTOR_MAY_THROW));
    destroy_elements(out, &array, count, may_throw, &run::<E>(op.region("body")))
}

/// Builds what is done to the element at an address.
type Visit<'v, 'm, E> = &'v dyn Fn(&mut E, <E as Emitter<'m>>::Value) -> Result<()>;

/// Destroys the first `count` elements, last to first.
pub fn destroy_elements<'m, E: Arrays<'m>>(
    out: &mut E,
    array: &E::Array,
    count: E::Value,
    may_throw: bool,
    destructor: Visit<'_, 'm, E>,
) -> Result<()> {
    let zero = out.index(0);
    count_from(out, (count, zero), |out, left| {
        let index = out.previous_index(left);
        let element = out.element(array, index);
        let the_rest = |out: &mut E| destroy_elements(out, array, index, false, destructor);
        match may_throw {
            true => out.with_unwind_cleanup(the_rest, |out| destructor(out, element))?,
            false => destructor(out, element)?,
        }
        Ok(index)
    })
}

fn run<'m, E: Emitter<'m>>(region: RegionRef<'m>) -> impl Fn(&mut E, E::Value) -> Result<()> {
    move |out, element| out.region_with(region, &[element], &[]).map(drop)
}

/// `for (index = from; index != to; index = turn(index))`
fn count_from<'m, E: Arrays<'m>>(
    out: &mut E,
    (from, to): (E::Value, E::Value),
    turn: impl FnOnce(&mut E, E::Value) -> Result<E::Value>,
) -> Result<()> {
    let test = out.new_block();
    let index = out.add_index_argument(test);
    out.br(test, &[from]);
    out.start(test);
    let goes_on = out.differ(index, to);
    out.when(goes_on, |out| turn(out, index).map(|next| out.br(test, &[next])))
}
