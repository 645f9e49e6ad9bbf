//! `compute report`.

use std::fs::File;
use std::io::BufReader;
use std::path::PathBuf;

use compute::observe::log::{Ending, Share, Summary};
use indicatif::HumanBytes;

use crate::error::{Result, failed, wrong_path};
use crate::terminal::{self, counted};

/// The most rows that a list shows, before the sum of the rest.
const MAX_ROWS: usize = 10;

const BAR_WIDTH: u128 = 30;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A file that `compute run --memory-log` wrote
    file: PathBuf,
}

pub(crate) fn execute(args: &Args) -> Result<()> {
    let path = args.file.display();
    if args.file.is_dir() {
        return Err(wrong_path(
            &args.file,
            "this is a folder; name the log's file",
        ));
    }
    let file = File::open(&args.file).map_err(|error| wrong_path(&args.file, error))?;
    let summary = Summary::read(BufReader::new(file))
        .map_err(|error| failed(format_args!("{path}: {error}")))?;
    let sections = [
        totals(&summary),
        peak(&summary),
        growth(&summary),
        leaks(&summary),
    ];
    terminal::print(sections.map(|lines| lines.join("\n")).join("\n\n"))?;
    let (place, problem) = match summary.ending {
        Ending::Whole => return Ok(()),
        Ending::CutOff(line) => (format!(":{line}"), "the log is cut off in this line"),
        Ending::Damaged(line) => (format!(":{line}"), "this line is damaged"),
        _ => (String::new(), "the run was killed, or is still going"),
    };
    terminal::tell(format_args!(
        "warning: {path}{place}: {problem}; this is what came before"
    ));
    Ok(())
}

fn totals(summary: &Summary) -> Vec<String> {
    vec![format!(
        "{} in {:.1} s. At the end: {} in {}.",
        counted(summary.frames, "frame"),
        summary.seconds,
        HumanBytes(summary.final_bytes),
        counted(summary.final_count, "resource"),
    )]
}

fn peak(summary: &Summary) -> Vec<String> {
    let peak = &summary.peak;
    let mut lines = vec![format!(
        "Peak: {} in frame {}. With pools and staging, a frame ended on {} at most.",
        HumanBytes(peak.bytes),
        peak.frame,
        HumanBytes(summary.peak_total_bytes),
    )];
    lines.extend(list(peak.shares.iter().map(|share| (share, ""))));
    lines
}

fn growth(summary: &Summary) -> Vec<String> {
    let mut lines = vec![format!(
        "Growth:\n{:>12} {:>10} {:>11} {:>11}",
        "to frame", "resources", "held", "peak"
    )];
    lines.extend(summary.growth.iter().map(|period| {
        let length =
            (u128::from(period.bytes) * BAR_WIDTH).div_ceil(summary.peak.bytes.max(1).into());
        let row = format!(
            "{:>12} {:>10} {:>11} {:>11}  {}",
            period.last_frame,
            period.count,
            HumanBytes(period.bytes).to_string(),
            HumanBytes(period.peak_bytes).to_string(),
            "#".repeat(length as usize),
        );
        row.trim_end().into()
    }));
    lines
}

fn leaks(summary: &Summary) -> Vec<String> {
    let heading = match (summary.took_stock, summary.leaks.is_empty()) {
        (true, true) => "Likely leaks: none",
        (true, false) => "Likely leaks:",
        (false, true) => "Likely leaks: nothing piled up, and the log does not say what was idle",
        (false, false) => "Likely leaks, though the log does not say what was idle:",
    };
    let rows = summary.leaks.iter().map(|leak| {
        let why = match leak.reason.as_str() {
            "growing" => "piled up through the run",
            "superseded" => "not bound since a newer one was made",
            "ownerGone" => "the shader that made it is gone",
            "neverUsed" => "never used",
            other => other,
        };
        (&leak.share, why)
    });
    let mut lines = [vec![heading.into()], list(rows)].concat();
    let omitted = summary.omitted_idle;
    if omitted.count > 0 {
        lines.push(format!(
            "And {} in {} that were idle, which the log does not name.",
            HumanBytes(omitted.bytes),
            counted(omitted.count, "resource"),
        ));
    }
    lines
}

fn list<'a>(mut rows: impl Iterator<Item = (&'a Share, &'a str)>) -> Vec<String> {
    let row = |bytes, count, what: String| {
        // A name must not be able to pass for a row of its own.
        let what = what.replace('\n', "\\n");
        format!("{:>12} {count:>10}  {what}", HumanBytes(bytes).to_string())
    };
    let mut lines = Vec::from_iter(rows.by_ref().take(MAX_ROWS).map(|(share, note)| {
        let owner = share.owner.as_ref().map(|owner| format!("{owner}::"));
        let gap = if note.is_empty() { "" } else { ": " };
        let what = format!("{}{}{gap}{note}", owner.unwrap_or_default(), share.name);
        row(share.bytes, share.count, what)
    }));
    let (bytes, count) = rows.fold((0u64, 0), |(bytes, count), (share, _)| {
        (bytes.saturating_add(share.bytes), count + share.count)
    });
    if count > 0 {
        lines.push(row(bytes, count, "others".into()));
    }
    lines
}
