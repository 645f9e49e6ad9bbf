// Finds the boxes of one level of a tree, from the level below. An invocation does one child of one node.

const LINK_TRIANGLES = 0x80000000u;
const LINK_INSTANCE = 0xc0000000u;
const FAR = 3e38;

// Boxes are this much larger, for their distance from the origin, than any rounding of a ray.
const SLACK = 1e-6;

struct Box {
    low: vec3<f32>,
    high: vec3<f32>,
}

const EMPTY = Box(vec3(FAR), vec3(-FAR));

fn joined(a: Box, b: Box) -> Box {
    return Box(min(a.low, b.low), max(a.high, b.high));
}

fn plane(node: u32, row: u32, lane: u32) -> f32 {
    return bitcast<f32>(nodes[(node + row) * 4u + lane]);
}

fn child_box(node: u32, lane: u32) -> Box {
    let low = vec3(plane(node, 0u, lane), plane(node, 2u, lane), plane(node, 4u, lane));
    return Box(low, vec3(plane(node, 1u, lane), plane(node, 3u, lane), plane(node, 5u, lane)));
}

fn triangle_box(triangle: u32) -> Box {
    // The first triangle is the link of a child that is not there.
    if triangle == 0u || triangles[triangle * 3u + 1u].w != 0u {
        return EMPTY;
    }
    let p = transpose(mat3x3(
        bitcast<vec3<f32>>(triangles[triangle * 3u].xyz),
        bitcast<vec3<f32>>(triangles[triangle * 3u + 1u].xyz),
        bitcast<vec3<f32>>(triangles[triangle * 3u + 2u].xyz),
    ));
    let low = min(p[0], min(p[1], p[2]));
    let high = max(p[0], max(p[1], p[2]));
    let slack = max(abs(low), abs(high)) * SLACK;
    return Box(low - slack, high + slack);
}

fn in_world(own: Box, instance: u32) -> Box {
    if own.low.x > own.high.x {
        return EMPTY;
    }
    let middle = vec4(own.low * 0.5 + own.high * 0.5, 1.0);
    let reach = own.high * 0.5 - own.low * 0.5;
    var world: Box;
    for (var axis = 0u; axis < 3u; axis++) {
        let row = bitcast<vec4<f32>>(instances[instance * 8u + 4u + axis]);
        let spread = dot(abs(row.xyz), reach) * (1.0 + SLACK) + dot(abs(row), abs(middle)) * SLACK;
        world.low[axis] = max(dot(row, middle) - spread, -FAR);
        world.high[axis] = min(dot(row, middle) + spread, FAR);
    }
    return world;
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let child = id.x + id.y * groups.x * 64u;
    if child >= u32(params.count) {
        return;
    }
    let word = (u32(params.first) + child / 4u) * 32u + child % 4u;
    let link = nodes[word + 24u];
    let index = link & 0x3fffffffu;
    var all = EMPTY;
    for (var lane = 0u; lane < 4u; lane++) {
        if link < LINK_TRIANGLES {
            all = joined(all, child_box(link, lane));
        } else if link >= LINK_INSTANCE {
            all = joined(all, in_world(child_box(instances[index * 8u + 3u].x, lane), index));
        } else if lane <= (link & 3u) {
            all = joined(all, triangle_box((index >> 2u) + lane));
        }
    }
    for (var axis = 0u; axis < 3u; axis++) {
        nodes[word + axis * 8u] = bitcast<u32>(all.low[axis]);
        nodes[word + axis * 8u + 4u] = bitcast<u32>(all.high[axis]);
    }
}
