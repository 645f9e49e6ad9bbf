//! Launches by name: what they cost once warm, and that tuning keeps their ids exact.

use compute_abi::{LaunchArgs, Launcher};
use compute_gpu::RenderStats;
use compute_wgsl::Shader;

use crate::rig::{Rig, SRC};
use crate::tuning_rig::off_and_on;

impl Rig {
    fn launcher(&self, bindings: &str, size: &str, statements: &str) -> Launcher {
        let body = format!(
            "@compute @workgroup_size({size})
             fn main(@builtin(global_invocation_id) id: vec3u) {{ let i = id.x; {statements} }}"
        );
        let launcher = Launcher::new(self.gpu.client().create_program("launched", "launched"));
        launcher.set_source(Shader::from_text(bindings, &body));
        launcher
    }

    fn stats(&mut self) -> RenderStats {
        self.gpu.drain();
        self.gpu.renderer().stats()
    }
}

#[test]
fn warm_frames_make_no_gpu_object_and_compile_nothing() {
    let mut rig = Rig::new();
    let pick = rig.launcher(
        &format!(
            "determinism: float_order\nparams: [{{ name: least, type: uint }}]\n\
             bindings: [{SRC}, {{ name: kept, element: u32, capacity: n, append: true }}]"
        ),
        "64",
        "if src[i] >= params.least { kept_append(src[i]); }",
    );
    let add = rig.launcher(
        &format!(
            "bindings: [{SRC}, {{ name: by, kind: uniform, element: vec2u }}, \
             {{ name: dst, element: u32, count: len(src) }}]"
        ),
        "64",
        "dst[i] = src[i] * by.x + by.y;",
    );
    let src = rig.words("src", &Vec::from_iter(0..100));
    let mut frames = |frames: std::ops::Range<u32>| {
        for frame in frames {
            let picked = pick.launch(LaunchArgs::new().arg("src", &src).arg("least", frame));
            let mut values = picked.unwrap()["kept"].clone();
            for by in [[2, frame], [1, 1]] {
                let added = add.launch(LaunchArgs::new().arg("src", values).arg("by", by));
                values = added.unwrap()["dst"].clone();
            }
            let expected = Vec::from_iter((frame..100).map(|it| 2 * it + frame + 1));
            assert_eq!(rig.sorted(&values), expected);
        }
        let stats = rig.stats();
        [
            stats.buffers_created,
            stats.bind_groups_created,
            stats.compiles,
        ]
    };
    let warm = frames(0..12);
    assert_eq!(frames(12..60), warm);
}

#[test]
fn a_kept_bind_group_never_serves_other_memory() {
    let mut rig = Rig::new();
    let copy = rig.launcher(
        &format!("bindings: [{SRC}, {{ name: dst, element: u32, count: len(src) }}]"),
        "64",
        "dst[i] += src[i];",
    );
    let mut held = Vec::new();
    for round in 0..20 {
        let src = rig.words("src", &[round, round + 1]);
        let dst = copy.launch(LaunchArgs::new().arg("src", &src)).unwrap()["dst"].clone();
        src.destroy();
        assert_eq!(rig.read(&dst), [round, round + 1]);
        held.extend((round % 3 == 0).then_some((round, dst)));
    }
    for (round, dst) in held {
        assert_eq!(rig.read(&dst), [round, round + 1]);
    }
}

#[test]
fn a_tuned_launch_runs_exactly_its_ids() {
    off_and_on(|rig| {
        let bindings = "determinism: float_order\n\
            bindings: [{ name: ids, element: u32, capacity: 4000, append: true }]";
        let statements = "ids_append(id.x + 1000u * id.y);";
        let row = rig.launcher(bindings, "48", statements);
        let tile = rig.launcher(bindings, "16, 16", statements);
        let cases = [
            (&row, [1, 1]),
            (&row, [257, 1]),
            (&row, [999, 3]),
            (&tile, [17, 33]),
        ];
        for (launcher, [width, height]) in cases {
            let ids = launcher
                .launch(LaunchArgs::new().over([width, height]))
                .unwrap();
            let expected = (0..height).flat_map(|y| (0..width).map(move |x| x + 1000 * y));
            assert_eq!(rig.sorted(&ids["ids"]), Vec::<u32>::from_iter(expected));
            let again = row.launch(LaunchArgs::new().over(&ids["ids"])).unwrap();
            assert_eq!(rig.sorted(&again["ids"]), Vec::from_iter(0..width * height));
        }
        2 * cases.len() as u64
    });
}
