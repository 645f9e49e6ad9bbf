//! Checks a launch's arguments against its entry point. Nothing is made or queued here.

use std::borrow::Cow;
use std::sync::Arc;

use compute_gpu::{Bind, Buffer, CallError, Dispatch, ParamError, Value, Workgroups};
use compute_schema::text::truncate;
use compute_schema::{BindingKind, nearest};
use compute_wgsl::Ids;
use smallvec::SmallVec;

use super::entry::Entry;
use super::{Arg, ArgumentError, LaunchArgs, Supplier, Vertices, uniform};
use crate::AbiError;
use crate::interface::Role;
use crate::run::Planner;

/// A launch whose arguments have passed every check.
pub(super) struct Plan<'a> {
    pub(super) entry: &'a Entry,
    pub(super) args: &'a LaunchArgs,
    pub(super) scene: Option<&'a dyn Supplier>,
    /// The buffers, and the outputs among them.
    pub(super) planner: Planner<'a>,
    /// What the other bindings were given, by their places in `bindings:`.
    others: SmallVec<[(usize, Given<'a>); 4]>,
    pub(super) ids: Ids,
    pub(super) workgroups: Workgroups,
}

/// What an argument comes to, once any name has been looked up.
pub(super) enum Given<'a> {
    Buffer(Cow<'a, Buffer>),
    Resource(Cow<'a, Bind>),
    Mesh(Arc<dyn Vertices>),
    /// The contents of a uniform.
    Uniform(Vec<u8>),
}

impl<'a> Plan<'a> {
    #[inline]
    pub(super) fn new(
        entry: &'a Entry,
        args: &'a LaunchArgs,
        scene: Option<&'a dyn Supplier>,
    ) -> Self {
        Self {
            entry,
            args,
            scene,
            planner: Planner::new(&entry.interface, &args.keep),
            others: SmallVec::new(),
            ids: Ids::Extent,
            workgroups: Workgroups::Covering([0; 3]),
        }
    }

    /// Checks everything, and gives `call` the params.
    #[inline]
    pub(super) fn check(&mut self, call: &mut Dispatch) -> Result<(), AbiError> {
        let (entry, args) = (self.entry, self.args);
        let schema = &entry.interface.schema;
        let mut push_param = |index: usize, value: Value| {
            let param = &schema.params[index];
            param.fit(&value).map_err(CallError::Param)?;
            call.push_param(&param.name, value);
            Ok::<_, AbiError>(())
        };
        for (name, arg) in &args.named {
            let meaning = entry.meaning(name)?;
            match (meaning.binding, meaning.param) {
                _ if meaning.is_choice => {}
                (Some(index), None) => self.bind(index, arg)?,
                (Some(index), Some(_)) if is_for_binding(&schema.bindings[index].kind, arg) => {
                    self.bind(index, arg)?
                }
                (_, Some(index)) => {
                    let takes = || schema.params[index].ty().takes();
                    push_param(
                        index,
                        arg.value()
                            .filter(|it| *it != Value::OtherText)
                            .ok_or_else(|| arg.misfit(name, takes()))?,
                    )?;
                }
                (None, None) => {}
            }
        }
        for (name, value) in &args.params {
            let unknown = || CallError::Param(ParamError::unknown(schema, name));
            push_param(schema.param_index(name).ok_or_else(unknown)?, *value)?;
        }
        self.check_outputs()?;
        self.check_missing()?;
        self.find_extent()?;
        for (index, facts) in entry.bindings.iter().enumerate() {
            if facts.usage.written || entry.interface.roles[index] != Role::Input {
                self.planner
                    .check_distinct(index, |other| entry.bindings[other].slot.is_some())?;
            }
        }
        self.planner
            .find_size_params(&entry.interface.owner, |name| args.number_for(name))?;
        self.planner.size_outputs()
    }

    /// What a binding was given, unless that is a buffer.
    #[inline]
    pub(super) fn given(&self, index: usize) -> Option<&Given<'a>> {
        let found = self.others.iter().find(|(at, _)| *at == index);
        found.map(|(_, given)| given)
    }

    /// The resource that an argument is or names, for a binding of this `kind`.
    #[inline]
    pub(super) fn look_up(
        &self,
        arg: &'a Arg,
        kind: Option<&BindingKind>,
    ) -> Result<Option<Given<'a>>, AbiError> {
        let owner = &self.entry.interface.owner;
        let name = match arg {
            Arg::Text(name) => Some(name.as_str()),
            Arg::Resource(bind) => bind.name(),
            _ => None,
        };
        if let Some((name, scene)) = name.zip(self.scene)
            && let Some(mesh) = scene.look_up(name)?
        {
            return Ok(Some(Given::Mesh(mesh)));
        }
        let bind = match arg {
            Arg::Buffer(buffer) => return Ok(Some(Given::Buffer(Cow::Borrowed(buffer)))),
            Arg::Mesh(mesh) => return Ok(Some(Given::Mesh(mesh.clone()))),
            Arg::Resource(bind) if name.is_none() => Cow::Borrowed(bind),
            Arg::Resource(bind) => Cow::Owned(owner.resolve(bind, kind)?),
            Arg::Text(name) => Cow::Owned(owner.resolve(&name.as_str().into(), kind)?),
            _ => return Ok(None),
        };
        Ok(Some(match bind.buffer() {
            Some(buffer) => Given::Buffer(Cow::Owned(buffer)),
            None => Given::Resource(bind),
        }))
    }

    #[inline]
    fn bind(&mut self, index: usize, arg: &'a Arg) -> Result<(), AbiError> {
        use BindingKind as Kind;
        let entry = self.entry;
        let (binding, facts) = (
            &entry.interface.schema.bindings[index],
            &entry.bindings[index],
        );
        let takes_buffer = matches!(
            binding.kind,
            Kind::Buffer(_) | Kind::Columns(_) | Kind::Uniform(_)
        );
        if let (Arg::Buffer(buffer), true) = (arg, takes_buffer) {
            return self.bind_buffer(index, Cow::Borrowed(buffer));
        }
        let slot = facts.slot.map(|place| &entry.signature.slots[place]);
        let takes_mesh = matches!(binding.kind, Kind::Vertices(_));
        let misfit = || arg.misfit(&binding.name, takes(&binding.kind)).into();
        let given = match self.look_up(arg, Some(&binding.kind))? {
            _ if matches!(binding.kind, Kind::AccelerationStructure) => return Err(misfit()),
            Some(Given::Buffer(buffer)) if takes_buffer => return self.bind_buffer(index, buffer),
            Some(Given::Resource(bind)) if !takes_buffer && !takes_mesh => {
                slot.map_or(Ok(()), |(slot, _)| bind.check_fit(slot))?;
                Given::Resource(bind)
            }
            Some(Given::Mesh(mesh)) if takes_mesh => mesh.count().map(|_| Given::Mesh(mesh))?,
            None if matches!(binding.kind, Kind::Uniform(_)) => match slot {
                Some(_) => Given::Uniform(uniform::encode(
                    entry.interface.element(index)?,
                    &binding.name,
                    arg,
                )?),
                None => return Ok(()),
            },
            _ => return Err(misfit()),
        };
        self.others.push((index, given));
        Ok(())
    }

    #[inline(always)]
    fn bind_buffer(&mut self, index: usize, mut buffer: Cow<'a, Buffer>) -> Result<(), AbiError> {
        let (interface, facts) = (&self.entry.interface, &self.entry.bindings[index]);
        if let Some((slot, layout)) = facts.slot.map(|place| &self.entry.signature.slots[place]) {
            if buffer.is_empty() {
                buffer.check_alive()?;
            } else {
                buffer.check_fit(slot, layout.as_ref(), facts.usage)?;
            }
            // Sizes and counts are in the binding's elements.
            if facts.is_measured
                && layout
                    .as_ref()
                    .is_some_and(|it| it.stride != buffer.element().stride())
            {
                buffer = Cow::Owned(buffer.view_as(interface.element(index)?.clone())?);
            }
        }
        if interface.roles[index] == Role::Input && (facts.slot.is_some() || facts.is_measured) {
            buffer.check_counted()?;
        }
        self.planner.bound[index] = Some(buffer);
        Ok(())
    }

    /// Leaves alone the count of a given output that the entry point only changes in place.
    #[inline]
    fn check_outputs(&mut self) -> Result<(), AbiError> {
        let (interface, planner) = (&self.entry.interface, &mut self.planner);
        for name in &self.args.keep {
            let index = self.entry.meaning(name)?.binding;
            let index = index.ok_or_else(|| self.entry.unknown(name))?;
            if !interface.schema.bindings[index].appends() || planner.bound[index].is_none() {
                let name = name.to_string();
                return Err(AbiError::NothingToKeep { name });
            }
        }
        for &index in &interface.output_order {
            let Some(output) = &interface.schema.bindings[index].output else {
                continue;
            };
            let is_missing =
                |&at: &usize| planner.bound[at].is_none() && interface.roles[at] == Role::Input;
            let missing = output.size.bindings().find(is_missing);
            match (&planner.bound[index], missing) {
                (None, Some(missing)) => {
                    let name = interface.names[missing].to_string();
                    let why = format!("its length sizes the output `{}`", interface.names[index]);
                    return Err(ArgumentError::Missing { name, why }.into());
                }
                (Some(_), _)
                    if interface.roles[index] == Role::Output
                        && (output.append || missing.is_some()) =>
                {
                    planner.outputs.to_mut().retain(|&other| other != index);
                }
                _ => {}
            }
        }
        Ok(())
    }

    #[inline]
    fn check_missing(&self) -> Result<(), ArgumentError> {
        let interface = &self.entry.interface;
        for (index, binding) in interface.schema.bindings.iter().enumerate() {
            if self.planner.bound[index].is_none()
                && self.entry.bindings[index].usage.used
                && interface.roles[index] == Role::Input
                && !matches!(
                    binding.kind,
                    BindingKind::Sampler | BindingKind::AccelerationStructure
                )
                && self.given(index).is_none()
            {
                return Err(ArgumentError::Missing {
                    name: binding.name.clone(),
                    why: format!("`{}` uses it", self.entry.shader.entry_point()),
                });
            }
        }
        Ok(())
    }
}

impl Entry {
    /// Refuses an argument that the shader has no name for.
    pub(super) fn check_names(&self, args: &LaunchArgs) -> Result<(), ArgumentError> {
        args.named
            .iter()
            .try_for_each(|(name, _)| self.meaning(name).map(drop))
    }

    #[cold]
    pub(super) fn unknown(&self, name: &str) -> ArgumentError {
        let schema = self.shader.schema();
        let names = (schema.bindings.iter().map(|it| &it.name))
            .chain(schema.params.iter().map(|it| &it.name))
            .chain(schema.specialize.iter().map(|it| &it.name))
            .chain(self.shader.overrides());
        let names = Vec::from_iter(names.map(String::as_str));
        let known = match nearest(name, names.iter().copied()) {
            Some(near) => format!("did you mean `{near}`?"),
            None if names.is_empty() => "it takes no arguments".into(),
            None => format!("it takes `{}`", truncate(&names.join("`, `"), 400)),
        };
        let name = truncate(name, 80);
        ArgumentError::Unknown { name, known }
    }
}

/// Whether an argument is for a binding, and not for the param of the same name.
fn is_for_binding(kind: &BindingKind, arg: &Arg) -> bool {
    matches!(kind, BindingKind::Uniform(_)) || arg.value().is_none_or(|it| it == Value::OtherText)
}

/// What a binding takes, for a message.
fn takes(kind: &BindingKind) -> &'static str {
    match kind {
        BindingKind::Buffer(_) => "a buffer",
        BindingKind::Columns(_) => "a table of columns",
        BindingKind::Uniform(_) => "a buffer or the uniform's contents",
        BindingKind::Sampler | BindingKind::ComparisonSampler => "a sampler",
        BindingKind::Vertices(_) => "a mesh",
        BindingKind::AccelerationStructure => "nothing, since it binds the scene by itself",
        _ => "a texture",
    }
}
