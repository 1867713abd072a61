//! What each block holds, at any depth, that bears on removing it.

use crate::analysis::Table;
use crate::dialect::rows::control::is_switch;
use crate::dialect::{Effects, Traits, key, never_throws};
use crate::ir::{BlockId, OpRef, Opcode, RegionRef};

bitflags::bitflags! {
    #[derive(Clone, Copy, Default)]
    pub struct Holds: u8 {
        const LABEL = 1;
        /// A case of a switch around the block.
        const CASE = 1 << 1;
        /// An op that may throw. It is only looked for in a function where that matters.
        const THROW = 1 << 2;
        /// An op other than a branch leads to the block itself.
        const LANDING = 1 << 3;
        /// An unknown op leads to the block itself.
        const UNKNOWN_ENTRY = 1 << 4;
        /// Control may come in without passing any branch.
        const SIDE_ENTRY = Self::LABEL.bits() | Self::CASE.bits() | Self::UNKNOWN_ENTRY.bits();
    }
}

#[derive(Default)]
pub struct Marks {
    blocks: Table<BlockId, Holds>,
    /// Some block has [`Holds::LANDING`].
    pub has_landings: bool,
}

impl Marks {
    pub fn new(function: OpRef<'_>) -> Self {
        let (mut marks, mut has_handlers) = (Self::default(), false);
        for op in function.scan_item() {
            match op.opcode() {
                Opcode::Label => marks.add_around(op, Holds::LABEL),
                Opcode::Case => marks.add_around(op, Holds::CASE),
                Opcode::Try | Opcode::CleanupScope => has_handlers = true,
                _ if op.successors().len() == 0 || op.has_trait(Traits::BRANCH) => {}
                _ => {
                    marks.has_landings = true;
                    let unknown = if op.is_known() { Holds::empty() } else { Holds::UNKNOWN_ENTRY };
                    op.successors()
                        .for_each(|it| marks.blocks[it.block().id()] |= Holds::LANDING | unknown);
                }
            }
        }
        let may_throw = |op: &OpRef<'_>| match op.opcode() {
            Opcode::Case | Opcode::LifetimeStart | Opcode::LifetimeEnd => false,
            Opcode::Call => op.has(key::EXCEPTION) || !never_throws(*op),
            _ => op.effects() == Effects::Anything,
        };
        if has_handlers {
            function
                .scan_item()
                .filter(may_throw)
                .for_each(|op| marks.add_around(op, Holds::THROW));
        }
        marks
    }

    fn add_around(&mut self, op: OpRef<'_>, what: Holds) {
        let mut next = op.block();
        while let Some(block) = next.filter(|it| !self.has(it.id(), what)) {
            self.blocks[block.id()] |= what;
            let outer = block.region().map(RegionRef::op);
            next = outer
                .filter(|it| !(what.contains(Holds::CASE) && is_switch(*it)))
                .and_then(OpRef::block);
        }
    }

    /// Whether a block holds any of these.
    pub fn has(&self, block: BlockId, what: Holds) -> bool {
        self.blocks[block].intersects(what)
    }

    pub fn has_in(&self, region: RegionRef<'_>, what: Holds) -> bool {
        region.blocks().any(|block| self.has(block.id(), what))
    }

    /// Notes that one block's ops have moved to another.
    pub fn merge(&mut self, from: BlockId, to: BlockId) {
        let moved = self.blocks[from];
        self.blocks[to] |= moved;
    }
}
