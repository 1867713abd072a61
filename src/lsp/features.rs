//! Each feature: from the protocol's parameters to a question for the document, and back.

use std::path::Path;

use circlet::Span;
use circlet::ide::{self, CompletionKind};
use ls_types::*;

use super::file::File;

/// An editor that is sent more slows down, and nobody reads them.
const MOST_DIAGNOSTICS: usize = 500;

fn location(file: &File, span: Span) -> Location {
    Location::new(file.uri.clone(), file.range(span))
}

fn diagnostic(file: &File, found: &circlet::Diagnostic) -> Diagnostic {
    let label = Some(found.primary.text.clone()).filter(|it| !it.is_empty());
    let notes = found.notes.iter().map(|it| format!("note: {it}"));
    let lines = [found.message.clone()].into_iter().chain(label).chain(notes);
    let related = found.related.iter().map(|label| DiagnosticRelatedInformation {
        location: location(file, label.span),
        message: label.text.clone(),
    });
    Diagnostic {
        range: file.range(found.primary.span),
        severity: Some(if found.is_error() {
            DiagnosticSeverity::ERROR
        } else {
            DiagnosticSeverity::WARNING
        }),
        code: Some(NumberOrString::String(found.code.name().into())),
        source: Some("circlet".into()),
        message: lines
            .chain(found.help.iter().map(|it| format!("help: {it}")))
            .collect::<Vec<_>>()
            .join("\n"),
        related_information: Some(related.collect()),
        ..Diagnostic::default()
    }
}

pub fn diagnostics(file: &File) -> Vec<Diagnostic> {
    let (errors, warnings): (Vec<_>, Vec<_>) =
        file.document().diagnostics().partition(|it| it.is_error());
    errors.iter().chain(&warnings).take(MOST_DIAGNOSTICS).map(|it| diagnostic(file, it)).collect()
}

fn workspace_edit(file: &File, edits: impl IntoIterator<Item = ide::Edit>) -> WorkspaceEdit {
    let edits = edits.into_iter().map(|it| file.edit(it)).collect();
    WorkspaceEdit::new([(file.uri.clone(), edits)].into())
}

pub fn fixes(file: &File, params: CodeActionParams) -> Vec<CodeAction> {
    let lines = params.range.start.line..=params.range.end.line;
    let fix = |found: circlet::Diagnostic| {
        let range = file.range(found.primary.span);
        let is_near = range.start.line <= *lines.end() && *lines.start() <= range.end.line;
        let edit = is_near.then(|| file.document().fix(&found))??;
        let first_line = edit.text.lines().next().unwrap_or_default().trim();
        let title = match edit.span.start == edit.span.end || edit.text.contains('\n') {
            _ if edit.text.is_empty() => {
                format!("Remove `{}`", file.document().text()[edit.span.range()].trim())
            }
            true => format!("Insert `{first_line}`"),
            false => format!("Change to `{first_line}`"),
        };
        Some(CodeAction {
            title,
            kind: Some(CodeActionKind::QUICKFIX),
            diagnostics: Some(vec![diagnostic(file, &found)]),
            edit: Some(workspace_edit(file, [edit])),
            is_preferred: Some(true),
            ..CodeAction::default()
        })
    };
    file.document().diagnostics().filter_map(fix).collect()
}

/// The C line of a location. A relative path is looked for from the file's folder upwards.
fn origin(file: &File, offset: u32) -> Option<Location> {
    let frame = file.document().origin(offset)?;
    let own = file.uri.to_file_path().unwrap_or(Path::new("").into());
    let mut paths = own.ancestors().skip(1).chain([Path::new("")]).map(|it| it.join(&frame.file));
    let path = paths.find(|it| it.is_file())?.canonicalize().ok()?;
    let position = Position::new(frame.line.saturating_sub(1), frame.column.saturating_sub(1));
    Some(Location::new(Uri::from_file_path(path)?, Range::new(position, position)))
}

pub fn definition(file: &File, params: TextDocumentPositionParams) -> Option<Location> {
    let offset = file.offset(params.position);
    origin(file, offset).or_else(|| Some(location(file, file.document().definition(offset)?)))
}

pub fn references(file: &File, params: ReferenceParams) -> Vec<Location> {
    let (document, offset) = (file.document(), file.offset(params.text_document_position.position));
    let left_out = document.definition(offset).filter(|_| !params.context.include_declaration);
    let all = document.references(offset).into_iter().filter(|it| Some(*it) != left_out);
    all.map(|it| location(file, it)).collect()
}

pub fn highlights(file: &File, params: TextDocumentPositionParams) -> Vec<DocumentHighlight> {
    let all = file.document().references(file.offset(params.position)).into_iter();
    all.map(|it| DocumentHighlight { range: file.range(it), kind: None }).collect()
}

pub fn prepare_rename(file: &File, params: TextDocumentPositionParams) -> Option<Range> {
    Some(file.range(file.document().name_at(file.offset(params.position))?))
}

pub fn rename(file: &File, params: RenameParams) -> Result<WorkspaceEdit, String> {
    let offset = file.offset(params.text_document_position.position);
    Ok(workspace_edit(file, file.document().rename(offset, &params.new_name)?))
}

pub fn hover(file: &File, params: TextDocumentPositionParams) -> Option<Hover> {
    let hover = file.document().hover(file.offset(params.position))?;
    let contents =
        HoverContents::Markup(MarkupContent { kind: MarkupKind::Markdown, value: hover.markdown });
    Some(Hover { contents, range: Some(file.range(hover.span)) })
}

pub fn hints(file: &File, params: InlayHintParams) -> Vec<InlayHint> {
    let hint = |it: ide::Hint| InlayHint {
        position: file.position(it.at),
        label: it.text.into(),
        kind: None,
        text_edits: None,
        tooltip: None,
        padding_left: Some(true),
        padding_right: None,
        data: None,
    };
    file.document().hints(file.span(params.range)).into_iter().map(hint).collect()
}

pub fn completions(file: &File, params: TextDocumentPositionParams) -> Vec<CompletionItem> {
    let (typed, all) = file.document().completions(file.offset(params.position));
    let range = file.range(typed);
    let item = |(order, it): (usize, ide::Completion)| CompletionItem {
        kind: Some(match it.kind {
            CompletionKind::Op => CompletionItemKind::OPERATOR,
            CompletionKind::Value => CompletionItemKind::VARIABLE,
            CompletionKind::Symbol => CompletionItemKind::FUNCTION,
            CompletionKind::Alias | CompletionKind::Record => CompletionItemKind::STRUCT,
            CompletionKind::Member => CompletionItemKind::FIELD,
            CompletionKind::Block => CompletionItemKind::REFERENCE,
            _ => CompletionItemKind::KEYWORD,
        }),
        detail: Some(it.detail).filter(|it| !it.is_empty()),
        documentation: (!it.description.is_empty())
            .then(|| Documentation::String(it.description.into())),
        sort_text: Some(format!("{order:07}")),
        text_edit: Some(CompletionTextEdit::Edit(TextEdit::new(range, it.text.clone()))),
        label: it.text,
        ..CompletionItem::default()
    };
    all.into_iter().enumerate().map(item).collect()
}

pub fn symbols(file: &File, _: DocumentSymbolParams) -> Vec<DocumentSymbol> {
    #[expect(deprecated, reason = "the field has to be given")]
    let symbol = |it: ide::Symbol| DocumentSymbol {
        kind: match it.kind {
            ide::SymbolKind::Record => SymbolKind::STRUCT,
            ide::SymbolKind::Function => SymbolKind::FUNCTION,
            _ => SymbolKind::VARIABLE,
        },
        range: file.range(it.span),
        selection_range: file.range(it.name_span),
        name: it.name,
        detail: None,
        tags: None,
        deprecated: None,
        children: None,
    };
    file.document().symbols().into_iter().map(symbol).collect()
}

/// The line of a closing brace stays, since the next region may open on it.
pub fn folds(file: &File, _: FoldingRangeParams) -> Vec<FoldingRange> {
    let fold = |span: Span| {
        let text = file.document().text()[..span.end as usize].trim_end();
        let last = file.position(text.len() as u32).line.checked_sub(text.ends_with('}').into())?;
        let start_line = file.position(span.start).line;
        (last > start_line).then(|| FoldingRange {
            start_line,
            end_line: last,
            ..FoldingRange::default()
        })
    };
    file.document().folds().into_iter().filter_map(fold).collect()
}

/// One edit, of only the stretch that differs.
pub fn format(file: &File, _: DocumentFormattingParams) -> Vec<TextEdit> {
    let (old, mut new) = (file.document().text(), file.document().formatted());
    if old.contains("\r\n") {
        new = new.replace("\r\n", "\n").replace('\n', "\r\n");
    }
    let (old_lines, new_lines) = (old.split_inclusive('\n'), new.split_inclusive('\n'));
    let start: usize =
        old_lines.zip(new_lines).take_while(|(a, b)| a == b).map(|it| it.0.len()).sum();
    let [old_rest, new_rest] = [old, &new].map(|it| it[start..].split_inclusive('\n').rev());
    let same_end: usize =
        old_rest.zip(new_rest).take_while(|(a, b)| a == b).map(|it| it.0.len()).sum();
    let span = Span { start: start as u32, end: (old.len() - same_end) as u32 };
    let edit = TextEdit::new(file.range(span), new[start..new.len() - same_end].into());
    Vec::from_iter((old != new).then_some(edit))
}
