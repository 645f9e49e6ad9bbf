//! Errors name the author's line, and none is lost.

use compute_luau::sandbox::{ScriptErrorKind, Wake};
use mlua::{Error, ErrorContext as _, Function, Table};

use super::{Rig, error_of, headline};

/// A rig whose global `host` fails in each way that a host can.
fn with_host() -> Rig {
    let rig = Rig::new();
    let lua = rig.sandbox.lua();
    let chunk = lua.load(include_str!("scripts/sandbox/host.luau"));
    let host: Table = chunk.set_name("=compute.host").eval().unwrap();
    let fail_with = |name: &str, error: Error| {
        let function = lua.create_function(move |_, ()| Err::<(), _>(error.clone()));
        host.set(name, function.unwrap()).unwrap();
    };
    fail_with("runtime", Error::runtime("refused"));
    fail_with(
        "external",
        Error::external(std::io::Error::other("refused")),
    );
    fail_with("context", Error::runtime("refused").context("writing"));
    let double = lua.create_function(|_, n: f64| Ok(n * 2.0));
    host.set("double", double.unwrap()).unwrap();
    let call = lua.create_function(|_, body: Function| body.call::<()>(()));
    host.set("call", call.unwrap()).unwrap();
    lua.globals().set("host", host).unwrap();
    rig
}

const HOST_FAILURES: [(&str, &str); 8] = [
    ("host.runtime()", "refused"),
    ("host.external()", "refused"),
    ("host.context()", "writing: refused"),
    ("host.raise()", "refused"),
    ("host.raiseAfterWaiting()", "refused"),
    ("host.forward(host.runtime)", "refused"),
    ("host.call(host.raise)", "refused"),
    ("host.call(host.runtime)", "refused"),
];

#[test]
fn a_runtime_error_shows_the_authors_frames() {
    let module = "local function inner()\n\treturn (nil :: any).x\nend\ninner()";
    let source = "local function load()\n\trequire('./lib')\nend\n\nload()";
    let error = Rig::with_modules(&[("lib", module)])
        .run(source)
        .unwrap_err();
    assert_eq!(error.kind, ScriptErrorKind::Runtime);
    assert_eq!(
        error.to_string(),
        "lib.luau:2: attempt to index nil with 'x'
  at lib.luau:2 in inner
  at lib.luau:4
  at main.luau:2 in load
  at main.luau:5"
    );
}

#[test]
fn an_error_level_moves_the_blame() {
    let source = "local function check()\n\terror('bad', LEVEL)\nend\ncheck()";
    for (level, line) in [("0", 2), ("1", 2), ("2", 4)] {
        let error = error_of(&source.replace("LEVEL", level));
        assert_eq!(headline(&error), format!("main.luau:{line}: bad"));
    }
}

#[test]
fn a_syntax_error_runs_nothing() {
    let mut rig = Rig::new();
    let error = rig.start("print(1)\nlocal = 2").unwrap_err();
    assert_eq!(error.kind, ScriptErrorKind::Syntax);
    assert_eq!(
        error.to_string(),
        "main.luau:2: Expected identifier when parsing variable name, got '='"
    );
    assert!(rig.printed().is_empty());
}

#[test]
fn a_hosts_error_is_on_the_calling_line() {
    for (call, message) in HOST_FAILURES {
        let error = with_host().run(&format!("\n{call}")).unwrap_err();
        assert_eq!(
            error.to_string(),
            format!("main.luau:2: {message}"),
            "{call}"
        );
    }
    let error = with_host().run("host.double({})").unwrap_err();
    assert_eq!(
        error.to_string(),
        "main.luau:1: invalid argument #1: error converting Lua table to f64 \
         (expected number or string coercible to number)"
    );
}

#[test]
fn a_hosts_error_is_caught_as_a_plain_string() {
    for catcher in [
        "print(select(2, pcall(body)) .. '')",
        "xpcall(body, function(problem) print(problem .. '') end)",
        "print(select(2, coroutine.resume(coroutine.create(body))) .. '')",
        "print(select(2, pcall(coroutine.wrap(body))) .. '')",
    ] {
        for (call, message) in HOST_FAILURES {
            if catcher.contains("coroutine") && call.contains("Waiting") {
                continue;
            }
            let source = format!("local function body()\n{call}\nend\n{catcher}");
            let printed = with_host().run(&source).unwrap();
            assert_eq!(printed, [format!("main.luau:2: {message}")], "{source}");
        }
    }
}

#[test]
fn an_error_keeps_its_line_through_a_host_or_a_wrapped_coroutine() {
    for through in [
        "host.call(body)",
        "coroutine.wrap(body)()",
        "host.call(coroutine.wrap(body))",
    ] {
        let source = format!("local function body()\nerror('deep')\nend\n{through}");
        let error = with_host().run(&source).unwrap_err();
        assert_eq!(headline(&error), "main.luau:2: deep", "{through}");
        assert_eq!(error.traceback.last().unwrap().location.line, 4);
    }
}

#[test]
fn any_error_value_prints_usefully() {
    for (value, message) in [
        ("42", "42"),
        ("false", "false"),
        ("nil", "an error was raised without a message"),
        ("print", "<function>"),
        ("{ code = 7, why = 'late' }", "{ code = 7, why = \"late\" }"),
        ("{ { { 1 } } }", "{ [1] = { [1] = {...} } }"),
        (
            "setmetatable({}, { __tostring = function() return 'custom' end })",
            "custom",
        ),
        ("setmetatable({ 1 }, { __tostring = error })", "{ [1] = 1 }"),
        ("'\\27[31m\\r\\xff'", "\\u{1b}[31m\\r\u{fffd}"),
    ] {
        let error = error_of(&format!("\nerror({value})"));
        assert_eq!(error.to_string(), format!("main.luau:2: {message}"));
    }
}

#[test]
fn a_huge_message_is_cut() {
    let error = error_of("error(string.rep('x', 1e6), 0)");
    let expected = format!("{}... (934464 more bytes)", "x".repeat(65_536));
    assert!(error.message == expected);
}

#[test]
fn any_path_is_shown_whole() {
    let long = format!("/{}main.luau", "dossier é/".repeat(40));
    let lengths = [254, 255, 256, 257].map(|length| "p".repeat(length));
    let odd = [
        &long,
        "C:\\a b\\main.luau",
        "compute.luau",
        "sandbox/a:1: b.luau",
    ];
    for path in odd.into_iter().chain(lengths.iter().map(String::as_str)) {
        let error = Rig::new().sandbox.start(path, "\nerror('here')", &[]);
        assert_eq!(error.unwrap_err().to_string(), format!("{path}:2: here"));
    }
}

#[test]
fn an_error_in_any_task_ends_the_run() {
    for launch in [
        "task.spawn(body)",
        "task.defer(body)",
        "task.delay(1, body)",
        "task.cancel(task.spawn(body))",
        "pcall(task.spawn, body)",
        "task.spawn(function() task.wait() body() end)",
        "coroutine.wrap(function() task.wait() body() end)()",
    ] {
        let mut rig = Rig::new();
        let source = format!(
            "local function body()\nerror('lost?')\nend\n{launch}\ntask.wait(5) print('went on')"
        );
        let error = rig.run(&source).unwrap_err();
        assert_eq!(headline(&error), "main.luau:2: lost?", "{launch}");
        assert_eq!(rig.sandbox.wake(), Wake::Never);
        assert_eq!(rig.sandbox.step(), Err(error));
        assert!(rig.printed().is_empty());
    }
}

#[test]
fn a_task_with_no_lines_of_its_own_is_blamed_where_it_was_scheduled() {
    for launch in ["spawn(", "defer(", "delay(1, "] {
        let error = with_host().run(&format!("\ntask.{launch}host.runtime)"));
        assert_eq!(error.unwrap_err().to_string(), "main.luau:2: refused");
    }
}

#[test]
fn spawn_does_not_raise_in_its_caller_and_the_first_error_wins() {
    let mut rig = Rig::new();
    let source = "task.spawn(error, 'first')\nprint('after')\nerror('second')";
    assert_eq!(
        rig.start(source).unwrap_err().to_string(),
        "main.luau:1: first"
    );
    assert_eq!(rig.printed(), ["after"]);
}

#[test]
fn no_task_runs_after_the_one_that_failed() {
    let mut rig = Rig::new();
    let source = "task.delay(0, print, 1) task.delay(0, error, 'x') task.delay(0, print, 2)";
    assert_eq!(rig.run(source).unwrap_err().message, "x");
    assert_eq!(rig.printed(), ["1"]);
}
