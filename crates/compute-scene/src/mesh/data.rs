//! A mesh as plain lists, and what can be wrong with them.

use glam::{DVec3, Vec3};

use super::VertexLayout;

/// Triangles, and their vertices' attributes. An attribute has one item for each position.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct MeshData {
    /// Where the vertices are.
    pub positions: Vec<[f32; 3]>,
    /// Three indices for each triangle, from 0. By default, each three vertices in a row are a triangle.
    pub indices: Option<Vec<u32>>,
    /// The vertices' normals. By default, the [`computed_normals`](Self::computed_normals).
    pub normals: Option<Vec<[f32; 3]>>,
    /// The tangents, with the handedness in `w`. By default, each is some direction across its normal.
    pub tangents: Option<Vec<[f32; 4]>>,
    /// The texture coordinates. By default, zeros.
    pub uvs: Option<Vec<[f32; 2]>>,
    /// The colours. By default, opaque white.
    pub colors: Option<Vec<[f32; 4]>>,
    /// The node of a model that each vertex came from. By default, zeros.
    pub node_indices: Option<Vec<u32>>,
    /// The four joints that move each vertex, in the full layout only. By default, zeros.
    pub joints: Option<Vec<[u16; 4]>>,
    /// The share of each of the four joints, in the full layout only. By default, zeros.
    pub weights: Option<Vec<[f32; 4]>>,
    /// How to store the vertices.
    pub layout: VertexLayout,
}

/// Why lists make no mesh. Vertices, triangles and indices count from 0.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant")]
pub enum MeshError {
    #[error("a mesh needs at least one triangle")]
    Empty,
    #[error("there are {count} {what}, and triangles take three each")]
    #[non_exhaustive]
    PartTriangle { what: &'static str, count: usize },
    #[error("`{attribute}` has values for {given} vertices, and `positions` for {vertices}")]
    #[non_exhaustive]
    UnequalLengths {
        attribute: &'static str,
        given: usize,
        vertices: usize,
    },
    #[error(
        "triangle {triangle} has the index {index}, and there are {vertices} vertices, counted from 0"
    )]
    #[non_exhaustive]
    IndexOutOfRange {
        triangle: usize,
        index: u32,
        vertices: usize,
    },
    #[error("`{attribute}` of vertex {vertex} holds {value}, which is not a finite number")]
    #[non_exhaustive]
    NotFinite {
        attribute: &'static str,
        vertex: usize,
        value: f32,
    },
    #[error(
        "`{attribute}` of vertex {vertex} holds {value}, and the packed layout stores {least} to 1; use the full layout"
    )]
    #[non_exhaustive]
    CannotPack {
        attribute: &'static str,
        vertex: usize,
        value: f32,
        least: f32,
    },
    #[error("the packed layout has no joints or weights; use the full layout")]
    CannotPackSkin,
}

/// How far past its range a packed value may be, since whatever made a unit vector has rounded.
const PACKING_SLACK: f32 = 1e-3;

impl MeshData {
    /// A mesh of positions alone.
    pub fn new(positions: Vec<[f32; 3]>) -> Self {
        Self {
            positions,
            ..Self::default()
        }
    }

    /// The vertices of each triangle.
    pub fn triangles(&self) -> impl ExactSizeIterator<Item = [u32; 3]> {
        let indices = self.indices.as_ref();
        let corners = indices.map_or(self.positions.len(), Vec::len);
        let vertex = move |corner: usize| indices.map_or(corner as u32, |all| all[corner]);
        (0..corners / 3).map(move |triangle| [0, 1, 2].map(|corner| vertex(3 * triangle + corner)))
    }

    /// Checks that the lists make a mesh. Triangles with no area are allowed.
    ///
    /// # Errors
    ///
    /// The first thing that is wrong.
    pub fn check(&self) -> Result<(), MeshError> {
        let vertices = self.positions.len();
        let (what, count) = match &self.indices {
            Some(indices) => ("indices", indices.len()),
            None => ("vertices and no indices", vertices),
        };
        if count == 0 {
            return Err(MeshError::Empty);
        }
        if count % 3 != 0 {
            return Err(MeshError::PartTriangle { what, count });
        }
        let mut indices = self.indices.iter().flatten().copied().enumerate();
        if let Some((corner, index)) = indices.find(|&(_, index)| index as usize >= vertices) {
            return Err(MeshError::IndexOutOfRange {
                triangle: corner / 3,
                index,
                vertices,
            });
        }
        self.check_numbers("positions", Some(&self.positions), None)?;
        self.check_numbers("normals", self.normals.as_deref(), Some(-1.0))?;
        self.check_numbers("tangents", self.tangents.as_deref(), Some(-1.0))?;
        self.check_numbers("uvs", self.uvs.as_deref(), Some(0.0))?;
        self.check_numbers("colors", self.colors.as_deref(), Some(0.0))?;
        if self.layout == VertexLayout::Packed && (self.joints.is_some() || self.weights.is_some())
        {
            return Err(MeshError::CannotPackSkin);
        }
        self.check_numbers("weights", self.weights.as_deref(), None)?;
        self.check_length("joints", self.joints.as_deref())?;
        self.check_length("node_indices", self.node_indices.as_deref())
    }

    /// For each vertex, the mean of its counter-clockwise triangles' normals, weighted by their
    /// areas. A vertex with no triangle points up.
    ///
    /// # Panics
    ///
    /// If an index is out of range, which [`check`](Self::check) finds.
    pub fn computed_normals(&self) -> Vec<[f32; 3]> {
        let mut sums = vec![DVec3::ZERO; self.positions.len()];
        for corners in self.triangles() {
            let [a, b, c] = corners.map(|at| Vec3::from(self.positions[at as usize]).as_dvec3());
            for at in corners {
                sums[at as usize] += (b - a).cross(c - a);
            }
        }
        let unit = |sum: DVec3| sum.normalize_or(DVec3::Y).as_vec3().to_array();
        sums.into_iter().map(unit).collect()
    }

    /// A copy in which each triangle has vertices of its own, so that computed normals are flat.
    ///
    /// # Panics
    ///
    /// If [`check`](Self::check) would find an index out of range or a list too short.
    pub fn unshared(&self) -> Self {
        fn by_corner<T: Copy>(mesh: &MeshData, items: &[T]) -> Vec<T> {
            let corners = mesh.triangles().flatten();
            corners.map(|at| items[at as usize]).collect()
        }
        Self {
            positions: by_corner(self, &self.positions),
            indices: None,
            normals: self.normals.as_deref().map(|all| by_corner(self, all)),
            tangents: self.tangents.as_deref().map(|all| by_corner(self, all)),
            uvs: self.uvs.as_deref().map(|all| by_corner(self, all)),
            colors: self.colors.as_deref().map(|all| by_corner(self, all)),
            node_indices: self.node_indices.as_deref().map(|all| by_corner(self, all)),
            joints: self.joints.as_deref().map(|all| by_corner(self, all)),
            weights: self.weights.as_deref().map(|all| by_corner(self, all)),
            layout: self.layout,
        }
    }

    fn check_length<T>(
        &self,
        attribute: &'static str,
        items: Option<&[T]>,
    ) -> Result<(), MeshError> {
        let vertices = self.positions.len();
        match items.map(<[T]>::len) {
            Some(given) if given != vertices => Err(MeshError::UnequalLengths {
                attribute,
                given,
                vertices,
            }),
            _ => Ok(()),
        }
    }

    /// Checks an attribute. `least` is its smallest value in the packed layout, if that layout packs it.
    fn check_numbers<const N: usize>(
        &self,
        attribute: &'static str,
        items: Option<&[[f32; N]]>,
        least: Option<f32>,
    ) -> Result<(), MeshError> {
        self.check_length(attribute, items)?;
        let least = least.filter(|_| self.layout == VertexLayout::Packed);
        for (at, &value) in items.unwrap_or_default().as_flattened().iter().enumerate() {
            let vertex = at / N;
            if !value.is_finite() {
                return Err(MeshError::NotFinite {
                    attribute,
                    vertex,
                    value,
                });
            }
            if let Some(least) = least
                && !(least - PACKING_SLACK..=1.0 + PACKING_SLACK).contains(&value)
            {
                return Err(MeshError::CannotPack {
                    attribute,
                    vertex,
                    value,
                    least,
                });
            }
        }
        Ok(())
    }
}
