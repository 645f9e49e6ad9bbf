//! Shows that Vulkan's validation layer watches the tests, as `cargo xtask test` arranges.

use std::io::Write;
use std::process::Command;

use compute_gpu::{DeviceOptions, wgpu};

use crate::rig::device;

const IN_CHILD: &str = "COMPUTE_TEST_MISSES_A_BARRIER";

/// Clears a buffer twice beneath wgpu, which would put a barrier between the two.
fn miss_a_barrier() {
    let (device, queue) = device(DeviceOptions::default());
    let buffer = device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: 16,
        usage: wgpu::BufferUsages::COPY_DST,
        mapped_at_creation: false,
    });
    let mut encoder = device.create_command_encoder(&Default::default());
    // SAFETY: the buffer outlives the submit, and the race of two writes of zeros harms nothing.
    unsafe {
        let buffer = buffer.as_hal::<wgpu::hal::api::Vulkan>().unwrap();
        encoder.as_hal_mut::<wgpu::hal::api::Vulkan, _, _>(|encoder| {
            use wgpu::hal::CommandEncoder;
            let encoder = encoder.unwrap();
            encoder.clear_buffer(&buffer, 0..16);
            encoder.clear_buffer(&buffer, 0..16);
        });
    }
    queue.submit([encoder.finish()]);
    device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
}

/// A message of the layer ends the process, so the fault is made in one of its own.
#[test]
fn a_missing_barrier_fails_its_test() {
    if std::env::var_os(IN_CHILD).is_some() {
        return miss_a_barrier();
    }
    if std::env::var_os("VK_INSTANCE_LAYERS").is_none() {
        let is_ci = std::env::var_os("CI").is_some();
        assert!(!is_ci, "CI must run under the validation layer");
        // Written past the test harness, which hides what a passing test prints.
        let _ = write!(std::io::stderr(), "(skipped: no validation layer) ");
        return;
    }
    let child = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", "validation::a_missing_barrier_fails_its_test"])
        .env(IN_CHILD, "1")
        .output()
        .unwrap();
    let output = String::from_utf8_lossy(&child.stdout);
    assert!(output.contains("SYNC-HAZARD-WRITE-AFTER-WRITE"), "{output}");
    assert!(!child.status.success());
}
