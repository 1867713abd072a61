//! Makes expressions whose every operation is defined for all the values that can reach it.

use super::super::model::Operator::{Add, And, Div, Mul, Or, Rem, Shl, Shr, Sub, Xor};
use super::super::model::*;
use super::Maker;
use super::places::Use;

impl Maker {
    /// An expression without effects.
    pub fn value(&mut self, ty: &Type, depth: u32) -> Expr {
        if matches!(ty, Type::Borrow(_)) {
            return self.borrow(ty, depth);
        }
        if depth == 0 || self.one_in(4) {
            return self.leaf(ty, depth);
        }
        if self.one_in(7)
            && let Some(call) = self.call(ty, true, depth - 1)
        {
            return call;
        }
        if self.one_in(10) {
            let test = self.value(&Type::Bool, depth - 1);
            let [then, otherwise] = [(); 2].map(|()| self.value(ty, depth - 1).promoted());
            return test.choose(then, otherwise).cast(ty);
        }
        match ty {
            Type::Bool => self.condition(depth - 1),
            Type::Int { .. } => self.arithmetic(&ty.promoted(), depth - 1).cast(ty),
            Type::Float(_) => self.float_arithmetic(ty, depth - 1),
            Type::Pointer(_) => self.pointer(ty, depth),
            _ => self.leaf(ty, depth),
        }
    }

    fn leaf(&mut self, ty: &Type, depth: u32) -> Expr {
        if !ty.is_number() {
            let place = self.place(Use::Read, depth, |it| it == ty);
            return match (place, ty) {
                (Some(place), _) => place.read(),
                (None, Type::Record(_)) => self.constant(&ty.pointer()).pointee().read(),
                (None, _) => self.constant(ty),
            };
        }
        let place = match self.rng.u32(..20) {
            0..4 => None,
            4 => self.byte(depth),
            // Most floats that become integers would be lost to the guard on that conversion.
            5..16 if !matches!(ty, Type::Float(_)) => {
                self.place(Use::Read, depth, |it| matches!(it, Type::Int { .. }))
            }
            _ => self.place(Use::Read, depth, Type::is_number),
        };
        match place {
            Some(place) => self.convert(place.read(), ty),
            None => self.constant(ty),
        }
    }

    /// From one number type to another. A float that may be out of range gives 1.
    pub fn convert(&mut self, value: Expr, ty: &Type) -> Expr {
        match (&value.ty, ty) {
            (Type::Float(_), Type::Int { bits, signed }) => {
                let most = if *bits == 8 { 127 } else { 32_000 };
                let bound = |whole: i32| Expr::number(&value.ty, 8 * whole);
                let above =
                    value.clone().compare(Comparison::Gt, bound(if *signed { -most } else { -1 }));
                let below = value.clone().compare(Comparison::Lt, bound(most));
                let one = Expr::number(&ty.promoted(), 1);
                above.and(below).choose(value.cast(ty).promoted(), one).cast(ty)
            }
            // 2023 had no `bool_to_float`.
            (Type::Bool, Type::Float(_)) if self.program.is_plain => value.promoted().cast(ty),
            _ => value.cast(ty),
        }
    }

    /// An operand whose sum or product with another cannot overflow a signed type.
    fn modest(&mut self, ty: &Type, depth: u32) -> Expr {
        match ty {
            Type::Int { bits, signed: true } => {
                self.value(&Type::Int { bits: bits / 2, signed: true }, depth).cast(ty)
            }
            _ => self.value(ty, depth),
        }
    }

    fn arithmetic(&mut self, ty: &Type, depth: u32) -> Expr {
        let Type::Int { bits, signed } = *ty else { unreachable!("not an integer") };
        match self.rng.u32(..14) {
            0..4 => {
                self.modest(ty, depth).binary(self.pick(&[Add, Sub, Mul]), self.modest(ty, depth))
            }
            4..6 => self.value(ty, depth).binary(self.pick(&[And, Or, Xor]), self.value(ty, depth)),
            6 | 7 => {
                let divisor = self.value(ty, depth).by(And, 63);
                let divisor = divisor.by(Add, if signed && self.rng.bool() { -65 } else { 1 });
                self.value(ty, depth).binary(self.pick(&[Div, Rem]), divisor)
            }
            8 | 9 => {
                let (value, operator) = (self.value(ty, depth), self.pick(&[Shl, Shr]));
                let (value, room) = if signed && operator == Shl {
                    (value.by(And, 255), bits - 8)
                } else {
                    (value, bits)
                };
                let amount = self.index(room.into(), depth + 1).promoted();
                // The shifts of 2023 took two operands of one type.
                value.binary(operator, if self.program.is_plain { amount.cast(ty) } else { amount })
            }
            10 => Expr::new(ty, ExprKind::Negate(self.modest(ty, depth))),
            11 => Expr::new(ty, ExprKind::Not(self.value(ty, depth))),
            12 => {
                let pointer = self.pointer_type();
                self.value(&pointer, depth).binary(Sub, self.value(&pointer, depth)).cast(ty)
            }
            _ => self.condition(depth).cast(ty),
        }
    }

    /// Infinities and NaNs may arise, and are as IEEE 754 defines them.
    fn float_arithmetic(&mut self, ty: &Type, depth: u32) -> Expr {
        match self.rng.u32(..8) {
            0 => Expr::new(ty, ExprKind::Negate(self.value(ty, depth))),
            1 => {
                let other = self.float_type();
                self.value(&other, depth).cast(ty)
            }
            _ => self
                .value(ty, depth)
                .binary(self.pick(&[Add, Sub, Mul, Div]), self.value(ty, depth)),
        }
    }

    pub fn condition(&mut self, depth: u32) -> Expr {
        use Comparison::{Eq, Ge, Gt, Le, Lt, Ne};
        let truth = |maker: &mut Self| maker.value(&Type::Bool, depth);
        match self.rng.u32(..12) {
            0 => truth(self).and(truth(self)),
            1 => Expr::new(&Type::Bool, ExprKind::Or(truth(self), truth(self))),
            2 => Expr::new(&Type::Bool, ExprKind::Not(truth(self))),
            3 => {
                let ty = self.pointer_type();
                let null = Expr::number(&ty, 0);
                let pointer = truth(self).choose(self.value(&ty, depth), null.clone());
                if self.rng.bool() { pointer.cast(&Type::Bool) } else { pointer.compare(Eq, null) }
            }
            choice => {
                let ty = if choice == 4 { self.pointer_type() } else { self.number_type() };
                let comparison = self.pick(&[Lt, Le, Gt, Ge, Eq, Ne]);
                self.value(&ty, depth).compare(comparison, self.value(&ty, depth))
            }
        }
    }

    /// A call of an earlier function, by name or through a pointer. Any number stands for another,
    /// and any result at all for `void`.
    pub fn call(&mut self, ty: &Type, is_pure: bool, depth: u32) -> Option<Expr> {
        let is_int = |ty: &Type| matches!(ty, Type::Int { .. });
        let suits = |it: &&Function| {
            let result = &it.signature.result;
            it.is_pure == is_pure
                && (result == ty || *ty == Type::Void || is_int(result) && ty.is_number())
        };
        let callees: Vec<_> =
            self.program.functions[1..].iter().filter(suits).map(Function::address).collect();
        let callee = self.rng.choice(&callees)?.clone();
        let twins: Vec<_> = callees.into_iter().filter(|it| it.ty == callee.ty).collect();
        let callee = match self.rng.u32(..if twins.len() > 1 { 3 } else { 10 }) {
            0 => self.value(&Type::Bool, depth).choose(callee, self.pick(&twins)),
            1 => {
                let length = twins.len() as u64;
                let table = Type::Array(callee.ty.into(), length);
                let value = Expr::new(&table, ExprKind::Parts(twins));
                let table = self.add_global("table", &table, true, Some(value));
                table.element(self.index(length, depth + 1)).read()
            }
            _ => callee,
        };
        let call = self.call_of(callee, depth);
        Some(if *ty == Type::Void { call } else { call.cast(ty) })
    }

    pub fn call_of(&mut self, callee: Expr, depth: u32) -> Expr {
        let Signature { params, extras, .. } = callee.ty.signature();
        let arguments = params.iter().chain(extras).map(|ty| self.value(ty, depth)).collect();
        callee.call(arguments)
    }

    /// An assignment, increment or decrement, if there is anything to write.
    pub fn change(&mut self, depth: u32) -> Option<Expr> {
        let place = match self.rng.u32(..12) {
            0 if !self.is_pure => self.byte(1),
            1..3 => self.place(Use::Write, 2, |it| matches!(it, Type::Record(_))),
            3 => self.place(Use::Write, 1, |it| matches!(it, Type::Pointer(_))),
            _ => self.place(Use::Write, 2, |it| it.is_number() || matches!(it, Type::Pointer(_))),
        }?;
        let (ty, choice) = (place.ty.clone(), self.rng.u32(..6));
        Some(match (choice, &ty) {
            (0, Type::Int { signed: false, .. } | Type::Int { bits: ..32, .. })
                if place.width.is_none() =>
            {
                place.step(self.rng.bool(), self.rng.bool())
            }
            (1 | 2, Type::Int { bits, .. }) => {
                let unsigned = Type::Int { bits: *bits.max(&32), signed: false };
                place.assign(
                    Some(self.pick(&[Add, Sub, Mul, Or, Xor])),
                    self.value(&unsigned, depth),
                )
            }
            (0..2, Type::Float(_)) => {
                place.assign(Some(self.pick(&[Add, Sub, Mul])), self.value(&ty, depth))
            }
            (0..3, Type::Pointer(_)) => {
                let (operator, count) = self.stride(&place.read(), 1);
                place.assign(Some(operator), count)
            }
            _ => place.assign(None, self.value(&ty, depth)),
        })
    }

    /// A whole condition. It may have effects, on either side of a short circuit.
    pub fn test(&mut self) -> Expr {
        if !self.one_in(4) {
            return self.condition(1);
        }
        let effect = if !self.is_pure && self.one_in(3) {
            self.call(&INT, false, 0)
        } else {
            self.change(1)
        };
        let Some(effect) = effect.filter(|it| it.ty.is_number()) else { return self.condition(1) };
        let (bound, other) = (self.constant(&effect.ty), self.condition(0));
        let mut sides = [effect.compare(Comparison::Lt, bound), other];
        self.rng.shuffle(&mut sides);
        let [left, right] = sides;
        if self.rng.bool() {
            left.and(right)
        } else {
            Expr::new(&Type::Bool, ExprKind::Or(left, right))
        }
    }

    pub fn initialiser(&mut self, ty: &Type) -> Expr {
        match ty {
            Type::Array(..) => self.parts(ty, &mut Self::part),
            Type::Record(_) if self.one_in(3) => self.parts(ty, &mut Self::part),
            _ => self.value(ty, 2),
        }
    }

    fn part(&mut self, ty: &Type) -> Expr {
        match ty {
            Type::Array(..) => self.parts(ty, &mut Self::part),
            _ => self.value(ty, 0),
        }
    }
}
