//! The script thread. It has the Luau state and the `Runtime`, and never touches the queue.

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Instant;

use anyhow::{Context, Result, anyhow};
use compute::Runtime;
use compute::luau::mlua::{self, Lua, VmState};
use compute::luau::{Surface, Yielder};

use crate::draw::Batch;
use crate::handoff::{self, Consumer, Producer};
use crate::scheduler::Scheduler;
use crate::world::Imported;

#[derive(Clone)]
pub(crate) struct Script {
    name: String,
    source: String,
    stopped_clock: Option<f64>,
}

impl Script {
    /// The file at `path`, or else the built-in script.
    pub(crate) fn load(path: Option<&Path>, stopped_clock: Option<f64>) -> Result<Self> {
        let name = path.unwrap_or(Path::new("main.luau")).display().to_string();
        let source = match path {
            Some(path) => {
                std::fs::read_to_string(path).with_context(|| format!("cannot read {name}"))?
            }
            None => include_str!("../assets/main.luau").into(),
        };
        Ok(Self {
            name,
            source,
            stopped_clock,
        })
    }
}

/// The render thread's handle to the script thread.
pub(crate) struct Scripts {
    /// The handoff, which gives the draws and takes the window's aspect ratio.
    pub(crate) frames: Consumer<Vec<Batch>, f64>,
    /// Whether the scripts have ended or must end. Either thread sets it.
    is_over: Arc<AtomicBool>,
    thread: JoinHandle<Result<()>>,
}

impl Scripts {
    /// Starts the script thread. `wake` is called after each frame, and when the scripts end.
    pub(crate) fn start(
        runtime: Runtime,
        world: Imported,
        script: Script,
        aspect: f64,
        wake: impl Fn() + Send + 'static,
    ) -> Result<Self> {
        let (producer, frames) = handoff::pair(aspect);
        let is_over = Arc::new(AtomicBool::new(false));
        let over = is_over.clone();
        let work = move || {
            let outcome = State::new(&runtime, world, &script, over.clone())
                .and_then(|state| state.run(&runtime, &producer, aspect, &wake));
            let was_stopped = over.swap(true, Ordering::Relaxed);
            wake();
            match outcome {
                // A Luau error cannot leave its thread, but its text can.
                Err(error) if !was_stopped => Err(anyhow!("{error}")),
                _ => Ok(()),
            }
        };
        let thread = thread::Builder::new().name("scripts".into()).spawn(work)?;
        Ok(Self {
            frames,
            is_over,
            thread,
        })
    }

    pub(crate) fn have_ended(&self) -> bool {
        self.is_over.load(Ordering::Relaxed)
    }

    /// Ends the thread, whether it is waiting for its turn or running a script. Gives the error
    /// that had already ended it, if one had.
    pub(crate) fn stop(self) -> Result<()> {
        self.is_over.store(true, Ordering::Relaxed);
        drop(self.frames);
        self.thread
            .join()
            .map_err(|_| anyhow!("the script thread panicked"))?
    }
}

struct State {
    scheduler: Scheduler,
    /// The table that the script is given. `main.luau` has its type.
    engine: mlua::Table,
    batches: Rc<RefCell<Vec<Batch>>>,
    stopped_clock: Option<f64>,
    _lua: Lua,
}

impl State {
    fn new(
        runtime: &Runtime,
        world: Imported,
        script: &Script,
        is_over: Arc<AtomicBool>,
    ) -> mlua::Result<Self> {
        let lua = Lua::new();
        lua.set_memory_limit(256 << 20)?;
        lua.set_interrupt(move |_| {
            if is_over.load(Ordering::Relaxed) {
                return Err(mlua::Error::runtime("the engine is shutting down"));
            }
            Ok(VmState::Continue)
        });
        let scheduler = Scheduler::default();
        let surface = Surface::new(&lua, runtime, &scheduler)?;
        surface.install(&lua.globals())?;

        let batches = Rc::<RefCell<Vec<Batch>>>::default();
        let (tasks, list) = (scheduler.clone(), batches.clone());
        let spawn = move |lua: &Lua, work| tasks.spawn(lua, work);
        let draw = move |_: &Lua, (sprites, arguments)| {
            list.borrow_mut().push(Batch { sprites, arguments });
            Ok(())
        };
        let engine = lua.create_table()?;
        engine.set("beads", surface.buffer(&lua, world.beads)?)?;
        engine.set("glow", surface.texture(&lua, world.glow)?)?;
        engine.set("spawn", lua.create_function(spawn)?)?;
        engine.set("wait", scheduler.next_frame(&lua)?)?;
        engine.set("draw", lua.create_function(draw)?)?;

        let main = lua
            .load(&script.source)
            .set_name(format!("@{}", script.name));
        scheduler.spawn(&lua, main.into_function()?.bind(&engine)?)?;
        Ok(Self {
            scheduler,
            engine,
            batches,
            stopped_clock: script.stopped_clock,
            _lua: lua,
        })
    }

    /// Runs until no task is left, or the render thread is gone.
    fn run(
        &self,
        runtime: &Runtime,
        frames: &Producer<Vec<Batch>, f64>,
        mut aspect: f64,
        wake: impl Fn(),
    ) -> mlua::Result<()> {
        let start = Instant::now();
        loop {
            let time = self.stopped_clock.unwrap_or(start.elapsed().as_secs_f64());
            self.engine.set("time", time)?;
            self.engine.set("aspect", aspect)?;
            if !self.scheduler.frame()? {
                return Ok(());
            }
            let end_frame = || {
                runtime.end_frame();
                self.batches.take()
            };
            match frames.hand_over(end_frame) {
                Some(latest) => aspect = latest,
                None => return Ok(()),
            }
            wake();
        }
    }
}
