//! Changes a module: adds and erases functions and globals, and opens them for editing.

use id_arena::Arena;
use rayon::prelude::*;
use smallvec::SmallVec;

use super::{Block, Blocks, Body, Editor, Entry, ItemId, Module, Op, OpRef, Run, SymbolTable};
use crate::support::diag::{Code, Diagnostic, Result, Span};

impl Module {
    /// Opens a function or global for editing.
    pub fn edit(&mut self, item: ItemId) -> Result<Editor<'_>> {
        self.edited = true;
        let body = self.bodies.get_mut(item.index()).and_then(|it| it.as_deref_mut());
        let mut editor = Editor::new(&self.context, body.ok_or_else(no_such_item)?);
        editor.symbols = Some(&mut self.symbols);
        Ok(editor)
    }

    /// Edits these items in parallel, and gives what `work` gives for each, in order. `work` can also
    /// read the module. There each of these items has its properties, but no ops in its regions.
    pub fn edit_each<T: Send>(
        &mut self,
        items: &[ItemId],
        work: impl Fn(&mut Editor<'_>, &Module) -> T + Sync,
    ) -> Result<Vec<T>> {
        let mut is_free: Vec<_> = self.bodies.iter().map(Option::is_some).collect();
        if !items.iter().all(|item| is_free.get_mut(item.index()).is_some_and(std::mem::take)) {
            return Err(no_such_item());
        }
        self.edited = true;
        let headers: Vec<_> =
            items.par_iter().map(|item| self.item(*item).map(header_of)).collect();
        let swap = |(item, header): (&ItemId, _)| {
            std::mem::replace(&mut self.bodies[item.index()], header)
        };
        let mut bodies: Vec<_> = items.iter().zip(headers).filter_map(swap).collect();
        let edit = |body: &mut Box<Body>| {
            let mut names = SymbolTable::from(rustc_hash::FxHashMap::default());
            let entries = body.entries();
            body.prefetch();
            let mut editor = Editor::new(&self.context, body);
            editor.symbols = Some(&mut names);
            let result = work(&mut editor, self);
            body.users.take();
            if body.entries() > entries {
                body.trim();
            }
            (result, names.get().is_none())
        };
        let (results, renamed): (Vec<_>, Vec<_>) = bodies.par_iter_mut().map(edit).unzip();
        let swap_back = |(item, body): (&ItemId, _)| self.bodies[item.index()].replace(body);
        let headers: Vec<_> = items.iter().zip(bodies).map(swap_back).collect();
        headers.into_par_iter().with_min_len(256).for_each(drop);
        if renamed.contains(&true) {
            self.symbols.take();
        }
        Ok(results)
    }

    /// As [`Module::items`], in parallel.
    pub(crate) fn par_items(&self) -> impl ParallelIterator<Item = OpRef<'_>> {
        self.entries.par_iter().with_min_len(16).filter_map(|entry| match entry {
            Entry::Item(id) => self.item(*id),
            _ => None,
        })
    }

    /// Erases a function or global. What still names it is a mistake that `verify` reports.
    pub fn erase(&mut self, item: ItemId) -> Result<()> {
        self.edited = true;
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
        Ok(id)
    }
}

/// A body that has only the item's own properties, and an empty block in each region that has any.
fn header_of(item: OpRef<'_>) -> Box<Body> {
    let mut body = Box::new(Body {
        item: item.body.item,
        signature: item.body.signature.clone(),
        ops: Arena::with_capacity(1),
        regions: Arena::with_capacity(item.regions().len()),
        blocks: Arena::with_capacity(item.regions().len()),
        ..Body::default()
    });
    let properties = item.stored().map(|(_, it)| it.copied_to(&item.body.lists, &mut body.lists));
    let properties = Run::append(&mut body.properties, properties);
    let root = body.ops.alloc(Op::new(item.opcode(), item.span(), item.data.location));
    let regions = item.regions().map(|region| {
        let mut blocks = Blocks::default();
        if !region.is_empty() {
            let block = body.blocks.alloc(Block::default());
            blocks.insert(&mut body.blocks, block, None);
        }
        (blocks, Span::default())
    });
    let regions: SmallVec<[_; 2]> = regions.collect();
    let regions = body.add_regions(root, regions);
    body.ops[root].set_properties(properties).set_regions(regions);
    body.root = Some(root);
    body
}

fn no_such_item() -> Diagnostic {
    let message = "invalid edit: the function or global has been erased, or is another module's";
    Diagnostic::new(Code::InvalidEdit, Span::default(), message)
}
