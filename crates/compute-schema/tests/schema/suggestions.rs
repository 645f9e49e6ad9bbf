//! `nearest`.

use compute_schema::nearest;

const KNOWN: [&str; 5] = ["buffers", "params", "workgroups", "len", "x"];

#[test]
fn slips_find_their_word() {
    for (word, meant) in [
        ("buffer", "buffers"),
        ("parmas", "params"),
        ("WORKGROUPS", "workgroups"),
        ("work_group", "workgroups"),
        ("lne", "len"),
        ("pärams", "params"),
        ("X", "x"),
    ] {
        assert_eq!(nearest(word, KNOWN), Some(meant), "{word}");
    }
}

#[test]
fn unrelated_words_find_nothing() {
    for word in ["", "y", "size", "textures", &"buffers".repeat(100_000)] {
        assert_eq!(nearest(word, KNOWN), None);
    }
    assert_eq!(nearest("buffers", []), None);
}

#[test]
fn the_nearest_wins_and_then_the_first() {
    assert_eq!(
        nearest("texture3", ["texture2d", "texture3d"]),
        Some("texture3d")
    );
    assert_eq!(
        nearest("texture", ["texture2d", "texture3d"]),
        Some("texture2d")
    );
}
