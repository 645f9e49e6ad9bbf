// Draws a scene's depth, and each pixel's material.

struct Corner {
    @builtin(position) position: vec4<f32>,
    @location(0) @interpolate(flat) material: vec4<u32>,
}

@vertex
fn place(
    @location(0) position: vec3<f32>,
    @location(1) x: vec4<f32>,
    @location(2) y: vec4<f32>,
    @location(3) z: vec4<f32>,
    @location(4) w: vec4<f32>,
    @location(5) material: vec4<u32>,
) -> Corner {
    return Corner(mat4x4(x, y, z, w) * vec4(position, 1.0), material);
}

@fragment
fn paint(corner: Corner) -> @location(0) vec4<u32> {
    return corner.material;
}
