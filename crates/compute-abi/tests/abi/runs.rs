//! One run at a time: its grid, sizes, params and inputs.

use compute_abi::{AbiError, RunArgs};

use crate::rig::{Rig, SRC, out};

#[test]
fn a_run_covers_exactly_n_items() {
    let mut rig = Rig::new();
    let iota = rig.variant(
        "iota",
        "bindings: [{ name: dst, element: u32, count: n + 3 }]",
        "if i < zero_n() { dst_set(i, i + 1u); }",
    );
    for n in [1, 63, 64, 65, 1000] {
        let run = iota.run(&RunArgs::new(n.into())).unwrap();
        assert_eq!(
            rig.read(out(&run)),
            Vec::from_iter((1..=n).chain([0u32; 3])),
            "n = {n}"
        );
    }
}

#[test]
fn a_run_wider_than_one_axis_sees_one_row_of_ids() {
    let mut rig = Rig::new();
    let (_, kernel) = rig.whole(
        "wide",
        "bindings: [{ name: dst, element: u32, count: n + 8 }]",
        "var<workgroup> ids: array<u32, 2>;
        @compute @workgroup_size(2)
        fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(local_invocation_index) lane: u32,
                @builtin(workgroup_id) group: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
            ids[lane] = id.x;
            workgroupBarrier();
            dst[id.x] += ids[1u - lane] + group.x + groups.x + id.y + group.y;
        }",
    );
    let groups = 65_535 + 2;
    let run = kernel
        .variant([])
        .unwrap()
        .run(&RunArgs::new(u64::from(groups) * 2))
        .unwrap();
    let expected = (0..groups * 2)
        .map(|i: u32| (i ^ 1) + i / 2 + groups)
        .chain([0; 8]);
    assert!(rig.read(out(&run)).into_iter().eq(expected));
}

#[test]
fn a_runs_params_last_for_that_run_and_size_its_outputs() {
    let mut rig = Rig::new();
    let (program, kernel) = rig.kernel(
        "fill",
        "params: [{ name: size, type: int, default: 2 }, { name: value, type: int, default: 7 }]\nbindings: [{ name: dst, element: u32, count: size }]",
        "dst_set(i, u32(params.value));",
    );
    let fill = kernel.variant([]).unwrap();
    let by_default = fill.run(&RunArgs::new(8)).unwrap();
    program.set_param("value", 9).unwrap();
    let given = fill
        .run(RunArgs::new(8).param("size", 3.0).param("value", 1.0))
        .unwrap();
    let standing = fill.run(&RunArgs::new(8)).unwrap();
    assert_eq!(rig.read(out(&by_default)), [7, 7]);
    assert_eq!(rig.read(out(&given)), [1, 1, 1]);
    assert_eq!(rig.read(out(&standing)), [9, 9]);
    for size in [1.5, 2f64.powi(40), f64::NAN] {
        let refused = fill.run(RunArgs::new(8).param("size", size));
        assert!(
            matches!(refused, Err(AbiError::SizeParam { .. })),
            "{refused:?}"
        );
    }
}

#[test]
fn an_input_may_be_left_out_only_by_a_variant_that_does_not_use_it() {
    let mut rig = Rig::new();
    let (program, kernel) = rig.kernel(
        "maybe",
        &format!("specialize: [{{ name: READS, options: [false, true] }}]\nbindings: [{SRC}, {{ name: dst, element: u32, count: n }}]"),
        "var v = 5u; if READS { v = src_get(i); } dst_set(i, v);",
    );
    let (blind, reading) = (
        kernel.variant([]).unwrap(),
        kernel.variant([("READS", "true")]).unwrap(),
    );
    assert_eq!(kernel.variant([("READS", "false")]).unwrap(), blind);
    assert!(matches!(
        blind.run(&RunArgs::new(2)),
        Err(AbiError::UsagePending)
    ));
    rig.gpu.drain();
    assert!(matches!(
        reading.run(&RunArgs::new(2)),
        Err(AbiError::MissingInput { .. })
    ));
    let run = blind.run(&RunArgs::new(2)).unwrap();
    assert_eq!(rig.read(out(&run)), [5, 5]);
    let status = Vec::from_iter(
        program
            .status()
            .into_iter()
            .map(|record| (record.target, record.ok, record.dispatches)),
    );
    assert_eq!(status, [(blind.name().into(), true, 1)]);
}

#[test]
fn an_output_starts_as_zeros_even_in_the_memory_of_a_destroyed_one() {
    let mut rig = Rig::new();
    let mark = rig.variant(
        "mark",
        "bindings: [{ name: dst, element: u32, count: 4 }]",
        "if i < zero_n() { dst[i] += 8u; }",
    );
    for waits in [true, false] {
        mark.run(&RunArgs::new(4)).unwrap().destroy();
        if waits {
            rig.gpu.drain();
        }
        let run = mark.run(&RunArgs::new(1)).unwrap();
        assert_eq!(rig.read(out(&run)), [8, 0, 0, 0]);
        run.destroy();
        assert!(!out(&run).is_alive());
    }
}

#[test]
fn the_profiler_counts_runs_under_their_shader() {
    compute_testing::claim_device();
    let mut rig = Rig {
        gpu: compute_gpu::Headless::open(Default::default()).unwrap(),
    };
    let (tripler, src) = (rig.tripler(), rig.words("src", &[1, 2]));
    rig.gpu.drain();
    assert!(rig.gpu.client().gpu_frame().is_empty());
    for _ in 0..3 {
        tripler.run(RunArgs::new(2).input("src", &src)).unwrap();
    }
    rig.gpu.drain();
    let timings = rig.gpu.client().gpu_frame();
    let rows = Vec::from_iter(timings.iter().map(|row| (&*row.name, row.dispatches)));
    assert_eq!(rows, [("compute.tripler", 3)]);
}
