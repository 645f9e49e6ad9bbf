//! The programs of one shader: those of its named entry points and its variants, which follow the
//! params of the program that they were made from.

use std::sync::Arc;

use compute_schema::{ParamError, Schema, Value};
use compute_wgsl::{Diagnostics, Shader};

use super::error::CallError;
use super::queue::CallQueue;
use crate::command::{Author, Command, Part};
use crate::model::{Generation, ProgramId};

impl CallQueue {
    /// Starts another program of `parent`'s shader, with nothing compiled yet.
    pub(super) fn add_child(
        &mut self,
        parent: ProgramId,
        part: Part,
        is_reported: bool,
    ) -> ProgramId {
        let desc = self.program(parent).desc.clone();
        let mut child = self.add_program(&desc.identity, &desc.owner, part, desc.author);
        let id = child.desc.id;
        child.params = self.program(parent).params.inherited();
        child.family.parent = Some(parent);
        child.family.is_reported = is_reported;
        self.program_mut(parent).family.children.push(id);
        self.programs.insert(id, child);
        id
    }

    /// Frees a program that no later call can name.
    pub(super) fn remove_child(&mut self, id: ProgramId) {
        let parent = self.programs.remove(&id).and_then(|it| it.family.parent);
        if let Some(parent) = parent.and_then(|parent| self.programs.get_mut(&parent)) {
            parent.family.children.retain(|&child| child != id);
        }
        self.push(Command::Release(id));
        self.push(Command::Forget(id));
    }

    /// Asks for a compile. `schema` counts if there is no shader.
    pub(super) fn compile(
        &mut self,
        id: ProgramId,
        source: Result<Shader, Diagnostics>,
        schema: Option<Arc<Schema>>,
    ) {
        let parent = self.program(id).family.parent;
        let parent = parent.and_then(|parent| self.programs.get(&parent));
        let parent_generation = parent.map_or(0, |parent| parent.generation);
        if let Some(record) = self.programs.get_mut(&id) {
            record.family.parent_generation = parent_generation;
            let command = record.compile(source, schema, &self.quotas);
            self.push(command);
            self.send_leftovers(id);
        }
    }

    /// Sets a param of a program and of its children.
    pub(super) fn set_param(
        &mut self,
        id: ProgramId,
        name: &str,
        value: &Value,
    ) -> Result<(), ParamError> {
        self.program_mut(id).params.set(name, value)?;
        self.send_leftovers(id);
        for index in 0..self.program(id).family.children.len() {
            // A variant of an earlier text may have no such param.
            let _ = self.set_param(self.program(id).family.children[index], name, value);
        }
        Ok(())
    }

    /// Has every param of the authors' shaders follow its default again.
    pub(super) fn reset_params(&mut self) {
        let all = self.programs.values().map(|it| &it.desc);
        let authored = all.filter(|it| it.author == Author::Content);
        for id in Vec::from_iter(authored.map(|it| it.id)) {
            self.program_mut(id).params.reset();
            self.send_leftovers(id);
        }
    }

    fn send_leftovers(&mut self, id: ProgramId) {
        if let Some(leftovers) = self.program_mut(id).params.changed_leftovers() {
            self.push_or_replace_leftovers(id, leftovers);
        }
    }

    /// The program for dispatches of `id` that name an entry point. The first such dispatch after
    /// each of `id`'s compiles asks for this one's.
    #[cold]
    pub(super) fn entry_program(
        &mut self,
        id: ProgramId,
        entry: &Arc<str>,
    ) -> Result<ProgramId, CallError> {
        let record = self.program(id);
        let known = self
            .entries(id)
            .find(|(name, _)| *name == entry)
            .map(|(_, child)| child);
        let is_current =
            |child: &ProgramId| self.program(*child).family.parent_generation == record.generation;
        if let Some(child) = known.filter(is_current) {
            return Ok(child);
        }
        let source = match (&record.shader, &record.errors, known) {
            (Some(shader), _, None) => shader.with_entry(shader.find_entry(Some(entry))?),
            (Some(shader), _, Some(_)) => shader.with_entry(entry),
            (None, Some(errors), Some(_)) => Err(errors.clone()),
            // The dispatch fails on the program itself.
            (None, ..) => return Ok(id),
        };
        let schema = record.params.schema.clone();
        let child = known.unwrap_or_else(|| {
            self.remove_entries(id, |shader, name| shader.find_entry(Some(name)).is_ok());
            self.add_child(id, Part::Entry(entry.clone()), true)
        });
        self.compile(child, source, Some(schema));
        Ok(child)
    }

    /// Frees the programs of `id`'s entry points, except those that `keep` accepts for its shader.
    pub(super) fn remove_entries(&mut self, id: ProgramId, keep: impl Fn(&Shader, &str) -> bool) {
        let shader = self.program(id).shader.as_ref();
        let gone = self
            .entries(id)
            .filter(|(name, _)| !shader.is_some_and(|it| keep(it, name)));
        for child in Vec::from_iter(gone.map(|(_, child)| child)) {
            self.remove_child(child);
        }
    }

    fn entries(&self, id: ProgramId) -> impl Iterator<Item = (&Arc<str>, ProgramId)> {
        let children = self.program(id).family.children.iter();
        children.filter_map(|&child| match &self.program(child).desc.part {
            Part::Entry(name) => Some((name, child)),
            _ => None,
        })
    }

    /// The compiles that make up a program's state: its own latest, and those that its children
    /// have asked for since.
    pub(super) fn reported_compiles(&self, id: ProgramId) -> Vec<(ProgramId, Generation)> {
        let own = self.program(id);
        let children = own.family.children.iter().map(|&child| self.program(child));
        let reported = children
            .filter(|it| it.family.is_reported && it.family.parent_generation == own.generation);
        let present = std::iter::once(own)
            .chain(reported)
            .filter(|it| !it.is_absent());
        present.map(|it| (it.desc.id, it.generation)).collect()
    }
}
