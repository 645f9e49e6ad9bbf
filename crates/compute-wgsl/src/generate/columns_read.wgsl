
fn $name_count() -> u32 {
    return $name[0];
}

fn $name_len($c: u32) -> u32 {
    return select(0u, $LEN, $c < $name_count());
}

fn $name_u32($c: u32, $i: u32, $lane: u32) -> u32 {
    return $name[$OFFSET + $i * $LANES + $lane];
}

fn $name_i32($c: u32, $i: u32, $lane: u32) -> i32 {
    return bitcast<i32>($name_u32($c, $i, $lane));
}

fn $name_f32($c: u32, $i: u32, $lane: u32) -> f32 {
    return bitcast<f32>($name_u32($c, $i, $lane));
}

fn $name_vec2($c: u32, $i: u32) -> vec2<f32> {
    let $at = $OFFSET + $i * $LANES;
    return bitcast<vec2<f32>>(vec2<u32>($name[$at], $name[$at + 1u]));
}

fn $name_vec3($c: u32, $i: u32) -> vec3<f32> {
    let $at = $OFFSET + $i * $LANES;
    return bitcast<vec3<f32>>(vec3<u32>($name[$at], $name[$at + 1u], $name[$at + 2u]));
}

fn $name_vec4($c: u32, $i: u32) -> vec4<f32> {
    let $at = $OFFSET + $i * $LANES;
    return bitcast<vec4<f32>>(vec4<u32>($name[$at], $name[$at + 1u], $name[$at + 2u], $name[$at + 3u]));
}
