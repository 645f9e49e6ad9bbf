//! A device that is lost, replaced or out of memory, and the memory budget.

use compute_gpu::{
    BufferDesc, CallError, DeviceOptions, Dispatch, ElementType, Headless, LimitError, Limits,
    NoticeKind, ProgramState, ReadbackError, ReadbackState, ReportDepth, SamplerDesc, TextureDesc,
    wgpu,
};
use compute_schema::TextureFormat;

use crate::rig::*;

fn attach_another(rig: &mut Rig, options: DeviceOptions) {
    let (device, queue) = device(options);
    rig.gpu.attach(&device, &queue);
}

fn lost(reason: &str) -> ReadbackError {
    ReadbackError::DeviceLost(compute_gpu::GpuError::Lost(reason.into()))
}

/// A device that wgpu holds to be out of memory once these percentages of it are in use.
fn starved(thresholds: wgpu::MemoryBudgetThresholds) -> Option<Rig> {
    compute_testing::claim_device();
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle().with_env();
    descriptor.flags = wgpu::InstanceFlags::empty();
    descriptor.memory_budget_thresholds = thresholds;
    let instance = wgpu::Instance::new(descriptor);
    let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
    let wanted = wgpu::DeviceDescriptor {
        required_limits: adapter.limits(),
        ..Default::default()
    };
    let (device, queue) = pollster::block_on(adapter.request_device(&wanted)).ok()?;
    let gpu = Headless::new(&device, &queue, Limits::default());
    device.set_device_lost_callback(gpu.client().loss_listener());
    Some(Rig { gpu })
}

#[test]
fn on_a_lost_device_everything_fails_with_the_reason_and_nothing_waits() {
    let mut rig = Rig::new();
    let client = rig.gpu.client().clone();
    let (add, data) = (rig.ready("add", adder(1)), rig.words("data", &[0; 300_000]));
    let (in_flight, large) = (data.read_range(0, Some(1)).unwrap(), data.read().unwrap());
    let (slow, other) = (rig.pending("slow", adder(2)), rig.words("other", &[0]));
    slow.dispatch(&over(&other)).unwrap();
    let held = other.read().unwrap();
    rig.frames(1);
    let arrived_in_time = [&in_flight, &large].map(|read| read.is_ready());
    rig.gpu.device().destroy();

    add.dispatch(&over(&data)).unwrap();
    let (late, made_late) = (
        rig.pending("late", adder(3)),
        rig.words("late", &[7; 300_000]),
    );
    let texture = TextureDesc::image(3, 2, TextureFormat::Rgba8);
    let texture = client.create_texture("texture", texture).unwrap();
    data.write_bytes(&[1u8; 3][..], 1).unwrap();
    let mut reads = vec![held, made_late.read().unwrap(), texture.read().unwrap()];
    let mut pending = client.memory_report(ReportDepth::Full).unwrap();
    rig.gpu.drain();

    let on_their_way = [in_flight, large].into_iter().zip(arrived_in_time);
    reads.extend(
        on_their_way
            .filter(|(_, arrived)| !arrived)
            .map(|(read, _)| read),
    );
    for read in reads {
        assert_eq!(
            read.state(),
            ReadbackState::Failed(lost("the device was lost"))
        );
    }
    for program in [&add, &slow, &late] {
        let ProgramState::Failed(reason) = program.state() else {
            panic!("{program:?} is {:?}", program.state());
        };
        assert_eq!(reason.to_string(), "the device was lost");
    }
    for program in [&add, &slow] {
        assert_eq!(last_error(&only_record(program)), "the device was lost");
    }
    assert_eq!(client.device_loss().as_deref(), Some("the device was lost"));
    assert_eq!(client.inventory().totals().count, 0);
    assert_eq!(pending.take(|_| ()).unwrap().unwrap().sums.count, 0);
    let notices = client.take_notices().into_iter();
    let of_the_device = notices.filter(|notice| notice.kind != NoticeKind::Dispatch);
    assert_eq!(
        Vec::from_iter(of_the_device.map(|notice| notice.to_string())),
        ["[compute] the device was lost"]
    );
}

#[test]
fn programs_come_back_on_a_new_device_and_resources_do_not() {
    let mut rig = Rig::new();
    let client = rig.gpu.client().clone();
    let bindings = format!("{ONE_BUFFER}\nparams: [{{ name: by, type: int }}]");
    let tuned = rig.ready(
        "tuned",
        kernel(&bindings, "data_set(i, data_get(i) + u32(params.by));"),
    );
    tuned.set_param("by", 5).unwrap();
    let [stale, edited, released] =
        ["stale", "edited", "released"].map(|name| rig.ready(name, adder(10)));
    stale.compile(broken());
    released.release();
    let old = rig.words("data", &[1]);
    let sampler = tuned
        .create_sampler("smooth", SamplerDesc::default())
        .unwrap();
    tuned.dispatch(&over(&old)).unwrap();
    assert_eq!(rig.read::<u32>(&old), [6]);

    rig.gpu.device().destroy();
    rig.frames(1);
    edited.compile(adder(200));
    let unsent = old.read().unwrap();
    attach_another(&mut rig, DeviceOptions::portable(true));
    assert_eq!(
        unsent.state(),
        ReadbackState::Failed(lost("the device was lost"))
    );
    assert_eq!(
        (client.device_loss(), client.device_generation()),
        (None, 1)
    );
    assert_eq!(client.device_limits(), wgpu::Limits::default());
    assert_eq!(tuned.state().as_str(), "pending");
    assert!(!old.is_alive() && old.was_lost() && sampler.is_alive());
    assert_eq!(
        old.clear().unwrap_err().to_string(),
        "'data' was lost with the device; make it again"
    );
    for call in [over(&old), Dispatch::new(1).bind("data")] {
        tuned.dispatch(&call).unwrap();
        rig.gpu.drain();
        assert_eq!(
            last_error(&only_record(&tuned)),
            "slot `data` names 'data', which was lost with the device; make it again"
        );
    }

    let new = rig.words("data", &[0]);
    for program in [&tuned, &stale, &edited] {
        program.dispatch(&Dispatch::new(1).bind("data")).unwrap();
    }
    assert_eq!(rig.read::<u32>(&new), [215]);
    let states = [&tuned, &stale, &edited, &released].map(|program| program.state().as_str());
    assert_eq!(states, ["ready", "failed", "ready", "absent"]);
    assert!(only_record(&stale).stale);
    assert_eq!(
        (only_record(&tuned).dispatches, client.failing().len()),
        (4, 0)
    );
    let inventory = client.inventory();
    let keys = Vec::from_iter(inventory.resources().map(|row| &*row.key));
    assert_eq!(keys, ["data", "TUNED::__params", "TUNED::smooth#1"]);
}

#[test]
fn a_device_can_be_lost_or_replaced_between_any_two_steps() {
    const STEPS: usize = 7;
    for (fault_at, is_lost_first) in (0..STEPS).flat_map(|at| [(at, false), (at, true)]) {
        let mut limits = Limits::default();
        limits.checked = fault_at % 2 == 1;
        let mut rig = Rig::with(DeviceOptions::default(), limits);
        let (add, data) = (
            rig.pending("add", adder(1)),
            rig.words("data", &[0; 300_000]),
        );
        let mut reads = Vec::new();
        for step in 0..fault_at {
            match step {
                0 | 4 => add.dispatch(&over(&data)).unwrap(),
                1 | 5 => reads.push((data.read().unwrap(), step as u32 / 4 + 1)),
                2 => rig.frames(1),
                _ => rig.gpu.drain(),
            }
        }
        if is_lost_first {
            rig.gpu.device().destroy();
        }
        attach_another(&mut rig, DeviceOptions::default());
        for (read, expected) in reads {
            match read.take() {
                Ok(data) => assert_eq!(data.expect("none is pending").to_vec::<u32>()[0], expected),
                Err(error) => assert!(error.to_string().contains("device"), "{error}"),
            }
        }
        let new = rig.words("new", &[40; 64]);
        add.dispatch(&over(&new)).unwrap();
        assert_eq!(rig.read::<u32>(&new), [41; 64], "step {fault_at}");
        rig.gpu.drain();
        assert_eq!(rig.gpu.client().inventory().totals().bytes, 256);
    }
}

#[test]
fn running_out_of_memory_in_a_submit_loses_the_device_and_says_why() {
    let thresholds = wgpu::MemoryBudgetThresholds {
        for_device_loss: Some(0),
        ..Default::default()
    };
    let mut rig = starved(thresholds).unwrap();
    let (add, data) = (rig.pending("add", adder(1)), rig.words("data", &[1]));
    add.dispatch(&over(&data)).unwrap();
    let error = rig.gpu.wait(&data.read().unwrap()).unwrap_err();
    assert_eq!(error, lost("the device was lost: Out of memory"));

    attach_another(&mut rig, DeviceOptions::default());
    let data = rig.words("data", &[1]);
    add.dispatch(&over(&data)).unwrap();
    assert_eq!(rig.read::<u32>(&data), [2]);
}

#[test]
fn a_device_that_is_lost_between_the_parts_of_a_frame_fails_its_reads() {
    let thresholds = wgpu::MemoryBudgetThresholds {
        for_device_loss: Some(0),
        ..Default::default()
    };
    let mut rig = starved(thresholds).unwrap();
    let long_frame = |rig: &mut Rig, add: &compute_gpu::Program| {
        // Nothing is written first, so the first submit is a part of this frame.
        let data = rig.buffer("data", "u32", 1);
        (0..3000).for_each(|_| add.dispatch(&over(&data)).unwrap());
        let read = rig.gpu.wait(&data.read().unwrap());
        read.map(|data| data.to_vec::<u32>())
    };
    let add = rig.pending("add", adder(1));
    let error = lost("the device was lost: Out of memory");
    assert_eq!(long_frame(&mut rig, &add), Err(error));
    attach_another(&mut rig, DeviceOptions::default());
    assert_eq!(long_frame(&mut rig, &add), Ok(vec![3000]));
}

#[test]
fn a_buffer_that_the_device_has_no_memory_for_fails_alone() {
    let limited_to = |percent| {
        starved(wgpu::MemoryBudgetThresholds {
            for_resource_creation: Some(percent),
            ..Default::default()
        })
    };
    // Others use the device too, so the limit is set just above the least at which it opens.
    let percents = Vec::from_iter(1..90);
    let least = percents[percents.partition_point(|&percent| limited_to(percent).is_none())];
    let mut rig = limited_to(least + 2).unwrap();
    let client = rig.gpu.client().clone();
    let (add, small) = (rig.ready("add", adder(1)), rig.words("small", &[1]));
    let huge =
        BufferDesc::bytes(client.device_limits().max_buffer_size.min(1 << 31) & !3).readback();
    let mut hoard =
        std::iter::repeat_with(|| client.create_buffer("hoard", huge.clone()).unwrap()).take(16);
    let missing = hoard.find(|buffer| {
        rig.frames(1);
        client.inventory().get(buffer.key()).is_none()
    });
    let missing = missing.expect("the device never ran out");

    missing.write_u32(&[5], 0).unwrap();
    for buffer in [&missing, &small] {
        add.dispatch(&over(buffer)).unwrap();
    }
    let unread = rig.gpu.wait(&missing.read_range(0, Some(1)).unwrap());
    assert_eq!(rig.read::<u32>(&small), [2]);
    let told = [
        unread.unwrap_err().to_string(),
        last_error(&client.failing()[0]),
        client.take_notices()[0].to_string(),
    ];
    for text in told {
        assert!(
            text.contains(&**missing.key()) && text.contains("Out of Memory"),
            "{text}"
        );
    }
    missing.destroy();
    rig.gpu.drain();
    assert_eq!(client.device_loss(), None);
}

#[test]
fn a_hosts_buffer_that_it_has_destroyed_costs_a_frame_and_no_panic() {
    let mut rig = Rig::new();
    let client = rig.gpu.client().clone();
    let (add, own) = (rig.ready("add", adder(1)), rig.words("own", &[1]));
    rig.gpu.drain();
    let host = client.device().create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: 4,
        usage: wgpu::BufferUsages::STORAGE
            | wgpu::BufferUsages::COPY_SRC
            | wgpu::BufferUsages::COPY_DST,
        mapped_at_creation: false,
    });
    let imported = client
        .import_buffer("host", &host, ElementType::u32())
        .unwrap();
    add.dispatch(&over(&imported)).unwrap();
    // This runs while the frame is recorded, after the dispatch has been checked.
    client
        .encode([(&imported).into()], move |_, _| host.destroy())
        .unwrap();
    assert!(rig.gpu.wait(&imported.read().unwrap()).is_err());
    assert!(last_error(&only_record(&add)).contains("destroyed"));

    add.dispatch(&over(&own)).unwrap();
    assert_eq!(rig.read::<u32>(&own), [2]);
}

#[test]
fn the_budget_counts_what_is_alive_and_a_refusal_changes_nothing() {
    let mut limits = Limits::default();
    limits.memory_budget = Some(1000);
    let mut rig = Rig::with(DeviceOptions::default(), limits);
    let client = rig.gpu.client().clone();
    let owner = client.create_program("owner", "OWNER");
    let make = |bytes| owner.create_buffer("data", BufferDesc::bytes(bytes));
    let pair = TextureDesc::history(10, 10, TextureFormat::R32f);
    let (pair, kept) = (
        owner.create_texture("pair", pair).unwrap(),
        rig.words("kept", &[9; 25]),
    );
    let refusal = |made| match made {
        Err(CallError::OverBudget {
            name,
            bytes,
            used,
            budget: 1000,
            ..
        }) => (name, bytes, used),
        other => panic!("{other:?}"),
    };
    assert_eq!(refusal(make(104)), ("data".into(), 104, 900));
    assert_eq!(
        refusal(client.replace_buffer("kept", BufferDesc::bytes(204))),
        ("kept".into(), 204, 800)
    );
    assert_eq!(rig.read::<u32>(&kept), [9; 25]);
    assert_eq!(&**make(100).unwrap().key(), "OWNER::data#1");
    // Our own scratch does not count.
    kept.write_bytes(&[1u8][..], 0).unwrap();

    pair.destroy();
    pair.destroy();
    assert_eq!(refusal(make(804)), ("data".into(), 804, 200));
    make(800).unwrap();
    attach_another(&mut rig, DeviceOptions::default());
    make(1000).unwrap();
}

#[test]
fn narrow_textures_cannot_hold_many_times_the_budget_in_padding() {
    const BUDGET: u64 = 1 << 20;
    let mut limits = Limits::default();
    limits.memory_budget = Some(BUDGET);
    let mut rig = Rig::with(DeviceOptions::default(), limits);
    let owner = rig.gpu.client().create_program("owner", "OWNER");
    let texels = Vec::from_iter(0..4096);
    let source = rig.words("source", &texels);
    let fill = |name: u32| {
        owner.copy_buffer_to_texture(&name.to_string(), &source, [1, 4096], TextureFormat::Rgba8)
    };
    let textures = Vec::from_iter((0..32).map(|name| fill(name).unwrap()));
    let read = rig.gpu.wait(&textures[31].read().unwrap()).unwrap();
    assert_eq!(read.bytes(), bytemuck::cast_slice::<u32, u8>(&texels));
    rig.gpu.drain();
    let memory = rig.gpu.client().gpu_memory();
    // A block of params takes 1 MiB, and so would the padded rows of each texture.
    assert!(memory.pools < 2 << 20, "{memory:?}");
}

#[test]
fn destroys_that_wait_for_a_compile_are_no_way_round_the_budget() {
    let mut limits = Limits::default();
    (limits.memory_budget, limits.queued_bytes) = (Some(1000), 500);
    let mut rig = Rig::with(DeviceOptions::default(), limits);
    let client = rig.gpu.client().clone();
    let make = || client.create_buffer("data", BufferDesc::new(ElementType::u32(), 200));
    let data = make().unwrap();
    rig.frames(1);
    rig.pending("add", adder(1)).dispatch(&over(&data)).unwrap();
    data.destroy();
    rig.frames(1);
    assert_eq!(client.inventory().totals().bytes, 800);
    assert!(matches!(
        make(),
        Err(CallError::Limit(LimitError {
            name: "queued_bytes",
            ..
        }))
    ));
    rig.gpu.drain();
    make().unwrap();
}
