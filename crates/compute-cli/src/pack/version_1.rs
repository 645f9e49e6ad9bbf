//! What the scripts in a pack of version 1 rely on.
//!
//! In such a pack, `./` in an `init` file is that file's own folder, which `FileModules` sees to, and
//! `vfs.read` decodes a file that is marked as text.

use std::path::Path;

use compute::luau::Runner;
use compute::luau::mlua::{self, Function, Table, Value};

/// Files with these endings were taken for UTF-16 even without a byte-order mark.
const TEXT_ENDINGS: [&str; 12] = [
    "wgsl", "shader", "yaml", "yml", "meta", "metadata", "md", "txt", "json", "csv", "luau", "lua",
];

/// Makes `vfs.read` give UTF-8 for text with a byte-order mark or in UTF-16.
pub(crate) fn decode_marked_text(runner: &Runner) -> mlua::Result<()> {
    let lua = runner.sandbox().lua();
    let vfs: Table = lua.globals().get("vfs")?;
    let (read, read_text): (Function, Function) = (vfs.get("read")?, vfs.get("readText")?);
    let decoding = lua.create_function(move |lua, path: Value| {
        let bytes: mlua::LuaString = read.call(&path)?;
        let text = is_marked(&path.to_string()?, &bytes.as_bytes())
            .then(|| read_text.call::<String>(&path).ok())
            .flatten()
            .filter(|text| !text.contains(is_binary));
        text.map_or(Ok(bytes), |text| lua.create_string(text))
    })?;
    vfs.set("read", decoding)
}

fn is_marked(path: &str, bytes: &[u8]) -> bool {
    let end = Path::new(path).extension().unwrap_or_default();
    let has_text_ending = TEXT_ENDINGS.iter().any(|it| end.eq_ignore_ascii_case(it));
    matches!(
        bytes,
        [0xEF, 0xBB, 0xBF, ..] | [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]
    ) || (has_text_ending && bytes.contains(&0))
}

fn is_binary(c: char) -> bool {
    c.is_control() && !matches!(c, '\t' | '\n' | '\r' | '\x0C' | '\x1A' | '\x1B')
}
