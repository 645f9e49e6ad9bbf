//! A widened kernel runs exactly the invocations that the plain one does.

use compute_abi::RunArgs;
use compute_gpu::KernelTuning;

use crate::rig::{Rig, out};
use crate::tuning_rig::off_and_on;

const HITS: &str = "bindings: [{ name: hits, element: atomic<u32> }]";

/// Counts the calls for each id. The last element takes those of ids that are out of range.
fn counting(width: u32) -> String {
    format!(
        "@compute @workgroup_size({width})
        fn main(@builtin(global_invocation_id) id: vec3<u32>) {{
            var fresh: u32;
            fresh += 1u + id.y + id.z;
            atomicAdd(&hits[min(id.x, arrayLength(&hits) - 1u)], fresh);
        }}"
    )
}

/// Runs the kernel, and checks that it ran once for each id below `ids` and for no other.
fn check_ids(rig: &mut Rig, variant: &compute_abi::Variant, mut args: RunArgs, ids: u32) {
    let hits = rig.words("hits", &vec![0; ids as usize + 1]);
    variant.run(args.input("hits", &hits)).unwrap();
    let found = rig.read(&hits);
    let wrong = (0..=ids).find(|&id| found[id as usize] != u32::from(id < ids));
    assert_eq!(wrong, None, "of {ids} ids");
    hits.destroy();
}

#[test]
fn the_ids_are_those_of_whole_workgroups_of_the_authors_size() {
    off_and_on(|rig| {
        let sizes = [1, 63, 64, 255, 256, 257, 1023, 1024, 1025, 5000, 70_001];
        let widths = [1, 7, 64, 100, 256];
        for width in widths {
            let (_, kernel) = rig.whole(&format!("w{width}"), HITS, &counting(width));
            let variant = kernel.variant([]).unwrap();
            for n in sizes {
                let args = RunArgs::new(u64::from(n));
                check_ids(rig, &variant, args, u32::next_multiple_of(n, width));
            }
        }
        (sizes.len() * widths.len()) as u64
    });
}

#[test]
fn a_run_whose_ids_would_wrap_fails_and_runs_nothing() {
    off_and_on(|rig| {
        let (program, kernel) = rig.whole("wrapping", HITS, &counting(192));
        let (variant, hits) = (kernel.variant([]).unwrap(), rig.words("hits", &[0; 65]));
        // The largest multiple of 192 below 2^32 is 4,294,967,232.
        for n in [4_294_967_233, 4_294_967_295] {
            variant.run(RunArgs::new(n).input("hits", &hits)).unwrap();
            rig.gpu.drain();
            let reason = program.status()[0].last_error.clone().unwrap().to_string();
            assert!(reason.starts_with(&format!("n is {n},")), "{reason}");
            assert!(reason.contains("at most 4294967232"), "{reason}");
            assert_eq!(rig.read(&hits), [0; 65]);
        }
        0
    });
}

#[test]
fn a_retry_loop_is_widened_and_a_wait_is_not() {
    off_and_on(|rig| {
        let sum = "var old = atomicLoad(&hits[0]);
            loop {
                let tried = atomicCompareExchangeWeak(&hits[0], old, old + i);
                if tried.exchanged { break; }
                old = tried.old_value;
            }";
        let wait = "while atomicLoad(&hits[1]) == 0u {} atomicAdd(&hits[0], i);";
        for (name, statements) in [("sum", sum), ("wait", wait)] {
            let hits = rig.words("hits", &[0, 1]);
            let variant = rig.variant(name, HITS, statements);
            variant.run(RunArgs::new(640).input("hits", &hits)).unwrap();
            assert_eq!(rig.read(&hits), [(0..640).sum(), 1]);
        }
        1
    });
}

#[test]
fn a_live_count_cuts_the_ids_short() {
    off_and_on(|rig| {
        let counted = rig.variant(
            "counted",
            "params: [{ name: live, type: int }]\nbindings: [{ name: kept, element: u32, capacity: 9000, append: true, overflow: drop }]",
            "workgroupBarrier(); kept_set_count(u32(params.live));",
        );
        let variant = rig
            .whole("hits", HITS, &counting(48))
            .1
            .variant([])
            .unwrap();
        let counts = [0u32, 1, 48, 49, 2304, 2305, 8999, 20_000];
        for live in counts {
            let first = counted.run(RunArgs::new(1).param("live", live));
            let args = RunArgs::over(out(&first.unwrap()));
            check_ids(rig, &variant, args, live.min(9000).next_multiple_of(48));
        }
        counts.len() as u64
    });
}

#[test]
fn a_kernel_that_hides_a_built_in_function_is_tuned() {
    off_and_on(|rig| {
        let (_, kernel) = rig.whole(
            "hider",
            "determinism: float_order\nbindings: [{ name: kept, element: u32, capacity: n, append: true }]",
            "fn min(a: u32, b: u32) -> u32 { return a + b; }
            @compute @workgroup_size(64)
            fn main(@builtin(global_invocation_id) id: vec3<u32>) { kept_append(min(id.x, 5u)); }",
        );
        let run = kernel.variant([]).unwrap().run(&RunArgs::new(640)).unwrap();
        assert_eq!(rig.sorted(out(&run)), Vec::from_iter(5..645));
        1
    });
}

#[test]
fn an_error_reads_the_same_with_tuning_on() {
    let [off, on] = [KernelTuning::Off, KernelTuning::Always].map(|when| {
        let mut rig = Rig::tuning(when);
        let variant = rig.variant("broken", HITS, "atomicAdd(&hit[i], 1u);");
        rig.gpu.drain();
        variant.usage().unwrap_err().to_string()
    });
    assert!(on.contains("shader.wgsl:4:12"), "{on}");
    assert_eq!(on, off);
}
