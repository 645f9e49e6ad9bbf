// Copies what rays need of each triangle out of its mesh, whichever layout that has.

// Small enough that a product of two is finite. It is also false for a NaN.
fn is_in_reach(v: vec3<f32>) -> bool {
    return all((bitcast<vec3<u32>>(v) & vec3(0x7fffffffu)) < vec3(bitcast<u32>(1e18f)));
}

// The products are compared, because a fused subtraction would leave their rounding behind.
fn has_area(corners: mat3x3<f32>) -> bool {
    let a = corners[1] - corners[0];
    let b = corners[2] - corners[0];
    return any(a.yzx * b.zxy != a.zxy * b.yzx);
}

fn largest(v: vec3<f32>) -> f32 {
    return max(abs(v.x), max(abs(v.y), abs(v.z)));
}

// A direction's place on an octahedron, or `otherwise` if it has none.
fn fold(v: vec3<f32>, otherwise: u32) -> u32 {
    if !is_in_reach(v) || largest(v) < 1e-30 {
        return otherwise;
    }
    let scaled = v / largest(v);
    let p = scaled.xy / (abs(scaled.x) + abs(scaled.y) + abs(scaled.z));
    let folded = (1.0 - abs(p.yx)) * select(vec2(-1.0), vec2(1.0), p >= vec2(0.0));
    return pack2x16snorm(select(p, folded, v.z < 0.0));
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let place = id.x + id.y * groups.x * 64u;
    if place >= u32(params.count) {
        return;
    }
    let primitive = select(place, order[place], params.is_software);
    let v = vec3(indices[primitive * 3u], indices[primitive * 3u + 1u], indices[primitive * 3u + 2u]);
    var corners = mat3x3(zeroVertexPosition(v.x), zeroVertexPosition(v.y), zeroVertexPosition(v.z));
    // A triangle that is nowhere or has no area becomes a point, which no ray hits and no box need hold.
    let is_lost = !(is_in_reach(corners[0]) && is_in_reach(corners[1]) && is_in_reach(corners[2]) && has_area(corners));
    if is_lost {
        corners = mat3x3<f32>();
    }

    let edge = corners[1] - corners[0];
    let flat = fold(cross(edge / max(largest(edge), 1e-30), corners[2] - corners[0]), 0u);
    let surface = (u32(params.first) + primitive) * 3u;
    surfaces[surface] = vec4(fold(zeroVertexNormal(v.x), flat), fold(zeroVertexNormal(v.y), flat), fold(zeroVertexNormal(v.z), flat), flat);
    surfaces[surface + 1u] = bitcast<vec4<u32>>(vec4(zeroVertexUv(v.x), zeroVertexUv(v.y)));
    surfaces[surface + 2u] = vec4(bitcast<vec2<u32>>(zeroVertexUv(v.z)), 0u, 0u);

    // Software rays take a row for each axis, so that a ray turns a triangle by choosing rows.
    if params.is_software {
        corners = transpose(corners);
    }
    let row = (u32(params.first) + place) * 3u;
    triangles[row] = vec4(bitcast<vec3<u32>>(corners[0]), primitive);
    triangles[row + 1u] = vec4(bitcast<vec3<u32>>(corners[1]), u32(is_lost));
    triangles[row + 2u] = vec4(bitcast<vec3<u32>>(corners[2]), 0u);
}
