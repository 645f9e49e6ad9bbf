// Stores texels as the bytes of their format, for a format that cannot be a storage texture.

fn put(level: u32, at: vec3u, size: vec2u, value: vec4f) {
    let row = params.starts[level] + (at.z * size.y + at.y) * params.row_words[level];
    let word = row + at.x * TEXEL_BYTES / 4u;
    if TEXEL_BYTES == 4u {
        atomicStore(&words[word], pack(value));
    } else {
        atomicOr(&words[word], insertBits(0u, pack(value), at.x * TEXEL_BYTES % 4u * 8u, TEXEL_BYTES * 8u));
    }
}

fn to_srgb(value: vec4f) -> vec4f {
    let curved = 1.055 * pow(value.rgb, vec3f(1.0 / 2.4)) - 0.055;
    return vec4f(select(curved, 12.92 * value.rgb, value.rgb <= vec3f(0.0031308)), value.a);
}

fn pack_rgb10a2(value: vec4f) -> u32 {
    let fields = vec4u(round(saturate(value) * vec4f(1023.0, 1023.0, 1023.0, 3.0)));
    return dot(fields << vec4u(0u, 10u, 20u, 30u), vec4u(1u));
}

// Each float is a half float without its sign and the end of its mantissa.
fn pack_rg11b10(value: vec4f) -> u32 {
    let finite = min(value.rgb, vec3f(65024.0, 65024.0, 64512.0));
    let pair = pack2x16float(finite.rg);
    let halves = vec3u(pair, pair >> 16u, pack2x16float(finite.bb)) & vec3u(0x7fffu);
    let fields = (halves + vec3u(8u, 8u, 16u)) >> vec3u(4u, 4u, 5u);
    return dot(fields << vec3u(0u, 11u, 22u), vec3u(1u));
}

fn pack_rgb9e5(value: vec4f) -> u32 {
    let most = max(max(value.r, value.g), max(value.b, 1e-9));
    var exponent = clamp(frexp(most).exp + 15, 0, 31);
    exponent += i32(exponent < 31 && round(ldexp(most, 24 - exponent)) > 511.0);
    let fields = min(vec3u(round(value.rgb * ldexp(1.0, 24 - exponent))), vec3u(511u));
    return dot(fields << vec3u(0u, 9u, 18u), vec3u(1u)) | (u32(exponent) << 27u);
}
