//! The two printers of the model, and the facts about a module that both look up.

mod dialect;
mod ir;
mod keywords;
mod number;
mod writer;

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use indexmap::IndexSet;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

pub use dialect::print_dialect;
pub use ir::print_ir;

use super::{
    Function, FunctionBody, Global, Label, Linking, Module, Op, Struct, StructId, TbaaTag, Ty,
};
use crate::support::limits::recurse;

/// A module, with what printing one part of it needs to know about the others.
struct Index<'m> {
    module: &'m Module,
    /// An alias stands for its target.
    symbols: FxHashMap<&'m str, Definition<'m>>,
    /// Every tag that an access carries, sorted.
    tags: Vec<TbaaTag>,
    /// Which structs the text printed so far mentions.
    mentioned: Vec<AtomicBool>,
    /// The block that each function gives each address tag.
    tagged_blocks: FxHashMap<(&'m str, u32), Label>,
}

#[derive(Clone, Copy)]
enum Definition<'m> {
    Function(&'m Function),
    Global(&'m Global),
}

impl<'m> Index<'m> {
    fn new(module: &'m Module, bodies: &[FunctionBody]) -> Self {
        let functions = module.functions.iter().map(|it| (&*it.name, Definition::Function(it)));
        let globals = module.globals.iter().map(|it| (&*it.name, Definition::Global(it)));
        let mut symbols: FxHashMap<_, _> = functions.chain(globals).collect();
        for alias in &module.aliases {
            if let Some(&target) = symbols.get(&*alias.target) {
                symbols.insert(&alias.name, target);
            }
        }
        let mentioned = module.structs.iter().map(|_| AtomicBool::new(false)).collect();
        let mut tagged_blocks = FxHashMap::default();
        for (function, body) in module.functions.iter().zip(bodies) {
            for (label, block) in body.blocks.iter() {
                tagged_blocks.extend(block.address_tag.map(|tag| ((&*function.name, tag), label)));
            }
        }
        let tags = if module.tbaa.len() == 0 { Vec::new() } else { tags_in_use(bodies) };
        Self { module, symbols, tags, mentioned, tagged_blocks }
    }

    fn address_space(&self, symbol: &str) -> u32 {
        match self.symbols.get(symbol) {
            Some(Definition::Global(global)) => global.address_space,
            _ => 0,
        }
    }

    fn unused_symbol(&self, stem: &str) -> String {
        let mut name = stem.to_owned();
        while self.symbols.contains_key(&*name) {
            name.push('_');
        }
        name
    }

    fn tag_number(&self, tag: TbaaTag) -> usize {
        self.tags.partition_point(|other| *other < tag)
    }

    fn mention(&self, id: StructId) {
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
    fn structs_in_use(&self) -> Vec<(StructId, &'m Struct)> {
        let mut used = Vec::new();
        for (id, definition) in self.module.structs.iter().rev() {
            if self.mentioned[id.index()].load(Relaxed) {
                let fields = definition.body.iter().flat_map(|body| &body.fields);
                fields.for_each(|field| self.mention_within(field));
                used.push((id, definition));
            }
        }
        used.reverse();
        used
    }

    fn comdats(&self) -> IndexSet<&'m str, FxBuildHasher> {
        let globals = self.module.globals.iter().map(Link::of_global);
        let functions = self.module.functions.iter().map(Link::of_function);
        globals.chain(functions).filter_map(|link| link.comdat).collect()
    }
}

/// The body of each function. One that is defined keeps an empty one, to say so.
fn take_bodies(module: &mut Module) -> Vec<FunctionBody> {
    let take = |it: &mut Function| it.body.as_mut().map(std::mem::take).unwrap_or_default();
    module.functions.iter_mut().map(take).collect()
}

fn tags_in_use(bodies: &[FunctionBody]) -> Vec<TbaaTag> {
    let tags = bodies.par_iter().fold(FxHashSet::default, |mut tags, body| {
        tags.extend(body.insts.iter().filter_map(|inst| match &inst.op {
            Op::Load(access) | Op::Store(access) => access.tbaa,
            _ => None,
        }));
        tags
    });
    tags.flatten_iter().collect::<BTreeSet<_>>().into_iter().collect()
}

/// The parts of a [`Linking`] that LLVM allows only in some combinations, less those that mean
/// nothing on this symbol: a declaration's comdat, a local symbol's visibility.
struct Link<'m> {
    linkage: Option<&'static str>,
    visibility: Option<&'static str>,
    comdat: Option<&'m str>,
}

impl<'m> Link<'m> {
    fn new(linking: &'m Linking, defined: bool) -> Self {
        let linkage = linking.linkage.filter(|linkage| defined || *linkage == "extern_weak");
        let local = matches!(linkage, Some("private" | "internal"));
        let owns_section = defined && !matches!(linkage, Some("available_externally" | "common"));
        Self {
            linkage,
            visibility: linking.visibility.filter(|_| !local),
            comdat: linking.comdat.as_deref().filter(|_| owns_section),
        }
    }

    fn of_global(global: &'m Global) -> Self {
        Self::new(&global.linking, global.initializer.is_some())
    }

    fn of_function(function: &'m Function) -> Self {
        Self::new(&function.linking, function.body.is_some())
    }
}
