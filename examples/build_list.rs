//! Prints a module made from nothing, whose `main` links three nodes and exits with their sum.
//!
//! `cargo run --example build_list | circlet lower --emit llvm-ir | lli`

use std::error::Error;

use circlet::{
    At, Diagnostic, Editor, Era, Module, NewOp, Opcode, RecordBody, RecordKind, Sign, Signature,
    TypeId, ValueId, key,
};

const MEMBERS: [&str; 2] = ["value", "next"];

/// The address of a member of the node that `node` points to.
fn member(editor: &mut Editor<'_>, node: ValueId, index: usize) -> Result<ValueId, Diagnostic> {
    let record = editor.value(node)?.ty().pointee().and_then(|it| it.record());
    let ty = record.and_then(|it| it.members().nth(index)).map_or(TypeId::VOID, |it| it.id());
    let op = NewOp::new(Opcode::GetMember).operands([node]);
    let op = op.with(key::MEMBER_INDEX, index as u64).with(key::NAME, MEMBERS[index]);
    editor.insert_value(op.results([editor.context().pointer_to(ty)?]))
}

pub fn build(era: Era) -> Result<Module, Diagnostic> {
    // struct Node { int value; struct Node *next; };
    let mut module = Module::new(era);
    let node = module.declare_record(RecordKind::Struct, "Node")?;
    let int = module.context().int_type(32, Sign::Signed)?;
    let link = module.context().pointer_to(node)?;
    module.set_record_body(node, RecordBody::new(&[int, link], era))?;

    let main = NewOp::new(Opcode::Func).with(key::SYM_NAME, "main");
    let main = module.add(main.signature(Signature::new(&[], int)))?;
    let editor = &mut module.edit(main)?;
    let (context, body) = (editor.context(), editor.root().regions().next().map(|it| it.id()));
    let entry = editor.add_block(body.expect("a function has a region"), &[])?;
    editor.at(At::End(entry))?;
    let constant = |value| NewOp::new(Opcode::Const).with(key::VALUE, value);

    let mut head = editor.insert_value(constant(context.null(link)?))?;
    for (name, value) in [("third", 3), ("second", 2), ("first", 1)] {
        let variable = NewOp::new(Opcode::Alloca).with(key::NAME, name).with(key::ALIGNMENT, 8);
        let variable = editor.insert_value(variable.results([link]))?;
        let value = editor.insert_value(constant(context.int(value, int)?))?;
        for (index, stored) in [value, head].into_iter().enumerate() {
            let address = member(editor, variable, index)?;
            editor.insert(NewOp::new(Opcode::Store).operands([stored, address]))?;
        }
        head = variable;
    }

    let mut sum = editor.insert_value(constant(context.int(0, int)?))?;
    for _ in 0..3 {
        let [value, next] = [member(editor, head, 0)?, member(editor, head, 1)?];
        let value = editor.insert_value(NewOp::new(Opcode::Load).operands([value]))?;
        sum = editor.insert_value(NewOp::new(Opcode::Add).operands([sum, value]))?;
        head = editor.insert_value(NewOp::new(Opcode::Load).operands([next]))?;
    }
    editor.insert(NewOp::new(Opcode::Return).operands([sum]))?;
    Ok(module)
}

fn main() -> Result<(), Box<dyn Error>> {
    let verified = circlet::verify(build(Era::Latest)?, &Default::default())?;
    print!("{}", circlet::print(verified.module(), &Default::default()));
    Ok(())
}
