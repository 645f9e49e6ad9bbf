//! What the facade asks of a host's adapter, and what it leaves alone.

use std::sync::Arc;
use std::sync::mpsc::channel;

use compute::{BufferOptions, DeviceOptions, Dispatch, device_descriptor, wgpu};

use crate::host::{Host, device};

/// Runs a good dispatch, a refused one and one that does not compile.
fn exercise(host: &mut Host) {
    let add = host.kernel("add", "{ name: data }", "data[id.x] += 1.0;");
    let broken = host.kernel("broken", "{ name: data }", "nonsense();");
    let [good, other] = ["good", "other"].map(|name| {
        add.create_buffer(name, BufferOptions::new("f32", 2))
            .unwrap()
    });
    add.dispatch(&Dispatch::new(2).bind(&good)).unwrap();
    add.dispatch(&Dispatch::new(1).bind(&other).bind(&other))
        .unwrap();
    broken.dispatch(&Dispatch::new(1).bind(&other)).unwrap();
    host.settle();
    assert_eq!(
        host.read_buffer(host.renderer.buffer(good.key()).unwrap()),
        [1.0, 1.0]
    );
    assert_eq!(host.client().failing().len(), 2);
}

fn invalid_buffer(device: &wgpu::Device) -> wgpu::Buffer {
    device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: 4,
        usage: wgpu::BufferUsages::empty(),
        mapped_at_creation: false,
    })
}

#[test]
fn the_hosts_handlers_stay_its_own_and_hear_only_of_its_own_faults() {
    let (device, queue) = device();
    let (on_error, heard) = channel();
    let on_loss = on_error.clone();
    device.on_uncaptured_error(Arc::new(move |_| _ = on_error.send("error")));
    device.set_device_lost_callback(move |_, _| _ = on_loss.send("lost"));

    let mut host = Host::on((device.clone(), queue));
    exercise(&mut host);
    assert!(host.client().make(invalid_buffer).is_err());
    assert_eq!(heard.try_iter().count(), 0);

    invalid_buffer(&device);
    assert_eq!(Vec::from_iter(heard.try_iter()), ["error"]);
    device.destroy();
    // Polling is what delivers the loss, and may itself report it.
    let _ = device.poll(wgpu::PollType::wait_indefinitely());
    assert_eq!(Vec::from_iter(heard.try_iter()), ["lost"]);
}

#[test]
fn no_tracing_subscriber_is_installed() {
    let mut host = Host::on(device());
    exercise(&mut host);
    assert!(!host.client().take_notices().is_empty());
    #[cfg(feature = "luau")]
    {
        let lua = compute::luau::mlua::Lua::new();
        lua.load("task = { wait = coroutine.yield }")
            .exec()
            .unwrap();
        let surface = compute::luau::Surface::new(&lua, &host.runtime, &compute::luau::TaskWait);
        surface.unwrap().install(&lua.globals()).unwrap();
    }
    assert!(!tracing::dispatcher::has_been_set());
}

#[test]
fn the_descriptor_opens_a_device_with_the_hosts_needs_added() {
    compute_testing::claim_device();
    // It comes first because it keeps the driver loaded for the other tests.
    let (opened, _) = device();
    let instance =
        wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
    let adapter = adapters
        .into_iter()
        .find(|it| it.get_info() == opened.adapter_info())
        .unwrap();

    // wgpu adds this one unasked.
    let granted =
        |device: &wgpu::Device| device.features() - wgpu::Features::CORE_FEATURES_AND_LIMITS;
    let portable = device_descriptor(&adapter, DeviceOptions::portable(true));
    assert_eq!(portable.required_features, wgpu::Features::empty());
    assert_eq!(portable.required_limits, wgpu::Limits::default());
    let stable = device_descriptor(&adapter, DeviceOptions::default().software_rays(true));
    assert!(!stable.experimental_features.is_enabled());
    let full = device_descriptor(&adapter, DeviceOptions::default());
    assert_eq!(full.required_features, granted(&opened));
    assert_eq!(full.required_limits, adapter.limits());
    assert_eq!(
        full.required_features - stable.required_features,
        adapter.features() & wgpu::Features::EXPERIMENTAL_RAY_QUERY
    );

    let own = adapter.features() & wgpu::Features::DEPTH_CLIP_CONTROL;
    for mut descriptor in [portable, stable, full] {
        descriptor.required_features |= own;
        let mut host = Host::on(pollster::block_on(adapter.request_device(&descriptor)).unwrap());
        assert_eq!(granted(&host.device), descriptor.required_features);
        exercise(&mut host);
    }
}
