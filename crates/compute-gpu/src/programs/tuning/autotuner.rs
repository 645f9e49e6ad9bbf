//! One pipeline's searches: it starts them, has their candidates built, and reports what they find.

use std::sync::{Arc, Weak};

use compute_wgsl::{LaunchSize, Tuning};
use crossbeam_channel::Sender;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::cache::CacheEntry;
use super::search::{Event, Search, Ticket};
use super::size::{Class, tiled_grid, total_ids};
use super::workshop::{BuildError, Recipe, TunedPipeline, Workshop};
use crate::encode::Trial;
use crate::model::KernelTuning;
use crate::observe::{SharedTuningReport, TuningBasis, TuningChoice};
use crate::programs::workers::Task;

/// The fewest ids to tune for. A smaller launch is all overhead.
const LEAST_IDS: u64 = 1 << 16;

/// Launches of further classes run on the plain pipeline.
const MOST_CLASSES: usize = 32;

type Program = Arc<TunedPipeline>;

pub(crate) struct Autotuner {
    recipe: Recipe,
    background: Sender<Task>,
    report: SharedTuningReport,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    classes: FxHashMap<Class, ClassState>,
    /// The report's failure, until a launch takes it to post.
    unposted: Option<String>,
}

struct ClassState {
    search: Search<Program>,
    /// The class's place among the report's choices.
    row: usize,
    cached: Option<CacheEntry>,
}

/// How one launch runs.
#[derive(Default)]
pub(crate) struct Choice {
    /// `None` is the plain pipeline.
    pub(crate) pipeline: Option<Program>,
    /// The workgroups to dispatch, if they are not the plain pipeline's.
    pub(crate) workgroups: Option<[u32; 3]>,
    pub(crate) trial: Option<Trial>,
    /// Why a tuned pipeline could not be built. Only one launch is told.
    pub(crate) failure: Option<String>,
}

/// The candidates of a search that are still to be built, and those that have been.
struct Order {
    class: Class,
    workshop: Workshop,
    wanted: std::vec::IntoIter<Tuning>,
    built: Vec<Program>,
    /// Whether the next to be built leads until the trials say otherwise.
    leads: bool,
    /// What the choice rests on once all are built.
    basis: TuningBasis,
}

/// Gives a trial's time to its search when it is dropped, with or without one.
struct Stopwatch {
    tuner: Weak<Autotuner>,
    class: Class,
    ticket: Ticket,
    ids: f64,
    nanos: Option<f64>,
}

impl Stopwatch {
    fn stop(&mut self, nanos: f64) {
        self.nanos = Some(nanos);
    }
}

impl Drop for Stopwatch {
    fn drop(&mut self) {
        if let Some(tuner) = self.tuner.upgrade() {
            tuner.record(self.class, self.ticket, self.nanos.map(|it| it / self.ids));
        }
    }
}

fn describe(program: Option<&Program>) -> String {
    program.map_or(Tuning::LOOPS, |it| it.tuning).to_string()
}

impl Autotuner {
    pub(crate) fn new(
        recipe: Recipe,
        background: Sender<Task>,
        report: SharedTuningReport,
    ) -> Self {
        Self {
            recipe,
            background,
            report,
            state: Mutex::default(),
        }
    }

    /// Whether a launch of this size is worth a [choice](Self::choose).
    #[inline]
    pub(crate) fn takes(&self, size: LaunchSize) -> bool {
        self.recipe.factory.tuning != KernelTuning::Automatic
            || total_ids(size).is_none_or(|it| it >= LEAST_IDS)
    }

    /// Says how to run a launch of this frame, on a device with this `limit` on workgroups. It waits for a build
    /// only if the host has asked for one program at every size.
    pub(crate) fn choose(self: &Arc<Self>, size: LaunchSize, frame: u64, limit: u32) -> Choice {
        let is_forced = matches!(
            self.recipe.factory.tuning,
            KernelTuning::Always | KernelTuning::Fixed(_)
        );
        let class = if is_forced {
            Class::coarse(size)
        } else {
            Class::of(size)
        };
        let mut state = self.state.lock();
        if !state.classes.contains_key(&class) && state.classes.len() < MOST_CLASSES {
            state.classes.insert(class, self.new_class(size));
            drop(state);
            let (working, finished) = crossbeam_channel::bounded::<()>(0);
            self.in_background(move |tuner| {
                tuner.start(class, true);
                drop(working);
            });
            if is_forced {
                let _ = finished.recv();
            }
            state = self.state.lock();
        }
        let next = state
            .classes
            .get_mut(&class)
            .map(|it| it.search.next(frame));
        let ((mut pipeline, ticket), failure) = (next.unwrap_or_default(), state.unposted.take());
        drop(state);

        let tile = pipeline.as_ref().and_then(|it| it.tuning.tile);
        let workgroups = tile.and_then(|tile| tiled_grid(size, &tile, limit));
        pipeline.take_if(|_| tile.is_some() && workgroups.is_none());
        let trial = ticket.map(|ticket| -> Trial {
            let mut stopwatch = Stopwatch {
                tuner: Arc::downgrade(self),
                class,
                ticket,
                ids: total_ids(size).map_or(1.0, |it| it as f64),
                nanos: None,
            };
            Box::new(move |nanos| stopwatch.stop(nanos))
        });
        Choice {
            pipeline,
            workgroups,
            trial,
            failure,
        }
    }

    fn new_class(&self, size: LaunchSize) -> ClassState {
        let choices = &mut self.report.lock().choices;
        choices.push(TuningChoice {
            ids: size.ids(),
            program: describe(None),
            basis: TuningBasis::Searching,
            times: Vec::new(),
        });
        ClassState {
            search: Search::new(),
            row: choices.len() - 1,
            cached: None,
        }
    }

    /// Queues a task, which is skipped if the program has gone by then.
    fn in_background(self: &Arc<Self>, task: impl FnOnce(&Arc<Self>) + Send + 'static) {
        let tuner = Arc::downgrade(self);
        let _ = self.background.send(Box::new(move || {
            if let Some(tuner) = tuner.upgrade() {
                task(&tuner);
            }
        }));
    }

    /// Changes a class's search, and reports its leader.
    fn update(&self, class: Class, basis: TuningBasis, change: impl FnOnce(&mut ClassState)) {
        if let Some(state) = self.state.lock().classes.get_mut(&class) {
            change(state);
            let choice = &mut self.report.lock().choices[state.row];
            choice.program = describe(state.search.leader());
            choice.basis = basis;
        }
    }

    fn fail(&self, error: &BuildError) {
        let mut state = self.state.lock();
        let failure = &mut self.report.lock().failure;
        if failure.is_none() {
            *failure = Some(error.to_string());
            state.unposted.clone_from(failure);
        }
    }

    /// Works out what to build for a class, and builds the first.
    fn start(self: &Arc<Self>, class: Class, is_first: bool) {
        let workshop = match self.recipe.open(class) {
            Ok(workshop) => workshop,
            Err(error) => {
                self.fail(&error);
                return self.update(class, TuningBasis::Untimed, |_| {});
            }
        };
        let (factory, ids) = (&self.recipe.factory, class.bound.ids());
        let mut wanted = workshop.survey.candidates(class.bound);
        let is_likely = is_first && ids.is_some() && workshop.survey.is_likely_to_gain();
        let remembered = workshop
            .cached
            .as_ref()
            .filter(|_| is_first)
            .and_then(CacheEntry::read);
        let mut known = wanted.iter().copied().chain([Tuning::LOOPS]);
        let winner = remembered.and_then(|name| known.find(|it| it.to_string() == name));
        let only =
            |tuning: Option<Tuning>| Vec::from_iter(tuning.filter(|&it| it != Tuning::LOOPS));
        let first = wanted.first().copied();
        let basis;
        (wanted, basis) = match factory.tuning {
            KernelTuning::Fixed(tuning) => (only(Some(tuning)), TuningBasis::Untimed),
            KernelTuning::Always => (only(first), TuningBasis::Untimed),
            _ if !factory.has_timestamps => {
                (only(first.filter(|_| is_likely)), TuningBasis::Untimed)
            }
            _ if winner.is_some() => (only(winner), TuningBasis::Cached),
            _ => (wanted, TuningBasis::Searching),
        };
        self.build_next(Order {
            class,
            workshop,
            wanted: wanted.into_iter(),
            built: Vec::new(),
            leads: is_likely || basis != TuningBasis::Searching,
            basis,
        });
    }

    /// Builds one candidate, and queues the rest behind other programs' first ones.
    fn build_next(self: &Arc<Self>, mut order: Order) {
        let built = order
            .wanted
            .next()
            .map(|it| order.workshop.build(&self.recipe, it));
        let built = built.and_then(|it| it.inspect_err(|error| self.fail(error)).ok().flatten());
        if std::mem::take(&mut order.leads) {
            self.update(order.class, TuningBasis::Searching, |it| {
                it.search.lead(built.clone())
            });
        }
        order.built.extend(built);
        if order.wanted.len() > 0 {
            return self.in_background(|tuner| tuner.build_next(order));
        }
        let basis = match order.basis {
            TuningBasis::Searching if order.built.is_empty() => TuningBasis::Untimed,
            other => other,
        };
        self.update(order.class, basis, |state| {
            state.cached = order.workshop.cached;
            match basis {
                TuningBasis::Searching => state.search.time(order.built),
                TuningBasis::Cached => state.search.watch(),
                _ => {}
            }
        });
    }

    fn record(self: &Arc<Self>, class: Class, ticket: Ticket, time: Option<f64>) {
        let event = (self.state.lock().classes.get_mut(&class))
            .and_then(|it| it.search.record(ticket, time));
        match event {
            Some(Event::Decided(ratios)) => self.update(class, TuningBasis::Timed, |state| {
                let times = ratios
                    .iter()
                    .map(|(it, ratio)| (describe(Some(it)), *ratio));
                self.report.lock().choices[state.row].times = times.collect();
                let (cached, winner) = (state.cached.take(), describe(state.search.leader()));
                // The losers are freed there too.
                self.in_background(move |_| {
                    cached.inspect(|it| it.write(&winner));
                    drop(ratios);
                });
            }),
            Some(Event::Reopened) => {
                self.update(class, TuningBasis::Searching, |_| {});
                self.in_background(move |tuner| tuner.start(class, false));
            }
            Some(Event::Abandoned) => self.update(class, TuningBasis::Untimed, |_| {}),
            None => {}
        }
    }
}
