
fn $CHECK(zero_site: u32, zero_i: u32) {
    zero_log_index(zero_site, zero_i, arrayLength(&$name) / $SCALARS);
}
