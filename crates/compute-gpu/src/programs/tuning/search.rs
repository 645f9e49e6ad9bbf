//! Which candidate each launch of one class runs on, and which of them wins.
//!
//! Every candidate gives the same results, so the author's own launches serve as trials, and no work
//! is done twice. Only the first launch of a frame is a trial: a frame's launches may differ in their
//! work, but its first is much like that of the frame before.

/// The trials of each candidate, unless it is out before.
const TRIALS: usize = 9;

/// The trials that a candidate has before it can be out, and the most that it has on the GPU at once.
const FIRST_TRIALS: usize = 2;

/// After this many trials that came back with no time, the leader stays.
const MOST_LOST: u32 = 32;

/// A candidate whose best time is this many times another's worst is out.
const HOPELESS: f64 = 1.5;

/// The winner is timed in one frame of this many. If it takes `SURPRISE` times as long as it did,
/// or as short, `SURPRISES` times in a row, the work has changed and the search starts again.
const WATCH_EVERY: u32 = 256;
const SURPRISE: f64 = 4.0;
const SURPRISES: u32 = 3;

/// Work that changes more often than this is left with its last winner.
const MOST_SEARCHES: u32 = 4;

/// `P` is a candidate's program. `None` stands for the plain one.
pub(super) struct Search<P> {
    /// What launches run on between trials.
    leader: Option<P>,
    phase: Phase<P>,
    /// Counts the searches, so that one's late trials do not count for the next.
    number: u32,
    /// The state of the choice among equals, which must not fall in step with the author's launches.
    shuffle: u32,
    /// The frame of the latest launch.
    frame: u64,
    lost: u32,
}

enum Phase<P> {
    Building,
    /// The first is the plain program.
    Timing(Vec<Candidate<P>>),
    Watching {
        frames: u32,
        usual: Option<f64>,
        surprises: u32,
    },
    Settled,
}

struct Candidate<P> {
    program: Option<P>,
    /// In order.
    times: Vec<f64>,
    awaited: usize,
    is_out: bool,
}

/// Names a trial, for its time to be [recorded](Search::record) under.
#[derive(Clone, Copy, Debug)]
pub(super) struct Ticket {
    search: u32,
    /// `None` for a look at the winner.
    candidate: Option<usize>,
}

/// What a trial's time has led to.
pub(super) enum Event<P> {
    /// The leader has won. These are the candidates, with their times over the plain program's.
    Decided(Vec<(P, f64)>),
    /// The candidates must be built and [timed](Search::time) again.
    Reopened,
    /// Trials cannot be timed, as in frames with too many passes, so the leader stays.
    Abandoned,
}

impl<P> Candidate<P> {
    /// The time that this share of the trials stayed within.
    fn quantile(&self, share: f64) -> Option<f64> {
        let last = self.times.len().checked_sub(1)?;
        Some(self.times[(last as f64 * share).round() as usize])
    }

    fn median(&self) -> f64 {
        self.quantile(0.5).unwrap_or(f64::INFINITY)
    }

    fn is_done(&self) -> bool {
        self.is_out || self.times.len() >= TRIALS
    }
}

impl<P: Clone> Search<P> {
    pub(super) fn new() -> Self {
        Self {
            leader: None,
            phase: Phase::Building,
            number: 1,
            shuffle: 1,
            frame: 0,
            lost: 0,
        }
    }

    pub(super) fn leader(&self) -> Option<&P> {
        self.leader.as_ref()
    }

    /// Has launches run on a program until more is known.
    pub(super) fn lead(&mut self, program: Option<P>) {
        self.leader = program;
    }

    /// Starts the trials.
    pub(super) fn time(&mut self, programs: Vec<P>) {
        let candidate = |program| Candidate {
            program,
            times: Vec::new(),
            awaited: 0,
            is_out: false,
        };
        let all = std::iter::once(None).chain(programs.into_iter().map(Some));
        self.phase = Phase::Timing(all.map(candidate).collect());
    }

    /// Takes the leader for the winner, and watches for a change in the work.
    pub(super) fn watch(&mut self) {
        self.phase = match self.number {
            MOST_SEARCHES.. => Phase::Settled,
            _ => Phase::Watching {
                frames: 0,
                usual: None,
                surprises: 0,
            },
        };
    }

    /// The program for the next launch, and a ticket if that launch is to be timed.
    pub(super) fn next(&mut self, frame: u64) -> (Option<P>, Option<Ticket>) {
        let search = self.number;
        let ticket = |candidate| Ticket { search, candidate };
        let is_first = std::mem::replace(&mut self.frame, frame) != frame;
        match &mut self.phase {
            _ if !is_first => {}
            Phase::Timing(candidates) => {
                self.shuffle = self
                    .shuffle
                    .wrapping_mul(747_796_405)
                    .wrapping_add(2_891_336_453);
                let (count, first) = (candidates.len(), (self.shuffle >> 16) as usize);
                let tried =
                    |&index: &usize| candidates[index].times.len() + candidates[index].awaited;
                let is_free = |index: &usize| {
                    let candidate = &candidates[*index];
                    !candidate.is_out && candidate.awaited < FIRST_TRIALS && tried(index) < TRIALS
                };
                let order = (first..first + count).map(|it| it % count);
                if let Some(index) = order.filter(is_free).min_by_key(tried) {
                    candidates[index].awaited += 1;
                    return (candidates[index].program.clone(), Some(ticket(Some(index))));
                }
            }
            Phase::Watching { frames, .. } => {
                *frames = (*frames + 1) % WATCH_EVERY;
                return (self.leader.clone(), (*frames == 1).then(|| ticket(None)));
            }
            Phase::Building | Phase::Settled => {}
        }
        (self.leader.clone(), None)
    }

    /// Takes a trial's time, in any unit that is the same for all. `None` if it was not timed after all.
    pub(super) fn record(&mut self, ticket: Ticket, time: Option<f64>) -> Option<Event<P>> {
        match (&mut self.phase, ticket.candidate) {
            _ if ticket.search != self.number => None,
            (Phase::Timing(candidates), Some(index)) => {
                let candidate = &mut candidates[index];
                candidate.awaited -= 1;
                let Some(time) = time else {
                    self.lost += 1;
                    return (self.lost >= MOST_LOST).then(|| {
                        self.phase = Phase::Settled;
                        Event::Abandoned
                    });
                };
                candidate.times.push(time);
                candidate.times.sort_by(f64::total_cmp);
                self.decide()
            }
            (
                Phase::Watching {
                    usual, surprises, ..
                },
                None,
            ) => {
                let ratio = time? / *usual.get_or_insert(time?);
                let is_usual = (1.0 / SURPRISE..=SURPRISE).contains(&ratio);
                *surprises = if is_usual { 0 } else { *surprises + 1 };
                (*surprises >= SURPRISES).then(|| {
                    self.number += 1;
                    self.phase = Phase::Building;
                    Event::Reopened
                })
            }
            _ => None,
        }
    }

    fn decide(&mut self) -> Option<Event<P>> {
        let Phase::Timing(candidates) = &mut self.phase else {
            return None;
        };
        let is_tried = |it: &Candidate<P>| it.times.len() >= FIRST_TRIALS;
        let worst = candidates
            .iter()
            .filter(|it| is_tried(it))
            .filter_map(|it| it.quantile(1.0));
        let bar = worst.fold(f64::INFINITY, f64::min) * HOPELESS;
        for candidate in candidates.iter_mut().filter(|it| is_tried(it)) {
            candidate.is_out |= candidate.times[0] > bar;
        }
        if !candidates.iter().all(is_tried) {
            return None;
        }
        // Where the launches differ among themselves, only a candidate that mostly wins is trusted.
        let plain = candidates[0].median();
        let beats_plain = |it: &&Candidate<P>| it.quantile(0.75) < Some(plain);
        let best = candidates
            .iter()
            .filter(beats_plain)
            .min_by(|a, b| a.median().total_cmp(&b.median()));
        self.leader = best.and_then(|it| it.program.clone());
        if !candidates.iter().all(Candidate::is_done) {
            return None;
        }
        let ratio = |it: &Candidate<P>| Some((it.program.clone()?, it.median() / plain));
        let ratios = candidates.iter().filter_map(ratio).collect();
        self.watch();
        Some(Event::Decided(ratios))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs launches whose times come back at once, until an event. Gives it, and what each ran on.
    fn run(
        search: &mut Search<char>,
        mut time: impl FnMut(Option<char>) -> f64,
    ) -> (Event<char>, Vec<Option<char>>) {
        let mut ran = Vec::new();
        for _ in 0..10_000 {
            let (program, ticket) = search.next(search.frame + 1);
            ran.push(program);
            let time = time(program);
            if let Some(event) = ticket.and_then(|it| search.record(it, Some(time))) {
                return (event, ran);
            }
        }
        panic!("nothing happened");
    }

    fn timing(programs: &str) -> Search<char> {
        let mut search = Search::new();
        search.time(programs.chars().collect());
        search
    }

    #[test]
    fn the_fastest_wins_and_the_hopeless_are_hardly_run() {
        let mut search = timing("abc");
        let time = |program| match program {
            None => 100.0,
            Some('a') => 11.0,
            Some('b') => 10.0,
            Some(_) => 50.0,
        };
        let (Event::Decided(ratios), ran) = run(&mut search, time) else {
            panic!("no decision");
        };
        assert_eq!(search.leader(), Some(&'b'));
        assert_eq!(ratios, [('a', 0.11), ('b', 0.1), ('c', 0.5)]);
        let runs = |program| ran.iter().filter(|&&it| it == program).count();
        assert!(runs(None) <= 3 && runs(Some('c')) <= 3, "{ran:?}");
    }

    #[test]
    fn the_plain_program_stays_unless_it_is_beaten() {
        let mut search = timing("ab");
        search.lead(Some('a'));
        run(
            &mut search,
            |program| if program.is_some() { 1.02 } else { 1.0 },
        );
        assert_eq!(search.leader(), None);
    }

    #[test]
    fn only_the_first_launch_of_a_frame_is_a_trial() {
        let mut search = timing("ab");
        search.lead(Some('b'));
        assert!(search.next(1).1.is_some());
        assert!((0..5).all(|_| matches!(search.next(1), (Some('b'), None))));
        assert!(search.next(2).1.is_some());
    }

    #[test]
    fn a_search_whose_trials_are_all_lost_ends() {
        let mut search = timing("a");
        let lose = |frame| {
            let ticket = search.next(frame).1?;
            search.record(ticket, None)
        };
        assert!(matches!((1..100).find_map(lose), Some(Event::Abandoned)));
        assert!(search.next(100).1.is_none());
    }

    #[test]
    fn trials_that_are_lost_are_made_again() {
        let mut search = timing("a");
        let tickets = Vec::from_iter((1..10).filter_map(|frame| search.next(frame).1));
        assert_eq!(tickets.len(), 2 * FIRST_TRIALS);
        for ticket in tickets {
            assert!(search.record(ticket, None).is_none());
        }
        run(
            &mut search,
            |program| if program.is_some() { 1.0 } else { 1.2 },
        );
        assert_eq!(search.leader(), Some(&'a'));
    }

    #[test]
    fn changed_work_reopens_the_search_a_few_times() {
        let mut search = Search::new();
        search.lead(Some('a'));
        for _ in 1..MOST_SEARCHES {
            search.watch();
            let mut times = std::iter::once(1.0).chain(std::iter::repeat(9.0));
            let (event, ran) = run(&mut search, |_| times.next().unwrap());
            assert!(matches!(event, Event::Reopened));
            assert_eq!(ran, vec![Some('a'); (SURPRISES * WATCH_EVERY + 1) as usize]);
        }
        search.watch();
        assert!((0..1000).all(|frame| search.next(frame).1.is_none()));
    }
}
