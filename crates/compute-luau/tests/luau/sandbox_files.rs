//! Modules on disk.

use std::fs;
use std::path::PathBuf;

use compute_luau::sandbox::{FileModules, ModuleError, ModuleSource, Options};
use tempfile::TempDir;

use super::{Rig, headline};

/// A root folder, `mön projet`, inside a scratch folder.
struct Project {
    _scratch: TempDir,
    root: PathBuf,
}

impl Project {
    fn new(files: &[(&str, &str)]) -> Self {
        let scratch = TempDir::new().unwrap();
        let root = scratch.path().canonicalize().unwrap().join("mön projet");
        fs::create_dir(&root).unwrap();
        for (name, text) in files {
            let path = root.join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        Self {
            _scratch: scratch,
            root,
        }
    }

    fn path(&self, name: &str) -> String {
        let mut path = self.root.clone();
        path.extend(name.split('/'));
        path.display().to_string()
    }

    fn modules(&self) -> FileModules {
        FileModules::new(vec![self.root.join("missing"), self.root.clone()])
    }

    fn resolve(&self, request: &str) -> Result<String, ModuleError> {
        self.modules().resolve(&self.path("main.luau"), request)
    }

    fn rig(&self) -> Rig {
        Rig::with_source(self.modules(), Options::default())
    }
}

#[test]
fn a_request_finds_the_best_file() {
    let names = [
        "init.luau",
        "a.luau",
        "a.lua",
        "a/init.luau",
        "b.lua",
        "c/init.luau",
        "d/init.lua",
        "e.test.luau",
    ];
    let project = Project::new(&names.map(|name| (name, "")));
    for (request, file) in [
        ("./a", "a.luau"),
        ("./a.lua", "a.lua"),
        ("./a/", "a/init.luau"),
        ("./b", "b.lua"),
        ("./c", "c/init.luau"),
        ("./d", "d/init.lua"),
        ("./e.test", "e.test.luau"),
        ("./c/.././a.luau", "a.luau"),
        ("../mön projet", "init.luau"),
    ] {
        assert_eq!(
            project.resolve(request),
            Ok(project.path(file)),
            "{request}"
        );
    }
}

#[test]
fn a_request_is_relative_to_the_file_that_contains_it() {
    let project = Project::new(&[
        ("name.luau", "return 'top'"),
        ("lib/name.luau", "return 'lib'"),
        (
            "lib/init.luau",
            "return function(load) return require('@self/name'), require('./name'), load('./name') end",
        ),
    ]);
    let mut rig = project.rig();
    let source = "print(require('./lib')(require))";
    rig.sandbox
        .start(&project.path("main.luau"), source, &[])
        .unwrap();
    assert_eq!(rig.printed(), ["lib\ttop\ttop"]);
    let loaded = ["lib/init.luau", "lib/name.luau", "name.luau"];
    assert_eq!(
        rig.sandbox.required(),
        loaded.map(|name| project.path(name))
    );
}

#[test]
fn an_init_file_stands_for_its_folder() {
    let names = [
        "util.luau",
        "a/util.luau",
        "a/pkg/init.luau",
        "a/pkg/util.luau",
        "a/pkg/only.luau",
        "a/old/init.lua",
        "a/util/part.luau",
    ];
    let project = Project::new(&names.map(|name| (name, "")));
    let resolve = |from, request| project.modules().resolve(&project.path(from), request);
    for (from, request, file) in [
        ("a/pkg/init.luau", "./util", "a/util.luau"),
        ("a/pkg/init.luau", "../util", "util.luau"),
        ("a/pkg/init.luau", "./pkg/util", "a/pkg/util.luau"),
        ("a/pkg/init.luau", "@self/util", "a/pkg/util.luau"),
        ("a/pkg/init.luau", "@Self/../util", "a/util.luau"),
        ("a/pkg/init.luau", "@self", "a/pkg/init.luau"),
        ("a/old/init.lua", "./util", "a/util.luau"),
        ("a/pkg/only.luau", "./util", "a/pkg/util.luau"),
        ("a/util.luau", "@self/part", "a/util/part.luau"),
        ("a/util.luau", "@self", "a/util.luau"),
    ] {
        assert_eq!(
            resolve(from, request),
            Ok(project.path(file)),
            "{from}: {request}"
        );
    }
    let refusal = resolve("a/pkg/init.luau", "./only")
        .unwrap_err()
        .to_string();
    assert!(refusal.ends_with("write \"@self/only\""), "{refusal}");
    let outside = resolve("util.luau", "@self/../../x");
    assert!(matches!(outside, Err(ModuleError::OutsideRoots { .. })));
}

#[test]
fn a_script_that_is_an_init_file_is_known_to_its_modules() {
    let source = "print('main') require('@self/a')";
    let files = [
        ("pkg/init.luau", source),
        ("pkg/a.luau", "require('../pkg')"),
        ("init.luau", ""),
    ];
    let project = Project::new(&files);
    let mut rig = project.rig();
    let error = rig
        .sandbox
        .start(&project.path("./pkg/init.luau"), source, &[]);
    assert!(headline(&error.unwrap_err()).contains("in a cycle"));
    assert_eq!(rig.printed(), ["main"]);
}

#[test]
fn the_script_is_known_to_its_modules_however_its_path_was_spelled() {
    let source = "print('main') require('./a')";
    let project = Project::new(&[("main.luau", source), ("a.luau", "require('./main')")]);
    let mut rig = project.rig();
    let error = rig.sandbox.start(&project.path("./main.luau"), source, &[]);
    assert!(headline(&error.unwrap_err()).contains("in a cycle"));
    assert_eq!(rig.printed(), ["main"]);
}

#[test]
fn a_missing_module_lists_where_it_was_looked_for() {
    let project = Project::new(&[("notes.txt", "")]);
    let tried = [".luau", ".lua", "/init.luau", "/init.lua"];
    let tried = tried.map(|ending| project.path(&format!("notes.txt{ending}")));
    assert_eq!(
        project.resolve("./notes.txt").unwrap_err().to_string(),
        format!(
            "cannot find the module \"./notes.txt\"; looked for {}",
            tried.join(", ")
        )
    );
}

#[test]
fn only_relative_requests_are_served() {
    let project = Project::new(&[("a.luau", "")]);
    for request in ["a", "", "@alias/a", &project.path("a.luau")] {
        let result = project.resolve(request);
        assert!(
            matches!(result, Err(ModuleError::NotRelative { .. })),
            "{request}"
        );
    }
}

#[test]
fn dots_do_not_lead_out_of_the_roots() {
    let project = Project::new(&[("../outside.luau", ""), ("../mön projet2/a.luau", "")]);
    for request in [
        "../outside",
        "../absent",
        "./x/../../outside.luau",
        "../mön projet2/a",
    ] {
        let result = project.resolve(request);
        assert!(
            matches!(result, Err(ModuleError::OutsideRoots { .. })),
            "{request}"
        );
    }
    let read = project.modules().read(&project.path("../outside.luau"));
    assert!(matches!(read, Err(ModuleError::OutsideRoots { .. })));
}

#[cfg(unix)]
#[test]
fn links_are_followed_only_within_the_roots() {
    let project = Project::new(&[("../outside.luau", ""), ("a.luau", "")]);
    for (target, link) in [
        ("../outside.luau", "out.luau"),
        ("..", "up"),
        ("a.luau", "alias.luau"),
    ] {
        std::os::unix::fs::symlink(target, project.root.join(link)).unwrap();
    }
    assert_eq!(project.resolve("./alias"), Ok(project.path("a.luau")));
    for request in ["./out", "./up/outside"] {
        let result = project.resolve(request);
        assert!(
            matches!(result, Err(ModuleError::OutsideRoots { .. })),
            "{request}"
        );
    }
}

#[test]
fn a_huge_or_undecodable_file_is_refused() {
    let project = Project::new(&[]);
    let (huge, binary) = (project.path("huge.luau"), project.path("binary.luau"));
    fs::File::create(&huge)
        .unwrap()
        .set_len((16 << 20) + 1)
        .unwrap();
    fs::write(&binary, [0xff, 0xfe, 0, 0]).unwrap();
    let refusal = |path: &str| project.modules().read(path).unwrap_err().to_string();
    assert_eq!(
        refusal(&huge),
        format!("cannot read {huge}: a module may be at most 16777216 bytes")
    );
    let refused = refusal(&binary);
    assert!(
        refused.starts_with(&format!("cannot read {binary}: line 1: "))
            && refused.contains("UTF-32"),
        "{refused}"
    );
}
