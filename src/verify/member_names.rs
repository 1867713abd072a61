//! Warns of a member that is reached under two names, which is what a wrong index looks like.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::dialect::key;
use crate::ir::{OpRef, RecordId, RecordKind, Type};
use crate::support::diag::{Code, Diagnostic};

/// An op that selects a member and names it.
#[derive(Clone, Copy)]
pub struct Access<'m> {
    member: (RecordId, usize),
    name: &'m str,
    op: OpRef<'m>,
}

impl<'m> Access<'m> {
    /// Of an op that has passed its checks.
    #[inline]
    pub fn of(op: OpRef<'m>) -> Option<Self> {
        let member = op.selected_member()?;
        Some(Self { member, name: op.get(key::NAME).filter(|it| !it.is_empty())?, op })
    }

    /// Whether its member may rightly have other names too.
    fn is_shared(&self) -> bool {
        let context = self.op.context;
        let record = &context[self.member.0];
        let member = record.body.as_ref().and_then(|it| it.members.get(self.member.1));
        // Records with no name are one type whenever their members are alike.
        record.name.is_none()
            || record.kind == RecordKind::Union
            || member.is_none_or(|it| matches!(context[it.ty], Type::Bitfield { .. }))
            || self.op.result().uses().any(|it| it.op.has(key::BITFIELD_INFO))
    }
}

/// The accesses are in the order of the text. Each further name of a member is reported once.
pub fn check<'m>(accesses: impl Iterator<Item = Access<'m>> + Clone) -> Vec<Diagnostic> {
    let (mut firsts, mut seen) = (FxHashMap::default(), FxHashSet::default());
    let mut clashes = Vec::new();
    for access in accesses.clone() {
        let first: Access<'m> = *firsts.entry(access.member).or_insert(access);
        if first.name != access.name
            && seen.insert((access.member, access.name))
            && !access.is_shared()
            && !first.is_shared()
        {
            clashes.push((first, access));
        }
    }
    if clashes.is_empty() {
        return Vec::new();
    }
    // Where a name is the first of some member, that member is likely the one that is meant.
    let firsts = accesses.filter(|it| firsts[&it.member].op == it.op);
    let homes: FxHashMap<_, _> = firsts.map(|it| ((it.member.0, it.name), it.member.1)).collect();
    let warning = |(first, Access { member: (record, index), name, op }): (Access<'_>, _)| {
        let (own, other) = (name.escape_debug(), first.name.escape_debug());
        let described = op.context.describe_record(record);
        let message =
            format!("member {index} of {described} is named both \"{other}\" and \"{own}\"");
        let span = op.span_of(key::MEMBER_INDEX);
        let warning = Diagnostic::new(Code::MemberName, span, message)
            .here(format!("named \"{own}\" here"))
            .label(first.op.span_of(key::MEMBER_INDEX), format!("named \"{other}\" here"));
        let is_bare = op.context.source.get(span.range()) == Some(&index.to_string());
        match homes.get(&(record, name)) {
            Some(home) if is_bare => warning
                .with_help(format!("\"{own}\" is member {home} elsewhere: write that as the index"))
                .with_fix(span, home.to_string()),
            _ => {
                warning.with_help("the index selects the member, not the name: correct one of them")
            }
        }
    };
    clashes.into_iter().map(warning).collect()
}
