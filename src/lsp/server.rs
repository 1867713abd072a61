//! The server's loop: it keeps the open files, hands requests to their features, and publishes
//! diagnostics whenever the editor pauses.

use std::io::{self, BufRead, Write};
use std::sync::mpsc;

use ls_types::notification::{self as notes, Notification as _};
use ls_types::request::{self as requests, Request as _};
use ls_types::{InitializeParams, PositionEncodingKind, Uri};
use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::features;
use super::file::{File, Options};
use super::lines::Encoding;
use super::wire;

type Answer = Result<Value, (ErrorCode, String)>;

struct Server {
    options: Options,
    /// `None` until the editor has sent `initialize`.
    encoding: Option<Encoding>,
    is_shut_down: bool,
    files: FxHashMap<String, File>,
}

/// Serves one editor until it says `exit` or goes away. Says whether it asked for a shutdown first.
pub fn serve(
    mut input: impl BufRead + Send + 'static,
    mut output: impl Write,
    options: Options,
) -> io::Result<bool> {
    let (sender, incoming) = mpsc::channel();
    std::thread::spawn(move || {
        std::iter::from_fn(|| wire::read(&mut input).ok()?).try_for_each(|it| sender.send(it)).ok()
    });
    let mut server =
        Server { options, encoding: None, is_shut_down: false, files: FxHashMap::default() };
    loop {
        // Changes that have queued up are checked once, and not once each.
        let waiting = incoming.try_recv().ok();
        if waiting.is_none() {
            server.publish(&mut output)?;
        }
        match waiting.or_else(|| incoming.recv().ok()) {
            None => return Ok(server.is_shut_down),
            Some(Err(error)) => wire::write_error(&mut output, error)?,
            Some(Ok(Message::Notification(it))) if it.method == notes::Exit::METHOD => {
                return Ok(server.is_shut_down);
            }
            Some(Ok(Message::Notification(it))) => server
                .take_note(it)
                .into_iter()
                .try_for_each(|it| Message::from(it).write(&mut output))?,
            Some(Ok(Message::Request(Request { id, method, params }))) => {
                server.publish(&mut output)?;
                let response = match server.answer(&method, params) {
                    Ok(result) => Response::new_ok(id, result),
                    Err((code, message)) => Response::new_err(id, code as i32, message),
                };
                Message::from(response).write(&mut output)?;
            }
            Some(Ok(Message::Response(_))) => {}
        }
    }
}

fn parameters<P: serde::de::DeserializeOwned>(params: Value) -> Result<P, (ErrorCode, String)> {
    serde_json::from_value(params)
        .map_err(|why| (ErrorCode::InvalidParams, format!("invalid parameters: {why}")))
}

fn diagnostics(uri: &Uri, version: Option<i32>, all: Vec<ls_types::Diagnostic>) -> Notification {
    let params = ls_types::PublishDiagnosticsParams::new(uri.clone(), all, version);
    Notification::new(notes::PublishDiagnostics::METHOD.into(), params)
}

impl Server {
    fn publish(&mut self, output: &mut impl Write) -> io::Result<()> {
        for file in self.files.values_mut() {
            if std::mem::take(&mut file.is_unpublished) {
                Message::from(diagnostics(
                    &file.uri,
                    Some(file.version),
                    features::diagnostics(file),
                ))
                .write(output)?;
            }
        }
        Ok(())
    }

    /// A notification has no answer, so a malformed one is logged.
    fn take_note(&mut self, note: Notification) -> Option<Notification> {
        self.try_note(&note.method, note.params).unwrap_or_else(|(_, why)| {
            let message = format!("`{}` is ignored: {why}", note.method);
            Some(Notification::new(
                notes::LogMessage::METHOD.into(),
                json!({"type": 1, "message": message}),
            ))
        })
    }

    fn try_note(
        &mut self,
        method: &str,
        params: Value,
    ) -> Result<Option<Notification>, (ErrorCode, String)> {
        let Some(encoding) = self.encoding else { return Ok(None) };
        match method {
            notes::DidOpenTextDocument::METHOD => {
                let it = parameters::<ls_types::DidOpenTextDocumentParams>(params)?.text_document;
                let file = File::new(it.uri, it.version, it.text, encoding, self.options.clone());
                self.files.insert(file.uri.as_str().into(), file);
            }
            notes::DidChangeTextDocument::METHOD => {
                let params: ls_types::DidChangeTextDocumentParams = parameters(params)?;
                let file =
                    self.files.get_mut(params.text_document.uri.as_str()).ok_or_else(not_open)?;
                file.version = params.text_document.version;
                params.content_changes.into_iter().for_each(|change| file.change(change));
            }
            notes::DidCloseTextDocument::METHOD => {
                let uri =
                    parameters::<ls_types::DidCloseTextDocumentParams>(params)?.text_document.uri;
                return Ok(self
                    .files
                    .remove(uri.as_str())
                    .map(|_| diagnostics(&uri, None, Vec::new())));
            }
            _ => {}
        }
        Ok(None)
    }

    fn answer(&mut self, method: &str, params: Value) -> Answer {
        let refuse = |code, why: &str| Err((code, why.to_owned()));
        match (method, self.encoding) {
            _ if self.is_shut_down => {
                refuse(ErrorCode::InvalidRequest, "the server has been shut down")
            }
            (requests::Initialize::METHOD, None) => Ok(self.initialize(parameters(params)?)),
            (requests::Initialize::METHOD, _) => {
                refuse(ErrorCode::InvalidRequest, "the server is initialized already")
            }
            (_, None) => refuse(ErrorCode::ServerNotInitialized, "`initialize` must come first"),
            (requests::Shutdown::METHOD, _) => {
                self.is_shut_down = true;
                Ok(Value::Null)
            }
            (requests::GotoDefinition::METHOD, _) => self.ask(params, features::definition),
            (requests::References::METHOD, _) => self.ask(params, features::references),
            (requests::DocumentHighlightRequest::METHOD, _) => {
                self.ask(params, features::highlights)
            }
            (requests::PrepareRenameRequest::METHOD, _) => {
                self.ask(params, features::prepare_rename)
            }
            (requests::Rename::METHOD, _) => self.try_ask(params, features::rename),
            (requests::HoverRequest::METHOD, _) => self.ask(params, features::hover),
            (requests::InlayHintRequest::METHOD, _) => self.ask(params, features::hints),
            (requests::Completion::METHOD, _) => self.ask(params, features::completions),
            (requests::CodeActionRequest::METHOD, _) => self.ask(params, features::fixes),
            (requests::DocumentSymbolRequest::METHOD, _) => self.ask(params, features::symbols),
            (requests::FoldingRangeRequest::METHOD, _) => self.ask(params, features::folds),
            (requests::Formatting::METHOD, _) => self.ask(params, features::format),
            _ => refuse(ErrorCode::MethodNotFound, &format!("circlet does not answer `{method}`")),
        }
    }

    fn ask<P: serde::de::DeserializeOwned, R: serde::Serialize>(
        &self,
        params: Value,
        feature: fn(&File, P) -> R,
    ) -> Answer {
        self.try_ask(params, |file, params| Ok(feature(file, params)))
    }

    fn try_ask<P: serde::de::DeserializeOwned, R: serde::Serialize>(
        &self,
        params: Value,
        feature: impl Fn(&File, P) -> Result<R, String>,
    ) -> Answer {
        let file = params["textDocument"]["uri"].as_str().and_then(|uri| self.files.get(uri));
        let params = parameters(params)?;
        let result = feature(file.ok_or_else(not_open)?, params);
        result.map(|it| json!(it)).map_err(|why| (ErrorCode::RequestFailed, why))
    }

    fn initialize(&mut self, params: InitializeParams) -> Value {
        let offered = params.capabilities.general.and_then(|it| it.position_encodings);
        let (encoding, name) =
            match offered.is_some_and(|it| it.contains(&PositionEncodingKind::UTF8)) {
                true => (Encoding::Utf8, PositionEncodingKind::UTF8),
                false => (Encoding::Utf16, PositionEncodingKind::UTF16),
            };
        self.encoding = Some(encoding);
        json!({
            "serverInfo": {"name": "circlet", "version": env!("CARGO_PKG_VERSION")},
            "capabilities": {
                "positionEncoding": name,
                "textDocumentSync": {"openClose": true, "change": ls_types::TextDocumentSyncKind::INCREMENTAL},
                "definitionProvider": true,
                "referencesProvider": true,
                "documentHighlightProvider": true,
                "renameProvider": {"prepareProvider": true},
                "hoverProvider": true,
                "inlayHintProvider": true,
                "completionProvider": {"triggerCharacters": ["%", "^", "@", "!", "#", "[", ".", "\""]},
                "codeActionProvider": {"codeActionKinds": [ls_types::CodeActionKind::QUICKFIX]},
                "documentSymbolProvider": true,
                "foldingRangeProvider": true,
                "documentFormattingProvider": true,
            },
        })
    }
}

fn not_open() -> (ErrorCode, String) {
    (ErrorCode::InvalidParams, "the document is not open".into())
}
