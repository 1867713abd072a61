//! Reading and building locations, and following them for ops that no text has.

use circlet::{At, Code, Emit, Location, Mapping, Module, NewOp, Opcode, key};

use crate::ops::find;
use crate::support::lowering::{verified, with_debug_info, with_locations};

const TEXT: &str = r#"#inner = loc("a.h":1:2)
cir.func private @leaf()
cir.func @f(%x: i32 loc("a.c":5:8)) {
  cir.call @leaf() : () -> () loc(#stack)
  cir.return
} loc("a.c":5:1)
#stack = loc(callsite(callsite("g"(#inner) at unknown) at fused<"why">[unknown, "a.c":6:3 to :9, #inner]))
"#;

#[test]
fn a_location_gives_its_frames_and_shows_as_one_chain() {
    let module = verified(TEXT).into_module();
    let location = find(&module, Opcode::Call).location();
    let frames = location.frames();
    let frames: Vec<_> =
        frames.iter().map(|it| (&*it.file, it.line, it.column, it.name.as_deref())).collect();
    assert_eq!(frames, [("a.h", 1, 2, Some("g")), ("a.c", 6, 3, None)]);
    assert_eq!(
        location.to_string(),
        r#"loc(callsite("g"("a.h":1:2) at callsite(unknown at fused<"why">[unknown, "a.c":6:3 to :9, "a.h":1:2])))"#
    );

    let ret = find(&module, Opcode::Return);
    assert!(ret.location().is_absent() && ret.location().frames().is_empty());
    let parameter = ret.block().unwrap().args().next().unwrap();
    assert_eq!(parameter.location().to_string(), r#"loc("a.c":5:8)"#);
}

#[test]
fn a_built_location_is_printed_and_read_again() {
    let mut module = verified(TEXT).into_module();
    let context = module.context();
    let (callee, caller) =
        (context.file_location("q\"\n.h", 7, 0), context.file_location("b.c", 8, 9));
    let both = context.call_site(callee, caller).unwrap();
    assert_eq!(context.call_site(callee, Location::default()).unwrap(), callee);
    let frames = context.location(both).frames();
    assert_eq!((&*frames[0].file, frames[1].line), ("q\"\n.h", 8));

    let ret = find(&module, Opcode::Return);
    let (item, ret) = (ret.item_id(), ret.id());
    module.edit(item).unwrap().set_location(ret, both).unwrap();
    let again = verified(&circlet::print(&module, &Default::default()).to_string());
    assert_eq!(find(again.module(), Opcode::Return).location().frames(), frames);
}

#[test]
fn a_call_stack_cannot_be_doubled_without_end() {
    let module = Module::default();
    let start = module.context().file_location("a.c", 1, 1);
    let doubled = (0..60).try_fold(start, |it, _| module.context().call_site(it, it));
    assert_eq!(doubled.unwrap_err().code, Code::TooDeep);
}

#[test]
fn ops_that_share_their_text_keep_their_own_locations() {
    let mut module = verified(TEXT).into_module();
    let (call, ret) = (find(&module, Opcode::Call), find(&module, Opcode::Return).id());
    let (item, call) = (call.item_id(), call.id());
    let mut editor = module.edit(item).unwrap();
    let copy = editor.at(At::Before(ret)).unwrap().clone_op(call, &mut Mapping::default()).unwrap();
    editor.set_location(copy, editor.context().file_location("a.c", 77, 7)).unwrap();
    editor.insert(NewOp::new(Opcode::Call).with(key::CALLEE, "leaf")).unwrap();

    let verified = circlet::verify(module, &Default::default()).unwrap();
    let dialect = circlet::lower(&verified, &with_locations(Emit::Dialect)).unwrap().to_string();
    let calls = dialect.lines().filter(|line| line.contains("llvm.call"));
    let locations: Vec<_> = calls.map(|line| line.split_once(" loc").unwrap().1).collect();
    // The built op has no location, so it is where the op that it was put beside is written.
    assert_eq!(locations, ["(#stack)", r#"("a.c":77:7)"#, r#"("input.cir":5:3)"#]);
    let ir = circlet::lower(&verified, &with_debug_info(Emit::LlvmIr)).unwrap().to_string();
    assert!(ir.contains("line: 77, column: 7") && ir.contains("line: 6, column: 3"), "{ir}");

    let mut module = verified.into_module();
    module.edit(item).unwrap().set(copy, key::CALLEE, "missing").unwrap();
    let errors = circlet::verify(module, &Default::default()).unwrap_err();
    assert_eq!(errors[0].notes, ["the op comes from a.c:77:7"]);
}
