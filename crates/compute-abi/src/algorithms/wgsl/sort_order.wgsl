// An integer that rises in the order of the sort.
fn order_of(key: u32) -> u32 {
    return select(rank_of(key), ~rank_of(key), IS_REVERSED);
}

// What stands in for the keys past the end.
fn last_key() -> u32 {
    return of_rank(select(0xffffffffu, 0u, IS_REVERSED));
}
