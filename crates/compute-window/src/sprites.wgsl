struct Corner {
    @builtin(position) position: vec4f,
    @location(0) offset: vec2f,
    @location(1) color: vec3f,
}

@vertex
fn corner(
    @builtin(vertex_index) index: u32,
    @location(0) center: vec2f,
    @location(1) radius: vec2f,
    @location(2) color: vec4f,
) -> Corner {
    let offset = 2.0 * vec2f(vec2u(index & 1u, index >> 1u)) - 1.0;
    return Corner(vec4f(center + offset * radius, 0.0, 1.0), offset, color.rgb);
}

// A glossy ball, lit from the upper left.
@fragment
fn shade(at: Corner) -> @location(0) vec4f {
    let distance = length(at.offset);
    let coverage = saturate((1.0 - distance) / max(fwidth(distance), 1e-4));
    let normal = vec3f(at.offset, sqrt(saturate(1.0 - distance * distance)));
    let facing = saturate(dot(normal, normalize(vec3f(-0.45, 0.55, 0.7))));
    return vec4f(at.color * (0.12 + 0.88 * facing * facing) + 0.7 * pow(facing, 40.0), coverage);
}
