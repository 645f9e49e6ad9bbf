//! Right kernels run clean, and each barrier or `atomic` that is taken from one is missed at the right
//! lines.

use compute_wgsl::Shader;

use crate::checked::{checked, run};
use crate::races::pairs;

const BINDINGS: &str =
    "bindings: [{ name: src, access: read, element: u32 }, { name: dst, element: Out }]";

/// A line that ends in `// A B` touches what the mutations `A` and `B` leave unordered, and each
/// barrier is named before its statement.
struct Case {
    text: &'static str,
    workgroups: [u32; 3],
    oracle: fn(&[u32]) -> Vec<u32>,
    /// Each mutation's name, and the texts that it replaces.
    mutations: &'static [(&'static str, &'static [(&'static str, &'static str)])],
}

fn check(case: &Case) {
    let mut rig = checked();
    let input = Vec::from_iter((0..1024u32).map(|it| it.wrapping_mul(2_654_435_761) >> 26));
    let (src, expected) = (rig.words("src", &input), (case.oracle)(&input));
    let dst = rig.words("dst", &vec![0; expected.len()]);
    let shader = |text: &str| Shader::from_text(BINDINGS, text).unwrap();
    assert_eq!(
        run(&mut rig, shader(case.text), case.workgroups, &[&src, &dst]),
        []
    );
    assert_eq!(rig.read::<u32>(&dst), expected);

    for (name, changes) in case.mutations {
        let text = changes
            .iter()
            .fold(case.text.to_owned(), |text, (old, new)| {
                assert!(text.contains(old), "{old}");
                text.replace(old, new)
            });
        let is_marked = |line: &str| {
            line.split_once("// ")
                .is_some_and(|it| it.1.split(' ').any(|it| it == *name))
        };
        let marked = Vec::from_iter(
            (1..)
                .zip(text.lines())
                .filter(|it| is_marked(it.1))
                .map(|it| it.0),
        );
        let found = pairs(&run(
            &mut rig,
            shader(&text),
            case.workgroups,
            &[&src, &dst],
        ));
        // An invocation reports only its first race, and which that is depends on the device.
        let is_right = found.as_flattened().iter().all(|it| marked.contains(it));
        assert!(
            is_right && !found.is_empty(),
            "{name}: {found:?} among {marked:?}"
        );
    }
}

#[test]
fn a_tiled_product() {
    check(&Case {
        text: "alias Out = u32;
            var<workgroup> left: array<array<u32, 8>, 8>;
            var<workgroup> right: array<array<u32, 8>, 8>;
            @compute @workgroup_size(8, 8)
            fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_id) l: vec3u) {
                var sum = 0u;
                for (var t = 0u; t < 32u; t += 8u) {
                    left[l.y][l.x] = src[id.y * 32u + t + l.x]; // filled used
                    right[l.y][l.x] = src[(t + l.y) * 32u + id.x]; // filled used
                    /* filled */ workgroupBarrier();
                    for (var k = 0u; k < 8u; k++) {
                        sum += left[l.y][k] * right[k][l.x]; // filled used
                    }
                    /* used */ workgroupBarrier();
                }
                dst[id.y * 32u + id.x] = sum;
            }",
        workgroups: [4, 4, 1],
        oracle: |a| Vec::from_iter((0..1024).map(|at| (0..32).map(|k| a[at / 32 * 32 + k] * a[k * 32 + at % 32]).sum())),
        mutations: &[
            ("filled", &[("/* filled */ workgroupBarrier();", "")]),
            ("used", &[("/* used */ workgroupBarrier();", "")]),
        ],
    });
}

#[test]
fn a_reduction() {
    check(&Case {
        text: "alias Out = atomic<u32>;
            var<workgroup> sums: array<u32, 64>;
            @compute @workgroup_size(64)
            fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) l: u32) {
                sums[l] = src[id.x]; // filled
                /* filled */ workgroupBarrier();
                for (var step = 32u; step > 0u; step /= 2u) {
                    if l < step {
                        let other = sums[l + step]; // filled halved
                        sums[l] += other; // halved
                    }
                    /* halved */ workgroupBarrier();
                }
                if l == 0u {
                    atomicAdd(&dst[0], sums[0]); // total
                }
            }",
        workgroups: [16, 1, 1],
        oracle: |values| vec![values.iter().sum()],
        mutations: &[
            ("filled", &[("/* filled */ workgroupBarrier();", "")]),
            ("halved", &[("/* halved */ workgroupBarrier();", "")]),
            ("total", &[("atomic<u32>", "u32"), ("atomicAdd(&dst[0], sums[0])", "dst[0] += sums[0]")]),
        ],
    });
}

#[test]
fn a_scan() {
    check(&Case {
        text: "alias Out = u32;
            var<workgroup> sums: array<u32, 64>;
            @compute @workgroup_size(64)
            fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) l: u32) {
                var sum = src[id.x];
                sums[l] = sum; // filled
                /* filled */ workgroupBarrier();
                for (var step = 1u; step < 64u; step *= 2u) {
                    if l >= step { sum += sums[l - step]; } // filled read added
                    /* read */ workgroupBarrier();
                    sums[l] = sum; // read added
                    /* added */ workgroupBarrier();
                }
                dst[id.x] = sum;
            }",
        workgroups: [16, 1, 1],
        oracle: |values| Vec::from_iter((0..1024).map(|at| values[at / 64 * 64..=at].iter().sum())),
        mutations: &[
            ("filled", &[("/* filled */ workgroupBarrier();", "")]),
            ("read", &[("/* read */ workgroupBarrier();", "")]),
            ("added", &[("/* added */ workgroupBarrier();", "")]),
        ],
    });
}

/// An atomic has no plain access in WGSL, so the barriers matter only once the bins are plain too.
#[test]
fn a_histogram() {
    check(&Case {
        text: "alias Out = atomic<u32>;
            var<workgroup> bins: array<atomic<u32>, 64>;
            @compute @workgroup_size(64)
            fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) l: u32) {
                atomicAdd(&bins[src[id.x] / 2u], 1u); // local
                workgroupBarrier();
                let count = atomicLoad(&bins[l]);
                atomicAdd(&dst[l], count); // global
            }",
        workgroups: [16, 1, 1],
        oracle: |values| Vec::from_iter((0..64).map(|bin| values.iter().filter(|&it| it / 2 == bin).count() as u32)),
        mutations: &[
            ("local", &[("array<atomic<u32>", "array<u32"), ("atomicAdd(&bins[src[id.x] / 2u], 1u)", "bins[src[id.x] / 2u]++"), ("atomicLoad(&bins[l])", "bins[l]")]),
            ("global", &[("Out = atomic<u32>", "Out = u32"), ("atomicAdd(&dst[l], count)", "dst[l] += count")]),
        ],
    });
}
