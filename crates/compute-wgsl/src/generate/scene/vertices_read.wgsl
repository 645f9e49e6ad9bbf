
fn zeroVertexCount() -> u32 {
    return zeroVertexLayout.count;
}

fn zeroVertexWord(zero_i: u32, zero_offset: u32) -> u32 {
    if zero_i >= zeroVertexLayout.count {
        return 0u;
    }
    return $name[zero_i * zeroVertexLayout.stride + zero_offset];
}

fn zero_vertex_float(i: u32, offset: u32) -> f32 {
    return bitcast<f32>(zeroVertexWord(i, offset));
}

fn zero_vertex_vec3(i: u32, at: u32) -> vec3<f32> {
    return vec3(zero_vertex_float(i, at), zero_vertex_float(i, at + 1u), zero_vertex_float(i, at + 2u));
}

fn zeroVertexPosition(i: u32) -> vec3<f32> {
    return zero_vertex_vec3(i, zeroVertexLayout.position);
}

fn zeroVertexNormal(i: u32) -> vec3<f32> {
    let at = zeroVertexLayout.normal;
    if zeroVertexLayout.encoding != 0u {
        return unpack4x8snorm(zeroVertexWord(i, at)).xyz;
    }
    return zero_vertex_vec3(i, at);
}

fn zeroVertexTangent(i: u32) -> vec4<f32> {
    let at = zeroVertexLayout.tangent;
    if zeroVertexLayout.encoding != 0u {
        return unpack4x8snorm(zeroVertexWord(i, at));
    }
    return vec4(zero_vertex_vec3(i, at), zero_vertex_float(i, at + 3u));
}

fn zeroVertexUv(i: u32) -> vec2<f32> {
    let at = zeroVertexLayout.uv;
    if zeroVertexLayout.encoding != 0u {
        return unpack2x16unorm(zeroVertexWord(i, at));
    }
    return vec2(zero_vertex_float(i, at), zero_vertex_float(i, at + 1u));
}

fn zeroVertexColor(i: u32) -> vec4<f32> {
    let at = zeroVertexLayout.color;
    if zeroVertexLayout.encoding != 0u {
        return unpack4x8unorm(zeroVertexWord(i, at));
    }
    return vec4(zero_vertex_vec3(i, at), zero_vertex_float(i, at + 3u));
}

fn zeroVertexNodeIndex(i: u32) -> u32 {
    return zeroVertexWord(i, zeroVertexLayout.node_index);
}
