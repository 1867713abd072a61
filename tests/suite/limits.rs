//! Input at the stated limits works in every command, and input past them is refused at once.

use circlet::MAX_NESTING;

use crate::command::{Folder, assert_has, circlet};
use crate::support::size_from_env;

/// Every way to read CIR.
pub const COMMANDS: &[&str] = &[
    "check",
    "fmt",
    "fmt --generic",
    "fmt --self-refs",
    "lower",
    "lower --emit llvm-ir",
    "lower -g --locations --tbaa derive",
    "lower -g --emit llvm-ir",
    "layout",
    "layout --format dot",
    "accesses",
    "inline",
];

const INT: &str = "!i = !cir.int<s, 32>\n";

fn wrapped(open: &str, core: &str, close: &str, depth: usize) -> String {
    format!("{}{core}{}", open.repeat(depth), close.repeat(depth))
}

fn global(ty: &str) -> String {
    format!(
        "{INT}!t = {ty}\ncir.global external @g = #cir.zero : !cir.array<!i x 1>\n{}",
        user("!t")
    )
}

fn user(ty: &str) -> String {
    format!("cir.func @f() {{\n%0 = cir.alloca \"x\" align(8) : !cir.ptr<{ty}>\ncir.return\n}}\n")
}

fn function(body: &str) -> String {
    format!("cir.func @f(%c: !cir.bool) {{\n{body}cir.return\n}}\n")
}

/// Each kind of nesting, `depth` levels deep.
fn nestings(depth: usize) -> Vec<(&'static str, String)> {
    // The innermost type and the pointer that `user` adds are levels too.
    let inner = depth - 2;
    let records: String = (0..inner).map(|n| format!("!cir.struct<\"S{n}\", ")).collect();
    let aliases: String =
        (0..inner).map(|n| format!("!a{} = !cir.array<!a{n} x 1>\n", n + 1)).collect();
    let location = wrapped("callsite(\"a.c\":1:1 at ", "\"b.c\":2:2", ")", depth);
    vec![
        ("pointers", global(&wrapped("!cir.ptr<", "!i", ">", inner))),
        ("arrays", global(&wrapped("!cir.array<", "!i", " x 1>", inner))),
        ("functions", global(&wrapped("!cir.ptr<!cir.func<(", "!i", ")>>", inner / 2))),
        ("nameless records", global(&wrapped("!cir.struct<{", "!i", "}>", inner))),
        ("named records", global(&(records + "!i" + &">".repeat(inner)))),
        ("aliases", format!("!a0 = !cir.bool\n{aliases}{}", user(&format!("!a{inner}")))),
        ("attributes", format!("#a = {}\n", wrapped("[", "1", "]", depth))),
        ("scopes", function(&wrapped("cir.scope {\n", "", "}\n", depth - 1))),
        ("ifs", function(&wrapped("cir.if %c {\n", "", "}\n", depth - 1))),
        (
            "loops",
            function(&wrapped(
                "cir.while { cir.condition(%c) } do {\n",
                "",
                "cir.yield }\n",
                depth - 1,
            )),
        ),
        (
            "generic ops",
            function(&wrapped("\"cir.scope\"() ({\n", "", "cir.yield }) : () -> ()\n", depth - 1)),
        ),
        ("locations", format!("cir.func @f() {{\ncir.return loc({location})\n}}\n")),
    ]
}

#[test]
fn nesting_at_the_limit_works_in_every_command() {
    let folder = Folder::new();
    for (kind, text) in nestings(MAX_NESTING) {
        // Two parts, so that a worker thread gets one.
        folder.write("deep.cir", format!("{text}// -----\n{text}"));
        // The table spells out each nameless record, which at this depth makes 30 MB.
        for command in COMMANDS.iter().filter(|it| (kind, **it) != ("nameless records", "layout")) {
            let run = folder.run(&format!("{command} --threads 2 --split-input-file deep.cir"));
            assert_eq!((run.status, &*run.stderr), (Some(0), ""), "{command} of {kind}");
        }
    }
}

#[test]
fn nesting_just_past_the_limit_is_refused() {
    let folder = Folder::new();
    for (kind, text) in nestings(MAX_NESTING + 4) {
        folder.write("deep.cir", text);
        let run = folder.run("check --message-format short deep.cir");
        assert!(
            run.stderr.ends_with("[too-deep]\n") && run.stderr.lines().count() == 1,
            "{kind}: {run:?}"
        );
    }
}

/// A call at a location that takes `2 * frames - 1` aliases to write out.
fn call_stack(frames: usize) -> String {
    let caller = |n| format!("#loc{} = loc(callsite(#leaf at #loc{n}))\n", n + 1);
    let aliases: String = (1..frames).map(caller).collect();
    let call = function(&format!("cir.call @g() : () -> () loc(#loc{frames})\n"));
    format!(
        "#leaf = loc(\"a.c\":1:1)\n#loc1 = loc(\"b.c\":2:2)\n{aliases}{call}\
         cir.func @g() {{\ncir.trap loc(\"g.c\":3:3)\n}}\n"
    )
}

#[test]
fn a_call_stack_of_aliases_is_kept_whole_or_refused() {
    let frames = MAX_NESTING / 2;
    let inlined = circlet("inline", call_stack(frames)).output();
    assert!(!inlined.contains("unknown"));
    assert_has(&inlined, &format!("\"b.c\":2:2{}", ")".repeat(frames)));
    let lowered = circlet("lower -g --emit llvm-ir", call_stack(frames)).output();
    assert_eq!(lowered.matches("inlinedAt").count(), frames - 1);

    let text = call_stack(frames + 1);
    for command in ["lower -g", "lower --locations", "lower --inline", "inline"] {
        assert_has(&circlet(command, &text).failure(1), "error[too-deep]");
    }

    circlet("lower", &text).output();
}

/// `CIRCLET_DEPTH=1000000` is the full size.
#[cfg(target_os = "linux")]
#[test]
fn huge_nesting_is_refused_in_little_memory() {
    let depth = size_from_env("CIRCLET_DEPTH", 20_000);
    let unclosed =
        ["!a = !cir.ptr<", "cir.scope {", "module {", "(", "#a = {a = ", "my.op {", "#a<"]
            .map(|open| (open, open.repeat(depth)));
    let folder = Folder::new();
    for (kind, text) in nestings(depth).into_iter().chain(unclosed) {
        folder.write("deep.cir", text);
        let started = std::time::Instant::now();
        let run = folder.shell("ulimit -v 2000000; $circlet lower --threads 2 deep.cir");
        println!("{kind}: {:?}", started.elapsed());
        assert_eq!(run.status, Some(1), "{kind}: {run:?}");
        assert!(run.stderr.len() < 1500, "{kind}: {}", &run.stderr[..1500]);
        assert_has(&run.stderr, "error[too-deep]");
    }
}

#[test]
fn unclosed_brackets_are_not_read_twice_at_each_level() {
    for open in [
        "!cir.ptr<",
        "!cir.func<(",
        "!cir.struct<{",
        "#cir.x<{a = ",
        "#cir.x<a = f(",
        "[<",
        "loc(fused[",
    ] {
        circlet("check", format!("#a = {}", open.repeat(100))).failure(1);
    }
}

#[test]
fn an_empty_symbol_name_is_kept_by_fmt_and_refused_by_lower() {
    for text in [
        "cir.func private @\"\"()\n",
        "cir.global external @\"\" = #cir.zero : !cir.array<!cir.bool x 1>\n",
    ] {
        assert_has(&circlet("fmt", text).output(), "@\"\"");
        for command in ["lower", "lower --emit llvm-ir"] {
            assert_has(&circlet(command, text).stderr, "an empty name");
        }
    }
}

#[test]
fn a_record_too_large_for_the_target_is_refused() {
    let doubling: String =
        (0..200).map(|n| format!("!r{} = !cir.struct<\"R{n}\", !r{n}, !r{n}>\n", n + 1)).collect();
    let cases = [
        ("x86_64-linux-gnu", format!("!r0 = !cir.bool\n{doubling}")),
        (
            "x86_64-linux-gnu",
            format!("{INT}!r = !cir.struct<\"R\", !cir.array<!i x {}>>", u64::MAX),
        ),
        ("i386-linux-gnu", format!("{INT}!r = !cir.struct<\"R\", !cir.array<!i x {}>>", 1 << 30)),
    ];
    for (target, text) in cases {
        let message = crate::command::circlet(&format!("check --target {target}"), text).failure(1);
        assert_eq!(message.matches("error[").count(), 1, "{message}");
        assert_has(&message, "error[too-large]");
    }
}

#[test]
fn each_access_is_found_among_many_llvm_types_without_a_body() {
    let count = 20_000;
    let each = |line: fn(usize) -> String| (0..count).map(line).collect::<String>();
    let types = each(|n| format!("%T{n} = type opaque\n@g{n} = external global %T{n}\n"));
    let stores = each(|n| format!("  store i32 0, ptr @g{n}\n"));
    let unit = "!0 = distinct !DICompileUnit(language: DW_LANG_C11, emissionKind: FullDebug)";
    let text = format!("{types}define void @f() {{\n{stores}  ret void\n}}\n{unit}\n");
    let imported = circlet::import(&text, &Default::default()).unwrap();
    assert_eq!(imported.accesses().unwrap().accesses.len(), count);
}
