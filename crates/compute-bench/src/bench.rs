//! The device that every case is given, and how a case is timed.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use compute::wgpu;

use crate::report::Peers;

const WARM_UP_ROUNDS: u32 = 5;

/// One of the things that a case compares. Each call gives the time of one round.
pub(crate) type Contender<'a> = &'a mut dyn FnMut() -> Result<Duration>;

pub(crate) struct Bench {
    pub(crate) device: wgpu::Device,
    pub(crate) queue: wgpu::Queue,
    pub(crate) rounds: u32,
    /// Text that the name of a plain kernel or a game kernel must contain, to be measured.
    pub(crate) only_cases: String,
    pub(crate) peers: Peers,
    pub(crate) model: Option<PathBuf>,
}

impl Bench {
    pub(crate) fn is_on_a_cpu(&self) -> bool {
        self.device.adapter_info().device_type == wgpu::DeviceType::Cpu
    }

    /// The size of a case on this adapter. A software driver gets the smaller one.
    pub(crate) fn size<T>(&self, on_a_gpu: T, on_a_cpu: T) -> T {
        if self.is_on_a_cpu() {
            on_a_cpu
        } else {
            on_a_gpu
        }
    }

    /// Whether the device can bind a buffer of 2^`power` words.
    pub(crate) fn can_bind(&self, power: u32) -> bool {
        4 << power <= self.device.limits().max_storage_buffer_binding_size
    }

    /// Whether the device has timestamp queries. If not, prints that GPU times are left out.
    pub(crate) fn can_time_the_gpu(&self) -> bool {
        let features = self.device.features();
        let can = features.contains(wgpu::Features::TIMESTAMP_QUERY);
        if !can {
            eprintln!("leaving out GPU times: the device has no timestamp queries");
        }
        can
    }

    pub(crate) fn wait_for_gpu(&self) -> Result<()> {
        self.device.poll(wgpu::PollType::wait_indefinitely())?;
        Ok(())
    }

    /// The CPU time of `frame`. The GPU finishes its work afterwards, off the clock.
    pub(crate) fn time_frame(&self, frame: impl FnOnce() -> Result<()>) -> Result<Duration> {
        let took = timed(frame)?;
        self.wait_for_gpu()?;
        Ok(took)
    }

    /// How many times [`medians`](Self::medians) runs each contender.
    pub(crate) fn runs(&self) -> usize {
        (self.rounds + WARM_UP_ROUNDS) as usize
    }

    /// Each contender's median in microseconds. They take turns, so that a drifting clock speed or a
    /// noisy neighbour falls on all alike.
    pub(crate) fn medians<const N: usize>(&self, all: [Contender<'_>; N]) -> Result<[f64; N]> {
        self.medians_within(self.rounds, all)
    }

    /// As [`medians`](Self::medians), for a slow case that takes at most `most_rounds`.
    pub(crate) fn medians_within<const N: usize>(
        &self,
        most_rounds: u32,
        mut contenders: [Contender<'_>; N],
    ) -> Result<[f64; N]> {
        let mut samples = [const { Vec::new() }; N];
        for round in 0..WARM_UP_ROUNDS + self.rounds.min(most_rounds) {
            for (contender, samples) in contenders.iter_mut().zip(&mut samples) {
                let took = contender()?;
                if round >= WARM_UP_ROUNDS {
                    samples.push(took);
                }
            }
        }
        Ok(samples.map(median_micros))
    }
}

pub(crate) fn median_micros(mut samples: Vec<Duration>) -> f64 {
    samples.sort_unstable();
    samples[samples.len() / 2].as_secs_f64() * 1e6
}

pub(crate) fn timed(work: impl FnOnce() -> Result<()>) -> Result<Duration> {
    let start = Instant::now();
    work()?;
    Ok(start.elapsed())
}
