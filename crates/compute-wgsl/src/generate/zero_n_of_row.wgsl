
fn zero_n() -> u32 {
    return zero_extent().x;
}
