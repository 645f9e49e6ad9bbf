//! Saving files under a folder, and nowhere else.

use std::fs;
use std::path::Path;

use compute_assets::{OutputFolder, OutputStore};
use tempfile::TempDir;

/// A temporary folder, and a store over `out` inside it.
fn store() -> (TempDir, OutputFolder) {
    let outer = tempfile::tempdir().unwrap();
    fs::create_dir(outer.path().join("out")).unwrap();
    let store = OutputFolder::new(outer.path().join("out"));
    (outer, store)
}

fn names(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let name = |entry: fs::DirEntry| entry.file_name().into_string().unwrap();
    entries.map(|entry| name(entry.unwrap())).collect()
}

#[track_caller]
fn assert_refused(store: &OutputFolder, path: &str, reason: &str) {
    for result in [store.check(path), store.write(path, b"new")] {
        let message = result.expect_err(path).to_string();
        assert!(
            message.starts_with(path) && message.contains(reason),
            "{message}"
        );
    }
}

#[test]
fn a_write_makes_its_folders_and_replaces_the_file() {
    let (outer, store) = store();
    let file = outer.path().join("out/a/b/c.png");
    store.check("a/b/c.png").unwrap();
    assert!(names(&outer.path().join("out")).is_empty());
    for path in ["a/b/c.png", "./a/../a/b/c.png", file.to_str().unwrap()] {
        store.write(path, path.as_bytes()).unwrap();
        assert_eq!(fs::read_to_string(&file).unwrap(), path);
    }
    assert_eq!(names(file.parent().unwrap()), ["c.png"]);
}

#[test]
fn a_write_never_touches_the_old_files_bytes() {
    let (outer, store) = store();
    store.write("a.png", b"old").unwrap();
    let same_file = outer.path().join("kept");
    fs::hard_link(outer.path().join("out/a.png"), &same_file).unwrap();
    store.write("a.png", b"new").unwrap();
    assert_eq!(fs::read(same_file).unwrap(), b"old");
}

#[test]
fn paths_that_leave_the_folder_are_refused() {
    let (outer, store) = store();
    let absolute = outer.path().join("outer/a.png");
    for path in ["../a.png", "new/../../a.png", absolute.to_str().unwrap()] {
        assert_refused(&store, path, "outside the output folder");
    }
    assert_eq!(names(outer.path()), ["out"]);
    assert!(names(&outer.path().join("out")).is_empty());
}

#[test]
fn a_folder_is_not_written_over_nor_a_file_written_through() {
    let (_outer, store) = store();
    store.write("folder/a.png", b"old").unwrap();
    for path in ["", ".", "folder", "new/"] {
        assert_refused(&store, path, "not a regular file");
    }
    assert_refused(&store, "folder/a.png/b.png", "");
}

/// Windows replaces no file that is open.
#[test]
fn a_file_is_replaced_though_another_thread_is_reading_it() {
    let (outer, store) = store();
    let (path, bytes) = (outer.path().join("out/a.png"), [0; 4096]);
    store.write("a.png", &bytes).unwrap();
    for _ in 0..5 {
        let reader = fs::File::open(&path).unwrap();
        let reading = std::thread::spawn(move || std::io::Read::bytes(reader).count());
        store.write("a.png", &bytes).unwrap();
        assert_eq!(reading.join().unwrap(), bytes.len());
    }
}

#[cfg(unix)]
#[test]
fn links_are_followed_only_inside_the_folder() {
    let (outer, store) = store();
    let link = |name: &str, target: &str| {
        std::os::unix::fs::symlink(target, outer.path().join("out").join(name)).unwrap();
    };
    fs::write(outer.path().join("kept.png"), "old").unwrap();
    link("up", "..");
    link("file.png", "../kept.png");
    link("dangling.png", "../new.png");
    for path in ["up/new.png", "up/new/new.png", "file.png", "dangling.png"] {
        assert_refused(&store, path, "outside the output folder");
    }
    assert_eq!(names(outer.path()).len(), 2);
    assert_eq!(fs::read(outer.path().join("kept.png")).unwrap(), b"old");

    link("here", ".");
    store.write("here/a.png", b"new").unwrap();
    assert_eq!(fs::read(outer.path().join("out/a.png")).unwrap(), b"new");
}
