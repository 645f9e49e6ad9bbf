// Merges each `params.ways` sorted runs of `params.run` keys into one. An invocation takes a key, and
// counts the keys that go before it in each other run, `ITEMS` runs at a time.
@compute @workgroup_size(WORKGROUP)
fn main(grid: Grid, place: Place) {
    let i = group_of(grid) * WORKGROUP + thread_of(place);
    let len = element_count();
    if i >= len {
        return;
    }
    let run = u32(params.run);
    let ways = u32(params.ways);
    let own = i / run % ways;
    let start = (i / run - own) * run;
    let end = min(start + ways * run, len);
    let others = (end - start - 1u) / run;
    let key = src[i];
    var to = i - own * run;
    for (var batch = 0u; batch < (others + ITEMS - 1u) / ITEMS; batch++) {
        var searches: array<Search, ITEMS>;
        for (var k = 0u; k < ITEMS; k++) {
            let other = batch * ITEMS + k;
            let first = min(start + (other + u32(other >= own)) * run, end);
            searches[k] = start_search(first, min(first + run, end), order_of(key), other < own);
            to -= first;
        }
        for (var step = 1u << firstLeadingBit(run); step > 0u; step /= 2u) {
            for (var k = 0u; k < ITEMS; k++) {
                let probe = probe_of(searches[k], step);
                searches[k].at = advance(searches[k], probe, order_of(src[probe]));
            }
        }
        for (var k = 0u; k < ITEMS; k++) {
            to += searches[k].at;
        }
    }
    dst[to] = key;
    move_cargo(i, to);
}
