//! A kernel with its inputs, its call and its oracle, timed with tuning and without.

mod checked;
mod data;
mod side;

use std::iter;
use std::time::Duration;

use anyhow::{Context, Result};
use compute::gpu::KernelTuning;

use crate::bench::Bench;
use crate::report::Row;

pub(crate) use data::{Data, fingerprint, hash, unpack_texel};
pub(crate) use side::Side;

/// The GPU time of a timed frame, beside which the cost of its submit vanishes.
const FRAME: Duration = Duration::from_millis(10);
const MOST_CALLS: u32 = 1000;
const MOST_ROUNDS: u32 = 15;

/// A shader's name and its two files.
#[derive(Clone, Copy)]
pub(crate) struct Source {
    pub(crate) name: &'static str,
    pub(crate) bindings: &'static str,
    pub(crate) wgsl: &'static str,
}

/// Checks the words of a kernel's result after one call.
pub(crate) type Oracle = Box<dyn Fn(&[u32]) -> Result<()>>;

pub(crate) struct Kernel {
    pub(crate) source: Source,
    /// The resources in the order of their bindings. The kernel writes only the last.
    pub(crate) resources: Vec<Resource>,
    pub(crate) params: Vec<(&'static str, f64)>,
    pub(crate) call: Call,
    pub(crate) oracle: Oracle,
}

#[derive(Clone, Copy)]
pub(crate) enum Call {
    /// A run of this many ids.
    Run(usize),
    /// A launch over this many ids.
    Launch([usize; 3]),
    /// A dispatch of this many workgroups.
    Dispatch([usize; 3]),
    /// A dispatch of this many workgroups, which it reads from a buffer.
    Indirect([usize; 3]),
}

pub(crate) struct Resource {
    name: &'static str,
    shape: Shape,
    /// The contents before a call.
    words: Vec<u32>,
}

enum Shape {
    Buffer { element: &'static str, len: usize },
    Texture([usize; 3]),
}

impl Resource {
    /// A buffer of `len` elements of `width` words each.
    pub(crate) fn buffer(
        name: &'static str,
        (element, width): (&'static str, usize),
        len: usize,
        data: &Data,
    ) -> Self {
        Self {
            name,
            shape: Shape::Buffer { element, len },
            words: data.words(len * width),
        }
    }

    /// An `rgba16f` texture, which is a volume if it has more than one slice.
    pub(crate) fn texture(name: &'static str, size: [usize; 3], data: &Data) -> Self {
        Self {
            name,
            shape: Shape::Texture(size),
            words: data.words(2 * size.iter().product::<usize>()),
        }
    }
}

/// Elements for [`Resource::buffer`].
pub(crate) const F32: (&str, usize) = ("f32", 1);
pub(crate) const U32: (&str, usize) = ("u32", 1);
pub(crate) const VEC4: (&str, usize) = ("vec4f", 4);

/// The times of one call in microseconds, and how far the results agree.
pub(crate) struct Comparison {
    pub(crate) tuned: f64,
    plain: f64,
    differing_words: usize,
}

impl Comparison {
    /// The rows that hold tuning to no loss of speed and no change of a result.
    pub(crate) fn rows(&self, case: &str) -> [Row; 2] {
        let time = Row::new(case, self.tuned, "us").beside("tuning off", self.plain);
        let changed = format!("{case}, changed by tuning");
        let changed = Row::new(changed, self.differing_words as f64, "words");
        [time.at_most(1.03), changed.at_most(0.0)]
    }
}

impl Kernel {
    /// Times the kernel with tuning and without, and checks both results.
    pub(crate) fn compare(&self, bench: &Bench) -> Result<Comparison> {
        let mut tuned = Side::new(bench, self, KernelTuning::Automatic)?;
        let mut plain = Side::new(bench, self, KernelTuning::Off)?;
        let plain_calls = calls_a_frame(&mut plain)?;
        plain.raise_clocks(plain_calls)?;
        tuned.finish_tuning()?;
        let tuned_calls = calls_a_frame(&mut tuned)?;
        let [tuned_frame, plain_frame] = bench.medians_within(
            MOST_ROUNDS,
            [&mut || tuned.frame(tuned_calls), &mut || {
                plain.frame(plain_calls)
            }],
        )?;

        let (found, reference) = (tuned.result()?, plain.result()?);
        let wrong = |how| format!("{} is wrong with tuning {how}", self.source.name);
        (self.oracle)(&reference).with_context(|| wrong("off"))?;
        let mut differing_words = 0;
        if !self.is_same(&found, &reference) {
            (self.oracle)(&found).with_context(|| wrong("on"))?;
            differing_words = self.count_differences(found, reference);
        }
        Ok(Comparison {
            tuned: tuned_frame / f64::from(tuned_calls),
            plain: plain_frame / f64::from(plain_calls),
            differing_words,
        })
    }

    /// Whether the result is an append output, whose order means nothing.
    fn appends(&self) -> bool {
        self.source.bindings.contains("append: true")
    }

    fn is_same(&self, a: &[u32], b: &[u32]) -> bool {
        a == b || self.appends() && fingerprint(a.iter()) == fingerprint(b.iter())
    }

    fn count_differences(&self, mut a: Vec<u32>, mut b: Vec<u32>) -> usize {
        if self.appends() {
            a.sort_unstable();
            b.sort_unstable();
        }
        iter::zip(&a, &b).filter(|(a, b)| a != b).count() + a.len().abs_diff(b.len())
    }
}

/// The number of calls that fill a [`FRAME`].
fn calls_a_frame(side: &mut Side<'_>) -> Result<u32> {
    let mut calls = 1;
    // The first estimate includes the whole cost of a submit.
    for _ in 0..3 {
        let frames = FRAME.div_duration_f64(side.frame(calls)?);
        calls = ((f64::from(calls) * frames).ceil() as u32).clamp(1, MOST_CALLS);
    }
    Ok(calls)
}
