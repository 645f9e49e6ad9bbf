// Unwraps a panorama onto the six faces of a cube, which lie one under another in `faces`.

const PI = 3.14159265;

// Left and right meet, and the poles do not.
fn texel(at: vec2<i32>, size: vec2<i32>) -> vec4<f32> {
    let stored = textureLoad(panorama, vec2((at.x + size.x) % size.x, clamp(at.y, 0, size.y - 1)), 0);
    if !params.is_srgb {
        return stored;
    }
    // Texels are blended as light, so each is decoded first. Alpha is never encoded.
    let curved = pow((stored.rgb + 0.055) / 1.055, vec3(2.4));
    return vec4(select(curved, stored.rgb / 12.92, stored.rgb <= vec3(0.04045)), stored.a);
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let side = textureDimensions(faces).x;
    if id.x >= side || id.y >= side {
        return;
    }
    let p = (vec2<f32>(id.xy) + 0.5) / f32(side) * 2.0 - 1.0;
    var directions = array(
        vec3(1.0, -p.y, -p.x),
        vec3(-1.0, -p.y, p.x),
        vec3(p.x, 1.0, p.y),
        vec3(p.x, -1.0, -p.y),
        vec3(p.x, -p.y, 1.0),
        vec3(-p.x, -p.y, -1.0),
    );
    let d = normalize(directions[id.z]);
    let turn = select(atan2(d.x, -d.z), 0.0, d.x == 0.0 && d.z == 0.0);
    let size = vec2<i32>(textureDimensions(panorama));
    let place = vec2(turn / (2.0 * PI) + 0.5, acos(clamp(d.y, -1.0, 1.0)) / PI) * vec2<f32>(size) - 0.5;
    let at = vec2<i32>(floor(place));
    let share = place - floor(place);
    let upper = mix(texel(at, size), texel(at + vec2(1, 0), size), share.x);
    let lower = mix(texel(at + vec2(0, 1), size), texel(at + vec2(1, 1), size), share.x);
    // A sun can be brighter than a half float holds.
    textureStore(faces, vec2(id.x, id.y + id.z * side), min(mix(upper, lower, share.y), vec4(65504.0)));
}
