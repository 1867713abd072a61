//! Which nodes are records, what each is called, and which declaration belongs to which definition.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::metadata::{Kind, Metadata, Node, NodeId};
use crate::ir::RecordKind;
use crate::support::diag::Result;

/// A struct, class or union of the source.
pub struct SourceRecord<'m> {
    pub node: Node<'m>,
    pub kind: RecordKind,
    /// With its namespaces and classes. A record with no tag takes its typedef's name, or `anon`.
    pub name: String,
    /// Its declarations elsewhere in the file.
    pub declarations: Vec<NodeId>,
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

fn record_kind(node: Node) -> Option<RecordKind> {
    match node.tag() {
        "structure_type" => Some(RecordKind::Struct),
        "class_type" => Some(RecordKind::Class),
        "union_type" => Some(RecordKind::Union),
        _ => None,
    }
}

/// Every record in the order of the file, whatever refers to it. Two may have one name.
pub fn source_records<'m>(metadata: &'m Metadata<'m>) -> Result<Vec<SourceRecord<'m>>> {
    let mut typedef_names = FxHashMap::default();
    for node in metadata.all(Kind::DerivedType)? {
        if let ("typedef", Some(base)) = (node.tag(), node.text("baseType"))
            && base != "null"
        {
            typedef_names.entry(metadata.find(base)?).or_insert(node);
        }
    }

    let mut records = Vec::new();
    // The definition that a declaration of each name stands for, unless there are several.
    let mut definitions = FxHashMap::default();
    let mut declared = Vec::new();
    for node in metadata.all(Kind::CompositeType)? {
        let Some(kind) = record_kind(node) else { continue };
        let (name, is_local) = qualified_name(metadata, node, &typedef_names)?;
        if !is_local && node.text("name").is_some() {
            let key = (name.clone(), kind == RecordKind::Union);
            if is_declaration(node) {
                declared.push((records.len(), key));
            } else {
                definitions.entry(key).and_modify(|it| *it = None).or_insert(Some(records.len()));
            }
        }
        records.push(SourceRecord { node, kind, name, declarations: Vec::new() });
    }

    let mut merged = FxHashSet::default();
    for (index, key) in declared {
        if let Some(Some(definition)) = definitions.get(&key) {
            let id = records[index].node.id;
            records[*definition].declarations.push(id);
            merged.insert(id);
        }
    }
    records.retain(|record| !merged.contains(&record.node.id));
    Ok(records)
}

/// Also says whether a function encloses the record.
fn qualified_name(
    metadata: &Metadata,
    record: Node,
    typedef_names: &FxHashMap<NodeId, Node>,
) -> Result<(String, bool)> {
    // Keeps names short, and ends a cycle of scopes.
    const MOST_SCOPES: usize = 16;
    let mut parts = Vec::new();
    let mut node = record;
    let mut is_local = false;
    while parts.len() < MOST_SCOPES {
        let name = node.string("name").or_else(|| typedef_names.get(&node.id)?.string("name"));
        let unnamed = if node.kind == Kind::Namespace { "(anonymous namespace)" } else { "anon" };
        parts.push(name.unwrap_or_else(|| unnamed.to_owned()));
        let Some(scope) = node.text("scope").filter(|scope| *scope != "null") else { break };
        let scope = metadata.find(scope)?;
        match metadata.kind(scope) {
            Kind::Namespace | Kind::CompositeType => node = metadata.node(scope)?,
            kind => {
                is_local = matches!(kind, Kind::Subprogram | Kind::LexicalBlock);
                break;
            }
        }
    }
    parts.reverse();
    Ok((parts.join("::"), is_local))
}
