//! Follows an address back through the ops that computed it.

use super::library::Library;
use crate::analysis::address::{AddressStep, Derivation, derivation};
use crate::dialect::Traits;
use crate::ir::{Opcode, RecordId, RecordKind, ValueRef};
use crate::target::Layouts;

/// Stops a long run of pointer steps, each with an access, from taking quadratic time.
const LONGEST: usize = 256;

/// What a step of an address means for the type of an access.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Step {
    /// To a member of a struct or class.
    Member { record: RecordId, index: usize, offset: u64 },
    /// To an element, a base class or a neighbour: a sound pointer, but no longer a member path.
    Shift,
    /// The last step: a variable, or a pointer that the program came by as a value.
    Origin,
    /// The last step: a union, a cast or anything else after which the type proves nothing.
    Pun,
}

/// The steps that lead to `address`, from the last backward. With a `library`, memory from one of
/// its allocators is an origin.
pub fn steps<'a>(
    layouts: &'a Layouts,
    library: Option<&'a Library>,
    address: ValueRef<'a>,
) -> impl Iterator<Item = Step> {
    let mut next = Some(address);
    (0..).map_while(move |taken| {
        let value = next.take()?;
        let Some(op) = value.defining_op() else {
            // A block's argument may merge the members of a union.
            return Some(if is_parameter(value) { Step::Origin } else { Step::Pun });
        };
        if taken >= LONGEST {
            return Some(Step::Pun);
        }
        let Some(Derivation { from, step }) = derivation(op) else {
            return Some(if op.has_trait(Traits::TYPED_ORIGIN) { Step::Origin } else { Step::Pun });
        };
        let step = match step {
            AddressStep::Member { record, index }
                if op.context[record].kind != RecordKind::Union =>
            {
                let offset = layouts.record(record).and_then(|it| it.offsets.get(index));
                offset.map_or(Step::Pun, |&offset| Step::Member { record, index, offset })
            }
            AddressStep::Element(_)
            | AddressStep::Decay
            | AddressStep::Stride(_)
            | AddressStep::BaseClass(_)
            | AddressStep::DerivedClass(_)
            | AddressStep::VtablePointer => Step::Shift,
            AddressStep::Bitcast if library.is_some_and(|it| it.is_allocation(from)) => {
                Step::Origin
            }
            _ => Step::Pun,
        };
        next = matches!(step, Step::Member { .. } | Step::Shift).then_some(from);
        Some(step)
    })
}

fn is_parameter(argument: ValueRef) -> bool {
    let block = argument.block();
    let region = block.and_then(|block| block.region());
    region.is_some_and(|region| region.op().is(Opcode::Func) && region.entry() == block)
}
