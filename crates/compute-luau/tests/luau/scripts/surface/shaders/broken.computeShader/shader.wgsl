@compute @workgroup_size(1)
fn main() {
    data[0] = missing;
}
