//! How an op derives one address from another. Whatever follows addresses takes its steps here.

use crate::dialect::key;
use crate::dialect::rows::step::Widening;
use crate::dialect::words::CastKind;
use crate::ir::{OpRef, Opcode, RecordId, ValueRef};

/// An op's result, as another address and a step from there.
#[derive(Clone, Copy)]
pub struct Derivation<'m> {
    pub from: ValueRef<'m>,
    pub step: AddressStep<'m>,
}

/// The way from one address to another, in or beside the same object.
#[derive(Clone, Copy)]
pub enum AddressStep<'m> {
    /// To a member of a struct, class or union.
    Member { record: RecordId, index: usize },
    /// To the member that a pointer to members names.
    RuntimeMember,
    /// From an array to the element with this index.
    Element(Count<'m>),
    /// From an array to its first element.
    Decay,
    /// By this many objects of the type that it points to.
    Stride(Count<'m>),
    /// Forward by this many bytes, to a base class.
    BaseClass(i64),
    /// Back by this many bytes, to a derived class.
    DerivedClass(i64),
    /// To the real part of a complex number.
    RealPart,
    /// To the imaginary part of a complex number.
    ImaginaryPart,
    /// From an object to its pointer to a vtable.
    VtablePointer,
    /// To the same bytes as another type.
    Bitcast,
    /// To the same bytes in another address space.
    AddressSpace,
    /// To the address that has only the bits of this mask.
    Mask(ValueRef<'m>),
    /// Nowhere: the op only changes what an optimiser may assume.
    Same,
}

/// How many elements a step goes.
#[derive(Clone, Copy)]
pub struct Count<'m>(OpRef<'m>);

impl<'m> Count<'m> {
    /// The integer that is the count. `None` if the op widens its index other than by its type.
    pub fn value(self) -> Option<ValueRef<'m>> {
        self.0.operands().nth(1).filter(|_| Widening::of(self.0) == Widening::Plain)
    }

    pub fn constant(self) -> Option<i64> {
        self.value()?.constant()?.int()
    }
}

/// How a verified `op` derives its result. `None` if that is not an address, or is not known to be
/// one step from an operand, as for a variable, a load, a call or a choice between addresses.
pub fn derivation(op: OpRef<'_>) -> Option<Derivation<'_>> {
    let gives_pointer = || op.context.types.pointee(op.result().ty).is_some();
    let step = match op.opcode() {
        Opcode::GetMember => {
            let (record, index) = op.selected_member()?;
            AddressStep::Member { record, index }
        }
        Opcode::GetRuntimeMember => AddressStep::RuntimeMember,
        Opcode::GetElement => AddressStep::Element(Count(op)),
        Opcode::PtrStride => AddressStep::Stride(Count(op)),
        Opcode::BaseClassAddr => AddressStep::BaseClass(op.get(key::OFFSET)?),
        Opcode::DerivedClassAddr => AddressStep::DerivedClass(op.get(key::OFFSET)?),
        Opcode::ComplexRealPtr => AddressStep::RealPart,
        Opcode::ComplexImagPtr => AddressStep::ImaginaryPart,
        Opcode::VtableGetVptr => AddressStep::VtablePointer,
        Opcode::PtrMask => AddressStep::Mask(op.operands().nth(1)?),
        Opcode::Cast if gives_pointer() => match op.get(key::CAST_KIND)? {
            CastKind::ArrayToPointer => AddressStep::Decay,
            CastKind::Bitcast => AddressStep::Bitcast,
            CastKind::AddressSpace => AddressStep::AddressSpace,
            _ => return None,
        },
        Opcode::Launder | Opcode::AssumeAligned => AddressStep::Same,
        Opcode::Freeze | Opcode::Plus if gives_pointer() => AddressStep::Same,
        _ => return None,
    };
    Some(Derivation { from: op.operands().next()?, step })
}

/// The address that `address` is a bitcast of.
pub fn bitcast_source(address: ValueRef<'_>) -> Option<ValueRef<'_>> {
    let Derivation { from, step } = derivation(address.defining_op()?)?;
    matches!(step, AddressStep::Bitcast).then_some(from)
}

/// The array whose first element `address` is, if it decayed from one.
pub fn decayed_array(address: ValueRef<'_>) -> Option<ValueRef<'_>> {
    let Derivation { from, step } = derivation(address.defining_op()?)?;
    matches!(step, AddressStep::Decay).then_some(from)
}
