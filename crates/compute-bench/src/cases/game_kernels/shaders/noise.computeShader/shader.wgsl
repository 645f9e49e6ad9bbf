fn hash(cell: vec2u) -> f32 {
    var h = cell.x * 374761393u + cell.y * 668265263u;
    h = (h ^ (h >> 13u)) * 1274126177u;
    return f32(h ^ (h >> 16u)) / 4294967296.0;
}

fn value_noise(p: vec2f) -> f32 {
    let cell = vec2u(floor(p));
    let f = fract(p);
    let u = f * f * (3.0 - 2.0 * f);
    let low = mix(hash(cell), hash(cell + vec2u(1u, 0u)), u.x);
    let high = mix(hash(cell + vec2u(0u, 1u)), hash(cell + vec2u(1u, 1u)), u.x);
    return mix(low, high, u.y);
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= params.width || id.y >= params.height { return; }
    var p = vec2f(id.xy) / 256.0;
    var amplitude = 0.5;
    var sum = 0.0;
    for (var octave = 0; octave < 6; octave++) {
        sum += amplitude * value_noise(p);
        p *= 2.0;
        amplitude *= 0.5;
    }
    heights[id.y * params.width + id.x] = sum;
}
