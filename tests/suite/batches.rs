//! Lowering prints a module in batches, and may keep the text in a spool. Neither shows in the text.

use std::io::{self, Cursor, Read, Seek, SeekFrom, Write};

use circlet::{Emit, LowerOptions, Verified};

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
fn an_intrinsic_may_be_named_with_its_types() {
    let call = r#"%0 = cir.call_llvm_intrinsic "bswap.i32" %x : (!i) -> !i"#;
    let function = format!("cir.func @f(%x: !i) -> !i {{\n  {call}\n  cir.return %0 : !i\n}}");
    assert_has(&lowered(&[&function], &Default::default()), "llvm.call @llvm.bswap.i32(");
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
    assert_has(&folder.run("lower bad.cir").failure(1), "LLVM's own");
}
