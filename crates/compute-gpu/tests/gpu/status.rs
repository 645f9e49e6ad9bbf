//! Status records, notices and the inventory, and that none of them grows without end.

use compute_gpu::{BufferDesc, DeviceOptions, Dispatch, Limits};
use compute_observe::AbsentReason;

use crate::rig::*;

#[test]
fn a_record_is_cumulative_and_keeps_its_last_error_after_a_recovery() {
    let mut rig = Rig::new();
    let add = rig.ready("add", adder(1));
    assert!(add.status().is_empty());
    let (a, b) = (rig.words("a", &[0]), rig.words("b", &[0]));
    add.dispatch(&over(&b)).unwrap();
    add.dispatch(&over(&a)).unwrap();
    add.dispatch(&Dispatch::new(0).bind(&a)).unwrap();
    rig.gpu.frame();
    let summary = |record: &compute_gpu::StatusRecord| {
        (
            record.target.to_string(),
            record.ok,
            record.dispatches,
            record.failures,
        )
    };
    assert_eq!(
        add.status().iter().map(summary).collect::<Vec<_>>(),
        [("b".into(), true, 1, 0), ("a".into(), false, 2, 1)]
    );
    assert_eq!(
        rig.gpu
            .client()
            .failing()
            .iter()
            .map(summary)
            .collect::<Vec<_>>(),
        [("a".into(), false, 2, 1)]
    );

    add.dispatch(&over(&a)).unwrap();
    rig.gpu.frame();
    assert_eq!(summary(&add.status()[1]), ("a".into(), true, 3, 1));
    assert!(last_error(&add.status()[1]).contains("zero"));
    assert!(rig.gpu.client().failing().is_empty());
}

#[test]
fn a_dispatch_after_a_destroy_fails_the_same_record() {
    let mut rig = Rig::new();
    let add = rig.pending("add", adder(1));
    let data = rig.words("data", &[0]);
    add.dispatch(&over(&data)).unwrap();
    data.destroy();
    add.dispatch(&over(&data)).unwrap();
    rig.gpu.drain();
    let record = only_record(&add);
    assert_eq!(
        (record.ok, record.dispatches, record.failures),
        (false, 2, 1)
    );
}

#[test]
fn a_failure_on_every_frame_posts_one_notice_for_each_reason() {
    let mut rig = Rig::portable();
    let add = rig.ready("add", adder(1));
    for frame in 0..30 {
        let data = add.create_buffer("data", BufferDesc::bytes(4)).unwrap();
        add.dispatch(&Dispatch::new(0).bind(&data)).unwrap();
        add.dispatch(&Dispatch::new(70_000 + frame).bind(&data))
            .unwrap();
        data.destroy();
        add.dispatch(&over(&data)).unwrap();
        rig.gpu.frame();
    }
    let notices = rig.gpu.client().take_notices();
    assert_eq!(notices.len(), 3, "{notices:#?}");
    assert_eq!(
        notices[2].to_string(),
        "[compute] dispatch 'add' failed: slot `data` names 'ADD::data#1', which was destroyed"
    );
}

#[test]
fn a_target_whose_resources_are_gone_retires_120_frames_after_its_last_dispatch() {
    let mut rig = Rig::new();
    let add = rig.ready("add", adder(1));
    let (kept, gone) = (rig.words("kept", &[0]), rig.words("gone", &[0]));
    for call in [over(&kept), over(&gone), Dispatch::new(1).bind("typo")] {
        add.dispatch(&call).unwrap();
    }
    rig.frames(50);
    gone.destroy();
    rig.frames(70);
    assert_eq!(add.status().len(), 3);
    rig.gpu.frame();
    assert_eq!(&*only_record(&add).target, "kept");
    assert_eq!((add.totals().dispatches, add.totals().failures), (3, 1));
}

#[test]
fn past_the_cap_the_oldest_healthy_records_go_first() {
    let mut limits = Limits::default();
    limits.status_records = 3;
    let mut rig = Rig::with(DeviceOptions::default(), limits);
    let add = rig.ready("add", adder(1));
    for index in 0..10 {
        let data = rig.words(&format!("b{index}"), &[0]);
        add.dispatch(&Dispatch::new(u32::from(index != 1)).bind(&data))
            .unwrap();
        rig.frames(index % 2);
    }
    let targets: Vec<_> = add
        .status()
        .into_iter()
        .map(|record| record.target.to_string())
        .collect();
    assert_eq!(targets, ["b1", "b8", "b9"]);
    assert_eq!((add.totals().dispatches, add.totals().failures), (10, 1));
}

#[test]
fn the_inventory_is_published_by_frames_and_accounts_for_the_memory() {
    let mut rig = Rig::new();
    let client = rig.gpu.client().clone();
    assert_eq!(
        client.inventory().diagnose("any").reason,
        AbsentReason::NotPublished
    );
    rig.gpu.frame();
    assert!(client.inventory().is_published());

    let scale = rig.ready(
        "scale",
        kernel("bindings: [{ name: data }]\nparams: [{ name: by }]", ""),
    );
    let before = client.inventory();
    let data = scale
        .create_buffer("data", BufferDesc::bytes(100).readback())
        .unwrap();
    assert_eq!(
        client.inventory().diagnose(data.key()).reason,
        AbsentReason::NameUnused
    );
    rig.gpu.frame();
    let inventory = client.inventory();
    let rows: Vec<_> = inventory
        .resources()
        .map(|row| (&*row.key, row.bytes))
        .collect();
    assert_eq!(rows, [("SCALE::__params", 16), ("SCALE::data#1", 100)]);
    assert_eq!(
        inventory.get(data.key()).unwrap().created_frame,
        client.frame()
    );
    assert_eq!(
        (inventory.totals().bytes, client.gpu_memory().compute),
        (116, 116)
    );
    assert_eq!(
        before.totals().count,
        1,
        "a reading does not change once taken"
    );

    scale.compile(adder(1));
    rig.gpu.drain();
    assert_eq!(client.gpu_memory().compute, 100);
}

#[test]
fn two_hundred_rounds_of_create_dispatch_destroy_leave_nothing_behind() {
    let mut rig = Rig::new();
    let add = rig.ready("add", adder(1));
    let round = |rig: &mut Rig| {
        let data = rig.words("data", &[1; 1024]);
        add.dispatch(&over(&data)).unwrap();
        assert_eq!(rig.read::<u32>(&data)[0], 2);
        data.destroy();
        rig.gpu.drain();
    };
    let reading = |rig: &mut Rig| {
        rig.frames(121);
        let allocated = rig
            .gpu
            .device()
            .generate_allocator_report()
            .map(|report| report.total_allocated_bytes);
        let client = rig.gpu.client();
        (
            client.inventory().totals(),
            client.gpu_memory(),
            rig.gpu.renderer().stats().cached_targets,
            add.status().len(),
            allocated,
        )
    };
    round(&mut rig);
    let start = reading(&mut rig);
    (0..200).for_each(|_| round(&mut rig));
    assert_eq!(reading(&mut rig), start);
}

#[test]
fn a_steady_frame_creates_no_buffer_and_no_bind_group() {
    let mut rig = Rig::new();
    let scale = rig.ready(
        "scale",
        kernel(
            "bindings: [{ name: data }]\nparams: [{ name: by }]",
            "data_set(i, params.by);",
        ),
    );
    let buffers: Vec<_> = (0..8)
        .map(|index| rig.buffer(&format!("b{index}"), "f32", 4))
        .collect();
    let frame = |rig: &mut Rig, frame: u32| {
        scale.set_param("by", frame).unwrap();
        for data in &buffers {
            data.write_bytes([1, 2, 3, 4, 5], 1).unwrap();
            scale.dispatch(&over(data)).unwrap();
            scale
                .dispatch(&over(data).param("by", frame + 100))
                .unwrap();
        }
        assert_eq!(rig.read::<f32>(&buffers[7]), [(frame + 100) as f32; 4]);
        let stats = rig.gpu.renderer().stats();
        (stats.buffers_created, stats.bind_groups_created)
    };
    let warm = (0..3).map(|index| frame(&mut rig, index)).last().unwrap();
    assert_eq!(
        (3..30).map(|index| frame(&mut rig, index)).last().unwrap(),
        warm
    );
}

#[test]
fn the_cache_does_not_keep_every_combination_of_live_buffers() {
    let mut limits = Limits::default();
    limits.status_records = 16;
    let mut rig = Rig::with(DeviceOptions::default(), limits);
    let pair = rig.ready(
        "pair",
        kernel(
            "bindings: [{ name: a, access: read }, { name: b, access: read }]",
            "",
        ),
    );
    let buffers: Vec<_> = (0..80)
        .map(|index| rig.words(&format!("b{index}"), &[0]))
        .collect();
    for first in &buffers {
        buffers
            .iter()
            .for_each(|second| pair.dispatch(&over(first).bind(second)).unwrap());
        rig.frames(20);
    }
    assert!(rig.gpu.renderer().stats().cached_targets < 4096);
    assert_eq!(
        (pair.totals().dispatches, pair.totals().failures),
        (6400, 0)
    );
}
