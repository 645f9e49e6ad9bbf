@group(0) @binding(0) var glow: texture_2d<f32>;
@group(0) @binding(1) var linear_sampler: sampler;

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
}

@vertex
fn corner(@builtin(vertex_index) index: u32) -> Corner {
    let uv = vec2f(vec2u(index & 1u, index >> 1u));
    return Corner(vec4f(2.0 * uv - 1.0, 0.0, 1.0), uv);
}

@fragment
fn shade(at: Corner) -> @location(0) vec4f {
    return vec4f(textureSample(glow, linear_sampler, at.uv).rgb, 1.0);
}
