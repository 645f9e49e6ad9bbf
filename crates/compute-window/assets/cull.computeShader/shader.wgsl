// Packs the beads that are lit and wholly in view into `sprites`, and counts them into `arguments`.

#include "lanterns.wgsl"

// In clip space.
struct Sprite {
    center: vec2f,
    radius: vec2f,
    color: vec4f,
}

struct DrawArguments {
    vertex_count: u32,
    instance_count: atomic<u32>,
    first_vertex: u32,
    first_instance: u32,
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x == 0u {
        arguments.vertex_count = 4u;
    }
    let bead = beads[id.x];
    let view = vec2f(params.aspect, 1.0);
    let light = light_at(bead.xy);
    if light < 1.0 || any(abs(bead.xy) + bead.z > view) {
        return;
    }

    let radius = bead.z * mix(0.35, 1.0, smoothstep(1.0, 2.2, light));
    let tint = 0.55 + 0.45 * cos(6.2832 * (bead.w + vec3f(0.0, 0.2, 0.42)));
    let color = mix(tint / max(tint.r, max(tint.g, tint.b)), vec3f(1.0, 0.9, 0.7), smoothstep(3.0, 30.0, light));
    let slot = atomicAdd(&arguments.instance_count, 1u);
    sprites[slot] = Sprite(bead.xy / view, radius / view, vec4f(color, 1.0));
}
