const HAS_FLAGS = true;

// Minus zero is no flag either.
fn term_at(i: u32) -> u32 {
    return u32((flags[i] & select(0xffffffffu, 0x7fffffffu, IS_FLOAT)) != 0u);
}

fn keeps_bits(bits: u32, i: u32) -> bool {
    return false;
}
