//! Writes an op from its meaning, in the custom form of an era.

use std::fmt::Write;

use smallvec::SmallVec;

use super::fit::Step;
use super::plan::{element, stating};
use super::writer::Writer;
use crate::dialect::{Stated, Stating, key};
use crate::ir::{
    AnyKey, AttrId, EdgeRef, Form, Name, OpRef, Quoted, SymbolName, TypeId, is_bare_name,
};

impl<'m> Writer<'m> {
    /// The properties that an op's text is to state.
    pub fn stating(&self, op: OpRef<'m>, generic: bool) -> Stating<'m> {
        stating(op, self.shared.era(generic), generic)
    }

    /// Answers whether some template could say the op.
    pub fn op_from_meaning(&mut self, op: OpRef<'m>) -> bool {
        let (shared, stating) = (self.shared, self.stating(op, false));
        let Some(plan) = self.plans.find(&stating) else { return false };
        let operand = |index: usize| op.value(op.own_uses()[index].value);
        let (mut edges, mut arguments_shown) = (SmallVec::<[_; 2]>::new(), false);
        for step in &*plan {
            match *step {
                Step::Text(ref text) => self.push(text),
                Step::LineBreak(indent) => {
                    self.new_line();
                    self.text.extend(std::iter::repeat_n(' ', indent));
                }
                Step::Property(position) => {
                    if let (key, Stated::Bits(bits)) = stating.all[position] {
                        self.in_place(key, bits);
                    }
                }
                Step::Element { position, index } => {
                    self.property(stating.all[position].0, element(&stating, position, index), true)
                }
                Step::Attributes { position, index } => {
                    self.attributes_after(element(&stating, position, index))
                }
                Step::Dictionary(ref positions) => {
                    self.dictionary("{", positions.iter().map(|it| &stating.all[*it]), "}")
                }
                Step::Operand(index) => self.value(operand(index)),
                Step::OperandType(index) => self.push(shared.type_text(operand(index).ty)),
                Step::BareOperandType(index) => {
                    let text = shared.type_text(operand(index).ty);
                    self.push(text.strip_prefix("!cir.ptr").unwrap_or(text))
                }
                Step::ResultType(index) => {
                    let result = op.results().nth(index).expect("the plan is for so many");
                    self.push(shared.type_text(result.ty))
                }
                Step::Region { index, arguments, omits_yield } => {
                    let region = op.region_at(index);
                    if arguments && region.entry().is_some_and(|entry| entry.args().len() > 0) {
                        self.arguments(region.entry());
                        self.push(" ");
                        arguments_shown = true;
                    }
                    self.open_region(
                        region,
                        std::mem::take(&mut arguments_shown),
                        Some(omits_yield),
                    );
                    self.close_region(region);
                }
                Step::Successor(index) => {
                    if edges.is_empty() {
                        edges.extend(op.successors());
                    }
                    self.edge(edges[index]);
                }
                Step::Signature => arguments_shown = self.header(&stating),
            }
        }
        true
    }

    fn edge(&mut self, edge: EdgeRef<'_>) {
        self.label(edge.block);
        if edge.args().len() > 0 {
            self.push("(");
            self.commas(edge.args(), Self::value);
            self.push(" : ");
            self.commas(edge.args(), |out, it| out.push(out.shared.type_text(it.ty)));
            self.push(")");
        }
    }

    /// A function's parameters and result. Answers whether it has named the entry block's arguments.
    fn header(&mut self, stating: &Stating<'m>) -> bool {
        let (op, shared) = (stating.op, self.shared);
        let signature = op.signature().expect("the template has found it");
        let nth = |key: AnyKey, index: usize| match stating.all.iter().find(|it| it.0 == key) {
            Some((_, Stated::List(list))) => {
                list.get(index).copied().filter(|it| *it != AttrId::EMPTY_DICTIONARY)
            }
            _ => None,
        };
        let entry = op.regions().next().and_then(|body| body.entry());
        let entry =
            entry.filter(|it| it.args().map(|it| it.ty).eq(signature.params.iter().copied()));
        self.push("(");
        self.commas(signature.params.iter().enumerate(), |out, (index, ty)| {
            let argument = entry.map(|entry| entry.data.args[index]);
            if let Some(argument) = argument {
                out.value(op.value(argument.value));
                out.push(": ");
            }
            out.push(shared.type_text(*ty));
            nth(key::ARG_ATTRS.any(), index).into_iter().for_each(|it| out.attributes_after(it));
            argument.into_iter().for_each(|it| out.argument_location(it.location));
        });
        if signature.variadic {
            self.push(if signature.params.is_empty() { "..." } else { ", ..." });
        }
        self.push(")");
        match (signature.result, nth(key::RES_ATTRS.any(), 0)) {
            (TypeId::VOID, _) => {}
            (result, None) => self.push_all([" -> ", shared.type_text(result)]),
            (result, Some(attrs)) => {
                self.push_all([" -> (", shared.type_text(result)]);
                self.attributes_after(attrs);
                self.push(")");
            }
        }
        entry.is_some()
    }

    fn attributes_after(&mut self, dictionary: AttrId) {
        if dictionary != AttrId::EMPTY_DICTIONARY {
            self.push(" ");
            self.property(key::ARG_ATTRS.any(), dictionary, false);
        }
    }

    fn in_place(&mut self, key: AnyKey, bits: u64) {
        let context = self.shared.context;
        match key.0.form {
            Form::Unsigned => self.push(itoa::Buffer::new().format(bits)),
            Form::Signed => self.push(itoa::Buffer::new().format(bits as i64)),
            Form::Symbol => {
                _ = write!(self.text, "{}", SymbolName(&context[Name::from_index(bits as usize)]))
            }
            Form::Type => self.push(self.shared.type_text(TypeId::from_index(bits as usize))),
            _ => self.property(key, AttrId::from_index(bits as usize), true),
        }
    }

    /// Writes properties by name between `open` and `close`, or nothing if there are none.
    pub fn dictionary<'p>(
        &mut self,
        open: &str,
        all: impl Iterator<Item = &'p (AnyKey, Stated<'m>)>,
        close: &str,
    ) where
        'm: 'p,
    {
        let context = self.shared.context;
        let mut entries: SmallVec<[(&str, Result<_, AttrId>); 8]> = SmallVec::new();
        for property @ (key, stated) in all {
            match stated {
                Stated::Bits(bits) if key::is_rest(*key) => {
                    let others = context.attr(AttrId::from_index(*bits as usize)).entries();
                    entries.extend(others.map(|(name, value)| (name, Err(value.id))));
                }
                _ => entries.push((key.name(), Ok(property))),
            }
        }
        if entries.is_empty() {
            return;
        }
        entries.sort_by_key(|(name, _)| *name);
        self.push(open);
        self.commas(entries, |out, (name, value)| {
            match is_bare_name(name) {
                true => out.push(name),
                false => _ = Quoted(name.as_bytes()).write_to(&mut out.text),
            }
            match value {
                Ok((key, _)) if matches!(key.0.form, Form::Flag) => {}
                Err(AttrId::UNIT) => {}
                Ok((key, stated)) => {
                    out.push(" = ");
                    out.in_dictionary(*key, stated);
                }
                Err(id) => {
                    out.push(" = ");
                    out.property(key::OTHER_ATTRIBUTES.any(), id, false);
                }
            }
        });
        self.push(close);
    }

    fn in_dictionary(&mut self, key: AnyKey, stated: &Stated<'_>) {
        let context = self.shared.context;
        match (stated, key.0.form) {
            (Stated::Signature(signature), _) => {
                let shared = self.shared;
                _ = write!(
                    self.text,
                    "{}",
                    crate::ir::function_type(signature, |ty| shared.type_text(ty))
                )
            }
            (Stated::List(ids), _) if key::DENSE.contains(&key) => {
                self.push(if ids.is_empty() { "array<i32" } else { "array<i32: " });
                self.commas(ids.iter(), |out, id| out.property(key, *id, true));
                self.push(">");
            }
            (Stated::List(ids), _) => {
                self.push("[");
                self.commas(ids.iter(), |out, id| out.property(key, *id, false));
                self.push("]");
            }
            (&Stated::Bits(bits), Form::Word(words)) => {
                let word = words.of(bits as u8).next().expect("it has a spelling").0;
                match words.mnemonic {
                    Some(mnemonic) => self.push_all(["#cir.", mnemonic, "<", word, ">"]),
                    None => self.push_all(["\"", word, "\""]),
                }
            }
            (&Stated::Bits(bits), Form::Symbol) if key == key::SYM_NAME.any() => {
                _ = Quoted(context[Name::from_index(bits as usize)].as_bytes())
                    .write_to(&mut self.text)
            }
            (
                &Stated::Bits(bits),
                form @ (Form::Unsigned | Form::Signed | Form::Symbol | Form::Type),
            ) => {
                self.in_place(key, bits);
                if let Form::Unsigned | Form::Signed = form {
                    self.push(if key == key::MEMBER_INDEX.any() { " : index" } else { " : i64" });
                }
            }
            (&Stated::Bits(bits), _) => {
                self.property(key, AttrId::from_index(bits as usize), false)
            }
        }
    }
}
