//! Textures that do not fit say which slot, and what is on both sides.

use compute_gpu::{
    Bind, BufferDesc, Dispatch, Filter, Role, SamplerDesc, TextureDesc, Workgroups, Wrap,
};
use compute_schema::TextureAccess;
use compute_schema::TextureFormat::{self, R8, R32f, Rgba8, Rgba16f, Rgba32f};

use crate::rig::*;

#[test]
fn every_resource_in_every_slot_runs_or_is_refused_before_wgpu_sees_it() {
    let mut rig = Rig::portable();
    let owner = rig.gpu.client().create_program("owner", "O");
    let texture = |name, desc| Bind::from(&owner.create_texture(name, desc).unwrap());
    let history = texture("history", TextureDesc::history(2, 2, Rgba8));
    let resources = [
        Bind::from(&owner.create_buffer("buffer", BufferDesc::bytes(4)).unwrap()),
        Bind::from(
            &owner
                .create_sampler("sampler", SamplerDesc::default())
                .unwrap(),
        ),
        texture("volume", TextureDesc::volume([2; 3], Rgba8, false)),
        texture("storage volume", TextureDesc::volume([2; 3], Rgba8, true)),
        texture("float volume", TextureDesc::volume([2; 3], R32f, true)),
        texture("image", TextureDesc::image(2, 2, Rgba8)),
        texture("target", TextureDesc::storage(2, 2, Rgba8)),
        texture("half target", TextureDesc::storage(2, 2, Rgba16f)),
        history.clone().role(Role::HistoryCurrent),
        history.role(Role::HistoryPrevious),
    ];
    // Which of the resources above each slot takes.
    let slots = [
        ("kind: buffer", "x........."),
        ("kind: sampler", ".x........"),
        ("kind: texture3d", "..xxx....."),
        ("kind: storage3d, format: rgba8", "...x......"),
        ("kind: texture2d", ".....xxxxx"),
        ("kind: texture2d, sample: uint", ".........."),
        ("kind: storage2d, format: rgba8", "......x.x."),
        ("kind: storage2d, format: rgba8, access: read", "......x.xx"),
    ];
    let mut messages = Vec::new();
    for (keys, expected) in slots {
        let program = rig.ready(
            keys,
            kernel(&format!("bindings: [{{ name: it, {keys} }}]"), ""),
        );
        let mut outcomes = String::new();
        for resource in &resources {
            let failures = program.totals().failures;
            program
                .dispatch(&Dispatch::new(1).bind(resource.clone()))
                .unwrap();
            rig.gpu.frame();
            outcomes.push(if program.totals().failures == failures {
                'x'
            } else {
                '.'
            });
        }
        assert_eq!(outcomes, expected, "{keys}");
        let failing = program.status().into_iter().filter(|record| !record.ok);
        messages.extend(
            failing
                .map(|record| last_error(&record))
                .filter(|_| keys.ends_with("rgba8") || keys.ends_with("uint")),
        );
    }
    assert!(
        rig.gpu
            .client()
            .take_notices()
            .iter()
            .all(|notice| !notice.reason.contains("device"))
    );
    insta::assert_snapshot!(messages.join("\n"));
}

#[test]
fn mistakes_that_involve_more_than_one_slot_are_named_too() {
    let mut rig = Rig::portable();
    let owner = rig.gpu.client().create_program("owner", "O");
    let target = owner
        .create_texture("target", TextureDesc::storage(2, 2, Rgba32f))
        .unwrap();
    let gone = owner
        .create_texture("gone", TextureDesc::storage(2, 2, Rgba32f))
        .unwrap();
    gone.destroy();
    let linear = owner
        .create_sampler("linear", SamplerDesc::new(Filter::Linear, Wrap::Clamp))
        .unwrap();
    let writer = "{ name: a, kind: storage2d, format: rgba32f }";
    let reader = "{ name: image, kind: texture2d }";
    let one = || Dispatch::new(1);
    let cases = [
        (
            format!("{writer}, {}", writer.replace(" a,", " b,")),
            "",
            one().bind(&target).bind(&target),
        ),
        (
            format!("{reader}, {{ name: smp, kind: sampler }}"),
            "_ = textureSampleLevel(image, smp, vec2(0.0), 0.0);",
            one().bind(&target).bind(&linear),
        ),
        (
            reader.into(),
            "",
            one().bind(Bind::from(&target).role(Role::Texture2d)),
        ),
        (
            reader.into(),
            "",
            one().bind(Bind::from(&target).role(Role::HistoryPrevious)),
        ),
        (reader.into(), "", one().bind(&gone)),
        (reader.into(), "", one().bind("a guid")),
        (
            reader.into(),
            "",
            Dispatch::new(Workgroups::Indirect {
                buffer: (&linear).into(),
                offset: 0,
            })
            .bind(&target),
        ),
    ];
    let messages = cases
        .into_iter()
        .enumerate()
        .map(|(index, (bindings, body, call))| {
            let program = rig.pending(
                &format!("case{index}"),
                kernel(&format!("bindings: [{bindings}]"), body),
            );
            program.dispatch(&call).unwrap();
            rig.gpu.drain();
            last_error(&only_record(&program))
        });
    insta::assert_snapshot!(messages.collect::<Vec<_>>().join("\n"));
}

#[test]
fn a_malformed_texture_call_is_refused_and_makes_nothing() {
    let mut rig = Rig::portable();
    let owner = rig.gpu.client().create_program("owner", "O");
    let make = |desc| owner.create_texture("refused", desc).unwrap_err();
    let image = owner
        .create_texture("image", TextureDesc::image(3, 2, Rgba8))
        .unwrap();
    let source = owner
        .create_buffer("source", BufferDesc::bytes(20))
        .unwrap();
    let errors = [
        make(TextureDesc::image(0, 2, R8)),
        make(TextureDesc::storage(2, 8193, R32f)),
        make(TextureDesc::volume([1, 1, u32::MAX], R8, false)),
        make(TextureDesc::volume([2048; 3], Rgba32f, false)),
        make(TextureDesc::volume([2; 3], R8, true)),
        make(TextureDesc::history(2, 2, R8)),
        image.write(&[0.0; 6]).unwrap_err(),
        image.write_bytes([0; 25]).unwrap_err(),
        image.swap().unwrap_err(),
        owner
            .copy_buffer_to_texture("refused", &source, [3, 2], Rgba8)
            .unwrap_err(),
        owner
            .copy_buffer_to_texture("refused", &source, [5, 1], R8)
            .unwrap_err(),
    ];
    let formats = TextureFormat::list(TextureAccess::Write, TextureFormat::tag);
    let errors = errors.map(|error| error.to_string()).join("\n");
    insta::assert_snapshot!(errors.replace(&formats, "[storage formats]"));
    rig.gpu.drain();
    assert_eq!(rig.gpu.client().inventory().totals().count, 2);
}
