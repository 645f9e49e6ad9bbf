//! The files that give an editor completion and checks for `bindings.yaml` and scripts.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::Path;

use compute::luau::definitions;
use compute::schema::json_schema;
use serde_json::{Map, json};

use crate::terminal;

const FOLDER: &str = ".compute";
const SCHEMA: &str = "bindings.schema.json";
const SETTINGS: &str = "settings.json";

/// Writes the editor files that `project` lacks.
pub(crate) fn set_up(project: &Path) -> io::Result<()> {
    let (ours, editors) = (project.join(FOLDER), project.join(".vscode").join(SETTINGS));
    for (name, text) in [(SCHEMA, json_schema())].into_iter().chain(definitions()) {
        write_new(&ours.join(name), &text)?;
    }
    // Only the first time, so that settings that the author has removed stay so.
    let (settings, copy) = (settings(), ours.join(SETTINGS));
    if write_new(&copy, &settings)? && !write_new(&editors, &settings)? {
        terminal::tell(format_args!(
            "for completion, add what {} holds to {}",
            copy.display(),
            editors.display()
        ));
    }
    Ok(())
}

fn settings() -> String {
    let definitions = definitions().map(|(name, _)| {
        let package = name.trim_end_matches(".d.luau");
        (format!("@{package}"), json!(format!("{FOLDER}/{name}")))
    });
    let settings = json!({
        "yaml.schemas": { format!("./{FOLDER}/{SCHEMA}"): ["*.computeShader/bindings.yaml", "*.computeShader/bindings.yml"] },
        "luau-lsp.platform.type": "standard",
        "luau-lsp.types.definitionFiles": Map::from_iter(definitions),
    });
    format!("{settings:#}\n")
}

/// Writes a file unless it exists, and says whether it wrote.
fn write_new(path: &Path, text: &str) -> io::Result<bool> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    match OpenOptions::new().write(true).create_new(true).open(path) {
        Ok(mut file) => file.write_all(text.as_bytes()).map(|()| true),
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
        Err(error) => Err(error),
    }
}
