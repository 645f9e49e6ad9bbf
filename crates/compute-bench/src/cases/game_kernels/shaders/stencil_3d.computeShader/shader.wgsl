fn index(cell: vec3i) -> i32 {
    let p = clamp(cell, vec3i(0), vec3i(params.size - 1));
    return (p.z * params.size + p.y) * params.size + p.x;
}

@compute @workgroup_size(4, 4, 4)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let p = vec3i(id);
    if any(p >= vec3i(params.size)) { return; }
    let centre = src[index(p)];
    let around = src[index(p - vec3i(1, 0, 0))] + src[index(p + vec3i(1, 0, 0))]
        + src[index(p - vec3i(0, 1, 0))] + src[index(p + vec3i(0, 1, 0))]
        + src[index(p - vec3i(0, 0, 1))] + src[index(p + vec3i(0, 0, 1))];
    dst[index(p)] = centre + params.rate * (around - 6.0 * centre);
}
