//! Compares what the runtime gives with what the model expects: reads, states and totals.

use anyhow::{Context, Result, bail, ensure};
use compute::gpu::ReadbackError;
use compute::{ProgramState, Readback, ShaderRef};

use super::World;
use super::failures::Marks;

/// A read on its way.
pub(super) struct Read {
    step: u64,
    readback: Readback,
    /// The words to expect. `None` for the output of a failed run.
    expected: Option<Vec<u32>>,
    marks: Marks,
}

impl World {
    pub(super) fn expect(
        &mut self,
        readback: Readback,
        expected: impl Into<Option<Vec<u32>>>,
        marks: Marks,
    ) {
        self.reads.push(Read {
            step: self.step,
            readback,
            expected: expected.into(),
            marks,
        });
    }

    pub(super) fn check_arrivals(&mut self) -> Result<()> {
        for read in std::mem::take(&mut self.reads) {
            let has_arrived = self.drain(&read);
            if !has_arrived.with_context(|| format!("the read of step {}", read.step))? {
                self.reads.push(read);
            }
        }
        Ok(())
    }

    /// Checks a read, and says whether it has arrived. Each unseen failure may cost it one error.
    fn drain(&mut self, read: &Read) -> Result<bool> {
        for _ in 0..=read.marks.len() {
            let found = match read.readback.take() {
                Ok(None) => return Ok(false),
                Ok(Some(data)) => {
                    read.marks.allow_data()?;
                    Some(data.to_vec::<u32>())
                }
                Err(ReadbackError::Marked { failure, .. }) => {
                    if read.marks.must_raise() {
                        self.note("(reads that had to raise)");
                    }
                    self.failures.allow_error(&read.marks, &failure)?;
                    continue;
                }
                Err(ReadbackError::Unfilled(_)) => {
                    self.failures.see_all(&read.marks);
                    None
                }
                Err(error) => bail!("it failed: {error}"),
            };
            let expected = &read.expected;
            ensure!(found == *expected, "it gave {found:?}, not {expected:?}");
            return Ok(true);
        }
        bail!("it goes on raising for {:?}", read.marks)
    }

    /// Waits for one shader's compile and dispatches, while the work of others may stay held.
    pub(super) fn catch_up(
        &mut self,
        shader: &ShaderRef,
        dispatches: u64,
        state: &str,
    ) -> Result<()> {
        let name = shader.identity();
        let totals = (dispatches, self.failures.total(name));
        let counted = |world: &Self| {
            let summary = world.probe.summary(name);
            (summary.dispatches, summary.failures)
        };
        self.render_until(&format!("the work of {name}"), |world| {
            let is_pending = matches!(shader.peek_state(), ProgramState::Pending);
            !is_pending && counted(world) >= totals || world.gpu.is_drained()
        })?;
        let found = (counted(self), shader.peek_state().as_str());
        let expected = (totals, state);
        ensure!(
            found == expected,
            "the dispatches, failures and state of {name} are {found:?}, not {expected:?}"
        );
        Ok(())
    }

    /// Reads everything back, lets all work finish, and checks all that there is to check.
    pub(super) fn settle(&mut self) -> Result<()> {
        self.end_frame()?;
        self.render_until("the queue", |world| world.gpu.is_drained())?;
        self.check_unseen()?;
        for slot in 0..self.buffers.len() {
            self.read_whole(slot)?;
        }
        self.read_clock()?;
        self.render_until("the queue", |world| world.gpu.is_drained())?;
        ensure!(self.reads.is_empty(), "a read never arrived");

        for index in 0..self.mixers.len() {
            self.catch_up_mixer(index)?;
        }
        for steady in Vec::from_iter(self.steadies().cloned()) {
            self.catch_up(&steady.shader, steady.dispatches, steady.state)?;
        }
        let programs = self.probe.programs();
        let steps = programs.iter().filter(|it| it.variant.is_some());
        let steps = steps.filter(|it| it.identity.starts_with("@builtin::algorithms."));
        let found = self.gpu.renderer().stats().variants - steps.count();
        let of_mixers = self.mixers.iter().flat_map(|it| it.variants()).count();
        let expected = of_mixers + self.gatherers.len();
        ensure!(
            found == expected,
            "{found} variants are known, not {expected}"
        );
        self.check_inventory()
    }
}
