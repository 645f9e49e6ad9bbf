//! The script surface on a real adapter. Each script in `scripts/surface` asserts for itself.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use compute_gpu::{DeviceOptions, Headless};
use compute_luau::mlua::{self, Lua};
use compute_luau::sandbox::{FileModules, Options};
use compute_luau::{Runner, Surface, Yielder};
use compute_runtime::HeadlessRuntime;
use compute_runtime::assets::{FileStore, Limits};

pub(crate) fn in_repository(path: &str) -> PathBuf {
    let here = std::env::current_dir().unwrap();
    let root = here
        .ancestors()
        .find(|folder| folder.join("fixtures").is_dir());
    root.unwrap().join(path)
}

fn scripts() -> PathBuf {
    in_repository("crates/compute-luau/tests/luau/scripts/surface")
}

fn host() -> HeadlessRuntime {
    host_in(&in_repository("fixtures/scripts/shaders"))
}

pub(crate) fn host_in(root: &Path) -> HeadlessRuntime {
    compute_testing::claim_device();
    // Portable, so that the limits in messages are the same everywhere.
    let gpu = Headless::open(DeviceOptions::portable(true))
        .expect("GPU tests need an adapter; run `cargo xtask test`");
    HeadlessRuntime::new(
        gpu,
        Arc::new(FileStore::open([root]).unwrap()),
        Limits::default(),
    )
}

fn run(name: &str) -> String {
    run_on(host(), name)
}

/// Runs the script to its last line, and gives what it printed.
fn run_on(host: HeadlessRuntime, name: &str) -> String {
    let printed = Rc::new(RefCell::new(String::new()));
    let sink = printed.clone();
    let options = Options::default().print(move |line| *sink.borrow_mut() += &format!("{line}\n"));
    let modules = FileModules::new(vec![in_repository("")]);
    let mut runner = Runner::new(host, modules, options).unwrap();
    let path = scripts().join(name).with_extension("luau");
    let source = std::fs::read_to_string(&path).unwrap() + "\nprint('end')";
    let ran = runner
        .start(path.to_str().unwrap(), &source, &[])
        .and_then(|()| runner.finish(0));
    ran.unwrap_or_else(|error| panic!("{error}"));
    let printed = printed
        .take()
        .replace(&format!("{}/", scripts().display()), "")
        .replace(
            &format!("{}/", in_repository("fixtures/scripts").display()),
            "",
        );
    printed
        .strip_suffix("end\n")
        .expect("the script stopped early")
        .to_owned()
}

macro_rules! scripts {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            run(stringify!($name));
        }
    )*};
}

// Those that can end with no dispatch failing, on any adapter, are in `fixtures/scripts`.
scripts!(dispatch, jobs, textures);

/// For a script that writes its own assets and pictures.
fn run_in_an_empty_folder(name: &str) {
    let folder = tempfile::tempdir().unwrap();
    let host = host_in(folder.path());
    host.runtime()
        .set_output(Arc::new(compute_runtime::assets::OutputFolder::new(
            folder.path(),
        )));
    run_on(host, name);
}

#[test]
fn a_script_makes_and_edits_assets_and_saves_pictures() {
    run_in_an_empty_folder("editing");
}

#[test]
fn meshes_are_made_written_and_bounded() {
    run_in_an_empty_folder("meshes");
}

#[test]
fn passes_run_in_order_after_jobs_and_bind_by_name() {
    run_in_an_empty_folder("passes");
}

#[test]
fn passes_see_models_objects_and_the_environment_as_they_change() {
    run_in_an_empty_folder("scenes");
}

#[test]
fn refusals_of_meshes_objects_and_passes_say_what_to_change() {
    insta::assert_snapshot!(run("scene_refusals"));
}

#[test]
fn refusals_name_the_cause_and_the_authors_line() {
    let tags = compute_schema::TextureFormat::ALL.iter().map(|it| it.tag());
    let formats = Vec::from_iter(tags).join(", ");
    insta::assert_snapshot!(run("refusals").replace(&formats, "[formats]"));
}

#[test]
fn a_program_keeps_its_identity_until_an_include_changes() {
    run_in_an_empty_folder("programs");
}

#[test]
fn refusals_of_variants_runs_and_tables_say_what_to_change() {
    insta::assert_snapshot!(run("run_refusals"));
}

#[test]
fn algorithms_chain_and_their_refusals_say_what_to_change() {
    insta::assert_snapshot!(run("algorithms"));
}

#[test]
fn no_argument_panics_a_function() {
    let calls: u32 = run("any_argument").trim().parse().unwrap();
    assert!(calls > 10_000, "{calls}");
}

#[test]
fn the_surface_needs_no_sandbox_and_keeps_the_hosts_own_functions() {
    struct Yield;
    impl Yielder for Yield {
        fn next_frame(&self, lua: &Lua) -> mlua::Result<mlua::Function> {
            lua.load("coroutine.yield").eval()
        }
    }
    let (mut host, lua) = (host(), Lua::new());
    lua.load("asset = { resolve = function() return hostShader end }; renderer = { own = true, mesh = { create = 1 } }")
        .exec()
        .unwrap();
    let surface = Surface::new(&lua, host.runtime(), &Yield).unwrap();
    surface.install(&lua.globals()).unwrap();
    let double = host
        .runtime()
        .resolve("@builtin::shaders.compute_double")
        .unwrap();
    lua.globals()
        .set("hostShader", surface.shader(&lua, double).unwrap())
        .unwrap();

    let source = r#"
        assert(renderer.own and renderer.gpuMemory and renderer.mesh.create == 1 and renderer.mesh.bounds)
        local double = asset.resolve("whatever the host understands")
        local data = double:createBuffer("data", { size = 4, readback = true })
        data:write({ 21 })
        double:dispatch({ buffers = { data }, workgroups = 1 })
        answer = data:read():wait():result()[1]"#;
    let script = lua
        .create_thread(lua.load(source).into_function().unwrap())
        .unwrap();
    while script.is_resumable() {
        script.resume::<()>(()).unwrap();
        host.frame();
    }
    assert_eq!(lua.globals().get::<f64>("answer").unwrap(), 42.0);
}

#[test]
fn readbacks_that_a_script_drops_do_not_pile_up() {
    let modules = FileModules::new(Vec::new());
    let mut runner = Runner::new(host(), modules, Options::default()).unwrap();
    let source =
        "local data = substrate.createBuffer({ name = 'data', size = 2 ^ 20, readback = true })
                  while true do data:read() task.wait() end";
    runner.start("main.luau", source, &[]).unwrap();
    for _ in 0..100 {
        runner.frame().unwrap();
        assert!(runner.host().runtime().client().undrained_bytes() < 40 << 20);
    }
}
