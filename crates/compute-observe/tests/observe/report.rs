//! The sums of a memory report, against counting byte by byte.

use std::collections::BTreeSet;

use compute_observe::log::{LogWriter, Summary};
use compute_observe::{Holding, MemoryReport, Placement, Resource, ResourceKind, Usage};
use proptest::prelude::*;

const ALLOCATION_BYTES: u64 = 96;

/// An allocation, or 0 for one of its own; an offset; a size; a live size; whether it is idle.
type Shape = (u64, u64, u64, u64, bool);

fn holding(index: usize, (allocation, offset, bytes, live, is_idle): Shape) -> Holding {
    let key = format!("owner{}::name{index}#1", index % 2).into();
    let row = Resource::new(key, ResourceKind::Buffer, bytes, Usage::STORAGE, 1);
    let mut holding = Holding::new(row, "u32".into());
    holding.live_bytes = live;
    holding.activity.last_bound_frame = (!is_idle).then_some(10);
    holding.placement = (allocation > 0).then_some(Placement {
        allocation,
        allocation_bytes: ALLOCATION_BYTES,
        offset,
    });
    holding
}

fn count_bytes(shapes: &[Shape], length: impl Fn(&Shape) -> u64) -> u64 {
    let mut bytes = BTreeSet::new();
    for (own, shape) in (100..).zip(shapes) {
        let allocation = if shape.0 == 0 { own } else { shape.0 };
        bytes.extend((0..length(shape)).map(|at| (allocation, shape.1 + at)));
    }
    bytes.len() as u64
}

fn idle(key: String, bytes: u64, frame: u64) -> Holding {
    let row = Resource::new(
        key.into(),
        ResourceKind::Buffer,
        bytes,
        Usage::STORAGE,
        frame,
    );
    Holding::new(row, "u32".into())
}

#[test]
fn reclaimable_resources_are_grouped_by_name_with_their_growth() {
    let tiles = (1..=12).map(|index| idle(format!("g::tile{index}#1"), 100, 2 * index));
    let others = [("h::tile1#1", 8), ("bare", 4), ("bare#2", 16)];
    let others = others.map(|(key, bytes)| idle(key.into(), bytes, 5));
    let recent = idle("g::tile13#1".into(), 100, 99);
    let report = MemoryReport::new(100, tiles.chain(others).chain([recent]).collect());
    let groups = report.reclaimable_groups().into_iter().map(|it| {
        let (name, newest, growth) = (it.name, it.newest, it.bytes_per_frame);
        let frames = it.first_frame..=it.last_frame;
        format!(
            "{name} {} {} {newest} {frames:?} {growth}",
            it.count, it.bytes
        )
    });
    assert_eq!(
        Vec::from_iter(groups),
        [
            "tile* 12 1200 g::tile12#1 2..=24 50",
            "bare 2 20 bare#2 5..=5 0",
            "tile* 1 8 h::tile1#1 5..=5 0"
        ]
    );
}

#[test]
fn a_log_counts_the_idle_resources_that_it_has_no_room_to_name() {
    let holdings = Vec::from_iter((1..=130).map(|size| idle(format!("{size} bytes"), size, 1)));
    let mut log = LogWriter::start(Vec::new()).unwrap();
    for holding in &holdings {
        log.made(&holding.resource).unwrap();
    }
    log.stock(&MemoryReport::new(10, holdings)).unwrap();
    let summary = Summary::read(&log.end().unwrap()[..]).unwrap();
    let omitted = summary.omitted_idle;
    assert_eq!(
        (summary.leaks.len(), omitted.count, omitted.bytes),
        (100, 30, (1..=30).sum())
    );
}

proptest! {
    #[test]
    fn each_byte_counts_once(
        shapes in prop::collection::vec((0..3u64, 0..48u64, 0..48u64, 0..64u64, any::<bool>()), 0..12)
    ) {
        let holdings = shapes.iter().enumerate().map(|(index, shape)| holding(index, *shape));
        let report = MemoryReport::new(10, holdings.collect());
        let odd = Vec::from_iter(shapes.iter().copied().skip(1).step_by(2));
        let odd_sums = report.by_owner.get("owner1").map(|owner| owner.sums).unwrap_or_default();
        for (sums, shapes) in [(report.sums, &shapes), (odd_sums, &odd)] {
            let allocated = count_bytes(shapes, |it| it.2);
            let needed = count_bytes(shapes, |it| if it.4 { 0 } else { it.2 });
            let shared = BTreeSet::from_iter(shapes.iter().map(|it| it.0).filter(|&it| it > 0));
            let own: u64 = shapes.iter().filter(|it| it.0 == 0).map(|it| it.2).sum();
            prop_assert_eq!(sums.nominal_bytes, shapes.iter().map(|it| it.2).sum::<u64>());
            prop_assert_eq!(sums.allocated_bytes, allocated);
            prop_assert_eq!(sums.backing_bytes, own + shared.len() as u64 * ALLOCATION_BYTES);
            prop_assert_eq!(sums.live_bytes, count_bytes(shapes, |it| it.2.min(it.3)));
            prop_assert_eq!(sums.reclaimable_bytes, allocated - needed);
        }
    }
}
