//! A sandbox with modules in memory and a clock that the test moves.

#[path = "sandbox_errors.rs"]
mod errors;
#[path = "sandbox_faults.rs"]
mod faults;
#[path = "sandbox_files.rs"]
mod files;
#[path = "sandbox_require.rs"]
mod require;
#[path = "sandbox_tasks.rs"]
mod tasks;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::time::{Duration, Instant};

use compute_luau::sandbox::{ModuleError, ModuleSource, Options, Sandbox, ScriptError, Wake};

/// `./NAME` is the module `NAME.luau`.
struct Modules(HashMap<String, String>);

impl ModuleSource for Modules {
    fn resolve(&self, _from: &str, request: &str) -> Result<String, ModuleError> {
        let name = request.trim_start_matches("./").trim_end_matches(".luau");
        Ok(format!("{name}.luau"))
    }

    fn read(&self, path: &str) -> Result<String, ModuleError> {
        self.0.get(path).cloned().ok_or(ModuleError::Unreadable {
            path: path.to_owned(),
            reason: "no such module".to_owned(),
        })
    }
}

struct Rig {
    sandbox: Sandbox,
    now: Rc<Cell<Instant>>,
    output: Rc<RefCell<Vec<String>>>,
}

impl Rig {
    fn new() -> Self {
        Self::with_modules(&[])
    }

    fn with_modules(modules: &[(&str, &str)]) -> Self {
        Self::with_options(modules, Options::default())
    }

    fn with_options(modules: &[(&str, &str)], options: Options) -> Self {
        let modules = modules
            .iter()
            .map(|(name, text)| (format!("{name}.luau"), text.to_string()));
        Self::with_source(Modules(modules.collect()), options)
    }

    fn with_source(source: impl ModuleSource + 'static, options: Options) -> Self {
        let now = Rc::new(Cell::new(Instant::now()));
        let output = Rc::new(RefCell::new(Vec::new()));
        let (clock, printed, warned) = (now.clone(), output.clone(), output.clone());
        let options = options
            .clock(move || clock.get())
            .print(move |line| printed.borrow_mut().push(line.to_owned()))
            .warn(move |line| warned.borrow_mut().push(format!("warning: {line}")));
        Self {
            sandbox: Sandbox::new(source, options).unwrap(),
            now,
            output,
        }
    }

    fn start(&mut self, source: &str) -> Result<(), ScriptError> {
        self.sandbox.start("main.luau", source, &[])
    }

    /// What was printed since the last call.
    fn printed(&self) -> Vec<String> {
        self.output.take()
    }

    /// Runs one frame, `millis` after the last, and returns what it printed.
    fn frame(&mut self, millis: u64) -> Vec<String> {
        self.now.set(self.now.get() + Duration::from_millis(millis));
        self.sandbox.step().unwrap();
        self.printed()
    }

    /// Steps until no task is left, jumping the clock over each wait.
    fn finish(&mut self) -> Result<Vec<String>, ScriptError> {
        for _ in 0..10_000 {
            match self.sandbox.wake() {
                Wake::Never => return Ok(self.printed()),
                Wake::At(time) => self.now.set(time),
                Wake::NextFrame => {}
            }
            self.sandbox.step()?;
        }
        panic!("the script is still running after 10,000 frames");
    }

    fn run(&mut self, source: &str) -> Result<Vec<String>, ScriptError> {
        self.start(source)?;
        self.finish()
    }
}

#[track_caller]
fn output_of(source: &str) -> Vec<String> {
    match Rig::new().run(source) {
        Ok(lines) => lines,
        Err(error) => panic!("{error}"),
    }
}

#[track_caller]
fn error_of(source: &str) -> ScriptError {
    Rig::new().run(source).unwrap_err()
}

/// The first line of an error's report.
fn headline(error: &ScriptError) -> String {
    error.to_string().lines().next().unwrap().to_owned()
}

/// Runs a script of assertions, whose last line shows that it did not stop half way.
#[track_caller]
fn check(script: &str) {
    assert_eq!(output_of(script), ["done"]);
}

#[test]
fn the_script_gets_its_arguments() {
    let mut rig = Rig::new();
    let args = ["a b".to_owned(), "é".to_owned()];
    let source = "print(select('#', ...), ...)";
    rig.sandbox.start("main.luau", source, &args).unwrap();
    assert_eq!(rig.printed(), ["2\ta b\té"]);
}

#[test]
fn print_and_warn_format_like_tostring() {
    let source = "print(1, nil, setmetatable({}, { __tostring = function() return 'me' end }))
        print()
        print('\\xff')
        warn('careful', '\\27[2J')";
    let warning = "warning: main.luau:4: careful\t\\u{1b}[2J";
    assert_eq!(output_of(source), ["1\tnil\tme", "", "\u{fffd}", warning]);
}

#[test]
fn the_standard_library_is_sealed_and_reaches_nothing_outside() {
    check(include_str!("scripts/sandbox/sealed.luau"));
}

#[test]
fn replaced_functions_behave_like_the_standard_ones() {
    check(include_str!("scripts/sandbox/standard.luau"));
}

#[test]
fn host_globals_are_visible_and_sealed() {
    let mut rig = Rig::new();
    let lua = rig.sandbox.lua();
    let host = lua.create_table_from([("answer", 42)]).unwrap();
    lua.globals().set("host", host).unwrap();
    let error = rig.run("print(host.answer)\nlocal h = host h.answer = 1");
    assert_eq!(rig.printed(), ["42"]);
    assert_eq!(
        error.unwrap_err().to_string(),
        "main.luau:2: attempt to modify a readonly table"
    );
}

#[test]
fn a_second_script_shares_the_frames_but_not_the_globals() {
    let mut rig = Rig::new();
    rig.start("mine = 1 task.wait() print('first', mine)")
        .unwrap();
    let second = "task.wait() print('second', mine)";
    rig.sandbox.start("other.luau", second, &[]).unwrap();
    assert_eq!(rig.frame(0), ["first\t1", "second\tnil"]);
}

#[test]
fn a_bom_and_crlf_keep_the_line_numbers() {
    let error = error_of("\u{feff}local a = 1\r\n\r\nerror('here')\r\n");
    assert_eq!(error.to_string(), "main.luau:3: here");
}
