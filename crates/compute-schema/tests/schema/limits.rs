//! Files that are too large, too deep or not text.

use compute_schema::{Limits, Position, Schema, SchemaErrorKind};

use crate::{only_error, parse};

const MIB: usize = 1 << 20;

fn samplers(count: usize) -> String {
    let entry = |i| format!("- {{ name: s{i}, kind: sampler }}\n");
    format!("bindings:\n{}", (0..count).map(entry).collect::<String>())
}

#[test]
fn a_file_may_be_one_mebibyte() {
    let mut text = "bindings: [] #".to_owned();
    text += &"x".repeat(MIB - text.len());
    assert!(parse(&text).bindings.is_empty());
    assert_eq!(
        only_error(&(text + "x")).to_string(),
        "the file is 1048577 bytes long, and the limit is 1048576"
    );
}

#[test]
fn lists_may_have_256_entries() {
    assert_eq!(parse(&samplers(256)).bindings.len(), 256);
    let error = only_error(&samplers(300));
    assert_eq!(
        error.to_string(),
        "`bindings` has 300 entries, and the limit is 256"
    );
    assert_eq!(
        error.position,
        Position {
            line: 258,
            column: 3
        }
    );

    let params: String = (0..257).map(|i| format!("- name: p{i}\n")).collect();
    assert_eq!(
        only_error(&format!("bindings: []\nparams:\n{params}")).to_string(),
        "`params` has 257 entries, and the limit is 256"
    );
}

#[test]
fn a_host_sets_its_own_limits() {
    let mut limits = Limits::default();
    limits.max_bindings = 300;
    limits.max_params = 0;
    assert_eq!(
        Schema::parse_with(&samplers(300), &limits)
            .unwrap()
            .bindings
            .len(),
        300
    );
    let refusal = |limits: &Limits| {
        let errors = Schema::parse_with("bindings: []\nparams: [{ name: p }]", limits);
        errors.unwrap_err().to_string()
    };
    assert!(refusal(&limits).ends_with("the limit is 0"));
    limits.max_bytes = 10;
    assert!(refusal(&limits).ends_with("the limit is 10"));
}

#[test]
fn deep_nesting_is_refused_on_a_small_stack() {
    let alias_chain: String = (1..5000)
        .map(|i| format!("- &a{i} [*a{}]\n", i - 1))
        .collect();
    let texts = [
        "[".repeat(MIB),
        "{a: ".repeat(MIB / 4),
        "- ".repeat(MIB / 2),
        "? ".repeat(MIB / 2),
        (0..1000).map(|i| " ".repeat(i) + "a:\n").collect(),
        format!("- &a0 x\n{alias_chain}"),
    ];
    let check = move || {
        for text in texts {
            assert_eq!(only_error(&text).kind, SchemaErrorKind::TooDeep(32));
        }
    };
    let thread = std::thread::Builder::new().stack_size(256 << 10);
    thread.spawn(check).unwrap().join().unwrap();
}

#[test]
fn aliases_cannot_multiply_a_long_value() {
    let name = "x".repeat(MIB / 4);
    let text = format!("bindings: [&a {{ name: {name} }}{}]", ", *a".repeat(255));
    assert_eq!(
        only_error(&text).kind,
        SchemaErrorKind::AliasesTooLarge(MIB)
    );
}

#[test]
fn a_mistake_in_an_anchored_entry_is_reported_once() {
    let errors = Schema::parse("bindings: [&a { name: a, kind: x, y: z }, *a, *a]").unwrap_err();
    let columns: Vec<u32> = errors.iter().map(|error| error.position.column).collect();
    assert_eq!(columns, [23, 32, 35], "{errors}");
}

#[test]
fn a_huge_word_makes_a_short_message() {
    let word = "é".repeat(MIB / 4);
    for entry in [
        "name: 1WORD",
        "name: a, kind: WORD",
        "name: a, element: WORD",
        "name: a, array: WORD",
    ] {
        let error = only_error(&format!(
            "bindings: [{{ {} }}]",
            entry.replace("WORD", &word)
        ));
        assert!(error.to_string().len() < 500, "{entry}");
    }
}

#[test]
fn a_flood_of_errors_is_cut_off_and_counted() {
    let keys: String = (0..5000).map(|i| format!("k{i}: 1\n")).collect();
    let errors = Schema::parse(&format!("bindings: []\n{keys}")).unwrap_err();
    assert_eq!(errors.len(), 1001);
    assert_eq!(
        errors[1000].kind,
        SchemaErrorKind::MoreErrors { count: 4000 }
    );
    assert_eq!(errors[1000].position.line, 1002);
}

#[test]
fn a_nul_is_refused_where_it_stands() {
    let error = only_error("bindings:\r\n- name: a\r\n\0- name: b");
    assert_eq!(error.position, Position { line: 3, column: 1 });
    assert!(error.to_string().contains("NUL"), "{error}");
}
