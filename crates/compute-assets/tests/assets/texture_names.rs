//! Which file a texture's name stands for.

use compute_assets::{Library, MediaKind};

use crate::support::{assert_contains, library_of, memory_store};

fn library(files: &[&str]) -> Library {
    let store = memory_store(&[]);
    for file in files {
        store.insert(file, "");
    }
    library_of(&store)
}

/// The file's path, or the refusal.
fn find(library: &Library, name: &str) -> String {
    match library.find_media(MediaKind::Texture, name) {
        Ok(asset) => asset.path.to_string(),
        Err(error) => error.to_string(),
    }
}

#[test]
fn every_extension_is_found_in_any_case() {
    let files = ["a.jpg", "b.JPEG", "art/c.WebP", "d.tga", "e.HDR"];
    let library = library(&files);
    for (stem, file) in ["a", "b", "c", "d", "e"].into_iter().zip(files) {
        assert_eq!(find(&library, stem), file);
        assert_eq!(find(&library, file), file);
    }
}

#[test]
fn a_png_or_an_exr_keeps_a_name_that_it_shares() {
    let library = library(&[
        "a/sky.hdr",
        "a/sky.exr",
        "rock.jpg",
        "b/rock.png",
        "x.jpg",
        "x.tga",
    ]);
    assert_eq!(find(&library, "sky"), "a/sky.exr");
    assert_eq!(find(&library, "a/sky"), "a/sky.exr");
    assert_eq!(find(&library, "sky.hdr"), "a/sky.hdr");
    assert_eq!(find(&library, "rock"), "b/rock.png");
    assert_contains(&find(&library, "x"), "could be x.jpg or x.tga");
    assert_eq!(
        library.media_identities(MediaKind::Texture),
        ["rock", "rock.jpg", "sky", "sky.hdr", "x.jpg", "x.tga"].map(Into::into)
    );
}

#[test]
fn a_format_that_is_not_read_is_named_and_hides_nothing() {
    let library = library(&["a.KTX2", "b.psd", "b.jpg", "c.dds", "c.dds.png"]);
    for name in ["a", "a.KTX2"] {
        assert_contains(&find(&library, name), "a.KTX2: KTX2 images are not read");
    }
    assert_contains(&find(&library, "b.psd"), "PSD images are not read");
    assert_eq!(find(&library, "b"), "b.jpg");
    assert_eq!(find(&library, "c.dds"), "c.dds.png");
    let listed = library.media_identities(MediaKind::Texture);
    assert_eq!(listed, ["b", "c.dds"].map(Into::into));
}

#[test]
fn a_model_goes_before_any_texture_but_a_png_or_an_exr() {
    let library = library(&["a.glb", "a.png", "b.glb", "b.jpg", "b.psd", "c.jpg"]);
    let kinds = ["a", "b", "c", "d"].map(|name| library.media_kind_of(name));
    let (texture, model) = (Some(MediaKind::Texture), Some(MediaKind::Model));
    assert_eq!(kinds, [texture, model, texture, None]);
}
