//! The arguments of a run.

use compute_gpu::{Buffer, Value};
use smallvec::SmallVec;
use smol_str::SmolStr;

/// What to run a variant over. The arguments can be kept and run again and again.
#[derive(Clone, Debug, Default)]
pub struct RunArgs {
    pub(crate) n: u64,
    /// The buffer whose live count cuts `n` short.
    pub(crate) over: Option<Buffer>,
    pub(crate) inputs: SmallVec<[(SmolStr, Buffer); 3]>,
    pub(crate) outputs: SmallVec<[(SmolStr, Buffer); 2]>,
    pub(crate) params: Vec<(SmolStr, Value)>,
    pub(crate) keep: Vec<SmolStr>,
}

impl RunArgs {
    /// A run of `n` invocations.
    pub fn new(n: u64) -> Self {
        Self {
            n,
            ..Self::default()
        }
    }

    /// A run with an invocation for each live element of `live`, however many the GPU finds there.
    /// In the sizes of outputs, `n` is then its capacity.
    pub fn over(live: &Buffer) -> Self {
        Self {
            over: Some(live.clone()),
            ..Self::new(live.len())
        }
    }

    /// Changes the run to `n` invocations, as [`new`](Self::new) would make it.
    #[inline]
    pub fn set_n(&mut self, n: u64) -> &mut Self {
        self.n = n;
        self.over = None;
        self
    }

    /// Changes the run to go [`over`](Self::over) the live elements of `live`.
    pub fn set_over(&mut self, live: &Buffer) -> &mut Self {
        self.n = live.len();
        self.over = Some(live.clone());
        self
    }

    /// Fills a binding that has no size of its own.
    #[inline]
    pub fn input(&mut self, name: &str, buffer: &Buffer) -> &mut Self {
        self.inputs.push((name.into(), buffer.clone()));
        self
    }

    /// Reuses `buffer` for an output, with the buffer's length as the output's `capacity`.
    ///
    /// The buffer must have room for a `count`, which becomes its live count if it is longer.
    #[inline]
    pub fn output(&mut self, name: &str, buffer: &Buffer) -> &mut Self {
        self.outputs.push((name.into(), buffer.clone()));
        self
    }

    /// Gives a param a value for this run alone.
    pub fn param(&mut self, name: &str, value: impl Into<Value>) -> &mut Self {
        self.params.push((name.into(), value.into()));
        self
    }

    /// Lets a reused append output go on from its count, instead of from zero.
    pub fn keep(&mut self, name: &str) -> &mut Self {
        self.keep.push(name.into());
        self
    }
}
