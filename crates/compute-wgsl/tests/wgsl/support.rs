//! Files in memory, shorthands for small shaders, and naga's back ends.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use compute_wgsl::naga::back::{hlsl, msl, spv};
use compute_wgsl::naga::valid::{Capabilities, ValidationFlags, Validator};
use compute_wgsl::{
    Body, COMPILE_STACK_BYTES, Compiled, Diagnostic, Diagnostics, IncludeError, IncludeResolver,
    Limits, Profile, Shader, SourceFile, parse_schema,
};

/// The schema of most tests: one writable array of `f32`.
pub(crate) const DATA: &str = "bindings: [{ name: data }]";

/// A shader's folder, by path within it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Folder(pub(crate) BTreeMap<String, String>);

impl Folder {
    pub(crate) fn new(wgsl: &str) -> Self {
        Self::default()
            .with("bindings.yaml", DATA)
            .with("shader.wgsl", wgsl)
    }

    pub(crate) fn with(mut self, path: &str, text: &str) -> Self {
        self.0.insert(path.into(), text.into());
        self
    }

    fn read(&mut self, root: &Path, prefix: &str) {
        for entry in std::fs::read_dir(root).unwrap().map(Result::unwrap) {
            let path = format!("{prefix}{}", entry.file_name().display());
            if entry.path().is_dir() {
                self.read(&entry.path(), &format!("{path}/"));
            } else {
                self.0
                    .insert(path, std::fs::read_to_string(entry.path()).unwrap());
            }
        }
    }

    pub(crate) fn file(&self, path: &str) -> SourceFile {
        SourceFile::new(path, &self.0[path])
    }

    pub(crate) fn shader(&self, limits: &Limits) -> Result<Shader, Diagnostics> {
        let schema_file = self.file("bindings.yaml");
        let schema = parse_schema(&schema_file, &Default::default())?;
        let body = Body::expand(self.file("shader.wgsl"), self, limits)?;
        Ok(Shader::new(Arc::new(schema), schema_file, body))
    }

    /// Its `shader.wgsl` as complete WGSL.
    pub(crate) fn complete(&self, entry_point: Option<&str>) -> Result<Shader, Diagnostics> {
        Shader::from_complete(
            self.file("shader.wgsl"),
            entry_point,
            self,
            &Limits::default(),
        )
    }

    pub(crate) fn compile(&self) -> Result<Compiled, Diagnostics> {
        self.shader(&Limits::default())?
            .compile(&Profile::portable())
    }
}

impl IncludeResolver for Folder {
    fn resolve(&self, including: &str, path: &str) -> Result<SourceFile, IncludeError> {
        if path.starts_with("..") {
            return Err(IncludeError::OutsideRoots);
        }
        let beside = including
            .rsplit_once('/')
            .map(|(folder, _)| format!("{folder}/{path}"));
        let found = beside
            .into_iter()
            .chain([path.to_owned()])
            .find(|path| self.0.contains_key(path));
        found
            .map(|path| self.file(&path))
            .ok_or(IncludeError::NotFound)
    }
}

pub(crate) fn repository() -> PathBuf {
    let here = std::env::current_dir().unwrap();
    let root = here
        .ancestors()
        .find(|folder| folder.join("fixtures").is_dir());
    root.expect("tests run inside the repository").to_owned()
}

/// The shaders in `fixtures/shaders/<group>`, by name.
pub(crate) fn fixtures(group: &str) -> BTreeMap<String, Folder> {
    let entries = std::fs::read_dir(repository().join("fixtures/shaders").join(group)).unwrap();
    let found: BTreeMap<_, _> = entries
        .map(|entry| {
            let (path, mut folder) = (entry.unwrap().path(), Folder::default());
            folder.read(&path, "");
            (path.file_stem().unwrap().display().to_string(), folder)
        })
        .collect();
    assert!(!found.is_empty());
    found
}

/// The files in `fixtures/<folder>`, each as a `shader.wgsl`, by name.
pub(crate) fn complete_fixtures(folder: &str) -> BTreeMap<String, Folder> {
    let entries = std::fs::read_dir(repository().join("fixtures").join(folder)).unwrap();
    let found: BTreeMap<_, _> = entries
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_file())
        .map(|path| {
            let folder = Folder::new(&std::fs::read_to_string(&path).unwrap());
            (path.file_stem().unwrap().display().to_string(), folder)
        })
        .collect();
    assert!(!found.is_empty());
    found
}

/// A shader with `top` on line 1 and `body` from line 3, inside `main`.
pub(crate) fn program(top: &str, body: &str) -> String {
    format!("{top}\n@compute @workgroup_size(1) fn main() {{\n{body}\n}}\n")
}

pub(crate) fn compile(yaml: &str, wgsl: &str) -> Result<Compiled, Diagnostics> {
    Shader::from_text(yaml, wgsl)?.compile(&Profile::portable())
}

#[track_caller]
pub(crate) fn only_error<T>(result: Result<T, Diagnostics>) -> Diagnostic {
    let Err(errors) = result else {
        panic!("expected an error")
    };
    assert_eq!(errors.len(), 1, "{errors}");
    errors.first().clone()
}

#[track_caller]
pub(crate) fn assert_error<T>(
    result: Result<T, Diagnostics>,
    file: &str,
    line: u32,
    parts: &[&str],
) {
    let error = only_error(result);
    assert_eq!((&*error.file, error.line), (file, line), "{error}");
    for part in parts {
        assert!(error.message.contains(part), "no {part:?} in {error}");
    }
}

/// Does what wgpu does with a module, for each of its back ends, on the stack we advise.
pub(crate) fn translate(compiled: &Compiled) {
    translate_module(&compiled.module);
}

pub(crate) fn translate_module(module: &compute_wgsl::naga::Module) {
    let run = || {
        let module = &module.clone();
        let info = Validator::new(ValidationFlags::all(), Capabilities::all())
            .validate(module)
            .unwrap();
        let (module, info) = &compute_wgsl::naga::back::pipeline_constants::process_overrides(
            module,
            &info,
            None,
            &Default::default(),
        )
        .unwrap();
        spv::write_vec(module, info, &Default::default(), None).unwrap();
        let metal = msl::Options {
            lang_version: (3, 0),
            ..Default::default()
        };
        msl::write_string(module, info, &metal, &Default::default()).unwrap();
        let (options, pipeline) = Default::default();
        hlsl::Writer::new(&mut String::new(), &options, &pipeline)
            .write(module, info, None)
            .unwrap();
    };
    std::thread::scope(|scope| {
        std::thread::Builder::new()
            .stack_size(COMPILE_STACK_BYTES)
            .spawn_scoped(scope, run)
            .unwrap();
    });
}
