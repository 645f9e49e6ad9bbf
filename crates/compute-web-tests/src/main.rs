//! Runs one list of checks, natively or in a browser, and gives what each saw as JSON.
//!
//! A check fails by itself where a CPU can say what is right. `browser/checks.test.mjs` then holds
//! the browser's results to the native ones.

mod assets;
mod failures;
mod host;
mod work;

use host::Check;

macro_rules! checks {
    ($($module:ident::$name:ident),* $(,)?) => {
        &[$((stringify!($name), |pack| Box::pin($module::$name(pack)))),*]
    };
}

const CHECKS: &[(&str, Check)] = checks![
    assets::pack,
    assets::every_shader,
    assets::edits,
    work::launches,
    work::transfers,
    work::textures,
    work::algorithms,
    work::rays,
    work::subgroups,
    work::simulation,
    failures::status,
    failures::checked_mode,
    failures::missing_features,
    failures::deep_shaders,
    failures::refused_frame,
    failures::lost_device,
];

/// Runs every check on the pack in the folder that is given, and prints the results.
#[cfg(not(target_family = "wasm"))]
fn main() -> anyhow::Result<()> {
    use std::fs;
    use std::path::PathBuf;

    use anyhow::Context;
    use compute::assets::PACK_MANIFEST;

    let folder = PathBuf::from(std::env::args_os().nth(1).context("name a pack's folder")?);
    let manifest = fs::read(folder.join(PACK_MANIFEST))?;
    let mut manifest: serde_json::Value = serde_json::from_slice(&manifest)?;
    let roots: Vec<String> = serde_json::from_value(manifest["roots"].take())?;
    // From here, files have the names that they have in memory.
    std::env::set_current_dir(&folder)?;
    let store = || Ok(std::sync::Arc::new(compute::FileStore::open(&roots)?) as _);

    let mut results = serde_json::Map::new();
    for (name, check) in CHECKS {
        let result = pollster::block_on(check(&store)).context(*name)?;
        results.insert(name.to_string(), result);
    }
    println!("{}", serde_json::Value::from(results));
    Ok(())
}

#[cfg(target_family = "wasm")]
fn main() {
    std::panic::set_hook(Box::new(|panic| {
        wasm_bindgen::throw_str(&panic.to_string())
    }));
}

/// Runs one check. `pack` maps the path of each of the pack's files to its bytes.
#[cfg(target_family = "wasm")]
#[wasm_bindgen::prelude::wasm_bindgen]
pub async fn check(name: &str, pack: js_sys::Map) -> Result<String, wasm_bindgen::JsError> {
    use wasm_bindgen::JsError;

    let mut files = Vec::new();
    pack.for_each(&mut |bytes, path| {
        let path = path.as_string().unwrap_or_default();
        files.push((path, js_sys::Uint8Array::new(&bytes).to_vec()));
    });
    let store = || Ok(std::sync::Arc::new(compute::MemoryStore::from_pack(files.clone())?) as _);
    let found = CHECKS.iter().find(|(known, _)| *known == name);
    let (_, check) = found.ok_or_else(|| JsError::new("there is no such check"))?;
    match check(&store).await {
        Ok(result) => Ok(result.to_string()),
        Err(error) => Err(JsError::new(&format!("{error:#}"))),
    }
}
