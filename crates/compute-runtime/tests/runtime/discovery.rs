//! Listing and inspecting assets, and shaders of complete WGSL.

use std::sync::Arc;

use compute_runtime::AssetType;
use compute_runtime::assets::{Limits, MemoryStore};
use serde_json::json;

use crate::assets_support::assert_contains;
use crate::live_support::{Live, Running, add_shader, body, complete, constant, names};

#[test]
fn only_resolve_records_a_dependency() {
    let store = Arc::new(MemoryStore::new());
    ["a", "b", "c"]
        .into_iter()
        .for_each(|name| add_shader(&store, name, &body(1)));
    store.insert("art/stone.png", "");
    let runtime = Live::on(store).runtime;
    assert_eq!(
        names(runtime.list(AssetType::ComputeShader)),
        ["a", "b", "c"]
    );
    let a = runtime.shader("a").unwrap();
    runtime.inspect("b").unwrap();
    runtime.resolve("c").unwrap();
    runtime.textures().resolve("stone.png").unwrap();
    assert_eq!(runtime.resolve(a.guid()).unwrap(), a);
    runtime.resolve("c").unwrap();
    assert_eq!(names(runtime.dependencies()), ["c", "stone", "a"]);
}

#[test]
fn an_inspection_holds_the_files_and_their_errors_and_compiles_nothing() {
    let store = Arc::new(MemoryStore::new());
    add_shader(&store, "good", &body(1));
    store.insert("good.computeShader/README.md", "Stores a one.");
    store.insert("good.computeShader/shader.wgsl.meta", "guid: g");
    store.insert("good.computeShader/.metadata", "tags: [a, b]\n7: !odd x\n");
    add_shader(&store, "bad", &body("+"));
    store.insert("bad.computeShader/.metadata", "[");
    add_shader(
        &store,
        "huge",
        &body(1).replace("size(1)", "size(4096, 4096)"),
    );
    let mut live = Live::on(store);

    assert_eq!(
        serde_json::to_value(live.runtime.inspect("good").unwrap()).unwrap(),
        json!({
            "identity": "good", "guid": "g", "status": "absent", "source": body(1), "errors": [],
            "readme": "Stores a one.", "metadata": { "tags": ["a", "b"], "7": "x" },
        })
    );
    let errors = live.runtime.inspect("bad").unwrap().errors;
    assert_contains(&errors[0], "bad.computeShader/shader.wgsl:2:");
    assert_contains(&errors[1], "bad.computeShader/.metadata:");
    assert_contains(
        &live.runtime.inspect("god").unwrap_err().to_string(),
        "`good`",
    );
    live.settle();
    assert_eq!(live.compiles(), 0);

    live.start("huge");
    let huge = live.runtime.inspect("huge").unwrap();
    assert_eq!(huge.status, "failed");
    assert_contains(&huge.errors[0], "4096");
}

#[test]
fn a_registered_shader_is_one_reference_through_edits_and_its_destruction() {
    let store = Arc::new(MemoryStore::new());
    store.insert("k.wgsl", constant(3));
    let mut live = Live::on(store.clone());
    let runtime = live.runtime.clone();
    let register = |wgsl: &str, entry| runtime.register_shader("fill", wgsl, entry).unwrap();
    let fill = Running::of(register(&complete(1), None));
    assert_eq!(runtime.program_state("fill").as_str(), "pending");
    assert_eq!(live.value(&fill), 1.0);
    assert_eq!(runtime.shader(fill.shader.guid()).unwrap(), fill.shader);
    assert_eq!(runtime.resources_of("fill").unwrap().len(), 1);

    assert_eq!(register(&complete("oops"), None), fill.shader);
    assert_eq!(live.value(&fill), 1.0);
    assert_contains(&fill.reason(), "fill:3:");

    let two = complete(1)
        + "#include \"k.wgsl\"\n@compute @workgroup_size(1) fn other() { data[0] = VALUE; }";
    register(&two, Some("main"));
    register(&two, Some("other"));
    assert_eq!(live.value(&fill), 3.0);
    store.insert("k.wgsl", constant(4));
    assert_eq!(live.value(&fill), 4.0);
    assert_eq!(runtime.files_used(), ["k.wgsl"]);

    runtime.destroy_shader("fill");
    assert!(fill.state() == "absent" && runtime.shader("fill").is_err());
    assert_eq!(register(&complete(5), None), fill.shader);
    assert_eq!(live.value(&fill), 5.0);
    assert!(runtime.dependencies().is_empty());
}

#[test]
fn a_name_that_cannot_be_registered_is_refused() {
    let store = Arc::new(MemoryStore::new());
    add_shader(&store, "blur", &body(1));
    let mut limits = Limits::default();
    limits.max_registered_shaders = 1;
    let runtime = Live::with_limits(store, limits).runtime;
    runtime.register_shader("first", "", None).unwrap();
    for (name, reason) in [
        ("blur", "`blur` already names a shader asset"),
        (" ", "not blank"),
        ("second", "max_registered_shaders"),
    ] {
        let error = runtime.register_shader(name, "", None).unwrap_err();
        assert_contains(&error.to_string(), reason);
    }
}

#[test]
fn a_marked_shader_file_is_an_asset_until_a_folder_takes_its_identity() {
    let store = Arc::new(MemoryStore::new());
    store.insert("old/fill.shader", complete(1));
    store.insert("sky.shader", "// @domain: sky\n");
    store.insert("plain.shader", "void main() {}");
    let mut live = Live::on(store.clone());
    assert_eq!(names(live.runtime.list(AssetType::ComputeShader)), ["fill"]);
    let refusal = |name| live.runtime.resolve(name).unwrap_err().to_string();
    assert_contains(
        &refusal("sky"),
        "sky.shader is not a compute shader: its `// @domain:` is `sky`",
    );
    assert_contains(&refusal("plain"), "it has no `// @domain: compute` line");

    let fill = live.start("fill");
    store.insert("old/fill.shader", "");
    assert_eq!((live.value(&fill), fill.state()), (1.0, "failed"));
    store.insert("old/fill.shader", complete(2));
    assert_eq!(live.value(&fill), 2.0);
    fill.shader.set_source("fn unmarked() {}").unwrap();
    live.settle();
    assert_contains(&fill.reason(), "@domain: compute");
    fill.shader.set_source(&complete(3)).unwrap();
    assert_eq!(live.value(&fill), 3.0);

    add_shader(&store, "fill", &body(4));
    assert_eq!(live.value(&fill), 4.0);
    store.remove("fill.computeShader");
    assert_eq!(live.value(&fill), 3.0);
}
