//! Compares what the runtime gives with what the model expects: reads, states, totals and the inventory.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use compute::gpu::ReadbackError;
use compute::{ProgramState, Readback, ShaderRef};

use super::World;

/// A read on its way.
pub(super) struct Read {
    step: u64,
    readback: Readback,
    /// `None` for the output of a failed run.
    expected: Option<Vec<u32>>,
}

/// What a shader's status must add up to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Totals {
    dispatches: u64,
    failures: u64,
}

impl Totals {
    pub(super) fn add(&mut self, runs: bool) {
        self.dispatches += 1;
        self.failures += u64::from(!runs);
    }
}

/// What the inventory must list of the resources that were asked for.
#[derive(Default)]
pub(super) struct Listing {
    serials: BTreeMap<String, u64>,
    bytes_by_key: BTreeMap<String, u64>,
}

impl Listing {
    /// Notes a new resource, and checks the `key` that it was given.
    pub(super) fn add(
        &mut self,
        owner: &ShaderRef,
        name: &str,
        key: &str,
        bytes: u64,
    ) -> Result<()> {
        let line = format!("{}::{name}", owner.guid());
        let serial = self.serials.entry(line.clone()).or_default();
        *serial += 1;
        let expected = format!("{line}#{serial}");
        ensure!(key == expected, "the key is {key}, not {expected}");
        self.bytes_by_key.insert(expected, bytes);
        Ok(())
    }

    pub(super) fn remove(&mut self, key: &str) {
        self.bytes_by_key.remove(key);
    }
}

impl World {
    pub(super) fn expect(&mut self, readback: Readback, expected: Option<Vec<u32>>) {
        self.reads.push(Read {
            step: self.step,
            readback,
            expected,
        });
    }

    pub(super) fn check_arrivals(&mut self) -> Result<()> {
        for read in std::mem::take(&mut self.reads) {
            let found = match read.readback.take() {
                Ok(None) => {
                    self.reads.push(read);
                    continue;
                }
                Ok(Some(data)) => Some(data.to_vec::<u32>()),
                Err(ReadbackError::Spoiled(_)) => None,
                Err(error) => bail!("the read of step {} failed: {error}", read.step),
            };
            let Read { step, expected, .. } = read;
            ensure!(
                found == expected,
                "the read of step {step} gave {found:?}, not {expected:?}"
            );
        }
        Ok(())
    }

    /// Waits for one shader's compile and dispatches, while the work of others may stay held.
    pub(super) fn catch_up(
        &mut self,
        shader: &ShaderRef,
        totals: Totals,
        state: &str,
    ) -> Result<()> {
        let name = shader.identity();
        let counted = |world: &Self| {
            let summary = world.probe.summary(name);
            Totals {
                dispatches: summary.dispatches,
                failures: summary.failures,
            }
        };
        self.render_until(&format!("the work of {name}"), |world| {
            let is_pending = matches!(shader.state(), ProgramState::Pending);
            !is_pending && counted(world).dispatches >= totals.dispatches || world.gpu.is_drained()
        })?;
        let (found, expected) = ((counted(self), shader.state().as_str()), (totals, state));
        ensure!(found == expected, "{name} has {found:?}, not {expected:?}");
        Ok(())
    }

    /// Reads everything back, lets all work finish, and checks all that there is to check.
    pub(super) fn settle(&mut self) -> Result<()> {
        for slot in 0..self.buffers.len() {
            self.read_whole(slot)?;
        }
        self.read_clock()?;
        self.render_until("the queue", |world| world.gpu.is_drained())?;
        ensure!(self.reads.is_empty(), "a read never arrived");

        for index in 0..self.mixers.len() {
            self.catch_up_mixer(index)?;
        }
        for steady in [self.painter.clone(), self.clock.ticker.clone()] {
            self.catch_up(&steady.shader, steady.totals, steady.state)?;
        }
        let found = self.gpu.renderer().stats().variants;
        let expected = self.mixers.iter().flat_map(|it| it.variants()).count();
        ensure!(
            found == expected,
            "{found} variants are known, not {expected}"
        );
        self.check_inventory()
    }

    fn check_inventory(&self) -> Result<()> {
        let client = self.gpu.client();
        let inventory = client.inventory();
        let (own, asked): (Vec<_>, Vec<_>) =
            (inventory.resources()).partition(|row| row.owner.name.starts_with("__"));
        let found = BTreeMap::from_iter(asked.iter().map(|row| (row.key.to_string(), row.bytes)));
        let expected = &self.listing.bytes_by_key;
        ensure!(
            found == *expected,
            "the inventory has {found:?}, not {expected:?}"
        );

        let found = Vec::from_iter(own.iter().map(|row| &row.key));
        // The job's shader has params, and the painter has none.
        let expected = 1 + self.mixers.iter().map(|it| it.own_rows()).sum::<usize>();
        ensure!(
            found.len() == expected,
            "the runtime's own rows are {found:?}, not {expected}"
        );

        let bytes: u64 = inventory.resources().map(|row| row.bytes).sum();
        let sums = [inventory.totals().bytes, client.gpu_memory().compute];
        ensure!(
            sums == [bytes; 2],
            "rows of {bytes} bytes add up to {sums:?}"
        );
        Ok(())
    }
}
