
fn $name_set_count($n: u32) {
    atomicStore(&$name_count, $n);
}
