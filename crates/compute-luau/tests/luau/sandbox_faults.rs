//! Scripts that recurse, allocate or loop without end get an error, and the process lives.

use std::sync::mpsc;
use std::thread;

use compute_luau::sandbox::{Interrupter, Options, ScriptErrorKind, Wake};
use mlua::Function;

use super::{Rig, error_of, headline};

fn with_little_memory(modules: &[(&str, &str)]) -> Rig {
    Rig::with_options(modules, Options::default().memory_limit(8 << 20))
}

/// Gives the script a `stop()` that interrupts it and returns normally.
fn with_stop() -> Rig {
    let rig = Rig::new();
    let (lua, interrupter) = (rig.sandbox.lua(), rig.sandbox.interrupter());
    let stop = lua.create_function(move |_, ()| {
        interrupter.interrupt("timed out");
        Ok(())
    });
    lua.globals().set("stop", stop.unwrap()).unwrap();
    rig
}

#[test]
fn endless_recursion_is_a_short_error() {
    let error = error_of("local function f(n)\n\treturn 1 + f(n + 1)\nend\nf(1)");
    assert_eq!(
        error.to_string(),
        "main.luau:2: stack overflow\n  at main.luau:2 in f\n  at main.luau:4"
    );
    let error = error_of("function a() b() end\nfunction b() a() end\na()");
    assert_eq!(
        (error.message.as_str(), error.traceback.len()),
        ("stack overflow", 12)
    );
}

#[test]
fn recursion_through_native_code_is_an_error() {
    for body in [
        "task.spawn(f)",
        "task.spawn(f) task.spawn(f)",
        "coroutine.wrap(f)()",
        "local _, problem = coroutine.resume(coroutine.create(f)) error(problem, 0)",
        "local _, problem = pcall(f) error(problem, 0)",
        "string.gsub('a', '.', f)",
        "table.sort({ 1, 2 }, f)",
        "print(setmetatable({}, { __tostring = f }))",
        "return setmetatable({}, { __index = f }).x",
        "call(f)",
    ] {
        let mut rig = Rig::new();
        let lua = rig.sandbox.lua();
        let call = lua.create_function(|_, body: Function| body.call::<()>(()));
        lua.globals().set("call", call.unwrap()).unwrap();
        let error = rig
            .run(&format!("local function f()\n{body}\nend\nf()"))
            .unwrap_err();
        assert!(error.message.contains("stack overflow"), "{body}: {error}");
        assert_eq!(error.location.unwrap().line, 2, "{body}");
    }
}

#[test]
fn recursion_is_an_error_on_a_small_thread_too() {
    let recurse = || error_of("local function f() string.gsub('a', '.', f) end f()").message;
    let thread = thread::Builder::new().stack_size(256 << 10).spawn(recurse);
    assert_eq!(thread.unwrap().join().unwrap(), "C stack overflow");
}

#[test]
fn endless_allocation_stops_at_the_limit_on_its_line() {
    for body in [
        "kept[#kept + 1] = { 1, 2, 3 }",
        "kept = { kept }",
        "kept[1] = (kept[1] or 'x') .. (kept[1] or 'x')",
        "kept = string.rep('x', 1e9)",
        "kept = buffer.create(2^30)",
        "kept = table.create(2^25)",
        "task.defer(print)",
        "task.delay(1, print)",
        "task.spawn(task.wait)",
        "kept[#kept + 1] = coroutine.create(print)",
        "table.sort({ 1, 2 }, function() while true do kept = { kept } end end)",
        "kept = setmetatable({}, { __index = function() while true do kept = { kept } end end }).x",
        "kept = string.gsub(string.rep('a', 1e5), 'a', string.rep('b', 1e5))",
    ] {
        let source = format!("local kept = {{}}\nwhile not ended do\n{body}\nend");
        let error = with_little_memory(&[]).run(&source).unwrap_err();
        assert_eq!(error.kind, ScriptErrorKind::Memory, "{body}: {error}");
        assert_eq!(
            headline(&error),
            "main.luau:3: out of memory: scripts may use at most 8388608 bytes",
            "{body}"
        );
    }
}

#[test]
fn tasks_that_multiply_stop_at_the_limit() {
    for launch in ["task.defer(f)", "task.delay(0, f)"] {
        let source = format!("local function f() {launch} {launch} end f()");
        let error = with_little_memory(&[]).run(&source).unwrap_err();
        assert_eq!(error.kind, ScriptErrorKind::Memory, "{error}");
    }
}

#[test]
fn running_out_of_memory_in_a_module_names_the_module() {
    let mut rig = with_little_memory(&[("hog", "\nwhile true do kept = { kept } end")]);
    let error = rig.run("require('./hog')").unwrap_err();
    assert!(
        headline(&error).starts_with("hog.luau:2: out of memory"),
        "{error}"
    );
}

#[test]
fn a_script_may_recover_from_a_refused_allocation() {
    let printed =
        with_little_memory(&[]).run("print(pcall(buffer.create, 2^30)) print(task.wait())");
    assert_eq!(printed.unwrap(), ["false\tnot enough memory", "0"]);
}

#[test]
fn a_limit_too_small_to_start_is_a_memory_error() {
    let mut rig = Rig::with_options(&[], Options::default().memory_limit(0));
    let error = rig.run("local kept = table.create(1e4)").unwrap_err();
    assert_eq!(error.kind, ScriptErrorKind::Memory);
}

#[test]
fn memory_may_run_out_at_any_point_of_the_sandboxs_own_work() {
    let source = "local kept = {}
        while not ended do
            local timer = task.delay(1, print, tostring(#kept))
            local shared = coroutine.wrap(require)('./a')
            local _, problem = pcall(task.wait, 'soon')
            table.insert(kept, { timer, shared, problem, task.spawn(task.wait, 1) })
            task.defer(type, kept)
            task.wait()
        end";
    let empty = Rig::new().sandbox.lua().used_memory();
    for step in 0..48 {
        let limit = empty + step * (8 << 10);
        let mut rig = Rig::with_options(
            &[("a", "return {}")],
            Options::default().memory_limit(limit),
        );
        let error = rig.run(source).unwrap_err();
        assert_eq!(error.kind, ScriptErrorKind::Memory, "{limit}: {error}");
    }
}

#[test]
fn absurd_sizes_are_refused_under_the_default_limit() {
    for call in [
        "string.rep('x', 2^30)",
        "string.rep('xyz', 2^31 - 1)",
        "buffer.create(2^30)",
        "buffer.create(2^31 - 1)",
        "table.create(2^31 - 1)",
        "table.unpack({}, 1, 1e8)",
    ] {
        let error = error_of(&format!("\nprint({call})"));
        assert_eq!(error.location.map(|at| at.line), Some(2), "{call}");
    }
}

#[test]
fn deeply_nested_source_is_a_syntax_error() {
    for (open, close) in [
        ("(", ")"),
        ("{", "}"),
        ("1 + ", ""),
        ("function() return ", " end"),
    ] {
        let source = format!(
            "\nreturn {}1{}",
            open.repeat(100_000),
            close.repeat(100_000)
        );
        let error = error_of(&source);
        assert_eq!(error.kind, ScriptErrorKind::Syntax, "{open}");
        assert!(headline(&error).starts_with("main.luau:2: Exceeded allowed recursion depth"));
    }
}

/// The parser bounds each chain and the nesting of chains, but not their product.
#[test]
fn a_very_deep_tree_does_not_overflow_the_compiler() {
    let mut source = format!("return {}missing", "(".repeat(300));
    for _ in 0..300 {
        // Of all chains, calls with a string take the most stack for their length.
        source += &"''".repeat(650);
        source += ")";
    }
    assert_eq!(
        error_of(&source).to_string(),
        "main.luau:1: attempt to call a nil value"
    );
}

#[test]
fn bytecode_is_never_run() {
    let bytecode = mlua::chunk::Compiler::new()
        .compile("print('ran')")
        .unwrap();
    let text = String::from_utf8_lossy(&bytecode);
    for source in [
        &text,
        "print('ran')\0error('hidden')",
        "\u{6}\u{3}print('ran')",
    ] {
        let mut rig = Rig::new();
        assert_eq!(rig.run(source).unwrap_err().kind, ScriptErrorKind::Syntax);
        assert!(rig.printed().is_empty());
    }
}

#[test]
fn an_oversized_script_is_refused() {
    assert_eq!(
        error_of(&" ".repeat((16 << 20) + 1)).to_string(),
        "main.luau:1: a script may be at most 16777216 bytes"
    );
}

#[test]
fn another_thread_stops_a_script_that_never_yields() {
    for spin in [
        "while true do end",
        "while true do pcall(function() while true do end end) end",
        "string.find(string.rep('a', 200), string.rep('a*', 50) .. 'b')",
        "string.gsub(string.rep('a', 200), string.rep('a-', 50) .. 'b', '')",
        "for _ in string.gmatch(string.rep('a', 200), string.rep('a*', 50) .. 'b') do end",
        "while true do pcall(coroutine.wrap(function() while true do end end)) end",
        "table.sort({ 1, 2 }, function() while true do end end)",
        "print(setmetatable({}, { __tostring = function() while true do end end }))",
        "return setmetatable({}, { __index = function() while true do end end }).x",
        "for _ in setmetatable({}, { __iter = function() return math.abs, 1 end }) do end",
        "xpcall(error, function() while true do end end)",
    ] {
        let mut rig = Rig::new();
        let (lua, interrupter) = (rig.sandbox.lua(), rig.sandbox.interrupter());
        let (started, has_started) = mpsc::channel();
        let signal = lua.create_function(move |_, ()| Ok(started.send(()).is_ok()));
        lua.globals().set("started", signal.unwrap()).unwrap();
        let watchdog = thread::spawn(move || {
            has_started.recv().unwrap();
            interrupter.interrupt("timed out");
        });
        let error = rig
            .run(&format!("task.wait()\nstarted() {spin}"))
            .unwrap_err();
        watchdog.join().unwrap();
        assert_eq!(error.kind, ScriptErrorKind::Interrupted);
        assert_eq!(headline(&error), "main.luau:2: timed out");
    }
}

#[test]
fn nothing_catches_an_interrupt() {
    for catcher in [
        "pcall(spin)",
        "xpcall(spin, spin)",
        "coroutine.resume(coroutine.create(spin))",
        "task.spawn(spin)",
    ] {
        let mut rig = with_stop();
        let source = format!(
            "local function spin()\nstop() while true do end\nend
            while true do {catcher} print('survived') end"
        );
        let error = rig.run(&source).unwrap_err();
        assert_eq!(error.kind, ScriptErrorKind::Interrupted, "{catcher}");
        assert_eq!(headline(&error), "main.luau:2: timed out", "{catcher}");
        assert!(rig.printed().is_empty(), "{catcher}");
    }
}

#[test]
fn an_interrupt_between_frames_points_at_the_waiting_task() {
    let mut rig = Rig::new();
    rig.start("\ntask.wait(60)").unwrap();
    rig.sandbox.interrupter().interrupt("first");
    rig.sandbox.interrupter().interrupt("second");
    assert_eq!(rig.sandbox.wake(), Wake::NextFrame);
    assert_eq!(
        rig.sandbox.step().unwrap_err().to_string(),
        "main.luau:2: first"
    );
    assert_eq!(rig.sandbox.waiting_at(), ["main.luau:2"]);
    assert_eq!(rig.sandbox.wake(), Wake::Never);
}

#[test]
fn an_earlier_error_outranks_an_interrupt() {
    let error = with_stop().run("task.spawn(error, 'cause')\nstop() while true do end");
    assert_eq!(error.unwrap_err().to_string(), "main.luau:1: cause");
}

#[test]
fn an_interrupter_reaches_only_its_own_sandbox_even_after_that_is_gone() {
    let orphan: Interrupter = Rig::new().sandbox.interrupter();
    let mut rig = Rig::new();
    orphan.clone().interrupt("late");
    assert_eq!(rig.run("task.wait() print('fine')").unwrap(), ["fine"]);
}
