//! Adding, splitting, moving and erasing blocks, and changing their arguments.

use super::{At, Editor};
use crate::ir::body::{Argument, Block, BlockId, OpId, RegionId, Source, ValueId};
use crate::ir::types::TypeId;
use crate::support::diag::Result;

impl Editor<'_> {
    /// Adds a block at the end of a region, with arguments of these types.
    pub fn add_block(&mut self, region: RegionId, args: &[TypeId]) -> Result<BlockId> {
        self.region(region)?;
        self.new_block(region, None, args)
    }

    /// Adds a block just after another.
    pub fn add_block_after(&mut self, block: BlockId, args: &[TypeId]) -> Result<BlockId> {
        let (region, next) = self.place_after(block)?;
        self.new_block(region, next, args)
    }

    fn place_after(&self, block: BlockId) -> Result<(RegionId, Option<BlockId>)> {
        let data = self.block(block)?.data;
        Ok((data.parent.expect("the block is live"), data.links.next))
    }

    fn new_block(
        &mut self,
        region: RegionId,
        next: Option<BlockId>,
        args: &[TypeId],
    ) -> Result<BlockId> {
        args.iter().try_for_each(|ty| self.require_type(*ty))?;
        let block = self.body.blocks.alloc(Block::default());
        self.link_block(block, region, next);
        args.iter().try_for_each(|ty| self.add_argument(block, *ty).map(drop))?;
        Ok(block)
    }

    fn link_block(&mut self, block: BlockId, region: RegionId, next: Option<BlockId>) {
        self.body.regions[region].blocks.insert(&mut self.body.blocks, block, next);
        self.body.blocks[block].parent = Some(region);
        self.respell_header(block);
    }

    fn unlink_block(&mut self, block: BlockId) {
        self.respell_header(block);
        let region = self.body.blocks[block].parent.take().expect("the block is live");
        self.body.regions[region].blocks.remove(&mut self.body.blocks, block);
    }

    /// An op's text says whether a region is there, and may name its entry block's arguments.
    pub(super) fn respell_header(&mut self, block: BlockId) {
        self.body.edited |= !self.is_reading;
        self.body.positions.take();
        if self.body.blocks[block].links.previous.is_none() {
            self.respell(self.owner(block));
        }
    }

    /// Adds a last argument. The branches to the block must be given a value for it.
    pub fn add_argument(&mut self, block: BlockId, ty: TypeId) -> Result<ValueId> {
        self.block(block)?;
        self.require_type(ty)?;
        let value = self.add_value(ty, Source::Argument(block));
        self.body.blocks[block].args.push(Argument {
            value,
            ty: None,
            location: Default::default(),
        });
        self.respell_header(block);
        Ok(value)
    }

    /// A block may have thousands, which are nearly always in the order of their ids.
    pub(super) fn position_among_arguments(&self, argument: ValueId, block: BlockId) -> usize {
        let args = &self.body.blocks[block].args;
        let found = args.binary_search_by_key(&argument, |it| it.value).ok();
        found
            .or_else(|| args.iter().position(|it| it.value == argument))
            .expect("it is that block's")
    }

    /// Erases an argument that nothing uses. The branches to its block must stop passing it.
    pub fn erase_argument(&mut self, argument: ValueId) -> Result<()> {
        let value = self.value(argument)?;
        let (Source::Argument(block), 0) = (value.data().source, value.uses().len()) else {
            return Err(self.misuse("only an argument that nothing uses can be erased"));
        };
        let position = self.position_among_arguments(argument, block);
        self.body.blocks[block].args.remove(position);
        self.body.values[argument].source = Source::Erased;
        self.respell_header(block);
        Ok(())
    }

    /// Moves `op` and the ops after it to a new block, just after theirs. The old block is left
    /// without a terminator.
    pub fn split_block(&mut self, op: OpId) -> Result<BlockId> {
        let (block, _) = self.resolve(self.position(At::Before(op))?)?;
        let rest = self.add_block_after(block, &[])?;
        let mut next = Some(op);
        while let Some(op) = next {
            next = self.body.ops[op].links.next;
            self.body.unlink_op(op);
            self.body.link_op(op, rest, None);
        }
        Ok(rest)
    }

    /// Moves every op of a block to another place, in order. The block stays, empty.
    pub fn move_ops(&mut self, from: BlockId, to: At) -> Result<()> {
        let (block, next) = self.resolve(self.position(to)?)?;
        self.require_outside(block, from)?;
        let written = self.body.blocks[from].ops;
        while let Some(op) = self.body.blocks[from].ops.first {
            self.unlink(op);
            self.body.link_op(op, block, next);
        }
        // An op that the parser retires is still printed with its blocks.
        if self.is_reading {
            self.body.blocks[from].ops = written;
        }
        Ok(())
    }

    /// Requires that `block` is not `outer`, nor inside it.
    fn require_outside(&self, block: BlockId, outer: BlockId) -> Result<()> {
        let (mut inner, outer) = (Some(block), self.block(outer)?.id);
        // A block that moves within its region, or to the one around it, needs no walk to the top.
        let home = self.owner(outer);
        let homes = [Some(home), self.body.parent_op(home)];
        while let Some(block) = inner {
            if block == outer {
                return Err(self.misuse("a block cannot be moved into itself"));
            }
            let owner = self.owner(block);
            inner = self.body.ops[owner].parent.filter(|_| !homes.contains(&Some(owner)));
        }
        Ok(())
    }

    /// Moves a block to just after another, which may be in another region.
    pub fn move_block(&mut self, block: BlockId, after: BlockId) -> Result<()> {
        self.block(after)?;
        self.require_outside(after, block)?;
        self.unlink_block(block);
        let (region, next) = self.place_after(after)?;
        self.link_block(block, region, next);
        Ok(())
    }

    /// Moves every block of one region to the end of another.
    pub fn move_blocks(&mut self, from: RegionId, to: RegionId) -> Result<()> {
        let blocks: Vec<_> = self.region(from)?.blocks().map(|it| it.id).collect();
        let mut around =
            std::iter::successors(Some(self.region(to)?), |it| it.op().block()?.region());
        if around.any(|region| region.id == from) {
            return Err(self.misuse("a region cannot be moved into itself"));
        }
        let written = self.body.regions[from];
        for block in blocks {
            self.unlink_block(block);
            self.link_block(block, to, None);
        }
        // An op that the parser retires is still printed with its regions.
        if self.is_reading {
            self.body.regions[from] = written;
            self.body.regions[to].span = written.span;
        }
        Ok(())
    }

    /// Erases blocks with their ops. No other op may still use what they define. A branch to one of
    /// them is the caller's to change, and [`verify`](crate::verify) reports any that is left.
    pub fn erase_blocks(&mut self, blocks: &[BlockId]) -> Result<()> {
        let mut blocks = blocks.to_vec();
        blocks.sort_unstable();
        blocks.dedup();
        let mut ops = Vec::new();
        for block in &blocks {
            let block = self.block(*block)?;
            if block.data.parent != self.body.blocks[blocks[0]].parent {
                return Err(self.misuse("blocks that are erased together must be in one region"));
            }
            ops.extend(block.ops().map(|op| op.id));
        }
        self.erase_all(&ops, &blocks)?;
        blocks.into_iter().for_each(|block| self.unlink_block(block));
        Ok(())
    }
}
