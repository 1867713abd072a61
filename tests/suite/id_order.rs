//! Threads add types and attributes in any order, so no output may follow their ids.

use circlet::{
    AttrId, Constant, Context, Emit, Module, NewOp, Opcode, PrintOptions, RecordBody, RecordKind,
    Sign, Signature, TypeId, key,
};

use crate::support::lowering::options;

/// All that the library can say of a module.
fn outputs(module: Module) -> String {
    let forms = [PrintOptions::default(), PrintOptions::default().with_self_refs(true)];
    let mut all: String = forms.iter().map(|it| circlet::print(&module, it).to_string()).collect();
    match circlet::verify(module, &Default::default()) {
        Ok(verified) => [Emit::LlvmIr, Emit::default()].into_iter().for_each(|emit| {
            all += &circlet::lower(&verified, &options(emit)).unwrap().to_string();
        }),
        Err(errors) => all += &errors.to_string(),
    }
    all
}

/// Makes two things in either order, then the same edit with them, and gives the outputs.
fn in_both_orders<T>(
    text: &str,
    make: impl Fn(&Context, usize) -> T,
    edit: impl Fn(&mut Module, [T; 2]),
) -> String {
    let [one, other] = [0, 1].map(|first| {
        let mut module = circlet::parse(text).unwrap();
        make(module.context(), first);
        let made = [0, 1].map(|which| make(module.context(), which));
        edit(&mut module, made);
        outputs(module)
    });
    assert_eq!(one, other);
    one
}

fn add_globals(module: &mut Module, values: [AttrId; 2]) {
    for (name, value) in ["a", "b"].into_iter().zip(values) {
        let global = NewOp::new(Opcode::Global).with(key::SYM_NAME, name);
        module.add(global.with(key::INITIAL_VALUE, value)).unwrap();
    }
}

const STORES: &str = "cir.func @f(%p: !cir.ptr<!cir.bool>, %x: !cir.bool) {
  cir.store %x, %p : !cir.bool, !cir.ptr<!cir.bool>
  cir.store %x, %p : !cir.bool, !cir.ptr<!cir.bool>
  cir.return
}";

#[test]
fn derived_tags() {
    let make =
        |context: &Context, which: usize| context.int_type([16, 128][which], Sign::Signed).unwrap();
    let text = in_both_orders(STORES, make, |module, types| {
        let function = module.symbol("f").unwrap();
        let (item, first) = (function.item_id(), function.walk().next().unwrap().id());
        let mut editor = module.edit(item).unwrap();
        editor.at(circlet::At::Before(first)).unwrap();
        for ty in types {
            let variable = NewOp::new(Opcode::Alloca).with(key::NAME, "v");
            let variable = variable.results([editor.context().pointer_to(ty).unwrap()]);
            let variable = editor.insert_value(variable).unwrap();
            editor.insert(NewOp::new(Opcode::Load).operands([variable])).unwrap();
        }
    });
    assert!(text.contains("!\"short\"") && text.contains("!\"__int128\""), "{text}");
}

#[test]
fn stated_tags() {
    let make = |context: &Context, which: usize| {
        context.structured("cir.tbaa_scalar", &[("id", context.string(["x", "y"][which]))]).unwrap()
    };
    let text = in_both_orders(STORES, make, |module, tags| {
        let function = module.symbol("f").unwrap();
        let (item, ops) = (function.item_id(), Vec::from_iter(function.walk().map(|it| it.id())));
        for (op, tag) in ops.into_iter().zip(tags) {
            module.edit(item).unwrap().set(op, key::TBAA, tag).unwrap();
        }
    });
    assert!(text.contains("!\"x\"") && text.contains("!\"y\""), "{text}");
}

#[test]
fn aliases_of_large_types() {
    let make = |context: &Context, which: usize| {
        let signature = Signature::new(&[[TypeId::U8, TypeId::U32][which]; 60], TypeId::VOID);
        context
            .null(context.pointer_to(context.function_type(signature).unwrap()).unwrap())
            .unwrap()
    };
    assert!(in_both_orders("", make, add_globals).contains("!type_1 = "));
}

#[test]
fn errors_about_types() {
    let make = |context: &Context, which: usize| {
        context.zero(context.array_of(TypeId::U32, (1 << 62) + which as u64).unwrap()).unwrap()
    };
    assert!(in_both_orders("", make, add_globals).contains("too large"));
}

#[test]
fn records_that_are_reached_through_new_types() {
    let [one, other] = [0, 1].map(|first| {
        let mut module = Module::default();
        let mut declare = |name| module.declare_record(RecordKind::Struct, name).unwrap();
        let [a, b] = ["A", "B"].map(&mut declare);
        module.context().pointer_to([a, b][first]).unwrap();
        for (record, to) in [(a, b), (b, a)] {
            let body = RecordBody::new(&[module.context().pointer_to(to).unwrap()], module.era());
            module.set_record_body(record, body).unwrap();
        }
        outputs(module)
    });
    assert_eq!(one, other);
}

#[test]
fn labels_in_constants() {
    let text = "cir.func @f() {
      cir.br ^a
    ^a:
      cir.label \"a\"
      cir.br ^b
    ^b:
      cir.label \"b\"
      cir.return
    }";
    let label = |context: &Context, label| {
        let value = Constant::Label { function: context.name("f"), label: context.name(label) };
        context.make_constant(value, TypeId::VOID_POINTER).unwrap()
    };
    let make = |context: &Context, which: usize| label(context, ["a", "b"][which]);
    let plain = in_both_orders(text, make, add_globals);
    let with_unused = in_both_orders(text, make, |module, values| {
        label(module.context(), "nowhere");
        add_globals(module, values);
    });
    assert_eq!(plain, with_unused);
}
