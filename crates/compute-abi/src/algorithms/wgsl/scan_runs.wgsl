// Memory is read and written in rows, and each invocation scans a run. An odd `ITEMS` keeps the runs
// in different banks.
var<workgroup> staged: array<u32, TILE>;

@compute @workgroup_size(WORKGROUP)
fn main(grid: Grid, place: Place) {
    let tile = take_share(grid);
    let thread = thread_of(place);
    let len = element_count();
    store_count(grid, thread);
    if tile * TILE >= len {
        return;
    }
    let first = tile * TILE + thread;
    var terms: array<u32, ITEMS>;
    for (var k = 0u; k < ITEMS; k++) {
        terms[k] = select(0u, term_at(first + k * WORKGROUP), first + k * WORKGROUP < len);
    }
    for (var k = 0u; k < ITEMS; k++) {
        staged[k * WORKGROUP + thread] = terms[k];
    }
    workgroupBarrier();
    var sum = 0u;
    for (var k = 0u; k < ITEMS; k++) {
        let before = sum;
        sum = combine(sum, staged[thread * ITEMS + k]);
        terms[k] = select(sum, before, params.is_exclusive != 0);
    }
    let scanned = scan_group(place, sum);
    for (var k = 0u; k < ITEMS; k++) {
        staged[thread * ITEMS + k] = combine(scanned.before, terms[k]);
    }
    let carry = carry_into(place, tile, scanned.total);
    workgroupBarrier();
    for (var k = 0u; k < ITEMS; k++) {
        if first + k * WORKGROUP < len {
            dst[word_of(first + k * WORKGROUP)] = of_term(combine(carry, staged[k * WORKGROUP + thread]));
        }
    }
}
