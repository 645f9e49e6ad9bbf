@compute @workgroup_size(WORKGROUP)
fn main(grid: Grid, place: Place) {
    let i = group_of(grid) * WORKGROUP + thread_of(place);
    if i < element_count() {
        dst[i] = 0u;
    }
}
