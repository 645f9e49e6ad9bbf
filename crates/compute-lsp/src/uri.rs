//! Converts between paths and `file:` URIs, which each editor spells in its own way.

use std::path::{Path, PathBuf};

use gen_lsp_types::Uri;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b':')
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

/// The absolute path that a URI names, if it names a file.
pub(crate) fn path_of(uri: &str) -> Option<PathBuf> {
    let path = PathBuf::from(decode(uri, cfg!(windows))?);
    path.is_absolute().then_some(path)
}

pub(crate) fn uri_of(path: &Path) -> Option<Uri> {
    Some(Uri(encode(path.to_str()?, cfg!(windows))))
}

fn decode(uri: &str, is_windows: bool) -> Option<String> {
    let rest = percent_decode_str(uri.strip_prefix("file:")?)
        .decode_utf8()
        .ok()?;
    let (host, path) = match rest.strip_prefix("//") {
        Some(rest) => rest.split_at(rest.find('/')?),
        None => ("", &*rest),
    };
    let path = match (host, is_windows) {
        ("" | "localhost", false) => return Some(path.to_owned()),
        (_, false) => return None,
        ("" | "localhost", true) => {
            let (drive, rest) = path.strip_prefix('/')?.split_at_checked(1)?;
            drive.to_ascii_uppercase() + rest
        }
        (server, true) => format!("//{server}{path}"),
    };
    Some(path.replace('/', "\\"))
}

fn encode(path: &str, is_windows: bool) -> String {
    let path = match path.strip_prefix(r"\\") {
        _ if !is_windows => path.to_owned(),
        Some(share) => share.replace('\\', "/"),
        None => format!("/{}", path.replace('\\', "/")),
    };
    format!("file://{}", utf8_percent_encode(&path, ESCAPED))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_and_its_uri_give_each_other() {
        for (path, uri, is_windows) in [
            (
                "/my game/100%/é#?.wgsl",
                "file:///my%20game/100%25/%C3%A9%23%3F.wgsl",
                false,
            ),
            (r"/a\b/%20", "file:///a%5Cb/%2520", false),
            (r"C:\My Game\a.wgsl", "file:///C:/My%20Game/a.wgsl", true),
            (r"\\nas\art\a.wgsl", "file://nas/art/a.wgsl", true),
        ] {
            assert_eq!(encode(path, is_windows), uri);
            assert_eq!(decode(uri, is_windows).as_deref(), Some(path));
        }
    }

    #[test]
    fn every_spelling_of_a_drive_gives_one_path() {
        for uri in [
            "file:///c%3A/a b",
            "file:///c:/a%20b",
            "file:/C:/a%20b",
            "file://localhost/C%3a/a b",
        ] {
            assert_eq!(decode(uri, true).as_deref(), Some(r"C:\a b"), "{uri}");
        }
    }

    #[test]
    fn a_uri_of_no_file_has_no_path() {
        for uri in [
            "",
            "untitled:1",
            "git:/a.wgsl",
            "file:",
            "file://",
            "file:a",
            "file:///%FF",
        ] {
            assert_eq!(path_of(uri), None, "{uri}");
        }
    }
}
