//! Snapshots of the generated WGSL and of whole error messages.

use compute_wgsl::{Limits, Profile};

use crate::support::{fixtures, repository, translate};

pub(crate) fn snapshot(name: String, text: &str) {
    insta::with_settings!({
        snapshot_path => repository().join("crates/compute-wgsl/tests/wgsl/snapshots"),
        prepend_module_to_snapshot => false,
        omit_expression => true,
    }, {
        insta::assert_snapshot!(name, text);
    });
}

#[test]
fn valid_shaders_match_their_snapshots_and_reach_every_back_end() {
    let profile = Profile::portable();
    for (name, folder) in fixtures("valid") {
        let generated = folder
            .shader(&Limits::default())
            .unwrap()
            .generate(&profile)
            .unwrap();
        snapshot(format!("valid_{name}"), generated.text());
        let compiled = generated
            .validate(&profile)
            .unwrap_or_else(|errors| panic!("{name}: {errors}"));
        assert_eq!(compiled.slots, generated.slots());
        assert_eq!(compiled.buffers.len(), compiled.slots.len());
        for (_, global) in compiled.module.global_variables.iter() {
            if let Some(binding) = &global.binding {
                assert_eq!(
                    global.name.as_ref(),
                    Some(&compiled.slots[binding.binding as usize].name)
                );
            }
        }
        translate(&compiled);
    }
}

#[test]
fn invalid_shaders_match_their_snapshots() {
    for (name, folder) in fixtures("invalid") {
        let Err(errors) = folder.compile() else {
            panic!("{name} compiled")
        };
        snapshot(format!("invalid_{name}"), &errors.to_string());
    }
}
