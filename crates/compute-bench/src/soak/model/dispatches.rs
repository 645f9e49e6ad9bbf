//! A mixer's dispatches and runs, and what they compute.

use anyhow::{Context, Result, ensure};
use compute::Dispatch;
use compute::abi::{RunArgs, Variant};

use super::World;
use super::buffers::Words;
use super::files::Files;

/// `mix.wgsl`.
fn mix(source: &[u32], target: &mut [u32], factor: u32, added: u32) {
    for (word, read) in target.iter_mut().zip(source.iter().cycle()) {
        *word = (word.wrapping_mul(factor).wrapping_add(*read)).wrapping_add(added);
    }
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
        let mut call = Dispatch::new(1).bind(self.bind(from)).bind(self.bind(to));
        if let Some(salt) = own_salt {
            call.push_param("salt", salt);
        }
        let mixer = &mut self.mixers[index];
        mixer.shader.dispatch(&call)?;
        mixer.totals.add(program.is_some());
        if let Some(files) = program {
            let salt = own_salt.or(mixer.salt).unwrap_or(mixer.default_salt);
            let source = self.buffers[from].words.clone();
            mix(
                &source,
                &mut self.buffers[to].words,
                files.factor(),
                salt as u32,
            );
        }
        Ok(())
    }

    /// It counts as a failure, and changes nothing.
    pub(super) fn dispatch_wrongly(&mut self) -> Result<()> {
        let (index, (from, to)) = (self.any_mixer(), self.two_slots());
        let (call, from, to) = (Dispatch::new(1), self.bind(from), self.bind(to));
        let mixer = &mut self.mixers[index];
        mixer.start_using();
        let only_reads = (mixer.resident).is_some_and(|it| !it.bindings.can_write_source);
        let call = match self.rng.u32(..4) {
            0 if only_reads => call.bind(to.clone()).bind(to),
            1 => call.bind(format!("absent{}", self.step).as_str()).bind(to),
            2 => call.bind(from).bind(to).param("pepper", 1),
            _ => call.bind(to),
        };
        mixer.totals.add(false);
        Ok(mixer.shader.dispatch(&call)?)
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

    /// Into a buffer that is there, or into a new output that then takes its slot.
    pub(super) fn run(&mut self) -> Result<()> {
        let (index, (from, to), own_salt) = (self.any_mixer(), self.two_slots(), self.maybe_salt());
        let Some((variant, files, step)) = self.variant(index)? else {
            return Ok(());
        };
        let n = self.rng.usize(1..=self.buffers[to].words.len());
        let mut args = RunArgs::new(n as u64);
        args.input("src", &self.buffers[from].buffer);
        if let Some(salt) = own_salt {
            args.param("salt", salt.into());
        }
        if files.compile() && self.rng.bool() {
            variant.run(args.output("dst", &self.buffers[to].buffer))?;
            self.mixers[index].totals.add(true);
        } else {
            let output = self.run_into_new(index, &variant, &args, n, files.compile())?;
            if !files.compile() {
                return self.follow_failed_run(output);
            }
            self.put(to, output);
            self.note("(runs that made their output)");
        }
        let salt = own_salt.or(self.mixers[index].salt);
        let added = (salt.unwrap_or(files.bindings.default_salt) as u32).wrapping_add(step);
        let source = self.buffers[from].words.clone();
        mix(
            &source,
            &mut self.buffers[to].words[..n],
            files.factor(),
            added,
        );
        Ok(())
    }

    fn run_into_new(
        &mut self,
        index: usize,
        variant: &Variant,
        args: &RunArgs,
        n: usize,
        runs: bool,
    ) -> Result<Words> {
        let run = variant.run(args)?;
        let buffer = run.output("dst").context("a run has no output")?.clone();
        let mixer = &mut self.mixers[index];
        mixer.totals.add(runs);
        self.listing
            .add(&mixer.shader, "dst", buffer.key(), 4 * n as u64)?;
        let words = vec![0; n];
        Ok(Words { buffer, words })
    }

    /// Its output cannot be read, and neither can that of a run that takes it.
    fn follow_failed_run(&mut self, output: Words) -> Result<()> {
        self.note("(failed runs)");
        let (index, mut spoiled) = (self.any_mixer(), vec![output]);
        if let Some((variant, ..)) = self.variant(index)? {
            let mut args = RunArgs::new(1);
            args.input("src", &spoiled[0].buffer);
            spoiled.push(self.run_into_new(index, &variant, &args, 1, false)?);
        }
        for Words { buffer, .. } in spoiled {
            self.expect(buffer.read()?, None);
            self.listing.remove(buffer.key());
            buffer.destroy();
        }
        Ok(())
    }
}
