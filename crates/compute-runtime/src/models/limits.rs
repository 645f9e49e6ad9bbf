//! How large a model may be.

use super::ModelProblem;

/// How large a model may be. A small file can ask for much, by using its data many times.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ModelLimits {
    /// The vertices of all its parts, and those of its merged mesh.
    pub max_vertices: u32,
    /// The triangles of all its parts, and those of its merged mesh.
    pub max_triangles: u32,
    /// Its nodes and their instances, each counted once for each of its primitives.
    pub max_nodes: u32,
    /// The work of posing it: each vertex once for each set of joints and each morph target that
    /// has a weight, and each primitive's joints and morph targets.
    pub max_influences: u32,
    /// The commas and opening braces of its JSON, which bound the memory that parsing takes.
    pub max_json_items: u32,
}

impl Default for ModelLimits {
    fn default() -> Self {
        Self {
            max_vertices: 1 << 24,
            max_triangles: 1 << 25,
            max_nodes: 1 << 20,
            max_influences: 1 << 26,
            max_json_items: 1 << 22,
        }
    }
}

impl ModelLimits {
    /// Refuses meshes that are too large together, given the vertices and triangles of each.
    pub(super) fn admit(
        &self,
        whole: &'static str,
        sizes: impl Iterator<Item = [u64; 2]>,
    ) -> Result<(), ModelProblem> {
        let [vertices, triangles] = sizes.fold([0u64; 2], |sum, size| {
            [0, 1].map(|which| sum[which].saturating_add(size[which]))
        });
        within(whole, vertices, "vertices", self.max_vertices)?;
        within(whole, triangles, "triangles", self.max_triangles)
    }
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
