// Fills `moved` with elements of `wholes`. Neighbouring invocations take neighbouring pieces, so that
// the elements leave in rows.
@compute @workgroup_size(WORKGROUP)
fn main(grid: Grid, place: Place) {
    let at = group_of(grid) * WORKGROUP + thread_of(place);
    let i = at / PIECES;
    let piece = at % PIECES;
    if i < element_count() {
        moved[i][piece] = wholes[choose(i, piece)][piece];
    }
}
