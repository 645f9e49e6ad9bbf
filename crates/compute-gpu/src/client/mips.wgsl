// Makes up to four mip levels from `source`. `load` and `put` are written for the format.

var<workgroup> tile: array<vec4f, 256>;

// Along each axis, the share of three texels in the one that is made from them. Where a side is odd,
// each new texel covers two and a bit of the old.
fn share(tap: u32, at: vec3u, old: vec3u) -> vec3f {
    let side = vec3f(max(old / 2u, vec3u(1u)));
    let odd = array(side - vec3f(at), side, vec3f(at) + 1.0)[tap] / vec3f(old);
    let even = vec3f(select(0.5, 0.0, tap == 2u));
    return select(select(even, odd, old % 2u == vec3u(1u)), vec3f(f32(tap == 0u)), old == vec3u(1u));
}

fn average(at: vec3u, old: vec3u) -> vec4f {
    // `old.z` is 1 for layers, which stay apart.
    let first = vec3u(2u * at.xy, select(2u * at.z, at.z, old.z == 1u));
    if all(old.xy % 2u == vec2u(0u)) && old.z == 1u {
        let top = 0.25 * load(first) + 0.25 * load(first + vec3u(1u, 0u, 0u));
        return top + 0.25 * load(first + vec3u(0u, 1u, 0u)) + 0.25 * load(first + vec3u(1u, 1u, 0u));
    }
    var sum = vec4f();
    for (var tap = 0u; tap < 27u; tap++) {
        let step = vec3u(tap % 3u, tap / 3u % 3u, tap / 9u);
        let weight = share(step.x, at, old).x * share(step.y, at, old).y * share(step.z, at, old).z;
        if weight > 0.0 {
            sum += weight * load(first + step);
        }
        if tap == 8u && old.z == 1u {
            break;
        }
    }
    return sum;
}

// Makes the next level's texels from those that the workgroup has in `tile`. The sides are even.
fn halve(level: u32, group: vec3u, lane: u32, size: vec2u) {
    let side = 16u >> level;
    let at = vec2u(lane % side, lane / side);
    let first = 4u * side * at.y + 2u * at.x;
    var value = vec4f();
    workgroupBarrier();
    if lane < side * side {
        value = 0.25 * tile[first] + 0.25 * tile[first + 1u];
        value += 0.25 * tile[first + 2u * side] + 0.25 * tile[first + 2u * side + 1u];
    }
    workgroupBarrier();
    if lane < side * side {
        tile[lane] = value;
        let place = group.xy * side + at;
        let new_size = size >> vec2u(level);
        if all(place < new_size) {
            put(level, vec3u(place, group.z), new_size, value);
        }
    }
}

@compute @workgroup_size(16, 16)
fn main(
    @builtin(global_invocation_id) id: vec3u,
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_index) lane: u32,
) {
    let old = source_size();
    let size = max(old.xy / 2u, vec2u(1u));
    var value = vec4f();
    if all(id.xy < size) {
        value = average(id, old);
        put(0u, id, size, value);
    }
    tile[lane] = value;
    if LEVELS > 1u { halve(1u, group, lane, size); }
    if LEVELS > 2u { halve(2u, group, lane, size); }
    if LEVELS > 3u { halve(3u, group, lane, size); }
}
