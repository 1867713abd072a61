//! Writes an op from its meaning in MLIR's generic form.

use std::borrow::Cow;

use super::writer::Writer;
use crate::dialect::{Arity, Part, Stated, Stating, key, slots};
use crate::ir::{AnyKey, Attr, Constant, OpRef, Opcode, Quoted, TypeId, ValueRef};
use crate::support::diag::Span;
use crate::text::syntax::spacing;

impl<'m> Writer<'m> {
    pub fn generic_op(&mut self, op: OpRef<'m>) {
        let shared = self.shared;
        if op.is(Opcode::Func) && op.region("body").is_empty() && shared.canonical().is_none() {
            self.declared_parameters(op);
        }
        match op.is_known() {
            true => self.push_all(["\"", op.name(), "\""]),
            false => _ = Quoted(op.name().as_bytes()).write_to(&mut self.text),
        }
        self.push("(");
        self.commas(op.data.uses().of(&op.body.uses), |out, used| out.operand(op, used));
        self.push(")");
        if !op.data.successors().is_empty() {
            self.push("[");
            self.commas(op.successors(), |out, edge| out.label(edge.block));
            self.push("]");
        }

        let mut stating = self.stating(op, true);
        stating.remove(key::OP_NAME);
        stating
            .all
            .extend(op.signature().map(|it| (key::FUNCTION_TYPE.any(), Stated::Signature(it))));
        if op.is_known() {
            segment_sizes(&mut stating);
        }
        let is_discardable = |key: AnyKey| key == key::OTHER_ATTRIBUTES.any();
        self.dictionary(" <{", stating.all.iter().filter(|it| !is_discardable(it.0)), "}>");
        if op.regions().len() > 0 {
            self.push(" (");
            self.commas(op.regions(), |out, region| {
                out.open_region(region, false, Some(false));
                out.close_region(region);
            });
            self.push(")");
        }
        self.dictionary(" {", stating.all.iter().filter(|it| is_discardable(it.0)), "}");

        let write_type = |out: &mut Self, value: ValueRef<'_>| out.push(shared.type_text(value.ty));
        self.push(" : (");
        self.commas(op.all_operands(), write_type);
        let single = op.results().len() == 1;
        self.push(if single { ") -> " } else { ") -> (" });
        self.commas(op.results(), write_type);
        self.push(if single { "" } else { ")" });
    }

    /// With no body, the generic form has only a comment to keep parameters' names and locations in.
    fn declared_parameters(&mut self, function: OpRef<'m>) {
        let (shared, mut parts) = (self.shared, Vec::new());
        let mut fields = function.fields().iter();
        while let Some(field) = fields.next() {
            if let Some(name) = field.term.filter(|_| field.slot.is(&slots::PARAM_NAME)) {
                parts.push(Cow::Borrowed(shared.term(name)));
            } else if field.slot.is(&slots::PARAM_LOCATION) {
                let end = fields.next().expect("they come in pairs").at;
                parts.push(spacing::normalised(shared.context.text(Span { start: field.at, end })));
            }
        }
        if !parts.is_empty() {
            self.push_all(["// parameters: ", &parts.join(" ")]);
            self.new_line();
        }
    }
}

/// Says which operands go to which successor, where there is a choice.
fn segment_sizes(stating: &mut Stating<'_>) {
    let (op, shape) = (stating.op, stating.op.shape());
    if op.data.successors().is_empty()
        || shape.operands.is_empty() && op.data.successors().len() == 1
    {
        return;
    }
    let numbers = |sizes: &[usize]| -> Vec<_> {
        let number = |size: &usize| Attr::Constant(Constant::Int((*size).into()), TypeId::I64);
        sizes.iter().map(|size| op.context.add_attr(number(size))).collect()
    };
    let passed: Vec<usize> = op.successors().map(|edge| edge.args().len()).collect();
    let own = (0..shape.operands.len())
        .map(|it| Part::range(&shape.operands, it, op.operands().len()).len());
    let groups = (0..shape.successors.len())
        .map(|it| &passed[Part::range(&shape.successors, it, passed.len())]);
    let sizes: Vec<usize> = own.chain(groups.clone().map(|group| group.iter().sum())).collect();
    stating.set(key::OPERAND_SEGMENTS, &numbers(&sizes));
    if shape.successors.last().is_some_and(|part| part.arity == Arity::Many) {
        stating.set(key::CASE_SEGMENTS, &numbers({ groups }.next_back().unwrap_or(&[])));
    }
}
