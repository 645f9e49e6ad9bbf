//! `compute info`.

use compute::wgpu::{self, Features};

use crate::adapter::{self, AdapterArgs};
use crate::failure::Failure;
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

pub(crate) fn execute(args: &Args) -> Result<(), Failure> {
    let (device, _queue) =
        compute::gpu::open_device(args.adapter.options()).map_err(adapter::unusable)?;
    let (info, limits) = (device.adapter_info(), device.limits());
    let kind = match info.device_type {
        wgpu::DeviceType::DiscreteGpu => "discrete GPU",
        wgpu::DeviceType::IntegratedGpu => "integrated GPU",
        wgpu::DeviceType::VirtualGpu => "virtual GPU",
        wgpu::DeviceType::Cpu => "software, on the CPU",
        wgpu::DeviceType::Other => "unknown kind",
    };
    let rows = [
        ("adapter", format!("{} ({kind})", info.name)),
        ("backend", info.backend.to_string()),
        ("driver", format!("{} {}", info.driver, info.driver_info)),
        (
            "largest buffer",
            format!("{} bytes", limits.max_buffer_size),
        ),
        (
            "largest binding",
            format!("{} bytes", limits.max_storage_buffer_binding_size),
        ),
        (
            "workgroup size",
            format!(
                "{} invocations",
                limits.max_compute_invocations_per_workgroup
            ),
        ),
        (
            "workgroup memory",
            format!("{} bytes", limits.max_compute_workgroup_storage_size),
        ),
        (
            "workgroups",
            format!(
                "{} a dimension",
                limits.max_compute_workgroups_per_dimension
            ),
        ),
    ];
    let paths = OPTIONAL_PATHS.map(|(name, feature)| {
        let answer = match (
            device.features().contains(feature),
            info.subgroup_min_size,
            info.subgroup_max_size,
        ) {
            (false, ..) => "no".into(),
            _ if feature != Features::SUBGROUP => "yes".into(),
            (_, least, most) if least == most => format!("yes, {least} wide"),
            (_, least, most) => format!("yes, {least} to {most} wide"),
        };
        (name, answer)
    });
    let rays = compute::gpu::profile_of(&device).rays.as_str();
    rows.into_iter()
        .chain(paths)
        .chain([("rays", rays.into())])
        .try_for_each(|(name, value)| terminal::print(format_args!("{name:<16}  {value}")))
}
