//! Measures compute beside hand-written wgpu, on one device in one run. Every timed result is checked.

mod bench;
mod by_hand;
mod cases;
mod host;
mod kernel;
mod report;
mod soak;

use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;
use compute::DeviceOptions;

use bench::Bench;
use report::{Peers, Report};

#[derive(Parser)]
#[command(about, args_conflicts_with_subcommands = true)]
struct Args {
    #[command(subcommand)]
    mode: Option<Mode>,
    /// Print JSON instead of a table
    #[arg(long)]
    json: bool,
    /// Run only the groups whose names contain this text. `GROUP/NAME` picks among a group's kernels
    #[arg(long, value_name = "TEXT", default_value = "")]
    only: String,
    /// Timed rounds of each case; the median is reported
    #[arg(long, default_value_t = 41, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// JSON lines of {"peer", "case", "n"?, "us" or "ms"}, measured on this machine, to compare with
    #[arg(long, value_name = "FILE")]
    peers: Option<PathBuf>,
    /// A glTF file to trace, instead of a generated scene
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Mode {
    /// Hold random calls to a CPU model for many frames, and fail if memory grows
    Soak(soak::Soak),
}

fn main() -> Result<()> {
    let args = Args::parse();
    if let Some(Mode::Soak(soak)) = &args.mode {
        return soak.run();
    }
    let peers = args.peers.as_deref().map(Peers::read).transpose()?;
    let (device, queue) = compute::gpu::open_device(DeviceOptions::default().software_rays(true))?;
    let mut report = Report::new(&device.adapter_info());
    let (only_groups, only_cases) = args.only.split_once('/').unwrap_or((&args.only, ""));
    let bench = Bench {
        device,
        queue,
        rounds: args.rounds,
        only_cases: only_cases.into(),
        peers: peers.unwrap_or_default(),
        model: args.model,
    };
    for (name, group) in cases::GROUPS {
        if name.contains(only_groups) {
            eprintln!("measuring {name}");
            report.rows.extend(group(&bench)?);
        }
    }
    if args.json {
        println!("{}", serde_json::to_string_pretty(&report)?);
    } else {
        print!("{report}");
    }
    Ok(())
}
