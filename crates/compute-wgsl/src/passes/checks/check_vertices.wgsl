
fn $CHECK(zero_site: u32, zero_i: u32, zero_offset: u32) {
    if zero_log_within(zero_site, zero_i, zeroVertexLayout.count, 0u) {
        zero_log_index(zero_site + 1u, zero_i * zeroVertexLayout.stride + zero_offset, arrayLength(&$name));
    }
}
