//! Software rays beside a plain binary tree, on primary rays and on diffuse bounces.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use compute::gpu::Profiling;
use compute::runtime::models::Model;
use compute::scene::glam::{DVec4, Mat4, Vec3, Vec4};
use compute::scene::{Material, MeshData};
use compute::{Buffer, Dispatch, PassDesc};

use super::{models, plain_tree};
use crate::bench::Bench;
use crate::host::{Host, store_of};
use crate::report::Row;

const RAYS: &str = "{ name: rays, element: vec4f, access: read }, { name: found, element: vec2f }";
const CAST: &str = include_str!("../../shaders/scene/cast.wgsl");
const TRACED: &str = include_str!("../../shaders/scene/traced.wgsl");
const PLAIN: &str = include_str!("../../shaders/scene/plain_tree.wgsl");

const PICTURE: [u32; 2] = [1920, 1080];
const PICTURE_ON_A_CPU: [u32; 2] = [256, 144];
const CASTS_PER_FRAME: u32 = 4;

/// An origin and a direction.
type Ray = [Vec4; 2];

/// A ray's result: the distance, and the triangle or -1.
type Found = [f32; 2];

pub(crate) fn measure(bench: &Bench) -> Result<Vec<Row>> {
    if !bench.can_time_the_gpu() {
        return Ok(Vec::new());
    }
    let (picture, rings) = bench.size((PICTURE, 1500), (PICTURE_ON_A_CPU, 150));
    let model = bench.model.as_deref().map(models::load).transpose()?;
    let mesh = model.as_ref().map(Model::merged).transpose()?;
    let mesh = mesh.unwrap_or_else(|| models::knot(rings));
    let corners = models::corners(&mesh);
    let whole = |mesh| Tracer::of_scene(bench, &[(mesh, Mat4::IDENTITY)]);
    let tenfold = models::tenfold(&mesh);
    let (ours, finer) = (whole(&mesh)?, whole(&tenfold)?);
    let eighths = models::eighths(&mesh);
    let parts = match &model {
        Some(model) => Vec::from_iter(model.nodes.iter().map(|node| {
            let transform = Mat4::from_cols_array(&node.transform);
            (&model.parts[node.part], transform)
        })),
        None => Vec::from_iter(eighths.iter().map(|part| (part, Mat4::IDENTITY))),
    };
    let apart = Tracer::of_scene(bench, &parts)?;
    let plain = Tracer::plain(bench, &corners)?;

    let case = format!("first trace of {} triangles", corners.len());
    let mut rows = vec![Row::new(case, ours.preparation.as_secs_f64() * 1e3, "ms")];
    let mut rays = primary(&corners, picture);
    for case in ["primary", "bounce"] {
        let mut casts = [
            ours.cast(&rays)?,
            plain.cast(&rays)?,
            finer.cast(&rays)?,
            apart.cast(&rays)?,
        ];
        let micros = bench.medians(casts.each_mut().map(|cast| &mut *cast.time as _))?;
        let [found, by_plain, by_finer, by_parts] = casts.map(|cast| (cast.read)());
        let found = found?;
        check(&corners, &rays, &found, &[by_plain?, by_finer?, by_parts?])?;

        let [speed, plain_speed, _, parts_speed] =
            micros.map(|micros| rays.len() as f64 / micros / 1e3);
        let hits = found.iter().filter(|[_, triangle]| *triangle >= 0.0);
        let percent = 100 * hits.count() / rays.len();
        let whole = format!("{} {case} rays, {percent}% hit", rays.len());
        let in_parts = format!("{case} rays, as {} objects", parts.len());
        let row =
            |name, speed| Row::new(name, speed, "G/s").beside("plain binary tree", plain_speed);
        rows.extend([
            row(whole, speed).at_least(1.5),
            row(in_parts, parts_speed),
            Row::new(format!("{case} rays, 10x the triangles"), micros[2], "us")
                .beside("1x", micros[0])
                .at_most(2.0),
        ]);
        rays = bounces(&corners, &rays, &found);
    }
    Ok(rows)
}

/// A shader, and the triangles that it finds.
struct Tracer<'a> {
    host: RefCell<Host<'a>>,
    tables: Vec<(&'static str, Buffer)>,
    /// The time from the mesh's upload until a ray has been traced.
    preparation: Duration,
}

struct Cast<'a> {
    time: Box<dyn FnMut() -> Result<Duration> + 'a>,
    read: Box<dyn FnOnce() -> Result<Vec<Found>> + 'a>,
}

impl<'a> Tracer<'a> {
    fn new(bench: &'a Bench, bindings: &str, nearest: &str) -> Result<Self> {
        let store = store_of(&[("cast", &[RAYS, bindings], &[CAST, nearest].concat())]);
        let host = Host::over(bench, store, "cast", 0)?;
        host.runtime.client().set_profiling(Profiling::EveryFrame);
        Ok(Self {
            host: RefCell::new(host),
            tables: Vec::new(),
            preparation: Duration::ZERO,
        })
    }

    fn of_scene(bench: &'a Bench, objects: &[(&MeshData, Mat4)]) -> Result<Self> {
        let binding = "{ name: scene, kind: acceleration_structure }";
        let mut tracer = Self::new(bench, binding, TRACED)?;
        let (scene, start) = (tracer.host.borrow().runtime.scene().clone(), Instant::now());
        scene.set_raytrace(true);
        for (mesh, transform) in objects {
            let mesh = scene.create_mesh(None, mesh)?;
            scene.add(&mesh, *transform, &Material::default())?;
        }
        (tracer.cast(&[[Vec4::ONE; 2]])?.time)()?;
        tracer.preparation = start.elapsed();
        Ok(tracer)
    }

    fn plain(bench: &'a Bench, corners: &[[Vec3; 3]]) -> Result<Self> {
        let bindings = "{ name: nodes, element: Node, access: read }, { name: triangles, element: Triangle, access: read }";
        let mut tracer = Self::new(bench, bindings, PLAIN)?;
        let [nodes, triangles] = plain_tree::build(corners);
        for (name, words) in [("nodes", nodes), ("triangles", triangles)] {
            let table = tracer.host.get_mut().upload(&words)?;
            tracer.tables.push((name, table));
        }
        Ok(tracer)
    }

    fn cast(&self, rays: &[Ray]) -> Result<Cast<'_>> {
        let host = self.host.borrow();
        let found = host.upload(&vec![[f32::NAN; 2]; rays.len()])?;
        let mut call = Dispatch::new(rays.len().div_ceil(64) as u32);
        let own = [("rays", host.upload(rays)?), ("found", found.clone())];
        for (name, buffer) in self.tables.iter().chain(&own) {
            call.push_named(name, buffer);
        }
        let mut pass = PassDesc::new(&host.shader, call);
        pass.once = true;
        Ok(Cast {
            time: Box::new(move || {
                let mut host = self.host.borrow_mut();
                for _ in 0..CASTS_PER_FRAME {
                    host.runtime.add_pass(pass.clone())?;
                }
                host.gpu_time("cast", CASTS_PER_FRAME)
            }),
            read: Box::new(move || self.host.borrow_mut().read(&found)),
        })
    }
}

/// Primary rays in tiles of 8 by 8, from the front, at the middle of the mesh's surface. The picture
/// is as wide as most of that surface: three standard deviations.
fn primary(corners: &[[Vec3; 3]], [width, height]: [u32; 2]) -> Vec<Ray> {
    let mean = |of: &dyn Fn(Vec3) -> Vec3| {
        let weighted = |&[a, b, c]: &[Vec3; 3]| {
            of((a + b + c) / 3.0).extend(1.0).as_dvec4() * f64::from((b - a).cross(c - a).length())
        };
        let sum: DVec4 = corners.iter().map(weighted).sum();
        sum.project().as_vec3()
    };
    let middle = mean(&|point| point);
    let size = 3.0 * mean(&|point| (point - middle).powf(2.0)).powf(0.5);
    let eye = middle + Vec3::Z * (size.z + size.x);
    let ray = |at: u32| {
        let (tile, within) = (at / 64, at % 64);
        let [x, y] = [
            tile % (width / 8) * 8 + within % 8,
            tile / (width / 8) * 8 + within / 8,
        ]
        .map(|pixel| pixel as f32 + 0.5);
        let offset =
            Vec3::new(x - width as f32 / 2.0, height as f32 / 2.0 - y, 0.0) * size.x / width as f32;
        [eye, (middle + offset - eye).normalize()].map(|part| part.extend(0.0))
    };
    (0..width * height).map(ray).collect()
}

/// One diffuse bounce from each hit.
fn bounces(corners: &[[Vec3; 3]], rays: &[Ray], found: &[Found]) -> Vec<Ray> {
    let mut rng = fastrand::Rng::with_seed(1);
    let bounce = |([origin, dir], &[t, triangle]): (&Ray, &Found)| {
        let [a, b, c] = corners[triangle as usize];
        let normal = (b - a).cross(c - a).normalize_or(Vec3::Y);
        let normal = normal * -normal.dot(dir.truncate()).signum();
        let (z, turn) = (rng.f32() * 2.0 - 1.0, rng.f32() * std::f32::consts::TAU);
        let on_sphere = (Vec3::new(turn.cos(), turn.sin(), 0.0) * (1.0 - z * z).sqrt()).with_z(z);
        let start = (*origin + t * *dir).truncate() + normal * t * 1e-4;
        [start, (normal + on_sphere).normalize_or(normal)].map(|part| part.extend(0.0))
    };
    rays.iter()
        .zip(found)
        .filter(|(_, [_, triangle])| *triangle >= 0.0)
        .map(bounce)
        .collect()
}

/// Holds every distance to the other tracers', and a few hundred to a search of all triangles.
fn check(
    corners: &[[Vec3; 3]],
    rays: &[Ray],
    found: &[Found],
    others: &[Vec<Found>],
) -> Result<()> {
    let is_near = |a: f32, b: f32| (a - b).abs() <= 1e-3 * a.max(1e-2);
    for other in others {
        let pairs = found.iter().zip(other);
        let differing = pairs.filter(|(a, b)| !is_near(a[0], b[0])).count();
        // Where a ray grazes an edge, rounding decides.
        ensure!(
            differing <= found.len() / 2000,
            "two tracers differ on {differing} rays"
        );
    }
    let is_wrong = |(ray, [t, _]): &(&Ray, &Found)| {
        let [origin, dir] = ray.map(|part| part.truncate().as_dvec3());
        let distance = |corners: &[Vec3; 3]| {
            let [a, b, c] = corners.map(|corner| corner.as_dvec3() - origin);
            let sides = [a.cross(b), b.cross(c), c.cross(a)].map(|side| side.dot(dir));
            let is_inside =
                sides.iter().all(|side| *side >= 0.0) || sides.iter().all(|side| *side <= 0.0);
            Some(a.cross(b).dot(c) / sides.iter().sum::<f64>()).filter(|t| is_inside && *t > 0.0)
        };
        let nearest = corners.iter().filter_map(distance).fold(1e30, f64::min);
        !is_near(*t, nearest as f32)
    };
    let sample = rays.iter().zip(found).step_by(rays.len() / 300 + 1);
    let wrong = sample.filter(is_wrong).count();
    ensure!(
        wrong <= 1,
        "{wrong} of 300 rays differ from a search of all triangles"
    );
    Ok(())
}
