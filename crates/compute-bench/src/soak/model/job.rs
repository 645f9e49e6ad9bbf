//! A job, which takes one step a frame, after that frame's calls, whatever else is held or edited.

use anyhow::{Context, Result};
use compute::{Buffer, BufferOptions, Dispatch, Job, MemoryStore, Phase, Runtime};

use super::World;
use super::edits::Steady;
use super::listing::Listing;

const BINDINGS: &str =
    "bindings: [{ name: clock, element: u32 }]\nparams: [{ name: salt, type: int, default: 1 }]";

/// The job and its buffer. No other shader binds that: a job that had to wait would skip steps.
pub(super) struct Clock {
    pub(super) ticker: Steady,
    job: Option<Job>,
    word: u32,
    salt: i32,
}

impl Clock {
    pub(super) fn new(
        store: &MemoryStore,
        runtime: &Runtime,
        listing: &mut Listing,
    ) -> Result<Self> {
        let wgsl = include_str!("../shaders/tick.wgsl");
        let ticker = Steady::new(store, runtime, "tick", BINDINGS, wgsl)?;
        create_buffer(&ticker, listing)?;
        Ok(Self {
            job: Some(register(runtime, &ticker)?),
            ticker,
            word: 0,
            salt: 1,
        })
    }

    fn buffer(&self) -> Result<Buffer> {
        let found = self.ticker.shader.buffer("clock");
        found.context("the job's buffer is gone")
    }

    /// The model of `tick.wgsl`.
    pub(super) fn tick(&mut self) {
        if self.job.is_some() {
            self.word = self.word.wrapping_mul(5).wrapping_add(self.salt as u32);
            self.ticker.dispatches += 1;
        }
    }
}

/// Makes the job's buffer, which only its name keeps alive.
fn create_buffer(ticker: &Steady, listing: &mut Listing) -> Result<()> {
    let buffer = ticker
        .shader
        .create_buffer("clock", BufferOptions::new("u32", 1).readback())?;
    listing.add(&ticker.shader, "clock", buffer.label(), 4)?;
    Ok(())
}

/// Registers the job over a bare name, which each frame looks up anew.
fn register(runtime: &Runtime, ticker: &Steady) -> Result<Job> {
    Ok(runtime.register_job(Phase::Main, &ticker.shader, Dispatch::new(1).bind("clock"))?)
}

impl World {
    pub(super) fn touch_clock(&mut self) -> Result<()> {
        self.read_clock()?;
        let clock = &mut self.clock;
        match self.rng.u32(..8) {
            0 => {
                clock.word = self.rng.u32(..);
                clock.buffer()?.write_u32(&[clock.word], 0)?;
            }
            1 => {
                clock.salt = self.rng.i32(..);
                clock.ticker.shader.set_param("salt", clock.salt)?;
            }
            2 => {
                create_buffer(&clock.ticker, &mut self.listing)?;
                clock.word = 0;
            }
            3 => clock.job.take().iter().for_each(Job::cancel),
            _ if clock.job.is_none() => clock.job = Some(register(&self.runtime, &clock.ticker)?),
            _ => {}
        }
        Ok(())
    }

    pub(super) fn read_clock(&mut self) -> Result<()> {
        let read = self.clock.buffer()?.read()?;
        self.expect(read, vec![self.clock.word], Default::default());
        Ok(())
    }
}
