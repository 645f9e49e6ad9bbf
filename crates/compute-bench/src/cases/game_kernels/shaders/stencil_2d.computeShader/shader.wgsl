@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let w = params.width;
    let h = params.height;
    if id.x >= w || id.y >= h { return; }
    let left = src[id.y * w + max(id.x, 1u) - 1u];
    let right = src[id.y * w + min(id.x + 1u, w - 1u)];
    let up = src[(max(id.y, 1u) - 1u) * w + id.x];
    let down = src[min(id.y + 1u, h - 1u) * w + id.x];
    dst[id.y * w + id.x] = 0.25 * (left + right + up + down);
}
