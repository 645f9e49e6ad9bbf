//! Holds a model to its limits.

use compute_assets::ModelLimits;

use super::ModelProblem;

/// Refuses meshes that are too large together, given the vertices and triangles of each.
pub(super) fn admit(
    limits: &ModelLimits,
    whole: &'static str,
    sizes: impl Iterator<Item = [u64; 2]>,
) -> Result<(), ModelProblem> {
    let [vertices, triangles] = sizes.fold([0u64; 2], |sum, size| {
        [0, 1].map(|which| sum[which].saturating_add(size[which]))
    });
    within(whole, vertices, "vertices", limits.max_vertices)?;
    within(whole, triangles, "triangles", limits.max_triangles)
}

/// `items` is the name of the limit's field, after `max_`.
pub(super) fn within(
    whole: &'static str,
    count: u64,
    items: &'static str,
    limit: u32,
) -> Result<(), ModelProblem> {
    if count > limit.into() {
        return Err(ModelProblem::OverLimit {
            whole,
            count,
            items,
            limit,
        });
    }
    Ok(())
}
