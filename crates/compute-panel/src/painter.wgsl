// Draws egui's triangles. Their colours are sRGB with premultiplied alpha, and are blended as they are.

struct Vertex {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
    @location(1) color: vec4f,
}

@group(0) @binding(0) var atlas: texture_2d<f32>;
@group(0) @binding(1) var blend: sampler;

@vertex
fn place(@location(0) position: vec2f, @location(1) uv: vec2f, @location(2) color: vec4f) -> Vertex {
    return Vertex(vec4f(position, 0.0, 1.0), uv, color);
}

@fragment
fn shade(vertex: Vertex) -> @location(0) vec4f {
    return vertex.color * textureSample(atlas, blend, vertex.uv);
}
