//! Whatever the library is asked to build, it refuses it or prints text that means the same.

use std::panic::{AssertUnwindSafe, catch_unwind};

use circlet::words::CaseKind;
use circlet::{
    At, Attr, AttrId, Code, Context, Diagnostic, Editor, Emit, Era, MAX_NESTING, Mapping, Module,
    NewOp, OpId, Opcode, PrintOptions, RecordBody, RecordKind, Sign, Signature, TypeId, ValueId,
    key,
};

use crate::support::lowering::options;

type Result<T = ()> = std::result::Result<T, Diagnostic>;

/// What is wrong with how a module is treated, unless `verify` refuses it.
fn fault_of(module: Module) -> Option<String> {
    let forms = [PrintOptions::default(), PrintOptions::default().with_generic(true)];
    let texts = forms.map(|form| circlet::print(&module, &form).to_string());
    let built = circlet::verify(module, &Default::default()).ok()?;
    let lower = |it| Some(circlet::lower(it, &options(Emit::LlvmIr)).ok()?.to_string());
    let lowered = lower(&built);
    texts.into_iter().find_map(|text| {
        let fault = match circlet::check(&*text, &Default::default()) {
            Err(errors) => errors.to_string(),
            Ok(read) if read.module() != built.module() => "it means something else".into(),
            Ok(read) => {
                let again = circlet::lower(&read, &options(Emit::LlvmIr)).ok();
                (again.map(|it| it.to_string()) != lowered).then(|| "it lowers otherwise".into())?
            }
        };
        Some(format!("{fault} in {}", text.replace('\n', " ")))
    })
}

#[derive(Default)]
struct Faults(Vec<String>);

impl Faults {
    fn attempt(&mut self, text: &str, case: &str, edit: impl FnOnce(&mut Module) -> Result) {
        let mut module = circlet::parse(text).unwrap();
        let run = AssertUnwindSafe(|| edit(&mut module).ok().and_then(|()| fault_of(module)));
        let fault = catch_unwind(run).unwrap_or_else(|_| Some("it panics".into()));
        self.0.extend(fault.map(|it| format!("{case}: {it}")));
    }

    #[track_caller]
    fn require_none(self) {
        assert!(self.0.is_empty(), "{}", self.0.join("\n"));
    }
}

const EMPTY: &str = "cir.func @f() { cir.return }";

/// An editor whose cursor is before the first op of `@f`, and that op.
fn at_start(module: &mut Module) -> Result<(Editor<'_>, OpId)> {
    let function = module.symbol("f").unwrap();
    let (item, first) = (function.item_id(), function.walk().next().unwrap().id());
    let mut editor = module.edit(item)?;
    editor.at(At::Before(first))?;
    Ok((editor, first))
}

const LEAVES: usize = 14;
const HOLDERS: usize = 6;

fn leaf(context: &Context, which: usize) -> Result<AttrId> {
    let one = context.int(1, TypeId::I64)?;
    match which {
        0 => context.structured("", &[("a", one)]),
        1 => context.structured("call", &[("", one)]),
        2 => context.structured("loc", &[("", one)]),
        3 => context.structured("cir", &[]),
        4 => context.make_attr(Attr::Symbol(context.name(""))),
        5 => context.dictionary(&[("", one), ("\"", AttrId::UNIT)]),
        6 => context.make_attr(Attr::Array([].into())),
        7 => Ok(context.string(b"\0\"\xff")),
        _ => context.keyword(["word", "i32", "f32", "index", "none", "loc"][which - 8]),
    }
}

fn holder(context: &Context, which: usize, part: AttrId) -> Result<AttrId> {
    match which {
        0 => Ok(part),
        1 => context.make_attr(Attr::Array([part].into())),
        2 => context.dictionary(&[("k", part)]),
        3 => context.structured("cir.loop_hint", &[("k", part)]),
        4 => holder(context, 3, holder(context, 1, part)?),
        _ => holder(context, 3, holder(context, 2, part)?),
    }
}

#[test]
fn attributes_in_any_place() {
    let mut faults = Faults::default();
    for (inner, outer) in (0..LEAVES).flat_map(|it| (0..HOLDERS).map(move |outer| (it, outer))) {
        let make =
            |module: &Module| holder(module.context(), outer, leaf(module.context(), inner)?);
        faults.attempt(EMPTY, "of a module", |it| it.set_attribute("a", Some(make(it)?)));
        faults.attempt(EMPTY, "unknown", |module| {
            let others = module.context().dictionary(&[("a", make(module)?)])?;
            let (mut editor, op) = at_start(module)?;
            editor.set(op, key::OTHER_ATTRIBUTES, others)
        });
        faults.attempt(EMPTY, "known", |module| {
            let value = make(module)?;
            let (mut editor, _) = at_start(module)?;
            editor.set(editor.root().id(), key::MODULAR_FORMAT, value)
        });
    }
    for rest in [key::OTHER_ATTRIBUTES, key::OTHER_PROPERTIES] {
        for name in ["", "empty", "implicit", "ast", "novel"] {
            faults.attempt(EMPTY, "the rest", |module| {
                let others = match name {
                    "" => module.context().bool(true),
                    "empty" => module.context().dictionary(&[])?,
                    _ => module.context().dictionary(&[(name, AttrId::UNIT)])?,
                };
                let (mut editor, op) = at_start(module)?;
                editor.set(op, rest, others)
            });
        }
    }
    faults.require_none();
}

#[test]
fn unknown_ops() {
    let mut faults = Faults::default();
    let names = ["", "x", "my.op", "a \"b\"\n", "\0", "cir.trap", "cir.binop", "builtin.module"];
    for name in names.map(Some).into_iter().chain([None]) {
        let plain = NewOp::new(Opcode::Unknown);
        let plain = name.into_iter().fold(plain, |op, name| op.with(key::OP_NAME, name));
        let more = [plain.clone().with(key::ALIGNMENT, 8), plain.clone().with(key::SYM_NAME, "g")];
        let signed = plain.clone().signature(Signature::new(&[], TypeId::VOID));
        for op in more.into_iter().chain([signed, plain]) {
            faults.attempt(EMPTY, "an op", |it| at_start(it)?.0.insert(op.clone()).map(drop));
            faults.attempt(EMPTY, "an item", |it| it.add(op).map(drop));
        }
    }
    faults.require_none();
}

#[test]
fn odd_names() {
    let mut faults = Faults::default();
    for name in ["", "\"", "\\", "\0", "a b\n", "é", "0", "a::@b", "llvm.x", "// x", "\u{1}a"] {
        faults.attempt(EMPTY, "a module", |it| it.set_name(Some(name)));
        faults.attempt(EMPTY, "a function", |module| {
            let (mut editor, _) = at_start(module)?;
            editor.insert(NewOp::new(Opcode::Call).with(key::CALLEE, name))?;
            editor.set(editor.root().id(), key::SYM_NAME, name)?;
            assert!(module.symbol("f").is_none() && module.symbol(name).is_some());
            Ok(())
        });
        faults.attempt(EMPTY, "a record", |module| {
            let record = module.declare_record(RecordKind::Struct, name)?;
            let link = module.context().pointer_to(record)?;
            module.set_record_body(record, RecordBody::new(&[link], module.era()))?;
            let global = NewOp::new(Opcode::Global).with(key::SYM_NAME, name);
            module.add(global.with(key::INITIAL_VALUE, module.context().zero(record)?)).map(drop)
        });
        faults.attempt(EMPTY, "a label and a variable", |module| {
            let (mut editor, _) = at_start(module)?;
            editor.insert(NewOp::new(Opcode::Label).with(key::LABEL, name))?;
            let pointer = editor.context().pointer_to(TypeId::U8)?;
            editor.insert(NewOp::new(Opcode::Alloca).with(key::NAME, name).results([pointer]))?;
            Ok(())
        });
    }
    faults.require_none();
}

#[test]
fn records_and_globals_that_change_under_their_uses() {
    let text = r#"!u8i = !cir.int<u, 8>
!S = !cir.struct<"S", !u8i, !u8i>
cir.global external @s = #cir.const_record<{#cir.int<1> : !u8i, #cir.int<2> : !u8i}> : !S
cir.global external @p = #cir.global_view<@s, [1 : i32]> : !cir.ptr<!u8i>
cir.func @f(%s: !cir.ptr<!S>) {
  %0 = cir.get_member %s[1] {name = "b"} : !cir.ptr<!S> -> !cir.ptr<!u8i>
  %1 = cir.load %0 : !cir.ptr<!u8i>, !u8i
  cir.return
}"#;
    let mut faults = Faults::default();
    for (erased, body) in (0..8).flat_map(|erased| (0..5).map(move |body| (erased, body))) {
        faults.attempt(text, "a body", |module| {
            let record = module.find_record("S").unwrap().ty().id();
            let (byte, array) = (TypeId::U8, module.context().array_of(record, 0)?);
            let bodies = [&[][..], &[byte], &[byte, record], &[byte, array], &[byte; 3]];
            module.set_record_body(record, RecordBody::new(bodies[body], module.era()))?;
            let items: Vec<_> = module.items().map(|it| it.item_id()).collect();
            (0..3).filter(|it| erased >> it & 1 == 1).try_for_each(|it| module.erase(items[it]))
        });
    }
    faults.require_none();
}

#[test]
fn a_fallthrough_that_leaves_its_case() {
    let mut faults = Faults::default();
    for written in ["cir.yield fallthrough", r#""cir.yield"() <{fallthrough}> : () -> ()"#] {
        let text = format!(
            "cir.func @f(%x: !cir.int<s, 32>) {{
              cir.switch (%x : !cir.int<s, 32>) [ case (default) {{\n{written}\n}} ]
              cir.return
            }}"
        );
        faults.attempt(&text, written, |module| {
            let (mut editor, end) = at_start(module)?;
            let scope = structured(&mut editor, NewOp::new(Opcode::Scope), &[&[]])?;
            editor.insert(NewOp::new(Opcode::Yield))?;
            let region = editor.op(scope)?.regions().next().unwrap();
            editor.move_op(end, At::End(region.entry().unwrap().id()))
        });
    }
    faults.require_none();
}

#[test]
fn locations_of_another_module() {
    let mut faults = Faults::default();
    for indent in [0, 5, 100] {
        let text = " ".repeat(indent) + r#"cir.func @g() { cir.return loc("a":1:2) }"#;
        let other = circlet::parse(text).unwrap();
        let location = other.symbol("g").unwrap().walk().next().unwrap().location().id();
        let own = "cir.func @f() { cir.return } // ééééééééééééééééééééé";
        faults.attempt(own, "set", |module| {
            let (mut editor, op) = at_start(module)?;
            editor.set_location(op, location)
        });
        faults.attempt(own, "built", |module| {
            let label = NewOp::new(Opcode::Label).with(key::LABEL, "a");
            at_start(module)?.0.located_at(location).insert(label).map(drop)
        });
    }
    faults.require_none();
}

#[test]
fn regions_that_nest_too_deeply() {
    let mut faults = Faults::default();
    for depth in MAX_NESTING - 3..MAX_NESTING + 2 {
        faults.attempt(EMPTY, "scopes", |module| {
            let (mut editor, _) = at_start(module)?;
            (0..depth).try_for_each(|_| {
                let end = [NewOp::new(Opcode::Yield)];
                let scope = structured(&mut editor, NewOp::new(Opcode::Scope), &[&end])?;
                let inner = editor.op(scope)?.walk().next().unwrap().id();
                editor.at(At::Before(inner)).map(drop)
            })
        });
    }
    faults.require_none();
}

/// Gives each region of a new op one block with these ops, and leaves the cursor after that op.
fn structured(editor: &mut Editor<'_>, op: NewOp, regions: &[&[NewOp]]) -> Result<OpId> {
    let op = editor.insert(op.regions(regions.len()))?;
    let ids: Vec<_> = editor.op(op)?.regions().map(|it| it.id()).collect();
    for (region, ops) in ids.into_iter().zip(regions) {
        let block = editor.add_block(region, &[])?;
        editor.at(At::End(block))?;
        ops.iter().try_for_each(|it| editor.insert(it.clone()).map(drop))?;
    }
    editor.at(At::After(op))?;
    Ok(op)
}

/// A function that takes and gives a struct, with loops, a switch and a `try`.
fn program(era: Era) -> Result<Module> {
    let mut module = Module::new(era);
    let int = module.context().int_type(32, Sign::Signed)?;
    let record = module.declare_record(RecordKind::Struct, "S")?;
    module.set_record_body(record, RecordBody::new(&[int, TypeId::F64, TypeId::F64], era))?;
    let params = [record, int, TypeId::BOOL];
    let function = NewOp::new(Opcode::Func).with(key::SYM_NAME, "f");
    let function = module.add(function.signature(Signature::new(&params, record)))?;
    let editor = &mut module.edit(function)?;
    let (context, body) = (editor.context(), editor.root().regions().next().unwrap().id());
    let entry = editor.add_block(body, &params)?;
    let args: Vec<ValueId> = editor.block(entry)?.args().map(|it| it.id()).collect();
    editor.at(At::End(entry))?;

    let op = NewOp::new;
    let call = op(Opcode::Call).with(key::CALLEE, "f").operands(args.clone()).results([record]);
    let (test, end) = ([op(Opcode::Condition).operands([args[2]])], [op(Opcode::Yield)]);
    structured(editor, op(Opcode::While), &[&test, &[op(Opcode::Break)]])?;
    structured(editor, op(Opcode::Do), &[&[op(Opcode::Continue)], &test])?;
    structured(editor, op(Opcode::For), &[&test, &[call.clone(), op(Opcode::Yield)], &end])?;

    let switch = structured(editor, op(Opcode::Switch).operands([args[1]]), &[&end])?;
    let last = editor.op(switch)?.walk().next().unwrap().id();
    editor.at(At::Before(last))?;
    let case = op(Opcode::Case).with(key::CASE_KIND, CaseKind::Equal);
    structured(editor, case.with(key::VALUES, &[context.int(1, int)?]), &[&end])?;
    let default = op(Opcode::Case).with(key::CASE_KIND, CaseKind::Default);
    structured(editor, default.with(key::VALUES, &[]), &[&[op(Opcode::Break)]])?;
    editor.at(At::After(switch))?;

    let attempt = op(Opcode::Try).with(key::HANDLER_TYPES, &[context.keyword("all")?]);
    structured(editor, attempt, &[&[call, op(Opcode::Yield)], &end])?;
    editor.insert(op(Opcode::Return).operands([args[0]]))?;
    Ok(module)
}

#[test]
fn control_flow_is_built_in_each_era() {
    for era in Era::ALL {
        let module = program(era).unwrap();
        let verified = circlet::verify(module.clone(), &Default::default()).unwrap();
        circlet::lower(&verified, &options(Emit::LlvmIr)).unwrap();
        assert_eq!(fault_of(module), None, "{era:?}");
    }
}

const VALUES: &str = r#"!s = !cir.int<s, 32>
    cir.func private @g()
    cir.func @f(%x: !s, %y: !cir.double) -> !s {
      %sum = cir.fadd %y, %y : !cir.double
      cir.try { cir.call @g() : () -> () cir.yield }
      unwind (%token: !cir.eh_token) { cir.resume %token : !cir.eh_token }
      %outer = cir.scope { %inner = cir.mul %x, %x : !s  cir.yield %inner : !s } : !s
      cir.return %outer : !s
    }"#;

/// [`VALUES`] after an edit of `@f`, which is given the first op with this opcode.
fn edited(opcode: Opcode, edit: impl FnOnce(&mut Editor<'_>, OpId)) -> Module {
    let mut module = circlet::parse(VALUES).unwrap();
    let mut editor = module.edit(module.symbol("f").unwrap().item_id()).unwrap();
    let op = editor.root().walk().find(|op| op.is(opcode)).unwrap().id();
    edit(&mut editor, op);
    module
}

#[test]
fn a_wrap_flag_on_floats_and_a_carried_attribute_are_refused() {
    let flagged = edited(Opcode::FAdd, |it, op| it.set(op, key::NO_SIGNED_WRAP, true).unwrap());
    let mut carrying = Module::new(Era::Latest);
    carrying.set_attribute("circlet.era", Some(carrying.context().string("2023"))).unwrap();
    for module in [flagged, carrying] {
        let errors = circlet::verify(module, &Default::default()).unwrap_err();
        assert_eq!(errors[0].code, Code::InvalidAttribute);
    }
}

#[test]
fn replacing_an_op_by_its_own_value_changes_nothing() {
    let module = edited(Opcode::Mul, |editor, inner| {
        let inner = editor.op(inner).unwrap();
        let (value, scope) = (inner.results().next().unwrap().id(), inner.parent().unwrap().id());
        assert_eq!(editor.replace_op(scope, &[value]).unwrap_err().code, Code::InvalidEdit);
    });
    assert!(module == circlet::parse(VALUES).unwrap());
}

#[test]
fn each_copy_has_its_own_arguments_whatever_the_mapping_holds() {
    let module = edited(Opcode::Try, |editor, op| {
        let (snapshot, mut mapping) = (editor.snapshot(), Mapping::default());
        let original = snapshot.root(editor.context()).walk().find(|it| it.id() == op).unwrap();
        for _ in 0..2 {
            editor.at(At::Before(op)).unwrap().copy_op(original, &mut mapping).unwrap();
        }
    });
    circlet::verify(module, &Default::default()).unwrap();
}

#[test]
fn an_op_that_lacks_an_operand_is_neither_folded_nor_reported_on() {
    edited(Opcode::Mul, |editor, op| {
        editor.set_operands(op, &[]).unwrap();
        assert_eq!(editor.op(op).unwrap().fold(), None);
    });
    let foreign = r#"func.func @f() { %v = "cir.load"() : () -> !cir.bool  func.return }"#;
    let errors = circlet::check(foreign, &Default::default()).unwrap_err();
    assert!(errors.iter().any(|it| it.code == Code::WrongCount), "{errors}");
}
