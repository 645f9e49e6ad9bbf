// Mixes a word, one to one. The shifts and multipliers are those of Chris Wellons's lowbias32.
fn random_hash(value: u32) -> u32 {
    // Without the offset, zero would give zero.
    var bits = value + 0x9e3779b9u;
    bits = (bits ^ (bits >> 16u)) * 0x7feb352du;
    bits = (bits ^ (bits >> 15u)) * 0x846ca68bu;
    return bits ^ (bits >> 16u);
}

// Mixes two words. Each is hashed alone first, so that no row is a shifted copy of another.
fn random_hash2(value: vec2u) -> u32 {
    return random_hash(random_hash(value.x) + random_hash(value.y) * 0x85ebca6bu);
}

// Mixes three words.
fn random_hash3(value: vec3u) -> u32 {
    let across = random_hash(value.x) + random_hash(value.y) * 0x85ebca6bu;
    return random_hash(across + random_hash(value.z) * 0xc2b2ae35u);
}

// A word's top 24 bits as a number in [0, 1). More bits could round up to 1.
fn random_to_f32(bits: u32) -> f32 {
    return f32(bits >> 8u) * 0x1p-24f;
}

// A first state for one element in one frame.
fn random_seed(id: u32, frame: u32) -> u32 {
    return random_hash2(vec2u(id, frame));
}

// A first state for one texel in one frame.
fn random_seed2(id: vec2u, frame: u32) -> u32 {
    return random_hash3(vec3u(id, frame));
}

// A first state for one voxel in one frame.
fn random_seed3(id: vec3u, frame: u32) -> u32 {
    return random_seed(random_hash3(id), frame);
}

// The next word: the hash of a linear congruential generator, which visits every state.
fn random_u32(state: ptr<function, u32>) -> u32 {
    *state = *state * 747796405u + 2891336453u;
    return random_hash(*state);
}

// A number in [0, 1).
fn random_f32(state: ptr<function, u32>) -> f32 {
    return random_to_f32(random_u32(state));
}

// A point in the unit square.
fn random_vec2(state: ptr<function, u32>) -> vec2f {
    return vec2f(random_f32(state), random_f32(state));
}

// A point in the unit cube.
fn random_vec3(state: ptr<function, u32>) -> vec3f {
    return vec3f(random_f32(state), random_f32(state), random_f32(state));
}

// A number in [low, high).
fn random_range(state: ptr<function, u32>, low: f32, high: f32) -> f32 {
    let value = low + (high - low) * random_f32(state);
    // The sum may round up to `high`.
    return select(value, low, value == high);
}

// A whole number in [0, count), or 0 if `count` is 0.
fn random_below(state: ptr<function, u32>, count: u32) -> u32 {
    // 2^32 modulo `count`. Keeping the words below that would favour small results.
    let surplus = (0u - count) % count;
    var bits = random_u32(state);
    while bits < surplus {
        bits = random_u32(state);
    }
    return bits % count;
}

// A whole number from `low` to `high`, both included.
fn random_int(state: ptr<function, u32>, low: i32, high: i32) -> i32 {
    let least = u32(min(low, high));
    let count = u32(max(low, high)) - least + 1u;
    // The count of all integers wraps to 0.
    if count == 0u {
        return i32(random_u32(state));
    }
    return i32(least + random_below(state, count));
}

// True with the given probability.
fn random_chance(state: ptr<function, u32>, probability: f32) -> bool {
    return random_f32(state) < probability;
}

// A normal deviate with mean 0 and deviation 1, by the Box-Muller transform.
fn random_normal(state: ptr<function, u32>) -> f32 {
    // A device's logarithm may be just above zero near 1.
    let squared = max(-2.0 * log(1.0 - random_f32(state)), 0.0);
    return sqrt(squared) * random_circle(state).x;
}

// A direction in the plane.
fn random_circle(state: ptr<function, u32>) -> vec2f {
    // WGSL bounds the error of `sin` and `cos` only from -pi to pi.
    let angle = (random_f32(state) - 0.5) * 6.2831853;
    return vec2f(cos(angle), sin(angle));
}

// A point in the unit disc.
fn random_disc(state: ptr<function, u32>) -> vec2f {
    return sqrt(random_f32(state)) * random_circle(state);
}

// A direction in space.
fn random_sphere(state: ptr<function, u32>) -> vec3f {
    let z = 1.0 - 2.0 * random_f32(state);
    return vec3f(sqrt(1.0 - z * z) * random_circle(state), z);
}

// A point in the unit ball.
fn random_ball(state: ptr<function, u32>) -> vec3f {
    return pow(1.0 - random_f32(state), 1.0 / 3.0) * random_sphere(state);
}

// A direction on the side that `normal` points to.
fn random_hemisphere(state: ptr<function, u32>, normal: vec3f) -> vec3f {
    let direction = random_sphere(state);
    return select(direction, -direction, dot(direction, normal) < 0.0);
}

// A direction about `normal`, as likely as the cosine of the angle between them.
fn random_cosine_hemisphere(state: ptr<function, u32>, normal: vec3f) -> vec3f {
    let up = normal * inverseSqrt(dot(normal, normal));
    let across = select(vec3f(0.0, -up.z, up.y), vec3f(-up.y, up.x, 0.0), up.x * up.x > 0.5);
    let tangent = across * inverseSqrt(dot(across, across));
    // A point of the disc, raised to the hemisphere.
    let squared = random_f32(state);
    let disc = sqrt(squared) * random_circle(state);
    return disc.x * tangent + disc.y * cross(up, tangent) + sqrt(1.0 - squared) * up;
}
