//! Damaged copies of the fixtures: each compiles or gets a readable error in an author's file.

use compute_wgsl::{Diagnostic, Limits, Profile, StructError};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use crate::support::{Folder, complete_fixtures, fixtures, translate};

const INSERTS: &str = "( ) [ ] { } < > ; , . : = + - * & ! @ # \" /* */ // \n \0 é \u{2028} \
    \u{1b} 0 1u -1 1.5 1e99 4294967295u true let var const fn struct alias override return if \
    else loop enable array array<f32> array() vec3f() mat2x2f() bool atomic<u32> params data \
    main .x [0] [9] () @group(0) @compute #include";

/// Words, and every other character by itself.
fn pieces(text: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    let mut rest = text;
    while !rest.is_empty() {
        let word = rest
            .find(|c: char| !c.is_alphanumeric() && c != '_')
            .unwrap_or(rest.len());
        let (piece, after) = rest.split_at(word.max(rest.ceil_char_boundary(1)));
        pieces.push(piece);
        rest = after;
    }
    pieces
}

fn mutate(text: &str, (kind, place, choice): (u8, Index, Index)) -> String {
    let mut pieces = pieces(text);
    pieces.push("");
    let at = place.index(pieces.len());
    let insert = *choice.get(&INSERTS.split(' ').collect::<Vec<_>>());
    let words: Vec<usize> = (0..pieces.len())
        .filter(|&n| pieces[n].starts_with(char::is_alphanumeric))
        .collect();
    match kind {
        0 => pieces[at] = "",
        1 => pieces.insert(at, insert),
        2 => pieces.truncate(at),
        // Exchanging words mostly keeps the grammar, and so reaches the validator.
        3..=5 if !words.is_empty() => pieces[*place.get(&words)] = insert,
        _ if !words.is_empty() => pieces[*place.get(&words)] = pieces[*choice.get(&words)],
        _ => {}
    }
    pieces.concat()
}

fn check(folder: &Folder, error: &Diagnostic) -> Result<(), TestCaseError> {
    let line = folder
        .0
        .get(&*error.file)
        .and_then(|text| text.split('\n').nth(error.line as usize - 1));
    prop_assert!(
        line.is_some_and(|line| error.column as usize <= line.chars().count() + 1),
        "outside the file: {error}"
    );
    prop_assert!(
        !error
            .to_string()
            .contains(|c: char| c.is_control() && c != '\n'),
        "{error:?}"
    );
    for sentence in error.notes.iter().chain([&error.message]) {
        // Between backticks stands the author's own text.
        let prose: String = sentence.split('`').step_by(2).collect();
        for jargon in [
            "crashed", "internal", "Handle", "naga::", "kind:", "Scalar(", "width:",
        ] {
            prop_assert!(!prose.contains(jargon), "{error}");
        }
        let has_handle = prose
            .split(" [")
            .skip(1)
            .any(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
        prop_assert!(!has_handle, "{error}");
    }
    Ok(())
}

/// Checks the errors that `errors_of` finds in damaged copies of the seeds.
fn damage(seeds: &[Folder], errors_of: impl Fn(&Folder) -> Vec<Diagnostic>) {
    let edits = prop::collection::vec((0..9u8, any::<Index>(), any::<Index>()), 1..3);
    let config = Config {
        cases: 1500,
        failure_persistence: None,
        ..Config::default()
    };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let outcome = runner.run(
        &(any::<Index>(), any::<Index>(), edits),
        |(seed, file, edits)| {
            let mut folder = seed.get(seeds).clone();
            let mut files: Vec<_> = folder
                .0
                .iter_mut()
                .filter(|(path, _)| path.ends_with(".wgsl"))
                .collect();
            let chosen = file.index(files.len());
            let text = &mut *files[chosen].1;
            *text = edits
                .into_iter()
                .fold(text.clone(), |text, edit| mutate(&text, edit));
            errors_of(&folder)
                .iter()
                .try_for_each(|error| check(&folder, error))
        },
    );
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}

#[test]
fn a_damaged_shader_compiles_or_is_explained() {
    let seeds: Vec<Folder> = fixtures("valid")
        .into_values()
        .chain(fixtures("invalid").into_values())
        .collect();
    damage(&seeds, |folder| {
        let compiled = folder.compile().inspect(translate);
        let mut errors: Vec<Diagnostic> = compiled.err().into_iter().flatten().collect();
        if let Ok(shader) = folder.shader(&Limits::default())
            && let Err(StructError::Parse(more)) = shader.struct_layout("Body")
        {
            errors.extend(more);
        }
        errors
    });
}

#[test]
fn damaged_complete_wgsl_compiles_or_is_explained() {
    let seeds: Vec<Folder> = complete_fixtures("webgpu")
        .into_values()
        .chain(complete_fixtures("webgpu/invalid").into_values())
        .collect();
    damage(&seeds, |folder| {
        let compiled = folder
            .complete(None)
            .and_then(|shader| shader.compile(&Profile::portable()));
        compiled
            .inspect(translate)
            .err()
            .into_iter()
            .flatten()
            .collect()
    });
}
