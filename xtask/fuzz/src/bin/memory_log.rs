//! A memory log's summary agrees with itself, and with a plain replay of the lines that were read.

#![no_main]

use std::collections::HashMap;

use compute_observe::log::{Ending, Summary};
use serde_json::Value;

libfuzzer_sys::fuzz_target!(|log: &[u8]| {
    let Ok(summary) = Summary::read(log) else {
        return;
    };
    let mut lines = Vec::from_iter(log.split_inclusive(|&byte| byte == b'\n'));
    if let Ending::CutOff(line) | Ending::Damaged(line) = summary.ending {
        assert!((2..=lines.len()).contains(&(line as usize)));
        lines.truncate(line as usize - 1);
        let mut before = Summary::read(&lines.concat()[..]).unwrap();
        before.ending = summary.ending;
        assert_eq!(before, summary, "a bad line changed the summary");
    }
    check_sums(&summary);
    if let Some(expected) = replay(&lines[1..]) {
        let found = [summary.final_count, summary.final_bytes, summary.peak.bytes];
        assert_eq!(found, expected);
    }
});

fn check_sums(summary: &Summary) {
    let Summary { peak, growth, .. } = summary;
    assert!(summary.seconds.is_finite() && summary.seconds >= 0.0);
    assert!(peak.frame <= summary.frames);
    let shares = peak.shares.iter().map(|share| share.bytes);
    assert_eq!(shares.fold(0, u64::saturating_add), peak.bytes);

    assert!(growth.len() <= 16 && growth.is_sorted_by(|a, b| a.last_frame < b.last_frame));
    assert_eq!(
        growth.iter().map(|it| it.peak_bytes).max(),
        Some(peak.bytes)
    );
    let last = growth.last().unwrap();
    assert_eq!(
        (last.last_frame, last.count, last.bytes),
        (summary.frames, summary.final_count, summary.final_bytes)
    );
    for leak in &summary.leaks {
        assert!(leak.share.count <= summary.final_count && leak.share.bytes <= summary.final_bytes);
    }
}

/// The count and the bytes at the end, and the bytes at the peak. Serde also takes a line as a
/// list of its fields, which this does not follow.
fn replay(lines: &[&[u8]]) -> Option<[u64; 3]> {
    let total = |alive: &HashMap<_, u64>| alive.values().copied().fold(0, u64::saturating_add);
    let (mut alive, mut peak) = (HashMap::new(), 0);
    for line in lines.iter().filter(|line| !line.trim_ascii().is_empty()) {
        let line: Value = serde_json::from_slice(line).ok()?;
        let key = line["key"].to_string();
        match line["type"].as_str()? {
            "made" => alive.insert(key, line["bytes"].as_u64().unwrap()),
            "freed" => alive.remove(&key),
            _ => None,
        };
        peak = peak.max(total(&alive));
    }
    Some([alive.len() as u64, total(&alive), peak])
}
