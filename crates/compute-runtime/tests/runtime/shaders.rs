//! Shader references, from Rust, on a real adapter.

use std::sync::Arc;

use compute_gpu::{DeviceOptions, Dispatch, Headless};
use compute_runtime::assets::{Limits, MemoryStore};
use compute_runtime::{BufferOptions, HeadlessRuntime};
use compute_schema::Vec3Stride;

pub(crate) struct World {
    pub(crate) store: Arc<MemoryStore>,
    pub(crate) host: HeadlessRuntime,
}

/// A world of `(identity, bindings.yaml, shader.wgsl)`.
pub(crate) fn world(shaders: &[(&str, &str, &str)]) -> World {
    compute_testing::claim_device();
    let store = Arc::new(MemoryStore::new());
    for (identity, bindings, body) in shaders {
        store.insert(
            &format!("{identity}.computeShader/bindings.yaml"),
            *bindings,
        );
        store.insert(&format!("{identity}.computeShader/shader.wgsl"), *body);
    }
    let gpu = Headless::open(DeviceOptions::default())
        .expect("GPU tests need an adapter; run `cargo xtask test`");
    World {
        host: HeadlessRuntime::new(gpu, store.clone(), Limits::default()),
        store,
    }
}

const FILL: (&str, &str, &str) = (
    "fill",
    "{ bindings: [{ name: data }], params: [{ name: value, default: 1 }] }",
    "@compute @workgroup_size(1) fn main() { data[0] = params.value; }",
);

#[test]
fn a_shader_compiles_on_its_first_dispatch_and_only_then() {
    let World { mut host, .. } = world(&[FILL]);
    let fill = host.runtime().resolve("fill").unwrap();
    assert_eq!(host.runtime().resolve(fill.guid()).unwrap(), fill);
    fill.set_param("value", 7).unwrap();
    let data = fill
        .create_buffer("data", BufferOptions::bytes(4).readback())
        .unwrap();
    host.drain();
    assert_eq!(fill.state().as_str(), "absent");

    (0..3).for_each(|_| fill.dispatch(&Dispatch::new(1).bind(&data)).unwrap());
    assert_eq!(host.runtime().program_state("fill").as_str(), "pending");
    assert_eq!(host.wait(&data.read().unwrap()).unwrap().numbers(), [7.0]);
    assert_eq!(host.gpu().renderer().stats().compiles, 1);
}

#[test]
fn compile_reads_the_files_again_and_does_not_restart_itself() {
    let World { mut host, store } = world(&[FILL]);
    let fill = host.runtime().resolve("fill").unwrap();
    (0..5).for_each(|_| fill.compile());
    host.drain();
    assert_eq!(host.gpu().renderer().stats().compiles, 1);

    fill.compile();
    store.insert(
        "fill.computeShader/shader.wgsl",
        FILL.2.replace("params.value", "9.0"),
    );
    fill.compile();
    let data = fill
        .create_buffer("data", BufferOptions::bytes(4).readback())
        .unwrap();
    fill.dispatch(&Dispatch::new(1).bind("data")).unwrap();
    assert_eq!(host.wait(&data.read().unwrap()).unwrap().numbers(), [9.0]);
}

#[test]
fn a_vec3_buffer_follows_its_shader() {
    let bindings = "bindings: [{ name: direct, element: vec3f }, { name: flat, element: vec3f }]";
    let body = |statements| format!("@compute @workgroup_size(1) fn main() {{ {statements} }}");
    let (mixed, padded) = (
        body("direct[0] = flat_get(0u);"),
        body("direct[0] = flat[0];"),
    );
    let World { host, .. } = world(&[
        ("mixed", bindings, &mixed),
        ("padded", bindings, &padded),
        FILL,
    ]);
    let bytes = |shader, name, stride: Option<Vec3Stride>| {
        let options = stride
            .into_iter()
            .fold(BufferOptions::new("vec3", 1), BufferOptions::stride);
        host.runtime()
            .resolve(shader)
            .unwrap()
            .create_buffer(name, options)
            .unwrap()
            .bytes()
    };
    assert_eq!(
        [
            bytes("mixed", "direct", None),
            bytes("mixed", "flat", None),
            bytes("mixed", "other", None)
        ],
        [16, 12, 12]
    );
    assert_eq!(
        [
            bytes("padded", "other", None),
            bytes("padded", "flat", Some(Vec3Stride::Flat))
        ],
        [16, 12]
    );
    assert_eq!(
        [
            bytes("fill", "data", None),
            bytes("fill", "data", Some(Vec3Stride::Padded))
        ],
        [12, 16]
    );
}

#[test]
fn resources_narrow_by_identity_or_guid_and_refuse_what_names_no_shader() {
    let World { mut host, .. } = world(&[FILL, ("idle", FILL.1, FILL.2)]);
    let runtime = host.runtime().clone();
    let fill = runtime.resolve("fill").unwrap();
    fill.compile();
    fill.create_buffer("data", BufferOptions::bytes(4)).unwrap();
    runtime
        .create_buffer("unowned", BufferOptions::bytes(4))
        .unwrap();
    host.drain();
    let names = |owner: &str| {
        Vec::from_iter(
            runtime
                .resources_of(owner)
                .unwrap()
                .into_iter()
                .map(|row| row.owner.name),
        )
    };
    assert_eq!(names("fill"), ["__params", "data"]);
    assert_eq!(names(fill.guid()), ["__params", "data"]);
    assert!(names("idle").is_empty() && names("00000000-0000-4000-8000-000000000000").is_empty());
    assert!(runtime.resources_of(" ").is_err() && runtime.resources_of("fil").is_err());
}

/// A thread's stack is a mapping of its own, and naga's front end has given back its thread by then.
#[cfg(target_os = "linux")]
#[test]
fn the_compile_workers_stack_follows_the_limits() {
    use crate::live_support::{Live, add_shader, body};

    let store = Arc::new(MemoryStore::new());
    add_shader(&store, "a", &body(4));
    let mut limits = compute_runtime::assets::Limits::default();
    limits.wgsl.max_expression_depth *= 3;
    let stack_bytes = limits.wgsl.stack_bytes();
    let mut live = Live::with_limits(store, limits);
    let a = live.start("a");
    assert_eq!(live.value(&a), 4.0);

    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    let sizes = maps.lines().filter_map(|line| {
        let (start, end) = line.split_once(" rw-p")?.0.split_once('-')?;
        Some(usize::from_str_radix(end, 16).ok()? - usize::from_str_radix(start, 16).ok()?)
    });
    assert!(sizes.max().unwrap() >= stack_bytes);
}
