//! What the algorithms keep between calls: checked expressions, programs and scratch memory.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;

use compute_gpu::{Buffer, BufferDesc, Client, ElementType, Program};

use super::bins::Bins;
use super::expression::{Checked, Formula};
use super::queue::OWNER;
use super::shape::{AlgorithmPath, Shape};
use super::step::Step;
use crate::AbiError;

/// Scratch that has gone unused for this many frames is freed.
const IDLE_FRAMES: u64 = 120;

/// The programs that are kept for each step of an algorithm. A script may write a new expression on
/// every frame.
const MAX_PROGRAMS: usize = 128;

/// The expressions whose types are kept, which is enough for the programs of every algorithm.
const MAX_EXPRESSIONS: usize = 5 * MAX_PROGRAMS;

#[derive(Default)]
pub(super) struct Cache {
    /// The expressions that compile, each with the `clock` of its last use.
    expressions: HashMap<Arc<Formula>, (Checked, u64)>,
    /// The programs by algorithm and step, each with the `clock` of its last use.
    programs: HashMap<(&'static str, Step), (Program, u64)>,
    scratch: HashMap<String, Scratch>,
    /// By [`StandIn`].
    stand_ins: [Option<Buffer>; 4],
    /// Counts the uses of expressions and programs.
    clock: u64,
    /// The kernels' shape, with the generation of the device that the shape was chosen for.
    shape: Option<(Shape, u64)>,
}

pub(super) struct Scratch {
    pub(super) buffer: Buffer,
    /// The bins whose table the buffer holds, if it holds one.
    pub(super) bins: Option<Bins>,
    /// The frame that last used the buffer.
    used: u64,
}

/// What a constant buffer is bound in place of.
#[derive(Clone, Copy)]
pub(super) enum StandIn {
    /// The live count of a buffer that has none.
    AllLive,
    /// An empty input.
    Input,
    /// An empty result.
    Result,
    /// The counter of a result whose count a step leaves alone.
    Counter,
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
        self.expressions.clear();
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
            let idle = self
                .scratch
                .extract_if(|_, it| it.used + IDLE_FRAMES < frame);
            idle.for_each(|(_, scratch)| scratch.buffer.destroy());
        }
    }

    /// What `check` makes of a formula, which is asked only if the answer is not kept.
    pub(super) fn checked(
        &mut self,
        formula: Formula,
        check: impl FnOnce(Arc<Formula>) -> Result<Checked, AbiError>,
    ) -> Result<Checked, AbiError> {
        self.clock += 1;
        if let Some((checked, used)) = self.expressions.get_mut(&formula) {
            *used = self.clock;
            return Ok(checked.clone());
        }
        let checked = check(Arc::new(formula))?;
        evict(&mut self.expressions, MAX_EXPRESSIONS, |_| true);
        let entry = (checked.clone(), self.clock);
        self.expressions.insert(checked.formula.clone(), entry);
        Ok(checked)
    }

    /// A step's program. The first call for a step starts its compile.
    pub(super) fn program(
        &mut self,
        client: &Client,
        shape: &Shape,
        algorithm: &'static str,
        step: Step,
    ) -> Result<&Program, AbiError> {
        let key = (algorithm, step);
        if !self.programs.contains_key(&key) {
            client.check_room()?;
            let step = &key.1;
            let shader = step.shader(shape)?;
            let evicted = evict(&mut self.programs, MAX_PROGRAMS, |(owner, other)| {
                let is_alike = *owner == algorithm && other.name() == step.name();
                is_alike && step.is_open_ended() && other.is_open_ended()
            });
            let program = evicted.inspect(Program::release).unwrap_or_else(|| {
                let identity = format!("@builtin::algorithms.{algorithm}");
                let family = client.create_library_program(&identity, OWNER);
                family.create_variant(step.name())
            });
            program.compile(shader);
            self.programs.insert(key.clone(), (program, 0));
        }
        self.clock += 1;
        let entry = self.programs.get_mut(&key);
        let (program, used) = entry.expect("it was just put there");
        *used = self.clock;
        Ok(program)
    }

    /// At least `len` words, holding whatever the last call left there.
    pub(super) fn scratch(
        &mut self,
        client: &Client,
        name: &str,
        len: u64,
    ) -> Result<&mut Scratch, AbiError> {
        let (buffer, bins) = match self.scratch.remove(name) {
            Some(roomy) if roomy.buffer.is_alive() && roomy.buffer.len() >= len => {
                (roomy.buffer, roomy.bins)
            }
            old => {
                old.inspect(|old| old.buffer.destroy());
                let desc = BufferDesc::new(ElementType::u32(), len.max(1));
                let name = format!("__scratch {name}");
                (client.create_owned_buffer(OWNER, &name, desc)?, None)
            }
        };
        let used = client.frame();
        let entry = self.scratch.entry(name.into());
        Ok(entry
            .insert_entry(Scratch { buffer, bins, used })
            .into_mut())
    }

    /// A constant of at least `words` words, made on first use.
    pub(super) fn stand_in(
        &mut self,
        client: &Client,
        role: StandIn,
        words: u64,
    ) -> Result<Buffer, AbiError> {
        let slot = &mut self.stand_ins[role as usize];
        if let Some(known) = slot
            .as_ref()
            .filter(|it| it.is_alive() && it.len() >= words)
        {
            return Ok(known.clone());
        }
        let (name, first_word) = match role {
            StandIn::AllLive => ("__live", u32::MAX),
            StandIn::Input => ("__empty", 0),
            StandIn::Result => ("__no_room", 0),
            StandIn::Counter => ("__no_count", 0),
        };
        // One launch may hold the smaller one still, which is freed with its last handle.
        let desc = BufferDesc::new(ElementType::u32(), words).unnamed();
        let made = client.create_owned_buffer(OWNER, name, desc.constant(first_word))?;
        Ok(slot.insert(made).clone())
    }
}

/// Takes out the least lately used of the entries that count, if there is no room for another.
fn evict<K: Clone + Eq + Hash, V>(
    entries: &mut HashMap<K, (V, u64)>,
    room: usize,
    counts: impl Fn(&K) -> bool,
) -> Option<V> {
    let counted = || entries.iter().filter(|(key, _)| counts(key));
    if counted().count() < room {
        return None;
    }
    let oldest = counted().min_by_key(|(_, (_, used))| *used)?.0.clone();
    entries.remove(&oldest).map(|(value, _)| value)
}
