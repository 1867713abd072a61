//! Finds what would change its meaning if a callee's body stood in the place of a call.

use crate::dialect::words::InlineKind;
use crate::dialect::{
    TARGET_KEYS, Traits, assigned_union, inlining_asked, key, returned_variable, returns_twice,
};
use crate::ir::{Key, OpRef, Opcode, Symbols, Type, kinds};
use crate::passes::pass::PassContext;
use crate::passes::sites::{Site, has_cleanup};

/// Why a call stays, as the end of a sentence in which "it" is the callee.
pub type Obstacle = &'static str;

/// Lowering gives this one to any function that needs one.
const USUAL_PERSONALITY: &str = "__gxx_personality_v0";

/// What is known of one of a file's modules.
pub struct Facts<'m> {
    pub context: &'m PassContext,
    pub symbols: Symbols<'m>,
}

impl Facts<'_> {
    /// Whether a function's body means the same inside another function.
    pub fn can_move(&self, function: OpRef<'_>) -> Result<(), Obstacle> {
        let signature = function.signature().filter(|_| !function.region("body").is_empty());
        let signature = signature.ok_or("it has no body")?;
        let mut types = signature.params.iter().chain([&signature.result]);
        Err(match () {
            _ if inlining_asked(function) == Some(InlineKind::Never) => "it is `no_inline`",
            _ if signature.variadic => "it is variadic",
            _ if function.linkage().can_be_interposed() => "the linker may replace it",
            _ if passes_by_copy(function) => "it has a `byval` parameter",
            _ if types.any(|ty| self.context.must_not_move(*ty)) => {
                "it takes or gives an object that must not move"
            }
            _ if function.has(key::COROUTINE) || function.has(key::FLATTENED_COROUTINE) => {
                "it is a coroutine"
            }
            _ if assigned_union(function).is_some() => "it assigns a union, which its body omits",
            _ if returns_variable_through_cleanups(function) => {
                "a cleanup may change the variable that it returns"
            }
            _ => return function.walk().try_for_each(|op| self.can_copy(op)),
        })
    }

    /// Whether an op means the same in another function, and in two places.
    fn can_copy(&self, op: OpRef<'_>) -> Result<(), Obstacle> {
        // A function may also be called through its address.
        let named =
            op.callee().or_else(|| op.is(Opcode::GetGlobal).then(|| op.get(key::SYMBOL))?);
        let named = named.and_then(|name| self.symbols.get(name)).copied();
        let constant = op.get(key::VALUE).and_then(|value| value.constant());
        Err(match () {
            _ if !op.is_known() || self.has_unknown_attribute(op) => {
                "it has an op or attribute that circlet does not know"
            }
            _ if op.has_trait(Traits::FRAME_BOUND) => "it has an op that is bound to its frame",
            // That memory is freed only by returning, so in a caller's loop the stack would grow.
            _ if op.is(Opcode::Alloca) && op.operands().len() > 0 => {
                "it has a variable-size alloca"
            }
            _ if constant.is_some_and(|(it, _)| it.labels().next().is_some()) => {
                "it takes the address of a label"
            }
            _ if op.has(key::MUSTTAIL) => "it has a `musttail` call",
            _ if returns_twice(op) || named.is_some_and(returns_twice) => {
                "it or a function that it calls returns twice"
            }
            _ if op.has(key::NODUPLICATE) || named.is_some_and(|it| it.has(key::NODUPLICATE)) => {
                "it or a function that it calls is `noduplicate`"
            }
            _ => return Ok(()),
        })
    }

    /// Whether a body that can move may stand for this call.
    pub fn can_replace(
        &self,
        site: Site<'_>,
        callee: OpRef<'_>,
        has_vectors: bool,
    ) -> Result<(), Obstacle> {
        let call = site.op;
        // A function that lowering makes of a region has no attributes.
        let caller = Some(call.item()).filter(|_| !site.is_outlined);
        let is_shared =
            |key: Key<kinds::Text>| callee.get(key) == caller.and_then(|it| it.get(key));
        let no_builtins = |function: OpRef<'_>| function.get(key::NOBUILTINS).map(|it| it.id);
        let personality = caller.and_then(|it| it.get(key::PERSONALITY));
        let params = callee.signature().into_iter().flat_map(|it| it.params.iter().copied());
        Err(match () {
            _ if inlining_asked(call) == Some(InlineKind::Never) => "the call is `no_inline`",
            _ if !call.is(Opcode::Call) || !call.region("cleanup").is_empty() => {
                "the call has its own way to unwind"
            }
            _ if call.has(key::MUSTTAIL) => "the call is `musttail`",
            _ if passes_by_copy(call) => "the call has a `byval` argument",
            _ if returns_twice(call) => "the call returns twice",
            _ if site.in_unknown_op || self.has_unknown_attribute(call) => {
                "the call has an attribute, or is inside an op, that circlet does not know"
            }
            _ if !params.eq(call.operands().map(|it| it.ty)) => {
                "the arguments are not of its parameters' types"
            }
            _ if TARGET_KEYS.into_iter().any(|key| callee.has(key) && !is_shared(key))
                || !TARGET_KEYS.into_iter().all(is_shared) && has_vectors =>
            {
                "it is for another processor than the caller"
            }
            _ if no_builtins(callee).is_some_and(|it| Some(it) != caller.and_then(no_builtins)) => {
                "it has `nobuiltins` that the caller lacks"
            }
            _ if (callee.get(key::PERSONALITY))
                .is_some_and(|it| it != personality.unwrap_or(USUAL_PERSONALITY)) =>
            {
                "it has another personality than the caller"
            }
            _ => return Ok(()),
        })
    }

    fn has_unknown_attribute(&self, op: OpRef<'_>) -> bool {
        self.context.unknowns.on(op).next().is_some()
    }
}

/// Of a function or a call.
fn passes_by_copy(op: OpRef<'_>) -> bool {
    op.elements(key::ARG_ATTRS).any(|it| it.entry("llvm.byval").is_some())
}

/// The processor decides how a call passes vectors, alone or in records.
pub fn may_pass_vectors(op: OpRef<'_>) -> bool {
    let mut values = op.operands().chain(op.results());
    values.any(|it| matches!(op.context[it.ty], Type::Vector { .. } | Type::Record(_)))
}

/// Such a variable is read after the cleanups, and an inlined return would read it at once.
fn returns_variable_through_cleanups(function: OpRef<'_>) -> bool {
    function.scan_item().any(|op| op.is(Opcode::Try) || has_cleanup(op))
        && function.scan_item().any(|op| op.is(Opcode::Return) && returned_variable(op).is_some())
}
