
fn $name_store($slot: u32, $v: $element) {
    $name_set($slot, $v);
}
