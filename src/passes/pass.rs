//! What a pass is, and what it is given.

use super::functions::{edit_functions, functions};
use crate::analysis::AbiEvidence;
use crate::dialect::Unknowns;
use crate::ir::{Editor, Module, OpRef, TypeId};
use crate::support::diag::{Code, Diagnostic, Diagnostics};
use crate::target::{Layouts, Target};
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
}

impl<P: FunctionPass> Pass for P {
    fn name(&self) -> &str {
        FunctionPass::name(self)
    }

    fn run(&self, module: &mut Module, context: &PassContext) -> Result<(), Diagnostics> {
        edit_functions(module, &functions(module, |_| true), |function, module| {
            FunctionPass::run(self, function, module, context)
        })
    }

    fn keeps_valid(&self) -> bool {
        FunctionPass::keeps_valid(self)
    }
}

/// What is known of the module as it was when a pass started, and where the pass's warnings go.
pub struct PassContext {
    pub(crate) target: Target,
    pub(crate) layouts: Layouts,
    pub(crate) unknowns: Unknowns,
    /// Of the module as it was before the first pass.
    pub(super) evidence: AbiEvidence,
    warnings: boxcar::Vec<Diagnostic>,
}

impl PassContext {
    pub(super) fn split(verified: Verified) -> (Module, Self) {
        let Verified { module, target, layouts, unknowns, .. } = verified;
        let evidence = AbiEvidence::find(&module, &target, &layouts);
        (module, Self { target, layouts, unknowns, evidence, warnings: boxcar::Vec::new() })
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
        all
    }
}
