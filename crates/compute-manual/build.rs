//! Copies the Rust blocks under each heading of the manual to `$OUT_DIR/PAGE/HEADING.rs`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let (readme, docs) = ("../../README.md", "../../docs");
    println!("cargo::rerun-if-changed={readme}\ncargo::rerun-if-changed={docs}");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    // A block that has left the manual must not go on passing.
    fs::remove_dir_all(&out)?;

    copy_blocks(Path::new(readme), &out)?;
    for entry in fs::read_dir(docs)? {
        let page = entry?.path();
        if page.extension().is_some_and(|it| it == "md") {
            copy_blocks(&page, &out)?;
        }
    }
    Ok(())
}

fn copy_blocks(page: &Path, out: &Path) -> io::Result<()> {
    let text = fs::read_to_string(page)?;
    let mut blocks = BTreeMap::<&str, String>::new();
    let (mut heading, mut language) = ("", None);
    for line in text.lines() {
        match (language, line.trim_start().strip_prefix("```")) {
            (None, Some(info)) => language = Some(info),
            (Some(_), Some(_)) => language = None,
            (Some("rust"), None) => blocks.entry(heading).or_default().extend([line, "\n"]),
            (None, None) if line.starts_with('#') => heading = line.trim_start_matches(['#', ' ']),
            _ => {}
        }
    }
    let folder = out.join(page.file_stem().unwrap_or_default());
    fs::create_dir_all(&folder)?;
    for (heading, code) in blocks {
        fs::write(folder.join(format!("{heading}.rs")), code)?;
    }
    Ok(())
}
