//! The language server, through its protocol: from an edit to its diagnostics, and a completion.

use std::fmt::Write as _;
use std::io::{self, BufReader, PipeReader, PipeWriter};
use std::path::Path;
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use compute::FileStore;
use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use crate::bench::{Bench, timed};
use crate::report::Row;

const BINDINGS: &str = "bindings: [{ name: data }]\nparams: [{ name: gain }]\n";
/// Each takes ten lines.
const FUNCTIONS: usize = 49;

pub(super) fn measure(bench: &Bench) -> Result<Vec<Row>> {
    let root = tempfile::tempdir()?;
    let folder = root.path().join("long.computeShader");
    fs::create_dir(&folder)?;
    fs::write(folder.join("bindings.yaml"), BINDINGS)?;
    fs::write(folder.join("README.md"), "A long shader.")?;
    let (server_input, input) = io::pipe()?;
    let (output, server_output) = io::pipe()?;
    let roots = [root.path().to_owned()];
    let open = move |path: &Path| FileStore::open(&roots)?.only_under([path]);
    thread::spawn(|| compute::lsp::serve(BufReader::new(server_input), server_output, open));

    let path = folder
        .join("shader.wgsl")
        .to_string_lossy()
        .replace('\\', "/");
    let mut editor = Editor {
        input,
        output: BufReader::new(output),
        uri: format!("file:///{}", path.trim_start_matches('/')),
        version: 0,
    };
    editor.request("initialize", json!({ "capabilities": {} }))?;
    let document = json!({ "uri": editor.uri, "languageId": "wgsl", "version": 0, "text": "" });
    editor.errors_after("textDocument/didOpen", json!({ "textDocument": document }))?;

    let mut rows = Vec::new();
    for (case, name, errors) in [("with a mistake", "dat", 1), ("with none", "data", 0)] {
        let mut edit = || {
            editor.version += 1;
            let document = json!({ "uri": editor.uri, "version": editor.version });
            let changes = [json!({ "text": shader(name, editor.version) })];
            let params = json!({ "textDocument": document, "contentChanges": changes });
            timed(|| {
                let found = editor.errors_after("textDocument/didChange", params)?;
                ensure!(
                    found == errors,
                    "the shader has {found} errors, not {errors}"
                );
                Ok(())
            })
        };
        let [micros] = bench.medians([&mut edit])?;
        let case = format!("from an edit of 500 lines to their diagnostics, {case}");
        rows.push(Row::new(case, micros / 1e3, "ms").at_most(50.0));
    }
    let mut complete = || {
        let position = json!({ "line": 498, "character": 4 });
        let params = json!({ "textDocument": { "uri": editor.uri }, "position": position });
        timed(|| {
            let items = editor.request("textDocument/completion", params)?;
            ensure!(
                items[0]["label"] == "x",
                "the first completion is {}",
                items[0]
            );
            Ok(())
        })
    };
    let [micros] = bench.medians([&mut complete])?;
    rows.push(Row::new(
        "a completion in those 500 lines",
        micros / 1e3,
        "ms",
    ));
    Ok(rows)
}

/// A shader of 500 lines, whose last statement stores into `name`.
fn shader(name: &str, version: i32) -> String {
    let mut text = "#include <random>\n\nfn step0(x: f32) -> f32 { return x; }\n\n".to_owned();
    for number in 1..=FUNCTIONS {
        let previous = number - 1;
        let _ = write!(
            text,
            "fn step{number}(x: f32) -> f32 {{
    var state = random_seed(u32(x), {number}u);
    var sum = vec3f(step{previous}(x), params.gain, 1.0);
    for (var i = 0u; i < data_len(); i++) {{
        let v = normalize(sum + vec3f(data_get(i), random_f32(&state), 0.5));
        if v.x > 0.25 {{ sum += cross(v, sum.zxy) * params.gain; }}
        sum = clamp(mix(sum, v, 0.5), vec3f(-1.0), vec3f(1.0));
    }}
    return dot(sum, sum);
}}
"
        );
    }
    text + &format!(
        "
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {{
    let x = step{FUNCTIONS}({version}.0);
    {name}[id.x] = x;
}}
"
    )
}

struct Editor {
    input: PipeWriter,
    output: BufReader<PipeReader>,
    uri: String,
    version: i32,
}

impl Editor {
    fn exchange(&mut self, message: impl Into<Message>) -> Result<Value> {
        message.into().write(&mut self.input)?;
        let answer = Message::read(&mut self.output)?.context("the server has ended")?;
        Ok(serde_json::to_value(answer)?)
    }

    fn request(&mut self, method: &str, params: Value) -> Result<Value> {
        Ok(self.exchange(Request::new(0.into(), method.into(), params))?["result"].take())
    }

    /// The number of errors in the diagnostics that a notification brings.
    fn errors_after(&mut self, method: &str, params: Value) -> Result<usize> {
        let answer = self.exchange(Notification::new(method.into(), params))?;
        ensure!(
            answer["params"]["version"] == self.version,
            "unexpected {answer}"
        );
        let list = answer["params"]["diagnostics"]
            .as_array()
            .into_iter()
            .flatten();
        Ok(list
            .filter(|diagnostic| diagnostic["severity"] == 1)
            .count())
    }
}
