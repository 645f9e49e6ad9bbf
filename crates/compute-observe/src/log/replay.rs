//! Follows a log's lines, holding what is alive and a sum for each name.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::growth::Growth;
use super::{Ending, IdleGroup, Leak, Line, Peak, Share, Summary};
use crate::report::{family_name, group_name};
use crate::{Owner, Totals};

/// Resources of one name are piling up if those alive were made in this many different frames, and
/// over half the run or more. A ring fails the second test, and a pair made on a resize the first.
const GROWING_FRAMES: usize = 4;

/// An owner's guid, and a name.
type GroupKey = (Option<String>, String);

/// A count and bytes. They are wide, so that no sizes in a file can overflow them.
#[derive(Clone, Copy, Default)]
struct Amount(u64, u128);

#[derive(Default)]
struct Group {
    now: Amount,
    /// The amount at peak number `saved_for`. A group that has not changed since the latest peak
    /// was then as it is now, which spares copying every group at each new peak.
    saved: Amount,
    saved_for: u64,
    /// How many have been freed. Fewer idle ones than that are taken to await a garbage collector.
    freed: u64,
}

#[derive(Default)]
pub(super) struct Replay {
    identities: HashMap<Arc<str>, Arc<str>>,
    /// The frame that made each live resource, and its bytes.
    alive: HashMap<Arc<str>, (u64, u64)>,
    groups: BTreeMap<GroupKey, Group>,
    bytes: u128,
    frame: u64,
    seconds: f64,
    peaks: u64,
    peak: Peak,
    peak_total_bytes: u64,
    growth: Growth,
    idle: Option<Vec<IdleGroup>>,
    omitted_idle: Totals,
}

impl Replay {
    pub(super) fn apply(&mut self, line: Line) {
        match line {
            Line::Owner { guid, identity } => drop(self.identities.insert(guid, identity)),
            Line::Made {
                frame, key, bytes, ..
            } => {
                self.free(&key);
                let Amount(count, sum) = self.group(&key);
                *count += 1;
                *sum += u128::from(bytes);
                self.bytes += u128::from(bytes);
                self.alive.insert(key, (frame, bytes));
                self.reach(frame);
            }
            Line::Freed { frame, key } => {
                if let Some(group) = self.groups.get_mut(&group_of(&key)) {
                    group.freed += 1;
                }
                self.free(&key);
                self.reach(frame);
            }
            Line::Frame {
                frame,
                seconds,
                compute,
                pools,
                staging,
            } => {
                let total = compute.saturating_add(pools).saturating_add(staging);
                self.peak_total_bytes = self.peak_total_bytes.max(total);
                self.seconds = self.seconds.max(seconds);
                self.reach(frame);
            }
            Line::Stock {
                reclaimable,
                omitted_count: count,
                omitted_bytes: bytes,
                ..
            } => {
                self.idle = Some(reclaimable);
                self.omitted_idle = Totals { count, bytes };
            }
            Line::Start { .. } | Line::End | Line::Unknown => {}
        }
    }

    fn free(&mut self, key: &str) {
        if let Some((_, bytes)) = self.alive.remove(key) {
            let Amount(count, sum) = self.group(key);
            *count -= 1;
            *sum -= u128::from(bytes);
            self.bytes -= u128::from(bytes);
        }
    }

    /// The amount of the key's group, which is about to change.
    fn group(&mut self, key: &str) -> &mut Amount {
        let group = self.groups.entry(group_of(key)).or_default();
        if group.saved_for != self.peaks {
            group.saved = group.now;
            group.saved_for = self.peaks;
        }
        &mut group.now
    }

    fn reach(&mut self, frame: u64) {
        let bytes = narrow(self.bytes);
        self.frame = self.frame.max(frame);
        self.growth.note(self.frame, self.alive.len() as u64, bytes);
        if bytes > self.peak.bytes {
            self.peaks += 1;
            self.peak.frame = self.frame;
            self.peak.bytes = bytes;
        }
    }

    fn share(&self, (owner, name): &GroupKey, Amount(count, bytes): Amount) -> Share {
        let identity = |guid: &String| match self.identities.get(guid.as_str()) {
            Some(identity) => identity.to_string(),
            None => guid.clone(),
        };
        Share {
            owner: owner.as_ref().map(identity),
            name: name.clone(),
            count,
            bytes: narrow(bytes),
        }
    }

    fn shares_at_peak(&self) -> Vec<Share> {
        let at_peak = |(key, group): (_, &Group)| {
            let has_changed = group.saved_for == self.peaks;
            self.share(key, if has_changed { group.saved } else { group.now })
        };
        let mut shares = Vec::from_iter(self.groups.iter().map(at_peak));
        shares.retain(|share| share.count > 0);
        shares.sort_by_key(|share| Reverse(share.bytes));
        shares
    }

    fn leaks(&self) -> Vec<Leak> {
        let mut growing = BTreeMap::<GroupKey, BTreeSet<u64>>::new();
        for (key, &(frame, _)) in &self.alive {
            growing.entry(group_of(key)).or_default().insert(frame);
        }
        // Names that start with `__` are the runtime's own, such as each variant's params.
        growing.retain(|(_, name), frames| {
            let span = frames.last().unwrap_or(&0) - frames.first().unwrap_or(&0);
            !name.starts_with("__") && frames.len() >= GROWING_FRAMES && span >= self.frame / 2
        });
        let piles = growing.keys().map(|key| Leak {
            share: self.share(key, self.groups[key].now),
            reason: "growing".into(),
        });
        let idle = self.idle.iter().flatten().filter_map(|idle| {
            let key = (idle.owner.clone(), idle.name.clone());
            // Some may have been freed since stock was last taken.
            let group = self.groups.get(&key).filter(|it| it.freed <= idle.count)?;
            let Amount(count, bytes) = group.now;
            let left = Amount(count.min(idle.count), bytes.min(idle.bytes.into()));
            (count > 0 && !growing.contains_key(&key)).then(|| Leak {
                share: self.share(&key, left),
                reason: idle.reason.clone(),
            })
        });
        let mut leaks = Vec::from_iter(piles.chain(idle));
        leaks.sort_by_key(|leak| Reverse(leak.share.bytes));
        leaks
    }

    pub(super) fn summary(self, ending: Ending) -> Summary {
        Summary {
            frames: self.frame,
            seconds: self.seconds,
            final_count: self.alive.len() as u64,
            final_bytes: narrow(self.bytes),
            leaks: self.leaks(),
            omitted_idle: self.omitted_idle,
            took_stock: self.idle.is_some(),
            peak: Peak {
                shares: self.shares_at_peak(),
                ..self.peak
            },
            peak_total_bytes: self.peak_total_bytes,
            growth: self.growth.periods(self.frame),
            ending,
        }
    }
}

fn group_of(key: &str) -> GroupKey {
    let owner = Owner::parse(key);
    let name = group_name(family_name(&owner));
    (owner.shader.map(group_owner), name)
}

/// Each mesh that is given no guid owns its buffers under a new one, so apart they never pile up.
fn group_owner(guid: String) -> String {
    match guid.strip_prefix("mesh-").map(str::parse::<u64>) {
        Some(Ok(_)) => "mesh-*".into(),
        _ => guid,
    }
}

fn narrow(bytes: u128) -> u64 {
    bytes.try_into().unwrap_or(u64::MAX)
}
