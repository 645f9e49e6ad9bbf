// A larger element is staged as its index.
fn cargo_at(i: u32) -> u32 {
    return i;
}

// Neighbouring invocations take neighbouring pieces, so that the kept elements leave in rows.
fn store_staged(thread: u32, first: u32, count: u32) {
    for (var at = thread; at < count * PIECES; at += WORKGROUP) {
        out[first + at / PIECES][at % PIECES] = wholes[staged[at / PIECES]][at % PIECES];
    }
}
