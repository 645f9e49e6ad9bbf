//! The memory report's place in call order, and its agreement with the device.

use compute_gpu::{BufferDesc, ElementType, ReadbackError, ReportDepth, TextureDesc};
use compute_observe::MemoryReport;
use compute_schema::TextureFormat;

use crate::rig::*;

fn report(rig: &mut Rig, depth: ReportDepth) -> MemoryReport {
    let mut pending = rig.gpu.client().memory_report(depth).unwrap();
    rig.gpu.drain();
    pending.take(|_| ()).unwrap().unwrap()
}

#[test]
fn the_allocator_holds_each_allocation_that_the_report_counts() {
    let mut rig = Rig::new();
    let tuned = "bindings: []\nparams: [{ name: gain, type: float }]";
    let owner = rig.ready("owner", kernel(tuned, ""));
    let recycled = || BufferDesc::new(ElementType::u32(), 5000).recycled();
    owner.create_buffer("first", recycled()).unwrap().destroy();
    rig.frames(1);
    let before = report(&mut rig, ReportDepth::Full).allocator.unwrap();

    owner.create_buffer("second", recycled()).unwrap();
    rig.buffer("odd", "vec3", 1001);
    let pair = TextureDesc::history(30, 7, TextureFormat::Rgba16f);
    owner.create_texture("pair", pair).unwrap();
    let report = report(&mut rig, ReportDepth::Full);
    let after = report.allocator.unwrap();
    let bytes = 16 + 20_000 + 12_012 + 2 * 30 * 7 * 8;
    assert_eq!(
        [report.sums.allocated_bytes, after.confirmed_bytes],
        [bytes; 2]
    );
    assert_eq!(
        report.sums.nominal_bytes,
        rig.gpu.client().inventory().totals().bytes
    );
    // All that is new to the allocator is ours, and the recycled buffer is not new.
    let taken_over =
        after.padded_bytes - before.padded_bytes - (after.device_bytes - before.device_bytes);
    assert!(
        (20_000..21_000).contains(&taken_over),
        "{before:?} {after:?}"
    );
}

#[test]
fn a_report_waits_for_blocked_work_on_a_resource_and_holds_up_nothing_else() {
    let mut rig = Rig::new();
    let (ready, client) = (rig.ready("ready", adder(1)), rig.gpu.client().clone());
    let [list, counter, other] = ["list", "counter", "other"].map(|name| rig.words(name, &[0; 10]));
    list.start_count(|| Ok(counter.clone())).unwrap();
    let slow = rig.pending("slow", adder(3));
    slow.dispatch(&over(&counter)).unwrap();

    let mut pending = client.memory_report(ReportDepth::Full).unwrap();
    slow.dispatch(&over(&counter)).unwrap();
    ready.dispatch(&over(&other)).unwrap();
    other.destroy();
    list.destroy();
    rig.words("later", &[0]);
    rig.frames(1);
    assert_eq!(ready.totals().dispatches, 1);
    assert!(pending.take(|_| ()).unwrap().is_none());

    rig.gpu.drain();
    let report = pending.take(|_| ()).unwrap().unwrap();
    let rows = report.resources.iter();
    let rows = rows.map(|it| {
        (
            &*it.resource.key,
            it.live_bytes,
            it.last_bound_frame.is_some(),
        )
    });
    assert_eq!(
        Vec::from_iter(rows),
        [
            ("counter", 40, true),
            ("list", 12, false),
            ("other", 40, false)
        ]
    );
    assert_eq!(pending.take(|_| ()), Err(ReadbackError::Drained));
    assert_eq!(client.queued_calls(), 0);
}

#[test]
fn a_quiet_report_makes_nothing_on_the_device() {
    let mut rig = Rig::new();
    let [list, counter] = ["list", "counter"].map(|name| rig.buffer(name, "u32", 4));
    list.start_count(|| Ok(counter.clone())).unwrap();
    rig.gpu.drain();
    let made = rig.gpu.renderer().stats().buffers_created;
    assert_eq!(report(&mut rig, ReportDepth::Quiet).sums.live_bytes, 32);
    assert_eq!(rig.gpu.renderer().stats().buffers_created, made);
    assert_eq!(report(&mut rig, ReportDepth::Full).sums.live_bytes, 16);
}

#[test]
fn a_report_that_nobody_will_answer_fails() {
    let rig = Rig::new();
    let client = rig.gpu.client().clone();
    let mut pending = client.memory_report(ReportDepth::Full).unwrap();
    drop(rig);
    client.flush();
    assert_eq!(pending.take(|_| ()), Err(ReadbackError::Abandoned));
}
