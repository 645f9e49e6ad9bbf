//! Random WGSL programs, whose results on the device must be those of the generator's own evaluator.
//!
//! A seed makes one shader of several programs. `COMPUTE_WGSL_SEED` is the first seed, and
//! `COMPUTE_WGSL_SHADERS` how many to run.

mod expressions;
mod programs;
mod values;

use compute_gpu::{DeviceOptions, Dispatch, KernelTuning, Limits, ProgramState};
use compute_wgsl::{NoIncludes, Profile, Shader, SourceFile};

use crate::rig::{Rig, setting};
use programs::{Dialect, Generator, INPUTS, Program};

const PROGRAMS_IN_A_SHADER: usize = 8;

/// Each way to compile, in each dialect.
const QUICK_SHADERS: u64 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Compile {
    Plain,
    Checked,
    Tuned,
    Complete,
}

const BINDINGS: &str = "determinism: float_order
bindings:
  - { name: inputs, element: u32, access: read }
  - { name: checksums, element: i32 }
  - { name: appended, element: u32, capacity: 1, append: true, overflow: drop }";

const COMPLETE_BINDINGS: &str = "
@group(0) @binding(0) var<storage> inputs: array<u32>;
@group(0) @binding(1) var<storage, read_write> checksums: array<i32>;";

fn shader(programs: &[Program], compile: Compile) -> Result<Shader, String> {
    let texts = String::from_iter(programs.iter().map(|it| it.text.as_str()));
    let calls = String::from_iter(programs.iter().enumerate().map(|(index, it)| {
        format!(
            "checksum = 0; {}(); checksums[{index}] = checksum;\n",
            it.name
        )
    }));
    let last = match compile {
        Compile::Tuned => "appended_append(1u);",
        _ => "",
    };
    let text = format!(
        "{texts}var<private> checksum: i32;
        fn see(number: i32) {{ checksum = checksum * 31 + number; }}
        @compute @workgroup_size(64) fn main(@builtin(local_invocation_index) lane: u32) {{
        if lane == 0u {{\n{calls}}}\n{last}\n}}"
    );
    let shader = if compile == Compile::Complete {
        let file = SourceFile::new("shader.wgsl", text + COMPLETE_BINDINGS);
        Shader::from_complete(file, None, &NoIncludes, &Default::default())
    } else {
        Shader::from_text(BINDINGS, &text)
    };
    shader.map_err(|errors| errors.to_string())
}

/// A checked compile that fails is replaced by the plain one, which would pass unnoticed.
fn require_checked_compile(shader: &Shader) -> Result<(), compute_wgsl::Diagnostics> {
    let profile = Profile::portable();
    let generated = shader.generate(&profile)?;
    generated
        .checked(&generated.validate(&profile)?, &profile, 1)?
        .unwrap();
    Ok(())
}

fn check(programs: &[Program], compile: Compile) -> Result<(), String> {
    let shader = shader(programs, compile)?;
    if compile == Compile::Checked {
        require_checked_compile(&shader).map_err(|errors| errors.to_string())?;
    }
    let mut limits = Limits::default();
    limits.checked = compile == Compile::Checked;
    limits.kernel_tuning = match compile {
        Compile::Tuned => KernelTuning::Always,
        _ => KernelTuning::Off,
    };
    let mut rig = Rig::with(DeviceOptions::default(), limits);
    let program = rig.pending("generated", shader);
    rig.gpu.drain();
    if let ProgramState::Failed(error) = program.state() {
        return Err(error.to_string());
    }

    let checksums = rig.buffer("checksums", "i32", programs.len() as u64);
    let inputs = rig.words("inputs", &INPUTS);
    let (appended, counter) = (rig.words("appended", &[0]), rig.words("counter", &[0]));
    let mut dispatch = Dispatch::new(1).bind(&inputs).bind(&checksums);
    if compile != Compile::Complete {
        dispatch = dispatch.bind(&appended).bind(&counter);
    }
    program.dispatch(&dispatch).unwrap();
    let read = rig.gpu.wait(&checksums.read().unwrap());
    let found = read.map_err(|error| error.to_string())?.to_vec::<i32>();
    let expected = Vec::from_iter(programs.iter().map(|it| it.checksum));
    if compile == Compile::Tuned && rig.gpu.renderer().stats().tuned_dispatches == 0 {
        Err(format!(
            "it was not tuned: {:?}",
            rig.gpu.client().take_notices()
        ))
    } else if found == expected {
        Ok(())
    } else {
        Err(format!("the checksums are {found:?}, not {expected:?}"))
    }
}

/// What goes wrong with the shader of this seed, told by its shortest program that fails alone.
fn failure(seed: u64) -> Option<String> {
    use Compile::{Checked, Complete, Plain, Tuned};
    let compile = [Plain, Checked, Tuned, Complete][seed as usize % 4];
    let dialect = Dialect {
        has_overrides: seed / 4 % 2 == 1,
        needs_retries: seed / 8 % 2 == 1,
    };
    let mut generator = Generator::new(seed, dialect);
    let mut programs = Vec::from_iter((0..PROGRAMS_IN_A_SHADER).map(|_| generator.program()));
    let together = check(&programs, compile).err()?;

    programs.sort_by_key(|program| program.text.len());
    let alone = programs.chunks(1).find_map(|one| {
        let reason = check(one, compile).err()?;
        Some(format!("{reason}\n{}", one[0].text))
    });
    let reason = alone.unwrap_or(together);
    Some(format!("seed {seed}, {compile:?}, {dialect:?}: {reason}"))
}

#[test]
fn random_programs_give_what_their_evaluator_does() {
    let first = setting("COMPUTE_WGSL_SEED", 0);
    let seeds = first..first + setting("COMPUTE_WGSL_SHADERS", QUICK_SHADERS);
    let failures = Vec::from_iter(seeds.filter_map(failure));
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
