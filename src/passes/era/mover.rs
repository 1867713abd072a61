//! Moves one function or global: decides for each op whether it stays, is rewritten or is refused.

use std::cell::RefCell;

use indexmap::IndexMap;

use super::findings::Findings;
use super::step::Move;
use super::vocabulary::{has_property, lacking_word, takes_types};
use crate::dialect::key;
use crate::ir::{AnyKey, Editor, ItemId, Module, NewOp, OpId, OpRef, Opcode, Spelling};
use crate::support::diag::Result;
use crate::text::write::{Sayable, stating};

/// The files beside this one each add the rewrites of one subject.
pub struct Mover<'e, 'm> {
    pub editor: &'e mut Editor<'m>,
    /// Its functions and globals have their properties, but no ops.
    pub module: &'e Module,
    pub step: Move<'e>,
    pub findings: Findings,
    /// The functions and globals that the item has come to use and the module lacks, by name.
    pub needed: IndexMap<String, NewOp>,
    sayable: RefCell<Sayable>,
}

/// Does `work` on these items in parallel, and then adds what they have come to need.
pub fn edit_each(
    module: &mut Module,
    items: &[ItemId],
    step: Move<'_>,
    findings: &mut Findings,
    work: impl Fn(&mut Mover<'_, '_>) -> Result<()> + Sync,
) -> Result<()> {
    let results = module.edit_each(items, |editor, module| {
        let (findings, needed) = (Findings::new(step.to), IndexMap::new());
        let sayable = Sayable::new(step.to).into();
        let mut mover = Mover { editor, module, step, findings, needed, sayable };
        work(&mut mover).map(|()| (mover.findings, mover.needed))
    })?;
    for result in results {
        let (found, needed) = result?;
        findings.merge(found);
        for (name, new) in needed {
            if module.symbol(&name).is_none() {
                module.add(new.with(key::SYM_NAME, &name))?;
            }
        }
    }
    Ok(())
}

impl Mover<'_, '_> {
    /// What a rewrite builds gets a later id, and so is moved in its turn.
    pub(super) fn move_ops(&mut self, wanted: impl Fn(OpRef<'_>) -> bool) -> Result<()> {
        let mut next = 0;
        while next < self.editor.root().body.ops.len() {
            let root = self.editor.root();
            let op = root.at(OpId::from_index(next));
            if (op.block().is_some() || op == root) && wanted(op) {
                self.move_op(op.id)?;
            }
            next += 1;
        }
        Ok(())
    }

    /// The ops of the item that have one of these opcodes, inner ones first.
    pub(super) fn all(&self, opcodes: &[Opcode]) -> Vec<OpId> {
        self.editor.root().walk_for(opcodes).map(OpRef::id).collect()
    }

    pub(super) fn refuse(&mut self, id: OpId, what: &str) -> Result<()> {
        self.findings.refuse(self.editor.op(id)?, what);
        Ok(())
    }

    /// Whether a template of the era has a place for all of the op but these properties.
    pub(super) fn fits(&self, op: OpRef<'_>, without: &[AnyKey]) -> bool {
        let era = self.step.to;
        let is_own_spelling =
            matches!(op.data.spelling, Spelling::Custom(row, _) if row == op.opcode());
        if is_own_spelling
            && op.context.spelt_in.has(era)
            && op.template().is_some_and(|it| it.eras.has(era))
        {
            return true;
        }
        let mut stating = stating(op, era, false);
        without.iter().for_each(|key| _ = stating.remove(*key));
        self.sayable.borrow_mut().stating(&stating)
    }

    /// Whether the era can say the op as it is.
    pub(super) fn is_said(&self, op: OpRef<'_>) -> bool {
        let era = self.step.to;
        op.stored().all(|(_, it)| has_property(era, op, it.key) || self.is_kept_hint(op, it.key))
            && lacking_word(era, op).is_none()
            && takes_types(era, op)
            && self.fits(op, &[])
    }

    fn move_op(&mut self, id: OpId) -> Result<()> {
        let op = self.editor.op(id)?;
        if !op.is_known() {
            let is_doubtful = op.name().starts_with("cir.") && !self.step.keeps_unknown;
            if is_doubtful {
                let subject = format!("`{}`", op.name().escape_debug());
                self.findings.refuse_at(
                    op.span(),
                    &subject,
                    "may lack it: circlet does not know it",
                );
            }
            return Ok(());
        }
        self.state_for_op(id)?;
        if self.is_said(self.editor.op(id)?) {
            return Ok(());
        }
        self.leave_out_hints(id)?;
        if self.is_said(self.editor.op(id)?) || self.rewrite(id)? {
            return Ok(());
        }
        let what = self.lack(self.editor.op(id)?);
        self.refuse(id, &what)
    }

    /// Puts other ops in an op's place, if some say the same.
    fn rewrite(&mut self, id: OpId) -> Result<bool> {
        let op = self.editor.op(id)?;
        if op.has(key::FENV) || op.stored().any(|(_, it)| key::is_rest(it.key)) {
            return Ok(false);
        }
        let families: [fn(&mut Self, OpId) -> Result<bool>; 4] =
            [Self::rewrite_value, Self::rewrite_as_call, Self::rewrite_class, Self::rewrite_catch];
        for family in families {
            self.before(id)?;
            if family(self, id)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// What the era would need in order to say the op.
    fn lack(&self, op: OpRef<'_>) -> String {
        let (era, keys) = (self.step.to, || op.stored().map(|(_, it)| it.key));
        let is_only_obstacle = |key: &AnyKey| !self.fits(op, &[]) && self.fits(op, &[*key]);
        let key = keys().find(|key| !has_property(era, op, *key));
        match (key.or_else(|| keys().find(is_only_obstacle)), lacking_word(era, op)) {
            (Some(key), _) => format!("`{}` there", key.name()),
            (_, Some(word)) => format!("`{word}` there"),
            _ if !takes_types(era, op) => "such op for these types".into(),
            _ => "such op".into(),
        }
    }
}
