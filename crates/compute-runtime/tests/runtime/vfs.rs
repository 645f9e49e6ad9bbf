//! Reading and writing files by their paths from an asset root.

use std::fs;

use compute_runtime::assets::Limits;

use crate::assets_support::{Disk, assert_contains, utf16};
use crate::live_support::Live;

#[test]
fn a_path_means_the_first_root_with_the_file_or_else_its_folder() {
    let disk = Disk::new();
    disk.write("one/both.txt", "one");
    disk.write("two/both.txt", "two");
    disk.write("two/sub/only.txt", "two");
    let runtime = Live::on(disk.store(&["one", "two"])).runtime;
    assert_eq!(runtime.vfs().read("./sub/../both.txt").unwrap(), b"one");
    for path in ["both.txt", "sub/only.txt", "sub/new.txt", "made/up/new.txt"] {
        runtime.vfs().write(path, b"new").unwrap();
    }
    assert_eq!(disk.list("one"), ["both.txt", "made"]);
    assert_eq!(disk.list("two/sub"), ["new.txt", "only.txt"]);
    assert_eq!(
        [disk.read("one/made/up/new.txt"), disk.read("two/both.txt")],
        ["new", "two"]
    );
}

#[test]
fn a_read_gives_the_bytes_and_a_text_read_decodes_them() {
    let disk = Disk::new();
    let text = "é\r\nline";
    let marked = format!("\u{FEFF}{text}");
    let pixels = [0xFF, 0xFE, 200, 0xFF].repeat(100);
    let runtime = Live::on(disk.store(&[""])).runtime;
    for saved in [
        text.into(),
        marked.clone().into_bytes(),
        utf16(&marked, u16::to_be_bytes),
        utf16(&marked, u16::to_le_bytes),
        utf16(text, u16::to_le_bytes),
        b"\xE9\r\nline".to_vec(),
    ] {
        disk.write("note.txt", &saved);
        assert_eq!(runtime.vfs().read("note.txt").unwrap(), saved);
        assert_eq!(
            runtime.vfs().read_text("note.txt").unwrap(),
            text,
            "{saved:?}"
        );
    }
    disk.write("pixels.raw", &pixels);
    assert_eq!(runtime.vfs().read("pixels.raw").unwrap(), pixels);
    disk.write("picture.png", b"\x89PNG\r\n\x1A\n\0\0\0\rIHDR");
    let refusal = runtime
        .vfs()
        .read_text("picture.png")
        .unwrap_err()
        .to_string();
    assert_contains(&refusal, "picture.png: this is not a text file");
    let totals = runtime.vfs().read("/zero/runtime/compute/totals").unwrap();
    assert_eq!(totals, br#"{"count":0,"bytes":0}"#);
}

#[test]
fn a_version_rises_with_every_write_from_anywhere() {
    let disk = Disk::new();
    let runtime = Live::on(disk.store(&[""])).runtime;
    let version = || runtime.vfs().content_version("sub/f.txt").unwrap();
    let mut last = version();
    assert_eq!(last, 0);
    for round in 0..20 {
        match round % 4 {
            0 | 1 => runtime.vfs().write("sub/f.txt", b"00").unwrap(),
            _ => disk.write("sub/f.txt", format!("{round:02}")),
        }
        assert!(version() > last, "round {round}");
        last = version();
        runtime.vfs().read("sub/f.txt").unwrap();
        assert_eq!(version(), last);
    }
    fs::remove_file(disk.path("sub/f.txt")).unwrap();
    assert_eq!(version(), 0);
}

#[cfg(unix)]
#[test]
fn no_path_leaves_the_roots() {
    let disk = Disk::new();
    disk.write("root/sub/f.txt", "inside");
    disk.write("outside/f.txt", "outside");
    disk.link("root/file", "outside/f.txt");
    disk.link("root/folder", "outside");
    disk.link("root/dangling", "outside/new.txt");
    disk.link("root/loop", "root/loop");
    let runtime = Live::on(disk.store(&["root"])).runtime;
    let outside = "it leads outside the asset roots";
    for (path, reason) in [
        ("../outside/f.txt", outside),
        ("sub\\..\\..\\outside\\new.txt", outside),
        ("file", outside),
        ("folder/f.txt", outside),
        ("folder/made/new.txt", outside),
        ("dangling", outside),
        ("dangling/new.txt", outside),
        (&disk.store_path("outside/f.txt"), "the path is absolute"),
        ("loop", "loop"),
        ("sub", "not a regular file"),
        ("sub/..", "not a regular file"),
        ("", "is no path"),
        ("a\0b", "is no path"),
    ] {
        let errors = [
            runtime.vfs().read(path).unwrap_err(),
            runtime.vfs().write(path, b"lost").unwrap_err(),
            runtime.vfs().content_version(path).unwrap_err(),
        ];
        errors
            .iter()
            .for_each(|error| assert_contains(&error.to_string(), reason));
    }
    assert_eq!(
        (disk.list("outside"), disk.read("outside/f.txt")),
        (vec!["f.txt".into()], "outside".into())
    );
}

#[cfg(unix)]
#[test]
fn a_write_keeps_links_and_permissions_and_a_reader_keeps_the_old_file() {
    use std::os::unix::fs::PermissionsExt;

    let disk = Disk::new();
    disk.write("real.txt", "old");
    disk.link("link.txt", "real.txt");
    let set_mode =
        |mode| fs::set_permissions(disk.path("real.txt"), PermissionsExt::from_mode(mode));
    let mode = |name| fs::metadata(disk.path(name)).unwrap().permissions().mode() & 0o777;
    let usual = mode("real.txt");
    set_mode(0o750).unwrap();
    let runtime = Live::on(disk.store(&[""])).runtime;
    let reader = fs::File::open(disk.path("real.txt")).unwrap();

    runtime.vfs().write("link.txt", b"new").unwrap();
    runtime.vfs().write("made.txt", b"new").unwrap();
    assert_eq!(std::io::read_to_string(reader).unwrap(), "old");
    assert!(disk.path("link.txt").is_symlink());
    assert_eq!((mode("real.txt"), mode("made.txt")), (0o750, usual));

    set_mode(0o444).unwrap();
    assert_contains(
        &runtime
            .vfs()
            .write("real.txt", b"")
            .unwrap_err()
            .to_string(),
        "read-only",
    );
    assert!(runtime.vfs().write("real.txt/under", b"").is_err());
    assert_eq!(disk.read("real.txt"), "new");
    assert_eq!(disk.list(""), ["link.txt", "made.txt", "real.txt"]);
}

#[test]
fn built_in_shaders_and_large_files_are_refused() {
    let disk = Disk::new();
    let mut limits = Limits::default();
    limits.max_file_bytes = 4;
    let runtime = Live::with_limits(disk.store(&[""]), limits).runtime;
    let double = runtime.resolve("@builtin::shaders.compute_double").unwrap();
    assert_contains(&double.source().unwrap(), "fn main");
    let refusal = double.set_source("").unwrap_err();
    assert_contains(&refusal.to_string(), "is built in");
    for (path, contents, reason) in [
        ("@builtin/shaders/x.wgsl", "", "is built in"),
        ("f", "12345", "5 bytes, over the limit of 4"),
    ] {
        let refusal = runtime.vfs().write(path, contents.as_bytes()).unwrap_err();
        assert_contains(&refusal.to_string(), reason);
    }
    assert!(disk.list("").is_empty());
}
