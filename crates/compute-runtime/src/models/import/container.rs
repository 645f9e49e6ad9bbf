//! Tells a `.glb` from a `.gltf` by its contents, and finds its chunks.

use crate::models::ModelProblem;

const HEADER_BYTES: u64 = 12;
const CHUNK_HEADER_BYTES: u64 = 8;

/// The JSON, and the binary chunk if there is one.
pub(super) fn split(file: &[u8]) -> Result<(&[u8], Option<&[u8]>), ModelProblem> {
    if file.is_empty() {
        return Err(ModelProblem::EmptyFile);
    }
    if file.starts_with(b"version https://git-lfs") {
        return Err(ModelProblem::LfsPointer);
    }
    if !file.starts_with(b"glTF") {
        return Ok((file, None));
    }

    let header = span(file, 0, HEADER_BYTES)?;
    let version = word(header, 1);
    if version != 2 {
        return Err(ModelProblem::Version(version.to_string()));
    }
    let file = span(file, 0, word(header, 2))?;
    let (mut json, mut binary) = (None, None);
    let mut at = HEADER_BYTES;
    while binary.is_none() && at < file.len() as u64 {
        let header = span(file, at, CHUNK_HEADER_BYTES)?;
        let chunk = span(file, at + CHUNK_HEADER_BYTES, word(header, 0))?;
        match &header[4..] {
            b"JSON" => json = json.or(Some(chunk)),
            b"BIN\0" => binary = Some(chunk),
            _ => {}
        }
        at += CHUNK_HEADER_BYTES + chunk.len() as u64;
    }
    let mut json = json.ok_or(ModelProblem::NotGltf)?;
    // Some exporters pad it with zeros, where spaces are due.
    while let [rest @ .., 0] = json {
        json = rest;
    }
    Ok((json, binary))
}

fn span(file: &[u8], start: u64, length: u64) -> Result<&[u8], ModelProblem> {
    let (found, expected) = (file.len() as u64, start + length);
    if expected > found {
        return Err(ModelProblem::Truncated { found, expected });
    }
    Ok(&file[start as usize..expected as usize])
}

fn word(header: &[u8], index: usize) -> u64 {
    u32::from_le_bytes(header.as_chunks().0[index]).into()
}
