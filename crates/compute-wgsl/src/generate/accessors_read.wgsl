
fn $name_len() -> u32 {
    return arrayLength(&$name);
}

fn $name_get($i: u32) -> $element {
    return $name[$i];
}
