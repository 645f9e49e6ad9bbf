//! Turns a call's arguments into a launch. Names and params are settled here, so that nothing done
//! after the call can change them.

use std::cell::OnceCell;
use std::sync::Arc;

use compute_observe::ResourceKind;
use compute_schema::{BindingKind, Dimension, SampleClass, Schema};

use super::bind::{Bind, BindSource, Role};
use super::dispatch::{Dispatch, Workgroups};
use super::error::CallError;
use super::names::Names;
use super::queue::CallQueue;
use super::resource::Resource;
use super::shared::Shared;
use crate::command::{Binding, Extent, Launch, Params, Refusal, SlotName, SlotNames, View};
use crate::model::{
    Absence, BindError, Form, INDIRECT_COUNTS, LaunchError, Place, ResourceId, TextureView,
};

/// A launch with more bytes of lists and names than this counts against the limit on queued bytes.
const ORDINARY_BYTES: usize = 512;

/// Status records keep the names of targets. No launch that could run has one so long.
const MAX_TARGET_BYTES: usize = 64 << 10;

/// One call on its way to being a launch.
struct Capture<'a> {
    call: &'a Dispatch,
    schema: &'a Schema,
    names: &'a Names,
    owner: &'a str,
    runtime: *const Shared,
    slot_names: OnceCell<SlotNames<'a>>,
    /// Whether the launch must fail whatever its resources.
    is_refused: bool,
    /// The first reason why the launch must fail.
    error: Option<LaunchError>,
}

/// A live resource, or else the key that was meant and what became of its resource.
type Lookup<'a> = Result<&'a Resource, (Arc<str>, Absence)>;

/// Fills a new `launch` in place, which spares each call several copies of the record.
#[inline]
pub(super) fn capture_launch(
    launch: &mut Launch,
    call: &Dispatch,
    queue: &CallQueue,
    runtime: *const Shared,
) -> Result<(), CallError> {
    let record = queue.program(launch.program);
    let refusal = call
        .refusal
        .clone()
        .or_else(|| record.refusal_of(&call.options));
    let schema = &record.params.schema;
    if let Some(job) = &call.options.job {
        job.note_schema(schema);
    }
    let mut capture = Capture {
        call,
        schema,
        names: &queue.names,
        owner: &record.desc.owner,
        runtime,
        slot_names: OnceCell::new(),
        is_refused: refusal.is_some(),
        error: refusal.map(LaunchError::Refused),
    };
    launch.generation = record.generation;
    launch.options.clone_from(&call.options);
    for position in 0..call.binds.len() {
        if let Some(binding) = capture.binding(position)? {
            launch.bindings.push(binding);
        }
    }
    launch.extent = capture.extent()?;
    launch.params.words.extend_from_slice(&record.params.words);
    capture.set_params(&mut launch.params, launch.extent);
    if capture.error.is_some() {
        capture.refuse(launch);
    }
    let params_bytes = launch.params.bytes();
    if launch.is_open()
        || launch.bindings.spilled()
        || launch.names_slots()
        || params_bytes > ORDINARY_BYTES
    {
        let bytes = call.argument_bytes()
            + params_bytes
            + launch.incomplete_target().map_or(0, |it| it.len());
        if bytes > ORDINARY_BYTES {
            launch.payload_bytes = bytes.try_into().unwrap_or(u32::MAX);
        }
    }
    Ok(())
}

impl<'a> Capture<'a> {
    /// The binding for the call's entry at `position`, unless there is nothing to bind.
    #[inline]
    fn binding(&mut self, position: usize) -> Result<Option<Binding>, CallError> {
        let bind = &self.call.binds[position];
        let resource = match self.find(position)? {
            Ok(resource) => resource,
            Err(absent) => {
                self.note_absence(Some(position), absent);
                return Ok(None);
            }
        };
        if self.call.options.binds_by_name
            && bind.role.is_none()
            && let Some(error) = self.depth_as_colour(position, resource)
        {
            self.error.get_or_insert(error.into());
            return Ok(None);
        }
        let view = match view_of(bind, resource) {
            Ok(view) => view,
            Err(error) => self.raise(error).map(|()| bind.view.clone())?,
        };
        if let Some(role) = bind.role.filter(|role| !role.suits(&resource.desc)) {
            self.note_wrong_role(position, role, resource);
        }
        // Whoever supplies a resource knows of the launch already.
        let is_supplied = || matches!(bind.slot(), Some(SlotName::Supplied(_)));
        if resource.is_watched() && !is_supplied() && self.may_write(position) {
            resource.note_write();
        }
        let mut id = resource.id;
        if id.is_history() && self.means_previous_side(position, id) {
            id = id.other_side();
        }
        Ok(Some(Binding { resource: id, view }))
    }

    #[inline]
    fn extent(&mut self) -> Result<Extent, CallError> {
        let (buffer, offset) = match &self.call.workgroups {
            Workgroups::Direct(counts) => return Ok(Extent::Workgroups(*counts)),
            Workgroups::Covering(ids) => return Ok(Extent::Ids(*ids)),
            Workgroups::Indirect { buffer, offset } => (buffer, *offset),
        };
        match self.look_up(buffer, || Some(ResourceKind::Buffer))? {
            Ok(buffer) => match counts_place(buffer, offset) {
                Ok(place) => return Ok(Extent::Indirect(place)),
                Err(error) => self.raise(error)?,
            },
            Err(absent) => self.note_absence(None, absent),
        }
        Ok(Extent::Workgroups([0; 3]))
    }

    #[inline]
    fn set_params(&self, params: &mut Params, extent: Extent) {
        params.are_standing = self.call.params.is_empty();
        if let Extent::Ids(ids) = extent {
            // A variant's uniform serves its launches alone, and they mostly repeat their values.
            params.are_standing = true;
            let hidden = &self.schema.params[self.schema.declared_params().len()..];
            for (param, size) in hidden.iter().zip(ids) {
                params.words[param.words().start] = size;
            }
        }
        let given = &self.call.params;
        given.place(self.schema, &mut params.words, &mut params.unplaced);
    }

    /// Has the launch fail. One that lacks a resource blocks only what its failure must mark.
    #[cold]
    fn refuse(&mut self, launch: &mut Launch) {
        let mut target = None;
        if self.is_refused || launch.bindings.len() < self.call.binds.len() {
            target = Some(launch.options.target.clone().unwrap_or_else(|| self.keys()));
            launch.bindings = self.written().collect();
        }
        launch.refusal = self
            .error
            .take()
            .map(|error| Box::new(Refusal { error, target }));
    }

    /// A job has no caller to raise to, so what would refuse its call fails its launch.
    #[cold]
    fn raise(&mut self, error: CallError) -> Result<(), CallError> {
        if self.call.options.job.is_none() {
            return Err(error);
        }
        let error = LaunchError::Refused(error.to_string().into());
        self.error.get_or_insert(error);
        Ok(())
    }

    /// Has the launch fail for want of a resource. `position` is `None` for the indirect counts.
    #[cold]
    fn note_absence(&mut self, position: Option<usize>, (key, why): (Arc<str>, Absence)) {
        if self.error.is_none() {
            let declared = position.and_then(|position| self.declared(position));
            self.error = Some(LaunchError::Absent {
                place: position.map_or(INDIRECT_COUNTS.into(), |at| self.describe(at)),
                key,
                why,
                kind: declared.map(|binding| binding.kind.clone()),
            });
        }
    }

    #[cold]
    fn note_wrong_role(&mut self, position: usize, role: Role, resource: &Resource) {
        let mut place = self.describe(position);
        if let Some(binding) = self.declared(position) {
            place += &format!(" ({})", binding.kind.tag());
        }
        self.error.get_or_insert(LaunchError::WrongRole {
            place,
            key: resource.desc.key.clone(),
            role: role.kind().as_str(),
            actual: resource.desc.describe(),
        });
    }

    /// By name, depth goes through `texture_depth`. Only an entry with a role reads it as a texture2d.
    fn depth_as_colour(&self, position: usize, resource: &Resource) -> Option<BindError> {
        let texture = match &resource.desc.form {
            Form::Texture(texture) if texture.format.has_depth_aspect() => texture,
            _ => return None,
        };
        let binding = self.declared(position)?;
        let wanted = match binding.kind {
            BindingKind::Texture(wanted) if wanted.class != SampleClass::Depth => wanted,
            _ => return None,
        };
        Some(BindError::sample_class(
            &binding.name,
            wanted,
            &resource.desc.key,
            texture,
        ))
    }

    /// A pair with no role is its previous side where the call reads texels that it also writes.
    #[cold]
    fn means_previous_side(&self, position: usize, pair: ResourceId) -> bool {
        let binds = &self.call.binds;
        let view = |at: usize| match self.declared(at).map(|it| &it.kind) {
            Some(BindingKind::StorageTexture(_)) => binds[at].texture_view().for_storage(),
            _ => binds[at].texture_view(),
        };
        let writes_it = |other: usize| {
            matches!(self.find(other), Ok(Ok(resource)) if resource.id == pair)
                && self.may_write(other)
                && !view(other).is_apart_from(view(position))
        };
        match binds[position].role {
            Some(role) => role == Role::HistoryPrevious,
            None => !self.may_write(position) && (0..binds.len()).any(writes_it),
        }
    }

    /// The live resources that the call may mean to write.
    fn written(&self) -> impl Iterator<Item = Binding> {
        (0..self.call.binds.len()).filter_map(|position| {
            let resource = self.find(position).ok()?.ok()?;
            self.may_write(position).then(|| Binding {
                resource: resource.id,
                view: self.call.binds[position].view.clone(),
            })
        })
    }

    /// The keys that the call's entries have or were meant to have, joined by commas.
    fn keys(&self) -> Arc<str> {
        let keys = (0..self.call.binds.len()).filter_map(|position| {
            let found = self.find(position).ok()?;
            Some(found.map_or_else(|(key, _)| key, |it| it.desc.key.clone()))
        });
        let mut bytes = 0;
        let keys = keys.take_while(|key| {
            let fits = bytes < MAX_TARGET_BYTES;
            bytes += key.len() + 1;
            fits
        });
        Vec::from_iter(keys).join(",").into()
    }

    #[inline]
    fn find(&self, position: usize) -> Result<Lookup<'a>, CallError> {
        // Of the resources made under one bare name, the binding's kind says which is meant.
        let declared = || Some(resource_kind(&self.declared(position)?.kind));
        self.look_up(&self.call.binds[position], declared)
    }

    #[inline]
    fn look_up(
        &self,
        bind: &'a Bind,
        expected: impl FnOnce() -> Option<ResourceKind>,
    ) -> Result<Lookup<'a>, CallError> {
        Ok(match &bind.source {
            BindSource::Handle(handle) => {
                handle.check_runtime(self.runtime)?;
                match handle.absence() {
                    None => Ok(handle),
                    Some(why) => Err((handle.desc.key.clone(), why)),
                }
            }
            BindSource::Named(name) => {
                let kind = bind.role.map(Role::kind).or_else(expected);
                self.names.find(self.owner, name, kind).map(Arc::as_ref)
            }
        })
    }

    fn slot_names(&self) -> &SlotNames<'a> {
        let slots = self.call.binds.iter().map(Bind::slot);
        let has_extent = matches!(self.call.workgroups, Workgroups::Covering(_));
        self.slot_names
            .get_or_init(|| SlotNames::new(slots, &self.call.options, has_extent))
    }

    fn may_write(&self, position: usize) -> bool {
        let view = self.call.binds[position].view.as_ref();
        view.is_some_and(|view| view.output.is_some())
            || self.slot_names().may_write(self.schema, position)
    }

    /// The binding of `bindings.yaml` that the entry at `position` is for.
    fn declared(&self, position: usize) -> Option<&'a compute_schema::Binding> {
        let index = self.slot_names().declared_index(self.schema, position)?;
        self.schema.bindings.get(index)
    }

    fn describe(&self, position: usize) -> String {
        match self.declared(position) {
            Some(binding) => format!("slot `{}`", binding.name),
            None => format!("entry {}", position + 1),
        }
    }
}

/// The kind of resource that a bare name means in a binding of this kind.
pub(super) fn resource_kind(binding: &BindingKind) -> ResourceKind {
    match binding {
        BindingKind::Sampler | BindingKind::ComparisonSampler => ResourceKind::Sampler,
        BindingKind::Texture(it) if it.dimension == Dimension::D3 => ResourceKind::Texture3d,
        BindingKind::StorageTexture(it) if it.dimension == Dimension::D3 => ResourceKind::Texture3d,
        BindingKind::Texture(_) => ResourceKind::Texture2d,
        BindingKind::StorageTexture(_) => ResourceKind::Storage2d,
        _ => ResourceKind::Buffer,
    }
}

#[inline]
fn view_of(bind: &Bind, resource: &Resource) -> Result<Option<Arc<View>>, CallError> {
    let (element, is_whole) = match &bind.source {
        BindSource::Handle(handle) => (handle.element.as_ref(), handle.is_whole),
        BindSource::Named(_) => (None, false),
    };
    let counter = match &resource.desc.form {
        Form::Buffer(own) if !is_whole && resource.is_counted() => {
            resource.counter_for(element.unwrap_or(own).stride())?
        }
        _ => None,
    };
    let mut view = bind.view.clone();
    let texture = bind.texture_view();
    if element.is_some() || counter.is_some() || texture != TextureView::WHOLE {
        let view = View::edit(&mut view);
        view.texture = texture;
        view.element = element.cloned();
        view.counter = counter;
    }
    Ok(view)
}

/// Where the three indirect counts start, given as an element of `buffer`.
fn counts_place(buffer: &Resource, element: u64) -> Result<Place, CallError> {
    let desc = &buffer.desc;
    let mut offset = 0;
    // Anything but a buffer lacks the usage, which the render side reports.
    if let Form::Buffer(elements) = &desc.form {
        offset = element.saturating_mul(elements.stride().into());
        if offset.saturating_add(12) > desc.bytes {
            let (key, bytes) = (desc.key.clone(), desc.bytes);
            return Err(CallError::CountsOutOfRange { key, offset, bytes });
        }
    }
    Ok(buffer.id.at(offset))
}
