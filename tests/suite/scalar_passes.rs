//! What mem2reg, sroa, cse, canonicalize and simplify remove, and what they must leave.

#[path = "../support/tangles.rs"]
mod tangles;

use circlet::Emit;

use crate::support::lowering::{lowered, options};
use crate::support::passes::try_after;

const PRELUDE: &str = r#"!s32i = !cir.int<s, 32>
    !u8i = !cir.int<u, 8>
    !P = !cir.ptr<!s32i>
    !Pair = !cir.struct<"Pair" {!s32i, !s32i}>
    !Derived = !cir.struct<"Derived" {!Pair, !cir.array<!s32i x 4>}>
    !Node = !cir.struct<"Node", !s32i, !cir.ptr<!cir.self<"Node">>>
    !Gap = !cir.struct<"Gap" {!u8i, !s32i}>
    !Pinned = !cir.struct<"Pinned" {!cir.vptr, !s32i}>
    cir.func private @use(!s32i)
    cir.func private @take(!P)
    cir.func private @pass(!Pinned)
    cir.func private @_setjmp(!P) -> !s32i
"#;

/// The function with this body after the passes, which must lower. `load %p` and `store %v, %p`
/// are short for accesses to an `!s32i`, and `use %v` for a call.
#[track_caller]
fn after(passes: &str, body: &str) -> String {
    let line = |line: &str| match line.trim().split_once(' ').unwrap_or_default() {
        ("store", rest) => format!("cir.store {rest} : !s32i, !P\n"),
        ("use", rest) => format!("cir.call @use({rest}) : (!s32i) -> ()\n"),
        (name, "= slot") => format!("{name} = cir.alloca \"{}\" align(4) : !P\n", &name[1..]),
        (name, rest) if rest.starts_with("= load") => {
            format!("{name} = cir.{} : !P, !s32i\n", &rest[2..])
        }
        _ => format!("{line}\n"),
    };
    let body: String = body.split(['\n', ';']).map(line).collect();
    let header = "cir.func @f(%c: !cir.bool, %x: !s32i, %y: !s32i, %p: !P, %q: !cir.ptr<!Pair>)";
    let text = format!("{PRELUDE}{header} {{\n{body}cir.return\n}}");
    let passes: Vec<_> = passes.split(' ').collect();
    let text = try_after(&text, &passes).unwrap_or_else(|errors| panic!("{errors}\n{body}"));
    if !body.contains("other.") {
        lowered(&text, &options(Emit::LlvmIr));
    }
    text[text.find("cir.func @f").unwrap()..].to_owned()
}

/// Each body is left with that many of `what`.
#[track_caller]
fn expect(passes: &str, what: &str, cases: &[(usize, &str)]) {
    for (count, body) in cases {
        let text = after(passes, body);
        assert_eq!(text.matches(what).count(), *count, "{body}\ngives\n{text}");
    }
}

#[test]
fn mem2reg_leaves_what_something_else_could_see() {
    let cases = [
        (0, "store %x, %a"),
        (0, "cir.lifetime.start %a : !P; store %x, %a; other.op"),
        (1, "store volatile %x, %a"),
        (1, "store atomic(relaxed) %x, %a"),
        (1, "cir.call @take(%a) : (!P) -> ()"),
        (1, "\"other.op\"(%a) : (!P) -> ()"),
        (1, "\"other.op\"() ({; store %x, %a; }) : () -> ()"),
        (1, "cir.store %x, %a : !s32i, !P {other.flag}"),
        (1, "store %x, %a; %r = cir.call @_setjmp(%p) : (!P) -> !s32i"),
    ];
    for (count, middle) in cases {
        let body = format!("%a = slot; {middle}; %v = load %a; use %v");
        expect("mem2reg", "cir.alloca", &[(count, &body)]);
    }
    let object = "%o = cir.alloca \"o\" align(8) : !cir.ptr<!Pinned>
        %v = cir.load %o : !cir.ptr<!Pinned>, !Pinned; cir.call @pass(%v) : (!Pinned) -> ()";
    expect("sroa mem2reg", "cir.alloca", &[(1, object)]);
}

#[test]
fn mem2reg_carries_values_where_structured_ops_can() {
    let looping =
        |inside| format!("cir.while {{; cir.condition(%c); }} do {{; {inside}; cir.yield; }}");
    let cases = [
        (0, "cir.scope {; cir.scope {; %z = cir.inc %y : !s32i; store %z, %a; store %z, %b; }; }".into()),
        (0, "cir.if %c {; store %y, %a; }".into()),
        (0, "cir.if %c {; store %y, %a; cir.return; }".into()),
        (1, "cir.if %c {; store %y, %a; } else {; store %y, %b; }".into()),
        (0, looping("%t = load %a; use %t")),
        (1, looping("store %y, %a")),
        (1, "cir.if %c {; store %y, %a; cir.goto \"l\"; }; cir.br ^l; ^l:; cir.label \"l\"".into()),
        (1, "cir.cleanup.scope {; use %x; cir.yield; } cleanup all {; store %y, %b; cir.yield; }".into()),
        (0, "cir.brcond %c ^one, ^two; ^one:; store %y, %a; store %y, %b; cir.brcond %c ^one, ^two; ^two:".into()),
    ];
    for (count, middle) in cases {
        let body = format!(
            "%a = slot; %b = slot; store %x, %a; store %x, %b; {middle}; %v = load %a; use %v; %w = load %b; use %w"
        );
        expect("mem2reg", "cir.alloca", &[(count, &body)]);
    }
}

#[test]
fn mem2reg_sees_what_a_handler_reads_and_what_a_promoted_pointer_frees() {
    let handler = "%a = slot; store %x, %a
        cir.try {; store %y, %a; use %x; store %x, %a; cir.yield; } catch all {; %v = load %a; use %v; cir.yield; }";
    let pointer =
        "%a = slot; %r = cir.alloca \"r\" : !cir.ptr<!P>; cir.store %a, %r : !P, !cir.ptr<!P>
        %s = cir.load %r : !cir.ptr<!P>, !P; store %x, %s; %v = load %a; use %v";
    expect("mem2reg", "cir.alloca", &[(1, handler), (0, pointer)]);
}

#[test]
fn sroa_and_mem2reg_leave_no_memory_of_a_record_that_does_not_escape() {
    let second =
        "%m = cir.get_member %s[1] {name = \"b\"} : !cir.ptr<!Pair> -> !P; %v = load %m; use %v";
    let pair = "%s = cir.alloca \"s\" align(4) : !cir.ptr<!Pair>";
    let derived = "%d = cir.alloca \"d\" align(4) : !cir.ptr<!Derived>
        %zero = cir.const #cir.zero : !Derived; cir.store %zero, %d : !Derived, !cir.ptr<!Derived>
        %s = cir.base_class_addr %d : !cir.ptr<!Derived> nonnull [0] -> !cir.ptr<!Pair>";
    let indexed = "%t = cir.get_member %d[1] {name = \"t\"} : !cir.ptr<!Derived> -> !cir.ptr<!cir.array<!s32i x 4>>
        %e = cir.get_element %t[%x : !s32i] : !cir.ptr<!cir.array<!s32i x 4>> -> !P";
    let cases = [
        (0, format!("{pair}; cir.copy %q to %s : !cir.ptr<!Pair>; {second}; cir.copy %s to %q : !cir.ptr<!Pair>")),
        (0, format!("{pair}; %w = cir.load %q : !cir.ptr<!Pair>, !Pair; cir.store %w, %s : !Pair, !cir.ptr<!Pair>; {second}")),
        (0, format!("{derived}; {second}")),
        (0, format!(
            "%o = cir.alloca \"o\" : !cir.ptr<!Pair>; %this = cir.alloca \"this\" : !cir.ptr<!cir.ptr<!Pair>>
            %s = cir.scope {{; cir.store %o, %this : !cir.ptr<!Pair>, !cir.ptr<!cir.ptr<!Pair>>
            %l = cir.load %this : !cir.ptr<!cir.ptr<!Pair>>, !cir.ptr<!Pair>; cir.yield %l : !cir.ptr<!Pair>; }} : !cir.ptr<!Pair>; {second}"
        )),
        (0, "%n = cir.alloca \"n\" : !cir.ptr<!Node>; %o = cir.alloca \"o\" : !cir.ptr<!Node>
            %next = cir.get_member %n[1] {name = \"next\"} : !cir.ptr<!Node> -> !cir.ptr<!cir.ptr<!Node>>
            cir.store %o, %next : !cir.ptr<!Node>, !cir.ptr<!cir.ptr<!Node>>
            %l = cir.load %next : !cir.ptr<!cir.ptr<!Node>>, !cir.ptr<!Node>
            %m = cir.get_member %l[0] {name = \"v\"} : !cir.ptr<!Node> -> !P; store %x, %m".into()),
        (1, format!("{derived}; {indexed}; store %y, %e; {second}")),
    ];
    let cases: Vec<_> = cases.iter().map(|(count, body)| (*count, &**body)).collect();
    expect("sroa mem2reg", "cir.alloca", &cases);
    let escapes = format!("{derived}; {indexed}; cir.call @take(%e) : (!P) -> (); {second}");
    let volatile = format!("{derived}; {}", second.replace("load %m", "load volatile %m"));
    expect("sroa", "cir.alloca \"d\"", &[(1, &escapes), (1, &volatile), (0, cases[5].1)]);
}

#[test]
fn sroa_keeps_what_lies_in_padding_and_claims_no_alignment_that_it_has_lost() {
    let padding = "%g = cir.alloca \"g\" : !cir.ptr<!Gap>; %from = cir.cast bitcast %p : !P -> !cir.ptr<!Gap>
        cir.copy %from to %g : !cir.ptr<!Gap>; %b = cir.cast bitcast %g : !cir.ptr<!Gap> -> !cir.ptr<!u8i>
        %one = cir.const #cir.int<1> : !s32i; %h = cir.ptr_stride %b, %one : (!cir.ptr<!u8i>, !s32i) -> !cir.ptr<!u8i>
        %v = cir.load %h : !cir.ptr<!u8i>, !u8i";
    expect("sroa", "cir.copy", &[(1, padding)]);
    let aligned = "%s = cir.alloca \"s\" align(16) : !cir.ptr<!Pair>
        %m = cir.get_member %s[0] {name = \"a\"} : !cir.ptr<!Pair> -> !P; store align(16) %x, %m";
    expect("sroa", "align(16)", &[(0, aligned)]);
}

#[test]
fn cse_joins_loads_only_where_nothing_may_write_between_them() {
    let cases = [
        (1, "cir.if %c {; %t = cir.inc %x : !s32i; }"),
        (1, "cir.if %c {; store %x, %p; cir.return; }"),
        (2, "store %x, %p"),
        (2, "use %x"),
        (2, "other.op"),
        (2, "cir.if %c {; store %x, %p; }"),
        (3, "cir.br ^l; ^l:; %u = load %p; store %x, %p; cir.brcond %c ^l, ^out; ^out:"),
        (3, "%u = load volatile %p"),
        (3, "%u = load atomic(acquire) %p"),
    ];
    for (count, middle) in cases {
        expect("cse", "cir.load", &[(count, &format!("%v = load %p; {middle}; %w = load %p"))]);
    }
}

#[test]
fn cse_joins_equal_ops_only_where_the_first_has_run_and_can_be_seen() {
    let (sum, again) = ("%v = cir.add %x, %y : !s32i", "%w = cir.add %y, %x : !s32i");
    let cases = [
        (1, format!("{sum}; cir.scope {{; {again}; }}")),
        (2, format!("cir.scope {{; {sum}; }}; {again}")),
        (2, format!("{sum}; %w = cir.add nsw %x, %y : !s32i")),
        (2, format!("{sum}; \"other.op\"() ({{; {again}; }}) : () -> ()")),
        (
            2,
            format!(
                "cir.if %c {{; cir.goto \"l\"; }}; {sum}; cir.br ^l; ^l:; cir.label \"l\"; {again}"
            ),
        ),
    ];
    cases.iter().for_each(|(count, body)| expect("cse", "cir.add", &[(*count, body)]));
}

#[test]
fn canonicalize_leaves_what_may_trap_never_end_or_be_jumped_to() {
    let no = "%no = cir.const #cir.bool<false> : !cir.bool";
    let zeros = "%z = cir.const #cir.int<0> : !s32i; %d = cir.div %z, %z : !s32i; use %d";
    expect("canonicalize", "cir.div", &[(1, zeros), (0, "%d = cir.div %x, %y : !s32i")]);
    expect("canonicalize", "cir.load", &[(0, "%v = load %p"), (1, "%v = load volatile %p")]);
    expect(
        "canonicalize",
        "cir.while",
        &[(1, "cir.while {; cir.condition(%c); } do {; cir.yield; }")],
    );
    expect(
        "canonicalize",
        "cir.br ",
        &[(
            1,
            "cir.brcond %c ^a, ^out; ^a:; cir.br ^b; ^b:; cir.br ^a; ^out:; cir.br ^l; ^l:; cir.label \"l\"",
        )],
    );
    expect("canonicalize", "other.op", &[(1, "%v = \"other.op\"() : () -> !s32i")]);
    let labelled = format!(
        "{no}; cir.if %c {{; cir.goto \"l\"; }}; cir.if %no {{; cir.label \"l\"; use %x; }}"
    );
    let case = format!(
        "{no}; cir.switch(%x : !s32i) {{; cir.if %no {{; cir.case(default, []) {{; use %x; cir.yield; }}; }}; cir.yield; }}"
    );
    let dead = format!(
        "{no}; cir.if %no {{; use %x; }}; cir.brcond %no ^a, ^b; ^a:; use %x; cir.brcond %c ^a, ^b; ^b:"
    );
    expect("canonicalize", "@use", &[(1, &labelled), (1, &case), (0, &dead)]);
    let handled =
        |inside| format!("cir.try {{; {inside}; cir.yield; }} catch all {{; use %y; cir.yield; }}");
    expect("canonicalize", "cir.try", &[(0, &handled("store %x, %p")), (1, &handled("use %x"))]);
}

#[test]
fn canonicalize_removes_values_that_only_feed_each_other() {
    let counter = "cir.br ^l(%x : !s32i); ^l(%n: !s32i):; %m = cir.inc %n : !s32i; use %y
        cir.brcond %c ^l(%m : !s32i), ^out; ^out:";
    expect("canonicalize", "cir.inc", &[(0, counter), (1, &counter.replace("use %y", "use %n"))]);
}

#[test]
fn canonicalize_removes_a_flattened_nest_of_conditions_with_nothing_in_it() {
    let level = |n| format!("%c{n} = cir.cmp lt %x, %y : !s32i; cir.if %c{n} {{;");
    let nest = |inside| (0..20).map(level).collect::<String>() + inside + &"; }".repeat(20);
    expect("cir-flatten-cfg canonicalize", "cir.brcond", &[(0, &nest("")), (20, &nest("use %x"))]);
}

#[test]
fn no_float_is_folded_where_the_environment_or_the_machine_decides() {
    let sum = |constant: &str, environment: &str| {
        format!(
            "%a = cir.const #cir.fp<{constant}> : !cir.float; %s = cir.fadd %a, %a : !cir.float {environment}
            %i = cir.cast bitcast %s : !cir.float -> !s32i; use %i"
        )
    };
    let strict = "{fenv = #cir.fenv<dynamic_rounding_mode = unknown>}";
    let cases = [
        (0, sum("0.1", "")),
        (1, sum("0.1", strict)),
        (1, sum("0x7FA00000", "")),
        (1, sum("0x00000001", "")),
    ];
    for (count, body) in cases {
        expect("canonicalize", "cir.fadd", &[(count, &format!("{body}; other.op"))]);
    }
}

#[test]
fn tangled_control_flow_stays_valid_and_lowers() {
    let program = tangles::program(0, 12);
    for passes in tangles::PIPELINES {
        let text =
            try_after(&program, passes).unwrap_or_else(|errors| panic!("{passes:?}: {errors}"));
        assert!(text.matches("cir.load").count() < program.matches("cir.load").count());
        lowered(&text, &options(Emit::LlvmIr));
    }
}

#[test]
fn a_result_that_a_cleanup_changes_is_read_after_it_whatever_is_removed() {
    let bodies = [
        "%early = cir.load %r : !at, !Pair  cir.store %early, %out : !Pair, !at
         %v = cir.load %r : !at, !Pair",
        "%early = cir.load %r : !at, !Pair  %first = cir.extract_member %early[0] : !Pair -> !s32i
         %v = cir.load %r : !at, !Pair",
        "%v = cir.load %r : !at, !Pair  %dead = cir.const #cir.int<3> : !s32i",
    ];
    for body in bodies {
        let text = format!(
            r#"{PRELUDE} !at = !cir.ptr<!Pair>
            cir.func private @change(!at) attributes {{nothrow}}
            cir.func @f(%out: !at) -> !Pair {{
              %r = cir.alloca "__retval" align(4) : !at
              cir.cleanup.scope {{ {body} cir.return %v : !Pair }}
              cleanup normal {{ cir.call @change(%r) : (!at) -> () cir.yield }}
              cir.unreachable
            }}"#
        );
        for pass in ["cir-flatten-cfg", "cse", "canonicalize"] {
            let flat = try_after(&text, &[pass, "cir-flatten-cfg"]).unwrap();
            let (_, later) = flat.split_once("cir.call @change(").unwrap();
            let variable = later.split(')').next().unwrap();
            assert!(
                later.contains(&format!(" {variable} : !cir.ptr<!rec_Pair>, ")),
                "{pass}: {flat}"
            );
        }
    }
}

#[test]
fn symbol_dce_keeps_a_definition_that_lowering_calls_by_name() {
    let text = "!any = !cir.ptr<!cir.void>
        cir.func linkonce_odr @_ZdaPv(%p: !any) { cir.return }
        cir.func linkonce_odr @unused(%p: !any) { cir.return }
        cir.func @f(%p: !any) { cir.delete.array %p : !any  cir.return }";
    let ir = lowered(&try_after(text, &["symbol-dce"]).unwrap(), &options(Emit::LlvmIr));
    assert!(ir.contains("define linkonce_odr void @_ZdaPv") && !ir.contains("@unused"), "{ir}");
}
