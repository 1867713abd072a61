//! MLIR's own types and attributes. CIR has used some of them for its own, as 2023 used `f32`, and
//! those read as CIR's. Wherever that would change them, they are kept as text instead.

use crate::ir::{Attr, AttrId, Context, Name, TermId};
use crate::support::limits::recurse;
use crate::text::syntax::{Node, Rule, Tree, spacing};

/// Which of MLIR's types differ from the CIR types of the same size. To another dialect's op they do.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Distinct {
    /// `index`, `si32` and `ui32`.
    pub integers: bool,
    /// `f32`, and `(f32) -> f32`.
    pub floats: bool,
}

/// Whether an attribute, written from what it means to CIR, would be another one to MLIR.
pub fn is_respelt(node: Node<'_, '_>) -> bool {
    let is_signless = |ty: &str| ty.starts_with('i') && ty != "index";
    match node.rule() {
        Rule::number_list | Rule::builtin_function_type | Rule::list_type => true,
        Rule::builtin_type => !is_signless(node.text()) && node.text() != "none",
        Rule::typed_string => node.children().count() > 1,
        Rule::number => node.children().nth(1).is_some_and(|ty| {
            ty.rule() != Rule::builtin_type || ty.text().contains('i') && !is_signless(ty.text())
        }),
        Rule::array | Rule::dictionary | Rule::entry => {
            node.children().any(|part| recurse(|| is_respelt(part)))
        }
        _ => false,
    }
}

/// An attribute by its text.
pub fn as_text(context: &Context, node: Node<'_, '_>) -> AttrId {
    context.add_attr(Attr::Unknown(context.name(&spacing::normalised(node.text()))))
}

/// The entries of a dictionary, each as it must be kept if the op's row does not know it.
pub fn kept_entries(context: &Context, dictionary: TermId) -> Vec<(Name, AttrId)> {
    let Attr::Dict(entries) = context.meaning(dictionary).get() else { return Vec::new() };
    let mut entries = entries.to_vec();
    if let Ok(tree) = Tree::parse(Rule::dictionary, &context.source, context[dictionary].span)
        && tree.root().children().count() == entries.len()
    {
        for (entry, written) in entries.iter_mut().zip(tree.root().children()) {
            let value = written.children().nth(1).filter(|it| is_respelt(*it));
            if let Some(value) = value.filter(|_| context[entry.1] != Attr::Undetermined) {
                entry.1 = as_text(context, value);
            }
        }
    }
    entries
}
