//! Finds the types, attributes and locations that a run's text will mention, in the order in which
//! MLIR's printer meets them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::node::Node;
use crate::dialect::{Stated, Stating, key, slots};
use crate::ir::{
    AnyKey, AttrId, Context, Entry, Era, Form, Location, Module, OpRef, RegionRef, TermId, TypeId,
};
use crate::support::diag::Span;
use crate::support::limits::recurse;
use crate::text::write::fit::Step;
use crate::text::write::plan::{Plans, element, stating};
use crate::text::write::runs::Run;
use crate::text::write::style::Style;

#[derive(Clone, Copy)]
pub enum Mention {
    Node(Node),
    /// An op's, whose alias may be defined after it.
    Location(Location),
    /// An argument's, whose alias may not.
    EarlyLocation(Location),
}

pub struct Survey<'m, 'p> {
    context: &'m Context,
    style: Style,
    plans: &'p mut Plans,
    seen: FxHashSet<Node>,
    mentions: Vec<Mention>,
}

/// The location of each module, by the position of its start.
pub fn module_locations(module: &Module) -> FxHashMap<usize, Span> {
    let (mut open, mut all) = (Vec::new(), FxHashMap::default());
    for (position, entry) in module.entries.iter().enumerate() {
        match entry {
            Entry::ModuleStart(_) => open.push(position),
            Entry::ModuleEnd { location, .. } => all.extend(open.pop().zip(Some(*location))),
            _ => {}
        }
    }
    all
}

impl<'m, 'p> Survey<'m, 'p> {
    pub fn new(context: &'m Context, style: Style, plans: &'p mut Plans) -> Self {
        Self { context, style, plans, seen: FxHashSet::default(), mentions: Vec::new() }
    }

    pub fn run(
        mut self,
        module: &'m Module,
        run: &Run<'_>,
        module_locations: &FxHashMap<usize, Span>,
    ) -> Vec<Mention> {
        for (position, entry) in (run.first..).zip(run.entries) {
            match entry {
                Entry::ModuleStart(header) => {
                    let location = module_locations.get(&position).copied().unwrap_or_default();
                    self.location(location, Mention::Location);
                    for term in header.name.into_iter().chain(header.attributes) {
                        self.attr(self.context[term].meaning, false);
                    }
                }
                Entry::Item(id) if let Some(item) = module.item(*id) => {
                    item.body.prefetch();
                    self.op(item);
                }
                Entry::LocationAlias { location, .. } if !self.style.canonical => {
                    self.location(*location, Mention::Location)
                }
                _ => {}
            }
        }
        self.mentions
    }

    fn node(&mut self, node: Node) {
        if self.seen.insert(node) {
            self.mentions.push(Mention::Node(node));
        }
    }

    fn ty(&mut self, ty: TypeId) {
        self.node(Node::Type(ty));
    }

    fn term(&mut self, term: Option<TermId>) {
        term.into_iter().for_each(|term| self.node(Node::Term(term)));
    }

    /// Only in the place of a constant is a bool CIR's own.
    fn attr(&mut self, id: AttrId, is_constant: bool) {
        if is_constant || !matches!(self.context.attr(id).constant(), Some((_, TypeId::BOOL))) {
            self.node(Node::of_attr(self.context, id));
        }
    }

    fn location(&mut self, span: Span, mention: fn(Location) -> Mention) {
        // Where locations keep their text, they count only for the aliases in their metadata.
        let counts = self.style.canonical
            || !self.context.location_text(Location(span)).starts_with("loc(#");
        if !Location(span).is_absent() && counts {
            self.mentions.push(mention(Location(span)));
        }
    }

    fn value(&mut self, key: AnyKey, form: Form, bits: u64) {
        match form {
            Form::Type => self.ty(TypeId::from_index(bits as usize)),
            Form::Constant | Form::Dialect | Form::Any if key::is_rest(key) => {
                let entries = self.context.attr(AttrId::from_index(bits as usize)).entries();
                entries.for_each(|(_, value)| self.attr(value.id, false));
            }
            Form::Constant | Form::Dialect | Form::Any => {
                self.attr(AttrId::from_index(bits as usize), matches!(form, Form::Constant))
            }
            _ => {}
        }
    }

    fn element(&mut self, key: AnyKey, id: AttrId) {
        self.attr(id, matches!(key.0.form, Form::List(Form::Constant)));
    }

    fn property(&mut self, (key, stated): &(AnyKey, Stated<'_>)) {
        match stated {
            Stated::Bits(bits) => self.value(*key, key.0.form, *bits),
            Stated::List(list) => list.iter().for_each(|id| self.element(*key, *id)),
            Stated::Signature(_) => {}
        }
    }

    fn op(&mut self, op: OpRef<'m>) {
        self.location(op.data.location, Mention::Location);
        if self.style.replays(op) {
            return self.as_written(op);
        }
        if self.style.generic || !self.by_template(op) {
            op.regions().for_each(|region| self.region(region, false));
            op.all_operands().chain(op.results()).for_each(|value| self.ty(value.ty));
            self.signature(op);
            stating(op, Era::Latest, true).all.iter().for_each(|it| self.property(it));
        }
    }

    fn as_written(&mut self, op: OpRef<'m>) {
        op.regions().for_each(|region| self.region(region, false));
        let mut fields = op.fields().iter();
        while let Some(field) = fields.next() {
            self.term(field.term);
            if field.slot.is(&slots::PARAM_LOCATION) {
                let end = fields.next().expect("they come in pairs").at;
                self.location(Span { start: field.at, end }, Mention::EarlyLocation);
            }
        }
    }

    fn by_template(&mut self, op: OpRef<'m>) -> bool {
        let stating = stating(op, self.style.era, false);
        let Some(plan) = self.plans.find(&stating) else { return false };
        plan.iter().for_each(|step| self.step(step, &stating));
        true
    }

    fn step(&mut self, step: &Step, stating: &Stating<'m>) {
        let op = stating.op;
        match *step {
            Step::Text(_) | Step::LineBreak(_) | Step::Operand(_) => {}
            Step::Property(position) => self.property(&stating.all[position]),
            Step::Element { position, index } | Step::Attributes { position, index } => {
                self.element(stating.all[position].0, element(stating, position, index))
            }
            Step::Dictionary(ref positions) => {
                positions.iter().for_each(|it| self.property(&stating.all[*it]))
            }
            Step::OperandType(index) | Step::BareOperandType(index) => {
                self.ty(op.value(op.own_uses()[index].value).ty)
            }
            Step::ResultType(index) => op.results().nth(index).iter().for_each(|it| self.ty(it.ty)),
            Step::Region { index, omits_yield, .. } => {
                self.region(op.region_at(index), omits_yield)
            }
            Step::Successor(0) => {
                op.all_operands().skip(op.own_uses().len()).for_each(|it| self.ty(it.ty))
            }
            Step::Successor(_) => {}
            Step::Signature => {
                self.signature(op);
                let is_of_signature =
                    |key: AnyKey| key == key::ARG_ATTRS.any() || key == key::RES_ATTRS.any();
                let lists = stating.all.iter().filter(|it| is_of_signature(it.0));
                lists.for_each(|it| self.property(it));
            }
        }
    }

    fn signature(&mut self, op: OpRef<'_>) {
        let Some(signature) = op.signature() else { return };
        signature.params.iter().for_each(|ty| self.ty(*ty));
        if signature.result != TypeId::VOID {
            self.ty(signature.result);
        }
    }

    fn region(&mut self, region: RegionRef<'m>, omits_yield: bool) {
        for block in region.blocks() {
            for (value, argument) in block.args().zip(&block.data.args) {
                self.term(argument.ty.filter(|_| !region.op().is_known()));
                self.ty(value.ty);
                self.location(argument.location, Mention::EarlyLocation);
            }
            recurse(|| {
                for op in block.ops() {
                    if !(omits_yield && self.style.may_omit(op, region)) {
                        self.op(op);
                    }
                }
            });
        }
    }
}
