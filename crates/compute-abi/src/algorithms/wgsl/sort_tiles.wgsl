// Sorts each tile by merging runs of one key, then of two, and so on. An invocation holds on to its
// keys and follows their places, so what the keys carry moves only once.
var<workgroup> orders: array<u32, TILE + TILE / 32u>;

// A gap after every 32 words keeps the probes of a bisection in different banks.
fn slot_of(i: u32) -> u32 {
    return i + i / 32u;
}

@compute @workgroup_size(WORKGROUP)
fn main(grid: Grid, place: Place) {
    let start = group_of(grid) * TILE;
    let len = element_count();
    if start >= len {
        return;
    }
    let thread = thread_of(place);
    var keys: array<u32, ITEMS>;
    var places: array<u32, ITEMS>;
    for (var k = 0u; k < ITEMS; k++) {
        places[k] = k * WORKGROUP + thread;
        keys[k] = select(last_key(), bits_at(start + places[k]), start + places[k] < len);
    }
    for (var run = 1u; run < TILE; run *= 2u) {
        var searches: array<Search, ITEMS>;
        for (var k = 0u; k < ITEMS; k++) {
            let other = (places[k] ^ run) & ~(run - 1u);
            orders[slot_of(places[k])] = order_of(keys[k]);
            searches[k] = start_search(other, other + run, order_of(keys[k]), other < places[k]);
        }
        workgroupBarrier();
        for (var step = run; step > 0u; step /= 2u) {
            for (var k = 0u; k < ITEMS; k++) {
                let probe = probe_of(searches[k], step);
                searches[k].at = advance(searches[k], probe, orders[slot_of(probe)]);
            }
        }
        for (var k = 0u; k < ITEMS; k++) {
            // The key's place in its own run, and the keys of the other run that go first.
            places[k] = (places[k] & (run - 1u)) + searches[k].at - select(run, 0u, (places[k] & run) != 0u);
        }
        workgroupBarrier();
    }
    for (var k = 0u; k < ITEMS; k++) {
        let i = start + k * WORKGROUP + thread;
        if i < len {
            dst[start + places[k]] = keys[k];
            move_cargo(i, start + places[k]);
        }
    }
}
