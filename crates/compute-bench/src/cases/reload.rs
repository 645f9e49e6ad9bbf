//! Live editing in a root of a thousand assets, through the real file watcher, at 60 frames a second.

use std::cell::Cell;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};
use std::{fs, thread};

use anyhow::{Result, bail, ensure};
use compute::gpu::Headless;
use compute::{
    BufferOptions, Dispatch, FileStore, HeadlessRuntime, Phase, ProgramState, ShaderRef,
};

use crate::bench::{Bench, timed};
use crate::by_hand;
use crate::report::Row;

const ASSETS: usize = 1_000;
/// The assets that the scene uses. Every other one of them includes the shared file.
const IN_USE: usize = 10;
const FRAME: Duration = Duration::from_micros(16_667);

pub(super) fn measure(bench: &Bench) -> Result<Vec<Row>> {
    let root = tempfile::tempdir()?;
    write_assets(root.path())?;
    let gpu = Headless::new(&bench.device, &bench.queue, Default::default());
    let start = Instant::now();
    let store = Arc::new(FileStore::open([root.path()])?.watch()?);
    let mut live = Live {
        host: HeadlessRuntime::new(gpu, store, Default::default()),
        due: start,
    };
    let opening = start.elapsed().as_secs_f64() * 1e3;
    live.host.drain();
    let compiled = live.compiles() as f64;
    let mut rows = vec![
        Row::new("opening and watching 1,000 assets", opening, "ms"),
        Row::new("compiled by opening them", compiled, "shaders").at_most(0.0),
    ];

    let runtime = live.host.runtime().clone();
    let used = (0..IN_USE)
        .map(|index| runtime.resolve(&format!("asset{index}")))
        .collect::<Result<Vec<_>, _>>()?;
    used.iter().for_each(ShaderRef::compile);
    live.host.drain();
    let before = live.compiles();
    fs::write(root.path().join("shared.wgsl"), "const SHARED = 2.0;")?;
    live.run_until_recompiled(&used[0])?;
    live.host.drain();
    let case = "compiled by an edit to an include with 5 users";
    rows.push(Row::new(case, (live.compiles() - before) as f64, "shaders").at_most(5.0));

    let edited = &used[1];
    let data = edited.create_buffer("data", BufferOptions::bytes(256).readback())?;
    runtime.register_job(Phase::Main, edited, Dispatch::new(1).bind(&data))?;
    // New to the driver's cache too, in this run and from one run to the next.
    let version = Cell::new(SystemTime::UNIX_EPOCH.elapsed()?.as_millis() as u32 % (1 << 23));
    let next_version = || version.replace(version.get() + 1);
    let shaders = [
        ("a path tracer", path_tracer as fn(u32) -> String),
        ("19 loops", octaves),
    ];
    let mut longest_frame = Duration::ZERO;
    for (name, text_of) in shaders {
        let mut edit = || {
            let version = next_version();
            let text = text_of(version);
            // Saves fall at every point of a frame.
            live.frame();
            thread::sleep(FRAME * (version / 2 % 8) / 8);
            let saved = Instant::now();
            fs::write(root.path().join("asset1.computeShader/shader.wgsl"), text)?;
            longest_frame = longest_frame.max(live.run_until_recompiled(edited)?);
            let took = saved.elapsed();
            let seen = live.host.wait(&data.read()?)?.to_vec::<f32>()[0];
            ensure!(
                seen == version as f32,
                "the last dispatch was of version {seen}, not {version}"
            );
            Ok(took)
        };
        let mut compile_alone = || {
            let text = text_of(next_version());
            timed(|| {
                by_hand::pipeline(bench, &text);
                Ok(())
            })
        };
        let [ours, alone] = bench
            .medians([&mut edit, &mut compile_alone])?
            .map(|micros| micros / 1e3);
        let case = format!("from saving 200 lines ({name}) to their first dispatch");
        rows.push(Row::new(case.clone(), ours, "ms").at_most(100.0));
        rows.push(Row::new(case, ours, "ms").beside("to compile by hand", alone));
    }
    let case = "the longest frame during those compiles";
    rows.push(Row::new(case, longest_frame.as_secs_f64() * 1e3, "ms"));
    Ok(rows)
}

struct Live {
    host: HeadlessRuntime,
    due: Instant,
}

impl Live {
    /// Waits for the next frame, and gives the time that its work took.
    fn frame(&mut self) -> Duration {
        self.due = (self.due + FRAME).max(Instant::now());
        thread::sleep(self.due.saturating_duration_since(Instant::now()));
        let start = Instant::now();
        self.host.frame();
        start.elapsed()
    }

    /// Runs frames up to the one in which a new program of `shader` lands and runs its jobs.
    /// Gives the longest frame's time.
    fn run_until_recompiled(&mut self, shader: &ShaderRef) -> Result<Duration> {
        let (before, mut longest) = (self.compiles(), Duration::ZERO);
        for _ in 0..600 {
            longest = longest.max(self.frame());
            match shader.state() {
                ProgramState::Ready if self.compiles() > before => return Ok(longest),
                ProgramState::Failed(reason) => bail!("{reason}"),
                _ => {}
            }
        }
        bail!("the edit was never taken up")
    }

    fn compiles(&self) -> u64 {
        self.host.gpu().renderer().stats().compiles
    }
}

fn write_assets(root: &Path) -> Result<()> {
    fs::write(root.join("shared.wgsl"), "const SHARED = 1.0;")?;
    for index in 0..ASSETS {
        let folder = root.join(format!("asset{index}.computeShader"));
        let mut wgsl = include_str!("../shaders/bump.wgsl").to_owned();
        if index % 2 == 0 {
            wgsl.insert_str(0, "#include \"shared.wgsl\"\n");
        }
        fs::create_dir(&folder)?;
        fs::write(folder.join("bindings.yaml"), "bindings: [{ name: data }]")?;
        fs::write(folder.join("shader.wgsl"), wgsl)?;
        fs::write(folder.join("README.md"), "One of many.")?;
    }
    Ok(())
}

fn path_tracer(version: u32) -> String {
    include_str!("../shaders/path_tracer.wgsl")
        .replace("VERSION = 0.0", &format!("VERSION = {version}.0"))
}

/// 200 lines that are hard on a driver's compiler: a chain of functions, each with a loop.
fn octaves(version: u32) -> String {
    const OCTAVES: u32 = 19;
    let mut text = "fn octave0(p: vec3<f32>) -> f32 { return p.x; }\n\n".to_owned();
    for octave in 1..=OCTAVES {
        let numbered = include_str!("../shaders/octave.wgsl.in")
            .replace("THIS", &octave.to_string())
            .replace("LAST", &(octave - 1).to_string());
        text += &numbered.replace("SEED", &(version % 1000 + octave).to_string());
    }
    let main = include_str!("../shaders/octaves_main.wgsl.in");
    text + &main
        .replace("LAST", &OCTAVES.to_string())
        .replace("VERSION", &version.to_string())
}
