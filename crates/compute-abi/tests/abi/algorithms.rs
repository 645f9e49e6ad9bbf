//! Both paths of the algorithms, held to the CPU's results.

use compute_abi::{AlgorithmPath, Op, Scan};
use compute_gpu::{DeviceOptions, Headless, Limits, device_descriptor, wgpu};

use crate::algorithm_oracle::{AWKWARD, Bench, PATHS, RANDOM, Type};

const TYPES: [Type; 3] = [Type::U32, Type::I32, Type::F32];

fn is_on_a_cpu(bench: &Bench) -> bool {
    bench.gpu.device().adapter_info().device_type == wgpu::DeviceType::Cpu
}

#[test]
fn sizes_around_every_edge() {
    for mut bench in PATHS.map(Bench::new) {
        let edges = bench
            .algorithms
            .tile_lens()
            .into_iter()
            .flat_map(|len| [len, 2 * len])
            .chain([1, 16, 32, 256]);
        for len in edges.flat_map(|edge| edge - 1..=edge + 1) {
            bench.check_all(len, RANDOM);
        }
    }
}

/// Direct3D 12 has no subgroup barrier.
#[test]
fn the_tuned_path_needs_no_subgroup_barrier() {
    compute_testing::claim_device();
    let instance = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
    let request = wgpu::Instance::new(instance).request_adapter(&Default::default());
    let adapter = pollster::block_on(request).unwrap();
    let mut descriptor = device_descriptor(&adapter, DeviceOptions::default());
    descriptor
        .required_features
        .remove(wgpu::Features::SUBGROUP_BARRIER);
    let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).unwrap();
    let gpu = Headless::new(&device, &queue, Limits::default());
    let mut bench = Bench::on(AlgorithmPath::Tuned, gpu);
    for len in [700, 20_000, 140_000] {
        bench.check_all(len, RANDOM);
    }
}

#[test]
fn the_race_check_finds_nothing_in_any_algorithm() {
    for path in PATHS {
        let mut limits = Limits::default();
        (limits.checked, limits.checks_libraries) = (true, true);
        let mut bench = Bench::with(path, DeviceOptions::default(), limits);
        for len in [700, 9000, 140_000] {
            bench.check_all(len, RANDOM);
        }
        assert_eq!(bench.gpu.client().take_messages().list, []);
        assert_eq!(bench.gpu.client().take_notices(), []);
    }
}

#[test]
fn every_type_and_operation_on_awkward_values() {
    for mut bench in PATHS.map(Bench::new) {
        for (len, fill) in AWKWARD
            .into_iter()
            .map(|fill| (9000, fill))
            .chain([(9000, RANDOM), (0, RANDOM)])
        {
            let bits = bench.bits(len, fill);
            bench.check_compaction(&bits);
            for kind in TYPES {
                [Op::Add, Op::Min, Op::Max]
                    .into_iter()
                    .for_each(|op| bench.check_sums(kind, op, &bits));
            }
            for (kind, descending) in [
                (Type::U32, false),
                (Type::I32, true),
                (Type::F32, false),
                (Type::F32, true),
            ] {
                bench.check_sort(kind, descending, &bits);
            }
        }
    }
}

#[test]
fn awkward_values_in_a_sort_of_several_merges_and_in_a_radix_sort() {
    for mut bench in PATHS.map(Bench::new) {
        for len in [20_000, 140_000] {
            for (kind, descending, fill) in [
                (Type::U32, false, AWKWARD[0]),
                (Type::I32, true, AWKWARD[3]),
                (Type::F32, false, AWKWARD[3]),
                (Type::F32, true, RANDOM),
            ] {
                let bits = bench.bits(len, fill);
                bench.check_sort(kind, descending, &bits);
            }
        }
    }
}

/// Races show on a real GPU, so there it goes round many times.
#[test]
fn millions_of_elements() {
    for mut bench in PATHS.map(Bench::new) {
        for round in 0..if is_on_a_cpu(&bench) { 1 } else { 4 } {
            bench.check_all(1_100_003 + round * 77_777, RANDOM);
        }
    }
}

#[test]
fn totals_that_fill_more_than_one_tile_are_scanned_in_turn() {
    // The adversarial path gives even two tiles of totals their carries from a further pass.
    for mut bench in [AlgorithmPath::Portable, AlgorithmPath::Adversarial].map(Bench::new) {
        let scan_tile = bench.algorithms.tile_lens()[1];
        let len = scan_tile.pow(2) as usize + 5000;
        let ones = bench.buffer(Type::F32, &vec![1f32.to_bits(); len]);
        let scanned = bench.algorithms.scan(&ones, Scan::default()).unwrap();
        let counts = (1..=len).map(|count| (count as f32).to_bits());
        assert!(bench.read(&scanned).into_iter().eq(counts));
    }
}

#[test]
fn no_workgroup_needs_another_to_have_started() {
    let mut bench = Bench::new(AlgorithmPath::Adversarial);
    let bits = bench.bits(
        if is_on_a_cpu(&bench) {
            200_000
        } else {
            8_000_000
        },
        RANDOM,
    );
    bench.check_sums(Type::U32, Op::Add, &bits);
    bench.check_sums(Type::F32, Op::Min, &bits);
    bench.check_compaction(&bits);
}

#[test]
fn sums_of_floats_are_close_and_the_same_bits_on_every_run() {
    for (path, len) in PATHS.into_iter().flat_map(|it| [(it, 9000), (it, 300_000)]) {
        let mut bench = Bench::new(path);
        let bits = bench.bits(len, |rng, _| {
            (rng.f32() * 10f32.powi(rng.i32(-3..3))).to_bits()
        });
        let input = bench.buffer(Type::F32, &bits);
        let mut run = || {
            let results = [
                bench.algorithms.scan(&input, Scan::default()),
                bench.algorithms.reduce(&input, Op::Add, None),
            ];
            results.map(|result| bench.read(&result.unwrap())).concat()
        };
        let first = run();
        assert!((0..10).all(|_| run() == first));
        let mut exact = 0.0;
        for (&next, &found) in bits.iter().chain(&[0]).zip(&first) {
            exact += f64::from(f32::from_bits(next));
            assert!((f64::from(f32::from_bits(found)) - exact).abs() <= 1e-5 * exact);
        }
    }
}

/// Mesa's software driver takes its width from a variable, which it reads once, so each has a process.
#[test]
fn subgroups_of_other_widths() {
    const VECTOR_BITS: &str = "LP_NATIVE_VECTOR_WIDTH";
    let mut bench = Bench::new(AlgorithmPath::Tuned);
    let bits = bench.bits(100_000, RANDOM);
    bench.check_sums(Type::I32, Op::Max, &bits);
    bench.check_all(5000, RANDOM);
    bench.check_all(140_000, RANDOM);
    if let Ok(vector_bits) = std::env::var(VECTOR_BITS) {
        assert_eq!(
            (32 * bench.gpu.device().adapter_info().subgroup_max_size).to_string(),
            vector_bits
        );
    } else if bench.gpu.device().adapter_info().driver == "llvmpipe" {
        for vector_bits in ["128", "512"] {
            let mut again = std::process::Command::new(std::env::current_exe().unwrap());
            let output = again
                .arg("subgroups_of_other_widths")
                .env(VECTOR_BITS, vector_bits)
                .output()
                .unwrap();
            let printed = String::from_utf8_lossy(&output.stdout);
            assert!(printed.contains("1 passed"), "{printed}");
        }
    }
}
