// A counter holds how many were wanted, and no more than the capacity were stored.
@compute @workgroup_size(1)
fn main() {
    words[bitcast<u32>(params.word)] = min(counter[0], bitcast<u32>(params.capacity));
}
