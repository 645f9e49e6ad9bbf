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
pub(super) struct Kept {
    /// By algorithm and step, each with the number of the call that last used it.
    programs: HashMap<(&'static str, Step), (Program, u64)>,
    /// By name, each with the frame that last used it.
    scratch: HashMap<String, (Buffer, u64)>,
    /// The live count of whatever has none, which also stands in for an empty input.
    all_live: Option<Buffer>,
    /// What stands in for an empty result.
    no_room: Option<Buffer>,
    calls: u64,
    /// With the generation of the device that it was chosen for.
    shape: Option<(Shape, u64)>,
}

/// One call of an algorithm.
pub(super) struct Queue<'a> {
    pub(super) client: &'a Client,
    pub(super) shape: &'a Shape,
    pub(super) algorithm: &'static str,
    /// Whether its result may be too short, and that would be a failure.
    pub(super) may_overflow: bool,
    pub(super) kept: &'a mut Kept,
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

/// The arguments of one step, in the order of its bindings.
pub(super) struct Launch<'a> {
    pub(super) extent: &'a Extent,
    pub(super) groups: u64,
    pub(super) reads: &'a [&'a Buffer],
    pub(super) writes: &'a [&'a Buffer],
    pub(super) params: &'a [(&'a str, u64)],
}

impl Kept {
    /// A new device may call for another, and so for other programs.
    pub(super) fn shape(&mut self, client: &Client, path: AlgorithmPath) -> Shape {
        let generation = client.device_generation();
        if let Some((shape, _)) = self
            .shape
            .filter(|(_, chosen_for)| *chosen_for == generation)
        {
            return shape;
        }
        (self.programs.drain()).for_each(|(_, (program, _))| program.release());
        (self
            .shape
            .insert((Shape::new(&client.device(), path), generation)))
        .0
    }

    pub(super) fn trim(&mut self, client: &Client) {
        if !self.scratch.is_empty() {
            let frame = client.frame();
            let idle = self
                .scratch
                .extract_if(|_, (_, used)| *used + IDLE_FRAMES < frame);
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
        let buffer = match self.kept.scratch.remove(name) {
            Some((roomy, _)) if roomy.is_alive() && roomy.len() >= len => roomy,
            old => {
                old.inspect(|(old, _)| old.destroy());
                let desc = BufferDesc::new(ElementType::u32(), len.max(1));
                self.client
                    .create_owned_buffer(OWNER, &format!("__scratch {name}"), desc)?
            }
        };
        self.kept
            .scratch
            .insert(name.into(), (buffer.clone(), self.client.frame()));
        Ok(buffer)
    }

    /// Queues a step as a run, so that the failure of whatever made its inputs passes to its outputs.
    pub(super) fn launch(&mut self, step: Step, launch: &Launch<'_>) -> Result<(), AbiError> {
        let all_live = self.all_live()?;
        let n = launch.groups as u32 * step.tile(self.shape).workgroup;
        let mut call = Dispatch::new(Workgroups::Covering(n));
        if !self.may_overflow {
            call.drop_overflow();
        }
        let live = launch.extent.live.as_ref().unwrap_or(&all_live);
        for &buffer in [live].iter().chain(launch.reads) {
            // A GPU cannot bind zero bytes.
            call.push_bind(uncounted(if buffer.is_empty() {
                &all_live
            } else {
                buffer
            }));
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

    /// The first call for a step starts its compile.
    pub(super) fn program(&mut self, step: Step) -> Result<&Program, AbiError> {
        let key = (self.algorithm, step);
        if !self.kept.programs.contains_key(&key) {
            self.client.check_room()?;
            key.1.check_condition()?;
            let shader = key.1.shader(self.shape)?;
            let program = self.kept.evict_condition(&key.1).unwrap_or_else(|| {
                let identity = format!("@builtin::algorithms.{}", self.algorithm);
                let family = self.client.create_library_program(&identity, OWNER);
                family.create_variant(key.1.name())
            });
            program.compile(shader);
            self.kept.programs.insert(key.clone(), (program, 0));
        }
        self.kept.calls += 1;
        let (program, used) = self
            .kept
            .programs
            .get_mut(&key)
            .expect("it was just put there");
        *used = self.kept.calls;
        Ok(program)
    }

    fn all_live(&mut self) -> Result<Buffer, AbiError> {
        constant(&mut self.kept.all_live, self.client, "__live", u32::MAX)
    }

    fn no_room(&mut self) -> Result<Buffer, AbiError> {
        constant(&mut self.kept.no_room, self.client, "__no_room", 0)
    }
}

/// A step has its count as a binding of its own.
fn uncounted(buffer: &Buffer) -> Bind {
    match buffer.live_count() {
        Some(_) => Bind::from(&buffer.whole()),
        None => buffer.into(),
    }
}

/// A buffer of one word, made on first use.
fn constant(
    kept: &mut Option<Buffer>,
    client: &Client,
    name: &str,
    word: u32,
) -> Result<Buffer, AbiError> {
    if let Some(known) = kept.as_ref().filter(|known| known.is_alive()) {
        return Ok(known.clone());
    }
    let desc = BufferDesc::new(ElementType::u32(), 1).constant(word);
    Ok(kept
        .insert(client.create_owned_buffer(OWNER, name, desc)?)
        .clone())
}
