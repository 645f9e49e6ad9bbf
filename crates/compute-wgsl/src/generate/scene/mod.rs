//! The code that comes with a mesh, a scene's rays and its camera.
//!
//! A function that names the author's binding gives its own variables names that no binding can
//! have.

use compute_schema::{BufferAccess, Slot, SlotKind};

use super::accessors::by_access;

/// The most nodes from the root of a mesh's tree to a leaf, for which software rays have stack.
pub const MESH_TREE_DEPTH: u32 = 20;

/// The most nodes from the root of the tree over a scene's objects to a leaf.
pub const OBJECT_TREE_DEPTH: u32 = 11;

/// Enough for nearly every ray.
const SHALLOW_STACK: u32 = 32;

/// Enough for any. A node leaves up to three children for later, each of the two trees has a mark
/// beneath it, and a round begins only with room for four more.
const DEEP_STACK: u32 = 3 * (MESH_TREE_DEPTH + OBJECT_TREE_DEPTH) + 2 + 4;

pub(super) const VERTEX_LAYOUT: &str = include_str!("vertex_layout.wgsl");

/// The struct that is declared for a shader which names it and has none of its own.
pub(super) const CAMERA_NAME: &str = "ZeroCamera";
pub(super) const CAMERA: &str = include_str!("camera.wgsl");

pub(super) fn of_vertices(access: BufferAccess) -> String {
    let read = include_str!("vertices_read.wgsl");
    by_access(access, read, include_str!("vertices_write.wgsl"))
}

/// `hierarchy` is the slot that the `acceleration_structure` binding became.
pub(super) fn of_rays(hierarchy: &Slot) -> String {
    let shared = include_str!("rays.wgsl");
    if hierarchy.kind == SlotKind::AccelerationStructure {
        return [shared, include_str!("rays_hardware.wgsl")].concat();
    }
    let [shallow, deep] =
        [("shallow", SHALLOW_STACK), ("deep", DEEP_STACK)].map(|(kind, stack)| {
            include_str!("rays_walk.wgsl")
                .replace("$KIND", kind)
                .replace("$STACK", &stack.to_string())
        });
    [shared, include_str!("rays_software.wgsl"), &shallow, &deep].concat()
}
