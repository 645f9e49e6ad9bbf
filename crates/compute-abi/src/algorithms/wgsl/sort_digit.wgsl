fn digit_of(key: u32) -> u32 {
    return (select(rank_of(key), ~rank_of(key), IS_REVERSED) >> u32(params.shift)) & 255u;
}
