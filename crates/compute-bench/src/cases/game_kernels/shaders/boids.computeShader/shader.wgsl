struct Boid {
    pos: vec3f,
    vel: vec3f,
    age: f32,
    color: vec4f,
}

const GOAL = vec3f(0.5, 2.0, 0.5);

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let i = id.x;
    if i < arrayLength(&boids) {
        boids[i].vel += (GOAL - boids[i].pos) * params.dt;
        boids[i].pos += boids[i].vel * params.dt;
        boids[i].age += params.dt;
        boids[i].color.a = 1.0 / (1.0 + boids[i].age);
    }
}
