// Spreads tight rows of any byte length out to the stride that a copy into a texture needs.
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let start = id.y * u32(params.row_bytes) + id.x * 4u;
    let shift = start % 4u * 8u;
    let last = tight_len() - 1u;
    var word = tight[min(start / 4u, last)] >> shift;
    if shift != 0u {
        word |= tight[min(start / 4u + 1u, last)] << (32u - shift);
    }
    padded[id.y * u32(params.padded_words) + id.x] = word;
}
