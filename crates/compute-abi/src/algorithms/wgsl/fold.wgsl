// One invocation's share of a tile. Its loads do not wait for each other.
fn fold_tile(start: u32, thread: u32, len: u32) -> u32 {
    var sum = 0u;
    for (var k = 0u; k < ITEMS; k++) {
        let i = start + k * WORKGROUP + thread;
        sum = combine(sum, select(0u, term_at(i), i < len));
    }
    return sum;
}
