//! Edits and releases, and which program each leaves resident.
//!
//! A held dispatch runs on whichever program is resident when its turn comes. So that this never
//! depends on timing, an edit that changes a shader's results first waits for that shader's work,
//! or follows a release, or is in one frame with the edit that it overtakes.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use compute::abi::Variant;
use compute::{MemoryStore, Runtime, ShaderRef};

use super::World;
use super::files::{Fault, Files};

/// A shader whose edits change what it computes.
pub(super) struct Mixer {
    pub(super) shader: ShaderRef,
    pub(super) files: Files,
    /// Whether a compile was asked for since the last release.
    is_in_use: bool,
    /// The files of the program that a dispatch called now runs on.
    pub(super) resident: Option<Files>,
    /// The default of `salt` in the latest `bindings.yaml` that parsed.
    pub(super) default_salt: i32,
    pub(super) salt: Option<i32>,
    pub(super) dispatches: u64,
    /// The files of the latest kernel, and the `STEP` of each of its variants.
    pub(super) kernel: (Files, BTreeSet<u32>),
    /// A variant that may outlive its kernel, with its files and its `STEP`.
    pub(super) kept: Option<(Variant, Files, u32)>,
}

/// A shader whose edits, good or broken, leave its results alone, so they can come at any time.
#[derive(Clone)]
pub(super) struct Steady {
    pub(super) shader: ShaderRef,
    wgsl: &'static str,
    pub(super) state: &'static str,
    pub(super) dispatches: u64,
}

fn path(identity: &str, file: &str) -> String {
    format!("{identity}.computeShader/{file}")
}

fn add_shader(
    store: &MemoryStore,
    runtime: &Runtime,
    name: &str,
    [yaml, wgsl]: [&str; 2],
) -> Result<ShaderRef> {
    crate::host::add_shader(store, name, yaml, wgsl);
    // It compiles at once, as any shader does that is made while the runtime runs.
    runtime.finish_reloads();
    runtime.end_frame();
    Ok(runtime.resolve(name)?)
}

impl Steady {
    pub(super) fn new(
        store: &MemoryStore,
        runtime: &Runtime,
        name: &str,
        yaml: &str,
        wgsl: &'static str,
    ) -> Result<Self> {
        Ok(Self {
            shader: add_shader(store, runtime, name, [yaml, wgsl])?,
            wgsl,
            state: "ready",
            dispatches: 0,
        })
    }
}

impl Mixer {
    pub(super) fn new(store: &MemoryStore, runtime: &Runtime, number: u32) -> Result<Self> {
        let (name, files) = (format!("mix{number}"), Files::default());
        Ok(Self {
            shader: add_shader(store, runtime, &name, [&files.yaml(), &files.wgsl()])?,
            files,
            is_in_use: true,
            resident: Some(files),
            default_salt: 0,
            salt: None,
            dispatches: 0,
            kernel: Default::default(),
            kept: None,
        })
    }

    /// Notes a use. The first after a release compiles the files as they are.
    pub(super) fn start_using(&mut self) {
        if !self.is_in_use {
            self.compile(self.files);
        }
    }

    fn compile(&mut self, files: Files) {
        self.files = files;
        self.is_in_use = true;
        if !files.bindings.is_broken {
            self.default_salt = files.bindings.default_salt;
        }
        if files.compile() {
            self.resident = Some(files);
        }
    }

    /// The files of each variant that has a handle left.
    pub(super) fn variants(&self) -> impl Iterator<Item = &Files> {
        let (files, steps) = &self.kernel;
        let older = self.kept.iter().map(|it| &it.1);
        let latest = steps.iter().map(move |_| files);
        latest.chain(older.filter(move |&it| it != files))
    }

    /// The runtime's own inventory rows: params for each compiled program, and a count for each variant.
    pub(super) fn own_rows(&self) -> usize {
        let rows = self
            .variants()
            .map(|files| 1 + usize::from(files.compile()));
        usize::from(self.resident.is_some()) + rows.sum::<usize>()
    }
}

impl World {
    pub(super) fn any_mixer(&mut self) -> usize {
        self.rng.usize(..self.mixers.len())
    }

    pub(super) fn steadies(&self) -> impl Iterator<Item = &Steady> {
        let gatherers = self.gatherers.iter().map(|it| &it.steady);
        gatherers.chain([&self.painter, &self.clock.ticker, &self.counts.planner])
    }

    pub(super) fn catch_up_mixer(&mut self, index: usize) -> Result<()> {
        let mixer = &self.mixers[index];
        let state = match (mixer.is_in_use, mixer.files.compile()) {
            (false, _) => "absent",
            (true, true) => "ready",
            (true, false) => "failed",
        };
        self.catch_up(&mixer.shader.clone(), mixer.dispatches, state)
    }

    /// A mixer that no earlier call can find edited.
    fn mixer_to_edit(&mut self) -> Result<usize> {
        let index = self.any_mixer();
        if self.one_in(6) {
            self.release_mixer(index)?;
        }
        if self.mixers[index].is_in_use {
            self.catch_up_mixer(index)?;
        }
        Ok(index)
    }

    fn write_file(&self, shader: &ShaderRef, (file, text): (&str, String)) -> Result<()> {
        self.runtime
            .vfs()
            .write(&path(shader.identity(), file), text.as_bytes())?;
        let state = shader.peek_state().as_str();
        ensure!(state == "pending", "the state after an edit is {state}");
        Ok(())
    }

    pub(super) fn edit_by_script(&mut self) -> Result<()> {
        let index = self.mixer_to_edit()?;
        let mut files = self.mixers[index].files;
        let edit = files.edit(&mut self.rng);
        self.mixers[index].compile(files);
        self.write_file(&self.mixers[index].shader, edit)
    }

    /// Edits one file or both, which the end of the frame takes up as one edit.
    pub(super) fn edit_in_store(&mut self) -> Result<()> {
        let index = self.mixer_to_edit()?;
        let mixer = &mut self.mixers[index];
        let mut files = mixer.files;
        for _ in 0..self.rng.u32(1..=2) {
            let (file, text) = files.edit(&mut self.rng);
            self.store
                .insert(&path(mixer.shader.identity(), file), text);
        }
        mixer.compile(files);
        self.runtime.finish_reloads();
        self.end_frame()
    }

    /// An edit, a dispatch and another edit, in one frame. The dispatch is held, and only the
    /// second compile lands.
    pub(super) fn overtake(&mut self) -> Result<()> {
        let index = self.mixer_to_edit()?;
        let mut first = self.mixers[index].files;
        let first_edit = first.edit(&mut self.rng);
        let mut second = first;
        let second_edit = second.edit(&mut self.rng);
        let mixer = &mut self.mixers[index];
        let (shader, last_good) = (mixer.shader.clone(), mixer.resident);
        mixer.compile(first);
        self.write_file(&shader, first_edit)?;
        // With no compile under way there is nothing to overtake.
        if !first.load() {
            return Ok(());
        }

        let resident = match second.compile() {
            true => Some(second),
            false => last_good.or(first.compile().then_some(first)),
        };
        let has_other_bindings =
            second.compile() && first.bindings.can_write_source != second.bindings.can_write_source;
        if has_other_bindings {
            self.note("(dispatches dropped for a change of bindings)");
        }
        self.dispatch_on(index, resident.filter(|_| !has_other_bindings))?;
        self.mixers[index].resident = resident;
        self.mixers[index].compile(second);
        self.write_file(&shader, second_edit)
    }

    pub(super) fn edit_steady(&mut self) -> Result<()> {
        let fault = Fault::random(&mut self.rng);
        let steady = match self.rng.bool() {
            true => &mut self.painter,
            false => &mut self.clock.ticker,
        };
        steady.state = if fault.is_some() { "failed" } else { "ready" };
        let wgsl = format!("{}{}", steady.wgsl, Fault::wgsl(fault, self.step));
        Ok(steady.shader.set_source(&wgsl)?)
    }

    pub(super) fn release(&mut self) -> Result<()> {
        let index = self.any_mixer();
        self.release_mixer(index)
    }

    fn release_mixer(&mut self, index: usize) -> Result<()> {
        let mixer = &mut self.mixers[index];
        mixer.is_in_use = false;
        mixer.resident = None;
        mixer.shader.release();
        let state = mixer.shader.peek_state().as_str();
        ensure!(state == "absent", "the state after a release is {state}");
        Ok(())
    }
}
