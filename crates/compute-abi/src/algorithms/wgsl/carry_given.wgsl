// What comes before a tile, from an earlier pass.
fn carry_into(place: Place, tile: u32, total: u32) -> u32 {
    return select(0u, term_of(carries[word_of(tile)]), tile > 0u);
}
