//! Turns definitions into declarations, removes symbols, and tidies what listed them.

use rustc_hash::FxHashSet;

use crate::analysis::{MEMBER_NAMES, named_by_entry};
use crate::dialect::header::{Role, role, symbol_list};
use crate::dialect::key;
use crate::dialect::rows::shared::dialect_attr;
use crate::dialect::words::{Linkage, SymbolVisibility};
use crate::ir::{AnyKey, Attr, AttrRef, ItemId, Module};
use crate::support::diag::{Result, Span};
use crate::text::prune::with_its_comments;

/// What only a definition can have.
const OF_DEFINITIONS: &[AnyKey] = &[
    key::INITIAL_VALUE.any(),
    key::ALIASEE.any(),
    key::COMDAT.any(),
    key::COMDAT_KEY.any(),
    key::PERSONALITY.any(),
    key::GLOBAL_CTOR_PRIORITY.any(),
    key::GLOBAL_DTOR_PRIORITY.any(),
    key::INIT_PRIORITY.any(),
];

/// Makes these items declarations of what another module defines, and erases those others. The
/// module's attributes then speak only of what is left.
pub fn declare_and_erase(
    module: &mut Module,
    declared: &[ItemId],
    erased: &[ItemId],
) -> Result<()> {
    let items = |ids: &[ItemId]| ids.iter().filter_map(|id| module.item(*id)).collect::<Vec<_>>();
    let (declared, erased) = (items(declared), items(erased));
    let declared: Vec<_> = declared.into_iter().filter(|it| it.is_definition()).collect();
    let bodies = declared.iter().flat_map(|it| it.regions()).map(|it| it.data.span);
    let whole = erased.iter().map(|it| with_its_comments(module.source(), it.data.span));
    let mut gone: Vec<Span> = bodies.chain(whole).filter(|it| !it.is_empty()).collect();
    gone.sort_unstable();
    let undefined = declared.iter().chain(&erased).filter_map(|it| it.symbol_name());
    let undefined: FxHashSet<String> = undefined.map(String::from).collect();
    let [declared, erased] =
        [declared, erased].map(|all| all.iter().map(|it| it.item_id()).collect::<Vec<_>>());

    module.comments.retain(|comment| {
        let after = gone.partition_point(|span| span.start <= comment.start);
        !gone[..after].last().is_some_and(|span| span.contains(*comment))
    });
    erased.into_iter().try_for_each(|item| module.erase(item))?;
    declared.into_iter().try_for_each(|item| declare(module, item))?;
    tidy_attributes(module, &undefined)
}

fn declare(module: &mut Module, item: ItemId) -> Result<()> {
    let mut editor = module.edit(item)?;
    let root = editor.root().id();
    let regions = editor.root().regions();
    let regions: Vec<Vec<_>> = regions.map(|it| it.blocks().map(|it| it.id()).collect()).collect();
    regions.iter().try_for_each(|blocks| editor.erase_blocks(blocks))?;
    OF_DEFINITIONS.iter().try_for_each(|key| editor.unset(root, *key))?;
    editor.set(root, key::LINKAGE, Linkage::External)?;
    // MLIR wants every declaration private.
    editor.set(root, key::SYM_VISIBILITY, SymbolVisibility::Private)
}

/// Drops the entries that are about these symbols, or about a record that nothing uses.
pub fn tidy_attributes(module: &mut Module, undefined: &FxHashSet<String>) -> Result<()> {
    let (context, used) = (&module.context, module.used_types(std::iter::empty()));
    let is_used =
        |name: &str| module.find_record(name).is_some_and(|it| used[it.ty().id().index()]);
    let stays =
        |entry: &AttrRef<'_>| !named_by_entry(*entry).iter().any(|it| undefined.contains(*it));
    let mut changes = Vec::new();
    for (name, whole) in module.all_attributes() {
        let value = symbol_list(whole);
        let kept = match (role(name), value.get()) {
            (Some(Role::Constructors | Role::Destructors | Role::Annotations), Attr::Array(_)) => {
                Attr::Array(value.elements().filter(stays).map(|it| it.id()).collect())
            }
            (_, Attr::Dict(entries)) if ["cir.record_layouts", MEMBER_NAMES].contains(&name) => {
                Attr::Dict(entries.iter().copied().filter(|it| is_used(&context[it.0])).collect())
            }
            _ => continue,
        };
        let kept = context.attr(context.add_attr(kept));
        if kept.id() != value.id() {
            let wrapped = whole.dialect_name().map(|it| dialect_attr(context, it, [kept.id()]));
            changes
                .push((name.to_owned(), kept.parts().next().map(|_| wrapped.unwrap_or(kept.id()))));
        }
    }
    changes.into_iter().try_for_each(|(name, value)| module.set_attribute(&name, value))
}
