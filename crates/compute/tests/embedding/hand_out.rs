//! The wgpu objects that the render side gives for keys.

use compute::gpu::{BufferDesc, ElementType};
use compute::schema::TextureFormat;
use compute::wgpu::util::DeviceExt;
use compute::{Bind, BufferOptions, Dispatch, Role, TextureDesc, Usage, wgpu};

use crate::host::{Host, device};

#[test]
fn a_key_gives_its_buffer_from_the_frame_that_makes_it_to_the_one_that_destroys_it() {
    let mut host = Host::on(device());
    let square = host.kernel("square", "{ name: data }", "data[id.x] = f32(id.x * id.x);");
    let options = BufferOptions::new("f32", 4).usage(Usage::VERTEX | Usage::INDIRECT);
    let data = square.create_buffer("data", options).unwrap();
    square.dispatch(&Dispatch::new(4).bind(&data)).unwrap();
    assert!(host.renderer.buffer(data.key()).is_none());

    host.settle();
    data.destroy();
    let slice = host.renderer.buffer(data.key()).unwrap();
    assert_eq!(host.read_buffer(slice), [0.0, 1.0, 4.0, 9.0]);
    let drawable = wgpu::BufferUsages::VERTEX | wgpu::BufferUsages::INDIRECT;
    assert!(slice.buffer().usage().contains(drawable));
    assert!(host.renderer.texture(data.key()).is_none());

    let empty = BufferDesc::new(ElementType::f32(), 0);
    host.client().create_buffer("empty", empty).unwrap();
    host.settle();
    for key in [data.key(), "empty", "unknown", ""] {
        assert!(host.renderer.buffer(key).is_none(), "{key}");
    }
}

#[test]
fn an_imported_range_comes_back_at_its_offset() {
    let mut host = Host::on(device());
    let mut numbers = Vec::from_iter((0..80u8).map(f32::from));
    let own = host
        .device
        .create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: None,
            contents: bytemuck::cast_slice(&numbers),
            usage: wgpu::BufferUsages::STORAGE
                | wgpu::BufferUsages::COPY_SRC
                | wgpu::BufferUsages::COPY_DST,
        });
    (host
        .client()
        .import_buffer_range("part", &own, 256..268, ElementType::f32()))
    .unwrap();
    let negate = host.kernel("negate", "{ name: data }", "data_set(id.x, -data[id.x]);");
    negate.dispatch(&Dispatch::new(8).bind("part")).unwrap();
    host.settle();

    let slice = host.renderer.buffer("part").unwrap();
    assert_eq!((slice.buffer(), slice.offset()), (&own, 256));
    assert_eq!(host.read_buffer(slice), [-64.0, -65.0, -66.0]);
    numbers[64..67]
        .iter_mut()
        .for_each(|number| *number = -*number);
    assert_eq!(host.read_buffer(own.slice(..)), numbers);
}

#[test]
fn a_history_pair_gives_the_side_that_was_written_last() {
    let mut host = Host::on(device());
    let count = host.kernel(
        "count",
        "{ name: before, kind: texture2d }, { name: after, kind: storage2d, format: r32f }",
        "textureStore(after, id.xy, textureLoad(before, id.xy, 0) + f32(id.x + 1u));",
    );
    let desc = TextureDesc::history(2, 1, TextureFormat::R32f);
    let pair = host.client().create_texture("pair", desc).unwrap();
    let step = Dispatch::new(2)
        .bind(Bind::from(&pair).role(Role::HistoryPrevious))
        .bind(&pair);
    for frame in [1.0, 2.0, 3.0] {
        count.dispatch(&step).unwrap();
        host.settle();
        let view = host.renderer.texture("pair").unwrap();
        assert_eq!(host.read_texture(view.texture()), [frame, 2.0 * frame]);
    }
    assert!(host.renderer.buffer("pair").is_none());
    pair.destroy();
    host.settle();
    assert!(host.renderer.texture("pair").is_none());
}
