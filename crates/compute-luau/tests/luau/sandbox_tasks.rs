//! `task` and the frame scheduler.

use std::time::Duration;

use compute_luau::sandbox::{Options, Wake};

use super::{Rig, check, error_of, output_of};

const NOTHING: [&str; 0] = [];

#[test]
fn a_time_that_is_not_ahead_waits_exactly_one_frame() {
    for seconds in ["", "nil", "0", "-1", "0/0", "-math.huge", "1e-300"] {
        let mut rig = Rig::new();
        let source = format!("for i = 1, 2 do print(i, task.wait({seconds})) end");
        rig.start(&source).unwrap();
        assert_eq!(rig.printed(), NOTHING, "{seconds}");
        assert_eq!(rig.frame(0), ["1\t0"], "{seconds}");
        assert_eq!(rig.frame(250), ["2\t0.25"], "{seconds}");
        assert_eq!(rig.sandbox.wake(), Wake::Never, "{seconds}");
    }
}

#[test]
fn a_timed_wait_ends_at_its_deadline_and_returns_the_time_passed() {
    let mut rig = Rig::new();
    rig.start("print(task.wait(0.1)) print(task.wait(0.2))")
        .unwrap();
    let deadline = rig.now.get() + Duration::from_millis(100);
    assert_eq!(rig.sandbox.wake(), Wake::At(deadline));
    assert_eq!(rig.frame(99), NOTHING);
    assert_eq!(rig.frame(1), ["0.1"]);
    assert_eq!(rig.frame(500), ["0.5"]);
}

#[test]
fn an_endless_wait_keeps_the_run_alive() {
    for seconds in ["math.huge", "1e300", "2^63"] {
        let mut rig = Rig::new();
        rig.start(&format!("task.wait({seconds}) print('woke')"))
            .unwrap();
        assert_eq!(rig.frame(365 * 24 * 3600 * 1000), NOTHING);
        assert!(matches!(rig.sandbox.wake(), Wake::At(time) if time > rig.now.get()));
    }
}

#[test]
fn a_frame_resumes_what_is_due_in_the_order_added_and_then_the_deferred() {
    let mut rig = Rig::new();
    let source = "task.delay(0.3, print, 1)
        task.spawn(function() task.wait() task.defer(print, 'deferred') print(2) end)
        task.delay(9, print, 'later')
        task.delay(0.1, print, 3)
        task.delay(0, print, 4)
        task.wait(0.2) print(5)";
    rig.start(source).unwrap();
    assert_eq!(rig.frame(1000), ["1", "2", "3", "4", "5", "deferred"]);
}

#[test]
fn spawn_runs_at_once_and_defer_after_the_caller() {
    let mut rig = Rig::new();
    let source = "task.defer(function() print(3) task.defer(print, 5) end)
        task.defer(print, 4, nil)
        task.spawn(print, 1, nil, 'x')
        print(2)";
    rig.start(source).unwrap();
    assert_eq!(rig.printed(), ["1\tnil\tx", "2", "3", "4\tnil", "5"]);
    assert_eq!(rig.sandbox.wake(), Wake::Never);
}

#[test]
fn an_endless_defer_chain_continues_in_the_next_frame() {
    let mut rig = Rig::new();
    let source =
        "local function again(n) print(n) task.defer(again, n + 1) end task.defer(again, 1)";
    rig.start(source).unwrap();
    assert_eq!(rig.printed().len(), 100);
    assert_eq!(rig.sandbox.wake(), Wake::NextFrame);
    let next = rig.frame(0);
    assert_eq!((next[0].as_str(), next.len()), ("101", 100));
}

#[test]
fn waiting_works_in_pcall_and_in_coroutines() {
    check(include_str!("scripts/sandbox/wait_anywhere.luau"));
}

#[test]
fn threads_are_scheduled_like_functions() {
    check(include_str!("scripts/sandbox/threads.luau"));
}

#[test]
fn no_stale_wake_up_resumes_a_thread() {
    check(include_str!("scripts/sandbox/stale.luau"));
}

#[test]
fn timers_fire_on_time_whichever_are_cancelled() {
    check(include_str!("scripts/sandbox/timers.luau"));
}

#[test]
fn nothing_that_cannot_be_resumed_keeps_the_run_alive() {
    for source in [
        "coroutine.yield()",
        "task.cancel(task.delay(9, print))",
        "task.cancel(task.delay(0, print))",
        "task.cancel(task.spawn(task.wait))",
        "coroutine.close(task.spawn(task.wait, 9))",
        "task.spawn(task.spawn(task.wait, 9))",
        "task.delay(9, coroutine.running())",
        "task.delay(0, coroutine.running())",
    ] {
        let mut rig = Rig::new();
        rig.start(source).unwrap();
        assert_eq!(rig.sandbox.wake(), Wake::Never, "{source}");
        assert_eq!(rig.sandbox.waiting_at(), NOTHING, "{source}");
    }
}

#[test]
fn finished_and_cancelled_tasks_leave_no_memory_behind() {
    let mut rig = Rig::with_options(&[], Options::default().memory_limit(2 << 20));
    let source = "for frame = 1, 300 do
            for _ = 1, 100 do
                task.cancel(task.delay(3600, print))
                task.cancel(task.spawn(task.wait, 3600))
                task.spawn(task.wait)
                task.defer(type, 1)
            end
            task.wait()
        end
        print('done')";
    assert_eq!(rig.run(source).unwrap(), ["done"]);
}

#[test]
fn waiting_at_lists_each_line_once() {
    let mut rig = Rig::with_modules(&[("slow", "\ntask.wait(5)")]);
    let source = "for _ = 1, 3 do task.spawn(function() task.wait() end) end
        task.delay(1, print)
        task.spawn(function() require('./slow') end)
        require('./slow')";
    rig.start(source).unwrap();
    assert_eq!(
        rig.sandbox.waiting_at(),
        ["main.luau:1", "main.luau:2", "slow.luau:2", "main.luau:4"]
    );
}

#[test]
fn a_wrong_call_names_the_function_and_the_line() {
    for (call, message) in [
        (
            "task.wait('1')",
            "task.wait takes a number of seconds, got string",
        ),
        (
            "task.delay(print)",
            "task.delay takes a number of seconds, got function",
        ),
        (
            "task.delay(1)",
            "task.delay takes a function or a thread, got nil",
        ),
        (
            "task.spawn({})",
            "task.spawn takes a function or a thread, got table",
        ),
        (
            "task.defer(1)",
            "task.defer takes a function or a thread, got number",
        ),
        (
            "task.cancel(print)",
            "task.cancel takes a thread, got function",
        ),
        (
            "task.cancel(coroutine.running())",
            "task.cancel cannot cancel a thread that is running",
        ),
        (
            "task.spawn(coroutine.running())",
            "task.spawn cannot resume a thread that is running",
        ),
        ("table.sort({ 1, 2 }, task.wait)", "cannot wait here"),
    ] {
        let report = error_of(&format!("\n{call}")).to_string();
        assert!(
            report.starts_with(&format!("main.luau:2: {message}")),
            "{report}"
        );
    }
}

#[test]
fn a_refused_wait_leaves_no_wake_up() {
    let source = "pcall(table.sort, { 0, 0 }, task.wait) coroutine.yield() print('woke')";
    assert_eq!(output_of(source), NOTHING);
}
