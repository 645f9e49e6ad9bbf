//! What a host's own code, and its other threads, meet while a device or the render side goes.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use compute_gpu::{Client, DeviceOptions, Dispatch, Limits, Workgroups};

use crate::rig::*;

/// Queues work that owns a variant, whose drop is a call. Gives whether the work has run.
fn queue_work_that_calls(client: &Client) -> Arc<AtomicBool> {
    let variant = client.create_program("a", "A").create_variant("variant");
    let has_run = Arc::new(AtomicBool::new(false));
    let flag = has_run.clone();
    let work = move |_: &mut _, _: &_| {
        drop(variant);
        flag.store(true, Ordering::Relaxed);
    };
    client.encode([], work).unwrap();
    has_run
}

#[test]
fn a_hosts_queued_work_is_dropped_unrun_by_attach_and_may_call_as_it_goes() {
    let mut rig = Rig::new();
    let client = rig.gpu.client().clone();
    let flushed = queue_work_that_calls(&client);
    client.flush();
    let unflushed = queue_work_that_calls(&client);
    let (device, queue) = device(DeviceOptions::default());
    rig.gpu.attach(&device, &queue);
    let later = queue_work_that_calls(&client);
    for _ in 0..2 {
        rig.gpu.drain();
    }
    assert_eq!(
        [flushed, unflushed, later].map(|it| it.load(Ordering::Relaxed)),
        [false, false, true]
    );
    assert_eq!(rig.gpu.renderer().stats().variants, 0);
}

#[test]
fn a_hosts_queued_work_may_call_as_it_goes_with_the_render_side() {
    let (device, queue) = device(DeviceOptions::default());
    let (client, renderer) = compute_gpu::connect(&device, &queue, Limits::default());
    let has_run = queue_work_that_calls(&client);
    drop(renderer);
    client.flush();
    assert_eq!(
        Arc::into_inner(has_run).map(|it| it.into_inner()),
        Some(false)
    );
}

#[test]
fn whoever_sees_a_new_generation_sees_no_trace_of_the_loss() {
    let mut rig = Rig::new();
    let client = rig.gpu.client().clone();
    let add = rig.ready("add", adder(1));
    for generation in 1..=8 {
        rig.gpu.device().destroy();
        rig.frames(1);
        let (device, queue) = device(DeviceOptions::default());
        let watch = || {
            while client.device_generation() < generation {
                std::hint::spin_loop();
            }
            (client.device_loss(), add.state().as_str())
        };
        let seen = std::thread::scope(|scope| {
            let watcher = scope.spawn(watch);
            rig.gpu.attach(&device, &queue);
            watcher.join().unwrap()
        });
        assert_eq!(seen, (None, "pending"));
    }
}

#[test]
fn the_counts_so_far_go_on_across_devices() {
    let mut rig = Rig::new();
    let (add, data) = (rig.ready("add", adder(1)), rig.words("data", &[1]));
    add.dispatch(&over(&data)).unwrap();
    assert_eq!(rig.read::<u32>(&data), [2]);
    let before = rig.gpu.renderer().stats();
    let (device, queue) = device(DeviceOptions::default());
    rig.gpu.attach(&device, &queue);
    let after = rig.gpu.renderer().stats();
    assert_eq!(
        (after.passes, after.buffers_created, after.compiles),
        (before.passes, before.buffers_created, before.compiles + 1)
    );
}

#[test]
fn an_empty_launch_does_not_hide_the_next_ones_write() {
    let mut rig = Rig::new();
    let (add, data) = (rig.ready("add", adder(1)), rig.words("data", &[1]));
    for n in [0, 1] {
        let call = Dispatch::new(Workgroups::Covering([n, 1, 1]));
        add.dispatch(&call.bind(&data)).unwrap();
    }
    assert_eq!(rig.read::<u32>(&data), [2]);
    assert!(data.was_launch_target());
}
