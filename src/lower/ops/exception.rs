//! Lowers cleanups, `try` and `throw`, by the Itanium C++ ABI.

use super::call::{call_throwing, never_returns};
use super::catch::{begin_catch, end_catch};
use super::clause::{Catches, catches};
use super::prelude::*;
use super::shared::require_itanium;
use crate::dialect::rows::exception::FamilyOp;
use crate::flow::{self, Handlers};
use crate::llvm::Label;
use crate::lower::{EXCEPTION_POINTER, Unwind};

pub fn lower<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    match FamilyOp::of(op.opcode()) {
        FamilyOp::CleanupScope => flow::cleanup_scope(builder, op),
        FamilyOp::Try => flow::try_catch(builder, op),
        FamilyOp::Resume => flow::resume(builder, op),
        FamilyOp::EhTerminate => builder.operand("token").map(|it| builder.call_terminate(it)),
        FamilyOp::EhUnexpected => lower_unexpected(builder),
        FamilyOp::AllocException => {
            let size = builder.size(op.get(key::SIZE).expect("required"));
            let memory =
                builder.call_runtime("__cxa_allocate_exception", &[size], builder.result_type()?);
            builder.result(memory)
        }
        FamilyOp::FreeException => {
            require_itanium(builder)?;
            let object = builder.plain_pointer("ptr")?;
            builder.call_runtime("__cxa_free_exception", &[object], Ty::Void);
            Ok(())
        }
        FamilyOp::Throw => throw(builder, op, Unwind::Outward),
    }
}

fn lower_unexpected(builder: &mut Builder<'_>) -> Result<()> {
    let exception = builder.operand("token")?;
    let pointer = builder.extract(exception, EXCEPTION_POINTER);
    call_throwing(builder, "__cxa_call_unexpected", &[pointer], never_returns(), Unwind::Outward)?;
    builder.terminate(Op::Unreachable, &[]);
    Ok(())
}

/// A chain of tests, one before each handler.
pub struct Tests {
    exception: Val,
    rest: std::vec::IntoIter<Catches>,
    /// Where the last test goes if it fails.
    next: Option<Label>,
}

impl<'m> Handlers<'m> for Builder<'m> {
    type Sorting = Tests;

    fn clauses(&mut self, op: OpRef<'m>) -> Result<Vec<Val>> {
        Ok(catches(self, op)?.into_iter().filter_map(|kind| kind.clause(self)).collect())
    }

    fn begin_sorting(&mut self, op: OpRef<'m>, exception: Val) -> Result<Tests> {
        Ok(Tests { exception, rest: catches(self, op)?.into_iter(), next: None })
    }

    fn next_handler(&mut self, tests: &mut Tests) -> Option<Val> {
        tests.next.take().into_iter().for_each(|block| self.start(block));
        if let Some(kind) = tests.rest.next() {
            let next = *tests.next.insert(self.new_block());
            kind.test(self, tests.exception, next);
        }
        Some(tests.exception)
    }

    fn begin_catch(&mut self, exception: Val) -> (Val, Val) {
        let pointer = self.extract(exception, EXCEPTION_POINTER);
        (exception, begin_catch(self, pointer, Ty::PTR))
    }

    fn end_catch(&mut self, _: Val) -> Result<()> {
        end_catch(self)
    }
}

pub fn throw<'m>(builder: &mut Builder<'m>, op: OpRef<'m>, unwind: Unwind) -> Result<()> {
    let Some(info) = op.get(key::TYPE_INFO) else {
        return call_throwing(builder, "__cxa_rethrow", &[], never_returns(), unwind);
    };
    let destructor = match op.get(key::DTOR) {
        Some(name) => builder.address_of(name),
        None => builder.zero(Ty::PTR),
    };
    let arguments = [builder.operand("exception_ptr")?, builder.address_of(info), destructor];
    call_throwing(builder, "__cxa_throw", &arguments, never_returns(), unwind)
}
