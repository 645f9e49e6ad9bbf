fn choose(i: u32, piece: u32) -> u32 {
    return order[i];
}
