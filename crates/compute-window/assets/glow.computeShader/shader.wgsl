// Paints the lanterns' light on the backdrop, bottom row first.

#include "lanterns.wgsl"

const NIGHT = vec3f(0.002, 0.003, 0.012);
const EMBER = vec3f(0.09, 0.025, 0.07);

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let size = textureDimensions(glow);
    let place = (2.0 * (vec2f(id.xy) + 0.5) / vec2f(size) - 1.0) * vec2f(params.aspect, 1.0);
    let light = light_at(place);
    let warmth = light / (light + 1.5);
    textureStore(glow, id.xy, vec4f(mix(NIGHT, EMBER, warmth * warmth), 1.0));
}
