//! Makes LLVM IR check each alignment that it claims. x86-64 forgives most false claims, so a
//! program that merely ran would seldom show one.

const CHECK: &str = r#"
define internal void @check_alignment(ptr %address, i64 %mask) {
  %bits = ptrtoint ptr %address to i64
  %rest = and i64 %bits, %mask
  %is_aligned = icmp eq i64 %rest, 0
  br i1 %is_aligned, label %fine, label %wrong
fine:
  ret void
wrong:
  call i64 @write(i32 2, ptr @false_alignment, i64 28)
  call void @exit(i32 1)
  unreachable
}
@false_alignment = private constant [28 x i8] c"an alignment claim was false"
declare i64 @write(i32, ptr, i64)
declare void @exit(i32)
"#;

/// The IR with a check before each load, store and call that claims an alignment. The IR is
/// circlet's own, in which every address operand is a name.
pub fn with_checks(ir: &str) -> String {
    let mut text = String::new();
    for line in ir.split_inclusive('\n') {
        if line.starts_with(' ') && line.contains("align ") && !line.contains("= alloca ") {
            for (address, align) in claims(line).into_iter().filter(|it| it.1 > 1) {
                text +=
                    &format!("  call void @check_alignment(ptr {address}, i64 {})\n", align - 1);
            }
        }
        text += line;
    }
    assert!(text.len() > ir.len(), "no claim was recognised");
    text + CHECK
}

/// From `ptr %p, align 4` on a load or store, and from `ptr align 4 %p` among arguments.
fn claims(line: &str) -> Vec<(&str, u64)> {
    let words: Vec<_> = line.split([' ', ',', ')', '\n']).filter(|it| !it.is_empty()).collect();
    let is_call = words.contains(&"call");
    let claim = |at: usize| {
        let address = match is_call {
            true => words[at..].iter().find(|it| it.starts_with(['%', '@'])).unwrap(),
            false => &words[at - 1],
        };
        (*address, words[at + 1].parse().unwrap())
    };
    (0..words.len()).filter(|at| words[*at] == "align").map(claim).collect()
}
