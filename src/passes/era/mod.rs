//! Makes a module one that a single era can say. Spelling it is then the printer's job.

mod attributes;
mod build;
mod classes;
mod cleanups;
mod findings;
pub(super) mod flat;
mod header;
mod mover;
mod properties;
mod records;
mod reshape;
mod runtime;
mod settle;
mod signs;
mod statics;
mod stating;
mod step;
mod substitute;
mod tbaa;
mod tokens;
mod values;
mod vocabulary;

use derive_setters::Setters;
use rayon::prelude::*;

use self::findings::Findings;
use self::mover::edit_each;
use self::records::{Bodies, Renumbering};
use self::step::Move;
use super::flatten::{expose_throwing_ops, flatten_item};
use super::functions::edit_functions;
use super::pass::{Pass, PassContext};
use crate::analysis::passed_by_value;
use crate::ir::{Era, ItemId, Module, OpRef, Spelling};
use crate::support::diag::{Code, Diagnostic, Diagnostics, Span};
use crate::text::write::can_say_type;

/// The pass that moves a module to an era, in which it is printed from then on.
///
/// What the era lacks is rewritten into what it has. A hint is left out, with one warning for each
/// kind. Anything else is an error that names the op.
///
/// ```
/// use circlet::{Era, PassManager, ToEra};
///
/// let text = "!s32i = !cir.int<s, 32>
///     cir.func @f(%x: !s32i) -> !s32i {
///       %same = cir.unary(plus, %x) : !s32i, !s32i
///       %sum = cir.binop(add, %same, %x) : !s32i
///       cir.return %sum : !s32i
///     }";
/// let input = circlet::check(text, &Default::default())?;
/// let output = PassManager::new().add(ToEra::new(Era::Latest)).run(input)?;
/// let printed = circlet::print(output.module(), &Default::default()).to_string();
/// assert!(printed.contains("%sum = cir.add %x, %x : !s32i"));
/// # Ok::<(), circlet::Diagnostics>(())
/// ```
#[derive(Clone, Copy, Debug, Setters)]
#[setters(prefix = "with_")]
pub struct ToEra {
    #[setters(skip)]
    era: Era,
    /// Whether nothing is lost: hints stay though the era lacks them, and so does what cannot be
    /// moved, with a warning in the place of the error.
    lenient: bool,
}

impl ToEra {
    /// The eras that a module can be moved to, oldest first.
    pub const ERAS: [Era; 4] = [Era::Incubator, Era::Llvm22, Era::June2026, Era::Latest];

    /// Moves to `era`, which must be one of [`ToEra::ERAS`].
    pub fn new(era: Era) -> Self {
        Self { era, lenient: false }
    }

    /// Moves a module that mixes eras to its own, and only warns of what has to stay behind. If it
    /// has cleanups or handlers that only a later era can say, it moves to that one. `None` if its
    /// text is all of one era, or its era is older than any that can be moved to.
    pub fn own(module: &Module) -> Option<Self> {
        let era = module.era();
        // The generic form shows no era.
        let is_generic = |item: OpRef<'_>| item.data.spelling == Spelling::Generic;
        // The home spelling shows none either. With no marks, such a record is written as in June.
        let lacks_marks =
            || module.records().any(|it| !can_say_type(&module.context, it.ty().id, era));
        let is_mixed = !module.is_spelt_in(era)
            || module.items().any(is_generic)
            || era == Era::Latest && !module.is_spelt_in(Era::June2026) && lacks_marks();
        if !is_mixed || !Self::ERAS.contains(&era) {
            return None;
        }
        let has_all = |era: &Era| {
            !module.items().flat_map(OpRef::scan_item).any(|op| cleanups::is_foreign(op, *era))
        };
        let later = Self::ERAS.into_iter().filter(|it| *it >= era).find(has_all);
        Some(Self { era: later.unwrap_or(era), lenient: true })
    }
}

impl Pass for ToEra {
    fn name(&self) -> &str {
        "era"
    }

    fn run(&self, module: &mut Module, pass: &PassContext) -> Result<(), Diagnostics> {
        let to = self.era;
        if !Self::ERAS.contains(&to) {
            let message =
                format!("circlet reads the era `{}`, but moves no module to it", to.name());
            return Err(Diagnostic::new(Code::Unsupported, Span::default(), message).into());
        }
        let (mut step, mut findings) = (Move::new(module, to, pass), Findings::new(to));
        step.keeps_hints = self.lenient;
        let had_no_derived_tags = header::has_no_derived_tags(module);
        move_items(module, step, &mut findings)?;

        // These read the records as they were.
        let passed = passed_by_value(module);
        let (bodies, renumbering) =
            (Bodies::plan(module, step, &passed, &mut findings), Renumbering::plan(module, to));
        renumbering.apply_to_ops(module)?;
        header::move_headers(module, step, &passed, &mut findings);
        let substitution = attributes::substitution(module, step, &renumbering);
        bodies.apply(module)?;
        module.substitute(&substitution);
        signs::give_signs(module);
        reshape::reshape_constants(module, step, &mut findings)?;
        attributes::report_address_points(module, step, &mut findings);
        attributes::refuse_what_is_left(module, step, &mut findings);
        if to == Era::Incubator {
            header::mark_as_incubators(module)?;
        }
        if had_no_derived_tags && !header::has_no_derived_tags(module) {
            header::forbid_derived_tags(module, &mut findings)?;
        }
        module.context.has_func_info &= self.lenient;
        module.set_era(to);
        findings.report(pass, self.lenient)
    }

    fn keeps_valid(&self) -> bool {
        true
    }
}

/// The structure of each function and global first, and then op by op.
fn move_items(
    module: &mut Module,
    step: Move<'_>,
    findings: &mut Findings,
) -> Result<(), Diagnostics> {
    let destructors = statics::outline_destructors(module, step)?;
    let ids = |module: &Module, wanted: &(dyn Fn(OpRef<'_>) -> bool + Sync)| -> Vec<ItemId> {
        let items: Vec<_> = module.items().collect();
        items.into_par_iter().filter(|it| wanted(*it)).map(OpRef::item_id).collect()
    };
    let is_foreign = |item: OpRef<'_>| item.scan_item().any(|op| cleanups::is_foreign(op, step.to));
    let has_statics = |item: OpRef<'_>| item.scan_item().any(|op| statics::is_expanded(op, step));
    let structured = ids(module, &|item| is_foreign(item) || has_statics(item));
    edit_each(module, &structured, step, findings, |mover| {
        mover.expand_statics(&destructors)?;
        mover.move_cleanups()
    })?;
    if !ids(module, &is_foreign).is_empty() {
        expose_throwing_ops(module, step.pass)?;
        let structured = ids(module, &is_foreign);
        edit_functions(module, &structured, |editor, module| {
            flatten_item(editor, module, step.pass)
        })?;
    }
    Ok(edit_each(module, &ids(module, &|_| true), step, findings, |mover| {
        mover.remove_tokens()?;
        mover.state_for_item()?;
        mover.move_ops(|_| true)
    })?)
}
