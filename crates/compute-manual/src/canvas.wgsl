struct Corner {
    @builtin(position) position: vec4f,
    @location(0) color: vec4f,
}

// Three vertices make a triangle that covers the target.
@vertex
fn corner(@builtin(vertex_index) index: u32, @location(0) color: vec4f) -> Corner {
    let at = vec2f(vec2(index & 1u, index >> 1u)) * 4.0 - 1.0;
    return Corner(vec4(at, 0.0, 1.0), color);
}

@fragment
fn paint(corner: Corner) -> @location(0) vec4f {
    return corner.color;
}
