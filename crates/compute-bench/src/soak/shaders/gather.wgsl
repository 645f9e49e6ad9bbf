// One invocation appends everything, so the order is known.
@compute @workgroup_size(1)
fn main() {
    kept_append(src_len());
    for (var i = 0u; i < src_len(); i++) {
        if src_get(i) % 4u == 1u {
            kept_append(src_get(i));
        }
    }
}
