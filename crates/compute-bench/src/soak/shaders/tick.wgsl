@compute @workgroup_size(1)
fn main() {
    clock_set(0u, clock_get(0u) * 5u + bitcast<u32>(params.salt));
}
