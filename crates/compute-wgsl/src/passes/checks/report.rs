//! Turns what one dispatch wrote to its log into reports.

use std::sync::Arc;

use naga::Scalar;
use serde::Serialize;

use super::log::{
    FOLDS, HEADER_WORDS, Indexed, LogFormat, OPENING_WORDS, RECEIVED_NAN, RECORD_WORDS, SHARED_NAN,
    SLOTS, SiteKind, Space, ValueType,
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
    /// How many invocations the report stands for. Only races and NaNs are folded into one.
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
    "races in some memory, since watching all of it would take too much room",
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
        let Some((&[failed, printed, skipped, ref counts @ ..], rest)) =
            log.split_first_chunk::<HEADER_WORDS>()
        else {
            return Findings::default();
        };
        let Some(prints) = log.get(self.prints_offset() as usize / 4..) else {
            return Findings::default();
        };
        let records = &rest[..(SLOTS + self.failures as usize) * RECORD_WORDS];
        let (slots, failures) = records.as_chunks::<RECORD_WORDS>().0.split_at(SLOTS);
        let reader = Reader {
            format: self,
            id_of: &id_of,
        };
        let prints = prints.chunks_exact(self.print_words.max(OPENING_WORDS) as usize);
        let failures = failures.iter().map(|it| &it[..]).take(failed as usize);
        let single = prints.take(printed as usize).chain(failures);
        let mut reports = Vec::from_iter(single.filter_map(|it| reader.single(it)));
        let dropped = u64::from(failed) + u64::from(printed) - reports.len() as u64;

        let filled =
            |slot: usize| (counts[slot] > 0).then(|| (&slots[slot], u64::from(counts[slot])));
        // Of two reports for the same lines, the one between workgroups is kept: no barrier mends it.
        let mut races = Vec::<Report>::new();
        for slot in (FOLDS..2 * FOLDS).chain(0..FOLDS) {
            let Some(race) = filled(slot).and_then(|(record, count)| reader.race(record, count))
            else {
                continue;
            };
            match races.iter_mut().find(|it| it.lines() == race.lines()) {
                Some(twin) => twin.count += race.count,
                None => races.push(race),
            }
        }
        reports.append(&mut races);
        let shared = filled(SHARED_NAN).map(|it| it.0);
        let nans = (2 * FOLDS..=RECEIVED_NAN).filter_map(filled);
        reports.extend(nans.filter_map(|(record, count)| reader.nan(record, count, shared)));
        let left_out = (0..).zip(SKIPPED).filter(|it| skipped >> it.0 & 1u32 == 1);
        Findings {
            reports,
            dropped,
            left_out: left_out.map(|it| it.1).collect(),
        }
    }
}

impl Report {
    fn at(access: OtherAccess, kind: ReportKind, text: String) -> Self {
        Self {
            kind,
            file: access.file,
            line: access.line,
            invocation: access.invocation,
            text,
            other: None,
            count: 1,
        }
    }

    fn lines(&self) -> [Option<(&str, u32)>; 2] {
        [
            Some((&self.file, self.line)),
            self.other.as_ref().map(|it| (&*it.file, it.line)),
        ]
    }
}

struct Reader<'a> {
    format: &'a LogFormat,
    id_of: &'a dyn Fn([u32; 3]) -> [u32; 3],
}

impl Reader<'_> {
    fn access(&self, site: u32, invocation: [u32; 3]) -> Option<OtherAccess> {
        let (file, line) = self.format.sites.get(site as usize)?.place();
        let invocation = (self.id_of)(invocation);
        Some(OtherAccess {
            file,
            line,
            invocation,
        })
    }

    /// A print, a failed assertion or an index out of range.
    fn single(&self, record: &[u32]) -> Option<Report> {
        let (&[site, x, y, z], words) = record.split_first_chunk()?;
        let (kind, text) = match &self.format.sites.get(site as usize)?.kind {
            SiteKind::Assert(condition) => {
                (ReportKind::Assert, format!("assertion failed: {condition}"))
            }
            SiteKind::Print(pieces, types) => (ReportKind::Print, print(pieces, types, words)?),
            SiteKind::Bounds { indexed, is_signed } => (
                ReportKind::Bounds,
                out_of_range(indexed, *is_signed, *words.first_chunk()?),
            ),
            SiteKind::Value(_) | SiteKind::Line => return None,
        };
        Some(Report::at(self.access(site, [x, y, z])?, kind, text))
    }

    /// The text and the place of a site, whose number is one less than `mark`.
    fn value(&self, mark: u32) -> Option<(&str, String)> {
        let site = self.format.sites.get(mark.checked_sub(1)? as usize)?;
        let (SiteKind::Value(text), (file, line)) = (&site.kind, site.place()) else {
            return None;
        };
        Some((text, format!("`{text}` at {file}:{line}")))
    }

    /// The store of a NaN. One that the invocation did not make is reported if a NaN was `shared`.
    fn nan(
        &self,
        record: &[u32; RECORD_WORDS],
        count: u64,
        shared: Option<&[u32; RECORD_WORDS]>,
    ) -> Option<Report> {
        let &[own, x, y, z, store, ..] = record;
        let other = self.access(store.checked_sub(1)?, [x, y, z]);
        let &[origin, x, y, z, _, source, ..] = if own == 0 { shared? } else { record };
        let mut text = format!(
            "`{}` gave a NaN, and a NaN is stored in {}",
            self.value(origin)?.0,
            self.value(store)?.1
        );
        if let Some((_, load)) = self.value(source) {
            text += &format!("; {load} was a NaN already");
        } else if let Some((_, first)) = shared
            .filter(|it| it[0] != origin)
            .and_then(|it| self.value(it[0]))
        {
            text += &format!("; {first} had given a NaN to other invocations");
        }
        let report = Report::at(self.access(origin - 1, [x, y, z])?, ReportKind::Nan, text);
        Some(Report {
            other,
            count,
            ..report
        })
    }

    fn race(&self, record: &[u32; RECORD_WORDS], count: u64) -> Option<Report> {
        let [own, other, [what, at @ ..]] = *record.as_chunks::<4>().0.first_chunk()?;
        let side = |[line, invocation @ ..]: [u32; 4], bit: u32| {
            let access = self.access(*self.format.lines.get(line as usize)?, invocation)?;
            Some(Side {
                access,
                writes: what & bit != 0,
            })
        };
        let mut sides = [side(own, 1)?, side(other, 2)?];
        // Whichever side saw the other, the report is of the read, or else of the later write.
        sides.sort_by_key(|it| (it.writes, std::cmp::Reverse(it.access.line)));
        let [Side { access, writes }, Side { access: other, .. }] = sides;
        let watched = self.format.watched.get(what as usize >> 3)?;
        let (place, [x, y, z]) = (watched.place(at), other.invocation);
        let (deed, clash) = if writes {
            ("writes", "also writes")
        } else {
            ("reads", "writes")
        };
        let disorder = match watched.space {
            _ if what & 4 != 0 => "from another workgroup, which no barrier can order",
            Space::Workgroup => "with no `workgroupBarrier()` between them",
            Space::Buffer => "with no `storageBarrier()` between them",
            Space::Texture => "with no `textureBarrier()` between them",
        };
        let text = format!(
            "{deed} {place}, which invocation ({x}, {y}, {z}) {clash} at {}:{}, {disorder}",
            other.file, other.line
        );
        let other = Some(other);
        Some(Report {
            other,
            count,
            ..Report::at(access, ReportKind::Race, text)
        })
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
