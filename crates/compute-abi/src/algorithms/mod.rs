//! Reduce, scan, compact, sort and histogram, over buffers of scalars, vectors and structs.

mod bins;
mod cache;
mod element;
mod expression;
mod mistakes;
mod operands;
mod options;
mod queue;
mod shape;
mod sorts;
mod step;
mod steps;
mod text;

use std::ops::RangeInclusive;
use std::sync::Arc;

use compute_gpu::{Buffer, BufferDesc, CallError, Client, ElementType};
use compute_schema::Overflow;
use parking_lot::Mutex;

use crate::AbiError;
use bins::Bins;
use cache::Cache;
use element::{Numeric, words_of};
use expression::{Checked, Formula, Need};
use operands::{check_apart, check_beside, check_usable, most_elements, numbers_of, unfit};
pub use options::{Expression, Histogram, Keep, Op, Param, Reduce, Scan, Sort};
use queue::{OWNER, Queue};
pub use shape::AlgorithmPath;
use shape::Shape;
use step::{Source, Terms, Values};

/// Reduce, scan, compact, sort and histogram, over buffers of scalars, vectors and structs.
///
/// Each call queues its work in call order and returns. An input with a live count is taken up to
/// that count, which stays on the GPU. Clones share their programs and their scratch memory.
#[derive(Clone)]
pub struct Algorithms {
    client: Client,
    wanted_path: AlgorithmPath,
    cache: Arc<Mutex<Cache>>,
}

/// One call of an algorithm that gives a buffer.
struct Call<'a> {
    algorithm: &'static str,
    /// The expression whose params the steps get.
    expression: Option<Expression<'a>>,
    /// The buffers that cannot be the result.
    apart_from: &'a [&'a Buffer],
    out: Option<&'a Buffer>,
    /// The result's type.
    element: &'a ElementType,
    /// The lengths that the result may have.
    lens: RangeInclusive<u64>,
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

    /// The lengths worth testing around on this device, in rising order: those that fill a
    /// workgroup's tile, and those past which an algorithm takes other steps.
    pub fn tile_lens(&self) -> Vec<u64> {
        self.shape().edges()
    }

    /// Combines all elements into one, which is `op`'s identity if there are none. It goes in a new
    /// buffer, or in the first element of `out`, which is then all of `out` that is live.
    ///
    /// # Errors
    ///
    /// A buffer is gone, too long or of another type, `of` does not compile or gives another type,
    /// or `out` is empty or is the input.
    pub fn reduce<'a>(
        &self,
        input: &Buffer,
        options: impl Into<Reduce<'a>>,
        out: Option<&Buffer>,
    ) -> Result<Buffer, AbiError> {
        let Reduce { op, of } = options.into();
        let values = self.values(input, "of", of, Need::ScalarOrVector)?;
        let call = Call {
            algorithm: "reduce",
            expression: of,
            apart_from: &[input],
            out,
            element: &values.element_for(input),
            lens: 1..=1,
        };
        self.with_result(call, |queue, out| {
            let terms = Terms::Values(values, op, words_of(out.element()));
            queue.reduce(&terms, input, out)?;
            Ok(out.fix_count(1, || self.new_counter())?)
        })
    }

    /// Gives each element combined with all the earlier ones.
    ///
    /// # Errors
    ///
    /// A buffer is gone, too long or of another type, `of` does not compile or gives another type,
    /// or `out` is shorter than the input.
    pub fn scan(&self, input: &Buffer, options: Scan<'_>) -> Result<Buffer, AbiError> {
        let values = self.values(input, "of", options.of, Need::ScalarOrVector)?;
        let (element, len) = (&values.element_for(input), input.len());
        let most = most_elements(&self.client, element);
        if len > most {
            let name = element.name();
            let problem = format!(
                "has {len} elements, and this device takes a result of {most} `{name}` (max_storage_buffer_binding_size)"
            );
            return Err(unfit("the input", input, problem));
        }
        let call = Call {
            algorithm: "scan",
            expression: options.of,
            apart_from: &[],
            out: options.out,
            element,
            lens: len..=len,
        };
        self.with_result(call, |queue, out| {
            let terms = Terms::Values(values, options.op, words_of(out.element()));
            queue.scan(&terms, options.exclusive, input, out, || self.new_counter())
        })
    }

    /// Gives the elements that are kept, in their order, as an append output. If `out` turns out
    /// too short, that is a [failure](compute_gpu::Failure).
    ///
    /// # Errors
    ///
    /// A buffer is gone, too long or of another type, the flags do not match the input, the
    /// condition does not compile or gives no `bool`, or `out` is also read.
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
        check_usable(&self.client, "the input", input)?;
        let (terms, tested, expression) = match keep {
            Keep::Where(text) => {
                return self.compact_with(input, Keep::Matching(text.into()), out, overflow);
            }
            Keep::Matching(condition) => {
                let checked = self.check(input, "where", condition)?;
                if &*checked.gives != "bool" {
                    return Err(wrong_type("where", &checked, Need::Bool));
                }
                (Terms::Where(checked), input, Some(condition))
            }
            Keep::Flags(flags) => {
                check_beside(&self.client, "`flags`", flags, input)?;
                let numbers = numbers_of("`flags`", flags, Need::Scalar, None)?;
                (Terms::Flags(numbers.scalar), flags, None)
            }
        };
        // Only a vec3 has a choice of stride, and elements move as they lie.
        if let Some(out) = out.filter(|out| out.element().is_vec3() && input.element().is_vec3())
            && let [theirs, ours] = [out, input].map(|it| it.element().stride())
            && theirs != ours
        {
            let problem = format!("has a stride of {theirs}, and the input of {ours}");
            return Err(unfit("`out`", out, problem));
        }
        let call = Call {
            algorithm: "compact",
            expression,
            apart_from: &[input, tested],
            out,
            element: input.element(),
            lens: 0..=input.len(),
        };
        self.with_result(call, |queue, out| {
            queue.may_overflow = overflow == Overflow::Fail && out.len() < input.len();
            queue.compact(&terms, tested, input, out, || self.new_counter())
        })
    }

    /// Sorts whole elements in place. Those with equal keys keep their order, also when descending.
    /// -0 is less than 0, and every NaN is greater than infinity.
    ///
    /// # Errors
    ///
    /// A buffer is gone or too long, the elements are no scalars and there is no `by`, `by` does
    /// not compile or gives no scalar, or the values do not match the elements.
    pub fn sort(&self, elements: &Buffer, options: Sort<'_>) -> Result<(), AbiError> {
        let keys = self.values(elements, "by", options.by, Need::Scalar)?;
        if let Some(values) = options.values {
            check_beside(&self.client, "`values`", values, elements)?;
            check_apart("`values`", values, &[elements])?;
        }
        if elements.is_empty() {
            return Ok(());
        }
        self.queue("sort", options.by, |queue| {
            queue.sort(keys, options.descending, elements, options.values)
        })
    }

    /// Counts the elements in each bin, as `u32`. A bin has its start and not its end, but the last
    /// has both. NaNs and values outside the range are left out.
    ///
    /// The edges between bins are exact for integers, and are rounded to `f32` for floats.
    ///
    /// # Errors
    ///
    /// A buffer is gone, too long or of another type, `of` does not compile or gives no scalar,
    /// the bins or their range are not valid, or `out` is too short or is the input.
    pub fn histogram(&self, input: &Buffer, options: Histogram<'_>) -> Result<Buffer, AbiError> {
        let values = self.values(input, "of", options.of, Need::Scalar)?;
        let bins = Bins::new(options.bins, options.range, values.numbers.scalar)?;
        let len = bins.count.into();
        let call = Call {
            algorithm: "histogram",
            expression: options.of,
            apart_from: &[input],
            out: options.out,
            element: &Numeric::U32.element(),
            lens: len..=len,
        };
        self.with_result(call, |queue, out| {
            queue.histogram(values, bins, input, out)?;
            Ok(out.fix_count(len, || self.new_counter())?)
        })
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

    /// The numbers that stand for the input's elements: an expression's, or else their own.
    fn values(
        &self,
        input: &Buffer,
        option: &'static str,
        expression: Option<Expression<'_>>,
        need: Need,
    ) -> Result<Values, AbiError> {
        check_usable(&self.client, "the input", input)?;
        let Some(expression) = expression else {
            return Ok(Values {
                numbers: numbers_of("the input", input, need, Some(option))?,
                source: Source::Words(words_of(input.element())),
            });
        };
        let checked = self.check(input, option, expression)?;
        let numbers = checked.numbers().filter(|&it| need.accepts(it));
        Ok(Values {
            numbers: numbers.ok_or_else(|| wrong_type(option, &checked, need))?,
            source: Source::Expression(checked),
        })
    }

    fn check(
        &self,
        input: &Buffer,
        option: &'static str,
        expression: Expression<'_>,
    ) -> Result<Checked, AbiError> {
        let formula = Formula::new(option, expression, input.element())?;
        let mut cache = self.cache.lock();
        let shape = cache.shape(&self.client, self.wanted_path);
        cache.checked(formula, |it| it.check(option, shape.has_f16))
    }

    /// The lock keeps one call's steps together, since all calls share the scratch.
    fn queue<T>(
        &self,
        algorithm: &'static str,
        expression: Option<Expression<'_>>,
        work: impl FnOnce(&mut Queue<'_>) -> T,
    ) -> T {
        let cache = &mut *self.cache.lock();
        work(&mut Queue {
            client: &self.client,
            shape: &cache.shape(&self.client, self.wanted_path),
            algorithm,
            given: expression.map_or(&[], |it| it.params),
            may_overflow: false,
            cache,
        })
    }

    /// Has `fill` write the call's `out`, or else a new buffer.
    fn with_result(
        &self,
        call: Call<'_>,
        fill: impl FnOnce(&mut Queue<'_>, &Buffer) -> Result<(), AbiError>,
    ) -> Result<Buffer, AbiError> {
        let (algorithm, (least, most)) = (call.algorithm, call.lens.into_inner());
        let Some(out) = call.out else {
            let desc = BufferDesc::new(call.element.clone(), most);
            let desc = desc.readback().recycled();
            let made = self.client.create_owned_buffer(OWNER, algorithm, desc)?;
            self.queue(algorithm, call.expression, |queue| fill(queue, &made))
                .inspect_err(|_| made.destroy())?;
            return Ok(made);
        };
        // Whatever became of its counter, the result gets a count of its own.
        check_usable(&self.client, "`out`", &out.whole())?;
        let (holds, wanted) = (out.element(), call.element);
        if !holds.layout().same_memory(wanted.layout()) {
            let [holds, wanted] = [holds, wanted].map(ElementType::name);
            let mut problem = format!("holds `{holds}`, and the result `{wanted}`");
            if holds == wanted {
                problem += " with other fields";
            }
            return Err(unfit("`out`", out, problem));
        }
        if out.len() < least {
            let problem = format!("has {} elements, and the result {least}", out.len());
            return Err(unfit("`out`", out, problem));
        }
        check_apart("`out`", out, call.apart_from)?;
        self.queue(algorithm, call.expression, |queue| fill(queue, out))?;
        Ok(out.clone())
    }

    fn new_counter(&self) -> Result<Buffer, CallError> {
        let desc = crate::run::counter_desc();
        self.client.create_owned_buffer(OWNER, "count", desc)
    }
}

fn wrong_type(option: &'static str, checked: &Checked, need: Need) -> AbiError {
    let (gives, needed) = (&checked.gives, need.describe());
    let problem = format!("gives `{gives}`, and must give {needed}");
    AbiError::Option { option, problem }
}
