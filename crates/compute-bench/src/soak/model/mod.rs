//! Makes random calls on a runtime, and holds it to a CPU model that performs each call at once.
//!
//! The seed alone chooses the calls. How long each compile takes, and so what is held behind it,
//! differs from run to run, and must change no result.

mod algorithms;
mod buffers;
mod checks;
mod dispatches;
mod drops;
mod edits;
mod failures;
mod files;
mod job;
mod late;
mod listing;
mod textures;

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use compute::gpu::Probe;
use compute::gpu::{Headless, KernelTuning, Limits};
use compute::{DeviceOptions, MemoryStore, Runtime};
use fastrand::Rng;

use buffers::{Contents, Words};
use checks::Read;
use drops::Holder;
use edits::{Mixer, Steady};
use failures::Failures;
use job::Clock;
use late::{Counts, Gatherer};
use listing::Listing;
use textures::{Image, Pair};

/// How many kinds of event a [tally](World::tally) can have.
#[cfg(test)]
pub(super) const EVENTS: usize = CALLS.len() + EDITS.len() + 12;

/// Frames between two looks at every status: few enough that no record retires in between.
const LOOK_EVERY: u64 = 64;

type Action = (u32, &'static str, fn(&mut World) -> Result<()>);

/// The calls, each with its weight.
const CALLS: [Action; 23] = [
    (4, "replace a buffer", World::replace_buffer),
    (1, "make a mesh", World::pass_a_mesh),
    (1, "make a sampler", World::pass_a_sampler),
    (1, "make a table", World::pass_a_table),
    (7, "write", World::write),
    (2, "clear", World::clear),
    (8, "copy", World::copy),
    (16, "read", World::read),
    (24, "dispatch", World::dispatch),
    (2, "dispatch that must fail", World::dispatch_wrongly),
    (3, "set a param", World::set_salt),
    (6, "run", World::run),
    (4, "run that appends", World::gather),
    (2, "write indirect counts", World::write_counts),
    (2, "algorithm", World::call_algorithm),
    (2, "look at a status or a state", World::look),
    (3, "change a texture", World::change_image),
    (4, "dispatch over textures", World::paint),
    (4, "dispatch over a history pair", World::paint_pair),
    (2, "copy to a texture", World::copy_to_texture),
    (5, "read a texture", World::read_image),
    (3, "change or read the job", World::touch_clock),
    (9, "frame", World::end_frame),
];

const EDITS: [Action; 6] = [
    (4, "edit by a script", World::edit_by_script),
    (3, "edit in the store", World::edit_in_store),
    (3, "edit that overtakes another", World::overtake),
    (4, "edit that changes nothing", World::edit_steady),
    (2, "release", World::release),
    (1, "check everything", World::settle),
];

/// A runtime, and beside each thing in it what the model says of that thing.
pub(super) struct World {
    seed: u64,
    rng: Rng,
    step: u64,
    frame: u64,
    /// Frames of the render side, which goes on while the model waits.
    renders: u64,
    tally: BTreeMap<&'static str, u64>,
    store: Arc<MemoryStore>,
    runtime: Runtime,
    probe: Probe,
    mixers: Vec<Mixer>,
    painter: Steady,
    clock: Clock,
    gatherers: Vec<Gatherer>,
    counts: Counts,
    buffers: Vec<Words>,
    holders: [Option<Holder>; 4],
    /// A buffer that has no handle left.
    known_by_key: Option<(String, Contents)>,
    failures: Failures,
    images: Vec<Image>,
    pair: Pair,
    /// The height of the texture that a buffer was last copied into.
    copied_rows: u32,
    listing: Listing,
    reads: Vec<Read>,
    gpu: Headless,
}

impl World {
    pub(super) fn new(seed: u64) -> Result<Self> {
        let mut limits = Limits::default();
        // Otherwise a CPU adapter would never build a tuned pipeline, nor a GPU run one this small.
        if seed.is_multiple_of(2) {
            limits.kernel_tuning = KernelTuning::Always;
        }
        let gpu = Headless::open_with(DeviceOptions::default(), limits)?;
        let store = Arc::new(MemoryStore::new());
        let runtime = Runtime::new(gpu.client().clone(), store.clone(), Default::default());
        let mut listing = Listing::default();
        let painter = textures::painter(&store, &runtime)?;
        let mut world = Self {
            seed,
            rng: Rng::with_seed(seed),
            step: 0,
            frame: 0,
            renders: 0,
            tally: BTreeMap::new(),
            probe: Probe::new(gpu.client()),
            mixers: Result::from_iter((0..3).map(|it| Mixer::new(&store, &runtime, it)))?,
            clock: Clock::new(&store, &runtime, &mut listing)?,
            gatherers: Result::from_iter(
                [false, true].map(|it| Gatherer::new(&store, &runtime, it)),
            )?,
            counts: Counts::new(&store, &runtime, &mut listing)?,
            buffers: Vec::new(),
            holders: Default::default(),
            known_by_key: None,
            failures: Failures::default(),
            images: Result::from_iter((0..2).map(|_| Image::new(&painter, &mut listing)))?,
            pair: Pair::new(&painter, &mut listing)?,
            copied_rows: 0,
            reads: Vec::new(),
            painter,
            listing,
            store,
            runtime,
            gpu,
        };
        world.buffers = Result::from_iter((0..8).map(|_| world.create_buffer()))?;
        world.settle()?;
        Ok(world)
    }

    pub(super) fn gpu(&self) -> &Headless {
        &self.gpu
    }

    /// How often each call was made, and each rare outcome met.
    pub(super) fn tally(&self) -> &BTreeMap<&'static str, u64> {
        &self.tally
    }

    /// Makes calls until this frame has ended, then lets all work finish and checks everything.
    pub(super) fn run_to(&mut self, frame: u64) -> Result<()> {
        let run = || {
            while self.frame < frame {
                self.act()?;
            }
            self.settle()
        };
        catch_unwind(AssertUnwindSafe(run))
            .unwrap_or_else(|_| Err(anyhow!("a panic")))
            .with_context(|| {
                format!(
                    "seed {}, step {}, frame {}",
                    self.seed, self.step, self.frame
                )
            })
    }

    /// Renders frames in which nothing is called.
    pub(super) fn idle(&mut self, frames: u64) -> Result<()> {
        (0..frames).try_for_each(|_| self.render())
    }

    fn act(&mut self) -> Result<()> {
        self.step += 1;
        // Storms of edits keep much work held, and the calm between them lets caches fill and expire.
        let calls_per_edit = if self.frame % 1000 < 200 { 20 } else { 1000 };
        let is_edit = self.rng.u32(..calls_per_edit) == 0;
        let actions: &[Action] = if is_edit { &EDITS } else { &CALLS };
        let mut roll = self.rng.u32(..actions.iter().map(|it| it.0).sum::<u32>());
        for &(weight, name, action) in actions {
            if roll < weight {
                self.note(name);
                return action(self).context(name);
            }
            roll -= weight;
        }
        unreachable!("the roll is below the sum of the weights")
    }

    fn note(&mut self, event: &'static str) {
        *self.tally.entry(event).or_default() += 1;
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    fn end_frame(&mut self) -> Result<()> {
        self.frame += 1;
        self.runtime.end_frame();
        self.clock.tick();
        self.render()?;
        if self.gpu.renderer().stats().blocked_commands > 0 {
            self.note("(frames that left work held)");
        }
        Ok(())
    }

    /// A frame of the render side alone, in which no edit is taken up and no job is queued.
    fn render(&mut self) -> Result<()> {
        self.gpu.frame();
        self.renders += 1;
        self.pair.swap();
        self.listing.end_frame();
        self.failures.follow(&self.probe);
        if self.renders.is_multiple_of(LOOK_EVERY) {
            self.look_at_every_status()?;
        }
        self.check_arrivals()
    }

    /// Renders at least once, so that the calls around this never share a frame by chance.
    fn render_until(&mut self, what: &str, is_done: impl Fn(&Self) -> bool) -> Result<()> {
        // A frame sleeps while it waits for a compile, so this many are minutes.
        for _ in 0..20_000 {
            self.render()?;
            if is_done(self) {
                return Ok(());
            }
        }
        bail!("{what} never finished")
    }
}
