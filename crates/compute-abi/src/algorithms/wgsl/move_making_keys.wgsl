// Copies in order. Whoever takes an element's first piece also stores its key and its index.
fn choose(i: u32, piece: u32) -> u32 {
    if piece == 0u {
        keys[i] = bits_at(i);
        order[i] = i;
    }
    return i;
}
