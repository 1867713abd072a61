//! The form for people. miette draws each labelled line; they are set in one frame, however far
//! apart they are in the file.

use std::collections::BTreeMap;
use std::fmt;

use miette::{
    GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteError, MietteSpanContents,
    SourceCode, SourceSpan, SpanContents,
};
use owo_colors::Style;
use textwrap::core::display_width;
use textwrap::{Options, WordSeparator, WordSplitter};

use super::prose::{place, prose};
use super::window::{LEADER, Mark, Window};
use crate::support::diag::{Diagnostic, Source, Span};

/// The columns for source lines when the output has no width of its own.
const DEFAULT_WIDTH: usize = 140;
const NARROWEST: usize = 40;
const WIDEST: usize = 400;

/// More labels than this would bury the message.
const MOST_LABELS: usize = 12;

pub(super) fn render(mut page: Page, source: &Source, diagnostic: &Diagnostic) -> String {
    let severity = diagnostic.severity().name();
    page.heading(severity, &format!("{severity}[{}]", diagnostic.code.name()), &diagnostic.message);
    page.frame(source, diagnostic);
    for note in &diagnostic.notes {
        page.footnote("note", note);
    }
    if let Some(help) = &diagnostic.help {
        page.footnote("help", help);
    }
    page.text + "\n"
}

pub(super) fn remark(mut page: Page, level: &str, message: &str) -> String {
    page.heading(level, level, message);
    page.text
}

pub(super) struct Page {
    text: String,
    color: bool,
    width: Option<usize>,
}

impl Page {
    pub(super) fn new(color: bool, width: Option<usize>) -> Self {
        let width = width.map(|width| width.clamp(NARROWEST, WIDEST));
        Self { text: String::new(), color, width }
    }

    fn style(&self, role: &str) -> Style {
        let plain = Style::new();
        match role {
            _ if !self.color => plain,
            "error" => plain.bright_red().bold(),
            "warning" => plain.yellow().bold(),
            "note" => plain.green().bold(),
            "help" => plain.cyan().bold(),
            "related" => plain.bright_blue(),
            _ => plain.bold(),
        }
    }

    fn line(&mut self, line: impl fmt::Display) {
        self.text += line.to_string().trim_end();
        self.text.push('\n');
    }

    /// Breaks `text` at spaces, given how many columns are taken on its first and its later lines.
    fn wrap(&self, text: &str, first: usize, later: usize) -> Vec<String> {
        let Some(width) = self.width else { return vec![text.to_owned()] };
        let taken = " ".repeat(first - later);
        let options = Options::new(width.saturating_sub(later).max(NARROWEST / 4))
            .initial_indent(&taken)
            .word_separator(WordSeparator::AsciiSpace)
            .word_splitter(WordSplitter::NoHyphenation);
        let mut lines: Vec<_> =
            textwrap::wrap(text, options).into_iter().map(String::from).collect();
        lines[0] = lines[0].strip_prefix(&taken).unwrap_or_default().to_owned();
        lines
    }

    fn heading(&mut self, level: &str, title: &str, message: &str) {
        let mut lead = format!("{}:", self.style(level).style(title));
        for line in self.wrap(&prose(message), title.len() + 2, 2) {
            self.line(format_args!("{lead} {}", self.style("message").style(line)));
            lead = " ".to_owned();
        }
    }

    fn footnote(&mut self, kind: &str, text: &str) {
        let indent = kind.len() + 4;
        let mut lead = format!("  {}: ", self.style(kind).style(kind));
        for paragraph in text.lines() {
            for line in self.wrap(&prose(paragraph), indent, indent) {
                self.line(format_args!("{lead}{line}"));
                lead = " ".repeat(indent);
            }
        }
    }

    fn frame(&mut self, source: &Source, diagnostic: &Diagnostic) {
        let lines = marks_by_line(source, diagnostic);
        let place = place(source, diagnostic.primary.span);
        let Some(last) = lines.keys().last() else {
            return self.line(format_args!("  in {place}"));
        };
        let digits = last.to_string().len();
        let margin = " ".repeat(digits + 2);
        self.line(format_args!("{margin}╭─[{}]", self.style("related").style(place)));
        let mut previous = None;
        for (number, marks) in lines {
            if previous.replace(number).is_some_and(|previous| previous + 1 < number) {
                self.line(format_args!("{margin}┆"));
            }
            let gutter = digits + 4;
            let room = self.width.unwrap_or(DEFAULT_WIDTH) - gutter;
            let window = Window::new(&source.text[source.line(number)], marks, room);
            let padding = " ".repeat(digits - number.to_string().len());
            let drawing = self.draw(&window, number, gutter, diagnostic.severity().name());
            // Without miette's own heading and the top and bottom of its frame.
            let mut rows: Vec<String> = drawing.lines().skip(2).map(String::from).collect();
            rows.pop();
            if let Some(underlines) = rows.get_mut(1) {
                *underlines = embolden(underlines, &window);
            }
            for row in rows {
                self.line(format_args!("{padding}{row}"));
            }
        }
        self.line(format_args!("{margin}╰────"));
    }

    fn draw(&self, window: &Window, number: usize, gutter: usize, severity: &str) -> String {
        let label = |mark: &Mark| {
            let taken = gutter + window.anchor(mark) + LEADER;
            let text =
                (!mark.text.is_empty()).then(|| self.wrap(&mark.text, taken, taken).join("\n"));
            LabeledSpan::new_with_span(text, mark.bytes.clone())
        };
        let labels = window.marks.iter().map(label).collect();
        let mut theme = GraphicalTheme::unicode_nocolor();
        theme.styles.highlights = (window.marks.iter())
            .map(|mark| self.style(if mark.primary { severity } else { "related" }))
            .collect();
        let mut drawing = String::new();
        GraphicalReportHandler::new_themed(theme)
            .render_report(&mut drawing, &Excerpt { text: &window.text, number, labels })
            .expect("writing to a string cannot fail");
        drawing
    }
}

/// Thickens the primary label's part of a row of underlines, so that it stands out without colour.
fn embolden(underlines: &str, window: &Window) -> String {
    let columns = |mark: &Mark| display_width(&window.text[mark.bytes.clone()]).max(1);
    let mut is_primary =
        window.marks.iter().flat_map(|it| std::iter::repeat_n(it.primary, columns(it)));
    let thicken = |stroke| match stroke {
        '─' if is_primary.next() == Some(true) => '━',
        '┬' if is_primary.next() == Some(true) => '┯',
        other => other,
    };
    underlines.chars().map(thicken).collect()
}

/// The labels of a diagnostic, each on the first line of its span.
fn marks_by_line(source: &Source, diagnostic: &Diagnostic) -> BTreeMap<usize, Vec<Mark>> {
    let mut lines: BTreeMap<usize, Vec<Mark>> = BTreeMap::new();
    let labels = std::iter::once(&diagnostic.primary).chain(&diagnostic.related);
    for (index, label) in labels.take(MOST_LABELS).enumerate() {
        if label.span == Span::default() {
            continue;
        }
        let number = source.line_at(label.span.start);
        let line = source.line(number);
        let within = |offset| source.boundary(offset).clamp(line.start, line.end) - line.start;
        lines.entry(number).or_default().push(Mark {
            bytes: within(label.span.start)..within(label.span.end.max(label.span.start)),
            text: prose(&label.text),
            primary: index == 0,
        });
    }
    lines
}

/// One line and its labels, as miette takes them.
#[derive(Debug)]
struct Excerpt<'a> {
    text: &'a str,
    number: usize,
    labels: Vec<LabeledSpan>,
}

impl fmt::Display for Excerpt<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}", self.number)
    }
}

impl std::error::Error for Excerpt<'_> {}

impl miette::Diagnostic for Excerpt<'_> {
    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(self)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(self.labels.iter().cloned()))
    }
}

impl SourceCode for Excerpt<'_> {
    fn read_span<'a>(
        &'a self,
        _: &SourceSpan,
        _: usize,
        _: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let whole = (0..self.text.len()).into();
        Ok(Box::new(MietteSpanContents::new(self.text.as_bytes(), whole, self.number - 1, 0, 1)))
    }
}
