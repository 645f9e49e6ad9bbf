//! The crates that run in a browser take their clock from `web_time`. The standard one compiles
//! there too, and panics.

use std::fs;

use crate::devices::rust_files;
use crate::graph::Graph;

#[test]
fn no_library_reads_the_standard_clock() {
    let is_clock = |line: &str| {
        line.contains("std::time::") && (line.contains("Instant") || line.contains("SystemTime"))
    };
    let (mut found, mut read) = (Vec::new(), 0);
    let members = Graph::of_workspace().members;
    for member in members
        .iter()
        .filter(|it| it.is_library && it.name != "compute-luau")
    {
        let src = member.folder.join("src");
        // Only the feature `files` compiles that folder, and it needs a disk.
        for file in rust_files(&src)
            .into_iter()
            .filter(|it| !it.starts_with(src.join("files")))
        {
            read += 1;
            if fs::read_to_string(&file).unwrap().lines().any(is_clock) {
                found.push(file);
            }
        }
    }
    assert!(found.is_empty() && read > 100, "{found:?} of {read} files");
}
