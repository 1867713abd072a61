//! Structural equality: whether two modules or ops mean the same, whatever their spellings, names,
//! comments and locations.

use std::fmt::Formatter;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    AnyKey, Attr, AttrId, AttrRef, BlockId, Constant, Context, Module, Name, OpRef, PropertyValue,
    Spelling, TypeId, ValueId, ValueRef,
};

impl Module {
    /// The first pair of ops that differ between two modules, or `Some(None)` if they differ in
    /// their attributes or in how many items they have. A record that nothing uses does not count.
    pub fn first_difference<'m>(&'m self, other: &'m Self) -> Option<Option<[OpRef<'m>; 2]>> {
        let mut comparer = Comparer::new(&self.context, &other.context);
        let mut pairs = self.items().zip(other.items());
        if let Some(ops) = pairs.find_map(|(a, b)| comparer.difference(a, b)) {
            return Some(Some(ops));
        }
        let attributes =
            |module: &'m Self| module.attributes().map_or(AttrId::EMPTY_DICTIONARY, |it| it.0.id);
        comparer.pending.push(Pair::Attrs(attributes(self), attributes(other)));
        (self.items().count() != other.items().count() || !comparer.settle()).then_some(None)
    }
}

/// Structural equality, as [`Module::first_difference`] defines it.
impl PartialEq for Module {
    fn eq(&self, other: &Self) -> bool {
        self.first_difference(other).is_none()
    }
}

impl OpRef<'_> {
    /// Whether two ops mean the same, with everything inside them. What they use from outside must
    /// be the same value within one function, and otherwise have the same type.
    pub fn same_as(self, other: OpRef<'_>) -> bool {
        Comparer::new(self.context, other.context).difference(self, other).is_none()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Pair {
    Types(TypeId, TypeId),
    Attrs(AttrId, AttrId),
}

/// Types may be cyclic and very deep, so a pair is taken to be equal until its turn comes.
struct Comparer<'m> {
    contexts: [&'m Context; 2],
    pending: Vec<Pair>,
    seen: FxHashSet<Pair>,
}

impl<'m> Comparer<'m> {
    fn new(a: &'m Context, b: &'m Context) -> Self {
        Self { contexts: [a, b], pending: Vec::new(), seen: FxHashSet::default() }
    }

    fn difference(&mut self, a: OpRef<'m>, b: OpRef<'m>) -> Option<[OpRef<'m>; 2]> {
        let mut values: FxHashMap<ValueId, ValueId> = FxHashMap::default();
        let mut blocks: FxHashMap<BlockId, BlockId> = FxHashMap::default();
        for (a, b) in a.walk().zip(b.walk()) {
            let (own, others) =
                ([a, b].map(|op| op.regions().flat_map(|it| it.blocks())), b.results());
            let [own, other] = own;
            let mut defined: Vec<_> = a.results().zip(others).collect();
            for (a, b) in own.zip(other) {
                blocks.insert(a.id, b.id);
                defined.extend(a.args().zip(b.args()));
            }
            self.pending.extend(defined.iter().map(|(a, b)| Pair::Types(a.ty, b.ty)));
            values.extend(defined.iter().map(|(a, b)| (a.id, b.id)));
            if !(outline(a) == outline(b) && self.properties(a, b) && self.settle()) {
                return Some([a, b]);
            }
        }
        // A block may use what a later one defines, so uses come second.
        let is_same_body = std::ptr::eq(a.body, b.body);
        let mut pairs = a.walk().zip(b.walk());
        let differs = |(a, b): &(OpRef<'m>, OpRef<'m>)| {
            let same_value = |(a, b): (ValueRef<'_>, ValueRef<'_>)| match values.get(&a.id) {
                Some(counterpart) => *counterpart == b.id,
                None if is_same_body => a == b,
                None => {
                    self.pending.push(Pair::Types(a.ty, b.ty));
                    true
                }
            };
            let same_uses = a.all_operands().zip(b.all_operands()).all(same_value);
            let mut targets = a.successors().zip(b.successors()).map(|(a, b)| (a.block, b.block));
            let same_targets = targets
                .all(|(a, b)| blocks.get(&a.id).map_or(!is_same_body || a == b, |it| *it == b.id));
            !(same_uses && same_targets && self.settle())
        };
        pairs.find(differs).map(Into::into)
    }

    fn properties(&mut self, a: OpRef<'m>, b: OpRef<'m>) -> bool {
        let parts = |op: OpRef<'m>| {
            op.signature().into_iter().flat_map(|it| it.params.iter().chain([&it.result]))
        };
        self.pending.extend(parts(a).zip(parts(b)).map(|(a, b)| Pair::Types(*a, *b)));
        self.pending.extend(raw_terms(a).zip(raw_terms(b)).map(|(a, b)| Pair::Attrs(a.1, b.1)));
        properties(a).all(|(key, own)| {
            match (own, b.properties().find(|it| it.0 == key).map(|it| it.1)) {
                (PropertyValue::Type(a), Some(PropertyValue::Type(b))) => {
                    self.pending.push(Pair::Types(a, b))
                }
                (PropertyValue::Attr(a), Some(PropertyValue::Attr(b))) => {
                    self.pending.push(Pair::Attrs(a, b))
                }
                (PropertyValue::List(a), Some(PropertyValue::List(b))) => return self.all(&a, &b),
                (own, other) => return Some(own) == other,
            }
            true
        })
    }

    fn all(&mut self, a: &[AttrId], b: &[AttrId]) -> bool {
        self.pending.extend(a.iter().zip(b).map(|(a, b)| Pair::Attrs(*a, *b)));
        a.len() == b.len()
    }

    /// Whether all the pending pairs are equal.
    fn settle(&mut self) -> bool {
        while let Some(pair) = self.pending.pop() {
            let is_equal = match pair {
                _ if !self.seen.insert(pair) => true,
                Pair::Types(a, b) => self.types(a, b),
                Pair::Attrs(a, b) => self.attrs(self.contexts[0].attr(a), self.contexts[1].attr(b)),
            };
            if !is_equal {
                return false;
            }
        }
        true
    }

    fn types(&mut self, a: TypeId, b: TypeId) -> bool {
        let [own, other] = self.contexts;
        let parts = own.types.parts(a).into_iter().zip(other.types.parts(b));
        self.pending.extend(parts.map(|(a, b)| Pair::Types(a, b)));
        let blank = |_, f: &mut Formatter<'_>| Some(f.write_str("_"));
        own.spell_out(a, &blank).to_string() == other.spell_out(b, &blank).to_string()
    }

    fn attrs(&mut self, a: AttrRef<'m>, b: AttrRef<'m>) -> bool {
        let same = |own: &Name, other: &Name| a.context[*own] == b.context[*other];
        match (a.get(), b.get()) {
            (Attr::Keyword(a), Attr::Keyword(b))
            | (Attr::Symbol(a), Attr::Symbol(b))
            | (Attr::Unknown(a), Attr::Unknown(b)) => same(a, b),
            (Attr::Type(a), Attr::Type(b)) => {
                self.pending.push(Pair::Types(*a, *b));
                true
            }
            (Attr::Array(a), Attr::Array(b)) => self.all(a, b),
            (Attr::Dict(own), Attr::Dict(other)) => {
                let others: FxHashMap<_, _> = b.entries().collect();
                own.len() == other.len()
                    && a.entries()
                        .all(|(key, a)| others.get(key).is_some_and(|b| self.all(&[a.id], &[b.id])))
            }
            (Attr::Dialect { name: own, params: a }, Attr::Dialect { name: other, params: b }) => {
                let flat = |it: &[super::Param]| -> Vec<_> {
                    it.iter().flat_map(|it| [it.key.unwrap_or(AttrId::UNIT), it.value]).collect()
                };
                same(own, other) && self.all(&flat(a), &flat(b))
            }
            (Attr::Constant(a, own), Attr::Constant(b, other)) => {
                self.pending.push(Pair::Types(*own, *other));
                match (a, b) {
                    (Constant::Elements(a), Constant::Elements(b)) => self.all(a, b),
                    (Constant::Method(Some(a)), Constant::Method(Some(b))) => same(a, b),
                    (
                        Constant::Address { symbol: a, indices, bytes },
                        Constant::Address { symbol: b, indices: others, bytes: other },
                    ) => same(a, b) && (indices, bytes) == (others, other),
                    (
                        Constant::Label { function: a, label },
                        Constant::Label { function: b, label: other },
                    ) => same(a, b) && same(label, other),
                    (
                        Constant::LabelDifference { function: f, .. },
                        Constant::LabelDifference { function: g, .. },
                    ) => same(f, g) && a.labels().zip(b.labels()).all(|(a, b)| same(&a, &b)),
                    _ => a == b,
                }
            }
            (a, b) => a == b,
        }
    }
}

/// What two ops must agree in, apart from their types, properties and uses.
fn outline(op: OpRef<'_>) -> impl PartialEq + use<'_> {
    let blocks = |region: super::RegionRef<'_>| -> Vec<_> {
        region.blocks().map(|block| (block.args().len(), block.ops().len())).collect()
    };
    // Punctuation means nothing but itself.
    let punctuation =
        raw_terms(op).map(|(text, meaning)| (meaning == AttrId::UNIT).then_some(text));
    (
        (op.opcode(), op.operands().len(), op.results().len(), properties(op).count()),
        op.signature().map(|it| (it.params.len(), it.variadic)),
        op.successors().map(|edge| edge.args().len()).collect::<Vec<_>>(),
        op.regions().map(blocks).collect::<Vec<_>>(),
        punctuation.collect::<Vec<_>>(),
    )
}

/// An unknown op in custom form has only the pieces of its text. These are all but its values and blocks.
fn raw_terms(op: OpRef<'_>) -> impl Iterator<Item = (&str, AttrId)> {
    let raw = op.fields().iter().filter(move |_| op.data.spelling == Spelling::Verbatim);
    let terms = raw.filter_map(|field| field.term);
    let terms = terms.map(move |term| (op.context.spelling(term), op.context[term].meaning));
    terms.filter(|(text, _)| !text.starts_with(['%', '^']))
}

/// An empty list says no more than its absence, and most spellings cannot tell the two apart.
fn properties(op: OpRef<'_>) -> impl Iterator<Item = (AnyKey, PropertyValue)> {
    op.properties().filter(|(_, value)| !matches!(value, PropertyValue::List(it) if it.is_empty()))
}
