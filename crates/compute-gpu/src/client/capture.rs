//! Turns a dispatch call into a command. Names and params are settled here, so that
//! nothing done after the call can change it.

use std::sync::Arc;

use compute_observe::ResourceKind;
use compute_schema::{Binding, BindingKind, Schema};
use smallvec::SmallVec;

use super::bind::Source;
use super::names::Names;
use super::recorder::Recorder;
use super::resource::Resource;
use super::{Bind, CallError, Dispatch, Role, Shared, Workgroups};
use crate::command::{
    DispatchCommand, Fault, Grid, Irregular, Place, Problem, ProgramId, ResourceIds, SlotName,
    View, may_write,
};
use crate::spec::Form;
use crate::{DispatchFailure, ElementType};

/// A queued dispatch that holds more than this counts against the limit on kept bytes.
const ORDINARY_BYTES: usize = 512;

/// Status records keep the names of targets. No dispatch that could run has one so long.
const MAX_TARGET_BYTES: usize = 64 << 10;

pub(super) fn capture(
    call: &Dispatch,
    recorder: &mut Recorder,
    program: ProgramId,
    runtime: *const Shared,
) -> Result<DispatchCommand, CallError> {
    let calls = recorder.program(program);
    let schema = &calls.params.schema;
    let finder = Finder {
        names: &recorder.names,
        owner: &calls.owner,
        runtime,
    };
    let mut irregular: Option<Box<Irregular>> = None;
    let mut note = |position, (key, problem)| {
        irregular
            .get_or_insert_default()
            .fault
            .get_or_insert(Fault {
                position,
                key,
                problem,
            });
    };

    let mut resources = ResourceIds::new();
    let mut views = SmallVec::new();
    let mut refusal = None;
    for (given, bind) in call.binds.iter().enumerate() {
        let position = binding_at(call, given, schema);
        let handle = match finder.find(bind, expected_kind(schema, position))? {
            Ok(handle) => handle,
            Err(absent) => {
                note(Some(position), absent);
                continue;
            }
        };
        if bind.role.is_none() && call.placing.as_ref().is_some_and(|it| it.is_pass) {
            refusal = refusal.or_else(|| depth_as_colour(handle, schema.bindings.get(position)?));
        }
        let view = match &bind.source {
            Source::Handle(view) => (view.element.as_ref(), view.is_whole),
            Source::Named(_) => (None, false),
        };
        if view.0.is_some() || handle.count.applies() && !view.1 {
            match view_of(handle, view, resources.len()) {
                Ok(view) => views.push(view),
                Err(error) => note(Some(position), refused(call, handle, error)?),
            }
        }
        if handle.is_watched() && writes_plainly(call, given, schema) {
            handle.note_write();
        }
        let is_previous = handle.id.is_history()
            && match bind.role {
                Some(role) => role == Role::HistoryPrevious,
                None => finder.reads_what_another_writes(call, given, handle, schema),
            };
        resources.push(if is_previous {
            handle.id.other_side()
        } else {
            handle.id
        });
        if let Some(claimed) = bind
            .role
            .map(Role::kind)
            .filter(|&claimed| claimed != handle.spec.kind)
        {
            note(
                Some(position),
                (
                    handle.spec.key.clone(),
                    Problem::NotAsClaimed(claimed, handle.spec.describe()),
                ),
            );
        }
    }

    let grid = match &call.workgroups {
        &Workgroups::Run {
            n,
            outputs,
            continued,
            may_overflow,
        } => Grid::Run {
            n,
            outputs,
            continued,
            may_overflow,
        },
        Workgroups::Direct(counts) => Grid::Direct(*counts),
        Workgroups::Indirect { buffer, offset } => {
            let place = match finder.find(buffer, || Some(ResourceKind::Buffer))? {
                Ok(buffer) => match counts_place(buffer, *offset) {
                    Ok(place) => Ok(place),
                    Err(error) => Err(refused(call, buffer, error)?),
                },
                Err(absent) => Err(absent),
            };
            match place {
                Ok(place) => Grid::Indirect(place),
                Err(problem) => {
                    note(None, problem);
                    Grid::Direct([0; 3])
                }
            }
        }
    };

    let mut placing = call.placing.clone();
    if let (Some(placing), Some(refusal)) = (&mut placing, refusal) {
        Arc::make_mut(placing).refusal.get_or_insert(refusal);
    }
    if resources.len() < call.binds.len() || placing.as_ref().is_some_and(|it| it.refusal.is_some())
    {
        let given = placing.as_ref().and_then(|placing| placing.target.clone());
        irregular.get_or_insert_default().target =
            given.or_else(|| Some(finder.target_name(&call.binds, schema)));
        // It will not run, so it holds up only the resources that its failure must mark.
        resources = finder.meant_to_write(call, schema);
    } else if !views.is_empty() {
        irregular.get_or_insert_default().views = views;
    }
    if let Some(first) = call.first_bindings(schema) {
        // Only an edit can move a binding.
        placing = (calls.generation > 1).then(|| first.clone());
    }

    if placing.is_some() {
        irregular.get_or_insert_default().placing = placing;
    }

    let mut params = calls.params.words.clone();
    if let (Grid::Run { n, .. }, Some(last)) = (grid, schema.params.last())
        && last.name == compute_wgsl::RUN_COUNT_PARAM
    {
        params[schema.params.len() - 1] = n;
    }
    for (name, value) in &call.params {
        match super::params::place(schema, name, *value) {
            Some((index, bits)) => params[index] = bits,
            None => irregular
                .get_or_insert_default()
                .unplaced_params
                .push((name.clone(), *value)),
        }
    }

    let bytes = size_of_val(&*resources) + irregular.as_deref().map_or(0, Irregular::heap_bytes);
    if bytes > ORDINARY_BYTES {
        recorder.check_room()?;
        irregular.get_or_insert_default()._claim = Some(recorder.claims.claim(bytes));
    }

    let generation = calls.generation;
    recorder.bound_histories.extend(
        resources
            .iter()
            .filter(|id| id.is_history())
            .map(|side| side.whole()),
    );
    let overrides_params = !call.params.is_empty();
    Ok(DispatchCommand {
        program,
        generation,
        after: recorder.last_id,
        resources,
        grid,
        params,
        overrides_params,
        job: call.job,
        irregular,
    })
}

/// A job or a pass has no caller to raise to, so what would refuse its call fails its dispatch.
#[cold]
fn refused(
    call: &Dispatch,
    resource: &Resource,
    error: CallError,
) -> Result<(Arc<str>, Problem), CallError> {
    if call.job.is_none() {
        return Err(error);
    }
    let problem = Problem::Refused(error.to_string().into());
    Ok((resource.spec.key.clone(), problem))
}

/// The binding that the call's resource at `position` is for, or a place past them all.
#[inline]
fn binding_at(call: &Dispatch, position: usize, schema: &Schema) -> usize {
    call.placing.as_ref().map_or(position, |placing| {
        (placing.binding_at(position, schema)).unwrap_or(position.max(schema.bindings.len()))
    })
}

fn view_of(
    buffer: &Resource,
    (element, is_whole): (Option<&ElementType>, bool),
    position: usize,
) -> Result<View, CallError> {
    let counter = match (element, &buffer.spec.form) {
        (Some(element), _) | (None, Form::Buffer(element)) if !is_whole => {
            (buffer.count).for_stride(&buffer.spec.key, element.stride())?
        }
        _ => None,
    };
    counter.as_ref().map_or(Ok(()), |it| it.check_alive())?;
    Ok(View {
        position,
        element: element.cloned(),
        counter: counter.map(|it| it.id),
    })
}

/// Whether the resource at `position` may be written, other than as the vertices of a mesh.
#[cold]
fn writes_plainly(call: &Dispatch, position: usize, schema: &Schema) -> bool {
    let placing = call.placing.as_deref();
    !matches!(
        placing.and_then(|it| it.slot_at(position)),
        Some(SlotName::Supplied(_))
    ) && may_write(schema, placing, (position, call.binds.len()))
}

/// A pass takes depth through `texture_depth`. Only an entry that says it is a texture2d reads it as one.
#[cold]
fn depth_as_colour(handle: &Resource, binding: &Binding) -> Option<DispatchFailure> {
    match (&handle.spec.form, &binding.kind) {
        (Form::Imported(texture), BindingKind::Texture2d(class)) if texture.class() == "depth" => {
            Some(DispatchFailure::sample_class(
                &binding.name,
                class.tag(),
                &handle.spec,
            ))
        }
        _ => None,
    }
}

/// Which of the resources made under one name a bare name means, where the caller does not say.
fn expected_kind(schema: &Schema, position: usize) -> impl FnOnce() -> Option<ResourceKind> {
    move || match schema.bindings.get(position)?.kind {
        BindingKind::Sampler => Some(ResourceKind::Sampler),
        BindingKind::Texture3d | BindingKind::Storage3d(_) => Some(ResourceKind::Texture3d),
        BindingKind::Texture2d(_) => Some(ResourceKind::Texture2d),
        BindingKind::Storage2d(_) => Some(ResourceKind::Storage2d),
        _ => Some(ResourceKind::Buffer),
    }
}

fn counts_place(buffer: &Resource, element: u64) -> Result<Place, CallError> {
    let spec = &buffer.spec;
    // Anything but a buffer lacks the usage, which the render side reports.
    let Form::Buffer(elements) = &spec.form else {
        return Ok(Place {
            buffer: buffer.id,
            offset: 0,
        });
    };
    let offset = element.saturating_mul(elements.stride().into());
    if offset.saturating_add(12) > spec.bytes {
        return Err(CallError::CountsOutOfRange {
            key: spec.key.clone(),
            offset,
            bytes: spec.bytes,
        });
    }
    Ok(Place {
        buffer: buffer.id,
        offset,
    })
}

struct Finder<'a> {
    names: &'a Names,
    owner: &'a str,
    runtime: *const Shared,
}

/// A live resource, or the key that was meant and what became of it.
type Found<'a> = Result<&'a Arc<Resource>, (Arc<str>, Problem)>;

#[cold]
fn gone(key: Arc<str>, was_lost: bool) -> (Arc<str>, Problem) {
    (
        key,
        if was_lost {
            Problem::Lost
        } else {
            Problem::Destroyed
        },
    )
}

impl<'a> Finder<'a> {
    #[inline]
    fn find(
        &self,
        bind: &'a Bind,
        expected: impl FnOnce() -> Option<ResourceKind>,
    ) -> Result<Found<'a>, CallError> {
        Ok(match &bind.source {
            Source::Handle(handle) => {
                handle.check_runtime(self.runtime)?;
                if handle.is_alive() {
                    Ok(&handle.resource)
                } else {
                    Err(gone(handle.spec.key.clone(), handle.was_lost()))
                }
            }
            Source::Named(name) => {
                self.find_name(name, bind.role.map(Role::kind).or_else(expected))
            }
        })
    }

    fn find_name(&self, name: &str, kind: Option<ResourceKind>) -> Found<'a> {
        if let Some(handle) = self.names.by_key(name) {
            return Ok(handle);
        }
        match self.names.last_key(self.owner, name, kind) {
            Some(key) => self
                .names
                .by_key(key)
                .ok_or_else(|| gone(key.clone(), self.names.lost.contains(key))),
            None if self.names.was_given(name) => {
                Err(gone(name.into(), self.names.lost.contains(name)))
            }
            None => Err((name.into(), Problem::Unknown)),
        }
    }

    /// Whether the call only reads `resource` at `position`, and writes it through another binding.
    #[cold]
    fn reads_what_another_writes(
        &self,
        call: &'a Dispatch,
        position: usize,
        resource: &Resource,
        schema: &Schema,
    ) -> bool {
        !may_write(
            schema,
            call.placing.as_deref(),
            (position, call.binds.len()),
        ) && self.meant_to_write(call, schema).contains(&resource.id)
    }

    #[cold]
    fn meant_to_write(&self, call: &'a Dispatch, schema: &Schema) -> ResourceIds {
        let find = |(position, bind)| {
            let kind = expected_kind(schema, binding_at(call, position, schema));
            let found = self.find(bind, kind).ok()?.ok()?;
            let place = (position, call.binds.len());
            may_write(schema, call.placing.as_deref(), place).then_some(found.id)
        };
        call.binds.iter().enumerate().filter_map(find).collect()
    }

    fn target_name(&self, binds: &'a [Bind], schema: &Schema) -> Arc<str> {
        let key = |(position, bind)| match self.find(bind, expected_kind(schema, position)).ok()? {
            Ok(handle) => Some(handle.spec.key.clone()),
            Err((key, _)) => Some(key),
        };
        let mut bytes = 0;
        binds
            .iter()
            .enumerate()
            .filter_map(key)
            .take_while(|key| {
                let fits = bytes < MAX_TARGET_BYTES;
                bytes += key.len() + 1;
                fits
            })
            .collect::<Vec<_>>()
            .join(",")
            .into()
    }
}
