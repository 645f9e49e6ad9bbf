//! Fills an inventory, then asks why an old key no longer names anything.

use compute_observe::{Inventory, Resource, ResourceKind, Usage, owned_key};

fn main() {
    let mut inventory = Inventory::default();
    for serial in 1..=2 {
        let key = owned_key("blur", "scratch", serial).into();
        inventory.insert(Resource::new(
            key,
            ResourceKind::Buffer,
            4096,
            Usage::STORAGE,
            0,
        ));
    }
    inventory.remove("blur::scratch#1");
    inventory.mark_published();

    let totals = inventory.totals();
    println!("{} live, {} bytes", totals.count, totals.bytes);

    for key in ["blur::scratch#1", "blur::scrach#2", "blurr::scratch#2"] {
        let diagnosis = inventory.diagnose(key);
        let current = diagnosis.current.as_deref().unwrap_or("none");
        println!("{key}: {} (current: {current})", diagnosis.reason.as_str());
    }
}
