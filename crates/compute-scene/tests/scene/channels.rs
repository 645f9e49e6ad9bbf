//! An engine's own textures as the frame's channels, the environment and the camera.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use compute_gpu::{Bind, Dispatch, Filter, Object, Role, SamplerDesc, TextureDesc, wgpu};
use compute_scene::glam::{Mat4, Vec3};
use compute_scene::{Camera, Channel, Painter, Scene, SceneError};
use compute_schema::TextureFormat;

use crate::oracle;
use crate::rig::Rig;

/// Fills the depth with a tenth for each object, and counts its calls.
pub(crate) struct Clearer(pub(crate) Arc<AtomicU32>);

impl Painter for Clearer {
    fn paint(&mut self, scene: &Scene, _: &Camera) -> Result<(), SceneError> {
        self.0.fetch_add(1, Ordering::Relaxed);
        for (channel, format) in [
            (Channel::Depth, wgpu::TextureFormat::Depth24PlusStencil8),
            (Channel::Material, wgpu::TextureFormat::Rgba8Uint),
        ] {
            let texture = scene
                .client()
                .device()
                .create_texture(&wgpu::TextureDescriptor {
                    label: None,
                    size: wgpu::Extent3d::default(),
                    mip_level_count: 1,
                    sample_count: 1,
                    dimension: wgpu::TextureDimension::D2,
                    format,
                    usage: wgpu::TextureUsages::RENDER_ATTACHMENT
                        | wgpu::TextureUsages::TEXTURE_BINDING,
                    view_formats: &[],
                    texture_binding_view_dimension: None,
                });
            scene.set_channel(channel, &texture)?;
        }
        let load = wgpu::LoadOp::Clear(scene.objects().len() as f32 / 10.0);
        Ok(scene
            .client()
            .encode([Channel::Depth.key().into()], move |encoder, objects| {
                let [Object::Texture(depth, _)] = objects else {
                    panic!("{objects:?}")
                };
                encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                    depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                        view: &depth.create_view(&Default::default()),
                        depth_ops: Some(wgpu::Operations {
                            load,
                            store: wgpu::StoreOp::Store,
                        }),
                        stencil_ops: None,
                    }),
                    ..Default::default()
                });
            })?)
    }
}

pub(crate) fn camera() -> Camera {
    Camera::new(
        Vec3::new(1.0, 2.0, 3.0),
        Vec3::new(5.0, 2.0, 3.0),
        90.0,
        [200, 100],
    )
}

#[test]
fn a_painter_draws_in_call_order_and_only_when_a_changed_scene_is_read() {
    let (mut rig, paints) = (Rig::new(), Arc::new(AtomicU32::new(0)));
    rig.scene.set_painter(Clearer(paints.clone()));
    rig.scene.set_camera(camera()).unwrap();
    let index = "params: [{ name: at, type: int }]";
    let in_a_pass = rig.program(
        "pass",
        &format!("bindings: [{{ name: depth, kind: texture_depth }}, {{ name: out }}]\n{index}"),
        "out[params.at] = textureLoad(depth, vec2(0), 0);",
    );
    let as_texture = rig.program(
        "plain",
        &format!("bindings: [{{ name: depth, kind: texture2d }}, {{ name: nearest, kind: sampler }}, {{ name: out }}]\n{index}"),
        "out[params.at] = textureSampleLevel(depth, nearest, vec2(0.5), 0.0).x;",
    );
    let mut desc = SamplerDesc::default();
    desc.filter = Filter::Nearest;
    let (out, nearest) = (
        rig.floats(&[0.0; 4]),
        as_texture.create_sampler("nearest", desc).unwrap(),
    );
    for at in [0, 2] {
        rig.place(&oracle::grid(1, |_, _| 0.0), Mat4::IDENTITY);
        let binds = [
            ("out", (&out).into()),
            ("depth", compute_scene::Channel::Depth.key().into()),
        ];
        rig.pass(
            &in_a_pass,
            "depth",
            Dispatch::new(1).param("at", at),
            &binds,
        );
        let call = Dispatch::new(1)
            .bind(Bind::from(compute_scene::Channel::Depth.key()).role(Role::Texture2d))
            .bind(&nearest)
            .bind(&out);
        rig.scene
            .dispatch(&as_texture, call.param("at", at + 1))
            .unwrap();
    }
    rig.place(&oracle::grid(1, |_, _| 0.0), Mat4::IDENTITY);
    assert_eq!(rig.failures(), "");
    let tenths = Vec::from_iter(
        rig.read::<f32>(&out)
            .iter()
            .map(|depth| (depth * 1e4).round() / 1e3),
    );
    assert_eq!(
        (tenths, paints.load(Ordering::Relaxed)),
        (vec![1.0, 1.0, 2.0, 2.0], 2)
    );
}

#[test]
fn the_environment_shows_each_direction_of_its_panorama() {
    let mut rig = Rig::new();
    // Each texel holds the direction that it stands for.
    let direction = |at: u32| {
        let (turn, down) = ((at % 128) as f32 + 0.5, (at / 128) as f32 + 0.5);
        let (turn, down) = (
            (turn / 128.0 - 0.5) * std::f32::consts::TAU,
            down / 64.0 * std::f32::consts::PI,
        );
        [
            down.sin() * turn.sin(),
            down.cos(),
            -down.sin() * turn.cos(),
            1.0,
        ]
    };
    let panorama = rig
        .gpu
        .client()
        .create_texture("sky", TextureDesc::image(128, 64, TextureFormat::Rgba32f))
        .unwrap();
    panorama
        .write(&Vec::from_iter((0..128 * 64).flat_map(direction)))
        .unwrap();
    rig.scene.set_environment(&panorama).unwrap();

    let program = rig.program(
        "look",
        "bindings: [{ name: sky, kind: textureCubeArray }, { name: linear, kind: sampler }, { name: rays, element: vec4f }]",
        "rays_set(i, textureSampleLevel(sky, linear, rays[i].xyz, 0, 0.0));",
    );
    let rng = &mut fastrand::Rng::with_seed(3);
    let directions = Vec::from_iter(
        (0..128).flat_map(|_| oracle::point(rng).normalize().extend(1.0).to_array()),
    );
    let (rays, linear) = (
        rig.floats(&directions),
        program
            .create_sampler("linear", SamplerDesc::default())
            .unwrap(),
    );
    let binds = [
        ("rays", (&rays).into()),
        ("linear", (&linear).into()),
        ("sky", compute_scene::Channel::Environment.key().into()),
    ];
    panorama.clear().unwrap();
    rig.pass(&program, "look", Dispatch::new(2), &binds);
    let errors = rig
        .read::<f32>(&rays)
        .into_iter()
        .zip(directions)
        .map(|(found, wanted)| (found - wanted).abs());
    assert!(errors.fold(0.0, f32::max) < 0.02);
    assert_eq!(rig.failures(), "");
}

#[test]
fn the_camera_is_right_handed_with_depth_from_near_to_far() {
    let mut rig = Rig::new();
    let program = rig.program(
        "project",
        "bindings: [{ name: camera, element: ZeroCamera, array: false, access: read }, { name: points, element: vec4f }]",
        "if i > 2u { return; }
         let clip = camera.projection * camera.view * points[i];
         let back = camera.inverse_view * camera.inverse_projection * clip;
         points[i] = vec4(clip.xyz / clip.w, distance(back.xyz / back.w, camera.position));",
    );
    let mut camera = camera();
    (camera.near, camera.far) = (1.0, 9.0);
    rig.scene.set_camera(camera).unwrap();
    // It looks along +x, so +z is to its right.
    let points = rig.floats(&[2.0, 2.0, 3.0, 1.0, 10.0, 2.0, 3.0, 1.0, 4.0, 5.0, 6.0, 1.0]);
    rig.pass(
        &program,
        "project",
        Dispatch::new(1),
        &[
            ("points", (&points).into()),
            ("camera", compute_scene::Camera::KEY.into()),
        ],
    );
    let expected = [
        0.0,
        0.0,
        0.0,
        1.0,
        0.0,
        0.0,
        1.0,
        9.0,
        0.5,
        1.0,
        0.75,
        27f32.sqrt(),
    ];
    let found = rig.read::<f32>(&points);
    assert!(
        found
            .iter()
            .zip(expected)
            .all(|(found, wanted)| (found - wanted).abs() < 1e-4),
        "{found:?}"
    );

    camera.target = camera.position - Vec3::Y;
    assert!(
        camera
            .view()
            .transform_vector3(Vec3::NEG_Z)
            .abs_diff_eq(Vec3::Y, 1e-6)
    );
}
