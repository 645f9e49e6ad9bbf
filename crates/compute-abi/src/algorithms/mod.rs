//! Reduce, scan, compact and sort, over buffers of `u32`, `i32` or `f32`.

mod queue;
mod shape;
mod steps;
mod text;

use std::ops::RangeInclusive;
use std::sync::Arc;

use compute_gpu::{Buffer, BufferDesc, CallError, Client};
use compute_schema::{Overflow, Scalar};
use compute_wgsl::Shape as TypeShape;
use parking_lot::Mutex;

use crate::AbiError;
use queue::{Cache, Extent, OWNER, Queue};
pub use shape::AlgorithmPath;
use shape::Shape;
use text::{Carry, Keys, Step, Terms};

/// The longest input. The kernels count elements in 31 bits, with room for a last tile.
const MAX_LEN: u64 = 1 << 30;

/// How elements are combined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Op {
    /// The sum. Integers wrap. Floats give the same bits on every run on one device.
    #[default]
    Add,
    /// The least element. NaNs are passed over, and -0 is less than 0.
    Min,
    /// The greatest element. NaNs are passed over, and 0 is greater than -0.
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
    /// A buffer to write instead of a new one, which may be the input.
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
    /// The elements for which this WGSL expression of the element `v` and its index `i` is true.
    Where(&'a str),
    /// The elements whose flag is not zero.
    Flags(&'a Buffer),
}

/// The options of [`Algorithms::sort`].
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Sort<'a> {
    /// A value for each key, which moves with that key.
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

/// Reduce, scan, compact and sort, over buffers of `u32`, `i32` or `f32`.
///
/// Each call queues its work in call order and returns. An input with a live count is taken up to
/// that count, which stays on the GPU. Clones share their programs and their scratch memory.
#[derive(Clone)]
pub struct Algorithms {
    client: Client,
    wanted_path: AlgorithmPath,
    cache: Arc<Mutex<Cache>>,
}

impl std::fmt::Debug for Algorithms {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Algorithms").finish_non_exhaustive()
    }
}

impl Algorithms {
    /// The first part of the keys of the algorithms' results and scratch.
    pub const OWNER: &str = "@algorithms";

    /// Makes the algorithms for a client. Nothing is compiled or allocated until it is needed.
    pub fn new(client: &Client, path: AlgorithmPath) -> Self {
        Self {
            client: client.clone(),
            wanted_path: path,
            cache: Arc::default(),
        }
    }

    /// The path that the algorithms take on this device.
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

    /// How many elements each kernel's workgroups take on this device: the sizes worth testing around.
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
    ///
    /// # Errors
    ///
    /// A buffer is gone, too long or of another type, or `out` is empty or is the input.
    pub fn reduce(&self, input: &Buffer, op: Op, out: Option<&Buffer>) -> Result<Buffer, AbiError> {
        let terms = Terms::Values(self.scalar_of("the input", input)?, op);
        self.with_result("reduce", input, &[input], out, 1..=1, |queue, out| {
            queue.reduce(&terms, input, out)?;
            Ok(out.fix_count(1, || self.new_counter())?)
        })
    }

    /// Gives each element combined with all the earlier ones.
    ///
    /// # Errors
    ///
    /// A buffer is gone, too long or of another type, or `out` is shorter than the input.
    pub fn scan(&self, input: &Buffer, options: Scan<'_>) -> Result<Buffer, AbiError> {
        let terms = Terms::Values(self.scalar_of("the input", input)?, options.op);
        let len = input.len();
        self.with_result("scan", input, &[], options.out, len..=len, |queue, out| {
            let (mut src, extent) = (input.clone(), Extent::of(input));
            if out == input {
                // A late tile is read again by those after it.
                src = queue.copy_of(input)?;
            }
            queue.scan(&terms, options.exclusive, &src, &extent, out, 0)?;
            Ok(crate::run::pass_count(input, out, || self.new_counter())?)
        })
    }

    /// Gives the elements that are kept, in their order, as an append output. If `out` turns out
    /// too short, that is a [failure](compute_gpu::Failure).
    ///
    /// # Errors
    ///
    /// A buffer is gone, too long or of another type, the flags do not match the input, the
    /// condition does not compile, or `out` is also read.
    pub fn compact(
        &self,
        input: &Buffer,
        keep: Keep<'_>,
        out: Option<&Buffer>,
    ) -> Result<Buffer, AbiError> {
        self.compact_with(input, keep, out, Overflow::Fail)
    }

    /// Compacts, with a choice of what it means if `out` is too short. Either way `out` takes the
    /// first elements, and its count says how many were wanted.
    ///
    /// # Errors
    ///
    /// As for [`compact`](Self::compact).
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
        let lens = 0..=input.len();
        self.with_result("compact", input, &reads, out, lens, |queue, out| {
            // A wrong condition is refused before `out` is given a count.
            let carry = queue.shape.widths.map_or(Carry::Given, |_| Carry::LookBack);
            queue.program(Step::Compact(terms.clone(), carry))?;
            queue.may_overflow = overflow == Overflow::Fail && out.len() < input.len();
            let counter = out.start_count(|| self.new_counter())?;
            queue.compact(&terms, &reads, out, &counter)
        })
    }

    /// Sorts in place. Equal keys keep their order, also when descending. -0 is less than 0, and
    /// every NaN is greater than infinity.
    ///
    /// # Errors
    ///
    /// A buffer is gone, too long or of another type, or the values do not match the keys.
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

    /// Frees the scratch memory that has gone unused for 120 frames. Call this once a frame.
    pub fn end_frame(&self) {
        let mut cache = self.cache.lock();
        cache.shape(&self.client, self.wanted_path);
        cache.trim(&self.client);
    }

    fn shape(&self) -> Shape {
        self.cache.lock().shape(&self.client, self.wanted_path)
    }

    /// The lock keeps one call's steps together, since all calls share the scratch.
    fn queue<T>(&self, algorithm: &'static str, work: impl FnOnce(&mut Queue<'_>) -> T) -> T {
        let cache = &mut *self.cache.lock();
        work(&mut Queue {
            client: &self.client,
            shape: &cache.shape(&self.client, self.wanted_path),
            algorithm,
            may_overflow: false,
            cache,
        })
    }

    /// Has `fill` write `out` or else a new buffer. `lens` are the lengths that the result may have.
    fn with_result(
        &self,
        algorithm: &'static str,
        input: &Buffer,
        apart_from: &[&Buffer],
        out: Option<&Buffer>,
        lens: RangeInclusive<u64>,
        fill: impl FnOnce(&mut Queue<'_>, &Buffer) -> Result<(), AbiError>,
    ) -> Result<Buffer, AbiError> {
        let (least, most) = lens.into_inner();
        let Some(out) = out else {
            let desc = BufferDesc::new(input.element().clone(), most);
            let desc = desc.readback().recycled();
            let made = self.client.create_owned_buffer(OWNER, algorithm, desc)?;
            self.queue(algorithm, |queue| fill(queue, &made))
                .inspect_err(|_| made.destroy())?;
            return Ok(made);
        };
        let input_type = self.scalar_of("the input", input)?;
        // Whatever became of its counter, the result gets a count of its own.
        if self.scalar_of("`out`", &out.whole())? != input_type {
            let [holds, wanted] = [out, input].map(|buffer| buffer.element().name());
            let problem = format!("holds `{holds}`, and the input `{wanted}`");
            return Err(unfit("`out`", out, problem));
        }
        if out.len() < least {
            let problem = format!("has {} elements, and the result {least}", out.len());
            return Err(unfit("`out`", out, problem));
        }
        check_apart("`out`", out, apart_from)?;
        self.queue(algorithm, |queue| fill(queue, out))?;
        Ok(out.clone())
    }

    fn scalar_of(&self, what: &'static str, buffer: &Buffer) -> Result<Scalar, AbiError> {
        buffer.check_counted()?;
        let most = (self.client.device_limits().max_storage_buffer_binding_size / 4).min(MAX_LEN);
        let (element, len) = (buffer.element(), buffer.len());
        let problem = match element.layout().shape {
            TypeShape::Scalar(scalar @ (Scalar::U32 | Scalar::I32 | Scalar::F32)) => {
                if len <= most {
                    return Ok(scalar);
                }
                format!(
                    "has {len} elements, and this device takes {most} (max_storage_buffer_binding_size)"
                )
            }
            _ => format!("holds `{}`; make it of u32, i32 or f32", element.name()),
        };
        Err(unfit(what, buffer, problem))
    }

    /// The scalar of a buffer that must have an element for each of `input`'s.
    fn scalar_beside(
        &self,
        what: &'static str,
        buffer: &Buffer,
        input: &Buffer,
    ) -> Result<Scalar, AbiError> {
        let scalar = self.scalar_of(what, buffer)?;
        let (len, key, wanted) = (buffer.len(), input.label(), input.len());
        if len != wanted {
            let problem = format!("has {len} elements, and '{key}' has {wanted}");
            return Err(unfit(what, buffer, problem));
        }
        if buffer.live_count().is_some() && input.live_count().is_none() {
            let problem = format!(
                "has a live count, and '{key}', whose count applies, has none; pass `buffer:whole()` to go without it"
            );
            return Err(unfit(what, buffer, problem));
        }
        Ok(scalar)
    }

    fn new_counter(&self) -> Result<Buffer, CallError> {
        let desc = crate::run::counter_desc();
        self.client.create_owned_buffer(OWNER, "count", desc)
    }
}

fn check_apart(what: &'static str, written: &Buffer, read: &[&Buffer]) -> Result<(), AbiError> {
    if read.contains(&written) {
        let problem = "is also what it is made from; use a second buffer";
        return Err(unfit(what, written, problem.into()));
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
