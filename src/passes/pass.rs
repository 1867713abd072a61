//! What a pass is, and what it is given.

use std::sync::OnceLock;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::functions::{edit_functions, functions};
use crate::analysis::AbiEvidence;
use crate::dialect::rows::initialiser::note_lazy_globals;
use crate::dialect::{Unknowns, returns_twice};
use crate::flow::{LabelsInConstants, labels_in_constants};
use crate::ir::{AddressSpace, Context, Editor, Module, OpRef, Type, TypeId, TypeRef};
use crate::support::diag::{Code, Diagnostic, Diagnostics};
use crate::target::{Layout, Layouts, Target};
use crate::verify::Verified;

/// A transformation of a whole module.
pub trait Pass {
    /// What messages call it.
    fn name(&self) -> &str;

    /// Changes the module, which is valid when it starts. An error ends the whole run.
    fn run(&self, module: &mut Module, context: &PassContext) -> Result<(), Diagnostics>;

    /// Whether it promises to leave every module valid, which spares a check before the next pass.
    fn keeps_valid(&self) -> bool {
        false
    }

    /// All that the pass does, if that is a [step](FunctionPass::is_step).
    #[doc(hidden)]
    fn as_step(&self) -> Option<&dyn FunctionPass> {
        None
    }

    /// As [`Pass::run`], but it may leave its last step to the caller.
    #[doc(hidden)]
    fn begin(
        &self,
        module: &mut Module,
        context: &PassContext,
    ) -> Result<Option<&dyn FunctionPass>, Diagnostics> {
        match self.as_step() {
            None => self.run(module, context).map(|()| None),
            step => Ok(step),
        }
    }
}

/// A transformation of one function at a time. As a [`Pass`], it runs on all that have a body, in
/// parallel. So what it does to one must not depend on which others it has seen.
pub trait FunctionPass: Sync {
    /// What messages call it.
    fn name(&self) -> &str;

    /// Changes one function. In `module`, the globals are whole, and each function has its signature
    /// and properties as they were before the pass, but no ops.
    fn run(
        &self,
        function: &mut Editor<'_>,
        module: &Module,
        context: &PassContext,
    ) -> Result<(), Diagnostic>;

    /// As [`Pass::keeps_valid`].
    fn keeps_valid(&self) -> bool {
        false
    }

    /// Whether it is a *step*: it keeps the function valid, leaves its signature and properties
    /// alone, and adds no types but integers, pointers and tokens. The manager takes each function
    /// through a run of steps at once, while that is in the processor's cache.
    #[doc(hidden)]
    fn is_step(&self) -> bool {
        false
    }
}

/// Takes each function that has a body through these passes.
pub(super) fn run_steps(
    steps: &[&dyn FunctionPass],
    module: &mut Module,
    context: &PassContext,
) -> Result<(), Diagnostics> {
    edit_functions(module, &functions(module, |_| true), |function, module| {
        steps.iter().try_for_each(|step| step.run(function, module, context))
    })
}

impl<P: FunctionPass> Pass for P {
    fn name(&self) -> &str {
        FunctionPass::name(self)
    }

    fn run(&self, module: &mut Module, context: &PassContext) -> Result<(), Diagnostics> {
        run_steps(&[self], module, context)
    }

    fn keeps_valid(&self) -> bool {
        FunctionPass::keeps_valid(self)
    }

    fn as_step(&self) -> Option<&dyn FunctionPass> {
        self.is_step().then_some(self)
    }
}

/// What is known of the module as it was when a pass started, and where the pass's warnings go.
pub struct PassContext {
    pub(crate) target: Target,
    pub(crate) layouts: Layouts,
    pub(crate) unknowns: Unknowns,
    /// Of the module as it was before the first pass.
    pub(super) evidence: AbiEvidence,
    /// The names of the functions that return twice, as `setjmp` does.
    returning_twice: FxHashSet<Box<str>>,
    labels_in_constants: OnceLock<LabelsInConstants>,
    warnings: boxcar::Vec<Diagnostic>,
}

impl PassContext {
    pub(super) fn split(verified: Verified) -> (Module, Self) {
        let Verified { module, target, layouts, unknowns, .. } = verified;
        let evidence = AbiEvidence::find(&module, &target, &layouts);
        let (returning_twice, labels_in_constants, warnings) = Default::default();
        let mut context = Self {
            target,
            layouts,
            unknowns,
            evidence,
            returning_twice,
            labels_in_constants,
            warnings,
        };
        context.read_symbols(&module);
        (module, context)
    }

    /// Takes in the types, attributes and globals that a pass may have added.
    pub(super) fn refresh(&mut self, module: &mut Module) {
        note_lazy_globals(module);
        self.layouts = Layouts::compute(module, &self.target).0;
        self.unknowns = Unknowns::find(&module.context);
        self.read_symbols(module);
    }

    /// As [`PassContext::refresh`], for a module that has been verified again.
    pub(super) fn take_over(&mut self, verified: Verified) -> Module {
        (self.layouts, self.unknowns) = (verified.layouts, verified.unknowns);
        self.read_symbols(&verified.module);
        verified.module
    }

    fn read_symbols(&mut self, module: &Module) {
        let functions = module.par_items().filter(|it| returns_twice(*it));
        self.returning_twice = functions.filter_map(|it| Some(it.symbol_name()?.into())).collect();
        self.labels_in_constants.take();
    }

    pub(super) fn may_return_twice(&self, call: OpRef<'_>) -> bool {
        returns_twice(call)
            || !self.returning_twice.is_empty()
                && call.callee().is_some_and(|name| self.returning_twice.contains(name))
    }

    pub(super) fn labels_in_constants(&self, context: &Context) -> &LabelsInConstants {
        self.labels_in_constants.get_or_init(|| labels_in_constants(context))
    }

    /// Also of the integers and pointers that a step has added.
    pub(super) fn layout_of(&self, ty: TypeRef<'_>) -> Option<Layout> {
        let llvm = &self.target.llvm;
        self.layouts.of(ty.id()).or_else(|| match *ty.kind() {
            Type::Int { bits, bit_precise: false, .. } => Some(llvm.int(bits.into())),
            Type::Pointer { space: AddressSpace::Target(space), .. } => Some(llvm.pointer(space)),
            Type::Pointer { .. } => Some(llvm.pointer(0)),
            _ => None,
        })
    }

    /// Whether objects of this type must stay where they were made, as those of a C++ class with a
    /// destructor or copy constructor of its own do. Copying their bytes is no copy.
    pub fn must_not_move(&self, ty: TypeId) -> bool {
        self.evidence.identities.has_identity(ty)
    }

    /// In bytes. `None` for a type that has no size, or that this pass has added.
    pub fn size_of(&self, ty: TypeId) -> Option<u64> {
        self.layouts.of(ty).map(|layout| layout.size)
    }

    /// In bytes. `None` where [`PassContext::size_of`] is.
    pub fn align_of(&self, ty: TypeId) -> Option<u64> {
        self.layouts.of(ty).map(|layout| layout.align)
    }

    /// Warns that the pass has not done to an op what was asked for.
    pub fn warn(&self, op: OpRef<'_>, message: impl Into<String>) {
        self.warnings.push(Diagnostic::new(Code::Missed, op.span(), message).about(op));
    }

    pub(super) fn report(&self, warning: Diagnostic) {
        self.warnings.push(warning);
    }

    /// In an order that does not depend on how the threads ran.
    pub(super) fn take_warnings(&mut self) -> Vec<Diagnostic> {
        let mut all: Vec<_> = std::mem::take(&mut self.warnings).into_iter().collect();
        all.sort_by_cached_key(|it| (it.primary.span, it.message.clone(), it.subject()));
        // The code of a cleanup is met twice.
        all.dedup_by(|a, b| {
            a.subject() == b.subject() && a.subject().is_some() && a.message == b.message
        });
        all
    }
}
