@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let w = params.width;
    let h = params.height;
    let x = i32(id.x);
    let y = i32(id.y);
    if x >= w || y >= h { return; }
    var neighbours = 0u;
    for (var dy = -1; dy <= 1; dy++) {
        for (var dx = -1; dx <= 1; dx++) {
            if dx == 0 && dy == 0 { continue; }
            neighbours += cells[((y + dy + h) % h) * w + (x + dx + w) % w];
        }
    }
    let is_alive = cells[y * w + x] == 1u;
    next[y * w + x] = u32(neighbours == 3u || (is_alive && neighbours == 2u));
}
