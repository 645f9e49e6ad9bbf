fn term_at(i: u32) -> u32 {
    return u32(evaluate(element_at(i), i));
}
