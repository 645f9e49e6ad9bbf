//! The protocol's life cycle, and the way from each message to its handler.

use std::fmt::Display;
use std::io::{self, BufRead, Write};
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::mpsc;
use std::thread;

use compute_assets::FileStore;
use gen_lsp_types::{
    DidChangeTextDocumentParams, DidChangeWorkspaceFoldersParams, DidCloseTextDocumentParams,
    DidOpenTextDocumentParams, TextDocumentContentChangeEvent as Change,
    TextDocumentPositionParams,
};
use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value, from_value, json};

use crate::checker;
use crate::document::{Document, Role};
use crate::markup::Format;
use crate::queries::{self, Query};
use crate::text::{Encoding, Text};
use crate::transport::{self, Output};
use crate::uri::path_of;
use crate::workspace::{RootsError, Workspace};

/// Why [`serve`] ended badly.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ServeError {
    /// The input failed.
    #[error("cannot read from the editor: {0}")]
    Read(#[from] io::Error),
    /// The editor sent `exit` with no `shutdown` before it. The protocol asks for exit code 1 then.
    #[error("the editor sent `exit` without `shutdown`")]
    NoShutdown,
}

/// Serves one editor, until it sends `exit` or the input ends. No other message ends the server.
///
/// `open_store` is given the path of a shader's folder or `.shader` file, or the folder of an include
/// that no shader uses. It returns a store with that path's asset roots, narrowed to the path by
/// [`FileStore::only_under`]. Its error becomes a diagnostic.
///
/// # Errors
///
/// The input fails, or the editor leaves without `shutdown`.
pub fn serve<E: Display>(
    mut input: impl BufRead,
    output: impl Write + Send,
    open_store: impl Fn(&Path) -> Result<FileStore, E> + Sync,
) -> Result<(), ServeError> {
    let open_store = |path: &Path| open_store(path).map_err(|error| RootsError(error.to_string()));
    run(
        &mut input,
        &Output::new(output),
        Workspace::new(&open_store),
    )
}

fn run(
    input: &mut dyn BufRead,
    output: &Output<'_>,
    workspace: Workspace<'_>,
) -> Result<(), ServeError> {
    let mut server = Server {
        workspace,
        stage: Stage::Starting,
        hover_format: Format::Plain,
        completion_format: Format::Plain,
    };
    thread::scope(|scope| {
        let (edits, received) = mpsc::channel();
        scope.spawn(move || checker::run(&received, output));
        while let Some(message) = transport::read(input)? {
            match message {
                Ok(Message::Request(request)) => output.send(server.respond(request)),
                Ok(Message::Notification(it)) if it.method == "exit" => {
                    return (server.stage == Stage::ShutDown)
                        .then_some(())
                        .ok_or(ServeError::NoShutdown);
                }
                Ok(Message::Notification(notification)) => {
                    let method = notification.method.clone();
                    match guarded(|| server.take(notification)) {
                        Ok(()) => drop(edits.send(server.workspace.clone())),
                        Err(Refusal::UnknownMethod) => {}
                        Err(refusal) => tracing::warn!("{method} is ignored: {refusal}"),
                    }
                }
                Ok(Message::Response(_)) => {}
                Err(malformed) => output.refuse(&malformed),
            }
        }
        Ok(())
    })
}

/// Why a message was not acted on.
#[derive(Debug, thiserror::Error)]
enum Refusal {
    #[error("the server has no such method")]
    UnknownMethod,
    #[error("the params do not fit: {0}")]
    Params(#[from] serde_json::Error),
    #[error("`initialize` must come first")]
    NotStarted,
    #[error("`initialize` comes once, and only `exit` comes after `shutdown`")]
    OutOfOrder,
    #[error("the server failed on this message")]
    Crashed,
}

impl Refusal {
    fn code(&self) -> ErrorCode {
        match self {
            Self::UnknownMethod => ErrorCode::MethodNotFound,
            Self::Params(_) => ErrorCode::InvalidParams,
            Self::NotStarted => ErrorCode::ServerNotInitialized,
            Self::OutOfOrder => ErrorCode::InvalidRequest,
            Self::Crashed => ErrorCode::InternalError,
        }
    }
}

fn guarded<T>(handle: impl FnOnce() -> Result<T, Refusal>) -> Result<T, Refusal> {
    panic::catch_unwind(AssertUnwindSafe(handle)).unwrap_or(Err(Refusal::Crashed))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Starting,
    Running,
    ShutDown,
}

struct Server<'a> {
    workspace: Workspace<'a>,
    stage: Stage,
    hover_format: Format,
    completion_format: Format,
}

impl Server<'_> {
    fn respond(&mut self, Request { id, method, params }: Request) -> Response {
        match guarded(|| self.answer(&method, params)) {
            Ok(result) => Response::new_ok(id, result),
            Err(refusal) => Response::new_err(id, refusal.code() as i32, refusal.to_string()),
        }
    }

    fn answer(&mut self, method: &str, params: Value) -> Result<Value, Refusal> {
        Ok(match (self.stage, method) {
            (Stage::Starting, "initialize") => self.initialize(&params),
            (Stage::Starting, _) => return Err(Refusal::NotStarted),
            (Stage::ShutDown, _) | (_, "initialize") => return Err(Refusal::OutOfOrder),
            (_, "shutdown") => {
                self.stage = Stage::ShutDown;
                Value::Null
            }
            (_, "textDocument/completion") => {
                json!(
                    self.query(params)?
                        .map(|it| queries::complete(&it, self.completion_format))
                )
            }
            (_, "textDocument/hover") => {
                json!(
                    self.query(params)?
                        .and_then(|it| queries::hover(&it, self.hover_format))
                )
            }
            (_, "textDocument/definition") => {
                json!(self.query(params)?.and_then(|it| queries::definition(&it)))
            }
            _ => return Err(Refusal::UnknownMethod),
        })
    }

    /// Reads only the capabilities that matter, so that an odd one elsewhere cannot stop the start.
    fn initialize(&mut self, params: &Value) -> Value {
        let lists = |path: &str, wanted: &str| {
            let list = params["capabilities"]
                .pointer(path)
                .and_then(Value::as_array);
            list.is_some_and(|list| list.iter().any(|it| it == wanted))
        };
        let format = |path| match lists(path, "markdown") {
            true => Format::Markdown,
            false => Format::Plain,
        };
        self.hover_format = format("/textDocument/hover/contentFormat");
        self.completion_format =
            format("/textDocument/completion/completionItem/documentationFormat");
        let (encoding, encoding_name) = match lists("/general/positionEncodings", "utf-8") {
            true => (Encoding::Utf8, "utf-8"),
            false => (Encoding::Utf16, "utf-16"),
        };
        self.workspace.documents.encoding = encoding;
        let uris = match params["workspaceFolders"].as_array() {
            Some(folders) => folders.iter().map(|folder| &folder["uri"]).collect(),
            None => vec![&params["rootUri"]],
        };
        self.workspace.folders = uris
            .iter()
            .filter_map(|uri| path_of(uri.as_str()?))
            .collect();
        self.stage = Stage::Running;
        json!({
            "serverInfo": { "name": "compute", "version": env!("CARGO_PKG_VERSION") },
            "capabilities": {
                "positionEncoding": encoding_name,
                "textDocumentSync": { "openClose": true, "change": 1, "save": true },
                "completionProvider": { "triggerCharacters": [".", "@", "<", "\"", "/"] },
                "hoverProvider": true,
                "definitionProvider": true,
                "workspace": { "workspaceFolders": { "supported": true, "changeNotifications": true } },
            },
        })
    }

    /// `None` for a document that is not open, or is none of ours.
    fn query(&self, params: Value) -> Result<Option<Query<'_>>, Refusal> {
        let is_triggered = params["context"]["triggerCharacter"].is_string();
        let params: TextDocumentPositionParams = from_value(params)?;
        let documents = &self.workspace.documents.by_path;
        let document = path_of(&params.text_document.uri.0).and_then(|path| documents.get(&path));
        Ok(document
            .filter(|it| it.role != Role::Other)
            .and_then(|document| {
                Some(Query {
                    document,
                    cursor: document.text.cursor(params.position),
                    scope: self.workspace.scope_of(document)?,
                    is_triggered,
                })
            }))
    }

    fn take(&mut self, Notification { method, params }: Notification) -> Result<(), Refusal> {
        match (self.stage, method.as_str()) {
            (Stage::Starting, _) => return Err(Refusal::NotStarted),
            (Stage::ShutDown, _) => return Err(Refusal::OutOfOrder),
            (_, "textDocument/didOpen") => self.open(from_value(params)?),
            (_, "textDocument/didChange") => self.change(from_value(params)?),
            (_, "textDocument/didClose") => self.close(&from_value(params)?),
            (_, "workspace/didChangeWorkspaceFolders") => self.change_folders(&from_value(params)?),
            // The checker reads the disk again.
            (_, "textDocument/didSave" | "workspace/didChangeWatchedFiles") => {}
            _ => return Err(Refusal::UnknownMethod),
        }
        Ok(())
    }

    fn open(&mut self, params: DidOpenTextDocumentParams) {
        let item = params.text_document;
        if let Some(path) = path_of(&item.uri.0) {
            let text = Text {
                raw: item.text.into(),
                encoding: self.workspace.documents.encoding,
            };
            let language = item.language_id.to_string();
            let document = Document::new(&path, item.uri, &language, item.version, text);
            self.workspace.open(path, document);
        }
    }

    fn change(&mut self, params: DidChangeTextDocumentParams) {
        let path = path_of(&params.text_document.text_document_identifier.uri.0);
        let Some(document) = path.and_then(|it| self.workspace.documents.by_path.get_mut(&it))
        else {
            return;
        };
        document.version = params.text_document.version;
        let text = &mut document.text;
        for change in params.content_changes {
            text.raw = match change {
                Change::TextDocumentContentChangeWholeDocument(whole) => whole.text.into(),
                Change::TextDocumentContentChangePartial(part) => {
                    let start = text.offset(part.range.start);
                    let end = text.offset(part.range.end).max(start);
                    [&text.raw[..start], &part.text, &text.raw[end..]]
                        .concat()
                        .into()
                }
            };
        }
    }

    fn close(&mut self, params: &DidCloseTextDocumentParams) {
        if let Some(path) = path_of(&params.text_document.uri.0) {
            self.workspace.close(&path);
        }
    }

    fn change_folders(&mut self, params: &DidChangeWorkspaceFoldersParams) {
        let [added, removed] = [&params.event.added, &params.event.removed]
            .map(|folders| Vec::from_iter(folders.iter().filter_map(|it| path_of(&it.uri.0))));
        self.workspace
            .folders
            .retain(|folder| !removed.contains(folder));
        self.workspace.folders.extend(added);
    }
}
