//! GPU time of the algorithms over 32-byte structs, beside what one would do by hand.

use std::cell::RefCell;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use compute::abi::{Histogram, Keep, Op, Reduce, Sort};
use compute::gpu::{CopyRange, Profiling};
use compute::{Buffer, BufferOptions, Dispatch};

use super::plain_kernels::raise_clocks;
use crate::bench::Bench;
use crate::host::{Host, store_of};
use crate::report::Row;

/// The numbers of elements, as powers of two. The sort's target holds at the first.
const SIZES: &[u32] = &[20, 23];
const SIZES_ON_A_CPU: &[u32] = &[14];

const GATHER_BINDINGS: &[&str] = &[
    "{ name: src, access: read, element: Particle }",
    "{ name: order, access: read, element: u32 }",
    "{ name: dst, element: Particle }",
];

/// The words of a `Particle`, all of which are floats from 0 to 1.
type Particle = [f32; 8];

/// The place of `depth` among them.
const DEPTH: usize = 3;

const BINS: usize = 256;

#[derive(Clone, Copy, Debug)]
enum Case {
    Sort,
    /// A sort of keys and indices that are there already, and a gather into a second buffer.
    SortByHand,
    /// The gather alone and in order, which reads and writes each element once.
    Copy,
    Compact,
    Reduce,
    Histogram,
}

pub(super) fn measure(bench: &Bench) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for &size in bench.size(SIZES, SIZES_ON_A_CPU) {
        if !bench.can_bind(size + 3) {
            continue;
        }
        let rig = Rig::new(bench, 1 << size)?;
        for (name, case, peer_name, peer) in [
            ("sort", Case::Sort, "pairs and a gather", Case::SortByHand),
            ("compact", Case::Compact, "a copy", Case::Copy),
            ("reduce to a vec3", Case::Reduce, "a copy", Case::Copy),
            ("histogram", Case::Histogram, "a copy", Case::Copy),
        ] {
            rig.check(case)?;
            rig.check(peer)?;
            raise_clocks(bench)?;
            let [ours, theirs] = bench.medians([&mut || rig.time(case), &mut || rig.time(peer)])?;
            let row = Row::new(format!("{name}, 2^{size} structs"), ours, "us");
            let has_target = matches!(case, Case::Sort) && size == SIZES[0];
            rows.push(row.beside(peer_name, theirs).at_most_if(has_target, 1.3));
        }
    }
    Ok(rows)
}

struct Rig<'a> {
    host: RefCell<Host<'a>>,
    particles: Vec<Particle>,
    input: Buffer,
    out: Buffer,
    /// Each particle's depth and its index.
    pairs: [Buffer; 2],
    /// The copies of `pairs` that are sorted.
    sorted_pairs: [Buffer; 2],
    corner: Buffer,
    counts: Buffer,
}

impl<'a> Rig<'a> {
    fn new(bench: &'a Bench, len: usize) -> Result<Self> {
        let body = include_str!("../shaders/gather_particles.wgsl");
        let store = store_of(&[("gather", GATHER_BINDINGS, body)]);
        let mut host = Host::over(bench, store, "gather", 0)?;
        host.runtime.client().set_profiling(Profiling::EveryFrame);
        let mut rng = fastrand::Rng::with_seed(1);
        let particles = Vec::from_iter((0..len).map(|_| [(); 8].map(|()| rng.f32())));
        let buffer = |element, len: usize| {
            let options = BufferOptions::new(element, len as u64).readback();
            host.shader.create_buffer("data", options)
        };
        let (input, out) = (buffer("Particle", len)?, buffer("Particle", len)?);
        let pairs = [buffer("f32", len)?, buffer("u32", len)?];
        let sorted_pairs = [buffer("f32", len)?, buffer("u32", len)?];
        let (corner, counts) = (buffer("vec3", 1)?, buffer("u32", BINS)?);
        input.write_bytes(bytemuck::cast_slice(&particles), 0)?;
        pairs[0].write(&Vec::from_iter(particles.iter().map(|it| it[DEPTH])), 0)?;
        pairs[1].write_u32(&Vec::from_iter(0..len as u32), 0)?;
        host.drain()?;
        Ok(Self {
            host: RefCell::new(host),
            particles,
            input,
            out,
            pairs,
            sorted_pairs,
            corner,
            counts,
        })
    }

    /// The GPU time of all the steps of one case, in a frame of its own.
    fn time(&self, case: Case) -> Result<Duration> {
        let mut host = self.host.borrow_mut();
        let (algorithms, shader) = (host.runtime.algorithms().clone(), host.shader.clone());
        let gather = |order: &Buffer| {
            let call = Dispatch::new(self.particles.len() as u32 / 256);
            shader.dispatch(&call.bind(&self.input).bind(order).bind(&self.out))
        };
        let [keys, order] = &self.sorted_pairs;
        match case {
            Case::Sort => {
                self.out.copy_from(&self.input, CopyRange::default())?;
                host.drain()?;
                algorithms.sort(&self.out, Sort::default().by("v.depth"))?;
            }
            Case::SortByHand => {
                keys.copy_from(&self.pairs[0], CopyRange::default())?;
                order.copy_from(&self.pairs[1], CopyRange::default())?;
                host.drain()?;
                algorithms.sort(keys, Sort::default().values(order))?;
                gather(order)?;
            }
            Case::Copy => gather(&self.pairs[1])?,
            Case::Compact => {
                algorithms.compact(&self.input, Keep::Where("v.depth < 0.5"), Some(&self.out))?;
            }
            Case::Reduce => {
                let options = Reduce::new(Op::Max).of("v.position");
                algorithms.reduce(&self.input, options, Some(&self.corner))?;
            }
            Case::Histogram => {
                let options = Histogram::new(BINS as u32, [0.0, 1.0]).of("v.depth");
                algorithms.histogram(&self.input, options.out(&self.counts))?;
            }
        }
        host.drain()?;
        Ok(host.gpu_frame_time(""))
    }

    fn check(&self, case: Case) -> Result<()> {
        self.out.clear()?;
        self.time(case)?;
        let mut host = self.host.borrow_mut();
        let (mut expected, found) = (self.particles.clone(), host.read::<Particle>(&self.out)?);
        let is_right = match case {
            Case::Sort | Case::SortByHand => {
                expected.sort_by(|a, b| a[DEPTH].total_cmp(&b[DEPTH]));
                found == expected
            }
            Case::Copy => found == expected,
            Case::Compact => {
                let counter = self.out.live_count().context("the output has no count")?;
                let count = host.read::<u32>(&counter)?[0] as usize;
                expected.retain(|it| it[DEPTH] < 0.5);
                found.get(..count) == Some(&expected)
            }
            Case::Reduce => {
                let most = |lane: usize| expected.iter().map(|it| it[lane]).fold(0.0, f32::max);
                host.read::<f32>(&self.corner)?
                    .starts_with(&[0, 1, 2].map(most))
            }
            Case::Histogram => {
                let mut counts = [0; BINS];
                for particle in expected {
                    counts[(particle[DEPTH] * BINS as f32) as usize] += 1;
                }
                host.read::<u32>(&self.counts)? == counts
            }
        };
        ensure!(is_right, "{case:?} of structs is wrong");
        Ok(())
    }
}
