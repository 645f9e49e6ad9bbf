//! Whether a folder can be replaced by a new pack with nothing lost.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use compute::runtime::assets::PACK_MANIFEST;

use super::{Manifest, PackError};

/// The SHA-1 of a file's bytes or, for a link, of where it leads.
pub(super) fn digest(path: &Path) -> io::Result<String> {
    let mut hasher = sha1_smol::Sha1::new();
    let kind = fs::symlink_metadata(path)?.file_type();
    if kind.is_symlink() {
        hasher.update(b"link to ");
        hasher.update(fs::read_link(path)?.as_os_str().as_encoded_bytes());
    } else if kind.is_file() {
        let mut file = BufReader::new(File::open(path)?);
        while let chunk @ [_, ..] = file.fill_buf()? {
            hasher.update(chunk);
            let read = chunk.len();
            file.consume(read);
        }
    } else {
        return Err(io::Error::other("it is not a regular file"));
    }
    Ok(hasher.digest().to_string())
}

/// Refuses a folder that holds anything but the files of an earlier pack, as they were packed.
///
/// A pack of version 1 has no digests, so its files have to be the same as those of the `new` pack.
/// Until that is known, they pass.
pub(super) fn check_replaceable(folder: &Path, new: Option<&Manifest>) -> Result<(), PackError> {
    if !folder.exists() {
        return Ok(());
    }
    if !folder.is_dir() {
        return Err(PackError::NotAFolder);
    }
    let old = Manifest::read(folder)?;
    let files = packed_files(folder, old.as_ref())?;
    let Some(old) = old else { return Ok(()) };

    let has_digests = old.version >= 2;
    let (reference, is_manifest_kept) = if has_digests {
        let text = fs::read_to_string(folder.join(PACK_MANIFEST)).unwrap_or_default();
        let is_whole = old.digests.get(PACK_MANIFEST) == Some(&old.own_digest());
        (&old, is_whole && text == old.text())
    } else {
        let Some(new) = new else { return Ok(()) };
        let is_same = old.start == new.start && old.script == new.script && old.roots == new.roots;
        (new, is_same)
    };
    for file in files {
        let is_kept = if file == PACK_MANIFEST {
            is_manifest_kept
        } else {
            let found = digest(&folder.join(&file)).map_err(|error| PackError::at(&file, error))?;
            reference.digests.get(&file) == Some(&found)
        };
        match is_kept {
            true => {}
            false if has_digests => return Err(PackError::Edited(file)),
            false => return Err(PackError::MaybeEdited(file)),
        }
    }
    Ok(())
}

/// The paths of all the files in the folder, in order. One that the manifest lacks is an error.
fn packed_files(folder: &Path, manifest: Option<&Manifest>) -> Result<Vec<String>, PackError> {
    let listed = manifest.iter().flat_map(|manifest| &manifest.files);
    let packed: HashSet<&Path> = listed
        .map(String::as_str)
        .chain([PACK_MANIFEST])
        .flat_map(|file| Path::new(file).ancestors())
        .collect();
    let (mut folders, mut files) = (vec![PathBuf::new()], Vec::new());
    while let Some(inner) = folders.pop() {
        for entry in fs::read_dir(folder.join(&inner))? {
            let entry = entry?;
            let path = inner.join(entry.file_name());
            if !packed.contains(path.as_path()) {
                return Err(PackError::ForeignFile(path));
            }
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.push(path);
            } else {
                files.push(super::layout::portable_path(&path)?);
            }
        }
    }
    files.sort();
    Ok(files)
}
