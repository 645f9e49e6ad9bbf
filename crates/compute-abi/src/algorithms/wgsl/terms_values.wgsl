fn term_at(i: u32) -> u32 {
    return term_of(src[i]);
}
