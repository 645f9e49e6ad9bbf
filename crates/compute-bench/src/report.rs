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
    /// Whether `target` is a lower bound, and not an upper one.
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
        self.target = Some(target);
        self.met = Some(self.judged() <= target);
        self
    }

    /// As [`at_most`](Self::at_most), for a target that only some sizes have.
    pub(crate) fn at_most_if(self, applies: bool, target: f64) -> Self {
        if applies { self.at_most(target) } else { self }
    }

    pub(crate) fn at_least(mut self, target: f64) -> Self {
        self.target = Some(target);
        self.is_least = true;
        self.met = Some(self.judged() >= target);
        self
    }

    /// A row for ten times the work, which may take eleven times as long.
    pub(crate) fn tenfold(case: impl Into<String>, [few, many]: [f64; 2]) -> Self {
        let row = Self::new(case, many, "us");
        row.beside("at a tenth", few).at_most(11.0)
    }

    /// The number that a target bounds.
    fn judged(&self) -> f64 {
        self.baseline.as_ref().map_or(self.value, |it| it.ratio)
    }

    fn cells(&self) -> [String; 5] {
        let [mut baseline, mut ratio, mut verdict]: [String; 3] = Default::default();
        if let Some(other) = &self.baseline {
            baseline = format!("{:.2} {}", other.value, other.name);
            ratio = format!("{:.3}x", other.ratio);
        }
        if let Some((target, is_met)) = self.target.zip(self.met) {
            let bound = if self.is_least { ">=" } else { "<=" };
            let times = if self.baseline.is_some() { "x" } else { "" };
            let met = if is_met { "met" } else { "MISSED" };
            verdict = format!("{bound} {target}{times} {met}");
        }
        let value = format!("{:.2} {}", self.value, self.unit);
        [self.case.clone(), value, baseline, ratio, verdict]
    }
}

impl Report {
    pub(crate) fn new(adapter: &wgpu::AdapterInfo) -> Self {
        let driver = format!("{} {}", adapter.driver, adapter.driver_info);
        Self {
            adapter: format!("{} ({}, {driver})", adapter.name, adapter.backend),
            rows: Vec::new(),
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = vec![["case", "compute", "baseline", "ratio", "target"].map(String::from)];
        table.extend(self.rows.iter().map(Row::cells));
        let width = |column: usize| table.iter().map(|row| row[column].chars().count()).max();
        writeln!(f, "{}", self.adapter)?;
        for row in &table {
            let pad = |column: usize| format!("{:<1$}  ", row[column], width(column).unwrap_or(0));
            writeln!(
                f,
                "{}",
                String::from_iter((0..row.len()).map(pad)).trim_end()
            )?;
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
        let mut times = self.0.iter();
        let time = times.find(|time| time.peer == peer && time.case == case && time.n == n)?;
        time.us.or(time.ms.map(|ms| ms * 1e3))
    }
}
