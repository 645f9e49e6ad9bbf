struct Bone { id: i32, uv: vec2<f32> }
struct Rig { root: vec3<f32>, flags: u32, tint: vec4<f32>, turn: mat2x2<f32>, bones: array<Bone, 2> }
struct Open { count: u32, items: array<f32> }

@compute @workgroup_size(1)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let rig = rigs[id.x];
    tips[id.x] = rig.root + vec3(rig.turn * rig.bones[1].uv, rig.tint.w);
    rigs[id.x].bones[0].id = -i32(rig.flags);
}
