//! What the spellings of ops on values are read as, and that a changed op keeps its meaning in text.

use circlet::{
    Diagnostic, Editor, Emit, FunctionPass, LowerOptions, Module, Opcode, PassContext, PassManager,
    PrintOptions, key,
};

use crate::ops::find;

fn module(body: &str) -> String {
    format!(
        "!u32i = !cir.int<u, 32>\n!p = !cir.ptr<!u32i>\n!c = !cir.complex<!cir.float>\n\
         cir.func @f(%n: !u32i, %m: !u32i, %x: !cir.float, %c: !c, %p: !p) {{\n{body}\ncir.return\n}}\n"
    )
}

fn parse(body: &str) -> Module {
    circlet::parse(module(body)).unwrap_or_else(|errors| panic!("{errors}"))
}

fn print(module: &Module) -> String {
    circlet::print(module, &PrintOptions::default()).to_string()
}

#[test]
fn arithmetic_takes_its_opcode_from_its_type_and_keeps_no_idle_flag() {
    for (text, opcode) in [
        ("cir.binop(add, %n, %m) : !u32i", Opcode::Add),
        ("cir.binop(add, %n, %m) sat : !u32i", Opcode::AddSat),
        ("cir.sub sat %n, %m : !u32i", Opcode::SubSat),
        ("cir.binop(rem, %x, %x) : !cir.float", Opcode::FRem),
        ("cir.binop(max, %x, %x) : !cir.float", Opcode::Fmaxnum),
        ("cir.binop(sub, %c, %c) : !c", Opcode::ComplexFSub),
        ("cir.complex.add %c, %c : !c", Opcode::ComplexFAdd),
        ("cir.unary(minus, %x) nsw : !cir.float, !cir.float", Opcode::FNeg),
        ("cir.inc nsw %x : !cir.float", Opcode::Inc),
        ("cir.not %c : !c", Opcode::ComplexConj),
    ] {
        let module = parse(&format!("%r = {text}"));
        assert_eq!(find(&module, opcode).properties().count(), 0, "{text}");
        assert!(print(&module).contains(text), "{text}");
    }
}

#[test]
fn classes_of_floats_are_a_mask() {
    for classes in ["519", "fcNan|fcInf", "\"fcInf|fcNan\""] {
        let module =
            parse(&format!("%r = cir.is_fp_class %x, {classes} : (!cir.float) -> !cir.bool"));
        assert_eq!(find(&module, Opcode::IsFpClass).get(key::FP_CLASSES), Some(519));
    }
}

#[test]
fn assembly_states_its_groups_in_the_generic_form() {
    let module = parse(
        "cir.asm(x86_att, out = [%p : !p (maybe_memory)], in = [], in_out = [%n : !u32i], {\"\" \"=*m,r\"})",
    );
    let mut options = PrintOptions::default();
    options.generic = true;
    let text = circlet::print(&module, &options).to_string();
    assert!(
        text.contains("operand_attrs = [unit, {}], operands_segments = array<i32: 1, 0, 1>"),
        "{text}"
    );
}

/// Gives each stride this parameter, or with `None` the function's first result, as its index.
struct Reindex(Option<usize>);

impl Reindex {
    fn apply(&self, function: &mut Editor<'_>) -> Result<(), Diagnostic> {
        let entry = function.root().regions().next().unwrap().entry().unwrap();
        let index = match self.0 {
            Some(position) => entry.args().nth(position),
            None => entry.ops().next().unwrap().results().next(),
        };
        let stride = entry.ops().find(|op| op.is(Opcode::PtrStride)).unwrap();
        function.set_operand(stride.id(), 1, index.unwrap().id())
    }
}

impl FunctionPass for Reindex {
    fn name(&self) -> &str {
        "reindex"
    }

    fn run(
        &self,
        function: &mut Editor<'_>,
        _: &Module,
        _: &PassContext,
    ) -> Result<(), Diagnostic> {
        self.apply(function)
    }
}

/// The instructions that make the step, in order.
fn widening(text: &str) -> Vec<&'static str> {
    let verified = circlet::check(text, &Default::default()).unwrap_or_else(|it| panic!("{it}"));
    let mut options = LowerOptions::default();
    options.emit = Emit::LlvmIr;
    let lowered = circlet::lower(&verified, &options).unwrap().to_string();
    let known = |line: &str| {
        ["sub i32 0", "sub i64 0", "zext", "sext"].into_iter().find(|it| line.contains(it))
    };
    lowered.lines().filter_map(known).skip(1).collect()
}

#[test]
fn a_step_keeps_its_meaning_when_its_index_is_replaced() {
    const MINUS: &str = "%i = cir.minus %n : !u32i";
    const SUB: &str = "%i = cir.sub %zero, %n : !u32i";
    let cases: [(_, _, _, _, &[&str]); 3] = [
        (MINUS, "%i", Some(1), "{negated_step}", &["sub i32 0", "zext", "sub i64 0"]),
        (SUB, "%i", Some(1), "{signed_step}", &["sext"]),
        (MINUS, "%m", None, "{plain_step}", &["zext"]),
    ];
    for (first, index, replacement, stated, expected) in cases {
        let zero = if first == SUB { "%zero = cir.const #cir.int<0> : !u32i\n" } else { "" };
        let body = format!("{zero}{first}\n%q = cir.ptr_stride %p, {index} : (!p, !u32i) -> !p");
        let mut edited = parse(&body);
        let function = edited.items().next().unwrap().item_id();
        Reindex(replacement).apply(&mut edited.edit(function).unwrap()).unwrap();
        let text = print(&edited);
        assert!(text.contains(stated), "{text}");
        assert_eq!(widening(&text), expected, "{text}");

        let input = circlet::check(module(&body), &Default::default()).unwrap();
        let output = PassManager::new().add(Reindex(replacement)).run(input).unwrap();
        let text = print(output.module());
        assert!(!text.contains("_step"), "{text}");
        assert_eq!(widening(&text), expected, "{text}");
    }
}
