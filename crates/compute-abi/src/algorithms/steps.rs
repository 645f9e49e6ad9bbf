//! The steps that each algorithm comes to.

use compute_gpu::Buffer;
use compute_schema::Scalar;

use super::Op;
use super::queue::{Extent, Queue, StepArgs};
use super::shape::GROUP_TILES;
use super::text::{Carry, Keys, Step, Terms, Tiling};
use crate::AbiError;

/// Enough workgroups to fill any GPU, and few enough for one more to fold their results at once.
const MOST_PARTIALS: u64 = 8192;

const COUNTS: Terms = Terms::Values(Scalar::U32, Op::Add);

impl Queue<'_> {
    pub(super) fn reduce(
        &mut self,
        terms: &Terms,
        src: &Buffer,
        dst: &Buffer,
    ) -> Result<(), AbiError> {
        let (extent, tiles) = (Extent::of(src), self.shape.reduce.count(src.len()));
        if tiles == 1 {
            return self.fold(terms, Tiling::Reduce, 1, &extent, &[src], dst);
        }
        let each = tiles.div_ceil(MOST_PARTIALS);
        let groups = Extent::whole(tiles.div_ceil(each));
        let partials = self.scratch("totals 0", groups.len)?;
        self.fold(terms, Tiling::Reduce, each, &extent, &[src], &partials)?;
        let tiles = self.shape.reduce.count(groups.len);
        self.fold(terms, Tiling::Reduce, tiles, &groups, &[&partials], dst)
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
        self.by_tiles(terms, Tiling::Scan, depth, &args)
    }

    /// Queues a compaction. `reads` are the elements, and then their flags if `terms` takes any.
    pub(super) fn compact(
        &mut self,
        terms: &Terms,
        reads: &[&Buffer],
        dst: &Buffer,
        counter: &Buffer,
    ) -> Result<(), AbiError> {
        let args = StepArgs {
            extent: &Extent::of(reads[0]),
            groups: 0,
            reads,
            writes: &[dst, counter],
            params: &[("capacity", dst.len().min(reads[0].len()))],
        };
        self.by_tiles(terms, Tiling::Compact, 0, &args)
    }

    /// Sorts by 8-bit digits from the lowest, to the scratch and back twice.
    pub(super) fn sort(
        &mut self,
        kind: Keys,
        keys: &Buffer,
        values: Option<&Buffer>,
    ) -> Result<(), AbiError> {
        let extent = &Extent::of(keys);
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
            self.scan(&COUNTS, true, &group_counts, &by_group, &group_starts, 0)?;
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
        let copy = self.scratch("copy", input.len())?;
        self.clear(&copy, 1)?;
        copy.copy_words(0, input, 0, input.len())?;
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
        reads: &[&Buffer],
        dst: &Buffer,
    ) -> Result<(), AbiError> {
        let step = Step::Reduce(terms.clone(), tiling);
        let groups = step.tile(self.shape).count(extent.len).div_ceil(each);
        let args = StepArgs {
            extent,
            groups,
            reads,
            writes: &[dst],
            params: &[("groups", groups), ("tiles", each)],
        };
        self.launch(step, &args)
    }

    /// Runs a scan or a compaction, with whatever tells each tile the sum of the earlier tiles.
    fn by_tiles(
        &mut self,
        terms: &Terms,
        tiling: Tiling,
        depth: u32,
        launch: &StepArgs<'_>,
    ) -> Result<(), AbiError> {
        let step = |carry| match tiling {
            Tiling::Compact => Step::Compact(terms.clone(), carry),
            _ => Step::Scan(terms.clone(), carry),
        };
        let groups = step(Carry::Given).tile(self.shape).count(launch.extent.len);
        let launch = StepArgs { groups, ..*launch };
        // The order in which tiles look back varies, and a sum of floats would vary with it.
        if self.shape.widths.is_some() && *terms != Terms::Values(Scalar::F32, Op::Add) {
            let posts = self.scratch("posts", 2 * groups)?;
            self.clear(&posts, 2 * groups)?;
            let writes = &[&[&posts], launch.writes].concat();
            return self.launch(step(Carry::LookBack), &StepArgs { writes, ..launch });
        }
        // A single tile takes no carry, and any buffer will do for the binding.
        let mut carries = launch.reads[0].clone();
        if groups > 1 {
            let totals = self.scratch(&format!("totals {depth}"), groups)?;
            carries = self.scratch(&format!("carries {depth}"), groups)?;
            self.fold(terms, tiling, 1, launch.extent, launch.reads, &totals)?;
            let of_totals = match terms {
                Terms::Values(..) => terms,
                _ => &COUNTS,
            };
            let extent = Extent::whole(groups);
            self.scan(of_totals, true, &totals, &extent, &carries, depth + 1)?;
        }
        let reads = &[launch.reads, &[&carries]].concat();
        self.launch(step(Carry::Given), &StepArgs { reads, ..launch })
    }
}
