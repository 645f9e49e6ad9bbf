//! How errors print and serialize.

use compute_schema::Position;
use compute_wgsl::{
    Body, Compiled, Diagnostic, Diagnostics, Generated, Shader, SourceFile, StructError,
};

use crate::support::{DATA, compile, only_error, program};

fn at(text: &str, line: u32, column: u32) -> Diagnostic {
    Diagnostic::new(
        &SourceFile::new("a.wgsl", text),
        Position { line, column },
        "wrong",
    )
}

#[test]
fn the_caret_stands_under_the_word_past_tabs_and_wide_characters() {
    assert_eq!(
        at("\n\t/* 光 */ word + 1\n", 2, 10)
            .with_note("try this")
            .to_string(),
        "a.wgsl:2:10: error: wrong\n 2 |     /* 光 */ word + 1\n   |              ^^^^\n   = try this"
    );
}

#[test]
fn columns_count_characters() {
    let error = only_error(compile(DATA, &program("", "let größe = nothing;")));
    assert_eq!((error.line, error.column, error.length), (3, 13, 7));
}

#[test]
fn a_long_line_is_cut_to_a_window_around_the_error() {
    let padding = "- ".repeat(50_000);
    let shown = at(&format!("{padding}word {padding}"), 1, 100_001).to_string();
    let lines: Vec<&str> = shown.lines().collect();
    assert!(
        lines[1].starts_with(" 1 | ...") && lines[1].ends_with("...") && lines[1].len() < 140,
        "{shown}"
    );
    assert_eq!(lines[1].find("word"), lines[2].find("^^^^"));
}

#[test]
fn a_message_quotes_only_so_much_of_the_source() {
    let error = only_error(compile(
        DATA,
        &program("", &format!("let x = 1{};", "0".repeat(100_000))),
    ));
    assert!(error.to_string().len() < 1000, "{error}");
}

#[test]
fn control_characters_are_spelled_out_everywhere() {
    let file = SourceFile::new("a\u{1b}[2J.wgsl", "/* \u{1b}[31m\u{202e} */ word");
    let error = Diagnostic::new(
        &file,
        Position {
            line: 1,
            column: 14,
        },
        "bell\u{7}\nline",
    )
    .with_note("\u{9b}");
    assert_eq!(
        error.to_string().lines().collect::<Vec<_>>(),
        [
            r"a\u{1b}[2J.wgsl:1:14: error: bell\u{7}\nline",
            r" 1 | /* \u{1b}[31m\u{202e} */ word",
            r"   |                          ^^^^",
            r"   = \u{9b}",
        ]
    );
}

#[test]
fn a_position_outside_the_file_still_prints() {
    assert_eq!(
        at("x", 7, 9).to_string(),
        "a.wgsl:7:9: error: wrong\n 7 |\n   | ^"
    );
}

#[test]
fn a_list_serializes_for_editors() {
    let mut errors = Diagnostics::from(at("let word", 1, 5).with_note("fix"));
    errors.extend([Diagnostic::whole_file(
        &SourceFile::new("README.md", ""),
        "missing",
    )]);
    assert_eq!(
        serde_json::to_value(&errors).unwrap(),
        serde_json::json!([
            {
                "file": "a.wgsl", "line": 1, "column": 5, "length": 4, "message": "wrong", "notes": ["fix"],
                "excerpt": { "text": "let word", "column": 1, "truncated": false },
            },
            {
                "file": "README.md", "line": 1, "column": 1, "length": 1, "message": "missing", "notes": [],
                "excerpt": null,
            },
        ])
    );
}

#[test]
fn the_errors_of_both_files_come_together() {
    let errors = Shader::from_text(
        "bindings: [{ name: a, knd: buffer }]",
        "@group(0) var s: sampler;",
    )
    .unwrap_err();
    let files: Vec<&str> = errors.iter().map(|error| &*error.file).collect();
    assert_eq!(files, ["bindings.yaml", "shader.wgsl"]);
}

#[test]
fn a_flood_of_errors_is_capped() {
    let errors = Shader::from_text(DATA, &"#define\n".repeat(10_000)).unwrap_err();
    assert_eq!(errors.len(), 50);
}

const _: () = {
    const fn crosses_threads<T: Send + Sync>() {}
    crosses_threads::<(Body, Shader, Generated, Compiled, Diagnostics, StructError)>();
};
