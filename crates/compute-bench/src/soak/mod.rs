//! Runs the model and then a script for many frames, and fails if a result is wrong or memory grows.

mod heap;
mod model;
mod readings;
mod script;

use anyhow::{Result, ensure};

use model::World;
use readings::{MemoryReadings, READINGS, REST_FRAMES};
use script::GarbageScript;

#[derive(clap::Args)]
pub(crate) struct Soak {
    /// How many frames to run the model for
    #[arg(long, default_value_t = 100_000, value_parser = clap::value_parser!(u64).range(4000..))]
    frames: u64,
    /// How often the script goes through its kinds of resource
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u64).range(12..))]
    script_cycles: u64,
    /// Chooses the model's calls; a random one by default
    #[arg(long)]
    seed: Option<u64>,
}

impl Soak {
    pub(crate) fn run(&self) -> Result<()> {
        heap::start_counting();
        self.run_model()?;
        self.run_script()?;
        println!("every result was right, and memory stayed flat");
        Ok(())
    }

    fn run_model(&self) -> Result<()> {
        let seed = self.seed.unwrap_or_else(|| fastrand::u32(..).into());
        let mut world = World::new(seed)?;
        let adapter = world.gpu().device().adapter_info().name;
        println!("seed {seed}, {} frames, on {adapter}", self.frames);

        let mut readings = MemoryReadings::start();
        for reading in 1..=READINGS as u64 {
            let frame = self.frames * reading / READINGS as u64;
            world.run_to(frame)?;
            world.idle(REST_FRAMES)?;
            readings.read(frame, world.gpu());
        }
        for (what, count) in world.tally() {
            println!("{count:>9} {what}");
        }
        let grown = readings.grown();
        ensure!(grown.is_empty(), "seed {seed}: {}", grown.join("; "));
        Ok(())
    }

    fn run_script(&self) -> Result<()> {
        let frames = self.script_cycles * script::CYCLE;
        println!("a script that destroys nothing, {frames} frames");
        let (mut script, mut readings) = (GarbageScript::new()?, MemoryReadings::start());
        for cycle in 1..=self.script_cycles {
            script.run_cycle()?;
            readings.read(cycle * script::CYCLE, script.gpu());
        }
        println!("it held at most {} MiB", script.most_bytes() >> 20);
        let grown = readings.grown();
        ensure!(grown.is_empty(), "the script: {}", grown.join("; "));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn random_calls_and_edits_give_what_the_cpu_model_gives() {
        compute_testing::claim_device();
        let mut world = World::new(1).unwrap();
        if let Err(error) = world.run_to(1200) {
            panic!("{error:#}");
        }
        assert_eq!(world.tally().len(), model::EVENTS, "{:#?}", world.tally());
    }

    #[test]
    fn what_a_script_drops_is_freed_before_it_piles_up() {
        compute_testing::claim_device();
        let mut script = GarbageScript::new().unwrap();
        if let Err(error) = script.run_cycle() {
            panic!("{error:#}");
        }
    }
}
