// A binary tree in the usual way: both children are tested, the nearer is entered and the other
// stacked, and triangles are tested by Möller and Trumbore's method. It has no instances.

struct Node {
    low: vec3<f32>,
    // Its left child, or its first triangle.
    first: u32,
    high: vec3<f32>,
    triangles: u32,
}

struct Triangle {
    corner: vec3<f32>,
    primitive: u32,
    first_edge: vec3<f32>,
    second_edge: vec3<f32>,
}

const MISS = 1e30;

fn distance_to(node: Node, origin: vec3<f32>, scale: vec3<f32>, limit: f32) -> f32 {
    let a = (node.low - origin) * scale;
    let b = (node.high - origin) * scale;
    let enters = min(a, b);
    let leaves = max(a, b);
    let near = max(max(enters.x, enters.y), max(enters.z, 0.0));
    return select(MISS, near, near <= min(min(leaves.x, leaves.y), min(leaves.z, limit)));
}

fn nearest(origin: vec3<f32>, dir: vec3<f32>) -> vec2<f32> {
    let scale = 1.0 / dir;
    var best = vec2(MISS, -1.0);
    var stack: array<u32, 64>;
    var height = 0u;
    var node = nodes[0];
    loop {
        if node.triangles == 0u {
            let left = nodes[node.first];
            let right = nodes[node.first + 1u];
            let to_left = distance_to(left, origin, scale, best.x);
            let to_right = distance_to(right, origin, scale, best.x);
            if max(to_left, to_right) < MISS {
                stack[height] = node.first + u32(to_left <= to_right);
                height += 1u;
            }
            if min(to_left, to_right) < MISS {
                if to_left <= to_right {
                    node = left;
                } else {
                    node = right;
                }
                continue;
            }
        }
        for (var at = node.first; at < node.first + node.triangles; at++) {
            let triangle = triangles[at];
            let across = cross(dir, triangle.second_edge);
            let inverse = 1.0 / dot(triangle.first_edge, across);
            let from_corner = origin - triangle.corner;
            let upright = cross(from_corner, triangle.first_edge);
            let u = dot(from_corner, across) * inverse;
            let v = dot(dir, upright) * inverse;
            let t = dot(triangle.second_edge, upright) * inverse;
            if u >= 0.0 && v >= 0.0 && u + v <= 1.0 && t > 0.0 && t < best.x {
                best = vec2(t, f32(triangle.primitive));
            }
        }
        if height == 0u {
            break;
        }
        height -= 1u;
        node = nodes[stack[height]];
    }
    return best;
}
