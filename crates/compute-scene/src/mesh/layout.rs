//! The two ways in which vertices lie in a buffer.

/// How a mesh's vertices are stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum VertexLayout {
    /// 92 bytes: `f32` position, normal, tangent, uv and colour, a node index, and 24 bytes of
    /// skinning data that shaders' setters leave alone.
    #[default]
    Full,
    /// 32 bytes: `f32` position, snorm8 normal and tangent, unorm16 uv, unorm8 colour, a node index.
    Packed,
}
