//! An editor's side of the protocol, over a project in a temporary folder.

use std::collections::HashMap;
use std::fs;
use std::io::{self, BufRead, BufReader, PipeWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use compute_assets::{FileStore, Roots, write_missing_sidecars};
use compute_lsp::{ServeError, serve};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

pub(crate) const SHADER: &str = "a.computeShader/shader.wgsl";
pub(crate) const YAML: &str = "a.computeShader/bindings.yaml";

/// Only a test that would hang waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

pub(crate) struct Client {
    _folder: tempfile::TempDir,
    pub(crate) root: PathBuf,
    input: PipeWriter,
    messages: Receiver<Value>,
    server: JoinHandle<Result<(), ServeError>>,
    counter: i32,
    texts: HashMap<String, String>,
    /// The params of the latest `publishDiagnostics` for each path from the root.
    published: HashMap<String, Value>,
}

/// An entry point around some statements, which are on its third line.
pub(crate) fn kernel(statements: &str) -> String {
    format!("@compute @workgroup_size(1)\nfn main() {{\n{statements}\n}}\n")
}

impl Client {
    /// A server that has not been initialized. Each shader folder gets a README and sidecars.
    pub(crate) fn connect(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::Builder::new()
            .prefix("my é 100%25 #")
            .tempdir()
            .unwrap();
        let root = Roots::plain(&folder.path().canonicalize().unwrap());
        let (server_input, input) = io::pipe().unwrap();
        let (output, server_output) = io::pipe().unwrap();
        let roots = [root.clone()];
        let open = move |path: &Path| FileStore::open(&roots)?.only_under([path]);
        let (sender, messages) = mpsc::channel();
        thread::spawn(move || {
            let mut output = BufReader::new(output);
            while read(&mut output).is_some_and(|message| sender.send(message).is_ok()) {}
        });
        let client = Self {
            _folder: folder,
            root,
            input,
            messages,
            server: thread::spawn(|| serve(BufReader::new(server_input), server_output, open)),
            counter: 0,
            texts: HashMap::new(),
            published: HashMap::new(),
        };
        for (path, text) in files {
            client.write(path, text);
            if let Some(folder) = path.strip_suffix("/shader.wgsl") {
                client.write(&format!("{folder}/README.md"), "A shader under test.");
            }
        }
        write_missing_sidecars(&FileStore::open([&client.root]).unwrap());
        client
    }

    pub(crate) fn start(files: &[(&str, &str)]) -> Self {
        let mut client = Self::connect(files);
        client
            .initialize(json!({ "textDocument": { "hover": { "contentFormat": ["markdown"] } } }));
        client
    }

    pub(crate) fn initialize(&mut self, capabilities: Value) -> Value {
        let params = json!({ "rootUri": self.uri(""), "capabilities": capabilities });
        self.request("initialize", params)["result"].take()
    }

    pub(crate) fn write(&self, path: &str, text: &str) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// The URI of a path from the root, with more escaped than the server would.
    pub(crate) fn uri(&self, path: &str) -> String {
        let path = self.root.join(path).to_str().unwrap().replace('\\', "/");
        let parts = path.trim_start_matches('/').split('/');
        let parts = parts.map(|part| utf8_percent_encode(part, NON_ALPHANUMERIC).to_string());
        format!("file:///{}", Vec::from_iter(parts).join("/"))
    }

    fn path(&self, uri: &Value) -> String {
        let decode = |uri| {
            percent_encoding::percent_decode_str(uri)
                .decode_utf8()
                .unwrap()
        };
        let root = self.uri("");
        let path = decode(uri.as_str().unwrap());
        path.strip_prefix(&*decode(&root)).unwrap().to_owned()
    }

    pub(crate) fn send_bytes(&mut self, bytes: &[u8]) {
        self.input.write_all(bytes).unwrap();
    }

    pub(crate) fn send(&mut self, body: impl AsRef<[u8]>) {
        let header = format!("Content-Length: {}\r\n\r\n", body.as_ref().len());
        self.send_bytes(&[header.as_bytes(), body.as_ref()].concat());
    }

    pub(crate) fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({ "jsonrpc": "2.0", "method": method, "params": params }).to_string());
    }

    /// The whole response.
    pub(crate) fn request(&mut self, method: &str, params: Value) -> Value {
        self.counter += 1;
        let id = self.counter;
        self.send(
            json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }).to_string(),
        );
        let response = self.response();
        assert_eq!(response["id"], id, "{response}");
        response
    }

    pub(crate) fn response(&mut self) -> Value {
        std::iter::repeat_with(|| self.receive())
            .flatten()
            .next()
            .unwrap()
    }

    /// The next message, unless it has diagnostics. Those are kept.
    fn receive(&mut self) -> Option<Value> {
        let Ok(mut message) = self.messages.recv_timeout(PATIENCE) else {
            let latest = Vec::from_iter(self.published.keys().map(|it| (it, self.diagnostics(it))));
            panic!("the server is silent, after {latest:?}");
        };
        if message["method"] != "textDocument/publishDiagnostics" {
            return Some(message);
        }
        self.published.insert(
            self.path(&message["params"]["uri"]),
            message["params"].take(),
        );
        None
    }

    /// Opens a file with the text that it has on disk.
    pub(crate) fn open(&mut self, path: &str) {
        self.edit(path, &fs::read_to_string(self.root.join(path)).unwrap());
    }

    /// Gives a file unsaved text, and waits until that has been checked.
    pub(crate) fn edit(&mut self, path: &str, text: &str) {
        self.type_in(path, text);
        let version = self.counter;
        while self
            .published
            .get(path)
            .is_none_or(|it| it["version"] != version)
        {
            assert_eq!(self.receive(), None);
        }
    }

    /// Gives a file unsaved text.
    pub(crate) fn type_in(&mut self, path: &str, text: &str) {
        self.counter += 1;
        let mut document = json!({ "uri": self.uri(path), "version": self.counter });
        if self.texts.insert(path.into(), text.into()).is_some() {
            let params = json!({ "textDocument": document, "contentChanges": [{ "text": text }] });
            return self.notify("textDocument/didChange", params);
        }
        document["languageId"] = path.rsplit('.').next().into();
        document["text"] = text.into();
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }

    pub(crate) fn close(&mut self, path: &str) {
        self.texts.remove(path);
        self.notify(
            "textDocument/didClose",
            json!({ "textDocument": { "uri": self.uri(path) } }),
        );
    }

    /// A file's latest diagnostics, each as `line:start-end severity: message`, counted from 0.
    pub(crate) fn diagnostics(&self, path: &str) -> Vec<String> {
        let list = self
            .published
            .get(path)
            .and_then(|it| it["diagnostics"].as_array());
        let spell = |it: &Value| {
            let severity =
                ["", "error", "warning", "note"][it["severity"].as_u64().unwrap() as usize];
            format!(
                "{} {severity}: {}",
                range(&it["range"]),
                it["message"].as_str().unwrap()
            )
        };
        list.into_iter().flatten().map(spell).collect()
    }

    /// Waits until a file's diagnostics are as many as `starts`, and begin so.
    pub(crate) fn expect(&mut self, path: &str, starts: &[&str]) {
        let fits = |found: Vec<String>| {
            found.len() == starts.len()
                && found
                    .iter()
                    .zip(starts)
                    .all(|(it, start)| it.starts_with(start))
        };
        while !fits(self.diagnostics(path)) {
            assert_eq!(self.receive(), None);
        }
    }

    pub(crate) fn ask_at(
        &mut self,
        method: &str,
        path: &str,
        line: usize,
        character: usize,
    ) -> Value {
        let position = json!({ "line": line, "character": character });
        let params = json!({ "textDocument": { "uri": self.uri(path) }, "position": position });
        let mut response = self.request(&format!("textDocument/{method}"), params);
        assert!(
            response.get("result").is_some(),
            "{response} in {:?}",
            self.texts.get(path)
        );
        response["result"].take()
    }

    /// Types `marked` without its `‸`, and asks about the place of that mark.
    pub(crate) fn ask(&mut self, method: &str, path: &str, marked: &str) -> Value {
        let (before, after) = marked.split_once('‸').unwrap();
        self.type_in(path, &[before, after].concat());
        let character = before.rsplit('\n').next().unwrap().encode_utf16().count();
        self.ask_at(method, path, before.matches('\n').count(), character)
    }

    pub(crate) fn labels(&mut self, path: &str, marked: &str) -> Vec<String> {
        let items = self.ask("completion", path, marked);
        let label = |item: &Value| item["label"].as_str().unwrap().to_owned();
        items.as_array().unwrap().iter().map(label).collect()
    }

    pub(crate) fn hover(&mut self, path: &str, marked: &str) -> String {
        let hover = self.ask("hover", path, marked);
        hover["contents"]["value"]
            .as_str()
            .unwrap_or_default()
            .to_owned()
    }

    /// The definition as `path line:start-end`, or nothing.
    pub(crate) fn definition(&mut self, path: &str, marked: &str) -> String {
        match self.ask("definition", path, marked) {
            Value::Null => String::new(),
            found => format!("{} {}", self.path(&found["uri"]), range(&found["range"])),
        }
    }

    /// Closes the server's input, and gives how it ended.
    pub(crate) fn finish(self) -> Result<(), ServeError> {
        drop(self.input);
        self.server.join().unwrap()
    }
}

pub(crate) fn range(range: &Value) -> String {
    let (start, end) = (&range["start"], &range["end"]);
    assert_eq!(start["line"], end["line"]);
    format!(
        "{}:{}-{}",
        start["line"], start["character"], end["character"]
    )
}

fn read(output: &mut BufReader<impl Read>) -> Option<Value> {
    let mut header = String::new();
    output.read_line(&mut header).ok()?;
    output.read_line(&mut header).ok()?;
    let length = header
        .strip_prefix("Content-Length: ")?
        .trim()
        .parse()
        .unwrap();
    let mut body = vec![0; length];
    output.read_exact(&mut body).ok()?;
    Some(serde_json::from_slice(&body).unwrap())
}
