//! The shape and size of locations and debug info. What they mean is judged in the oracle tests.

use std::collections::{BTreeSet, HashMap};

use circlet::Emit;

use crate::support::fixtures::{CHAIN, LOCATIONS};
use crate::support::lowering::{lowered, with_debug_info, with_locations};
use crate::support::numbers_after;
use crate::support::record_graphs::{chain, clique, doubling, pointing_records, ring};
use crate::support::size_from_env;

fn both_forms(text: &str) -> [String; 2] {
    [Emit::Dialect, Emit::LlvmIr].map(|emit| lowered(text, &with_debug_info(emit)))
}

/// Fails if a type with an unbound self-reference is used anywhere but in another type. MLIR's own
/// verifier does not check this.
fn assert_no_dangling_reference(dialect: &str) {
    let mut unbound: HashMap<u64, BTreeSet<u64>> = HashMap::new();
    for line in dialect.lines() {
        let mut types = numbers_after(line, "#di_type");
        let defined = line.starts_with("#di_type").then(|| types.next().unwrap());
        let mut ids: BTreeSet<_> = types.flat_map(|ty| unbound[&ty].clone()).collect();
        for id in numbers_after(line, "recId = distinct[") {
            if line.contains("isRecSelf") {
                ids.insert(id);
            } else {
                ids.remove(&id);
            }
        }
        match defined {
            Some(ty) => _ = unbound.insert(ty, ids),
            None => assert!(ids.is_empty(), "{ids:?} dangle in {line}"),
        }
    }
}

/// For each definition of the record, how many members it has.
fn definitions(dialect: &str, record: usize) -> Vec<usize> {
    let name = format!("name = \"R{record}\"");
    let lines = dialect.lines().filter(|line| line.contains(&name) && !line.contains("FwdDecl"));
    lines.map(|line| line.matches("#di_type").count() - 1).collect()
}

#[test]
fn a_small_cycle_is_whole_from_each_of_its_records() {
    for entry in 0..3 {
        let [dialect, ir] = both_forms(&pointing_records(&ring(3), &[entry]));
        assert_no_dangling_reference(&dialect);
        assert!(dialect.contains("isRecSelf") && !dialect.contains("FwdDecl"));
        assert_eq!(ir.matches("DW_TAG_structure_type").count(), 3);
    }
}

#[test]
fn random_graphs_keep_every_member_and_bind_every_reference() {
    let mut random = fastrand::Rng::with_seed(6);
    for _ in 0..60 {
        let size = random.usize(1..12);
        let mut targets = || (0..random.usize(1..5)).map(|_| random.usize(..size)).collect();
        let graph: Vec<Vec<usize>> = (0..size).map(|_| targets()).collect();
        let [dialect, ir] = both_forms(&pointing_records(&graph, &[random.usize(..size)]));
        assert_no_dangling_reference(&dialect);
        for (record, targets) in graph.iter().enumerate() {
            let found = definitions(&dialect, record);
            assert!(!found.is_empty() && found.iter().all(|it| *it == targets.len()), "{graph:?}");
        }
        assert_eq!(ir.matches("DW_TAG_member").count(), graph.concat().len());
    }
}

#[test]
fn forty_records_that_all_point_at_each_other_stay_small() {
    for form in both_forms(&pointing_records(&clique(40), &[0])) {
        assert_eq!(form.matches("DW_TAG_member").count(), 1600);
        assert!(form.len() < 400_000, "{} bytes", form.len());
    }
}

#[test]
fn long_chains_and_rings_grow_linearly() {
    let length = size_from_env("CIRCLET_CHAIN", 3000);
    for graph in [chain(length), ring(length)] {
        for form in both_forms(&pointing_records(&graph, &[0])) {
            assert_eq!(form.matches("DW_TAG_member").count(), length);
            assert!(form.len() < 800 * length, "{} bytes", form.len());
        }
    }
}

#[test]
fn nested_records_are_written_once() {
    for form in both_forms(&doubling(40)) {
        assert!(form.len() < 30_000, "{} bytes", form.len());
    }
}

#[test]
fn call_stacks_are_flat_however_the_input_nests_them() {
    let [dialect, _] = both_forms(CHAIN);
    let links: Vec<_> = dialect.lines().filter(|line| line.contains("callsite(")).collect();
    // Two leaves and their two callers, which share the call from `top`.
    assert_eq!(links.len(), 5);
    for link in links {
        assert!(link.contains("= loc(callsite(fused<#di_subprogram") && link.contains("] at #loc"));
    }
}

/// LLVM 23 discards all debug info if one of the unit's globals has a function as its scope.
#[test]
fn every_global_is_in_the_scope_of_the_unit() {
    let [dialect, ir] = both_forms(include_str!("../fixtures/debug/variables.cir"));
    let unit = ir.lines().find_map(|line| line.split_once(" = distinct !DICompileUnit")).unwrap().0;
    for (form, global, scope) in [
        (&dialect, "di_global_variable_expression<", "scope = #di_unit,".to_owned()),
        (&ir, "!DIGlobalVariable(", format!("scope: {unit}")),
    ] {
        let globals: Vec<_> = form.lines().filter(|line| line.contains(global)).collect();
        assert!(globals.iter().any(|line| line.contains("\"show.calls\"")), "{globals:#?}");
        assert!(globals.iter().all(|line| line.contains(&scope)), "{globals:#?}");
        assert!(form.contains("\"calls\"") && form.contains("DW_OP_deref"), "{form}");
    }
}

#[test]
fn locations_are_carried_as_written() {
    let dialect = lowered(LOCATIONS, &with_locations(Emit::Dialect));
    for (op, location) in [
        ("@counter", r#"loc("a.c":1:5)"#),
        ("@declared", r#"loc("a.c":2:6)"#),
        ("@f(", r#"i32 loc("a.c":3:11))"#),
        ("llvm.add", r#"loc("a.c":4:3 to 5:9)"#),
        ("llvm.mul", "loc(#outer)"),
        ("#outer =", r#"loc(callsite(#inner at callsite("c.h":3:4 at "a.c":5:6)))"#),
        ("llvm.sub", r#"loc(fused<"cse">["a.c":6:1, "name"("a \"b\".c":7:1)])"#),
        ("llvm.xor", r#"loc("a.c":8:1)"#),
        ("llvm.and", "loc(unknown)"),
        ("llvm.or", r#"loc("input.cir":13:5)"#),
        ("  }", r#"loc("a.c":3:1)"#),
    ] {
        let line = dialect.lines().find(|line| line.contains(op)).unwrap();
        assert!(line.contains(location), "{line}");
    }
    assert!(dialect.ends_with("} loc(\"a.c\":0:0)\n"));
}

#[test]
fn locations_in_llvm_ir_are_line_tables() {
    let ir = lowered(LOCATIONS, &with_locations(Emit::LlvmIr));
    assert!(ir.contains("LineTablesOnly") && ir.contains("!DILocation(line: 4, column: 3,"));
    assert!(!ir.contains("Variable") && !ir.contains("DIBasicType"));
}

/// The names of the parameters and locals, in order.
fn variables(cir: &str) -> Vec<String> {
    let ir = lowered(cir, &with_debug_info(Emit::LlvmIr));
    let names = ir.split("DILocalVariable(name: \"").skip(1);
    let mut names: Vec<_> = names.map(|it| it.split('"').next().unwrap().to_owned()).collect();
    names.sort();
    names
}

#[test]
fn a_named_value_is_a_variable_unless_its_name_is_taken() {
    assert_eq!(
        variables(include_str!("../fixtures/debug/values.cir")).join(" "),
        "arg1 chosen count count_addr grown i i kept left less more n start sum ten twin twin yes zero"
    );
}

#[test]
fn the_names_that_a_compiler_gives_are_no_variables() {
    let function = |param: &str| {
        format!(
            "!s32i = !cir.int<s, 32>
            cir.func @f({param}: !s32i) {{
              %0 = cir.inc {param} : !s32i
              %result, %overflow = cir.add.overflow %0, %0 : !s32i -> !s32i
              cir.return
            }}"
        )
    };
    assert_eq!(variables(&function("%arg0")), ["arg0"]);
    assert_eq!(variables(&function("%n")), ["n", "overflow", "result"]);
}

#[test]
fn a_huge_value_is_not_copied_to_the_stack() {
    let cir = "cir.func @f() {
          %huge = cir.const #cir.zero : !cir.array<!cir.bool x 4097>
          %small = cir.const #cir.zero : !cir.array<!cir.bool x 4096>
          cir.return
        }";
    assert_eq!(variables(cir), ["small"]);
}
