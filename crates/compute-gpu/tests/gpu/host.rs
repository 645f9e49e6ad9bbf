//! Life on a host's device: its threads, its submit and its error handler.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use compute_gpu::{
    BufferDesc, CallError, Client, DeviceOptions, Dispatch, ElementType, Limits, ReadbackError,
    ReadbackState, wgpu,
};

use crate::rig::*;

fn counter(client: &Client, name: &str) -> compute_gpu::Buffer {
    client
        .create_buffer(name, BufferDesc::new(ElementType::u32(), 1).readback())
        .unwrap()
}

#[test]
fn calls_on_other_threads_keep_their_order_while_frames_run() {
    let (device, queue) = device(DeviceOptions::default());
    let (client, renderer) = compute_gpu::connect(&device, &queue, Limits::default());
    let call = |amount: u32| {
        let name = format!("add{amount}");
        let (add, data) = (client.create_program(&name, &name), counter(&client, &name));
        let mut reads = Vec::new();
        for step in 0..300 {
            if step % 100 == 0 {
                add.compile(adder(amount));
            }
            add.dispatch(&over(&data)).unwrap();
            reads.push(data.read().unwrap());
            if step % 7 == 0 {
                client.flush();
                std::thread::yield_now();
            }
        }
        client.flush();
        for (step, read) in (1..).zip(reads) {
            while read.state() == ReadbackState::Pending {
                std::thread::yield_now();
            }
            assert_eq!(
                read.take().unwrap().unwrap().to_vec::<u32>(),
                [step * amount]
            );
        }
        assert_eq!(
            only_record(&add).dispatches,
            300,
            "a result is never seen before its status"
        );
    };
    std::thread::scope(|scope| {
        // Owned here, so that a panic in a frame fails the reads instead of leaving the callers waiting.
        let mut renderer = renderer;
        let callers = [1, 1000].map(|amount| scope.spawn(move || call(amount)));
        while !callers.iter().all(|caller| caller.is_finished()) {
            queue.submit(renderer.record());
            device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        }
    });
}

#[test]
fn the_hosts_error_handler_stays_in_place_and_hears_nothing_from_us() {
    let (device, queue) = device(DeviceOptions::portable(true));
    let errors = Arc::new(AtomicUsize::new(0));
    let heard = errors.clone();
    device.on_uncaptured_error(Arc::new(move |_| {
        heard.fetch_add(1, Ordering::Relaxed);
    }));
    let mut rig = Rig {
        gpu: compute_gpu::Headless::new(&device, &queue, Limits::default()),
    };
    let (bad, add, data) = (
        rig.pending("bad", broken()),
        rig.pending("add", adder(1)),
        rig.words("data", &[0]),
    );
    bad.dispatch(&over(&data)).unwrap();
    add.dispatch(&Dispatch::new(u32::MAX).bind(&data)).unwrap();
    rig.gpu.drain();
    assert_eq!(errors.load(Ordering::Relaxed), 0);

    let usage = wgpu::BufferUsages::empty();
    let _invalid = device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: 4,
        usage,
        mapped_at_creation: false,
    });
    assert_eq!(errors.load(Ordering::Relaxed), 1);
}

#[test]
fn two_runtimes_share_a_device_and_nothing_else() {
    let (device, queue) = device(DeviceOptions::default());
    let mut rigs = [1, 2].map(|_| Rig {
        gpu: compute_gpu::Headless::new(&device, &queue, Limits::default()),
    });
    let buffers = [0, 1].map(|index| {
        let data = rigs[index].words("data", &[0]);
        rigs[index]
            .pending("add", adder(index as u32 + 1))
            .dispatch(&Dispatch::new(1).bind("data"))
            .unwrap();
        data
    });
    assert_eq!(
        [0, 1].map(|index| rigs[index].read::<u32>(&buffers[index])),
        [[1], [2]]
    );
}

#[test]
fn an_idle_frame_records_nothing() {
    let (device, queue) = device(DeviceOptions::default());
    let (client, mut renderer) = compute_gpu::connect(&device, &queue, Limits::default());
    counter(&client, "data");
    client.flush();
    assert!(renderer.record().is_empty());
    assert!(renderer.record().is_empty());
}

#[test]
fn a_read_that_can_never_arrive_fails_instead_of_staying_pending() {
    let (device, queue) = device(DeviceOptions::default());
    let (client, mut renderer) = compute_gpu::connect(&device, &queue, Limits::default());
    let data = counter(&client, "data");
    let unsubmitted = data.read().unwrap();
    client.flush();
    drop(renderer.record());
    renderer.collect();
    assert_eq!(
        unsubmitted.state(),
        ReadbackState::Failed(ReadbackError::Abandoned)
    );
    assert!(renderer.is_idle());

    let add = client.create_program("add", "ADD");
    add.compile(adder(1));
    add.dispatch(&over(&data)).unwrap();
    let held = data.read().unwrap();
    client.flush();
    assert!(renderer.record().is_empty());
    drop(renderer);
    assert_eq!(
        held.state(),
        ReadbackState::Failed(ReadbackError::Abandoned)
    );

    let late = data.read().unwrap();
    client.flush();
    assert_eq!(
        late.state(),
        ReadbackState::Failed(ReadbackError::Abandoned)
    );
    assert_eq!(data.clear(), Err(CallError::Closed));
}
