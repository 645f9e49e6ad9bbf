fn digit_of(key: u32) -> u32 {
    return (order_of(key) >> u32(params.shift)) & 255u;
}
