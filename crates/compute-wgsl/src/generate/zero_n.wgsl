
fn zero_n() -> u32 {
    let zero_all = zero_extent();
    let zero_wrapped = zero_all.x * zero_all.y * zero_all.z;
    let zero_rough = f32(zero_all.x) * f32(zero_all.y) * f32(zero_all.z);
    // The two differ by a multiple of 2^32, give or take rounding.
    if zero_rough - f32(zero_wrapped) > 2147483648.0 {
        return 0xffffffffu;
    }
    return zero_wrapped;
}
