//! The types that generated signatures are made of.

use crate::random_records::{CType, Class, Field, Record, Records, Scalar};

/// A type that can be passed.
pub struct Value {
    /// Declares `T`.
    pub c: String,
    pub cir: String,
    /// Statements that set each bit of `*v` that holds data.
    pub mask: String,
    /// Its padding bits must follow from its value.
    pub is_narrow: bool,
    /// It may follow a `...`. C widens some types there, and forbids others.
    pub is_variadic: bool,
    /// Its entry of `cir.record_layouts`.
    pub layout: Option<String>,
    /// If it is random.
    pub ty: Option<CType>,
}

/// A record that only a front end can lay out: C, the fields to check, the type with `@` for its
/// name, and the end of its `#cir.record_layout`. A field that ends in `:` is a bit-field.
type Written = (&'static str, &'static str, &'static str, &'static str);

const PADDED: &[Written] = &[
    (
        "struct { float a; _Alignas(8) float b; }",
        "a b",
        "struct<@ {data !f32, pad !pad4, data !f32, pad !pad4}>",
        "",
    ),
    (
        "struct { double a; unsigned char b[8]; }",
        "a b",
        "struct<@ {!f64, !cir.array<!u8 x 8>}>",
        "",
    ),
    (
        "struct { _Alignas(8) float a[2]; }",
        "a",
        "struct<@ {!cir.array<!f32 x 2>}>",
        "8, unadjusted_align = 8",
    ),
    ("struct ALIGNED(8) { int a, b; }", "a b", "struct<@ {!u32, !u32}>", "8, unadjusted_align = 4"),
    ("struct { _Complex int a; }", "a", "struct<@ {!cir.complex<!u32>}>", ""),
    ("struct { float a; int b[0]; }", "a", "struct<@ {data !f32, empty !cir.array<!u32 x 0>}>", ""),
];

/// These hold only where `double` is aligned to 8 bytes, and where the convention asks nothing
/// that they leave out.
const LOOSELY_SPELLED: &[Written] = &[
    (
        "struct { float a; _Alignas(8) float b, c; }",
        "a b c",
        "struct<@ padded {!f32, !pad4, !f32, !pad4, !f32, !pad4}>",
        "",
    ),
    (
        "struct { char a; _Alignas(8) double b; _Alignas(16) int c; }",
        "a b c",
        "struct<@ padded {!u8, !f64, !u32, !pad12}>",
        "",
    ),
    ("struct { float a; int : 0; float b; }", "a b", "struct<@ {!f32, !f32}>", ""),
    ("struct { float a; int : 7; }", "a", "struct<@ {data !f32, empty !u8}>", ""),
];

/// Bit-fields that leave part of their type free. Windows lays them out in another way.
const BIT_FIELDS: &[Written] = &[
    ("struct { unsigned a : 3; }", "a:", "struct<@ {bitfield !three, pad !pad3}>", "4"),
    (
        "struct { unsigned a : 3, b : 2; }",
        "a: b:",
        "struct<@ {bitfield !three_two, pad !pad3}>",
        "4",
    ),
    ("struct { float a; unsigned b : 3; }", "a b:", "struct<@ {data !f32, bitfield !three}>", ""),
    ("struct { unsigned a : 3; double b; }", "a: b", "struct<@ {bitfield !three, data !f64}>", ""),
    (
        "struct { float a; unsigned b : 3, c : 2; }",
        "a b: c:",
        "struct<@ {data !f32, bitfield !three_two}>",
        "",
    ),
    ("struct { float a; unsigned : 3; }", "a", "struct<@ {data !f32, empty !unnamed}>", ""),
    (
        "struct { float a; unsigned : 0; float b; }",
        "a b",
        "struct<@ {data !f32, empty !zero, data !f32}>",
        "",
    ),
    (
        "struct { float a, b; unsigned : 0; }",
        "a b",
        "struct<@ {data !f32, data !f32, empty !zero}>",
        "",
    ),
    (
        "struct { float a; struct { unsigned : 0; float b; }; }",
        "a b",
        "struct<@ {data !f32, data !cir.struct<{empty !zero, data !f32}>}>",
        "",
    ),
    (
        "struct { unsigned long long a : 3; float b; }",
        "a: b",
        "struct<@ {bitfield !long_three, data !f32}>",
        "",
    ),
];

/// What only C++ has.
const CLASSES: &[Written] = &[
    ("Empty", "", "struct<@ {pad !u8}>", "1, is_empty = true"),
    ("struct { Empty e; float a; }", "a", "struct<@ {data !Empty, data !f32}>", ""),
    (
        "struct { Empty e[1]; float a; }",
        "a",
        "struct<@ {data !cir.array<!Empty x 1>, data !f32}>",
        "",
    ),
    ("struct { Empty e; }", "", "struct<@ {data !Empty}>", ""),
    ("struct : Empty { float a; }", "a", "struct<@ {data !f32}>", ""),
    ("Kept<int>", "a", "struct<@ {data !u32}>", "4, arg_passing_kind = cannot_pass_in_regs"),
    ("Kept<float>", "a", "struct<@ {data !f32}>", "4, arg_passing_kind = cannot_pass_in_regs"),
    (
        "Kept<int[20]>",
        "a",
        "struct<@ {data !cir.array<!u32 x 20>}>",
        "4, arg_passing_kind = cannot_pass_in_regs",
    ),
    ("__typeof__(void (Empty::*)())", "*", "method<!cir.func<()> in !Empty>", ""),
    (
        "struct { float a; int Empty::*b; }",
        "a b",
        "struct<@ {data !f32, data !cir.data_member<!u32 in !Empty>}>",
        "",
    ),
];

/// Records with more to them than their type shows, or that one AVX register may hold.
const SPECIAL: &[Written] = &[
    (
        "struct ALIGNED(16) { long long a[2]; }",
        "a",
        "struct<@ {!cir.array<!u64 x 2>}>",
        "16, unadjusted_align = 8",
    ),
    (
        "struct { _Alignas(16) long long a[2]; }",
        "a",
        "struct<@ {!cir.array<!u64 x 2>}>",
        "16, unadjusted_align = 16",
    ),
    (
        "struct ALIGNED(32) { int a[8]; }",
        "a",
        "struct<@ {!cir.array<!u32 x 8>}>",
        "32, unadjusted_align = 4",
    ),
    (
        "struct ALIGNED(64) { int a[32]; }",
        "a",
        "struct<@ {!cir.array<!u32 x 32>}>",
        "64, unadjusted_align = 4",
    ),
    (
        "struct { _Alignas(16) float a[4]; }",
        "a",
        "struct<@ {!cir.array<!f32 x 4>}>",
        "16, unadjusted_align = 16",
    ),
    (
        "union TRANSPARENT { struct { float x, y; } a; int b[2]; }",
        "a",
        "union<@ {data !cir.struct<{!f32, !f32}>, data !cir.array<!u32 x 2>}>",
        "4, transparent_union = true",
    ),
    (
        "union TRANSPARENT { unsigned char a; signed char b; }",
        "a",
        "union<@ {data !u8, data !cir.int<s, 8>}>",
        "1, transparent_union = true",
    ),
    ("struct { VECTOR(8) a; }", "a", "struct<@ {!v8}>", ""),
    (
        "struct { struct { VECTOR(16) v[1]; } a; }",
        "a",
        "struct<@ {!cir.struct<{!cir.array<!v16 x 1>}>}>",
        "",
    ),
    ("struct { VECTOR(8) a[2]; }", "a", "struct<@ {!cir.array<!v8 x 2>}>", ""),
    (
        "union { VECTOR(16) a; VECTOR(8) b; float c; }",
        "a",
        "union<@ {data !v16, data !v8, data !f32}>",
        "",
    ),
    ("union { VECTOR(8) a; int b; }", "a", "union<@ {data !v8, data !u32}>", ""),
    (
        "union { VECTOR(8) a; double b[2]; }",
        "a",
        "union<@ {data !v8, data !cir.array<!f64 x 2>}>",
        "",
    ),
];

/// The aliases that the tables use.
pub const CIR_TYPES: &str = r#"
!u8 = !cir.int<u, 8>
!u32 = !cir.int<u, 32>
!u64 = !cir.int<u, 64>
!f32 = !cir.float
!v8 = !cir.vector<8 x !f32>
!v16 = !cir.vector<16 x !f32>
!f64 = !cir.double
!pad3 = !cir.array<!u8 x 3>
!pad4 = !cir.array<!u8 x 4>
!pad12 = !cir.array<!u8 x 12>
!three = !cir.bitfield<!u8, [#cir.bitfield_decl<!u32, 3>]>
!long_three = !cir.bitfield<!u8, [#cir.bitfield_decl<!u64, 3>]>
!three_two = !cir.bitfield<!u8, [#cir.bitfield_decl<!u32, 3>, #cir.bitfield_decl<!u32, 2>]>
!unnamed = !cir.bitfield<!u8, [#cir.bitfield_decl<!u32, 3, unnamed>]>
!zero = !cir.bitfield<[#cir.bitfield_decl<!u32, 0, unnamed>]>
!Empty = !cir.struct<"Empty" {pad !u8}>
"#;

pub const C_MACROS: &str = "
#define ALIGNED(bytes) __attribute__((aligned(bytes)))
#define TRANSPARENT __attribute__((transparent_union))
#define VECTOR(floats) __typeof__(float __attribute__((vector_size(4 * floats))))
#ifdef __cplusplus
#define _Bool bool
extern \"C++\" {
struct Empty {};
template <class A> struct Kept { A a; ~Kept() {} };
}
#endif
";

/// The random records, some of their scalars, and the written records that suit the target.
pub fn all(records: &Records, is_cxx: bool) -> Vec<Value> {
    let fields = records.all.iter().flat_map(|record| &record.fields);
    let bare = fields.filter_map(|field| match field {
        Field::Plain { ty: CType::Array(..) | CType::Record(_), .. } => None,
        Field::Plain { ty, .. } => Some(ty.clone()),
        _ => None,
    });
    let types = (0..records.all.len()).map(CType::Record).chain(bare.take(100));
    let mut values: Vec<_> = types.map(|ty| value(records, &ty)).collect();

    let triple = &records.machine.triple;
    let is_loose = ["x86_64-linux", "aarch64", "arm64"].iter().any(|it| triple.starts_with(it));
    let tables = [
        (PADDED, 1),
        (LOOSELY_SPELLED, usize::from(is_loose)),
        (BIT_FIELDS, usize::from(!is_loose && !triple.contains("windows"))),
        (CLASSES, 6 * usize::from(is_cxx)),
        (SPECIAL, 4),
    ];
    for (table, times) in tables {
        let rows = table.iter().filter(|row| suits(row.0, triple, is_cxx));
        for row in rows.flat_map(|row| std::iter::repeat_n(row, times)) {
            values.push(written(row, &format!("W{}", values.len())));
        }
    }
    values
}

fn suits(c: &str, triple: &str, is_cxx: bool) -> bool {
    match c {
        _ if c.contains("TRANSPARENT") => !is_cxx,
        // CIR does not show an empty base, for which clang writes the same bytes as `byval`.
        _ if c.starts_with("struct :") => !triple.starts_with("i686"),
        // Clang's callee stores the float past the end of the record, over another argument.
        _ if c.contains("long long a : 3") => !triple.starts_with("riscv"),
        _ => true,
    }
}

fn written((c, fields, cir, layout): &Written, name: &str) -> Value {
    let fill = |field: &str| match field.strip_suffix(':') {
        Some(bits) => format!("v->{bits} = -1;"),
        None if field == "*" => "FILL(*v, sizeof *v);".into(),
        None => format!("FILL(v->{field}, sizeof v->{field});"),
    };
    let stated = format!("{name} = #cir.record_layout<record_align = {layout}>");
    Value {
        c: format!("{c} T"),
        cir: format!("!cir.{}", cir.replace('@', &format!("\"{name}\""))),
        mask: fields.split_whitespace().map(fill).collect(),
        is_narrow: false,
        is_variadic: !c.contains("TRANSPARENT") && !c.starts_with("Kept"),
        layout: (!layout.is_empty()).then_some(stated),
        ty: None,
    }
}

fn value(records: &Records, ty: &CType) -> Value {
    let (is_narrow, is_promoted) = match ty {
        CType::Scalar(Scalar { class: Class::BitInt, .. }) => (true, false),
        CType::Scalar(Scalar { class, bits, .. }) => {
            (*class == Class::Bool, *bits < if *class == Class::Float { 64 } else { 32 })
        }
        _ => (false, false),
    };
    let (c, cir, mask) = (records.declare(ty, "T"), records.op_type(ty), mask(records, ty, "(*v)"));
    let mask = match ty {
        CType::Scalar(scalar) if is_narrow && !records.machine.triple.contains("eb-") => {
            format!("FILL(*v, {});", scalar.bits.div_ceil(8))
        }
        _ => mask,
    };
    Value { c, cir, mask, is_narrow, is_variadic: !is_promoted, layout: None, ty: Some(ty.clone()) }
}

fn mask(records: &Records, ty: &CType, place: &str) -> String {
    match ty {
        CType::Scalar(Scalar { class: Class::Bool, .. }) => format!("FILL_BITS({place}, 1);"),
        CType::Scalar(Scalar { class: Class::BitInt, bits, .. }) => {
            format!("FILL_BITS({place}, {bits});")
        }
        CType::Scalar(scalar) => format!("FILL({place}, {});", scalar.bits.div_ceil(8)),
        CType::Pointer(_) => format!("FILL({place}, sizeof(void *));"),
        CType::Vector(lane, lanes) => format!("FILL({place}, {});", lanes * lane.bits / 8),
        CType::Complex(Scalar { bits, .. }) => {
            format!("FILL(__real__ {place}, {0}); FILL(__imag__ {place}, {0});", bits / 8)
        }
        CType::Array(element, length) => {
            (0..*length).map(|at| mask(records, element, &format!("{place}[{at}]"))).collect()
        }
        CType::Record(index) => record_mask(records, &records.all[*index], place),
    }
}

fn record_mask(records: &Records, record: &Record, place: &str) -> String {
    let each = record.fields.iter().map(|field| match field {
        Field::Plain { name, ty, .. } => mask(records, ty, &format!("{place}.{name}")),
        Field::Anonymous(inner) => record_mask(records, inner, place),
        Field::Unit { fields, .. } => {
            fields.iter().map(|(name, _)| format!("{place}.{name} = -1;")).collect()
        }
        Field::Flexible { .. } | Field::Bitfield { .. } => String::new(),
    });
    each.collect()
}
