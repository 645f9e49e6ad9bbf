//! Tests of the key grammar, the inventory and its documents.

mod documents;
mod inventory;
mod keys;
mod log;
mod report;

use compute_observe::{Inventory, Resource, ResourceKind, Usage};

fn buffer(key: &str, bytes: u64) -> Resource {
    Resource::new(key.into(), ResourceKind::Buffer, bytes, Usage::STORAGE, 0)
}

fn published(keys: &[&str]) -> Inventory {
    let mut inventory = Inventory::default();
    for key in keys {
        inventory.insert(buffer(key, 4));
    }
    inventory.mark_published();
    inventory
}
