//! What is known of a module once all its functions and globals are printed.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::draft::Gap;
use super::pages::Page;
use crate::llvm::{Label, Module, Symbol, TbaaId, TbaaTag};

pub struct Whole<'m> {
    pub module: &'m Module<'m>,
    /// Here a loop's number counts those of all pages.
    pub gaps: IndexSet<Gap, FxBuildHasher>,
    /// The place among those of each gap of each page.
    pub gaps_by_page: Vec<Vec<u32>>,
    /// Every tag that an access carries, sorted.
    pub tags: Vec<TbaaTag>,
    /// How many loops have hints.
    pub loops: usize,
    pub tagged_blocks: FxHashMap<(Symbol, u32), Label>,
    pub comdats: IndexSet<&'m str, FxBuildHasher>,
}

impl<'m> Whole<'m> {
    pub fn new(module: &'m Module<'m>, pages: &'m [Page]) -> Self {
        let (mut gaps, mut loops) = (IndexSet::default(), 0);
        let notes = || pages.iter().map(|page| &page.notes);
        let gaps_by_page = notes().map(|notes| {
            let before = loops;
            loops += notes.loops;
            let in_module = notes.gaps.iter().map(|gap| match gap {
                Gap::Loop(number) => Gap::Loop(before + number),
                other => other.clone(),
            });
            in_module.map(|gap| gaps.insert_full(gap).0 as u32).collect()
        });
        let gaps_by_page = gaps_by_page.collect();
        let mut tags: Vec<_> = gaps.iter().filter_map(Gap::tag).collect();
        tags.sort_unstable();
        let mut comdats = IndexSet::default();
        comdats.reserve(notes().map(|it| it.comdats.len()).sum());
        comdats.extend(notes().flat_map(|it| &it.comdats).map(|name| &**name));
        let tagged_blocks = notes().flat_map(|it| &it.tagged_blocks).cloned().collect();
        Self { module, gaps, gaps_by_page, tags, loops, tagged_blocks, comdats }
    }

    /// The tag's place among [`Whole::tags`].
    pub fn tag_number(&self, tag: TbaaTag) -> usize {
        self.tags.partition_point(|other| *other < tag)
    }

    /// The node's place among [`Module::tbaa`].
    pub fn node_number(&self, id: TbaaId) -> usize {
        self.module.tbaa.partition_point(|node| node.id < id)
    }
}
