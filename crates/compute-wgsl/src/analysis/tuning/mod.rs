//! A second way to run a valid shader, which is faster over many elements and gives the same
//! results.

mod conditions;
mod retry;
mod scope;
mod waiting;

use naga::Module;
use naga::valid::ModuleInfo;

use crate::generate::{Gathered, Tuning};
use crate::parse::Context;
use conditions::{Appends, Conditions};

/// The workgroup size of a widened entry point. A power of two, so that no id wraps in its last
/// tile.
const WIDE_SIZE: u32 = 256;

/// More elements an invocation than this gain nothing.
const MOST_ROUNDS: u32 = 4;

/// For each invocation. With more, fewer workgroups run at a time, which costs more than it saves.
const MOST_STAGING_BYTES: u32 = 16;

/// What one output's two words of bookkeeping, and the rounding of its array, count for.
const BOOKKEEPING_BYTES: u32 = 48;

/// A smaller workgroup has too little to gather to pay for the barriers.
const LEAST_GATHERING_SIZE: u32 = 64;

/// What a valid module with one entry point and no overrides allows, if anything.
pub(crate) fn choose_tuning(
    context: &Context<'_>,
    module: &Module,
    info: &ModuleInfo,
) -> Option<Tuning> {
    let (generated, profile) = (context.generated, context.profile);
    let could_gain =
        generated.shader.has_extent() || generated.slots().iter().any(|slot| slot.is_counter);
    if !could_gain || generated.tuning.is_some() || waiting::may_wait(module, info) {
        return None;
    }
    let conditions = Conditions::of(context, module, info);
    let authors_size: u32 = module.entry_points[0].workgroup_size.iter().product();
    let is_wide = conditions.ignores_workgroup
        && generated.shader.has_extent()
        && WIDE_SIZE <= profile.max_workgroup_size[0].min(profile.max_workgroup_invocations);
    let (invocations, most_rounds) = if is_wide {
        (WIDE_SIZE, MOST_ROUNDS)
    } else {
        (authors_size, 1)
    };

    let free = profile
        .max_workgroup_bytes
        .saturating_sub(conditions.workgroup_bytes);
    let room = free
        .saturating_sub(BOOKKEEPING_BYTES * conditions.appends.len() as u32)
        .min(MOST_STAGING_BYTES * invocations);
    let round_bytes = |appends: &Appends| {
        u64::from(appends.stride) * u64::from(appends.expected) * u64::from(invocations)
    };
    let wanted: u64 = conditions.appends.iter().map(round_bytes).sum();
    let rounds = u64::from(room)
        .checked_div(wanted)
        .map_or(most_rounds, |fit| (fit as u32).clamp(1, most_rounds));
    // Where even one round does not fit, each output gets its share of the room.
    let given = (wanted * u64::from(rounds)).min(room.into());
    let gathered: Vec<_> = conditions
        .appends
        .iter()
        .map(|appends| Gathered {
            name: appends.name.clone(),
            capacity: (u64::from(appends.expected * invocations) * given / wanted) as u32,
        })
        .filter(|gathered| gathered.capacity.min(invocations) >= LEAST_GATHERING_SIZE)
        .collect();
    (is_wide || !gathered.is_empty()).then_some(Tuning {
        is_wide,
        invocations,
        rounds,
        gathered,
        has_authors_workgroup_memory: conditions.workgroup_bytes > 0,
    })
}
