// Each subgroup sifts a stretch of the tile, a row at a time. The elements stay in registers, so
// more tiles can wait for their carries at once than workgroup memory would hold.

// How many of the lanes before `lane` have voted.
fn votes_before(votes: vec4<u32>, lane: u32) -> u32 {
    var count = 0u;
    for (var part = 0u; part < (MOST_WIDTH + 31u) / 32u; part++) {
        let lanes = lane - min(lane, 32u * part);
        count += countOneBits(votes[part] & select((1u << lanes) - 1u, 0xffffffffu, lanes >= 32u));
    }
    return count;
}

@compute @workgroup_size(WORKGROUP)
fn main(grid: Grid, place: Place) {
    let tile = group_of(grid);
    let len = element_count();
    let start = tile * TILE;
    // The first tile stores the count of an empty input.
    if start >= len && tile > 0u {
        return;
    }
    let width = width_of(place);
    let first = start + place.subgroup * width * ITEMS + place.lane;
    var values: array<u32, ITEMS>;
    var kept = 0u;
    for (var k = 0u; k < ITEMS; k++) {
        values[k] = words[first + k * width];
    }
    for (var k = 0u; k < ITEMS; k++) {
        if TESTS_WORDS {
            kept |= u32(keeps_word(values[k], first + k * width)) << k;
        } else {
            kept |= term_at(first + k * width) << k;
        }
    }
    kept &= (1u << min((len - min(first, len) + width - 1u) / width, ITEMS)) - 1u;

    let scanned = scan_group(place, countOneBits(kept));
    let carry = carry_into(place, tile, scanned.total);
    var row_start = carry + subgroupBroadcastFirst(scanned.before);
    for (var k = 0u; k < ITEMS; k++) {
        let is_kept = (kept & (1u << k)) != 0u;
        let votes = subgroupBallot(is_kept);
        let to = row_start + votes_before(votes, place.lane);
        if is_kept & (to < u32(params.capacity)) {
            out[to] = values[k];
        }
        row_start += votes_before(votes, width);
    }
    if thread_of(place) == 0u && start + TILE >= len {
        out_set_count(carry + scanned.total);
    }
}
