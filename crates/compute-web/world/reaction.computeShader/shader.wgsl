// Two chemicals spread through a dish, and one eats the other.
// Try FEED 0.030 with KILL 0.062, or 0.018 with 0.051.
const FEED = 0.037;
const KILL = 0.060;

const DEEP = vec3f(0.03, 0.06, 0.14);
const GLOW = vec3f(0.05, 0.55, 0.62);
const CORAL = vec3f(1.00, 0.62, 0.42);

#include <random>

// The food and the eater in a cell. The dish wraps around.
fn at(cell: vec2i) -> vec2f {
    let size = vec2i(textureDimensions(before));
    return textureLoad(before, (cell + size) % size, 0).xy;
}

@compute @workgroup_size(8, 8)
fn react(@builtin(global_invocation_id) id: vec3u) {
    let c = vec2i(id.xy);
    let here = at(c);
    let sides = at(c + vec2(1, 0)) + at(c - vec2(1, 0))
        + at(c + vec2(0, 1)) + at(c - vec2(0, 1));
    let spread = (sides - 4.0 * here) * vec2(0.21, 0.105);
    let eaten = here.x * here.y * here.y;
    var next = here + spread + vec2(
        FEED * (1.0 - here.x) - eaten,
        eaten - (FEED + KILL) * here.y,
    );

    let place = vec2f(c) / vec2f(textureDimensions(before));
    let pointer = vec2(params.pointer_x, params.pointer_y);
    if distance(place, pointer) < 0.03 {
        next = vec2(0.2, 0.5);
    }
    textureStore(after, c, vec4(saturate(next), 0.0, 0.0));
}

// The eater between the cells, from 0 to about 1.
fn height(p: vec2f) -> f32 {
    let c = vec2i(floor(p));
    let f = fract(p);
    let top = mix(at(c), at(c + vec2(1, 0)), f.x);
    let low = mix(at(c + vec2(0, 1)), at(c + 1), f.x);
    return mix(top, low, f.y).y * 2.8;
}

@compute @workgroup_size(8, 8)
fn paint(@builtin(global_invocation_id) id: vec3u) {
    let p = vec2f(id.xy) / vec2f(textureDimensions(picture))
        * vec2f(textureDimensions(before));
    let h = height(p);
    let light = 1.0 + 0.9 * (height(p + 0.7) - h);
    var color = mix(DEEP, GLOW, smoothstep(0.1, 0.6, h));
    color = mix(color, CORAL, smoothstep(0.5, 0.9, h));
    textureStore(picture, id.xy, vec4(color * light, 1.0));
}

@compute @workgroup_size(8, 8)
fn seed(@builtin(global_invocation_id) id: vec3u) {
    let is_seed = random_hash2(id.xy / 8) % 20 == 0;
    let cell = select(vec2(1.0, 0.0), vec2(0.5, 0.3), is_seed);
    textureStore(after, id.xy, vec4(cell, 0.0, 0.0));
}
