//! Makes places to read and write, and pointers that stay inside their pools.

use super::super::layout::Layout;
use super::super::model::*;
use super::data::LONG_POOL;
use super::{Maker, is_code};

#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Read,
    Write,
    /// Its address is kept, so it is aligned for its type and not in a union.
    Borrow,
}

impl Maker {
    /// The array that pointers of a type lead into, and its length.
    pub fn pool(&self, pointer: &Type) -> (Place, u64) {
        let pool = self.pools.iter().find(|it| it.ty.inner() == pointer.inner()).unwrap();
        let Type::Array(_, length) = pool.ty else { unreachable!("a pool is an array") };
        (pool.clone(), length)
    }

    pub fn index_in_pool(&self, pointer: Expr) -> Expr {
        let start = self.pool(&pointer.ty).0.decay();
        pointer.binary(Operator::Sub, start)
    }

    /// A number below `limit`, in any integer type that can hold it.
    pub fn index(&mut self, limit: u64, depth: u32) -> Expr {
        let ty = self.int_type();
        let limit =
            if ty == (Type::Int { bits: 8, signed: true }) { limit.min(128) } else { limit };
        if self.one_in(if depth == 0 { 1 } else { 4 }) {
            return Expr::number(&ty, self.rng.u64(..limit));
        }
        self.value(&UNSIGNED, depth - 1).by(Operator::Rem, limit).cast(&ty)
    }

    /// A variable, or what a pointer leads to. `None` if a pure function has nothing to write.
    fn root(&mut self, usage: Use, depth: u32) -> Option<Place> {
        let is_confined = self.is_pure && usage == Use::Write;
        if !is_confined && depth > 0 && self.one_in(5) {
            return Some(self.in_pool(depth - 1));
        }
        let suits = |it: &&std::rc::Rc<Variable>| match &it.ty {
            Type::Borrow(_) => !is_confined,
            Type::Array(element, _) if is_code(element) => false,
            _ => usage == Use::Read || !it.is_reserved,
        };
        let mut variables: Vec<_> = self.locals.iter().filter(suits).cloned().collect();
        if !is_confined && (variables.is_empty() || self.one_in(3)) {
            let globals = self.program.globals.iter().map(|it| &it.variable);
            variables = globals.filter(suits).cloned().collect();
        }
        self.rng.choice(&variables).map(Place::of)
    }

    fn in_pool(&mut self, depth: u32) -> Place {
        let ty = self.pointer_type();
        let (pool, length) = self.pool(&ty);
        match self.rng.u32(..6) {
            0 if length == LONG_POOL => pool.decay().subscript(self.value(&BYTE, depth)),
            1 if length == LONG_POOL => {
                let middle = pool.element(Expr::number(&INT, LONG_POOL / 2)).address();
                let signed = Type::Int { bits: 8, signed: true };
                let wider = Type::Int { bits: self.pick(&[8, 16, 32, 64]), signed: true };
                middle.subscript(self.value(&signed, depth).cast(&wider))
            }
            2 => pool.decay().subscript(self.index(length, depth + 1)),
            _ => self.value(&ty, depth).pointee(),
        }
    }

    /// One step into an aggregate, or through a borrowed pointer.
    fn step_into(&mut self, place: &Place, depth: u32) -> Option<Place> {
        Some(match &place.ty {
            Type::Borrow(_) => place.read().pointee(),
            Type::Array(_, length) => place.element(self.index(*length, depth)),
            Type::Record(id) => {
                let fields = &self.program.records[*id].fields;
                let used: Vec<_> = (0..fields.len()).filter(|it| fields[*it].is_used).collect();
                let index = self.pick(&used);
                place.member(&self.program.records, index)
            }
            _ => return None,
        })
    }

    pub fn scalar_in(&mut self, mut place: Place, depth: u32) -> Place {
        while let Some(inner) = self.step_into(&place, depth) {
            place = inner;
        }
        place
    }

    /// A place whose type is wanted, if a few tries find one.
    pub fn place(
        &mut self,
        usage: Use,
        depth: u32,
        wanted: impl Fn(&Type) -> bool,
    ) -> Option<Place> {
        for _ in 0..12 {
            let mut next = self.root(usage, depth);
            while let Some(place) = next {
                if wanted(&place.ty) && (usage != Use::Borrow || self.can_borrow(&place)) {
                    return Some(place);
                }
                next = self.step_into(&place, depth);
            }
        }
        None
    }

    fn can_borrow(&self, place: &Place) -> bool {
        match &*place.kind {
            PlaceKind::Member(base, _) => {
                let record = base.record(&self.program.records);
                let is_loose = record.is_union || record.pack.is_some() || place.width.is_some();
                !is_loose && self.can_borrow(base)
            }
            PlaceKind::Element(base, _) => self.can_borrow(base),
            _ => true,
        }
    }

    pub fn borrow(&mut self, ty: &Type, depth: u32) -> Expr {
        let place = self.place(Use::Borrow, depth, |it| it == ty.inner());
        let place = place.unwrap_or_else(|| self.global_of(ty.inner()));
        Expr { ty: ty.clone(), ..place.address() }
    }

    /// One byte of an integer, through a cast of its address.
    pub fn byte(&mut self, depth: u32) -> Option<Place> {
        let whole = self.place(Use::Borrow, depth, |it| matches!(it, Type::Int { .. }))?;
        let index = self.index(Layout::of(&whole.ty, &[]).size, depth);
        Some(whole.address().cast(&Type::Void.pointer()).cast(&BYTE.pointer()).subscript(index))
    }

    /// An operator and a count that move a pointer, and keep it in its pool.
    pub fn stride(&mut self, pointer: &Expr, depth: u32) -> (Operator, Expr) {
        let last = Expr::number(&LONG, self.pool(&pointer.ty).1 - 1);
        let (index, forward) = (self.index_in_pool(pointer.clone()), self.rng.bool());
        let room = if forward { last.binary(Operator::Sub, index) } else { index };
        let mask = if self.rng.bool() { Expr::number(&LONG, 127) } else { self.index(128, depth) };
        let count = room.binary(Operator::And, mask.cast(&LONG)).cast(&self.int_type()).promoted();
        if count.ty.is_signed() && self.one_in(3) {
            let negative = Expr::new(&count.ty.clone(), ExprKind::Negate(count));
            return (if forward { Operator::Sub } else { Operator::Add }, negative);
        }
        (if forward { Operator::Add } else { Operator::Sub }, count)
    }

    pub fn pointer(&mut self, ty: &Type, depth: u32) -> Expr {
        let (pool, length) = self.pool(ty);
        let index = self.index(length, depth);
        match self.rng.u32(..5) {
            0 => pool.element(index).address(),
            1 => pool.decay().binary(Operator::Add, index.promoted()),
            2 => {
                let last = pool.element(Expr::number(&INT, length - 1)).address();
                last.binary(Operator::Sub, index.promoted())
            }
            _ => {
                let pointer = self.value(ty, 0);
                let (operator, count) = self.stride(&pointer, depth - 1);
                pointer.binary(operator, count)
            }
        }
    }
}
