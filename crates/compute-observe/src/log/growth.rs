//! Bytes over time, in a fixed amount of memory.

use super::Period;

const MAX_PERIODS: u64 = 16;

pub(super) struct Growth {
    periods: Vec<Period>,
    /// Each period has 2 to the power of this many frames.
    width: u32,
}

impl Default for Growth {
    fn default() -> Self {
        Self {
            periods: vec![Period::default()],
            width: 0,
        }
    }
}

impl Growth {
    /// `frame` is never below that of the call before.
    pub(super) fn note(&mut self, frame: u64, count: u64, bytes: u64) {
        let frames_before = frame.saturating_sub(1);
        while frames_before >> self.width >= MAX_PERIODS {
            self.width += 1;
            let merge = |pair: &[Period]| Period {
                peak_bytes: pair[0].peak_bytes.max(pair[pair.len() - 1].peak_bytes),
                ..pair[pair.len() - 1]
            };
            self.periods = self.periods.chunks(2).map(merge).collect();
        }
        let index = (frames_before >> self.width) as usize;
        let mut unchanged = self.periods[self.periods.len() - 1];
        unchanged.peak_bytes = unchanged.bytes;
        self.periods.resize(index + 1, unchanged);
        let period = &mut self.periods[index];
        period.count = count;
        period.bytes = bytes;
        period.peak_bytes = period.peak_bytes.max(bytes);
    }

    pub(super) fn periods(mut self, last_frame: u64) -> Vec<Period> {
        for (period, number) in self.periods.iter_mut().zip(1u64..) {
            period.last_frame = number.saturating_mul(1 << self.width).min(last_frame);
        }
        self.periods
    }
}
