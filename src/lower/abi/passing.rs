//! What a convention is asked about, and what it answers.

use crate::dialect::key;
use crate::ir::{AttrId, AttrRef, OpRef, Signature, TypeId};
use crate::llvm::Param;

/// How one argument or result travels.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Pass {
    /// It holds nothing.
    Ignore,
    /// As the SSA value that it is.
    Direct(Param),
    /// As what lies at these byte offsets of its memory, which may reach past its end. Each piece
    /// is one argument. A result is its one piece, or a literal struct of them.
    Pieces(Vec<(u64, Param)>),
    /// By a pointer to its memory.
    Indirect(Param),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Passing {
    /// If it is [`Pass::Indirect`], it is the first parameter.
    pub result: Pass,
    pub args: Vec<Pass>,
    /// A caller with other target features may not be able to pass it this way.
    pub depends_on_features: bool,
}

/// A signature, or a call with its variadic arguments.
pub struct Site<'a> {
    pub args: &'a [TypeId],
    pub result: TypeId,
    /// How many arguments come before any `...`.
    pub fixed: usize,
    /// The function is called as one that has a `...`.
    pub variadic: bool,
    /// The function that has the signature, where that is known.
    pub callee: Option<OpRef<'a>>,
    /// The function that makes the call.
    pub caller: Option<OpRef<'a>>,
    /// The attributes of the result, and then of each argument. The list may end early.
    pub stated: &'a [Option<AttrRef<'a>>],
}

impl<'a> Site<'a> {
    pub fn of(signature: &'a Signature) -> Self {
        let Signature { params, result, variadic } = signature;
        Self {
            args: params,
            result: *result,
            fixed: params.len(),
            variadic: *variadic,
            callee: None,
            caller: None,
            stated: &[],
        }
    }
}

/// The attributes that a function or a call states for its result, and then for each argument.
pub fn stated_by(op: OpRef<'_>) -> impl Iterator<Item = Option<AttrRef<'_>>> {
    let arguments = op.elements(key::ARG_ATTRS).map(Some);
    let all = std::iter::once(op.elements(key::RES_ATTRS).next()).chain(arguments);
    all.map(|attrs| attrs.filter(|it| it.id != AttrId::EMPTY_DICTIONARY))
}

/// The whole value, read as one other type.
pub fn coerced(ty: impl Into<Param>) -> Pass {
    Pass::Pieces(vec![(0, ty.into())])
}
