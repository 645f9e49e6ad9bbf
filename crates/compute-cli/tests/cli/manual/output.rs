//! Compares what a page shows with what a command wrote.

/// Stands for any text within a line or, alone on a line, for any lines of stdout up to
/// the next one shown.
const GAP: &str = "…";

/// The two streams have no order between them, so each line of `shown` is the next of stdout or a
/// later one of stderr. All of stdout and every notice must be shown; a driver's chatter need not.
pub(super) fn compare(shown: &[&str], stdout: &str, stderr: &str) -> Result<(), String> {
    let (mut printed, mut told) = (lines(stdout), lines(stderr));
    let mut left_out = Vec::new();
    let mut after_gap = false;
    for pattern in shown.iter().filter(|line| !line.trim().is_empty()) {
        if pattern.trim() == GAP {
            after_gap = true;
            continue;
        }
        let place = |lines: &[&str]| lines.iter().position(|line| matches(pattern, line));
        if let Some(at) = place(&printed).filter(|&at| at == 0 || after_gap) {
            printed.drain(..=at);
            after_gap = false;
        } else if let Some(at) = place(&told) {
            left_out.extend(told.drain(..=at).take(at));
        } else {
            return Err(format!("`{pattern}` was not printed in its place"));
        }
    }
    let mut notices = (left_out.iter().chain(&told)).filter(|line| line.contains("[compute]"));
    match (printed.first().filter(|_| !after_gap)).or(notices.next()) {
        Some(line) => Err(format!("the page does not show `{line}`")),
        None => Ok(()),
    }
}

fn lines(text: &str) -> Vec<&str> {
    (text.lines().filter(|line| !line.trim().is_empty())).collect()
}

/// Any run of tabs and spaces equals any other.
pub(super) fn matches(pattern: &str, line: &str) -> bool {
    let squeeze = |text: &str| Vec::from_iter(text.split_whitespace()).join(" ");
    let (pattern, line) = (squeeze(pattern), squeeze(line));
    let Some((start, later)) = pattern.split_once(GAP) else {
        return pattern == line;
    };
    let (middle, end) = later.rsplit_once(GAP).unwrap_or(("", later));
    let inside = (line.strip_prefix(start)).and_then(|rest| rest.strip_suffix(end));
    let mut parts = middle.split(GAP);
    inside
        .and_then(|rest| parts.try_fold(rest, |rest, part| Some(rest.split_once(part)?.1)))
        .is_some()
}

#[test]
fn only_a_gap_lets_output_differ() {
    for (shown, stdout, stderr, agrees) in [
        ("a b\nwarned\nc", "a\tb\nc", "chatter\nwarned", true),
        ("a\n…\nd\n…", "a\nb\nc\nd\ne", "", true),
        ("ok (… s) x…y", "ok (0.1 s) xy", "", true),
        ("ok (… s) x…y", "ok (0.1 ms) xy", "", false),
        ("a…a", "a", "", false),
        ("a", "ab", "", false),
        ("b\na", "a\nb", "", false),
        ("a", "a\nb", "", false),
        ("a\n…", "a", "warning: [compute] failed", false),
        ("last", "", "[compute] first\nlast", false),
    ] {
        let outcome = compare(&Vec::from_iter(shown.lines()), stdout, stderr);
        assert_eq!(outcome.is_ok(), agrees, "{shown:?}: {outcome:?}");
    }
}
