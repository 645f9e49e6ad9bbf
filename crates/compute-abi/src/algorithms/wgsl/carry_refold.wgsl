// What comes before a tile, from the elements themselves. For a few tiles, that is quicker than
// another pass.
fn carry_into(place: Place, tile: u32, total: u32) -> u32 {
    var sum = 0u;
    for (var earlier = 0u; earlier < tile; earlier++) {
        sum = combine(sum, fold_tile(earlier * TILE, thread_of(place), element_count()));
    }
    workgroupBarrier();
    return scan_group(place, sum).total;
}
