// An element of one word is staged itself.
fn cargo_at(i: u32) -> u32 {
    return words[i];
}

fn store_staged(thread: u32, first: u32, count: u32) {
    for (var k = 0u; k < ITEMS; k++) {
        if k * WORKGROUP + thread < count {
            out[first + k * WORKGROUP + thread] = staged[k * WORKGROUP + thread];
        }
    }
}
