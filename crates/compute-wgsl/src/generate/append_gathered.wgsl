
var<workgroup> zero_staged_$name: array<$element, $CAPACITY>;
var<workgroup> zero_taken_$name: atomic<u32>;
var<workgroup> zero_first_$name: u32;

fn $name_append($v: $element) -> u32 {
    let $slot = atomicAdd(&zero_taken_$name, 1u);
    if $slot < $CAPACITY {
        zero_staged_$name[$slot] = $v;
    } else {
        // Whichever invocation finds it full last leaves it at the capacity.
        atomicStore(&zero_taken_$name, $CAPACITY);
        zero_spill_$name($v);
    }
    return 0u;
}

// Takes slots for what is staged, and leaves in `zero_taken_$name` how many it got.
fn zero_reserve_$name() {
    let zero_wanted = atomicLoad(&zero_taken_$name);
    if zero_wanted > 0u {
        let zero_first = atomicAdd(&$name_count, zero_wanted);
        let zero_got = min(zero_wanted, 0xf0000000u - min(zero_first, 0xf0000000u));
        if zero_got < zero_wanted {
            atomicSub(&$name_count, zero_wanted - zero_got);
            atomicStore(&zero_taken_$name, zero_got);
        }
        zero_first_$name = zero_first;
    }
}

fn zero_flush_$name(zero_lane: u32) {
    let zero_got = atomicLoad(&zero_taken_$name);
    let zero_first = zero_first_$name;
    for (var zero_at = zero_lane; zero_at < zero_got; zero_at += $INVOCATIONS) {
        $name_store(zero_first + zero_at, zero_staged_$name[zero_at]);
    }
}
