//! `require`: caching, cycles, yielding modules and built-ins.

use compute_luau::sandbox::ScriptErrorKind;

use super::{Rig, error_of, headline};

const SLOW: (&str, &str) = ("slow", "print('loading') task.wait(1) return {}");

#[test]
fn a_module_runs_once_whatever_it_returns() {
    let modules = [("a", "print('a') return {}"), ("none", "print('none')")];
    let mut rig = Rig::with_modules(&modules);
    let source = "print(require('./a') == require('./a.luau'))
        print(require('./none'), require('./none.luau'))";
    assert_eq!(rig.run(source).unwrap(), ["a", "true", "none", "nil\tnil"]);
    assert_eq!(rig.sandbox.required(), ["a.luau", "none.luau"]);
}

#[test]
fn each_file_has_its_own_globals() {
    let mut rig = Rig::with_modules(&[("a", "print(mine) mine = 'a'")]);
    let printed = rig.run("mine = 'main' require('./a') print(mine)");
    assert_eq!(printed.unwrap(), ["nil", "main"]);
}

#[test]
fn two_tasks_share_one_run_of_a_yielding_module() {
    let source = "local first
        task.spawn(function() first = require('./slow') end)
        local second = require('./slow')
        print(type(second), first == second)";
    let printed = Rig::with_modules(&[SLOW]).run(source);
    assert_eq!(printed.unwrap(), ["loading", "table\ttrue"]);
}

#[test]
fn a_waiting_task_takes_over_from_a_cancelled_loader() {
    let source = "task.delay(0.5, task.cancel, task.spawn(require, './slow'))
        print(type(require('./slow')))";
    let printed = Rig::with_modules(&[SLOW]).run(source);
    assert_eq!(printed.unwrap(), ["loading", "loading", "table"]);
}

#[test]
fn a_cancelled_waiter_is_not_resumed() {
    let source = "task.spawn(require, './slow')
        task.cancel(task.spawn(function() require('./slow') print('resumed') end))";
    assert_eq!(Rig::with_modules(&[SLOW]).run(source).unwrap(), ["loading"]);
}

#[test]
fn every_waiter_gets_a_failed_modules_error_value() {
    let module = "print('loading') task.wait() error({ code = 7 })";
    let source = "for _ = 1, 2 do
            task.spawn(function() print(select(2, pcall(require, './bad')).code) end)
        end";
    let printed = Rig::with_modules(&[("bad", module)]).run(source);
    assert_eq!(printed.unwrap(), ["loading", "7", "7"]);
}

#[test]
fn a_cycle_is_reported_with_its_chain() {
    let modules = [
        ("a", "require('./b')"),
        ("b", "task.wait() require('./c')"),
        ("c", "\nrequire('./a')"),
        ("back", "require('./main')"),
    ];
    let cycle = "modules require each other in a cycle";
    for (source, at, chain) in [
        (
            "require('./a')",
            "c.luau:2",
            "a.luau -> b.luau -> c.luau -> a.luau",
        ),
        (
            "require('./back')",
            "back.luau:1",
            "main.luau -> back.luau -> main.luau",
        ),
        // Each task holds a module that the other needs.
        (
            "task.spawn(require, './a') require('./c')",
            "b.luau:1",
            "c.luau -> a.luau -> b.luau -> c.luau",
        ),
    ] {
        let error = Rig::with_modules(&modules).run(source).unwrap_err();
        assert_eq!(headline(&error), format!("{at}: {cycle}: {chain}"));
    }
}

#[test]
fn a_task_that_a_module_starts_may_require_it() {
    let module = "task.spawn(function() print(require('./a')) end) return 5";
    let printed = Rig::with_modules(&[("a", module)]).run("require('./a')");
    assert_eq!(printed.unwrap(), ["5"]);
}

#[test]
fn a_syntax_error_names_the_module() {
    let mut rig = Rig::with_modules(&[("bad", "\n\nreturn (")]);
    let error = rig
        .run("print(pcall(require, './bad'))\nrequire('./bad')")
        .unwrap_err();
    let message = "bad.luau:3: Expected identifier when parsing expression, got <eof>";
    assert_eq!(rig.printed(), [format!("false\t{message}")]);
    assert_eq!(error.kind, ScriptErrorKind::Syntax);
    assert_eq!(error.to_string(), format!("{message}\n  at main.luau:2"));
    assert_eq!(rig.sandbox.required(), ["bad.luau"]);
}

#[test]
fn builtins_are_found_by_name_or_listed() {
    let mut rig = Rig::new();
    rig.sandbox.register_builtin("two", 2).unwrap();
    rig.sandbox.register_builtin("one", 1).unwrap();
    let source = "print(require('@builtin::modules.two'))\nrequire('@builtin::modules.too')";
    assert_eq!(
        rig.run(source).unwrap_err().to_string(),
        "main.luau:2: unknown built-in module \"@builtin::modules.too\"; \
         the known ones are @builtin::modules.one, @builtin::modules.two"
    );
    assert_eq!(rig.printed(), ["2"]);
    assert!(rig.sandbox.required().is_empty());
}

#[test]
fn a_bad_request_is_an_error_at_the_call() {
    for (request, message) in [
        ("", "require takes a path as a string, got nil"),
        ("'./gone'", "cannot read gone.luau: no such module"),
        ("'./\\xff'", "a module's path must be UTF-8"),
        (
            "string.rep('./', 1e6)",
            "a module's path may be at most 4096 bytes",
        ),
    ] {
        let error = error_of(&format!("\nrequire({request})"));
        assert_eq!(error.to_string(), format!("main.luau:2: {message}"));
    }
}
