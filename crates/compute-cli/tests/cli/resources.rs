//! Lifetimes, types and live counts, under every kind of call.

use crate::support::{Project, cases_hold};

const DROPPING: &str = include_str!("scripts/dropping.luau");

#[test]
fn a_resource_lives_while_something_can_name_it() {
    cases_hold(include_str!("scripts/lifetimes.luau"));
}

#[test]
fn numbers_are_reinterpreted_only_on_request() {
    cases_hold(include_str!("scripts/types.luau"));
}

#[test]
fn live_counts_reach_every_call_and_end_with_a_whole_write() {
    cases_hold(include_str!("scripts/counts.luau"));
}

#[test]
fn jobs_follow_moved_bindings_and_meshes_follow_plain_writes() {
    cases_hold(include_str!("scripts/following.luau"));
}

#[test]
fn gpu_bytes_hurry_the_collector() {
    let outcome = Project::with_kit(DROPPING).compute(&["run", "main.luau", "--", "120"]);
    let printed = outcome.exits(0).prints("all cases hold").stdout;
    let most: u32 = printed.split(' ').nth(2).unwrap().parse().unwrap();
    assert!(most < 80, "{printed}");
}

#[test]
fn a_budget_refuses_nothing_that_dropped_handles_have_room_for() {
    let args = ["run", "main.luau", "--memory-budget", "8MiB", "--", "20"];
    (Project::with_kit(DROPPING).compute(&args).exits(0)).prints("all cases hold");
}

#[test]
fn a_budget_frees_nothing_whose_key_was_read() {
    let project = Project::new();
    let script = "for _ = 1, 9 do
        print(substrate.createBuffer({ name = 'kept', size = 2 ^ 20 }).key)
    end";
    project.write("main.luau", script);
    let outcome = project.compute(&["run", "main.luau", "--memory-budget", "8MiB"]);
    let outcome = outcome.exits(1).tells("'kept' would take 1048576 bytes");
    assert_eq!(outcome.stdout.lines().count(), 8);
}
