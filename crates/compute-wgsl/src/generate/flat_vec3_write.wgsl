
fn $name_set($i: u32, $v: $element) {
    if $i < $name_len() {
        $name[$i * 3u] = $v.x;
        $name[$i * 3u + 1u] = $v.y;
        $name[$i * 3u + 2u] = $v.z;
    }
}
