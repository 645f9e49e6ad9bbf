//! `compute info`.

use compute::wgpu::{self, Features};

use crate::adapter::AdapterArgs;
use crate::error::Result;
use crate::terminal;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    adapter: AdapterArgs,
}

const OPTIONAL_PATHS: [(&str, Features); 7] = [
    ("subgroups", Features::SUBGROUP),
    ("f16", Features::SHADER_F16),
    ("f64", Features::SHADER_F64),
    ("64-bit integers", Features::SHADER_INT64),
    ("float atomics", Features::SHADER_FLOAT32_ATOMIC),
    ("timestamps", Features::TIMESTAMP_QUERY),
    ("filtering of 32-bit floats", Features::FLOAT32_FILTERABLE),
];

pub(crate) fn execute(args: &Args) -> Result<()> {
    let (device, _queue) = compute::gpu::open_device(args.adapter.options())?;
    let (info, limits) = (device.adapter_info(), device.limits());
    let kind = match info.device_type {
        wgpu::DeviceType::DiscreteGpu => "discrete GPU",
        wgpu::DeviceType::IntegratedGpu => "integrated GPU",
        wgpu::DeviceType::VirtualGpu => "virtual GPU",
        wgpu::DeviceType::Cpu => "software, on the CPU",
        wgpu::DeviceType::Other => "unknown kind",
    };
    let row = |name: &str, value: &str| terminal::print(format_args!("{name:<16}  {value}"));
    row("adapter", &format!("{} ({kind})", info.name))?;
    row("backend", info.backend.to_str())?;
    row("driver", &format!("{} {}", info.driver, info.driver_info))?;

    let binding = limits.max_storage_buffer_binding_size;
    let invocations = limits.max_compute_invocations_per_workgroup;
    let memory = limits.max_compute_workgroup_storage_size;
    let workgroups = limits.max_compute_workgroups_per_dimension;
    for (name, limit, unit) in [
        ("largest buffer", limits.max_buffer_size, "bytes"),
        ("largest binding", binding, "bytes"),
        ("workgroup size", invocations.into(), "invocations"),
        ("workgroup memory", memory.into(), "bytes"),
        ("workgroups", workgroups.into(), "a dimension"),
    ] {
        row(name, &format!("{limit} {unit}"))?;
    }

    let (least, most) = (info.subgroup_min_size, info.subgroup_max_size);
    for (name, feature) in OPTIONAL_PATHS {
        let answer = match device.features().contains(feature) {
            false => "no",
            true if feature != Features::SUBGROUP => "yes",
            true if least == most => &format!("yes, {least} wide"),
            true => &format!("yes, {least} to {most} wide"),
        };
        row(name, answer)?;
    }
    row("rays", compute::gpu::profile_of(&device).rays.as_str())
}
