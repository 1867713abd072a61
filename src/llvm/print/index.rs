//! What is known of a module before any of it is printed, and where its text goes.

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use id_arena::Arena;
use rustc_hash::FxHashMap;

use super::store::Store;
use crate::llvm::{Struct, StructId, Ty};
use crate::support::limits::recurse;

pub struct Index<'m> {
    pub store: Arc<Store>,
    pub structs: &'m Arena<Struct, StructId>,
    /// What the dialect calls each struct, without its `!`.
    pub struct_aliases: Vec<Cow<'m, str>>,
    /// Which structs the text printed so far mentions.
    mentioned: Vec<AtomicBool>,
    address_spaces: FxHashMap<&'m str, u32>,
}

impl<'m> Index<'m> {
    pub fn new(
        structs: &'m Arena<Struct, StructId>,
        address_spaces: FxHashMap<&'m str, u32>,
        store: Store,
    ) -> Self {
        let mentioned = (0..structs.len()).map(|_| AtomicBool::new(false)).collect();
        Self { store: store.into(), structs, struct_aliases: Vec::new(), mentioned, address_spaces }
    }

    pub fn address_space(&self, symbol: &str) -> u32 {
        self.address_spaces.get(symbol).copied().unwrap_or(0)
    }

    pub fn is_packed(&self, ty: &Ty) -> bool {
        match ty {
            Ty::Literal(body) => body.packed,
            Ty::Struct(id) => self.structs[*id].body.as_ref().is_some_and(|body| body.packed),
            _ => false,
        }
    }

    pub fn mention(&self, id: StructId) {
        // Reading first keeps the cache line shared between threads.
        let flag = &self.mentioned[id.index()];
        if !flag.load(Relaxed) {
            flag.store(true, Relaxed);
        }
    }

    fn mention_within(&self, ty: &Ty) {
        match ty {
            Ty::Struct(id) => self.mention(*id),
            Ty::Array(array) => recurse(|| self.mention_within(&array.1)),
            Ty::Literal(body) => {
                recurse(|| body.fields.iter().for_each(|field| self.mention_within(field)));
            }
            _ => {}
        }
    }

    /// The structs that the printed text needs, each after those it holds. Ask last.
    pub fn structs_in_use(&self) -> Vec<StructId> {
        let mut used = Vec::new();
        for (id, definition) in self.structs.iter().rev() {
            if self.mentioned[id.index()].load(Relaxed) {
                let fields = definition.body.iter().flat_map(|body| &body.fields);
                fields.for_each(|field| self.mention_within(field));
                used.push(id);
            }
        }
        used.reverse();
        used
    }
}
