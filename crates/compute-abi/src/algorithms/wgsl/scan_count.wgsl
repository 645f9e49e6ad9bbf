// Gives the result the input's live count, if the call asks for that.
fn store_count(grid: Grid, thread: u32) {
    if group_of(grid) == 0u && thread == 0u && params.counts != 0 {
        counter[0] = select(live[0], element_count(), params.clamps != 0);
    }
}
