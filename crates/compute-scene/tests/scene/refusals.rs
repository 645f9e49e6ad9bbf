//! What is refused at the call, and what is recorded as a failure.

use compute_gpu::{Bind, Dispatch, TextureDesc};
use compute_scene::glam::{Mat4, Vec3, Vec4};
use compute_scene::{Camera, Material, MeshData, VertexLayout};
use compute_schema::TextureFormat;

use crate::channels::{Clearer, camera};
use crate::oracle;
use crate::rig::Rig;

#[test]
fn bad_meshes_transforms_and_cameras_are_refused_and_leave_nothing() {
    let mut rig = Rig::new();
    let meshes: [fn(&mut MeshData); 8] = [
        |data| data.indices = Some(Vec::new()),
        |data| data.indices = None,
        |data| data.indices = Some(vec![0, 1, 2, 3]),
        |data| data.indices = Some(vec![0, 1, 2, 1, 2, 4]),
        |data| data.positions[2][1] = f32::NAN,
        |data| data.uvs = Some(vec![[0.0; 2]; 3]),
        |data| (data.uvs, data.layout) = (Some(vec![[0.5, 2.0]; 4]), VertexLayout::Packed),
        |data| data.positions.resize(1_500_000, [0.0; 3]),
    ];
    let mut messages = Vec::from(meshes.map(|spoil| {
        let mut data = oracle::grid(1, |_, _| 0.0);
        spoil(&mut data);
        rig.scene.create_mesh(None, &data).unwrap_err()
    }));
    let cameras: [fn(&mut Camera); 5] = [
        |camera| camera.target = camera.position,
        |camera| camera.position.x = f32::NAN,
        |camera| camera.fov = 180.0,
        |camera| camera.size = [0, 9000],
        |camera| camera.far = camera.near,
    ];
    messages.extend(cameras.map(|spoil| {
        let mut camera = camera();
        spoil(&mut camera);
        rig.scene.set_camera(camera).unwrap_err()
    }));
    rig.finish();
    assert_eq!(rig.gpu.client().inventory().totals().count, 0);

    let object = rig.place(
        &oracle::grid(1, |_, _| 0.0),
        Mat4::from_scale(Vec3::splat(1e-9)),
    );
    let transforms = [
        Mat4::from_scale(Vec3::new(1.0, 0.0, 1.0)),
        Mat4::from_cols(
            Vec4::new(0.1, 0.2, 0.3, 0.0),
            Vec4::new(0.4, 0.5, 0.6, 0.0),
            Vec4::new(0.7, 0.8, 0.9, 0.0),
            Vec4::W,
        ),
        Mat4::from_translation(Vec3::NAN),
        Mat4::from_translation(Vec3::X).transpose(),
    ];
    messages.extend(transforms.map(|transform| object.set_transform(transform).unwrap_err()));
    let mut material = Material::default();
    material.roughness = f32::INFINITY;
    messages.push(object.set_material(&material).unwrap_err());
    messages.push(
        rig.scene
            .create_mesh(Some("mesh-1"), &oracle::grid(1, |_, _| 0.0))
            .unwrap_err(),
    );
    object.mesh().destroy();
    messages.push(object.set_transform(Mat4::IDENTITY).unwrap_err());
    messages.push(
        rig.scene
            .add(object.mesh(), Mat4::IDENTITY, &Material::default())
            .unwrap_err(),
    );
    insta::assert_snapshot!(String::from_iter(
        messages.iter().map(|error| format!("{error}\n"))
    ));
}

#[test]
fn dispatches_and_passes_that_cannot_run_say_why() {
    let mut rig = Rig::new();
    let mesh = rig.mesh(&oracle::grid(1, |_, _| 0.0));
    let (data, gone) = (rig.floats(&[0.0]), rig.floats(&[0.0]));
    let picture = rig
        .gpu
        .client()
        .create_texture("picture", TextureDesc::image(1, 1, TextureFormat::Rgba8))
        .unwrap();
    gone.destroy();
    let mut count = 0;
    let mut program = |bindings: &str| {
        count += 1;
        rig.program(
            &format!("shader {count:02}"),
            &format!("bindings: [{bindings}]"),
            "",
        )
    };

    const MESH_AND_DATA: &str = "{ name: mesh, kind: vertices }, { name: data }";
    for (bindings, model, call) in [
        (MESH_AND_DATA, "nonesuch", Dispatch::new(1).bind(&data)),
        (MESH_AND_DATA, mesh.guid(), Dispatch::new(1)),
        (MESH_AND_DATA, mesh.guid(), Dispatch::new(1).bind(&gone)),
        (
            MESH_AND_DATA,
            mesh.guid(),
            Dispatch::new(1).bind(mesh.vertices()),
        ),
        ("{ name: data }", mesh.guid(), Dispatch::new(1).bind(&data)),
        (
            "{ name: mesh, kind: vertices }, { name: scene, kind: acceleration_structure }",
            mesh.guid(),
            Dispatch::new(1),
        ),
    ] {
        rig.scene
            .dispatch_on_vertices(&program(bindings), model, call)
            .unwrap();
    }
    program(MESH_AND_DATA)
        .dispatch(&Dispatch::new(1).bind(mesh.vertices()).bind(&data))
        .unwrap();

    let mut pass = |kind: &str, name: &str, bind: Bind| {
        let program = program(&format!("{{ name: data }}, {{ name: seen, {kind} }}"));
        rig.pass(
            &program,
            "pass",
            Dispatch::new(1),
            &[(name, bind), ("data", (&data).into())][usize::from(name.is_empty())..],
        );
    };
    pass("kind: acceleration_structure", "", (&data).into());
    pass("kind: texture2d", "", (&data).into());
    pass("kind: texture2d", "sene", (&picture).into());
    pass("kind: buffer", "seen", (&gone).into());
    pass(
        "kind: texture_depth",
        "seen",
        compute_scene::Channel::Depth.key().into(),
    );
    pass(
        "kind: textureCubeArray",
        "seen",
        compute_scene::Channel::Environment.key().into(),
    );
    pass("kind: buffer", "seen", compute_scene::Camera::KEY.into());
    rig.scene.set_painter(Clearer(Default::default()));
    rig.scene.set_camera(camera()).unwrap();
    pass(
        "kind: texture2d",
        "seen",
        compute_scene::Channel::Material.key().into(),
    );
    pass(
        "kind: texture2d, sample: sint",
        "seen",
        compute_scene::Channel::Material.key().into(),
    );
    pass(
        "kind: texture2d",
        "seen",
        compute_scene::Channel::Depth.key().into(),
    );
    pass(
        "kind: texture_depth",
        "seen",
        compute_scene::Channel::Material.key().into(),
    );
    pass("kind: texture_depth", "seen", (&picture).into());
    pass("kind: textureCubeArray", "seen", (&picture).into());
    pass(
        "kind: storage2d, format: rgba8",
        "seen",
        compute_scene::Channel::Material.key().into(),
    );
    insta::assert_snapshot!(rig.failures());
}

#[test]
fn joints_and_weights_need_the_full_layout_and_a_value_for_each_vertex() {
    let refusal = |edit: fn(&mut MeshData)| {
        let mut data = MeshData::new(vec![[0.0; 3]; 3]);
        (data.joints, data.weights) = (Some(vec![[0; 4]; 3]), Some(vec![[0.25; 4]; 3]));
        data.check().unwrap();
        edit(&mut data);
        data.check().unwrap_err().to_string()
    };
    let packed = refusal(|data| data.layout = compute_scene::VertexLayout::Packed);
    assert!(packed.starts_with("the packed layout has no joints"));
    assert!(refusal(|data| data.joints = Some(vec![])).starts_with("`joints` has values for 0"));
    assert!(refusal(|data| data.weights = Some(vec![])).starts_with("`weights` has values for 0"));
}
