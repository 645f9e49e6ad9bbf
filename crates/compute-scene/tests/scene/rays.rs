//! Both backends, held to the oracle and to each other.

use compute_gpu::Dispatch;
use compute_scene::glam::{Mat4, Quat, Vec3};
use compute_scene::{Material, MeshData, VertexLayout};
use compute_schema::RayBackend;
use fastrand::Rng;

use crate::oracle::{self, Ray, World};
use crate::rig::{backends, on_both_backends};

#[test]
fn random_scenes_give_the_oracles_hits_on_both_backends() {
    let mut rigs = backends();
    for (seed, meshes, triangles, objects) in
        [(1, 1, 1, 1), (2, 1, 300, 1), (3, 3, 40, 9), (4, 2, 7, 70)]
    {
        let rng = &mut Rng::with_seed(seed);
        let meshes = Vec::from_iter((0..meshes).map(|_| oracle::soup(rng, triangles)));
        let placed = Vec::from_iter((0..objects).map(|at| {
            (
                at % meshes.len(),
                oracle::transform(rng),
                oracle::material(rng),
            )
        }));
        let mut rays = oracle::rays(rng, 900);
        // So that even one triangle is met.
        let aim = placed[0].1.transform_point3(
            meshes[0].positions[..3]
                .iter()
                .map(|&at| Vec3::from(at) / 3.0)
                .sum(),
        );
        rays[..100]
            .iter_mut()
            .for_each(|ray| *ray = Ray::new(ray.origin, aim - ray.origin));

        let found = Vec::from_iter(rigs.iter_mut().map(|rig| {
            let made = Vec::from_iter(meshes.iter().map(|data| rig.mesh(data)));
            let mut world = World::default();
            for (mesh, transform, material) in &placed {
                let object = rig.scene.add(&made[*mesh], *transform, material).unwrap();
                world.0.insert(
                    object.slot(),
                    (meshes[*mesh].clone(), *transform, *material),
                );
            }
            let found = rig.trace(&rays);
            assert!(
                (100..850).contains(&world.check(&rays, &found)),
                "seed {seed}"
            );
            made.iter().for_each(|mesh| mesh.destroy());
            found
        }));
        let differing = found[0].iter().zip(&found[1]).filter(|pair| match pair {
            (Some(software), Some(hardware)) => !software.agrees_with(hardware),
            (software, hardware) => software.is_some() != hardware.is_some(),
        });
        assert!(differing.count() <= 1, "seed {seed}");
    }
}

#[test]
fn no_ray_passes_between_triangles_that_share_an_edge_or_a_corner() {
    let turned = Mat4::from_scale_rotation_translation(
        Vec3::new(3.0, 1.0, -0.7),
        Quat::from_rotation_x(0.7),
        Vec3::splat(11.0),
    );
    on_both_backends(|rig| {
        let rng = &mut Rng::with_seed(5);
        for (transform, roughness) in [
            (Mat4::IDENTITY, 0.0),
            (Mat4::IDENTITY, 0.01),
            (turned, 0.01),
        ] {
            let data = oracle::grid(16, |_, _| roughness * rng.f32());
            let object = rig.place(&data, transform);
            let mut rays = Vec::new();
            for [a, b, c] in data
                .triangles()
                .map(|corners| corners.map(|at| Vec3::from(data.positions[at as usize])))
            {
                let on_edges = [a, a.midpoint(b), b.midpoint(c), a.lerp(c, rng.f32())];
                for at in on_edges
                    .into_iter()
                    .filter(|at| at.x.abs().max(at.z.abs()) < 0.99)
                {
                    for from in [Vec3::Y, Vec3::NEG_Y * 40.0, oracle::point(rng).with_y(2.0)] {
                        rays.push(Ray::new(
                            transform.transform_point3(at + from),
                            transform.transform_vector3(-from),
                        ));
                    }
                }
            }
            for (ray, hit) in rays.iter().zip(rig.trace(&rays)) {
                assert!(
                    hit.is_some_and(|hit| (hit.t - 1.0).abs() < 1e-4),
                    "{ray:?} gave {hit:?}"
                );
            }
            object.mesh().destroy();
        }
    });
}

#[test]
fn a_packed_mesh_is_shaded_as_a_full_one_is() {
    on_both_backends(|rig| {
        let rng = &mut Rng::with_seed(6);
        let mut data = oracle::soup(rng, 200);
        data.layout = VertexLayout::Packed;
        let transform = Mat4::from_scale(Vec3::splat(2.0));
        let world = World(
            [(
                rig.place(&data, transform).slot(),
                (data, transform, Material::default()),
            )]
            .into(),
        );
        let rays = oracle::rays(rng, 300);
        assert!(world.check(&rays, &rig.trace(&rays)) > 100);
    });
}

#[test]
fn an_empty_scene_misses() {
    on_both_backends(|rig| {
        let rays = [Ray::new(Vec3::Y, Vec3::NEG_Y)];
        assert!(rig.trace(&rays)[0].is_none());
        let object = rig.place(&oracle::grid(1, |_, _| 0.0), Mat4::IDENTITY);
        assert!(rig.trace(&rays)[0].is_some());
        object.remove();
        assert!(rig.trace(&rays)[0].is_none());
    });
}

/// Each level of such a tree has one large child and three small ones, which a ray from the
/// middle meets last: the most that a traversal can have to remember.
#[test]
fn the_deepest_trees_fit_the_stack() {
    let size = |step: u32| 1.07f32.powi(step as i32 - 300);
    let sail = |size: f32| [[-size, -size, size], [size, -size, size], [0.0, size, size]];
    let data = MeshData::new((0..500).flat_map(|step| sail(size(step))).collect());
    on_both_backends(|rig| {
        let mesh = rig.mesh(&data);
        for step in 0..200 {
            let scale = Mat4::from_scale(Vec3::splat(1.125f32.powi(step)));
            rig.scene.add(&mesh, scale, &Material::default()).unwrap();
        }
        let behind = |step| Ray {
            t_min: size(step) * 0.9999,
            ..Ray::new(Vec3::ZERO, Vec3::Z)
        };
        for (step, hit) in [0, 1, 7].into_iter().zip(rig.trace(&[0, 1, 7].map(behind))) {
            assert_eq!(
                hit.map(|hit| (hit.instance, hit.primitive)),
                Some((0, step))
            );
        }
        // It is inside every box on its way and passes every triangle, so nothing is left out.
        let beside = Ray::new(Vec3::ZERO, Vec3::new(0.9, 0.9, 1.0));
        let last = rig.place(
            &MeshData::new(sail(1.0).map(|[x, y, z]| [x + 1.0, y + 1.0, z]).into()),
            Mat4::from_scale(Vec3::splat(1e17)),
        );
        assert_eq!(
            rig.trace(&[beside])[0].map(|hit| hit.instance),
            Some(last.slot())
        );
    });
}

#[test]
fn rays_spend_three_storage_buffers_or_five() {
    for mut rig in backends() {
        let own = if rig.scene.ray_backend() == RayBackend::Hardware {
            5
        } else {
            3
        };
        let names = ["a", "b", "c", "d", "e"].map(|name| (name, rig.floats(&[0.0])));
        let binds = Vec::from_iter(
            names[..own]
                .iter()
                .map(|(name, buffer)| (*name, buffer.into())),
        );
        let list = String::from_iter(
            binds
                .iter()
                .map(|(name, _)| format!("{{ name: {name} }}, ")),
        );
        let bindings = format!("bindings: [{list}{{ name: scene, kind: acceleration_structure }}]");
        let program = rig.program(
            "full",
            &bindings,
            "a[0] = zeroTraceClosest(vec3(0.5, 2.0, 0.25), vec3(0.0, -4.0, 0.0), 0.0, 9.0).t;",
        );
        rig.place(&oracle::grid(1, |_, _| 0.0), Mat4::IDENTITY);
        rig.pass(&program, "full", Dispatch::new(1), &binds);
        assert_eq!(rig.read::<f32>(&names[0].1), [0.5]);
    }
}
