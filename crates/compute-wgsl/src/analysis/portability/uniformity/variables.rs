//! The value of each of a function's variables, as a walk through the function changes it.
//!
//! Branching and joining cost only as much as the number of variables that have changed.

use std::collections::BTreeMap;

use super::graph::{Graph, Node};

/// How many assignments the walk has made.
pub(super) type Time = usize;

pub(super) struct Variables {
    /// Each variable's values, with the time from which each holds.
    histories: Vec<Vec<(Time, Node)>>,
    /// The variables, by the time of their last change.
    changes: BTreeMap<Time, usize>,
    now: Time,
}

/// A point where several ways through the function meet.
pub(super) struct Join {
    opened: Time,
    last_arrival: Option<Time>,
    merged: BTreeMap<usize, Node>,
}

impl Variables {
    /// Variables that all start uniform.
    pub(super) fn new(count: usize) -> Self {
        Self {
            histories: vec![Vec::new(); count],
            changes: BTreeMap::new(),
            now: 0,
        }
    }

    pub(super) fn now(&self) -> Time {
        self.now
    }

    pub(super) fn get(&self, variable: usize) -> Node {
        self.value_at(variable, self.now)
    }

    pub(super) fn set(&mut self, variable: usize, value: Node) {
        if let Some((last, _)) = self.histories[variable].last() {
            self.changes.remove(last);
        }
        self.now += 1;
        self.histories[variable].push((self.now, value));
        self.changes.insert(self.now, variable);
    }

    /// Gives each variable the value that it had at an earlier time.
    pub(super) fn rewind(&mut self, time: Time) {
        for variable in Vec::from_iter(self.changed_since(time)) {
            self.set(variable, self.value_at(variable, time));
        }
    }

    /// A join for ways that part here or later.
    pub(super) fn open(&self) -> Join {
        Join {
            opened: self.now,
            last_arrival: None,
            merged: BTreeMap::new(),
        }
    }

    /// Adds the present values to those that reach a join.
    pub(super) fn arrive(&self, join: &mut Join, graph: &mut Graph<'_>) {
        for variable in self.changed_since(join.last_arrival.unwrap_or(join.opened)) {
            let merged = join.merged.entry(variable).or_insert_with(|| {
                // Those that arrived before had not changed the variable.
                let earlier = (join.last_arrival).map(|_| self.value_at(variable, join.opened));
                graph.node(earlier.as_slice())
            });
            graph.depend(*merged, self.get(variable));
        }
        join.last_arrival = Some(self.now);
    }

    /// Goes on from a join, with the values that have reached it.
    pub(super) fn resume(&mut self, join: &Join) {
        for variable in Vec::from_iter(self.changed_since(join.opened)) {
            let merged = join.merged.get(&variable).copied();
            self.set(
                variable,
                merged.unwrap_or(self.value_at(variable, join.opened)),
            );
        }
    }

    fn changed_since(&self, time: Time) -> impl Iterator<Item = usize> {
        self.changes
            .range(time + 1..)
            .map(|(_, &variable)| variable)
    }

    fn value_at(&self, variable: usize, time: Time) -> Node {
        let history = &self.histories[variable];
        let known = &history[..history.partition_point(|&(from, _)| from <= time)];
        known.last().map_or(Node::UNIFORM, |&(_, value)| value)
    }
}
