//! Lets tests write shaders as the HLSL that wgpu would make of them.
//!
//! `cargo xtask windows` names a folder in `COMPUTE_HLSL_FOLDER`, and has the program `compile-hlsl`
//! compile what is written there. Without that variable, the `keep` functions do nothing.

use std::path::PathBuf;
use std::{env, fs};

use compute_wgsl::{Compiled, Generated, LaunchSize, Profile, Robustness, Shader, Tuning};
use naga::Module;
use naga::back::hlsl::{BindTarget, Options, PipelineOptions, ShaderModel, Writer};
use naga::back::pipeline_constants::process_overrides;
use naga::valid::{Capabilities, ValidationFlags, Validator};

/// The compilers that a text is for.
#[derive(Clone, Copy, Debug)]
pub enum Compilers {
    /// FXC and DXC.
    Both,
    /// Only DXC.
    DxcAlone,
}

/// What any Direct3D 12 device can do.
pub fn profile() -> Profile {
    let mut profile = Profile::portable();
    profile.is_dx12 = true;
    profile.robustness = Robustness::Zeroes;
    profile.max_workgroup_bytes = 32 << 10;
    profile.max_storage_buffers = 16;
    profile
}

/// Keeps the plain HLSL of a shader as `name`, which begins with a group's subfolder.
pub fn keep(name: &str, shader: &Shader) {
    if folder().is_some() {
        keep_plain(name, shader, &profile(), Compilers::Both);
    }
}

/// Keeps the HLSL of a shader that uses subgroups, which only DXC has.
pub fn keep_with_subgroups(name: &str, shader: &Shader) {
    if folder().is_some() {
        let mut profile = profile();
        profile.capabilities |= Capabilities::SUBGROUP;
        keep_plain(name, shader, &profile, Compilers::DxcAlone);
    }
}

/// Keeps a shader's HLSL with the checks of checked mode, and as its first candidate for tuning.
pub fn keep_checked_and_tuned(name: &str, shader: &Shader, compilers: Compilers) {
    if folder().is_none() {
        return;
    }
    let (generated, plain) = compile(shader, &profile());
    if let Some((checked, _)) = generated.checked(&plain, &profile(), 16).unwrap() {
        let name = format!("checked/{name}");
        write(&name, &checked.module, &options(&checked, compilers));
    }
    let survey = plain.tuner.survey().unwrap();
    let candidates = survey.candidates(LaunchSize::LARGEST);
    let tuning = candidates.first().copied().unwrap_or(Tuning::LOOPS);
    let tuned = plain.tuner.tune(tuning, LaunchSize::LARGEST).unwrap();
    let options = Options {
        force_loop_bounding: !tuned.tuning.drops_guards,
        zero_initialize_workgroup_memory: tuned.needs_zeroing,
        ..options(&plain, compilers)
    };
    write(&format!("tuned/{name}"), &tuned.module, &options);
}

/// Keeps the HLSL of each entry point of WGSL that goes to wgpu as it is.
pub fn keep_wgsl(name: &str, wgsl: &str) {
    let module = naga::front::wgsl::parse_str(wgsl).unwrap();
    write(name, &module, &Options::default());
}

fn folder() -> Option<PathBuf> {
    env::var_os("COMPUTE_HLSL_FOLDER").map(PathBuf::from)
}

fn compile(shader: &Shader, profile: &Profile) -> (Generated, Compiled) {
    let generated = shader.generate(profile).unwrap();
    let compiled = generated.validate(profile).unwrap();
    (generated, compiled)
}

fn keep_plain(name: &str, shader: &Shader, profile: &Profile, compilers: Compilers) {
    let (_, compiled) = compile(shader, profile);
    write(name, &compiled.module, &options(&compiled, compilers));
}

fn options(compiled: &Compiled, compilers: Compilers) -> Options {
    // The uniform in which wgpu passes `num_workgroups`.
    let counts = BindTarget {
        space: 9,
        ..Default::default()
    };
    Options {
        shader_model: match compilers {
            Compilers::Both => ShaderModel::V5_1,
            Compilers::DxcAlone => ShaderModel::V6_0,
        },
        special_constants_binding: Some(counts),
        zero_initialize_workgroup_memory: compiled.needs_zeroing,
        ..Default::default()
    }
}

fn write(name: &str, module: &Module, options: &Options) {
    let Some(folder) = folder() else { return };
    let (group, name) = name.split_once('/').expect("a name begins with its group");
    let name = name.replace(['/', '\\', ':'], "_");
    fs::create_dir_all(folder.join(group)).unwrap();
    for (index, entry) in module.entry_points.iter().enumerate() {
        let path = folder
            .join(group)
            .join(format!("{name}.{}.hlsl", entry.name));
        fs::write(path, translate_entry(module, index, options)).unwrap();
    }
}

/// The first line is a comment with the stage, the least shader model and the entry point.
fn translate_entry(module: &Module, index: usize, options: &Options) -> String {
    let (stage, name) = (
        module.entry_points[index].stage,
        &module.entry_points[index].name,
    );
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::all());
    let info = validator.validate(module).unwrap();
    let (module, info) =
        process_overrides(module, &info, Some((stage, name)), &Default::default()).unwrap();
    let pipeline = PipelineOptions {
        entry_point: Some((stage, name.clone())),
        ..Default::default()
    };
    let mut text = String::new();
    let written = Writer::new(&mut text, options, &pipeline).write(&module, &info, None);
    let entry = written.unwrap().entry_point_names.remove(0).unwrap();
    let stage = naga::back::hlsl::shader_stage_to_hlsl_str(stage);
    format!(
        "// {stage} {} {entry}\n{text}",
        options.shader_model.to_str()
    )
}
