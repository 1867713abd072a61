//! The attributes that a module uses now, as opposed to all that its context has ever held.

use super::{AttrRef, Module};
use crate::support::diag::Span;

impl Module {
    /// Each attribute of a header or an op, and each part of one: once, after its own parts, in the
    /// order of first use, and with the place of that use.
    pub(crate) fn used_attrs(&self) -> Vec<(AttrRef<'_>, Span)> {
        let context = &self.context;
        let of_headers = (self.headers().filter_map(|header| header.attributes))
            .map(|term| (context.meaning(term), context[term].span));
        let of_ops = self
            .items()
            .flat_map(|item| item.walk())
            .flat_map(|op| op.attrs().map(move |attr| (attr, op.span())));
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
