//! Large initialisers in the LLVM dialect. `mlir-translate` is quadratic in a chain of inserts.

use std::fmt::Write;

use circlet::LowerOptions;

use crate::support::lowering::lowered;
use crate::tools::Scratch;

#[test]
#[ignore = "needs LLVM 22"]
fn large_tables_are_not_built_by_long_chains_of_inserts() {
    const ROWS: usize = 20_000;
    let mut text = String::from(
        "!s32i = !cir.int<s, 32>\n!p = !cir.ptr<!s32i>\n!Row = !cir.struct<\"Row\", !s32i, !p>\n\
         module {\n  cir.global external @cell = #cir.int<5> : !s32i\n",
    );
    let mut table = |name: &str, ty: &str, element: &dyn Fn(usize) -> String| {
        let elements = (0..ROWS).map(|row| format!("{} : {ty}", element(row)));
        let elements = elements.collect::<Vec<_>>().join(", ");
        let value = format!("#cir.const_array<[{elements}]> : !cir.array<{ty} x {ROWS}>");
        writeln!(text, "  cir.global external @{name} = {value}").unwrap();
    };
    let row = |n, pointer| format!("#cir.const_record<{{#cir.int<{n}> : !s32i, {pointer} : !p}}>");
    table("numbers", "!s32i", &|n| format!("#cir.int<{n}>"));
    table("plain", "!Row", &|n| row(n, "#cir.ptr<null>"));
    table("linked", "!Row", &|n| row(n, "#cir.global_view<@cell>"));
    text += "}\n";

    let dialect = lowered(&text, &LowerOptions::default());
    let positions = dialect.lines().filter(|line| line.contains("llvm.insertvalue"));
    let positions = positions.map(|line| line.split(['[', ']']).nth(1).unwrap().parse::<u32>());
    assert_eq!(positions.map(Result::unwrap).max(), Some(63));

    let scratch = Scratch::new();
    scratch.write("tables.ll", &scratch.translate(&dialect));
    let check = format!(
        "#include <stdio.h>\nextern int numbers[];\nextern struct {{ int n, *p; }} plain[], linked[];\n\
         int main(void) {{ int right = 0; for (int i = 0; i < {ROWS}; i++)\n\
         right += numbers[i] == i && plain[i].n == i && linked[i].n == i && *linked[i].p == 5;\n\
         printf(\"%d\", right); }}"
    );
    scratch.write("check.c", &check);
    assert_eq!(scratch.build_and_run(&["tables.ll", "check.c"]), ROWS.to_string());
}
