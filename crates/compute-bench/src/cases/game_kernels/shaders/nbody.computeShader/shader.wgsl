const TILE = 256u;
const SOFTENING = 0.01;

var<workgroup> tile: array<vec4f, TILE>;

// The count is a multiple of the tile.
@compute @workgroup_size(TILE)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_id) local: vec3u) {
    let pos = bodies[id.x].xyz;
    var acceleration = vec3f(0.0);
    for (var start = 0u; start < params.count; start += TILE) {
        tile[local.x] = bodies[start + local.x];
        workgroupBarrier();
        for (var j = 0u; j < TILE; j++) {
            let other = tile[j];
            let d = other.xyz - pos;
            let inverse = inverseSqrt(dot(d, d) + SOFTENING);
            acceleration += d * (other.w * inverse * inverse * inverse);
        }
        workgroupBarrier();
    }
    accelerations[id.x] = vec4f(acceleration * params.gravity, 0.0);
}
