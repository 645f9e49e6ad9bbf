
// A node is eight rows with a lane for each of its four children: the low and the high planes of
// their boxes along x, y and z, and then links. A link is the first row of a node, or one of these.
const zero_link_none = 0u;
const zero_link_triangles = 0x80000000u;
const zero_link_instance = 0xc0000000u;
const zero_link_leave = 0xfffffffeu;
const zero_link_done = 0xffffffffu;

const zero_missed = 0x7fffffff;

// A ray as boxes need it. A plane at `p` is met at `p * scale + offset`.
struct ZeroBoxRay {
    scale: vec3<f32>,
    // They differ by more than rounding can, so that no box is missed at its very edge.
    near_offset: vec3<f32>,
    far_offset: vec3<f32>,
    near_rows: vec3<u32>,
}

// A ray as triangles need it: its axes turned so that it runs mostly along the last.
struct ZeroTriangleRay {
    axes: vec3<u32>,
    origin: vec3<f32>,
    shear: vec3<f32>,
}

// A ray in the space of one object.
struct ZeroOwnRay {
    instance: u32,
    boxes: ZeroBoxRay,
    triangles: ZeroTriangleRay,
}

fn zero_box_ray(origin: vec3<f32>, dir: vec3<f32>) -> ZeroBoxRay {
    let is_back = dir < vec3(0.0);
    let size = max(abs(dir), vec3(zero_largest(abs(dir)) * 1e-14));
    let scale = 1.0 / select(size, -size, is_back);
    let offset = -origin * scale;
    let slack = abs(offset) * 1e-6;
    return ZeroBoxRay(scale, offset - slack, offset + slack, vec3(0u, 2u, 4u) + vec3<u32>(is_back));
}

fn zero_triangle_ray(origin: vec3<f32>, dir: vec3<f32>) -> ZeroTriangleRay {
    let size = abs(dir);
    var ray = ZeroTriangleRay(vec3(0u, 1u, 2u), origin, dir);
    if size.x > size.y && size.x > size.z {
        ray = ZeroTriangleRay(vec3(1u, 2u, 0u), origin.yzx, dir.yzx);
    } else if size.y > size.z {
        ray = ZeroTriangleRay(vec3(2u, 0u, 1u), origin.zxy, dir.zxy);
    }
    ray.shear = vec3(ray.shear.xy, 1.0) / ray.shear.z;
    return ray;
}

fn zero_own_ray(link: u32, origin: vec3<f32>, dir: vec3<f32>) -> ZeroOwnRay {
    let instance = link - zero_link_instance;
    let rows = mat3x4(zero_instance_row(instance, 0u), zero_instance_row(instance, 1u), zero_instance_row(instance, 2u));
    let own_origin = vec4(origin, 1.0) * rows;
    let own_dir = vec4(dir, 0.0) * rows;
    return ZeroOwnRay(instance, zero_box_ray(own_origin, own_dir), zero_triangle_ray(own_origin, own_dir));
}

// Indexing the vector would put it in memory.
fn zero_link_of(links: vec4<u32>, key: i32) -> u32 {
    let pair = select(links.xz, links.yw, (key & 1) != 0);
    return select(pair.x, pair.y, (key & 2) != 0);
}

// Distances that are not negative sort as their bits do, and integers have the quicker `min` and `max`.
fn zero_planes(row: u32, scale: f32, offset: f32) -> vec4<i32> {
    return bitcast<vec4<i32>>(fma(bitcast<vec4<f32>>(zeroRayNodes[row]), vec4(scale), vec4(offset)));
}

// The children that the ray meets, nearest first: each one's distance, with its lane in the low bits.
fn zero_children(node: u32, ray: ZeroBoxRay, t_min: f32, t_max: f32) -> vec4<i32> {
    let near_rows = ray.near_rows + node;
    let far_rows = near_rows ^ vec3(1u);
    let near = max(
        max(zero_planes(near_rows.x, ray.scale.x, ray.near_offset.x), zero_planes(near_rows.y, ray.scale.y, ray.near_offset.y)),
        max(zero_planes(near_rows.z, ray.scale.z, ray.near_offset.z), vec4(bitcast<i32>(t_min) & zero_missed)),
    );
    let far = min(
        min(zero_planes(far_rows.x, ray.scale.x, ray.far_offset.x), zero_planes(far_rows.y, ray.scale.y, ray.far_offset.y)),
        min(zero_planes(far_rows.z, ray.scale.z, ray.far_offset.z), vec4(bitcast<i32>(t_max))),
    );
    let keys = select(vec4(zero_missed), (near & vec4(~3)) | vec4(0, 1, 2, 3), near <= far);
    let low = min(keys.xy, keys.zw);
    let high = max(keys.xy, keys.zw);
    let middle = vec2(max(low.x, low.y), min(high.x, high.y));
    return vec4(min(low.x, low.y), min(middle.x, middle.y), max(middle.x, middle.y), max(high.x, high.y));
}

// Gives the distance and the weights of two corners, or a negative distance. Two triangles that share
// an edge compare the same two products for it, so no ray passes between them.
fn zero_triangle(triangle: u32, ray: ZeroTriangleRay) -> vec3<f32> {
    let rows = ray.axes + triangle * 3u;
    let z = bitcast<vec3<f32>>(zeroRayTriangles[rows.z].xyz) - ray.origin.z;
    let x = fma(z, vec3(-ray.shear.x), bitcast<vec3<f32>>(zeroRayTriangles[rows.x].xyz) - ray.origin.x);
    let y = fma(z, vec3(-ray.shear.y), bitcast<vec3<f32>>(zeroRayTriangles[rows.y].xyz) - ray.origin.y);
    let left = x.yzx * y.zxy;
    let right = x.zxy * y.yzx;
    if any(left < right) == any(left > right) {
        return vec3(-1.0);
    }
    let areas = abs(left - right);
    let weights = areas / (areas.x + areas.y + areas.z);
    return vec3(dot(weights, z) * ray.shear.z, weights.yz);
}

// WGSL clears an array before use, and clearing the deepest stack costs a third of a typical ray.
fn zero_trace(origin: vec3<f32>, dir: vec3<f32>, t_min: f32, t_max: f32, is_any: bool) -> ZeroHit {
    let hit = zero_walk_shallow(origin, dir, t_min, t_max, is_any);
    if hit.t >= 0.0 {
        return hit;
    }
    return zero_walk_deep(origin, dir, t_min, t_max, is_any);
}
