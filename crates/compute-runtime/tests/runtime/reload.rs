//! Edits to a store in memory, each taken up at the end of a frame.

use std::sync::Arc;

use compute_runtime::AssetType;
use compute_runtime::assets::{AssetStore, Change, ChangeSink, MemoryStore, StoreError};
use parking_lot::Mutex;

use crate::assets_support::assert_contains;
use crate::live_support::{BINDINGS, Live, Running, add_shader, body, constant, including, names};

const WGSL: &str = "a.computeShader/shader.wgsl";
const YAML: &str = "a.computeShader/bindings.yaml";
const META: &str = "a.computeShader/shader.wgsl.meta";

fn one_shader() -> (Arc<MemoryStore>, Live) {
    let store = Arc::new(MemoryStore::new());
    add_shader(&store, "a", &body(1));
    (store.clone(), Live::on(store))
}

#[test]
fn an_edit_keeps_buffers_and_params_and_a_broken_one_keeps_the_program() {
    let (store, mut live) = one_shader();
    let a = live.start("a");
    a.shader.set_param("gain", 10).unwrap();
    assert_eq!(live.run(&a), [10.0, 1.0]);

    store.insert(WGSL, body(2));
    store.insert(
        YAML,
        BINDINGS.replace("params: [", "params: [{ name: first }, "),
    );
    live.settle();
    assert_eq!(live.run(&a), [20.0, 2.0]);

    store.insert(WGSL, body("oops"));
    live.settle();
    assert_contains(&a.reason(), "a.computeShader/shader.wgsl:2:");
    assert_eq!(live.run(&a), [20.0, 3.0]);
    assert!(a.shader.status()[0].stale);

    store.insert(WGSL, body(3));
    live.settle();
    assert_eq!((a.state(), live.run(&a)), ("ready", vec![30.0, 4.0]));
}

#[test]
fn no_dispatch_is_lost_when_a_file_is_saved_empty_and_then_whole() {
    for (path, text) in [(WGSL, body(1)), (YAML, BINDINGS.to_owned())] {
        let (store, mut live) = one_shader();
        let a = live.start("a");
        a.shader.set_param("gain", 4).unwrap();
        store.insert(path, "");
        live.host.frame();
        assert_eq!(live.run(&a), [4.0, 1.0], "{path}");
        assert_eq!(live.run(&a), [4.0, 2.0], "{path}");
        store.insert(path, text);
        live.host.frame();
        assert_eq!((live.run(&a), a.state()), (vec![4.0, 3.0], "ready"));
    }
}

#[test]
fn only_the_newest_of_several_writes_lands() {
    let (_, mut live) = one_shader();
    let a = live.start("a");
    for value in ["2", "oops", "3", "4"] {
        a.shader.set_source(&body(value)).unwrap();
        assert_eq!(a.state(), "pending");
    }
    assert_eq!(a.shader.source().unwrap(), body(4));
    assert_eq!((live.value(&a), a.state()), (4.0, "ready"));
}

#[test]
fn bindings_are_parsed_again_only_when_their_text_changes() {
    let (store, mut live) = one_shader();
    let a = live.start("a");
    let first = a.shader.bindings().unwrap();
    a.shader.set_source(&body(2)).unwrap();
    a.shader.compile();
    store.insert(YAML, BINDINGS);
    live.settle();
    assert!(Arc::ptr_eq(&first, &a.shader.bindings().unwrap()));

    let renamed = BINDINGS.replace("gain", "level");
    live.runtime.vfs().write(YAML, renamed.as_bytes()).unwrap();
    assert_eq!(a.shader.bindings().unwrap().params[0].name, "level");
}

#[test]
fn an_include_recompiles_only_its_users_that_are_in_use() {
    let store = Arc::new(MemoryStore::new());
    store.insert("lib/outer.wgsl", "#include \"inner.wgsl\"");
    store.insert("lib/inner.wgsl", constant(1));
    for name in ["user", "unused", "only_read"] {
        add_shader(&store, name, &including("lib/outer.wgsl"));
    }
    add_shader(&store, "other", &body(9));
    let mut live = Live::on(store.clone());
    let (user, _other) = (live.start("user"), live.start("other"));
    let only_read = Running::of(live.runtime.resolve("only_read").unwrap());
    only_read.shader.bindings().unwrap();

    store.insert("lib/inner.wgsl", constant(2));
    assert_eq!((live.value(&user), live.compiles()), (2.0, 3));
    assert_eq!((only_read.state(), live.value(&only_read)), ("absent", 2.0));

    store.insert("lib/inner.wgsl", constant(2));
    store.insert("elsewhere/inner.wgsl", constant(7));
    assert_eq!((live.value(&user), live.compiles()), (2.0, 4));
}

#[test]
fn an_include_that_appears_is_mended_or_shadows_another_is_taken_up() {
    let (store, mut live) = one_shader();
    store.insert(WGSL, including("lib/k.wgsl"));
    let a = live.start("a");
    assert_contains(&a.reason(), "cannot include");

    store.insert("lib/k.wgsl", "/* never closed");
    live.settle();
    assert_contains(&a.reason(), "lib/k.wgsl:1:1");
    store.insert("lib/k.wgsl", constant(1));
    assert_eq!(live.value(&a), 1.0);

    store.insert("spare/k.wgsl", constant(2));
    live.settle();
    store.rename("spare", "a.computeShader/lib");
    assert_eq!(live.value(&a), 2.0);
    store.remove("a.computeShader/lib");
    assert_eq!(live.value(&a), 1.0);
}

#[test]
fn what_is_created_or_edited_compiles_at_once_and_is_no_dependency() {
    let (store, mut live) = one_shader();
    let runtime = live.runtime.clone();
    let state = |name| runtime.program_state(name).as_str();
    store.insert("a.computeShader/README.md", "Not code.");
    live.settle();
    assert_eq!(state("a"), "absent");
    store.insert(WGSL, body(2));
    live.settle();
    assert_eq!(state("a"), "ready");

    let write = |name: &str, text: &str| {
        runtime
            .vfs()
            .write(&format!("new/b.computeShader/{name}"), text.as_bytes())
            .unwrap();
    };
    write("shader.wgsl", &body(5));
    assert_eq!(state("b"), "absent");
    write("bindings.yaml", BINDINGS);
    assert_eq!(state("b"), "pending");
    write("shader.wgsl.meta", "guid: pinned");
    assert_eq!(state("b"), "pending");
    assert!(runtime.dependencies().is_empty());

    let b = Running::of(runtime.resolve("b").unwrap());
    assert_eq!((&**b.shader.guid(), live.value(&b)), ("pinned", 5.0));
}

#[test]
fn a_moved_folder_keeps_its_reference_and_a_vanished_one_runs_on() {
    let (store, mut live) = one_shader();
    let a = live.start("a");
    a.shader.set_param("gain", 3).unwrap();
    store.rename("a.computeShader", "deep/a.computeShader");
    store.insert(&format!("deep/{WGSL}"), body(2));
    assert_eq!(live.value(&a), 6.0);
    assert_eq!(live.runtime.resolve("a").unwrap(), a.shader);

    store.remove("deep");
    assert_eq!(live.value(&a), 6.0);
    assert_contains(
        &a.reason(),
        "deep/a.computeShader:1:1: error: the shader is no longer here",
    );
    assert!(names(live.runtime.list(AssetType::ComputeShader)).is_empty());
    assert!(live.runtime.resolve("a").is_err() && a.shader.set_source("").is_err());
    assert_eq!(live.runtime.shader("a").unwrap(), a.shader);

    add_shader(&store, "a", &body(4));
    live.settle();
    assert_eq!((a.state(), live.run(&a)), ("ready", vec![12.0, 3.0]));
    assert_eq!(live.runtime.resolve("a").unwrap(), a.shader);
}

#[test]
fn a_renamed_folder_is_followed_by_its_guid() {
    let (store, mut live) = one_shader();
    store.insert(META, "guid: first");
    let old = live.start("a");
    store.rename("a.computeShader", "b.computeShader");
    store.insert("b.computeShader/shader.wgsl", body(2));
    assert_eq!((live.value(&old), old.state()), (2.0, "ready"));
    let renamed = live.runtime.resolve("b").unwrap();
    assert_eq!(
        (&renamed, &**renamed.identity(), &**renamed.guid()),
        (&old.shader, "b", "first")
    );
    assert!(live.runtime.resolve("a").is_err());

    add_shader(&store, "a", &body(7));
    store.insert(META, "guid: second");
    live.settle();
    let new = live.start("a");
    assert_eq!((live.value(&old), live.value(&new)), (2.0, 7.0));

    store.rename("a.computeShader", "spare");
    store.rename("b.computeShader", "a.computeShader");
    store.rename("spare", "b.computeShader");
    assert_eq!((live.value(&old), live.value(&new)), (2.0, 7.0));
    assert_eq!(live.runtime.resolve("a").unwrap(), old.shader);
}

#[test]
fn a_copy_does_not_disturb_the_shader_in_use() {
    let (store, mut live) = one_shader();
    let a = live.start("a");
    add_shader(&store, "copy/a", &body(2));
    assert_eq!((live.value(&a), a.state()), (1.0, "ready"));
    let error = live.runtime.resolve("a").unwrap_err().to_string();
    assert_contains(&error, "a.computeShader and copy/a.computeShader");

    store.remove("a.computeShader");
    assert_eq!(live.value(&a), 2.0);
}

#[test]
fn a_released_shader_compiles_again_on_its_next_dispatch() {
    let (_, mut live) = one_shader();
    let a = live.start("a");
    a.shader.set_param("gain", 5).unwrap();
    assert_eq!(live.run(&a), [5.0, 1.0]);
    a.shader.release();
    live.settle();
    assert_eq!(a.state(), "absent");
    assert_eq!((live.run(&a), live.compiles()), (vec![5.0, 2.0], 2));
}

/// An engine's store, which reports only what the test tells it to and logs what it is asked.
#[derive(Default)]
struct Engine {
    files: MemoryStore,
    sink: Mutex<Option<ChangeSink>>,
    asked: Mutex<Vec<String>>,
}

impl Engine {
    fn report(&self, change: Change) -> bool {
        self.sink.lock().as_ref().unwrap().report(change)
    }
}

impl AssetStore for Engine {
    fn shader_folders(&self) -> Vec<Result<String, StoreError>> {
        self.files.shader_folders()
    }

    fn assets(&self, place: Option<&str>) -> Vec<Result<String, StoreError>> {
        self.asked
            .lock()
            .push(place.unwrap_or("everything").to_owned());
        self.files.assets(place)
    }

    fn read(&self, path: &str, max_bytes: u64) -> Result<Vec<u8>, StoreError> {
        self.asked.lock().push(path.to_owned());
        self.files.read(path, max_bytes)
    }

    fn resolve_include(&self, including: &str, path: &str) -> Result<String, StoreError> {
        self.files.resolve_include(including, path)
    }

    fn subscribe(&self, sink: ChangeSink) {
        *self.sink.lock() = Some(sink);
    }
}

#[test]
fn among_a_thousand_assets_an_edit_looks_at_one_and_lost_events_at_all() {
    let store = Arc::new(Engine::default());
    add_shader(&store.files, "a", &body(1));
    (1..1000).for_each(|n| add_shader(&store.files, &format!("s{n}"), &body(n)));
    let mut live = Live::on(store.clone());
    live.settle();
    assert_eq!(
        (store.asked.lock().clone(), live.compiles()),
        (vec!["everything".into()], 0)
    );

    let (a, _) = (live.start("a"), live.start("s1"));
    store.asked.lock().clear();
    store.files.insert(WGSL, body(2));
    store.report(Change::Saved(WGSL.into()));
    assert_eq!((live.value(&a), live.compiles()), (2.0, 3));
    let asked = store.asked.lock().clone();
    assert!(
        asked.iter().all(|path| path.starts_with("a.computeShader")),
        "{asked:?}"
    );

    store.files.insert(WGSL, body(3));
    add_shader(&store.files, "new", &body(1));
    store.report(Change::Unknown);
    live.until(|live| live.runtime.program_state("new").as_str() == "ready");
    assert_eq!((live.value(&a), live.compiles()), (3.0, 5));

    let refusal = a.shader.set_source("").unwrap_err().to_string();
    assert_eq!(refusal, format!("{WGSL}: it is read-only"));
    drop(live);
    assert!(!store.report(Change::Unknown));
}

#[test]
fn files_in_any_letter_case_are_read_written_and_followed() {
    let store = Arc::new(MemoryStore::new());
    let file = |name: &str| format!("a.ComputeShader/{name}");
    store.insert(&file("Shader.wgsl"), body(1));
    store.insert(&file("bindings.yml"), BINDINGS);
    store.insert(&file("shader.WGSL.Meta"), "guid: pinned");
    let mut live = Live::on(store.clone());
    let a = live.start("a");
    assert_eq!((&**a.shader.guid(), live.value(&a)), ("pinned", 1.0));

    a.shader.set_source(&body(2)).unwrap();
    let written = store.read(&file("Shader.wgsl"), 999).unwrap();
    assert_eq!((written, live.value(&a)), (body(2).into_bytes(), 2.0));
    store.insert(&file("bindings.yml"), BINDINGS.replace('1', "3"));
    assert_eq!(live.value(&a), 6.0);

    store.insert(&file("SHADER.wgsl"), body(4));
    assert_eq!(live.value(&a), 6.0);
    let clash = "SHADER.wgsl and Shader.wgsl each stand for shader.wgsl";
    assert_contains(&a.reason(), clash);
    assert_contains(&a.shader.set_source("").unwrap_err().to_string(), clash);
    store.insert(&file("shader.wgsl"), body(5));
    assert_eq!((live.value(&a), a.state()), (15.0, "ready"));
    assert_eq!(live.runtime.resolve("a").unwrap(), a.shader);
}

#[test]
fn a_store_that_lists_no_folder_may_still_have_bindings_yml() {
    let store = Arc::new(Engine::default());
    store.files.insert(WGSL, body(1));
    store.files.insert("a.computeShader/bindings.yml", BINDINGS);
    let mut live = Live::on(store);
    let a = live.start("a");
    assert_eq!(live.value(&a), 1.0);
}
