//! Rays against every triangle of a scene in turn, in `f64`, and random things to try them on.

use std::collections::BTreeMap;

use compute_scene::glam::{DVec2, DVec3, EulerRot, Mat4, Quat, Vec2, Vec3};
use compute_scene::{Material, MeshData};
use fastrand::Rng;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Ray {
    pub(crate) origin: Vec3,
    pub(crate) dir: Vec3,
    pub(crate) t_min: f32,
    pub(crate) t_max: f32,
}

impl Ray {
    pub(crate) fn new(origin: Vec3, dir: Vec3) -> Self {
        Self {
            origin,
            dir,
            t_min: 0.0,
            t_max: f32::INFINITY,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Hit {
    pub(crate) t: f64,
    pub(crate) instance: u32,
    pub(crate) primitive: u32,
    pub(crate) bary: DVec2,
    pub(crate) normal: DVec3,
    pub(crate) uv: DVec2,
    pub(crate) material: Material,
}

impl Hit {
    /// From the numbers that `trace.wgsl` stores for one ray.
    pub(crate) fn from_shader(numbers: &[f32; 24]) -> Option<Self> {
        let part = |at: usize| &numbers[at..];
        assert!(numbers[0] >= 0.0, "the shader did not run");
        assert_eq!(
            numbers[0], numbers[1],
            "the closest hit and any hit disagree"
        );
        let mut material = Material::default();
        material.base_color.copy_from_slice(&numbers[12..16]);
        material.emissive.copy_from_slice(&numbers[16..19]);
        (material.metallic, material.roughness) = (numbers[19], numbers[20]);
        (numbers[0] == 1.0).then(|| Self {
            t: numbers[11].into(),
            instance: numbers[2] as u32,
            primitive: numbers[3] as u32,
            bary: Vec2::from_slice(part(4)).as_dvec2(),
            uv: Vec2::from_slice(part(6)).as_dvec2(),
            normal: Vec3::from_slice(part(8)).as_dvec3(),
            material,
        })
    }

    pub(crate) fn agrees_with(&self, other: &Self) -> bool {
        (self.instance, self.primitive, self.material)
            == (other.instance, other.primitive, other.material)
            && (self.t - other.t).abs() <= 1e-3 * other.t.abs().max(1.0)
            && self.bary.abs_diff_eq(other.bary, 5e-3)
            && self.uv.abs_diff_eq(other.uv, 1e-2)
            && self.normal.abs_diff_eq(other.normal, 2e-2)
    }
}

/// What a test has put in its scene, by slot.
#[derive(Default)]
pub(crate) struct World(pub(crate) BTreeMap<u32, (MeshData, Mat4, Material)>);

/// How near an edge, or an end of the ray, rounding may decide either way.
const DOUBT: f64 = 1e-3;

impl World {
    /// Asserts that each result is the nearest hit, and gives how many hit.
    #[track_caller]
    pub(crate) fn check(&self, rays: &[Ray], found: &[Option<Hit>]) -> usize {
        for (ray, found) in rays.iter().zip(found) {
            let possible = self.hits(ray);
            let sure = possible
                .iter()
                .filter(|(_, is_sure)| *is_sure)
                .map(|(hit, _)| hit.t);
            let nearest = sure.fold(f64::INFINITY, f64::min);
            let is_right = match found {
                None => nearest.is_infinite(),
                Some(found) => {
                    found.t <= nearest + DOUBT * nearest.max(1.0)
                        && possible.iter().any(|(hit, _)| found.agrees_with(hit))
                }
            };
            assert!(is_right, "{ray:?} gave {found:#?}, and meets {possible:#?}");
        }
        found.iter().flatten().count()
    }

    /// Every hit that there may be, and whether it is beyond doubt.
    fn hits(&self, ray: &Ray) -> Vec<(Hit, bool)> {
        let (origin, dir) = (ray.origin.as_dvec3(), ray.dir.as_dvec3());
        let mut hits = Vec::new();
        for (&instance, (data, transform, material)) in &self.0 {
            let transform = transform.as_dmat4();
            let points = Vec::from_iter(
                data.positions
                    .iter()
                    .map(|&at| transform.transform_point3(Vec3::from(at).as_dvec3())),
            );
            for (primitive, corners) in (0..).zip(data.triangles()) {
                let [a, b, c] = corners.map(|at| points[at as usize]);
                let plane = (b - a).cross(c - a);
                let t = plane.dot(a - origin) / plane.dot(dir);
                let at = origin + t * dir;
                let share = |from: DVec3, to: DVec3| {
                    (from - at).cross(to - at).dot(plane) / plane.length_squared()
                };
                let weights = [share(b, c), share(c, a), share(a, b)];
                let margins = [t - f64::from(ray.t_min), f64::from(ray.t_max) - t];
                let is_within =
                    |margin: f64| weights.iter().chain(&margins).all(|value| *value > margin);
                if !is_within(-DOUBT) {
                    continue;
                }
                let normals = data
                    .normals
                    .clone()
                    .unwrap_or_else(|| data.computed_normals());
                let weighted = || corners.map(|at| at as usize).into_iter().zip(weights);
                let normal = weighted()
                    .map(|(at, weight)| Vec3::from(normals[at]).as_dvec3().normalize() * weight);
                let uv = |at: usize| {
                    data.uvs
                        .as_ref()
                        .map_or(DVec2::ZERO, |uvs| Vec2::from(uvs[at]).as_dvec2())
                };
                let hit = Hit {
                    t,
                    instance,
                    primitive,
                    bary: DVec2::new(weights[1], weights[2]),
                    normal: transform
                        .inverse()
                        .transpose()
                        .transform_vector3(normal.sum())
                        .normalize(),
                    uv: weighted().map(|(at, weight)| uv(at) * weight).sum(),
                    material: *material,
                };
                hits.push((hit, is_within(DOUBT)));
            }
        }
        hits
    }
}

/// In a cube from -1 to 1.
pub(crate) fn point(rng: &mut Rng) -> Vec3 {
    Vec3::from_array([(); 3].map(|()| rng.f32() * 2.0 - 1.0))
}

/// Loose triangles, whose normals lean no more than 45 degrees from their own.
pub(crate) fn soup(rng: &mut Rng, triangles: usize) -> MeshData {
    let mut data = MeshData::default();
    let (mut normals, mut uvs) = (Vec::new(), Vec::new());
    for _ in 0..triangles {
        let (middle, turn) = (point(rng), turn(rng));
        for corner in [
            Vec3::X,
            Vec3::new(-0.5, 0.9, 0.0),
            Vec3::new(-0.5, -0.9, 0.0),
        ] {
            data.positions
                .push((middle + turn * corner * (0.2 + 0.3 * rng.f32())).into());
            normals.push((turn * (Vec3::Z + 0.4 * point(rng))).normalize().into());
            uvs.push([rng.f32(), rng.f32()]);
        }
    }
    (data.normals, data.uvs) = (Some(normals), Some(uvs));
    data
}

/// A square from -1 to 1 in x and z, of `cells` by `cells` pairs of triangles that face up.
pub(crate) fn grid(cells: u32, mut height: impl FnMut(f32, f32) -> f32) -> MeshData {
    let (side, mut data) = (cells + 1, MeshData::default());
    for at in 0..side * side {
        let [x, z] = [at % side, at / side].map(|step| 2.0 * step as f32 / cells as f32 - 1.0);
        data.positions.push([x, height(x, z), z]);
    }
    let corners = (0..cells * cells).map(|cell| cell / cells * side + cell % cells);
    data.indices = Some(
        corners
            .flat_map(|at| [at, at + side, at + 1, at + 1, at + side, at + side + 1])
            .collect(),
    );
    data
}

fn turn(rng: &mut Rng) -> Quat {
    let [x, y, z] = (point(rng) * std::f32::consts::PI).to_array();
    Quat::from_euler(EulerRot::XYZ, x, y, z)
}

/// Turned, scaled unevenly, and mirrored half of the time.
pub(crate) fn transform(rng: &mut Rng) -> Mat4 {
    let scale = (point(rng).abs() + 0.5) * point(rng).signum();
    Mat4::from_scale_rotation_translation(scale, turn(rng), point(rng) * 3.0)
}

pub(crate) fn material(rng: &mut Rng) -> Material {
    let mut material = Material::default();
    material.base_color = point(rng).abs().extend(rng.f32()).into();
    material.emissive = point(rng).abs().into();
    (material.metallic, material.roughness) = (rng.f32(), rng.f32());
    material
}

/// Of any length, from inside and outside the scene; a third along an axis, and a third cut short.
pub(crate) fn rays(rng: &mut Rng, count: usize) -> Vec<Ray> {
    let ray = |index| {
        let origin = point(rng) * 4.0;
        let mut ray = Ray::new(
            origin,
            (point(rng) * 2.0 - origin) * (0.1 + 3.0 * rng.f32()),
        );
        match index % 3 {
            0 => ray.dir = Vec3::AXES[rng.usize(..3)] * if rng.bool() { 2.0 } else { -0.5 },
            1 => (ray.t_min, ray.t_max) = (0.3 * rng.f32(), 0.3 + rng.f32()),
            _ => {}
        }
        ray
    };
    (0..count).map(ray).collect()
}
