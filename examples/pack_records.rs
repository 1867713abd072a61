//! Prints a module with the members of each plain struct ordered by falling alignment. It takes the
//! module for a whole program, and leaves alone a struct whose layout something may depend on.
//!
//! `cargo run --example pack_records examples/list.cir`

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::error::Error;

use circlet::words::CastKind;
use circlet::{
    Attr, AttrId, AttrRef, Constant, Diagnostic, Mark, Module, OpRef, Opcode, PropertyValue,
    RecordKind, RecordRef, Type, TypeId, TypeRef, ValueRef, Verified, key,
};

/// For each struct that changes, the old index of each of its members.
type Orders = HashMap<TypeId, Vec<usize>>;

/// It has a name, and no union, bit-field, padding or flexible array gives its members their places.
fn is_plain(record: RecordRef<'_>) -> bool {
    let Some(body) = record.body() else { return false };
    record.kind() != RecordKind::Union
        && record.name().is_some()
        && !(body.packed || body.padded)
        && body.members.iter().all(|it| matches!(it.mark, None | Some(Mark::Data)))
        && record.members().all(|it| !matches!(it.kind(), Type::Bitfield { .. }))
        && record.members().last().and_then(TypeRef::length).is_none_or(|length| length > 1)
}

fn global_type<'m>(module: &'m Module, name: &str) -> Option<TypeRef<'m>> {
    Some(module.context().type_ref(module.symbol(name)?.get(key::SYM_TYPE)?))
}

/// Whether an op reaches members only by their indices, if at all.
fn is_harmless(module: &Module, op: OpRef<'_>) -> bool {
    use Opcode as O;
    let has_body = |function: OpRef<'_>| function.regions().any(|it| !it.is_empty());
    let calls = |op: OpRef<'_>, names: &[&str]| op.callee().is_some_and(|it| names.contains(&it));
    let users = || op.results().flat_map(ValueRef::uses).map(|it| it.op);
    let mut sources = op.operands().filter_map(ValueRef::defining_op);
    match op.opcode() {
        O::Func => has_body(op),
        O::Global => op.has(key::INITIAL_VALUE),
        O::Call => op.callee().and_then(|it| module.symbol(it)).is_some_and(has_body),
        O::Cast if op.get(key::CAST_KIND) == Some(CastKind::Bitcast) => {
            sources.any(|it| calls(it, &["malloc", "calloc"]))
                || users().all(|it| calls(it, &["free"]))
        }
        O::Cast => {
            matches!(
                op.get(key::CAST_KIND),
                Some(CastKind::ArrayToPointer | CastKind::PointerToBool)
            )
        }
        O::GetMember => !users().any(|it| it.is(O::GetBitfield) || it.is(O::SetBitfield)),
        O::Alloca | O::Load | O::Store | O::Copy | O::Const | O::GetGlobal | O::GetElement => true,
        O::ExtractMember | O::InsertMember | O::PtrStride | O::PtrDiff | O::Cmp | O::Select => true,
        O::Scope | O::Ternary | O::Yield | O::Return | O::Br | O::Brcond => true,
        _ => false,
    }
}

/// The type that a constant sees in some other way than through its members.
fn reinterpreted<'m>(module: &'m Module, attr: AttrRef<'m>) -> Option<TypeRef<'m>> {
    let (context, (value, ty)) = (module.context(), attr.constant()?);
    let Constant::Address { symbol, indices, bytes } = value else {
        return matches!(context[ty], Type::DataMember { .. }).then(|| context.type_ref(ty));
    };
    let whole = global_type(module, &context[*symbol])?;
    let step = |ty: TypeRef<'m>, at: &i64| ty.element().or_else(|| ty.parts().nth(*at as usize));
    let selected = indices.iter().try_fold(whole, step);
    let pointee = context.type_ref(ty).pointee();
    let mut firsts = std::iter::successors(selected, |it| it.element());
    (*bytes != 0 || !firsts.any(|it| Some(it) == pointee)).then_some(whole)
}

/// Each type whose layout something may depend on, with what that is.
fn pinned_types(module: &Module) -> HashMap<TypeId, String> {
    let (context, mut seen) = (module.context(), HashSet::new());
    let fixed = module.records().filter(|it| !is_plain(*it));
    let mut pending: Vec<_> = fixed.map(|it| (it.ty(), format!("the layout of {it}"))).collect();
    for op in module.items().flat_map(OpRef::walk) {
        let mut types = Vec::new();
        if !is_harmless(module, op) {
            let signature =
                op.signature().into_iter().flat_map(|it| it.params.iter().chain([&it.result]));
            types.extend(
                signature.copied().chain(op.get(key::SYM_TYPE)).map(|it| context.type_ref(it)),
            );
            types.extend(op.all_operands().chain(op.results()).map(ValueRef::ty));
        }
        let mut attrs: Vec<_> = op.attrs().collect();
        while let Some(attr) = attrs.pop() {
            types.extend(reinterpreted(module, attr));
            attrs.extend(attr.parts().filter(|it| seen.insert(it.id())));
        }
        let place = op.item().symbol_name().unwrap_or_default();
        pending.extend(types.into_iter().map(|ty| (ty, format!("a `{}` in @{place}", op.name()))));
    }
    let mut pinned = HashMap::new();
    while let Some((ty, why)) = pending.pop() {
        pinned.entry(ty.id()).or_insert_with(|| {
            pending.extend(ty.parts().map(|part| (part, why.clone())));
            why
        });
    }
    pinned
}

fn new_index(orders: &Orders, record: TypeId, old: usize) -> usize {
    orders.get(&record).and_then(|order| order.iter().position(|it| *it == old)).unwrap_or(old)
}

/// A constant for the new records, which `module` has already.
fn mend(module: &Module, orders: &Orders, id: AttrId) -> Result<AttrId, Diagnostic> {
    let context = module.context();
    let Attr::Constant(mut value, ty) = context[id].clone() else { return Ok(id) };
    match &mut value {
        Constant::Elements(parts) => {
            if let Some(order) = orders.get(&ty) {
                *parts = order.iter().map(|old| parts[*old]).collect();
            }
            *parts = parts.iter().map(|it| mend(module, orders, *it)).collect::<Result<_, _>>()?;
        }
        Constant::Address { symbol, indices, .. } => {
            let mut holder = global_type(module, &context[*symbol]);
            for index in indices {
                let Some(ty) = holder else { break };
                *index = new_index(orders, ty.id(), *index as usize) as i64;
                holder = ty.element().or_else(|| ty.parts().nth(*index as usize));
            }
        }
        _ => return Ok(id),
    }
    context.make_constant(value, ty)
}

/// Also gives a note for each struct that would have changed, but is left alone.
pub fn pack(old: &Verified) -> Result<(Module, Vec<String>), Diagnostic> {
    let (mut module, mut orders, mut notes) = (old.module().clone(), Orders::new(), Vec::new());
    let pinned = pinned_types(old.module());
    for record in old.module().records() {
        let Some(mut body) = record.body().cloned() else { continue };
        let mut order: Vec<_> = (0..body.members.len()).collect();
        order.sort_by_key(|index| Reverse(old.align_of(body.members[*index].ty)));
        match pinned.get(&record.ty().id()) {
            _ if order.is_sorted() || record.kind() == RecordKind::Union => {}
            Some(_) if !is_plain(record) => {
                notes.push(format!("{record} is left alone: it is not plain"))
            }
            Some(why) => notes.push(format!("{record} is left alone: {why} may depend on it")),
            None => {
                body.members = order.iter().map(|old| body.members[*old]).collect();
                module.set_record_body(record.ty().id(), body)?;
                orders.insert(record.ty().id(), order);
            }
        }
    }

    // Ids are the same in a module and in its clone.
    for op in old.module().items().flat_map(OpRef::walk).filter(|_| !orders.is_empty()) {
        // The type of the record or the memory that the op reaches into.
        let mut operands = op.operands().map(ValueRef::ty);
        let subject = if op.is(Opcode::Store) { operands.nth(1) } else { operands.next() };
        let subject = subject.map(|ty| ty.pointee().unwrap_or(ty).id());
        let is_alignment =
            [key::ALIGNMENT, key::SRC_ALIGNMENT, key::DST_ALIGNMENT].map(|it| it.any());
        let is_access = [Opcode::Load, Opcode::Store, Opcode::Copy].contains(&op.opcode());
        for (key, value) in op.properties() {
            let new = match (&value, subject) {
                (PropertyValue::Attr(id), _) => PropertyValue::Attr(mend(&module, &orders, *id)?),
                (PropertyValue::Unsigned(index), Some(record))
                    if key == key::MEMBER_INDEX.any() =>
                {
                    PropertyValue::Unsigned(new_index(&orders, record, *index as usize) as u64)
                }
                // An access may claim more alignment than its type has, from a member's old offset.
                (PropertyValue::Unsigned(claimed), Some(ty))
                    if is_access && is_alignment.contains(&key) =>
                {
                    PropertyValue::Unsigned(old.align_of(ty).unwrap_or(1).min(*claimed))
                }
                _ => continue,
            };
            if new != value {
                module.edit(op.item_id())?.set_any(op.id(), key, Some(new))?;
            }
        }
    }
    Ok((module, notes))
}

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).ok_or("usage: pack_records FILE")?;
    let (module, notes) =
        pack(&circlet::check(std::fs::read_to_string(path)?, &Default::default())?)?;
    notes.iter().for_each(|note| eprintln!("{note}"));
    let verified = circlet::verify(module, &Default::default())?;
    print!("{}", circlet::print(verified.module(), &Default::default()));
    Ok(())
}
