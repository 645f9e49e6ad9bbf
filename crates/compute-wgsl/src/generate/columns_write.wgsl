
fn $name_set_u32($c: u32, $i: u32, $lane: u32, $v: u32) {
    if ($c < $name_count()) & ($i < $LEN) & ($lane < $LANES) {
        $name[$OFFSET + $i * $LANES + $lane] = $v;
    }
}

fn $name_set_i32($c: u32, $i: u32, $lane: u32, $v: i32) {
    $name_set_u32($c, $i, $lane, bitcast<u32>($v));
}

fn $name_set_f32($c: u32, $i: u32, $lane: u32, $v: f32) {
    $name_set_u32($c, $i, $lane, bitcast<u32>($v));
}

fn $name_set_vec2($c: u32, $i: u32, $v: vec2<f32>) {
    if ($c < $name_count()) & ($i < $LEN) & ($LANES >= 2u) {
        let $at = $OFFSET + $i * $LANES;
        $name[$at] = bitcast<u32>($v.x);
        $name[$at + 1u] = bitcast<u32>($v.y);
    }
}

fn $name_set_vec3($c: u32, $i: u32, $v: vec3<f32>) {
    if ($c < $name_count()) & ($i < $LEN) & ($LANES >= 3u) {
        let $at = $OFFSET + $i * $LANES;
        $name[$at] = bitcast<u32>($v.x);
        $name[$at + 1u] = bitcast<u32>($v.y);
        $name[$at + 2u] = bitcast<u32>($v.z);
    }
}

fn $name_set_vec4($c: u32, $i: u32, $v: vec4<f32>) {
    if ($c < $name_count()) & ($i < $LEN) & ($LANES >= 4u) {
        let $at = $OFFSET + $i * $LANES;
        $name[$at] = bitcast<u32>($v.x);
        $name[$at + 1u] = bitcast<u32>($v.y);
        $name[$at + 2u] = bitcast<u32>($v.z);
        $name[$at + 3u] = bitcast<u32>($v.w);
    }
}
