//! The failures and messages that the inspector keeps of a shader.

use std::sync::Arc;

use compute_gpu::{DeviceOptions, Dispatch, Headless, Limits};
use compute_runtime::HeadlessRuntime;
use compute_runtime::assets::MemoryStore;
use compute_runtime::inspect::Inspector;

use crate::live_support::{Live, Running, add_shader, body};

const FILE: &str = "a.computeShader/shader.wgsl";

struct Rig {
    live: Live,
    inspector: Inspector,
    a: Running,
}

impl Rig {
    fn new(body: &str, choose: impl FnOnce(&mut Limits)) -> Self {
        compute_testing::claim_device();
        let store = Arc::new(MemoryStore::new());
        add_shader(&store, "a", body);
        let mut limits = Limits::default();
        choose(&mut limits);
        let (device, queue) = compute_gpu::open_device(DeviceOptions::default()).unwrap();
        let gpu = Headless::new(&device, &queue, limits);
        let host = HeadlessRuntime::new(gpu, store, Default::default());
        let runtime = host.runtime().clone();
        let inspector = Inspector::new(&runtime);
        let mut live = Live { host, runtime };
        let a = live.start("a");
        Self { live, inspector, a }
    }

    /// Dispatches in a frame of its own, and gives that frame.
    fn dispatch(&mut self, workgroups: u32) -> u64 {
        let call = Dispatch::new(workgroups).bind(&self.a.data);
        self.a.shader.dispatch(&call).unwrap();
        self.live.host.frame();
        self.live.runtime.client().frame()
    }

    fn edit(&mut self, text: &str) {
        self.live
            .runtime
            .vfs()
            .write(FILE, text.as_bytes())
            .unwrap();
        self.live.settle();
    }

    /// Whether each message is old, and whether each failure is.
    fn ages(&mut self) -> (Vec<bool>, Vec<bool>) {
        self.live.settle();
        let detail = self.inspector.shader("a").unwrap();
        (
            detail.messages.iter().map(|it| it.old).collect(),
            detail.last_failures.iter().map(|it| it.old).collect(),
        )
    }
}

#[test]
fn a_failure_outlasts_its_record_and_any_number_of_repeats_of_another() {
    let mut rig = Rig::new(&body(1), |limits| limits.retire_after_frames = 2);
    let gone = Running::of(rig.a.shader.clone()).data;
    gone.destroy();
    rig.a
        .shader
        .dispatch(&Dispatch::new(1).bind(&gone))
        .unwrap();
    let once = rig.dispatch(1);
    let repeats = Vec::from_iter((0..100).map(|_| rig.dispatch(0)));
    rig.dispatch(1);
    rig.live.settle();

    let detail = rig.inspector.shader("a").unwrap();
    assert!(matches!(&detail.targets[..], [only] if only.ok));
    let failures = &detail.last_failures;
    let rows = failures
        .iter()
        .map(|it| (&it.target, it.count, it.first_frame, it.last_frame));
    assert_eq!(
        Vec::from_iter(rows),
        [
            (gone.key(), 1, once, once),
            (rig.a.data.key(), 100, repeats[0], repeats[99])
        ]
    );
    let reason = failures[0].reason.to_string();
    assert!(
        reason.contains(&**gone.key()) && reason.contains("destroyed"),
        "{reason}"
    );
}

#[test]
fn the_last_32_different_failures_are_kept() {
    let mut rig = Rig::new(&body(1), |_| ());
    let frames = Vec::from_iter((0..40).map(|index| rig.dispatch(u32::MAX - index)));
    let failures = rig.inspector.shader("a").unwrap().last_failures;
    assert_eq!(
        Vec::from_iter(failures.iter().map(|it| it.last_frame)),
        frames[8..]
    );
}

#[test]
fn a_failed_check_has_the_frame_of_its_dispatch_and_is_old_after_an_edit() {
    let asserting = "@compute @workgroup_size(1)\nfn main() { zero_assert(data[0] > 0.0); }\n";
    let mut rig = Rig::new(asserting, |limits| limits.checked = true);
    let frames = [rig.dispatch(1), rig.dispatch(1)];
    assert_eq!(rig.ages(), (vec![false; 2], vec![false]));
    let failure = &rig.inspector.shader("a").unwrap().last_failures[0];
    assert_eq!(
        (failure.count, [failure.first_frame, failure.last_frame]),
        (2, frames)
    );

    rig.edit(&format!("// moved\n{asserting}"));
    assert_eq!(rig.ages(), (vec![true; 2], vec![true]));
    rig.dispatch(1);
    assert_eq!(rig.ages(), (vec![true, true, false], vec![true, false]));

    // The last good program runs on, and its lines are not those of the file.
    rig.edit(&format!(
        "// moved\n// again\n{}",
        asserting.replace("data", "dat")
    ));
    rig.dispatch(1);
    assert_eq!(rig.ages(), (vec![true; 4], vec![true; 2]));
}

#[test]
fn a_compile_error_is_old_once_it_is_mended() {
    let mut rig = Rig::new(&body("missing"), |_| ());
    rig.dispatch(1);
    assert_eq!(rig.ages().1, [false]);
    rig.edit(&body(1));
    assert_eq!(rig.ages().1, [true]);
}

#[test]
fn every_message_is_either_listed_or_counted() {
    let printing = "@compute @workgroup_size(1) fn main() { zero_print(\"{}\", data[0]); }";
    let mut rig = Rig::new(printing, |limits| {
        limits.checked = true;
        limits.prints_per_dispatch = 50;
    });
    let mut made = 0;
    for (prints, listed) in [(20, 20), (20, 32), (1000, 32)] {
        rig.dispatch(prints);
        rig.live.settle();
        made += u64::from(prints);
        let detail = rig.inspector.shader("a").unwrap();
        assert_eq!(
            (detail.messages.len() as u64, detail.omitted_messages),
            (listed, made - listed)
        );
    }
}
