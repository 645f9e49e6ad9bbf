//! Turns the bytes of an author's file into text.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// Why some bytes are not text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("this is not a text file: {found} on line {line}; save it as UTF-8")]
#[non_exhaustive]
pub struct TextError {
    found: String,
    /// The line where the text stops making sense, from 1.
    pub line: u32,
    /// The column on that line, in characters from 1.
    pub column: u32,
}

/// Decodes a file as [`decode_keeping_line_ends`] does, and makes each line end a `\n`.
///
/// # Errors
/// If the bytes are not text.
pub fn decode_text(bytes: &[u8]) -> Result<String, TextError> {
    decode_keeping_line_ends(bytes).map(|text| normalize(&text))
}

/// Decodes UTF-8, UTF-16 or Windows-1252, and drops a byte-order mark.
///
/// UTF-16 with no mark has to begin with a Latin-1 character, as source text does.
///
/// # Errors
/// If the bytes break their encoding, or hold control codes that show a binary file.
pub fn decode_keeping_line_ends(bytes: &[u8]) -> Result<String, TextError> {
    let is_marked = Encoding::for_bom(bytes).is_some();
    let (text, encoding, is_malformed) = match bytes {
        [0, 1..=255, ..] => UTF_16BE.decode(bytes),
        [1..=255, 0, ..] => UTF_16LE.decode(bytes),
        _ if is_marked || str::from_utf8(bytes).is_ok() => UTF_8.decode(bytes),
        _ => (windows_1252(bytes).into(), WINDOWS_1252, false),
    };
    // Nearly any bytes decode under a guessed encoding, so only control codes reveal a binary file.
    let is_guess = !is_marked && encoding != UTF_8;
    let is_fault = |&(_, c): &(usize, char)| match c {
        '\0' => true,
        char::REPLACEMENT_CHARACTER => is_malformed,
        '\t' | '\n' | '\r' | '\x0C' | DOS_END_OF_FILE | '\x1B' => false,
        _ => is_guess && c.is_control(),
    };
    let Some((at, fault)) = text.char_indices().find(is_fault) else {
        return Ok(text.into_owned());
    };
    let found = match (fault, bytes.get(Encoding::utf8_valid_up_to(bytes))) {
        ('\0', _) => "the control code 0x00, as in binary data or UTF-32,".to_owned(),
        _ if fault.is_control() => format!("the control code 0x{:02X}", u32::from(fault)),
        (_, Some(byte)) if encoding == UTF_8 => format!("the byte 0x{byte:02X} breaks its UTF-8"),
        _ => "its UTF-16 is cut short, or has half a surrogate pair,".to_owned(),
    };
    let before = normalize(&text[..at]);
    let last_line = before.rsplit('\n').next().unwrap_or_default();
    let from_one = |count: usize| u32::try_from(count + 1).unwrap_or(u32::MAX);
    Err(TextError {
        found,
        line: from_one(before.matches('\n').count()),
        column: from_one(last_line.chars().count()),
    })
}

/// Keeps the parts that are UTF-8, since a file edited in two editors can hold both encodings.
fn windows_1252(bytes: &[u8]) -> String {
    let decode = |bytes| WINDOWS_1252.decode_without_bom_handling(bytes).0;
    let chunks = bytes.utf8_chunks();
    let parts = chunks.flat_map(|chunk| [chunk.valid().into(), decode(chunk.invalid())]);
    parts.collect()
}

const DOS_END_OF_FILE: char = '\x1A';

fn normalize(text: &str) -> String {
    text.trim_start_matches('\u{FEFF}')
        .trim_end_matches(DOS_END_OF_FILE)
        .replace("\r\n", "\n")
        .replace('\r', "\n")
}
