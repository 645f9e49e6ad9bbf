//! Positions count what the editor counts.

use serde_json::json;

use crate::client::{Client, SHADER, YAML, range};

#[test]
fn positions_are_right_under_each_encoding_line_ending_and_mark() {
    for encoding in ["utf-16", "utf-8"] {
        for (mark, end) in [("", "\n"), ("\u{feff}", "\r\n"), ("", "\r")] {
            let units = |text: &str| match encoding {
                "utf-8" => text.len(),
                _ => text.encode_utf16().count(),
            };
            // The range of a word, as `client::range` spells it.
            let span = |number: usize, line: &str, word: &str| {
                let start = units(&line[..line.rfind(word).unwrap()]);
                format!("{number}:{start}-{}", start + units(word))
            };
            let entry = "bindings: [{ name: größe }, { name: 𠀀b }]";
            let first = format!("{mark}/* é😀 */ fn f() {{ 𠀀b[0] = 1.0; }}");
            let last = "@compute @workgroup_size(1) fn main() { /* 😀日 */ größe[0] = fehlä; }";
            let yaml = format!("{mark}{entry}{end}");
            let mut client = Client::connect(&[(SHADER, ""), (YAML, &yaml)]);
            let answer =
                client.initialize(json!({ "general": { "positionEncodings": [encoding] } }));
            assert_eq!(answer["capabilities"]["positionEncoding"], encoding);

            client.edit(SHADER, &format!("{first}{end}{end}{last}{end}"));
            client.expect(SHADER, &[&span(2, last, "fehlä")]);
            let inside = units(&first[..first.find("b[").unwrap()]);
            let hover = client.ask_at("hover", SHADER, 0, inside);
            assert_eq!(range(&hover["range"]), span(0, &first, "𠀀b"));
            let typed = units(&last[..last.find("ße").unwrap()]);
            let items = client.ask_at("completion", SHADER, 2, typed);
            assert_eq!(range(&items[0]["textEdit"]["range"]), span(2, last, "grö"));

            // An editor drops the mark of a file that it opens, unless it sends it.
            let found = client.ask_at("definition", SHADER, 0, inside);
            assert_eq!(range(&found["range"]), span(0, entry, "𠀀b"));
            client.open(YAML);
            let found = client.ask_at("definition", SHADER, 0, inside);
            assert_eq!(range(&found["range"]), span(0, &yaml, "𠀀b"));
            assert_eq!(found["uri"], client.uri(YAML));
        }
    }
}

#[test]
fn a_change_to_a_range_is_applied() {
    let mut client = Client::start(&[(SHADER, ""), (YAML, "bindings: []")]);
    client.edit(
        SHADER,
        "@compute @workgroup_size(1)\r\nfn main() { /*😀*/ let a = 1; }",
    );
    let at = |character| json!({ "line": 1, "character": character });
    let change = json!({ "range": { "start": at(27), "end": at(28) }, "text": "nope" });
    let document = json!({ "uri": client.uri(SHADER), "version": 99 });
    client.notify(
        "textDocument/didChange",
        json!({ "textDocument": document, "contentChanges": [change] }),
    );
    client.expect(SHADER, &["1:27-31 error: unknown identifier `nope`"]);
}

#[cfg(unix)]
#[test]
fn a_file_opened_through_a_link_is_the_same_file() {
    let text = "#include \"lib/a.wgsl\"\n@compute @workgroup_size(1) fn main() {}";
    let mut client = Client::start(&[(SHADER, text), (YAML, "bindings: []"), ("lib/a.wgsl", "")]);
    std::os::unix::fs::symlink("lib", client.root.join("link")).unwrap();
    client.edit("link/a.wgsl", "const A = nope;");
    client.expect("link/a.wgsl", &["0:10-14 error"]);
}
