// Each subgroup scans a stretch of the tile, a row at a time. The terms stay in registers, so more
// tiles can wait for their carries at once than workgroup memory would hold.

// A lane's term, combined with those of the lanes before it. On NVIDIA's driver, this is faster than
// `subgroupInclusiveAdd`.
fn scan_row(place: Place, term: u32) -> u32 {
    var sum = term;
    for (var step = 1u; step < MOST_WIDTH; step *= 2u) {
        sum = select(sum, combine(subgroupShuffleUp(sum, step), sum), place.lane >= step);
    }
    return sum;
}

@compute @workgroup_size(WORKGROUP)
fn main(grid: Grid, place: Place) {
    let tile = take_share(grid);
    let len = element_count();
    store_count(grid, thread_of(place));
    if tile * TILE >= len {
        return;
    }
    let width = width_of(place);
    let first = tile * TILE + place.subgroup * width * ITEMS + place.lane;
    // Terms past the end reach only sums that are never stored.
    var terms: array<u32, ITEMS>;
    var sum = 0u;
    for (var k = 0u; k < ITEMS; k++) {
        terms[k] = term_at(first + k * width);
        sum = combine(sum, terms[k]);
    }
    let scanned = scan_group(place, sum);
    var carry = combine(carry_into(place, tile, scanned.total), subgroupBroadcastFirst(scanned.before));
    for (var k = 0u; k < ITEMS; k++) {
        let through = combine(carry, scan_row(place, terms[k]));
        var result = through;
        if params.is_exclusive != 0 {
            result = select(carry, subgroupShuffleUp(through, 1u), place.lane > 0u);
        }
        if first + k * width < len {
            dst[word_of(first + k * width)] = of_term(result);
        }
        carry = subgroupShuffle(through, width - 1u);
    }
}
