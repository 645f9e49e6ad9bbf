
fn zero_n() -> u32 {
    let zero_asked = bitcast<u32>($params.zero_count);
    if zero_live_n < zero_asked {
        return zero_live_n;
    }
    return zero_asked;
}
