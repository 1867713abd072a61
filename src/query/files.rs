//! What every run over several files needs: diagnostics by file, and one target for them all.

use std::fmt::{self, Display, Formatter};

use rayon::prelude::*;

use crate::support::diag::{Code, Diagnostic, Diagnostics, Span};
use crate::target::{Target, TargetOptions};

/// Diagnostics, each with the file that it points into.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FileDiagnostics(Vec<(Option<usize>, Diagnostics)>);

impl FileDiagnostics {
    pub(crate) fn of(file: Option<usize>, found: impl Into<Diagnostics>) -> Self {
        Self(vec![(file, found.into())])
    }

    /// Groups diagnostics by their files.
    pub(crate) fn sorted(mut found: Vec<(usize, Diagnostic)>) -> Self {
        found.sort_by_key(|(file, _)| *file);
        let groups = found.chunk_by(|a, b| a.0 == b.0);
        Self(
            groups
                .map(|all| (Some(all[0].0), all.iter().map(|it| it.1.clone()).collect()))
                .collect(),
        )
    }

    /// The diagnostics of each file that has any, with its place among the files that were given.
    /// Those about all the files at once have none.
    pub fn iter(&self) -> impl Iterator<Item = (Option<usize>, &Diagnostics)> {
        self.0.iter().map(|(file, found)| (*file, found))
    }
}

impl From<Diagnostics> for FileDiagnostics {
    fn from(found: Diagnostics) -> Self {
        Self::of(None, found)
    }
}

/// Forgets the files, which suits a run that has only one.
impl From<FileDiagnostics> for Diagnostics {
    fn from(found: FileDiagnostics) -> Self {
        found.0.into_iter().flat_map(|(_, found)| found).collect()
    }
}

impl Display for FileDiagnostics {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|(_, found)| found.fmt(f))
    }
}

impl std::error::Error for FileDiagnostics {}

/// The result of each file, or else the errors of all that have any.
pub fn each_file<T: Send, E: Send + Into<Diagnostics>>(
    results: impl IndexedParallelIterator<Item = Result<T, E>>,
) -> Result<Vec<T>, FileDiagnostics> {
    let (mut values, mut errors) = (Vec::new(), Vec::new());
    for (file, result) in results.collect::<Vec<_>>().into_iter().enumerate() {
        match result {
            Ok(value) => values.push(value),
            Err(found) => errors.push((Some(file), found.into())),
        }
    }
    if errors.is_empty() { Ok(values) } else { Err(FileDiagnostics(errors)) }
}

/// The first file's target, if all lay records out alike. Each has its name, and the place that
/// states its target.
pub fn require_one_target<'t>(
    files: impl Iterator<Item = (&'t str, &'t Target, Span)>,
    options: &TargetOptions,
) -> Result<Target, FileDiagnostics> {
    let mut files = files.enumerate();
    let Some((_, (first_name, first, _))) = files.next() else {
        let default = Target::from_stated(None, None, options, Span::default());
        return default.map_err(|error| FileDiagnostics::of(None, error));
    };
    let differs = |it: &Target| {
        (it.arch, it.os) != (first.arch, first.os) || it.llvm.difference(&first.llvm).is_some()
    };
    let Some((file, (_, other, span))) = files.find(|(_, it)| differs(it.1)) else {
        return Ok(first.clone());
    };
    let [mut ours, mut theirs] =
        [other, first].map(|it| it.triple.as_deref().unwrap_or(it.data_layout()));
    if ours == theirs {
        (ours, theirs) = (other.data_layout(), first.data_layout());
    }
    let message = format!(
        "this file is for `{ours}` and {first_name} for `{theirs}`, but a report is for one target"
    );
    Err(FileDiagnostics::of(Some(file), Diagnostic::new(Code::Unsupported, span, message)))
}
