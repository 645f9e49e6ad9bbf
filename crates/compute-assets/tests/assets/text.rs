use compute_assets::decode_text;

use crate::support::{assert_contains, utf16};

const TEXT: &str = "// température 温度 🌡\nlet a = 1;\n\nlet b = 2;\n";

#[test]
fn every_unicode_form_and_line_end_gives_the_same_text() {
    for line_end in ["\n", "\r\n", "\r"] {
        for mark in ["", "\u{FEFF}", "\u{FEFF}\u{FEFF}"] {
            let saved = format!("{mark}{}", TEXT.replace('\n', line_end));
            for bytes in [
                saved.clone().into_bytes(),
                utf16(&saved, u16::to_le_bytes),
                utf16(&saved, u16::to_be_bytes),
            ] {
                assert_eq!(decode_text(&bytes).as_deref(), Ok(TEXT), "{bytes:?}");
            }
        }
    }
}

#[test]
fn an_empty_file_is_empty_text() {
    for bytes in [&b""[..], b"\xEF\xBB\xBF", b"\xFF\xFE", b"\x1A"] {
        assert_eq!(decode_text(bytes).as_deref(), Ok(""));
    }
}

#[test]
fn windows_1252_is_read_even_beside_utf8() {
    assert_eq!(
        decode_text(b"// \x93caf\xE9\x94 \x80 \x9F\r\n").unwrap(),
        "// “café” € Ÿ\n"
    );
    assert_eq!(decode_text(b"caf\xC3\xA9 caf\xE9").unwrap(), "café café");
}

#[test]
fn control_codes_in_good_utf8_are_the_authors_own() {
    let script = "print('\x1B[1m\x07')";
    assert_eq!(decode_text(script.as_bytes()).unwrap(), script);
}

#[test]
fn what_is_not_text_is_refused_at_its_place() {
    for (bytes, line, column, cause) in [
        (&b"one\r\ntwo\rab\0c"[..], 3, 3, "0x00"),
        (b"\x89PNG\r\n\x1A\n\0\0\0\rIHDR and so on", 3, 1, "0x00"),
        (b"ok\n\xE9\x01", 2, 2, "0x01"),
        (b"\xEF\xBB\xBFok\ncaf\xE9", 2, 4, "0xE9"),
        (b"\xFF\xFEa\0\n\0b", 2, 1, "cut short"),
        (b"\xFF\xFEa\0\x00\xD8b\0", 1, 2, "surrogate"),
        (b"\xFF\xFE\0\0a\0\0\0", 1, 1, "UTF-32"),
        (b"\x01\0\x02\0\x03\0", 1, 1, "0x01"),
        (&[0; 64], 1, 1, "0x00"),
    ] {
        let error = decode_text(bytes).unwrap_err();
        assert_eq!((error.line, error.column), (line, column), "{bytes:?}");
        assert_contains(&error.to_string(), cause);
    }
}
