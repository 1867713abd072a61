//! Which functions call which, and which ops name which symbols.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::dialect::key;
use crate::ir::{Attr, AttrId, AttrRef, Constant, Form, ItemId, Module, Name, OpRef, Spelling};
use crate::support::graph::components_in_order;
use crate::text::syntax::{names_in, unescape};

/// The direct calls among a module's functions and globals.
pub struct CallGraph<'m> {
    items: Vec<OpRef<'m>>,
    nodes: FxHashMap<ItemId, usize>,
    /// By node, each once, in the order of the first call.
    callees: Vec<Vec<usize>>,
    callers: Vec<Vec<usize>>,
}

impl<'m> CallGraph<'m> {
    /// For the whole module.
    pub fn new(module: &'m Module) -> Self {
        Self::among(module.items().collect())
    }

    /// For the items of one of a file's modules.
    pub(crate) fn among(items: Vec<OpRef<'m>>) -> Self {
        let by_name: FxHashMap<_, usize> =
            items.iter().map(|it| it.symbol_name()).zip(0..).collect();
        let called_by = |item: &OpRef<'m>| {
            let mut seen = FxHashSet::default();
            let called = item.walk().filter_map(|op| by_name.get(&Some(op.callee()?)).copied());
            called.filter(|node| seen.insert(*node)).collect()
        };
        let callees: Vec<Vec<usize>> = items.par_iter().map(called_by).collect();
        let mut callers = vec![Vec::new(); items.len()];
        for (caller, called) in callees.iter().enumerate() {
            called.iter().for_each(|callee| callers[*callee].push(caller));
        }
        Self {
            nodes: items.iter().map(|it| it.item_id()).zip(0..).collect(),
            items,
            callees,
            callers,
        }
    }

    fn neighbours<'g>(
        &'g self,
        edges: &'g [Vec<usize>],
        item: OpRef<'_>,
    ) -> impl Iterator<Item = OpRef<'m>> + use<'g, 'm> {
        let node = self.nodes.get(&item.item_id());
        node.into_iter().flat_map(|node| &edges[*node]).map(|other| self.items[*other])
    }

    /// The functions that `caller` calls directly, each once.
    pub fn callees(&self, caller: OpRef<'_>) -> impl Iterator<Item = OpRef<'m>> + use<'_, 'm> {
        self.neighbours(&self.callees, caller)
    }

    /// The functions and globals that call `callee` directly, each once.
    pub fn callers(&self, callee: OpRef<'_>) -> impl Iterator<Item = OpRef<'m>> + use<'_, 'm> {
        self.neighbours(&self.callers, callee)
    }

    /// Every item, callees before their callers. Those that call each other share a group.
    pub fn bottom_up(&self) -> Vec<Vec<OpRef<'m>>> {
        let group = |nodes: Vec<usize>| nodes.into_iter().map(|node| self.items[node]).collect();
        components_in_order(&self.callees).into_iter().map(group).collect()
    }
}

/// The ops that name each symbol of a module: calls, addresses, initial values and the rest.
pub struct SymbolUses<'m>(FxHashMap<&'m str, Vec<OpRef<'m>>>);

impl<'m> SymbolUses<'m> {
    /// For the whole module.
    pub fn new(module: &'m Module) -> Self {
        let mut uses = FxHashMap::<_, Vec<_>>::default();
        for op in module.items().flat_map(OpRef::walk) {
            op.symbols().into_iter().for_each(|name| uses.entry(name).or_default().push(op));
        }
        Self(uses)
    }

    /// The ops that name this symbol, in the order of the module.
    pub fn of(&self, name: &str) -> &[OpRef<'m>] {
        self.0.get(name).map_or(&[], |ops| ops)
    }
}

impl<'m> OpRef<'m> {
    /// The symbols that its properties name at any depth, each once, apart from its own name.
    pub fn symbols(self) -> Vec<&'m str> {
        let is_use = |key| key != key::SYM_NAME.any() && key != key::OP_NAME.any();
        let direct = self
            .stored()
            .map(|it| it.1)
            .filter(|it| matches!(it.key.0.form, Form::Symbol) && is_use(it.key));
        let mut names: Vec<Name> = direct.map(|it| Name::from_index(it.bits as usize)).collect();
        // All that is known of an unknown op in custom form is its text.
        let raw = self.fields().iter().filter(|_| self.data.spelling == Spelling::Verbatim);
        let raw = raw.filter_map(|field| Some(self.context.meaning(field.term?)));
        names.extend(symbols_in(self.attrs().chain(raw)));
        let mut seen = FxHashSet::default();
        names
            .into_iter()
            .filter(|name| seen.insert(*name))
            .map(|name| &self.context[name])
            .collect()
    }
}

/// The symbols that these attributes name at any depth.
pub fn symbols_in<'m>(attrs: impl Iterator<Item = AttrRef<'m>>) -> Vec<Name> {
    let (mut pending, mut names): (Vec<_>, _) = (attrs.collect(), Vec::new());
    let mut seen = FxHashSet::<AttrId>::default();
    while let Some(attr) = pending.pop() {
        match attr.get() {
            Attr::Symbol(name)
            | Attr::Constant(
                Constant::Address { symbol: name, .. }
                | Constant::Method(Some(name))
                | Constant::Label { function: name, .. }
                | Constant::LabelDifference { function: name, .. },
                _,
            ) => names.push(*name),
            Attr::Unknown(text) => {
                let context = attr.context;
                let written = names_in(&context[*text], b"@").map(|it| &it[1..]);
                names.extend(written.filter_map(|it| match it.starts_with('"') && it.len() > 1 {
                    true => Some(context.name(str::from_utf8(&unescape(it)?).ok()?)),
                    false => Some(context.name(it)),
                }));
            }
            Attr::Array(_)
            | Attr::Dict(_)
            | Attr::Dialect { .. }
            | Attr::Constant(Constant::Elements(_), _)
                if seen.insert(attr.id) =>
            {
                pending.extend(attr.elements());
                pending.extend(attr.entries().map(|it| it.1).chain(attr.params().map(|it| it.1)));
            }
            _ => {}
        }
    }
    names
}
