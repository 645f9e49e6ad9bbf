// `stats` holds the least corner, the greatest corner and the total mass, in fixed point.
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= arrayLength(&points) { return; }
    let point = points[id.x];
    let p = vec3i((point.xyz - 0.5) * 65536.0);
    atomicMin(&stats[0], p.x);
    atomicMin(&stats[1], p.y);
    atomicMin(&stats[2], p.z);
    atomicMax(&stats[3], p.x);
    atomicMax(&stats[4], p.y);
    atomicMax(&stats[5], p.z);
    atomicAdd(&stats[6], i32(point.w * 256.0));
}
