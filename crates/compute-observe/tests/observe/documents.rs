use compute_observe::{AbsentReason, GpuMemory, Inventory, Resource, ResourceKind, Usage};
use serde_json::{Value, json};

use crate::published;

fn document(inventory: &Inventory, path: &str) -> Value {
    serde_json::from_str(&inventory.document(path).unwrap()).unwrap()
}

#[test]
fn an_unpublished_document_is_empty_not_null() {
    assert_eq!(
        document(&Inventory::default(), "/zero/runtime/compute"),
        json!({ "published": false, "resources": [], "totals": { "count": 0, "bytes": 0 } })
    );
}

#[test]
fn the_three_documents_agree() {
    let mut inventory = published(&["bare"]);
    let usage = Usage::SAMPLED | Usage::COPY_DST;
    let mut volume = Resource::new("g::fog#2".into(), ResourceKind::Texture3d, 96, usage, 7);
    volume.extent = Some([2, 3, 4]);
    volume.format = Some("rgba8");
    inventory.insert(volume);

    let resources = json!([
        {
            "key": "bare", "kind": "buffer", "bytes": 4, "usage": 1, "usageNames": ["storage"],
            "createdFrame": 0, "owner": { "name": "bare" },
        },
        {
            "key": "g::fog#2", "kind": "texture3d", "bytes": 96, "extent": [2, 3, 4],
            "format": "rgba8", "usage": 320, "usageNames": ["sampled", "copy_dst"],
            "createdFrame": 7, "owner": { "shader": "g", "name": "fog", "serial": 2 },
        },
    ]);
    let totals = json!({ "count": 2, "bytes": 100 });
    assert_eq!(
        document(&inventory, "/zero/runtime/compute/resources"),
        resources
    );
    assert_eq!(document(&inventory, "/zero/runtime/compute/totals"), totals);
    assert_eq!(
        document(&inventory, "/zero/runtime/compute"),
        json!({ "published": true, "resources": resources, "totals": totals })
    );
}

#[test]
fn other_paths_have_no_document() {
    for path in [
        "",
        "/zero/runtime",
        "/zero/runtime/computer",
        "/zero/runtime/compute/x",
    ] {
        assert_eq!(published(&[]).document(path), None);
    }
}

#[test]
fn a_diagnosis_omits_what_it_lacks() {
    assert_eq!(
        json!(published(&["g::a#2"]).diagnose("g::a#1")),
        json!({ "key": "g::a#1", "exists": false, "reason": "replaced", "current": "g::a#2" })
    );
    assert_eq!(
        json!(AbsentReason::ALL),
        json!([
            "resident",
            "notPublished",
            "replaced",
            "nameUnused",
            "ownerAbsent",
            "unowned"
        ])
    );
}

#[test]
fn memory_serializes_with_its_total() {
    assert_eq!(
        json!(GpuMemory::new(100, 20, 3)),
        json!({ "compute": 100, "pools": 20, "staging": 3, "total": 123 })
    );
}
