//! What every writer of one module reads: the options, and the text of terms, types and attributes.

use std::borrow::Cow;
use std::fmt::{self, Formatter, Write};
use std::ops::Range;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::aliases::Aliases;
use super::attr_aliases::AttrAliases;
use super::attrs::{AttrWriter, Place};
use super::plan::PlanPool;
use crate::ir::{
    Aliased, AnyKey, AttrId, Context, Era, Form, ModuleHeader, RecordAliases, TermId, TypeId,
};
use crate::support::diag::Span;
use crate::text::syntax::spacing;

/// What the threads that print a module share.
pub struct Shared<'m> {
    pub context: &'m Context,
    pub generic: bool,
    /// Every op is written from its meaning, in this era.
    pub era: Option<Era>,
    /// The comments that stay where they are.
    pub comments: Cow<'m, [Span]>,
    pub moved_comments: MovedComments<'m>,
    /// The text of each term, without its comments.
    pub terms: Vec<Cow<'m, str>>,
    /// Set when the type aliases are written afresh.
    pub records: Option<RecordAliases<'m>>,
    /// The text of each type that has been needed where no term spells it.
    pub types: Vec<OnceLock<String>>,
    /// The same, for a type that a row has made while printing.
    pub late_types: boxcar::Vec<OnceLock<String>>,
    /// Set when ops may be written from their meaning, and so need every alias to come first.
    pub late_entries: Option<Range<usize>>,
    pub attr_aliases: AttrAliases,
    /// Set when everything is written from its meaning. It then stands for `terms`, `records`
    /// and `attr_aliases`.
    pub aliases: Option<&'m Aliases>,
    pub plans: PlanPool,
    pub carried: Option<Carried<'m>>,
    /// The entries that a module is put around, so that something can carry that.
    pub wrapped: Option<Range<usize>>,
}

/// What the generic form carries in the attributes of a module.
pub struct Carried<'m> {
    /// The entries of the dictionary.
    pub entries: String,
    /// The module that has them. `None` for the one that is put around a file that has none.
    pub header: Option<&'m ModuleHeader>,
}

/// By the type whose alias is rewritten.
pub type MovedComments<'m> = FxHashMap<TypeId, OldAlias<'m>>;

#[derive(Clone, Copy, Default)]
pub struct OldAlias<'m> {
    pub start: u32,
    pub value: Span,
    pub comments: &'m [Span],
}

impl<'m> Shared<'m> {
    /// For ops alone, as they are spelt and without comments.
    pub fn new(context: &'m Context) -> Self {
        Self {
            context,
            generic: false,
            era: None,
            comments: Cow::default(),
            moved_comments: MovedComments::default(),
            terms: Vec::new(),
            records: None,
            types: Vec::new(),
            late_types: boxcar::Vec::new(),
            late_entries: None,
            attr_aliases: AttrAliases::default(),
            aliases: None,
            plans: PlanPool::default(),
            carried: None,
            wrapped: None,
        }
    }

    /// For a whole module.
    pub fn with_type_cache(context: &'m Context) -> Self {
        let types = std::iter::repeat_with(OnceLock::new).take(context.types.len()).collect();
        Self { types, ..Self::new(context) }
    }

    /// The generic form has the newest names.
    pub fn era(&self, generic: bool) -> Era {
        if generic { Era::Latest } else { self.era.unwrap_or(self.context.era) }
    }

    /// Set for the canonical form.
    pub fn canonical(&self) -> Option<&'m Aliases> {
        self.aliases.filter(|it| it.table.style.canonical)
    }

    pub fn plans(&self) -> &PlanPool {
        self.aliases.map_or(&self.plans, |it| &it.plans)
    }

    pub fn with_attr_writer(
        &self,
        out: &mut String,
        write: impl Fn(AttrWriter<'_>, &mut Formatter<'_>) -> fmt::Result,
    ) {
        let write_type = &|ty, f: &mut Formatter<'_>| f.write_str(self.type_text(ty));
        let speller = self.aliases.map(|it| it.table.speller(self.context));
        let whole = |f: &mut Formatter<'_>| match &speller {
            Some(speller) => speller.with_attr_writer(|it| write(it, f)),
            None => {
                let (era, alias) = (self.era(self.generic), &|id| self.attr_aliases.of(id));
                write(AttrWriter { era, alias, ..AttrWriter::new(self.context, write_type) }, f)
            }
        };
        _ = write!(out, "{}", fmt::from_fn(whole));
    }

    /// `in_place` is for a template's own place, where a number has no type.
    pub fn write_attr(&self, out: &mut String, id: AttrId, in_place: bool) {
        let place = match self.context.attr(id).constant() {
            Some((_, TypeId::I64)) if in_place => Place::Parameter,
            Some(_) => Place::Constant,
            None => Place::Entry,
        };
        self.with_attr_writer(out, |writer, f| write!(f, "{}", writer.show(id, place)));
    }

    /// Writes the value of a property, or one element of it. `in_place` is for a template's own
    /// place, where a number has no type, and an attribute that the property implies has no name.
    pub fn write_property(&self, out: &mut String, key: AnyKey, id: AttrId, in_place: bool) {
        let is_constant = matches!(key.0.form, Form::Constant | Form::List(Form::Constant));
        let place = match self.context.attr(id).constant() {
            Some((_, TypeId::I64)) if in_place => Place::Parameter,
            _ if is_constant => Place::Constant,
            _ if in_place => Place::Parameter,
            _ => Place::Entry,
        };
        self.with_attr_writer(out, |writer, f| writer.property(id, key.0.mnemonic, place, f));
    }

    pub fn term(&self, term: TermId) -> &str {
        self.terms
            .get(term.index())
            .map(|text| &**text)
            .or_else(|| self.aliases?.term(term))
            .unwrap_or_else(|| self.context.spelling(term))
    }

    pub fn type_text(&self, ty: TypeId) -> &str {
        let late = || &self.late_types[self.late_types.push(OnceLock::new())];
        self.types.get(ty.index()).unwrap_or_else(late).get_or_init(|| {
            if let Some(aliases) = self.aliases {
                let speller = aliases.table.speller(self.context);
                return fmt::from_fn(|f| speller.ty(ty, f)).to_string();
            }
            let text = match &self.records {
                Some(records) => records.show(ty, self.era(self.generic)).to_string(),
                None => self.context.show_in(ty, self.era(self.generic)).to_string(),
            };
            // A type that circlet does not know is shown by its text, which may hold comments.
            if text.contains(['\n', '\r']) { spacing::normalised(&text).into_owned() } else { text }
        })
    }
}
