//! Copies ops and regions, within a function or from another of the same module.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Editor;
use crate::ir::body::{Argument, Block, BlockId, Body, Op, OpId, RegionId, Source, Value, ValueId};
use crate::ir::id::Run;
use crate::ir::list::List;
use crate::ir::property::{Form, Property};
use crate::ir::spelling::Spelling;
use crate::ir::view::{OpRef, RegionRef};
use crate::support::diag::Result;
use crate::support::limits::recurse;

/// What stands in a copy for each value and block of the original. Copying adds to it, and reads it
/// for what the original uses but does not define.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Mapping {
    /// From the original's values to the copy's.
    pub values: FxHashMap<ValueId, ValueId>,
    /// From the original's blocks to the copy's.
    pub blocks: FxHashMap<BlockId, BlockId>,
}

type Values = SmallVec<[ValueId; 4]>;

/// One act of copying. Uses are filled in last, since a block may use what a later one defines.
struct Copier<'c, 'm> {
    editor: &'c mut Editor<'m>,
    /// `None` if the original is in the body that is being edited.
    source: Option<&'c Body>,
    mapping: &'c mut Mapping,
    /// Each original with its copy.
    ops: Vec<(OpId, OpId)>,
    /// How many ops, blocks and values the body had before.
    first: (usize, usize, usize),
}

impl Editor<'_> {
    /// Builds a copy of an op of this function at the cursor. What `mapping` lacks is used as it is.
    pub fn clone_op(&mut self, op: OpId, mapping: &mut Mapping) -> Result<OpId> {
        self.position(super::At::Before(op))?;
        self.copy_at_cursor(None, op, mapping)
    }

    /// Builds a copy of an op of another function at the cursor. `mapping` must have each value and
    /// block that the op uses from outside itself.
    pub fn copy_op(&mut self, op: OpRef<'_>, mapping: &mut Mapping) -> Result<OpId> {
        self.require_same_module(op)?;
        self.copy_at_cursor(Some(op.body), op.id, mapping)
    }

    /// Adds copies of the blocks of another function's region to the end of `to`. An argument that
    /// `mapping` has already is left out, and its uses get that value.
    pub fn copy_region(
        &mut self,
        from: RegionRef<'_>,
        to: RegionId,
        mapping: &mut Mapping,
    ) -> Result<()> {
        self.require_same_module(from.op())?;
        let owner = self.region(to)?.op().id;
        let mut copier = Copier::new(self, Some(from.body), mapping);
        let blocks = copier.blocks(from.id, true);
        copier.finish()?;
        let ids: Vec<_> = blocks.iter(&self.body.blocks).collect();
        ids.into_iter()
            .for_each(|it| self.body.regions[to].blocks.insert(&mut self.body.blocks, it, None));
        self.body.adopt_blocks(to);
        self.respell(owner);
        Ok(())
    }

    fn require_same_module(&self, op: OpRef<'_>) -> Result<()> {
        match std::ptr::eq(op.context, self.context) {
            true => Ok(()),
            false => Err(self.misuse("the original is in another module")),
        }
    }

    fn copy_at_cursor(
        &mut self,
        source: Option<&Body>,
        op: OpId,
        mapping: &mut Mapping,
    ) -> Result<OpId> {
        let (block, next) = self.cursor()?;
        let mut copier = Copier::new(self, source, mapping);
        let copy = copier.op(op);
        copier.finish()?;
        self.body.link_op(copy, block, next);
        self.body.edited = true;
        Ok(copy)
    }
}

impl<'c, 'm> Copier<'c, 'm> {
    fn new(editor: &'c mut Editor<'m>, source: Option<&'c Body>, mapping: &'c mut Mapping) -> Self {
        let first = (editor.body.ops.len(), editor.body.blocks.len(), editor.body.values.len());
        Self { editor, source, mapping, ops: Vec::new(), first }
    }

    fn source(&self) -> &Body {
        self.source.unwrap_or(self.editor.body)
    }

    fn value(&mut self, original: ValueId, source: Source) -> ValueId {
        let value =
            Value { source, name: None, pack_index: None, ..self.source().values[original] };
        let copy = self.editor.body.values.alloc(value);
        self.mapping.values.insert(original, copy);
        copy
    }

    /// The copy is in no block, and has no uses yet.
    fn op(&mut self, original: OpId) -> OpId {
        let old = self.source().ops[original].clone();
        let regions = old.regions().range().map(RegionId::from_index);
        let regions: Vec<_> =
            regions.map(|it| (recurse(|| self.blocks(it, false)), Default::default())).collect();

        let (source, context) = (self.source(), self.editor.context);
        let store = crate::ir::property::Store { context, lists: &source.lists };
        let with_list = |it: &Property| {
            let is_list = matches!(it.key.0.form, Form::List(_));
            (*it, is_list.then(|| it.attrs(store).map(|attr| attr.id).collect::<Vec<_>>()))
        };
        let properties: SmallVec<[_; 4]> =
            old.properties().of(&source.properties).iter().map(with_list).collect();
        // A function's header spells the names of its parameters, which a copy does not keep.
        let keeps_spelling = old.spelling != Spelling::Retired && source.root != Some(original)
            || old.spelling == Spelling::Verbatim;
        let fields = if keeps_spelling { old.fields().of(&source.fields) } else { &[] };
        let fields = SmallVec::<[_; 8]>::from_slice(fields);

        let body = &mut *self.editor.body;
        let properties = properties.into_iter().map(|(property, list)| match list {
            Some(list) => Property::of_list(property.key, Run::append(&mut body.lists, list)),
            None => property,
        });
        let mut new = Op::new(old.opcode, old.span, old.location);
        new.spelling = if keeps_spelling { old.spelling } else { Spelling::None };
        new.set_properties(Run::append(&mut body.properties, properties));
        new.set_fields(Run::append(&mut body.fields, fields));
        let (id, first) = (body.ops.alloc(new), body.values.len());
        let regions = body.add_regions(id, regions);
        body.ops[id].set_regions(regions);
        for result in old.results().range() {
            self.value(ValueId::from_index(result), Source::Result(id));
        }
        self.editor.body.ops[id].set_results(Run::new(first..first + old.results().len()));
        self.ops.push((original, id));
        id
    }

    /// The copies are linked to each other, and in no region. With `takes_given`, the entry block
    /// does without the arguments that the mapping has already.
    fn blocks(&mut self, region: RegionId, takes_given: bool) -> List<BlockId> {
        let mut copies = List::default();
        let mut next = self.source().regions[region].blocks.first;
        while let Some(original) = next {
            let Block { args, ops, links, label, .. } = self.source().blocks[original].clone();
            let block = self.editor.body.blocks.alloc(Block { label, ..Block::default() });
            copies.insert(&mut self.editor.body.blocks, block, None);
            self.mapping.blocks.insert(original, block);
            let is_given = |copier: &Self, argument: &Argument| {
                takes_given && copier.mapping.values.contains_key(&argument.value)
            };
            for argument in args {
                if !(links.previous.is_none() && is_given(self, &argument)) {
                    let value = self.value(argument.value, Source::Argument(block));
                    self.editor.body.blocks[block].args.push(Argument { value, ..argument });
                }
            }
            for op in ops.iter(&self.source().ops).collect::<Vec<_>>() {
                let copy = self.op(op);
                self.editor.body.link_op(copy, block, None);
            }
            next = links.next;
        }
        copies
    }

    /// Gives the copies their uses. If one cannot be had, none of the copies can be reached.
    fn finish(mut self) -> Result<()> {
        let mut parts = Vec::with_capacity(self.ops.len());
        let mapped = std::mem::take(&mut self.ops).into_iter().try_for_each(|(original, copy)| {
            let op = OpRef::new(self.editor.context, self.source(), original);
            let operands: Values = op.operands().map(|it| it.id).collect();
            let edges = op.edges();
            parts.push((copy, Values::new(), Vec::new()));
            let (_, new_operands, new_edges) = parts.last_mut().expect("just pushed");
            *new_operands = self.used(&operands)?;
            for (block, args) in edges {
                new_edges.push((self.target(block)?, self.used(&args)?.into_vec()));
            }
            Ok(())
        });
        if mapped.is_err() {
            self.discard();
            return mapped;
        }
        parts
            .iter()
            .for_each(|(op, operands, edges)| self.editor.store_parts(*op, operands, edges));
        Ok(())
    }

    /// Makes the ids of everything that has been copied stale.
    fn discard(&mut self) {
        let (body, first) = (&mut *self.editor.body, self.first);
        body.ops.iter_mut().skip(first.0).for_each(|(_, op)| op.parent = None);
        body.blocks.iter_mut().skip(first.1).for_each(|(_, block)| block.parent = None);
        body.values.iter_mut().skip(first.2).for_each(|(_, value)| value.source = Source::Erased);
    }

    fn used(&mut self, values: &[ValueId]) -> Result<Values> {
        let each = values.iter().map(|&value| match self.mapping.values.get(&value) {
            Some(&copy) => self.editor.value(copy).map(|_| copy),
            None if self.source.is_none() => Ok(value),
            None if self.source().values[value].source == Source::Unknown => {
                Ok(self.value(value, Source::Unknown))
            }
            None => Err(self.editor.misuse("the mapping lacks a value that the original uses")),
        });
        each.collect()
    }

    fn target(&self, block: BlockId) -> Result<BlockId> {
        match self.mapping.blocks.get(&block) {
            Some(copy) if copy.index() < self.editor.body.blocks.len() => Ok(*copy),
            None if self.source.is_none() => Ok(block),
            _ => Err(self.editor.misuse("the mapping lacks a block that the original branches to")),
        }
    }
}
