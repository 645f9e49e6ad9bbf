//! Seeded lists of accesses, whose races a CPU finds by comparing every pair.

use std::collections::BTreeSet;

use compute_gpu::{Dispatch, Message};
use compute_wgsl::Shader;

use crate::checked::checked;
use crate::rig::setting;

const LANES: usize = 96;
const INVOCATIONS: usize = 3 * LANES;
const PLACES: u32 = 16;

/// The barrier that follows each step: for workgroup memory, for buffers, or none.
const BARRIERS: [Option<bool>; 6] = [None, Some(true), None, Some(false), Some(true), None];

/// Each step takes four lines, from this one: a read and a write of the tile, and of the buffer.
const FIRST_LINE: u32 = 4;

#[derive(Clone, Copy, Debug)]
struct Access {
    step: usize,
    invocation: usize,
    is_local: bool,
    place: u32,
    value: Option<u32>,
}

impl Access {
    fn kind(self) -> u32 {
        2 * u32::from(!self.is_local) + u32::from(self.value.is_some())
    }

    fn side(self) -> (u32, u32) {
        (
            FIRST_LINE + 4 * self.step as u32 + self.kind(),
            self.invocation as u32,
        )
    }

    fn races_with(self, other: Self) -> bool {
        self.meets(other) && self.value != other.value
    }

    /// Whether two accesses are to one place, in no fixed order.
    fn meets(self, other: Self) -> bool {
        let between = &BARRIERS[self.step.min(other.step)..self.step.max(other.step)];
        let is_unordered = match self.invocation / LANES == other.invocation / LANES {
            true => self.invocation != other.invocation && !between.contains(&Some(self.is_local)),
            false => !self.is_local,
        };
        is_unordered && (self.is_local, self.place) == (other.is_local, other.place)
    }
}

fn interpreter() -> Shader {
    let steps = BARRIERS.iter().enumerate().map(|(step, barrier)| {
        let barrier = barrier.map_or("", |is_local| {
            if is_local {
                "workgroupBarrier();"
            } else {
                "storageBarrier();"
            }
        });
        format!(
            "op = ops[{step} * {INVOCATIONS} + id.x]; if op.x == 1u {{ _ = tile[op.y]; }}\n\
             if op.x == 2u {{ tile[op.y] = op.z; }}\n\
             if op.x == 3u {{ _ = data[op.y]; }}\n\
             if op.x == 4u {{ data[op.y] = op.z; }} {barrier}\n"
        )
    });
    let text = format!(
        "var<workgroup> tile: array<u32, {PLACES}>;\n@compute @workgroup_size({LANES})\n\
         fn main(@builtin(global_invocation_id) id: vec3u) {{ var op: vec4u;\n{}}}",
        String::from_iter(steps)
    );
    Shader::from_text(
        "bindings: [{ name: ops, access: read, element: vec4<u32> }, { name: data, element: u32 }]",
        &text,
    )
    .unwrap()
}

fn accesses(seed: u64) -> Vec<Access> {
    let mut random = fastrand::Rng::with_seed(seed);
    let (places, is_local) = (random.u32(1..=4), random.bool());
    // Few invocations, so that one often comes back to a place.
    let cast = Vec::from_iter((0..random.usize(2..6)).map(|_| {
        random.usize(
            ..if seed.is_multiple_of(2) {
                LANES
            } else {
                INVOCATIONS
            },
        )
    }));
    let mut list = Vec::<Access>::new();
    for _ in 0..random.usize(2..9) {
        let (step, invocation) = (
            random.usize(..BARRIERS.len()),
            cast[random.usize(..cast.len())],
        );
        let (place, value) = (
            random.u32(..places),
            (random.u32(..3) == 0).then(|| random.u32(..2)),
        );
        if !list
            .iter()
            .any(|it| (it.step, it.invocation) == (step, invocation))
        {
            list.push(Access {
                step,
                invocation,
                is_local,
                place,
                value,
            });
        }
    }
    list
}

#[test]
fn a_dispatch_is_reported_if_it_has_a_race_and_only_for_pairs_that_race() {
    let mut rig = checked();
    let program = rig.ready("interpreter", interpreter());
    let ops = rig.words("ops", &[0; 4 * INVOCATIONS * BARRIERS.len()]);
    let data = rig.words("data", &[0; PLACES as usize]);
    let (seeds, mut racy, mut wrong) = (setting("COMPUTE_RACE_SEEDS", 1500), 0, Vec::new());
    for seed in 0..seeds {
        let list = accesses(seed);
        let mut words = [[0; 4]; INVOCATIONS * BARRIERS.len()];
        for access in &list {
            words[access.step * INVOCATIONS + access.invocation] = [
                1 + access.kind(),
                access.place,
                access.value.unwrap_or(0),
                0,
            ];
        }
        ops.write(words.as_flattened(), 0).unwrap();
        program
            .dispatch(&Dispatch::new(3).bind(&ops).bind(&data))
            .unwrap();
        rig.gpu.drain();
        let all = list.iter().flat_map(|&a| list.iter().map(move |&b| (a, b)));
        // A cell keeps one of two writes of the same value, so a race with only the other may be missed.
        let may_hide = all
            .clone()
            .any(|(a, b)| a.meets(b) && a.value.is_some() && a.value == b.value);
        let races = Vec::from_iter(all.clone().filter(|(a, b)| a.races_with(*b)));
        // Of three writes, two that agree may be named for the third.
        let is_racy = |a: &Access| races.iter().any(|it| it.0.place == a.place);
        let fair = all.filter(|(a, b)| a.meets(*b) && a.value.or(b.value).is_some() && is_racy(a));
        let fair = BTreeSet::from_iter(fair.map(|(a, b)| (a.side(), b.side())));
        let sides = |it: &Message| {
            let other = it.other.as_ref().unwrap();
            (
                (it.line, it.invocation[0]),
                (other.line, other.invocation[0]),
            )
        };
        let found = BTreeSet::from_iter(rig.gpu.client().take_messages().list.iter().map(sides));
        if (found.is_empty() && !races.is_empty() && !may_hide) || !found.is_subset(&fair) {
            wrong.push(format!("seed {seed}: found {found:?} in {list:?}"));
        }
        racy += u64::from(!races.is_empty());
    }
    assert!(
        wrong.is_empty(),
        "{} wrong:\n{}",
        wrong.len(),
        wrong[..wrong.len().min(8)].join("\n")
    );
    assert!((seeds / 5..seeds * 4 / 5).contains(&racy), "{racy}");
}
