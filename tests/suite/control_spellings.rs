//! The older spellings of control flow and exceptions mean the same as the later ones.

use circlet::{Module, Opcode, PrintOptions};

const PRELUDE: &str = "!s32i = !cir.int<s, 32>
!u8i = !cir.int<u, 8>
#int = #cir.global_view<@int> : !cir.ptr<!u8i>
cir.global \"private\" external @int : !cir.ptr<!u8i>
cir.func private @work()
";
const WORK: &str = "cir.call @work() : () -> ()";
const TOKEN: &str = "%t = cir.eh.initiate : !cir.eh_token\n";
const TEST: &str = "{ cir.brcond %c ^run, ^leave\n^run: cir.yield continue\n^leave: cir.yield }";

fn text(body: &str) -> String {
    let header = "cir.func @f(%c: !cir.bool, %n: !u8i)";
    format!("{PRELUDE}{header} {{\n{body}\ncir.return\n}}\n").replace("WORK", &format!("{WORK}\n"))
}

fn checked(text: String) -> Module {
    let module = circlet::parse(text).unwrap();
    circlet::verify(module, &Default::default()).unwrap().into_module()
}

fn tokens(text: &str) -> String {
    text.split_whitespace().collect()
}

/// Also that `old` is printed as it was written, and that its generic form means the same.
#[track_caller]
fn assert_means(old: &str, new: &str) {
    let (module, expected) = (checked(text(old)), checked(text(new)));
    let mut options = PrintOptions::default();
    let printed = circlet::print(&module, &options).to_string();
    assert!(tokens(&printed).contains(&tokens(&old.replace("WORK", WORK))), "{printed}");
    options.generic = true;
    let generic = circlet::print(&module, &options).to_string();
    assert!(module.first_difference(&expected).is_none(), "{generic}");
    assert!(checked(generic.clone()).first_difference(&expected).is_none(), "{generic}");
}

#[test]
fn the_loop_of_2023_is_one_of_the_later_three() {
    let old =
        |kind, step| format!("cir.loop {kind}(cond : {TEST}, step : {{ {step} }}) {{ WORK }}");
    let stepping = "cir.for : cond { cir.condition(%c) } body { WORK } step { WORK }";
    assert_means(&old("while", "cir.yield"), "cir.while { cir.condition(%c) } do { WORK }");
    assert_means(&old("dowhile", "cir.yield"), "cir.do { WORK } while { cir.condition(%c) }");
    assert_means(&old("for", "WORK cir.yield continue"), stepping);
    assert_means(&old("while", "WORK"), stepping);
    assert_means(
        &old("dowhile", "WORK"),
        "cir.do { WORK } while { cir.scope { WORK }\ncir.condition(%c) }",
    );
}

#[test]
fn any_test_of_2023_ends_in_a_condition() {
    for (test, outcome) in
        [("WORK cir.yield continue", true), ("WORK cir.yield", false), ("WORK", false)]
    {
        assert_means(
            &format!("cir.loop while(cond : {{ {test} }}, step : {{ }}) {{ WORK }}"),
            &format!(
                "cir.while {{ WORK %0 = cir.const #cir.bool<{outcome}> : !cir.bool
                cir.condition(%0) }} do {{ WORK }}"
            ),
        );
    }
}

#[test]
fn a_continue_deep_in_a_test_of_2023_runs_the_body() {
    let old = "cir.loop while(cond : { cir.if %c { cir.yield continue }\ncir.yield }, step : { }) { WORK }";
    let verified = circlet::verify(checked(text(old)), &Default::default()).unwrap();
    let lowered = circlet::lower(&verified, &Default::default()).unwrap().to_string();
    assert!(lowered.contains("call @work"), "{lowered}");
    let printed = circlet::print(&verified.into_module(), &Default::default()).to_string();
    assert!(tokens(&printed).contains(&tokens(&old.replace("WORK", WORK))), "{printed}");
}

#[test]
fn the_switch_of_2023_has_case_ops_with_typed_values() {
    let new = "cir.switch(%n : !u8i) {
        cir.case(anyof, [#cir.int<1> : !u8i, #cir.int<255> : !u8i]) { WORK cir.yield }
        cir.case(default, []) { cir.break }
        cir.yield
    }";
    let listed = "cir.switch (%n : !u8i) [
        case (anyof, [1, -1] : !u8i) { WORK cir.yield fallthrough },
        case (default) { cir.yield break }
    ]";
    assert_means(listed, new);
    let generic = r#""cir.switch"(%n) <{cases = ["anyof", 1, -1, "default"]}> ({
        WORK "cir.yield"() <{fallthrough}> : () -> ()
    }, { cir.break }) : (!u8i) -> ()"#;
    assert_means(generic, new);
}

#[test]
fn the_generic_loop_of_2023_is_read() {
    assert_means(
        &format!(r#""cir.loop"() <{{kind = "while"}}> ({TEST}, {{ WORK }}, {{ }}) : () -> ()"#),
        "cir.while { cir.condition(%c) } do { WORK }",
    );
}

#[test]
fn an_empty_cleanup_is_none() {
    let body = "{ cir.yield %n : !u8i }";
    assert_means(
        &format!("%0 = \"cir.scope\"() ({body}, {{ }}) : () -> !u8i\n%1 = cir.not %0 : !u8i"),
        &format!("%0 = cir.scope {body} : !u8i\n%1 = cir.not %0 : !u8i"),
    );
}

#[test]
fn handlers_have_one_form() {
    assert_means(
        "cir.try { WORK } catch [type #int { WORK }, type #cir.all { WORK }]",
        "cir.try { WORK } catch [type #int] { WORK } catch all { WORK }",
    );
    let blocks = "\n^typed: cir.return\n^rest:";
    assert_means(
        &format!(
            r#"{TOKEN}"cir.eh.dispatch"(%t)[^rest, ^typed] <{{catch_types = [#int], default_is_catch_all}}>
            : (!cir.eh_token) -> (){blocks}"#
        ),
        &format!(
            "{TOKEN}cir.eh.dispatch %t : !cir.eh_token [catch(#int) : ^typed, catch_all : ^rest]{blocks}"
        ),
    );
}

#[test]
fn a_landing_pad_that_says_nothing_catches_everything() {
    let pad = "%0, %1 = cir.eh.inflight_exception";
    assert_means(pad, &format!("{pad} catch_all"));
}

#[test]
fn an_address_point_is_two_numbers() {
    let point = |numbers| format!("%0 = cir.vtable.address_point(@int, {numbers}) : !cir.vptr");
    assert_means(
        &point("vtable_index = 0, address_point_index = 2"),
        &point("address_point = <index = 0, offset = 2>"),
    );
}

#[test]
fn a_label_can_be_erased_with_the_op_that_took_its_address() {
    let mut module = checked(text(
        "%0 = cir.block_address <@f, \"out\"> : !cir.ptr<!cir.void>\ncir.br ^out\n^out: cir.label \"out\"",
    ));
    let function = module.items().last().unwrap();
    let ops = function.walk().filter(|op| op.is(Opcode::BlockAddress) || op.is(Opcode::Label));
    let (item, ops): (_, Vec<_>) = (function.item_id(), ops.map(|op| op.id()).collect());
    let mut editor = module.edit(item).unwrap();
    ops.into_iter().for_each(|op| editor.erase(op).unwrap());
    let verified = circlet::verify(module, &Default::default()).unwrap();
    circlet::lower(&verified, &Default::default()).unwrap();
}

#[test]
fn blocks_that_only_a_label_leads_to_may_stand_in_any_order() {
    let module = checked(text(
        "cir.goto \"in\"
        ^use: %sum = cir.binop(add, %made, %made) : !cir.int<s, 32>
        cir.br ^make
        ^make: cir.label \"in\"
        %one = cir.const #cir.int<1> : !cir.int<s, 32>
        %made = cir.binop(add, %one, %one) : !cir.int<s, 32>
        cir.br ^use
        ^end:",
    ));
    let verified = circlet::verify(module, &Default::default()).unwrap();
    circlet::lower(&verified, &Default::default()).unwrap();
}
