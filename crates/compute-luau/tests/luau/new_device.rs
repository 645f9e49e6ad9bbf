//! A script that outlives its device.

use std::sync::Arc;

use compute_gpu::{DeviceOptions, Headless};
use compute_luau::Runner;
use compute_luau::sandbox::{FileModules, Options, ScriptErrorKind};
use compute_runtime::HeadlessRuntime;
use compute_runtime::assets::{Limits, MemoryStore};

#[test]
fn a_run_stops_at_a_lost_device_and_goes_on_with_the_next() {
    compute_testing::claim_device();
    let store = Arc::new(MemoryStore::new());
    let gpu = Headless::open(DeviceOptions::default()).unwrap();
    let host = HeadlessRuntime::new(gpu, store, Limits::default());
    let modules = FileModules::new(Vec::new());
    let mut runner = Runner::new(host, modules, Options::default()).unwrap();
    let device = runner.host().gpu().device().clone();
    let lua = runner.sandbox().lua();
    let lose = lua.create_function(move |_, ()| {
        device.destroy();
        Ok(())
    });
    let host = lua.create_table_from([("loseTheDevice", lose.unwrap())]);
    runner
        .sandbox()
        .register_builtin("host", host.unwrap())
        .unwrap();

    let source = include_str!("scripts/surface/new_device.luau");
    runner.start("main.luau", source, &[]).unwrap();
    let stopped = runner.finish(0).unwrap_err();
    assert_eq!(
        (stopped.kind, &*stopped.message),
        (ScriptErrorKind::DeviceLost, "the device was lost")
    );
    let (device, queue) = compute_gpu::open_device(DeviceOptions::default()).unwrap();
    runner.host_mut().attach(&device, &queue);
    assert_eq!(runner.finish(0).unwrap_err().message, "ran to the end");
}
