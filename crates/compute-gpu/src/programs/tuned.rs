//! A program's tuned pipeline, and which launches are large enough to gain by running on it.

use compute_wgsl::Tuning;

use super::grid::folded_grid;
use crate::command::Extent;
use crate::model::KernelTuning;

/// Invocations that fill the largest GPUs several times over, so that the last to finish leave
/// little of it idle. Only past this does an invocation get more than one element.
const FULL_GRID: u32 = 1 << 21;

/// The fewest elements to tune for. A smaller launch is all overhead, and narrow workgroups spread better.
const LEAST_ELEMENTS: u32 = 1 << 17;

/// When a program's tuned pipeline runs, and over what grid.
#[derive(Clone, Copy)]
pub(crate) struct Tuned {
    least_elements: u32,
    full_grid: u32,
    is_wide: bool,
    invocations: u32,
    most_rounds: u32,
}

impl Tuned {
    pub(crate) fn new(tuning: &Tuning, when: KernelTuning) -> Self {
        let (least_elements, full_grid) = match when {
            KernelTuning::Always => (0, 1),
            _ => (LEAST_ELEMENTS, FULL_GRID),
        };
        Self {
            least_elements,
            full_grid,
            is_wide: tuning.is_wide,
            invocations: tuning.invocations,
            most_rounds: tuning.rounds,
        }
    }

    /// The workgroups to launch in place of the `plain` ones, which are `width` wide. `None` leaves
    /// the launch to the plain pipeline.
    #[inline]
    pub(crate) fn counts(
        &self,
        extent: Extent,
        plain: [u32; 3],
        width: u32,
        limit: u32,
    ) -> Option<[u32; 3]> {
        match extent {
            Extent::Ids(ids)
                if ids.into_iter().fold(1, u32::saturating_mul) < self.least_elements =>
            {
                None
            }
            Extent::Ids([n, 1, 1]) if self.is_wide => {
                // The wide loop's bound must fit in 32 bits.
                let ids = n.checked_next_multiple_of(width)?;
                let rounds = (ids / self.full_grid).clamp(1, self.most_rounds);
                folded_grid([ids.div_ceil(self.invocations * rounds), 1, 1], limit)
            }
            Extent::Ids(_) => (!self.is_wide).then_some(plain),
            Extent::Workgroups(_) => {
                let elements = plain
                    .iter()
                    .copied()
                    .fold(self.invocations, u32::saturating_mul);
                (elements >= self.least_elements).then_some(plain)
            }
            Extent::Indirect(_) => None,
        }
    }
}
