//! A record's structure as one number, so that the copies which each file has of it can be matched.
//! Another record counts only by its name, which ends every cycle.

use smallvec::SmallVec;

use super::by_node::{ByNode, NodeId};
use super::keys::{Key, Tag};
use super::metadata::{Kind, Node};
use super::naming::record_kind;
use crate::query::hash;
use crate::support::diag::Result;
use crate::support::limits::recurse;

#[derive(Default)]
pub struct Shape {
    pub hash: u64,
    /// The records that it holds by value, in order.
    pub held: SmallVec<[NodeId; 4]>,
    /// Those that its members point to.
    pub pointees: SmallVec<[NodeId; 4]>,
}

#[derive(Clone, Copy, Default)]
struct TypeShape {
    hash: u64,
    /// The record beneath any pointers and arrays.
    record: Option<NodeId>,
    is_behind_pointer: bool,
}

/// The shapes of one file's types.
#[derive(Default)]
pub struct Shapes(ByNode<TypeShape>);

/// The members and bases of a record: all that takes room in it.
pub fn parts<'m>(record: Node<'m>) -> Result<Vec<Node<'m>>> {
    let (metadata, mut parts) = (record.metadata(), Vec::new());
    for element in record.list(Key::Elements)? {
        let id = metadata.find(element)?;
        if metadata.kind(id) != Kind::Subprogram {
            let part = metadata.node(id)?;
            let takes_room =
                matches!(part.tag(), Tag::Member | Tag::Inheritance | Tag::VariantPart);
            parts.extend((takes_room && !part.has_flag("DIFlagStaticMember")).then_some(part));
        }
    }
    Ok(parts)
}

impl Shapes {
    pub fn of_record(&mut self, record: Node) -> Result<Shape> {
        let mut shape = Shape { hash: hash(record.number(Key::Size)), ..Shape::default() };
        for part in parts(record)? {
            let ty = self.of_type(part.link(Key::BaseType)?)?;
            let place = [Key::Offset, Key::Size].map(|key| part.number(key).unwrap_or(0));
            let flags = ["DIFlagBitField", "DIFlagVirtual"].map(|flag| part.has_flag(flag));
            shape.hash =
                hash((shape.hash, part.tag(), part.text(Key::Name), place, flags, ty.hash));
            let records = if ty.is_behind_pointer { &mut shape.pointees } else { &mut shape.held };
            records.extend(ty.record);
        }
        shape.hash = hash((shape.hash, record.number(Key::Align)));
        Ok(shape)
    }

    fn of_type(&mut self, node: Option<Node>) -> Result<TypeShape> {
        let Some(node) = node else { return Ok(TypeShape::default()) };
        if let Some(known) = self.0.get(node.id) {
            return Ok(*known);
        }
        // A type that is made of itself is reported when it is converted.
        self.0.insert(node.id, TypeShape::default());
        let shape = recurse(|| self.compute(node))?;
        self.0.insert(node.id, shape);
        Ok(shape)
    }

    fn compute(&mut self, node: Node) -> Result<TypeShape> {
        let plain = |hash| TypeShape { hash, ..TypeShape::default() };
        let tag = node.tag();
        if record_kind(node).is_some() {
            let name = hash((node.text(Key::Name), tag == Tag::Union));
            return Ok(TypeShape { record: Some(node.id), ..plain(name) });
        }
        if node.kind == Kind::BasicType {
            return Ok(plain(hash((node.number(Key::Size), node.text(Key::Encoding)))));
        }
        // C and C++ give one enum different types beneath it.
        if matches!(tag, Tag::Enumeration | Tag::PtrToMember) {
            return Ok(plain(hash(tag)));
        }
        let base = self.of_type(node.link(Key::BaseType)?)?;
        Ok(match tag {
            Tag::Pointer | Tag::Reference | Tag::RvalueReference => {
                TypeShape { hash: hash((tag, base.hash)), is_behind_pointer: true, ..base }
            }
            Tag::Array => {
                let mut shape = hash((base.hash, node.has_flag("DIFlagVector")));
                for range in node.list(Key::Elements)? {
                    let count = node.metadata().field(range, Key::Count)?;
                    shape = hash((shape, count.and_then(|it| it.parse::<u64>().ok())));
                }
                TypeShape { hash: shape, ..base }
            }
            Tag::Atomic => TypeShape { hash: hash((tag, base.hash)), ..base },
            _ if node.kind == Kind::SubroutineType => plain(hash("function")),
            _ => base,
        })
    }
}
