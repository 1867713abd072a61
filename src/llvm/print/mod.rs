//! The two printers of the model.
//!
//! Each function and global is printed as soon as it is lowered, on any thread, into a [`Draft`].
//! Where the text depends on the whole module, as the number of an alias tag does, the draft has a
//! gap. [`Printer::finish`] adds the text around the drafts, and says what fills each gap.

mod dialect;
mod draft;
mod index;
mod ir;
mod keywords;
mod link;
mod number;
mod pages;
mod store;
mod whole;
mod writer;

use id_arena::Arena;
use rustc_hash::FxHashMap;

pub use self::draft::Draft;
use self::index::Index;
pub use self::pages::Page;
pub use self::store::Spool;
use self::store::Store;
use self::whole::Whole;
use super::{Function, Global, Module, SourceInfo, Struct, StructId};
use crate::support::text::Text;

/// The language that [`lower`](crate::lower) writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Emit {
    /// MLIR's LLVM dialect, for `mlir-translate --mlir-to-llvmir`.
    #[default]
    Dialect,
    /// LLVM IR, for `clang -x ir`.
    LlvmIr,
}

/// Prints the parts of one module. Threads share it.
pub struct Printer<'m> {
    emit: Emit,
    index: Index<'m>,
}

impl<'m> Printer<'m> {
    /// `address_spaces` has each symbol whose address space is not 0. Without a `spool` the text
    /// is kept in memory.
    pub fn new(
        emit: Emit,
        structs: &'m Arena<Struct, StructId>,
        address_spaces: FxHashMap<&'m str, u32>,
        spool: Option<Box<dyn Spool>>,
    ) -> Self {
        let mut index = Index::new(structs, address_spaces, Store::new(spool));
        if emit == Emit::Dialect {
            index.struct_aliases = dialect::struct_aliases(structs);
        }
        Self { emit, index }
    }

    pub fn function(&self, function: &Function, source: &SourceInfo<'_>, draft: &mut Draft) {
        match self.emit {
            Emit::Dialect => dialect::add_function(&self.index, function, source, draft),
            Emit::LlvmIr => ir::add_function(&self.index, function, source, draft),
        }
        draft.notes.add_function(function);
    }

    pub fn global(&self, global: &Global, source: &SourceInfo<'_>, draft: &mut Draft) {
        match self.emit {
            Emit::Dialect => dialect::add_global(&self.index, global, source, draft),
            Emit::LlvmIr => ir::add_global(&self.index, global, source, draft),
        }
        draft.notes.add_global(global);
    }

    pub fn page(&self, draft: Draft) -> Page {
        Page::new(draft, &self.index.store)
    }

    /// The module's text. `pages` has its globals and then its functions. `comments` is asked what to
    /// show above each struct that the text needs.
    pub fn finish(
        &self,
        module: &Module<'_>,
        pages: Vec<Page>,
        comments: impl FnOnce(&[StructId]) -> Vec<Option<String>>,
    ) -> Text {
        let whole = Whole::new(module, &pages);
        let around = match self.emit {
            Emit::Dialect => dialect::around(&self.index, &whole, comments),
            Emit::LlvmIr => ir::around(&self.index, &whole, comments),
        };
        let gaps = whole.gaps_by_page;
        pages::bind(pages.into_iter().zip(gaps), around, self.index.store.clone())
    }
}
