//! Turns what one dispatch wrote to its log into reports.

use std::sync::Arc;

use naga::Scalar;
use serde::Serialize;

use super::log::{
    FAILURE_WORDS, FOLDS, HEADER_WORDS, Indexed, LogFormat, OPENING_WORDS, RACE, SiteKind, Space,
    ValueType, Watched,
};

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
    /// The invocation's `global_invocation_id`.
    pub invocation: [u32; 3],
    /// What was printed, or what failed.
    pub text: String,
    /// The other access of a race, or the store of a NaN.
    pub other: Option<OtherAccess>,
    /// How many findings the report stands for. Only races and NaNs are folded into one.
    pub count: u64,
}

/// The second place that a [`Report`] names.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct OtherAccess {
    /// The author's file.
    pub file: Arc<str>,
    /// The line in that file, from 1.
    pub line: u32,
    /// The invocation's `global_invocation_id`.
    pub invocation: [u32; 3],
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
    /// An index, a texel or a count out of range.
    Bounds,
    /// Two invocations that touch one place in no fixed order, and do not both only read it.
    Race,
    /// A NaN that arithmetic gave, and that was stored in a buffer or a texture.
    Nan,
}

/// All that a log says.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Findings {
    /// The prints and then the failures, each in the order written.
    pub reports: Vec<Report>,
    /// How many more found no room.
    pub dropped: u64,
    /// The checks that the dispatch was too large for, each with the reason.
    pub left_out: Vec<&'static str>,
}

/// For each bit of the log's word of skipped accesses, what it means.
const SKIPPED: [&str; 2] = [
    "races among some accesses, since the dispatch has too many invocations or passes too many barriers",
    "races in some memory, since the device has no room to watch it all",
];

/// One side of a race.
struct Side {
    access: OtherAccess,
    writes: bool,
}

impl LogFormat {
    /// A log's prints and then its failures, each in the order written, and how many found no room.
    pub fn read(&self, log: &[u32]) -> (Vec<Report>, u64) {
        let findings = self.findings(log, |id| id);
        (findings.reports, findings.dropped)
    }

    /// Reads a log. `id_of` turns a `global_invocation_id` of the pipeline into the one to report.
    pub fn findings(&self, log: &[u32], id_of: impl Fn([u32; 3]) -> [u32; 3]) -> Findings {
        let Some((&[failed, printed, skipped, ref counts @ ..], records)) =
            log.split_first_chunk::<HEADER_WORDS>()
        else {
            return Findings::default();
        };
        let failure_words = self.failures as usize * FAILURE_WORDS as usize;
        let (failures, prints) = records.split_at(failure_words.min(records.len()));
        let prints = prints.chunks_exact(self.print_words.max(OPENING_WORDS) as usize);
        let failures = failures.chunks_exact(FAILURE_WORDS as usize);
        let mut findings = Findings {
            reports: Vec::new(),
            dropped: u64::from(failed) + u64::from(printed),
            left_out: (0..)
                .zip(SKIPPED)
                .filter(|it| skipped >> it.0 & 1u32 == 1)
                .map(|it| it.1)
                .collect(),
        };
        let records = prints
            .take(printed as usize)
            .chain(failures.take(failed as usize));
        for report in records.filter_map(|record| self.report(record, counts, &id_of)) {
            findings.dropped -= 1;
            // Each side of a race may have seen the other.
            let lines = |it: &Report| {
                (
                    it.kind,
                    it.file.clone(),
                    it.line,
                    it.other.clone().map(|it| (it.file, it.line)),
                )
            };
            let is_twin =
                |it: &&mut Report| it.kind == ReportKind::Race && lines(it) == lines(&report);
            match (report.kind == ReportKind::Race)
                .then(|| findings.reports.iter_mut().find(is_twin))
            {
                Some(Some(twin)) => twin.count += report.count,
                _ => findings.reports.push(report),
            }
        }
        findings
    }

    fn access(&self, site: u32, invocation: [u32; 3]) -> Option<OtherAccess> {
        let (file, line) = self.sites.get(site as usize)?.place();
        Some(OtherAccess {
            file,
            line,
            invocation,
        })
    }

    fn report(
        &self,
        record: &[u32],
        counts: &[u32],
        id_of: impl Fn([u32; 3]) -> [u32; 3],
    ) -> Option<Report> {
        let (&[site, x, y, z], words) = record.split_first_chunk()?;
        let invocation = id_of([x, y, z]);
        if site & RACE != 0 {
            let line = site & !RACE;
            return self.race(
                line,
                invocation,
                words,
                counts[(line % FOLDS) as usize],
                id_of,
            );
        }
        let (mut other, mut count) = (None, 1);
        let (kind, text) = match &self.sites.get(site as usize)?.kind {
            SiteKind::Assert(condition) => {
                (ReportKind::Assert, format!("assertion failed: {condition}"))
            }
            SiteKind::Print(pieces, types) => (ReportKind::Print, print(pieces, types, words)?),
            SiteKind::Bounds { indexed, is_signed } => (
                ReportKind::Bounds,
                out_of_range(indexed, *is_signed, *words.first_chunk()?),
            ),
            SiteKind::Value(operation) => {
                let &[store, source] = words.first_chunk()?;
                other = self.access(store, invocation);
                count = counts[(FOLDS + site % FOLDS) as usize];
                (
                    ReportKind::Nan,
                    self.nan(operation, store, source.checked_sub(1))?,
                )
            }
            SiteKind::Line => return None,
        };
        let OtherAccess { file, line, .. } = self.access(site, invocation)?;
        Some(Report {
            kind,
            file,
            line,
            invocation,
            text,
            other,
            count: count.into(),
        })
    }

    /// A site's text in backticks, and its place.
    fn quoted(&self, site: u32) -> Option<String> {
        let site = self.sites.get(site as usize)?;
        let (SiteKind::Value(text), (file, line)) = (&site.kind, site.place()) else {
            return None;
        };
        Some(format!("`{text}` at {file}:{line}"))
    }

    fn nan(&self, operation: &str, store: u32, source: Option<u32>) -> Option<String> {
        let mut text = format!(
            "`{operation}` gave a NaN, and a NaN is stored in {}",
            self.quoted(store)?
        );
        if let Some(source) = source {
            text += &format!("; {} was a NaN already", self.quoted(source)?);
        }
        Some(text)
    }

    fn race(
        &self,
        line: u32,
        invocation: [u32; 3],
        words: &[u32],
        count: u32,
        id_of: impl Fn([u32; 3]) -> [u32; 3],
    ) -> Option<Report> {
        let &[other_line, x, y, z, what, ref at @ ..] = words.first_chunk::<8>()?;
        let side = |line: u32, invocation, bit: u32| {
            let access = self.access(*self.lines.get(line as usize)?, invocation)?;
            Some(Side {
                access,
                writes: what & bit != 0,
            })
        };
        let mut sides = [
            side(line, invocation, 1)?,
            side(other_line, id_of([x, y, z]), 2)?,
        ];
        // Whichever side saw the other, the report is of the read, or else of the later write.
        sides.sort_by_key(|it| (it.writes, std::cmp::Reverse(it.access.line)));
        let [Side { access, writes }, Side { access: other, .. }] = sides;
        let watched = self.watched.get(what as usize >> 3)?;
        let (place, [x, y, z]) = (watched.place(*at), other.invocation);
        let (deed, clash) = if writes {
            ("writes", "gives another value")
        } else {
            ("reads", "writes")
        };
        let disorder = match watched.space {
            _ if what & 4 != 0 => "from another workgroup, which no barrier can order",
            Space::Workgroup => "with no `workgroupBarrier()` between them",
            Space::Buffer => "with no `storageBarrier()` between them",
            Space::Texture => "with no `textureBarrier()` between them",
        };
        Some(Report {
            kind: ReportKind::Race,
            text: format!(
                "{deed} {place}, which invocation ({x}, {y}, {z}) {clash} at {}:{}, {disorder}",
                other.file, other.line
            ),
            file: access.file,
            line: access.line,
            invocation: access.invocation,
            other: Some(other),
            count: count.into(),
        })
    }
}

impl Watched {
    fn place(&self, [x, y, z]: [u32; 3]) -> String {
        match self.space {
            Space::Texture if z > 0 => format!("texel ({x}, {y}, {z}) of `{}`", self.name),
            Space::Texture => format!("texel ({x}, {y}) of `{}`", self.name),
            _ if self.is_indexed => format!("element {x} of `{}`", self.name),
            _ => format!("`{}`", self.name),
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
        Indexed::Texture(name, what, measure) => (*what, format!("`{name}`"), *measure),
    };
    let index: i64 = if is_signed {
        index.cast_signed().into()
    } else {
        index.into()
    };
    format!("{what} {index} is out of range for {of}, whose {measure} is {length}")
}
