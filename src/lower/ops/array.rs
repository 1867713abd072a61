//! Constructs, destroys and deletes arrays of C++ objects.

use super::call::call_function;
use super::prelude::*;
use super::shared::require_itanium;
use crate::dialect::rows::array::{DeleteParams, FamilyOp, element, levels};
use crate::flow::{self, Arrays, destroy_elements};
use crate::llvm::{Access, Label};
use crate::target::{Arch, Os};

pub fn lower<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    match FamilyOp::of(op.opcode()) {
        FamilyOp::ArrayCtor => flow::construct_array(builder, op),
        FamilyOp::ArrayDtor => flow::destroy_array(builder, op),
        FamilyOp::DeleteArray => lower_delete(builder, op),
        FamilyOp::PlainDeleteArray => {
            let address = builder.operand("address")?;
            builder.call_runtime("_ZdaPv", &[address], Ty::Void);
            Ok(())
        }
    }
}

pub struct Array {
    start: Val,
    element: Ty,
}

impl<'m> Arrays<'m> for Builder<'m> {
    type Array = Array;

    fn elements(&mut self, op: OpRef<'m>) -> Result<(Array, Val)> {
        let (element, each) = element(op).expect("verified");
        let count = match op.operands().nth(1) {
            None => self.size(each),
            Some(count) => {
                let (signed, count) = (self.is_signed(count.ty), self.value(count)?);
                let count = self.resize(count, self.size_type(), signed);
                if each == 1 { count } else { self.with_constant("mul", count, each) }
            }
        };
        Ok((Array { start: self.operand("addr")?, element: self.memory_type(element)? }, count))
    }

    fn element(&mut self, array: &Array, index: Val) -> Val {
        self.gep(array.element.clone(), Flags::INBOUNDS, array.start, &[index])
    }

    fn index(&mut self, number: u64) -> Val {
        self.size(number)
    }

    fn add_index_argument(&mut self, block: Label) -> Val {
        self.add_argument(block, self.size_type())
    }

    fn next_index(&mut self, index: Val) -> Val {
        self.with_constant("add", index, 1)
    }

    fn previous_index(&mut self, index: Val) -> Val {
        self.with_constant("sub", index, 1)
    }

    fn differ(&mut self, one: Val, other: Val) -> Val {
        self.compare("ne", one, other)
    }
}

/// The size of what `new[]` puts before the elements, and how far before them the count stands.
fn cookie(builder: &Builder<'_>, align: u64) -> (u64, u64) {
    let (target, word) = (builder.env.target, builder.env.target.llvm.pointer(0).size);
    match (target.arch, target.os) {
        // Here it starts with an element's size and the count.
        (Arch::Arm, _) | (Arch::AArch64, Os::Darwin) => {
            let size = align.max(2 * word);
            (size, size - word)
        }
        _ => (align.max(word), word),
    }
}

fn lower_delete<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    require_itanium(builder)?;
    let (takes, may_throw) = (DeleteParams::of(op), op.has(key::DTOR_MAY_THROW));
    if takes.is_unusual {
        return Err(builder.unsupported("its `operator delete[]` is type-aware or destroying"));
    }
    let (start, destructor) = (builder.plain_pointer("address")?, op.get(key::ELEMENT_DTOR));
    let pointee = builder.pointee(op.operand("address"));
    let (element, _) = levels(op.context, pointee).last().expect("the type itself");
    let passed = takes.alignment.filter(|align| *align > 1);
    let stated = op.get(key::ELEMENT_ALIGN).or(passed);
    let align = |builder: &Builder<'_>| stated.map_or_else(|| builder.alignment(element), Ok);
    let free = |builder: &mut Builder<'m>, memory: Val, size: Option<Val>| {
        let mut arguments: Vec<_> = [memory].into_iter().chain(size).collect();
        if takes.alignment.is_some() {
            arguments.push(builder.size(passed.map_or_else(|| align(builder), Ok)?));
        }
        call_function(builder, op.get(key::DELETE_FN).expect("verified"), &arguments).map(drop)
    };
    if destructor.is_none() && !takes.size {
        return free(builder, start, None);
    }

    let (cookie_size, count_distance) = cookie(builder, align(builder)?);
    let is_array = builder.is_nonzero(start);
    builder.when(is_array, |builder| {
        let place = builder.offset(start, -i128::from(count_distance));
        let access = Access::aligned(builder.env.target.llvm.pointer(0).align);
        let count = builder.load_raw(builder.size_type(), place, access);
        let memory = builder.offset(start, -i128::from(cookie_size));
        let size = builder.with_constant("mul", count, builder.layout(element)?.size);
        let size = builder.with_constant("add", size, cookie_size);
        let free = |builder: &mut _| free(builder, memory, takes.size.then_some(size));
        let Some(destructor) = destructor else { return free(builder) };

        let array = Array { start, element: builder.memory_type(element)? };
        let destroy_one =
            |it: &mut Builder<'m>, one| call_function(it, destructor, &[one]).map(drop);
        let destroy =
            |builder: &mut _| destroy_elements(builder, &array, count, may_throw, &destroy_one);
        if may_throw {
            builder.finally(free, destroy)
        } else {
            destroy(builder).and_then(|()| free(builder))
        }
    })
}
