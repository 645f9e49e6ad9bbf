// Each workgroup folds `params.tiles` tiles into one element, always in the same order.
@compute @workgroup_size(WORKGROUP)
fn main(grid: Grid, place: Place) {
    let group = take_share(grid);
    if group >= u32(params.groups) {
        return;
    }
    let thread = thread_of(place);
    let len = element_count();
    let span = u32(params.tiles) * TILE;
    var sum = 0u;
    for (var start = group * span; start < min(len, (group + 1u) * span); start += TILE) {
        sum = combine(sum, fold_tile(start, thread, len));
    }
    let total = scan_group(place, sum).total;
    if thread == 0u {
        dst[word_of(group)] = of_term(total);
    }
}
