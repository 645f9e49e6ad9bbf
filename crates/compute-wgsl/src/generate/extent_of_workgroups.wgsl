
var<private> zero_size: vec3<u32>;

fn zero_extent() -> vec3<u32> {
    return zero_size;
}
