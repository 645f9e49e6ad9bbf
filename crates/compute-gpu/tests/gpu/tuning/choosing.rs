//! Timing candidates on the author's launches, remembering the winner, and what can go wrong with that.

use std::fs;
use std::path::Path;

use compute_gpu::{
    Buffer, BufferDesc, DeviceOptions, Dispatch, ElementType, Headless, KernelTuning, Limits,
    NoticeKind, Probe, Profiling, Program, TuningBasis, TuningChoice, Usage, Workgroups, wgpu,
};

use crate::rig::{ONE_BUFFER, Rig, adder, kernel};

const GROUPS: u32 = 1100;

/// A program that adds to a buffer, so that the buffer counts how often each id has run.
struct Adding {
    rig: Rig,
    program: Program,
    data: Buffer,
    total: u32,
    amount: u32,
}

fn limits(mode: KernelTuning, cache: Option<&Path>) -> Limits {
    let mut limits = Limits::default();
    limits.kernel_tuning = mode;
    limits.tuning_cache = cache.map(Path::to_owned);
    limits
}

impl Adding {
    fn timed(cache: Option<&Path>, amount: u32) -> Self {
        Self::on(
            Rig::with(DeviceOptions::default(), limits(KernelTuning::Timed, cache)),
            amount,
        )
    }

    fn on(mut rig: Rig, amount: u32) -> Self {
        Self {
            program: rig.ready("adder", adder(amount)),
            data: rig.buffer("data", "u32", u64::from(GROUPS + 1) * 64),
            rig,
            total: 0,
            amount,
        }
    }

    fn launch(&mut self) {
        self.program
            .dispatch(&Dispatch::new(GROUPS).bind(&self.data))
            .unwrap();
        self.total += self.amount;
    }

    fn choices(&self) -> Vec<TuningChoice> {
        let mut programs = Probe::new(self.rig.gpu.client()).programs();
        programs.remove(0).tuning.unwrap().choices
    }

    /// Launches until the search is over, and checks that each id ran once for each launch.
    fn settle(&mut self) -> TuningChoice {
        for _ in 0..100_000 {
            (0..3).for_each(|_| self.launch());
            self.rig.gpu.drain();
            if self.choices()[0].basis != TuningBasis::Searching {
                break;
            }
        }
        self.launch();
        let expected = [vec![self.total; GROUPS as usize * 64], vec![0; 64]].concat();
        assert!(self.rig.read::<u32>(&self.data) == expected);
        let [choice] = self.choices().try_into().unwrap();
        choice
    }
}

/// The cache's one file, once a background thread has written it.
fn cached_file(folder: &Path, is_written: impl Fn(&str) -> bool) -> std::path::PathBuf {
    for _ in 0..6000 {
        let mut files = fs::read_dir(folder)
            .into_iter()
            .flatten()
            .map(|it| it.unwrap().path());
        if let Some(file) =
            files.find(|it| fs::read_to_string(it).is_ok_and(|text| is_written(&text)))
        {
            return file;
        }
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    panic!("nothing was written");
}

#[test]
fn candidates_are_timed_on_the_launches_themselves_even_with_profiling_off() {
    let mut adding = Adding::timed(None, 1);
    adding.rig.gpu.client().set_profiling(Profiling::Off);
    let choice = adding.settle();
    assert_eq!(
        (choice.basis, choice.ids),
        (TuningBasis::Timed, Some([GROUPS * 64, 1, 1]))
    );
    assert!(choice.times.len() >= 3, "{choice:?}");
    assert!(
        choice.times.iter().all(|it| it.1 > 0.0 && it.1.is_finite()),
        "{choice:?}"
    );
    assert!(adding.rig.gpu.renderer().stats().tuned_dispatches >= 2 * choice.times.len() as u64);
    assert!(adding.rig.gpu.client().gpu_frame().is_empty());
}

#[test]
fn trials_count_in_a_frames_timings_as_any_dispatch_does() {
    let mut adding = Adding::timed(None, 1);
    adding.rig.gpu.client().set_profiling(Profiling::EveryFrame);
    loop {
        (0..5).for_each(|_| adding.launch());
        adding.rig.gpu.drain();
        let timings = adding.rig.gpu.client().gpu_frame();
        assert_eq!(Vec::from_iter(timings.iter().map(|it| it.dispatches)), [5]);
        if adding.choices()[0].basis == TuningBasis::Timed {
            break;
        }
    }
}

#[test]
fn a_winner_is_remembered_for_its_shader_alone() {
    let folder = tempfile::tempdir().unwrap();
    let cache = folder.path().join("not made yet");
    let mut adding = Adding::timed(Some(&cache), 1);
    let timed = adding.settle();
    let file = cached_file(&cache, |it| it.ends_with(&format!("\n{}\n", timed.program)));

    // Each candidate that the file names is taken at its word.
    let text = fs::read_to_string(&file).unwrap();
    for name in [&timed.times[1].0, "the author's workgroups"] {
        fs::write(
            &file,
            text.replace(&format!("\n{}\n", timed.program), &format!("\n{name}\n")),
        )
        .unwrap();
        let cached = Adding::timed(Some(&cache), 1).settle();
        assert_eq!(
            (cached.basis, &*cached.program),
            (TuningBasis::Cached, name)
        );
    }
    assert_eq!(
        Adding::timed(Some(&cache), 2).settle().basis,
        TuningBasis::Timed
    );
}

#[test]
fn a_damaged_or_stale_file_is_ignored_and_replaced() {
    let cache = tempfile::tempdir().unwrap();
    let mut adding = Adding::timed(Some(cache.path()), 1);
    adding.settle();
    let file = cached_file(cache.path(), |it| {
        it.lines().count() == 2 && it.ends_with('\n')
    });
    let text = fs::read_to_string(&file).unwrap();
    let (key, winner) = text.split_once('\n').unwrap();
    let damaged: [Vec<u8>; 4] = [
        text[..text.len() - 4].into(),
        vec![0xff; 5000],
        format!("{}\n{winner}", "0".repeat(key.len())).into(),
        format!("{key}\nworkgroups of 0×0×0\n").into(),
    ];
    for bytes in damaged {
        fs::write(&file, &bytes).unwrap();
        let mut adding = Adding::timed(Some(cache.path()), 1);
        let choice = adding.settle();
        assert_eq!(choice.basis, TuningBasis::Timed);
        cached_file(cache.path(), |it| {
            it == format!("{key}\n{}\n", choice.program)
        });
    }
}

#[test]
fn a_cache_that_cannot_be_written_costs_only_time() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut adding = Adding::timed(Some(&file.path().join("below a file")), 1);
    assert_eq!(adding.settle().basis, TuningBasis::Timed);
    assert_eq!(adding.rig.gpu.client().take_notices(), []);
}

#[test]
fn without_timestamps_the_likeliest_candidate_runs() {
    let mut adding = Adding::on(
        Rig::with(
            DeviceOptions::portable(true),
            limits(KernelTuning::Timed, None),
        ),
        1,
    );
    let choice = adding.settle();
    assert_eq!(choice.basis, TuningBasis::Untimed);
    assert_eq!(
        choice.program,
        "workgroups of 256×1×1, 4 ids each along x, loads first"
    );
    assert!(adding.rig.gpu.renderer().stats().tuned_dispatches > 0);
}

#[test]
fn tuned_programs_that_cannot_be_built_leave_the_plain_one_and_say_so_once() {
    compute_testing::claim_device();
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
    // The tuned pipelines of a dispatch have a second bind group.
    let mut descriptor = compute_gpu::device_descriptor(&adapter, DeviceOptions::default());
    descriptor.required_limits.max_bind_groups = 1;
    let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).unwrap();
    let gpu = Headless::new(&device, &queue, limits(KernelTuning::Timed, None));
    let mut adding = Adding::on(Rig { gpu }, 1);

    let choice = adding.settle();
    assert_eq!(
        (choice.basis, &*choice.program),
        (TuningBasis::Untimed, "the author's workgroups")
    );
    let notices = adding.rig.gpu.client().take_notices();
    assert_eq!(
        Vec::from_iter(notices.iter().map(|it| it.kind)),
        [NoticeKind::Untuned]
    );
    assert!(
        notices[0]
            .to_string()
            .starts_with("[compute] 'adder' runs without a tuned program: ")
    );
    assert!(adding.program.status()[0].ok);
}

#[test]
fn by_default_only_large_launches_on_a_gpu_are_tuned() {
    let mut adding = Adding::on(
        Rig::with(
            DeviceOptions::default(),
            limits(KernelTuning::default(), None),
        ),
        1,
    );
    if adding.rig.gpu.device().adapter_info().device_type == wgpu::DeviceType::Cpu {
        return assert_eq!(
            Probe::new(adding.rig.gpu.client()).programs()[0].tuning,
            None
        );
    }
    let small = adding.rig.words("small", &[0; 64]);
    adding
        .program
        .dispatch(&Dispatch::new(64).bind(&small))
        .unwrap();
    adding.rig.gpu.drain();
    assert_eq!(adding.choices(), []);
    assert_eq!(adding.settle().basis, TuningBasis::Timed);
}

#[test]
fn indirect_counts_of_zero_or_past_the_limit_run_nothing() {
    let mut rig = Rig::with(DeviceOptions::default(), limits(KernelTuning::Always, None));
    let program = rig.ready("adder", kernel(ONE_BUFFER, "data[0] = 1u;"));
    let too_many = rig
        .gpu
        .device()
        .limits()
        .max_compute_workgroups_per_dimension
        + 1;
    let desc = BufferDesc::new(ElementType::u32(), 3).usage(Usage::INDIRECT);
    let counts = rig.gpu.client().create_buffer("counts", desc).unwrap();
    for (groups, expected) in [
        ([0, 1, 1], 0),
        ([5, 0, 1], 0),
        ([5, 5, 0], 0),
        ([1, too_many, 1], 0),
        ([1, 1, 1], 1),
    ] {
        let (data, buffer) = (rig.words("data", &[0]), (&counts).into());
        counts.write(&groups, 0).unwrap();
        program
            .dispatch(&Dispatch::new(Workgroups::Indirect { buffer, offset: 0 }).bind(&data))
            .unwrap();
        let found = match groups.contains(&too_many) {
            true => rig.read_marked::<u32>(&data, &too_many.to_string()),
            false => rig.read(&data),
        };
        assert_eq!(found, [expected], "{groups:?}");
    }
    assert_eq!(rig.gpu.renderer().stats().tuned_dispatches, 5);
}
