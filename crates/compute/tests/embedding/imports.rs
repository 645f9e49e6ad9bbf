//! A host's textures, read and written by shaders.

use compute::wgpu::util::DeviceExt;
use compute::{Dispatch, ShaderRef, wgpu};

use crate::host::{Host, WRITABLE, device, floats};

/// Three by two, holding 1 to 6.
fn picture(host: &Host) -> wgpu::Texture {
    let texels = bytemuck::cast_slice(&[1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0]);
    (host.device).create_texture_with_data(
        &host.queue,
        &floats([3, 2, 1]),
        Default::default(),
        texels,
    )
}

fn mirror(host: &Host) -> ShaderRef {
    host.kernel(
        "mirror",
        "{ name: before, kind: texture2d }, { name: after, kind: storage2d, format: r32f }",
        "textureStore(after, id.xy, 10.0 * textureLoad(before, vec2u(2u - id.x, id.y), 0));",
    )
}

const MIRRORED: [f32; 6] = [30.0, 20.0, 10.0, 60.0, 50.0, 40.0];

#[test]
fn a_kernel_reads_one_of_the_hosts_textures_and_writes_another() {
    let mut host = Host::on(device());
    let (from, to) = (
        picture(&host),
        host.device.create_texture(&floats([3, 2, 1])),
    );
    host.client().import_texture("from", &from).unwrap();
    let imported = host.client().import_storage_texture("to", &to).unwrap();
    mirror(&host)
        .dispatch(&Dispatch::new([3, 2, 1]).bind("from").bind("to"))
        .unwrap();
    let readback = imported.read().unwrap();
    host.settle();
    assert_eq!(host.renderer.texture("to").unwrap().texture(), &to);
    assert_eq!(readback.take().unwrap().unwrap().to_vec::<f32>(), MIRRORED);

    imported.destroy();
    host.settle();
    assert_eq!(host.read_texture(&to), MIRRORED);
}

#[test]
fn a_hosts_volume_takes_writes_and_dispatches_in_call_order() {
    let mut host = Host::on(device());
    let own = host.device.create_texture(&floats([2, 1, 3]));
    let volume = host
        .client()
        .import_storage_texture("volume", &own)
        .unwrap();
    let mark = host.kernel(
        "mark",
        "{ name: volume, kind: storage3d, format: r32f }",
        "textureStore(volume, id, vec4f(f32(id.z)));",
    );
    volume.write(&[7.0; 6]).unwrap();
    mark.dispatch(&Dispatch::new([1, 1, 3]).bind(&volume))
        .unwrap();
    host.settle();
    assert_eq!(host.read_texture(&own), [0.0, 7.0, 1.0, 7.0, 2.0, 7.0]);
    volume.clear().unwrap();
    host.settle();
    assert_eq!(host.read_texture(&own), [0.0; 6]);
}

#[test]
fn a_dispatch_reads_and_writes_one_import_but_not_two_of_one_texture() {
    let mut host = Host::on(device());
    let (own, mirror) = (picture(&host), mirror(&host));
    host.client().import_texture("sampled", &own).unwrap();
    host.client().import_storage_texture("twin", &own).unwrap();
    host.client().import_storage_texture("own", &own).unwrap();
    for source in ["sampled", "own", "twin"] {
        mirror
            .dispatch(&Dispatch::new([3, 2, 1]).bind(source).bind("own"))
            .unwrap();
    }
    host.settle();
    assert_eq!(host.read_texture(&own), MIRRORED);

    let failing = host.client().failing();
    let mut errors = Vec::from_iter(
        failing
            .iter()
            .map(|it| it.last_error.as_ref().unwrap().to_string()),
    );
    errors.sort();
    let error = |key| {
        format!(
            "'{key}' in slot `before` (read) and 'own' in slot `after` (write) are one texture, \
             imported twice; bind one of them in both slots"
        )
    };
    assert_eq!(errors, ["sampled", "twin"].map(error));
}

#[test]
fn a_texture_that_shaders_cannot_write_is_refused_with_the_reason() {
    type Change = fn(&mut wgpu::TextureDescriptor<'_>);
    let mut host = Host::on(device());
    let cases: [(Change, &str); 6] = [
        (
            |it| it.usage = WRITABLE - wgpu::TextureUsages::STORAGE_BINDING,
            "usage",
        ),
        (
            |it| it.usage = WRITABLE - wgpu::TextureUsages::COPY_SRC,
            "usage",
        ),
        (
            |it| {
                it.format = wgpu::TextureFormat::R8Unorm;
                it.usage = WRITABLE - wgpu::TextureUsages::STORAGE_BINDING;
            },
            "R32Float",
        ),
        (|it| it.mip_level_count = 2, "one mip level"),
        (|it| it.size.depth_or_array_layers = 2, "one layer"),
        (|it| it.dimension = wgpu::TextureDimension::D1, "2D or 3D"),
    ];
    for (change, reason) in cases {
        let mut descriptor = floats([4, 1, 1]);
        change(&mut descriptor);
        let texture = host.device.create_texture(&descriptor);
        let refusal = host.client().import_storage_texture("odd", &texture);
        let message = refusal.unwrap_err().to_string();
        assert!(
            message.starts_with("'odd' cannot be imported") && message.contains(reason),
            "{message}"
        );
    }
    host.settle();
    assert!(host.renderer.texture("odd").is_none());
}
