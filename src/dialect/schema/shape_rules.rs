//! The rules that an op's shape declares: how many of each part, and of what types.

use super::advice::{self, compute_first, conversion, with_result_type, with_swap, written_types};
use super::checker::Checker;
use super::key;
use super::shape::{Arity, Constraint, Part, Shape, TypeClass};
use crate::ir::{OpRef, Role, Type, TypeId, Types, ValueRef};
use crate::support::diag::{Code, Diagnostic, Result};

impl Shape {
    /// Says of which part an op has the wrong number. A custom spelling gets them all right.
    pub fn miscount(&self, op: OpRef<'_>) -> Option<String> {
        let data = op.data;
        let found = [
            op.own_uses().len(),
            data.results().len(),
            data.regions().len(),
            data.successors().len(),
        ];
        let group =
            (0..4).find(|&it| found[it] < self.counts[it].0 || found[it] > self.counts[it].1)?;
        let (what, found) = (["operands", "results", "regions", "successors"][group], found[group]);
        let expected = match self.counts[group] {
            (least, usize::MAX) => format!("at least {least}"),
            (least, most) if least < most => format!("{least} or {most}"),
            (only, _) => only.to_string(),
        };
        Some(format!(
            "wrong number of {what} for `{}`: expected {expected}, found {found}",
            op.name()
        ))
    }
}

impl TypeClass {
    pub fn has(self, types: &Types, id: TypeId) -> bool {
        let (ty, lane) = (&types[id], &types[types.lane(id)]);
        match self {
            Self::Int => matches!(ty, Type::Int { .. }),
            Self::Float => types.float_format(id).is_some(),
            Self::Ints => matches!(lane, Type::Int { .. }),
            Self::Floats => types.is_float(id),
            Self::Bools => matches!(lane, Type::Bool),
            Self::Pointer => matches!(ty, Type::Pointer { .. }),
            Self::VPtr => matches!(ty, Type::VPtr),
            Self::Vector => matches!(ty, Type::Vector { .. } | Type::ScalableVector { .. }),
            Self::Complex => matches!(ty, Type::Complex(_)),
            Self::Record => matches!(ty, Type::Record(_)),
            Self::Token => matches!(ty, Type::Token(_)),
            Self::DataMember => matches!(ty, Type::DataMember { .. }),
            Self::Method => matches!(ty, Type::Method { .. }),
        }
    }
}

impl Checker<'_> {
    pub fn check_counts(&self, op: OpRef<'_>) -> Result<()> {
        let error = |message| Diagnostic::new(Code::WrongCount, op.span(), message);
        op.shape().miscount(op).map(error).map_or(Ok(()), Err)
    }

    /// Whether [`Checker::require_types`] would pass. Finding its spans takes longer than this.
    pub fn have_types<'v>(
        &self,
        values: impl Iterator<Item = ValueRef<'v>>,
        expected: impl IntoIterator<Item = TypeId>,
    ) -> bool {
        values.map(|value| value.ty).eq(expected)
    }

    pub fn check_types(&self, op: OpRef<'_>) -> Result<()> {
        let shape = op.shape();
        self.check_parts(op, &shape.operands, op.operands(), "operand")?;
        self.check_parts(op, &shape.results, op.results(), "result")
    }

    fn check_parts<'v>(
        &self,
        op: OpRef<'_>,
        parts: &[Part],
        mut values: impl ExactSizeIterator<Item = ValueRef<'v>>,
        what: &str,
    ) -> Result<()> {
        let free = (values.len() + 1).saturating_sub(parts.len());
        for part in parts {
            for value in values.by_ref().take(if part.arity == Arity::One { 1 } else { free }) {
                if !part.types.is_empty()
                    && !part.types.iter().any(|it| self.satisfies(op, value.ty, *it))
                {
                    let options: Vec<_> =
                        part.types.iter().map(|it| self.describe(op, *it)).collect();
                    let problem = format!("{what} type mismatch in `{}`", op.name());
                    let error = self.wrong_type(value, &problem, &options.join(" or "));
                    return Err(match what {
                        "result" => self.advise_on_result(error, op, value, part),
                        _ => self.advise_on_operand(error, op, value, part),
                    });
                }
            }
        }
        Ok(())
    }

    fn advise_on_result(
        &self,
        error: Diagnostic,
        op: OpRef<'_>,
        value: ValueRef<'_>,
        part: &Part,
    ) -> Diagnostic {
        let ty = match (part.types[0], self.required_type(op, part.types[0])) {
            (_, Some(ty)) => self.context.show(ty).to_string(),
            (Constraint::Class(TypeClass::Pointer), _) => {
                format!("!cir.ptr<{}>", self.context.show(value.ty))
            }
            _ => return error,
        };
        with_result_type(error, op, &ty)
    }

    fn advise_on_operand(
        &self,
        error: Diagnostic,
        op: OpRef<'_>,
        value: ValueRef<'_>,
        part: &Part,
    ) -> Diagnostic {
        let (context, written) = (self.context, written_types(op, Role::OperandType));
        if let [value, address] = &op.shape().operands[..]
            && value.types == [Constraint::PointeeOf(address.name)]
            && let [first, second] = op.operands().collect::<Vec<_>>()[..]
            && context.types.pointee(first.ty) == Some(second.ty)
        {
            let help = "the value comes first, and the address second: swap them and their types";
            let Ok(types) = written.try_into() else { return error.with_help(help) };
            return with_swap(
                error.with_help(help),
                &context.source,
                &[[first.span(), second.span()], types],
            );
        }
        let mut held = context.types.pointee(value.ty).into_iter();
        let wanted = match part.types[0] {
            Constraint::Class(TypeClass::Bools) => Some(TypeId::BOOL),
            Constraint::Class(class) => held.find(|it| class.has(&context.types, *it)),
            constraint => self.required_type(op, constraint),
        };
        let Some(wanted) = wanted else { return error };
        match conversion(context, value.name(), value.ty, wanted) {
            Some(text) if written.is_empty() && wanted == TypeId::BOOL => {
                compute_first(error, context, (op.span().start, value.span()), ("condition", &text))
            }
            _ => error.or_help(advice::convert(context, value.name(), value.ty, wanted)),
        }
    }

    /// The one type that a constraint allows. `None` if the part it refers to does not settle it.
    fn required_type(&self, op: OpRef<'_>, constraint: Constraint) -> Option<TypeId> {
        let type_of = |name: &str| {
            let result = || {
                let position = op.shape().results.iter().position(|part| part.name == name)?;
                op.results().nth(position)
            };
            match op.operands_of(name).next().or_else(result) {
                Some(value) => Some(value.ty),
                None => Some(op.get(key::VALUE)?.constant()?.1),
            }
        };
        constraint.only_type(&self.context.types, type_of)
    }

    fn satisfies(&self, op: OpRef<'_>, id: TypeId, constraint: Constraint) -> bool {
        let Constraint::Class(class) = constraint else {
            return self.required_type(op, constraint).is_none_or(|required| required == id);
        };
        class.has(&self.context.types, id)
    }

    fn describe(&self, op: OpRef<'_>, constraint: Constraint) -> String {
        let ty =
            self.context.show(self.required_type(op, constraint).unwrap_or(TypeId::UNDETERMINED));
        let source = |name: &str| match op.operands_of(name).next() {
            Some(value) => format!("`{}`", value.name()),
            None => format!("the {name}"),
        };
        match constraint {
            Constraint::Exactly(_) => format!("`{ty}`"),
            Constraint::SameAs(name) => format!("`{ty}`, the type of {}", source(name)),
            Constraint::PointeeOf(name) => format!("`{ty}`, which {} points to", source(name)),
            Constraint::ElementOf(name) => format!("`{ty}`, the element type of {}", source(name)),
            Constraint::Class(class) => String::from(match class {
                TypeClass::Int | TypeClass::Ints => "an integer",
                TypeClass::Float | TypeClass::Floats => "a float",
                TypeClass::Bools => "a bool",
                TypeClass::Pointer => "a pointer",
                TypeClass::VPtr => "a vtable pointer",
                TypeClass::Vector => "a vector",
                TypeClass::Complex => "a complex number",
                TypeClass::Record => "a record",
                TypeClass::Token => "a token",
                TypeClass::DataMember => "a pointer to a data member",
                TypeClass::Method => "a pointer to a method",
            }),
        }
    }
}
