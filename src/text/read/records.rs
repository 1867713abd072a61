//! Builds records from every era's spelling, and resolves `!cir.self`.

use super::terms::TermBuilder;
use super::types::invalid_type;
use crate::ir::{Mark, Member, Name, RecordBody, RecordId, RecordKind, Type, TypeId, split_kind};
use crate::support::diag::{Code, Diagnostic, MOST_SUGGESTIONS, Result, Span};
use crate::text::syntax::{Node, Rule, Tree};

impl<'s> TermBuilder<'s> {
    pub fn record(&mut self, node: Node<'_, 's>) -> Result<TypeId> {
        // A link to clang's syntax tree means nothing. Any other attribute might move a member.
        if let Some(attribute) =
            node.find(Rule::declaration).filter(|it| !it.text().ends_with(".ast"))
        {
            let name = attribute.text().split('<').next().unwrap_or_default();
            let message = format!("unknown attribute `{name}` of a record is kept but not checked");
            self.report(Diagnostic::new(Code::Unchecked, attribute.span(), message));
            let text = self.context().intern_name(node.text());
            return Ok(self.context().types.intern(Type::Unknown(text)));
        }
        let (kind, name) = self.record_identity(node)?;
        let named = name.map(|name| self.context().types.declare_record(name, kind, node.span()));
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
        let (mnemonic, _) = node.text()["!cir.".len()..].split_once('<').expect("it has a body");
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

    fn strip_kind(&mut self, name: Name) -> Option<(RecordKind, Name)> {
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

    /// `!cir.self<"name">` is the nearest enclosing record of that name, else the file's.
    pub fn self_reference(&mut self, node: Node<'_, 's>) -> Result<TypeId> {
        let literal = node.child(0);
        let written = self.name(literal.text(), literal.span())?;
        let (prefix, name) =
            self.strip_kind(written).map_or((None, written), |it| (Some(it.0), it.1));
        let is_union = |kind| kind == RecordKind::Union;
        let fits = |kind| prefix.is_none_or(|prefix| is_union(prefix) == is_union(kind));

        let context = &self.module.context;
        let mut enclosing = self.enclosing.iter().rev().flatten().map(|id| &context[*id]);
        if let Some(record) = enclosing.find(|it| it.name == Some(name) && fits(it.kind)) {
            return Ok(record.ty);
        }
        let kinds = &self.record_kinds;
        let found = [false, true]
            .into_iter()
            .find_map(|union| kinds.get(&(name, union)).copied().filter(|kind| fits(*kind)));
        let Some(kind) = found else { return Err(self.no_such_record(literal, name)) };
        let id = self.context().types.declare_record(name, kind, node.span());
        let ty = self.context()[id].ty;
        if self.enclosing.is_empty() {
            let resolved = self.module.context.show(ty).to_string();
            let message = "`!cir.self` stands outside a record body";
            let error = Diagnostic::new(Code::SelfOutsideRecord, node.span(), message)
                .with_help(format!("an op sees the resolved type, so write `{resolved}`"))
                .with_fix(node.span(), resolved);
            self.report(error);
        }
        Ok(ty)
    }

    /// Notes the records that a tree names, for a `!cir.self` that stands before it.
    pub fn note_records(&mut self, tree: &Tree<'s>) {
        for node in tree.nodes().filter(|node| node.rule() == Rule::record_type) {
            if let Ok((kind, Some(name))) = self.record_identity(node) {
                self.record_kinds.insert((name, kind == RecordKind::Union), kind);
            }
        }
    }

    fn no_such_record(&self, literal: Node<'_, 's>, name: Name) -> Diagnostic {
        let context = &self.module.context;
        let known = self.record_kinds.keys().map(|(name, _)| &context[*name]);
        let known = known.take_while(|_| self.module.diagnostics.len() < MOST_SUGGESTIONS);
        let message = format!("no record named {}", literal.text());
        Diagnostic::new(Code::UndefinedRecord, literal.span(), message)
            .suggest(&context[name], known)
    }
}
