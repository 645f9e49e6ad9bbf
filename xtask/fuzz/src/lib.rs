//! What the fuzz targets share: a folder of files in one input, and what holds for every error.

use std::collections::{BTreeMap, HashSet};

use compute_wgsl::{
    Diagnostics, Generated, IncludeError, IncludeResolver, Limits, Profile, Shader, SourceFile,
};

/// However long the input, one error prints in this many bytes.
pub const MAX_ERROR_BYTES: usize = 16 << 10;

/// Whether the place is on a character of `text`, or just past the end of a line.
pub fn lies_within(text: &str, line: u32, column: u32) -> bool {
    let text = text.replace("\r\n", "\n");
    let found = (line as usize).checked_sub(1);
    let found = found.and_then(|skipped| text.split(['\n', '\r']).nth(skipped));
    found.is_some_and(|line| (1..=line.chars().count() + 1).contains(&(column as usize)))
}

/// Files by name. In an input, form feeds part them, and the first line of each is its name.
#[derive(Clone)]
pub struct Folder(pub BTreeMap<String, String>);

impl Folder {
    pub fn read(input: &str) -> Self {
        let files = input.split('\u{c}').filter_map(|it| it.split_once('\n'));
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-/".contains(c);
        let named = files.filter(|(name, _)| name.len() < 64 && name.chars().all(is_plain));
        Self(BTreeMap::from_iter(
            named.map(|(name, text)| (name.into(), text.into())),
        ))
    }

    /// The file, which is empty if the input has none of that name.
    pub fn file(&self, name: &str) -> SourceFile {
        SourceFile::new(name, self.0.get(name).map_or("", String::as_str))
    }

    /// Each error names a place in one of these files, and is short and safe to print.
    pub fn check_errors(&self, errors: &Diagnostics) {
        assert!((1..=1000).contains(&errors.len()));
        for error in errors.iter() {
            // The text given for a source parameter is reported as `<NAME>`.
            let is_given = error.file.starts_with('<');
            let file = self.file(if is_given { "given" } else { &error.file });
            assert!(
                lies_within(&file.text, error.line, error.column),
                "outside its file: {error}"
            );
            let printed = error.to_string();
            assert!(printed.len() < MAX_ERROR_BYTES, "{printed}");
            assert!(
                !printed.contains(|c: char| c.is_control() && c != '\n'),
                "{error:?}"
            );
        }
    }

    /// Takes a shader through every later stage.
    pub fn check_shader(&self, shader: &Shader) -> Result<Generated, Diagnostics> {
        let files = shader.body().files();
        let names: HashSet<_> = files.iter().map(|file| &file.path).collect();
        assert_eq!(names.len(), files.len(), "a file was included twice");

        let profile = Profile::portable();
        let generated = shader.generate(&profile)?;
        // Declarations and accessors add to the author's text, by the size of the schema.
        let allowance = (64 << 10) + 256 * shader.schema_file().text.len();
        assert!(generated.text().len() < limits().max_bytes + allowance);

        let compiled = generated.validate(&profile)?;
        assert_eq!(compiled.slots.len(), compiled.buffers.len());
        assert_eq!(compiled.module.entry_points.len(), 1);
        if let Ok(Some((checked, _))) = generated.checked(&compiled, &profile, 4) {
            assert_eq!(checked.workgroup_size, compiled.workgroup_size);
        }
        Ok(generated)
    }
}

impl IncludeResolver for Folder {
    /// Goes by the last part of the path alone, so that one file has many spellings.
    fn resolve(&self, _including: &str, path: &str) -> Result<SourceFile, IncludeError> {
        let name = path.rsplit('/').next().unwrap_or(path);
        let found = self.0.contains_key(name).then(|| self.file(name));
        found.ok_or(IncludeError::NotFound)
    }
}

/// Limits that a short input can reach.
pub fn limits() -> Limits {
    let mut limits = Limits::default();
    limits.max_bytes = 32 << 10;
    limits.max_include_depth = 4;
    limits
}
