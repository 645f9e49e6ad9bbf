
fn $name_get($i: u32) -> $element {
    return $name[$i];
}
