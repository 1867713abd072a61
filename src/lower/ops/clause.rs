//! Which exceptions a handler is for: as a landing pad's clause, and as a test at run time.

use super::prelude::*;
use crate::dialect::rows::clause::{HandlerKind, handlers};
use crate::ir::AttrRef;
use crate::llvm::{Const, ConstValue, Label};
use crate::lower::constant;

/// Which exceptions a handler is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Catches {
    Type(Val),
    Everything,
    /// Those that are not in this array of type infos.
    AllBut(Val),
    /// Those that no other handler catches. It passes them on.
    Nothing,
}

impl Catches {
    /// What a landing pad says for it.
    pub fn clause(self, builder: &mut Builder<'_>) -> Option<Val> {
        match self {
            Self::Type(clause) | Self::AllBut(clause) => Some(clause),
            Self::Everything => Some(builder.zero(Ty::PTR)),
            Self::Nothing => None,
        }
    }

    /// Goes on if the exception is one of these, and else to `otherwise`.
    pub fn test(self, builder: &mut Builder<'_>, exception: Val, otherwise: Label) {
        let (predicate, wanted) = match self {
            Self::Type(info) => ("eq", type_number(builder, info)),
            Self::AllBut(_) => ("slt", builder.zero(Ty::I32)),
            Self::Everything | Self::Nothing => return,
        };
        let thrown = builder.extract(exception, 1);
        let (matches, block) = (builder.compare(predicate, thrown, wanted), builder.new_block());
        builder.cond_br(matches, block, otherwise);
        builder.start(block);
    }
}

/// What each of an op's handlers is for. A filter is for the exceptions that it does not permit.
pub fn catches(builder: &mut Builder<'_>, op: OpRef<'_>) -> Result<Vec<Catches>> {
    let of = |(kind, entry)| {
        Ok(match kind {
            HandlerKind::Type => Catches::Type(builder.constant(type_info(builder, entry)?)),
            HandlerKind::All => Catches::Everything,
            HandlerKind::Unwind | HandlerKind::Unexpected => Catches::Nothing,
            HandlerKind::Filter => {
                let permitted = op.elements(key::PERMITTED_TYPES);
                let infos: Result<_> = permitted.map(|it| type_info(builder, it)).collect();
                filter(builder, infos?)
            }
        })
    };
    handlers(op).map(of).collect()
}

pub fn filter(builder: &mut Builder<'_>, permitted: Vec<Const>) -> Catches {
    let ty = Ty::array(permitted.len() as u64, Ty::PTR);
    let value = if permitted.is_empty() {
        ConstValue::Zero
    } else {
        ConstValue::Elements(permitted.into())
    };
    Catches::AllBut(builder.constant(Const { ty, value }))
}

fn type_info(builder: &Builder<'_>, attr: AttrRef<'_>) -> Result<Const> {
    match constant::as_value(builder.env, attr).map_err(|why| builder.unsupported(why))? {
        info @ Const { ty: Ty::PTR, value: ConstValue::Address(_, 0) } => Ok(info),
        _ => Err(builder.unsupported("a handler's type must be the address of a type info")),
    }
}

pub fn type_number(builder: &mut Builder<'_>, info: Val) -> Val {
    builder.intrinsic("llvm.eh.typeid.for", &[Ty::PTR], &[info], Ty::I32)
}
