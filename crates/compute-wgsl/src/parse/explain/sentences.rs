//! naga's own sentences, in the style of ours.

use compute_schema::text::truncate;

/// The most characters of one of naga's sentences, which can quote any amount of text.
const LONGEST_SENTENCE: usize = 400;

/// One of naga's sentences in the style of ours: short, with no capital and no full stop.
pub(crate) fn restyle(sentence: &str) -> String {
    let mut sentence = truncate(sentence.trim_end_matches('.'), LONGEST_SENTENCE);
    if matches!(sentence.as_bytes(), [b'A'..=b'Z', b'a'..=b'z' | b' ', ..]) {
        sentence[..1].make_ascii_lowercase();
    }
    sentence
}

/// Replaces each of naga's handles, which print as `[12]`, with its name or else "here".
pub(crate) fn replace_handles(text: &str, name: impl Fn(usize) -> Option<String>) -> String {
    let mut parts = text.split('[');
    let mut replaced = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        if let Some((digits, rest)) = part.split_once(']')
            && let Ok(index) = digits.parse()
        {
            replaced.extend([name(index).as_deref().unwrap_or("here"), rest]);
        } else {
            replaced.extend(["[", part]);
        }
    }
    replaced
}
