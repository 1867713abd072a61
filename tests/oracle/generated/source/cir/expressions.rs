//! Turns places and expressions into ops, in the order and shape that clang gives them.

use super::super::layout::{Layout, align_at};
use super::super::model::*;
use super::ops::{Address, Value, pointer_to};
use super::{Era, Writer, bit_field_alias};

/// The address of a place, or of a bit-field's access unit with the alias that describes it.
struct Target {
    address: Address,
    bit_field: Option<String>,
    ty: String,
}

impl Writer<'_> {
    fn layout(&self, ty: &Type) -> Layout {
        Layout::of(ty, self.types.records)
    }

    pub fn variable(&mut self, name: &str, ty: &Type, is_initialised: bool) -> Address {
        let align = Layout::variable_align(ty, self.types.records);
        self.ops.alloca(name, &self.types.of(ty), align, is_initialised)
    }

    fn target(&mut self, place: &Place) -> Target {
        let ty = self.types.of(&place.ty);
        let (pointer, align) = match &*place.kind {
            PlaceKind::Variable(variable) if variable.is_global => {
                let mut pointer = self.ops.global(&variable.name, &self.globals[&variable.name]);
                if pointer.ty != pointer_to(&ty) {
                    pointer = self.ops.cast("bitcast", &pointer, &pointer_to(&ty));
                }
                (pointer, Some(Layout::variable_align(&place.ty, self.types.records)))
            }
            PlaceKind::Variable(variable) => {
                let Address { pointer, align } = self.locals[&variable.name].clone();
                (pointer, align)
            }
            PlaceKind::Member(base, field) => {
                let address = self.target(base).address;
                return self.member(&address, &base.ty, *field);
            }
            PlaceKind::Element(base, index) => {
                let array = self.target(base).address;
                return self.element(&array, &place.ty, index);
            }
            PlaceKind::Pointee(pointer) => {
                let pointer = match &*pointer.kind {
                    ExprKind::Read(holder) => {
                        let holder = self.target(holder).address;
                        self.ops.load(&holder, true)
                    }
                    _ => self.value(pointer),
                };
                (pointer, Some(self.layout(&place.ty).align))
            }
            PlaceKind::Subscript(pointer, index) => {
                let (pointer, index) = (self.value(pointer), self.value(index));
                (self.ops.stride(&pointer, &index), Some(self.layout(&place.ty).align))
            }
        };
        Target { address: Address { pointer, align }, bit_field: None, ty }
    }

    fn member(&mut self, base: &Address, record: &Type, field: usize) -> Target {
        let Type::Record(id) = *record else { unreachable!("not a record") };
        let (record, (index, member)) =
            (&self.types.records[id], self.types.members[id].holding(field));
        let pointer =
            self.ops.member(&base.pointer, index, &format!("m{field}"), &self.types.of(&member.ty));
        Target {
            address: Address { pointer, align: base.align.map(|it| align_at(it, member.offset)) },
            bit_field: record.fields[field].width.map(|_| bit_field_alias(record, field)),
            ty: self.types.of(&record.fields[field].ty),
        }
    }

    fn element(&mut self, array: &Address, element: &Type, index: &Expr) -> Target {
        let steps = if let ExprKind::Number(known) = *index.kind { known as u64 } else { 1 };
        let align = array.align.map(|it| align_at(it, steps * self.layout(element).size));
        let (index, ty) = (self.value(index), self.types.of(element));
        let pointer = self.ops.element(&array.pointer, &index, &ty);
        Target { address: Address { pointer, align }, bit_field: None, ty }
    }

    fn read(&mut self, from: &Target) -> Value {
        match &from.bit_field {
            Some(info) => self.ops.bit_field(info, &from.address, None, &from.ty),
            None => self.ops.load(&from.address, false),
        }
    }

    /// Gives what the target then holds.
    fn write(&mut self, value: Value, to: &Target) -> Value {
        if let Some(info) = &to.bit_field {
            return self.ops.bit_field(info, &to.address, Some(&value), &to.ty);
        }
        self.ops.store(&value, &to.address);
        value
    }

    /// Leaves the value of an expression in memory.
    pub fn put(&mut self, expr: &Expr, to: &Address) {
        match &*expr.kind {
            ExprKind::Parts(parts) => self.put_parts(&expr.ty, parts, to),
            ExprKind::Read(place) if expr.ty.is_aggregate() => {
                let from = self.target(place).address;
                self.ops.copy(&from, to);
            }
            ExprKind::Choose(test, then, otherwise) if expr.ty.is_aggregate() => {
                let test = self.value(test).name;
                let [then, otherwise] =
                    [then, otherwise].map(|side| self.scope(|it| it.put(side, to)));
                self.ops.op(&format!("cir.if {test} {then} else {otherwise}"));
            }
            _ => {
                let value = self.value(expr);
                self.ops.store(&value, to);
            }
        }
    }

    fn put_parts(&mut self, ty: &Type, parts: &[Expr], to: &Address) {
        for (index, part) in parts.iter().enumerate() {
            let target = match ty {
                Type::Record(id) => {
                    self.member(to, ty, self.types.records[*id].initialised().nth(index).unwrap())
                }
                _ => self.element(to, &part.ty, &Expr::number(&LONG, index as u64)),
            };
            if target.bit_field.is_some() {
                let value = self.value(part);
                self.write(value, &target);
            } else {
                self.put(part, &target.address);
            }
        }
    }

    /// For its effects alone.
    pub fn evaluate(&mut self, expr: &Expr) {
        match &*expr.kind {
            ExprKind::Call(callee, arguments) => drop(self.call(callee, arguments)),
            ExprKind::Assign(place, None, value) if place.ty.is_aggregate() => {
                let to = self.target(place).address;
                self.put(value, &to);
            }
            _ => drop(self.value(expr)),
        }
    }

    pub fn value(&mut self, expr: &Expr) -> Value {
        let ty = self.types.of(&expr.ty);
        match &*expr.kind {
            ExprKind::Number(value) => self.number(&expr.ty, *value),
            // The incubator loads a record straight from its place.
            ExprKind::Read(place)
                if !expr.ty.is_aggregate() || self.types.era <= Era::Incubator =>
            {
                let from = self.target(place);
                self.read(&from)
            }
            ExprKind::Choose(test, then, otherwise) if !expr.ty.is_aggregate() => {
                self.choose(test, then, otherwise)
            }
            ExprKind::Read(_) | ExprKind::Choose(..) | ExprKind::Parts(_) => {
                let temporary = self.variable("agg.tmp0", &expr.ty, false);
                self.put(expr, &temporary);
                self.ops.load(&temporary, false)
            }
            ExprKind::Address(place) => self.target(place).address.pointer,
            ExprKind::Decay(place) => {
                let array = self.target(place).address.pointer;
                self.ops.cast("array_to_ptrdecay", &array, &ty)
            }
            ExprKind::Function(name) => self.ops.global(name, &self.types.of(expr.ty.inner())),
            ExprKind::Cast(from) => {
                let value = self.value(from);
                self.convert(value, &from.ty, &expr.ty)
            }
            ExprKind::Negate(operand) => {
                let operand = self.value(operand);
                self.ops.unary(
                    "minus",
                    &operand,
                    matches!(expr.ty, Type::Float(_)),
                    expr.ty.is_signed(),
                )
            }
            ExprKind::Not(operand) => {
                let operand = self.value(operand);
                self.ops.unary("not", &operand, false, false)
            }
            ExprKind::Binary(operator, left, right) => {
                let (first, second) = (self.value(left), self.value(right));
                match right.ty {
                    Type::Pointer(_) => self.ops.distance(&first, &second),
                    _ => self.operate(*operator, &first, &second, &left.ty),
                }
            }
            ExprKind::Compare(comparison, left, right) => {
                let (left, right) = (self.value(left), self.value(right));
                self.ops.compare(*comparison, &left, &right)
            }
            ExprKind::And(left, right) => self.choose(left, right, &Expr::number(&Type::Bool, 0)),
            ExprKind::Or(left, right) => self.choose(left, &Expr::number(&Type::Bool, 1), right),
            ExprKind::Call(callee, arguments) => self.call(callee, arguments).unwrap(),
            ExprKind::Assign(place, operator, source) => {
                let (mut value, target) = (self.value(source), self.target(place));
                if let Some(operator) = operator {
                    let common = if place.ty.is_number() { &source.ty } else { &place.ty };
                    let old = self.read(&target);
                    let old = self.convert(old, &place.ty, common);
                    let new = self.operate(*operator, &old, &value, common);
                    value = self.convert(new, common, &place.ty);
                }
                self.write(value, &target)
            }
            ExprKind::Step { place, up, gives_old } => {
                let target = self.target(place);
                let old = self.read(&target);
                let new = if place.ty.is_number() {
                    let cannot_wrap = place.ty.is_signed() && place.ty == place.ty.promoted();
                    self.ops.unary(if *up { "inc" } else { "dec" }, &old, false, cannot_wrap)
                } else {
                    let count = self.number(&INT, if *up { 1 } else { -1 });
                    self.ops.stride(&old, &count)
                };
                let new = self.write(new, &target);
                if *gives_old { old } else { new }
            }
            ExprKind::NextArgument => {
                let (op, list) = (self.ops.variadic("arg"), self.list("list"));
                self.ops.value(&format!("{op} {} : ({}) -> {ty}", list.name, list.ty), &ty)
            }
        }
    }

    pub fn number(&mut self, ty: &Type, value: i128) -> Value {
        self.ops.constant(&self.types.number(ty, value))
    }

    /// `of` is the type of the left operand.
    fn operate(&mut self, operator: Operator, left: &Value, right: &Value, of: &Type) -> Value {
        match (of, operator) {
            // The count is negated in its own type, even if that is narrow and unsigned.
            (Type::Pointer(_), Operator::Sub) => {
                let negated = self.ops.unary("minus", right, false, false);
                self.ops.stride(left, &negated)
            }
            (Type::Pointer(_), _) => self.ops.stride(left, right),
            _ => self.ops.binary(operator, left, right, of),
        }
    }

    fn convert(&mut self, value: Value, from: &Type, to: &Type) -> Value {
        let class = |ty: &Type| match ty {
            Type::Bool => "bool",
            Type::Int { .. } => "int",
            Type::Float(_) => "float",
            _ => "ptr",
        };
        let kind = match (class(from), class(to)) {
            _ if from == to => return value,
            ("int", "int") => "integral".into(),
            ("float", "float") => "floating".into(),
            ("ptr", "ptr") => "bitcast".into(),
            (from, to) => format!("{from}_to_{to}"),
        };
        self.ops.cast(&kind, &value, &self.types.of(to))
    }

    fn choose(&mut self, test: &Expr, then: &Expr, otherwise: &Expr) -> Value {
        let (test, ty, sides) = (self.value(test).name, self.types.of(&then.ty), [then, otherwise]);
        let is_cheap = sides.iter().all(|it| matches!(*it.kind, ExprKind::Number(_)));
        let text = if is_cheap && self.types.era > Era::Year2023 {
            let [then, otherwise] = sides.map(|it| self.value(it).name);
            format!("cir.select if {test} then {then} else {otherwise} : (!cir.bool, {ty}, {ty})")
        } else {
            let [then, otherwise] = sides.map(|side| {
                self.ops.open(false);
                let value = self.value(side);
                self.ops.close(&format!("cir.yield {}", value.typed()))
            });
            format!("cir.ternary({test}, true {then}, false {otherwise}) : (!cir.bool)")
        };
        self.ops.value(&format!("{text} -> {ty}"), &ty)
    }

    fn call(&mut self, callee: &Expr, arguments: &[Expr]) -> Option<Value> {
        let name =
            if let ExprKind::Function(name) = &*callee.kind { Some(name.as_str()) } else { None };
        let operands = name.is_none().then_some(callee).into_iter().chain(arguments);
        let operands: Vec<_> = operands.map(|it| self.value(it)).collect();
        let result = &callee.ty.signature().result;
        let result = (*result != Type::Void).then(|| self.types.of(result));
        self.ops.call(name, &operands, result.as_deref())
    }

    /// A `va_list` variable as the pointer that it decays to.
    pub fn list(&mut self, name: &str) -> Value {
        let tag = pointer_to(&self.list_tag());
        self.ops.cast("array_to_ptrdecay", &self.locals[name].pointer, &tag)
    }

    pub fn list_tag(&self) -> String {
        super::types::record_alias(self.types.era, super::LIST_TAG)
    }
}
