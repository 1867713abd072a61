//! What the records, typedefs and functions of debug info are called.

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::by_node::NodeId;
use super::keys::{Key, Tag};
use super::metadata::{Kind, Node};
use crate::ir::RecordKind;
use crate::support::diag::Result;

/// Keeps names short, and ends a cycle of scopes or of typedefs.
pub const MOST_LINKS: usize = 16;

pub const UNNAMED_NAMESPACE: &str = "(anonymous namespace)";

/// The typedef that names each type that has no tag.
pub type TypedefNames<'m> = FxHashMap<NodeId, Cow<'m, str>>;

pub struct Qualified<'m> {
    /// With its namespaces and classes. A record with no tag takes its typedef's name, or `anon`.
    pub name: Cow<'m, str>,
    /// A function encloses it.
    pub is_local: bool,
}

pub fn is_declaration(node: Node) -> bool {
    node.has_flag("DIFlagFwdDecl")
}

/// Where the last part of a qualified name is, without its template arguments.
pub fn own_name(qualified: &str) -> Range<usize> {
    let (mut depth, mut start, mut end) = (0usize, 0, qualified.len());
    for (at, byte) in qualified.bytes().enumerate() {
        match byte {
            b'<' if depth == 0 => (depth, end) = (1, at),
            b'<' => depth += 1,
            b'>' => depth = depth.saturating_sub(1),
            b':' if depth == 0 => (start, end) = (at + 1, qualified.len()),
            _ => {}
        }
    }
    start..end
}

pub fn record_kind(node: Node) -> Option<RecordKind> {
    match node.tag() {
        Tag::Structure => Some(RecordKind::Struct),
        Tag::Class => Some(RecordKind::Class),
        Tag::Union => Some(RecordKind::Union),
        _ => None,
    }
}

/// Whether a node is its `baseType` under another name or with a qualifier.
pub fn is_synonym(node: Node) -> bool {
    matches!(node.tag(), Tag::Typedef | Tag::Const | Tag::Volatile | Tag::Restrict)
}

/// The type beneath any typedefs and qualifiers.
pub fn beneath(mut node: Node) -> Result<Option<Node>> {
    for _ in 0..MOST_LINKS {
        match is_synonym(node).then(|| node.link(Key::BaseType)).transpose()? {
            Some(Some(base)) => node = base,
            Some(None) => break,
            None => return Ok(Some(node)),
        }
    }
    Ok(None)
}

/// The namespace, class or function that a node is declared in.
pub fn scope_of(node: Node) -> Result<Option<(Kind, NodeId)>> {
    let Some(scope) = node.text(Key::Scope).filter(|scope| *scope != "null") else {
        return Ok(None);
    };
    let id = node.metadata().find(scope)?;
    Ok(Some((node.metadata().kind(id), id)))
}

pub fn qualified_name<'m>(
    mut node: Node<'m>,
    typedef_names: &TypedefNames<'m>,
) -> Result<Qualified<'m>> {
    let mut parts = SmallVec::<[_; 4]>::new();
    let mut is_local = false;
    while parts.len() < MOST_LINKS {
        let name = node.string(Key::Name).or_else(|| typedef_names.get(&node.id).cloned());
        let unnamed = if node.kind == Kind::Namespace { UNNAMED_NAMESPACE } else { "anon" };
        parts.push(name.unwrap_or(unnamed.into()));
        match scope_of(node)? {
            Some((Kind::Namespace | Kind::CompositeType, id)) => node = node.metadata().node(id)?,
            scope => {
                is_local = matches!(scope, Some((Kind::Subprogram | Kind::LexicalBlock, _)));
                break;
            }
        }
    }
    parts.reverse();
    let name = if parts.len() == 1 { parts.remove(0) } else { parts.join("::").into() };
    Ok(Qualified { name, is_local })
}

/// The source file and line of a declaration.
pub fn place_of(node: Node<'_>) -> Result<Option<(Cow<'_, str>, u64)>> {
    let file = node.link(Key::File)?.and_then(|file| file.string(Key::Filename));
    Ok(file.zip(node.number(Key::Line)))
}
