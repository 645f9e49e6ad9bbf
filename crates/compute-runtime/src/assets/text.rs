//! Turns the bytes of an author's file into text.

/// Why some bytes are not text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("this is not a text file: {found} on line {line}; save it as UTF-8")]
pub struct TextError {
    found: String,
    line: u32,
    column: u32,
}

impl TextError {
    /// The line where the text stops making sense, from 1.
    pub fn line(&self) -> u32 {
        self.line
    }

    /// The column on that line, in characters from 1.
    pub fn column(&self) -> u32 {
        self.column
    }

    fn after(text: &str, found: impl Into<String>) -> Self {
        let text = normalize(text);
        let last_line = text.rsplit('\n').next().unwrap_or_default();
        let from_one = |count: usize| u32::try_from(count + 1).unwrap_or(u32::MAX);
        Self {
            found: found.into(),
            line: from_one(text.matches('\n').count()),
            column: from_one(last_line.chars().count()),
        }
    }
}

/// Decodes a file as editors save it, giving text with no byte-order mark and `\n` line ends.
///
/// Reads UTF-8 and both kinds of UTF-16, with or without a mark. In an unmarked file, bytes
/// that are not UTF-8 are read as Windows-1252.
#[doc(hidden)]
pub fn decode_text(bytes: &[u8]) -> Result<String, TextError> {
    decode_keeping_line_ends(bytes).map(|text| normalize(&text))
}

/// Like [`decode_text`], with the line ends that the file has.
pub(crate) fn decode_keeping_line_ends(bytes: &[u8]) -> Result<String, TextError> {
    let text = match bytes {
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] => {
            return Err(TextError::after("", "a UTF-32 byte-order mark"));
        }
        [0xEF, 0xBB, 0xBF, rest @ ..] => utf8(rest)?,
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes)?,
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes)?,
        _ => unmarked(bytes)?,
    };
    refuse(&text, |c| c == '\0')?;
    Ok(text)
}

fn is_binary(c: char) -> bool {
    c.is_control() && !matches!(c, '\t' | '\n' | '\r' | '\x0C' | DOS_END_OF_FILE | '\x1B')
}

fn unmarked(bytes: &[u8]) -> Result<String, TextError> {
    let guess = if let Some(unit) = utf16_byte_order(bytes) {
        utf16(bytes, unit)?
    } else if let Ok(text) = str::from_utf8(bytes) {
        return Ok(text.to_owned());
    } else {
        windows_1252(bytes)
    };
    // Nearly any bytes decode under a guessed encoding, so only control codes reveal a binary file.
    refuse(&guess, is_binary)?;
    Ok(guess)
}

/// Source text is mostly ASCII, which in UTF-16 puts a zero on one side of most pairs.
fn utf16_byte_order(bytes: &[u8]) -> Option<fn([u8; 2]) -> u16> {
    let (pairs, _) = bytes.as_chunks::<2>();
    let zeros = |side: usize| pairs.iter().filter(|pair| pair[side] == 0).count();
    let dominates = |many: usize, few: usize| many > few * 4 && many * 4 >= pairs.len();
    match (zeros(0), zeros(1)) {
        (first, second) if dominates(second, first) => Some(u16::from_le_bytes),
        (first, second) if dominates(first, second) => Some(u16::from_be_bytes),
        _ => None,
    }
}

fn utf8(bytes: &[u8]) -> Result<String, TextError> {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        if let Some(byte) = chunk.invalid().first() {
            let found = format!("the byte 0x{byte:02X} breaks its UTF-8");
            return Err(TextError::after(&text, found));
        }
    }
    Ok(text)
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, TextError> {
    let (pairs, odd_byte) = bytes.as_chunks::<2>();
    let mut text = String::with_capacity(pairs.len());
    for decoded in char::decode_utf16(pairs.iter().copied().map(unit)) {
        text.push(decoded.map_err(|_| TextError::after(&text, "half a UTF-16 surrogate pair"))?);
    }
    if !odd_byte.is_empty() {
        return Err(TextError::after(&text, "its UTF-16 is cut short"));
    }
    Ok(text)
}

/// Keeps the parts that are UTF-8, since a file edited in two editors can hold both encodings.
fn windows_1252(bytes: &[u8]) -> String {
    // Only 0x80 to 0x9F differ from Unicode. The five unassigned bytes stay control codes.
    const FROM_0X80: [char; 32] = [
        '€', '\u{81}', '‚', 'ƒ', '„', '…', '†', '‡', 'ˆ', '‰', 'Š', '‹', 'Œ', '\u{8D}', 'Ž',
        '\u{8F}', '\u{90}', '‘', '’', '“', '”', '•', '–', '—', '˜', '™', 'š', '›', 'œ', '\u{9D}',
        'ž', 'Ÿ',
    ];
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|&byte| match byte {
            0x80..=0x9F => FROM_0X80[usize::from(byte - 0x80)],
            _ => char::from(byte),
        }));
    }
    text
}

fn refuse(text: &str, is_junk: impl Fn(char) -> bool) -> Result<(), TextError> {
    match text.char_indices().find(|&(_, c)| is_junk(c)) {
        Some((at, c)) => {
            let found = format!("the control code 0x{:02X}", u32::from(c));
            Err(TextError::after(&text[..at], found))
        }
        None => Ok(()),
    }
}

const DOS_END_OF_FILE: char = '\x1A';

fn normalize(text: &str) -> String {
    text.trim_start_matches('\u{FEFF}')
        .trim_end_matches(DOS_END_OF_FILE)
        .replace("\r\n", "\n")
        .replace('\r', "\n")
}
