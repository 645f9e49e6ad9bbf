//! Readings of memory over a run, and whether they stay flat.

use compute::gpu::Headless;

use super::heap;

/// How many readings the model's run has. The first quarter of any run's readings is its warm-up.
pub(super) const READINGS: usize = 20;

/// Idle frames before a reading, in which status records and the memory kept for reuse are given up.
pub(super) const REST_FRAMES: u64 = 250;

struct Gauge {
    name: &'static str,
    /// How much a reading may grow over half a run, beyond its own ups and downs.
    slack: u64,
    /// Takes a reading, or gives `None` where the platform does not tell.
    read: fn(&Headless) -> Option<u64>,
}

const GAUGES: [Gauge; 7] = [
    Gauge {
        name: "resident KiB",
        // The driver's compiler and the system's allocator keep pages as they see fit.
        slack: 8 << 10,
        read: |_| resident_kib(),
    },
    Gauge {
        name: "malloc KiB",
        // A driver keeps what its busiest frame needed.
        slack: 8 << 10,
        read: |_| malloc_kib(),
    },
    Gauge {
        name: "heap KiB",
        slack: 128,
        read: |_| Some(heap::bytes() >> 10),
    },
    Gauge {
        name: "GPU KiB",
        // Two chunks of staging.
        slack: 512,
        read: |gpu| Some(gpu.client().gpu_memory().total() >> 10),
    },
    Gauge {
        name: "wgpu KiB",
        slack: 512,
        read: |gpu| {
            let report = gpu.device().generate_allocator_report()?;
            Some(report.total_allocated_bytes >> 10)
        },
    },
    Gauge {
        name: "allocations",
        slack: 16,
        read: |gpu| Some(gpu.device().generate_allocator_report()?.allocations.len() as u64),
    },
    Gauge {
        name: "cached targets",
        // They follow which of the live buffers have met in a dispatch.
        slack: 48,
        read: |gpu| Some(gpu.renderer().stats().cached_targets as u64),
    },
];

/// The readings so far, by gauge.
pub(super) struct MemoryReadings([Vec<u64>; GAUGES.len()]);

impl MemoryReadings {
    /// Prints the head of the table.
    pub(super) fn start() -> Self {
        let names = GAUGES.map(|gauge| format!("{:>16}", gauge.name));
        println!("{:>9}{}", "frame", names.concat());
        Self(Default::default())
    }

    /// Reads every gauge, and prints a row.
    pub(super) fn read(&mut self, frame: u64, gpu: &Headless) {
        print!("{frame:>9}");
        for (gauge, readings) in GAUGES.iter().zip(&mut self.0) {
            let reading = (gauge.read)(gpu);
            print!("{:>16}", reading.map_or("-".into(), |it| it.to_string()));
            readings.extend(reading);
        }
        println!();
    }

    /// A sentence for each gauge that has not stayed flat.
    pub(super) fn grown(&self) -> Vec<String> {
        let judge = |(gauge, readings): (&Gauge, &Vec<u64>)| {
            let (before, after) = growth(readings, gauge.slack)?;
            Some(format!("{} grew from {before} to {after}", gauge.name))
        };
        GAUGES.iter().zip(&self.0).filter_map(judge).collect()
    }
}

/// The top of the second quarter and the middle of the last, if that is higher by more than `slack`.
fn growth(readings: &[u64], slack: u64) -> Option<(u64, u64)> {
    let quarter = readings.len() / 4;
    let before = *readings[quarter..2 * quarter].iter().max()?;
    let mut last = readings[3 * quarter..].to_vec();
    last.sort_unstable();
    let after = last[last.len() / 2];
    (after > before + slack).then_some((before, after))
}

/// What is allocated and not freed, by Rust, Luau and the driver together. Only glibc tells.
fn malloc_kib() -> Option<u64> {
    cfg_select! {
        all(target_os = "linux", target_env = "gnu") => {
            // SAFETY: it has no preconditions, and only reads the allocator's counts.
            let counts = unsafe { libc::mallinfo() };
            u64::try_from(counts.uordblks.checked_add(counts.hblkhd)? >> 10).ok()
        }
        _ => None,
    }
}

/// The size of the resident set, which only Linux tells.
fn resident_kib() -> Option<u64> {
    // Left to itself, glibc keeps ever more of the pages that a driver's compiler has freed.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it has no preconditions, and gives back only free memory.
    unsafe {
        libc::malloc_trim(0)
    };
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let (_, rest) = status.split_once("VmRSS:")?;
    rest.split_whitespace().next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slope_is_growth_and_a_warm_up_or_a_spike_is_not() {
        let judge = |at: fn(u64) -> u64| growth(&Vec::from_iter((0..20).map(at)), 10);
        assert_eq!(judge(|n| 100 + 2 * n), Some((118, 134)));
        assert_eq!(judge(|n| 100 * n.min(5)), None);
        assert_eq!(judge(|n| if n == 18 { 900 } else { 100 + n % 3 }), None);
        assert_eq!(growth(&[], 0), None);
    }
}
