
struct ZeroHit {
    hit: bool,
    t: f32,
    instance: u32,
    primitive: u32,
    // The weights of the triangle's second and third vertices.
    bary: vec2<f32>,
    // The triangle's place among all of the scene's.
    attr: u32,
}

struct ZeroSurface {
    normal: vec3<f32>,
    uv: vec2<f32>,
    material: u32,
}

struct ZeroMaterial {
    base_color: vec4<f32>,
    emissive: vec3<f32>,
    metallic: f32,
    roughness: f32,
}

fn zeroTraceClosest(origin: vec3<f32>, dir: vec3<f32>, t_min: f32, t_max: f32) -> ZeroHit {
    return zero_trace_checked(origin, dir, t_min, t_max, false);
}

fn zeroTraceAny(origin: vec3<f32>, dir: vec3<f32>, t_min: f32, t_max: f32) -> bool {
    return zero_trace_checked(origin, dir, t_min, t_max, true).hit;
}

fn zeroHitSurface(hit: ZeroHit) -> ZeroSurface {
    if !hit.hit {
        return ZeroSurface();
    }
    let normals = zeroRaySurfaces[hit.attr * 3u];
    let uvs = bitcast<vec4<f32>>(zeroRaySurfaces[hit.attr * 3u + 1u]);
    let last_uv = bitcast<vec2<f32>>(zeroRaySurfaces[hit.attr * 3u + 2u].xy);
    let w = vec3(1.0 - hit.bary.x - hit.bary.y, hit.bary);
    var n = w.x * zero_unfold(normals.x) + w.y * zero_unfold(normals.y) + w.z * zero_unfold(normals.z);
    // Where the vertices' normals cancel, the triangle's own stands in.
    if dot(n, n) < 1e-6 {
        n = zero_unfold(normals.w);
    }
    let world = n.x * zero_instance_row(hit.instance, 0u).xyz + n.y * zero_instance_row(hit.instance, 1u).xyz
        + n.z * zero_instance_row(hit.instance, 2u).xyz;
    let uv = w.x * uvs.xy + w.y * uvs.zw + w.z * last_uv;
    return ZeroSurface(normalize(world / zero_largest(abs(world))), uv, zeroRayInstances[hit.instance * 8u + 3u].z);
}

fn zeroMaterial(index: u32) -> ZeroMaterial {
    if index >= arrayLength(&zeroRayMaterials) / 3u {
        return ZeroMaterial();
    }
    let color = bitcast<vec4<f32>>(zeroRayMaterials[index * 3u]);
    let light = bitcast<vec4<f32>>(zeroRayMaterials[index * 3u + 1u]);
    return ZeroMaterial(color, light.xyz, light.w, bitcast<f32>(zeroRayMaterials[index * 3u + 2u].x));
}

// A row of the transform from the world to an object.
fn zero_instance_row(instance: u32, row: u32) -> vec4<f32> {
    return bitcast<vec4<f32>>(zeroRayInstances[instance * 8u + row]);
}

// A unit vector from its place on an octahedron.
fn zero_unfold(word: u32) -> vec3<f32> {
    let p = unpack2x16snorm(word);
    let z = 1.0 - abs(p.x) - abs(p.y);
    let fold = vec2(max(-z, 0.0));
    return normalize(vec3(p + select(fold, -fold, p >= vec2(0.0)), z));
}

fn zero_largest(v: vec3<f32>) -> f32 {
    return max(v.x, max(v.y, v.z));
}

fn zero_hit(t: f32, instance: u32, primitive: u32, bary: vec2<f32>) -> ZeroHit {
    return ZeroHit(true, t, instance, primitive, bary, zeroRayInstances[instance * 8u + 3u].y + primitive);
}

// Rays that no backend defines a result for miss. A compiler may assume that there are no NaNs, so bits are compared.
fn zero_trace_checked(origin: vec3<f32>, dir: vec3<f32>, t_min: f32, t_max: f32, is_any: bool) -> ZeroHit {
    let sizes = max(bitcast<vec3<u32>>(origin) & vec3(0x7fffffffu), bitcast<vec3<u32>>(dir) & vec3(0x7fffffffu));
    let range = bitcast<vec2<u32>>(vec2(t_min, t_max)) & vec2(0x7fffffffu);
    let is_a_number = max(sizes.x, max(sizes.y, sizes.z)) < 0x7f800000u && max(range.x, range.y) <= 0x7f800000u;
    let near = max(t_min, 0.0);
    let far = min(t_max, 3e38);
    var hit = ZeroHit();
    if is_a_number && near < far && zero_largest(abs(dir)) >= 1e-15 {
        hit = zero_trace(origin, dir, near, far, is_any);
    }
    hit.t = select(t_max, hit.t, hit.hit);
    return hit;
}
