const HAS_FLAGS = false;

fn term_at(i: u32) -> u32 {
    return u32(keeps_bits(src[i], i));
}

fn keeps_bits(bits: u32, i: u32) -> bool {
    return keeps(bitcast<Element>(bits), i);
}
