//! Ranges of a host's buffer, which may overlap.

use std::ops::Range;

use compute_gpu::{Buffer, CopyRange, Dispatch, ElementType, ReportDepth, wgpu};

use crate::rig::*;

/// Words in 256 bytes, which is aligned on every device.
const BLOCK: u64 = 64;

fn host_buffer(rig: &Rig, blocks: u64) -> wgpu::Buffer {
    use wgpu::BufferUsages as Gpu;
    rig.gpu.device().create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: blocks * BLOCK * 4,
        usage: Gpu::STORAGE | Gpu::COPY_SRC | Gpu::COPY_DST | Gpu::INDIRECT,
        mapped_at_creation: false,
    })
}

fn import(rig: &Rig, name: &str, host: &wgpu::Buffer, blocks: Range<u64>) -> Buffer {
    let bytes = blocks.start * BLOCK * 4..blocks.end * BLOCK * 4;
    (rig.gpu.client())
        .import_buffer_range(name, host, bytes, ElementType::u32())
        .unwrap()
}

#[test]
fn random_calls_on_overlapping_ranges_keep_their_order() {
    let mut rig = Rig::new();
    let host = host_buffer(&rig, 4);
    let spans = [0..4, 0..2, 1..3, 3..4, 1..3];
    let ranges = spans.clone().map(|span| import(&rig, "range", &host, span));
    let body = "for (var at = i; at < data_len(); at += 64u) { data[at] = data[at] * 3u + 1u; }";
    let step = rig.pending("step", kernel(ONE_BUFFER, body));
    let (mut model, mut reads) = (vec![0u32; 4 * BLOCK as usize], Vec::new());
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..600 {
        let [this, other] = [(); 2].map(|()| random.usize(..spans.len()));
        let words = |index: usize| {
            let span = &spans[index];
            (span.start * BLOCK) as usize..(span.end * BLOCK) as usize
        };
        let (range, start) = (&ranges[this], words(this).start);
        match random.u8(..20) {
            0..6 => {
                step.dispatch(&over(range)).unwrap();
                (model[words(this)].iter_mut())
                    .for_each(|it| *it = it.wrapping_mul(3).wrapping_add(1));
            }
            6..10 => {
                let (at, value) = (random.u64(..range.len()), random.u32(..));
                range.write_u32(&[value], at).unwrap();
                model[start + at as usize] = value;
            }
            10..12 => {
                let part = CopyRange {
                    from: 3,
                    to: 9,
                    len: Some(40),
                };
                range.copy_from(&ranges[other], part).unwrap();
                let from = words(other).start + 3;
                model.copy_within(from..from + 40, start + 9);
            }
            12 => {
                range.clear().unwrap();
                model[words(this)].fill(0);
            }
            13 => step.compile(kernel(ONE_BUFFER, body)),
            14 => rig.gpu.frame(),
            _ => reads.push((range.read().unwrap(), model[words(this)].to_vec())),
        }
    }
    for (read, expected) in reads {
        assert_eq!(rig.gpu.wait(&read).unwrap().to_vec::<u32>(), expected);
    }
    assert!(rig.gpu.client().failing().is_empty());
}

#[test]
fn a_dispatch_takes_two_ranges_of_one_buffer_only_as_wgpu_allows() {
    let mut rig = Rig::new();
    let host = host_buffer(&rig, 3);
    let [low, wide, high] = [("low", 0..1), ("wide", 0..2), ("high", 2..3)]
        .map(|(name, blocks)| import(&rig, name, &host, blocks));
    let bindings = |access| {
        format!(
            "bindings: [{{ name: a, element: u32, access: {access} }}, {{ name: b, element: u32 }}]"
        )
    };
    let both = rig.ready(
        "both",
        kernel(&bindings("read_write"), "a[i] = 1u; b[i] = 2u;"),
    );
    let copy = rig.ready("copy", kernel(&bindings("read"), "b[i] = a[i];"));
    let add = rig.ready("add", adder(1));
    both.dispatch(&over(&low).bind(&high)).unwrap();
    both.dispatch(&over(&low).bind(&wide)).unwrap();
    copy.dispatch(&over(&low).bind(&high)).unwrap();
    let counts = compute_gpu::Workgroups::Indirect {
        buffer: (&low).into(),
        offset: 0,
    };
    add.dispatch(&Dispatch::new(counts).bind(&high)).unwrap();
    rig.gpu.drain();
    let failing = rig.gpu.client().failing();
    assert_eq!(rig.read::<u32>(&wide), [[1; 64], [0; 64]].concat());
    assert_eq!(rig.read::<u32>(&high), [2; 64]);

    let errors = Vec::from_iter(failing.iter().map(last_error));
    assert_eq!(errors.len(), 3, "{errors:#?}");
    assert!(
        errors[0].contains("the indirect workgroup count"),
        "{errors:#?}"
    );
    assert!(errors[1].starts_with("'low' in slot `a` (read_write) and 'wide' in slot `b`"));
    assert!(errors[2].starts_with("'low' in slot `a` (read) and 'high' in slot `b`"));
}

#[test]
fn a_range_that_cannot_be_bound_is_refused() {
    let rig = Rig::portable();
    let host = host_buffer(&rig, 2);
    let (client, backwards) = (rig.gpu.client(), Range { start: 256, end: 0 });
    for (bytes, reason) in [
        (4..260, "must start at a multiple"),
        (256..516, "does not lie within"),
        (backwards, "does not lie within"),
        (0..6, "whole number of elements"),
    ] {
        let refusal = client.import_buffer_range("bad", &host, bytes, ElementType::u32());
        assert!(refusal.unwrap_err().to_string().contains(reason));
    }
}

#[test]
fn a_report_counts_an_overlap_once_and_never_offers_what_is_the_hosts() {
    let mut rig = Rig::new();
    let (shared, whole) = (host_buffer(&rig, 8), host_buffer(&rig, 1));
    let _parts = [0..2, 1..3, 5..6].map(|blocks| import(&rig, "part", &shared, blocks));
    let _twice = [(); 2].map(|()| import(&rig, "twice", &whole, 0..1));
    rig.frames(5);
    let mut pending = rig.gpu.client().memory_report(ReportDepth::Full).unwrap();
    rig.gpu.drain();
    let sums = pending.take(|_| ()).unwrap().unwrap().sums;
    let blocks = [
        sums.nominal_bytes,
        sums.allocated_bytes,
        sums.live_bytes,
        sums.backing_bytes,
    ];
    assert_eq!(blocks.map(|bytes| bytes / 256), [7, 5, 5, 9]);
    assert_eq!(sums.reclaimable_bytes, 0);
}
