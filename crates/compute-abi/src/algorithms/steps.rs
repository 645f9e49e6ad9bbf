//! The steps that a reduction, a scan, a compaction or a histogram comes to.

use compute_gpu::{Buffer, CallError};

use super::bins::{Bins, LOCAL_BINS};
use super::element::Whole;
use super::queue::{Extent, Queue, StepArgs};
use super::step::{Carry, Step, Terms, Tiling, Values};
use crate::AbiError;
use crate::run::pass_count;

/// Enough workgroups to fill any GPU, and few enough for one more to fold their results at once.
const MOST_PARTIALS: u64 = 8192;

/// Enough workgroups to fill any GPU. Each adds its own bins to the histogram's, so more would cost.
const MOST_TALLIES: u64 = 2048;

impl Queue<'_> {
    pub(super) fn reduce(
        &mut self,
        terms: &Terms,
        src: &Buffer,
        dst: &Buffer,
    ) -> Result<(), AbiError> {
        let (extent, tiles) = (Extent::of(src), self.shape.reduce.count(src.len()));
        if tiles == 1 {
            return self.fold(terms, Tiling::Reduce, 1, &extent, src, dst);
        }
        let each = tiles.div_ceil(MOST_PARTIALS);
        let groups = Extent::whole(tiles.div_ceil(each));
        let partials = self.scratch("totals 0", groups.len * terms.stride())?;
        self.fold(terms, Tiling::Reduce, each, &extent, src, &partials)?;
        let tiles = self.shape.reduce.count(groups.len);
        let of_totals = &terms.of_totals();
        self.fold(of_totals, Tiling::Reduce, tiles, &groups, &partials, dst)
    }

    /// Queues a scan, and gives `dst` as many live elements as `input` has.
    pub(super) fn scan(
        &mut self,
        terms: &Terms,
        is_exclusive: bool,
        input: &Buffer,
        dst: &Buffer,
        new_counter: impl Fn() -> Result<Buffer, CallError>,
    ) -> Result<(), AbiError> {
        let extent = &Extent::of(input);
        let step = Step::Scan(terms.clone(), self.carry_for(terms, extent));
        // A call with no room for its program is refused before `dst` is given a count.
        self.program(step.clone())?;
        let mut src = input.clone();
        if dst == input {
            // A tile may be read again by those after it.
            src = self.scratch("copy", input.bytes() / 4)?;
            let copy = Step::Copy(Whole::of(input.element()));
            self.by_pieces(copy, extent, &[input], &[&src])?;
        }
        // The step stores the count itself, since a copy would end the compute pass.
        let stores_count = extent.live.is_some() && extent.live != dst.live_count();
        let counter = if stores_count {
            dst.start_count(&new_counter)?
        } else {
            self.no_counter()?
        };
        let args = StepArgs {
            extent,
            groups: 0,
            reads: &[&src],
            writes: &[dst, &counter],
            params: &[
                ("is_exclusive", is_exclusive.into()),
                ("counts", stores_count.into()),
                // A count past the input's capacity must not make more of a longer result live.
                ("clamps", (dst.len() > input.len()).into()),
            ],
        };
        self.by_tiles(step, terms, 0, &args)?;
        if stores_count {
            dst.note_count_of(input);
        } else {
            pass_count(input, dst, new_counter)?;
        }
        Ok(())
    }

    /// Queues an exclusive scan of `len` totals. `depth` counts the scans that this one serves,
    /// whose scratch is in use.
    pub(super) fn scan_totals(
        &mut self,
        terms: &Terms,
        len: u64,
        src: &Buffer,
        dst: &Buffer,
        depth: u32,
    ) -> Result<(), AbiError> {
        let extent = &Extent::whole(len);
        let args = StepArgs {
            extent,
            groups: 0,
            reads: &[src],
            writes: &[dst, &self.no_counter()?],
            params: &[("is_exclusive", 1), ("counts", 0), ("clamps", 0)],
        };
        let step = Step::Scan(terms.clone(), self.carry_for(terms, extent));
        self.by_tiles(step, terms, depth, &args)
    }

    /// Queues a compaction. `tested` is what `terms` reads: the elements, or their flags.
    pub(super) fn compact(
        &mut self,
        terms: &Terms,
        tested: &Buffer,
        elements: &Buffer,
        dst: &Buffer,
        new_counter: impl FnOnce() -> Result<Buffer, CallError>,
    ) -> Result<(), AbiError> {
        let whole = Whole::of(elements.element());
        let extent = &Extent::of(elements);
        let step = Step::Compact(terms.clone(), self.carry_for(terms, extent), whole);
        // A call with no room for its program is refused before `dst` is given a count.
        self.program(step.clone())?;
        let counter = dst.start_count(new_counter)?;
        let args = StepArgs {
            extent,
            groups: 0,
            reads: &[tested, elements],
            writes: &[dst, &counter],
            params: &[("capacity", dst.len().min(elements.len()))],
        };
        self.by_tiles(step, terms, 0, &args)
    }

    pub(super) fn histogram(
        &mut self,
        values: Values,
        bins: Bins,
        src: &Buffer,
        dst: &Buffer,
    ) -> Result<(), AbiError> {
        let step = Step::Histogram {
            values,
            is_local: bins.count <= LOCAL_BINS,
        };
        let tiles = step.tile(self.shape).count(src.len());
        let each = tiles.div_ceil(MOST_TALLIES);
        let groups = tiles.div_ceil(each);
        // A call with no room for its program is refused before `dst` is cleared.
        self.program(step.clone())?;
        let args = StepArgs {
            extent: &Extent::of(src),
            groups,
            reads: &[src, &self.edges(bins)?],
            writes: &[dst],
            params: &[("groups", groups), ("tiles", each)],
        };
        self.clear(dst, bins.count.into())?;
        self.launch(step, &args)
    }

    /// Zeroes the first `len` words. As a run's output, the whole buffer is sound again.
    fn clear(&mut self, buffer: &Buffer, len: u64) -> Result<(), AbiError> {
        let launch = StepArgs {
            extent: &Extent::whole(len),
            groups: Step::Clear.tile(self.shape).count(len),
            reads: &[],
            writes: &[buffer],
            params: &[],
        };
        self.launch(Step::Clear, &launch)
    }

    /// Folds each `each` tiles into one element of `dst`.
    fn fold(
        &mut self,
        terms: &Terms,
        tiling: Tiling,
        each: u64,
        extent: &Extent,
        src: &Buffer,
        dst: &Buffer,
    ) -> Result<(), AbiError> {
        let step = Step::Reduce(terms.clone(), tiling);
        let groups = step.tile(self.shape).count(extent.len).div_ceil(each);
        let args = StepArgs {
            extent,
            groups: groups * terms.lanes(),
            reads: &[src],
            writes: &[dst],
            params: &[("groups", groups), ("tiles", each)],
        };
        self.launch(step, &args)
    }

    /// Runs a step that has an invocation for each piece of each element.
    pub(super) fn by_pieces(
        &mut self,
        step: Step,
        extent: &Extent,
        reads: &[&Buffer],
        writes: &[&Buffer],
    ) -> Result<(), AbiError> {
        let pieces = u64::from(step.whole().map_or(1, Whole::pieces));
        let args = StepArgs {
            extent,
            groups: step.tile(self.shape).count(extent.len * pieces),
            reads,
            writes,
            params: &[],
        };
        self.launch(step, &args)
    }

    /// The order in which tiles look back varies, and a sum of floats would vary with it.
    fn carry_for(&self, terms: &Terms, extent: &Extent) -> Carry {
        if extent.len <= self.shape.most_refolded() {
            Carry::Refold
        } else if self.shape.widths.is_some() && !terms.adds_floats() {
            Carry::LookBack
        } else {
            Carry::Given
        }
    }

    /// Runs a scan or a compaction, with whatever tells each tile the sum of the earlier tiles.
    fn by_tiles(
        &mut self,
        step: Step,
        terms: &Terms,
        depth: u32,
        launch: &StepArgs<'_>,
    ) -> Result<(), AbiError> {
        let tiles = step.tile(self.shape).count(launch.extent.len);
        let groups = tiles * terms.lanes();
        let launch = StepArgs { groups, ..*launch };
        match self.carry_for(terms, launch.extent) {
            Carry::Refold => self.launch(step, &launch),
            Carry::LookBack => {
                let posts = self.scratch("posts", 2 * groups)?;
                self.clear(&posts, 2 * groups)?;
                let writes = &[&[&posts], launch.writes].concat();
                self.launch(step, &StepArgs { writes, ..launch })
            }
            Carry::Given => {
                let totals = self.scratch(&format!("totals {depth}"), tiles * terms.stride())?;
                let carries = self.scratch(&format!("carries {depth}"), tiles * terms.stride())?;
                self.fold(
                    terms,
                    Tiling::Scan,
                    1,
                    launch.extent,
                    launch.reads[0],
                    &totals,
                )?;
                self.scan_totals(&terms.of_totals(), tiles, &totals, &carries, depth + 1)?;
                let reads = &[launch.reads, &[&carries]].concat();
                self.launch(step, &StepArgs { reads, ..launch })
            }
        }
    }
}
