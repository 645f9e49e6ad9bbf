//! A mesh's box, and the reduction that finds the box again after a shader has written the mesh.

use std::collections::VecDeque;
use std::sync::atomic::Ordering;

use compute_gpu::{Buffer, BufferDesc, CallError, Client, Dispatch, ElementType, Readback};
use glam::{Affine3A, Vec3A};

use super::Mesh;
use crate::kernel::{Kernel, Kernels};

pub(crate) const REDUCE: Kernel = Kernel {
    identity: "@builtin::scene.bounds",
    bindings: "bindings: [{ name: mesh, kind: vertices, access: read }, { name: bounds, element: atomic<u32> }]",
    body: include_str!("bounds.wgsl"),
};

/// A few hundred, since every workgroup ends in atomics on the same six words.
const VERTICES_PER_WORKGROUP: u32 = 512;
const MAX_WORKGROUPS: u32 = 4096;

/// More than a GPU is ever behind by, so only reductions blocked behind a compile reach the limit.
const MAX_IN_FLIGHT: usize = 8;

/// A box along the axes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Bounds {
    /// The low corner.
    pub min: [f32; 3],
    /// The high corner.
    pub max: [f32; 3],
}

/// What a mesh's bounds were taken from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BoundsSource {
    /// The positions that the mesh was made with.
    Geometry,
    /// What a shader wrote, as of a frame or two ago.
    Compute,
}

impl BoundsSource {
    /// The name that scripts see.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Geometry => "geometry",
            Self::Compute => "compute",
        }
    }
}

impl Bounds {
    /// The box around `points`, unless there are none.
    pub(crate) fn around(points: impl IntoIterator<Item = [f32; 3]>) -> Option<Self> {
        let points = points.into_iter().map(Vec3A::from);
        let boxes = points.map(|point| (point, point));
        let (min, max) = boxes.reduce(|(low, high), (at, _)| (low.min(at), high.max(at)))?;
        Some(Self {
            min: min.into(),
            max: max.into(),
        })
    }

    pub(crate) fn transformed(&self, by: &Affine3A) -> Self {
        let [min, max] = [self.min, self.max].map(|corner| Vec3A::from(corner) * 0.5);
        let middle = by.transform_point3a(min + max);
        let reach = by.matrix3.abs() * (max - min);
        Self {
            min: (middle - reach).into(),
            max: (middle + reach).into(),
        }
    }

    /// The box in a reduction's words, unless the reduction found no finite position.
    fn from_words(words: &[u32]) -> Option<Self> {
        let float = |ordered: u32| match ordered >> 31 {
            1 => f32::from_bits(ordered ^ (1 << 31)),
            _ => f32::from_bits(!ordered),
        };
        let (&[low, high], _) = words.as_chunks::<3>() else {
            return None;
        };
        (high != [0; 3]).then(|| Self {
            min: low.map(|word| float(!word)),
            max: high.map(float),
        })
    }
}

/// The reductions of one mesh.
#[derive(Default)]
pub(crate) struct Reductions {
    /// Whether the mesh may have been written since the last reduction.
    pub(crate) is_due: bool,
    result: Option<Buffer>,
    in_flight: VecDeque<Readback>,
}

impl Reductions {
    pub(crate) fn is_idle(&self) -> bool {
        !self.is_due && self.in_flight.is_empty()
    }

    /// Gives the mesh the boxes that have arrived.
    pub(crate) fn collect(&mut self, mesh: &Mesh) {
        let take = |read: &Readback| read.take_with(compute_gpu::RefuseOn::Nothing).transpose();
        while let Some(arrived) = self.in_flight.front().and_then(take) {
            self.in_flight.pop_front();
            // A dispatch that failed has written nothing.
            let was_written = mesh.0.was_written.load(Ordering::Acquire);
            if let Ok(data) = arrived
                && (was_written || mesh.0.vertices.was_launch_target())
            {
                let found = Bounds::from_words(&data.to_vec());
                *mesh.0.bounds.lock() = (found.unwrap_or_default(), BoundsSource::Compute);
            }
        }
    }

    pub(crate) fn start_if_due(
        &mut self,
        mesh: &Mesh,
        client: &Client,
        kernels: &mut Kernels,
    ) -> Result<(), CallError> {
        if !self.is_due || self.in_flight.len() >= MAX_IN_FLIGHT {
            return Ok(());
        }
        let result = match &mut self.result {
            Some(result) => result,
            none => {
                let desc = BufferDesc::new(ElementType::u32(), 6).readback();
                none.insert(client.create_owned_buffer(mesh.label(), "bounds", desc)?)
            }
        };
        result.clear()?;
        let groups = mesh.vertex_count().div_ceil(VERTICES_PER_WORKGROUP);
        let mut call = Dispatch::new(groups.min(MAX_WORKGROUPS)).bind(&*result);
        mesh.supply(&mut call);
        call.set_target(mesh.label().clone());
        kernels.program(client, &REDUCE).dispatch(&call)?;
        self.in_flight.push_back(result.read()?);
        self.is_due = false;
        Ok(())
    }

    pub(crate) fn destroy(&self) {
        self.result.iter().for_each(Buffer::destroy);
    }
}
