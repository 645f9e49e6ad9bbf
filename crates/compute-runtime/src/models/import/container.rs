//! Tells a `.glb` from a `.gltf` by its contents, and finds its chunks.

use std::borrow::Cow;

use gltf::Glb;
use gltf::binary::Error;

use crate::models::ModelProblem;

const HEADER_BYTES: u32 = 12;

type Chunk<'a> = Cow<'a, [u8]>;

/// The JSON, and the binary chunk if there is one.
pub(super) fn split(file: &[u8]) -> Result<(Chunk<'_>, Option<Chunk<'_>>), ModelProblem> {
    let words = file.as_chunks().0;
    let word = |index: usize| {
        words
            .get(index)
            .copied()
            .map_or(u32::MAX, u32::from_le_bytes)
    };
    // The library reads past the stated length, and subtracts the header from that length unchecked.
    let stated = word(2);
    match file {
        [] => Err(ModelProblem::EmptyFile),
        _ if file.starts_with(b"version https://git-lfs") => Err(ModelProblem::LfsPointer),
        _ if !file.starts_with(b"glTF") => Ok((file.into(), None)),
        _ if stated < HEADER_BYTES => Err(ModelProblem::NotGltf),
        _ => match Glb::from_slice(file.get(..stated as usize).unwrap_or(file)) {
            Ok(Glb { mut json, bin, .. }) => {
                // Some exporters pad the JSON with zeros, where spaces are due.
                while json.ends_with(&[0]) {
                    json.to_mut().pop();
                }
                Ok((json, bin))
            }
            // glTF says to ignore such a chunk. The library has checked the JSON chunk before it.
            Err(gltf::Error::Binary(Error::UnknownChunkType(_))) if &file[16..20] == b"JSON" => {
                Ok((file[20..][..word(3) as usize].into(), None))
            }
            Err(gltf::Error::Binary(Error::Version(version))) => {
                Err(ModelProblem::Version(version.to_string()))
            }
            Err(gltf::Error::Binary(Error::Length { length, .. })) => {
                let found = file.len() as u64;
                let expected = u64::from(length) + u64::from(HEADER_BYTES);
                Err(ModelProblem::Truncated { found, expected })
            }
            Err(error) => Err(ModelProblem::BadChunks(error.to_string())),
        },
    }
}
