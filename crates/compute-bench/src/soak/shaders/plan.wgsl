// Indirect counts: no workgroup, one, or more than any device allows.
@compute @workgroup_size(1)
fn main() {
    var choices = array(0u, 1u, 1u, 0xffffffffu);
    let read = select(0u, src_get(0u), src_len() > 0u);
    counts_set(0u, choices[(read + u32(params.turn)) % 4u]);
    counts_set(1u, 1u);
    counts_set(2u, 1u);
}
