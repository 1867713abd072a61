//! The attributes that a module uses now, as opposed to all that its context has ever held.

use std::iter::repeat;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::{AttrRef, Module, OpRef};
use crate::support::diag::Span;

impl Module {
    /// The wanted attributes, each after its parts, in an order that does not depend on how threads
    /// ran: as they were read, then by first use. After an edit, only those that are used.
    pub(crate) fn attrs_in_order(&self, wanted: impl Fn(&AttrRef<'_>) -> bool) -> Vec<AttrRef<'_>> {
        let context = &self.context;
        let mut all: Vec<_> = context.attrs().filter(&wanted).collect();
        if all.is_empty() || !(self.edited || self.records_edited) {
            return all;
        }
        let end_of_read = context.end_of_read_attrs();
        all = self.used_attrs().into_iter().map(|it| it.0).filter(wanted).collect();
        all.sort_by_key(|it| it.id.index().min(end_of_read));
        all
    }

    /// Each attribute of a header or an op, and each part of one: once, after its own parts, in the
    /// order of first use, and with the place of that use.
    pub(crate) fn used_attrs(&self) -> Vec<(AttrRef<'_>, Span)> {
        let context = &self.context;
        let of_headers = (self.headers().filter_map(|header| header.attributes))
            .map(|term| (context.meaning(term), context[term].span));
        let items: Vec<_> = self.items().collect();
        let of_ops: Vec<_> = items.par_chunks(64).flat_map_iter(first_uses).collect();
        let mut seen = vec![false; context.attrs().len()];
        let (mut used, mut stack) = (Vec::new(), Vec::new());
        for (root, span) in of_headers.chain(of_ops) {
            let mut next = Some(root);
            loop {
                match next {
                    Some(attr) if !std::mem::replace(&mut seen[attr.id.index()], true) => {
                        stack.push((attr, attr.parts()))
                    }
                    Some(_) => {}
                    None => used.extend(stack.pop().map(|(attr, _)| (attr, span))),
                }
                let Some((_, parts)) = stack.last_mut() else { break };
                next = parts.next();
            }
        }
        used
    }
}

/// Each attribute of these items' ops, once, with the place of its first use.
fn first_uses<'m>(items: &[OpRef<'m>]) -> impl Iterator<Item = (AttrRef<'m>, Span)> {
    let mut seen = FxHashSet::default();
    let all = items.iter().flat_map(|item| item.walk()).flat_map(|op| op.attrs().zip(repeat(op)));
    all.filter(move |(attr, _)| seen.insert(attr.id)).map(|(attr, op)| (attr, op.span()))
}
