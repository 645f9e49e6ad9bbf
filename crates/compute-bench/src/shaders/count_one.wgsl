@compute @workgroup_size(1)
fn main() {
    for (var axis = 0u; axis < 3u; axis++) {
        counts_set(axis, 1u);
    }
}
