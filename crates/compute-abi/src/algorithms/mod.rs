//! Reduce, scan, compact and sort, over buffers of `u32`, `i32` or `f32`.

mod queue;
mod shape;
mod steps;
mod text;

use std::sync::Arc;

use compute_gpu::{Buffer, BufferDesc, CallError, Client};
use compute_schema::{Overflow, Scalar};
use compute_wgsl::Shape as TypeShape;
use parking_lot::Mutex;

use crate::AbiError;
use queue::{Extent, Kept, OWNER, Queue};
pub use shape::AlgorithmPath;
use shape::Shape;
use text::{Carry, Keys, Step, Terms};

/// Their kernels count elements in 31 bits, with room for a last tile.
const MAX_LEN: u64 = 1 << 30;

/// How elements are combined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Op {
    /// Integers wrap. Floats give the same bits on every run on one device.
    #[default]
    Add,
    /// Passes over NaNs, and takes -0 for less than 0.
    Min,
    /// The same.
    Max,
}

/// The options of [`Algorithms::scan`].
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Scan<'a> {
    /// How to combine.
    pub op: Op,
    /// Whether an element's result leaves that element out, so that the first is `op`'s identity.
    pub exclusive: bool,
    /// A buffer to write instead of a new one. It may be the input.
    pub out: Option<&'a Buffer>,
}

impl<'a> Scan<'a> {
    /// An inclusive scan into a new buffer.
    pub fn new(op: Op) -> Self {
        Self {
            op,
            ..Self::default()
        }
    }

    /// Sets whether an element's result leaves that element out.
    pub fn exclusive(self, exclusive: bool) -> Self {
        Self { exclusive, ..self }
    }

    /// Sets the buffer to write.
    pub fn out(self, out: impl Into<Option<&'a Buffer>>) -> Self {
        Self {
            out: out.into(),
            ..self
        }
    }
}

/// Which elements [`Algorithms::compact`] keeps.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Keep<'a> {
    /// Those for which this WGSL expression of the element `v` and its index `i` is true.
    Where(&'a str),
    /// Those whose flag is not zero.
    Flags(&'a Buffer),
}

/// The options of [`Algorithms::sort`].
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Sort<'a> {
    /// One for each key, to be moved with it.
    pub values: Option<&'a Buffer>,
    /// Whether the largest comes first.
    pub descending: bool,
}

impl<'a> Sort<'a> {
    /// Sets the values that move with the keys.
    pub fn values(self, values: impl Into<Option<&'a Buffer>>) -> Self {
        Self {
            values: values.into(),
            ..self
        }
    }

    /// Sets whether the largest comes first.
    pub fn descending(self, descending: bool) -> Self {
        Self { descending, ..self }
    }
}

/// Each call queues its work in call order and returns. An input with a live count is taken up to
/// that count, which stays on the GPU. Clones share their programs and their scratch memory.
#[derive(Clone)]
pub struct Algorithms {
    client: Client,
    wanted_path: AlgorithmPath,
    kept: Arc<Mutex<Kept>>,
}

impl std::fmt::Debug for Algorithms {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Algorithms").finish_non_exhaustive()
    }
}

impl Algorithms {
    /// The first part of the keys of their results and scratch.
    pub const OWNER: &str = "@algorithms";

    /// Nothing is compiled or allocated until it is needed.
    pub fn new(client: &Client, path: AlgorithmPath) -> Self {
        Self {
            client: client.clone(),
            wanted_path: path,
            kept: Arc::default(),
        }
    }

    /// The path that it takes on this device.
    pub fn path(&self) -> AlgorithmPath {
        match self.shape() {
            Shape { widths: None, .. } => AlgorithmPath::Portable,
            Shape {
                is_adversarial: true,
                ..
            } => AlgorithmPath::Adversarial,
            _ => AlgorithmPath::Tuned,
        }
    }

    /// The numbers of elements that its workgroups take, for a test to try the sizes around them.
    #[doc(hidden)]
    pub fn tile_lens(&self) -> Vec<u64> {
        let Shape {
            reduce,
            scan,
            compact,
            sort: [keys, pairs],
            ..
        } = self.shape();
        let mut lens = Vec::from([reduce, scan, compact, keys, pairs].map(|tile| tile.len()));
        lens.extend([keys, pairs].map(|tile| tile.len() * shape::GROUP_TILES));
        lens.sort_unstable();
        lens.dedup();
        lens
    }

    /// Combines all elements into one, which is `op`'s identity if there are none. It goes in a new
    /// buffer, or in the first element of `out`, which is then all of `out` that is live.
    pub fn reduce(&self, input: &Buffer, op: Op, out: Option<&Buffer>) -> Result<Buffer, AbiError> {
        let terms = Terms::Values(self.scalar_of("the input", input)?, op);
        self.with_result("reduce", (input, &[input]), out, [1; 2], |queue, out| {
            queue.reduce(&terms, input, out)?;
            Ok(out.fix_count(1, || self.new_counter())?)
        })
    }

    /// Gives each element combined with all before it.
    pub fn scan(&self, input: &Buffer, options: Scan<'_>) -> Result<Buffer, AbiError> {
        let terms = Terms::Values(self.scalar_of("the input", input)?, options.op);
        self.with_result(
            "scan",
            (input, &[]),
            options.out,
            [input.len(); 2],
            |queue, out| {
                let (mut src, extent) = (input.clone(), Extent::of(input));
                if out == input {
                    // A late tile is read again by those after it.
                    src = queue.copy_of(input)?;
                }
                queue.scan(&terms, options.exclusive, (&src, &extent), out, 0)?;
                Ok(crate::run::pass_count(input, out, || self.new_counter())?)
            },
        )
    }

    /// Gives the elements that are kept, in their order, as an append output. If `out` turns out
    /// too short, that is a [failure](compute_gpu::Failure).
    pub fn compact(
        &self,
        input: &Buffer,
        keep: Keep<'_>,
        out: Option<&Buffer>,
    ) -> Result<Buffer, AbiError> {
        self.compact_with(input, keep, out, Overflow::Fail)
    }

    /// The same, saying what it means if `out` is too short. Either way `out` takes the first
    /// elements, and its count says how many were wanted.
    pub fn compact_with(
        &self,
        input: &Buffer,
        keep: Keep<'_>,
        out: Option<&Buffer>,
        overflow: Overflow,
    ) -> Result<Buffer, AbiError> {
        let scalar = self.scalar_of("the input", input)?;
        let (terms, reads) = match keep {
            Keep::Where(condition) => (Terms::Where(scalar, condition.into()), vec![input]),
            Keep::Flags(flags) => (
                Terms::Flags(self.scalar_beside("`flags`", flags, input)?),
                vec![input, flags],
            ),
        };
        self.with_result(
            "compact",
            (input, &reads),
            out,
            [0, input.len()],
            |queue, out| {
                // A wrong condition is refused before `out` is given a count.
                let carry = if queue.shape.widths.is_some() {
                    Carry::LookBack
                } else {
                    Carry::Given
                };
                queue.program(Step::Compact(terms.clone(), carry))?;
                queue.may_overflow = overflow == Overflow::Fail && out.len() < input.len();
                let counter = out.start_count(|| self.new_counter())?;
                queue.compact(&terms, &reads, out, &counter)
            },
        )
    }

    /// Sorts in place. Equal keys keep their order, also when descending. -0 is less than 0, and
    /// every NaN is greater than infinity.
    pub fn sort(&self, keys: &Buffer, options: Sort<'_>) -> Result<(), AbiError> {
        let kind = Keys {
            scalar: self.scalar_of("the keys", keys)?,
            descending: options.descending,
            has_values: options.values.is_some(),
        };
        if let Some(values) = options.values {
            self.scalar_beside("`values`", values, keys)?;
            check_apart("`values`", values, &[keys])?;
        }
        if keys.is_empty() {
            return Ok(());
        }
        self.queue("sort", |queue| queue.sort(kind, keys, options.values))
    }

    /// Frees the scratch memory that has gone unused for 120 frames. Call it once a frame.
    pub fn end_frame(&self) {
        let mut kept = self.kept.lock();
        kept.shape(&self.client, self.wanted_path);
        kept.trim(&self.client);
    }

    fn shape(&self) -> Shape {
        self.kept.lock().shape(&self.client, self.wanted_path)
    }

    /// The lock keeps one call's steps together, since all calls share the scratch.
    fn queue<T>(&self, algorithm: &'static str, work: impl FnOnce(&mut Queue<'_>) -> T) -> T {
        let kept = &mut *self.kept.lock();
        work(&mut Queue {
            client: &self.client,
            shape: &kept.shape(&self.client, self.wanted_path),
            algorithm,
            may_overflow: false,
            kept,
        })
    }

    /// Has `fill` write `out`, of at least `least` elements, or a new buffer of `len`.
    fn with_result(
        &self,
        algorithm: &'static str,
        (input, apart_from): (&Buffer, &[&Buffer]),
        out: Option<&Buffer>,
        [least, len]: [u64; 2],
        fill: impl FnOnce(&mut Queue<'_>, &Buffer) -> Result<(), AbiError>,
    ) -> Result<Buffer, AbiError> {
        let Some(out) = out else {
            let desc = BufferDesc::new(input.element().clone(), len)
                .readback()
                .recycled();
            let made = self.client.create_owned_buffer(OWNER, algorithm, desc)?;
            self.queue(algorithm, |queue| fill(queue, &made))
                .inspect_err(|_| made.destroy())?;
            return Ok(made);
        };
        let input_type = self.scalar_of("the input", input)?;
        // Whatever became of its counter, the result gets a count of its own.
        if self.scalar_of("`out`", &out.whole())? != input_type {
            return Err(unfit(
                "`out`",
                out,
                format!(
                    "holds `{}`, and the input `{}`",
                    out.element().name(),
                    input.element().name()
                ),
            ));
        }
        if out.len() < least {
            return Err(unfit(
                "`out`",
                out,
                format!("has {} elements, and the result {}", out.len(), least),
            ));
        }
        check_apart("`out`", out, apart_from)?;
        self.queue(algorithm, |queue| fill(queue, out))
            .map(|()| out.clone())
    }

    fn scalar_of(&self, what: &'static str, buffer: &Buffer) -> Result<Scalar, AbiError> {
        buffer.check_counted()?;
        let most = (self.client.device_limits().max_storage_buffer_binding_size / 4).min(MAX_LEN);
        match buffer.element().layout().shape {
            TypeShape::Scalar(scalar @ (Scalar::U32 | Scalar::I32 | Scalar::F32))
                if buffer.len() <= most =>
            {
                Ok(scalar)
            }
            TypeShape::Scalar(Scalar::U32 | Scalar::I32 | Scalar::F32) => Err(unfit(
                what,
                buffer,
                format!(
                    "has {} elements, and this device takes {most} (max_storage_buffer_binding_size)",
                    buffer.len()
                ),
            )),
            _ => Err(unfit(
                what,
                buffer,
                format!(
                    "holds `{}`; make it of u32, i32 or f32",
                    buffer.element().name()
                ),
            )),
        }
    }

    /// The same, for a buffer that has an element for each of `input`'s.
    fn scalar_beside(
        &self,
        what: &'static str,
        buffer: &Buffer,
        input: &Buffer,
    ) -> Result<Scalar, AbiError> {
        let scalar = self.scalar_of(what, buffer)?;
        if buffer.len() != input.len() {
            return Err(unfit(
                what,
                buffer,
                format!(
                    "has {} elements, and '{}' has {}",
                    buffer.len(),
                    input.label(),
                    input.len()
                ),
            ));
        }
        if buffer.live_count().is_some() && input.live_count().is_none() {
            let problem = format!(
                "has a live count, and '{}', whose count applies, has none; pass `buffer:whole()` to go without it",
                input.label()
            );
            return Err(unfit(what, buffer, problem));
        }
        Ok(scalar)
    }

    fn new_counter(&self) -> Result<Buffer, CallError> {
        (self.client).create_owned_buffer(OWNER, "count", crate::run::counter_desc())
    }
}

fn check_apart(what: &'static str, written: &Buffer, read: &[&Buffer]) -> Result<(), AbiError> {
    if read.contains(&written) {
        return Err(unfit(
            what,
            written,
            "is also what it is made from; use a second buffer".into(),
        ));
    }
    Ok(())
}

fn unfit(what: &'static str, buffer: &Buffer, problem: String) -> AbiError {
    AbiError::Unfit {
        what,
        key: buffer.label().clone(),
        problem,
    }
}
