// Minus zero is no flag either.
fn term_at(i: u32) -> u32 {
    return u32((src[i] & select(0xffffffffu, 0x7fffffffu, IS_FLOAT)) != 0u);
}
