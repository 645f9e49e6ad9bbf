//! The call side's state, behind the one lock that puts calls in order.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use compute_observe::ResourceKind;
use compute_schema::text::truncate;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::Contents;
use super::claim::Claims;
use super::names::Names;
use super::program::ProgramCalls;
use super::resource::Resource;
use super::unaligned::Helpers;
use super::{CallError, Readback, ReadbackSender};
use crate::command::{Batch, Command, Link, Payload, Place, ProgramId, ResourceId};
use crate::published::Board;
use crate::spec::{Form, Listing, Spec};
use crate::staging::Pool;
use crate::{ElementType, Limits, Object};

/// What a resource is taken to cost beside its bytes.
const RESOURCE_BYTES: u64 = 16 << 10;

/// The resources that have lost their last handle or their name, until the recorder frees them.
pub(super) type Unreachable = Arc<Mutex<Vec<Arc<Resource>>>>;

pub(super) struct Recorder {
    link: Link,
    board: Arc<Board>,
    pub(super) uploads: Weak<Pool>,
    pub(super) limits: Limits,
    pub(super) claims: Claims,
    batch: Batch,
    issued_calls: u64,
    issued_bytes: u64,
    pub(super) undrained_bytes: Arc<AtomicU64>,
    /// By the live resources, as the budget counts them.
    held_bytes: u64,
    pub(super) unreachable: Unreachable,
    pub(super) last_id: u64,
    last_flushed_id: u64,
    /// The render side is gone, so nothing queued would ever run.
    closed: bool,
    pub(super) names: Names,
    pub(super) programs: FxHashMap<ProgramId, ProgramCalls>,
    pub(super) helpers: Helpers,
    /// Each resource has its own scratch, with its size, or work held on one would hold up all the others.
    scratch: FxHashMap<ResourceId, (ResourceId, u64)>,
    /// The history pairs that this frame has bound, which may have to swap at its end.
    pub(super) bound_histories: Vec<ResourceId>,
}

impl Recorder {
    pub(super) fn new(link: Link, board: Arc<Board>, uploads: Weak<Pool>, limits: Limits) -> Self {
        Self {
            link,
            board,
            uploads,
            names: Names::new(&limits),
            limits,
            claims: Claims::default(),
            batch: Batch::new(),
            issued_calls: 0,
            issued_bytes: 0,
            undrained_bytes: Arc::default(),
            held_bytes: 0,
            unreachable: Unreachable::default(),
            last_id: 0,
            last_flushed_id: 0,
            closed: false,
            programs: FxHashMap::default(),
            helpers: Helpers::default(),
            scratch: FxHashMap::default(),
            bound_histories: Vec::new(),
        }
    }

    pub(super) fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    #[inline]
    pub(super) fn program(&self, id: ProgramId) -> &ProgramCalls {
        &self.programs[&id]
    }

    pub(super) fn program_mut(&mut self, id: ProgramId) -> &mut ProgramCalls {
        self.programs
            .get_mut(&id)
            .expect("a program is recorded for as long as it has a handle")
    }

    #[inline]
    pub(super) fn queued_calls(&self) -> u64 {
        self.issued_calls - self.board.executed_calls.load(Ordering::Acquire)
    }

    /// Checks that one more call with this payload may be queued. Calls that give memory back skip it.
    #[inline]
    pub(super) fn make_room(&self, bytes: u64) -> Result<(), CallError> {
        if self.closed {
            return Err(CallError::Closed);
        }
        self.check_calls()?;
        if bytes > 0 {
            let mut queued = self.issued_bytes - self.board.executed_bytes.load(Ordering::Acquire);
            // The budget has them back already, so nothing else bounds them while a compile lasts.
            if self.has_budget() {
                queued += self.board.unfreed_bytes.load(Ordering::Relaxed);
            }
            if queued > 0 && queued.saturating_add(bytes) > self.limits.queued_bytes {
                let limit = self.limits.queued_bytes;
                return Err(CallError::QueueFull {
                    limit,
                    unit: "bytes of writes, reads and short-lived buffers",
                    name: "queued_bytes",
                });
            }
        }
        Ok(())
    }

    pub(super) fn has_budget(&self) -> bool {
        self.limits.memory_budget.is_some()
    }

    /// Checks that a resource of `bytes` may be made, once one of `freed` has been given back.
    #[inline]
    pub(super) fn make_room_for_resource(
        &mut self,
        name: &str,
        bytes: u64,
        freed: u64,
    ) -> Result<(), CallError> {
        self.check_budget(name, bytes, freed).or_else(|_| {
            self.free_unreachable();
            self.check_budget(name, bytes, freed).inspect_err(|_| {
                self.board.refused_resources.fetch_add(1, Ordering::Relaxed);
            })
        })
    }

    #[inline]
    fn check_budget(&self, name: &str, bytes: u64, freed: u64) -> Result<(), CallError> {
        let (held, limit) = (
            self.held_bytes.saturating_sub(freed),
            self.limits.live_resources,
        );
        match self.limits.memory_budget {
            Some(budget) if bytes > budget.saturating_sub(held) => Err(CallError::OverBudget {
                name: truncate(name, 64),
                bytes,
                held,
                budget,
            }),
            _ if freed == 0 && self.names.len() >= limit => {
                Err(CallError::TooManyResources { limit })
            }
            _ => Ok(()),
        }
    }

    /// Follows a change to the live resources.
    pub(super) fn set_held_bytes(&mut self, change: impl FnOnce(u64) -> u64) {
        self.held_bytes = change(self.held_bytes);
        let weight = self.held_bytes + self.names.len() as u64 * RESOURCE_BYTES;
        self.board.resource_weight.store(weight, Ordering::Relaxed);
    }

    /// Freeing a buffer lets go of its counter, which may then be next.
    fn free_unreachable(&mut self) {
        loop {
            let Some(resource) = self.unreachable.lock().pop() else {
                return;
            };
            if resource.is_unreachable() {
                resource.unfile(self);
            }
        }
    }

    /// Checks that something may be added which takes a claim.
    pub(super) fn check_room(&self) -> Result<(), CallError> {
        let limit = self.limits.kept_bytes;
        if self.claims.total() >= limit {
            return Err(CallError::TooMuchKept { limit });
        }
        self.check_calls()
    }

    #[inline]
    fn check_calls(&self) -> Result<(), CallError> {
        if self.queued_calls() >= self.limits.queued_calls {
            return Err(CallError::QueueFull {
                limit: self.limits.queued_calls,
                unit: "calls",
                name: "queued_calls",
            });
        }
        Ok(())
    }

    #[inline]
    pub(super) fn push(&mut self, command: Command) {
        self.issued_calls += 1;
        self.issued_bytes += command.payload_bytes();
        self.batch.push(command);
    }

    /// Nothing refuses these, so a run of them must not make the queue grow.
    pub(super) fn push_or_replace_leftovers(
        &mut self,
        program: ProgramId,
        values: Vec<(SmolStr, f64)>,
    ) {
        match self.batch.last_mut() {
            Some(Command::SetLeftoverParams(last, old)) if *last == program => *old = values,
            _ => self.push(Command::SetLeftoverParams(program, values)),
        }
    }

    pub(super) fn start_readback(
        &self,
        contents: Contents,
        size: u64,
    ) -> Result<(Readback, ReadbackSender), CallError> {
        let (held, limit) = (
            self.undrained_bytes.load(Ordering::Relaxed),
            self.limits.undrained_bytes,
        );
        if held > 0 && held.saturating_add(size) > limit {
            return Err(CallError::Undrained { held, limit });
        }
        Ok(Readback::new(contents, size, self.undrained_bytes.clone()))
    }

    pub(super) fn create(&mut self, spec: Arc<Spec>, imported: Option<Object>) -> ResourceId {
        let number = self.next_id();
        let id = if spec.kind == ResourceKind::History {
            ResourceId::history(number)
        } else {
            ResourceId(number)
        };
        self.create_as(id, spec, imported);
        id
    }

    pub(super) fn create_as(&mut self, id: ResourceId, spec: Arc<Spec>, imported: Option<Object>) {
        let listing = spec.listing;
        self.push(Command::Create(id, spec, imported.map(Box::new)));
        if let Listing::ConstantRow(word @ 1..) = listing {
            self.push(Command::Write {
                to: Place {
                    buffer: id,
                    offset: 0,
                },
                bytes: Payload::Owned(word.to_le_bytes().into()),
            });
        }
    }

    pub(super) fn destroy(&mut self, id: ResourceId, bytes: u64) {
        let short_lived_bytes = if id.number() > self.last_flushed_id {
            bytes
        } else {
            0
        };
        self.push(Command::Destroy {
            id,
            short_lived_bytes,
        });
        if id.is_history() {
            self.bound_histories.retain(|&pair| pair != id);
        }
        if let Some((scratch, bytes)) = self.scratch.remove(&id) {
            self.destroy(scratch, bytes);
        }
    }

    /// A buffer for our own use that the inventory does not list.
    pub(super) fn create_scratch(&mut self, serves: &str, bytes: u64) -> ResourceId {
        self.create(
            Arc::new(Spec {
                key: format!("scratch of {serves}").into(),
                kind: ResourceKind::Buffer,
                form: Form::Buffer(ElementType::u32()),
                bytes,
                usage: crate::Usage::STORAGE,
                listing: Listing::Pool,
            }),
            None,
        )
    }

    /// A scratch buffer that lives as long as `resource`. Every call for one resource asks for one size.
    pub(super) fn scratch_of(&mut self, resource: &Resource, bytes: u64) -> ResourceId {
        if let Some(&(scratch, _)) = self.scratch.get(&resource.id) {
            return scratch;
        }
        let scratch = self.create_scratch(&resource.spec.key, bytes);
        self.scratch.insert(resource.id, (scratch, bytes));
        scratch
    }

    /// Gives the batch back if the render side is gone. It may hold a host's closure, which may
    /// call as it is dropped, so that must wait until the lock is free.
    #[must_use]
    pub(super) fn flush(&mut self) -> Option<Batch> {
        self.last_flushed_id = self.last_id;
        self.free_unreachable();
        self.bound_histories
            .sort_unstable_by_key(|pair| pair.number());
        self.bound_histories.dedup();
        while let Some(pair) = self.bound_histories.pop() {
            self.push(Command::Swap(pair));
        }
        if self.batch.is_empty() {
            return None;
        }
        let spare = self.link.receive.try_recv().unwrap_or_default();
        let batch = std::mem::replace(&mut self.batch, spare);
        let unsent = self.link.send.send(batch).err()?;
        self.closed = true;
        Some(unsent.into_inner())
    }
}
