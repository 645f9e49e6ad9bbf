@compute @workgroup_size(1)
fn main(@builtin(num_workgroups) groups: vec3<u32>) {
    atomicAdd(&counts[0], 1u);
    atomicStore(&counts[1], groups.x * 100u + groups.y * 10u + groups.z);
}
