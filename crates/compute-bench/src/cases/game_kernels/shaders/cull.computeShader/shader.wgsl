struct Frustum {
    planes: array<vec4f, 6>,
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= arrayLength(&spheres) { return; }
    let sphere = spheres[id.x];
    for (var i = 0; i < 6; i++) {
        let plane = frustum.planes[i];
        if dot(plane.xyz, sphere.xyz) + plane.w < -sphere.w * params.scale { return; }
    }
    visible_append(id.x);
}
