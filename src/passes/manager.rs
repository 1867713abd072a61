//! Runs passes in order, and verifies what they leave.

use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;

use super::functions::items;
use super::pass::{Pass, PassContext, run_steps};
use crate::dialect::rows::step::{is_misread, make_portable};
use crate::ir::{Module, OpRef};
use crate::support::diag::{Diagnostic, Diagnostics};
use crate::target::Target;
use crate::verify::{Verified, note_origins, verify_for};

/// A list of passes to run on a module.
///
/// ```
/// use circlet::{Inline, PassManager};
///
/// let text = "cir.func @f() { cir.return }
///             cir.func @g() { cir.call @f() : () -> () cir.return }";
/// let input = circlet::check(text, &Default::default())?;
/// let output = PassManager::new().add(Inline::default()).run(input)?;
/// assert!(output.module().items().flat_map(|it| it.walk()).all(|op| op.callee().is_none()));
/// # Ok::<(), circlet::Diagnostics>(())
/// ```
#[derive(Default)]
pub struct PassManager<'p> {
    passes: Vec<Box<dyn Pass + 'p>>,
    verifies_each: bool,
    observer: Option<Box<Observer<'p>>>,
}

type Observer<'p> = dyn Fn(&str, &Module, Duration) + 'p;

impl<'p> PassManager<'p> {
    /// One with no passes yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a [`Pass`] or a [`FunctionPass`](crate::FunctionPass), to run after the others.
    pub fn add(&mut self, pass: impl Pass + 'p) -> &mut Self {
        self.passes.push(Box::new(pass));
        self
    }

    /// Whether to verify the module after every pass, even one that promises to keep it valid.
    pub fn verify_each(&mut self, wanted: bool) -> &mut Self {
        self.verifies_each = wanted;
        self
    }

    /// Has `observer` called after each pass, with its name, what it left and how long it took.
    pub fn after_each(&mut self, observer: impl Fn(&str, &Module, Duration) + 'p) -> &mut Self {
        self.observer = Some(Box::new(observer));
        self
    }

    /// Runs the passes, and verifies the result. Its warnings include the input's and the passes'.
    pub fn run(&self, input: Verified) -> Result<Verified, Diagnostics> {
        let target = input.target.clone();
        let (module, warnings) = self.run_unverified(input)?;
        let mut output = verify_after(self.passes.last().map(|it| &**it), module, target)?;
        let mut seen = FxHashSet::default();
        let all = warnings.into_iter().chain(std::mem::take(&mut output.warnings));
        output.warnings =
            all.filter(|it| seen.insert((it.primary.span, it.message.clone()))).collect();
        Ok(output)
    }

    /// As [`PassManager::run`], for a result that is only printed: it is not verified at the end.
    pub fn run_unverified(&self, input: Verified) -> Result<(Module, Diagnostics), Diagnostics> {
        let mut warnings = input.warnings.to_vec();
        if self.passes.is_empty() {
            return Ok((input.module, input.warnings));
        }
        let (mut module, mut context) = PassContext::split(input);
        let (mut rest, mut previous) = (&self.passes[..], None::<&dyn Pass>);
        let is_watched = self.verifies_each || self.observer.is_some();
        while let Some(pass) = rest.split_off_first() {
            match previous {
                None => {}
                Some(last) if self.verifies_each || !last.keeps_valid() => {
                    let verified = verify_after(Some(last), module, context.target.clone())?;
                    module = context.take_over(verified);
                }
                Some(_) => context.refresh(&mut module),
            }
            previous = Some(&**pass);
            let with_origins = |module: &Module, found| note_origins(module, module.items(), found);
            let start = Instant::now();
            let result = match is_watched {
                true => pass.run(&mut module, &context),
                false => run_with_steps(&**pass, &mut rest, &mut module, &context),
            };
            if let Err(errors) = result {
                return Err(with_origins(&module, errors.to_vec()).into_iter().collect());
            }
            if let (Some(observer), time) = (&self.observer, start.elapsed()) {
                keep_meaning_in_text(&mut module, &context)?;
                observer(pass.name(), &module, time);
            }
            warnings.extend(with_origins(&module, context.take_warnings()));
        }
        keep_meaning_in_text(&mut module, &context)?;
        Ok((module, warnings.into_iter().collect()))
    }
}

/// Runs a pass. If that ends in a step, it takes along the steps at the start of `rest`.
fn run_with_steps(
    pass: &dyn Pass,
    rest: &mut &[Box<dyn Pass + '_>],
    module: &mut Module,
    context: &PassContext,
) -> Result<(), Diagnostics> {
    let mut steps: Vec<_> = rest.iter().map_while(|it| it.as_step()).collect();
    if steps.is_empty() {
        return pass.run(module, context);
    }
    let Some(first) = pass.begin(module, context)? else { return Ok(()) };
    *rest = &rest[steps.len()..];
    steps.insert(0, first);
    run_steps(&steps, module, context)
}

fn verify_after(
    pass: Option<&dyn Pass>,
    module: Module,
    target: Target,
) -> Result<Verified, Diagnostics> {
    let noted = |error: Diagnostic| match pass.filter(|_| error.is_error()) {
        Some(pass) => error.note(format!("found after the pass `{}`", pass.name())),
        None => error,
    };
    verify_for(module, Ok(target)).map_err(|errors| errors.into_iter().map(noted).collect())
}

/// Text gives some ops and signatures a meaning by other ops, which passes may have changed.
fn keep_meaning_in_text(module: &mut Module, context: &PassContext) -> Result<(), Diagnostic> {
    if module.edited {
        context.evidence.keep_in(module, &context.target)?;
    }
    let items = items(module, |item| item.body.edited && item.scan_item().any(is_misread));
    if items.is_empty() {
        return Ok(());
    }
    let results = module.edit_each(&items, |editor, _| {
        let ops = editor.root().walk().filter(|op| is_misread(*op)).map(OpRef::id);
        ops.collect::<Vec<_>>().into_iter().try_for_each(|op| make_portable(editor, op))
    });
    results?.into_iter().collect()
}
