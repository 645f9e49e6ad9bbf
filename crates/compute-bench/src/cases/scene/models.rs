//! The meshes that are traced.

use std::f32::consts::TAU;
use std::path::Path;

use anyhow::{Context, Result};
use compute::runtime::assets::{Limits, StoreError};
use compute::runtime::models::{self, Model};
use compute::scene::MeshData;
use compute::scene::glam::Vec3;

pub(super) fn load(path: &Path) -> Result<Model> {
    let file = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    let mut beside = |name: &str| {
        std::fs::read(path.with_file_name(name)).map_err(|error| StoreError::new(name, error))
    };
    Ok(models::decode(
        &path.to_string_lossy(),
        &file,
        &Limits::default(),
        &mut beside,
    )?)
}

/// A ribbed tube that winds round itself, of 64 triangles for each of its `rings`.
pub(super) fn knot(rings: u32) -> MeshData {
    const SIDES: u32 = 32;
    let middle = |along: f32| {
        let radius = 2.0 + (7.0 * along).cos();
        Vec3::new(
            radius * (3.0 * along).cos(),
            radius * (3.0 * along).sin(),
            (7.0 * along).sin(),
        )
    };
    let vertex = |at: u32| {
        let along = TAU * (at / SIDES) as f32 / rings as f32;
        let around = TAU * (at % SIDES) as f32 / SIDES as f32;
        let forward = (middle(along + 1e-3) - middle(along)).normalize();
        let side = forward.cross(Vec3::Z).normalize();
        let thickness = 0.45 + 0.04 * (150.0 * along).sin();
        (middle(along) + thickness * (side * around.cos() + forward.cross(side) * around.sin()))
            .into()
    };
    let quad = |at: u32| {
        let [a, b] = [at, at - at % SIDES + (at + 1) % SIDES];
        let [c, d] = [a, b].map(|corner| (corner + SIDES) % (rings * SIDES));
        [a, b, c, c, b, d]
    };
    let mut mesh = MeshData::new((0..rings * SIDES).map(vertex).collect());
    mesh.indices = Some((0..rings * SIDES).flat_map(quad).collect());
    mesh
}

pub(super) fn corners(mesh: &MeshData) -> Vec<[Vec3; 3]> {
    let point = |at: u32| Vec3::from(mesh.positions[at as usize]);
    mesh.triangles().map(|corners| corners.map(point)).collect()
}

/// The surface of `mesh`, with each triangle cut in nine and one of those in two.
pub(super) fn tenfold(mesh: &MeshData) -> MeshData {
    const PIECES: [u32; 30] = [
        0, 1, 10, 0, 10, 4, 1, 5, 4, 1, 2, 5, 2, 6, 5, 2, 3, 6, 4, 5, 7, 5, 8, 7, 5, 6, 8, 7, 8, 9,
    ];
    let (mut finer, mut indices) = (MeshData::default(), Vec::new());
    for [a, b, c] in corners(mesh) {
        indices.extend(PIECES.map(|corner| finer.positions.len() as u32 + corner));
        let thirds =
            (0..4).flat_map(|row| (0..4 - row).map(move |column| [column as f32, row as f32]));
        let points = thirds
            .chain([[0.5; 2]])
            .map(|[u, v]| (a * (3.0 - u - v) + b * u + c * v) / 3.0);
        finer.positions.extend(points.map(<[f32; 3]>::from));
    }
    finer.indices = Some(indices);
    finer
}

/// The triangles of `mesh` in order, as eight meshes.
pub(super) fn eighths(mesh: &MeshData) -> Vec<MeshData> {
    let corners = corners(mesh);
    let part = |triangles: &[[Vec3; 3]]| {
        let points = triangles.as_flattened();
        MeshData::new(points.iter().map(Vec3::to_array).collect())
    };
    Vec::from_iter(corners.chunks(corners.len().div_ceil(8)).map(part))
}
