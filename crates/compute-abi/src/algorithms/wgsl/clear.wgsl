@compute @workgroup_size(WORKGROUP)
fn main(place: Place) {
    let i = group_of(place) * WORKGROUP + thread_of(place);
    if i < element_count() {
        dst[i] = 0u;
    }
}
