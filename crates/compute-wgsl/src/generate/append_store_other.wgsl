
fn $name_store($slot: u32, $v: $element) {
    if $slot < arrayLength(&$name) {
        $name[$slot] = $v;
    }
}
