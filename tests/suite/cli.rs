//! What the command line promises about files, streams and exit statuses.

use std::fs::{self, File};

use serde_json::Value;

use crate::command::{BINARY, Folder, Run, assert_has, circlet};

const TIDY: &str = "\
!s32i = !cir.int<s, 32>
cir.func @id(%x: !s32i) -> !s32i {
  cir.return %x : !s32i
}
";

fn untidy() -> String {
    TIDY.replace("  cir.return", "       cir.return")
}

/// Has an error at 3:14.
fn broken() -> String {
    untidy().replace("       cir.return %x", "  cir.return %y")
}

fn many_functions(count: usize, returned: &str) -> String {
    let function =
        |n| format!("cir.func @f{n}(%x: !s32i) -> !s32i {{\n  cir.return {returned} : !s32i\n}}\n");
    format!("!s32i = !cir.int<s, 32>\n{}", (0..count).map(function).collect::<String>())
}

#[test]
fn exit_status_tells_bad_input_from_bad_usage() {
    assert_eq!(circlet("check", TIDY).output(), "");
    assert_eq!(circlet("fmt -", untidy()).output(), TIDY);
    for command in ["check", "fmt", "lower"] {
        assert_has(&circlet(command, broken()).failure(1), "<stdin>:3:14");
        assert_has(&circlet(&format!("{command} gone.cir"), "").failure(2), "cannot read gone.cir");
        assert_has(&circlet(&format!("{command} ."), "").failure(2), "cannot read .");
        for usage in ["--bogus", "--threads 0", "--target pdp11", "--data-layout ?", "--color red"]
        {
            assert_has(&circlet(&format!("{command} {usage}"), TIDY).failure(2), "error");
        }
    }
    circlet("fmt --write", TIDY).failure(2);
    circlet("fmt --write -", TIDY).failure(2);
    assert_has(&circlet("lower -o no/such/folder", TIDY).failure(2), "cannot write no/such/folder");
}

#[test]
fn a_failed_run_leaves_the_output_as_it_was() {
    let folder = Folder::new();
    folder.write("good.cir", untidy());
    folder.write("bad.cir", broken());
    folder.write("out", "old");
    folder.run("lower bad.cir -o out").failure(1);
    folder.run("lower bad.cir -o new").failure(1);
    folder.run("fmt good.cir bad.cir -o out").failure(1);
    folder.run("fmt good.cir bad.cir").failure(1);
    assert_eq!(folder.read("out"), "old");
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 3);

    assert_eq!(folder.run("fmt good.cir -o good.cir").output(), "");
    assert_eq!(folder.read("good.cir"), TIDY);
}

#[test]
fn fmt_check_prints_a_diff_and_changes_nothing() {
    let folder = Folder::new();
    folder.write("tidy.cir", TIDY);
    folder.write("untidy.cir", untidy());
    assert_eq!(folder.run("fmt --check tidy.cir").output(), "");
    let run = folder.run("fmt --check tidy.cir untidy.cir");
    assert_eq!(run.status, Some(1));
    assert!(run.stdout.starts_with("--- untidy.cir\n+++ untidy.cir\n@@"), "{run:?}");
    assert_has(&run.stdout, "\n-       cir.return %x : !s32i\n+  cir.return %x : !s32i\n");
    assert_eq!(folder.read("untidy.cir"), untidy());
}

#[cfg(unix)]
#[test]
fn fmt_write_keeps_modes_and_links_and_spares_files_with_errors() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
    let folder = Folder::new();
    let real = folder.write("real.cir", untidy());
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    symlink("real.cir", folder.path("link.cir")).unwrap();
    let inode = folder.write("tidy.cir", TIDY).metadata().unwrap().ino();
    folder.write("bad.cir", broken() + "   \n");

    folder.run("fmt --write link.cir bad.cir tidy.cir").failure(1);
    assert_eq!(folder.read("real.cir"), TIDY);
    assert!(folder.path("link.cir").is_symlink());
    assert_eq!(real.metadata().unwrap().mode() & 0o777, 0o640);
    assert_eq!(folder.read("bad.cir"), broken() + "   \n");
    assert_eq!(folder.path("tidy.cir").metadata().unwrap().ino(), inode);
}

#[cfg(unix)]
#[test]
fn output_may_be_a_stream_or_a_dangling_link() {
    let folder = Folder::new();
    folder.write("a.cir", TIDY);
    assert_eq!(folder.run("fmt a.cir -o /dev/null").output(), "");
    assert_eq!(folder.run("fmt a.cir -o /dev/stdout").output(), TIDY);
    assert_eq!(folder.run("fmt a.cir -o -").output(), TIDY);
    folder.shell("echo first > log; $circlet fmt a.cir -o /dev/stderr 2>> log").output();
    assert_eq!(folder.read("log"), format!("first\n{TIDY}"));
    folder.shell("ln -s later link; $circlet fmt a.cir -o link").output();
    assert_eq!(folder.read("later"), TIDY);
}

#[cfg(unix)]
#[test]
fn no_path_to_an_input_lets_another_kind_of_result_replace_it() {
    let folder = Folder::new();
    folder.write("a.cir", untidy());
    folder.write("b.cir", TIDY);
    folder.shell("ln -s a.cir soft; ln a.cir hard; mkdir sub").output();
    for command in ["lower", "layout", "accesses", "import"] {
        for paths in [
            "a.cir -o a.cir",
            "a.cir -o sub/../a.cir",
            "a.cir -o soft",
            "soft -o a.cir",
            "a.cir -o hard",
            "-o a.cir < a.cir",
            "/dev/stdin -o a.cir < hard",
            "a.cir -o /dev/stdout >> a.cir",
        ] {
            let run = folder.shell(&format!("$circlet {command} {paths}"));
            assert_has(&run.failure(2), "would overwrite the input");
        }
    }
    folder.run("fmt b.cir a.cir -o soft").failure(2);
    assert_eq!([folder.read("a.cir"), folder.read("hard")], [untidy(), untidy()]);
    folder.shell("$circlet lower -o /dev/null < /dev/null").output();
}

#[cfg(unix)]
#[test]
fn cir_may_replace_the_input_that_it_came_from() {
    let folder = Folder::new();
    for args in [
        "fmt a.cir -o ./a.cir",
        "inline a.cir -o a.cir",
        "fmt -o a.cir < a.cir",
        #[cfg(target_os = "linux")]
        "fmt --write /dev/stdin < a.cir",
        #[cfg(target_os = "linux")]
        "fmt a.cir -o /dev/fd/3 3< a.cir",
    ] {
        folder.write("a.cir", untidy());
        assert_eq!(folder.shell(&format!("$circlet {args}")).output(), "");
        assert_eq!(folder.read("a.cir"), TIDY, "{args}");
    }
    folder.write("a.cir", untidy());
    let from_a_pipe = folder.shell("cat a.cir | $circlet fmt --write /dev/stdin");
    assert_has(&from_a_pipe.failure(2), "only a regular file");
}

#[cfg(unix)]
#[test]
fn output_keeps_a_link_a_mode_and_a_named_pipe() {
    use std::os::unix::fs::{FileTypeExt, MetadataExt};
    let folder = Folder::new();
    folder.write("a.cir", TIDY);
    folder.shell("touch out; chmod 750 out; ln -s out link; $circlet fmt a.cir -o link").output();
    assert!(folder.path("link").is_symlink());
    assert_eq!(folder.read("out"), TIDY);
    assert_eq!(folder.path("out").metadata().unwrap().mode() & 0o777, 0o750);
    let piped = folder.shell("mkfifo pipe; cat pipe & $circlet fmt a.cir -o pipe; wait");
    assert_eq!(piped.output(), TIDY);
    assert!(folder.path("pipe").metadata().unwrap().file_type().is_fifo());
}

#[cfg(unix)]
#[test]
fn a_closed_pipe_is_quiet() {
    let folder = Folder::new();
    folder.write("big.cir", many_functions(5000, "%x"));
    let run = folder.shell("($circlet fmt big.cir; echo $? > status) | head -n 1");
    assert_eq!(run.output(), "!s32i = !cir.int<s, 32>\n");
    assert_eq!(folder.read("status"), "0\n");
}

#[test]
fn files_are_reported_in_order_at_any_thread_count() {
    let folder = Folder::new();
    let names: Vec<_> = (0..20).map(|n| format!("{n}.cir")).collect();
    for (n, name) in names.iter().enumerate() {
        folder.write(name, many_functions((20 - n) * 20, "%x") + "cir.func @g() { cir.br ^gone }");
    }
    let run = |threads| {
        let args = format!("check --message-format short --threads {threads} {}", names.join(" "));
        folder.run(&args).failure(1)
    };
    let messages = run(4);
    let order: Vec<_> = messages.lines().map(|line| line.split(':').next().unwrap()).collect();
    assert_eq!(order, names);
    assert_eq!(messages, run(1));
}

#[test]
fn parts_are_separate_modules_with_positions_in_the_whole_file() {
    let twice = format!("{TIDY}\n// -----\n\n{TIDY}// -----\n{TIDY}");
    assert_has(&circlet("check", &twice).failure(1), "try `--split-input-file`");
    assert_eq!(circlet("fmt --split-input-file", &twice).output(), twice);
    assert_eq!(circlet("fmt --split-input-file", twice.replace('\n', "\r\n")).output(), twice);
    let lowered = circlet("lower --split-input-file", &twice).output();
    assert_eq!(lowered.split("// -----\n").filter(|part| part.contains("@id")).count(), 3);

    let located =
        circlet("lower --split-input-file --locations", format!("// -----\n\n{TIDY}")).output();
    assert!(
        located.contains("\"<stdin>\":4:1") && !located.contains("\"<stdin>\":2:1"),
        "{located}"
    );

    let second_fails = format!("{TIDY}// -----\n{}", broken());
    assert_has(&circlet("lower --split-input-file", second_fails).failure(1), "<stdin>:8:14");
}

#[test]
fn every_kind_of_line_end_gives_the_same_positions() {
    let valid = format!("{TIDY}// -----\n{}", include_str!("../../examples/second.cir"));
    let mistakes = include_str!("../../examples/mistakes.cir");
    for (command, text) in [
        ("lower --split-input-file -g", &*valid),
        ("accesses --split-input-file", &valid),
        ("check", mistakes),
        ("check", &format!("{TIDY}\u{feff}cir.func private @joined()\n")),
    ] {
        let expected = circlet(command, text);
        for line_end in ["\r\n", "\r"] {
            assert_eq!(circlet(command, text.replace('\n', line_end)), expected, "{command}");
        }
    }
}

#[test]
fn expectations_must_be_met_exactly() {
    let verify = |above: &str, beside: &str, below: &str| {
        let text = format!(
            "!s32i = !cir.int<s, 32>\n{above}\n!s32i = !cir.int<u, 32> {beside}\n{below}\n"
        );
        circlet("check --verify-diagnostics --message-format short", text)
    };
    verify("// expected-error @below {{!s32i}}", "", "").output();
    verify("// expected-error@+1 {{!s32i}}", "", "").output();
    verify("", "// expected-error {{!s32i}}", "").output();
    verify("", "", "// expected-error @above {{!s32i}}").output();
    verify("", "", "// expected-error @-1 {{!s32i}}").output();
    verify("// expected-error @unknown {{!s32i}}", "", "").output();
    verify("", r"// expected-error-re {{!s{{\d+}}i}}", "").output();
    verify("// expected-note @above {{first}}\n// expected-error @below {{!s32i}}", "", "")
        .output();

    assert_has(&verify("", "", "").failure(1), "3:1: error: unexpected error: ");
    let wrong_line = verify("// expected-error {{!s32i}}", "", "").failure(1);
    assert_has(&wrong_line, "2:4: error: expected error \"!s32i\" was not produced");
    assert_has(&wrong_line, "unexpected error");
    verify("", "// expected-warning {{!s32i}}", "").failure(1);
    verify("", "// expected-error {{something else}}", "").failure(1);
    verify("// expected-error @below {{!s32i}}", "// expected-error {{!s32i}}", "").failure(1);
    verify("// expected-note {{first}}", "// expected-error {{!s32i}}", "").failure(1);
    assert_has(&verify("", "// expected-error-re {{{{(}}}}", "").failure(1), "regular expression");
    assert_has(&verify("", "// expected-error @near {{x}}", "").failure(1), "found `@near`");

    let unknown_op = "cir.func @f() {\n  \"my.op\"() : () -> () // MARK\n  cir.return\n}";
    circlet("check --verify-diagnostics", unknown_op).failure(1);
    circlet("check --verify-diagnostics", unknown_op.replace("MARK", "expected-warning {{my.op}}"))
        .output();
}

#[test]
fn a_report_is_for_one_target() {
    let module = |triple| format!("module attributes {{cir.triple = \"{triple}\"}} {{}}\n");
    for command in ["layout", "accesses"] {
        let run = circlet(command, module("x86_64-linux-gnu") + &module("i386-linux-gnu"));
        assert_has(&run.failure(1), "a report is for one target");
    }
}

#[test]
fn the_count_is_capped() {
    let text = many_functions(60, "%y");
    let errors = |args| circlet(args, &text).failure(1).matches("error[undefined-value]").count();
    assert_eq!(errors("check"), 50);
    assert_eq!(errors("check --max-errors 0"), 60);
    assert_has(&circlet("check --max-errors 2", &text).failure(1), "58 errors not shown");
}

#[test]
fn short_and_json_messages_are_one_line_each() {
    let short = circlet("check --message-format short", broken()).failure(1);
    assert!(short.starts_with("<stdin>:3:14: error: ") && short.lines().count() == 1, "{short}");

    let json = circlet("check --message-format json - gone.cir", broken()).failure(2);
    let lines: Vec<Value> = json.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let [error, unreadable] = &lines[..] else { panic!("{json}") };
    assert_eq!(error["code"], "undefined-value");
    assert_eq!(error["category"], "invalid");
    assert_eq!((&error["line"], &error["column"]), (&3.into(), &14.into()));
    assert_eq!(error["labels"][0]["offset"], broken().find("%y").unwrap());
    assert_eq!(unreadable["severity"], "error");
}

#[test]
fn colour_follows_the_flag_and_then_the_environment() {
    let folder = Folder::new();
    folder.write("bad.cir", broken());
    let is_coloured = |when, variables: &[&str]| {
        let mut command = folder.command(BINARY);
        command
            .args(["check", "bad.cir", "--color", when])
            .envs(variables.iter().map(|it| (it, "1")));
        Run::of(&mut command).failure(1).contains('\x1b')
    };
    assert!(!is_coloured("auto", &[]));
    assert!(is_coloured("auto", &["CLICOLOR_FORCE"]));
    assert!(!is_coloured("auto", &["CLICOLOR_FORCE", "NO_COLOR"]));
    assert!(is_coloured("always", &["NO_COLOR"]));
    assert!(!is_coloured("never", &["CLICOLOR_FORCE"]));
}

#[test]
fn other_kinds_of_file_are_named() {
    let utf16: Vec<u8> = TIDY.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let cases: [(&[u8], &str); 10] = [
        (b"; ModuleID = 'a.c'\ndefine i32 @main() {\n  ret i32 0\n}\n", "LLVM IR"),
        (b"define void @f() {\n  ret void\n}\n", "LLVM IR"),
        (b"// A program.\n#include <stdio.h>\nint main() {}\n", "C or C++ source"),
        (b"int main(void) {\n  return 0;\n}\n", "C or C++ source"),
        (b"ML\xEFR\x0d\x01", "MLIR bytecode"),
        (b"BC\xC0\xDE\x35\x14", "LLVM bitcode"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "a binary file"),
        (&utf16, "UTF-16"),
        (&[b"\xFF\xFE", &utf16[..]].concat(), "UTF-16"),
        (b"// caf\xE9\n", "the byte 0xE9"),
    ];
    for (bytes, what) in cases {
        let message = circlet("check --message-format short", bytes).failure(1);
        assert_has(&message, &format!("found {what}"));
        assert_eq!(message.lines().count(), 1, "{message}");
    }
}

#[cfg(unix)]
#[test]
fn a_file_of_4_gib_is_refused_unread() {
    let folder = Folder::new();
    File::create(folder.path("sparse.cir")).unwrap().set_len(1 << 32).unwrap();
    let run = folder.shell("ulimit -v 2000000; $circlet check sparse.cir");
    assert_has(&run.failure(1), "error[too-large]");
}

#[test]
fn every_command_has_an_example_and_a_completion() {
    let help = circlet("--help", "").output();
    let commands = help.split("Commands:\n").nth(1).unwrap().split("\n\n").next().unwrap();
    let names = commands.lines().filter(|line| !line.starts_with("   "));
    let script = circlet("completions bash", "").output();
    let manual = concat!(include_str!("../../spec/cli.md"), include_str!("../../spec/passes.md"));
    for name in names.filter_map(|line| line.split_whitespace().next()).filter(|it| *it != "help") {
        let help = circlet(&format!("{name} --help"), "").output();
        assert_has(help.split("Example").nth(1).unwrap(), &format!("circlet {name}"));
        assert_has(&script, name);
        for flag in help.split_whitespace().take_while(|word| !word.starts_with("Example")) {
            if flag.starts_with("--") && flag != "--help" {
                assert_has(manual, flag.trim_end_matches(']'));
            }
        }
    }
}

#[test]
fn inlining_warns_once_of_a_callee_that_it_had_to_leave() {
    let text = "cir.func always_inline @f() { cir.call @f() : () -> () cir.return }";
    for command in ["inline", "lower --inline"] {
        let run = circlet(command, text);
        assert_eq!(run.status, Some(0), "{}", run.stderr);
        assert_eq!(run.stderr.matches("warning[missed]").count(), 1, "{}", run.stderr);
        assert_has(&run.stdout, "call @f()");
    }
    circlet("lower", text).output();
}
