use compute_assets::{AssetStore, FileStore, StoreProblem};

use crate::support::{Disk, assert_contains, library_of, wgsl_of};

/// The folders and search errors of a store, sorted.
fn listing(disk: &Disk, store: &FileStore) -> Vec<String> {
    let mut found: Vec<_> = store
        .shader_folders()
        .into_iter()
        .map(|found| disk.relative(found.unwrap_or_else(|error| error.to_string())))
        .collect();
    found.sort();
    found
}

/// What `#include "path"` gives in `root/fx/a.computeShader`.
fn include(disk: &Disk, roots: &[&str], path: &str) -> String {
    let including = disk.store_path("root/fx/a.computeShader/shader.wgsl");
    let resolved = disk.store(roots).resolve_include(&including, path);
    disk.relative(resolved.unwrap_or_else(|error| error.problem.to_string()))
}

#[test]
fn the_search_is_recursive_and_skips_hidden_and_build_folders() {
    let disk = Disk::new();
    for folder in [
        "",
        "x/y z/",
        ".git/",
        "target/",
        "x/node_modules/",
        "__MACOSX/",
    ] {
        disk.shader(format!("{folder}a.computeShader"));
    }
    disk.write("file.computeShader", "");
    assert_eq!(
        listing(&disk, &disk.store(&[""])),
        ["a.computeShader", "x/y z/a.computeShader"]
    );
    assert_eq!(
        listing(&disk, &disk.store(&["target"])),
        ["target/a.computeShader"]
    );
}

#[test]
fn overlapping_and_repeated_roots_list_a_shader_once() {
    let disk = Disk::new();
    disk.shader("x/y/a.computeShader");
    let store = disk.store(&["x/y", "x", "x/y/..", "x/y/a.computeShader", "x/"]);
    assert_eq!(listing(&disk, &store), ["x/y/a.computeShader"]);
}

#[test]
fn a_root_has_to_be_a_folder() {
    let disk = Disk::new();
    disk.write("file", "");
    let error = |root| disk.relative(FileStore::open([disk.path(root)]).unwrap_err());
    assert_eq!(error("gone"), "gone: no such file or folder");
    assert_eq!(error("file"), "file: it is not a folder");
}

#[test]
fn a_narrowed_store_lists_less_but_includes_as_much() {
    let disk = Disk::new();
    disk.shader("root/a.computeShader");
    disk.shader("root/b.computeShader");
    disk.write("root/common.wgsl", "");
    let open = || FileStore::open([disk.path("root")]).unwrap();
    let store = open()
        .only_under([disk.path("root/b.computeShader")])
        .unwrap();
    assert_eq!(listing(&disk, &store), ["root/b.computeShader"]);
    let including = disk.store_path("root/b.computeShader/shader.wgsl");
    assert!(store.resolve_include(&including, "common.wgsl").is_ok());
    assert!(open().only_under([disk.path("")]).is_err());
}

#[test]
fn an_identity_is_the_same_in_either_unicode_form() {
    let (composed, decomposed) = ("caf\u{E9} noir", "cafe\u{301} noir");
    let guids = [composed, decomposed].map(|on_disk| {
        let disk = Disk::new();
        disk.shader(format!("mes effets é/{on_disk}.computeShader"));
        let library = library_of(&disk.store(&[""]));
        assert!(wgsl_of(&library, composed).is_ok());
        let asset = library.find(decomposed).unwrap();
        assert_eq!(&*asset.identity, composed);
        asset.guid
    });
    assert_eq!(guids[0], guids[1]);
}

#[test]
fn an_include_is_looked_for_beside_the_file_then_under_each_root() {
    let disk = Disk::new();
    disk.shader("root/fx/a.computeShader");
    for file in [
        "root/fx/a.computeShader/1",
        "root/1",
        "root/2",
        "more/2",
        "more/lib/3",
        "root/e\u{301}",
    ] {
        disk.write(file, "");
    }
    for (path, found) in [
        ("1", "root/fx/a.computeShader/1"),
        ("2", "root/2"),
        ("../../2", "root/2"),
        ("./../a.computeShader//1", "root/fx/a.computeShader/1"),
        ("lib/3", "more/lib/3"),
        ("lib\\3", "more/lib/3"),
        ("../../../more/lib/3", "more/lib/3"),
        ("\u{E9}", "root/e\u{301}"),
        ("lib", "it is not a regular file"),
    ] {
        assert_eq!(include(&disk, &["root", "more"], path), found, "{path}");
    }
    for missing in ["4", "../4", "2/4"] {
        assert_eq!(
            include(&disk, &["root", "more"], missing),
            "no such file beside the including file or under an asset root (root, more)"
        );
    }
}

#[test]
fn nothing_outside_the_roots_is_included_or_read() {
    let disk = Disk::new();
    disk.shader("root/fx/a.computeShader");
    disk.write("private", "");
    disk.write("root-2/private", "");
    for path in [
        "../../../private",
        "../../../root-2/private",
        "../../../not-there",
    ] {
        assert_eq!(
            include(&disk, &["root"], path),
            "it leads outside the asset roots (root)"
        );
    }
    assert_contains(
        &include(&disk, &["root"], &disk.store_path("private")),
        "absolute",
    );
    let error = disk
        .store(&["root"])
        .read(&disk.store_path("root/../private"), 9)
        .unwrap_err();
    assert!(matches!(error.problem, StoreProblem::OutsideRoots { .. }));
}

#[test]
fn a_huge_file_is_refused_by_its_length() {
    let disk = Disk::new();
    disk.shader("a.computeShader");
    let body = std::fs::File::create(disk.path("a.computeShader/shader.wgsl")).unwrap();
    body.set_len(64 << 20).unwrap();
    let message = wgsl_of(&library_of(&disk.store(&[""])), "a").unwrap_err();
    assert_contains(
        &message,
        "the file is 67108864 bytes, over the limit of 4194304",
    );
}

#[cfg(unix)]
mod links {
    use super::*;

    #[test]
    fn loops_end_and_a_linked_folder_is_listed_once() {
        let disk = Disk::new();
        disk.shader("z/a.computeShader");
        disk.link("z/up", "");
        disk.link("alias", "z");
        disk.link("a.computeShader", "z/a.computeShader");
        disk.link("itself", "itself");
        assert_eq!(listing(&disk, &disk.store(&[""])), ["z/a.computeShader"]);
    }

    #[test]
    fn a_link_can_give_a_folder_its_identity() {
        let disk = Disk::new();
        disk.shader(".cache/1234");
        disk.link("a.computeShader", ".cache/1234");
        assert!(wgsl_of(&library_of(&disk.store(&[""])), "a").is_ok());
    }

    #[test]
    fn a_root_may_itself_be_a_link() {
        let disk = Disk::new();
        disk.shader("real/a.computeShader");
        disk.link("root", "real");
        let store = disk.store(&["root"]);
        assert_eq!(listing(&disk, &store), ["root/a.computeShader"]);
        assert!(wgsl_of(&library_of(&store), "a").is_ok());
    }

    #[test]
    fn a_link_out_of_the_roots_is_refused_and_one_inside_is_the_same_file() {
        let disk = Disk::new();
        disk.shader("root/fx/a.computeShader");
        disk.shader("away/b.computeShader");
        disk.write("root/common", "");
        disk.link("root/alias", "root/common");
        disk.link("root/out", "away");
        disk.link("root/file", "away/b.computeShader/shader.wgsl");

        assert_eq!(include(&disk, &["root"], "alias"), "root/common");
        let outside = "it leads outside the asset roots (root)";
        assert_eq!(include(&disk, &["root"], "file"), outside);
        assert_eq!(
            include(&disk, &["root"], "out/b.computeShader/shader.wgsl"),
            outside
        );
        assert_eq!(
            listing(&disk, &disk.store(&["root"])),
            ["root/fx/a.computeShader", &format!("root/out: {outside}")]
        );
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_name_that_is_not_unicode_works_as_a_root_and_is_reported_below_one() {
    use std::os::unix::ffi::OsStrExt;
    use std::path::Path;

    let disk = Disk::new();
    let latin = Path::new(std::ffi::OsStr::from_bytes(b"caf\xE9"));
    disk.shader(latin.join("a.computeShader"));
    disk.shader("b.computeShader");
    assert_eq!(
        listing(&disk, &disk.store(&[""])),
        [
            "b.computeShader",
            "caf\u{FFFD}/a.computeShader: its path is not valid UTF-8; rename it"
        ]
    );
    let store = std::sync::Arc::new(FileStore::open([disk.path(latin)]).unwrap());
    assert!(wgsl_of(&library_of(&store), "a").is_ok());
}

#[test]
fn a_folder_that_cannot_be_searched_is_reported_and_costs_no_other() {
    let disk = Disk::new();
    disk.shader("kept/a.computeShader");
    disk.shader("lost/b.computeShader");
    let store = disk.store(&["kept", "lost"]);
    std::fs::remove_dir_all(disk.path("lost")).unwrap();
    assert_eq!(
        listing(&disk, &store),
        ["kept/a.computeShader", "lost: no such file or folder"]
    );
}

#[cfg(windows)]
#[test]
fn a_real_path_of_a_drive_or_a_share_has_a_plain_spelling() {
    for (real, plain) in [
        (r"\\?\C:\my world\a.png", r"C:\my world\a.png"),
        (r"\\?\C:\", r"C:\"),
        (r"\\?\UNC\host\share\a.png", r"\\host\share\a.png"),
        (r"world\a.png", r"world\a.png"),
    ] {
        let found = compute_assets::Roots::plain(real.as_ref());
        assert_eq!(found.to_str(), Some(plain));
    }
}
