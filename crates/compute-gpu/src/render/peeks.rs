//! Copies for a [`Probe`](crate::probe::Probe). Each has a command buffer of its own after the
//! frame's, so it splits no pass, waits for no compile, and cannot void the frame's work.

use super::histories::Histories;
use super::resources::Resources;
use crate::Object;
use crate::probe::{Part, PeekError, PeekRequest};

pub(super) fn record(
    device: &wgpu::Device,
    resources: &Resources,
    histories: &Histories,
    frame: u64,
    request: PeekRequest,
) -> Option<wgpu::CommandBuffer> {
    let staging = request.staging.upgrade()?;
    let copy = source(resources, histories, &request).and_then(|source| {
        crate::device::catch(device, || encode(device, source, &request.part, &staging))
            .map_err(PeekError::Device)
    });
    // Sending fails only if nobody waits any more.
    let reply = move |outcome| drop(request.reply.send(outcome));
    match copy {
        Ok(commands) => {
            commands.map_buffer_on_submit(&staging, wgpu::MapMode::Read, .., move |mapped| {
                let failure = |error: wgpu::BufferAsyncError| error.to_string().into();
                reply((mapped.map(|()| frame)).map_err(|error| PeekError::Device(failure(error))));
            });
            Some(commands)
        }
        Err(error) => {
            reply(Err(error));
            None
        }
    }
}

/// The object, and where the resource starts in it.
fn source<'a>(
    resources: &'a Resources,
    histories: &Histories,
    request: &PeekRequest,
) -> Result<(&'a Object, u64), PeekError> {
    let latest = histories.latest(request.id);
    let id = match request.part {
        Part::Slice {
            is_previous: true, ..
        } => latest.other_side(),
        _ => latest,
    };
    let key = || request.key.clone();
    let unreadable = |reason| PeekError::Unreadable { key: key(), reason };
    let entry = resources.find(id).ok_or_else(|| PeekError::Absent(key()))?;
    match &entry.gpu {
        Err(reason) => Err(unreadable(format!("it has no memory: {reason}"))),
        Ok(Object::Texture(texture, _))
            if !texture.usage().contains(wgpu::TextureUsages::COPY_SRC) =>
        {
            Err(unreadable("the host made it without COPY_SRC usage".into()))
        }
        Ok(object) => Ok((object, entry.spec.offset())),
    }
}

fn encode(
    device: &wgpu::Device,
    (object, start): (&Object, u64),
    part: &Part,
    staging: &wgpu::Buffer,
) -> wgpu::CommandBuffer {
    let mut encoder = device.create_command_encoder(&wgpu::CommandEncoderDescriptor {
        label: Some("compute peek"),
    });
    match (object, part) {
        // An empty copy would lose a barrier, as `Transfer::encode` explains.
        (_, Part::Bytes { size: 0, .. }) => {}
        (Object::Buffer(buffer), &Part::Bytes { offset, size }) => {
            encoder.copy_buffer_to_buffer(buffer, start + offset, staging, 0, size);
        }
        (
            Object::Texture(texture, _),
            &Part::Slice {
                z,
                row_step,
                padded_row_bytes,
                ..
            },
        ) => {
            let all = texture.height();
            let (rows, stride) = if row_step == 1 {
                (all, all)
            } else {
                (1, row_step)
            };
            for y in (0..all).step_by(stride as usize) {
                let from = wgpu::TexelCopyTextureInfo {
                    origin: wgpu::Origin3d { x: 0, y, z },
                    ..texture.as_image_copy()
                };
                let layout = wgpu::TexelCopyBufferLayout {
                    offset: u64::from(y / stride) * u64::from(padded_row_bytes),
                    bytes_per_row: Some(padded_row_bytes),
                    rows_per_image: None,
                };
                let to = wgpu::TexelCopyBufferInfo {
                    buffer: staging,
                    layout,
                };
                let size = wgpu::Extent3d {
                    width: texture.width(),
                    height: rows,
                    depth_or_array_layers: 1,
                };
                encoder.copy_texture_to_buffer(from, to, size);
            }
        }
        _ => unreachable!("a part is chosen by the resource's own form"),
    }
    encoder.finish()
}
