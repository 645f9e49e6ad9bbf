//! Reads a shader's files into a schema and a shader that is ready to compile.

use std::sync::Arc;

use compute_schema::Schema;
use compute_schema::text::truncate;
use compute_wgsl::{Body, Diagnostic, Diagnostics, Shader, SourceFile, domain_of, parse_schema};

use crate::paths::{BINDINGS, BODY, Kind};
use crate::shader::folder::ShaderFolder;
use crate::shader::inputs::{IncludeReader, Inputs};
use crate::store::read::{about_file, read_required};
use crate::{AssetStore, ChangeSet, Limits};

/// A shader's files, read and parsed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LoadedShader {
    /// `bindings.yaml`, whatever the state of the body. For complete WGSL, what it declares.
    pub schema: Result<Arc<Schema>, Diagnostics>,
    /// The whole shader, or the errors of both files.
    pub shader: Result<Shader, Diagnostics>,
    inputs: Inputs,
    /// The last `bindings.yaml` that parsed, and its text.
    parsed: Option<(Arc<str>, Arc<Schema>)>,
}

impl LoadedShader {
    /// A shader whose files are not at `path`, with `reason` as its error. It keeps the
    /// [`last_schema`](Self::last_schema) of `earlier`.
    pub fn missing(path: &str, reason: &str, earlier: Option<&Self>) -> Self {
        let errors = Diagnostics::from(about_file(path, reason));
        Self {
            schema: Err(errors.clone()),
            shader: Err(errors),
            inputs: Inputs::default(),
            parsed: earlier.and_then(|earlier| earlier.parsed.clone()),
        }
    }

    /// Whether both were made from the same files with the same text, to the same end.
    pub fn has_same_text(&self, other: &Self) -> bool {
        let same_end = match (&self.shader, &other.shader) {
            (Ok(a), Ok(b)) => a.entry_point() == b.entry_point(),
            (Err(a), Err(b)) => a == b,
            _ => false,
        };
        same_end
            && self.inputs.own == other.inputs.own
            && self.inputs.includes == other.inputs.includes
    }

    /// Whether the shader's own files read the same in both, wherever they are.
    pub fn has_same_own_text(&self, other: &Self) -> bool {
        let theirs = other.inputs.own.iter().map(|file| &file.text);
        self.inputs.own.iter().map(|file| &file.text).eq(theirs)
    }

    /// Whether loading the shader again could give something else after `changes`.
    pub fn is_affected_by(&self, changes: &ChangeSet) -> bool {
        self.inputs.are_affected_by(changes)
    }

    /// The shader's own files that could be read.
    pub fn own_files(&self) -> &[SourceFile] {
        &self.inputs.own
    }

    /// The files that the shader includes, directly or not.
    pub fn includes(&self) -> &[SourceFile] {
        &self.inputs.includes
    }

    /// The shader's schema or, if that does not parse, the last one that did.
    pub fn last_schema(&self) -> Option<&Arc<Schema>> {
        let earlier = self.parsed.as_ref().map(|(_, schema)| schema);
        self.schema.as_ref().ok().or(earlier)
    }
}

pub(crate) fn load(
    store: &dyn AssetStore,
    kind: Kind,
    path: &str,
    limits: &Limits,
    earlier: Option<&LoadedShader>,
) -> LoadedShader {
    let reader = IncludeReader::new(store, limits.wgsl.max_bytes, None);
    if kind != Kind::Folder {
        return load_complete(read_marked(store, path, limits), None, reader, limits);
    }
    let folder = ShaderFolder::list(store, path);
    let read = |name, max_bytes| {
        let file = folder
            .file(name)
            .and_then(|path| read_required(store, &path, max_bytes));
        reader.own(file).map_err(Diagnostics::from)
    };

    let mut parsed = earlier.and_then(|earlier| earlier.parsed.clone());
    let schema = read(BINDINGS, limits.schema.max_bytes).and_then(|file| {
        let schema = match &parsed {
            Some((text, schema)) if *text == file.text => schema.clone(),
            _ => Arc::new(parse_schema(&file, &limits.schema)?),
        };
        parsed = Some((file.text.clone(), schema.clone()));
        Ok((schema, file))
    });
    let body = read(BODY, limits.wgsl.max_bytes)
        .and_then(|main| Body::expand(main, &reader, &limits.wgsl));

    let shader = match &schema {
        Ok((schema, file)) => body.map(|body| Shader::new(schema.clone(), file.clone(), body)),
        Err(errors) => {
            let mut both = errors.clone();
            both.extend(body.err().into_iter().flatten());
            Err(both)
        }
    };
    LoadedShader {
        schema: schema.map(|(schema, _)| schema),
        shader,
        inputs: reader.finish(),
        parsed,
    }
}

/// Loads WGSL that declares its own bindings.
pub(crate) fn load_complete(
    main: Result<SourceFile, Diagnostic>,
    entry_point: Option<&str>,
    reader: IncludeReader<'_>,
    limits: &Limits,
) -> LoadedShader {
    let main = reader.own(main).map_err(Diagnostics::from);
    let shader = main.and_then(|it| Shader::from_complete(it, entry_point, &reader, &limits.wgsl));
    LoadedShader {
        schema: shader.clone().map(|shader| shader.schema().clone()),
        shader,
        inputs: reader.finish(),
        parsed: None,
    }
}

/// The text of a `.shader` file that is marked as a compute shader.
pub(crate) fn read_marked(
    store: &dyn AssetStore,
    path: &str,
    limits: &Limits,
) -> Result<SourceFile, Diagnostic> {
    let file = read_required(store, path, limits.wgsl.max_bytes)?;
    let reason = match domain_of(&file.text) {
        Some(domain) if domain.eq_ignore_ascii_case("compute") => return Ok(file),
        Some(other) => format!(
            "its `// @domain:` is `{}`, not `compute`",
            truncate(other, 40)
        ),
        None => "it has no `// @domain: compute` line".to_owned(),
    };
    Err(about_file(path, reason))
}
