//! Timestamp queries. Times are only compared with each other, by a margin of hundreds.

use compute_gpu::wgpu::{self, Features};
use compute_gpu::{Dispatch, Headless, Limits, Profiling};

use crate::rig::*;

fn rig_with(required_features: Features) -> Rig {
    compute_testing::claim_device();
    let instance =
        wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
    let descriptor = wgpu::DeviceDescriptor {
        required_features: required_features & adapter.features(),
        ..Default::default()
    };
    let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).unwrap();
    Rig {
        gpu: Headless::new(&device, &queue, Limits::default()),
    }
}

fn counts(rig: &mut Rig) -> Vec<(String, u64)> {
    rig.gpu.drain();
    rig.gpu
        .client()
        .gpu_frame()
        .into_iter()
        .map(|row| (row.name.to_string(), row.dispatches))
        .collect()
}

#[test]
fn the_latest_frame_with_dispatches_is_timed_shader_by_shader() {
    for features in [
        Features::TIMESTAMP_QUERY,
        Features::TIMESTAMP_QUERY | Features::TIMESTAMP_QUERY_INSIDE_PASSES,
    ] {
        let mut rig = rig_with(features);
        let churn =
            "var x = i; for (var n = 0u; n < 20000u; n++) { x = x * x + n; } data_set(i, x);";
        let (light, heavy) = (
            rig.ready("light", adder(1)),
            rig.ready("heavy", kernel(ONE_BUFFER, churn)),
        );
        let data = rig.buffer("data", "u32", 1 << 14);
        let frame = || {
            light.dispatch(&over(&data)).unwrap();
            heavy.dispatch(&Dispatch::new(256).bind(&data)).unwrap();
            data.clear().unwrap();
            light.dispatch(&over(&data)).unwrap();
            light.dispatch(&Dispatch::new(0).bind(&data)).unwrap();
            light.dispatch(&over(&data)).unwrap();
        };
        // The best of several frames, since a software driver compiles on first use and shares its cores.
        let mut best = [f64::MAX; 2];
        for _ in 0..5 {
            frame();
            assert_eq!(
                counts(&mut rig),
                [("compute.light".into(), 3), ("compute.heavy".into(), 1)]
            );
            best.iter_mut()
                .zip(rig.gpu.client().gpu_frame())
                .for_each(|(best, row)| *best = best.min(row.ms));
        }
        assert!(0.0 < best[0] && best[0] < best[1], "{best:?}");
        assert_eq!(rig.read_marked::<u32>(&data, "has a zero")[0], 2);
        data.write_bytes([1], 1).unwrap();
        assert_eq!(
            counts(&mut rig).len(),
            2,
            "a frame without dispatches changes nothing"
        );

        heavy.dispatch(&over(&data)).unwrap();
        assert_eq!(counts(&mut rig), [("compute.heavy".into(), 1)]);
        rig.gpu.client().set_profiling(Profiling::Off);
        frame();
        assert_eq!(counts(&mut rig), [("compute.heavy".into(), 1)]);
    }
}

#[test]
fn a_chain_that_compiles_spread_over_frames_is_reported_whole() {
    let mut rig = rig_with(Features::TIMESTAMP_QUERY);
    let (data, other) = (rig.words("data", &[0]), rig.words("other", &[0]));
    let (earlier, ticker) = (rig.ready("earlier", adder(1)), rig.ready("tick", adder(1)));
    earlier.dispatch(&over(&other)).unwrap();
    rig.gpu.drain();

    let chain = Vec::from_iter((1..=6).map(|step| rig.ready(&format!("s{step}"), adder(step))));
    // The first link runs in the frame of its call, and each other when its compile has ended.
    for (link, step) in chain.iter().zip(1..).skip(1) {
        link.compile(adder(step * 10));
    }
    for link in chain.iter().chain(&chain[..1]) {
        link.dispatch(&over(&data)).unwrap();
    }
    while rig.gpu.client().queued_calls() > 0 {
        ticker.dispatch(&over(&other)).unwrap();
        rig.gpu.frame();
    }
    let mut timed = counts(&mut rig);
    timed.sort();
    let expected = [
        ("s1", 2),
        ("s2", 1),
        ("s3", 1),
        ("s4", 1),
        ("s5", 1),
        ("s6", 1),
        ("tick", 1),
    ];
    assert_eq!(
        timed,
        expected.map(|(name, count)| (format!("compute.{name}"), count))
    );
    assert_eq!(rig.read::<u32>(&data), [202]);

    ticker.dispatch(&over(&other)).unwrap();
    assert_eq!(counts(&mut rig), [("compute.tick".into(), 1)]);
}

#[test]
fn more_changes_of_shader_than_a_query_set_holds_still_run() {
    for features in [
        Features::TIMESTAMP_QUERY,
        Features::TIMESTAMP_QUERY | Features::TIMESTAMP_QUERY_INSIDE_PASSES,
    ] {
        let mut rig = rig_with(features);
        let programs = [rig.ready("a", adder(1)), rig.ready("b", adder(2))];
        let data = rig.words("data", &[0]);
        // A frame that goes untimed must not leave this one's timings standing.
        programs[0].dispatch(&over(&data)).unwrap();
        assert_eq!(counts(&mut rig), [("compute.a".into(), 1)]);
        programs
            .iter()
            .cycle()
            .take(5000)
            .for_each(|program| program.dispatch(&over(&data)).unwrap());
        assert_eq!(rig.read::<u32>(&data), [7501]);
        let is_timed = rig
            .gpu
            .device()
            .features()
            .contains(Features::TIMESTAMP_QUERY_INSIDE_PASSES);
        let expected = [("compute.a".into(), 2500), ("compute.b".into(), 2500)];
        assert_eq!(counts(&mut rig), expected[..if is_timed { 2 } else { 0 }]);
    }
}

#[test]
fn a_frame_in_parts_is_timed_up_to_the_same_number_of_changes() {
    let mut rig = rig_with(Features::TIMESTAMP_QUERY);
    let programs = [rig.ready("a", adder(1)), rig.ready("b", adder(2))];
    let data = rig.words("data", &[0]);
    for program in programs.iter().cycle().take(512) {
        (0..3).for_each(|_| program.dispatch(&over(&data)).unwrap());
    }
    let expected = [("compute.a".into(), 768), ("compute.b".into(), 768)];
    assert_eq!(counts(&mut rig), expected);
}

#[test]
fn a_device_without_timestamps_gives_an_empty_answer() {
    let mut rig = Rig::portable();
    let data = rig.words("data", &[0]);
    rig.pending("add", adder(1)).dispatch(&over(&data)).unwrap();
    assert_eq!(rig.read::<u32>(&data), [1]);
    assert_eq!(counts(&mut rig), []);
}
