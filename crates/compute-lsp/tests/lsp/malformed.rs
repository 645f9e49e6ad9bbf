//! Nothing but `exit` and the end of its input ends the server.

use compute_lsp::ServeError;
use serde_json::{Value, json};

use crate::client::{Client, SHADER, YAML, kernel};

const BINDINGS: &str = "# é\nbindings:\n  - { name: data, element: B }\n  - name: t\n    kind: texture2d\n\
                        params:\n- { name: gain, range: [0, 1] }\nspecialize: [{ name: T, options: [f32, u32] }]\n";

fn project() -> Client {
    Client::start(&[(SHADER, &kernel("")), (YAML, BINDINGS)])
}

fn assert_alive(client: &mut Client) {
    assert_eq!(client.labels(SHADER, "fn f() { params.‸"), ["gain"]);
}

#[test]
fn what_is_no_message_is_refused_and_the_next_one_is_served() {
    let mut client = project();
    let deep = "[".repeat(100_000);
    for (body, id, code) in [
        (&b"{\"id\": 1, "[..], json!(null), -32700),
        (b"", json!(null), -32700),
        (b"\xff\xfe", json!(null), -32700),
        (deep.as_bytes(), json!(null), -32700),
        (b"[]", json!(null), -32600),
        (b"{\"id\": 7, \"method\": 3}", json!(7), -32600),
        (
            b"{\"id\": 1.5, \"method\": \"shutdown\"}",
            json!(1.5),
            -32600,
        ),
    ] {
        client.send(body);
        let response = client.response();
        assert_eq!(
            (&response["id"], &response["error"]["code"]),
            (&id, &json!(code))
        );
        assert_alive(&mut client);
    }
    for frame in [
        "Content-Type: text\r\n\r\n{}",
        "Content-Length: many\r\n\r\n{}",
        "Content-Length: 99999999999999999\r\n\r\n{}",
        "Content-Length: 3\r\n\r\n{\"longer\": \"than it says\"}",
    ] {
        client.send_bytes(frame.as_bytes());
        assert_eq!(client.response()["error"]["code"], -32700, "{frame}");
        assert_alive(&mut client);
    }
    client.send_bytes(b"Content-Length: 50\r\n\r\n{");
    client.finish().unwrap();
}

#[test]
fn wrong_methods_params_documents_and_positions_are_answered() {
    let mut client = project();
    client.open(SHADER);
    assert_eq!(
        client.request("no/such", json!({}))["error"]["code"],
        -32601
    );
    let uri = client.uri(SHADER);
    let at = |uri: &str, line: Value| json!({ "textDocument": { "uri": uri }, "position": { "line": line, "character": u32::MAX } });
    for method in ["completion", "hover", "definition"].map(|it| format!("textDocument/{it}")) {
        for params in [
            json!(null),
            json!([1]),
            json!({ "position": 3 }),
            at(&uri, json!(-1)),
        ] {
            assert_eq!(client.request(&method, params)["error"]["code"], -32602);
        }
        for unknown in [&client.uri("closed.wgsl"), "untitled:1", "%"] {
            assert_eq!(
                client.request(&method, at(unknown, json!(0))).get("result"),
                Some(&Value::Null)
            );
        }
        for line in [0, 99, u32::MAX] {
            assert!(
                client
                    .request(&method, at(&uri, json!(line)))
                    .get("result")
                    .is_some()
            );
        }
    }
    for method in
        ["didOpen", "didChange", "didClose", "didNothing"].map(|it| format!("textDocument/{it}"))
    {
        client.notify(&method, json!(5));
        for uri in ["untitled:1", &client.uri("closed%00.wgsl")] {
            let document = json!({ "uri": uri, "version": 1, "languageId": "text", "text": "" });
            client.notify(
                &method,
                json!({ "textDocument": document, "contentChanges": [] }),
            );
        }
    }
    client.send(r#"{"id": "unasked", "result": null}"#);
    assert_alive(&mut client);
}

#[test]
fn the_life_cycle_is_the_protocols() {
    let mut client = Client::connect(&[]);
    assert_eq!(
        client.request("shutdown", json!(null))["error"]["code"],
        -32002
    );
    assert!(client.request("initialize", json!(7))["result"].is_object());
    assert_eq!(
        client.request("initialize", json!({}))["error"]["code"],
        -32600
    );
    assert_eq!(
        client.request("shutdown", json!(null)).get("result"),
        Some(&Value::Null)
    );
    assert_eq!(
        client.request("textDocument/hover", json!({}))["error"]["code"],
        -32600
    );
    client.notify("exit", json!(null));
    client.finish().unwrap();

    let mut client = project();
    client.notify("exit", json!(null));
    assert!(matches!(client.finish(), Err(ServeError::NoShutdown)));
}

/// A panic would be answered with an error, which `ask` does not accept.
#[test]
fn text_that_is_cut_anywhere_is_answered() {
    let wgsl = "enable f16;\n#include <random>\n#include \"é.wgsl\"\n/* 😀 */ struct B { @size(8) a: array<vec2<f32>, 2> }\n\
                alias P = ptr<function, B>;\n@compute @workgroup_size(1) fn main() {\n\
                for (var i = 0; i < 2; i++) { let b = (data[i]).a[0].x * params.gain; zero_print(\"é\", b); } }";
    let seeds = std::env::var("COMPUTE_LSP_CUTS").map_or(60, |cuts| cuts.parse().unwrap());
    for (path, text) in [(SHADER, wgsl), (YAML, BINDINGS)] {
        let mut client = project();
        let characters = Vec::from_iter(text.chars());
        for seed in 0..seeds {
            let mut random = fastrand::Rng::with_seed(seed);
            let from = random.usize(..characters.len());
            let mut cut = characters.clone();
            cut.drain(from..random.usize(from..=characters.len()));
            cut.insert(
                if seed % 2 == 0 {
                    from
                } else {
                    random.usize(..=cut.len())
                },
                '‸',
            );
            for method in ["completion", "hover", "definition"] {
                client.ask(method, path, &String::from_iter(&cut));
            }
        }
    }
}
