@compute @workgroup_size(1)
fn main() {
    kept_append(7u);
}
