//! The WGSL that `#include <name>` gives.
//!
//! A module is linked rather than pasted: a shader gets only the functions that it reaches, after
//! its source parameters are in place. They count as generated code, written because of the
//! `#include` line, so every message about them points at that line.

mod modules;

use std::collections::{HashMap, HashSet};

use compute_schema::{Position, Schema, SpecializerKind, nearest};

pub(crate) use modules::Module;

use crate::syntax::Syntax;
use crate::text::{Diagnostic, MappedText, Origin, SourceFile, quote};
use modules::Function;

/// The modules that a shader includes, each once.
#[derive(Debug, Default)]
pub(crate) struct Imports(Vec<Import>);

/// A module, and the first `#include` that brought it in.
#[derive(Debug)]
struct Import {
    module: &'static Module,
    file: SourceFile,
    position: Position,
}

/// The library has no module of the name that was asked for.
#[derive(Debug, thiserror::Error)]
#[error("the library has no such module{}", .nearest.map(|it| format!("; did you mean <{it}>?")).unwrap_or_default())]
pub(super) struct UnknownModule {
    nearest: Option<&'static str>,
}

impl UnknownModule {
    /// What can be included instead.
    pub(super) fn note() -> String {
        let names = Vec::from_iter(Module::all().iter().map(|it| format!("<{}>", it.name)));
        let names = names.join(", ");
        format!("it has {names}; a file of your own goes in double quotes")
    }
}

impl Imports {
    /// Includes the module `name`, which is written at this byte of `file`.
    pub(super) fn add(
        &mut self,
        name: &str,
        file: &SourceFile,
        offset: usize,
    ) -> Result<(), UnknownModule> {
        let all = Module::all();
        let Some(named) = all.iter().find(|module| module.name == name) else {
            let nearest = nearest(name, all.iter().map(|module| module.name));
            return Err(UnknownModule { nearest });
        };
        for module in named.with_includes() {
            if !self.has(module) {
                self.0.push(Import {
                    module,
                    file: file.clone(),
                    position: file.position(offset),
                });
            }
        }
        Ok(())
    }

    pub(crate) fn has(&self, module: &Module) -> bool {
        self.0.iter().any(|it| it.module.name == module.name)
    }

    /// `code` after the functions that it reaches, or `None` if no module is included.
    pub(super) fn link(
        &self,
        code: &MappedText,
        schema: &Schema,
        schema_file: &SourceFile,
    ) -> Result<Option<MappedText>, Diagnostic> {
        if self.0.is_empty() {
            return Ok(None);
        }
        let syntax = Syntax::new(code);
        let in_schema = declared_by(schema);
        let error_if_declared = |name: &str, message: &dyn Fn() -> String| {
            if syntax.declaration(name).is_some() {
                return Some(syntax.error_at_name(name, message()));
            }
            let position = *in_schema.get(name)?;
            Some(Diagnostic::new(schema_file, position, message()))
        };

        let reached = self.reached_from(syntax.undeclared());
        let mut linked = MappedText::new(code.main());
        for (import, function) in self.functions() {
            let (name, module) = (function.name, import.module.name);
            let clash = || format!("{} is already a function of <{module}>", quote(name));
            if let Some(error) = error_if_declared(name, &clash) {
                return Err(error.with_note(import.advice()));
            }
            if !reached.contains(name) {
                continue;
            }
            // A clash with a function that comes later is reported in its own turn.
            for &word in function.uses.iter().filter(|it| self.find(it).is_none()) {
                let hides = || {
                    format!("this declaration hides WGSL's own `{word}`, which <{module}> needs")
                };
                if let Some(error) = error_if_declared(word, &hides) {
                    return Err(error.with_note(import.advice()));
                }
            }
            let text = format!("\n{}\n", function.text);
            linked.push(&text, &import.file, Origin::Generated(import.position));
        }
        linked.append(code);
        Ok(Some(linked))
    }

    fn functions(&self) -> impl Iterator<Item = (&Import, &'static Function)> {
        self.0.iter().flat_map(|import| {
            let functions = import.module.functions.iter();
            functions.map(move |function| (import, function))
        })
    }

    fn find(&self, name: &str) -> Option<&'static Function> {
        let mut functions = self.functions().map(|(_, function)| function);
        functions.find(|function| function.name == name)
    }

    /// The names of the functions among `words`, and of all that those call.
    fn reached_from(&self, words: HashSet<&str>) -> HashSet<&'static str> {
        let mut pending = Vec::from_iter(words.into_iter().filter_map(|word| self.find(word)));
        let mut reached = HashSet::new();
        while let Some(function) = pending.pop() {
            if reached.insert(function.name) {
                pending.extend(function.uses.iter().filter_map(|word| self.find(word)));
            }
        }
        reached
    }
}

impl Import {
    /// The note on an error about one of the author's names.
    fn advice(&self) -> String {
        let (name, path, position) = (self.module.name, &self.file.path, self.position);
        format!("<{name}> comes from the `#include` at {path}:{position}; choose another name")
    }
}

/// The module-scope names that `bindings.yaml` brings about, each with its place there.
fn declared_by(schema: &Schema) -> HashMap<String, Position> {
    let mut names = HashMap::new();
    for binding in &schema.bindings {
        let own = binding.accessor_names().into_iter();
        names.extend(own.map(|name| (name, binding.position)));
        names.insert(binding.name.clone(), binding.position);
    }
    for parameter in &schema.specialize {
        if !matches!(parameter.kind, SpecializerKind::Source { .. }) {
            let constants = parameter.constant_names().into_iter();
            names.extend(constants.map(|name| (name, parameter.position)));
            names.insert(parameter.name.clone(), parameter.position);
        }
    }
    names
}
