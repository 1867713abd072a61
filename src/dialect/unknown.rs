//! Finds the attributes that circlet does not know, and those that hold one.

use rustc_hash::FxHashMap;

use super::key;
use crate::ir::{AnyKey, Attr, AttrId, AttrRef, Context, OpRef, Property, stray_parameter};
use crate::support::diag::Span;

/// Something in an op or a module's header that circlet does not know.
#[derive(Clone, Debug)]
pub struct Unknown {
    /// A phrase that names it.
    pub what: String,
    /// The parser has warned of it.
    pub reported: bool,
    /// Lowering may leave it out.
    pub is_droppable: bool,
}

impl Unknown {
    fn new(what: String, reported: bool) -> Self {
        Self { what, reported, is_droppable: false }
    }

    /// An entry of a dictionary. By MLIR's rule, another dialect's attribute may be dropped from an
    /// op, but no property may.
    pub fn entry(name: &str, is_attribute: bool) -> Self {
        let is_droppable = is_attribute && is_foreign(name);
        Self { is_droppable, ..Self::new(format!("`{name}`"), false) }
    }
}

/// Whether the name of an attribute starts with a dialect that says nothing of how CIR is lowered.
pub fn is_foreign(name: &str) -> bool {
    name.split_once('.').is_some_and(|it| !["", "cir", "circlet", "dlti", "llvm"].contains(&it.0))
}

/// Each attribute of a module that is unknown, or holds something that is.
#[derive(Clone, Debug, Default)]
pub struct Unknowns(FxHashMap<AttrId, Unknown>);

impl Unknowns {
    pub fn find(context: &Context) -> Self {
        let mut all = Self::default();
        for attr in context.attrs() {
            let own = match attr.get() {
                // A constant is refused where it is lowered.
                Attr::Constant(..) => continue,
                Attr::Unknown(text) => {
                    let name = context[*text].split('<').next().unwrap_or("");
                    Some(Unknown::new(format!("`{name}`"), true))
                }
                _ => (attr.dialect_name().and_then(|name| name.strip_prefix("cir.")))
                    .and_then(|mnemonic| stray_parameter(attr, mnemonic))
                    .map(|what| Unknown::new(what, false)),
            };
            let within = || {
                let params = attr.params().map(|(_, value)| value);
                let mut parts = attr.elements().chain(attr.entries().map(|it| it.1)).chain(params);
                parts.find_map(|part| all.of(part).cloned())
            };
            if let Some(unknown) = own.or_else(within) {
                all.0.insert(attr.id, unknown);
            }
        }
        all
    }

    pub fn of(&self, attr: AttrRef<'_>) -> Option<&Unknown> {
        self.0.get(&attr.id)
    }

    /// In most modules nothing is unknown, and then only a few keys need a look.
    #[inline]
    fn may_be_in(&self, key: AnyKey) -> bool {
        (!self.0.is_empty() || key::is_rest(key) || key == key::EXTRA_ATTRS.any()) && !key.is_hint()
    }

    /// If not, [`Unknowns::on`] finds nothing on any op of this function or global.
    pub fn may_be_within(&self, item: OpRef<'_>) -> bool {
        item.body.properties.iter().any(|property| self.may_be_in(property.key))
    }

    /// What is unknown among a known op's properties, other than inside a hint.
    pub fn on<'a>(&'a self, op: OpRef<'a>) -> impl Iterator<Item = (Unknown, Span)> {
        let of_property = move |(_, property): (usize, Property)| {
            let key = property.key;
            let is_rest = key::is_rest(key);
            property.attrs(op.store()).flat_map(move |value| {
                let others = value.entries().filter(move |_| is_rest);
                let others = others.map(move |(name, _)| {
                    (
                        Unknown::entry(name, key == key::OTHER_ATTRIBUTES.any()),
                        op.span_of_entry(name),
                    )
                });
                let extra = value.entries().next().filter(|_| key == key::EXTRA_ATTRS.any());
                let inside = extra.map(|(name, _)| Unknown::entry(name, false));
                let inside = inside.or_else(|| self.of(value).filter(|_| !is_rest).cloned());
                others.chain(inside.map(|unknown| (unknown, op.span_of(key))))
            })
        };
        let mut stored =
            op.stored().filter(move |(_, property)| self.may_be_in(property.key)).peekable();
        if stored.peek().is_none() { Vec::new() } else { stored.flat_map(of_property).collect() }
            .into_iter()
    }
}
