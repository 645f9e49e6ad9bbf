//! Random kernels give the CPU's integers with and without each pass, and the same floats.
//!
//! Without its guard, a driver may unroll a loop and fold constants in it, with other rounding. So the
//! floats must have the same bits among the programs that have the same passes for loops, as all of
//! one shader's do, and be close otherwise.
//!
//! `COMPUTE_TUNING_SEED` is the first seed, and `COMPUTE_TUNING_KERNELS` how many to run.

use std::collections::HashMap;

use compute_gpu::{
    BufferDesc, DeviceOptions, Dispatch, ElementType, Headless, KernelTuning, Limits, Usage,
    Workgroups, wgpu,
};
use compute_wgsl::{Ids, Profile, Shader, Tile, Tuning};
use fastrand::Rng;

use super::kernels::{BINDINGS, BINS, CELL_WORDS, Generator, Kernel};
use super::oracle::{self, Memory};
use crate::rig::{Rig, device, kernel, over, setting};

/// Each kind of call, in one to three dimensions.
const QUICK_KERNELS: u64 = 9;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Call {
    Dispatch,
    Indirect,
    Launch,
}

struct Case {
    kernel: Kernel,
    call: Call,
    ids: [u32; 3],
    groups: [u32; 3],
    before: Memory,
    after: Memory,
    tunings: Vec<Tuning>,
}

fn random_tile(random: &mut Rng) -> Tile {
    let lanes = [[256, 1, 1], [32, 4, 1], [8, 4, 2], [7, 3, 2], [64, 1, 1]][random.usize(..5)];
    let mut tile = Tile::new(lanes, random.u32(1..4), random.usize(..3));
    tile.is_transposed = random.bool();
    tile.most_workgroups = random.bool().then(|| random.u32(1..6));
    tile
}

/// Each pass alone, those for loops, and all together.
fn tunings(random: &mut Rng) -> Vec<Tuning> {
    let passes: [fn(&mut Tuning, Tile); 6] = [
        |it, _| it.drops_guards = true,
        |it, _| it.unrolls = true,
        |it, _| it.uses_vectors = true,
        |it, _| it.gathers = true,
        |it, tile| it.tile = Some(tile),
        |it, tile| (it.tile, it.interleaves) = (Some(tile), true),
    ];
    let mut with = |passes: &[fn(&mut Tuning, Tile)]| {
        let mut tuning = Tuning::default();
        passes
            .iter()
            .for_each(|pass| pass(&mut tuning, random_tile(random)));
        tuning
    };
    passes
        .chunks(1)
        .chain([&passes[..2], &passes[..]])
        .map(&mut with)
        .collect()
}

impl Case {
    fn new(seed: u64) -> Self {
        let mut generator = Generator::new(seed);
        let functions = generator.functions();
        let random = &mut generator.random;
        let call = [Call::Dispatch, Call::Indirect, Call::Launch][seed as usize % 3];
        let (workgroup, most) = match seed / 3 % 3 {
            0 => (
                [[64, 1, 1], [1, 1, 1], [100, 1, 1]][random.usize(..3)],
                [3000, 1, 1],
            ),
            1 => (
                [[8, 8, 1], [5, 3, 1], [64, 1, 1]][random.usize(..3)],
                [300, 20, 1],
            ),
            _ => (
                [[4, 4, 4], [3, 2, 5], [8, 8, 1]][random.usize(..3)],
                [40, 12, 9],
            ),
        };
        let extent = most.map(|it| random.u32(1..=it));
        let groups: [u32; 3] = std::array::from_fn(|axis| extent[axis].div_ceil(workgroup[axis]));
        let whole: [u32; 3] = std::array::from_fn(|axis| groups[axis] * workgroup[axis]);
        // The last ids' elements are past the end of each buffer.
        let elements = (whole.iter().product::<u32>() * 7 / 8).max(1) as usize;
        let mut noise = |length| Vec::from_iter((0..length).map(|_| random.u32(..)));
        let before = Memory {
            inputs: noise(64),
            words: noise(elements * 2),
            cells: noise(elements * CELL_WORDS),
            bins: noise(BINS as usize),
            stats: vec![i32::MAX as u32, 0, 0, !0, 0],
            kept: Vec::new(),
        };
        let kernel = Kernel {
            functions,
            workgroup,
            pitch: [whole[0], whole[1]],
        };
        let (ids, mut after) = (
            if call == Call::Launch { extent } else { whole },
            before.clone(),
        );
        oracle::run(&kernel, &mut after, ids, groups);
        Self {
            kernel,
            call,
            ids,
            groups,
            before,
            after,
            tunings: tunings(random),
        }
    }

    /// The integers and the floats after one call, and whether a tuned pipeline ran it.
    fn run(
        &self,
        (device, queue): &(wgpu::Device, wgpu::Queue),
        limits: Limits,
    ) -> (Memory, Vec<u32>, bool) {
        let mut rig = Rig {
            gpu: Headless::new(device, queue, limits),
        };
        let mut shader = Shader::from_text(BINDINGS, &self.kernel.to_string()).unwrap();
        let workgroups = match self.call {
            Call::Dispatch => self.groups.into(),
            Call::Launch => {
                shader = shader
                    .signature(&Profile::portable())
                    .unwrap()
                    .shader(Ids::Extent);
                Workgroups::Covering(self.ids)
            }
            Call::Indirect => {
                let (offset, desc) = (self.ids[0] % 90, BufferDesc::new(ElementType::u32(), 100));
                let buffer = rig
                    .gpu
                    .client()
                    .create_buffer("counts", desc.usage(Usage::INDIRECT))
                    .unwrap();
                buffer.write(&self.groups, offset.into()).unwrap();
                Workgroups::Indirect {
                    buffer: (&buffer).into(),
                    offset: offset.into(),
                }
            }
        };
        let program = rig.ready("generated", shader);
        let Memory {
            inputs,
            words,
            cells,
            bins,
            stats,
            ..
        } = &self.before;
        let raw = |name, words: &[u32]| {
            let buffer = rig.buffer(name, "f32", words.len() as u64);
            buffer.write_bytes(bytemuck::cast_slice(words), 0).unwrap();
            buffer
        };
        let buffers = [
            rig.words("inputs", inputs),
            rig.words("words", words),
            raw("cells", cells),
            rig.words("bins", bins),
            raw("stats", stats),
            raw(
                "floats",
                &Vec::from_iter(
                    words
                        .iter()
                        .map(|it| ((it % 1000) as f32 / 999.0).to_bits()),
                ),
            ),
            rig.buffer("kept", "u32", self.after.kept.len() as u64 + 1),
            rig.words("counter", &[0]),
        ];
        program
            .dispatch(
                &buffers
                    .iter()
                    .fold(Dispatch::new(workgroups), Dispatch::bind),
            )
            .unwrap();
        let [inputs, words, cells, bins, stats, floats, mut kept, counter] =
            buffers.map(|it| rig.read::<u32>(&it));
        kept.truncate(counter[0] as usize);
        kept.sort_unstable();
        assert_eq!(rig.gpu.client().take_notices(), [], "{}", self.kernel);
        let memory = Memory {
            inputs,
            words,
            cells,
            bins,
            stats,
            kept,
        };
        (
            memory,
            floats,
            rig.gpu.renderer().stats().tuned_dispatches > 0,
        )
    }
}

#[test]
fn random_kernels_give_the_same_bits_with_and_without_each_pass() {
    let (first, count) = (
        setting("COMPUTE_TUNING_SEED", 0),
        setting("COMPUTE_TUNING_KERNELS", QUICK_KERNELS),
    );
    let (device, mut failures, mut tuned) = (device(DeviceOptions::default()), Vec::new(), 0);
    for seed in first..first + count {
        let case = Case::new(seed);
        let mut floats_by_loop_passes = HashMap::new();
        let modes = case.tunings.iter().copied().map(KernelTuning::Fixed);
        for mode in [KernelTuning::Off].into_iter().chain(modes) {
            let mut limits = Limits::default();
            limits.kernel_tuning = mode;
            limits.always_guard_storage = seed % 4 == 3;
            let (memory, floats, is_tuned) = case.run(&device, limits);
            tuned += u64::from(is_tuned);
            let loop_passes = match mode {
                KernelTuning::Fixed(tuning) => (tuning.drops_guards, tuning.unrolls),
                _ => (false, false),
            };
            let has_same_bits = *floats_by_loop_passes
                .entry(loop_passes)
                .or_insert_with(|| floats.clone())
                == floats;
            let is_close = std::iter::zip(&floats, &floats_by_loop_passes[&(false, false)]).all(
                |(&this, &plain)| {
                    this == plain || (f32::from_bits(this) - f32::from_bits(plain)).abs() < 1e-4
                },
            );
            let problems = [
                (memory.words != case.after.words, "words"),
                (memory.cells != case.after.cells, "cells"),
                (
                    (&memory.bins, &memory.stats) != (&case.after.bins, &case.after.stats),
                    "atomics",
                ),
                (memory.kept != case.after.kept, "appends"),
                (!has_same_bits || !is_close, "floats"),
            ];
            let wrong = problems.into_iter().filter(|it| it.0);
            failures.extend(wrong.map(|(_, what)| {
                format!(
                    "seed {seed}, {:?}: the {what} differ under {mode:?}",
                    case.call
                )
            }));
        }
        if count == 1 {
            println!("{}", case.kernel);
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    // Five of the tunings have a pipeline of their own, if the kernel allows it.
    assert!(
        count < QUICK_KERNELS || tuned >= 3 * count,
        "only {tuned} runs were tuned"
    );
}

#[test]
fn sums_and_differences_of_products_keep_their_signs() {
    let mut rig = Rig::new();
    let statements = "if i == 0u {
        let a = data[0]; let b = data[1]; let c = data[2]; let d = data[3];
        let v = vec2(a, b) * c - d * vec2(b, a);
        data[0] = a * b + c * d; data[1] = a * b - c * d; data[2] = a * b - c / a; data[3] = c / a - b * d;
        data[4] = v.x; data[5] = v.y;
    }";
    let program = rig.ready("products", kernel("bindings: [{ name: data }]", statements));
    let data = rig.buffer("data", "f32", 6);
    data.write(&[2f32, 3.0, 5.0, 7.0], 0).unwrap();
    program.dispatch(&over(&data)).unwrap();
    assert_eq!(
        rig.read::<f32>(&data),
        [41.0, -29.0, 3.5, -18.5, -11.0, 1.0]
    );
}
