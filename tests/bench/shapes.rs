//! Generated modules, each extreme in one way. Their size grows in step with `scale`.

use std::fmt::Write;

pub type Generator = fn(usize) -> String;

pub const SHAPES: &[(&str, Generator)] = &[
    ("small functions", small_functions),
    ("huge function", huge_function),
    ("records", records),
    ("huge constant", huge_constant),
    ("tall constant", tall_constant),
    ("opaque types", opaque_types),
    ("ladder", ladder),
    ("deep nesting", deep_nesting),
    ("locations", locations),
];

const TYPES: &str = "\
!s32i = !cir.int<s, 32>
!rec_Node = !cir.struct<\"Node\", !s32i, !cir.double, !cir.ptr<!cir.self<\"Node\">>>
";

const NODE: &str = "!cir.ptr<!rec_Node>";

/// Eleven ops that add a node's value to `%sum` and step `%node` on, with values from `%{first}`.
fn visit(first: usize, location: impl Fn(usize) -> String) -> String {
    let [a, b, c, d, e, f, g, h, i] = std::array::from_fn(|offset| format!("%{}", first + offset));
    let ops = [
        format!("{a} = cir.load align(8) %node : !cir.ptr<{NODE}>, {NODE}"),
        format!("{b} = cir.get_member {a}[0] {{name = \"value\"}} : {NODE} -> !cir.ptr<!s32i>"),
        format!("{c} = cir.load align(4) {b} : !cir.ptr<!s32i>, !s32i"),
        format!("{d} = cir.const #cir.int<{}> : !s32i", first % 97),
        format!("{e} = cir.mul nsw {c}, {d} : !s32i"),
        format!("{f} = cir.load align(4) %sum : !cir.ptr<!s32i>, !s32i"),
        format!("{g} = cir.add nsw {f}, {e} : !s32i"),
        format!("cir.store align(4) {g}, %sum : !s32i, !cir.ptr<!s32i>"),
        format!(
            "{h} = cir.get_member {a}[2] {{name = \"next\"}} : {NODE} -> !cir.ptr<!cir.ptr<!rec_Node>>"
        ),
        format!("{i} = cir.load align(8) {h} : !cir.ptr<{NODE}>, {NODE}"),
        format!("cir.store align(8) {i}, %node : {NODE}, !cir.ptr<{NODE}>"),
    ];
    (first..).zip(ops).map(|(number, op)| format!("    {op}{}\n", location(number))).collect()
}

fn function(name: &str, body: &str) -> String {
    format!(
        "cir.func @{name}(%head: {NODE}) -> !s32i {{
  %node = cir.alloca \"node\" align(8) init : !cir.ptr<{NODE}>
  %sum = cir.alloca \"sum\" align(4) : !cir.ptr<!s32i>
  cir.store %head, %node : {NODE}, !cir.ptr<{NODE}>
{body}  %result = cir.load align(4) %sum : !cir.ptr<!s32i>, !s32i
  cir.return %result : !s32i
}}
"
    )
}

fn walk(body: &str) -> String {
    format!(
        "  cir.while {{
    %at = cir.load align(8) %node : !cir.ptr<{NODE}>, {NODE}
    %more = cir.cast ptr_to_bool %at : {NODE} -> !cir.bool
    cir.condition(%more)
  }} do {{
{body}    cir.yield
  }}
"
    )
}

fn nowhere(_: usize) -> String {
    String::new()
}

/// Every other function calls the one before it.
fn small_functions(scale: usize) -> String {
    let one = |n: usize| {
        let call = format!("  %r = cir.call @walk{}(%head) : ({NODE}) -> !s32i\n", n - n % 2);
        let body = walk(&visit(n % 50, nowhere)) + if n % 2 == 1 { &call } else { "" };
        function(&format!("walk{n}"), &body)
    };
    TYPES.to_owned() + &(0..1_500 * scale).map(one).collect::<String>()
}

fn huge_function(scale: usize) -> String {
    let loops: String = (0..2_000 * scale).map(|n| walk(&visit(9 * n, nowhere))).collect();
    TYPES.to_owned() + &function("huge", &loops)
}

/// A ring, entered at one record.
fn records(scale: usize) -> String {
    let count = 10_000 * scale;
    let mut text = TYPES.to_owned();
    for n in 0..count {
        let next = (n + 1) % count;
        writeln!(text, "!R{n} = !cir.struct<\"R{n}\", !s32i, !cir.ptr<!cir.self<\"R{next}\">>>")
            .unwrap();
    }
    text + "cir.global external @ring = #cir.zero : !R0\n"
}

fn huge_constant(scale: usize) -> String {
    let count = 80_000 * scale;
    let elements: Vec<_> =
        (0..count).map(|n| format!("#cir.int<{}> : !s32i", n * 7919 % 1_000_003)).collect();
    let elements = elements.join(", ");
    format!(
        "{TYPES}cir.global external @table = #cir.const_array<[{elements}]> : !cir.array<!s32i x {count}>\n"
    )
}

/// A line for each element, none of which starts a batch of the parser's.
fn tall_constant(scale: usize) -> String {
    huge_constant(scale).replace(", #cir.int", ",\n#cir.int")
}

/// LLVM IR, for `import` alone. Each type without a body is a failed parse to it, and pest words an
/// error from all the text that it was given.
fn opaque_types(scale: usize) -> String {
    let one = |n: usize| format!("%T{n} = type opaque\n@g{n} = external global %T{n}\n");
    let types: String = (0..10_000 * scale).map(one).collect();
    let unit = "!0 = distinct !DICompileUnit(language: DW_LANG_C11, emissionKind: FullDebug)";
    format!("target triple = \"x86_64-unknown-linux-gnu\"\n{types}{unit}\n")
}

/// Blocks that each branch to both neighbours, entered at both ends. Finding dominators by
/// iteration is quadratic here.
fn ladder(scale: usize) -> String {
    let last = 10_000 * scale;
    let rung = |n: usize| format!("^b{n}:\n  cir.brcond %c ^b{}, ^b{}\n", (n - 1).max(1), n + 1);
    let rungs: String = (1..=last).map(rung).collect();
    let entry = format!("  %c = cir.cast ptr_to_bool %head : {NODE} -> !cir.bool\n");
    let body = format!("{entry}  cir.brcond %c ^b1, ^b{last}\n{rungs}^b{}:\n", last + 1);
    TYPES.to_owned() + &function("ladder", &body)
}

/// Each function is a thousand regions deep.
fn deep_nesting(scale: usize) -> String {
    let level = |n: usize| {
        format!("%c{n} = cir.cast ptr_to_bool %head : {NODE} -> !cir.bool\ncir.if %c{n} {{\n")
    };
    let body =
        (0..1_000).map(level).collect::<String>() + &visit(0, nowhere) + &"}\n".repeat(1_000);
    TYPES.to_owned()
        + &(0..15 * scale).map(|n| function(&format!("deep{n}"), &body)).collect::<String>()
}

/// Every op has a location of its own, as in clang's output.
fn locations(scale: usize) -> String {
    let mut text = TYPES.to_owned();
    let count = 1_000 * scale;
    for n in 0..count {
        let body = walk(&visit(0, |op| format!(" loc(#loc{})", 11 * n + op)));
        text += &function(&format!("walk{n}"), &body);
    }
    for n in 0..11 * count {
        writeln!(
            text,
            "#loc{n} = loc(\"project/src/walk{}.c\":{}:{})",
            n / 5_000,
            n % 5_000 + 1,
            n % 60 + 1
        )
        .unwrap();
    }
    text
}
