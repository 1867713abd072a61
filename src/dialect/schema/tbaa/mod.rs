//! Reads `tbaa(...)` annotations, in the incubator's spelling and in upstream's.

mod graph;

use rustc_hash::FxHashMap;

use self::graph::CHAR_NAME;
pub use self::graph::{NodeId, Nodes, Tag, VPTR_NAME};
use super::key;
use crate::ir::{Attr, AttrId, AttrRef, Module, OpRef};
use crate::support::diag::{Code, Diagnostic, Result};
use crate::support::limits::recurse;

pub fn root_name(module: &Module) -> &'static str {
    if module.is_cxx() { "Simple C++ TBAA" } else { "Simple C/C++ TBAA" }
}

fn is_tbaa(attr: &AttrRef) -> bool {
    attr.dialect_name().is_some_and(|name| name.starts_with("cir.tbaa"))
}

pub fn is_annotated(module: &Module) -> bool {
    module.context.attrs().any(|attr| is_tbaa(&attr))
        && module.items().flat_map(OpRef::walk).any(|op| op.has(key::TBAA))
}

pub fn is_char_access(annotation: AttrRef) -> bool {
    let access = annotation.param_or("access", 1).unwrap_or(annotation);
    access.dialect_name() == Some("cir.tbaa_omnipotent_char")
}

/// Whatever stands in an access's `tbaa(...)` must be a TBAA attribute.
pub fn require_annotation(access: OpRef) -> Result<()> {
    match access.get(key::TBAA) {
        Some(attr) if !is_tbaa(&attr) && *attr.get() != Attr::Undetermined => {
            Err(invalid(access, NO_DESCRIPTOR))
        }
        _ => Ok(()),
    }
}

/// Reports the first use of each annotation that LLVM would refuse. Many accesses share one large
/// descriptor, so this is not left to each op's own check.
pub fn malformed_annotations(module: &Module) -> Vec<Diagnostic> {
    let Annotations(mut faulty) =
        Annotations::of(module.context.attrs().filter(is_tbaa), &mut Nodes::new(""));
    faulty.retain(|_, tag| tag.is_err());
    if faulty.is_empty() {
        return Vec::new();
    }
    let report = |op: OpRef| Some(invalid(op, &faulty.remove(&op.get(key::TBAA)?.id)?.err()?));
    module.items().flat_map(OpRef::walk).filter_map(report).collect()
}

/// A diagnostic about the annotation of `access`.
pub fn invalid(access: OpRef, why: &str) -> Diagnostic {
    Diagnostic::new(Code::InvalidTbaa, access.span_of(key::TBAA), why)
}

/// What each TBAA attribute of a module means on an access.
pub struct Annotations(FxHashMap<AttrId, Result<Option<Tag>, String>>);

impl Annotations {
    pub fn read(module: &Module, nodes: &mut Nodes) -> Self {
        Self::of(module.attrs_in_order(is_tbaa).into_iter(), nodes)
    }

    fn of<'m>(attrs: impl Iterator<Item = AttrRef<'m>>, nodes: &mut Nodes) -> Self {
        let mut reader = Reader::new(nodes);
        Self(attrs.map(|attr| (attr.id, reader.tag(attr))).collect())
    }

    /// `None` if LLVM has no tag for it, or it is malformed.
    pub fn tag(&self, annotation: AttrRef) -> Option<Tag> {
        *self.0.get(&annotation.id)?.as_ref().ok()?
    }
}

/// The names of an annotation's base and access types, and its offset. Unlike a [`Tag`], this may
/// be of an access to a whole struct.
pub fn stated_path<'m>(annotation: AttrRef<'m>) -> Option<(&'m str, &'m str, u64)> {
    let name = |node: AttrRef<'m>| match node.dialect_name()? {
        "cir.tbaa_omnipotent_char" => Some(CHAR_NAME),
        "cir.tbaa_vptr" => Some(VPTR_NAME),
        _ => node.param_or("id", 0)?.string(),
    };
    if annotation.dialect_name()? != "cir.tbaa_tag" {
        return name(annotation).map(|name| (name, name, 0));
    }
    Some((
        name(annotation.param_or("base", 0)?)?,
        name(annotation.param_or("access", 1)?)?,
        annotation.param_or("offset", 2)?.unsigned()?,
    ))
}

/// The incubator's first scalar descriptors had only a type.
pub fn is_unnamed(scalar: AttrRef) -> bool {
    scalar.param("type").is_some() && scalar.params().count() == 1
}

const NO_DESCRIPTOR: &str = "expected a TBAA type descriptor";

#[derive(Clone, Copy)]
enum Descriptor {
    Scalar(NodeId),
    Struct(NodeId),
    /// `#cir.tbaa`, which stands for a type that the front end could not describe.
    Opaque,
}

struct Reader<'a> {
    nodes: &'a mut Nodes,
    descriptors: FxHashMap<AttrId, Result<Descriptor, String>>,
}

impl<'a> Reader<'a> {
    fn new(nodes: &'a mut Nodes) -> Self {
        Self { nodes, descriptors: FxHashMap::default() }
    }

    /// `None` for what LLVM has no tag for: an access to a whole struct or an undescribed type.
    fn tag(&mut self, attr: AttrRef) -> Result<Option<Tag>, String> {
        if attr.dialect_name() != Some("cir.tbaa_tag") {
            return Ok(match self.descriptor(attr)? {
                Descriptor::Scalar(node) => Some(Tag::scalar(node)),
                Descriptor::Struct(_) | Descriptor::Opaque => None,
            });
        }
        only_keys(attr, &["base", "access", "offset"])?;
        let access_attr = required(attr, "access", 1)?;
        let base = self.descriptor(required(attr, "base", 0)?)?;
        let access = self.descriptor(access_attr)?;
        let offset = offset(required(attr, "offset", 2)?)?;
        match (base, access) {
            (Descriptor::Opaque, _) | (_, Descriptor::Opaque) => Ok(None),
            // The incubator, which writes `id =`, tags the copy of a member that is a struct.
            (_, Descriptor::Struct(_)) if access_attr.param("id").is_some() => Ok(None),
            (_, Descriptor::Struct(_)) => {
                Err("expected the access type to be a scalar TBAA type descriptor".into())
            }
            (Descriptor::Scalar(base), Descriptor::Scalar(access)) => {
                if base != access || offset != 0 {
                    return Err(
                        "expected a non-struct base to match the access type at offset zero".into(),
                    );
                }
                Ok(Some(Tag::scalar(access)))
            }
            (Descriptor::Struct(base), Descriptor::Scalar(access)) => {
                let tag = Tag { base, access, offset };
                if !self.reaches_access_type(tag) {
                    let [base, access] =
                        [base, access].map(|id| self.nodes.get(id).name.escape_debug());
                    return Err(format!(
                        "the TBAA struct `{base}` has no `{access}` at offset {offset}"
                    ));
                }
                Ok(Some(tag))
            }
        }
    }

    /// Descends from the base as LLVM does, each time into the last member that starts in time.
    fn reaches_access_type(&self, tag: Tag) -> bool {
        let (mut node, mut offset) = (tag.base, tag.offset);
        while node != tag.access {
            let members = &self.nodes.get(node).members;
            let before = &members[..members.partition_point(|(_, start)| *start <= offset)];
            let Some(&(member, start)) = before.last() else { return false };
            (node, offset) = (member, offset - start);
        }
        offset == 0
    }

    fn descriptor(&mut self, attr: AttrRef) -> Result<Descriptor, String> {
        if let Some(known) = self.descriptors.get(&attr.id) {
            return known.clone();
        }
        let descriptor = recurse(|| self.read_descriptor(attr));
        self.descriptors.insert(attr.id, descriptor.clone());
        descriptor
    }

    fn read_descriptor(&mut self, attr: AttrRef) -> Result<Descriptor, String> {
        let id =
            || required(attr, "id", 0)?.string().ok_or("a TBAA id must be a string".to_owned());
        match attr.dialect_name() {
            Some("cir.tbaa" | "cir.tbaa_omnipotent_char") => only_keys(attr, &[])?,
            Some("cir.tbaa_vptr") => only_keys(attr, &["type"])?,
            Some("cir.tbaa_scalar") => only_keys(attr, &["id", "type", "parent", "size"])?,
            Some("cir.tbaa_struct") => only_keys(attr, &["id", "members"])?,
            _ => {}
        }
        Ok(match attr.dialect_name() {
            Some("cir.tbaa") => Descriptor::Opaque,
            Some("cir.tbaa_scalar") if is_unnamed(attr) => Descriptor::Opaque,
            Some("cir.tbaa_omnipotent_char") => Descriptor::Scalar(Nodes::CHAR),
            Some("cir.tbaa_vptr") => Descriptor::Scalar(self.nodes.scalar(VPTR_NAME, Nodes::ROOT)),
            Some("cir.tbaa_scalar") => {
                let parent =
                    match attr.param_or("parent", 2).map(|it| self.descriptor(it)).transpose()? {
                        None | Some(Descriptor::Opaque) => Nodes::CHAR,
                        Some(Descriptor::Scalar(parent)) => parent,
                        Some(Descriptor::Struct(_)) => {
                            return Err(
                                "expected a scalar TBAA type descriptor as the parent".into()
                            );
                        }
                    };
                Descriptor::Scalar(self.nodes.scalar(id()?, parent))
            }
            Some("cir.tbaa_struct") => {
                let members = self.members(required(attr, "members", 1)?)?;
                Descriptor::Struct(self.nodes.add(id()?, members))
            }
            _ if *attr.get() == Attr::Undetermined => Descriptor::Opaque,
            _ => return Err(NO_DESCRIPTOR.into()),
        })
    }

    fn members(&mut self, list: AttrRef) -> Result<Vec<(NodeId, u64)>, String> {
        if !matches!(list.get(), Attr::Array(_)) && *list.get() != Attr::Dict([].into()) {
            return Err("expected a list of TBAA members".into());
        }
        let mut members = Vec::new();
        for member in list.elements() {
            only_keys(member, &["type_desc", "offset"])?;
            let node = match self.descriptor(required(member, "type_desc", 0)?)? {
                Descriptor::Scalar(node) | Descriptor::Struct(node) => node,
                Descriptor::Opaque => Nodes::CHAR,
            };
            members.push((node, offset(required(member, "offset", 1)?)?));
        }
        if !members.is_sorted_by_key(|(_, offset)| *offset) {
            return Err("the offsets of a TBAA struct's members must not decrease".into());
        }
        // MLIR cannot write a descriptor that has no members.
        if members.is_empty() {
            members.push((Nodes::CHAR, 0));
        }
        Ok(members)
    }
}

/// Each parameter must be one of `keys`, by its name or else its position, and given once.
fn only_keys(attr: AttrRef, keys: &[&str]) -> Result<(), String> {
    let mut given = Vec::new();
    for (position, (key, _)) in attr.params().enumerate() {
        let key = match key {
            Some(key) => key.keyword().or(key.string()).unwrap_or_default(),
            None => keys.get(position).ok_or("a TBAA attribute has too many parameters")?,
        };
        if !keys.contains(&key) {
            return Err(format!("this TBAA attribute has no parameter `{}`", key.escape_debug()));
        }
        if given.contains(&key) {
            return Err(format!("a TBAA attribute gives its `{key}` twice"));
        }
        given.push(key);
    }
    Ok(())
}

fn required<'m>(attr: AttrRef<'m>, key: &str, position: usize) -> Result<AttrRef<'m>, String> {
    attr.param_or(key, position).ok_or_else(|| format!("a TBAA attribute lacks its `{key}`"))
}

fn offset(attr: AttrRef) -> Result<u64, String> {
    let offset = attr.int().and_then(|offset| u64::try_from(offset).ok());
    offset.ok_or_else(|| "a TBAA offset must be an integer that is not negative".into())
}
