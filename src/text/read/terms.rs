//! Turns the tree of each distinct stretch into pieces, interning their terms and defining aliases.

use std::borrow::Cow;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::builtin::{Distinct, as_text, is_respelt};
use super::hindsight::Hindsight;
use super::malformed::name_outside_ascii;
use super::pieces::{AliasDefinition, Carried, Kind, LocationUse, Piece, Pieces, Slice};
use super::self_references::SelfReferences;
use crate::dialect;
use crate::dialect::word_hash;
use crate::ir::{
    Attr, AttrId, Context, Module, Name, RecordId, Run, SourceText, Term, TermId, TypeId,
    allow_name,
};
use crate::support::diag::{Code, Diagnostic, Result, Span};
use crate::support::limits::{MAX_NESTING, recurse};
use crate::text::syntax::{Node, Rule, Tree, closing, spacing, unescape};

#[derive(Default)]
pub struct TermBuilder<'s> {
    pub module: Module,
    /// The module's text, which trees borrow while the module changes.
    pub source: &'s str,
    pub pieces: Pieces,
    pub carried: Carried,
    pub distinct: Distinct,
    /// By the name that spells it.
    terms: Vec<Option<TermId>>,
    /// By its first byte.
    punctuation: Vec<Option<TermId>>,
    /// By name, with its sigil.
    aliases: FxHashMap<&'s str, Alias>,
    /// A `<` has been found to be open up to here. Trying those before would take quadratic time.
    open_until: usize,
    /// The records whose bodies are being read, outermost first. `None` for one with no name.
    pub enclosing: Vec<Option<RecordId>>,
    /// By the number of each distinct entry: what it means in any dictionary, unless it can only be
    /// read as a part of its own.
    pub shared_entries: Vec<Option<(Name, AttrId)>>,
    pub selves: SelfReferences<'s>,
    /// Constants with parts, to be checked once every record has its body.
    pub unchecked_constants: Vec<(AttrId, Span)>,
    /// Inside a data layout, types of other dialects are expected.
    pub in_data_layout: bool,
    /// How deep the node being read is, and how deep its term has got, counting through aliases.
    pub depth: usize,
    deepest: usize,
}

#[derive(Clone, Copy)]
struct Alias {
    meaning: AttrId,
    depth: usize,
    span: Span,
}

impl<'s> TermBuilder<'s> {
    /// It makes room for that many stretches and definitions of aliases.
    pub fn new(
        source: &'s SourceText,
        [stretches, definitions]: [usize; 2],
        hindsight: &'s Hindsight,
    ) -> Self {
        // A record's definition has its alias, its text and its own name.
        let mut context = Context::new(source.clone(), stretches + 3 * definitions);
        context.reserve_attrs(stretches / 2 + definitions);
        context.types.reserve(stretches / 4 + 2 * definitions);
        let eras = hindsight.eras.map(Into::into).unwrap_or_default();
        Self {
            module: Module::with_context(context),
            source,
            pieces: Pieces { eras, ..Pieces::default() },
            distinct: hindsight.distinct,
            punctuation: vec![None; 128],
            aliases: FxHashMap::with_capacity_and_hasher(definitions, FxBuildHasher),
            selves: SelfReferences::new(hindsight.record_kinds.as_ref()),
            ..Self::default()
        }
    }

    pub fn finish(mut self) -> (Module, Pieces, Carried) {
        self.check_constants();
        self.pieces.record_kinds = self.kinds_if_misjudged();
        (self.module, self.pieces, self.carried)
    }

    pub fn context(&mut self) -> &mut Context {
        &mut self.module.context
    }

    pub fn report(&mut self, diagnostic: Diagnostic) {
        self.module.diagnostics.push(diagnostic);
    }

    /// Reads the next distinct stretch.
    pub fn stretch(&mut self, stretch: Node<'_, 's>) -> Result<()> {
        let (first, reported) = (self.pieces.pool.len(), self.module.diagnostics.len());
        let mut nodes = stretch.children().peekable();
        while let Some(node) = nodes.next() {
            let last = self.pieces.pool[first..].last().map(|piece| piece.kind);
            match nodes.next_if(|next| next.rule() == Rule::definition) {
                // `memref.global @g : !type = dense<0>` defines no alias.
                Some(value) if matches!(last, Some(Kind::Punctuation(b':', _))) => {
                    self.piece(node);
                    self.punctuation(Span { end: value.span().start + 1, ..value.span() });
                    self.piece(value.child(0));
                }
                Some(definition) => self.define_alias(node, definition.child(0)),
                None => self.piece(node),
            }
            if matches!(node.rule(), Rule::opener | Rule::open_body) {
                self.look_for_close(node, stretch.span());
            }
        }
        if !stretch.text().is_ascii() {
            self.module.diagnostics.extend(stretch.descendants().filter_map(name_outside_ascii));
        }
        let comments = Run::append(&mut self.pieces.comments, comments_of(stretch));
        self.end_stretch(stretch.span(), first, comments);
        let limit = self.module.diagnostics[reported..].iter().find(|it| it.code == Code::TooDeep);
        limit.cloned().map_or(Ok(()), Err)
    }

    /// Takes the next distinct stretch to be `<`, some text that means `inside`, and `>`.
    pub fn in_angles(&mut self, stretch: Span, inside: Attr) {
        let (first, span) =
            (self.pieces.pool.len(), Span { start: stretch.start + 1, end: stretch.end - 1 });
        self.punctuation(Span { end: span.start, ..stretch });
        let term = self.term_spelt(&self.source[span.range()], |builder, spelling| {
            let meaning = builder.context().intern_attr(inside);
            builder.add_term(Term { spelling, meaning, span })
        });
        self.push(Kind::Term(term), span);
        self.punctuation(Span { start: span.end, ..stretch });
        self.end_stretch(stretch, first, Run::default());
    }

    /// Its pieces are those from `first` on.
    fn end_stretch(&mut self, stretch: Span, first: usize, comments: Run<Span>) {
        self.pieces.pool[first..].iter_mut().for_each(|piece| piece.at -= stretch.start);
        let pieces = Run::new(first..self.pieces.pool.len());
        self.pieces.slices.push(Slice { pieces, comments });
    }

    fn punctuation(&mut self, span: Span) {
        let text = &self.source[span.range()];
        let first = text.as_bytes()[0];
        let term = self.punctuation[usize::from(first)].unwrap_or_else(|| self.token(text, span));
        self.punctuation[usize::from(first)] = Some(term);
        self.push(Kind::Punctuation(first, term), span);
    }

    /// Notes it if a piece has a `<` that a cut has parted from its `>`, as in `#other.name<%a>`.
    fn look_for_close(&mut self, piece: Node<'_, 's>, stretch: Span) {
        let open = piece.text().find('<').map(|at| piece.span().start as usize + at);
        // The `<` of `<{...}>` is a piece of its own in any case.
        let is_news = |open: &usize| {
            *open >= self.open_until && !self.source[piece.span().range().start..].starts_with("<{")
        };
        if let Some(open) = open.filter(is_news) {
            let end = closing(self.source.as_bytes(), open);
            self.pieces.has_cut_body |= end.is_ok_and(|end| end > stretch.end as usize);
            self.open_until = end.unwrap_or_else(|stop| stop);
        }
    }

    fn push(&mut self, kind: Kind, span: Span) {
        self.pieces.pool.push(Piece { kind, at: span.start });
    }

    fn piece(&mut self, node: Node<'_, 's>) {
        let (text, span) = (node.text(), node.span());
        let length = text.len() as u32;
        let kind = match node.rule() {
            Rule::word => Kind::Word(word_hash(text), self.term(node)),
            Rule::punctuation | Rule::opener => return self.punctuation(span),
            Rule::operator => Kind::Punctuation(b'+', self.token(text, span)),
            Rule::value => Kind::Value(self.value_name(text, span)),
            Rule::label => Kind::Label(self.token(text, span)),
            Rule::file_metadata if text.ends_with("#-}") => Kind::FileMetadata(length),
            Rule::file_metadata => Kind::Stray("{-#".len() as u32),
            // Files that were joined bring their byte order marks with them.
            Rule::stray if text == "\u{feff}" && starts_line(self.source, span) => return,
            Rule::stray | Rule::open_string | Rule::open_body => Kind::Stray(length),
            Rule::location => return self.location(node, false),
            Rule::ambiguous_braces => return self.braces(node),
            _ => Kind::Term(self.term(node)),
        };
        self.push(kind, span);
    }

    /// Makes one term of the pieces at `span`, if they are a function type.
    pub fn function_type(&mut self, span: Span) -> Result<()> {
        self.pieces.function_types.get_or_insert_default();
        match Tree::parse(Rule::other_function_type, self.source, span) {
            Ok(tree) if tree.root().span() == span => {
                let term = self.term(tree.root());
                self.pieces.function_types.get_or_insert_default().insert(span.start, term);
            }
            Err(limit) if limit.code == Code::TooDeep => return Err(limit),
            _ => {}
        }
        Ok(())
    }

    fn location(&mut self, node: Node<'_, 's>, in_alias: bool) {
        if node.text().len() > MAX_NESTING && node.height() > MAX_NESTING + 2 {
            self.report(Diagnostic::too_deep(node.span(), "locations"));
        }
        for number in node
            .descendants()
            .filter(|it| it.rule() == Rule::count && it.text().parse::<u32>().is_err())
        {
            self.report(Diagnostic::new(
                Code::TooLarge,
                number.span(),
                "a line or column number has at most 32 bits",
            ));
        }
        let uses = node.descendants().filter(|inner| inner.rule() == Rule::location_alias);
        self.pieces
            .location_uses
            .extend(uses.map(|inner| LocationUse { span: inner.span(), in_alias }));
        self.push(Kind::Location(node.text().len() as u32), node.span());
    }

    fn braces(&mut self, node: Node<'_, 's>) {
        let word = node.find(Rule::word).map(Node::text);
        let context = self.context();
        let entries = word.map(|word| (context.intern_name(word), context.unit().id));
        let meaning = context.intern_attr(Attr::Dict(entries.into_iter().collect()));
        let spelling = context.intern_name(&format!("{{{}}}", word.unwrap_or("")));
        let dictionary = self.add_term(Term { spelling, meaning, span: node.span() });
        self.push(Kind::Braces(dictionary), node.span());
        node.children().for_each(|child| self.piece(child));
        self.punctuation(Span { start: node.span().end - 1, ..node.span() });
    }

    fn value_name(&mut self, text: &'s str, span: Span) -> TermId {
        let term = self.token(text, span);
        if let Some((name, Ok(number))) = text.split_once('#').map(|(name, it)| (name, it.parse()))
        {
            let name = self.context().intern_name(name);
            self.pieces.numbered_values.insert((name, number), term);
        }
        term
    }

    /// A term that stands for nothing but its text.
    fn token(&mut self, text: &'s str, span: Span) -> TermId {
        self.term_spelt(text, |builder, spelling| {
            let meaning = builder.context().unit().id;
            builder.add_term(Term { spelling, meaning, span })
        })
    }

    fn term(&mut self, node: Node<'_, 's>) -> TermId {
        self.term_spelt(node.text(), |builder, spelling| builder.build_term(node, spelling))
    }

    fn term_spelt(&mut self, text: &str, build: impl FnOnce(&mut Self, Name) -> TermId) -> TermId {
        let spelling = self.context().intern_name(text);
        self.term_named(spelling, |builder| build(builder, spelling))
    }

    fn term_named(&mut self, spelling: Name, build: impl FnOnce(&mut Self) -> TermId) -> TermId {
        let index = spelling.index();
        self.terms.get(index).copied().flatten().unwrap_or_else(|| {
            let term = build(self);
            self.terms.resize(self.terms.len().max(index + 1), None);
            *self.terms[index].insert(term)
        })
    }

    fn build_term(&mut self, node: Node<'_, 's>, spelling: Name) -> TermId {
        self.deepest = 0;
        let meaning = self.attr(node);
        self.add_term(Term { spelling, meaning, span: node.span() })
    }

    fn add_term(&mut self, term: Term) -> TermId {
        let context = &mut self.module.context;
        let op_name = match context[term.meaning] {
            Attr::Keyword(word) => Some(&context[word]).filter(|it| it.contains('.')),
            _ => context.attr(term.meaning).string(),
        };
        self.pieces.op_names.push(op_name.map(dialect::meanings));
        context.add_term(term)
    }

    fn define_alias(&mut self, name: Node<'_, 's>, value: Node<'_, 's>) {
        let span = Span { end: value.span().end, ..name.span() };
        let is_type = name.rule() == Rule::type_alias;
        if value.rule() == Rule::location && !is_type {
            self.push(Kind::LocationName(name.text().len() as u32), name.span());
            return self.location(value, true);
        }
        let (name, value) = self.define(name.text(), name.span(), value);
        self.push(Kind::Alias(self.pieces.aliases.len() as u32), span);
        self.pieces.aliases.push(AliasDefinition { name, value, span });
    }

    /// Defines the alias `name`, which is written at `span`.
    pub fn define(&mut self, name: &'s str, span: Span, value: Node<'_, 's>) -> (Name, TermId) {
        let (is_type, reported) = (name.starts_with('!'), self.module.diagnostics.len());
        let spelling = self.context().intern_name(value.text());
        let mut term = self.build_term(value, spelling);
        self.term_named(spelling, |_| term);
        let own_meaning = match is_type {
            true if value.text() == "none" => Some(Attr::Type(self.ty(value))),
            _ => None,
        };
        let own_meaning = own_meaning.map(|it| self.context().intern_attr(it));
        let as_text = (!is_type && is_respelt(value)).then(|| as_text(self.context(), value));
        if let Some(meaning) = own_meaning.or(as_text) {
            term = self.add_term(Term { spelling, meaning, span: value.span() });
        }
        let symbol = self.context().intern_name(name);
        let mut alias = Alias { meaning: self.context()[term].meaning, depth: self.deepest, span };
        match self.context().meaning(term).ty().filter(|_| is_type) {
            Some(TypeId::UNDETERMINED) => {}
            Some(ty) => {
                let context = self.context();
                context.name_type(ty, symbol);
                // A named record is one node however it is reached, so chains of them do not nest.
                if context.types.as_record(ty).is_some_and(|id| context[id].name.is_some()) {
                    alias.depth = 1;
                }
            }
            None if is_type => {
                if !self.module.diagnostics[reported..].iter().any(Diagnostic::is_error) {
                    self.module.diagnostics.truncate(reported);
                    let message = format!("expected a type for `{name}`, found an attribute");
                    let help = "a type starts with `!`, and the alias of an attribute with `#`";
                    self.report(
                        Diagnostic::new(Code::Syntax, value.span(), message).with_help(help),
                    );
                }
                alias.meaning = self.context().intern_attr(Attr::Type(TypeId::UNDETERMINED));
            }
            None => {}
        }
        let first = self.aliases.entry(name).or_insert(alias).span;
        if first != alias.span {
            self.report(redefined("alias", name, span, first));
        }
        (symbol, term)
    }

    pub fn defined_alias(&self, name: &str) -> Option<AttrId> {
        Some(self.aliases.get(name)?.meaning)
    }

    /// Runs `read` as if no term were being read.
    pub fn apart<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        use std::mem::take;
        let depths = (take(&mut self.depth), take(&mut self.deepest));
        let places = (take(&mut self.enclosing), take(&mut self.in_data_layout));
        let result = read(self);
        ((self.depth, self.deepest), (self.enclosing, self.in_data_layout)) = (depths, places);
        result
    }

    /// What an alias stands for. `None` if it is not defined yet, which is reported later: by then
    /// it is known whether it names a location, and which names it may be a misspelling of.
    pub fn alias(&mut self, span: Span) -> Result<Option<AttrId>> {
        let Some(alias) = self.aliases.get(&self.source[span.range()]).copied() else {
            if self.search_for_aliases(span.start) {
                return self.alias(span);
            }
            self.pieces.location_uses.push(LocationUse { span, in_alias: true });
            return Ok(None);
        };
        self.reach(self.depth - 1 + alias.depth, span)?;
        Ok(Some(alias.meaning))
    }

    /// Reads one node inside another.
    pub fn nested<T>(
        &mut self,
        node: Node<'_, 's>,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Option<T> {
        self.depth += 1;
        let result = self.reach(self.depth, node.span()).and_then(|()| {
            if self.depth.is_multiple_of(8) { recurse(|| read(self)) } else { read(self) }
        });
        self.depth -= 1;
        result.map_err(|error| self.report(error)).ok()
    }

    fn reach(&mut self, depth: usize, span: Span) -> Result<()> {
        // The innermost level holds nothing, so it does not count.
        if depth > MAX_NESTING + 1 {
            return Err(Diagnostic::too_deep(span, "types and attributes"));
        }
        self.deepest = self.deepest.max(depth);
        Ok(())
    }

    /// The text by which something that circlet does not know is kept, and compared.
    pub fn kept_text(&mut self, span: Span) -> Name {
        self.module.context.intern_name(&spacing::normalised(&self.source[span.range()]))
    }

    /// A word, or a string that is a name and so must be text.
    pub fn name(&mut self, text: &str, span: Span) -> Result<Name> {
        if !text.starts_with('"') {
            return Ok(self.context().intern_name(text));
        }
        let bytes = string_bytes(text, span)?;
        let name = match &bytes {
            Cow::Borrowed(_) => &text[1..text.len() - 1],
            Cow::Owned(bytes) => str::from_utf8(bytes)
                .map_err(|_| Diagnostic::new(Code::Unsupported, span, "this name is not UTF-8"))?,
        };
        allow_name(name).map_err(|why| Diagnostic::new(Code::Syntax, span, why))?;
        Ok(self.context().intern_name(name))
    }
}

fn starts_line(source: &str, span: Span) -> bool {
    span.start == 0 || source[..span.start as usize].ends_with(['\n', '\r'])
}

/// A stretch's comments, counting from its start.
fn comments_of(stretch: Node<'_, '_>) -> impl Iterator<Item = Span> {
    let start = stretch.span().start;
    stretch.comments().iter().map(move |it| Span { start: it.start - start, end: it.end - start })
}

/// The name of a `dialect_attribute` or an `opaque_attribute`, without its `#`.
pub fn dialect_name<'s>(attribute: Node<'_, 's>) -> &'s str {
    &attribute.child(0).text()[1..]
}

pub fn string_bytes(literal: &str, span: Span) -> Result<Cow<'_, [u8]>> {
    unescape(literal).ok_or_else(|| {
        Diagnostic::new(Code::Syntax, span, "unknown escape in string literal")
            .with_help(r#"the escapes are `\\`, `\"`, `\n`, `\t` and two hex digits, as in `\0A`"#)
    })
}

pub fn redefined(what: &str, name: &str, again: Span, first: Span) -> Diagnostic {
    Diagnostic::new(Code::Redefinition, again, format!("redefinition of {what} `{name}`"))
        .here("defined again here")
        .label(first, "first defined here")
        .with_help("give one of them another name")
}
