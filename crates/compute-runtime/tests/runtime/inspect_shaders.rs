//! What the inspector's model says of shaders, and that asking changes nothing.

use std::sync::Arc;

use compute_abi::{Op, RunArgs};
use compute_gpu::{DeviceOptions, Dispatch, Headless, KernelTuning, Profiling, wgpu};
use compute_runtime::assets::MemoryStore;
use compute_runtime::inspect::{InspectError, Inspector, Source, SourceRole};
use compute_runtime::{BufferOptions, HeadlessRuntime};
use serde_json::{json, to_value};

use crate::live_support::{
    BINDINGS, Live, Running, add_shader, body, complete, constant, including,
};

fn inspected(store: &Arc<MemoryStore>) -> (Live, Inspector) {
    let live = Live::on(store.clone());
    let inspector = Inspector::new(&live.runtime);
    (live, inspector)
}

/// The name of each file that has marks, and the characters that they cover.
fn marked(inspector: &Inspector, identity: &str, variant: Option<&str>) -> Vec<String> {
    let covered = |file: Source| {
        file.marks.into_iter().map(move |mark| {
            let line = file.text.lines().nth(mark.line as usize - 1);
            let rest = line
                .unwrap_or_default()
                .chars()
                .skip(mark.column as usize - 1);
            let word = String::from_iter(rest.take(mark.length as usize));
            format!("{}: {word}", file.name)
        })
    };
    let files = inspector.sources(identity, variant).unwrap().files;
    files.into_iter().flat_map(covered).collect()
}

#[test]
fn looking_at_an_unused_shader_neither_compiles_nor_claims_it() {
    let store = Arc::new(MemoryStore::new());
    for name in ["a", "b"] {
        add_shader(&store, name, &body(1));
        store.insert(
            &format!("{name}.computeShader/shader.wgsl.meta"),
            "guid: same",
        );
    }
    let (mut live, inspector) = inspected(&store);
    assert_eq!(inspector.overview().shaders.len(), 3);
    let detail = inspector.shader("a").unwrap();
    let roles = inspector.sources("a", None).unwrap().files;
    let roles = Vec::from_iter(roles.iter().map(|file| file.role));
    assert_eq!(live.runtime.client().queued_calls(), 0);
    live.settle();

    assert_eq!(
        (detail.summary.state, &*detail.summary.guid),
        ("absent", "same")
    );
    assert_eq!(detail.bindings[0].usage, None);
    assert_eq!(
        roles,
        [
            SourceRole::Shader,
            SourceRole::Bindings,
            SourceRole::Generated
        ]
    );
    assert_eq!((live.compiles(), live.runtime.dependencies()), (0, vec![]));
    // Of two shaders with one guid, the first to be resolved has it.
    assert!(live.runtime.resolve("b").is_ok());
    assert_eq!(
        inspector.shader("c").unwrap_err(),
        InspectError::UnknownShader("c".into())
    );
}

#[test]
fn a_shader_shows_its_targets_bindings_and_params() {
    let store = Arc::new(MemoryStore::new());
    add_shader(&store, "a", &body(1));
    store.insert(
        "a.computeShader/bindings.yaml",
        "bindings: [{ name: data }, { name: spare, element: u32, access: read }]\n\
         params: [{ name: gain, default: 1 }, { name: steps, type: int, default: 4 }]",
    );
    store.insert("a.computeShader/README.md", "Stores its gain.");
    let (mut live, inspector) = inspected(&store);
    let a = live.start("a");
    let spare = a
        .shader
        .create_buffer("spare", BufferOptions::new("u32", 3))
        .unwrap();
    a.shader.set_param("gain", 0.1).unwrap();
    let short = Dispatch::new(1).bind(&a.data);
    for call in [short.clone().bind(&spare), short.clone(), short] {
        a.shader.dispatch(&call).unwrap();
    }
    live.settle();

    let detail = to_value(inspector.shader("a").unwrap()).unwrap();
    let fields = [
        "state",
        "dispatches",
        "failures",
        "failingTargets",
        "readme",
    ];
    assert_eq!(
        json!(fields.map(|name| &detail[name])),
        json!(["ready", 3, 2, 1, "Stores its gain."])
    );
    assert_eq!(detail["targets"], to_value(a.shader.status()).unwrap());
    assert!(detail["targets"][1]["lastError"].is_string());
    assert_eq!(
        detail["bindings"],
        json!([
            { "index": 0, "name": "data", "kind": "buffer", "type": "array<f32>",
              "access": "read_write", "usage": { "used": true, "read": true, "written": true } },
            { "index": 1, "name": "spare", "kind": "buffer", "type": "array<u32>",
              "access": "read", "usage": { "used": false, "read": false, "written": false } },
        ])
    );
    assert_eq!(
        detail["params"],
        json!([
            { "name": "gain", "type": "float", "default": 1.0, "value": 0.1,
              "valueBits": 0.1f32.to_bits(), "used": true },
            { "name": "steps", "type": "int", "default": 4, "value": 4,
              "valueBits": 4, "used": false },
        ])
    );
}

#[test]
fn each_mistake_is_marked_in_its_own_file_and_in_the_generated_text() {
    let store = Arc::new(MemoryStore::new());
    add_shader(&store, "a", &including("value.wgsl"));
    store.insert("value.wgsl", constant(1));
    let (mut live, inspector) = inspected(&store);
    let a = live.start("a");
    let revision = || inspector.shader("a").unwrap().revision;
    let mut revisions = vec![revision()];
    live.run(&a);
    assert_eq!(revisions, [revision()]);
    assert_eq!(revisions, [inspector.sources("a", None).unwrap().revision]);
    assert_eq!(marked(&inspector, "a", None), [""; 0]);

    let mut edit = |path: &str, text: &str| {
        live.runtime.vfs().write(path, text.as_bytes()).unwrap();
        live.settle();
        assert!(!revisions.contains(&revision()));
        revisions.push(revision());
        marked(&inspector, "a", None)
    };
    assert_eq!(
        edit("value.wgsl", "// é\n/* é */ const VALUE = nowhere;\n"),
        ["value.wgsl: nowhere", "generated.wgsl: nowhere"]
    );
    assert_eq!(
        edit("a.computeShader/shader.wgsl", &body("missing")),
        [
            "a.computeShader/shader.wgsl: missing",
            "generated.wgsl: missing"
        ]
    );
    assert_eq!(
        edit(
            "a.computeShader/bindings.yaml",
            &BINDINGS.replace("default", "defualt")
        ),
        ["a.computeShader/bindings.yaml: defualt"]
    );
    let detail = inspector.shader("a").unwrap();
    assert_eq!(
        (detail.summary.state, detail.summary.stale),
        ("failed", true)
    );
    assert_eq!(detail.summary.reason, Some(a.reason()));
    assert_eq!(detail.params[0].name, "gain");
}

#[test]
fn what_would_not_load_or_resolve_says_why_before_it_is_used() {
    let store = Arc::new(MemoryStore::new());
    store.insert("half.computeShader/shader.wgsl", body(1));
    add_shader(&store, "one/twin", &body(1));
    add_shader(&store, "two/twin", &body(2));
    let (_live, inspector) = inspected(&store);
    let reason = |identity| inspector.shader(identity).unwrap().summary.reason.unwrap();
    assert!(reason("twin").contains("one/twin") && reason("twin").contains("two/twin"));
    assert!(reason("half").contains("bindings.yaml is missing"));
    assert_eq!(
        marked(&inspector, "half", None),
        ["half.computeShader/bindings.yaml: "]
    );
}

#[test]
fn a_shader_that_only_runs_as_variants_answers_for_them() {
    let store = Arc::new(MemoryStore::new());
    let main = "@compute @workgroup_size(1) fn main() { out[0] = T(1) << 2u; }";
    add_shader(&store, "k", main);
    store.insert(
        "k.computeShader/bindings.yaml",
        "bindings: [{ name: out, element: T, count: n }]\n\
         specialize: [{ name: T, options: [u32, i32, f32] }]",
    );
    let (mut live, inspector) = inspected(&store);
    let kernel = live.runtime.resolve("k").unwrap().kernel().unwrap();
    let good = kernel.variant([("T", "i32")]).unwrap();
    good.run(&RunArgs::new(1)).unwrap();
    live.settle();
    let detail = inspector.shader("k").unwrap();
    assert_eq!(
        (detail.summary.state, detail.summary.status.dispatches),
        ("ready", 1)
    );
    assert_eq!(&*detail.targets[0].target, good.name());
    assert!(detail.bindings[0].usage.unwrap().written && detail.params.is_empty());
    let sources = inspector.sources("k", Some(good.name())).unwrap();
    assert_eq!(*sources.files[2].text, good.wgsl().unwrap());

    let bad = kernel.variant([("T", "f32")]).unwrap();
    live.settle();
    let detail = inspector.shader("k").unwrap();
    let variants = Vec::from_iter(detail.variants.iter().map(|it| (&*it.name, it.state)));
    assert_eq!(variants, [(bad.name(), "failed"), (good.name(), "ready")]);
    assert_eq!(detail.summary.state, "failed");
    assert_eq!(marked(&inspector, "k", Some(bad.name())).len(), 2);
    assert_eq!(marked(&inspector, "k", Some(good.name())).len(), 0);
    let unknown = inspector.sources("k", Some("variant(T=f16)"));
    assert!(matches!(unknown, Err(InspectError::UnknownVariant { .. })));

    // The generated text of the default choice has no mistake, before an edit or after it.
    let marks = marked(&inspector, "k", None);
    assert!(
        matches!(&marks[..], [only] if only.starts_with("k.computeShader/shader.wgsl")),
        "{marks:?}"
    );
    let mended = main.replace("T(1) << 2u", "T(1) + T(200)");
    (live
        .runtime
        .vfs()
        .write("k.computeShader/shader.wgsl", mended.as_bytes()))
    .unwrap();
    live.settle();
    assert_eq!(marked(&inspector, "k", None), [""; 0]);

    // The edit gave it a program of its own. Only a variant of the same text counts beside that.
    let line = || {
        let summary = inspector.shader("k").unwrap().summary;
        (summary.state, summary.stale, summary.reason.is_some())
    };
    assert_eq!(line(), ("ready", false, false));
    let broken_for_f32 = main.replace("2u", "3u");
    (live.runtime)
        .vfs()
        .write("k.computeShader/shader.wgsl", broken_for_f32.as_bytes())
        .unwrap();
    let kernel = live.runtime.resolve("k").unwrap().kernel().unwrap();
    let _bad = kernel.variant([("T", "f32")]).unwrap();
    live.settle();
    assert_eq!(line(), ("failed", false, true));
}

#[test]
fn registered_renamed_and_internal_shaders_are_each_listed_once() {
    let store = Arc::new(MemoryStore::new());
    add_shader(&store, "old", &body(1));
    store.insert("old.computeShader/shader.wgsl.meta", "guid: kept");
    let (mut live, inspector) = inspected(&store);
    let old = live.start("old");
    live.run(&old);
    store.rename("old.computeShader", "new.computeShader");
    live.until(|live| live.runtime.resolve("new").is_ok());
    for name in ["given", "taken back"] {
        live.runtime
            .register_shader(name, &complete(1), None)
            .unwrap();
    }
    live.runtime.destroy_shader("taken back");
    live.runtime
        .algorithms()
        .reduce(&old.data, Op::Add, None)
        .unwrap();
    live.settle();

    let shaders = inspector.overview().shaders;
    let lines = (shaders.iter().skip(1)).map(|it| {
        (
            &*it.identity,
            it.state,
            it.status.dispatches > 0,
            it.internal,
        )
    });
    assert_eq!(
        Vec::from_iter(lines),
        [
            ("given", "ready", false, false),
            ("new", "ready", true, false),
            ("@builtin::algorithms.reduce", "ready", true, true),
        ]
    );
    let own = &inspector.sources("given", None).unwrap().files[0];
    assert_eq!((&*own.text, &own.path), (&*complete(1), &None));
    let internal = inspector.sources("@builtin::algorithms.reduce", None);
    assert!(internal.unwrap().files[0].text.contains("@compute"));
}

#[test]
fn the_latest_240_timed_frames_are_kept_from_the_first_inspector_on() {
    let store = Arc::new(MemoryStore::new());
    add_shader(&store, "a", &body(1));
    let mut live = Live::on(store);
    live.runtime.client().set_profiling(Profiling::EveryFrame);
    let a = live.start("a");
    live.run(&a);
    live.settle();
    let inspector = Inspector::new(&live.runtime);
    assert_eq!(inspector.shader("a").unwrap().timings, []);

    let mut expected = Vec::new();
    for dispatches in (1..=3).cycle().take(250) {
        for _ in 0..dispatches {
            a.shader.dispatch(&Dispatch::new(1).bind(&a.data)).unwrap();
        }
        live.host.frame();
        expected.push((live.runtime.client().frame(), dispatches));
    }
    live.settle();
    let features = live.host.gpu().device().features();
    let kept = 240 * usize::from(features.contains(wgpu::Features::TIMESTAMP_QUERY));
    let detail = inspector.shader("a").unwrap();
    let timed = Vec::from_iter(detail.timings.iter().map(|it| (it.frame, it.dispatches)));
    assert_eq!(timed, expected[250 - kept..]);
    assert_eq!(detail.summary.gpu_ms, detail.timings.last().map(|it| it.ms));
}

#[test]
fn tuning_is_described_for_a_compiled_program() {
    compute_testing::claim_device();
    let store = Arc::new(MemoryStore::new());
    add_shader(&store, "a", &body(1));
    let mut limits = compute_gpu::Limits::default();
    limits.kernel_tuning = KernelTuning::Always;
    let gpu = Headless::open_with(DeviceOptions::default(), limits).unwrap();
    let mut host = HeadlessRuntime::new(gpu, store, Default::default());
    let inspector = Inspector::new(host.runtime());
    assert!(inspector.shader("a").unwrap().tuning.is_empty());

    let running = Running::of(host.runtime().resolve("a").unwrap());
    running
        .shader
        .dispatch(&Dispatch::new(1).bind(&running.data))
        .unwrap();
    host.drain();
    let tuning = to_value(inspector.shader("a").unwrap().tuning).unwrap();
    let vectors =
        json!({ "pass": "vectors", "applies": false, "detail": "no buffer is a list of structs" });
    assert_eq!(tuning[0]["passes"][4], vectors);
    let program = "workgroups of 1×1×1";
    let choice = json!({ "ids": [1, 1, 1], "program": program, "basis": "untimed", "times": [] });
    assert_eq!(
        tuning[0]["report"],
        json!({ "choices": [choice], "failure": null })
    );
}
