//! Copies for a [`Probe`](crate::Probe). Each has a command buffer of its own after the
//! frame's, so it splits no pass, waits for no compile, and cannot void the frame's work.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::engine::Engine;
use crate::device::{Object, catch_errors};
use crate::encode::new_encoder;
use crate::model::GpuError;
use crate::observe::{PeekError, PeekPart, PeekRequest};
use crate::resources::{Histories, Resources};

impl Engine {
    pub(super) fn encode_peek(&self, request: PeekRequest) -> Option<wgpu::CommandBuffer> {
        let (device, frame) = (&self.gpu.device, self.outcomes.frame);
        let staging = request.staging.upgrade()?;
        let copy =
            source(&self.resources, &self.histories, &request).and_then(|(object, start)| {
                let encode = || encode(device, object, start, &request.part, &staging);
                catch_errors(device, encode).map_err(PeekError::Device)
            });
        // Only the first reply has room, and nobody may be waiting for that any more.
        let reply = move |outcome| drop(request.reply.try_send(outcome));
        let commands = copy.map_err(|error| reply(Err(error))).ok()?;
        let unmapped = Arc::new(AtomicUsize::new(staging.len()));
        for buffer in staging.iter() {
            let (reply, unmapped) = (reply.clone(), unmapped.clone());
            let on_mapped = move |mapped: Result<(), wgpu::BufferAsyncError>| match mapped {
                Ok(()) if unmapped.fetch_sub(1, Ordering::AcqRel) > 1 => {}
                Ok(()) => reply(Ok(frame)),
                Err(error) => reply(Err(PeekError::Device(GpuError::refused(error)))),
            };
            commands.map_buffer_on_submit(buffer, wgpu::MapMode::Read, .., on_mapped);
        }
        Some(commands)
    }
}

/// The GPU object that a peek copies from, and the resource's offset in that object.
fn source<'a>(
    resources: &'a Resources,
    histories: &Histories,
    request: &PeekRequest,
) -> Result<(&'a Object, u64), PeekError> {
    let latest = histories.latest(request.id);
    let id = match request.part {
        PeekPart::Rows {
            is_previous: true, ..
        } => latest.other_side(),
        _ => latest,
    };
    let key = || request.key.clone();
    let unreadable = |reason| PeekError::Unreadable { key: key(), reason };
    let entry = resources.find(id).ok_or_else(|| PeekError::Absent(key()))?;
    match &entry.object {
        Err(reason) => Err(unreadable(format!("it has no memory: {reason}"))),
        Ok(Object::Texture(texture, _))
            if !texture.usage().contains(wgpu::TextureUsages::COPY_SRC) =>
        {
            Err(unreadable("the host made it without COPY_SRC usage".into()))
        }
        Ok(object) => Ok((object, entry.desc.offset())),
    }
}

fn encode(
    device: &wgpu::Device,
    object: &Object,
    start: u64,
    part: &PeekPart,
    staging: &[wgpu::Buffer],
) -> wgpu::CommandBuffer {
    let mut encoder = new_encoder(device, "compute peek");
    match (object, part) {
        // An empty copy would lose a barrier, as `Transfer::encode` explains.
        (_, PeekPart::Bytes { size: 0, .. }) => {}
        (Object::Buffer(buffer), &PeekPart::Bytes { offset, size }) => {
            encoder.copy_buffer_to_buffer(buffer, start + offset, &staging[0], 0, size);
        }
        (
            Object::Texture(texture, _),
            &PeekPart::Rows {
                mut origin,
                mip,
                width,
                padded_row_bytes,
                ..
            },
        ) => {
            for buffer in staging {
                let from = wgpu::TexelCopyTextureInfo {
                    origin,
                    mip_level: mip,
                    ..texture.as_image_copy()
                };
                let layout = wgpu::TexelCopyBufferLayout {
                    offset: 0,
                    bytes_per_row: Some(padded_row_bytes),
                    rows_per_image: None,
                };
                let to = wgpu::TexelCopyBufferInfo { buffer, layout };
                let size = wgpu::Extent3d {
                    width,
                    height: (buffer.size() / u64::from(padded_row_bytes)) as u32,
                    depth_or_array_layers: 1,
                };
                encoder.copy_texture_to_buffer(from, to, size);
                origin.y += size.height;
            }
        }
        _ => unreachable!("a part is chosen by the resource's own form"),
    }
    encoder.finish()
}
