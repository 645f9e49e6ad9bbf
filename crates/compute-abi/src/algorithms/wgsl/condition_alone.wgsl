@compute @workgroup_size(1)
fn main() {
    _ = keeps(Element(), 0u);
}
