//! An op that is yet to be built.

use smallvec::SmallVec;

use crate::ir::body::{BlockId, ValueId};
use crate::ir::property::{AnyKey, Key, Kind, PropertyValue};
use crate::ir::spelling::Opcode;
use crate::ir::types::{Signature, TypeId};

/// Describes an op for [`Editor::insert`](crate::Editor::insert), or a function or global for
/// [`Module::add`](crate::Module::add).
#[derive(Clone, Debug)]
#[must_use = "it builds nothing until it is inserted"]
pub struct NewOp {
    pub(crate) opcode: Opcode,
    pub(crate) operands: SmallVec<[ValueId; 4]>,
    pub(crate) results: SmallVec<[TypeId; 2]>,
    pub(crate) properties: Vec<(AnyKey, PropertyValue)>,
    pub(crate) successors: Vec<(BlockId, Vec<ValueId>)>,
    pub(crate) regions: usize,
    pub(crate) signature: Option<Signature>,
}

impl NewOp {
    /// An op with no operands, results or properties yet.
    pub fn new(opcode: Opcode) -> Self {
        let (operands, results, properties, successors) = Default::default();
        Self { opcode, operands, results, properties, successors, regions: 0, signature: None }
    }

    /// Adds operands, in the order of the op's shape.
    pub fn operands(mut self, values: impl IntoIterator<Item = ValueId>) -> Self {
        self.operands.extend(values);
        self
    }

    /// Adds results of these types. An op whose results follow from its operands needs none.
    pub fn results(mut self, types: impl IntoIterator<Item = TypeId>) -> Self {
        self.results.extend(types);
        self
    }

    /// Sets a property, as in `.with(key::ALIGNMENT, 8)`.
    pub fn with<K: Kind>(mut self, key: Key<K>, value: K::Input<'_>) -> Self {
        self.properties.retain(|(other, _)| *other != key.any());
        self.properties.extend(K::write(value).map(|value| (key.any(), value)));
        self
    }

    /// Sets properties of any kind, such as those of another op.
    pub fn properties(mut self, all: impl IntoIterator<Item = (AnyKey, PropertyValue)>) -> Self {
        for (key, value) in all {
            self.properties.retain(|(other, _)| *other != key);
            self.properties.push((key, value));
        }
        self
    }

    /// Adds a block that it may branch to, with the values that it passes.
    pub fn successor(mut self, block: BlockId, args: impl IntoIterator<Item = ValueId>) -> Self {
        self.successors.push((block, args.into_iter().collect()));
        self
    }

    /// Gives it at least this many regions, all empty. It gets those that its shape requires anyway.
    pub fn regions(mut self, count: usize) -> Self {
        self.regions = count;
        self
    }

    /// Sets the parameters and result of a `cir.func`.
    pub fn signature(mut self, signature: Signature) -> Self {
        self.signature = Some(signature);
        self
    }
}
