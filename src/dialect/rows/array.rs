//! Constructs, destroys and deletes arrays of C++ objects.

use super::call::call_function;
use super::prelude::*;
use crate::ir::{AttrRef, Context, RegionRef};
use crate::llvm::Access;
use crate::target::{Arch, Os};

ops! { Array:
    ArrayCtor => OpDef {
        name: "cir.array.ctor",
        doc: "Runs its body on each element, first to last. If that throws, `partial_dtor` runs on those that are done.",
        shape: "(addr: pointer, num_elements?: int) {body} {partial_dtor}",
        spellings: &[
            "cir.array.ctor %addr?[, %num_elements] : !addr?[, !num_elements] {body} ?[partial_dtor {partial_dtor}] {...}",
            "cir.array.ctor(%addr : !addr) {body} {...}",
        ],
        properties: &[],
        effects: Effects::OfRegions,
        respelling: AS_IT_IS,
        verify: check_regions,
        lower: Lower::With(lower_construct),
    },
    ArrayDtor => OpDef {
        name: "cir.array.dtor",
        doc: "Runs its body on each element, last to first. With `dtor_may_throw`, a throw does not spare the rest.",
        shape: "(addr: pointer, num_elements?: int) {body}",
        spellings: &[
            "cir.array.dtor %addr?[, %num_elements] : !addr?[, !num_elements] ?dtor_may_throw {body} {...}",
            "cir.array.dtor(%addr : !addr) {body} {...}",
        ],
        properties: &[],
        effects: Effects::OfRegions,
        respelling: AS_IT_IS,
        verify: check_regions,
        lower: Lower::With(|builder, op| {
            let (array, count) = elements(builder, op)?;
            array.destroy(builder, count, op.has(key::DTOR_MAY_THROW), &run(op.region("body")))
        }),
    },
    DeleteArray => OpDef {
        name: "cir.delete_array",
        doc: "`delete[]`. The count before the array says how many to destroy and how much to free.",
        shape: "(address: pointer)",
        spellings: &[
            "cir.delete_array %address : !address delete_fn($delete_fn) \
             ?[delete_params$delete_params] ?[element_dtor($element_dtor)] \
             ?dtor_may_throw element_align($element_align) {...}",
            "cir.delete_array %address : !address ?dtor_may_throw {...}",
        ],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: check_delete,
        lower: Lower::With(lower_delete),
    },
    PlainDeleteArray => OpDef {
        name: "cir.delete.array",
        doc: "The incubator's `delete[]`, which frees the memory and runs no destructor.",
        shape: "(address: pointer)",
        spellings: &["cir.delete.array %address : !address {...}"],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: shape_suffices,
        lower: Lower::With(|builder, _| {
            let address = builder.operand("address")?;
            builder.call_runtime("_ZdaPv", &[address], Ty::Void);
            Ok(())
        }),
    },
}

/// A type, its element, that one's element and so on, each with how many of it the first holds.
fn levels(context: &Context, ty: TypeId) -> impl Iterator<Item = (TypeId, u64)> {
    std::iter::successors(Some((ty, 1u64)), |&(ty, count)| match context[ty] {
        Type::Array { element, length } => Some((element, count.saturating_mul(length))),
        _ => None,
    })
}

/// The type that the body works on, and how many of it `addr`'s pointee holds.
fn element(op: OpRef<'_>) -> Option<(TypeId, u64)> {
    let types = &op.context.types;
    let wanted = types.pointee(op.region("body").entry()?.args().next()?.ty)?;
    let whole = types.pointee(op.operand("addr").ty)?;
    let is_counted = op.operands().len() == 2;
    levels(op.context, whole).skip(usize::from(!is_counted)).find(|(ty, _)| *ty == wanted)
}

fn check_regions(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    let parameter = op.region("body").entry().and_then(|entry| entry.args().next());
    let (Some((element, _)), Some(parameter)) = (element(op), parameter) else {
        let message = format!("the body of `{}` must take a pointer to an element", op.name());
        return Err(Diagnostic::new(Code::TypeMismatch, op.span(), message)
            .with_help("without a count, the address is that of an array"));
    };
    checker.require_same_space(op.operand("addr"), parameter)?;
    for entry in op.regions().filter_map(RegionRef::entry) {
        let expected = [parameter.ty].into_iter();
        checker.require_types(op.span(), entry.args(), expected, "block argument", op.span())?;
    }
    checker.require_sized(op, element)
}

/// A parameter of `operator delete[]` besides the address, if the op says that it has it.
fn delete_parameter<'m>(op: OpRef<'m>, name: &str) -> Option<AttrRef<'m>> {
    op.get(key::DELETE_PARAMS)?.param(name).filter(|it| it.is_set())
}

fn is_unusual_delete(op: OpRef<'_>) -> bool {
    ["type_aware_delete", "destroying_delete"].iter().any(|it| delete_parameter(op, it).is_some())
}

fn check_delete(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    if op.attr("delete_fn").is_none() {
        let message = "`cir.delete_array` requires attribute `delete_fn`";
        return Err(checker.bad_property(op, key::DELETE_FN, message));
    }
    if op.has(key::DTOR_MAY_THROW) && op.attr("element_dtor").is_none() {
        return Err(checker.bad_property(
            op,
            key::DTOR_MAY_THROW,
            "`dtor_may_throw` needs an `element_dtor`",
        ));
    }
    checker.require_alignment(op, key::ELEMENT_ALIGN)?;
    let is_right = |(_, value): (_, AttrRef<'_>)| {
        value.unsigned().is_some_and(|it| it == 0 || it.is_power_of_two() && it <= 1 << 31)
    };
    if !op.get(key::DELETE_PARAMS).iter().flat_map(|it| it.params()).all(is_right) {
        let message = "expected `true`, `false` or an alignment for each of the `delete_params`";
        return Err(checker.bad_property(op, key::DELETE_PARAMS, message));
    }
    let extras = ["size", "alignment"].iter().filter_map(|it| delete_parameter(op, it)).count();
    for (property, expected) in [(key::DELETE_FN, 1 + extras), (key::ELEMENT_DTOR, 1)] {
        let signature = checker.function(op, property)?.and_then(OpRef::signature);
        let found = signature.map_or(expected, |it| it.params.len());
        if found != expected && !is_unusual_delete(op) {
            let message = format!(
                "wrong number of parameters of `{}`: expected {expected}, found {found}",
                property.any().name()
            );
            return Err(Diagnostic::new(Code::WrongCount, op.span_of(property), message));
        }
    }
    Ok(())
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
    let (takes, may_throw) = (|name| delete_parameter(op, name), op.has(key::DTOR_MAY_THROW));
    if is_unusual_delete(op) {
        return Err(builder.unsupported("its `operator delete[]` is type-aware or destroying"));
    }
    let (start, destructor) = (builder.plain_pointer("address")?, op.get(key::ELEMENT_DTOR));
    let pointee = builder.pointee(op.operand("address"));
    let (element, _) = levels(op.context, pointee).last().expect("the type itself");
    // The parameter was a flag before it was a number.
    let passed = takes("alignment").and_then(AttrRef::unsigned).filter(|align| *align > 1);
    let stated = op.get(key::ELEMENT_ALIGN).or(passed);
    let align = |builder: &Builder<'_>| stated.map_or_else(|| builder.alignment(element), Ok);
    let free = |builder: &mut Builder<'m>, memory: Val, size: Option<Val>| {
        let mut arguments: Vec<_> = [memory].into_iter().chain(size).collect();
        if takes("alignment").is_some() {
            arguments.push(builder.size(passed.map_or_else(|| align(builder), Ok)?));
        }
        call_function(builder, op.get(key::DELETE_FN).expect("verified"), &arguments).map(drop)
    };
    if destructor.is_none() && takes("size").is_none() {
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
        let free = |builder: &mut _| free(builder, memory, takes("size").map(|_| size));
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
