//! The steps that each algorithm comes to.

use compute_gpu::{Buffer, CallError};

use super::bins::{Bins, LOCAL_BINS};
use super::element::Whole;
use super::queue::{Extent, Queue, StepArgs};
use super::shape::GROUP_TILES;
use super::step::{Carry, Keys, Step, Terms, Tiling, Values};
use crate::AbiError;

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

    /// Queues a scan. `depth` counts the scans that this one serves, whose scratch is in use.
    pub(super) fn scan(
        &mut self,
        terms: &Terms,
        is_exclusive: bool,
        src: &Buffer,
        extent: &Extent,
        dst: &Buffer,
        depth: u32,
    ) -> Result<(), AbiError> {
        let args = StepArgs {
            extent,
            groups: 0,
            reads: &[src],
            writes: &[dst],
            params: &[("is_exclusive", is_exclusive.into())],
        };
        let step = Step::Scan(terms.clone(), self.carry_for(terms));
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
        let step = Step::Compact(terms.clone(), self.carry_for(terms), whole);
        // A call with no room for its program is refused before `dst` is given a count.
        self.program(step.clone())?;
        let counter = dst.start_count(new_counter)?;
        let args = StepArgs {
            extent: &Extent::of(elements),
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

    /// Sorts each element's key with its index, and then gathers the elements from a copy. The pass
    /// that makes the keys makes that copy too, so the elements are read and written twice in all.
    pub(super) fn sort_wholes(
        &mut self,
        kind: Keys,
        by: Values,
        elements: &Buffer,
        values: Option<&Buffer>,
    ) -> Result<(), AbiError> {
        let extent = &Extent::of(elements);
        let keys = self.scratch("keys", extent.len)?;
        let order = self.scratch("order", extent.len)?;
        let bytes = elements.bytes().max(values.map_or(0, Buffer::bytes));
        let copy = self.scratch("elements", bytes / 4)?;
        let whole = Whole::of(elements.element());
        // A call with no room for a program is refused before the elements have moved.
        if let Some(values) = values {
            self.program(Step::Copy(Whole::of(values.element())))?;
            self.program(Step::Gather(Whole::of(values.element())))?;
        }
        let (reads, writes) = ([elements, elements], [&copy, &keys, &order]);
        self.by_pieces(Step::MakeKeys(by, whole), extent, &reads, &writes)?;
        let pairs = Keys {
            has_values: true,
            ..kind
        };
        self.sort_words(pairs, extent, &keys, Some(&order))?;
        self.by_pieces(Step::Gather(whole), extent, &[&copy, &order], &[elements])?;
        if let Some(values) = values {
            let whole = Whole::of(values.element());
            self.by_pieces(Step::Copy(whole), extent, &[values], &[&copy])?;
            self.by_pieces(Step::Gather(whole), extent, &[&copy, &order], &[values])?;
        }
        Ok(())
    }

    /// Sorts keys and values of one word each, by 8-bit digits from the lowest, to the scratch and
    /// back twice.
    pub(super) fn sort_words(
        &mut self,
        kind: Keys,
        extent: &Extent,
        keys: &Buffer,
        values: Option<&Buffer>,
    ) -> Result<(), AbiError> {
        let tiles = Step::Scatter(kind).tile(self.shape).count(extent.len);
        let groups = tiles.div_ceil(GROUP_TILES);
        let by_group = Extent::whole(256 * groups);
        let tile_counts = self.scratch("tile counts", 256 * tiles)?;
        let group_counts = self.scratch("group counts", by_group.len)?;
        let group_starts = self.scratch("group starts", by_group.len)?;
        let other_keys = self.scratch("copy", extent.len)?;
        let other_values = values.map(|_| self.scratch("second copy", extent.len));
        let other_values = other_values.transpose()?;
        let (mut from, mut to) = ((keys, values), (&other_keys, other_values.as_ref()));
        for shift in [0, 8, 16, 24] {
            let count = StepArgs {
                extent,
                groups,
                reads: &[from.0],
                writes: &[&tile_counts, &group_counts],
                params: &[("groups", groups), ("shift", shift)],
            };
            self.launch(Step::CountDigits(kind), &count)?;
            self.scan(
                &Terms::COUNTS,
                true,
                &group_counts,
                &by_group,
                &group_starts,
                0,
            )?;
            let reads = [from.0, &tile_counts, &group_starts];
            let scatter = StepArgs {
                groups: tiles,
                reads: &[&reads, from.1.as_slice()].concat(),
                writes: &[&[to.0], to.1.as_slice()].concat(),
                ..count
            };
            self.launch(Step::Scatter(kind), &scatter)?;
            (from, to) = (to, from);
        }
        Ok(())
    }

    /// A copy in the scratch, which owes nothing to the failure of an earlier call.
    pub(super) fn copy_of(&mut self, input: &Buffer) -> Result<Buffer, AbiError> {
        let copy = self.scratch("copy", input.bytes() / 4)?;
        self.clear(&copy, 1)?;
        copy.copy_words(0, input, 0, input.bytes() / 4)?;
        Ok(copy)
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
    fn by_pieces(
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
    fn carry_for(&self, terms: &Terms) -> Carry {
        if self.shape.widths.is_some() && !terms.adds_floats() {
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
        if self.carry_for(terms) == Carry::LookBack {
            let posts = self.scratch("posts", 2 * groups)?;
            self.clear(&posts, 2 * groups)?;
            let writes = &[&[&posts], launch.writes].concat();
            return self.launch(step, &StepArgs { writes, ..launch });
        }
        // A single tile takes no carry, and any buffer will do for the binding.
        let src = launch.reads[0];
        let mut carries = src.clone();
        if tiles > 1 {
            let tiling = match step {
                Step::Compact(..) => Tiling::Compact,
                _ => Tiling::Scan,
            };
            let totals = self.scratch(&format!("totals {depth}"), tiles * terms.stride())?;
            carries = self.scratch(&format!("carries {depth}"), tiles * terms.stride())?;
            self.fold(terms, tiling, 1, launch.extent, src, &totals)?;
            let extent = Extent::whole(tiles);
            self.scan(
                &terms.of_totals(),
                true,
                &totals,
                &extent,
                &carries,
                depth + 1,
            )?;
        }
        let reads = &[launch.reads, &[&carries]].concat();
        self.launch(step, &StepArgs { reads, ..launch })
    }
}
