
fn $name_get($i: u32) -> $element {
    if $i >= arrayLength(&$name) / 3u {
        return $element();
    }
    return $element($name[$i * 3u], $name[$i * 3u + 1u], $name[$i * 3u + 2u]);
}
