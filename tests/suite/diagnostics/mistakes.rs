//! Each of a newcomer's mistakes gets one diagnostic, which says what to do.

use circlet::ide::Document;
use circlet::{Code, Diagnostic};

use crate::command::assert_has;

const PROGRAM: &str = include_str!("../../fixtures/mistakes/program.cir");
const MISTAKES: &str = include_str!("../../fixtures/mistakes/mistakes.txt");

fn diagnostics(text: &str) -> Vec<Diagnostic> {
    Document::new(text, &Default::default()).diagnostics().collect()
}

fn advice(found: &Diagnostic) -> String {
    found.help.iter().chain(&found.notes).cloned().collect::<Vec<_>>().join("\n")
}

fn fixed(text: &str, found: &Diagnostic) -> Option<String> {
    let edit = Document::new(text, &Default::default()).fix(found)?;
    let mut text = text.to_owned();
    text.replace_range(edit.span.range(), &edit.text);
    Some(text)
}

#[test]
fn each_mistake_says_what_to_do_and_its_fix_mends_it() {
    assert_eq!(diagnostics(PROGRAM), []);
    let mut failures = String::new();
    for mistake in MISTAKES.replace('\r', "").split("\n\n").skip(1) {
        let lines: Vec<_> = mistake.lines().map(|it| it.split_at(2)).collect();
        let [(_, right), (_, wrong), (mark, wanted)] = lines[..] else { panic!("{mistake}") };
        let text = PROGRAM.replacen(right, wrong, 1);
        let found = diagnostics(&text);
        let is_mended = |it| fixed(&text, it).is_some_and(|text| diagnostics(&text).is_empty());
        if !matches!(&found[..], [it] if advice(it).contains(wanted) && (mark == "= " || is_mended(it)))
        {
            failures += &format!("{wrong}: {found:?}\n");
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

#[test]
fn advice_is_in_the_era_of_the_file() {
    let said = |op: &str| {
        let text = format!(
            "!s32i = !cir.int<s, 32> cir.func @f(%x: !s32i) {{ \
             %0 = cir.binop(add, %x, %x) : !s32i {op} cir.return }}"
        );
        advice(&diagnostics(&text)[0])
    };
    assert_has(&said("%1 = cir.cmp(lt, %x) : !s32i"), "cir.cmp(PREDICATE, %lhs, %rhs)");
    assert_has(&said("%1 = cir.mod %x, %x : !s32i"), "cir.binop(rem, %lhs, %rhs)");
    let one_kind = said("%1 = cir.binop(mul, %x) : !s32i");
    assert!(one_kind.contains("(mul, %lhs") && !one_kind.contains("add"), "{one_kind}");
}

#[test]
fn a_suggestion_fits_the_types() {
    let said = |right, wrong| advice(&diagnostics(&PROGRAM.replacen(right, wrong, 1))[0]);
    assert_has(&said("cir.fmul", "cir.mod"), "`cir.frem`");
    assert_has(&said("cir.fmul", "cir.mmul"), "`cir.fmul`");
    assert_has(&said("cir.add", "cir.mmul"), "`cir.mul`");
    assert_has(&said("%scale, %half", "%scalo, %half"), "`%scale`");
    assert_eq!(said("%value, %one", "%value, %scalo"), "");
}

#[test]
fn only_a_member_that_can_have_one_name_is_held_to_it() {
    let codes = |record: &str, uses: &str| {
        let access = |name| {
            format!(
                "%{name} = cir.get_member %p[0] {{name = \"{name}\"}} : !cir.ptr<!R> -> !cir.ptr<!u8i>"
            )
        };
        let function = |name| {
            format!(
                "cir.func @{name}(%p: !cir.ptr<!R>) {{ {} {} cir.return }}",
                access(name),
                uses.replace('$', name)
            )
        };
        let text =
            format!("!u8i = !cir.int<u, 8> !R = {record} {} {}", function("a"), function("b"));
        diagnostics(&text).iter().map(|it| it.code).collect::<Vec<_>>()
    };
    let plain = "!cir.record<struct \"R\" {!u8i}>";
    assert_eq!(codes(plain, ""), [Code::MemberName]);
    assert_eq!(codes("!cir.record<union \"R\" {!u8i}>", ""), []);
    assert_eq!(codes("!cir.record<struct {!u8i}>", ""), []);
    let bits = "%v = cir.get_bitfield(#cir.bitfield_info<name = \"$\", storage_type = !u8i, size = 1, \
                offset = 0, is_signed = false>, %$ : !cir.ptr<!u8i>) -> !u8i";
    assert_eq!(codes(plain, bits), []);
}
