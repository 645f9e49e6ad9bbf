if 2u * i >= rays_len() {
    return;
}
let start = rays[2u * i];
let dir = rays[2u * i + 1u];
let hit = zeroTraceClosest(start.xyz, dir.xyz, start.w, dir.w);
let surface = zeroHitSurface(hit);
let material = zeroMaterial(surface.material);
found[6u * i] = vec4(f32(hit.hit), f32(zeroTraceAny(start.xyz, dir.xyz, start.w, dir.w)), f32(hit.instance), f32(hit.primitive));
found[6u * i + 1u] = vec4(hit.bary, surface.uv);
found[6u * i + 2u] = vec4(surface.normal, hit.t);
found[6u * i + 3u] = material.base_color;
found[6u * i + 4u] = vec4(material.emissive, material.metallic);
found[6u * i + 5u] = vec4(material.roughness, f32(surface.material), f32(hit.attr), 0.0);
