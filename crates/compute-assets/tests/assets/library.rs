use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use compute_assets::{AssetStore, Library, Limits, MemoryStore, ResolveError, StoreError};

use crate::support::{BINDINGS, BODY, assert_contains, library_of, memory_store, utf16, wgsl_of};

const SIDECAR: &str = "blur.computeShader/shader.wgsl.meta";

fn guid_from(sidecar: impl Into<Vec<u8>>) -> Result<String, String> {
    let store = memory_store(&["blur.computeShader"]);
    store.insert(SIDECAR, sidecar);
    match library_of(&store).find("blur") {
        Ok(asset) => Ok(asset.guid.to_string()),
        Err(error) => Err(error.to_string()),
    }
}

#[test]
fn a_shader_is_found_by_identity_folder_name_or_guid() {
    let library = library_of(&memory_store(&[
        "fx/blur.computeShader",
        "other.computeshader",
    ]));
    let asset = library.find("blur").unwrap();
    assert_eq!(
        (&*asset.identity, &*asset.folder),
        ("blur", "fx/blur.computeShader")
    );
    assert_eq!(library.find("blur.computeShader").unwrap(), asset);
    assert_eq!(library.find(&asset.guid).unwrap(), asset);
    assert_ne!(library.find("other").unwrap().guid, asset.guid);
}

#[test]
fn a_derived_guid_never_changes() {
    let library = library_of(&memory_store(&["any/where/blur.computeShader"]));
    assert_eq!(
        &*library.find("blur").unwrap().guid,
        "e0ade3d0-af03-502f-b0ba-b554124b8dc0"
    );
}

#[test]
fn a_sidecar_pins_the_guid_as_it_is_written() {
    for guid in [
        "705c73a8-0000-4000-8000-00000000000a",
        "00123",
        "12e45",
        "Old_id.2",
    ] {
        assert_eq!(guid_from(format!("guid: {guid}")).as_deref(), Ok(guid));
    }
    assert_eq!(
        guid_from("version: 2\nguid: 'abc' # ours\nx: [1]").unwrap(),
        "abc"
    );
    assert_eq!(guid_from(r#"{ "guid": "abc" }"#).unwrap(), "abc");
    assert_eq!(
        guid_from(utf16("\u{FEFF}guid: abc\r\n", u16::to_le_bytes)).unwrap(),
        "abc"
    );
}

#[test]
fn a_malformed_sidecar_is_an_error_not_a_new_guid() {
    let too_long = format!("guid: {}", "a".repeat(129));
    let too_deep = format!("guid: a\nx: {}", "[".repeat(60_000));
    for (sidecar, place, cause) in [
        ("", "1:1", "no `guid`"),
        ("id: abc", "1:1", "no `guid`"),
        ("guid:", "1:1", "no `guid`"),
        ("abc", "1:1", "expected a `guid: ...` line"),
        ("guid: ''", "1:7", "letters, digits"),
        ("\nguid: a::b", "2:7", "a::b"),
        ("guid: a#1", "1:7", "a#1"),
        ("guid: a,b", "1:7", "a,b"),
        ("guid: [a]", "1:7", "sequence"),
        ("guid: a\nguid: b", "1:1", "duplicate"),
        ("guid: a\nx: y: z", "2:5", "not allowed"),
        (&too_long, "1:7", "129"),
        (&too_deep, "1:1", "128 deep"),
    ] {
        let message = guid_from(sidecar).unwrap_err();
        assert_contains(&message, &format!("{SIDECAR}:{place}"));
        assert_contains(&message, cause);
    }
}

#[test]
fn an_unknown_name_gets_the_nearest_ones() {
    let folders =
        ["blur", "bloom", "carve", "nbody", "sharpen"].map(|name| format!("{name}.computeShader"));
    let library = library_of(&memory_store(&folders.each_ref().map(String::as_str)));
    assert_eq!(
        library.find("blru").unwrap_err().to_string(),
        "no compute shader is called `blru`; the nearest are `blur`, `bloom`, `carve`"
    );
    for (name, first) in [
        ("NBODY", "nbody"),
        ("shaders/carve.computeShader", "carve"),
        ("compute_double", "@builtin::shaders.compute_double"),
        ("", "blur"),
    ] {
        let Err(ResolveError::Unknown { nearest, .. }) = library.find(name) else {
            panic!("`{name}` should be unknown");
        };
        assert_eq!(&*nearest[0], first);
    }
}

#[test]
fn a_shared_identity_fails_only_for_that_identity() {
    let library = library_of(&memory_store(&[
        "a/blur.computeShader",
        "b/blur.computeShader",
        "fine.computeShader",
    ]));
    assert_eq!(
        library.find("blur").unwrap_err().to_string(),
        "the identity `blur` belongs to a/blur.computeShader and b/blur.computeShader; \
         rename all but one"
    );
    assert!(wgsl_of(&library, "fine").is_ok());
}

#[test]
fn two_shaders_never_get_one_guid() {
    let store = memory_store(&["blur.computeShader", "copy.computeShader"]);
    store.insert(SIDECAR, "guid: same");
    store.insert("copy.computeShader/shader.wgsl.meta", "guid: same");
    let library = library_of(&store);
    assert!(library.find("blur").is_ok());
    for name in ["copy", "same"] {
        assert_contains(
            &library.find(name).unwrap_err().to_string(),
            "`same` belongs to blur.computeShader and copy.computeShader",
        );
    }
    assert!(library.find("blur").is_ok());
}

#[test]
fn the_built_in_shader_needs_no_files() {
    let library = library_of(&memory_store(&[]));
    let identity = "@builtin::shaders.compute_double";
    assert_contains(&wgsl_of(&library, identity).unwrap(), "data[i] *= 2.0");

    let asset = library.find(identity).unwrap();
    let sidecar =
        include_str!("../../builtin/shaders/compute_double.computeShader/shader.wgsl.meta");
    assert_contains(sidecar, &asset.guid);
    assert_eq!(library.find(&asset.guid).unwrap(), asset);
}

struct CountingStore {
    files: Arc<MemoryStore>,
    reads: AtomicUsize,
}

impl AssetStore for CountingStore {
    fn shader_folders(&self) -> Vec<Result<String, StoreError>> {
        self.files.shader_folders()
    }

    fn read(&self, path: &str, max_bytes: u64) -> Result<Vec<u8>, StoreError> {
        self.reads.fetch_add(1, Ordering::Relaxed);
        self.files.read(path, max_bytes)
    }

    fn resolve_include(&self, including: &str, path: &str) -> Result<String, StoreError> {
        self.files.resolve_include(including, path)
    }
}

#[test]
fn indexing_reads_nothing_and_finding_reads_one_sidecar() {
    let store = Arc::new(CountingStore {
        files: memory_store(&["a.computeShader", "b.computeShader", "c.computeShader"]),
        reads: AtomicUsize::new(0),
    });
    let library = library_of(&store);
    assert_eq!(store.reads.load(Ordering::Relaxed), 0);
    library.find("b").unwrap();
    assert_eq!(store.reads.load(Ordering::Relaxed), 1);
}

#[test]
fn the_schema_outlives_a_broken_body() {
    let store = memory_store(&["blur.computeShader"]);
    store.insert("blur.computeShader/shader.wgsl", "#include \"gone.wgsl\"");
    let library = library_of(&store);
    let asset = library.find("blur").unwrap();
    let loaded = library.load(&asset);
    assert_eq!(loaded.schema.unwrap().bindings[0].name, "data");
    assert!(loaded.shader.is_err());

    store.insert("blur.computeShader/shader.wgsl", BODY);
    assert!(library.load(&asset).shader.is_ok());
}

#[test]
fn errors_of_both_files_come_together() {
    let store = memory_store(&["blur.computeShader"]);
    store.insert(
        "blur.computeShader/bindings.yaml",
        "bindings:\n  - { name: a, kind: bufer }",
    );
    store.insert(
        "blur.computeShader/shader.wgsl",
        "\n\n#include \"gone.wgsl\"",
    );
    let message = wgsl_of(&library_of(&store), "blur").unwrap_err();
    assert_contains(&message, "blur.computeShader/bindings.yaml:2:");
    assert_contains(&message, "blur.computeShader/shader.wgsl:3:");
}

#[test]
fn only_the_readme_may_be_missing() {
    let store = memory_store(&[]);
    store.insert("a.computeShader/notes.txt", "");
    store.insert("b.computeShader/bindings.yaml", BINDINGS);
    store.insert("b.computeShader/shader.wgsl", BODY);
    let library = library_of(&store);
    let message = wgsl_of(&library, "a").unwrap_err();
    assert_contains(&message, "a.computeShader/bindings.yaml");
    assert_contains(&message, "a.computeShader/shader.wgsl");
    assert!(wgsl_of(&library, "b").is_ok());
}

#[test]
fn includes_are_decoded_and_found_beside_then_under_the_root() {
    let store = memory_store(&["fx/blur.computeShader"]);
    let includes =
        "#include \"near.wgsl\"\n#include \"lib/far.wgsl\"\n#include \"../../lib/far.wgsl\"\n";
    store.insert(
        "fx/blur.computeShader/shader.wgsl",
        format!("{includes}{BODY}"),
    );
    store.insert("fx/blur.computeShader/near.wgsl", "const NEAR = 1;");
    store.insert("near.wgsl", "const SHADOWED = 1;");
    store.insert(
        "./lib/far.wgsl",
        utf16("const FAR = 2;\r\n", u16::to_be_bytes),
    );
    let wgsl = wgsl_of(&library_of(&store), "blur").unwrap();
    assert_contains(&wgsl, "NEAR");
    assert!(!wgsl.contains("SHADOWED"));
    assert_eq!(wgsl.matches("const FAR = 2;\n").count(), 1);
}

#[test]
fn a_refused_include_is_reported_at_its_line() {
    for (path, cause) in [
        ("../../x.wgsl", "outside the asset roots"),
        ("/x.wgsl", "absolute"),
        ("C:/x.wgsl", "absolute"),
        ("../y.wgsl", "no such file"),
        ("junk.wgsl", "not a text file"),
    ] {
        let store = memory_store(&["blur.computeShader"]);
        store.insert("x.wgsl", "");
        store.insert("junk.wgsl", [0; 8]);
        store.insert(
            "blur.computeShader/shader.wgsl",
            format!("\n#include \"{path}\"\n{BODY}"),
        );
        let message = wgsl_of(&library_of(&store), "blur").unwrap_err();
        assert_contains(&message, "blur.computeShader/shader.wgsl:2:");
        assert_contains(&message, cause);
    }
}

#[test]
fn the_size_limit_counts_text_not_its_encoding() {
    let mut limits = Limits::default();
    limits.schema.max_bytes = BINDINGS.len();
    let store = memory_store(&["blur.computeShader"]);
    let library = Library::new(store.clone(), limits);

    let saved = format!("\u{FEFF}{}", BINDINGS.replace('\n', "\r\n"));
    store.insert(
        "blur.computeShader/bindings.yaml",
        utf16(&saved, u16::to_le_bytes),
    );
    assert!(wgsl_of(&library, "blur").is_ok());

    for padding in [1, 1000] {
        store.insert(
            "blur.computeShader/bindings.yaml",
            BINDINGS.to_owned() + &"#".repeat(padding),
        );
        let message = wgsl_of(&library, "blur").unwrap_err();
        assert_contains(&message, &format!("limit of {}", BINDINGS.len()));
    }
}
