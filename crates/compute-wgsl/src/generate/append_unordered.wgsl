
fn $name_append($v: $element) -> u32 {
    let $slot = atomicAdd(&$name_count, 1u);
    // The counter stops short of wrapping round to slots that are taken.
    if $slot >= 0xf0000000u {
        atomicSub(&$name_count, 1u);
    }
    $name_store($slot, $v);
    return $slot;
}
