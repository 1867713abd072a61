//! Seeded random records, written as C and as CIR. Record `n` is called `Rn`, holds only earlier
//! records by value and may point to any.

use std::fmt::Write;

use fastrand::Rng;

use crate::tools::Scratch;

/// What C's types are on one target, by clang's predefined macros.
#[derive(Clone, Debug)]
pub struct Machine {
    pub triple: String,
    /// The types that both this target and CIR have.
    pub scalars: Vec<Scalar>,
    pub widest_bit_int: u32,
    /// Microsoft gives an empty C record four bytes.
    pub microsoft: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Scalar {
    pub c: String,
    pub cir: String,
    /// Without padding.
    pub bits: u32,
    pub class: Class,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    Bool,
    Int,
    BitInt,
    Float,
    LongDouble,
}

impl Machine {
    pub fn new(triple: &str) -> Self {
        let macros = Scratch::new().run("clang-22", &["-target", triple, "-dM", "-E", "-"], "");
        let number = |name: &str| -> Option<u32> {
            let line = macros.lines().find_map(|it| it.strip_prefix(&format!("#define {name} ")));
            line?.parse().ok()
        };
        let scalar = |c: &str, cir: String, bits, class| Scalar { c: c.into(), cir, bits, class };
        let mut scalars = vec![
            scalar("_Bool", "!cir.bool".into(), 8, Class::Bool),
            scalar("float", "!cir.float".into(), 32, Class::Float),
            scalar("double", "!cir.double".into(), 64, Class::Float),
        ];
        let long = ("long", number("__SIZEOF_LONG__").unwrap() * 8);
        let ints = [("char", 8), ("short", 16), ("int", 32), long, ("long long", 64)];
        for (name, bits) in
            ints.into_iter().chain(number("__SIZEOF_INT128__").map(|_| ("__int128", 128)))
        {
            for (word, sign) in [("signed", 's'), ("unsigned", 'u')] {
                let cir = format!("!cir.int<{sign}, {bits}>");
                scalars.push(scalar(&format!("{word} {name}"), cir, bits, Class::Int));
            }
        }
        if number("__FLT16_MANT_DIG__").is_some() && !triple.starts_with("wasm") {
            scalars.push(scalar("_Float16", "!cir.f16".into(), 16, Class::Float));
        }
        let formats = [(53, "double", 64), (64, "f80", 80), (113, "f128", 128)];
        if let Some((_, format, bits)) =
            formats.iter().find(|it| Some(it.0) == number("__LDBL_MANT_DIG__"))
        {
            let cir = format!("!cir.long_double<!cir.{format}>");
            scalars.push(scalar("long double", cir, *bits, Class::LongDouble));
        }
        let widest_bit_int = number("__BITINT_MAXWIDTH__").unwrap().min(300);
        Self { triple: triple.into(), scalars, widest_bit_int, microsoft: triple.contains("msvc") }
    }
}

/// What the records may contain, besides scalars, pointers, arrays and each other.
#[derive(Clone, Copy, Debug, Default)]
pub struct Shapes {
    pub most_fields: usize,
    pub unions: bool,
    pub packed: bool,
    pub empty: bool,
    pub anonymous: bool,
    pub flexible_arrays: bool,
    pub vectors: bool,
    pub complex: bool,
    pub bit_ints: bool,
    /// Runs of bit-fields that exactly fill one aligned integer.
    pub bitfield_units: bool,
    /// Any bit-fields, `#pragma pack` and `aligned`. A front end has to lay these out before it can
    /// write them as CIR, so [`Records::cir`] refuses them.
    pub front_end_layout: bool,
}

impl Shapes {
    /// All that [`Records::cir`] can write.
    pub const DIRECT: Self = Self {
        most_fields: 6,
        unions: true,
        packed: true,
        empty: true,
        anonymous: true,
        flexible_arrays: true,
        vectors: true,
        complex: true,
        bit_ints: true,
        bitfield_units: true,
        front_end_layout: false,
    };
}

#[derive(Clone, Debug, PartialEq)]
pub enum CType {
    Scalar(Scalar),
    /// To this record, or to `void`.
    Pointer(Option<usize>),
    Array(Box<CType>, u32),
    Vector(Scalar, u32),
    Complex(Scalar),
    Record(usize),
}

/// No two fields of a record, those of its anonymous members included, have one name.
#[derive(Clone, Debug, PartialEq)]
pub enum Field {
    Plain {
        name: String,
        ty: CType,
        aligned: Option<u32>,
    },
    /// Always last. No other record holds one that has this.
    Flexible {
        name: String,
        element: CType,
    },
    Anonymous(Record),
    /// Names and widths, after a zero-width field that starts the unit.
    Unit {
        ty: Scalar,
        fields: Vec<(String, u32)>,
    },
    Bitfield {
        name: Option<String>,
        ty: Scalar,
        width: u32,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    pub is_union: bool,
    pub packed: bool,
    pub pragma_pack: Option<u32>,
    pub fields: Vec<Field>,
}

pub struct Records {
    pub machine: Machine,
    pub all: Vec<Record>,
}

impl Records {
    pub fn generate(seed: u64, count: usize, shapes: Shapes, machine: &Machine) -> Self {
        let rng = Rng::with_seed(seed);
        let mut generator = Generator { rng, shapes, machine, count, small: Vec::new(), names: 0 };
        let mut all: Vec<Record> = Vec::new();
        let mut weights = Vec::new();
        for index in 0..count {
            generator.names = 0;
            let record = generator.record(0);
            weights.push(record.weight(&weights));
            if weights[index] < 40 && !matches!(record.fields.last(), Some(Field::Flexible { .. }))
            {
                generator.small.push(index);
            }
            all.push(record);
        }
        Self { machine: machine.clone(), all }
    }

    /// Such as `struct R3`.
    pub fn c_name(&self, index: usize) -> String {
        format!("{} R{index}", self.all[index].keyword())
    }

    /// The definitions of all the records.
    pub fn c(&self) -> String {
        let mut text = String::new();
        for (index, record) in self.all.iter().enumerate() {
            let definition = self.c_record(record, &format!("R{index}"));
            _ = match record.pragma_pack {
                Some(n) => writeln!(text, "#pragma pack({n})\n{definition};\n#pragma pack()"),
                None => writeln!(text, "{definition};"),
            };
        }
        text
    }

    fn c_record(&self, record: &Record, name: &str) -> String {
        let packed = if record.packed { " __attribute__((packed))" } else { "" };
        let mut text = format!("{}{packed} {name} {{", record.keyword());
        for field in &record.fields {
            text += &match field {
                Field::Plain { name, ty, aligned } => {
                    let aligned = aligned.map(|n| format!(" __attribute__((aligned({n})))"));
                    format!(" {}{};", self.declare(ty, name), aligned.unwrap_or_default())
                }
                Field::Flexible { name, element } => {
                    format!(" {};", self.declare(element, &format!("{name}[]")))
                }
                Field::Anonymous(inner) => format!(" {};", self.c_record(inner, "")),
                Field::Unit { ty, fields } => {
                    let fields = fields.iter().map(|(name, width)| format!(", {name} : {width}"));
                    format!(" {} : 0{};", ty.c, fields.collect::<String>())
                }
                Field::Bitfield { name, ty, width } => {
                    format!(" {} {} : {width};", ty.c, name.as_deref().unwrap_or(""))
                }
            };
        }
        text + " }"
    }

    /// The C declaration of `name` with this type.
    pub fn declare(&self, ty: &CType, name: &str) -> String {
        match ty {
            CType::Scalar(scalar) => format!("{} {name}", scalar.c),
            CType::Pointer(None) => format!("void *{name}"),
            CType::Pointer(Some(index)) => format!("{} *{name}", self.c_name(*index)),
            CType::Array(element, length) => self.declare(element, &format!("{name}[{length}]")),
            CType::Vector(lane, lanes) => {
                format!(
                    "__typeof__({} __attribute__((vector_size({})))) {name}",
                    lane.c,
                    lanes * lane.bits / 8
                )
            }
            CType::Complex(part) => format!("_Complex {} {name}", part.c),
            CType::Record(index) => format!("{} {name}", self.c_name(*index)),
        }
    }

    /// An alias `!Rn` for each record, in the spellings of several eras. Unions have no padding.
    pub fn cir(&self) -> String {
        let define =
            |(index, record)| format!("!R{index} = {}\n", self.cir_record(record, Some(index)));
        self.all.iter().enumerate().map(define).collect()
    }

    fn cir_record(&self, record: &Record, index: Option<usize>) -> String {
        assert_eq!(record.pragma_pack, None);
        let members = self.cir_members(record);
        let has_units = record.fields.iter().any(|field| matches!(field, Field::Unit { .. }));
        let list = |marked: bool| {
            let each = members.iter().map(|member| match member {
                _ if !marked => member.ty.clone(),
                CirMember { ty, mark, .. } => format!("{mark} {ty}"),
            });
            each.collect::<Vec<_>>().join(", ")
        };
        let (kind, packed) = (record.keyword(), if record.packed { "packed " } else { "" });
        let name = index.map_or(String::new(), |index| format!("\"R{index}\" "));
        match index.map(|index| (index, index % 3)) {
            _ if has_units => format!("!cir.{kind}<{name}{packed}{{{}}}>", list(true)),
            Some((index, 0)) if !record.packed && !members.is_empty() => {
                format!("!cir.struct<\"{kind}.R{index}\", {}>", list(false))
            }
            Some((_, 1)) => format!("!cir.{kind}<{name}{packed}{{{}}}>", list(true)),
            _ => format!("!cir.record<{kind} {name}{packed}{{{}}}>", list(false)),
        }
    }

    pub fn cir_members(&self, record: &Record) -> Vec<CirMember> {
        let mut members = Vec::new();
        for field in &record.fields {
            let data = |ty: String, name: Option<&String>| CirMember {
                storage: Some(ty.clone()),
                ty,
                mark: "data",
                c_name: name.cloned(),
            };
            match field {
                Field::Plain { name, ty, aligned: None } => {
                    members.push(data(self.cir_type(ty), Some(name)));
                }
                Field::Flexible { name, element } => {
                    let array = format!("!cir.array<{} x 0>", self.cir_type(element));
                    members.push(data(array, Some(name)));
                }
                Field::Anonymous(inner) => {
                    members.push(data(self.cir_record(inner, None), inner.first_name()));
                }
                Field::Unit { ty: Scalar { cir, bits, .. }, fields } => {
                    let ty = format!("!cir.bitfield<[#cir.bitfield_decl<{cir}, 0, unnamed>]>");
                    members.push(CirMember { ty, storage: None, mark: "empty", c_name: None });
                    let decls =
                        fields.iter().map(|it| format!("#cir.bitfield_decl<{cir}, {}>", it.1));
                    let storage = format!("!cir.int<u, {bits}>");
                    let ty = format!(
                        "!cir.bitfield<{storage}, [{}]>",
                        decls.collect::<Vec<_>>().join(", ")
                    );
                    members.push(CirMember {
                        ty,
                        storage: Some(storage),
                        mark: "bitfield",
                        c_name: None,
                    });
                }
                Field::Plain { .. } | Field::Bitfield { .. } => {
                    panic!("{field:?} needs a front end")
                }
            }
        }
        members
    }

    /// As an op writes it.
    pub fn op_type(&self, ty: &CType) -> String {
        self.outside_body(&self.cir_type(ty))
    }

    /// A type from a record's body, with an alias for each `!cir.self`.
    pub fn outside_body(&self, ty: &str) -> String {
        let mut parts = ty.split("!cir.self<\"");
        let start = parts.next().unwrap().to_owned();
        parts.fold(start, |text, part| {
            let (name, rest) = part.split_once("\">").unwrap();
            format!("{text}!{}{rest}", name.split_once('.').unwrap().1)
        })
    }

    /// As it is written inside a record's body.
    pub fn cir_type(&self, ty: &CType) -> String {
        match ty {
            CType::Scalar(scalar) => scalar.cir.clone(),
            CType::Pointer(None) => "!cir.ptr<!cir.void>".into(),
            CType::Pointer(Some(index)) => {
                format!("!cir.ptr<!cir.self<\"{}.R{index}\">>", self.all[*index].keyword())
            }
            CType::Array(element, length) => {
                format!("!cir.array<{} x {length}>", self.cir_type(element))
            }
            CType::Vector(lane, lanes) => format!("!cir.vector<{lanes} x {}>", lane.cir),
            CType::Complex(part) => format!("!cir.complex<{}>", part.cir),
            CType::Record(index) => format!("!R{index}"),
        }
    }
}

pub struct CirMember {
    pub ty: String,
    /// What the member's address points to. A zero-width bit-field has none.
    pub storage: Option<String>,
    pub mark: &'static str,
    /// A C field that starts where the member does, and is no bit-field.
    pub c_name: Option<String>,
}

impl Record {
    pub fn keyword(&self) -> &'static str {
        if self.is_union { "union" } else { "struct" }
    }

    fn first_name(&self) -> Option<&String> {
        match self.fields.first()? {
            Field::Plain { name, .. } => Some(name),
            Field::Anonymous(inner) => inner.first_name(),
            _ => None,
        }
    }

    /// About how many scalars it holds, which keeps nesting from growing without bound.
    fn weight(&self, earlier: &[u32]) -> u32 {
        fn of(ty: &CType, earlier: &[u32]) -> u32 {
            match ty {
                CType::Array(element, length) => length * of(element, earlier),
                CType::Record(index) => earlier[*index],
                _ => 1,
            }
        }
        let each = self.fields.iter().map(|field| match field {
            Field::Plain { ty, .. } => of(ty, earlier),
            Field::Anonymous(inner) => inner.weight(earlier),
            _ => 1,
        });
        each.sum()
    }
}

struct Generator<'a> {
    rng: Rng,
    shapes: Shapes,
    machine: &'a Machine,
    count: usize,
    /// The records so far that others may hold.
    small: Vec<usize>,
    names: usize,
}

impl Generator<'_> {
    fn one_in(&mut self, n: u32, allowed: bool) -> bool {
        allowed && self.rng.u32(..n) == 0
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("f{}", self.names - 1)
    }

    fn scalar(&mut self, wanted: impl Fn(&Scalar) -> bool) -> Scalar {
        let fitting: Vec<_> = self.machine.scalars.iter().filter(|it| wanted(it)).collect();
        self.rng.choice(fitting).unwrap().clone()
    }

    fn record(&mut self, depth: u32) -> Record {
        let shapes = self.shapes;
        let is_union = self.one_in(5, shapes.unions);
        let packed = self.one_in(6, shapes.packed);
        let pragma_pack = self.one_in(5, shapes.front_end_layout && depth == 0);
        let pragma_pack = pragma_pack.then(|| 1 << self.rng.u32(0..4));
        let is_empty = self.one_in(25, shapes.empty && !self.machine.microsoft);
        let count = if is_empty { 0 } else { self.rng.usize(1..=shapes.most_fields) };
        let mut fields: Vec<_> =
            (0..count).map(|_| self.field(depth, is_union || packed)).collect();
        let has_plain = fields.iter().any(|field| matches!(field, Field::Plain { .. }));
        if self.one_in(12, shapes.flexible_arrays && has_plain && !is_union && depth == 0) {
            fields.push(Field::Flexible { name: self.name(), element: self.ty(1) });
        }
        Record { is_union, packed, pragma_pack, fields }
    }

    fn field(&mut self, depth: u32, no_units: bool) -> Field {
        let shapes = self.shapes;
        if self.one_in(12, shapes.anonymous && depth < 2) {
            return Field::Anonymous(self.record(depth + 1));
        }
        if self.one_in(10, shapes.bitfield_units && !no_units) {
            let ty = self.scalar(|it| it.class == Class::Int && it.bits <= 64);
            let (mut left, mut fields) = (ty.bits, Vec::new());
            while left > 0 {
                fields.push((self.name(), self.rng.u32(1..=left)));
                left -= fields[fields.len() - 1].1;
            }
            return Field::Unit { ty, fields };
        }
        if self.one_in(3, shapes.front_end_layout) {
            let ty = self.scalar(|it| it.class == Class::Int && it.bits <= 64);
            let width = if self.one_in(8, true) { 0 } else { self.rng.u32(1..=ty.bits) };
            let name = (width > 0 && !self.one_in(8, true)).then(|| self.name());
            return Field::Bitfield { name, ty, width };
        }
        let aligned = self.one_in(10, shapes.front_end_layout).then(|| 1 << self.rng.u32(0..7));
        Field::Plain { name: self.name(), ty: self.ty(0), aligned }
    }

    fn ty(&mut self, depth: u32) -> CType {
        let shapes = self.shapes;
        match self.rng.u32(..20) {
            0..3 if depth < 2 => CType::Array(Box::new(self.ty(depth + 1)), self.rng.u32(1..=5)),
            3..6 if !self.small.is_empty() => CType::Record(*self.rng.choice(&self.small).unwrap()),
            6 => CType::Pointer(None),
            7 => CType::Pointer(Some(self.rng.usize(..self.count))),
            8 if shapes.vectors => {
                let lane = self
                    .scalar(|it| matches!(it.class, Class::Int | Class::Float) && it.bits <= 64);
                CType::Vector(lane, self.rng.choice([1, 2, 3, 4, 8, 16]).unwrap())
            }
            9 if shapes.complex => {
                CType::Complex(self.scalar(|it| it.class != Class::Bool && !it.c.contains("128")))
            }
            10 | 11 if shapes.bit_ints => {
                let bits = self.rng.u32(2..=self.machine.widest_bit_int) >> self.rng.u32(0..3);
                let (bits, (word, sign)) =
                    (bits.max(2), self.rng.choice([("signed", 's'), ("unsigned", 'u')]).unwrap());
                let (c, cir) = (
                    format!("{word} _BitInt({bits})"),
                    format!("!cir.int<{sign}, {bits}, bitint>"),
                );
                CType::Scalar(Scalar { c, cir, bits, class: Class::BitInt })
            }
            _ => CType::Scalar(self.scalar(|_| true)),
        }
    }
}
