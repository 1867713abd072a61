//! Changes a module: adds and erases functions and globals, and opens them for editing.

use super::{Body, Editor, Entry, ItemId, Module};
use crate::support::diag::{Code, Diagnostic, Result, Span};

impl Module {
    /// Opens a function or global for editing.
    pub fn edit(&mut self, item: ItemId) -> Result<Editor<'_>> {
        self.edited = true;
        self.symbols.take();
        let body = self.bodies.get_mut(item.index()).and_then(|it| it.as_deref_mut());
        Ok(Editor::new(&self.context, body.ok_or_else(no_such_item)?))
    }

    /// Erases a function or global. What still names it is a mistake that `verify` reports.
    pub fn erase(&mut self, item: ItemId) -> Result<()> {
        self.edited = true;
        self.symbols.take();
        self.bodies.get_mut(item.index()).and_then(Option::take).map(drop).ok_or_else(no_such_item)
    }

    /// Adds the item that `build` makes the root of an empty body, after the last item.
    pub(crate) fn add_with(
        &mut self,
        build: impl FnOnce(&mut Editor<'_>) -> Result<()>,
    ) -> Result<ItemId> {
        let mut body = Box::<Body>::default();
        build(&mut Editor::new(&self.context, &mut body))?;
        let last = |wanted: fn(&Entry) -> bool| self.entries.iter().rposition(wanted);
        let after = last(|it| matches!(it, Entry::Item(_)))
            .or_else(|| last(|it| matches!(it, Entry::ModuleStart(_))));
        let (position, id) = (after.map_or(self.entries.len(), |it| it + 1), self.adopt(body));
        self.entries.insert(position, Entry::Item(id));
        self.edited = true;
        self.symbols.take();
        Ok(id)
    }
}

fn no_such_item() -> Diagnostic {
    let message = "invalid edit: the function or global has been erased, or is another module's";
    Diagnostic::new(Code::InvalidEdit, Span::default(), message)
}
