//! Compares diagnostics with the `expected-error` comments of a test file, in MLIR's notation.

use std::sync::LazyLock;

use regex_lite::{Captures, Regex};
use rustc_hash::FxHashMap;

use super::{Code, Diagnostic, Diagnostics, Result, Source, Span};

static DESIGNATOR: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"expected-(error|warning|note|remark)(-re)? *(?:@([^ {]*))? *\{\{(.*)\}\}\s*$";
    Regex::new(pattern).expect("the pattern is valid")
});

/// MLIR puts the op's name before an op's error. circlet shows the op instead.
static OP_PREFIX: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^'[\w.]+' op ").expect("the pattern is valid"));

struct Expectation<'s> {
    kind: &'s str,
    /// `None` stands for any line.
    line: Option<usize>,
    fragment: &'s str,
    /// What an `-re` fragment compiles to.
    pattern: Option<Regex>,
    span: Span,
    met: bool,
}

/// What is wrong with the diagnostics `found` in `text`, given its `expected-error`,
/// `expected-warning` and `expected-note` comments: each expectation that is not met, and each
/// error or warning that is not expected. A note is a label or a note of a diagnostic, and need not
/// be expected.
pub fn match_expectations(text: &str, found: &[Diagnostic]) -> Diagnostics {
    let source = Source::new("", text);
    let (mut expectations, mut problems) = (Vec::new(), Vec::new());
    for expectation in read_expectations(&source) {
        match expectation {
            Ok(expectation) => expectations.push(expectation),
            Err(problem) => problems.push(problem),
        }
    }
    let mut by_line: FxHashMap<Option<usize>, Vec<usize>> = FxHashMap::default();
    for (index, expectation) in expectations.iter().enumerate() {
        by_line.entry(expectation.line).or_default().push(index);
    }
    let mut meet = |kind: &str, span: Span, message: &str| {
        let lines = [Some(source.line_at(span.start)), None];
        let candidates = lines.iter().filter_map(|line| by_line.get(line)).flatten();
        let best = candidates
            .filter(|&&index| expectations[index].accepts(kind, message))
            .min_by_key(|&&index| expectations[index].met);
        best.map(|&index| expectations[index].met = true).is_some()
    };
    for diagnostic in found {
        let (kind, span) = (diagnostic.severity().name(), diagnostic.primary.span);
        if !meet(kind, span, &diagnostic.message) {
            let mut surplus = diagnostic.clone();
            surplus.0.message = format!("unexpected {kind}: {}", diagnostic.message);
            surplus.0.code = Code::Expectation;
            problems.push(surplus);
        }
        for label in &diagnostic.related {
            meet("note", label.span, &label.text);
        }
        for note in diagnostic.notes.iter().chain(&diagnostic.help) {
            meet("note", span, note);
        }
    }
    problems.extend(expectations.iter().filter(|it| !it.met).map(Expectation::missing));
    problems.into_iter().collect()
}

impl Expectation<'_> {
    fn accepts(&self, kind: &str, message: &str) -> bool {
        let bare = OP_PREFIX.find(self.fragment).map_or(0, |prefix| prefix.end());
        self.kind == kind
            && match &self.pattern {
                Some(pattern) => pattern.is_match(message),
                None => message.contains(&self.fragment[bare..]),
            }
    }

    fn missing(&self) -> Diagnostic {
        let Self { kind, fragment, .. } = self;
        let message = format!("expected {kind} \"{fragment}\" was not produced");
        Diagnostic::new(Code::Expectation, self.span, message)
    }
}

fn read_expectations<'s>(source: &Source<'s>) -> Vec<Result<Expectation<'s>>> {
    let mut designators: Vec<(usize, Captures<'s>)> = Vec::new();
    let mut last_line = 0;
    for at in memchr::memmem::find_iter(source.text.as_bytes(), "expected-") {
        let line = source.line_at(at as u32);
        if line != std::mem::replace(&mut last_line, line) {
            let captures = DESIGNATOR.captures(&source.text[source.line(line)]);
            designators.extend(captures.map(|captures| (line, captures)));
        }
    }
    // `@above` and `@below` look past the run of designator lines that they stand in.
    (designators.chunk_by(|upper, lower| upper.0 + 1 == lower.0))
        .flat_map(|run| {
            let around = (run[0].0 - 1, run[run.len() - 1].0 + 1);
            run.iter()
                .map(move |(line, captures)| read_expectation(source, *line, around, captures))
        })
        .collect()
}

fn read_expectation<'s>(
    source: &Source<'s>,
    own_line: usize,
    (above, below): (usize, usize),
    captures: &Captures<'s>,
) -> Result<Expectation<'s>> {
    let part = |index| captures.get(index).map(|it| it.as_str());
    let end = source.line(own_line).end;
    let span = Span::new(end - captures[0].len(), end);
    let malformed = |message: String| Diagnostic::new(Code::Expectation, span, message);
    let line = match part(3) {
        None => Some(own_line),
        Some("above") => Some(above),
        Some("below") => Some(below),
        Some("unknown") => None,
        Some(offset) => match offset.parse() {
            Ok(lines) if offset.starts_with(['+', '-']) => {
                Some(own_line.saturating_add_signed(lines))
            }
            _ => {
                return Err(malformed(format!(
                    "expected `@+N`, `@-N`, `@above`, `@below` or `@unknown`, found `@{offset}`"
                )));
            }
        },
    };
    let (kind, fragment) = (part(1).unwrap_or_default(), part(4).unwrap_or_default());
    let pattern = part(2).map(|_| compile(fragment)).transpose().map_err(malformed)?;
    Ok(Expectation { kind, line, fragment, pattern, span, met: false })
}

/// Literal text with regular expressions between `{{` and `}}`.
fn compile(fragment: &str) -> Result<Regex, String> {
    let mut pattern = String::new();
    let mut rest = &*OP_PREFIX.replace(fragment, "");
    while let Some((literal, tail)) = rest.split_once("{{") {
        let inner;
        (inner, rest) =
            tail.split_once("}}").ok_or("this regular expression has no closing `}}`")?;
        pattern += &format!("{}(?:{inner})", regex_lite::escape(literal));
    }
    Regex::new(&(pattern + &regex_lite::escape(rest)))
        .map_err(|error| format!("invalid regular expression: {error}"))
}
