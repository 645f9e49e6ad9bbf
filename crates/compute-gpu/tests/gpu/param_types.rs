//! Params of every type, and uniform bindings, as a real shader reads them.

use compute_gpu::{Dispatch, ParamType, Value};
use compute_schema::Scalar;
use compute_wgsl::Shader;

use crate::rig::*;

/// A shader with the params `p0`, `p1` and so on, which copies the bits of each lane to `data`.
fn copier(types: &[ParamType]) -> Shader {
    let (mut entries, mut lanes) = (String::new(), Vec::new());
    for (index, &ty) in types.iter().enumerate() {
        entries += &format!("{{ name: p{index}, type: {ty} }}, ");
        let param = format!("params.p{index}");
        for (column, row) in (0..ty.lanes()).map(|lane| (lane / ty.rows(), lane % ty.rows())) {
            lanes.push(match (ty.columns(), ty.rows()) {
                _ if ty == ParamType::BOOL => format!("select(0u, 1u, {param})"),
                (1, 1) => param.clone(),
                (1, _) => format!("{param}[{row}]"),
                _ => format!("{param}[{column}][{row}]"),
            });
        }
    }
    let store = |(at, lane)| format!("data[{at}] = bitcast<u32>({lane});\n");
    let stores = String::from_iter(lanes.iter().enumerate().map(store));
    kernel(&format!("{ONE_BUFFER}\nparams: [{entries}]"), &stores)
}

/// A value of a type, and the bits of its lanes.
fn random_value(ty: ParamType, random: &mut fastrand::Rng) -> (Value, Vec<u32>) {
    if ty == ParamType::BOOL {
        let flag = random.bool();
        return (flag.into(), vec![flag.into()]);
    }
    let lane = |_| {
        let (word, float) = (random.u32(..), random.f32() - 0.5);
        match ty.scalar() {
            Scalar::U32 => (f64::from(word), word),
            Scalar::I32 => (f64::from(word.cast_signed()), word),
            _ => (f64::from(float), float.to_bits()),
        }
    };
    let (numbers, bits): (Vec<_>, Vec<_>) = (0..ty.lanes()).map(lane).unzip();
    match numbers[..] {
        [number] => (number.into(), bits),
        _ => (numbers.as_slice().into(), bits),
    }
}

#[test]
fn every_lane_arrives_whether_it_stands_or_comes_with_the_dispatch_and_nothing_compiles() {
    use ParamType as T;
    let mut rig = Rig::new();
    let mut random = fastrand::Rng::with_seed(15);
    let mut mixes = vec![
        vec![T::VEC3, T::FLOAT],
        vec![
            T::FLOAT,
            T::VEC3,
            T::BOOL,
            T::MAT3,
            T::INT,
            T::VEC2,
            T::VEC3,
        ],
    ];
    for _ in 0..4 {
        let mut mix = Vec::from_iter(T::all().chain([T::FLOAT, T::BOOL, T::VEC3, T::UINT]));
        random.shuffle(&mut mix);
        mixes.push(mix);
    }
    for types in mixes {
        let program = rig.ready("copier", copier(&types));
        let compiles = rig.gpu.renderer().stats().compiles;
        let lanes = types.iter().map(|ty| ty.lanes() as u64).sum();
        let mut standing = vec![Vec::new(); types.len()];
        let mut expected = Vec::new();
        // The dispatches share a pass, so the later ones read the arena.
        let buffers = [(); 4].map(|()| rig.buffer("data", "u32", lanes));
        for (round, data) in buffers.iter().enumerate() {
            let (mut call, mut wanted) = (over(data), Vec::new());
            for (index, &ty) in types.iter().enumerate() {
                let (name, (value, bits)) = (format!("p{index}"), random_value(ty, &mut random));
                if round == 0 || random.u8(..3) == 0 {
                    program.set_param(&name, value).unwrap();
                    standing[index] = bits;
                } else if random.bool() {
                    call.push_param(&name, value);
                    wanted.extend(bits);
                    continue;
                }
                wanted.extend(&standing[index]);
            }
            program.dispatch(&call).unwrap();
            expected.push(wanted);
        }
        for (data, wanted) in std::iter::zip(&buffers, expected) {
            assert_eq!(rig.read::<u32>(data), wanted, "{types:?}");
        }
        assert_eq!(rig.gpu.renderer().stats().compiles, compiles);
    }
}

#[test]
fn a_matrix_is_the_identity_until_it_is_set_and_is_given_by_column() {
    let mut rig = Rig::new();
    let schema = "bindings: [{ name: data, element: vec4f }]
params: [{ name: turn, type: mat3 }, { name: place, type: mat4 }]";
    let body = "data[0] = params.place * vec4f(params.turn * vec3f(1, 2, 3), 1);";
    let program = rig.ready("moved", kernel(schema, body));
    let data = rig.buffer("data", "vec4", 1);
    program.dispatch(&over(&data)).unwrap();
    assert_eq!(rig.read::<f32>(&data), [1.0, 2.0, 3.0, 1.0]);

    let x_to_y = [[0, 1, 0], [-1, 0, 0], [0, 0, 1]];
    let moved = [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [10, 20, 30, 1]];
    let call = over(&data).param("turn", x_to_y).param("place", moved);
    program.dispatch(&call).unwrap();
    assert_eq!(rig.read::<f32>(&data), [8.0, 21.0, 33.0, 1.0]);
}

#[test]
fn a_value_of_the_wrong_shape_is_refused_or_fails_its_dispatch_and_changes_nothing() {
    let mut rig = Rig::new();
    let program = rig.ready("copier", copier(&[ParamType::from_name("vec3u").unwrap()]));
    let data = rig.buffer("data", "u32", 3);
    program.set_param("p0", [1, 2, 3]).unwrap();
    let message = "param `p0` is a vec3u, which takes a list of 3 whole numbers or a vector, \
                   not a list of 2 numbers";
    assert_eq!(
        program.set_param("p0", [7, 8]).unwrap_err().to_string(),
        message
    );
    program.set_param("p0", [7, 8, -9]).unwrap_err();

    program.dispatch(&over(&data).param("p0", [7, 8])).unwrap();
    rig.gpu.drain();
    assert!(last_error(&only_record(&program)).contains(message));
    program.dispatch(&over(&data)).unwrap();
    assert_eq!(rig.read::<u32>(&data), [1, 2, 3]);
}

#[test]
fn a_set_value_outlives_edits_that_move_it_or_change_its_type() {
    let mut rig = Rig::new();
    let shader = |params: &str, read: &str| {
        let schema = format!("bindings: [{{ name: data, element: vec4f }}]\nparams: [{params}]");
        kernel(&schema, &format!("data[0] = vec4f({read});"))
    };
    let as_vec3 = || shader("{ name: v, type: vec3 }", "params.v, 0");
    let program = rig.ready("edited", as_vec3());
    let data = rig.buffer("data", "vec4", 1);
    let mut seen = |call: Dispatch| {
        program.dispatch(&call).unwrap();
        rig.read::<f32>(&data)
    };
    program.set_param("v", [1, 2, 3]).unwrap();

    program.compile(shader(
        "{ name: m, type: mat3 }, { name: v, type: color }",
        "params.v",
    ));
    assert_eq!(seen(over(&data)), [1.0, 2.0, 3.0, 1.0]);

    // What no longer fits gives way to the default, and is kept for when it fits again.
    program.compile(shader("{ name: v, default: 5 }", "params.v"));
    assert_eq!(seen(over(&data)), [5.0; 4]);
    program.set_param("v", [4, 5, 6]).unwrap();
    program.set_param("v", true).unwrap_err();
    program.compile(as_vec3());
    assert_eq!(seen(over(&data)), [4.0, 5.0, 6.0, 0.0]);

    // After a broken edit, the last good program gets its values in its own layout.
    for params in [
        "{ name: on, type: bool }, { name: v, type: vec3 }",
        "{ name: v, type: bool }",
    ] {
        program.compile(shader(params, "nonsense"));
        program.set_param("v", [7, 8, 9]).unwrap();
        assert_eq!(seen(over(&data)), [7.0, 8.0, 9.0, 0.0]);
        assert_eq!(
            seen(over(&data).param("v", [3, 2, 1])),
            [3.0, 2.0, 1.0, 0.0]
        );
    }
}

#[test]
fn a_uniform_binding_reads_a_buffer_in_call_order_beside_eight_storage_buffers() {
    let mut rig = Rig::portable();
    let spare = String::from_iter((0..7).map(|at| format!(", {{ name: b{at}, access: read }}")));
    let schema = format!(
        "bindings: [{{ name: light, kind: uniform, element: Light }}, {{ name: data }}{spare}]"
    );
    let light = "struct Light { towards: vec3f, power: f32 }";
    let body = "if i == 0 { data[0] += light.towards.z * light.power; }";
    let program = rig.ready("lit", kernel_with(&schema, light, body));
    let [light, data, spare] = [4, 1, 1].map(|len| rig.buffer("buffer", "f32", len));
    let call = |light| (0..7).fold(over(light).bind(&data), |call, _| call.bind(&spare));
    for power in [10.0, 100.0] {
        light.write(&[1.0, 2.0, 3.0, power], 0).unwrap();
        program.dispatch(&call(&light)).unwrap();
    }
    assert_eq!(rig.read::<f32>(&data), [330.0]);

    program.dispatch(&call(&spare)).unwrap();
    rig.gpu.drain();
    let status = program.status();
    let error = last_error(status.iter().find(|record| !record.ok).unwrap());
    assert!(error.contains("`light`") && error.contains("16"), "{error}");
}
