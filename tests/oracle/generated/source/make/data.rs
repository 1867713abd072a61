//! Makes types, constants and globals.

use super::super::model::*;
use super::Maker;

/// Any value of a byte is an index into the pool of integers.
pub const LONG_POOL: u64 = 256;

impl Maker {
    pub fn add_data(&mut self) {
        self.add_global("hash", &WORD, true, None);
        self.add_global("fuel", &INT, true, Some(Expr::number(&INT, 24)));

        // The pools come first, since records and constants point into them.
        let count = self.rng.usize(2..=3);
        let bits = self.pick(&[8, 16, 32, 64]);
        let integers = (Type::Int { bits, signed: self.rng.bool() }, LONG_POOL);
        let first = self.program.globals.len();
        for (ty, length) in (0..count).map(|id| (Type::Record(id), 2)).chain([integers]) {
            let pool = self.add_global("pool", &Type::Array(ty.into(), length), false, None);
            self.pools.push(pool);
        }
        for _ in 0..count {
            let record = self.record();
            self.program.records.push(record);
        }
        for (index, pool) in self.pools.clone().iter().enumerate() {
            self.program.globals[first + index].value = Some(self.constant(&pool.ty));
        }
        for _ in 0..3 {
            let ty = self.variable_type();
            self.global_of(&ty);
        }
    }

    pub fn hash(&self) -> Place {
        Place::of(&self.program.globals[0].variable)
    }

    pub fn fuel(&self) -> Place {
        Place::of(&self.program.globals[1].variable)
    }

    pub fn add_global(
        &mut self,
        stem: &str,
        ty: &Type,
        is_reserved: bool,
        value: Option<Expr>,
    ) -> Place {
        let (name, ty) = (self.symbol(stem), ty.clone());
        let variable = Variable { name, ty, is_global: true, is_reserved }.into();
        let place = Place::of(&variable);
        self.program.globals.push(Global { variable, is_static: self.rng.bool(), value });
        place
    }

    pub fn global_of(&mut self, ty: &Type) -> Place {
        let value = (!ty.is_number() || !self.one_in(6)).then(|| self.constant(ty));
        self.add_global("g", ty, false, value)
    }

    pub fn int_type(&mut self) -> Type {
        let widths = [8, 8, 16, 16, 32, 32, 32, 64, 64, 128];
        let bits = self.pick(&widths[..widths.len() - usize::from(self.program.is_plain)]);
        Type::Int { bits, signed: self.rng.bool() }
    }

    pub fn float_type(&mut self) -> Type {
        let widths = [32, 32, 64, 64, 80];
        Type::Float(self.pick(&widths[..widths.len() - usize::from(self.program.is_plain)]))
    }

    pub fn number_type(&mut self) -> Type {
        match self.rng.u32(..12) {
            0 => Type::Bool,
            1..4 => self.float_type(),
            _ => self.int_type(),
        }
    }

    pub fn pointer_type(&mut self) -> Type {
        self.pools[self.rng.usize(..self.pools.len())].ty.inner().pointer()
    }

    /// What can be assigned and passed. A record is one of those made so far.
    pub fn value_type(&mut self) -> Type {
        let records = self.program.records.len();
        match self.rng.u32(..10) {
            0..3 if records > 0 => Type::Record(self.rng.usize(..records)),
            3 | 4 => self.pointer_type(),
            _ => self.number_type(),
        }
    }

    pub fn variable_type(&mut self) -> Type {
        if !self.one_in(5) {
            return self.value_type();
        }
        let element = if self.one_in(5) { self.value_type() } else { self.number_type() };
        let is_grid = element.is_number() && self.one_in(5);
        let row = Type::Array(element.into(), self.rng.u64(1..=3));
        if is_grid { Type::Array(row.into(), 2) } else { row }
    }

    fn record(&mut self) -> Record {
        let is_plain = self.program.is_plain;
        let is_union = !is_plain && self.one_in(4);
        let pack = (!is_plain && self.one_in(3)).then(|| self.pick(&[1, 1, 1, 2, 4]));
        let aligned = (!is_plain && self.one_in(5)).then(|| self.pick(&[8, 16, 16, 32, 64]));
        let fields = if is_union { self.alternatives() } else { self.fields(pack.is_some()) };
        Record { name: self.symbol("R"), is_union, pack, aligned, fields }
    }

    fn fields(&mut self, is_packed: bool) -> Vec<Field> {
        let (count, is_plain) = (self.rng.usize(1..=4), self.program.is_plain);
        let mut fields = Vec::new();
        while fields.len() < count {
            if !is_plain && self.one_in(4) {
                fields.extend((0..self.rng.usize(1..=3)).map(|_| self.bit_field()));
            } else {
                let is_aligned = !is_plain && !is_packed && self.one_in(12);
                let aligned = is_aligned.then(|| self.pick(&[4, 16, 32]));
                fields.push(Field { aligned, ..field(self.variable_type()) });
            }
        }
        fields
    }

    fn bit_field(&mut self) -> Field {
        if self.one_in(10) {
            return Field { width: Some(1), ..field(Type::Bool) };
        }
        let bits = self.pick(&[8, 16, 32, 32, 64]);
        let most = if self.rng.bool() { 8 } else { bits };
        let width = Some(self.rng.u32(1..=most));
        Field { width, ..field(Type::Int { bits, signed: self.rng.bool() }) }
    }

    /// Either members of any type, of which one is used, or integers that all cover the same
    /// bytes, so that each may be read after another was written.
    fn alternatives(&mut self) -> Vec<Field> {
        let count = self.rng.usize(2..=3);
        if self.one_in(3) {
            let bytes = self.pick(&[4, 6, 8, 16]);
            let widths: Vec<_> = [8, 16, 32, 64, 128]
                .into_iter()
                .filter(|it| u32::is_multiple_of(8 * bytes, *it))
                .collect();
            let widths = &widths[usize::from(bytes == 16)..];
            let view = |_| {
                let bits = self.pick(widths);
                let (int, length) = (Type::Int { bits, signed: self.rng.bool() }, 8 * bytes / bits);
                field(if length == 1 { int } else { Type::Array(int.into(), length.into()) })
            };
            return (0..count).map(view).collect();
        }
        let used = self.rng.usize(..count);
        (0..count)
            .map(|index| Field { is_used: index == used, ..field(self.variable_type()) })
            .collect()
    }

    /// A value that fits in so many bits, often at an edge of their range.
    pub fn integer(&mut self, bits: u32, signed: bool) -> i128 {
        // The readers of the older eras take no constant of more than 64 bits.
        let bits = bits.min(64);
        let least = if signed { -(1i128 << (bits - 1)) } else { 0 };
        let most = least + (1 << bits) - 1;
        match self.rng.u32(..8) {
            0 => least,
            1 => most,
            2..5 => self.rng.i128(-9..=9).clamp(least, most),
            _ => self.rng.i128(least..=most),
        }
    }

    pub fn constant(&mut self, ty: &Type) -> Expr {
        match ty {
            Type::Bool => Expr::number(ty, self.rng.bool()),
            Type::Int { bits, signed } => Expr::number(ty, self.integer(*bits, *signed)),
            Type::Float(_) => Expr::number(ty, self.rng.i32(-400..=400)),
            Type::Pointer(_) => {
                let (pool, length) = self.pool(ty);
                // A `#cir.global_view` of 2023 had no indices.
                let index = if self.program.is_plain { 0 } else { self.rng.u64(..length) };
                pool.element(Expr::number(&INT, index)).address()
            }
            _ => self.parts(ty, &mut Self::constant),
        }
    }

    /// An initialiser for an array or a record.
    pub fn parts(&mut self, ty: &Type, part: &mut dyn FnMut(&mut Self, &Type) -> Expr) -> Expr {
        let parts = match ty {
            // The rest of a long array is left to be zero.
            Type::Array(element, length) => {
                (0..*length.min(&12)).map(|_| part(self, element)).collect()
            }
            Type::Record(id) => {
                let record = &self.program.records[*id];
                let fields = record.initialised().map(|it| &record.fields[it]);
                let fields: Vec<_> = fields.map(|it| (it.ty.clone(), it.width)).collect();
                let mut one = |(ty, width): (Type, Option<u32>)| match width {
                    Some(width) => Expr::number(&ty, self.integer(width, ty.is_signed())),
                    None => part(self, &ty),
                };
                fields.into_iter().map(&mut one).collect()
            }
            _ => unreachable!("a scalar has no parts"),
        };
        Expr::new(ty, ExprKind::Parts(parts))
    }
}

fn field(ty: Type) -> Field {
    Field { ty, width: None, aligned: None, is_used: true }
}
