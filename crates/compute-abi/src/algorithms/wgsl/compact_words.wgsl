// An element of one word is staged itself.
fn cargo_at(i: u32) -> u32 {
    return words[i];
}

// Each row but the first starts at a multiple of 128 bytes, so that it fills whole cache lines.
fn store_staged(thread: u32, first: u32, count: u32) {
    let skew = first % 32u;
    if thread >= skew && thread - skew < count {
        out[first + thread - skew] = staged[thread - skew];
    }
    for (var at = WORKGROUP + thread - skew; at < count; at += WORKGROUP) {
        out[first + at] = staged[at];
    }
}
