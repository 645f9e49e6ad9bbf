
// The stride and the offsets count 4-byte words.
struct ZeroVertexLayout {
    count: u32,
    stride: u32,
    position: u32,
    normal: u32,
    tangent: u32,
    uv: u32,
    color: u32,
    node_index: u32,
    // 0 when attributes are f32, 1 when they are packed.
    encoding: u32,
}
