//! The call side's state, behind the one lock that puts calls in order.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};

use compute_observe::{ResourceKind, Usage};
use rustc_hash::FxHashMap;

use super::error::CallError;
use super::held_params::ControlledShaders;
use super::names::{Name, Names};
use super::program_record::ProgramRecord;
use super::quotas::Quotas;
use super::resource::{Resource, Unreachable};
use crate::command::{Author, Batch, Command, Launch, Link, Part, Payload, ProgramDesc};
use crate::device::Object;
use crate::model::{
    ElementType, Form, Limits, Listing, NamedValue, ProgramId, ResourceDesc, ResourceId,
};
use crate::observe::Feedback;
use crate::staging::{Contents, Pool, Readback, ReadbackSender};

pub(super) struct CallQueue {
    link: Link,
    feedback: Arc<Feedback>,
    batch: Batch,
    /// Set once the render side is gone, when nothing queued would ever run.
    closed: bool,
    pub(super) quotas: Quotas,
    pub(super) uploads: Weak<Pool>,
    pub(super) last_id: u64,
    last_flushed_id: u64,
    pub(super) names: Names,
    unreachable: Arc<Unreachable>,
    pub(super) programs: FxHashMap<ProgramId, ProgramRecord>,
    /// The programs of transfers, by identity.
    pub(super) transfer_programs: FxHashMap<Box<str>, ProgramId>,
    /// Each resource has its own scratch, with its size, or work blocked on one would block all.
    scratch: FxHashMap<ResourceId, (ResourceId, u64)>,
    /// The history pairs that this frame has bound, which may have to swap at its end.
    bound_histories: Vec<ResourceId>,
    /// `None` until a tool asks for controls.
    pub(super) controls: Option<ControlledShaders>,
}

impl CallQueue {
    pub(super) fn new(
        link: Link,
        feedback: Arc<Feedback>,
        uploads: Weak<Pool>,
        limits: Limits,
    ) -> Self {
        Self {
            link,
            feedback: feedback.clone(),
            batch: Batch::new(),
            closed: false,
            names: Names::new(&limits),
            quotas: Quotas::new(limits, feedback),
            uploads,
            last_id: 0,
            last_flushed_id: 0,
            unreachable: Arc::default(),
            programs: FxHashMap::default(),
            transfer_programs: FxHashMap::default(),
            scratch: FxHashMap::default(),
            bound_histories: Vec::new(),
            controls: None,
        }
    }

    fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    #[inline]
    pub(super) fn program(&self, id: ProgramId) -> &ProgramRecord {
        &self.programs[&id]
    }

    pub(super) fn program_mut(&mut self, id: ProgramId) -> &mut ProgramRecord {
        let record = self.programs.get_mut(&id);
        record.expect("a program is recorded for as long as it has a handle")
    }

    /// Checks that one more call with this payload may be queued. Calls that give memory back skip it.
    #[inline]
    pub(super) fn check_call(&self, bytes: u64) -> Result<(), CallError> {
        if self.closed {
            return Err(CallError::Closed);
        }
        Ok(self.quotas.check_call(bytes)?)
    }

    /// Checks that a resource of `bytes` may be made, once one of `freed` has been given back.
    pub(super) fn make_room(
        &mut self,
        name: &str,
        bytes: u64,
        freed: u64,
    ) -> Result<(), CallError> {
        // A resource adds nothing to the queue yet, but short-lived ones may have filled it.
        self.check_call(1)?;
        if self.quotas.check_resource(name, bytes, freed).is_ok() {
            return Ok(());
        }
        self.free_unreachable();
        let outcome = self.quotas.check_resource(name, bytes, freed);
        outcome.inspect_err(|_| self.quotas.count_refused_resource())
    }

    /// Files a new resource, or a host's object, under the next key for `name`.
    pub(super) fn add_resource(
        &mut self,
        name: Name<'_>,
        mut desc: ResourceDesc,
        imported: Option<Object>,
    ) -> Result<Arc<Resource>, CallError> {
        // The key comes last, so that a refused call uses up no serial.
        self.make_room(name.name, desc.budgeted_bytes(), 0)?;
        desc.key = self.names.next_key(name)?;
        let desc = Arc::new(desc);
        let id = self.create(desc.clone(), imported);
        if id.is_history() {
            let side = desc.sibling(Listing::SecondSide);
            self.push(Command::Create(id.other_side(), side.into(), None));
        }
        self.quotas.add_resource(desc.budgeted_bytes());
        let has_name = name.finds(&desc.key);
        let resource = Resource::new(id, desc, has_name, &self.unreachable);
        if let Some(earlier) = self.names.insert(name, resource.clone()) {
            earlier.lose_name();
        }
        Ok(resource)
    }

    /// Frees a resource once the calls so far are done with it.
    pub(super) fn remove_resource(&mut self, resource: &Resource) {
        if resource.alive.swap(false, Ordering::Relaxed) {
            self.names.remove(&resource.desc.key);
            self.quotas.remove_resource(resource.desc.budgeted_bytes());
            for id in resource.ids() {
                self.destroy(id, resource.desc.bytes);
            }
        }
    }

    /// Frees what nothing can name. A buffer lets go of its counter, which may then be next.
    fn free_unreachable(&mut self) {
        loop {
            let Some(resource) = self.unreachable.lock().pop() else {
                return;
            };
            if resource.is_unreachable() {
                self.remove_resource(&resource);
            }
        }
    }

    /// Frees every resource that has no handle, whatever name or key could still find it.
    pub(super) fn free_unheld(&mut self) {
        loop {
            self.free_unreachable();
            let unheld = Vec::from_iter(self.names.live().filter(|it| !it.is_held()).cloned());
            if unheld.is_empty() {
                return;
            }
            unheld.iter().for_each(|it| self.remove_resource(it));
        }
    }

    /// Starts a program, which has nothing compiled yet.
    pub(super) fn add_program(
        &mut self,
        identity: &str,
        owner: &str,
        part: Part,
        author: Author,
    ) -> ProgramRecord {
        let desc = Arc::new(ProgramDesc {
            id: ProgramId(self.next_id()),
            identity: identity.into(),
            owner: owner.into(),
            timing_name: format!("compute.{identity}").into(),
            part,
            author,
        });
        self.push(Command::CreateProgram(desc.clone()));
        ProgramRecord::new(desc)
    }

    #[inline]
    pub(super) fn push(&mut self, command: Command) {
        if matches!(command, Command::Create(_, _, Some(_)) | Command::Encode(_)) {
            self.feedback
                .has_met_the_host
                .store(true, Ordering::Relaxed);
        }
        self.quotas.count_call(command.payload_bytes());
        self.batch.push(command);
    }

    #[inline]
    pub(super) fn push_launch(&mut self, mut launch: Launch) {
        if let Some(controls) = &mut self.controls {
            controls.apply(&self.programs[&launch.program], &mut launch.params.words);
        }
        for binding in &launch.bindings {
            if binding.resource.is_history() {
                self.bound_histories.push(binding.resource.whole());
            }
        }
        self.push(Command::Launch(launch));
    }

    /// Drops the authors' launches from the frame if there are more than `most`, and gives how many.
    pub(super) fn drop_launches_past(&mut self, most: usize) -> usize {
        let is_authored = |command: &Command| {
            let Command::Launch(launch) = command else {
                return false;
            };
            let program = self.programs.get(&launch.program);
            program.is_some_and(|it| it.desc.author == Author::Content)
        };
        let count = self.batch.iter().filter(|it| is_authored(it)).count();
        if count <= most {
            return 0;
        }
        for dropped in self.batch.extract_if(.., |it| is_authored(it)) {
            self.quotas.uncount_call(dropped.payload_bytes());
        }
        count
    }

    /// Queues leftover params. No limit refuses them, so a run of them must not make the queue
    /// grow.
    pub(super) fn push_or_replace_leftovers(
        &mut self,
        program: ProgramId,
        values: Vec<NamedValue>,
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
        self.quotas.check_readback(size)?;
        let undrained = self.quotas.undrained_bytes.clone();
        Ok(Readback::new(contents, size, undrained))
    }

    fn create(&mut self, desc: Arc<ResourceDesc>, imported: Option<Object>) -> ResourceId {
        let number = self.next_id();
        let id = if desc.kind == ResourceKind::History {
            ResourceId::history(number)
        } else {
            ResourceId(number)
        };
        self.create_as(id, desc, imported);
        id
    }

    pub(super) fn create_as(
        &mut self,
        id: ResourceId,
        desc: Arc<ResourceDesc>,
        imported: Option<Object>,
    ) {
        let listing = desc.listing;
        self.push(Command::Create(id, desc, imported.map(Box::new)));
        if let Listing::ConstantRow(word @ 1..) = listing {
            self.push(Command::Write {
                to: id.at(0),
                bytes: Payload::Owned(word.to_le_bytes().into()),
            });
        }
    }

    pub(super) fn destroy(&mut self, id: ResourceId, bytes: u64) {
        let is_short_lived = id.number() > self.last_flushed_id;
        self.push(Command::Destroy {
            id,
            short_lived_bytes: if is_short_lived { bytes } else { 0 },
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
        let form = Form::Buffer(ElementType::u32());
        let kind = ResourceKind::Buffer;
        let mut desc = ResourceDesc::new(kind, form, bytes, Usage::STORAGE, Listing::Pool);
        desc.key = format!("scratch of {serves}").into();
        self.create(desc.into(), None)
    }

    /// A scratch buffer that lives as long as `resource`. Every call for one resource asks for one size.
    pub(super) fn scratch_of(&mut self, resource: &Resource, bytes: u64) -> ResourceId {
        match self.scratch.get(&resource.id).copied() {
            Some((scratch, size)) if size >= bytes => return scratch,
            Some((scratch, size)) => self.destroy(scratch, size),
            None => {}
        }
        let scratch = self.create_scratch(&resource.desc.key, bytes);
        self.scratch.insert(resource.id, (scratch, bytes));
        scratch
    }

    /// Sends the frame's batch, or gives it back if the render side is gone. A batch may hold a
    /// host's closure, which may call as it is dropped, so drop it only once the lock is free.
    #[must_use]
    pub(super) fn flush(&mut self) -> Option<Batch> {
        self.last_flushed_id = self.last_id;
        self.free_unreachable();
        self.bound_histories.sort_unstable_by_key(|it| it.number());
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
