//! Reading memory logs, whole and not.

use std::collections::BTreeMap;

use compute_observe::log::{Ending, LogError, LogWriter, Summary};
use compute_observe::{Resource, ResourceKind, Usage};
use proptest::prelude::*;

/// Stands as it was first written: every later release must read it.
const VERSION_1: &str = include_str!("memory_v1.jsonl");

fn read(log: impl AsRef<[u8]>) -> Summary {
    Summary::read(log.as_ref()).unwrap()
}

fn buffer(key: String, bytes: u64, frame: u64) -> Resource {
    Resource::new(
        key.into(),
        ResourceKind::Buffer,
        bytes,
        Usage::STORAGE,
        frame,
    )
}

fn leaks(summary: &Summary) -> Vec<(&str, &str, u64, u64)> {
    let leaks = summary.leaks.iter();
    leaks
        .map(|it| (&*it.share.name, &*it.reason, it.share.count, it.share.bytes))
        .collect()
}

#[test]
fn a_log_of_the_first_version_is_read_whole() {
    let summary = read(VERSION_1);
    assert_eq!((summary.frames, summary.ending), (9, Ending::Whole));
    assert_eq!((summary.final_count, summary.final_bytes), (2, 300));
    assert_eq!((summary.peak.frame, summary.peak.bytes), (2, 5300));
    assert_eq!(summary.peak_total_bytes, 5364);
    let largest = &summary.peak.shares[0];
    assert_eq!(
        (largest.owner.as_deref(), &*largest.name),
        (Some("blur"), "big")
    );
    assert_eq!(leaks(&summary), [("data", "superseded", 1, 100)]);
}

#[test]
fn a_log_cut_at_any_byte_gives_what_came_before() {
    let first_line = VERSION_1.find('\n').unwrap() + 1;
    for cut in first_line..VERSION_1.len() - 1 {
        let text = &VERSION_1[..cut];
        let is_between_lines = text.ends_with('\n') || VERSION_1[cut..].starts_with('\n');
        let (mut expected, line) = (read(text), text.lines().count() as u64);
        if !is_between_lines {
            expected = read(&text[..=text.rfind('\n').unwrap()]);
            assert_eq!(expected.ending, Ending::Early);
            expected.ending = Ending::CutOff(line);
        }
        assert_eq!(read(text), expected, "cut at {cut}");
        assert_ne!(expected.ending, Ending::Whole);
    }
}

#[test]
fn reading_stops_at_a_damaged_line_and_skips_what_it_does_not_know() {
    let damaged = read(VERSION_1.replacen(r#""bytes":5000"#, r#""bytes":-5"#, 1));
    assert_eq!(
        (damaged.ending, damaged.peak.bytes),
        (Ending::Damaged(7), 300)
    );

    let newer = VERSION_1.replacen('\n', "\n\n{\"type\":\"weather\"}\n", 1);
    let newer = newer.replace(r#""kind""#, r#""heap":1,"kind""#);
    assert_eq!(
        read(format!("\u{feff}{}", newer.replace('\n', "\r\n"))),
        read(VERSION_1)
    );
}

#[test]
fn other_files_and_later_versions_are_refused() {
    for text in [
        "",
        "print(1)\n",
        "{\"type\":\"end\"}\n",
        &"x".repeat(9 << 20),
    ] {
        assert!(matches!(
            Summary::read(text.as_bytes()),
            Err(LogError::NotALog)
        ));
    }
    let later = VERSION_1.replacen(r#""version":1"#, r#""version":2"#, 1);
    assert_eq!(
        Summary::read(later.as_bytes()).unwrap_err().to_string(),
        "line 1: the log has version 2, and this release reads up to version 1"
    );
}

#[test]
fn what_piles_up_is_a_leak_and_a_ring_or_a_window_is_not() {
    let mut log = LogWriter::start(Vec::new()).unwrap();
    for frame in 1..=100 {
        let mut make = |key| log.made(&buffer(key, 8, frame)).unwrap();
        make(format!("g::window#{frame}"));
        make(format!("tile{frame}"));
        if frame <= 8 {
            make(format!("g::ring#{frame}"));
        }
        if frame % 20 == 0 {
            make(format!("g::drip#{frame}"));
            make(format!("g::__params#{frame}"));
        }
        if frame > 10 {
            let old = format!("g::window#{}", frame - 10);
            log.freed(frame, &old).unwrap();
        }
    }
    assert_eq!(
        leaks(&read(log.end().unwrap())),
        [("tile*", "growing", 100, 800), ("drip", "growing", 5, 40)]
    );
}

#[test]
fn idle_resources_are_no_leak_if_more_of_their_name_were_freed() {
    let leaks_after = |freed: u32| {
        let made = (1..=freed + 2).map(|serial| {
            format!(
                r#"{{"type":"made","frame":1,"key":"g::out#{serial}","kind":"buffer","bytes":8}}"#
            )
        });
        let gone =
            (1..=freed).map(|it| format!(r#"{{"type":"freed","frame":2,"key":"g::out#{it}"}}"#));
        let stock = r#"{"type":"stock","frame":9,"nominalBytes":16,"allocatedBytes":16,"reclaimableBytes":8,"reclaimable":[{"owner":"g","name":"out","reason":"superseded","count":1,"bytes":8}]}"#;
        let start = VERSION_1.lines().next().unwrap().to_owned();
        let lines = Vec::from_iter(
            [start]
                .into_iter()
                .chain(made)
                .chain(gone)
                .chain([stock.into()]),
        );
        read(lines.join("\n")).leaks.len()
    };
    assert_eq!([0, 1, 2, 50].map(leaks_after), [1, 1, 0, 0]);
}

#[test]
fn the_largest_numbers_overflow_nothing() {
    let mut log = LogWriter::start(Vec::new()).unwrap();
    for key in ["a", "a#2"] {
        log.made(&buffer(key.into(), u64::MAX, u64::MAX)).unwrap();
    }
    log.freed(0, "a").unwrap();
    let summary = read(log.end().unwrap());
    assert_eq!((summary.final_bytes, summary.growth.len()), (u64::MAX, 16));
    assert_eq!(summary.growth[15].last_frame, u64::MAX);
}

proptest! {
    #[test]
    fn the_peak_and_the_growth_are_those_of_a_plain_replay(
        steps in prop::collection::vec((0..9u64, 0..3usize, 0..3u64, prop::option::of(1..99u64)), 1..60)
    ) {
        let mut log = LogWriter::start(Vec::new()).unwrap();
        let (mut frame, mut alive, mut history) = (1, BTreeMap::new(), Vec::new());
        for (wait, name, serial, bytes) in steps {
            frame += wait;
            let name = ["a", "b", "c"][name];
            let key = format!("g::{name}#{serial}");
            alive.remove(&(name, serial));
            alive.extend(bytes.map(|bytes| ((name, serial), bytes)));
            match bytes {
                Some(bytes) => log.made(&buffer(key, bytes, frame)).unwrap(),
                None => log.freed(frame, &key).unwrap(),
            }
            history.push((frame, alive.values().sum::<u64>(), alive.clone()));
        }
        let summary = read(log.end().unwrap());

        let (_, bytes, at_peak) = history.iter().rev().max_by_key(|it| it.1).unwrap();
        let mut shares = BTreeMap::new();
        at_peak.iter().for_each(|((name, _), bytes)| *shares.entry(*name).or_insert(0) += bytes);
        prop_assert_eq!(summary.peak.bytes, *bytes);
        let found = summary.peak.shares.iter().map(|share| (&*share.name, share.bytes));
        prop_assert_eq!(BTreeMap::from_iter(found), shares);

        let mut before = (0, 0);
        for period in &summary.growth {
            let within = history.iter().filter(|it| it.0 > before.0 && it.0 <= period.last_frame);
            let held = Vec::from_iter(std::iter::once(before.1).chain(within.map(|it| it.1)));
            prop_assert_eq!((Some(&period.bytes), Some(&period.peak_bytes)), (held.last(), held.iter().max()));
            before = (period.last_frame, period.bytes);
        }
        prop_assert_eq!(before.0, frame);
    }
}
