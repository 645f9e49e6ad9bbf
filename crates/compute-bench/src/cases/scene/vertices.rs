//! GPU time of the vertex accessors, beside WGSL that knows the one layout.

use std::cell::RefCell;

use anyhow::{Result, ensure};
use compute::Dispatch;
use compute::gpu::Profiling;
use compute::scene::{MeshData, VertexLayout};

use crate::bench::Bench;
use crate::host::{Host, store_of};
use crate::report::Row;

/// More vertices than a GPU caches, in either layout.
const VERTICES: u32 = 3 << 20;
const VERTICES_ON_A_CPU: u32 = 3 << 13;
const CALLS_PER_FRAME: u32 = 6;

pub(crate) fn measure(bench: &Bench) -> Result<Vec<Row>> {
    if !bench.can_time_the_gpu() {
        return Ok(Vec::new());
    }
    let inflate = include_str!("../../shaders/scene/inflate.wgsl");
    let full = include_str!("../../shaders/scene/inflate_full.wgsl");
    let packed = include_str!("../../shaders/scene/inflate_packed.wgsl");
    let store = store_of(&[
        ("inflate", &["{ name: mesh, kind: vertices }"], inflate),
        ("full", &["{ name: data }"], full),
        ("packed", &["{ name: data, element: u32 }"], packed),
    ]);
    let host = RefCell::new(Host::over(bench, store, "inflate", 0)?);
    let runtime = host.borrow().runtime.clone();
    runtime.client().set_profiling(Profiling::EveryFrame);
    let count = bench.size(VERTICES, VERTICES_ON_A_CPU);
    let start = |at: u32| (at % 1021) as f32;
    let mut data = MeshData::new((0..count).map(|at| [start(at); 3]).collect());
    data.normals = Some(vec![[1.0, 0.0, 0.0]; count as usize]);
    data.uvs = Some(vec![[1.0; 2]; count as usize]);

    let measure = |layout: VertexLayout| {
        data.layout = layout;
        let mesh = runtime.scene().create_mesh(None, &data)?;
        let generated = runtime.resolve("inflate")?;
        let by_hand = runtime.resolve(layout.as_str())?;
        let call = Dispatch::new(count / 256);
        // So that no timed call waits for a compile, that of the bounds included.
        generated.compile();
        by_hand.compile();
        mesh.mark_written();
        host.borrow_mut().drain()?;
        let [micros, baseline] = bench.medians([
            &mut || {
                (0..CALLS_PER_FRAME)
                    .try_for_each(|_| generated.dispatch_on_vertices(mesh.guid(), call.clone()))?;
                host.borrow_mut().gpu_time("inflate", CALLS_PER_FRAME)
            },
            &mut || {
                (0..CALLS_PER_FRAME)
                    .try_for_each(|_| by_hand.dispatch(&call.clone().bind(mesh.vertices())))?;
                host.borrow_mut().gpu_time(layout.as_str(), CALLS_PER_FRAME)
            },
        ])?;
        // Each three calls move a vertex by one along every axis.
        let moved = (2 * bench.runs() as u32 * CALLS_PER_FRAME / 3) as f32;
        let words = host.borrow_mut().read::<f32>(mesh.vertices())?;
        let mut vertices = (0..).zip(words.chunks(layout.stride() as usize / 4));
        ensure!(
            vertices.all(|(at, vertex)| vertex[..3] == [start(at) + moved; 3]),
            "the vertices are wrong"
        );
        mesh.destroy();
        let case = format!("GPU time of vertex accessors, {}", layout.as_str());
        Ok(Row::new(case, micros, "us")
            .beside("by hand", baseline)
            .at_most(1.1))
    };
    [VertexLayout::Full, VertexLayout::Packed]
        .into_iter()
        .map(measure)
        .collect()
}
