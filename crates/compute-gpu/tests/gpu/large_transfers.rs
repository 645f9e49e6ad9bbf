//! Transfers that the caller copies to and from staging itself, and the pools behind them.

use compute_gpu::{
    Buffer, BufferDesc, CallError, DeviceOptions, Dispatch, LimitError, Limits, ReadbackError,
    ReadbackState, TextureDesc,
};
use compute_schema::TextureFormat;

use crate::rig::*;

/// Also the size from which a transfer is large.
const MIB: usize = 1 << 20;
const CHUNK: usize = 16 * MIB;

/// Its period is a prime, so a block that lands in the wrong place shows.
fn noise(len: usize, seed: u32) -> Vec<u8> {
    let byte = |index: u32| ((index + seed).wrapping_mul(2_654_435_761) >> 24) as u8;
    let mut bytes = Vec::from_iter((0..65_521).map(byte)).repeat(len / 65_521 + 1);
    bytes.truncate(len);
    bytes
}

fn rig_with(change: impl FnOnce(&mut Limits)) -> Rig {
    let mut limits = Limits::default();
    change(&mut limits);
    Rig::with(DeviceOptions::default(), limits)
}

impl Rig {
    fn bytes(&self, name: &str, len: usize) -> Buffer {
        self.buffer(name, "u32", len as u64 / 4)
    }

    fn fetch(&mut self, buffer: &Buffer) -> Vec<u8> {
        self.gpu.wait(&buffer.read().unwrap()).unwrap().into_bytes()
    }

    /// Once everything has come back, and a frame has published that.
    fn staging(&mut self) -> usize {
        self.gpu.drain();
        self.gpu.frame();
        self.gpu.client().gpu_memory().staging as usize
    }
}

#[test]
fn writes_round_every_edge_leave_their_neighbours_intact() {
    let mut rig = Rig::new();
    for edge in [MIB, CHUNK, 2 * CHUNK] {
        let buffer = rig.bytes("data", edge + 16);
        let mut expected = vec![0; edge + 16];
        let cases = [(0, -4), (0, -1), (0, 0), (1, 0), (3, 1), (4, 4), (2, 7)];
        for (seed, (offset, more)) in (0..).zip(cases) {
            let bytes = noise(edge.strict_add_signed(more), seed * 1000);
            expected[offset..][..bytes.len()].copy_from_slice(&bytes);
            buffer.write_bytes(&*bytes, offset as u64).unwrap();
            assert!(rig.fetch(&buffer) == expected, "{edge} {offset} {more}");
        }
        buffer.destroy();
    }
    assert_eq!(rig.gpu.client().take_notices(), []);
}

#[test]
fn reads_round_every_edge_fill_just_their_part_of_the_callers_memory() {
    let mut rig = Rig::new();
    let bytes = noise(2 * CHUNK + 16, 0);
    let buffer = rig.bytes("data", bytes.len());
    buffer.write_bytes(&*bytes, 0).unwrap();
    for edge in [4, MIB, CHUNK, 2 * CHUNK] {
        for size in [edge - 4, edge, edge + 4] {
            let read = buffer.read_range(3, Some(size as u64 / 4)).unwrap();
            let mut into = vec![0xee; size + 3];
            assert_eq!(read.copy_to(&mut into[1..]), Ok(None));
            rig.gpu.drain();
            assert_eq!(read.copy_to(&mut into[1..]), Ok(Some(read.size())));
            assert!(into[1..][..size] == bytes[12..][..size], "{size}");
            assert_eq!([into[0], into[size + 1], into[size + 2]], [0xee; 3]);
            assert_eq!(read.copy_to(&mut into), Err(ReadbackError::Drained));
        }
    }
    assert_eq!(rig.gpu.client().undrained_bytes(), 0);
}

#[test]
fn a_destination_that_is_too_short_does_not_drain() {
    let mut rig = Rig::new();
    let read = rig.words("data", &[7, 8]).read().unwrap();
    rig.gpu.drain();
    let refusal = ReadbackError::NoRoom { size: 8, room: 7 };
    assert_eq!(read.copy_to(&mut [0; 7]), Err(refusal));
    assert_eq!(rig.gpu.wait(&read).unwrap().to_vec::<u32>(), [7, 8]);
}

#[test]
fn a_texture_with_tight_rows_is_read_in_place() {
    let mut rig = Rig::new();
    // Five slices fit in a chunk, and do not fill it.
    let desc = TextureDesc::volume([448, 448, 7], TextureFormat::Rgba32f, false);
    let texture = rig.gpu.client().create_texture("volume", desc).unwrap();
    let mut bytes = noise(texture.bytes() as usize, 0);
    // No float among them is a NaN.
    bytes
        .iter_mut()
        .skip(3)
        .step_by(4)
        .for_each(|it| *it = 0x40);
    texture.write_bytes(bytes.clone()).unwrap();
    assert!(rig.gpu.wait(&texture.read().unwrap()).unwrap().bytes() == bytes);
}

#[test]
fn they_keep_call_order_and_the_bytes_of_the_call_even_behind_a_compile() {
    let mut rig = Rig::new();
    let len = MIB / 2;
    let data = rig.buffer("data", "u32", len as u64);
    let add = rig.pending("add", adder(1));
    for is_compiled in [false, true] {
        let mut reads = Vec::new();
        let mut words = vec![0; len];
        for step in 1..=3 {
            words.fill(step * 100);
            data.write_u32(&words, 0).unwrap();
            words.fill(0);
            reads.push((data.read().unwrap(), [step * 100; 2]));
            data.write_u32(&[step], 0).unwrap();
            add.dispatch(&Dispatch::new(len as u32 / 64).bind(&data))
                .unwrap();
            reads.push((data.read().unwrap(), [step + 1, step * 100 + 1]));
        }
        rig.gpu.frame();
        assert_eq!(
            rig.gpu.renderer().stats().blocked_commands == 0,
            is_compiled
        );
        for (read, [first, rest]) in reads {
            words.fill(rest);
            words[0] = first;
            assert!(rig.gpu.wait(&read).unwrap().to_vec::<u32>() == words);
        }
    }
}

#[test]
fn a_steady_loop_makes_no_buffer_even_after_other_sizes_have_filled_the_pool() {
    let mut rig = rig_with(|limits| limits.staging_pool_bytes = 8 * MIB as u64);
    let (earlier, data) = (rig.bytes("earlier", 8 * MIB), rig.bytes("data", 3 * MIB));
    earlier.write_bytes(noise(8 * MIB, 0), 0).unwrap();
    rig.fetch(&earlier);
    let made = Vec::from_iter((0..5).map(|seed| {
        let bytes = noise(3 * MIB, seed);
        data.write_bytes(&*bytes, 0).unwrap();
        assert!(rig.fetch(&data) == bytes);
        rig.gpu.renderer().stats().buffers_created
    }));
    assert_eq!(made, [made[0]; 5]);
}

#[test]
fn undrained_reads_hold_staging_until_they_are_dropped_and_the_pool_keeps_its_bound() {
    let mut rig = rig_with(|limits| limits.staging_pool_bytes = 4 * MIB as u64);
    let data = rig.bytes("data", 2 * MIB);
    for seed in 0..6 {
        data.write_bytes(noise(2 * MIB, seed), 0).unwrap();
    }
    assert_eq!(rig.staging(), 4 * MIB);

    let mut reads = Vec::from_iter((0..6).map(|_| data.read().unwrap()));
    // Dropped before it arrives.
    reads.pop();
    assert_eq!(rig.staging(), (4 + 12) * MIB);
    rig.frames(700);
    assert!(rig.gpu.wait(&reads[0]).unwrap().bytes() == noise(2 * MIB, 5));
    drop(reads);
    assert_eq!(rig.staging(), (4 + 4) * MIB);
    assert_eq!(rig.gpu.client().undrained_bytes(), 0);
    assert!(rig.fetch(&data) == noise(2 * MIB, 5));
}

#[test]
fn a_refused_write_takes_no_staging() {
    let mut rig = rig_with(|limits| limits.queued_bytes = 3 * MIB as u64);
    let (data, gone) = (rig.bytes("data", 2 * MIB), rig.bytes("gone", 2 * MIB));
    gone.destroy();
    rig.gpu.drain();
    let write = |to: &Buffer, seed| to.write_bytes(noise(2 * MIB, seed), 0);
    write(&data, 1).unwrap();
    assert!(matches!(
        write(&data, 2),
        Err(CallError::Limit(LimitError {
            name: "queued_bytes",
            ..
        }))
    ));
    assert!(matches!(write(&gone, 2), Err(CallError::Destroyed { .. })));
    assert_eq!(rig.staging(), 2 * MIB);
    assert!(rig.fetch(&data) == noise(2 * MIB, 1));
    write(&data, 2).unwrap();
}

#[test]
fn a_command_buffer_that_is_dropped_fails_its_reads_and_frees_its_staging() {
    let (device, queue) = device(DeviceOptions::default());
    let (client, mut renderer) = compute_gpu::connect(&device, &queue, Limits::default());
    let desc = BufferDesc::bytes((CHUNK + MIB) as u64).readback();
    let data = client.create_buffer("data", desc).unwrap();
    data.write_bytes(noise(CHUNK + MIB, 0), 0).unwrap();
    let read = data.read().unwrap();
    client.flush();
    drop(renderer.record());
    assert_eq!(client.gpu_memory().staging, 2 * data.bytes());
    assert!(renderer.record().is_empty());
    assert_eq!(
        read.state(),
        ReadbackState::Failed(ReadbackError::Abandoned)
    );
    assert_eq!(client.gpu_memory().staging, 0);
}

#[test]
fn a_read_that_has_arrived_outlives_the_runtime_and_its_device() {
    let mut rig = Rig::new();
    let (data, bytes) = (rig.bytes("data", 2 * MIB), noise(2 * MIB, 0));
    data.write_bytes(&*bytes, 0).unwrap();
    let (arrived, unread) = (data.read().unwrap(), data.read().unwrap());
    rig.gpu.drain();
    data.write_bytes(&*bytes, 0).unwrap();
    drop(rig);
    assert_eq!(data.write_bytes(&*bytes, 0), Err(CallError::Closed));
    assert!(arrived.take().unwrap().unwrap().bytes() == bytes);
    assert!(unread.is_ready());
}

#[test]
fn a_destroyed_device_fails_a_read_that_it_still_held_and_panics_no_write() {
    let mut rig = Rig::new();
    let (data, mut bytes) = (rig.bytes("data", 2 * MIB), noise(2 * MIB, 0));
    data.write_bytes(&*bytes, 0).unwrap();
    let read = data.read().unwrap();
    rig.gpu.drain();
    rig.gpu.device().destroy();
    let _ = (rig.gpu.device()).poll(compute_gpu::wgpu::PollType::wait_indefinitely());

    let error = read.copy_to(&mut bytes).unwrap_err();
    assert!(matches!(error, ReadbackError::Device(_)), "{error}");
    assert_eq!(read.state(), ReadbackState::Failed(error));
    drop(read);
    assert_eq!(rig.gpu.client().undrained_bytes(), 0);
    // The first finds an idle chunk that is no longer mapped, and the second can make none.
    data.write_bytes(&*bytes, 0).unwrap();
    data.write_bytes(noise(MIB, 0), 0).unwrap();
}
