//! Sizes on the command line.

/// A unit's letter, and its power of 1,000 or 1,024.
const PREFIXES: [(&str, u32); 4] = [("k", 1), ("m", 2), ("g", 3), ("t", 4)];

/// `MB` is a million bytes; `MiB` and a bare `M` are 2^20.
pub(crate) fn parse(text: &str) -> Result<u64, &'static str> {
    const EXPECTED: &str = "expected a number of bytes, such as 1048576, 512MiB or 1.5GB";
    let text = text.trim().to_ascii_lowercase();
    let unit_at = text.find(char::is_alphabetic).unwrap_or(text.len());
    let (number, unit) = (text[..unit_at].trim_end(), &text[unit_at..]);
    let scaled = |(prefix, power): (&str, u32)| match unit.strip_prefix(prefix)? {
        "" | "ib" => Some(1024u64.pow(power)),
        "b" => Some(1000u64.pow(power)),
        _ => None,
    };
    let unit = match unit {
        "" | "b" => 1,
        _ => PREFIXES.into_iter().find_map(scaled).ok_or(EXPECTED)?,
    };
    match (number.parse::<u64>(), number.parse::<f64>()) {
        (Ok(whole), _) => Ok(whole.saturating_mul(unit)),
        (_, Ok(part)) if part >= 0.0 && unit > 1 => Ok((part * unit as f64) as u64),
        _ => Err(EXPECTED),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn sizes_take_units_and_nothing_else() {
        for (text, bytes) in [
            ("0", 0),
            ("4096", 4096),
            ("64k", 64 << 10),
            ("512MiB", 512 << 20),
            ("1.5 GB", 1_500_000_000),
            ("99999999T", u64::MAX),
        ] {
            assert_eq!(super::parse(text), Ok(bytes), "{text}");
        }
        for text in [
            "",
            "-1",
            "-1M",
            "1.5",
            "MiB",
            "12 parsecs",
            "1e3",
            "nan",
            "1é",
        ] {
            assert!(super::parse(text).is_err(), "{text}");
        }
    }
}
