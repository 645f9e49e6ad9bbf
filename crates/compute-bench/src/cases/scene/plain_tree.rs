//! The baseline's data: a binary tree over the triangles, from another library's builder.

use std::time::Duration;

use compute::scene::glam::Vec3;
use obvhs::BvhBuildParams;
use obvhs::bvh2::builder::build_bvh2_from_tris;
use obvhs::triangle::Triangle;

/// The nodes and the triangles that `plain_tree.wgsl` reads.
pub(super) fn build(corners: &[[Vec3; 3]]) -> [Vec<u32>; 2] {
    let triangle = |corners: &[Vec3; 3]| {
        let [v0, v1, v2] = corners.map(Into::into);
        Triangle { v0, v1, v2 }
    };
    let triangles = Vec::from_iter(corners.iter().map(triangle));
    let tree = build_bvh2_from_tris(
        &triangles,
        BvhBuildParams::medium_build(),
        &mut Duration::default(),
    );
    let row = |point: Vec3, word: u32| point.to_array().map(f32::to_bits).into_iter().chain([word]);
    let nodes = tree.nodes.iter().flat_map(|node| {
        row(node.aabb().min.into(), node.first_index)
            .chain(row(node.aabb().max.into(), node.prim_count))
    });
    let triangles = tree.primitive_indices.iter().flat_map(|&primitive| {
        let [a, b, c] = corners[primitive as usize];
        row(a, primitive).chain(row(b - a, 0)).chain(row(c - a, 0))
    });
    [nodes.collect(), triangles.collect()]
}
