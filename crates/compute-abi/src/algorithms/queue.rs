//! The programs and the scratch memory of the algorithms, and one call's use of them.

use std::collections::HashMap;

use compute_gpu::{
    Bind, Buffer, BufferDesc, Client, Dispatch, ElementType, Output, Program, Workgroups,
};

use super::shape::{AlgorithmPath, Shape};
use super::text::Step;
use crate::AbiError;

/// The owner in the keys of results and scratch.
pub(super) const OWNER: &str = super::Algorithms::OWNER;

/// Scratch that has gone unused for this many frames is freed.
const IDLE_FRAMES: u64 = 120;

/// The conditions whose programs are kept. A script may write a new one on every frame.
const MAX_CONDITIONS: usize = 128;

#[derive(Default)]
pub(super) struct Cache {
    /// The programs by algorithm and step, each with the number of the call that last used it.
    programs: HashMap<(&'static str, Step), (Program, u64)>,
    /// The scratch buffers by name, each with the frame that last used it.
    scratch: HashMap<String, (Buffer, u64)>,
    /// The live count of whatever has none, which also stands in for an empty input.
    all_live: Option<Buffer>,
    /// What stands in for an empty result.
    no_room: Option<Buffer>,
    calls: u64,
    /// The kernels' shape, with the generation of the device that the shape was chosen for.
    shape: Option<(Shape, u64)>,
}

/// One call of an algorithm.
pub(super) struct Queue<'a> {
    pub(super) client: &'a Client,
    pub(super) shape: &'a Shape,
    pub(super) algorithm: &'static str,
    /// Whether the result may be too short, which would be a failure.
    pub(super) may_overflow: bool,
    pub(super) cache: &'a mut Cache,
}

/// The elements that a step works on: no more than `len`, and no more than the count on the GPU.
#[derive(Clone)]
pub(super) struct Extent {
    pub(super) len: u64,
    pub(super) live: Option<Buffer>,
}

impl Extent {
    pub(super) fn of(buffer: &Buffer) -> Self {
        Self {
            len: buffer.len(),
            live: buffer.live_count(),
        }
    }

    pub(super) fn whole(len: u64) -> Self {
        Self { len, live: None }
    }
}

/// The arguments of one step, in the order of the step's bindings.
pub(super) struct StepArgs<'a> {
    pub(super) extent: &'a Extent,
    pub(super) groups: u64,
    pub(super) reads: &'a [&'a Buffer],
    pub(super) writes: &'a [&'a Buffer],
    pub(super) params: &'a [(&'a str, u64)],
}

impl Cache {
    /// The kernels' shape for the client's device. A new device may call for other programs.
    pub(super) fn shape(&mut self, client: &Client, path: AlgorithmPath) -> Shape {
        let generation = client.device_generation();
        if let Some((shape, chosen_for)) = self.shape
            && chosen_for == generation
        {
            return shape;
        }
        for (_, (program, _)) in self.programs.drain() {
            program.release();
        }
        let shape = Shape::new(&client.device(), path);
        self.shape = Some((shape, generation));
        shape
    }

    pub(super) fn trim(&mut self, client: &Client) {
        if !self.scratch.is_empty() {
            let frame = client.frame();
            let scratch = &mut self.scratch;
            let idle = scratch.extract_if(|_, (_, used)| *used + IDLE_FRAMES < frame);
            idle.for_each(|(_, (buffer, _))| buffer.destroy());
        }
    }

    /// The least lately used of the programs like `step`, if there is no room for another.
    fn evict_condition(&mut self, step: &Step) -> Option<Program> {
        step.condition()?;
        let alike = || {
            let programs = self.programs.iter();
            programs.filter(|((_, it), _)| it.condition().is_some() && it.name() == step.name())
        };
        if alike().count() < MAX_CONDITIONS {
            return None;
        }
        let oldest = alike().min_by_key(|(_, (_, used))| *used)?.0.clone();
        let (program, _) = self.programs.remove(&oldest)?;
        program.release();
        Some(program)
    }
}

impl Queue<'_> {
    /// At least `len` words, holding whatever the last call left there.
    pub(super) fn scratch(&mut self, name: &str, len: u64) -> Result<Buffer, AbiError> {
        let buffer = match self.cache.scratch.remove(name) {
            Some((roomy, _)) if roomy.is_alive() && roomy.len() >= len => roomy,
            old => {
                old.inspect(|(old, _)| old.destroy());
                let desc = BufferDesc::new(ElementType::u32(), len.max(1));
                self.client
                    .create_owned_buffer(OWNER, &format!("__scratch {name}"), desc)?
            }
        };
        let entry = (buffer.clone(), self.client.frame());
        self.cache.scratch.insert(name.into(), entry);
        Ok(buffer)
    }

    /// Queues a step as a run, so that a failure of whatever made the inputs passes to the outputs.
    pub(super) fn launch(&mut self, step: Step, launch: &StepArgs<'_>) -> Result<(), AbiError> {
        let all_live = self.all_live()?;
        let n = launch.groups as u32 * step.tile(self.shape).workgroup;
        let mut call = Dispatch::new(Workgroups::Covering([n, 1, 1]));
        if !self.may_overflow {
            call.drop_overflow();
        }
        let live = launch.extent.live.as_ref().unwrap_or(&all_live);
        for &buffer in [live].iter().chain(launch.reads) {
            // A GPU cannot bind zero bytes.
            let buffer = if buffer.is_empty() { &all_live } else { buffer };
            call.push_bind(uncounted(buffer));
        }
        for &buffer in launch.writes {
            let bind = if buffer.is_empty() {
                uncounted(&self.no_room()?)
            } else {
                uncounted(buffer)
            };
            call.push_bind(bind.output(Output::Replace));
        }
        for &(name, value) in [("len", launch.extent.len)].iter().chain(launch.params) {
            call.push_param(name, value as i32);
        }
        Ok(self.program(step)?.dispatch(&call)?)
    }

    /// A step's program. The first call for a step starts its compile.
    pub(super) fn program(&mut self, step: Step) -> Result<&Program, AbiError> {
        let key = (self.algorithm, step);
        if !self.cache.programs.contains_key(&key) {
            self.client.check_room()?;
            key.1.check_condition()?;
            let shader = key.1.shader(self.shape)?;
            let program = self.cache.evict_condition(&key.1).unwrap_or_else(|| {
                let identity = format!("@builtin::algorithms.{}", self.algorithm);
                let family = self.client.create_library_program(&identity, OWNER);
                family.create_variant(key.1.name())
            });
            program.compile(shader);
            self.cache.programs.insert(key.clone(), (program, 0));
        }
        self.cache.calls += 1;
        let entry = self.cache.programs.get_mut(&key);
        let (program, used) = entry.expect("it was just put there");
        *used = self.cache.calls;
        Ok(program)
    }

    fn all_live(&mut self) -> Result<Buffer, AbiError> {
        constant(&mut self.cache.all_live, self.client, "__live", u32::MAX)
    }

    fn no_room(&mut self) -> Result<Buffer, AbiError> {
        constant(&mut self.cache.no_room, self.client, "__no_room", 0)
    }
}

/// Binds a buffer without its live count, which a step has as a binding of its own.
fn uncounted(buffer: &Buffer) -> Bind {
    match buffer.live_count() {
        Some(_) => Bind::from(&buffer.whole()),
        None => buffer.into(),
    }
}

/// A buffer of one word, made on first use.
fn constant(
    slot: &mut Option<Buffer>,
    client: &Client,
    name: &str,
    word: u32,
) -> Result<Buffer, AbiError> {
    if let Some(known) = slot.as_ref().filter(|known| known.is_alive()) {
        return Ok(known.clone());
    }
    let desc = BufferDesc::new(ElementType::u32(), 1).constant(word);
    let made = client.create_owned_buffer(OWNER, name, desc)?;
    Ok(slot.insert(made).clone())
}
