//! The public API for reading and changing a module.

#[expect(dead_code, reason = "its `main` only reads a file")]
#[path = "../../examples/call_graph.rs"]
mod call_graph;

use circlet::words::{Linkage, Predicate};
use circlet::{
    At, CallGraph, Code, Dominance, Effects, Era, Mapping, Module, NewOp, OpRef, Opcode,
    PrintOptions, SymbolUses, Touch, key,
};

use crate::ops::find;
use crate::support::lowering::verified;
use crate::support::{fixtures, size_from_env};

const TEXT: &str = r#"!s32i = !cir.int<s, 32>
cir.global internal @table = #cir.global_view<@leaf> : !cir.ptr<!cir.func<(!s32i) -> !s32i>>
cir.func private @leaf(!s32i) -> !s32i
cir.func internal @pick(%a: !s32i, %p: !cir.ptr<!s32i>) -> !s32i {
  // Compare first.
  %b = cir.load %p : !cir.ptr<!s32i>, !s32i
  %less = cir.cmp(lt, %a, %b) : !s32i, !cir.bool
  cir.brcond %less ^left, ^join(%a : !s32i)
^left:
  %c = cir.call @leaf(%a) : (!s32i) -> !s32i
  %d = cir.call @leaf(%c) : (!s32i) -> !s32i
  cir.br ^join(%d : !s32i)
^join(%r: !s32i):
  cir.if %less {
    %e = cir.call @pick(%r, %p) : (!s32i, !cir.ptr<!s32i>) -> !s32i
  }
  cir.return %r : !s32i
}
"#;

fn module() -> Module {
    verified(TEXT).into_module()
}

fn text(module: &Module) -> String {
    circlet::print(module, &Default::default()).to_string()
}

#[test]
fn an_op_gives_its_meaning_whatever_its_spelling() {
    let module = module();
    assert!(module.era() <= Era::Llvm22);
    assert_eq!(find(&module, Opcode::Cmp).get(key::PREDICATE), Some(Predicate::Less));
    assert_eq!(module.symbol("pick").unwrap().get(key::LINKAGE), Some(Linkage::Internal));
    assert_eq!(module.symbol("leaf").unwrap().signature().unwrap().params.len(), 1);
    assert_eq!(find(&module, Opcode::Load).effects(), Effects::Memory(&[Touch::Reads("addr")]));

    let edge = find(&module, Opcode::Brcond).successors().nth(1).unwrap();
    let passed = edge.args().next().unwrap();
    assert_eq!(
        (edge.block().label(), passed.name(), passed.uses().len()),
        (Some("^join"), "%a", 3)
    );
    let implied = find(&module, Opcode::Yield);
    assert_eq!(implied.ancestors().map(OpRef::name).collect::<Vec<_>>(), ["cir.if", "cir.func"]);
}

#[test]
fn calls_symbol_uses_and_dominance() {
    let module = module();
    assert_eq!(call_graph::calls(&module), "pick -> leaf\npick -> pick\n");
    let (graph, leaf) = (CallGraph::new(&module), module.symbol("leaf").unwrap());
    assert!(graph.callers(leaf).eq(module.symbol("pick")));
    let users: Vec<_> = SymbolUses::new(&module).of("leaf").iter().map(|op| op.name()).collect();
    assert_eq!(users, ["cir.global", "cir.call", "cir.call"]);

    let [compare, call, branch, inner] =
        [Opcode::Cmp, Opcode::Call, Opcode::If, Opcode::Yield].map(|it| find(&module, it));
    let dominance = Dominance::new(compare.item());
    assert!(dominance.op_dominates(compare, call) && dominance.op_dominates(compare, inner));
    assert!(!dominance.op_dominates(call, inner) && !dominance.op_dominates(branch, inner));
    assert!(dominance.value_dominates(branch.block().unwrap().args().next().unwrap(), inner));
}

#[test]
fn what_is_not_changed_keeps_its_text() {
    let mut module = module();
    let (load, compare) = (find(&module, Opcode::Load), find(&module, Opcode::Cmp));
    let (item, loaded) = (load.item_id(), load.results().next().unwrap().id());
    let (load, compare) = (load.id(), compare.id());
    let mut editor = module.edit(item).unwrap();
    editor.set(load, key::IS_VOLATILE, true).unwrap();
    let double = NewOp::new(Opcode::Add).operands([loaded; 2]).with(key::NO_SIGNED_WRAP, true);
    let double = editor.at(At::After(load)).unwrap().insert_value(double).unwrap();
    editor.set_operand(compare, 1, double).unwrap();

    let expected = TEXT.replace("cir.load %p", "cir.load volatile %p").replace(
        "  %less = cir.cmp(lt, %a, %b)",
        "  %0 = cir.binop(add, %b, %b) nsw : !s32i\n  %less = cir.cmp(lt, %a, %0)",
    );
    assert_eq!(text(&module), expected);
    assert!(module == verified(&expected).into_module() && module != self::module());
}

#[test]
fn a_block_is_split_and_an_op_cloned_with_its_regions() {
    let mut module = module();
    let branch = find(&module, Opcode::If);
    let (item, block, branch) = (branch.item_id(), branch.block().unwrap().id(), branch.id());
    let mut editor = module.edit(item).unwrap();
    let rest = editor.split_block(branch).unwrap();
    let copy =
        editor.at(At::End(block)).unwrap().clone_op(branch, &mut Mapping::default()).unwrap();
    editor.insert(NewOp::new(Opcode::Br).successor(rest, [])).unwrap();
    assert!(editor.op(copy).unwrap().same_as(editor.op(branch).unwrap()));
    let printed = text(circlet::verify(module, &Default::default()).unwrap().module());
    assert_eq!(printed.matches("cir.call @pick").count(), 2, "{printed}");
    verified(&printed);
}

#[test]
fn misuse_is_an_error_at_once_or_from_verify() {
    let mut module = module();
    let [load, branch, inner, call] =
        [Opcode::Load, Opcode::If, Opcode::Yield, Opcode::Call].map(|it| find(&module, it).id());
    let item = find(&module, Opcode::Load).item_id();
    let mut editor = module.edit(item).unwrap();
    let refused = [
        editor.insert(NewOp::new(Opcode::Trap)).map(drop),
        editor.erase(load),
        editor.move_op(branch, At::Before(inner)),
        editor.erase(branch).and_then(|()| editor.erase(inner)),
        editor.at(At::Before(load)).unwrap().insert(NewOp::new(Opcode::Cast)).map(drop),
        editor.insert(NewOp::new(Opcode::Func)).map(drop),
    ];
    assert!(refused.iter().all(|it| it.as_ref().is_err_and(|it| it.code == Code::InvalidEdit)));

    editor.move_op(load, At::After(call)).unwrap();
    editor.set(call, key::IS_VOLATILE, true).unwrap();
    editor.at(At::Before(call)).unwrap().insert(NewOp::new(Opcode::Store)).unwrap();
    let errors = circlet::verify(module, &Default::default()).unwrap_err();
    for code in [Code::Dominance, Code::InvalidAttribute, Code::WrongCount] {
        assert!(errors.iter().any(|it| it.code == code), "no {code:?} in {errors}");
    }
}

#[test]
fn ops_and_values_can_be_shown() {
    let mut module = module();
    let (load, branch) = (find(&module, Opcode::Load), find(&module, Opcode::If));
    assert_eq!(load.to_string(), "%b = cir.load %p : !cir.ptr<!s32i>, !s32i");
    assert_eq!(format!("{:?}", load.results().next().unwrap()), "%b : !s32i");
    assert_eq!(branch.to_string().lines().count(), 3);
    assert_eq!(find(&module, Opcode::Yield).to_string(), "cir.yield");
    let edge = find(&module, Opcode::Br).successors().next().unwrap();
    assert_eq!(format!("{edge:?}"), "^join[%d : !s32i]");

    let (item, load) = (load.item_id(), load.id());
    let mut editor = module.edit(item).unwrap();
    editor.set(load, key::IS_VOLATILE, true).unwrap();
    assert!(editor.op(load).unwrap().to_string().starts_with("%b = cir.load volatile %p"));
}

#[test]
fn parsing_gives_what_it_could_read_with_the_errors() {
    let (module, errors) = circlet::parse_partial(TEXT.replace("@leaf(!s32i)", "@leaf(!s32i"));
    assert_eq!(errors.iter().map(|it| it.code).collect::<Vec<_>>(), [Code::Syntax]);
    assert!(module.items().filter_map(OpRef::symbol_name).eq(["table", "leaf", "pick"]));
    assert_eq!(module.items().filter(|item| !item.is_known()).count(), 1);
    assert!(circlet::verify(module, &Default::default()).is_err());
}

#[test]
fn a_partly_read_module_can_be_walked_shown_and_printed() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut broken = 0;
    for fixture in fixtures::valid() {
        for _ in 0..size_from_env("CIRCLET_EDITS", 6) {
            let mut words: Vec<_> = fixture.text.split_inclusive([' ', '\n']).collect();
            let [a, b] = [(); 2].map(|()| rng.usize(..words.len()));
            words[a] = if rng.bool() { words[b] } else { "}" };
            let (module, errors) = circlet::parse_partial(words.concat());
            broken += usize::from(errors.has_errors());
            for op in module.items().flat_map(OpRef::walk).filter(|op| op.regions().len() == 0) {
                assert!(!op.to_string().is_empty());
                assert!(op.all_operands().all(|it| it.uses().any(|used| used.op == op)));
            }
            CallGraph::new(&module);
            for generic in [false, true] {
                circlet::print(&module, &PrintOptions::default().with_generic(generic));
            }
        }
    }
    assert!(broken > 0);
}
