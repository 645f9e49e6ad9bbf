struct Particle {
    pos: vec3f,
    life: f32,
    vel: vec3f,
    drag: f32,
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let i = id.x;
    if i >= arrayLength(&particles) { return; }
    var p = particles[i];
    p.vel += (vec3f(0.0, -9.8, 0.0) - p.vel * p.drag) * params.dt;
    p.pos += p.vel * params.dt;
    p.life -= params.dt;
    if p.pos.y < 0.0 {
        p.pos.y = -p.pos.y;
        p.vel.y = -p.vel.y;
    }
    particles[i] = p;
}
