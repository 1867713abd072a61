//! Lowering prints a module in batches, and may keep the text in a spool. Neither shows in the text.

use std::io::{self, Cursor, Read, Seek, SeekFrom, Write};

use circlet::{Code, Emit, LowerOptions, Verified};

use crate::command::{Folder, assert_has};

const TYPES: &str = "!i = !cir.int<s, 32>\n!p = !cir.ptr<!i>\n!bytes = !cir.ptr<!cir.int<u, 8>>\n";

/// A function of this many loads and stores. A thousand are enough to end a batch.
fn filler(name: &str, accesses: usize) -> String {
    let step = |n| {
        format!(
            "  %v{n} = cir.load %p : !p, !i\n  %c{n} = cir.const #cir.int<{n}> : !i\n  \
             cir.store %c{n}, %p : !i, !p\n"
        )
    };
    let body: String = (0..accesses / 2).map(step).collect();
    format!("cir.func @{name}(%p: !p) {{\n{body}  cir.return\n}}\n")
}

fn verified(items: &[&str]) -> Verified {
    circlet::check(TYPES.to_owned() + &items.concat(), &Default::default()).unwrap()
}

fn lowered(items: &[&str], options: &LowerOptions) -> String {
    circlet::lower(&verified(items), options).unwrap().to_string()
}

fn line_with<'t>(text: &'t str, part: &str) -> &'t str {
    text.lines().find(|line| line.contains(part)).unwrap_or_else(|| panic!("no `{part}`"))
}

/// A spool that takes only so many bytes, and may not give them back.
struct Faulty {
    bytes: Cursor<Vec<u8>>,
    room: u64,
    is_readable: bool,
}

impl Write for Faulty {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        let room = (self.room - self.bytes.position()).min(text.len() as u64);
        self.bytes.write(&text[..room as usize])
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Read for Faulty {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.is_readable { self.bytes.read(buffer) } else { Err(io::Error::other("unreadable")) }
    }
}

impl Seek for Faulty {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.bytes.seek(to)
    }
}

#[test]
fn the_text_is_the_same_in_any_spool_and_on_any_threads() {
    let module = verified(&[&filler("a", 1000), &filler("long", 5000), &filler("b", 1000)]);
    for (emit, debug_info) in [(Emit::Dialect, false), (Emit::LlvmIr, true)] {
        let options = LowerOptions::default().with_emit(emit).with_debug_info(debug_info);
        let expected = circlet::lower(&module, &options).unwrap().to_string();
        assert!(expected.contains("tbaa") && !expected.contains('\u{1}'));
        for (threads, room) in [(1, u64::MAX), (3, u64::MAX), (2, 150_000)] {
            let spool = Faulty { bytes: Cursor::default(), room, is_readable: true };
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let spooled = || circlet::lower_spooled(&module, &options, spool).unwrap().to_string();
            assert!(pool.install(spooled) == expected, "{emit:?} on {threads} threads");
        }
    }
}

#[test]
fn a_long_function_defines_its_constants_first() {
    let text = lowered(&[&filler("long", 5000)], &LowerOptions::default());
    let body: Vec<_> = text.lines().skip_while(|it| !it.contains("llvm.func")).skip(1).collect();
    assert_eq!(body.iter().take_while(|it| it.contains("llvm.mlir.constant")).count(), 2500);
    assert_eq!(body.iter().filter(|it| it.contains("llvm.store")).count(), 2500);
}

#[test]
fn a_spool_that_cannot_be_read_is_an_error_of_writing() {
    let spool = Faulty { bytes: Cursor::default(), room: u64::MAX, is_readable: false };
    let text = circlet::lower_spooled(&verified(&[&filler("a", 2)]), &Default::default(), spool);
    assert!(text.unwrap().write_to(&mut Vec::new()).is_err());
}

#[test]
fn a_function_gets_what_a_call_in_a_later_batch_asks_of_it() {
    let caller =
        "cir.func @caller() {\n  cir.call @early() {returns_twice} : () -> ()\n  cir.return\n}";
    let items = ["cir.func private @early()\n", &filler("between", 2000), caller];
    assert_has(
        line_with(&lowered(&items, &Default::default()), "llvm.func @early"),
        "returns_twice",
    );
}

#[test]
fn only_calls_of_the_declared_type_name_a_runtime_function() {
    let thrower = |name: &str, ty: &str| {
        format!("cir.func @{name}() {{\n  %0 = cir.alloc.exception 4 -> {ty}\n  cir.return\n}}\n")
    };
    let other = "!cir.ptr<!i, target_address_space(1)>";
    let items = [&*thrower("first", "!p"), &filler("between", 2000), &thrower("second", other)];
    let text = lowered(&items, &Default::default());
    assert_eq!(text.matches("llvm.call @__cxa_allocate_exception").count(), 1);
    assert_has(line_with(&text, "-> !llvm.ptr<1>"), "llvm.call %c");
}

#[test]
fn any_character_may_stand_in_a_carried_location() {
    let function = "cir.func @f() {\n  cir.return loc(\"a\u{1}0g\":1:2)\n}";
    let text = lowered(&[function], &LowerOptions::default().with_locations(true));
    assert_has(&text, r#"llvm.return loc("a\010g":1:2)"#);
}

#[test]
fn a_location_that_mlir_could_not_read_is_carried_as_its_position() {
    let options = LowerOptions::default().with_locations(true);
    let carried = |location: &str| {
        let text = lowered(&[&format!("cir.func @f() {{ cir.return loc({location}) }}")], &options);
        line_with(&text, "llvm.return").trim().to_owned()
    };
    for metadata in [r#"<"a" : !i>"#, "// c\n<#cir.int<1> : !i>", r#"<"a", "b">"#, "\x0c"] {
        assert_eq!(carried(&format!(r#"fused{metadata}["f":1:2]"#)), r#"llvm.return loc("f":1:2)"#);
    }
    assert_has(&carried(r#"fused<"a\">">["f":1:2]"#), r#"fused<"a\">">"#);
}

#[test]
fn a_long_appending_global_stays_an_array() {
    let addresses = vec!["#cir.global_view<@g> : !p"; 600].join(", ");
    let globals = format!(
        "cir.global external @g = #cir.int<1> : !i
         cir.global appending @llvm.used = #cir.const_array<[{addresses}]> : !cir.array<!p x 600>"
    );
    let text = lowered(&[&globals], &Default::default());
    assert_has(line_with(&text, "@llvm.used"), ": !llvm.array<600 x ptr>");
}

#[test]
fn symbols_that_llvm_would_refuse_are_errors() {
    let unwinds = "{ cir.cleanup.scope { cir.call @z() : () -> () cir.yield }
        cleanup all { cir.call @z() : () -> () cir.yield } cir.return }";
    let alias = "cir.func private @a() alias(@z)";
    // Each with whether LLVM IR can say it.
    let cases = [
        ("cir.func private @f() global_ctor".to_owned(), true),
        (format!("{alias} global_dtor"), true),
        (format!("{alias} cir.func @f() personality(@a) {unwinds}"), true),
        (format!(r#"cir.func @f() personality(@"") {unwinds}"#), false),
        (r#"cir.global comdat("a\00") linkonce_odr @g = #cir.int<1> : !i"#.into(), false),
        (
            "cir.func @f() global_ctor { cir.return }
             cir.global appending @llvm.global_ctors = #cir.zero : !cir.array<!p x 0>"
                .into(),
            false,
        ),
    ];
    for (items, is_in_ir) in cases {
        let module = verified(&["cir.func @z() { cir.return }\n", &items]);
        let errors = circlet::lower(&module, &Default::default()).unwrap_err();
        assert_eq!(errors[0].code, Code::Unsupported, "{items}");
        let ir = circlet::lower(&module, &LowerOptions::default().with_emit(Emit::LlvmIr));
        assert_eq!(ir.is_ok(), is_in_ir, "{items}");
    }
}

#[test]
fn an_intrinsic_may_be_named_with_its_types() {
    let call = r#"%0 = cir.call_llvm_intrinsic "bswap.i32" %x : (!i) -> !i"#;
    let function = format!("cir.func @f(%x: !i) -> !i {{\n  {call}\n  cir.return %0 : !i\n}}");
    assert_has(&lowered(&[&function], &Default::default()), "llvm.call @llvm.bswap.i32(");
}

#[test]
fn a_declared_intrinsic_has_no_extended_argument() {
    let function = "cir.func private @llvm.ctlz.i32(!i, !cir.bool) -> !i
        cir.func @f(%x: !i) -> !i {
          %no = cir.const #cir.bool<false> : !cir.bool
          %0 = cir.call @llvm.ctlz.i32(%x, %no) : (!i, !cir.bool) -> !i
          cir.return %0 : !i
        }";
    let text = lowered(&[function], &Default::default());
    assert!(text.contains("@llvm.ctlz.i32(i32, i1)") && !text.contains("zeroext"), "{text}");
}

#[cfg(unix)]
#[test]
fn a_large_input_needs_no_temporary_folder_and_leaves_no_partial_result() {
    let (folder, padding) = (Folder::new(), format!("// {}\n", "x".repeat(2 << 20)));
    let good = [TYPES, &padding, &filler("a", 2000)].concat();
    folder.write("good.cir", &good);
    folder.write("bad.cir", good + "cir.func @llvm.own() {\n  cir.return\n}\n");
    let expected = folder.run("lower good.cir").output();
    assert_has(&expected, "llvm.func @a");
    assert!(folder.shell("TMPDIR=missing $circlet lower good.cir").output() == expected);
    assert!(folder.shell("ulimit -f 1; $circlet lower good.cir").output() == expected);
    assert_has(&folder.shell("ulimit -f 1; $circlet lower good.cir -o out").failure(2), "out");
    assert_eq!(folder.shell("ls -A").output(), "bad.cir\ngood.cir\n");
    assert_has(&folder.run("lower bad.cir").failure(1), "LLVM's own");
}
