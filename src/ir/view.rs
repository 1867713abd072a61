//! Views for reading ops, values, regions and blocks. Each is a pair of references, cheap to copy,
//! and equal to another exactly when both view the same thing.

use std::hash::{Hash, Hasher};

use smallvec::SmallVec;

use super::attr_view::AttrRef;
use super::body::{
    Block, BlockId, Body, ItemId, Op, OpId, Region, RegionId, Source, Successor, Use, Value,
    ValueId,
};
use super::context::{Context, TypeRef};
use super::property::{AnyKey, Attrs, Form, Key, Kind, List, Property, PropertyValue, Store};
use super::spelling::{Field, Opcode, Role};
use super::types::{Signature, TypeId};
use crate::support::diag::Span;

/// An op.
#[derive(Clone, Copy)]
pub struct OpRef<'m> {
    pub(crate) context: &'m Context,
    pub(crate) body: &'m Body,
    pub(crate) id: OpId,
    pub(crate) data: &'m Op,
}

/// A value: the result of an op, or the argument of a block.
#[derive(Clone, Copy)]
pub struct ValueRef<'m> {
    pub(crate) context: &'m Context,
    pub(crate) body: &'m Body,
    pub(crate) id: ValueId,
    pub(crate) ty: TypeId,
    /// Where the use or definition that it was reached by is written.
    at: u32,
}

/// A region: blocks, of which the first is entered.
#[derive(Clone, Copy)]
pub struct RegionRef<'m> {
    context: &'m Context,
    pub(crate) body: &'m Body,
    pub(crate) id: RegionId,
    pub(crate) data: &'m Region,
}

/// A block: ops that run in order.
#[derive(Clone, Copy)]
pub struct BlockRef<'m> {
    context: &'m Context,
    pub(crate) body: &'m Body,
    pub(crate) id: BlockId,
    pub(crate) data: &'m Block,
}

/// A branch's target and the values passed to it.
#[derive(Clone, Copy)]
pub struct EdgeRef<'m> {
    op: OpRef<'m>,
    pub(crate) block: BlockRef<'m>,
    /// Where the block's label is written.
    at: u32,
    uses: &'m [Use],
}

/// One use of a value.
#[derive(Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct UseRef<'m> {
    /// The op that uses it.
    pub op: OpRef<'m>,
    /// Its position among [`OpRef::all_operands`].
    pub index: usize,
}

macro_rules! identity {
    ($($view:ident $id:ident,)*) => {$(
        impl $view<'_> {
            /// What names it to an [`Editor`](crate::Editor) of its function or global.
            pub fn id(self) -> $id {
                self.id
            }
        }

        impl PartialEq for $view<'_> {
            fn eq(&self, other: &Self) -> bool {
                self.id == other.id && std::ptr::eq(self.body, other.body)
            }
        }

        impl Eq for $view<'_> {}

        impl Hash for $view<'_> {
            fn hash<H: Hasher>(&self, state: &mut H) {
                (self.id, self.body.item).hash(state);
            }
        }
    )*};
}

identity!(OpRef OpId, ValueRef ValueId, RegionRef RegionId, BlockRef BlockId,);

impl<'m> OpRef<'m> {
    pub(crate) fn new(context: &'m Context, body: &'m Body, id: OpId) -> Self {
        Self { context, body, id, data: &body.ops[id] }
    }

    /// Another op of the same function or global.
    pub(crate) fn at(self, id: OpId) -> Self {
        Self::new(self.context, self.body, id)
    }

    /// Which op it is, whichever way it was spelt.
    #[inline]
    pub fn opcode(self) -> Opcode {
        self.data.opcode
    }

    /// Whether it is this op.
    #[inline]
    pub fn is(self, opcode: Opcode) -> bool {
        self.data.opcode == opcode
    }

    /// Whether the op is one that circlet checks.
    pub fn is_known(self) -> bool {
        !self.is(Opcode::Unknown)
    }

    /// The types, attributes and names of its module.
    pub fn context(self) -> &'m Context {
        self.context
    }

    /// The op's text in the input, up to its first region. An op that was built has the text of the
    /// op that it was put beside.
    pub fn span(self) -> Span {
        let own = self.data.span;
        let written = self.regions().map(|it| it.data.span);
        let end = written.filter(|it| !it.is_empty() && own.contains(*it)).map(|it| it.start).min();
        Span { end: end.unwrap_or(own.end), ..own }
    }

    /// The block that it stands in. A function or global has none.
    pub fn block(self) -> Option<BlockRef<'m>> {
        self.data.parent.map(|block| BlockRef::new(self.context, self.body, block))
    }

    /// The op whose region holds it.
    pub fn parent(self) -> Option<Self> {
        self.body.parent_op(self.id).map(|op| self.at(op))
    }

    /// The ops around it, innermost first.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.parent(), |op| op.parent())
    }

    /// The function or global that it is, or is part of.
    pub fn item(self) -> Self {
        self.at(self.body.root())
    }

    /// What names [`OpRef::item`] to its module.
    pub fn item_id(self) -> ItemId {
        self.body.item.expect("the body is in a module")
    }

    /// The op after it in its block.
    pub fn next(self) -> Option<Self> {
        self.data.links.next.map(|op| self.at(op))
    }

    /// The op before it in its block.
    pub fn previous(self) -> Option<Self> {
        self.data.links.previous.map(|op| self.at(op))
    }

    /// This op and every op inside it. Inner ops come before the op that holds them.
    pub fn walk(self) -> impl Iterator<Item = Self> + Clone {
        self.body.walk(self.id).map(move |op| self.at(op))
    }

    /// Its place in a walk of its function, which orders ops as their text does.
    pub(crate) fn position(self) -> usize {
        self.body.positions()[self.id.index()] as usize
    }

    /// The positions of this op and every op inside it.
    pub(crate) fn extent(self) -> std::ops::RangeInclusive<usize> {
        self.walk().next().unwrap_or(self).position()..=self.position()
    }

    #[inline]
    pub(crate) fn own_uses(self) -> &'m [Use] {
        let uses = self.data.uses().of(&self.body.uses);
        if self.data.successors().is_empty() {
            return uses;
        }
        let successors = self.data.successors().of(&self.body.successors);
        &uses[..uses.len() - successors.iter().map(|edge| edge.args as usize).sum::<usize>()]
    }

    pub(crate) fn used(
        self,
        uses: &'m [Use],
    ) -> impl ExactSizeIterator<Item = ValueRef<'m>> + DoubleEndedIterator + Clone {
        uses.iter().map(move |it| ValueRef { at: it.at, ..self.value(it.value) })
    }

    pub(crate) fn value(self, id: ValueId) -> ValueRef<'m> {
        ValueRef::new(self.context, self.body, id)
    }

    /// The op's operands, without what it passes to other blocks.
    pub fn operands(self) -> impl ExactSizeIterator<Item = ValueRef<'m>> + Clone {
        self.used(self.own_uses())
    }

    /// The op's operands, then what it passes to each successor.
    pub fn all_operands(self) -> impl ExactSizeIterator<Item = ValueRef<'m>> + Clone {
        self.used(self.data.uses().of(&self.body.uses))
    }

    /// The values that the op defines.
    pub fn results(self) -> impl ExactSizeIterator<Item = ValueRef<'m>> + Clone {
        self.data.results().range().map(move |index| self.value(ValueId::from_index(index)))
    }

    /// The first result of an op whose shape requires one.
    pub(crate) fn result(self) -> ValueRef<'m> {
        self.results().next().expect("the shape has a result")
    }

    /// The op's regions. One that was left out, such as a missing `else`, has no blocks.
    pub fn regions(
        self,
    ) -> impl ExactSizeIterator<Item = RegionRef<'m>> + DoubleEndedIterator + Clone {
        let ids = self.data.regions().range().map(RegionId::from_index);
        ids.map(move |id| RegionRef::new(self.context, self.body, id))
    }

    pub(crate) fn region_at(self, index: usize) -> RegionRef<'m> {
        let id = RegionId::from_index(self.data.regions().range().start + index);
        RegionRef::new(self.context, self.body, id)
    }

    /// Stands for a region that the op's shape does not have.
    pub(crate) fn no_region(self) -> RegionRef<'m> {
        const NONE: &Region = &Region {
            parent: OpId::from_index(0),
            blocks: super::list::List { first: None, last: None, len: 0 },
            span: Span { start: 0, end: 0 },
        };
        let id = RegionId::from_index(u32::MAX as usize - 1);
        RegionRef { context: self.context, body: self.body, id, data: NONE }
    }

    /// The blocks that it may branch to, each with the values passed.
    pub fn successors(self) -> impl ExactSizeIterator<Item = EdgeRef<'m>> + Clone {
        let mut rest = &self.data.uses().of(&self.body.uses)[self.own_uses().len()..];
        self.data.successors().of(&self.body.successors).iter().map(move |successor| {
            let uses;
            (uses, rest) = rest.split_at(successor.args as usize);
            let block = BlockRef::new(self.context, self.body, successor.block);
            EdgeRef { op: self, block, at: successor.at, uses }
        })
    }

    /// Its successors, as [`Editor::set_successors`](crate::Editor::set_successors) takes them.
    pub(crate) fn edges(self) -> Vec<(BlockId, Vec<ValueId>)> {
        self.successors().map(|it| (it.block.id, it.args().map(ValueRef::id).collect())).collect()
    }

    /// The ops inside its function or global, in no order. It is much quicker than a walk.
    pub(crate) fn scan_item(self) -> impl Iterator<Item = Self> {
        let linked = self.body.ops.iter().filter(|(_, op)| op.parent.is_some());
        linked.map(move |(id, data)| Self { id, data, ..self })
    }

    /// The ops of a function or global that have one of these opcodes. It is quick where there are none.
    pub(crate) fn walk_for(self, opcodes: &[Opcode]) -> impl Iterator<Item = Self> {
        let has_any = self.body.ops.iter().any(|(_, op)| opcodes.contains(&op.opcode));
        has_any
            .then(|| self.walk())
            .into_iter()
            .flatten()
            .filter(|op| opcodes.contains(&op.opcode()))
    }

    pub(crate) fn store(self) -> Store<'m> {
        Store { context: self.context, lists: &self.body.lists }
    }

    /// The properties as stored, each with its index in the body.
    #[inline]
    pub(crate) fn stored(self) -> impl Iterator<Item = (usize, Property)> + Clone {
        let run = self.data.properties();
        run.range().zip(run.of(&self.body.properties).iter().copied())
    }

    #[inline]
    fn find_stored(self, key: AnyKey) -> Option<(usize, Property)> {
        self.stored().find(|(_, property)| property.key == key)
    }

    /// A property, such as `op.get(key::CALLEE)`. `None` if the op does not have it.
    #[inline]
    pub fn get<K: Kind>(self, key: Key<K>) -> Option<K::Value<'m>> {
        let (index, property) = self.find_stored(key.any())?;
        let value = K::read(self.store(), property.bits)?;
        self.body.note_read(index);
        Some(value)
    }

    /// Whether a flag is set, or another property present.
    #[inline]
    pub fn has(self, key: impl Into<AnyKey>) -> bool {
        self.find_stored(key.into()).inspect(|(index, _)| self.body.note_read(*index)).is_some()
    }

    /// The elements of a property that is a list, or none.
    pub fn elements(self, key: Key<List>) -> Attrs<'m> {
        self.get(key).unwrap_or(Attrs { context: self.context, ids: [].iter() })
    }

    /// Every property.
    pub fn properties(self) -> impl Iterator<Item = (AnyKey, PropertyValue)> {
        self.stored().map(move |(_, property)| (property.key, property.value(self.store())))
    }

    /// Every attribute that a property is, or has as an element.
    pub fn attrs(self) -> impl Iterator<Item = AttrRef<'m>> {
        self.stored().flat_map(move |(_, property)| property.attrs(self.store()))
    }

    /// Tells lowering that these properties have no bearing on the op as it stands. Say why beside it.
    pub(crate) fn dismiss(self, keys: &[AnyKey]) {
        keys.iter().for_each(|key| _ = self.has(*key));
    }

    /// A function's parameters and result.
    pub fn signature(self) -> Option<&'m Signature> {
        if self.body.root == Some(self.id) {
            return self.body.signature.as_ref();
        }
        // A function inside another dialect's module has its type as a property.
        let mut stored = self.data.properties().of(&self.body.properties).iter();
        let ty = stored
            .find(|it| matches!(it.key.0.form, Form::Type) && it.key.0.id == "FUNCTION_TYPE")?;
        self.context.types.signature(TypeId::from_index(ty.bits as usize))
    }

    pub(crate) fn fields(self) -> &'m [Field] {
        self.data.fields().of(&self.body.fields)
    }

    /// Where a property is written, else the whole op.
    pub(crate) fn span_of(self, key: impl Into<AnyKey>) -> Span {
        let key = key.into();
        let in_place = self
            .fields()
            .iter()
            .find(|it| it.slot.role == Role::Property && it.slot.key == Some(key));
        let field =
            in_place.or_else(|| key.0.names.iter().find_map(|name| self.dictionary_with(name)));
        field.map_or(self.span(), |field| self.field_span(field))
    }

    /// Where the dictionary that has this entry is written, else the whole op.
    pub(crate) fn span_of_entry(self, name: &str) -> Span {
        self.dictionary_with(name).map_or(self.span(), |field| self.field_span(field))
    }

    fn dictionary_with(self, name: &str) -> Option<&'m Field> {
        let is_dictionary =
            |it: &&Field| matches!(it.slot.role, Role::Properties | Role::Attributes);
        let has_it =
            |it: &&Field| it.term.is_some_and(|it| self.context.meaning(it).entry(name).is_some());
        self.fields().iter().filter(is_dictionary).find(has_it)
    }

    pub(crate) fn field_span(self, field: &Field) -> Span {
        field.term.map_or(self.span(), |term| self.text_span(field.at, self.context.spelling(term)))
    }

    /// Where `text` stands at `at`. What an edit has put there is shown by the whole op.
    fn text_span(self, at: u32, text: &str) -> Span {
        self.context.span_if_written(at, text).unwrap_or_else(|| self.span())
    }
}

impl<'m> ValueRef<'m> {
    pub(crate) fn new(context: &'m Context, body: &'m Body, id: ValueId) -> Self {
        let Value { ty, at, .. } = body.values[id];
        Self { context, body, id, ty, at }
    }

    pub(crate) fn data(self) -> &'m Value {
        &self.body.values[self.id]
    }

    /// The value's name with its `%`. Empty for a value that was given none.
    pub fn name(self) -> &'m str {
        self.data().name.map_or("", |name| &self.context[name])
    }

    /// The value's type.
    pub fn ty(self) -> TypeRef<'m> {
        self.context.type_ref(self.ty)
    }

    /// The value's type as text, in the file's own aliases.
    pub fn type_name(self) -> String {
        self.ty().to_string()
    }

    /// The op that computes the value, or `None` for an argument.
    #[inline]
    pub fn defining_op(self) -> Option<OpRef<'m>> {
        match self.data().source {
            Source::Result(op) => Some(OpRef::new(self.context, self.body, op)),
            _ => None,
        }
    }

    /// The block that it is an argument of, or that its op stands in.
    pub fn block(self) -> Option<BlockRef<'m>> {
        match self.data().source {
            Source::Argument(block) => Some(BlockRef::new(self.context, self.body, block)),
            _ => self.defining_op()?.block(),
        }
    }

    /// Each use of the value, in no particular order. The first call for a function indexes it.
    pub fn uses(self) -> impl ExactSizeIterator<Item = UseRef<'m>> + Clone {
        self.body.users().of(self.id).map(move |(op, used)| {
            let op = OpRef::new(self.context, self.body, op);
            UseRef { op, index: used.index() - op.data.uses().range().start }
        })
    }

    /// Where this use or definition is written.
    pub(crate) fn span(self) -> Span {
        self.span_at(self.at)
    }

    pub(crate) fn definition_span(self) -> Span {
        self.span_at(self.data().at)
    }

    fn span_at(self, at: u32) -> Span {
        self.context.span_if_written(at, self.name()).unwrap_or(Span { start: at, end: at })
    }
}

impl<'m> RegionRef<'m> {
    pub(crate) fn new(context: &'m Context, body: &'m Body, id: RegionId) -> Self {
        Self { context, body, id, data: &body.regions[id] }
    }

    /// The op that it belongs to.
    pub fn op(self) -> OpRef<'m> {
        OpRef::new(self.context, self.body, self.data.parent)
    }

    /// Its position among that op's regions.
    pub fn index(self) -> usize {
        self.id.index() - self.op().data.regions().range().start
    }

    /// The region's blocks, in the order they are written.
    pub fn blocks(
        self,
    ) -> impl ExactSizeIterator<Item = BlockRef<'m>> + DoubleEndedIterator + Clone {
        let ids = self.data.blocks.iter(&self.body.blocks);
        ids.map(move |id| BlockRef::new(self.context, self.body, id))
    }

    /// The block that control enters.
    pub fn entry(self) -> Option<BlockRef<'m>> {
        self.blocks().next()
    }

    /// Whether it has no blocks.
    pub fn is_empty(self) -> bool {
        self.data.blocks.len == 0
    }

    /// For each block, the positions of the blocks of this region that it branches to.
    pub(crate) fn successors(self) -> Vec<SmallVec<[usize; 2]>> {
        // Unlike a hash map, this stays in the cache where blocks branch to those near them.
        let mut positions: Vec<(_, u32)> = self.blocks().map(|it| it.id).zip(0..).collect();
        positions.sort_unstable();
        let position = |edge: &Successor| {
            let found = positions.binary_search_by_key(&edge.block, |it| it.0).ok()?;
            Some(positions[found].1 as usize)
        };
        let targets = |block: BlockRef<'m>| {
            let edges = block.ops().next_back().map(|it| it.data.successors()).unwrap_or_default();
            edges.of(&self.body.successors).iter().filter_map(position).collect()
        };
        self.blocks().map(targets).collect()
    }
}

impl<'m> BlockRef<'m> {
    pub(crate) fn new(context: &'m Context, body: &'m Body, id: BlockId) -> Self {
        Self { context, body, id, data: &body.blocks[id] }
    }

    /// The block's label with its `^`.
    pub fn label(self) -> Option<&'m str> {
        self.data.label.map(|label| &self.context[label])
    }

    /// The region that it stands in.
    pub fn region(self) -> Option<RegionRef<'m>> {
        self.data.parent.map(|region| RegionRef::new(self.context, self.body, region))
    }

    /// The block's arguments.
    pub fn args(self) -> impl ExactSizeIterator<Item = ValueRef<'m>> + Clone {
        self.data.args.iter().map(move |arg| ValueRef::new(self.context, self.body, arg.value))
    }

    /// The block's ops, in order.
    pub fn ops(self) -> impl ExactSizeIterator<Item = OpRef<'m>> + DoubleEndedIterator + Clone {
        self.data.ops.iter(&self.body.ops).map(move |id| OpRef::new(self.context, self.body, id))
    }

    /// Where its last op may branch to.
    pub fn successors(self) -> impl Iterator<Item = EdgeRef<'m>> {
        self.ops().next_back().into_iter().flat_map(OpRef::successors)
    }
}

impl<'m> EdgeRef<'m> {
    /// The block that is branched to.
    pub fn block(self) -> BlockRef<'m> {
        self.block
    }

    pub(crate) fn span(self) -> Span {
        self.op.text_span(self.at, self.block.label().unwrap_or(""))
    }

    /// The values that its arguments get.
    pub fn args(self) -> impl ExactSizeIterator<Item = ValueRef<'m>> + Clone {
        self.op.used(self.uses)
    }
}
