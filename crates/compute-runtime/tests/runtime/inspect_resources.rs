//! The inspector's inventory and previews, against known data.

use std::sync::Arc;
use std::time::Duration;

use compute_gpu::{
    Bind, DeviceOptions, Dispatch, Headless, Limits, Role, SamplerDesc, TextureDesc, wgpu,
};
use compute_observe::AbsentReason;
use compute_runtime::assets::MemoryStore;
use compute_runtime::inspect::{
    BufferPreview, Inspector, PeekError, Preview, PreviewQuery, ResourceQuery, SortBy,
    TexturePreview,
};
use compute_runtime::{BufferOptions, HeadlessRuntime, ShaderRef};
use compute_schema::TextureFormat;

use crate::live_support::{Live, add_shader, body};

const STRUCTS: &str = "
struct Particle { id: u32, position: vec3<f32>, cells: array<i32, 2> }
struct Huge { values: array<u32, 2000000> }";

struct Rig {
    live: Live,
    inspector: Inspector,
    shader: ShaderRef,
}

impl Rig {
    fn new() -> Self {
        Self::with_limits(Limits::default())
    }

    fn with_limits(limits: Limits) -> Self {
        compute_testing::claim_device();
        let store = Arc::new(MemoryStore::new());
        add_shader(&store, "a", &(body(1) + STRUCTS));
        store.insert(
            "step.computeShader/bindings.yaml",
            "bindings: [{ name: last, kind: texture2d }, { name: next, kind: storage2d, format: r32f }]",
        );
        store.insert(
            "step.computeShader/shader.wgsl",
            "@compute @workgroup_size(1) fn main() { textureStore(next, vec2(0), textureLoad(last, vec2(0), 0) + 1.0); }",
        );
        let (device, queue) = compute_gpu::open_device(DeviceOptions::default()).unwrap();
        let gpu = Headless::new(&device, &queue, limits);
        let host = HeadlessRuntime::new(gpu, store, Default::default());
        let runtime = host.runtime().clone();
        Self {
            inspector: Inspector::new(&runtime),
            shader: runtime.resolve("a").unwrap(),
            live: Live { host, runtime },
        }
    }

    fn preview(
        &mut self,
        key: &str,
        choose: impl FnOnce(&mut PreviewQuery),
    ) -> Result<Preview, PeekError> {
        self.live.settle();
        let mut query = PreviewQuery::default();
        choose(&mut query);
        let pending = self.inspector.preview(key, query)?;
        self.live.settle();
        Ok(pending
            .take(Duration::ZERO)?
            .expect("it has had its frames"))
    }

    fn elements(&mut self, key: &str, offset: u64, count: u64) -> BufferPreview {
        match self.preview(key, |it| (it.offset, it.count) = (offset, count)) {
            Ok(Preview::Buffer(preview)) => preview,
            other => panic!("{other:?}"),
        }
    }

    fn texels(&mut self, key: &str, choose: impl FnOnce(&mut PreviewQuery)) -> TexturePreview {
        match self.preview(key, choose) {
            Ok(Preview::Texture(preview)) => preview,
            other => panic!("{other:?}"),
        }
    }
}

#[test]
fn the_inventory_is_sorted_filtered_paged_and_summed_by_owner() {
    let mut rig = Rig::new();
    let step = rig.live.runtime.resolve("step").unwrap();
    for (owner, name, size) in [
        (&rig.shader, "Zeta", 16),
        (&rig.shader, "b", 400),
        (&step, "c", 8),
    ] {
        owner
            .create_buffer(name, BufferOptions::bytes(size))
            .unwrap();
    }
    let image = TextureDesc::image(4, 4, TextureFormat::Rgba8);
    rig.live
        .runtime
        .client()
        .create_texture("loose", image)
        .unwrap();
    rig.live.settle();

    let names = |choose: &dyn Fn(&mut ResourceQuery)| {
        let mut query = ResourceQuery::default();
        query.sort = SortBy::Bytes;
        choose(&mut query);
        let page = rig.inspector.resources(&query);
        let names = Vec::from_iter(page.rows.into_iter().map(|row| row.resource.owner.name));
        format!(
            "{} of {}, {}",
            names.join(" "),
            page.matching,
            page.matching_bytes
        )
    };
    assert_eq!(names(&|_| ()), "c Zeta loose b of 4, 488");
    assert_eq!(
        names(&|it| it.descending = true),
        "b loose Zeta c of 4, 488"
    );
    assert_eq!(
        names(&|it| it.sort = SortBy::Name),
        "Zeta b c loose of 4, 488"
    );
    assert_eq!(
        names(&|it| it.sort = SortBy::Owner),
        "loose Zeta b c of 4, 488"
    );
    assert_eq!(
        names(&|it| (it.offset, it.limit) = (1, 2)),
        "Zeta loose of 4, 488"
    );
    assert_eq!(names(&|it| it.offset = usize::MAX), " of 4, 488");
    assert_eq!(names(&|it| it.filter = "zETA".into()), "Zeta of 1, 16");
    assert_eq!(names(&|it| it.filter = "step".into()), "c of 1, 8");
    assert_eq!(names(&|it| it.filter = "rgba8".into()), "loose of 1, 64");
    assert_eq!(names(&|it| it.unowned = true), "loose of 1, 64");
    let guid = rig.shader.guid().to_string();
    assert_eq!(
        names(&|it| it.owner = Some(guid.clone())),
        "Zeta b of 2, 416"
    );

    let owners = rig.inspector.owners();
    let owners = Vec::from_iter(
        owners
            .iter()
            .map(|it| (it.identity.as_deref(), it.count, it.bytes)),
    );
    assert_eq!(
        owners,
        [(Some("a"), 2, 416), (None, 1, 64), (Some("step"), 1, 8)]
    );
}

#[test]
fn a_buffer_without_readback_shows_any_range_bit_for_bit() {
    let mut rig = Rig::new();
    let buffer = rig
        .shader
        .create_buffer("data", BufferOptions::new("f32", 3000))
        .unwrap();
    // Signalling NaNs, which any trip through a float would change.
    let words = Vec::from_iter((1..=3000).map(|index| 0x7f80_0000 + index));
    buffer.write_u32(&words, 0).unwrap();
    for (offset, count, given) in [
        (0, 1, 1),
        (7, 5000, 1024),
        (2998, 9, 2),
        (3000, 1, 0),
        (5, 0, 0),
    ] {
        let preview = rig.elements(buffer.key(), offset, count);
        assert_eq!(preview.words.concat(), words[offset as usize..][..given]);
        assert_eq!((preview.len, preview.words.len()), (3000, given));
    }
    let past = rig.preview(buffer.key(), |it| it.offset = u64::MAX);
    assert!(matches!(
        past,
        Err(PeekError::OutOfRange {
            available: 3000,
            ..
        })
    ));
}

#[test]
fn a_struct_has_a_column_for_each_number_and_none_for_padding() {
    let mut rig = Rig::new();
    let particles = rig
        .shader
        .create_buffer("p", BufferOptions::new("Particle", 2))
        .unwrap();
    particles
        .write(&[9.0, 0.5, 1.5, 2.5, -1.0, -2.0], 1)
        .unwrap();
    let preview = rig.elements(particles.key(), 0, 2);
    let columns = preview
        .columns
        .iter()
        .map(|it| format!("{}:{}", it.name, it.scalar));
    assert_eq!(
        Vec::from_iter(columns).join(" "),
        "id:u32 position.x:f32 position.y:f32 position.z:f32 cells[0]:i32 cells[1]:i32"
    );
    let [x, y, z] = [0.5, 1.5, 2.5].map(f32::to_bits);
    assert_eq!(
        preview.words,
        [[0; 6], [9, x, y, z, u32::MAX, u32::MAX - 1]]
    );

    let huge = rig
        .shader
        .create_buffer("h", BufferOptions::new("Huge", 2))
        .unwrap();
    huge.write_u32(&[7], 2_000_255).unwrap();
    let preview = rig.elements(huge.key(), 1, 100);
    assert_eq!((preview.words[0].len(), preview.words[0][255]), (256, 7));
    assert_eq!(preview.omitted_columns, 2_000_000 - 256);
}

#[test]
fn one_slice_of_a_volume_comes_in_every_format() {
    let mut rig = Rig::new();
    for &format in TextureFormat::ALL
        .iter()
        .filter(|&&it| it != TextureFormat::Depth16)
    {
        let desc = TextureDesc::volume([5, 3, 4], format, false);
        let volume = rig.shader.create_texture("volume", desc).unwrap();
        let per_slice = 15 * format.channels();
        // No float among these is a NaN.
        let bytes =
            Vec::from_iter((0..60 * format.texel_bytes()).map(|index| (index * 7 % 59) as u8));
        let values = Vec::from_iter(
            format
                .encoding()
                .decode(&bytes)
                .into_iter()
                .map(|it| it as f32),
        );
        volume.write_bytes(bytes).unwrap();
        let preview = rig.texels(volume.key(), |it| it.slice = 2);
        assert_eq!(
            preview.texels,
            values[2 * per_slice..][..per_slice],
            "{format}"
        );
        assert_eq!((preview.extent, preview.step), ([5, 3, 4], 1));
        let past = rig.preview(volume.key(), |it| it.slice = 4);
        assert!(matches!(
            past,
            Err(PeekError::OutOfRange { available: 4, .. })
        ));
    }
}

#[test]
fn any_level_and_layer_can_be_previewed() {
    let mut rig = Rig::new();
    let desc = TextureDesc::new(5, 4, TextureFormat::R32f)
        .layers(3)
        .all_mips();
    let texture = rig.shader.create_texture("levels", desc).unwrap();
    texture
        .mip(1)
        .unwrap()
        .layer(2)
        .unwrap()
        .write(&[1.0, 2.0, 3.0, 4.0])
        .unwrap();
    let preview = rig.texels(texture.key(), |it| [it.mip, it.slice] = [1, 2]);
    assert_eq!(
        (preview.extent, preview.mip, preview.mips),
        ([2, 2, 3], 1, 3)
    );
    assert_eq!(preview.texels, [1.0, 2.0, 3.0, 4.0]);
    let past = rig.preview(texture.key(), |it| it.mip = 3);
    assert!(matches!(
        past,
        Err(PeekError::OutOfRange { available: 3, .. })
    ));
}

#[test]
fn a_large_texture_is_thinned_out_evenly() {
    let mut rig = Rig::new();
    // The second takes two buffers of staging.
    for (width, height, step) in [(1025, 10, 3), (2101, 2051, 5)] {
        let desc = TextureDesc::image(width, height, TextureFormat::R32f);
        let image = rig.shader.create_texture("image", desc).unwrap();
        let bytes = (0..width * height).flat_map(|index| (index as f32).to_le_bytes());
        image.write_bytes(Vec::from_iter(bytes)).unwrap();
        let preview = rig.texels(image.key(), |_| ());
        let every = |side: u32| (0..side).step_by(step as usize);
        let expected =
            every(height).flat_map(|y| every(width).map(move |x| (y * width + x) as f32));
        assert_eq!(
            [preview.step, preview.width, preview.height],
            [step, every(width).len() as u32, every(height).len() as u32]
        );
        assert!(preview.texels.into_iter().eq(expected));
    }
}

#[test]
fn a_preview_measures_every_texel_and_a_nan_wins_its_block() {
    const SIZE: [usize; 2] = [1030, 1025];
    let mut rig = Rig::new();
    let desc = TextureDesc::image(SIZE[0] as u32, SIZE[1] as u32, TextureFormat::Rgba32f);
    let image = rig.shader.create_texture("image", desc).unwrap();
    let mut texels = vec![[0.5f32; 4]; SIZE[0] * SIZE[1]];
    texels[301 * SIZE[0]..][..SIZE[0]].fill([f32::NAN, 0.5, 0.5, 0.5]);
    // No block of 3 by 3 starts at any of these.
    for (x, y, channel, value) in [
        (1, 300, 0, f32::INFINITY),
        (1, 302, 0, f32::INFINITY),
        (1, 1, 1, f32::NEG_INFINITY),
        (77, 998, 2, 50.0),
        (78, 998, 2, -3.0),
        (1029, 1024, 3, f32::NAN),
    ] {
        texels[y * SIZE[0] + x][channel] = value;
    }
    let bytes = texels.as_flattened().iter().flat_map(|it| it.to_le_bytes());
    image.write_bytes(Vec::from_iter(bytes)).unwrap();

    let whole = rig.texels(image.key(), |_| ());
    let ranges = whole.ranges.iter();
    let ranges = ranges.map(|it| (it.min.unwrap(), it.max.unwrap(), it.nans, it.infinities));
    assert_eq!(
        Vec::from_iter(ranges),
        [
            (0.5, 0.5, 1030, 2),
            (0.5, 0.5, 0, 1),
            (-3.0, 50.0, 0, 0),
            (0.5, 0.5, 1, 0)
        ]
    );
    assert_eq!((whole.step, whole.width, whole.height), (3, 344, 342));
    let mut expected = vec![[0.5f32; 4]; 344 * 342];
    expected[100 * 344..][..344].fill([f32::NAN, 0.5, 0.5, 0.5]);
    expected[0][1] = f32::NEG_INFINITY;
    expected[344 * 342 - 1][3] = f32::NAN;
    let text = |values: &[f32]| format!("{values:?}");
    assert!(text(&whole.texels) == text(expected.as_flattened()));

    let corner = rig.texels(image.key(), |it| (it.x, it.y) = (1029, 1024));
    assert_eq!(text(&corner.texels), "[0.5, 0.5, 0.5, NaN]");
    assert_eq!((corner.ranges[3].min, corner.ranges[3].nans), (None, 1));
}

#[test]
fn a_region_shows_its_own_texels_as_far_as_the_texture_goes() {
    let mut rig = Rig::new();
    let desc = TextureDesc::volume([70, 5, 2], TextureFormat::R16f, false);
    let volume = rig.shader.create_texture("volume", desc).unwrap();
    volume
        .write(&Vec::from_iter((0..700).map(|index| index as f32)))
        .unwrap();
    let mut look = |region: [u32; 4]| {
        let preview = rig.preview(volume.key(), |it| {
            it.slice = 1;
            [it.x, it.y, it.width, it.height] = region;
        });
        match preview {
            Ok(Preview::Texture(it)) => format!("{:?} {:?}", it.region, it.texels),
            other => other.unwrap_err().to_string(),
        }
    };
    assert_eq!(
        look([3, 1, 2, 2]),
        "[3, 1, 2, 2] [423.0, 424.0, 493.0, 494.0]"
    );
    assert_eq!(look([68, 4, u32::MAX, 9]), "[68, 4, 2, 1] [698.0, 699.0]");
    assert_eq!(look([1, 0, 0, 0]), "[1, 0, 1, 1] [351.0]");
    assert!(look([70, 0, 1, 1]).ends_with("has 70 columns, so there is none at 70"));
    assert!(look([0, 9, 1, 1]).ends_with("has 5 rows, so there is none at 9"));
}

#[test]
fn names_sort_by_their_numbers() {
    let mut rig = Rig::new();
    let client = rig.live.runtime.client().clone();
    let desc = || TextureDesc::image(1, 1, TextureFormat::R8);
    let names = ["tile10", "tile9", "tile9b"].into_iter().chain(["a"; 10]);
    let _held = Vec::from_iter(names.map(|name| client.create_texture(name, desc()).unwrap()));
    rig.live.settle();
    // All have one size, so the last order is that of rows that tie.
    for sort in [SortBy::Key, SortBy::Name, SortBy::Bytes] {
        let mut query = ResourceQuery::default();
        query.sort = sort;
        let rows = rig.inspector.resources(&query).rows;
        assert_eq!(
            Vec::from_iter(rows.iter().map(|row| &*row.resource.key)).join(" "),
            "a a#2 a#3 a#4 a#5 a#6 a#7 a#8 a#9 a#10 tile9 tile9b tile10"
        );
    }
}

#[test]
fn a_key_is_found_as_a_person_spells_it() {
    use AbsentReason::*;
    let mut rig = Rig::new();
    let runtime = rig.live.runtime.clone();
    let double = runtime.resolve("@builtin::shaders.compute_double").unwrap();
    let make =
        |shader: &ShaderRef, name| shader.create_buffer(name, BufferOptions::bytes(4)).unwrap();
    make(&rig.shader, "data").destroy();
    let data = make(&rig.shader, "data");
    let padded = make(&rig.shader, " data");
    let [_ours, theirs] = [&rig.shader, &double].map(|shader| make(shader, "twin"));
    rig.live.settle();

    for (spelling, reason, live) in [
        ("a::data#2".to_owned(), Resident, Some(&data)),
        (format!(" {}\n", data.key()), Resident, Some(&data)),
        (format!("'{}'", data.key()), Resident, Some(&data)),
        ("data#2".into(), Resident, Some(&data)),
        (" data#1".into(), Resident, Some(&padded)),
        (
            format!("{}::twin#1", double.identity()),
            Resident,
            Some(&theirs),
        ),
        (" a::data#1".into(), Replaced, Some(&data)),
        ("data".into(), Replaced, Some(&data)),
        ("a::other#1".into(), NameUnused, None),
        ("step::data#2".into(), OwnerAbsent, None),
        ("twin#1".into(), Unowned, None),
    ] {
        let found = rig.inspector.diagnose(&spelling);
        assert_eq!(
            (&*found.key, found.reason, found.current.as_ref()),
            (&*spelling, reason, live.map(|it| it.key()))
        );
    }
    assert_eq!(&rig.elements("a::data#2", 0, 1).key, data.key());
    let mut query = ResourceQuery::default();
    query.filter = " A::data#2 ".into();
    assert_eq!(rig.inspector.resources(&query).matching, 1);
}

#[test]
fn a_history_pair_shows_either_side() {
    let mut rig = Rig::new();
    let step = rig.live.runtime.resolve("step").unwrap();
    let desc = TextureDesc::history(1, 1, TextureFormat::R32f);
    let pair = step.create_texture("pair", desc).unwrap();
    let previous = Bind::from(&pair).role(Role::HistoryPrevious);
    let call = Dispatch::new(1).bind(previous).bind(&pair);
    for steps in [1.0, 2.0, 3.0] {
        step.dispatch(&call).unwrap();
        assert_eq!(rig.texels(pair.key(), |_| ()).texels, [steps]);
        assert_eq!(
            rig.texels(pair.key(), |it| it.previous = true).texels,
            [steps - 1.0]
        );
    }
}

#[test]
fn what_cannot_be_shown_says_why() {
    let mut rig = Rig::new();
    let client = rig.live.runtime.client().clone();
    for (name, format, usage) in [
        (
            "sealed",
            wgpu::TextureFormat::R32Float,
            wgpu::TextureUsages::empty(),
        ),
        (
            "depths",
            wgpu::TextureFormat::Depth32Float,
            wgpu::TextureUsages::COPY_SRC,
        ),
        (
            "open",
            wgpu::TextureFormat::R32Float,
            wgpu::TextureUsages::COPY_SRC,
        ),
    ] {
        let texture = client.device().create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d::default(),
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: usage | wgpu::TextureUsages::TEXTURE_BINDING,
            view_formats: &[],
            texture_binding_view_dimension: None,
        });
        client.import_texture(name, &texture).unwrap();
    }
    let sampler = rig
        .shader
        .create_sampler("s", SamplerDesc::default())
        .unwrap();
    assert_eq!(rig.texels("open", |_| ()).texels, [0.0]);
    for (key, previous, why) in [
        (
            &**sampler.key(),
            false,
            "it is a linear sampler, and it holds no data",
        ),
        ("sealed", false, "the host made it without COPY_SRC usage"),
        (
            "depths",
            false,
            "only the runtime's own formats can be decoded",
        ),
        ("open", true, "only a history pair has two sides"),
        ("nothing", false, "no live resource has the key 'nothing'"),
    ] {
        let error = rig.preview(key, |it| it.previous = previous).unwrap_err();
        assert!(error.to_string().ends_with(why), "{error}");
    }

    let doomed = rig
        .shader
        .create_buffer("doomed", BufferOptions::bytes(4))
        .unwrap();
    rig.live.settle();
    let pending = rig
        .inspector
        .preview(doomed.key(), PreviewQuery::default())
        .unwrap();
    doomed.destroy();
    rig.live.settle();
    assert_eq!(
        pending.take(Duration::ZERO).unwrap_err(),
        PeekError::Absent(doomed.key().clone())
    );
    assert_eq!(client.take_notices().len(), 0);
}

#[test]
fn previews_use_none_of_the_limits_and_hold_up_no_drain() {
    let mut limits = Limits::default();
    (
        limits.queued_calls,
        limits.queued_bytes,
        limits.undrained_bytes,
    ) = (4, 16, 16);
    let mut rig = Rig::with_limits(limits);
    let options = BufferOptions::new("u32", 64).readback();
    let buffer = rig.shader.create_buffer("data", options).unwrap();
    rig.live.settle();
    let client = rig.live.runtime.client().clone();
    let start = || rig.inspector.preview(buffer.key(), PreviewQuery::default());

    let memory = client.gpu_memory();
    let first = start().unwrap();
    rig.live.settle();
    assert!(first.take(Duration::ZERO).unwrap().is_some());
    assert_eq!(client.gpu_memory(), memory);

    let mut waiting = Vec::from_iter((0..16).map(|_| start().unwrap()));
    assert_eq!(start().unwrap_err(), PeekError::Busy);
    waiting.pop();
    waiting.push(start().unwrap());
    assert!(rig.live.host.gpu().is_drained());
    buffer.write_u32(&[5], 0).unwrap();
    let read = buffer.read_range(0, Some(1)).unwrap();
    rig.live.host.drain();
    assert_eq!(read.take().unwrap().unwrap().numbers(), [5.0]);
    assert!(waiting[0].take(Duration::ZERO).unwrap().is_none());

    rig.live.settle();
    for pending in waiting {
        let preview = pending.take(Duration::ZERO).unwrap();
        assert!(matches!(preview, Some(Preview::Buffer(it)) if it.words[0] == [5]));
    }
}

#[test]
fn a_params_uniform_is_not_said_to_be_absent() {
    let mut rig = Rig::new();
    rig.shader.compile();
    let namesake = (rig
        .shader
        .create_buffer("__params", BufferOptions::bytes(8)))
    .unwrap();
    let key = format!("{}::__params", rig.shader.guid());
    let error = rig.preview(&key, |_| ()).unwrap_err();
    assert!(matches!(error, PeekError::Unreadable { .. }), "{error}");
    assert!(error.to_string().contains("params uniform"), "{error}");
    assert_eq!(rig.elements(namesake.key(), 0, 2).words, [[0], [0]]);
}
