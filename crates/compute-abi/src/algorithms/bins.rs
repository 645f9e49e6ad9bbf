//! Where each bin of a histogram starts.
//!
//! A GPU's arithmetic would round some values into the wrong bin, and differently on each device.
//! So the kernel only guesses by arithmetic, and then compares integers with a table that is made here.

use compute_schema::Scalar;

use crate::AbiError;

const MAX_BINS: u32 = 1 << 24;

/// The words before the bins' starts, which are the first fields of `Edges` in `histogram.wgsl`.
const HEADER_WORDS: u64 = 4;

/// The bins that fit in workgroup memory on every device.
pub(super) const LOCAL_BINS: u32 = 4096;

/// Equal bins over a range of one type's values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Bins {
    pub(super) count: u32,
    low: f64,
    high: f64,
    scalar: Scalar,
}

impl Bins {
    pub(super) fn new(count: u32, [low, high]: [f64; 2], scalar: Scalar) -> Result<Self, AbiError> {
        if !(1..=MAX_BINS).contains(&count) {
            return Err(AbiError::Option {
                option: "bins",
                problem: format!("must be from 1 to {MAX_BINS}, not {count}"),
            });
        }
        if !((low as f32).is_finite() && (high as f32).is_finite() && low < high) {
            return Err(AbiError::Option {
                option: "range",
                problem: format!(
                    "must rise from one finite `f32` to another, and goes from {low:?} to {high:?}"
                ),
            });
        }
        Ok(Self {
            count,
            low,
            high,
            scalar,
        })
    }

    pub(super) fn table_words(&self) -> u64 {
        HEADER_WORDS + u64::from(self.count)
    }

    /// The words of `Edges`. Values are given as ranks, the integers that sort as they do.
    pub(super) fn table(&self) -> Vec<u32> {
        let last = self.last_rank().min(u32::MAX.into());
        let starts = (0..self.count).map(|bin| self.first_rank(bin).max(0));
        let starts = starts.take_while(|&start| start <= last);
        let starts = Vec::from_iter(starts.map(|start| start as u32));
        let origin = match (self.scalar, starts.first()) {
            (Scalar::F32, _) | (_, None) => self.low,
            (_, Some(&first)) => self.low + self.rank_of_zero() - f64::from(first),
        };
        let scale = f64::from(self.count) / (self.high - self.low);
        let [origin, scale] = [origin, scale].map(|it| (it as f32).to_bits());
        let mut table = vec![starts.len() as u32, last as u32, origin, scale];
        table.extend(starts);
        table.resize(self.table_words() as usize, 0);
        table
    }

    /// The rank of the least value in a bin, which may lie outside the type.
    fn first_rank(&self, bin: u32) -> i64 {
        let (span, count, bin) = (self.high - self.low, f64::from(self.count), f64::from(bin));
        if self.scalar == Scalar::F32 {
            // An edge is rounded as a value would be, so that the value 0.7 is on the edge 0.7.
            let edge = self.low + span * bin / count;
            let is_zero = bin > 0.0 && edge.abs() < span * 1e-14 || edge as f32 == 0.0;
            return float_rank(if is_zero { -0.0 } else { edge as f32 });
        }
        // In two parts, each exact for a range of whole numbers. What an edge of such a range has
        // past a whole number is at least 1 / `MAX_BINS`, so anything much less is rounding.
        let whole = self.low + (span / count).floor() * bin;
        let rest = whole - whole.floor() + (span - (span / count).floor() * count) * bin / count;
        (whole.floor() + (rest - 1e-8).ceil() + self.rank_of_zero()) as i64
    }

    /// The rank of the greatest value in the last bin, which may lie outside the type.
    fn last_rank(&self) -> i64 {
        match self.scalar {
            // The sum is 0 for both zeros.
            Scalar::F32 => float_rank(self.high as f32 + 0.0),
            _ => (self.high.floor() + self.rank_of_zero()) as i64,
        }
    }

    fn rank_of_zero(&self) -> f64 {
        match self.scalar {
            Scalar::I32 => -f64::from(i32::MIN),
            _ => 0.0,
        }
    }
}

/// As `rank_of` in `common.wgsl`.
fn float_rank(value: f32) -> i64 {
    let bits = value.to_bits();
    let ordered = bits ^ ((bits as i32 >> 31) as u32 | 0x8000_0000);
    ordered.wrapping_sub(0x007f_ffff).into()
}
