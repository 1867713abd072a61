//! The pass manager, with passes of a user's own.

#[expect(dead_code, reason = "its `main` only reads a file")]
#[path = "../../examples/trace_stores.rs"]
mod trace_stores;

use circlet::{
    At, Code, Diagnostic, Editor, Effects, Emit, FunctionPass, Inline, Module, NamedPass, NewOp,
    OpRef, Opcode, PassContext, PassManager, Sign, Verified, key,
};

use rayon::prelude::*;

use crate::support::fixtures;
use crate::support::lowering::{options, try_lower, verified, with_debug_info};
use crate::support::passes::{pipelines, try_after};

type Outcome = Result<(), Diagnostic>;

/// A function pass made of a function, and whether it promises a valid module.
struct Each(fn(&mut Editor, &Module, &PassContext) -> Outcome, bool);

impl FunctionPass for Each {
    fn name(&self) -> &str {
        "each"
    }

    fn run(&self, function: &mut Editor, module: &Module, context: &PassContext) -> Outcome {
        self.0(function, module, context)
    }

    fn keeps_valid(&self) -> bool {
        self.1
    }
}

fn text(verified: &Verified) -> String {
    circlet::print(verified.module(), &Default::default()).to_string()
}

/// `@f0` calls `@f1`, and so on in chains of four, many times over.
fn many_functions() -> Verified {
    let function = |n: usize| {
        let call = format!("cir.call @f{}() : () -> () loc(\"a.c\":{n}:1)", n + 1);
        format!("cir.func @f{n}() {{\n{}\ncir.return\n}}\n", if n % 4 == 3 { "" } else { &call })
    };
    verified(&(0..200).map(function).collect::<String>())
}

fn last_op(function: &Editor) -> circlet::OpId {
    function.root().walk().find(|op| op.is(Opcode::Return)).unwrap().id()
}

#[test]
fn the_example_calls_trace_before_each_store_to_a_member() {
    let input = verified(include_str!("../../examples/list.cir"));
    let traced = text(&trace_stores::trace_stores(input).unwrap());
    let lines: Vec<_> = traced.lines().map(str::trim).collect();
    let after_calls = lines.windows(2).filter(|it| it[0] == "cir.call @trace() : () -> ()");
    assert_eq!(
        after_calls.map(|it| it[1].split(" :").next().unwrap()).collect::<Vec<_>>(),
        ["cir.store %value, %value_addr", "cir.store %next, %next_addr"]
    );
    assert!(lines.contains(&"cir.func private @trace()"), "{traced}");
    let twice = trace_stores::trace_stores(verified(&traced)).unwrap_err();
    assert_eq!(twice[0].code, Code::Redefinition);
}

/// Each function interns what no other does, so the ids depend on how the threads run.
fn add_variables(function: &mut Editor, _: &Module, pass: &PassContext) -> Outcome {
    let number: u32 = function.root().symbol_name().unwrap()[1..].parse().unwrap();
    let context = function.context();
    function.at(At::Before(last_op(function)))?.located_at(context.file_location("b.c", number, 2));
    let int = context.int_type(9 + number % 50, Sign::Unsigned)?;
    let array = context.array_of(int, u64::from(number) + 1)?;
    for (value, ty) in [(context.int(number, int)?, int), (context.zero(array)?, array)] {
        let alloca = NewOp::new(Opcode::Alloca).with(key::NAME, &format!("v{number}"));
        let slot = function.insert_value(alloca.results([context.pointer_to(ty)?]))?;
        let value = function.insert_value(NewOp::new(Opcode::Const).with(key::VALUE, value))?;
        function.insert(NewOp::new(Opcode::Store).operands([value, slot]))?;
    }
    pass.warn(function.root(), format!("seen {number}"));
    Ok(())
}

#[test]
fn a_parallel_pass_that_adds_types_and_constants_gives_the_same_bytes_on_any_threads() {
    let run = || {
        let mut passes = PassManager::new();
        passes.add(Each(add_variables, true)).add(Inline::default());
        let output = passes.run(many_functions()).unwrap();
        let generic = circlet::PrintOptions::default().with_generic(true);
        let lowered = |emit| circlet::lower(&output, &with_debug_info(emit)).unwrap().to_string();
        [
            text(&output),
            circlet::print(output.module(), &generic).to_string(),
            output.warnings().to_string(),
            lowered(Emit::Dialect),
            lowered(Emit::LlvmIr),
        ]
    };
    let [one, two, seven] = [1, 2, 7].map(|threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(run)
    });
    assert!(
        one[0].contains("x 200>") && !one[0].contains("cir.call") && one[2].contains("seen 199")
    );
    verified(&one[0]);
    assert!(one == two && one == seven);
}

#[test]
fn a_function_pass_sees_the_headers_of_the_other_functions() {
    let read = |function: &mut Editor, module: &Module, _: &PassContext| {
        for name in function.root().walk().filter_map(OpRef::callee) {
            let callee = module.symbol(name).unwrap();
            assert!(callee.signature().is_some() && callee.walk().count() == 1);
        }
        Ok(())
    };
    let output = PassManager::new().add(Each(read, false)).run(many_functions()).unwrap();
    assert_eq!(text(&output), text(&many_functions()));
}

#[test]
fn errors_of_all_functions_come_back_in_order_and_end_the_run() {
    let refuse = |function: &mut Editor, _: &Module, _: &PassContext| match function
        .root()
        .walk()
        .find(|op| op.is(Opcode::Call))
    {
        Some(call) => Err(Diagnostic::new(Code::Unsupported, call.span(), "a call").about(call)),
        None => Ok(()),
    };
    let mut passes = PassManager::new();
    passes.add(Each(refuse, false)).add(Each(|_, _, _| panic!("it runs"), false));
    let errors = passes.run(many_functions()).unwrap_err();
    assert_eq!((errors.len(), &*errors[3].notes[0]), (150, "the op comes from a.c:4:1"));
}

#[test]
fn a_broken_module_is_found_before_the_next_pass_unless_a_pass_promises_otherwise() {
    let breaks = |function: &mut Editor, _: &Module, _: &PassContext| {
        let store = NewOp::new(Opcode::Store);
        function.at(At::Before(last_op(function)))?.insert(store).map(drop)
    };
    let mends = |function: &mut Editor, _: &Module, _: &PassContext| {
        function.erase(function.op(last_op(function))?.previous().unwrap().id())
    };
    let run = |promises, verify_each| {
        let mut passes = PassManager::new();
        passes.add(Each(breaks, promises)).add(Each(mends, true)).verify_each(verify_each);
        passes.run(many_functions()).map(drop).map_err(|errors| errors[0].notes.clone())
    };
    let found = Err(vec!["found after the pass `each`".to_owned()]);
    assert_eq!(
        [run(false, false), run(true, true), run(true, false)],
        [found.clone(), found, Ok(())]
    );
    assert!(PassManager::new().add(Each(breaks, true)).run(many_functions()).is_err());
}

#[test]
fn the_warnings_of_the_input_are_kept_once() {
    let input = verified("!t = !other.type\ncir.func @f() { other.op cir.return }");
    let before = input.warnings().clone();
    let output = PassManager::new().add(Inline::default()).run(input).unwrap();
    assert_eq!((output.warnings(), before.len()), (&before, 2));
}

#[test]
fn taking_an_address_that_may_run_an_initialiser_has_effects() {
    let text = "!u8i = !cir.int<u, 8>
    cir.func private @effect()
    cir.global external @plain = #cir.int<0> : !u8i
    cir.global external tls_dyn @lazy = ctor : !u8i { cir.call @effect() : () -> () }
    cir.func @f() {
      %0 = cir.get_global @plain : !cir.ptr<!u8i>
      %1 = cir.get_global @lazy : !cir.ptr<!u8i>
      cir.return
    }";
    let effects = |module: &Module| -> Vec<_> {
        module.symbol("f").unwrap().walk().take(2).map(OpRef::effects).collect()
    };
    assert_eq!(effects(verified(text).module()), [Effects::None, Effects::Anything]);
    assert_eq!(effects(&circlet::parse(text).unwrap())[1], Effects::Anything);
}

/// The oracle also runs them, after each pass alone too.
#[test]
fn fixtures_still_lower_after_pipelines() {
    fixtures::valid().par_iter().for_each(|fixture| {
        for pipeline in &pipelines(fixture.text.len() as u64, 1)[NamedPass::ALL.len()..] {
            let lowered = try_after(&fixture.text, pipeline)
                .and_then(|cir| try_lower(&cir, &Default::default(), &options(Emit::LlvmIr)));
            lowered
                .unwrap_or_else(|errors| panic!("{} after {pipeline:?}: {errors}", fixture.name));
        }
    });
}
