//! The form for scripts: one object on each line.

use serde::Serialize;

use crate::support::diag::{Diagnostic, Label, Position, Source, Span};

#[derive(Serialize)]
struct Message<'a> {
    severity: &'a str,
    code: &'a str,
    category: &'a str,
    message: &'a str,
    file: &'a str,
    #[serde(flatten)]
    position: Option<Position>,
    labels: Vec<Place<'a>>,
    notes: &'a [String],
    help: Option<&'a str>,
}

#[derive(Serialize)]
struct Place<'a> {
    primary: bool,
    text: &'a str,
    #[serde(flatten)]
    position: Position,
    end_line: usize,
    end_column: usize,
    offset: u32,
    length: usize,
}

#[derive(Serialize)]
struct Remark<'a> {
    severity: &'a str,
    message: &'a str,
}

pub(super) fn render(source: &Source, diagnostic: &Diagnostic) -> String {
    let primary = Some(&diagnostic.primary).filter(|label| label.span != Span::default());
    let related = diagnostic.related.iter().map(|label| place(source, label, false));
    line(&Message {
        severity: diagnostic.severity().name(),
        code: diagnostic.code.name(),
        category: diagnostic.code.category().name(),
        message: &diagnostic.message,
        file: source.name,
        position: primary.map(|label| source.position(label.span.start)),
        labels: primary
            .map(|label| place(source, label, true))
            .into_iter()
            .chain(related)
            .collect(),
        notes: &diagnostic.notes,
        help: diagnostic.help.as_deref(),
    })
}

pub(super) fn remark(severity: &str, message: &str) -> String {
    line(&Remark { severity, message })
}

fn place<'a>(source: &Source, label: &'a Label, primary: bool) -> Place<'a> {
    let end = source.position(label.span.end);
    Place {
        primary,
        text: &label.text,
        position: source.position(label.span.start),
        end_line: end.line,
        end_column: end.column,
        offset: label.span.start,
        length: label.span.range().len(),
    }
}

fn line(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("every key is a string") + "\n"
}
