@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x < zeroVertexCount() {
        let normal = zeroVertexNormal(id.x);
        zeroSetVertexPosition(id.x, zeroVertexPosition(id.x) + normal * zeroVertexUv(id.x).x);
        zeroSetVertexNormal(id.x, normal.yzx);
    }
}
