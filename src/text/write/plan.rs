//! The steps that write an op from its meaning. Fitting a template is slow and most ops are like
//! an earlier one, so the steps are kept under all that the fitting has looked at.

use std::cell::Cell;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::fit::{Fit, Step, Token};
use crate::dialect::{Stated, Stating};
use crate::ir::{AttrId, Era, Form, OpRef, Opcode, RegionRef};
use crate::support::parallel::Pool;

/// An op that takes more words than this to describe is unlikely to come again.
const LONGEST_KEY: usize = 96;
const MOST_PLANS: usize = 1 << 14;

pub type Plan = Arc<[Step]>;

/// The plans that one thread has made, for one era.
#[derive(Default)]
pub struct Plans {
    /// Only what the era itself writes will do.
    strictly: bool,
    known: FxHashMap<Box<[u64]>, Known>,
    key: Vec<u64>,
}

enum Known {
    /// `None` if no template fits.
    Plan(Option<Plan>),
    /// It is kept under a longer key, which has the op's types and attributes.
    Particular,
}

/// The properties that an op's text is to state in an era.
pub fn stating(op: OpRef<'_>, era: Era, generic: bool) -> Stating<'_> {
    let mut stating = Stating::new(op, era, generic);
    if let Some(write) = op.opcode().def().and_then(|def| def.respelling.write) {
        write(&mut stating);
    }
    stating
}

/// What a step of the op's plan means by a position and an index.
pub fn element(stating: &Stating<'_>, position: usize, index: usize) -> AttrId {
    match &stating.all[position].1 {
        Stated::List(list) => list[index],
        _ => unreachable!("the plan is for a list"),
    }
}

/// Whether it is the closing `cir.yield` that a template may leave out.
pub fn is_plain_yield(op: OpRef<'_>, region: RegionRef<'_>) -> bool {
    op.is(Opcode::Yield)
        && op.data.uses().is_empty()
        && op.data.properties().is_empty()
        && region.blocks().len() == 1
        && op.next().is_none()
}

impl Plans {
    /// Takes only the templates and words of the era.
    pub fn strict() -> Self {
        Self { strictly: true, ..Self::default() }
    }

    pub fn find(&mut self, stating: &Stating<'_>) -> Option<Plan> {
        self.key.clear();
        outline(stating, &mut self.key);
        let outline_end = self.key.len();
        let mut known = self.known.get(&self.key[..]);
        if let Some(Known::Particular) = known {
            particulars(stating, &mut self.key);
            known = self.known.get(&self.key[..]);
        }
        if let Some(Known::Plan(plan)) = known {
            return plan.clone();
        }

        let is_particular = Cell::new(false);
        let plan = Fit::find(stating, self.strictly, &is_particular).map(steps);
        if self.known.len() > MOST_PLANS {
            self.known.clear();
        } else if outline_end <= LONGEST_KEY {
            if is_particular.get() && self.key.len() == outline_end {
                self.known.insert(self.key[..].into(), Known::Particular);
                particulars(stating, &mut self.key);
            }
            if self.key.len() <= LONGEST_KEY {
                self.known.insert(self.key[..].into(), Known::Plan(plan.clone()));
            }
        }
        plan
    }
}

/// Which op it is, how many of each part it has, its keys and its words.
fn outline(stating: &Stating<'_>, key: &mut Vec<u64>) {
    let op = stating.op;
    let pair = |high: usize, low: usize| (high as u64) << 32 | low as u64;
    let opcode = usize::from(op.opcode().family) << 8 | usize::from(op.opcode().index);
    key.extend([
        pair(opcode << 1 | usize::from(op.signature().is_some()), stating.all.len()),
        pair(op.own_uses().len(), op.data.results().len()),
        pair(op.data.regions().len(), op.data.successors().len()),
    ]);
    key.extend(op.regions().map(|region| u64::from(region.is_empty())));
    for (property, stated) in &stating.all {
        let detail = match (stated, property.0.form) {
            (Stated::List(list), _) => list.len() as u64,
            (Stated::Bits(bits), Form::Word(_)) => *bits,
            _ => 0,
        };
        key.extend([std::ptr::from_ref(property.0).addr() as u64, detail]);
    }
}

/// Its types and attributes. There is at least one word, so that no outline is the whole key.
fn particulars(stating: &Stating<'_>, key: &mut Vec<u64>) {
    let op = stating.op;
    key.push(0);
    key.extend(op.operands().chain(op.results()).map(|value| value.ty.index() as u64));
    for (property, stated) in &stating.all {
        match (stated, property.0.form) {
            (Stated::List(list), _) => key.extend(list.iter().map(|id| id.index() as u64)),
            // Of a constant, a template sees only the type.
            (Stated::Bits(bits), Form::Constant) => {
                let constant = op.context.attr(AttrId::from_index(*bits as usize)).constant();
                key.push(constant.map_or(u64::MAX, |(_, ty)| ty.index() as u64));
            }
            (Stated::Bits(bits), _) => key.push(*bits),
            (Stated::Signature(_), _) => {}
        }
    }
}

/// Settles the white space, and joins the text that is the same for every op.
fn steps(mut fit: Fit<'_, '_>) -> Plan {
    let leftovers: Box<[usize]> = fit.leftovers().map(|(_, position)| position).collect();
    let (mut steps, mut text, mut space) = (Vec::new(), String::new(), false);
    for token in fit.tokens.drain(..) {
        match token {
            Token::Space => space = true,
            Token::Dictionary if leftovers.is_empty() => continue,
            Token::Step(Step::LineBreak(_)) | Token::Comma | Token::Literal("," | ")") => {
                space = false
            }
            _ if std::mem::take(&mut space) => text.push(' '),
            _ => {}
        }
        let mut push = |step| {
            steps.extend((!text.is_empty()).then(|| Step::Text(std::mem::take(&mut text))));
            steps.push(step);
        };
        match token {
            Token::Space => {}
            Token::Literal(literal) => text += literal,
            Token::Comma => text += ", ",
            Token::Step(Step::Text(word)) => text += &word,
            Token::Dictionary => push(Step::Dictionary(leftovers.clone())),
            Token::Step(step) => push(step),
        }
    }
    steps.extend((!text.is_empty()).then_some(Step::Text(text)));
    steps.into()
}

/// Keeps each thread's plans from one run of entries to the next.
pub type PlanPool = Pool<Plans>;
