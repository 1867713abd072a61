//! Moves alias tags between the incubator's attributes and upstream's. Only those two eras have any.

use super::mover::Mover;
use super::step::Move;
use crate::dialect::key;
use crate::dialect::rows::shared::{number_attr, word_attr};
use crate::dialect::tbaa::{VPTR_NAME, is_unnamed};
use crate::ir::{Attr, AttrId, AttrRef, Era, OpId, Opcode, Param};
use crate::support::diag::Result;

fn kind(attr: AttrRef<'_>) -> Option<&str> {
    attr.dialect_name()?.strip_prefix("cir.tbaa")
}

/// Whether an attribute of alias analysis, apart from its parts, is as the era has it.
pub fn is_of_era(attr: AttrRef<'_>, era: Era) -> bool {
    let is_upstreams = match kind(attr) {
        None => return true,
        Some(_) if !matches!(era, Era::Incubator | Era::Latest) => return false,
        Some("_scalar") => attr.param("size").is_some(),
        Some("_struct") => attr.param("id").is_none(),
        Some("" | "_vptr") => false,
        Some(_) => return true,
    };
    is_upstreams == (era == Era::Latest)
}

/// Makes one of the incubator's descriptors upstream's. Where those have no such thing, it may alias more.
pub fn to_upstream(old: AttrRef<'_>, new: &mut Attr, step: Move<'_>) {
    let context = old.context;
    let Attr::Dialect { name, params } = new else { return };
    if step.to != Era::Latest || is_of_era(old, step.to) {
        return;
    }
    let param = |key: &str, position: usize| {
        let named = old.params().position(|(it, _)| it.and_then(AttrRef::keyword) == Some(key));
        let bare =
            || Some(position).filter(|it| params.get(*it).is_some_and(|it| it.key.is_none()));
        Some(params[named.or_else(bare)?].value)
    };
    let keyed = |key: &str, value: AttrId| Param { key: Some(word_attr(context, key)), value };
    let scalar = |id: Option<AttrId>, position: usize| {
        let size = step.pass.size_of(old.param_or("type", position)?.ty()?)?;
        let parent = param("parent", 2).filter(|it| kind(context.attr(*it)) == Some("_scalar"));
        let own = [keyed("id", id?), keyed("size", number_attr(context, size))];
        Some((
            "cir.tbaa_scalar",
            own.into_iter().chain(parent.map(|it| keyed("parent", it))).collect(),
        ))
    };
    let changed: Option<(_, Box<[Param]>)> = match kind(old) {
        Some("_scalar") => scalar(param("id", 0), 1),
        Some("_vptr") => scalar(Some(context.string(VPTR_NAME)), 0),
        Some("_struct") => param("id", 0).zip(param("members", 1)).map(|(id, members)| {
            let is_empty = members == AttrId::EMPTY_DICTIONARY;
            let members = if is_empty { context.add_attr(Attr::Array([].into())) } else { members };
            ("cir.tbaa_struct", [id, members].map(|value| Param { key: None, value }).into())
        }),
        _ => Some(("cir.tbaa_omnipotent_char", [].into())),
    };
    if let Some((new_name, new_params)) = changed {
        (*name, *params) = (context.name(new_name), new_params);
    }
}

impl Mover<'_, '_> {
    /// Upstream has only whole tags, on the loads and stores of scalars. The incubator's descriptors
    /// need a type, which upstream's do not give.
    pub(super) fn move_tag(&mut self, id: OpId) -> Result<()> {
        let (op, era) = (self.editor.op(id)?, self.step.to);
        let tag = op.get(key::TBAA).expect("it has one");
        let is_whole = kind(tag) == Some("_tag");
        let [base, access] = [("base", 0), ("access", 1)]
            .map(|(key, position)| tag.param_or(key, position).filter(|_| is_whole).unwrap_or(tag));
        let stays = match era {
            _ if kind(access) == Some("_scalar") && is_unnamed(access) => false,
            Era::Incubator => is_of_era(base, era) && is_of_era(access, era),
            Era::Latest => {
                let is_scalar = !matches!(kind(access), None | Some("" | "_struct"));
                is_scalar && kind(base) != Some("") && !op.is(Opcode::Copy)
            }
            _ => false,
        };
        if !stays {
            let what =
                if matches!(era, Era::Incubator | Era::Latest) { "such `tbaa`" } else { "`tbaa`" };
            self.findings.left_out(op.span_of(key::TBAA), what);
            return self.editor.unset(id, key::TBAA);
        }
        if era == Era::Incubator || is_whole {
            return Ok(());
        }
        let (context, node) = (self.editor.context(), tag.id);
        let parts = [("base", node), ("access", node), ("offset", number_attr(context, 0))];
        self.editor.set(id, key::TBAA, context.structured("cir.tbaa_tag", &parts)?)
    }
}
