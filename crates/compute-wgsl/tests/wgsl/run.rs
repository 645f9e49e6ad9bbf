//! Run mode: live counts, and one row of ids over a grid of workgroups.

use compute_schema::{BindingKind, FilledBy, SlotKind};
use compute_wgsl::{Limits, Profile, Shader};

use crate::fixtures::snapshot;
use crate::support::{DATA, fixtures, only_error, program, translate};

#[test]
fn a_run_matches_its_snapshot() {
    let yaml = "bindings:\n\
        - { name: kept, capacity: n, append: true }\n\
        - { name: points, element: vec3f }\n\
        - { name: data }\n\
        params: [{ name: scale, type: float }]";
    let wgsl = "struct Ids { @builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) all: vec3u }\n\
        @compute @workgroup_size(64, 2)\n\
        fn main(@builtin(global_invocation_id) id: vec3u, ids: Ids, @builtin(local_invocation_index) i: u32) {\n\
        workgroupBarrier(); data_set(id.x, params.scale);\n}";
    let shader = Shader::from_text(yaml, wgsl).unwrap().for_run();
    assert_eq!(shader.live_bindings(), [1, 2]);
    let generated = shader.generate(&Profile::portable()).unwrap();
    snapshot("run_mode".into(), generated.text());
    translate(&generated.validate(&Profile::portable()).unwrap());
}

#[test]
fn every_kernel_of_buffers_runs_with_the_same_usage() {
    let (profile, mut checked) = (Profile::portable(), 0);
    for (name, folder) in fixtures("valid") {
        let plain = folder.shader(&Limits::default()).unwrap();
        let mut kinds = plain.schema().bindings.iter().map(|binding| &binding.kind);
        if !kinds.all(|kind| matches!(kind, BindingKind::Buffer(_) | BindingKind::Columns(_))) {
            continue;
        }
        let shader = plain.for_run().for_run();
        for schema in [shader.schema(), shader.specialized_schema()] {
            let last = plain.schema().params.len();
            assert_eq!(schema.params.len(), last + 1);
            assert_eq!(schema.param_index("zero_count"), Some(last));
        }
        let run = (shader.compile(&profile)).unwrap_or_else(|errors| panic!("{name}: {errors}"));
        assert_eq!(run.usage, plain.compile(&profile).unwrap().usage, "{name}");
        let live = shader.live_bindings();
        let params = run.slots.len() - 1 - live.len();
        let counts = (params + 1..).zip(live.into_iter().map(FilledBy::LiveCount));
        for (index, filled_by) in counts.chain([(params - 1, FilledBy::Caller)]) {
            let slot = &run.slots[index];
            assert_eq!(slot.kind, SlotKind::Uniform("u32".into()));
            assert_eq!((slot.filled_by, slot.declared_by), (filled_by, None));
            assert_eq!(run.buffers[index].as_ref().unwrap().min_size, 4);
        }
        translate(&run);
        checked += 1;
    }
    assert!(checked > 0);
}

#[test]
fn the_count_param_stays_out_of_hints() {
    let with_param = format!("{DATA}\nparams: [{{ name: scale, type: float }}]");
    for yaml in [DATA, &with_param] {
        let wgsl = program("", "let a = params.zero_coun;");
        let plain = Shader::from_text(yaml, &wgsl).unwrap();
        let error = |shader: &Shader| only_error(shader.compile(&Profile::portable())).to_string();
        assert_eq!(error(&plain.for_run()), error(&plain));
    }
}
