
fn $name_count() -> u32 {
    return $name[0];
}

fn $name_len($c: u32) -> u32 {
    return select(0u, $LEN, $c < $name_count());
}

fn $name_u32($c: u32, $i: u32, $lane: u32) -> u32 {
    return select(0u, $name[$OFFSET + $i * $LANES + $lane], ($i < $name_len($c)) & ($lane < $LANES));
}

fn $name_i32($c: u32, $i: u32, $lane: u32) -> i32 {
    return bitcast<i32>($name_u32($c, $i, $lane));
}

fn $name_f32($c: u32, $i: u32, $lane: u32) -> f32 {
    return bitcast<f32>($name_u32($c, $i, $lane));
}

fn $name_vec2($c: u32, $i: u32) -> vec2<f32> {
    return vec2<f32>($name_f32($c, $i, 0u), $name_f32($c, $i, 1u));
}

fn $name_vec3($c: u32, $i: u32) -> vec3<f32> {
    return vec3<f32>($name_f32($c, $i, 0u), $name_f32($c, $i, 1u), $name_f32($c, $i, 2u));
}

fn $name_vec4($c: u32, $i: u32) -> vec4<f32> {
    return vec4<f32>($name_f32($c, $i, 0u), $name_f32($c, $i, 1u), $name_f32($c, $i, 2u), $name_f32($c, $i, 3u));
}
