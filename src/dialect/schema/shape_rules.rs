//! The rules that an op's shape declares: how many of each part, and of what types.

use super::checker::Checker;
use super::key;
use super::shape::{Arity, Constraint, Part, Shape, TypeClass};
use crate::ir::{OpRef, Type, TypeId, ValueRef};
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

impl Checker<'_> {
    pub fn check_counts(&self, op: OpRef<'_>) -> Result<()> {
        let error = |message| Diagnostic::new(Code::WrongCount, op.span(), message);
        op.shape().miscount(op).map(error).map_or(Ok(()), Err)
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
                    return Err(self.wrong_type(value, &problem, &options.join(" or ")));
                }
            }
        }
        Ok(())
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
        let types = &self.context.types;
        let (ty, lane) = (&types[id], &types[types.lane(id)]);
        match class {
            TypeClass::Int => matches!(ty, Type::Int { .. }),
            TypeClass::Float => types.float_format(id).is_some(),
            TypeClass::Ints => matches!(lane, Type::Int { .. }),
            TypeClass::Floats => types.is_float(id),
            TypeClass::Bools => matches!(lane, Type::Bool),
            TypeClass::Pointer => matches!(ty, Type::Pointer { .. }),
            TypeClass::VPtr => matches!(ty, Type::VPtr),
            TypeClass::Vector => matches!(ty, Type::Vector { .. } | Type::ScalableVector { .. }),
            TypeClass::Complex => matches!(ty, Type::Complex(_)),
            TypeClass::Record => matches!(ty, Type::Record(_)),
            TypeClass::Token => matches!(ty, Type::Token(_)),
            TypeClass::DataMember => matches!(ty, Type::DataMember { .. }),
            TypeClass::Method => matches!(ty, Type::Method { .. }),
        }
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
