//! The vocabulary in which ops state their rules.

use super::{advice, key};
use crate::ir::kinds::Symbol;
use crate::ir::{
    AnyKey, Context, Key, Module, OpRef, Opcode, Signature, Symbols, Type, TypeId, ValueRef,
};
use crate::support::diag::{Code, Diagnostic, Result, Span};
use crate::target::Layouts;

/// What an op's rules may look at besides the op.
pub struct Checker<'m> {
    pub module: &'m Module,
    pub context: &'m Context,
    pub layouts: &'m Layouts,
    pub symbols: &'m Symbols<'m>,
    /// The ops around the current one, outermost first, each with the index of the region entered.
    pub parents: Vec<(OpRef<'m>, usize)>,
    /// The type of the function around it.
    pub signature: Option<&'m Signature>,
}

impl<'m> Checker<'m> {
    /// The op around the current one, and the name of the region.
    pub fn parent(&self) -> Option<(OpRef<'m>, &'static str)> {
        self.ancestors().next()
    }

    /// The ops around the current one, innermost first, each with the name of the region.
    pub fn ancestors(&self) -> impl Iterator<Item = (OpRef<'m>, &'static str)> {
        self.parents.iter().rev().map(|&(op, index)| (op, op.shape().region_name(index)))
    }

    /// Requires an op that `fits` somewhere around `op`. An unknown op might be one.
    pub fn require_inside(
        &self,
        op: OpRef<'_>,
        what: &str,
        fits: impl Fn(OpRef<'m>) -> bool,
    ) -> Result<()> {
        if self.ancestors().any(|(outer, _)| !outer.is_known() || fits(outer)) {
            return Ok(());
        }
        Err(Diagnostic::new(
            Code::Misplaced,
            op.span(),
            format!("`{}` must be within {what}", op.name()),
        ))
    }

    /// Whether two types are one, or one of them has been reported already.
    pub fn agree(&self, a: TypeId, b: TypeId) -> bool {
        a == b || a == TypeId::UNDETERMINED || b == TypeId::UNDETERMINED
    }

    /// `problem` starts the message, and `expected` says what would be right.
    pub fn wrong_type(&self, value: ValueRef<'_>, problem: &str, expected: &str) -> Diagnostic {
        let found = self.context.show(value.ty);
        let span = if value.name().is_empty() {
            value.defining_op().map_or(value.span(), OpRef::span)
        } else {
            value.span()
        };
        // Some of upstream's messages already say what was expected.
        let message = match problem.starts_with("expected ") {
            true => format!("{problem}, found `{found}`"),
            false => format!("{problem}: expected {expected}, found `{found}`"),
        };
        let error =
            Diagnostic::new(Code::TypeMismatch, span, message).here(format!("has type `{found}`"));
        match value.definition_span() {
            definition if definition == value.span() => error,
            definition => error.label(definition, "defined here"),
        }
    }

    pub fn require_type(&self, value: ValueRef<'_>, expected: TypeId, problem: &str) -> Result<()> {
        if self.agree(value.ty, expected) {
            return Ok(());
        }
        let error = self.wrong_type(value, problem, &format!("`{}`", self.context.show(expected)));
        // What is wrong with a definition is the type that is written for it.
        let is_use = value.span() != value.definition_span() && !value.name().is_empty();
        Err(error.or_help(match is_use {
            true => advice::convert(self.context, value.name(), value.ty, expected),
            false => Some(format!("write `{}` as its type", self.context.show(expected))),
        }))
    }

    /// Requires `values` to have exactly these types. `origin` is what decides them.
    pub fn require_types<'v>(
        &self,
        at: Span,
        values: impl ExactSizeIterator<Item = ValueRef<'v>>,
        expected: impl ExactSizeIterator<Item = TypeId>,
        what: &str,
        origin: Span,
    ) -> Result<()> {
        let (found, wanted) = (values.len(), expected.len());
        if found != wanted {
            let message = format!("wrong number of {what}s: expected {wanted}, found {found}");
            return Err(Diagnostic::new(Code::WrongCount, at, message)
                .label(origin, format!("expects {wanted}")));
        }
        values.zip(expected).try_for_each(|(value, ty)| match self.agree(value.ty, ty) {
            true => Ok(()),
            false => {
                (self.require_type(value, ty, &format!("{what} type mismatch"))).map_err(|error| {
                    error.label(origin, format!("expects `{}`", self.context.show(ty)))
                })
            }
        })
    }

    /// What a value that the shape requires to be a pointer points to.
    pub fn pointee(&self, pointer: ValueRef<'_>) -> TypeId {
        self.context.types.pointee(pointer.ty).unwrap_or(TypeId::UNDETERMINED)
    }

    pub fn require_same_space(&self, base: ValueRef<'_>, result: ValueRef<'_>) -> Result<()> {
        match (&self.context[base.ty], &self.context[result.ty]) {
            (Type::Pointer { space: a, .. }, Type::Pointer { space: b, .. }) if a != b => Err(
                self.wrong_type(result, "address space mismatch", "the operand's address space")
            ),
            _ => Ok(()),
        }
    }

    /// Requires a type that memory can hold, for what `op` does with it.
    pub fn require_sized(&self, op: OpRef<'_>, ty: TypeId) -> Result<()> {
        if self.layouts.of(ty).is_some() {
            return Ok(());
        }
        let needs = format!("`{}` needs the size of `{}`", op.name(), self.context.show(ty));
        match self.context[self.context.types.innermost(ty)] {
            Type::Record(id) if self.context[id].body.is_none() => {
                let message =
                    format!("{needs}, but {} is incomplete", self.context.describe_record(id));
                Err(Diagnostic::new(Code::IncompleteRecord, op.span(), message)
                    .label(self.context[id].span, "declared here, and never given a body"))
            }
            Type::Void | Type::Function(_) | Type::Token(_) | Type::Bitfield { .. } => Err(
                Diagnostic::new(Code::TypeMismatch, op.span(), format!("{needs}, which has none")),
            ),
            // Unknown, or reported where it is defined.
            _ => Ok(()),
        }
    }

    pub fn require_alignment(&self, op: OpRef<'_>, property: Key<u64>) -> Result<()> {
        match op.get(property) {
            None => Ok(()),
            Some(align) if align.is_power_of_two() && align <= 1 << 31 => Ok(()),
            Some(found) => {
                let message = format!(
                    "expected an alignment that is a power of two up to 2^31, found `{found}`"
                );
                Err(self.bad_property(op, property, message))
            }
        }
    }

    pub fn bad_property(
        &self,
        op: OpRef<'_>,
        property: impl Into<AnyKey> + Copy,
        message: impl Into<String>,
    ) -> Diagnostic {
        Diagnostic::new(Code::InvalidAttribute, op.span_of(property), message)
    }

    /// The function or global that a property names. `None` if the property is absent or the
    /// symbol's own text has a mistake.
    pub fn symbol(&self, op: OpRef<'_>, property: Key<Symbol>) -> Result<Option<OpRef<'m>>> {
        let Some(name) = op.get(property) else { return Ok(None) };
        match self.symbols.get(name) {
            Some(found) if found.is_known() => Ok(Some(*found)),
            _ => self.lookup(name, op.span_of(property), "function or global"),
        }
    }

    /// As [`Checker::symbol`], where it must be a function.
    pub fn function(&self, op: OpRef<'_>, property: Key<Symbol>) -> Result<Option<OpRef<'m>>> {
        let Some(name) = op.get(property) else { return Ok(None) };
        if let Some(function) = self.symbols.get(name).filter(|it| it.is(Opcode::Func)) {
            return Ok(Some(*function));
        }
        let span = op.span_of(property);
        match self.lookup(name, span, "function")? {
            Some(other) => Err(not_a(name, span, "function")
                .label(other.span_of(key::SYM_NAME), "this is a global")),
            None => Ok(None),
        }
    }

    pub fn lookup(&self, name: &str, span: Span, kind: &str) -> Result<Option<OpRef<'m>>> {
        let is_unread = || {
            self.context.find_name(name).is_some_and(|it| self.module.unread_symbols.contains(&it))
        };
        match self.symbols.get(name) {
            Some(found) => Ok(Some(*found).filter(|it| it.is_known())),
            None if is_unread() => Ok(None),
            None => {
                Err(not_a(name, span, kind).suggest_as("@", name, self.symbols.keys().copied()))
            }
        }
    }
}

fn not_a(name: &str, span: Span, kind: &str) -> Diagnostic {
    let message = format!("'{}' does not reference a valid {kind}", name.escape_debug());
    Diagnostic::new(Code::UndefinedSymbol, span, message)
}
