//! Brings what is about to be read into the processor's cache. The loads of a plain loop overlap,
//! while a walk that follows links waits for each in turn.

use std::hint::black_box;

use super::{Body, Context, OpRef};

/// A larger body would not stay in the cache.
const MOST_OPS: usize = 4096;

impl Body {
    pub fn prefetch(&self) {
        if self.ops.len() > MOST_OPS {
            return;
        }
        let ops = self.ops.iter().map(|(_, it)| it.span.start);
        let values = self.values.iter().map(|(_, it)| it.at);
        let blocks = self.blocks.iter().map(|(_, it)| it.ops.len);
        let regions = self.regions.iter().map(|(_, it)| it.blocks.len);
        let uses = self.uses.iter().step_by(8).map(|it| it.at);
        let successors = self.successors.iter().step_by(4).map(|it| it.at);
        let properties = self.properties.iter().step_by(4).map(|it| it.bits as u32);
        let arenas = ops.chain(values).chain(blocks).chain(regions);
        black_box(arenas.chain(uses).chain(successors).chain(properties).fold(0, |a, b| a ^ b));
    }
}

impl Context {
    /// For the input's text at these offsets.
    pub(crate) fn prefetch_text(&self, offsets: impl Iterator<Item = u32>) {
        let bytes = offsets.filter_map(|at| self.source.as_bytes().get(at as usize));
        black_box(bytes.fold(0, |a, b| a ^ b));
    }
}

impl OpRef<'_> {
    /// For the text of the locations in its function or global.
    pub(crate) fn prefetch_locations(self) {
        let ops = self.body.ops.iter().take(MOST_OPS);
        // A product, since a branch would wait for the op.
        self.context
            .prefetch_text(ops.map(|(_, op)| op.location.start * u32::from(op.parent.is_some())));
    }
}
