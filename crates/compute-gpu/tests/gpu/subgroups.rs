//! What `has_full_subgroups` says of a device, against what its shaders see.

use compute_gpu::{Dispatch, has_full_subgroups};
use compute_wgsl::Shader;

use crate::rig::*;

#[test]
fn subgroups_that_are_said_to_be_full_number_every_invocation_once() {
    assert!(!has_full_subgroups(Rig::portable().gpu.device()));
    let mut rig = Rig::new();
    if !has_full_subgroups(rig.gpu.device()) {
        return;
    }
    for size in [128, 256] {
        let body = format!(
            "@compute @workgroup_size({size})
            fn main(
                @builtin(subgroup_id) subgroup: u32,
                @builtin(subgroup_invocation_id) lane: u32,
                @builtin(subgroup_size) width: u32,
            ) {{
                data[subgroup * width + lane] = 1u + width - subgroupAdd(1u);
            }}"
        );
        let shader = Shader::from_text(ONE_BUFFER, &body).unwrap();
        let (count, data) = (rig.ready("count", shader), rig.buffer("data", "u32", size));
        count.dispatch(&Dispatch::new(1).bind(&data)).unwrap();
        assert_eq!(rig.read::<u32>(&data), vec![1; size as usize]);
    }
}
