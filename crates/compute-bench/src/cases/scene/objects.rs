//! The CPU time of a frame in which a thousand objects move, and the GPU time of following a written mesh.

use anyhow::{Result, ensure};
use compute::gpu::Profiling;
use compute::scene::Material;
use compute::scene::glam::{Mat4, Quat, Vec3};
use compute::{Dispatch, PassDesc};

use super::models;
use crate::bench::Bench;
use crate::host::{Host, store_of};
use crate::report::Row;

const OBJECTS: usize = 1000;

pub(crate) fn measure(bench: &Bench) -> Result<Vec<Row>> {
    let bindings = [
        "{ name: scene, kind: acceleration_structure }",
        "{ name: data }",
    ];
    let wgsl = include_str!("../../shaders/scene/find_objects.wgsl");
    let store = store_of(&[("find_objects", &bindings, wgsl)]);
    let mut host = Host::over(bench, store, "find_objects", 1)?;
    let scene = host.runtime.scene().clone();
    let mesh = scene.create_mesh(None, &models::knot(1500))?;
    let objects = (0..OBJECTS).map(|_| scene.add(&mesh, Mat4::IDENTITY, &Material::default()));
    let objects = objects.collect::<Result<Vec<_>, _>>()?;
    let mut call = Dispatch::new(1);
    call.push_named("data", &host.buffers[0]);
    scene.set_raytrace(true);
    let mut pass = host.runtime.add_pass(PassDesc::new(&host.shader, call))?;

    // They change places at random, on a grid that the shader looks down on.
    let (mut rng, mut places) = (fastrand::Rng::with_seed(1), Vec::from_iter(0..OBJECTS));
    let [micros] = bench.medians([&mut || {
        rng.shuffle(&mut places);
        let transforms = Vec::from_iter(places.iter().map(|place| {
            let position = Vec3::new((place % 32) as f32, (place / 32) as f32, rng.f32()) * 10.0;
            Mat4::from_rotation_translation(Quat::from_rotation_z(rng.f32()), position)
        }));
        let took = bench.time_frame(|| {
            for (object, transform) in objects.iter().zip(transforms) {
                object.set_transform(transform)?;
            }
            host.submit();
            Ok(())
        });
        while !host.renderer.is_idle() {
            host.submit();
        }
        took
    }])?;
    let found = host.read::<f32>(&host.buffers[0].clone())?;
    let mut found_at = found.iter().enumerate();
    let is_right = found_at.all(|(place, &slot)| places.get(slot as usize) == Some(&place));
    ensure!(is_right, "rays found {found:?}");
    let case = "moving 1,000 objects, from the first call to the submit";
    let rebuilt = (scene.stats().mesh_builds - 1) as f64;
    let mut rows = vec![
        Row::new(case, micros, "us").at_most(1000.0),
        Row::new("mesh trees built again", rebuilt, "trees").at_most(0.0),
    ];

    if bench.can_time_the_gpu() {
        host.runtime.client().set_profiling(Profiling::EveryFrame);
        let [micros] = bench.medians([&mut || {
            mesh.mark_written();
            bench.time_frame(|| {
                host.submit();
                Ok(())
            })?;
            host.renderer.collect();
            Ok(host.gpu_frame_time("@builtin::scene."))
        }])?;
        let triangles = mesh.triangle_count();
        let case = format!("GPU time to refit and bound {triangles} triangles");
        rows.push(Row::new(case, micros, "us"));
    }
    pass.remove();
    Ok(rows)
}
