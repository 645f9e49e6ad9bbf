//! Did-you-mean.

/// Nobody mistypes a word longer than this, and comparing costs the square of the length.
const LONGEST_WORD: usize = 256;
const MOST_EDITS: usize = 3;
const SHORTEST_STEM: usize = 3;

/// The known word that `word` is most likely a misspelling of, or `None` when nothing is near.
///
/// Case is ignored, and swapping two neighbours counts as one edit. Near means about one edit
/// for every three characters, and three at most. Failing that, a known word that `word`
/// spells out further will do, as `len` for `length`. Of equally near words the first wins.
///
/// ```
/// use compute_schema::nearest;
///
/// assert_eq!(nearest("acess", ["array", "access"]), Some("access"));
/// assert_eq!(nearest("length", ["type", "len"]), Some("len"));
/// assert_eq!(nearest("colour", ["array", "access"]), None);
/// ```
pub fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let (word, word_length) = fold_case(word)?;
    known
        .into_iter()
        .filter_map(|candidate| {
            let (folded, length) = fold_case(candidate)?;
            let longer = length.max(word_length);
            // One edit turns any single letter into any other, which is no resemblance.
            let allowed = if longer < 2 {
                0
            } else {
                (longer / 3).clamp(1, MOST_EDITS)
            };
            let extends = length >= SHORTEST_STEM && word.starts_with(&folded);
            let edits = (length.abs_diff(word_length) <= allowed)
                .then(|| strsim::osa_distance(&word, &folded))
                .filter(|&edits| edits <= allowed);
            let edits = edits.or(extends.then(|| MOST_EDITS + word_length - length))?;
            Some((edits, candidate))
        })
        .min_by_key(|&(edits, _)| edits)
        .map(|(_, candidate)| candidate)
}

/// The word in lower case with its length in characters, unless it is too long to compare.
fn fold_case(word: &str) -> Option<(String, usize)> {
    (word.len() <= LONGEST_WORD).then(|| {
        let folded = word.to_lowercase();
        let length = folded.chars().count();
        (folded, length)
    })
}
