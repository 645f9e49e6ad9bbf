//! Finds where a new compute pass saves many barriers.
//!
//! Within a pass, wgpu puts a barrier before each dispatch that depends on an earlier one, even if a
//! barrier already lies between the two. But it joins those for each resource's first use into one,
//! before the pass. So a long wave of dispatches that do not depend on each other gets a new pass.

use super::ends::StageUse;

/// A pass costs the CPU about as much as this many barriers, and the GPU a quarter of that.
const BARRIERS_A_PASS: usize = 16;

/// A stage's dispatches, in waves: runs in which no dispatch depends on another.
pub(super) struct Waves {
    /// The latest wave's number, which counts up for ever so that old uses never need clearing.
    number: u64,
    /// The wave that began the latest pass.
    first_of_pass: u64,
    /// The index of the latest wave's first dispatch.
    start: usize,
    /// The barriers that the latest wave would save in a new pass.
    barriers: usize,
}

impl Waves {
    pub(super) fn new() -> Self {
        Self {
            number: 1,
            first_of_pass: 1,
            start: 0,
            barriers: 0,
        }
    }

    pub(super) fn end_stage(&mut self) {
        self.begin_wave(0);
        self.first_of_pass = self.number;
    }

    /// Adds the stage's dispatch of this index. Gives the index of a dispatch, this or an earlier
    /// one, at which a new pass should begin.
    #[inline]
    pub(super) fn add<'a>(
        &mut self,
        index: usize,
        bound: impl Iterator<Item = &'a StageUse> + Clone,
        written: impl Iterator<Item = &'a StageUse> + Clone,
    ) -> Option<usize> {
        let last_wave = |it: &StageUse| it.in_wave.get();
        let was_last_written = |it: &&StageUse| it.written_in_wave.get() == last_wave(it);
        let hazards = bound
            .clone()
            .filter(was_last_written)
            .chain(written.clone());
        let depends_on = hazards.map(last_wave).max().unwrap_or(0);
        if depends_on == self.number {
            self.begin_wave(index);
        }
        bound.for_each(|it| it.in_wave.set(self.number));
        written.for_each(|it| it.written_in_wave.set(self.number));
        self.barriers += usize::from(depends_on >= self.first_of_pass);
        if self.barriers < BARRIERS_A_PASS {
            return None;
        }
        self.barriers = 0;
        self.first_of_pass = self.number;
        Some(self.start)
    }

    fn begin_wave(&mut self, start: usize) {
        self.number += 1;
        self.start = start;
        self.barriers = 0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LONG: usize = BARRIERS_A_PASS;

    /// Where passes begin, among dispatches that each read one resource and write another.
    fn breaks(dispatches: impl IntoIterator<Item = (usize, usize)>) -> Vec<usize> {
        let uses = Vec::from_iter((0..=2 * LONG).map(|_| StageUse::default()));
        let mut waves = Waves::new();
        let add = |(index, (read, written)): (usize, (usize, usize))| {
            let (read, written) = (&uses[read], &uses[written]);
            waves.add(index, [read, written].into_iter(), [written].into_iter())
        };
        dispatches.into_iter().enumerate().filter_map(add).collect()
    }

    #[test]
    fn each_long_wave_after_the_first_begins_a_pass() {
        let rounds = |width: usize| (0..3 * width).map(move |call| (2 * LONG, call % width));
        assert_eq!(breaks(rounds(LONG)), [LONG, 2 * LONG]);
        assert_eq!(breaks(rounds(2 * LONG)), [2 * LONG, 4 * LONG]);
        assert_eq!(breaks(rounds(LONG - 1)), [0; 0]);
        assert_eq!(breaks((0..10 * LONG).map(|_| (0, 1))), [0; 0]);
    }

    #[test]
    fn a_read_after_a_write_and_a_write_after_a_read_both_end_a_wave() {
        let first = (0..LONG).map(|at| (2 * LONG, at));
        let reading = (0..LONG).map(|at| (at, LONG + at));
        let overwriting = first.clone();
        let all = first.chain(reading).chain(overwriting);
        assert_eq!(breaks(all), [LONG, 2 * LONG]);
    }

    #[test]
    fn a_wave_that_needs_only_one_barrier_stays_in_the_pass() {
        let readers = (1..2 * LONG).map(|at| (0, at));
        assert_eq!(breaks([(2 * LONG, 0)].into_iter().chain(readers)), [0; 0]);
    }
}
