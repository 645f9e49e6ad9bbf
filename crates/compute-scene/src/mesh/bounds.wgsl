// The low corner's bits are kept inverted, so that zeros are the box of nothing and `max` finds both corners.
var<workgroup> corners: array<atomic<u32>, 6>;

// Integers that sort as the floats do.
fn ordered(p: vec3<f32>) -> vec3<u32> {
    let bits = bitcast<vec3<u32>>(p);
    return select(bits | vec3(0x80000000u), ~bits, bits >= vec3(0x80000000u));
}

@compute @workgroup_size(64)
fn main(
    @builtin(global_invocation_id) id: vec3<u32>,
    @builtin(local_invocation_index) local: u32,
    @builtin(num_workgroups) groups: vec3<u32>,
) {
    var low = vec3(0u);
    var high = vec3(0u);
    for (var i = id.x; i < zeroVertexCount(); i += groups.x * 64u) {
        let p = zeroVertexPosition(i);
        if all((bitcast<vec3<u32>>(p) & vec3(0x7fffffffu)) < vec3(0x7f800000u)) {
            low = max(low, ~ordered(p));
            high = max(high, ordered(p));
        }
    }
    for (var axis = 0u; axis < 3u; axis++) {
        atomicMax(&corners[axis], low[axis]);
        atomicMax(&corners[axis + 3u], high[axis]);
    }
    workgroupBarrier();
    if local < 6u {
        atomicMax(&bounds[local], atomicLoad(&corners[local]));
    }
}
