//! Reads what one dispatch wrote to its log. `log.wgsl` is the other side.

use std::sync::{Arc, OnceLock};

use naga::Scalar;
use serde::Serialize;

use crate::text::Anchor;

/// The number of failures, then that of prints.
const HEADER_WORDS: usize = 2;

/// Every record opens with its site and its invocation.
pub(super) const OPENING_WORDS: u32 = 4;

/// Then a failure has an index, a length and a column.
pub(super) const FAILURE_WORDS: u32 = OPENING_WORDS + 3;

/// How to size and read the log of one [checked](crate::Generated::checked) shader.
#[derive(Debug)]
pub struct LogFormat {
    sites: Vec<Site>,
    failures: u32,
    /// 0 if the shader never prints.
    print_words: u32,
}

/// One record of a log.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// What made the record.
    pub kind: ReportKind,
    /// The author's file.
    pub file: Arc<str>,
    /// The line in that file, from 1.
    pub line: u32,
    /// The `global_invocation_id` of the pipeline's entry point.
    pub invocation: [u32; 3],
    /// What was printed, or what failed.
    pub text: String,
}

/// What made a [`Report`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ReportKind {
    /// A `zero_assert` whose condition was false.
    Assert,
    /// A `zero_print`.
    Print,
    /// An index or a count out of range.
    Bounds,
}

/// A place in the author's code that can write a record.
#[derive(Debug)]
pub(super) struct Site {
    anchor: Anchor,
    /// The file and line, found at the site's first report.
    place: OnceLock<(Arc<str>, u32)>,
    kind: SiteKind,
}

#[derive(Debug)]
pub(super) enum SiteKind {
    Assert(String),
    Print(Vec<String>, Vec<ValueType>),
    Bounds { indexed: Indexed, is_signed: bool },
}

/// What an index chooses from, with the binding's name.
#[derive(Clone, Debug)]
pub(super) enum Indexed {
    Array(String),
    Table(String),
    Column(String),
    Lanes(String),
    Vertices(String),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct ValueType {
    pub(super) scalar: Scalar,
    pub(super) lanes: u32,
}

impl LogFormat {
    pub(super) fn new(sites: Vec<Site>, failures: u32, print_words: u32) -> Self {
        let prints = sites
            .iter()
            .any(|site| matches!(site.kind, SiteKind::Print(..)));
        Self {
            sites,
            failures,
            print_words: if prints { print_words } else { 0 },
        }
    }

    /// The size of a log with room for this many prints. The shader fills whatever it is bound.
    pub fn bytes(&self, prints: u32) -> u64 {
        let failures = u64::from(self.failures) * u64::from(FAILURE_WORDS);
        4 * (HEADER_WORDS as u64 + failures + u64::from(prints) * u64::from(self.print_words))
    }

    /// A log's prints and then its failures, each in the order written, and how many found no room.
    pub fn read(&self, log: &[u32]) -> (Vec<Report>, u64) {
        let Some((&[failed, printed], records)) = log.split_first_chunk::<HEADER_WORDS>() else {
            return (Vec::new(), 0);
        };
        let failure_words = self.failures as usize * FAILURE_WORDS as usize;
        let (failures, prints) = records.split_at(failure_words.min(records.len()));
        let prints = prints.chunks_exact(self.print_words.max(OPENING_WORDS) as usize);
        let failures = failures.chunks_exact(FAILURE_WORDS as usize);
        let reports: Vec<_> = prints
            .take(printed as usize)
            .chain(failures.take(failed as usize))
            .filter_map(|record| self.report(record))
            .collect();
        let dropped = u64::from(failed) + u64::from(printed) - reports.len() as u64;
        (reports, dropped)
    }

    fn report(&self, record: &[u32]) -> Option<Report> {
        let (&[site, x, y, z], words) = record.split_first_chunk()?;
        let site = self.sites.get(site as usize)?;
        let (kind, text) = match &site.kind {
            SiteKind::Assert(condition) => {
                (ReportKind::Assert, format!("assertion failed: {condition}"))
            }
            SiteKind::Print(pieces, types) => (ReportKind::Print, print(pieces, types, words)?),
            SiteKind::Bounds { indexed, is_signed } => (
                ReportKind::Bounds,
                out_of_range(indexed, *is_signed, *words.first_chunk()?),
            ),
        };
        let (file, line) = site.place.get_or_init(|| {
            let (file, position) = site.anchor.place();
            (file.path, position.line)
        });
        Some(Report {
            kind,
            file: file.clone(),
            line: *line,
            invocation: [x, y, z],
            text,
        })
    }
}

impl Site {
    pub(super) fn new(anchor: Anchor, kind: SiteKind) -> Self {
        Self {
            anchor,
            place: OnceLock::new(),
            kind,
        }
    }
}

fn print(pieces: &[String], types: &[ValueType], mut words: &[u32]) -> Option<String> {
    let mut text = pieces.first()?.clone();
    for (ty, after) in std::iter::zip(types, &pieces[1..]) {
        let lanes = words.split_off(..ty.lanes as usize)?;
        let numbers = lanes.iter().map(|&word| match ty.scalar {
            Scalar::U32 => word.to_string(),
            Scalar::I32 => word.cast_signed().to_string(),
            Scalar::BOOL => (word != 0).to_string(),
            _ => format!("{:?}", f32::from_bits(word)),
        });
        let (open, close) = if ty.lanes > 1 { ("(", ")") } else { ("", "") };
        text.extend([open, &Vec::from_iter(numbers).join(", "), close, after]);
    }
    Some(text)
}

fn out_of_range(indexed: &Indexed, is_signed: bool, [index, length, column]: [u32; 3]) -> String {
    let (what, of, measure) = match indexed {
        Indexed::Array(path) => ("index", format!("`{path}`"), "length"),
        Indexed::Table(name) => ("column", format!("`{name}`"), "column count"),
        Indexed::Column(name) => ("index", format!("column {column} of `{name}`"), "length"),
        Indexed::Lanes(name) => ("lane", format!("column {column} of `{name}`"), "lane count"),
        Indexed::Vertices(name) => ("vertex", format!("`{name}`"), "vertex count"),
    };
    let index: i64 = if is_signed {
        index.cast_signed().into()
    } else {
        index.into()
    };
    format!("{what} {index} is out of range for {of}, whose {measure} is {length}")
}
