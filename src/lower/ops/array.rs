//! Constructs, destroys and deletes arrays of C++ objects.

use super::call::call_function;
use super::prelude::*;
use super::shared::require_itanium;
use crate::dialect::rows::array::{DeleteParams, FamilyOp, element, levels};
use crate::ir::RegionRef;
use crate::llvm::Access;
use crate::target::{Arch, Os};

pub fn lower<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    match FamilyOp::of(op.opcode()) {
        FamilyOp::ArrayCtor => lower_construct(builder, op),
        FamilyOp::ArrayDtor => {
            let (array, count) = elements(builder, op)?;
            array.destroy(builder, count, op.has(key::DTOR_MAY_THROW), &run(op.region("body")))
        }
        FamilyOp::DeleteArray => lower_delete(builder, op),
        FamilyOp::PlainDeleteArray => {
            let address = builder.operand("address")?;
            builder.call_runtime("_ZdaPv", &[address], Ty::Void);
            Ok(())
        }
    }
}

struct Array {
    start: Val,
    element: Ty,
}

/// The array that an op works on, and its length.
fn elements<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<(Array, Val)> {
    let (element, each) = element(op).expect("verified");
    let count = match op.operands().nth(1) {
        None => builder.size(each),
        Some(count) => {
            let (signed, count) = (builder.is_signed(count.ty), builder.value(count)?);
            let count = builder.resize(count, builder.size_type(), signed);
            if each == 1 { count } else { builder.with_constant("mul", count, each) }
        }
    };
    Ok((Array { start: builder.operand("addr")?, element: builder.memory_type(element)? }, count))
}

fn run<'m>(region: RegionRef<'m>) -> impl Fn(&mut Builder<'m>, Val) -> Result<()> {
    move |builder, element| builder.region_with(region, &[element], &[]).map(drop)
}

/// `for (index = from; index != to; index = turn(index))`
fn repeat<'m>(
    builder: &mut Builder<'m>,
    (from, to): (Val, Val),
    turn: impl FnOnce(&mut Builder<'m>, Val) -> Result<Val>,
) -> Result<()> {
    let test = builder.new_block();
    let index = builder.add_argument(test, builder.size_type());
    builder.br(test, &[from]);
    builder.start(test);
    let goes_on = builder.compare("ne", index, to);
    builder.when(goes_on, |builder| turn(builder, index).map(|next| builder.br(test, &[next])))
}

impl Array {
    fn at(&self, builder: &mut Builder<'_>, index: Val) -> Val {
        builder.gep(self.element.clone(), Flags::INBOUNDS, self.start, &[index])
    }

    /// Destroys the first `count` elements, last to first.
    fn destroy<'m>(
        &self,
        builder: &mut Builder<'m>,
        count: Val,
        may_throw: bool,
        destructor: &dyn Fn(&mut Builder<'m>, Val) -> Result<()>,
    ) -> Result<()> {
        let zero = builder.size(0);
        repeat(builder, (count, zero), |builder, left| {
            let index = builder.with_constant("sub", left, 1);
            let element = self.at(builder, index);
            let the_rest = |builder: &mut _| self.destroy(builder, index, false, destructor);
            match may_throw {
                true => builder.with_unwind_cleanup(the_rest, |it| destructor(it, element))?,
                false => destructor(builder, element)?,
            }
            Ok(index)
        })
    }
}

fn lower_construct<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let ((array, count), zero) = (elements(builder, op)?, builder.size(0));
    let (construct, undo) = (run(op.region("body")), op.region("partial_dtor"));
    repeat(builder, (zero, count), |builder, index| {
        let element = array.at(builder, index);
        let those_done = |builder: &mut _| array.destroy(builder, index, false, &run(undo));
        match undo.is_empty() {
            true => construct(builder, element)?,
            false => builder.with_unwind_cleanup(those_done, |it| construct(it, element))?,
        }
        Ok(builder.with_constant("add", index, 1))
    })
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
        let destroy = |builder: &mut _| array.destroy(builder, count, may_throw, &destroy_one);
        if may_throw {
            builder.finally(free, destroy)
        } else {
            destroy(builder).and_then(|()| free(builder))
        }
    })
}
