
fn $CHECK(zero_site: u32, $c: u32, zero_i: u32, zero_lane: u32) {
    if zero_log_within(zero_site, $c, $name_count(), 0u) {
        if zero_log_within(zero_site + 1u, zero_i, $LEN, $c) {
            _ = zero_log_within(zero_site + 2u, zero_lane, $LANES, $c);
        }
    }
}
