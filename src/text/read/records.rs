//! Builds records from every era's spelling.

use super::terms::TermBuilder;
use super::types::invalid_type;
use crate::ir::{Mark, Member, Name, RecordBody, RecordId, RecordKind, Type, TypeId, split_kind};
use crate::support::diag::{Code, Diagnostic, Result, Span};
use crate::text::syntax::{Node, Rule};

impl<'s> TermBuilder<'s> {
    pub fn record(&mut self, node: Node<'_, 's>) -> Result<TypeId> {
        // A link to clang's syntax tree means nothing. Any other attribute might move a member.
        if let Some(attribute) =
            node.find(Rule::declaration).filter(|it| !it.text().ends_with(".ast"))
        {
            let name = attribute.text().split('<').next().unwrap_or_default();
            let message = format!("unknown attribute `{name}` of a record is kept but not checked");
            self.report(Diagnostic::new(Code::Unchecked, attribute.span(), message));
            let text = self.kept_text(node.span());
            return Ok(self.context().types.intern(Type::Unknown(text)));
        }
        let (kind, name) = self.record_identity(node)?;
        let named = name.map(|name| self.context().types.declare_record(name, kind, node.span()));
        named.into_iter().for_each(|id| self.selves.note_record(id, kind));
        let members = node.find(Rule::member_list).or(node.find(Rule::listed_members));
        if let (Some(_), Some(word)) = (members, node.find(Rule::incomplete)) {
            return Err(invalid_type(word, "a record that lists members cannot be incomplete"));
        }
        if let (None, Some(part)) =
            (members, node.find(Rule::record_flag).or(node.find(Rule::union_padding)))
        {
            return Err(invalid_type(part, "only a record that lists its members can say this"));
        }

        self.enclosing.push(named);
        let body = members.map(|members| self.record_body(node, kind, members)).transpose();
        self.enclosing.pop();
        let id = match (named, body?) {
            (Some(id), None) => id,
            (Some(id), Some(body)) if self.is_namesake(id, &body, node) => {
                self.context().types.nameless_record(kind, body, node.span())
            }
            (Some(id), Some(body)) => {
                self.complete(id, kind, body, node);
                id
            }
            (None, Some(body)) => self.context().types.nameless_record(kind, body, node.span()),
            (None, None) => return Err(invalid_type(node, "anonymous records must be complete")),
        };
        let ty = self.context()[id].ty;
        if self.enclosing.is_empty() {
            self.module.written_records.push((node.span(), ty));
        }
        Ok(ty)
    }

    fn record_identity(&mut self, node: Node<'_, 's>) -> Result<(RecordKind, Option<Name>)> {
        let (mnemonic, _) = node.text()["!cir.".len()..].split_once(['<']).expect("it has a body");
        let kind_word = node.find(Rule::record_kind);
        let (word, span) = match kind_word {
            Some(word) => (word.text(), word.span()),
            None => (
                mnemonic,
                Span::new(0, mnemonic.len()).shifted(node.span().start + "!cir.".len() as u32),
            ),
        };
        let invalid = |message: &str| Diagnostic::new(Code::InvalidType, span, message);
        let kind = match word {
            "struct" => RecordKind::Struct,
            "class" => RecordKind::Class,
            "union" => RecordKind::Union,
            _ => {
                return Err(invalid("unknown record type")
                    .with_help("a record is a `struct`, a `class` or a `union`"));
            }
        };
        if mnemonic == "union" && kind != RecordKind::Union {
            return Err(invalid(&format!("a `!cir.union` cannot be a `{word}`")));
        }
        let Some(literal) = node.find(Rule::string) else { return Ok((kind, None)) };
        let name = self.name(literal.text(), literal.span())?;
        let (kind, name) = match self.strip_kind(name) {
            Some(prefixed) if kind == RecordKind::Struct && kind_word.is_none() => prefixed,
            _ => (kind, name),
        };
        if !self.context()[name].is_empty() {
            return Ok((kind, Some(name)));
        }
        // In 2023, when the name was mandatory, an anonymous record's was "".
        let is_of_2023 = node.find(Rule::listed_members).or(node.find(Rule::member_list)).is_some();
        if mnemonic == "struct" && is_of_2023 && literal.text() == "\"\"" {
            return Ok((kind, None));
        }
        Err(invalid_type(literal, "identified records cannot have an empty name"))
    }

    pub fn strip_kind(&mut self, name: Name) -> Option<(RecordKind, Name)> {
        let (kind, bare) = split_kind(&self.module.context[name])?;
        let bare = bare.to_owned();
        Some((kind, self.context().intern_name(&bare)))
    }

    fn record_body(
        &mut self,
        node: Node<'_, 's>,
        kind: RecordKind,
        members: Node<'_, 's>,
    ) -> Result<RecordBody> {
        let has =
            |flag| node.children().any(|it| it.rule() == Rule::record_flag && it.text() == flag);
        let mut body =
            RecordBody { packed: has("packed"), padded: has("padded"), ..RecordBody::default() };
        let mut mark = None;
        for child in members.children() {
            if child.rule() == Rule::mark {
                mark = Some(match child.text() {
                    "data" => Mark::Data,
                    "pad" => Mark::Pad,
                    "bitfield" => Mark::Bitfield,
                    "empty" | "empty_bitfield" => Mark::Empty,
                    other => {
                        let message = format!("expected a record member kind, found `{other}`");
                        let error = Diagnostic::new(Code::Syntax, child.span(), message);
                        return Err(
                            error.with_help("the kinds are `data`, `pad`, `empty` and `bitfield`")
                        );
                    }
                });
                continue;
            }
            let mut member = Member { ty: self.ty(child), mark: mark.take() };
            if let Err(problem) = self.context().allow_member(member, body.members.len(), kind) {
                self.report(invalid_type(child, problem));
                member.ty = TypeId::UNDETERMINED;
            }
            body.members.push(member);
        }

        if let Some(padding) = node.find(Rule::union_padding) {
            body.union_padding = Some(self.union_padding(padding, kind)?);
        } else if kind == RecordKind::Union && body.padded {
            body.union_padding = body.members.pop().map(|member| member.ty);
        }
        body.padded &= kind != RecordKind::Union;
        Ok(body)
    }

    fn union_padding(&mut self, node: Node<'_, 's>, kind: RecordKind) -> Result<TypeId> {
        let list = node.child(0);
        if let Some(mark) = list.find(Rule::mark) {
            return Err(invalid_type(mark, "a union's tail padding takes no kind mark"));
        }
        if kind != RecordKind::Union || list.children().count() != 1 {
            return Err(invalid_type(node, "only a union has `padding`, and it is one type"));
        }
        let ty = self.ty(list.child(0));
        self.context().allow_union_padding(ty).map_err(|why| invalid_type(list.child(0), why))?;
        Ok(ty)
    }

    /// In 2023 every anonymous record and lambda was called `anon`, and their bodies told them apart.
    fn is_namesake(&self, id: RecordId, body: &RecordBody, node: Node<'_, 's>) -> bool {
        let context = &self.module.context;
        let is_of_2023 = || {
            node.find(Rule::declaration).is_some_and(|it| it.text() == "#cir.recdecl.ast")
                || node.find(Rule::string).is_some_and(|it| it.text().ends_with(".anon\""))
        };
        context[id].body.as_ref().is_some_and(|first| !first.agrees_with(body))
            && context[id].name.is_some_and(|name| &context[name] == "anon")
            && is_of_2023()
    }

    /// Gives a named record its body. The same body may be given again, in any spelling.
    fn complete(&mut self, id: RecordId, kind: RecordKind, body: RecordBody, node: Node<'_, 's>) {
        let record = &mut self.module.context.types[id];
        let Some(first) = &mut record.body else {
            (record.kind, record.body, record.span) = (kind, Some(body), node.span());
            return;
        };
        if first.agrees_with(&body) {
            first.padded |= body.padded;
            for (member, again) in first.members.iter_mut().zip(body.members) {
                member.mark = member.mark.or(again.mark);
            }
            return;
        }
        let context = &self.module.context;
        let name = context[id].name.map_or("", |name| &context[name]);
        let is_nested = node.span().contains(context[id].span);
        let lead = if is_nested { "record already defined: " } else { "" };
        let message =
            format!("{lead}record '{}' redefined with a different body", name.escape_debug());
        let error = Diagnostic::new(Code::RecordRedefinition, node.span(), message)
            .here("a different body")
            .label(context[id].span, "first defined here")
            .with_help("two different records need two names");
        self.report(error);
    }
}
