//! `launch`, as scripts use it.

use crate::support::cases_hold;

#[test]
fn a_launch_takes_every_kind_of_argument() {
    cases_hold(include_str!("scripts/launch_arguments.luau"));
}

#[test]
fn a_launch_runs_exactly_its_ids() {
    cases_hold(include_str!("scripts/launch_extents.luau"));
}

#[test]
fn each_entry_point_has_its_own_outputs_and_budget() {
    cases_hold(include_str!("scripts/launch_entries.luau"));
}

#[test]
fn launches_follow_edits_and_repeat_in_jobs_and_passes() {
    cases_hold(include_str!("scripts/launch_live.luau"));
}
