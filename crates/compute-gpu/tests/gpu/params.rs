//! Params: standing values, per-dispatch copies, and their fate across an edit.

use compute_gpu::{CallError, Dispatch};

use crate::rig::*;

fn with_params(params: &str, statements: &str) -> compute_wgsl::Shader {
    kernel(
        &format!("bindings: [{{ name: data }}]\nparams: [{params}]"),
        statements,
    )
}

#[test]
fn each_of_one_three_or_five_params_reads_its_own_value() {
    let mut rig = Rig::new();
    for count in [1, 3, 5] {
        let kind = |index| if index % 2 == 0 { "float" } else { "int" };
        let params: Vec<_> = (0..count)
            .map(|index| {
                format!(
                    "{{ name: p{index}, type: {}, default: -{index}1 }}",
                    kind(index)
                )
            })
            .collect();
        let stores: String = (0..count)
            .map(|index| format!("data[{index}] = f32(params.p{index});"))
            .collect();
        let program = rig.pending(
            &format!("p{count}"),
            with_params(&params.join(", "), &stores),
        );
        let data = rig.buffer("data", "f32", count);
        program.dispatch(&over(&data)).unwrap();
        assert_eq!(
            rig.read::<f32>(&data),
            [-1.0, -11.0, -21.0, -31.0, -41.0][..count as usize]
        );
    }
}

#[test]
fn dispatches_of_one_frame_each_see_the_params_of_their_call() {
    let mut rig = Rig::new();
    let params = "{ name: a, type: float, default: 1 }, { name: b, type: int, default: 2 }";
    let program = rig.pending(
        "pair",
        with_params(params, "data[0] = params.a; data[1] = f32(params.b);"),
    );
    let outputs: Vec<_> = (0..5)
        .map(|index| rig.buffer(&format!("out{index}"), "f32", 2))
        .collect();
    // Twice: behind the compile, then directly.
    for _ in 0..2 {
        program.set_param("b", 2).unwrap();
        program.dispatch(&over(&outputs[0])).unwrap();
        program
            .dispatch(&over(&outputs[1]).param("a", 0.5))
            .unwrap();
        program.set_param("b", -7).unwrap();
        program.dispatch(&over(&outputs[2])).unwrap();
        program.dispatch(&over(&outputs[3]).param("a", 3)).unwrap();
        program.dispatch(&over(&outputs[4]).param("b", 9)).unwrap();
        let seen: Vec<_> = outputs
            .iter()
            .map(|output| rig.read::<f32>(output))
            .collect();
        assert_eq!(
            seen,
            [[1.0, 2.0], [0.5, 2.0], [1.0, -7.0], [3.0, -7.0], [1.0, 9.0]]
        );
        outputs.iter().for_each(|output| output.clear().unwrap());
    }
}

#[test]
fn copies_stay_apart_past_one_block_of_the_arena() {
    let mut rig = Rig::portable();
    let program = rig.ready(
        "mark",
        with_params(
            "{ name: at, type: int }",
            "data[params.at] = f32(params.at + 1);",
        ),
    );
    let count = 9000;
    let data = rig.buffer("data", "f32", count);
    // The host's own work keeps the frame whole. Each part would start again from the first block.
    rig.gpu.client().encode([], |_, _| {}).unwrap();
    for at in 0..count as u32 {
        program.dispatch(&over(&data).param("at", at)).unwrap();
    }
    assert!(
        rig.read::<f32>(&data)
            .into_iter()
            .eq((1..=count).map(|value| value as f32))
    );
    assert_eq!(rig.gpu.client().gpu_memory().pools, 3 << 20);
}

#[test]
fn set_values_follow_their_names_through_an_edit_and_unset_ones_follow_the_default() {
    let mut rig = Rig::new();
    let stores = "data[0] = params.a; data[1] = params.b; data[2] = params.c;";
    let program = rig.pending(
        "edit",
        with_params("{ name: a }, { name: b }, { name: c, default: 1 }", stores),
    );
    let (held, later) = (rig.buffer("held", "f32", 3), rig.buffer("later", "f32", 3));
    program.set_param("a", 10).unwrap();
    program.dispatch(&over(&held).param("b", 20)).unwrap();
    program.compile(with_params(
        "{ name: c, default: 3 }, { name: d }, { name: b }, { name: a }",
        stores,
    ));
    program.dispatch(&over(&later)).unwrap();
    assert_eq!(rig.read::<f32>(&held), [10.0, 20.0, 1.0]);
    assert_eq!(rig.read::<f32>(&later), [10.0, 0.0, 3.0]);
}

#[test]
fn a_stale_program_still_takes_the_params_that_the_broken_edit_removed() {
    let mut rig = Rig::new();
    let program = rig.ready(
        "stale",
        with_params("{ name: old }", "data[0] = params.old;"),
    );
    let data = rig.buffer("data", "f32", 1);
    program.compile(with_params("{ name: renamed }", "data[0] = params.old;"));
    program.set_param("old", 1).unwrap();
    program.dispatch(&over(&data).param("old", 4)).unwrap();
    assert_eq!(rig.read::<f32>(&data), [4.0]);
}

#[test]
fn set_param_refuses_what_the_shader_cannot_take() {
    let rig = Rig::new();
    let program = rig.pending(
        "p",
        with_params("{ name: scale }, { name: count, type: int }", ""),
    );
    assert_eq!(
        program.set_param("scael", 1).unwrap_err().to_string(),
        "the shader has no param `scael`; did you mean `scale`? It declares `scale`, `count`"
    );
    for value in [1.5, f64::NAN, 2147483648.0] {
        assert!(
            matches!(
                program.set_param("count", value),
                Err(CallError::Param(compute_gpu::ParamError::NotInt { .. }))
            ),
            "{value}"
        );
    }
    program
        .dispatch(&Dispatch::new(1).param("count", i32::MIN))
        .unwrap();
}

#[test]
fn a_stale_program_follows_set_param_whatever_the_broken_edit_did_to_the_param() {
    let mut rig = Rig::new();
    for edited in ["{ name: renamed }", "{ name: old, type: int }"] {
        let program = rig.ready(
            "stale",
            with_params("{ name: old, default: 1 }", "data[0] = params.old;"),
        );
        let data = rig.buffer("data", "f32", 1);
        program.set_param("old", 1.5).unwrap();
        program.compile(with_params(edited, "data[0] = params.old;"));
        for value in [1.5, 2.5, 3.0] {
            if value != 1.5 {
                program.set_param("old", value).unwrap();
            }
            program.dispatch(&over(&data)).unwrap();
            assert_eq!(rig.read::<f32>(&data), [value], "{edited}");
        }
    }
}
