//! Work whose failure only the GPU can tell: appends, and dispatches with indirect counts.

use anyhow::{Context, Result};
use compute::abi::{RunArgs, Variant};
use compute::{Buffer, BufferOptions, Dispatch, MemoryStore, Runtime, Usage, Workgroups};

use super::World;
use super::buffers::Words;
use super::edits::Steady;
use super::failures::{Marks, Target};
use super::listing::{Lease, Listing};

/// The capacity of a new output.
const CAPACITY: usize = 6;

/// The counts in x that `plan.wgsl` chooses from.
const CHOICES: [u32; 4] = [0, 1, 1, TOO_MANY];
pub(super) const TOO_MANY: u32 = u32::MAX;

/// A shader that appends.
pub(super) struct Gatherer {
    pub(super) steady: Steady,
    variant: Variant,
    means_to_drop: bool,
}

/// A buffer of indirect counts, and the shader that writes it.
pub(super) struct Counts {
    pub(super) planner: Steady,
    buffer: Buffer,
    _lease: Lease,
    across: u32,
    marks: Marks,
}

impl Gatherer {
    pub(super) fn new(store: &MemoryStore, runtime: &Runtime, means_to_drop: bool) -> Result<Self> {
        let (name, overflow) = match means_to_drop {
            true => ("gather_some", ", overflow: drop"),
            false => ("gather_all", ""),
        };
        let yaml = format!(
            "determinism: float_order\n\
             bindings:\n\
             - {{ name: src, element: u32, access: read }}\n\
             - {{ name: kept, element: u32, capacity: {CAPACITY}, append: true{overflow} }}"
        );
        let wgsl = include_str!("../shaders/gather.wgsl");
        let steady = Steady::new(store, runtime, name, &yaml, wgsl)?;
        Ok(Self {
            variant: steady.shader.kernel()?.variant([])?,
            steady,
            means_to_drop,
        })
    }
}

impl Counts {
    pub(super) fn new(
        store: &MemoryStore,
        runtime: &Runtime,
        listing: &mut Listing,
    ) -> Result<Self> {
        let yaml = "bindings:\n\
                    - { name: src, element: u32, access: read }\n\
                    - { name: counts, element: u32 }\n\
                    params: [{ name: turn, type: int }]";
        let wgsl = include_str!("../shaders/plan.wgsl");
        let planner = Steady::new(store, runtime, "plan", yaml, wgsl)?;
        let options = BufferOptions::new("u32", 3).usage(Usage::INDIRECT);
        let buffer = planner.shader.create_buffer("counts", options)?;
        Ok(Self {
            _lease: listing.add(&planner.shader, "counts", buffer.label(), 12)?,
            planner,
            buffer,
            across: 0,
            marks: Marks::default(),
        })
    }
}

impl World {
    /// Appends to a new output, a reused one, or one that goes on from its count.
    pub(super) fn gather(&mut self) -> Result<()> {
        let (index, (from, to)) = (self.rng.usize(..self.gatherers.len()), self.two_slots());
        let (reuses, keeps) = [(false, false), (true, false), (true, true)][self.rng.usize(..3)];
        let mut args = RunArgs::new(1);
        args.input("src", &self.buffers[from].buffer);
        if reuses {
            args.output("kept", &self.buffers[to].buffer);
        }
        if keeps {
            args.keep("kept");
        }
        let gatherer = &mut self.gatherers[index];
        let run = gatherer.variant.run(&args)?;
        gatherer.steady.dispatches += 1;
        let (shader, means_to_drop) = (gatherer.steady.shader.clone(), gatherer.means_to_drop);
        let target = Target::new(&shader, gatherer.variant.name());
        if !reuses {
            let buffer = run.output("kept").context("a run has no output")?.clone();
            let made = Words::zeros(&mut self.listing, &shader, "kept", buffer, CAPACITY)?;
            self.put(to, made)?;
        }
        self.listing
            .add_counter(&self.buffers[to].buffer, Some((&shader, "kept")))?;

        let source = self.buffers[from].contents.clone();
        let mut appended = vec![source.live().len() as u32];
        appended.extend(source.live().iter().filter(|&word| word % 4 == 1));
        let output = &mut self.buffers[to].contents;
        if !keeps {
            output.wanted = None;
            output.marks = Marks::default();
        }
        output.marks.add(&source.marks);
        let has_overflowed = output.append(output.wanted.unwrap_or(0), &appended);
        if has_overflowed && means_to_drop {
            self.note("(appends dropped on purpose)");
        } else if has_overflowed {
            self.note("(appends past a capacity)");
            let mark = self.fail(target, None);
            self.buffers[to].contents.marks.add(&mark);
        }
        Ok(())
    }

    /// Writes the indirect counts from the host, or by a dispatch that reads a buffer.
    pub(super) fn write_counts(&mut self) -> Result<()> {
        let (slot, turn) = (self.any_slot(), self.rng.usize(..CHOICES.len()));
        if self.one_in(3) {
            self.counts.across = CHOICES[turn];
            self.counts.marks = Marks::default();
            return Ok(self.counts.buffer.write_u32(&[CHOICES[turn], 1, 1], 0)?);
        }
        let call = Dispatch::new(1).bind(self.bind(slot));
        let (counts, source) = (&mut self.counts, &self.buffers[slot].contents);
        let call = call.bind(&counts.buffer).param("turn", turn as i32);
        counts.planner.shader.dispatch(&call)?;
        counts.planner.dispatches += 1;
        counts.across = CHOICES[(source.live_word(0) as usize + turn) % CHOICES.len()];
        counts.marks.add(&source.marks);
        Ok(())
    }

    /// Workgroups for a dispatch, how many that is, and the marks that come with them.
    pub(super) fn any_workgroups(&mut self) -> (Workgroups, u32, Marks) {
        if !self.one_in(5) {
            return (1.into(), 1, Marks::default());
        }
        let indirect = Workgroups::Indirect {
            buffer: (&self.counts.buffer).into(),
            offset: 0,
        };
        (indirect, self.counts.across, self.counts.marks.clone())
    }
}
