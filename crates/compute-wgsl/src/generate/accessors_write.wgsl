
fn $name_set($i: u32, $v: $element) {
    if $i < $name_len() {
        $name[$i] = $v;
    }
}
