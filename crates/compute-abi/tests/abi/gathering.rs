//! Gathered appends store and count what plain ones do.

use compute_abi::{RunArgs, Variant};
use compute_gpu::Dispatch;

use crate::rig::{Rig, out};
use crate::tuning_rig::off_and_on;

/// Where appends stop raising a counter.
const COUNTER_LIMIT: u64 = 0xf000_0000;

fn keeping(capacity: u32) -> String {
    format!(
        "determinism: float_order
params: [{{ name: short, type: int }}]
bindings: [{{ name: kept, element: u32, capacity: {capacity}, append: true }}]"
    )
}

/// Invocation `i` appends `i % 23` numbers, far more than can be staged, and some leave early.
const UNEVEN: &str = "
    if i >= zero_n() || i % 5u == 0u { return; }
    for (var k = 0u; k < i % 23u; k++) {
        if k % 2u == 0u { kept_append(i * 32u + k); continue; }
        if i % 7u == 0u { return; }
        kept_append(i * 32u + k);
    }";

fn uneven(n: u32) -> Vec<u32> {
    let appended = |i: u32| (i % 23).min(if i.is_multiple_of(7) { 1 } else { 23 });
    (0..n)
        .filter(|i| i % 5 != 0)
        .flat_map(|i| (0..appended(i)).map(move |k| i * 32 + k))
        .collect()
}

/// A kernel of `statements` that is widened, and one that its barrier keeps from that.
fn wide_and_narrow(rig: &Rig, bindings: &str, statements: &str) -> [Variant; 2] {
    [("wide", ""), ("narrow", "workgroupBarrier();")]
        .map(|(name, first)| rig.variant(name, bindings, &format!("{first}{statements}")))
}

#[test]
fn every_element_arrives_once_whether_it_is_staged_or_spills() {
    off_and_on(|rig| {
        let sizes = [1, 2, 65, 257, 1025, 30_000];
        for variant in wide_and_narrow(rig, &keeping(300_000), UNEVEN) {
            for n in sizes {
                let run = variant.run(&RunArgs::new(n.into())).unwrap();
                assert!(rig.sorted(out(&run)) == uneven(n), "n = {n}");
            }
        }
        2 * sizes.len() as u64
    });
}

#[test]
fn a_full_output_holds_distinct_elements_and_the_wanted_count() {
    off_and_on(|rig| {
        let all = uneven(5000);
        for variant in wide_and_narrow(rig, &keeping(777), UNEVEN) {
            let run = variant.run(&RunArgs::new(5000)).unwrap();
            assert_eq!(rig.count(out(&run)), (777, all.len() as u64));
            let mut found = rig.sorted(out(&run));
            found.dedup();
            found.retain(|value| all.binary_search(value).is_ok());
            assert_eq!(found.len(), 777);
        }
        2
    });
}

#[test]
fn a_kept_output_goes_on_from_its_count() {
    off_and_on(|rig| {
        let statements = "if i < zero_n() { kept_append(zero_n() + i); }";
        for variant in wide_and_narrow(rig, &keeping(4000), statements) {
            let run = variant.run(&RunArgs::new(1100)).unwrap();
            let mut again = RunArgs::new(2200);
            variant
                .run(again.output("kept", out(&run)).keep("kept"))
                .unwrap();
            assert_eq!(rig.sorted(out(&run)), Vec::from_iter(1100..4400));
        }
        4
    });
}

#[test]
fn the_counter_stops_short_of_wrapping() {
    off_and_on(|rig| {
        let bindings = keeping(4);
        let nearly_full = rig.variant(
            "nearly_full",
            &bindings,
            "workgroupBarrier(); kept_store(i, 9u); kept_set_count(0xf0000000u - u32(params.short));",
        );
        for variant in wide_and_narrow(rig, &bindings, "kept_append(i);") {
            for (short, left) in [(0.0, 0), (10.0, 0), (3000.0, 0), (5000.0, 904)] {
                let run = nearly_full
                    .run(RunArgs::new(1).param("short", short))
                    .unwrap();
                let mut args = RunArgs::new(4096);
                variant
                    .run(args.output("kept", out(&run)).keep("kept"))
                    .unwrap();
                assert_eq!(rig.count(out(&run)), (4, COUNTER_LIMIT - left));
                assert_eq!(rig.read(out(&run)), [9; 4]);
            }
        }
        8
    });
}

#[test]
fn structs_and_flat_vectors_are_gathered_side_by_side() {
    off_and_on(|rig| {
        let (_, kernel) = rig.whole(
            "several",
            "determinism: float_order
bindings:
  - { name: pairs, element: Pair, capacity: n, append: true }
  - { name: v, element: vec3u, stride: 12, capacity: n, append: true }
  - { name: slots, element: u32, capacity: n, append: true }",
            "struct Pair { a: u32, b: u32 }
            var<workgroup> seen: atomic<u32>;
            @compute @workgroup_size(64, 2)
            fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
                atomicAdd(&seen, 1u);
                workgroupBarrier();
                let i = id.x;
                if id.y == 1u && i % 2u == 0u { pairs_append(Pair(i, atomicLoad(&seen))); }
                if id.y == 0u && i % 3u == 0u { v_append(vec3u(i, i + 1u, lane)); }
                if id.y == 0u { let slot = slots_append(0u); slots_store(slot, slot); }
            }",
        );
        let run = kernel
            .variant([])
            .unwrap()
            .run(&RunArgs::new(1280))
            .unwrap();
        let mut rows = |name, lanes| {
            let numbers = rig.read(run.output(name).unwrap());
            let mut rows = Vec::from_iter(numbers.chunks(lanes).map(<[u32]>::to_vec));
            rows.sort_unstable();
            rows
        };
        let every = |step| (0..1280).step_by(step);
        assert_eq!(rows("pairs", 2), Vec::from_iter(every(2).map(|i| [i, 128])));
        assert_eq!(
            rows("v", 3),
            Vec::from_iter(every(3).map(|i| [i, i + 1, i % 64]))
        );
        assert_eq!(rows("slots", 1), Vec::from_iter(every(1).map(|i| [i])));
        1
    });
}

#[test]
fn a_plain_dispatch_gathers_too() {
    off_and_on(|rig| {
        let (program, kernel) = rig.kernel("plain", &keeping(1), UNEVEN);
        program.compile(kernel.shader().clone());
        let expected = uneven(40 * 64);
        let kept = rig.words("kept", &vec![0; expected.len()]);
        let counter = rig.words("counter", &[0]);
        program
            .dispatch(&Dispatch::new(40).bind(&kept).bind(&counter))
            .unwrap();
        assert_eq!(rig.read(&counter), [expected.len() as u32]);
        assert!(rig.sorted(&kept) == expected);
        1
    });
}
