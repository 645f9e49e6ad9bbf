
fn zero_set_vertex_word(zero_i: u32, zero_offset: u32, zero_word: u32) {
    if zero_i < zeroVertexLayout.count {
        $name[zero_i * zeroVertexLayout.stride + zero_offset] = zero_word;
    }
}

fn zero_set_vertex_vec3(i: u32, at: u32, v: vec3<f32>) {
    zero_set_vertex_word(i, at, bitcast<u32>(v.x));
    zero_set_vertex_word(i, at + 1u, bitcast<u32>(v.y));
    zero_set_vertex_word(i, at + 2u, bitcast<u32>(v.z));
}

fn zeroSetVertexPosition(i: u32, v: vec3<f32>) {
    zero_set_vertex_vec3(i, zeroVertexLayout.position, v);
}

fn zeroSetVertexNormal(i: u32, v: vec3<f32>) {
    let at = zeroVertexLayout.normal;
    if zeroVertexLayout.encoding != 0u {
        zero_set_vertex_word(i, at, pack4x8snorm(vec4(v, 0.0)));
    } else {
        zero_set_vertex_vec3(i, at, v);
    }
}

fn zeroSetVertexTangent(i: u32, v: vec4<f32>) {
    let at = zeroVertexLayout.tangent;
    if zeroVertexLayout.encoding != 0u {
        zero_set_vertex_word(i, at, pack4x8snorm(v));
    } else {
        zero_set_vertex_vec3(i, at, v.xyz);
        zero_set_vertex_word(i, at + 3u, bitcast<u32>(v.w));
    }
}

fn zeroSetVertexUv(i: u32, v: vec2<f32>) {
    let at = zeroVertexLayout.uv;
    if zeroVertexLayout.encoding != 0u {
        zero_set_vertex_word(i, at, pack2x16unorm(v));
    } else {
        zero_set_vertex_word(i, at, bitcast<u32>(v.x));
        zero_set_vertex_word(i, at + 1u, bitcast<u32>(v.y));
    }
}

fn zeroSetVertexColor(i: u32, v: vec4<f32>) {
    let at = zeroVertexLayout.color;
    if zeroVertexLayout.encoding != 0u {
        zero_set_vertex_word(i, at, pack4x8unorm(v));
    } else {
        zero_set_vertex_vec3(i, at, v.xyz);
        zero_set_vertex_word(i, at + 3u, bitcast<u32>(v.w));
    }
}
