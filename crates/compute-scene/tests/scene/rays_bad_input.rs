//! Rays and triangles that mean nothing give a miss, and harm no other.

use compute_scene::MeshData;
use compute_scene::glam::{Mat4, Vec3};

use crate::oracle::{self, Ray};
use crate::rig::on_both_backends;

#[test]
fn a_ray_that_is_no_ray_misses() {
    let good = Ray::new(Vec3::new(0.1, 1.0, 0.3), Vec3::NEG_Y);
    let mut bad = vec![
        Ray {
            dir: Vec3::ZERO,
            ..good
        },
        Ray {
            t_min: f32::NAN,
            ..good
        },
        Ray {
            t_max: f32::NAN,
            ..good
        },
        Ray {
            t_min: f32::INFINITY,
            ..good
        },
        Ray {
            t_min: 2.0,
            t_max: 0.5,
            ..good
        },
        Ray {
            t_min: -9.0,
            t_max: -1.0,
            dir: Vec3::Y,
            ..good
        },
        Ray {
            t_min: -9.0,
            dir: Vec3::Y,
            ..good
        },
    ];
    for value in [f32::NAN, -f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
        bad.extend([
            Ray {
                origin: good.origin.with_x(value),
                ..good
            },
            Ray {
                dir: good.dir.with_y(value),
                ..good
            },
        ]);
    }
    on_both_backends(|rig| {
        for offset in [0.0, 5.0] {
            rig.place(
                &oracle::grid(8, |_, _| 0.0),
                Mat4::from_translation(Vec3::X * offset),
            );
            assert!(rig.trace(&bad).iter().all(Option::is_none));
            let extreme = [
                Ray {
                    t_min: f32::NEG_INFINITY,
                    ..good
                },
                Ray {
                    t_min: -0.0,
                    dir: Vec3::new(-0.0, -1.0, 1e-40),
                    ..good
                },
                Ray {
                    dir: good.dir * 1e-12,
                    ..good
                },
                Ray {
                    dir: good.dir * 1e12,
                    ..good
                },
            ];
            for (ray, hit) in extreme.iter().zip(rig.trace(&extreme)) {
                assert!(
                    hit.is_some_and(|hit| (hit.t * f64::from(ray.dir.y) + 1.0).abs() < 1e-5),
                    "{ray:?}"
                );
            }
        }
    });
}

#[test]
fn triangles_with_no_area_are_never_hit() {
    let (a, b, c) = ([0.0, 1.0, 0.0], [1.0, 3.0, 3.0], [3.0, 7.0, 9.0]);
    let floor = [
        [-900.0, 0.0, -900.0],
        [0.0, 0.0, 900.0],
        [900.0, 0.0, -900.0],
    ];
    let data = MeshData::new([[b, b, b], [a, a, b], [a, b, c], floor].concat());
    let rng = &mut fastrand::Rng::with_seed(1);
    let rays = Vec::from_iter((0..500).map(|step| {
        let at = Vec3::from(a).lerp(c.into(), (step % 49) as f32 / 48.0);
        let from = oracle::point(rng).with_y(1.0) * (step % 5) as f32 + Vec3::Y;
        Ray::new(at + from, -from)
    }));
    on_both_backends(|rig| {
        rig.place(&data, Mat4::IDENTITY);
        assert!(
            rig.trace(&rays)
                .iter()
                .all(|hit| hit.is_some_and(|hit| hit.primitive == 3))
        );
    });
}

#[test]
fn a_mesh_that_a_shader_sends_out_of_reach_hides_no_other() {
    on_both_backends(|rig| {
        let [near, far] = [(); 2].map(|()| rig.place(&oracle::grid(2, |_, _| 0.0), Mat4::IDENTITY));
        rig.deform(
            far.mesh(),
            "zeroSetVertexPosition(i, zeroVertexPosition(i) - vec3(0.0, 3e38, 0.0));",
        );
        let found = rig.trace(&[Ray::new(Vec3::splat(0.3), Vec3::NEG_Y)]);
        assert_eq!(found[0].map(|hit| hit.instance), Some(near.slot()));
    });
}

#[test]
fn vertices_that_a_shader_makes_nan_or_infinite_take_only_their_own_triangles_away() {
    on_both_backends(|rig| {
        let object = rig.place(&oracle::grid(8, |_, _| 0.0), Mat4::IDENTITY);
        rig.place(&oracle::grid(1, |_, _| -1.0), Mat4::IDENTITY);
        rig.deform(
            object.mesh(),
            "if zeroVertexPosition(i).x < 0.0 { zeroSetVertexPosition(i, vec3(bitcast<f32>(0x7f800000u + i % 2u * 0x400000u))); }
             zeroSetVertexNormal(i, vec3(bitcast<f32>(i % 2u * 0x7fc00000u)));",
        );
        let found = rig.trace(&[-0.6, 0.6].map(|x| Ray::new(Vec3::new(x, 1.0, 0.1), Vec3::NEG_Y)));
        let seen = Vec::from_iter(
            found
                .iter()
                .flatten()
                .map(|hit| (hit.instance, hit.normal.y.round())),
        );
        assert_eq!(seen, [(1, 1.0), (0, 1.0)]);
        assert_eq!(object.mesh().bounds().0.min, [0.0, 0.0, -1.0]);
    });
}
