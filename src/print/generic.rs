//! Writes an op that was read in a custom spelling in MLIR's generic form.

use std::borrow::Cow;

use super::writer::Writer;
use crate::diag::Span;
use crate::ir::{Attr, AttrRef, Field, OpRef, Part, Quoted, Role, ValueRef, commas, function_type};
use crate::ops::{self, Row};
use crate::syntax::{slots, spacing};

type Properties<'m> = Vec<(&'static str, Option<Cow<'m, str>>)>;

impl<'m> Writer<'m> {
    pub fn generic_op(&mut self, op: OpRef<'m>) {
        let shared = self.shared;
        if op.is("cir.func") && op.region("body").is_empty() {
            self.declared_parameters(op);
        }
        self.push_all(["\"", op.name(), "\"("]);
        self.commas(op.all_operands(), Self::value);
        self.push(")");
        if !op.data.successors.is_empty() {
            self.push("[");
            self.commas(op.successors(), |out, edge| out.push(edge.block.label().unwrap_or("")));
            self.push("]");
        }

        let properties = self.properties(op);
        if !properties.is_empty() {
            self.push(" <{");
            self.commas(properties, |out, (name, value)| {
                out.push(name);
                value.into_iter().for_each(|value| out.push_all([" = ", &value]));
            });
            self.push("}>");
        }
        if op.regions().len() > 0 {
            self.push(" (");
            self.commas(op.regions(), |out, region| {
                out.open_region(region, false);
                let last = region.blocks().last().map(|block| block.ops().next_back());
                if last.is_some_and(|op| {
                    op.is_none_or(|op| op.is_known() && !op.data.shape.terminator)
                }) {
                    out.new_line();
                    out.push("\"cir.yield\"() : () -> ()");
                }
                out.close_region(region);
            });
            self.push(")");
        }
        for field in op.fields().iter().filter(|field| field.slot.role == Role::Attributes) {
            field.term.into_iter().for_each(|term| self.push_all([" ", shared.term(term)]));
        }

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
            if let Some(name) = field.term.filter(|_| std::ptr::eq(field.slot, &slots::PARAM_NAME))
            {
                parts.push(Cow::Borrowed(shared.term(name)));
            } else if std::ptr::eq(field.slot, &slots::PARAM_LOCATION) {
                let end = fields.next().expect("they come in pairs").at;
                parts.push(spacing::normalised(shared.module.text(Span { start: field.at, end })));
            }
        }
        if !parts.is_empty() {
            self.push_all(["// parameters: ", &parts.join(" ")]);
            self.new_line();
        }
    }

    /// By name, as MLIR orders them.
    fn properties(&self, op: OpRef<'m>) -> Properties<'m> {
        let row = ops::row_of(op).expect("only known ops have custom spellings");
        let mut properties = Properties::new();
        for field in op.fields() {
            let name = field.slot.name;
            match field.slot.role {
                _ if properties.iter().any(|(done, _)| *done == name) => {}
                Role::Property => properties.push((name, self.property_value(row, field))),
                Role::Element => {
                    let same = op
                        .fields()
                        .iter()
                        .filter(|it| it.slot.role == Role::Element && it.slot.name == name);
                    let elements = commas(same.filter_map(|it| self.property_value(row, it)));
                    properties.push((name, Some(format!("[{elements}]").into())));
                }
                _ => {}
            }
        }
        self.signature_properties(op, &mut properties);
        segment_sizes(op, &mut properties);
        properties.sort_by_key(|(name, _)| *name);
        properties
    }

    fn property_value(&self, row: &Row, field: &Field) -> Option<Cow<'m, str>> {
        let (term, context) = (field.term?, &self.shared.module.context);
        let quoted = |name: crate::ir::Name| Quoted(context[name].as_bytes()).to_string().into();
        Some(
            match (
                context.meaning(term).get(),
                row.property(field.slot.name).and_then(|it| it.mnemonic),
            ) {
                (Attr::Keyword(word), Some(mnemonic)) => {
                    format!("#cir.{mnemonic}<{}>", &context[*word]).into()
                }
                (Attr::Keyword(word), _) => quoted(*word),
                (Attr::Symbol(name), _) if field.slot.name == "sym_name" => quoted(*name),
                (Attr::Type(ty), _) => self.shared.type_text(*ty).into(),
                // A custom spelling may leave out the name of an attribute, as in `<index = 0>`.
                (Attr::Dialect { name, .. }, mnemonic) if context[*name].is_empty() => format!(
                    "#cir.{}{}",
                    mnemonic.unwrap_or(field.slot.name),
                    self.shared.term(term)
                )
                .into(),
                _ => self.shared.term(term).into(),
            },
        )
    }

    fn signature_properties(&self, op: OpRef<'m>, properties: &mut Properties<'m>) {
        let shared = self.shared;
        if let Some(signature) = op.signature().filter(|_| op.is("cir.func")) {
            let text = function_type(&signature, |ty| shared.type_text(ty)).to_string();
            properties.push(("function_type", Some(text.into())));
        }
        if let Some(ty) = op.global_type().filter(|_| op.attr("sym_type").is_none()) {
            properties.push(("sym_type", Some(shared.type_text(ty).into())));
        }
        let text_of = |role, dictionary: Option<AttrRef<'_>>| {
            let mut terms =
                op.fields().iter().filter(|it| it.slot.role == role).filter_map(|it| it.term);
            let term =
                dictionary.and_then(|it| terms.find(|term| op.context[*term].meaning == it.id));
            term.map_or("{}", |term| shared.term(term))
        };
        if op.fields().iter().any(|field| field.slot.role == Role::ArgAttrs) {
            let all = op.arg_attrs();
            let all = commas(all.iter().map(|it| text_of(Role::ArgAttrs, *it)));
            properties.push(("arg_attrs", Some(format!("[{all}]").into())));
        }
        if op.fields().iter().any(|field| field.slot.role == Role::ResultAttrs) {
            let only = text_of(Role::ResultAttrs, op.result_attrs());
            properties.push(("res_attrs", Some(format!("[{only}]").into())));
        }
    }
}

/// Says which operands go to which successor, where there is a choice.
fn segment_sizes(op: OpRef<'_>, properties: &mut Properties<'_>) {
    let shape = op.data.shape;
    if op.data.successors.is_empty() || shape.operands.is_empty() && op.data.successors.len() == 1 {
        return;
    }
    let array = |sizes: &[usize]| match sizes {
        [] => Some("array<i32>".into()),
        _ => Some(format!("array<i32: {}>", commas(sizes.iter())).into()),
    };
    let passed: Vec<usize> = op.successors().map(|edge| edge.args().len()).collect();
    let own = (0..shape.operands.len())
        .map(|it| Part::range(&shape.operands, it, op.operands().len()).len());
    let groups = (0..shape.successors.len())
        .map(|it| &passed[Part::range(&shape.successors, it, passed.len())]);
    let sizes: Vec<usize> = own.chain(groups.clone().map(|group| group.iter().sum())).collect();
    properties.push(("operandSegmentSizes", array(&sizes)));
    if shape.successors.last().is_some_and(|part| part.arity == crate::ir::Arity::Many) {
        properties.push(("case_operand_segments", array({ groups }.next_back().unwrap_or(&[]))));
    }
}
