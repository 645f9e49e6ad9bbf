//! The two ways in which vertices lie in a buffer.

use glam::Vec3;

use super::MeshData;

/// How a mesh's vertices are stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum VertexLayout {
    /// 92 bytes: `f32` position, normal, tangent, uv and colour, a node index, four `u16` joints
    /// and their `f32` weights.
    #[default]
    Full,
    /// 32 bytes: `f32` position, snorm8 normal and tangent, unorm16 uv, unorm8 colour, a node index.
    Packed,
}

impl VertexLayout {
    /// The bytes from one vertex to the next. A vertex begins with its position.
    pub fn stride(self) -> u32 {
        match self {
            Self::Full => 92,
            Self::Packed => 32,
        }
    }

    /// The name that scripts use.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Full => "full",
            Self::Packed => "packed",
        }
    }

    /// The words of a `ZeroVertexLayout`, padded as a uniform is.
    pub(super) fn uniform(self, count: u32) -> [u32; 12] {
        let ([normal, tangent, uv, color, node_index], encoding) = match self {
            Self::Full => ([3, 6, 10, 12, 16], 0),
            Self::Packed => ([3, 4, 5, 6, 7], 1),
        };
        let stride = self.stride() / 4;
        [
            count, stride, 0, normal, tangent, uv, color, node_index, encoding, 0, 0, 0,
        ]
    }
}

/// The vertices of a checked mesh, in its layout.
pub(super) fn encode(data: &MeshData) -> Vec<u8> {
    let computed;
    let normals = match &data.normals {
        Some(given) => given,
        None => {
            computed = data.computed_normals();
            &computed
        }
    };
    let mut bytes = Vec::with_capacity(data.positions.len() * data.layout.stride() as usize);
    for (at, (position, &normal)) in data.positions.iter().zip(normals).enumerate() {
        let tangent = match &data.tangents {
            Some(given) => given[at],
            None => {
                let unit = Vec3::from(normal).normalize_or(Vec3::Y);
                unit.any_orthonormal_vector().extend(1.0).into()
            }
        };
        let uv = data.uvs.as_ref().map_or([0.0; 2], |all| all[at]);
        let color = data.colors.as_ref().map_or([1.0; 4], |all| all[at]);
        let node_index = data.node_indices.as_ref().map_or(0, |all| all[at]);

        bytes.extend(bytemuck::bytes_of(position));
        match data.layout {
            VertexLayout::Full => {
                for attribute in [&normal[..], &tangent, &uv, &color] {
                    bytes.extend(bytemuck::cast_slice::<_, u8>(attribute));
                }
            }
            VertexLayout::Packed => {
                let snorm = |value: f32| (value.clamp(-1.0, 1.0) * 127.0).round() as i8 as u8;
                let unorm16 = |value: f32| ((value * 65_535.0).round() as u16).to_le_bytes();
                bytes.extend(normal.map(snorm));
                bytes.push(0);
                bytes.extend(tangent.map(snorm));
                bytes.extend(uv.map(unorm16).as_flattened());
                bytes.extend(color.map(|value| (value * 255.0).round() as u8));
            }
        }
        bytes.extend(node_index.to_le_bytes());
        if data.layout == VertexLayout::Full {
            let joints = data.joints.as_ref().map_or([0; 4], |all| all[at]);
            let weights = data.weights.as_ref().map_or([0.0; 4], |all| all[at]);
            bytes.extend(bytemuck::bytes_of(&joints));
            bytes.extend(bytemuck::bytes_of(&weights));
        }
    }
    bytes
}
