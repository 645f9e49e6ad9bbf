// The whole coordinates of the cell around a point. Negative ones wrap.
fn zero_lattice_cell(p: vec3f) -> vec3u {
    return vec3u(vec3i(floor(p)));
}

// Perlin's quintic, whose first two derivatives are zero at 0 and 1.
fn zero_lattice_fade(t: vec3f) -> vec3f {
    return t * t * t * (t * (t * 6.0 - 15.0) + 10.0);
}

// The values in [0, 1) at a lattice point and at the next along x, blended by `t`.
fn zero_lattice_edge(cell: vec3u, t: f32) -> f32 {
    let near = random_to_f32(random_hash3(cell));
    let far = random_to_f32(random_hash3(cell + vec3u(1u, 0u, 0u)));
    return near + (far - near) * t;
}

// Value noise, in [-1, 1].
fn noise_value(p: vec3f) -> f32 {
    let cell = zero_lattice_cell(p);
    let t = zero_lattice_fade(p - floor(p));
    let low = vec2f(zero_lattice_edge(cell, t.x), zero_lattice_edge(cell + vec3u(0u, 0u, 1u), t.x));
    let high = vec2f(
        zero_lattice_edge(cell + vec3u(0u, 1u, 0u), t.x),
        zero_lattice_edge(cell + vec3u(0u, 1u, 1u), t.x),
    );
    let faces = low + (high - low) * t.y;
    return clamp(2.0 * (faces.x + (faces.y - faces.x) * t.z) - 1.0, -1.0, 1.0);
}

// One corner's share of gradient noise at `inside`: its slope in xyz, and its value in w.
fn zero_lattice_corner(cell: vec3u, inside: vec3f, corner: vec3u) -> vec4f {
    // One of the twelve directions from a cube's centre to its edges.
    let bits = random_hash3(cell + corner);
    let signs = select(vec3f(1.0), vec3f(-1.0), (vec3u(bits) & vec3u(1u, 2u, 4u)) != vec3u(0u));
    let gradient = select(signs, vec3f(0.0), vec3u((bits >> 3u) % 3u) == vec3u(0u, 1u, 2u));
    let height = dot(gradient, inside - vec3f(corner));

    let is_far = corner == vec3u(1u);
    let fade = zero_lattice_fade(inside);
    let fade_slope = 30.0 * inside * inside * (inside - 1.0) * (inside - 1.0);
    let weights = select(1.0 - fade, fade, is_far);
    let weight = weights.x * weights.y * weights.z;
    let weight_slope = select(-fade_slope, fade_slope, is_far) * weights.yzx * weights.zxy;
    return vec4f(gradient * weight + height * weight_slope, height * weight);
}

// Gradient noise: its slope in xyz, and its value in w. Each `shift` gives an unrelated field.
fn zero_lattice_gradient(p: vec3f, shift: u32) -> vec4f {
    let cell = zero_lattice_cell(p) + shift;
    let inside = p - floor(p);
    let sum = zero_lattice_corner(cell, inside, vec3u(0u, 0u, 0u))
        + zero_lattice_corner(cell, inside, vec3u(1u, 0u, 0u))
        + zero_lattice_corner(cell, inside, vec3u(0u, 1u, 0u))
        + zero_lattice_corner(cell, inside, vec3u(1u, 1u, 0u))
        + zero_lattice_corner(cell, inside, vec3u(0u, 0u, 1u))
        + zero_lattice_corner(cell, inside, vec3u(1u, 0u, 1u))
        + zero_lattice_corner(cell, inside, vec3u(0u, 1u, 1u))
        + zero_lattice_corner(cell, inside, vec3u(1u, 1u, 1u));
    // With every gradient at its worst, the sum is just under 1.0364.
    return sum * (1.0 / 1.0364);
}

// Perlin's gradient noise, in [-1, 1]. It is zero at whole coordinates.
fn noise_gradient(p: vec3f) -> f32 {
    return zero_lattice_gradient(p, 0u).w;
}

// The derivatives of `noise_gradient` along x, y and z.
fn noise_gradient_slope(p: vec3f) -> vec3f {
    return zero_lattice_gradient(p, 0u).xyz;
}

// The distance to the nearest of a set of points, one in each cell, in [0, 1].
fn noise_worley(p: vec3f) -> f32 {
    let cell = zero_lattice_cell(p);
    let inside = p - floor(p);
    // Every point outside these 27 cells is at least 1 away, so stopping at 1 leaves no seam.
    var nearest = 1.0;
    for (var index = 0u; index < 27u; index++) {
        let neighbour = vec3u(index, index / 3u, index / 9u) % 3u;
        let bits = random_hash3(cell + neighbour - 1u);
        let jitter = vec3f((vec3u(bits) >> vec3u(0u, 10u, 20u)) & vec3u(1023u)) / 1024.0;
        let offset = vec3f(neighbour) - 1.0 + jitter - inside;
        nearest = min(nearest, dot(offset, offset));
    }
    return min(sqrt(nearest), 1.0);
}

// Octaves of gradient noise, in [-1, 1]. Each has `lacunarity` times the frequency of the last,
// and `gain` times its amplitude.
fn noise_fbm_with(p: vec3f, octaves: u32, lacunarity: f32, gain: f32) -> f32 {
    var position = p;
    var amplitude = 1.0;
    var sum = 0.0;
    var power = 0.0;
    for (var octave = 0u; octave < octaves; octave++) {
        sum += amplitude * zero_lattice_gradient(position, octave * 0x9e3779b9u).w;
        power += amplitude * amplitude;
        amplitude *= gain;
        // The offset keeps the octaves' zeros apart.
        position = position * lacunarity + vec3f(0.37, 0.61, 0.19);
    }
    // Dividing by the sum of the amplitudes would lose contrast with each octave.
    return clamp(sum * inverseSqrt(max(power, 1.0)), -1.0, 1.0);
}

// Five octaves of gradient noise, in [-1, 1].
fn noise_fbm(p: vec3f) -> f32 {
    return noise_fbm_with(p, 5u, 2.0, 0.5);
}

// A flow with no divergence: the curl of three fields of gradient noise.
fn noise_curl(p: vec3f) -> vec3f {
    let x = zero_lattice_gradient(p, 0x40000000u);
    let y = zero_lattice_gradient(p, 0x80000000u);
    let z = zero_lattice_gradient(p, 0xc0000000u);
    return vec3f(z.y - y.z, x.z - z.x, y.x - x.y);
}
