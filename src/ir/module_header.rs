//! Makes an empty module, and sets a module's name and attributes.

use super::attr_rules::allow_whole;
use super::make::refuse;
use super::{Attr, AttrId, AttrRef, Entry, Era, Module, ModuleForm, ModuleHeader, Term, TermId};
use crate::support::diag::{Code, Result, Span};

impl Module {
    /// An empty `module`, to be printed in the spelling of `era`.
    pub fn new(era: Era) -> Self {
        let mut module = Self::default();
        module.context.era = era;
        module.header_mut();
        module
    }

    /// Each attribute of the module, such as `cir.triple`. In a file of several modules, they are
    /// those of the one that holds the first function or global.
    pub fn all_attributes(&self) -> impl Iterator<Item = (&str, AttrRef<'_>)> {
        self.attributes().into_iter().flat_map(|(all, _)| all.entries())
    }

    /// Sets one of [`Module::all_attributes`], or with `None` removes it.
    pub fn set_attribute(&mut self, name: &str, value: Option<AttrId>) -> Result<()> {
        let mut all: Vec<_> = self.all_attributes().map(|(name, it)| (name, it.id)).collect();
        match (all.iter().position(|it| it.0 == name), value) {
            (Some(index), Some(value)) => all[index].1 = value,
            (Some(index), None) => drop(all.remove(index)),
            (None, Some(value)) => all.push((name, value)),
            (None, None) => return Ok(()),
        }
        let all = self.context.dictionary(&all)?;
        refuse(
            Code::InvalidAttribute,
            value.map_or(Ok(()), |it| allow_whole(self.context.attr(it))),
        )?;
        let span = self.attributes().map(|(_, span)| span).unwrap_or_default();
        let term = (all != AttrId::EMPTY_DICTIONARY).then(|| self.unwritten_term(all, span));
        self.header_mut().attributes = term;
        self.own_attributes.take();
        Ok(())
    }

    /// Names the module, or with `None` leaves it nameless.
    pub fn set_name(&mut self, name: Option<&str>) -> Result<()> {
        let symbol = name.map(|it| self.context.make_attr(Attr::Symbol(self.context.name(it))));
        let term = symbol.transpose()?.map(|it| self.unwritten_term(it, Span::default()));
        self.edited = true;
        if let Some(named) = self.headers_mut().find(|header| header.name.is_some()) {
            named.name = term;
            return Ok(());
        }
        self.header_mut().name = term;
        Ok(())
    }

    /// Removes the location of each module of the file, but not those of the ops.
    pub fn remove_own_locations(&mut self) {
        self.edited = true;
        for entry in &mut self.entries {
            if let Entry::ModuleEnd { location, .. } = entry {
                *location = Span::default();
            }
        }
    }

    /// A term with no spelling is printed from its meaning.
    fn unwritten_term(&mut self, meaning: AttrId, span: Span) -> TermId {
        let spelling = self.context.intern_name("");
        self.context.add_term(Term { spelling, meaning, span })
    }

    /// The header whose attributes are in force, else the first. Items that have none are put in one.
    fn header_mut(&mut self) -> &mut ModuleHeader {
        self.edited = true;
        if self.headers().next().is_none() {
            let (span, form) = (Span::default(), ModuleForm::Short);
            let is_item = |entry: &Entry| matches!(entry, Entry::Item(_));
            let end =
                self.entries.iter().rposition(is_item).map_or(self.entries.len(), |it| it + 1);
            let start = self.entries.iter().position(is_item).unwrap_or(end);
            self.entries.insert(end, Entry::ModuleEnd { span, location: span });
            let header = ModuleHeader { span, form, name: None, attributes: None };
            self.entries.insert(start, Entry::ModuleStart(header));
        }
        let own = self.attributes().and(self.own_attributes.get().copied().flatten());
        let is_own = |header: &&mut ModuleHeader| own.is_none() || header.attributes == own;
        self.headers_mut().find(is_own).expect("there is such a header")
    }

    fn headers_mut(&mut self) -> impl Iterator<Item = &mut ModuleHeader> {
        self.entries.iter_mut().filter_map(|entry| match entry {
            Entry::ModuleStart(header) => Some(header),
            _ => None,
        })
    }
}
