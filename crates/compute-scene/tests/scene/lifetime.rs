//! A mesh lives for as long as something can name it.

use compute_scene::Material;
use compute_scene::glam::Mat4;

use crate::oracle;
use crate::rig::Rig;

fn owners(rig: &mut Rig) -> Vec<String> {
    rig.finish();
    let inventory = rig.gpu.client().inventory();
    let keys = inventory.resources().map(|row| &row.key);
    let mut owners =
        Vec::from_iter(keys.filter_map(|key| Some(key.split_once("::vertices")?.0.to_owned())));
    owners.sort();
    owners
}

#[test]
fn each_way_to_name_a_mesh_keeps_it() {
    let mut rig = Rig::new();
    let data = oracle::grid(1, |_, _| 0.0);
    let scene = rig.scene.clone();
    let make = || scene.create_mesh(None, &data).unwrap();
    drop(make());
    let handle = make();
    let object = (scene.add(&make(), Mat4::IDENTITY, &Material::default())).unwrap();
    let vertices = make().vertices().clone();
    make().guid();
    scene.create_mesh(Some("named"), &data).unwrap();
    assert_eq!(
        owners(&mut rig),
        ["mesh-2", "mesh-3", "mesh-4", "mesh-5", "named"]
    );
    assert!(vertices.is_alive() && scene.mesh("mesh-4").is_err());

    object.remove();
    drop((handle, object, vertices));
    assert_eq!(owners(&mut rig), ["mesh-5", "named"]);
}
