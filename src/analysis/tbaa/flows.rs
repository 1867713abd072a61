//! Follows every address through a module, to find the types that it lets reach the same bytes.

use rustc_hash::FxHashMap;

use super::classes::{ANYWHERE, BYTE, Class, Classes, Puns};
use super::library::{Effect, Library, before_cast};
use crate::analysis::address::{AddressStep, Derivation, decayed_array, derivation};
use crate::dialect::words::CastKind;
use crate::dialect::{Traits, key};
use crate::ir::{
    AttrRef, Constant, Module, OpRef, Opcode, RecordId, RecordKind, Signature, Type, TypeId, Types,
    ValueRef,
};
use crate::target::Layouts;

/// How many levels of a pointer to pointers a cast alone makes alias. Loads show any deeper ones.
const DEEPEST_CAST: usize = 8;

pub fn puns(module: &Module, layouts: &Layouts, library: &Library) -> Puns {
    let types = &module.context.types;
    let mut classes = Classes::new(types);
    let rest = classes.fresh();
    let globals = module.items().filter_map(|it| it.symbol_name().zip(it.global_type()));
    let mut flows = Flows {
        types,
        layouts,
        library,
        classes,
        rest,
        symbols: FxHashMap::default(),
        global_types: globals.collect(),
        constants: vec![None; module.context.attrs().len()],
        outside: FxHashMap::default(),
        unbound: Vec::new(),
        values: Vec::new(),
    };
    let next = flows.classes.next(rest);
    flows.classes.unify(rest, next);
    for attr in module.attrs_in_order(|it| it.constant().is_some()) {
        flows.constants[attr.id.index()] = flows.constant(attr);
    }
    module.items().for_each(|item| flows.item(item));
    flows.bind_outside();
    flows.classes.finish()
}

struct Flows<'a> {
    types: &'a Types,
    layouts: &'a Layouts,
    library: &'a Library,
    classes: Classes<'a>,
    /// The one slot for all variable arguments.
    rest: Class,
    symbols: FxHashMap<&'a str, Class>,
    global_types: FxHashMap<&'a str, TypeId>,
    /// By attribute.
    constants: Vec<Option<Class>>,
    /// The addresses of each type that functions outside the module have, and those among them
    /// whose contents are yet to be shared with the outside.
    outside: FxHashMap<TypeId, Class>,
    unbound: Vec<(Class, TypeId)>,
    /// Those of the current item.
    values: Vec<Option<Class>>,
}

impl<'a> Flows<'a> {
    /// The addresses in a record are not its own: they belong to the classes of its members.
    fn holds_addresses(&self, ty: TypeId) -> bool {
        let ty = self.types.lane(self.types.innermost(ty));
        matches!(self.types[ty], Type::Pointer { .. } | Type::VPtr | Type::Method { .. })
    }

    fn of(&mut self, value: ValueRef) -> Option<Class> {
        if self.values[value.id.index()].is_none() && self.holds_addresses(value.ty) {
            let class = self.classes.fresh();
            self.classes.view_through(class, value.ty);
            self.values[value.id.index()] = Some(class);
        }
        self.values[value.id.index()]
    }

    fn address(&mut self, value: ValueRef) -> Class {
        self.of(value).unwrap_or(ANYWHERE)
    }

    fn join(&mut self, value: ValueRef, class: Class) {
        self.of(value).into_iter().for_each(|own| self.classes.unify(own, class));
    }

    fn same(&mut self, one: ValueRef, other: ValueRef) {
        self.of(other).into_iter().for_each(|class| self.join(one, class));
    }

    /// The memory at `place` holds a `ty`, with these addresses in it.
    fn hold(&mut self, place: Class, ty: TypeId, addresses: Option<Class>) {
        self.classes.view(place, ty);
        if let Some(addresses) = addresses {
            let contents = self.classes.contents(place);
            self.classes.unify(contents, addresses);
        }
    }

    /// A load or a store.
    fn transfer(&mut self, place: Class, value: ValueRef) {
        let addresses = self.of(value);
        self.hold(place, value.ty, addresses);
    }

    /// A slot is like memory, except that passing an `int` for a `long` makes no types alias.
    fn pass(&mut self, slot: Class, ty: TypeId, addresses: Option<Class>) {
        let is_plain = addresses.is_none() && !self.types.is_aggregate(ty);
        self.hold(slot, if is_plain { BYTE } else { ty }, addresses);
    }

    /// Passes the values in the slots after `slot`, and gives the last of these.
    fn pass_all<'v>(
        &mut self,
        mut slot: Class,
        values: impl Iterator<Item = ValueRef<'v>>,
    ) -> Class {
        for value in values {
            slot = self.classes.next(slot);
            let addresses = self.of(value);
            self.pass(slot, value.ty, addresses);
        }
        slot
    }

    fn symbol(&mut self, name: &'a str) -> Class {
        if let Some(class) = self.symbols.get(name) {
            return *class;
        }
        let class = self.classes.fresh();
        self.symbols.insert(name, class);
        if let Some(signature) = self.library.signature(name)
            && !matches!(self.library.effect(name), Some(Effect::None | Effect::Allocates))
        {
            self.bind_slots(class, signature);
        }
        class
    }

    /// The parts of a constant have been seen before it.
    fn constant(&mut self, attr: AttrRef<'a>) -> Option<Class> {
        let (constant, ty) = attr.constant()?;
        match constant {
            Constant::Address { symbol, indices, bytes } => {
                let name = &attr.context[*symbol];
                let class = self.part_of(name, indices);
                if *bytes != 0 {
                    self.classes.view(class, BYTE);
                }
                if !self.holds_addresses(ty) {
                    self.classes.expose(class);
                    return None;
                }
                self.classes.view_through(class, ty);
                Some(class)
            }
            Constant::Pointer(address) if *address != 0 => Some(ANYWHERE),
            Constant::Method(Some(name)) => Some(self.symbol(&attr.context[*name])),
            Constant::Elements(_) => self.elements(attr, ty),
            _ => None,
        }
    }

    fn elements(&mut self, aggregate: AttrRef, ty: TypeId) -> Option<Class> {
        let mut all = None;
        for (index, element) in aggregate.elements().enumerate() {
            let addresses = self.constants[element.id.index()];
            if let Some((record, _)) = self.member_type(ty, index) {
                let member = self.member(record, index);
                self.initialise(member, element);
            } else if let Some(addresses) = addresses {
                self.classes.unify(*all.get_or_insert(addresses), addresses);
            }
        }
        all
    }

    /// A constant with parts may be written as another type than that of its place.
    fn initialise(&mut self, place: Class, constant: AttrRef) {
        let addresses = self.constants[constant.id.index()];
        match constant.constant() {
            Some((Constant::Elements(_) | Constant::Integers(_), ty)) => {
                self.hold(place, ty, addresses)
            }
            _ => self.hold(place, TypeId::VOID, addresses),
        }
    }

    fn member_type(&self, ty: TypeId, index: usize) -> Option<(RecordId, TypeId)> {
        let record = self.types.as_record(ty)?;
        Some((record, self.types[record].body.as_ref()?.members.get(index)?.ty))
    }

    fn member(&mut self, record: RecordId, index: usize) -> Class {
        if self.types[record].kind == RecordKind::Union {
            self.classes.overlay(record);
        }
        self.classes.member(record, index)
    }

    /// The address of a member of a `ty`.
    fn member_address(&mut self, ty: TypeId, index: usize) -> Option<(Class, TypeId)> {
        let (record, member) = self.member_type(ty, index)?;
        let class = self.member(record, index);
        self.classes.enclose(class, record, member);
        Some((class, member))
    }

    fn part_of(&mut self, symbol: &'a str, indices: &[i64]) -> Class {
        let (mut class, mut ty) = (self.symbol(symbol), self.global_types.get(symbol).copied());
        for &index in indices {
            match ty.and_then(|ty| self.member_address(ty, index as usize)) {
                Some((member, member_type)) => (class, ty) = (member, Some(member_type)),
                None => {
                    self.step(class, ty, Some(index));
                    ty = ty.and_then(|ty| self.types.element(ty));
                }
            }
        }
        class
    }

    /// Moves addresses by some elements, from the start of `array` if that is known.
    fn step(&mut self, class: Class, array: Option<TypeId>, by: Option<i64>) {
        if by != Some(0) {
            self.classes.stride(class);
        }
        if let (Some(&Type::Array { length, .. }), Some(by)) = (array.map(|it| &self.types[it]), by)
            && length > 0
            && !u64::try_from(by).is_ok_and(|by| by < length)
        {
            self.classes.mix(class);
        }
    }

    fn item(&mut self, item: OpRef<'a>) {
        self.values.clear();
        self.values.resize(item.body.values.len(), None);
        let name = item.symbol_name().unwrap_or_default();
        if self.library.signature(name).is_some() {
            return;
        }
        let own = self.symbol(name);
        if let Some(aliasee) = item.get(key::ALIASEE) {
            let aliasee = self.symbol(aliasee);
            self.classes.unify(own, aliasee);
        }
        if let Some(ty) = item.global_type() {
            self.classes.view(own, ty);
            item.get(key::INITIAL_VALUE).into_iter().for_each(|it| self.initialise(own, it));
        }
        let result = self.classes.next(own);
        if let Some(entry) = item.region("body").entry() {
            let last = self.pass_all(result, entry.args());
            if item.signature().is_some_and(|it| it.variadic) {
                self.takes_more(last);
            }
        }
        item.walk().filter(|op| op.id != item.id).for_each(|op| self.op(op, own));
    }

    fn takes_more(&mut self, last: Class) {
        let more = self.classes.next(last);
        self.classes.unify(more, self.rest);
    }

    fn op(&mut self, op: OpRef<'a>, function: Class) {
        for edge in op.successors() {
            edge.args().zip(edge.block.args()).for_each(|(given, taken)| self.same(given, taken));
        }
        for block in op.regions().flat_map(|region| region.blocks()) {
            let yielded = block.ops().next_back().filter(|last| last.is(Opcode::Yield));
            for (given, result) in yielded.iter().flat_map(|it| it.operands()).zip(op.results()) {
                self.same(given, result);
            }
        }
        if let Some(derivation) = derivation(op) {
            return self.derive(op, derivation);
        }
        match op.opcode() {
            Opcode::Load
            | Opcode::Store
            | Opcode::AtomicFetch
            | Opcode::AtomicXchg
            | Opcode::AtomicCmpxchg => self.access(op),
            Opcode::Const => {
                let class = op.get(key::VALUE).and_then(|it| self.constants[it.id.index()]);
                class.into_iter().for_each(|class| self.join(op.result(), class));
            }
            // Of a type that circlet does not know.
            Opcode::GetMember => self.join(op.result(), ANYWHERE),
            Opcode::ExtractMember | Opcode::InsertMember => {
                let index = op.get(key::MEMBER_INDEX).unwrap_or_default() as usize;
                if let Some((record, _)) = self.member_type(op.operand("record").ty, index) {
                    let member = self.member(record, index);
                    self.transfer(member, op.operands().nth(1).unwrap_or_else(|| op.result()));
                }
            }
            Opcode::Cast => self.cast(op),
            Opcode::Call | Opcode::TryCall => self.call(op),
            Opcode::Return => _ = self.pass_all(function, op.operands()),
            Opcode::VaArg => _ = self.pass_all(self.rest, op.results()),
            Opcode::Copy | Opcode::LibcMemcpy | Opcode::LibcMemmove | Opcode::MemcpyInline => {
                self.copy(op, op.operands());
            }
            Opcode::Alloca
            | Opcode::Cmp
            | Opcode::PtrDiff
            | Opcode::Yield
            | Opcode::Scope
            | Opcode::Ternary => {}
            _ if !op.operands().chain(op.results()).any(|it| self.holds_addresses(it.ty)) => {}
            _ if !op.is_known() || op.has_trait(Traits::ESCAPING) => self.opaque(op),
            _ => self.plain(op),
        }
    }

    fn access(&mut self, op: OpRef) {
        let address = op.operands().nth(op.is(Opcode::Store).into()).expect("it has an address");
        let place = self.address(address);
        let value = op.results().next().or(op.operands().next()).expect("it moves a value");
        self.transfer(place, value);
        op.operands().skip(1).filter(|_| !op.is(Opcode::Store)).for_each(|it| self.same(it, value));
    }

    fn derive(&mut self, op: OpRef<'a>, Derivation { from, step }: Derivation<'a>) {
        let result = op.result();
        match step {
            AddressStep::Member { record, index } => {
                let member = self.member_address(self.types[record].ty, index);
                self.of(from);
                self.join(result, member.map_or(ANYWHERE, |it| it.0));
            }
            AddressStep::Element(by) => self.element(from, result, Some(from), by.constant()),
            AddressStep::Stride(by) => {
                self.element(from, result, decayed_array(from), by.constant())
            }
            AddressStep::Mask(mask) => {
                self.element(from, result, Some(from), mask.constant().and_then(AttrRef::int));
            }
            AddressStep::ImaginaryPart => self.element(from, result, Some(from), None),
            AddressStep::Decay | AddressStep::Bitcast | AddressStep::AddressSpace => self.cast(op),
            AddressStep::RuntimeMember
            | AddressStep::BaseClass(_)
            | AddressStep::DerivedClass(_)
            | AddressStep::RealPart
            | AddressStep::VtablePointer
            | AddressStep::Same => self.plain(op),
        }
    }

    /// `result` is `by` elements past `base`, which is the start of `array` if that is known.
    fn element(
        &mut self,
        base: ValueRef,
        result: ValueRef,
        array: Option<ValueRef>,
        by: Option<i64>,
    ) {
        let class = self.address(base);
        self.join(result, class);
        self.step(class, array.and_then(|it| self.types.pointee(it.ty)), by);
        if by != Some(0) {
            let element = self.types.pointee(base.ty).and_then(|it| self.classes.kind(it));
            self.classes.view(class, element.unwrap_or(BYTE));
        }
    }

    fn cast(&mut self, op: OpRef) {
        let (source, result) = (op.operand("src"), op.result());
        match (self.of(source), self.of(result), op.get(key::CAST_KIND)) {
            (Some(from), Some(to), _) => {
                self.classes.unify(from, to);
                [source.ty, result.ty].into_iter().for_each(|ty| self.view_inside(from, ty));
            }
            (Some(from), None, Some(CastKind::PointerToInt)) => self.classes.expose(from),
            (None, Some(to), Some(CastKind::IntToPointer)) => {
                // Arithmetic may have moved it by any number of bytes.
                self.classes.view(to, BYTE);
                self.classes.unify(to, ANYWHERE);
            }
            // The bits of an aggregate may be those of an address.
            (.., Some(CastKind::Bitcast)) => {
                let slot = self.classes.fresh();
                self.pass_all(slot, [source].into_iter());
                self.pass_all(slot, [result].into_iter());
            }
            _ => {}
        }
    }

    fn view_inside(&mut self, mut class: Class, pointer: TypeId) {
        let types = self.types;
        let inner = std::iter::successors(types.pointee(pointer), |it| types.pointee(*it));
        for ty in inner.take_while(|it| types.pointee(*it).is_some()).take(DEEPEST_CAST) {
            class = self.classes.contents(class);
            self.classes.view_through(class, ty);
        }
    }

    fn call(&mut self, op: OpRef<'a>) {
        let mut arguments = op.operands();
        let name = op.get(key::CALLEE);
        let pointer = if name.is_none() { arguments.next() } else { None };
        let effect = self.library.effect_of_call(op);
        if effect == Some(Effect::Copies) {
            self.copy(op, arguments.clone());
        }
        match (effect, arguments.clone().next().zip(op.results().next())) {
            (Some(Effect::Reallocates | Effect::ReturnsFirst | Effect::Copies), Some(ends)) => {
                self.same(ends.0, ends.1);
            }
            (Some(_), _) => {}
            (None, _) => {
                let callee = match pointer {
                    Some(pointer) => self.address(pointer),
                    None => self.symbol(name.unwrap_or_default()),
                };
                self.pass_all(callee, op.results());
                let result = self.classes.next(callee);
                self.pass_all(result, arguments);
            }
        }
    }

    /// Addresses move with the bytes, so each side is a view of the other, unless this is just the
    /// assignment of one object.
    fn copy<'v>(&mut self, op: OpRef, mut operands: impl Iterator<Item = ValueRef<'v>>) {
        let (Some(one), Some(other)) = (operands.next(), operands.next()) else { return };
        let length = match operands.next() {
            Some(length) => length.constant().and_then(AttrRef::unsigned),
            None => op.get(key::LEN),
        };
        let ends = [one, other].map(before_cast);
        let size = |end: &ValueRef| Some(self.layouts.of(self.types.pointee(end.ty)?)?.size);
        let fits = |end| length.zip(size(end)).is_some_and(|(length, size)| length <= size);
        let is_within = op.is(Opcode::Copy) || ends.iter().all(fits);
        let [mut one, mut other] = [one, other].map(|end| self.address(end));
        if !is_within {
            self.classes.stride(one);
        } else if ends[0].ty == ends[1].ty {
            [one, other] = [one, other].map(|end| self.classes.contents(end));
        }
        self.classes.unify(one, other);
    }

    /// An op whose results come from its operands, or from the symbol that it names.
    fn plain(&mut self, op: OpRef<'a>) {
        let arguments = op.regions().filter_map(|it| it.entry()).flat_map(|entry| entry.args());
        for made in op.results().chain(arguments) {
            let Some(class) = self.of(made) else { continue };
            op.operands().for_each(|operand| self.join(operand, class));
            if let Some(symbol) = op.get(key::SYMBOL).map(|name| self.symbol(name)) {
                self.classes.unify(symbol, class);
            }
        }
    }

    /// An op that may put any address that it sees anywhere.
    fn opaque(&mut self, op: OpRef) {
        let contents = self.classes.contents(ANYWHERE);
        self.classes.unify(contents, ANYWHERE);
        op.operands().chain(op.results()).for_each(|value| self.join(value, ANYWHERE));
    }

    /// The addresses in a `ty` that comes from, or goes to, code outside the module. That code is
    /// trusted to keep to the types that it declares, so only untyped addresses all meet.
    fn outside(&mut self, ty: TypeId) -> Option<Class> {
        let ty = self.types.innermost(ty);
        let pointee = self.types.pointee(ty);
        if pointee.is_some_and(|it| it == TypeId::VOID || self.classes.kind(it) == Some(BYTE)) {
            return Some(ANYWHERE);
        }
        let inside = pointee.or(self.types.as_record(ty).map(|_| ty))?;
        let class = *self.outside.entry(inside).or_insert_with(|| {
            let class = self.classes.fresh();
            self.unbound.push((class, inside));
            class
        });
        pointee.map(|_| class)
    }

    fn bind_slots(&mut self, function: Class, signature: &Signature) {
        let mut slot = function;
        for &ty in std::iter::once(&signature.result).chain(&signature.params) {
            slot = self.classes.next(slot);
            let addresses = self.outside(ty);
            self.pass(slot, ty, addresses);
        }
        if signature.variadic {
            self.takes_more(slot);
            self.hold(self.rest, TypeId::VOID, Some(ANYWHERE));
        }
    }

    fn bind_outside(&mut self) {
        while let Some((class, ty)) = self.unbound.pop() {
            match &self.types[ty] {
                Type::Function(signature) => self.bind_slots(class, signature),
                Type::Record(record) => {
                    let members = self.types[*record].body.iter().flat_map(|body| &body.members);
                    for (index, member) in members.enumerate() {
                        let (place, held) = (self.classes.member(*record, index), member.ty);
                        let addresses = self.outside(held);
                        self.hold(place, held, addresses);
                    }
                }
                _ => {
                    let addresses = self.outside(ty);
                    self.hold(class, ty, addresses);
                }
            }
        }
    }
}
