//! A mixer's dispatches and runs, and what they compute.

use anyhow::{Context, Result, ensure};
use compute::Dispatch;
use compute::abi::{RunArgs, Variant};

use super::World;
use super::buffers::{Contents, Words};
use super::failures::{Marks, Target};
use super::files::Files;
use super::late::TOO_MANY;

/// `mix.wgsl`, over the first `n` words of `target`.
fn mix(source: &Contents, target: &mut Contents, n: usize, files: Files, added: u32) {
    for (index, word) in target.words.iter_mut().enumerate().take(n) {
        let scaled = word.wrapping_mul(files.factor());
        *word = (scaled.wrapping_add(source.live_word(index))).wrapping_add(added);
    }
    target.marks.add(&source.marks);
}

impl World {
    pub(super) fn set_salt(&mut self) -> Result<()> {
        // One mixer goes on following its default.
        let (index, salt) = (self.rng.usize(1..self.mixers.len()), self.rng.i32(..));
        self.mixers[index].salt = Some(salt);
        Ok(self.mixers[index].shader.set_param("salt", salt)?)
    }

    fn maybe_salt(&mut self) -> Option<i32> {
        self.one_in(3).then(|| self.rng.i32(..))
    }

    fn label(&self, slot: usize) -> String {
        self.buffers[slot].buffer.label().to_string()
    }

    pub(super) fn dispatch(&mut self) -> Result<()> {
        let index = self.any_mixer();
        self.mixers[index].start_using();
        let mixer = &self.mixers[index];
        let resident = mixer.resident;
        match resident {
            None => self.note("(dispatches with no program)"),
            Some(files) if files != mixer.files => {
                self.note("(dispatches on the last good program)")
            }
            Some(_) => {}
        }
        self.dispatch_on(index, resident)
    }

    /// A dispatch that is going to run on `program`, or fail if that is none.
    pub(super) fn dispatch_on(&mut self, index: usize, program: Option<Files>) -> Result<()> {
        let ((from, to), own_salt) = (self.two_slots(), self.maybe_salt());
        let (workgroups, across, marks_of_counts) = self.any_workgroups();
        let mut call = Dispatch::new(workgroups);
        call.push_bind(self.bind(from));
        call.push_bind(self.bind(to));
        if let Some(salt) = own_salt {
            call.push_param("salt", salt);
        }
        let keys = [self.label(from), self.label(to)];
        let mixer = &mut self.mixers[index];
        mixer.shader.dispatch(&call)?;
        mixer.dispatches += 1;
        let Some(files) = program else {
            self.fail_dispatch(index, &keys, Some(from), Some(to));
            return Ok(());
        };
        let salt = own_salt.or(mixer.salt).unwrap_or(mixer.default_salt);
        let mut source = self.buffers[from].contents.clone();
        // Outside a run, only a binding that cannot write heeds a live count.
        if files.bindings.can_write_source {
            source.wanted = None;
        }
        let target = &mut self.buffers[to].contents;
        let n = if across == 1 { target.words.len() } else { 0 };
        mix(&source, target, n, files, salt as u32);
        target.marks.add(&marks_of_counts);
        if across == TOO_MANY {
            self.note("(indirect counts past the limit)");
            let target = Target::new(&self.mixers[index].shader, &keys.join(","));
            let mark = self.fail(target, None);
            self.buffers[to].contents.marks.add(&mark);
        }
        Ok(())
    }

    /// Marks what a dispatch should have written, and what it may have been meant to write.
    fn fail_dispatch(
        &mut self,
        index: usize,
        keys: &[String],
        from: Option<usize>,
        to: Option<usize>,
    ) {
        let mixer = &self.mixers[index];
        let can_write = |files: Files| files.bindings.can_write_source;
        let is_in_doubt = to.is_none()
            || !mixer.files.load()
            || can_write(mixer.files)
            || mixer.resident.is_some_and(can_write);
        let uncompiled = mixer.resident.is_none().then_some(mixer.files);
        let mark = self.fail(Target::new(&mixer.shader, &keys.join(",")), uncompiled);
        if let Some(from) = from.filter(|_| is_in_doubt) {
            self.buffers[from].contents.marks.add(&mark.in_doubt());
        }
        if let Some(to) = to {
            self.buffers[to].contents.marks.add(&mark);
        }
    }

    /// Makes a dispatch that fails, and changes no word.
    pub(super) fn dispatch_wrongly(&mut self) -> Result<()> {
        let (index, (from, to)) = (self.any_mixer(), self.two_slots());
        let (call, source, target) = (Dispatch::new(1), self.bind(from), self.bind(to));
        let (from_key, to_key) = (self.label(from), self.label(to));
        let mixer = &mut self.mixers[index];
        mixer.start_using();
        let only_reads = mixer
            .resident
            .is_some_and(|it| !it.bindings.can_write_source);
        let (call, keys, from, to) = match self.rng.u32(..4) {
            0 if only_reads => {
                let call = call.bind(target.clone()).bind(target);
                (call, vec![to_key.clone(), to_key], None, Some(to))
            }
            1 => {
                let absent = format!("absent{}", self.step);
                let call = call.bind(absent.as_str()).bind(target);
                (call, vec![absent, to_key], None, Some(to))
            }
            2 => {
                let call = call.bind(source).bind(target).param("pepper", 1);
                (call, vec![from_key, to_key], Some(from), Some(to))
            }
            _ => (call.bind(source), vec![from_key], Some(from), None),
        };
        mixer.shader.dispatch(&call)?;
        mixer.dispatches += 1;
        self.fail_dispatch(index, &keys, from, to);
        Ok(())
    }

    /// A variant of the files as they are, or one that was kept. There is none if they do not load.
    fn variant(&mut self, index: usize) -> Result<Option<(Variant, Files, u32)>> {
        let (reuses, keeps, step) = (self.one_in(4), self.one_in(8), self.rng.u32(..2));
        let mixer = &mut self.mixers[index];
        if let (true, Some(kept)) = (reuses, mixer.kept.clone()) {
            if kept.1 != mixer.files {
                self.note("(runs of a variant of older files)");
            }
            return Ok(Some(kept));
        }
        let kernel = mixer.shader.kernel();
        ensure!(
            kernel.is_ok() == mixer.files.load(),
            "the kernel is {kernel:?}"
        );
        let Ok(kernel) = kernel else {
            return Ok(None);
        };
        if mixer.kernel.0 != mixer.files {
            mixer.kernel = (mixer.files, Default::default());
        }
        mixer.kernel.1.insert(step);
        let variant = kernel.variant([("STEP", step.to_string().as_str())])?;
        let made = Some((variant, mixer.files, step));
        if keeps {
            mixer.kept.clone_from(&made);
        }
        Ok(made)
    }

    /// Runs into a buffer that is there, or into a new output that then takes its slot.
    pub(super) fn run(&mut self) -> Result<()> {
        let (index, (from, to), own_salt) = (self.any_mixer(), self.two_slots(), self.maybe_salt());
        let Some((variant, files, step)) = self.variant(index)? else {
            return Ok(());
        };
        let n = self.rng.usize(1..=self.buffers[to].contents.words.len());
        let mut args = RunArgs::new(n as u64);
        args.input("src", &self.buffers[from].buffer);
        if let Some(salt) = own_salt {
            args.param("salt", salt);
        }
        if files.compile() && self.rng.bool() {
            let (output, mixer) = (&mut self.buffers[to], &mut self.mixers[index]);
            variant.run(args.output("dst", &output.buffer))?;
            mixer.dispatches += 1;
            output.contents.wanted = (n < output.contents.words.len()).then_some(n);
            self.listing
                .add_counter(&output.buffer, Some((&mixer.shader, "dst")))?;
        } else {
            let mut output = self.run_into_new(index, &variant, &args, n)?;
            if !files.compile() {
                output.contents.marks = self.fail_run(index, &variant, files);
                if files.bindings.can_write_source {
                    let doubted = output.contents.marks.in_doubt();
                    self.buffers[from].contents.marks.add(&doubted);
                }
                return self.follow_failed_run(output);
            }
            self.put(to, output)?;
            self.note("(runs that made their output)");
        }
        let salt = own_salt.or(self.mixers[index].salt);
        let added = (salt.unwrap_or(files.bindings.default_salt) as u32).wrapping_add(step);
        let source = self.buffers[from].contents.clone();
        mix(&source, &mut self.buffers[to].contents, n, files, added);
        Ok(())
    }

    fn run_into_new(
        &mut self,
        index: usize,
        variant: &Variant,
        args: &RunArgs,
        n: usize,
    ) -> Result<Words> {
        let run = variant.run(args)?;
        let buffer = run.output("dst").context("a run has no output")?.clone();
        let mixer = &mut self.mixers[index];
        mixer.dispatches += 1;
        Words::zeros(&mut self.listing, &mixer.shader, "dst", buffer, n)
    }

    /// Notes a failed run. Its reason may or may not be the same as that of the shader's state.
    fn fail_run(&mut self, index: usize, variant: &Variant, files: Files) -> Marks {
        let target = Target::new(&self.mixers[index].shader, variant.name());
        let other_files = Files {
            revision: u64::MAX,
            ..files
        };
        self.fail(target, Some(other_files))
    }

    /// Uses a failed run's output, which fails each read, run and dispatch until it is cleared.
    fn follow_failed_run(&mut self, output: Words) -> Result<()> {
        self.note("(failed runs)");
        let (input, cause) = (output.buffer.clone(), output.contents.marks.clone());
        let (index, to, mut unfilled) = (self.any_mixer(), self.any_slot(), vec![output]);
        if let Some((variant, files, _)) = self.variant(index)? {
            let mut args = RunArgs::new(1);
            let mut next = self.run_into_new(index, &variant, args.input("src", &input), 1)?;
            next.contents.marks = if files.compile() {
                let target = Target::new(&self.mixers[index].shader, variant.name());
                self.failures.add_consumer(target, &cause);
                cause.clone()
            } else {
                self.fail_run(index, &variant, files)
            };
            unfilled.push(next);
        }
        let (mixer, Words { buffer, .. }) = (&mut self.mixers[index], &self.buffers[to]);
        if mixer.resident.is_some() {
            mixer
                .shader
                .dispatch(&Dispatch::new(1).bind(&input).bind(buffer))?;
            mixer.dispatches += 1;
            let keys = format!("{},{}", input.label(), buffer.label());
            self.failures
                .add_consumer(Target::new(&mixer.shader, &keys), &cause);
            self.buffers[to].contents.marks.add(&cause);
        }
        for mut output in unfilled {
            let marks = std::mem::take(&mut output.contents.marks);
            if self.rng.bool() {
                self.expect(output.buffer.read_range(0, None)?, None, marks);
            }
            output.buffer.clear()?;
            let slot = self.any_slot();
            self.put(slot, output)?;
        }
        Ok(())
    }
}
