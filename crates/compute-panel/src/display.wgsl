// Draws a picture into a rectangle. Each pixel is the mean of the texels that it covers, so a large
// picture loses no NaN, and a small one keeps its edges.
// `display.rs` replaces the type of `picture` and its load for other kinds of texture.

struct Look {
    // The rectangle's top left corner, in pixels.
    corner: vec2f,
    texels_a_pixel: vec2f,
    size: vec2u,
    exposure: f32,
    encodes: u32,
    channels: u32,
}

@group(0) @binding(0) var<uniform> look: Look;
@group(0) @binding(1) var picture: texture_2d<f32>;

const NAN = vec3f(1.0, 0.0, 1.0);
const INFINITY = vec3f(0.0, 1.0, 1.0);

@vertex
fn place(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(4.0 * vec2f(vec2u(index & 1u, index >> 1u)) - 1.0, 0.0, 1.0);
}

fn to_srgb(light: vec3f) -> vec3f {
    return select(1.055 * pow(light, vec3f(1.0 / 2.4)) - 0.055, 12.92 * light, light <= vec3f(0.0031308));
}

// A colour, and a rank that is 2 for a NaN and 1 for an infinity. Bits tell them, since a compiler may
// take every float for finite.
fn float_color(texel: vec4f) -> vec4f {
    let bits = bitcast<vec4u>(texel) & vec4u(0x7fffffffu);
    let most = max(max(bits.x, bits.y), max(bits.z, bits.w));
    if most >= 0x7f800000u {
        return vec4f(vec3f(0.0), select(1.0, 2.0, most > 0x7f800000u));
    }
    let value = saturate(look.exposure * select(texel.rgb, texel.rrr, look.channels == 1u));
    return vec4f(select(value, to_srgb(value), look.encodes != 0u), 0.0);
}

// Integers are mostly labels or counts, so each value has a colour of its own, and zero is black.
fn integer_color(texel: vec4u) -> vec4f {
    var hash = 0u;
    var bits = 0u;
    for (var channel = 0u; channel < look.channels; channel++) {
        bits |= texel[channel];
        hash = (hash ^ texel[channel]) * 0x9e3779b1u;
        hash ^= hash >> 15u;
    }
    return vec4f(select(vec3f(0.0), 0.25 + 0.75 * unpack4x8unorm(hash).rgb, bits != 0u), 0.0);
}

@fragment
fn shade(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let start = (floor(pixel.xy) - look.corner) * look.texels_a_pixel;
    let end = start + look.texels_a_pixel;
    let first = min(vec2u(start), look.size - 1u);
    let past = clamp(vec2u(ceil(end)), first + 1u, look.size);
    var sum = vec4f(0.0);
    var rank = 0.0;
    for (var y = first.y; y < past.y; y++) {
        for (var x = first.x; x < past.x; x++) {
            let overlap = max(min(end, vec2f(vec2u(x, y) + 1u)) - max(start, vec2f(vec2u(x, y))), vec2f(1e-6));
            let color = float_color(vec4f(textureLoad(picture, vec2u(x, y), 0)));
            sum += overlap.x * overlap.y * vec4f(color.rgb, 1.0);
            rank = max(rank, color.a);
        }
    }
    return vec4f(select(sum.rgb / sum.a, select(INFINITY, NAN, rank > 1.0), rank > 0.0), 1.0);
}
