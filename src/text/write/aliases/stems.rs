//! The names that upstream gives its aliases.

use std::fmt::Write;

use rustc_hash::{FxHashMap, FxHashSet};

use super::node::Node;
use crate::ir::{AttrRef, Constant, Context, Era, RecordId, Sign, Type, TypeId};

/// A name is written at each use, so a longer one would make the output quadratic.
const LONGEST_STEM: usize = 16 << 10;

/// The name before any number that tells equal ones apart, without its sigil.
pub fn upstream_stem(context: &Context, node: Node, era: Era) -> Option<String> {
    let stem = match node {
        Node::Type(ty) => match context[ty] {
            Type::Void => "void".to_owned(),
            Type::Int { sign: Sign::Signless, .. } => return None,
            Type::Int { bits, sign, bit_precise } if bits >= 8 && bits.is_power_of_two() => {
                let sign = if sign == Sign::Signed { 's' } else { 'u' };
                format!("{sign}{bits}i{}", if bit_precise { "_bitint" } else { "" })
            }
            Type::Record(id) => of_record(context, id, era),
            _ => return None,
        },
        Node::Attr(id) => of_attr(context.attr(id), era)?,
        Node::Term(_) | Node::Place(_) => return None,
    };
    Some(sanitised(stem))
}

fn of_record(context: &Context, id: RecordId, era: Era) -> String {
    let (kind, name) = (context[id].kind.keyword(), context[id].name.map(|name| &context[name]));
    let prefix = if era <= Era::Year2024 { "ty" } else { "rec" };
    match name {
        Some(name) if era == Era::Year2023 => format!("ty_\"{kind}.{name}\""),
        Some(name) => [prefix, "_", name].concat(),
        None => format!("{prefix}_anon_{kind}"),
    }
}

fn of_attr(attr: AttrRef<'_>, era: Era) -> Option<String> {
    if let Some((Constant::Int(value), TypeId::BOOL)) = attr.constant() {
        return Some((value.bits() != 0).to_string());
    }
    let symbol = |key| match attr.param(key)?.constant()? {
        (Constant::Address { symbol, .. }, _) => Some(&attr.context[*symbol]),
        _ => None,
    };
    Some(match attr.dialect_name()? {
        "cir" if attr.params().next()?.1.dialect_name() == Some("extra") => "fn_attr".to_owned(),
        "cir.bitfield_info" => format!("bfi_{}", attr.param("name")?.string()?),
        "cir.dyn_cast_info" => {
            format!("dyn_cast_info_{}_{}", symbol("src_rtti")?, symbol("dest_rtti")?)
        }
        "cir.cmp3way_info" => {
            let prefix = if era <= Era::Incubator { "cmp3way_info" } else { "cmpinfo" };
            let mut stem = format!("{prefix}_{}_", attr.param_or("ordering", 0)?.keyword()?);
            for key in ["lt", "eq", "gt", "unordered"] {
                if let Some(value) = attr.param(key).and_then(AttrRef::int) {
                    let sign = if value < 0 { "n" } else { "" };
                    _ = write!(stem, "{}{sign}{}", &key[..2], value.unsigned_abs());
                }
            }
            stem
        }
        "cir.tbaa_member" => return None,
        name => name.strip_prefix("cir.").filter(|it| it.starts_with("tbaa"))?.to_owned(),
    })
}

/// A space becomes `_`, and any other byte that a name cannot have its two hex digits.
fn sanitised(stem: String) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"$_-".contains(&byte);
    let mut clean = String::with_capacity(stem.len() + stem.len() / 2);
    for byte in stem.bytes().take(LONGEST_STEM) {
        let hex = |digit: u8| char::from(b"0123456789ABCDEF"[usize::from(digit)]);
        match byte {
            b' ' => clean.push('_'),
            _ if is_plain(byte) => clean.push(char::from(byte)),
            _ => clean
                .extend((byte >= 16).then(|| hex(byte >> 4)).into_iter().chain([hex(byte & 15)])),
        }
    }
    // Before a `>`, a dash would start an arrow.
    if clean.ends_with('-') {
        clean.replace_range(clean.len() - 1.., "2D");
    }
    clean
}

/// Tells equal stems apart as MLIR does: `a`, `a1`, `a2`, and after a digit `a0`, `a0_1`.
#[derive(Default)]
pub struct UniqueNames {
    taken: FxHashSet<String>,
    last_numbers: FxHashMap<String, u32>,
}

impl UniqueNames {
    /// `stem` has its sigil.
    pub fn next(&mut self, mut stem: String, is_reserved: impl Fn(&str) -> bool) -> String {
        let mut take = |name: &String| !is_reserved(name) && self.taken.insert(name.clone());
        if take(&stem) {
            return stem;
        }
        if stem.ends_with(|it: char| it.is_ascii_digit()) {
            stem.push('_');
        }
        let number = self.last_numbers.entry(stem.clone()).or_default();
        loop {
            *number += 1;
            let name = format!("{stem}{number}");
            if take(&name) {
                return name;
            }
        }
    }
}
