// Memory is read and written in rows, and each invocation sifts a run. An odd `ITEMS` keeps the runs
// in different banks.
var<workgroup> staged: array<u32, TILE>;

@compute @workgroup_size(WORKGROUP)
fn main(grid: Grid, place: Place) {
    let tile = group_of(grid);
    let thread = thread_of(place);
    let len = element_count();
    let start = tile * TILE;
    // The first tile stores the count of an empty input.
    if start >= len && tile > 0u {
        return;
    }
    var values: array<u32, ITEMS>;
    for (var k = 0u; k < ITEMS; k++) {
        values[k] = cargo_at(start + k * WORKGROUP + thread);
    }
    var kept = 0u;
    if !TESTS_WORDS {
        for (var k = 0u; k < ITEMS; k++) {
            staged[k * WORKGROUP + thread] = term_at(start + k * WORKGROUP + thread);
        }
        workgroupBarrier();
        for (var k = 0u; k < ITEMS; k++) {
            kept |= staged[thread * ITEMS + k] << k;
        }
        workgroupBarrier();
    }
    for (var k = 0u; k < ITEMS; k++) {
        staged[k * WORKGROUP + thread] = values[k];
    }
    workgroupBarrier();
    let run = start + thread * ITEMS;
    for (var k = 0u; k < ITEMS; k++) {
        values[k] = staged[thread * ITEMS + k];
        kept |= u32(keeps_word(values[k], run + k)) << k;
    }
    kept &= (1u << min(len - min(run, len), ITEMS)) - 1u;

    let scanned = scan_group(place, countOneBits(kept));
    var to = scanned.before;
    for (var k = 0u; k < ITEMS; k++) {
        if (kept & (1u << k)) != 0u {
            staged[to] = values[k];
            to++;
        }
    }
    let carry = carry_into(place, tile, scanned.total);
    workgroupBarrier();
    let capacity = u32(params.capacity);
    let stored = min(scanned.total, capacity - min(carry, capacity));
    store_staged(thread, carry, stored);
    if thread == 0u && start + TILE >= len {
        out_set_count(carry + scanned.total);
    }
}
