//! Frames as they must be on Metal: few passes to a submit, and timestamps that are fetched late.

use compute_gpu::{
    Buffer, BufferDesc, Client, DeviceOptions, ElementType, Limits, NoticeKind, Profiling, Program,
    Readback, ReadbackState, Renderer, wgpu,
};

use crate::rig::*;

/// wgpu makes three command buffers for each, and Metal takes 4,096 with the host's.
const MOST_PASSES: u64 = 1100;

/// Each takes a pass. All in one submit would lose a Metal device.
const ROUNDS: u32 = 1700;

fn limits() -> Limits {
    let mut limits = Limits::default();
    limits.metal_workarounds = true;
    limits
}

fn words(client: &Client, name: &str) -> Buffer {
    let desc = BufferDesc::new(ElementType::u32(), 2).readback();
    client.create_buffer(name, desc).unwrap()
}

/// A shader that folds its buffer's second word into the first, so that the order shows.
fn fold(client: &Client) -> Program {
    let program = client.create_program("fold", "FOLD");
    let step = "if i == 0u { data[0] = data[0] * 3u + data[1]; }";
    program.compile(kernel(ONE_BUFFER, step));
    program
}

/// Writes and dispatches by turns, and gives a read of the result with what it must hold.
fn call_rounds(fold: &Program, data: &Buffer) -> (Readback, [u32; 2]) {
    data.clear().unwrap();
    let mut sum = 0u32;
    for round in 1..=ROUNDS {
        data.write(&[round], 1).unwrap();
        fold.dispatch(&over(data)).unwrap();
        sum = sum.wrapping_mul(3).wrapping_add(round);
    }
    (data.read().unwrap(), [sum, ROUNDS])
}

fn assert_holds((read, expected): (Readback, [u32; 2])) {
    assert_eq!(read.take().unwrap().unwrap().to_vec::<u32>(), expected);
}

/// An engine that owns the submit.
struct Host {
    device: wgpu::Device,
    queue: wgpu::Queue,
    client: Client,
    renderer: Renderer,
}

impl Host {
    fn new() -> Self {
        let (device, queue) = device(DeviceOptions::default());
        let (client, renderer) = compute_gpu::connect(&device, &queue, limits());
        Self {
            device,
            queue,
            client,
            renderer,
        }
    }

    /// Records, submits and waits once.
    fn submit(&mut self) {
        let before = self.renderer.stats().passes;
        self.queue.submit(self.renderer.record());
        let passes = self.renderer.stats().passes - before;
        assert!(passes <= MOST_PASSES, "{passes} passes in one submit");
        let wait = wgpu::PollType::wait_indefinitely();
        self.device.poll(wait).unwrap();
        self.renderer.collect();
    }

    fn drain(&mut self) {
        self.client.flush();
        while !self.renderer.is_idle() {
            self.submit();
        }
    }
}

#[test]
fn a_host_gets_a_busy_frame_in_several_submits_and_in_order() {
    let mut host = Host::new();
    let (fold, data) = (fold(&host.client), words(&host.client, "data"));
    // These wait for the compile, whose end sets them all free at once.
    let blocked = call_rounds(&fold, &data);
    host.drain();
    assert_holds(blocked);

    let ready = call_rounds(&fold, &data);
    host.client.flush();
    let backlogs = [(); 3].map(|()| {
        host.submit();
        host.renderer.has_backlog()
    });
    assert_eq!(backlogs, [true, true, false]);
    assert_holds(ready);
    assert_eq!(fold.totals().dispatches, 2 * u64::from(ROUNDS));
    assert_eq!(host.client.take_notices(), []);
}

#[test]
fn a_host_that_falls_behind_is_told_once_and_loses_nothing() {
    let mut host = Host::new();
    let (fold, data) = (fold(&host.client), words(&host.client, "data"));
    host.drain();
    let reads = [(); 3].map(|()| {
        let read = call_rounds(&fold, &data);
        host.client.flush();
        host.submit();
        read
    });
    host.drain();
    reads.into_iter().for_each(assert_holds);
    let kinds = Vec::from_iter(host.client.take_notices().iter().map(|it| it.kind));
    assert_eq!(kinds, [NoticeKind::Backlog]);
}

#[test]
fn the_passes_of_wide_waves_and_the_hosts_own_work_count_too() {
    let mut host = Host::new();
    let add = host.client.create_program("add", "ADD");
    add.compile(adder(1));
    let buffers = Vec::from_iter((0..16).map(|at| words(&host.client, &format!("b{at}"))));
    host.drain();
    for data in buffers.iter().cycle().take(16 * 1200) {
        add.dispatch(&over(data)).unwrap();
    }
    let read = buffers[15].read().unwrap();
    host.drain();
    assert_holds((read, [1200; 2]));

    for _ in 0..ROUNDS {
        let work = |encoder: &mut wgpu::CommandEncoder, _: &[_]| {
            encoder.begin_compute_pass(&Default::default());
        };
        host.client.encode([(&buffers[0]).into()], work).unwrap();
    }
    host.client.flush();
    host.submit();
    assert!(host.client.queued_calls() >= u64::from(ROUNDS) - MOST_PASSES);
    host.drain();
    assert_eq!(host.client.queued_calls(), 0);
}

#[test]
fn a_backlog_fails_with_its_device() {
    let mut host = Host::new();
    let (fold, data) = (fold(&host.client), words(&host.client, "data"));
    host.drain();
    let (read, _) = call_rounds(&fold, &data);
    host.client.flush();
    host.submit();
    let (device, queue) = device(DeviceOptions::default());
    host.renderer.attach(&device, &queue);
    assert!(matches!(read.state(), ReadbackState::Failed(_)));
    assert!(!host.renderer.has_backlog());
    assert_eq!(host.client.queued_calls(), 0);
}

#[test]
fn headless_runs_a_busy_frame_as_one_frame() {
    let mut rig = Rig::with(DeviceOptions::default(), limits());
    let client = rig.gpu.client().clone();
    let (fold, data) = (fold(&client), words(&client, "data"));
    rig.gpu.drain();
    let (frame, read) = (client.frame(), call_rounds(&fold, &data));
    rig.frames(1);
    assert_eq!((client.frame(), client.queued_calls()), (frame + 1, 0));
    rig.gpu.drain();
    assert_holds(read);
    assert_eq!(client.take_notices(), []);
}

#[test]
fn timestamps_are_fetched_by_a_submit_after_their_frame_has_ended() {
    let mut host = Host::new();
    if !(host.device.features()).contains(wgpu::Features::TIMESTAMP_QUERY) {
        return;
    }
    host.client.set_profiling(Profiling::EveryFrame);
    let (fold, data) = (fold(&host.client), words(&host.client, "data"));
    host.drain();
    let mut made = Vec::new();
    // Each frame has one more dispatch than the last, and fetches the stamps of the last.
    for dispatches in 1..=20 {
        (0..dispatches).for_each(|_| fold.dispatch(&over(&data)).unwrap());
        host.client.flush();
        host.submit();
        let timings = host.client.gpu_frame();
        assert_eq!(
            timings.first().map_or(0, |it| it.dispatches),
            dispatches - 1
        );
        assert!(timings.iter().all(|it| it.ms > 0.0));
        made.push(host.renderer.stats().buffers_created);
    }
    assert_eq!(made[4], made[19]);
    assert!(!host.renderer.is_idle());
    host.submit();
    assert_eq!(host.client.gpu_frame()[0].dispatches, 20);
    assert!(host.renderer.is_idle() && host.renderer.record().is_empty());
}
