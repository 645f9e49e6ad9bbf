// The light at a place. Each of `lanterns` has a place and a reach, at which it alone gives 1.
fn light_at(place: vec2f) -> f32 {
    var light = 0.0;
    for (var i = 0u; i < lanterns_len(); i++) {
        let apart = place - lanterns[i].xy;
        light += lanterns[i].z * lanterns[i].z / max(dot(apart, apart), 1e-4);
    }
    return light;
}
