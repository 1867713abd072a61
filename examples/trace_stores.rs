//! Prints a module with a call of `@trace()` before each store to a member of a record.
//!
//! `cargo run --example trace_stores examples/list.cir`

use std::error::Error;

use circlet::words::SymbolVisibility;
use circlet::{
    At, Diagnostic, Diagnostics, Editor, FunctionPass, Module, NewOp, OpRef, Opcode, Pass,
    PassContext, PassManager, Signature, TypeId, Verified, key,
};

/// Adding a symbol takes a pass over the whole module.
struct DeclareTrace;

impl Pass for DeclareTrace {
    fn name(&self) -> &str {
        "declare-trace"
    }

    fn run(&self, module: &mut Module, _: &PassContext) -> Result<(), Diagnostics> {
        let function = NewOp::new(Opcode::Func)
            .with(key::SYM_NAME, "trace")
            .with(key::SYM_VISIBILITY, SymbolVisibility::Private)
            .signature(Signature::new(&[], TypeId::VOID));
        module.add(function)?;
        Ok(())
    }
}

/// This one runs on all functions in parallel.
struct CallTrace;

impl FunctionPass for CallTrace {
    fn name(&self) -> &str {
        "call-trace"
    }

    fn run(&self, function: &mut Editor, _: &Module, _: &PassContext) -> Result<(), Diagnostic> {
        let stores: Vec<_> = function.root().walk().filter(stores_member).map(OpRef::id).collect();
        for store in stores {
            let call = NewOp::new(Opcode::Call).with(key::CALLEE, "trace");
            function.at(At::Before(store))?.insert(call)?;
        }
        Ok(())
    }
}

fn stores_member(op: &OpRef) -> bool {
    let mut sources = op.operands_of("addr").filter_map(|address| address.defining_op());
    op.is(Opcode::Store) && sources.any(|source| source.is(Opcode::GetMember))
}

pub fn trace_stores(input: Verified) -> Result<Verified, Diagnostics> {
    PassManager::new().add(DeclareTrace).add(CallTrace).run(input)
}

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).ok_or("usage: trace_stores FILE")?;
    let input = circlet::check(std::fs::read_to_string(path)?, &Default::default())?;
    print!("{}", circlet::print(trace_stores(input)?.module(), &Default::default()));
    Ok(())
}
