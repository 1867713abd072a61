//! The ops, blocks, regions and values of one function or global. Each has arenas of its own, so
//! that they can be read, checked, changed and lowered on different threads.
//!
//! An id lasts as long as its body: what is erased is only unlinked.

use std::sync::OnceLock;

use id_arena::Arena;
use rustc_hash::FxHashMap;
use thin_vec::ThinVec;

use super::attrs::AttrId;
use super::context::TermId;
use super::id::{Name, Run, arena_id, exact_arena, exact_vec};
use super::list::{Links, List, Nodes};
use super::parts::Parts;
use super::property::Property;
use super::spelling::{Field, Opcode, Spelling};
use super::types::{Signature, TypeId};
use crate::support::diag::Span;

arena_id! {
    /// A function or global of a module.
    ItemId
}

arena_id! {
    /// An op of one function or global.
    OpId
}

arena_id! {
    /// A region of one function or global.
    RegionId
}

arena_id! {
    /// A block of one function or global.
    BlockId
}

arena_id! {
    /// An op's result or a block's argument, in one function or global.
    ValueId
}

arena_id! {
    /// An entry of [`Body::uses`].
    UseId
}

#[derive(Clone, Debug, Default)]
pub struct Body {
    /// Set once it is in a module.
    pub item: Option<ItemId>,
    /// The function or global itself. Set once it is complete.
    pub root: Option<OpId>,
    /// The type of the root, if that is a function.
    pub signature: Option<Signature>,
    pub ops: Arena<Op, OpId>,
    /// An op's regions are consecutive.
    pub regions: Arena<Region, RegionId>,
    pub blocks: Arena<Block, BlockId>,
    pub values: Arena<Value, ValueId>,
    pub uses: Vec<Use>,
    pub successors: Vec<Successor>,
    pub properties: Vec<Property>,
    /// The elements of the properties that are lists.
    pub lists: Vec<AttrId>,
    pub fields: Vec<Field>,
    /// For each op with [`Spelling::Retired`], the unlinked op that its text gave.
    pub retired: FxHashMap<OpId, OpId>,
    /// It has changed since it was read, so its names may clash and its retired spellings are void.
    pub edited: bool,
    /// A brace or label is wrong, so its ops may stand in other blocks than their author meant.
    pub is_misshapen: bool,
    /// Made when first asked for, and from then on kept up by the editor.
    pub users: OnceLock<Box<Users>>,
    /// By op, its place in a walk of the root. Made when first asked for, and dropped by an edit.
    pub positions: OnceLock<Box<[u32]>>,
}

impl Body {
    /// Moves the contents into a body with no spare room.
    pub fn take_compact(&mut self) -> Self {
        Self {
            root: self.root.take(),
            signature: self.signature.take(),
            is_misshapen: std::mem::take(&mut self.is_misshapen),
            ops: exact_arena(&mut self.ops),
            regions: exact_arena(&mut self.regions),
            blocks: exact_arena(&mut self.blocks),
            values: exact_arena(&mut self.values),
            uses: exact_vec(&mut self.uses),
            successors: exact_vec(&mut self.successors),
            properties: exact_vec(&mut self.properties),
            lists: exact_vec(&mut self.lists),
            fields: exact_vec(&mut self.fields),
            retired: std::mem::take(&mut self.retired),
            users: std::mem::take(&mut self.users),
            ..Self::default()
        }
    }

    /// How many entries the pools that an edit adds to have in all.
    pub fn entries(&self) -> usize {
        let arenas = self.ops.len() + self.blocks.len() + self.values.len();
        arenas + self.uses.len() + self.successors.len() + self.properties.len()
    }

    /// Gives back the spare room and the indexes that editing has left.
    pub fn trim(&mut self) {
        self.users.take();
        *self = Self { item: self.item, edited: self.edited, ..self.take_compact() };
    }

    /// Whether the parser has made a value that the text does not name.
    pub fn has_implied_values(&self) -> bool {
        self.ops.iter().any(|(_, op)| op.spelling == Spelling::Implied && !op.results().is_empty())
    }

    pub fn root(&self) -> OpId {
        self.root.expect("the body is complete")
    }

    /// Puts an op that is in no block before `next`, or at the end of `block`.
    pub fn link_op(&mut self, op: OpId, block: BlockId, next: Option<OpId>) {
        self.blocks[block].ops.insert(&mut self.ops, op, next);
        self.ops[op].parent = Some(block);
        self.positions.take();
    }

    pub fn unlink_op(&mut self, op: OpId) {
        if let Some(block) = self.ops[op].parent.take() {
            self.blocks[block].ops.remove(&mut self.ops, op);
        }
    }

    /// Gives `owner` these regions, whose blocks are linked but have no parent yet.
    pub fn add_regions(
        &mut self,
        owner: OpId,
        regions: impl IntoIterator<Item = (List<BlockId>, Span)>,
    ) -> Run<Region> {
        let first = self.regions.len();
        for (blocks, span) in regions {
            let region = self.regions.alloc(Region { parent: owner, blocks, span });
            self.adopt_blocks(region);
        }
        Run::new(first..self.regions.len())
    }

    pub fn adopt_blocks(&mut self, region: RegionId) {
        self.positions.take();
        let mut next = self.regions[region].blocks.first;
        while let Some(block) = next {
            self.blocks[block].parent = Some(region);
            next = self.blocks[block].links.next;
        }
    }

    /// The op whose region holds this one.
    pub fn parent_op(&self, op: OpId) -> Option<OpId> {
        Some(self.regions[self.blocks[self.ops[op].parent?].parent?].parent)
    }

    /// The first op in `block` or the blocks after it, then in the regions from `region` up to `end`.
    fn first_op_from(
        &self,
        mut block: Option<BlockId>,
        regions: std::ops::Range<usize>,
    ) -> Option<OpId> {
        let mut regions = regions.map(RegionId::from_index);
        loop {
            match block.map(|block| &self.blocks[block]) {
                Some(Block { ops: List { first: Some(op), .. }, .. }) => return Some(*op),
                Some(empty) => block = empty.links.next,
                None => block = self.regions[regions.next()?].blocks.first,
            }
        }
    }

    /// The op that a walk of `op` gives first.
    fn innermost_first(&self, mut op: OpId) -> OpId {
        while let regions = self.ops[op].regions()
            && !regions.is_empty()
            && let Some(inner) = self.first_op_from(None, regions.range())
        {
            op = inner;
        }
        op
    }

    /// `outer` and every op inside it, each after those that it holds.
    #[inline]
    pub fn walk(&self, outer: OpId) -> impl Iterator<Item = OpId> + Clone {
        std::iter::successors(Some(self.innermost_first(outer)), move |&op| {
            let data = Some(&self.ops[op]).filter(|_| op != outer)?;
            if let Some(next) = data.links.next {
                return Some(self.innermost_first(next));
            }
            let block = &self.blocks[data.parent?];
            let region = block.parent?;
            let parent = self.regions[region].parent;
            let later = region.index() + 1..self.ops[parent].regions().range().end;
            let sibling = self.first_op_from(block.links.next, later);
            Some(sibling.map_or(parent, |it| self.innermost_first(it)))
        })
    }

    pub fn positions(&self) -> &[u32] {
        self.positions.get_or_init(|| {
            let mut positions: Box<[u32]> = vec![0; self.ops.len()].into();
            self.walk(self.root())
                .zip(0..)
                .for_each(|(op, position)| positions[op.index()] = position);
            positions
        })
    }

    pub fn users(&self) -> &Users {
        self.users.get_or_init(|| {
            let lists = vec![List::default(); self.values.len()];
            let mut users = Box::new(Users { lists, entries: UseEntries::default() });
            self.walk(self.root()).for_each(|op| users.add(op, self.ops[op].uses(), &self.uses));
            users
        })
    }
}

#[derive(Clone, Debug)]
pub struct Op {
    pub opcode: Opcode,
    pub spelling: Spelling,
    /// The parser has reported it, so the verifier stays quiet.
    pub reported: bool,
    /// It stands where its text does, among the same comments.
    pub in_place: bool,
    /// Its text in the input, or that of the op that it was made for. Diagnostics point there.
    pub span: Span,
    /// The text of its `loc(...)`, or an empty span.
    pub location: Span,
    /// `None` for the root, and for an op that has been erased.
    pub parent: Option<BlockId>,
    pub links: Links<OpId>,
    pub parts: Parts,
}

const _: () = assert!(size_of::<Op>() <= 64);

macro_rules! parts {
    ($($(#[$doc:meta])* $kind:literal $get:ident $set:ident: $entry:ty,)*) => {
        impl Op {$(
            $(#[$doc])*
            #[inline]
            pub fn $get(&self) -> Run<$entry> {
                Run::new(self.parts.get($kind))
            }

            #[inline]
            pub fn $set(&mut self, run: Run<$entry>) -> &mut Self {
                self.parts.set($kind, run.range());
                self
            }
        )*}
    };
}

parts! {
    /// The op's own operands, then the arguments of each successor.
    0 uses set_uses: Use,
    1 results set_results: Value,
    2 properties set_properties: Property,
    /// The rest of its spelling, in the order of the text.
    3 fields set_fields: Field,
    /// In the order of the shape.
    4 regions set_regions: Region,
    5 successors set_successors: Successor,
}

impl Op {
    /// An op with no parts and no spelling.
    pub fn new(opcode: Opcode, span: Span, location: Span) -> Self {
        Self {
            opcode,
            spelling: Spelling::None,
            reported: false,
            in_place: false,
            span,
            location,
            parent: None,
            links: Links::default(),
            parts: Parts::NONE,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Use {
    pub value: ValueId,
    /// The offset of its text in the input.
    pub at: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Value {
    pub ty: TypeId,
    /// With its `%`. A result may be left unnamed, and one that was built has no name.
    pub name: Option<Name>,
    /// Its place among the results that share a name, as in `%x:2`.
    pub pack_index: Option<u16>,
    pub source: Source,
    /// The offset of its name in the input.
    pub at: u32,
}

/// Where a value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Result(OpId),
    Argument(BlockId),
    /// An unknown op seems to define it for its regions, or it was reported as undefined.
    Unknown,
    Erased,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    /// With its `^`. An entry block needs none.
    pub label: Option<Name>,
    /// The label, or where the block starts.
    pub span: Span,
    pub args: ThinVec<Argument>,
    pub ops: List<OpId>,
    /// `None` once it has been erased.
    pub parent: Option<RegionId>,
    pub links: Links<BlockId>,
}

#[derive(Clone, Copy, Debug)]
pub struct Argument {
    pub value: ValueId,
    /// How its type was spelt.
    pub ty: Option<TermId>,
    /// The text of its `loc(...)`, or an empty span.
    pub location: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Region {
    pub parent: OpId,
    /// None if the region is empty or was left out.
    pub blocks: List<BlockId>,
    /// From brace to brace.
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Successor {
    pub block: BlockId,
    /// How many of the op's uses it passes to the block.
    pub args: u32,
    /// The offset of its text in the input.
    pub at: u32,
}

/// The uses of each value.
#[derive(Clone, Debug, Default)]
pub struct Users {
    /// By value. It may end early.
    lists: Vec<List<UseId>>,
    entries: UseEntries,
}

/// By use: its op, and its neighbours among the uses of the same value.
#[derive(Clone, Debug, Default)]
struct UseEntries(Vec<(Option<OpId>, Links<UseId>)>);

impl Users {
    /// Enters some uses of an op.
    pub fn add(&mut self, op: OpId, run: Run<Use>, pool: &[Use]) {
        self.entries.0.resize(pool.len(), Default::default());
        for (index, used) in run.range().zip(run.of(pool)) {
            if self.lists.len() <= used.value.index() {
                self.lists.resize(used.value.index() + 1, List::default());
            }
            self.entries.0[index].0 = Some(op);
            self.lists[used.value.index()].insert(
                &mut self.entries,
                UseId::from_index(index),
                None,
            );
        }
    }

    pub fn remove(&mut self, run: Run<Use>, pool: &[Use]) {
        for (index, used) in run.range().zip(run.of(pool)) {
            self.lists[used.value.index()].remove(&mut self.entries, UseId::from_index(index));
        }
    }

    /// Each use of a value, with its op.
    pub fn of(&self, value: ValueId) -> impl ExactSizeIterator<Item = (OpId, UseId)> + Clone {
        let list = self.lists.get(value.index()).copied().unwrap_or_default();
        let op = |id: UseId| self.entries.0[id.index()].0.expect("a listed use has its op");
        list.iter(&self.entries).map(move |id| (op(id), id))
    }
}

macro_rules! nodes {
    ($($holder:ty, $id:ty, |$nodes:ident, $key:ident| $links:expr;)*) => {$(
        impl Nodes<$id> for $holder {
            #[inline]
            fn links(&self, $key: $id) -> Links<$id> {
                let $nodes = self;
                $links
            }

            #[inline]
            fn links_mut(&mut self, $key: $id) -> &mut Links<$id> {
                let $nodes = self;
                &mut $links
            }
        }
    )*};
}

nodes! {
    Arena<Op, OpId>, OpId, |ops, id| ops[id].links;
    Arena<Block, BlockId>, BlockId, |blocks, id| blocks[id].links;
    UseEntries, UseId, |entries, id| entries.0[id.index()].1;
}
