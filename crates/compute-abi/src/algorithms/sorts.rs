//! The steps that a sort comes to, by its size.

use compute_gpu::Buffer;

use super::element::{Cargo, Whole, words_of};
use super::queue::{Extent, Queue, StepArgs};
use super::shape::{MERGE_TILE, MOST_MERGED, MOST_MERGED_AT_ONCE, SORTED_TILE};
use super::step::{Keys, Source, Step, Terms, Values};
use crate::AbiError;

/// The most merges of a sort. With the sort of the tiles, the steps are even in number, so the
/// last one leaves the scratch.
const MOST_MERGES: u32 = 3;

impl Queue<'_> {
    /// Sorts `elements` by the numbers that stand for them, and moves `values` with them.
    pub(super) fn sort(
        &mut self,
        by: Values,
        descending: bool,
        elements: &Buffer,
        values: Option<&Buffer>,
    ) -> Result<(), AbiError> {
        let extent = &Extent::of(elements);
        let has_own_keys = matches!(by.source, Source::Words(_));
        let cargo = (!has_own_keys).then_some(elements).into_iter();
        let cargo = Vec::from_iter(cargo.chain(values));
        let kind = Keys {
            scalar: by.numbers.scalar,
            descending,
            cargo: Cargo::of(cargo.iter().map(|it| it.element())),
        };
        if has_own_keys && values.is_none_or(|it| words_of(it.element()) == 1) {
            self.sort_words(kind, extent, elements, values)
        } else if extent.len > MOST_MERGED_AT_ONCE {
            self.sort_wholes(kind, by, elements, values)
        } else if has_own_keys {
            self.merge_sort(kind, by, extent, elements, elements, &cargo)
        } else {
            let keys = self.scratch("keys", extent.len)?;
            self.merge_sort(kind, by, extent, elements, &keys, &cargo)
        }
    }

    /// Sorts each element's key with its index, and then gathers the elements from a copy. The pass
    /// that makes the keys makes that copy too, so the elements are read and written twice in all.
    fn sort_wholes(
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
            cargo: Cargo::of([order.element()]),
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

    /// Sorts keys and values of one word each.
    fn sort_words(
        &mut self,
        kind: Keys,
        extent: &Extent,
        keys: &Buffer,
        values: Option<&Buffer>,
    ) -> Result<(), AbiError> {
        if extent.len <= MOST_MERGED {
            self.merge_sort(kind, kind.stored(), extent, keys, keys, values.as_slice())
        } else {
            self.radix_sort(kind, extent, keys, values)
        }
    }

    /// Sorts each tile into the scratch, and merges the tiles. The keys are the numbers that stand
    /// for `src`'s elements, and end in `keys`.
    fn merge_sort(
        &mut self,
        kind: Keys,
        by: Values,
        extent: &Extent,
        src: &Buffer,
        keys: &Buffer,
        cargo: &[&Buffer],
    ) -> Result<(), AbiError> {
        let own = [&[keys], cargo].concat();
        let copies = self.copies_of(extent, cargo)?;
        let copies = Vec::from_iter(&copies);
        let mut run = SORTED_TILE.len();
        let tiles = StepArgs {
            extent,
            groups: extent.len.div_ceil(run),
            reads: &[&[src], cargo].concat(),
            writes: &copies,
            params: &[],
        };
        self.launch(Step::SortTiles(by, kind), &tiles)?;
        let is_few = extent.len <= MOST_MERGED_AT_ONCE;
        let merges = if is_few { 1 } else { MOST_MERGES };
        let (mut from, mut to) = (&copies, &own);
        for left in (1..=merges).rev() {
            let runs = extent.len.div_ceil(run);
            let mut ways = 1u64;
            while ways.pow(left) < runs {
                ways += 1;
            }
            let merge = StepArgs {
                extent,
                groups: extent.len.div_ceil(MERGE_TILE.workgroup.into()),
                reads: from,
                writes: to,
                params: &[("run", run), ("ways", ways)],
            };
            self.launch(Step::Merge(kind), &merge)?;
            run *= ways;
            (from, to) = (to, from);
        }
        Ok(())
    }

    /// Sorts by 8-bit digits from the lowest, to the scratch and back twice.
    fn radix_sort(
        &mut self,
        kind: Keys,
        extent: &Extent,
        keys: &Buffer,
        values: Option<&Buffer>,
    ) -> Result<(), AbiError> {
        let tiles = self.shape.radix.count(extent.len);
        let own = [&[keys], values.as_slice()].concat();
        let copies = self.copies_of(extent, values.as_slice())?;
        let copies = Vec::from_iter(&copies);
        let (mut from, mut to) = (&own, &copies);
        let groups = tiles.div_ceil(self.shape.group_tiles.into());
        let tile_counts = self.scratch("tile counts", 256 * tiles)?;
        let group_counts = self.scratch("group counts", 256 * groups)?;
        let group_starts = self.scratch("group starts", 256 * groups)?;
        for shift in [0, 8, 16, 24] {
            let count = StepArgs {
                extent,
                groups,
                reads: &from[..1],
                writes: &[&tile_counts, &group_counts],
                params: &[("groups", groups), ("shift", shift)],
            };
            self.launch(Step::CountDigits(kind), &count)?;
            self.scan_totals(
                &Terms::COUNTS,
                256 * groups,
                &group_counts,
                &group_starts,
                0,
            )?;
            let scatter = StepArgs {
                groups: tiles,
                reads: &[&[from[0], &tile_counts, &group_starts], &from[1..]].concat(),
                writes: to,
                ..count
            };
            self.launch(Step::Scatter(kind), &scatter)?;
            (from, to) = (to, from);
        }
        Ok(())
    }

    /// Scratch with room for the keys, and for each buffer that moves with them.
    fn copies_of(&mut self, extent: &Extent, cargo: &[&Buffer]) -> Result<Vec<Buffer>, AbiError> {
        let mut copies = vec![self.scratch("copy", extent.len)?];
        for (name, buffer) in ["second copy", "third copy"].into_iter().zip(cargo) {
            let words = extent.len * u64::from(words_of(buffer.element()));
            copies.push(self.scratch(name, words)?);
        }
        Ok(copies)
    }
}
