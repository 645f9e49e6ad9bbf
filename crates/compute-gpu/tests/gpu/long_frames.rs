//! Frames that are long enough to be submitted in parts, and to have a pass for each wide wave.

use compute_gpu::{
    Buffer, BufferDesc, DeviceOptions, Dispatch, ElementType, Limits, Profiling, Program, Readback,
    Workgroups, wgpu,
};
use compute_observe::Usage;

use crate::rig::*;

const BUFFERS: usize = 80;
const WORDS: usize = 64;

const MIX: &str =
    "bindings: [{ name: src, element: u32, access: read }, { name: dst, element: u32 }]
params: [{ name: salt, type: int }]";

/// Buffers, and what the CPU says that each holds after the calls so far.
struct Mirrored {
    /// Shaders with their factors. The result of their steps depends on the order.
    programs: [(Program, u32); 2],
    buffers: Vec<Buffer>,
    expected: Vec<[u32; WORDS]>,
    reads: Vec<(Readback, [u32; WORDS])>,
    dispatches: [u64; 2],
    random: fastrand::Rng,
}

impl Mirrored {
    fn new(rig: &Rig) -> Self {
        let program = |factor: u32| {
            let step = format!("dst[i] = dst[i] * {factor}u + src[63u - i] + u32(params.salt);");
            let program = rig.pending(&format!("by{factor}"), kernel(MIX, &step));
            (program, factor)
        };
        let buffer = |index| rig.buffer(&format!("b{index}"), "u32", WORDS as u64);
        Self {
            programs: [3, 5].map(program),
            buffers: (0..BUFFERS).map(buffer).collect(),
            expected: vec![[0; WORDS]; BUFFERS],
            reads: Vec::new(),
            dispatches: [0; 2],
            random: fastrand::Rng::new(),
        }
    }

    fn mix(&mut self, from: usize, to: usize) {
        let (which, salt) = (
            usize::from(self.random.u8(..) < 32),
            self.random.i32(0..1000),
        );
        let (program, factor) = &self.programs[which];
        program.set_param("salt", salt).unwrap();
        let call = over(&self.buffers[from]).bind(&self.buffers[to]);
        program.dispatch(&call).unwrap();
        self.dispatches[which] += 1;
        let source = self.expected[from];
        for (word, other) in self.expected[to].iter_mut().zip(source.iter().rev()) {
            let scaled = word.wrapping_mul(*factor);
            *word = scaled.wrapping_add(*other).wrapping_add(salt as u32);
        }
    }

    fn read(&mut self, index: usize) {
        let read = self.buffers[index].read().unwrap();
        self.reads.push((read, self.expected[index]));
    }

    /// The same 3,000 or so calls each time: wide waves, and chains among writes and reads.
    fn call_a_frame(&mut self) {
        self.random.seed(1);
        let half = BUFFERS / 2;
        for _ in 0..12 {
            for _ in 0..2 {
                (0..half).for_each(|index| self.mix(index, half + index));
                (0..half).for_each(|index| self.mix(half + index, (index + 1) % half));
            }
            for _ in 0..100 {
                let (from, to) = (self.random.usize(..4), self.random.usize(4..8));
                match self.random.u8(..8) {
                    0 => {
                        let (at, word) = (self.random.usize(..WORDS), self.random.u32(..));
                        self.buffers[to].write(&[word], at as u64).unwrap();
                        self.expected[to][at] = word;
                    }
                    1 => self.read(to),
                    2..5 => self.mix(from, to),
                    _ => self.mix(to, from),
                }
            }
        }
        (0..BUFFERS).for_each(|index| self.read(index));
    }

    fn check(&mut self, rig: &mut Rig) {
        for (read, expected) in self.reads.drain(..) {
            assert_eq!(rig.gpu.wait(&read).unwrap().to_vec::<u32>(), expected);
        }
        rig.gpu.drain();
    }
}

fn passes(rig: &Rig) -> u64 {
    rig.gpu.renderer().stats().passes
}

#[test]
fn dispatches_writes_and_reads_keep_their_order_and_their_timings_across_parts() {
    for checked in [false, true] {
        let mut limits = Limits::default();
        limits.checked = checked;
        let mut rig = Rig::with(DeviceOptions::default(), limits);
        rig.gpu.client().set_profiling(Profiling::EveryFrame);
        let mut mirrored = Mirrored::new(&rig);
        let mut made = Vec::new();
        // The first frame's calls wait for the compiles.
        for frames in 1..=4 {
            mirrored.call_a_frame();
            mirrored.check(&mut rig);
            let timings = rig.gpu.client().gpu_frame();
            for ((program, factor), all) in mirrored.programs.iter().zip(mirrored.dispatches) {
                let totals = program.totals();
                assert_eq!((totals.dispatches, totals.failures), (all, 0));
                let name = format!("compute.by{factor}");
                let timing = timings.iter().find(|it| *it.name == name).unwrap();
                assert_eq!(timing.dispatches, all / frames);
            }
            let stats = rig.gpu.renderer().stats();
            made.push((stats.buffers_created, stats.bind_groups_created));
        }
        assert_eq!(made[2], made[3]);
    }
}

#[test]
fn only_a_long_frame_is_cut_and_it_is_still_one_frame() {
    let mut rig = Rig::new();
    let (add, data) = (rig.ready("add", adder(1)), rig.words("data", &[0]));
    // A chain has no wide wave, so each of its passes is a part.
    for (calls, parts) in [(500, 1), (600, 2), (2100, 8)] {
        let (before, frame) = (passes(&rig), rig.gpu.client().frame());
        (0..calls).for_each(|_| add.dispatch(&over(&data)).unwrap());
        rig.frames(1);
        assert_eq!(passes(&rig) - before, parts);
        assert_eq!(rig.gpu.client().frame(), frame + 1);
        assert_eq!(rig.gpu.client().queued_calls(), 0);
    }
    assert_eq!(rig.read::<u32>(&data), [3200]);
}

#[test]
fn each_wide_wave_has_a_pass_and_all_are_timed() {
    let mut rig = Rig::new();
    rig.gpu.client().set_profiling(Profiling::EveryFrame);
    let add = rig.ready("add", adder(1));
    let buffers = Vec::from_iter((0..40).map(|at| rig.words(&format!("b{at}"), &[at])));
    let before = passes(&rig);
    for data in buffers.iter().cycle().take(200) {
        add.dispatch(&over(data)).unwrap();
    }
    for (data, expected) in buffers.iter().zip(5..) {
        assert_eq!(rig.read::<u32>(data), [expected]);
    }
    assert_eq!(rig.gpu.client().gpu_frame()[0].dispatches, 200);
    // Otherwise timing decides the passes.
    let inside = wgpu::Features::TIMESTAMP_QUERY_INSIDE_PASSES;
    if rig.gpu.device().features().contains(inside) {
        assert_eq!(passes(&rig) - before, 5);
    }
}

#[test]
fn a_late_check_of_the_first_part_marks_a_read_of_the_last() {
    let mut rig = Rig::portable();
    let (add, data) = (rig.ready("add", adder(1)), rig.words("data", &[0]));
    let desc = BufferDesc::new(ElementType::u32(), 3).usage(Usage::INDIRECT);
    let counts = add.create_buffer("counts", desc).unwrap();
    counts.write(&[1, 1, 70_000], 0).unwrap();
    let indirect = Dispatch::new(Workgroups::Indirect {
        buffer: (&counts).into(),
        offset: 0,
    });
    add.dispatch(&indirect.bind(&data)).unwrap();
    (0..2000).for_each(|_| add.dispatch(&over(&data)).unwrap());
    assert_eq!(rig.read_marked::<u32>(&data, "[1, 1, 70000]"), [2000]);
    assert_eq!(add.totals().failures, 1);
}

#[test]
fn none_of_a_long_frame_runs_if_the_hosts_work_at_its_end_is_refused() {
    let mut rig = Rig::new();
    let (add, data) = (rig.ready("add", adder(1)), rig.words("data", &[5]));
    rig.gpu.drain();
    (0..2000).for_each(|_| add.dispatch(&over(&data)).unwrap());
    let client = rig.gpu.client().clone();
    let unbalanced = |encoder: &mut wgpu::CommandEncoder, _: &[_]| encoder.pop_debug_group();
    client.encode([(&data).into()], unbalanced).unwrap();
    rig.gpu.drain();
    assert_eq!(client.refused_frames(), 1);
    assert_eq!(only_record(&add).failures, 2000);
    assert_eq!(rig.read::<u32>(&data), [5]);
}
