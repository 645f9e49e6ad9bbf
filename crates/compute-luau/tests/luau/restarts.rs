//! Starting a script again in its runner, and holding its params.

use std::cell::RefCell;
use std::rc::Rc;

use compute_gpu::Controls;
use compute_luau::Runner;
use compute_luau::sandbox::{FileModules, Options, ScriptErrorKind};

use crate::surface::host_in;

struct Rig {
    runner: Runner,
    printed: Rc<RefCell<Vec<String>>>,
    _folder: tempfile::TempDir,
}

impl Rig {
    fn new() -> Self {
        let (folder, printed) = (
            tempfile::tempdir().unwrap(),
            Rc::<RefCell<Vec<_>>>::default(),
        );
        let sink = printed.clone();
        let options = Options::default().print(move |line| sink.borrow_mut().push(line.to_owned()));
        let runner = Runner::new(
            host_in(folder.path()),
            FileModules::new(Vec::new()),
            options,
        )
        .unwrap();
        let mut rig = Self {
            runner,
            printed,
            _folder: folder,
        };
        rig.run(r#"
            vfs.write("fill.computeShader/README.md", "A shader under test.")
            vfs.write("fill.computeShader/bindings.yaml", "bindings: [{ name: data, count: n * times }]\n"
                .. "params: [{ name: value, default: 1 }, { name: times, type: uint, default: 1 }]")
            vfs.write("fill.computeShader/shader.wgsl", "@compute @workgroup_size(1) fn main() { data[0] = params.value; }\n"
                .. "@compute @workgroup_size(1) fn add() { data[0] += params.value; }")
        "#);
        rig
    }

    /// Starts `source` again, runs it to its end, and gives what it printed.
    fn run(&mut self, source: &str) -> Vec<String> {
        let runner = &mut self.runner;
        let ran = runner
            .reset()
            .and_then(|()| runner.start("main.luau", source, &[]));
        ran.and_then(|()| runner.finish(0))
            .unwrap_or_else(|error| panic!("{error}"));
        self.printed.take()
    }

    fn resources(&self) -> usize {
        self.runner
            .host()
            .runtime()
            .client()
            .inventory()
            .totals()
            .count as usize
    }
}

#[test]
fn a_hundred_restarts_leave_memory_flat_and_an_empty_script_leaves_nothing() {
    let mut rig = Rig::new();
    let mut readings = Vec::new();
    for start in 1..=100 {
        assert_eq!(
            rig.run(include_str!("scripts/restarts/litter.luau")),
            [start.to_string()]
        );
        rig.runner.reset().unwrap();
        rig.runner.host_mut().drain();
        let (runner, client) = (&rig.runner, rig.runner.host().runtime().client());
        let compiles = runner.host().gpu().renderer().stats().compiles;
        readings.push((
            client.gpu_memory().compute,
            rig.resources(),
            compiles,
            runner.sandbox().lua().used_memory(),
        ));
    }
    let (early, last) = (readings[9], readings[99]);
    assert_eq!((last.0, last.1, last.2), (early.0, early.1, early.2));
    assert!(
        last.3 < early.3 + 8192,
        "the heap grew from {} to {}",
        early.3,
        last.3
    );

    rig.runner.forget_persisted();
    let left = rig.run("task.wait() for _, it in compute.observe().resources do print(it.key) end print(renderer.scene.bounds())");
    let is_the_runtimes = |key: &&String| key.contains("__") || key.starts_with("@builtin");
    assert_eq!(
        Vec::from_iter(left.iter().filter(|it| !is_the_runtimes(it))),
        ["nil"]
    );
    assert!(!rig.runner.host().runtime().has_repeated_calls());
}

#[test]
fn what_a_persisted_value_holds_goes_on_and_params_start_at_their_defaults() {
    let mut rig = Rig::new();
    let script = r#"
        local fill = asset.resolve("fill")
        local kept = persist("kept", function()
            local data = substrate.createBuffer({ name = "data", type = "f32", len = 1, readback = true })
            local mesh = renderer.mesh.create({ positions = { 0, 0, 0, 1, 0, 0, 0, 1, 0 } })
            fill:setParam("value", 5)
            task.wait()
            return {
                data = data,
                object = renderer.scene.add({ mesh = mesh }),
                job = jobs.register({ executor = { shader = fill, args = { data = data }, over = 1 } }),
            }
        end)
        task.wait()
        print(kept.data:read():wait():result()[1], kept.object:alive(), kept.object.mesh:alive(), persist("nil", print))
    "#;
    assert_eq!(rig.run(script), ["", "5\ttrue\ttrue\tnil"]);
    assert_eq!(rig.run(script), ["1\ttrue\ttrue\tnil"]);
}

#[test]
fn a_runner_starts_again_after_an_error_or_a_stop_but_not_after_an_interrupt() {
    let mut rig = Rig::new();
    let stale =
        "task.delay(0, print, 'stale') task.defer(print, 'stale') task.delay(1e-6, print, 'stale')";
    let failed = rig.runner.start(
        "main.luau",
        &format!("{stale} persist('a', function() error('no') end)"),
        &[],
    );
    assert_eq!(
        failed.unwrap_err().to_string().lines().next(),
        Some("main.luau:1: no")
    );
    assert_eq!(
        rig.run("task.wait() print(persist('a', function() return 1 end))"),
        ["1"]
    );

    let interrupter = rig.runner.sandbox().interrupter();
    let stopper = interrupter.clone();
    rig.runner.reset().unwrap();
    let thread = std::thread::spawn(move || stopper.stop("enough"));
    let looped = rig.runner.start(
        "main.luau",
        &format!("{stale} while true do pcall(error) end"),
        &[],
    );
    assert_eq!(looped.unwrap_err().kind, ScriptErrorKind::Stopped);
    thread.join().unwrap();
    assert_eq!(rig.run("task.wait() print(persist('a', error))"), ["1"]);

    interrupter.interrupt("over");
    interrupter.stop("enough");
    assert_eq!(
        rig.runner.reset().unwrap_err().kind,
        ScriptErrorKind::Interrupted
    );
}

#[test]
fn a_runaway_frame_takes_nothing_of_the_failed_frame_before_it() {
    let mut rig = Rig::new();
    let adds = |launches: u32| {
        format!(
            "local data = persist('data', function()
                return substrate.createBuffer({{ name = 'data', type = 'f32', len = 1, readback = true }})
            end)
            for _ = 1, {launches} do asset.resolve('fill'):launch({{ data = data }}, {{ entry = 'add' }}) end "
        )
    };
    for launches in [7, 2000] {
        rig.runner.reset().unwrap();
        rig.runner
            .start("main.luau", &(adds(launches) + "error('boom')"), &[])
            .unwrap_err();
        rig.runner.stop().unwrap();
    }
    assert_eq!(
        rig.run(&(adds(0) + "print(data:read():wait():result()[1])")),
        ["7"]
    );
}

#[test]
fn a_held_param_wins_under_every_kind_of_call_with_no_compile_until_it_is_released() {
    let mut rig = Rig::new();
    let controls = Controls::new(rig.runner.host().runtime().client());
    let script = include_str!("scripts/restarts/calls.luau");
    let given = ["2 3 4 5 6 7", "2"];
    assert_eq!(rig.run(script), given);
    let compiles = rig.runner.host().gpu().renderer().stats().compiles;

    controls.hold("fill", "value", 9);
    controls.hold("fill", "times", 3);
    assert_eq!(rig.run(script), ["9 9 9 9 9 9", "3"]);
    assert_eq!(
        rig.runner.host().gpu().renderer().stats().compiles,
        compiles
    );
    let [(_, list)] = &controls.shaders()[..] else {
        panic!("{:?}", controls.shaders())
    };
    let times = [list[1].given, list[1].held.unwrap()].map(|it| it.words()[0]);
    assert_eq!(times, [2, 3]);

    controls.release("fill", "value");
    controls.hold("fill", "times", 0.5);
    assert_eq!(rig.run(script), given);
}
