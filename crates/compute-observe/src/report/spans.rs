//! Adds up ranges that may overlap.

use super::{Holding, MemorySums, Placement};

#[derive(Default)]
pub(super) struct Spans {
    /// Whole for the resources that share nothing; only the count and nominal bytes of the others.
    sums: MemorySums,
    shared: Vec<Span>,
}

struct Span {
    place: Placement,
    bytes: u64,
    live_bytes: u64,
    is_reclaimable: bool,
}

impl Spans {
    pub(super) fn add(&mut self, holding: &Holding, is_reclaimable: bool) {
        let (sums, bytes) = (&mut self.sums, holding.resource.bytes);
        let live_bytes = holding.live_bytes.min(bytes);
        sums.count += 1;
        sums.nominal_bytes += bytes;
        if let Some(place) = holding.placement {
            return self.shared.push(Span {
                place,
                bytes,
                live_bytes,
                is_reclaimable,
            });
        }
        sums.allocated_bytes += bytes;
        sums.backing_bytes += bytes;
        sums.live_bytes += live_bytes;
        sums.reclaimable_bytes += if is_reclaimable { bytes } else { 0 };
    }

    pub(super) fn sums(mut self) -> MemorySums {
        let Self { sums, shared } = &mut self;
        shared.sort_unstable_by_key(|span| (span.place.allocation, span.place.offset));
        for spans in shared.chunk_by(|a, b| a.place.allocation == b.place.allocation) {
            let covered = union(spans, |span| span.bytes);
            let needed = union(spans, |it| if it.is_reclaimable { 0 } else { it.bytes });
            sums.allocated_bytes += covered;
            sums.backing_bytes += spans[0].place.allocation_bytes;
            sums.live_bytes += union(spans, |span| span.live_bytes);
            sums.reclaimable_bytes += covered - needed;
        }
        self.sums
    }
}

/// The bytes that `spans`, which are sorted by their starts, cover between them.
fn union(spans: &[Span], length: impl Fn(&Span) -> u64) -> u64 {
    let (mut covered, mut reached) = (0, 0);
    for span in spans {
        let start = span.place.offset.max(reached);
        reached = start.max(span.place.offset + length(span));
        covered += reached - start;
    }
    covered
}
