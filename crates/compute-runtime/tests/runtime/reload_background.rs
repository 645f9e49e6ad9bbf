//! Frames and calls go on while the store keeps a reload waiting.

use std::sync::Arc;
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use compute_runtime::assets::{AssetStore, ChangeSink, MemoryStore, StoreError};
use parking_lot::{Condvar, Mutex};

use crate::live_support::{Live, add_shader, body, complete, constant, including};

const WGSL: &str = "a.computeShader/shader.wgsl";

/// Only a test that fails waits this long.
const PATIENCE: Duration = Duration::from_secs(30);

/// A store that can stall the reload thread, once that has got its answer about one path.
struct SlowStore {
    files: MemoryStore,
    test_thread: ThreadId,
    gate: Mutex<Gate>,
    gate_changed: Condvar,
}

#[derive(Default)]
struct Gate {
    stalls_at: Option<&'static str>,
    is_stalled: bool,
    asked_by_the_test_thread: Vec<String>,
}

impl SlowStore {
    fn new() -> Arc<Self> {
        Arc::new(Self {
            files: MemoryStore::new(),
            test_thread: thread::current().id(),
            gate: Mutex::default(),
            gate_changed: Condvar::new(),
        })
    }

    fn pass<T>(&self, path: &str, answer: T) -> T {
        let mut gate = self.gate.lock();
        if thread::current().id() == self.test_thread {
            gate.asked_by_the_test_thread.push(path.to_owned());
        } else if gate.stalls_at == Some(path) {
            gate.is_stalled = true;
            self.gate_changed.notify_all();
            (self.gate_changed).wait_while_for(&mut gate, |it| it.stalls_at.is_some(), PATIENCE);
            gate.is_stalled = false;
        }
        answer
    }

    /// Makes an edit, and returns once its reload has stalled at `path`.
    fn stall(&self, path: &'static str, edit: impl FnOnce(&MemoryStore)) {
        let mut gate = self.gate.lock();
        gate.stalls_at = Some(path);
        gate.asked_by_the_test_thread.clear();
        edit(&self.files);
        (self.gate_changed).wait_while_for(&mut gate, |it| !it.is_stalled, PATIENCE);
        assert!(gate.is_stalled, "no other thread asked about {path}");
    }

    /// Lets the reload go on, and gives what the test's thread has asked about meanwhile.
    fn release(&self) -> Vec<String> {
        let mut gate = self.gate.lock();
        assert!(gate.is_stalled, "something waited for the reload");
        gate.stalls_at = None;
        self.gate_changed.notify_all();
        std::mem::take(&mut gate.asked_by_the_test_thread)
    }
}

impl AssetStore for SlowStore {
    fn shader_folders(&self) -> Vec<Result<String, StoreError>> {
        self.files.shader_folders()
    }

    fn assets(&self, place: Option<&str>) -> Vec<Result<String, StoreError>> {
        self.pass(place.unwrap_or_default(), self.files.assets(place))
    }

    fn read(&self, path: &str, max_bytes: u64) -> Result<Vec<u8>, StoreError> {
        self.pass(path, self.files.read(path, max_bytes))
    }

    fn resolve_include(&self, including: &str, path: &str) -> Result<String, StoreError> {
        self.files.resolve_include(including, path)
    }

    fn write(&self, path: &str, bytes: &[u8]) -> Result<(), StoreError> {
        self.files.write(path, bytes)
    }

    fn subscribe(&self, sink: ChangeSink) {
        self.files.subscribe(sink);
    }
}

/// Unlike `Live::until` it never drains, which would finish a reload on this thread.
#[track_caller]
fn frames_until(live: &mut Live, holds: impl Fn(&mut Live) -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds(live) {
        assert!(Instant::now() < deadline, "the edit never landed");
        live.host.frame();
    }
}

#[test]
fn frames_and_calls_go_on_at_each_step_of_a_reload() {
    for step in ["a.computeShader", "a.computeShader/shader.wgsl.meta", WGSL] {
        let store = SlowStore::new();
        add_shader(&store.files, "a", &body(1));
        let mut live = Live::on(store.clone());
        let a = live.start("a");
        store.stall(step, |files| files.insert(WGSL, body(2)));

        live.host.frame();
        assert_eq!(live.runtime.resolve("a").unwrap(), a.shader);
        a.shader.set_param("gain", 10).unwrap();
        a.shader.kernel().unwrap();
        assert_eq!((live.run(&a)[0], a.state()), (10.0, "ready"), "{step}");
        assert_eq!(store.release(), [""; 0], "{step}");

        // Frames alone land it, and read nothing.
        frames_until(&mut live, |live| live.run(&a)[0] == 20.0);
        assert_eq!(store.gate.lock().asked_by_the_test_thread, [""; 0]);
    }
}

#[test]
fn a_scripts_own_edit_overtakes_one_that_is_still_being_read() {
    let store = SlowStore::new();
    add_shader(&store.files, "a", &body(1));
    let mut live = Live::on(store.clone());
    let a = live.start("a");
    store.stall(WGSL, |files| files.insert(WGSL, body(2)));
    a.shader.set_source(&body(3)).unwrap();
    assert_eq!((a.state(), live.run(&a)[0]), ("pending", 3.0));
    store.release();
    assert_eq!((live.value(&a), live.compiles()), (3.0, 2));
}

#[test]
fn an_edit_to_a_file_that_only_the_text_being_read_includes_is_not_missed() {
    let store = SlowStore::new();
    add_shader(&store.files, "a", &body(1));
    store.files.insert("lib/k.wgsl", constant(2));
    let mut live = Live::on(store.clone());
    let a = live.start("a");
    store.stall("lib/k.wgsl", |files| {
        files.insert(WGSL, including("lib/k.wgsl"))
    });
    store.files.insert("lib/k.wgsl", constant(3));
    store.release();
    assert_eq!(live.value(&a), 3.0);
}

#[test]
fn complete_wgsl_in_memory_lands_by_frames_alone() {
    let store = Arc::new(MemoryStore::new());
    store.insert("fill.shader", complete(1));
    let mut live = Live::on(store.clone());
    let fill = live.start("fill");
    store.insert("fill.shader", complete(2));
    frames_until(&mut live, |live| live.run(&fill)[0] == 2.0);
}

#[cfg(feature = "images")]
#[test]
fn frames_go_on_while_an_image_is_read() {
    use compute_runtime::assets::images::{Image, ImageFormat, encode};

    let png = |level| {
        let image = Image::new(1, 1, compute_schema::TextureFormat::Rgba8, vec![level; 4]);
        encode(&image, ImageFormat::Png).unwrap()
    };
    let store = SlowStore::new();
    store.files.insert("art/t.png", png(1));
    let mut live = Live::on(store.clone());
    let texture = live
        .runtime
        .textures()
        .resolve("t")
        .unwrap()
        .handle()
        .unwrap();
    let level = |live: &mut Live| live.host.wait(&texture.read().unwrap()).unwrap().bytes()[0];
    // Renaming makes the search ask about the folder, so that only the read stalls at the file.
    store.files.insert("next/t.png", png(2));
    store.stall("art/t.png", |files| files.rename("next", "art"));
    live.host.frame();
    assert_eq!(level(&mut live), 1);
    assert_eq!(store.release(), [""; 0]);
    frames_until(&mut live, |live| level(live) == 2);
}
