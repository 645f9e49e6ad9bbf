// Decodes sRGB to linear light.
fn color_to_linear(srgb: vec3f) -> vec3f {
    let curve = pow((max(srgb, vec3f(0.04045)) + 0.055) / 1.055, vec3f(2.4));
    return select(curve, srgb / 12.92, srgb <= vec3f(0.04045));
}

// Encodes linear light as sRGB.
fn color_to_srgb(light: vec3f) -> vec3f {
    let curve = 1.055 * pow(max(light, vec3f(0.0031308)), vec3f(1.0 / 2.4)) - 0.055;
    return select(curve, light * 12.92, light <= vec3f(0.0031308));
}

// The brightness of linear light, by the weights of Rec. 709.
fn color_luminance(light: vec3f) -> f32 {
    return dot(light, vec3f(0.2126, 0.7152, 0.0722));
}

// Fits linear light into [0, 1], still linear, by Krzysztof Narkowicz's fit of the ACES curve.
fn color_tonemap(light: vec3f) -> vec3f {
    // The curve passes 1 before 8, and the square of a huge value would overflow.
    let x = clamp(light, vec3f(0.0), vec3f(8.0));
    return min(x * (2.51 * x + 0.03) / (x * (2.43 * x + 0.59) + 0.14), vec3f(1.0));
}

// Red, green and blue from hue, saturation and value. The hue is in turns, and wraps.
fn color_from_hsv(hsv: vec3f) -> vec3f {
    let turns = hsv.x + vec3f(0.0, 2.0, 1.0) / 3.0;
    let pure = clamp(abs((turns - floor(turns)) * 6.0 - 3.0) - 1.0, vec3f(0.0), vec3f(1.0));
    return hsv.z * (1.0 + hsv.y * (pure - 1.0));
}

// Hue in [0, 1), saturation and value from red, green and blue. A grey has hue 0.
fn color_to_hsv(rgb: vec3f) -> vec3f {
    let value = max(rgb.r, max(rgb.g, rgb.b));
    let chroma = value - min(rgb.r, min(rgb.g, rgb.b));
    if chroma <= 0.0 || value <= 0.0 {
        return vec3f(0.0, 0.0, value);
    }
    let sixths = (rgb.gbr - rgb.brg) / chroma + vec3f(6.0, 2.0, 4.0);
    let turns = select(select(sixths.b, sixths.g, value == rgb.g), sixths.r, value == rgb.r) / 6.0;
    return vec3f(turns - floor(turns), chroma / value, value);
}
