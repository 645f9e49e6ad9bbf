//! Rays follow a scene that changes from frame to frame.

use compute_scene::glam::{Mat4, Vec3};
use compute_scene::{Material, MeshData, Object, VertexLayout};
use fastrand::Rng;

use crate::oracle::{self, Ray, World};
use crate::rig::{Rig, on_both_backends};

#[test]
fn objects_and_meshes_can_come_move_and_go_on_any_frame() {
    on_both_backends(|rig| {
        let rng = &mut Rng::with_seed(8);
        let (mut world, mut objects, mut hits) = (World::default(), Vec::<Object>::new(), 0);
        for _frame in 0..40 {
            for _ in 0..rng.usize(1..4) {
                let some = rng.choice(0..objects.len()).map(|at| objects[at].clone());
                let (transform, material) = (oracle::transform(rng), oracle::material(rng));
                match (rng.u8(..10), some) {
                    (0, Some(object)) => object.remove(),
                    (1, Some(object)) => object.mesh().destroy(),
                    (2 | 3, Some(object)) => {
                        object.set_transform(transform).unwrap();
                        world.0.get_mut(&object.slot()).unwrap().1 = transform;
                    }
                    (4, Some(object)) => {
                        object.set_material(&material).unwrap();
                        world.0.get_mut(&object.slot()).unwrap().2 = material;
                    }
                    (5 | 6, Some(twin)) => {
                        let (data, _, material) = world.0[&twin.slot()].clone();
                        objects.push(rig.scene.add(twin.mesh(), transform, &material).unwrap());
                        world
                            .0
                            .insert(objects.last().unwrap().slot(), (data, transform, material));
                    }
                    _ => {
                        let triangles = rng.usize(1..60);
                        let data = oracle::soup(rng, triangles);
                        objects.push(
                            rig.scene
                                .add(&rig.mesh(&data), transform, &material)
                                .unwrap(),
                        );
                        world
                            .0
                            .insert(objects.last().unwrap().slot(), (data, transform, material));
                    }
                }
                objects.retain(|object| object.placed().is_some());
                world
                    .0
                    .retain(|slot, _| objects.iter().any(|object| object.slot() == *slot));
            }
            let rays = oracle::rays(rng, 60);
            hits += world.check(&rays, &rig.trace(&rays));
        }
        assert!(hits > 500, "{hits}");
    });
}

#[test]
fn moving_objects_builds_no_mesh_again() {
    on_both_backends(|rig| {
        let mesh = rig.mesh(&oracle::grid(4, |_, _| 0.0));
        let at = |index: usize, height| {
            Mat4::from_translation(Vec3::new(3.0 * index as f32, height, 0.0))
        };
        let objects = Vec::from_iter((0..1000).map(|index| {
            rig.scene
                .add(&mesh, at(index, 0.0), &Material::default())
                .unwrap()
        }));
        let rays = Vec::from_iter(
            (0..1000).map(|index| Ray::new(Vec3::new(3.0 * index as f32, 9.0, 0.1), Vec3::NEG_Y)),
        );
        for height in [1.0, 5.0] {
            for (index, object) in objects.iter().enumerate() {
                object.set_transform(at(999 - index, height)).unwrap();
            }
            let found = rig
                .trace(&rays)
                .into_iter()
                .map(|hit| hit.map(|hit| (hit.instance, hit.t.round() as f32)));
            assert!(found.eq((0..1000).rev().map(|slot| Some((slot, 9.0 - height)))));
        }
        let stats = rig.scene.stats();
        assert_eq!((stats.mesh_builds, stats.mesh_refits), (1, 0));
    });
}

#[test]
fn rays_follow_a_deformed_mesh_within_the_frame() {
    for layout in [VertexLayout::Full, VertexLayout::Packed] {
        on_both_backends(|rig| {
            let rng = &mut Rng::with_seed(9);
            let mut data = oracle::soup(rng, 150);
            data.layout = layout;
            let mesh = rig.mesh(&data);
            let transforms = [Mat4::IDENTITY, oracle::transform(rng)];
            for transform in transforms {
                rig.scene
                    .add(&mesh, transform, &Material::default())
                    .unwrap();
            }
            // The first time is before any ray. Each takes the mesh well out of its old boxes.
            for _ in 0..3 {
                rig.deform(&mesh, "zeroSetVertexPosition(i, zeroVertexPosition(i).yzx * 1.25 + vec3(1.0, 0.0, -1.0));
                                   zeroSetVertexNormal(i, zeroVertexNormal(i).yzx);
                                   zeroSetVertexUv(i, zeroVertexUv(i).yx);");
                data.positions
                    .iter_mut()
                    .for_each(|at| *at = [at[1] * 1.25 + 1.0, at[2] * 1.25, at[0] * 1.25 - 1.0]);
                data.normals
                    .iter_mut()
                    .flatten()
                    .for_each(|normal| normal.rotate_left(1));
                data.uvs.iter_mut().flatten().for_each(|uv| uv.reverse());
                let world = World(
                    (0..)
                        .zip(
                            transforms
                                .map(|transform| (data.clone(), transform, Material::default())),
                        )
                        .collect(),
                );
                let rays = oracle::rays(rng, 300);
                assert!(world.check(&rays, &rig.trace(&rays)) > 60);
            }
            let stats = rig.scene.stats();
            assert_eq!((stats.mesh_builds, stats.mesh_refits), (1, 2));
        });
    }
}

#[test]
fn a_mesh_that_starts_as_one_point_can_be_given_its_shape_by_a_shader() {
    on_both_backends(|rig| {
        let object = rig.place(&MeshData::new(vec![[0.0; 3]; 30_000]), Mat4::IDENTITY);
        let rays =
            [7.25, 9999.25, 10_000.25].map(|x| Ray::new(Vec3::new(x, 0.25, 2.0), Vec3::NEG_Z));
        assert!(rig.trace(&rays).iter().all(Option::is_none));
        rig.deform(object.mesh(), "zeroSetVertexPosition(i, vec3(f32(i / 3u) + f32(i % 3u == 1u), f32(i % 3u == 2u), 0.0));");
        let found = Vec::from_iter(rig.trace(&rays).into_iter().map(|hit| Some(hit?.primitive)));
        assert_eq!(found, [Some(7), Some(9999), None]);
    });
}

#[test]
fn meshes_that_come_and_go_leave_nothing_behind() {
    on_both_backends(|rig| {
        let mut held_after_a_round = || {
            let object = rig.place(&oracle::grid(8, |_, _| 0.0), Mat4::IDENTITY);
            rig.deform(
                object.mesh(),
                "zeroSetVertexPosition(i, zeroVertexPosition(i) * 2.0);",
            );
            assert!(rig.trace(&[Ray::new(Vec3::splat(1.5), Vec3::NEG_Y)])[0].is_some());
            object.mesh().destroy();
            rig.finish();
            rig.gpu.client().inventory().totals()
        };
        let first = held_after_a_round();
        assert!((0..10).all(|_| held_after_a_round() == first));
        rig.scene.set_raytrace(false);
        rig.finish();
        assert!(
            rig.gpu
                .client()
                .inventory()
                .owned_by("@scene")
                .next()
                .is_none()
        );
    });
}

#[test]
fn on_a_new_device_the_meshes_are_gone_and_new_ones_are_traced() {
    compute_testing::claim_device();
    on_both_backends(|rig| {
        let rng = &mut Rng::with_seed(3);
        let mut lost = None::<Object>;
        for software_rays in [true, false, true] {
            let (data, material) = (oracle::soup(rng, 40), Material::default());
            let mesh = rig.scene.create_mesh(Some("same guid"), &data).unwrap();
            let object = rig.scene.add(&mesh, Mat4::IDENTITY, &material).unwrap();
            if let Some(lost) = lost.replace(object.clone()) {
                assert!(lost.placed().is_none() && !lost.mesh().is_alive());
                lost.mesh().destroy();
            }
            let mut world = World::default();
            world
                .0
                .insert(object.slot(), (data, Mat4::IDENTITY, material));
            let rays = oracle::rays(rng, 200);
            assert!(world.check(&rays, &rig.trace(&rays)) > 10);

            rig.gpu.device().destroy();
            let options = compute_gpu::DeviceOptions::default().software_rays(software_rays);
            let (device, queue) = compute_gpu::open_device(options).unwrap();
            rig.gpu.attach(&device, &queue);
        }
    });
}

#[test]
fn what_a_refused_frame_was_to_build_is_built_again() {
    on_both_backends(|rig| {
        let rng = &mut Rng::with_seed(4);
        let (data, rays) = (oracle::soup(rng, 40), oracle::rays(rng, 200));
        let object = rig.place(&data, Mat4::IDENTITY);
        // So that nothing below waits for a compile, and all of it falls in one frame.
        let mut world = World::default();
        world
            .0
            .insert(object.slot(), (data, Mat4::IDENTITY, Material::default()));
        world.check(&rays, &rig.trace(&rays));

        let moved = Mat4::from_translation(Vec3::X);
        object.set_transform(moved).unwrap();
        world.0.get_mut(&object.slot()).unwrap().1 = moved;
        rig.queue_trace(&rays);
        let invalid = rig
            .gpu
            .client()
            .encode([], |encoder, _| encoder.pop_debug_group());
        invalid.unwrap();
        rig.finish();
        assert_eq!(rig.gpu.client().refused_frames(), 1);
        assert!(world.check(&rays, &rig.trace(&rays)) > 10);
    });
}

#[test]
fn vertices_that_went_with_the_device_cannot_be_adopted() {
    compute_testing::claim_device();
    let mut rig = Rig::new();
    let data = oracle::soup(&mut Rng::with_seed(3), 4);
    let floats = data.positions.len() * data.layout.stride() as usize / 4;
    let vertices = rig.floats(&vec![0.0; floats]);
    let (device, queue) = compute_gpu::open_device(Default::default()).unwrap();
    rig.gpu.attach(&device, &queue);
    let error = rig.scene.adopt_mesh(None, &data, &vertices).unwrap_err();
    assert!(error.to_string().contains("was lost with the device"));
    rig.finish();
    assert_eq!(rig.gpu.client().inventory().totals().count, 0);
}
