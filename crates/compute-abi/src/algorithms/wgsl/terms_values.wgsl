fn term_at(i: u32) -> u32 {
    return term_of(bits_at(i));
}
