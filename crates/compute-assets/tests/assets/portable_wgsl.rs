//! Every shader in the repository, as each text that a portable device may be given.
//! `cargo xtask tint` has them written out.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fs};

use compute_assets::{FileStore, Library, Limits, identity_of, identity_of_file, scaffold};
use compute_hlsl::Compilers;
use compute_schema::{BindingKind, Schema, Specialization};
use compute_wgsl::{
    Compiled, Generated, Ids, LaunchSize, NoIncludes, Profile, Shader, SourceFile, Tuning, naga,
};

use crate::support::{library_of, memory_store};

/// These have mistakes on purpose.
const INVALID: [&str; 3] = [
    "fixtures/shaders/invalid",
    "fixtures/scripts/shaders/broken.computeShader",
    "fixtures/scripts/shaders/misspelt.computeShader",
];

/// Parts of the names of shaders that may take FXC minutes once they are checked or tuned.
const HEAVY: [&str; 4] = ["worlds", "compute-bench", "mesh_and_rays", "every_function"];

fn repository() -> PathBuf {
    let here = env::current_dir().unwrap();
    let root = here.ancestors().find(|it| it.join("fixtures").is_dir());
    root.expect("run the tests inside the repository").into()
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> {
    (fs::read_dir(folder).unwrap()).map(|entry| entry.unwrap().path())
}

fn assert_has_msl(name: &str, module: &naga::Module) {
    compute_msl::translate(module).unwrap_or_else(|error| panic!("{name} for Metal: {error:?}"));
}

/// Validates and translates a text, and writes it out if that is asked for.
fn keep(group: &str, name: &str, generated: &Generated) -> Compiled {
    if let Some(folder) = env::var_os("COMPUTE_WGSL_FOLDER") {
        let name = name.replace(['/', '\\', ':'], "_");
        let path = Path::new(&folder).join(format!("{group}/{name}.wgsl"));
        fs::write(path, generated.text()).unwrap();
    }
    let compiled = (generated.validate(&Profile::portable()))
        .unwrap_or_else(|errors| panic!("{group} {name}: {errors}"));
    assert_eq!(compiled.unportable, [], "{group} {name}");
    assert_has_msl(name, &compiled.module);
    compiled
}

/// Has a text written out as HLSL, if that is asked for. Direct3D's compilers are too slow for every
/// text, and the other groups only wrap the same code in other ways.
fn keep_hlsl(group: &str, name: &str, shader: &Shader) {
    let is_launch = group == "launch" && name.ends_with(".Extent");
    if is_launch || group == "builtin" {
        compute_hlsl::keep(&format!("shaders/{name}"), shader);
        let is_heavy = HEAVY.iter().any(|part| name.contains(part));
        let compilers = if is_heavy {
            Compilers::DxcAlone
        } else {
            Compilers::Both
        };
        compute_hlsl::keep_checked_and_tuned(name, shader, compilers);
    }
}

/// Every combination of options. Source parameters keep their defaults.
fn variants(schema: &Schema) -> Vec<Specialization> {
    let mut all = vec![Vec::new()];
    for parameter in &schema.specialize {
        let with = |choice: String| {
            let pair = [(parameter.name.as_str(), choice)];
            (all.iter()).map(move |chosen| [&chosen[..], &pair[..]].concat())
        };
        let choices = parameter.choices();
        if !choices.is_empty() {
            all = (choices.iter().map(ToString::to_string).flat_map(with)).collect();
        }
    }
    let chosen = |pairs: &Vec<(&str, String)>| {
        let pairs = pairs.iter().map(|(name, value)| (*name, value.as_str()));
        schema.specialization(pairs).unwrap()
    };
    all.iter().map(chosen).collect()
}

/// Keeps the plain text of each variant in `group`, and its other texts in theirs.
fn keep_every_text(group: &str, name: &str, shader: &Shader) {
    let mut kinds = shader.schema().bindings.iter().map(|it| &it.kind);
    let traces = kinds.any(|kind| matches!(kind, BindingKind::AccelerationStructure));
    let group = if traces { "software-rays" } else { group };
    for (index, variant) in variants(shader.schema()).iter().enumerate() {
        let plain = shader.specialize(variant);
        let run = (!plain.is_complete()).then(|| ("run", "run".to_owned(), plain.for_run()));
        let mut texts = Vec::from_iter(run);
        for entry in plain.entry_points() {
            let shader = plain.with_entry(entry).unwrap();
            let signature = shader.signature(&Profile::portable()).unwrap();
            for ids in [Ids::Extent, Ids::LiveRow] {
                texts.push(("launch", format!("{entry}.{ids:?}"), signature.shader(ids)));
            }
            texts.push((group, entry.clone(), shader));
        }
        for (group, how, shader) in texts {
            let name = format!("{name}.{index}.{how}");
            keep_hlsl(group, &name, &shader);
            let generated = shader.generate(&Profile::portable()).unwrap();
            let tuner = keep(group, &name, &generated).tuner;
            let candidates = tuner.survey().unwrap().candidates(LaunchSize::LARGEST);
            let tuning = candidates.first().copied().unwrap_or(Tuning::LOOPS);
            let tuned = tuner
                .tune(tuning, LaunchSize::LARGEST)
                .unwrap_or_else(|error| panic!("{name}: {error}"));
            assert_has_msl(&name, &tuned.module);
        }
    }
}

fn load(library: &Library, identity: &str) -> Shader {
    let loaded = library.load(&library.find(identity).unwrap()).shader;
    loaded.unwrap_or_else(|errors| panic!("{identity}: {errors}"))
}

fn load_from(folder: &Path, identity: &str) -> Shader {
    let store = FileStore::open([folder]).unwrap();
    load(&Library::new(Arc::new(store), Limits::default()), identity)
}

fn complete(path: &Path) -> Shader {
    let text = fs::read_to_string(path).unwrap();
    let file = SourceFile::new(path.to_string_lossy(), text);
    Shader::from_complete(file, None, &NoIncludes, &Default::default()).unwrap()
}

#[test]
fn every_shader_folder_and_file_is_valid_in_each_variant_and_mode() {
    let root = repository();
    let mut folders = vec![root.join("fixtures"), root.join("crates")];
    // A test binary may have been copied with the fixtures alone.
    folders.retain(|folder| folder.is_dir());
    let mut found = Vec::new();
    while let Some(folder) = folders.pop() {
        for path in entries(&folder) {
            let name = path.strip_prefix(&root).unwrap();
            if INVALID.iter().any(|invalid| name == Path::new(invalid)) {
                continue;
            }
            let last = path.file_name().unwrap().to_string_lossy();
            if let Some(identity) = identity_of(&last).or_else(|| identity_of_file(&last)) {
                let shader = load_from(&folder, &identity);
                keep_every_text("plain", &name.to_string_lossy(), &shader);
                found.push(identity);
            } else if path.is_dir() {
                folders.push(path);
            }
        }
    }
    for identity in ["specialized", "negate", "path_tracer"] {
        assert!(found.iter().any(|it| it == identity), "{found:?}");
    }
}

#[test]
fn the_built_in_shaders_and_a_new_one_are_valid() {
    let library = library_of(&memory_store(&[]));
    assert!(!library.identities().is_empty());
    for identity in library.identities() {
        keep_every_text("builtin", &identity, &load(&library, &identity));
    }
    let folder = tempfile::tempdir().unwrap();
    scaffold(&folder.path().join("fresh")).unwrap();
    keep_every_text("plain", "new", &load_from(folder.path(), "fresh"));
}

#[test]
fn the_complete_wgsl_is_valid() {
    let folder = repository().join("fixtures/webgpu");
    for path in entries(&folder).filter(|path| path.is_file()) {
        let name = path.file_stem().unwrap().to_string_lossy();
        keep_every_text("complete", &name, &complete(&path));
    }
}

#[test]
fn the_render_shaders_have_msl_and_hlsl() {
    let crates = repository().join("crates");
    let shaders = [
        "compute-cli/src/rasterizer.wgsl",
        "compute-panel/src/display.wgsl",
        "compute-panel/src/painter.wgsl",
        "compute-window/src/backdrop.wgsl",
        "compute-window/src/sprites.wgsl",
    ];
    // A test binary may have been copied with the fixtures alone.
    for name in shaders.into_iter().filter(|_| crates.is_dir()) {
        let text = fs::read_to_string(crates.join(name)).unwrap();
        assert_has_msl(name, &naga::front::wgsl::parse_str(&text).unwrap());
        compute_hlsl::keep_wgsl(&format!("kernels/{name}"), &text);
    }
}

#[test]
fn what_metal_lacks_has_no_msl() {
    let text = "enable wgpu_f64;
        @group(0) @binding(0) var<storage, read_write> wide: f64;
        @compute @workgroup_size(1) fn main() { wide *= wide; }";
    let module = naga::front::wgsl::parse_str(text).unwrap();
    assert!(compute_msl::translate(&module).is_err());
}

#[test]
fn the_barrier_that_tint_must_refuse_compiles_and_is_unportable() {
    let path = repository().join("fixtures/tint/divergent_barrier.wgsl");
    let compiled = complete(&path).compile(&Profile::portable()).unwrap();
    assert_eq!(compiled.unportable.len(), 1);
}

#[test]
fn the_variants_are_every_combination() {
    let bindings = "bindings: []\nspecialize:\n\
                    - { name: MODE, options: [a, b, c] }\n\
                    - { name: BODY, kind: source, default: '1' }\n\
                    - { name: T, options: [f32, u32] }";
    let shader = Shader::from_text(bindings, "").unwrap();
    let mut all = Vec::from_iter(variants(shader.schema()).iter().map(ToString::to_string));
    all.sort();
    all.dedup();
    assert_eq!(all.len(), 6, "{all:?}");
}
