//! The results, as a table or as JSON.

use std::fmt;
use std::path::Path;

use anyhow::{Context, Result};
use compute::wgpu;
use serde::{Deserialize, Serialize};

#[derive(Serialize)]
pub(crate) struct Report {
    adapter: String,
    pub(crate) rows: Vec<Row>,
}

#[derive(Serialize)]
pub(crate) struct Row {
    case: String,
    value: f64,
    unit: &'static str,
    baseline: Option<Baseline>,
    /// The bound on the ratio, or on the value where there is no baseline.
    target: Option<f64>,
    /// Whether that is the least it may be, and not the most.
    is_least: bool,
    met: Option<bool>,
}

#[derive(Serialize)]
struct Baseline {
    name: String,
    value: f64,
    ratio: f64,
}

impl Row {
    pub(crate) fn new(case: impl Into<String>, value: f64, unit: &'static str) -> Self {
        Self {
            case: case.into(),
            value,
            unit,
            baseline: None,
            target: None,
            is_least: false,
            met: None,
        }
    }

    pub(crate) fn beside(mut self, name: impl Into<String>, value: f64) -> Self {
        self.baseline = Some(Baseline {
            name: name.into(),
            value,
            ratio: self.value / value,
        });
        self
    }

    pub(crate) fn at_most(mut self, target: f64) -> Self {
        (self.target, self.met) = (Some(target), Some(self.judged() <= target));
        self
    }

    pub(crate) fn at_least(mut self, target: f64) -> Self {
        (self.target, self.met) = (Some(target), Some(self.judged() >= target));
        Self {
            is_least: true,
            ..self
        }
    }

    fn judged(&self) -> f64 {
        (self.baseline.as_ref()).map_or(self.value, |baseline| baseline.ratio)
    }
}

impl Report {
    pub(crate) fn new(adapter: &wgpu::AdapterInfo) -> Self {
        let wgpu::AdapterInfo {
            name,
            backend,
            driver,
            driver_info,
            ..
        } = adapter;
        Self {
            adapter: format!("{name} ({backend}, {driver} {driver_info})"),
            rows: Vec::new(),
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cells = |row: &Row| {
            let (baseline, times) = (
                row.baseline.as_ref(),
                if row.baseline.is_some() { "x" } else { "" },
            );
            [
                row.case.clone(),
                format!("{:.2} {}", row.value, row.unit),
                baseline
                    .map(|it| format!("{:.2} {}", it.value, it.name))
                    .unwrap_or_default(),
                baseline
                    .map(|it| format!("{:.3}x", it.ratio))
                    .unwrap_or_default(),
                match row.target.zip(row.met) {
                    Some((target, met)) => {
                        let bound = if row.is_least { ">=" } else { "<=" };
                        format!(
                            "{bound} {target}{times} {}",
                            if met { "met" } else { "MISSED" }
                        )
                    }
                    None => String::new(),
                },
            ]
        };
        let header = ["case", "compute", "baseline", "ratio", "target"].map(String::from);
        let table: Vec<_> = std::iter::once(header)
            .chain(self.rows.iter().map(cells))
            .collect();
        let width = |column: usize| {
            table
                .iter()
                .map(|row| row[column].chars().count())
                .max()
                .unwrap_or(0)
        };
        writeln!(f, "{}", self.adapter)?;
        for row in &table {
            let padded = row
                .iter()
                .enumerate()
                .map(|(column, cell)| format!("{cell:<0$}", width(column)));
            writeln!(f, "{}", padded.collect::<Vec<_>>().join("  ").trim_end())?;
        }
        Ok(())
    }
}

/// Times of other libraries, which run in processes of their own.
#[derive(Default)]
pub(crate) struct Peers(Vec<PeerTime>);

#[derive(Deserialize)]
struct PeerTime {
    peer: String,
    case: String,
    us: Option<f64>,
    ms: Option<f64>,
    /// The number of elements, for a case that is measured at several.
    n: Option<u64>,
}

impl Peers {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let context = || format!("cannot read the peers' times in {}", path.display());
        let text = std::fs::read_to_string(path).with_context(context)?;
        let times = serde_json::Deserializer::from_str(&text)
            .into_iter()
            .collect::<Result<_, _>>();
        times.map(Self).with_context(context)
    }

    pub(crate) fn micros(&self, peer: &str, case: &str) -> Option<f64> {
        self.micros_at(peer, case, None)
    }

    pub(crate) fn micros_at(&self, peer: &str, case: &str, n: Option<u64>) -> Option<f64> {
        let time =
            (self.0.iter()).find(|time| time.peer == peer && time.case == case && time.n == n)?;
        time.us.or(time.ms.map(|ms| ms * 1e3))
    }
}
