//! Medians of interleaved rounds.

use std::time::{Duration, Instant};

use anyhow::Result;

pub(crate) const WARM_UP_ROUNDS: u32 = 5;

pub(crate) type Contender<'a> = &'a mut dyn FnMut() -> Result<Duration>;

/// Each contender's median in microseconds. They take turns, so that a drifting clock speed or a
/// noisy neighbour falls on all alike.
pub(crate) fn medians<const N: usize>(
    rounds: u32,
    mut contenders: [Contender<'_>; N],
) -> Result<[f64; N]> {
    let mut samples = [const { Vec::new() }; N];
    for round in 0..WARM_UP_ROUNDS + rounds {
        for (contender, samples) in contenders.iter_mut().zip(&mut samples) {
            let took = contender()?;
            if round >= WARM_UP_ROUNDS {
                samples.push(took);
            }
        }
    }
    Ok(samples.map(|mut samples| {
        samples.sort_unstable();
        samples[samples.len() / 2].as_secs_f64() * 1e6
    }))
}

pub(crate) fn timed(work: impl FnOnce() -> Result<()>) -> Result<Duration> {
    let start = Instant::now();
    work()?;
    Ok(start.elapsed())
}
