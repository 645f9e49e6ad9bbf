//! What a checked shader's log holds: its sites, its watched variables and its layout. `log.wgsl` is
//! the other side.

use std::sync::{Arc, OnceLock};

use naga::Scalar;

use crate::text::Anchor;

/// Races are counted under this many numbers, and NaNs under as many more. Only the first of each
/// number gets a record.
pub(super) const FOLDS: u32 = 16;

/// The number of failures, that of prints, why accesses went unchecked, and the folded counts.
pub(super) const HEADER_WORDS: usize = 3 + 2 * FOLDS as usize;

/// Every record opens with its site and its invocation.
pub(super) const OPENING_WORDS: u32 = 4;

/// A race has most to say after that: the other line and invocation, the variable and the place.
pub(super) const FAILURE_WORDS: u32 = OPENING_WORDS + 8;

/// Marks the site of a race, which is an index into the lines.
pub(super) const RACE: u32 = 1 << 31;

/// How to size and read the log of one [checked](crate::Generated::checked) shader.
#[derive(Debug)]
pub struct LogFormat {
    pub(super) sites: Vec<Site>,
    pub(super) failures: u32,
    /// 0 if the shader never prints.
    pub(super) print_words: u32,
    pub(super) watched: Vec<Watched>,
    /// The sites of the lines that touch those variables.
    pub(super) lines: Vec<u32>,
    pub(crate) left_out: Vec<String>,
}

/// A place in the author's code that a record can name.
#[derive(Debug)]
pub(super) struct Site {
    anchor: Anchor,
    /// The file and line, found at the site's first report.
    place: OnceLock<(Arc<str>, u32)>,
    pub(super) kind: SiteKind,
}

#[derive(Debug)]
pub(super) enum SiteKind {
    Assert(String),
    Print(Vec<String>, Vec<ValueType>),
    Bounds {
        indexed: Indexed,
        is_signed: bool,
    },
    /// The text of an operation or a load, or the name of what a store is to.
    Value(String),
    /// A line that touches a watched variable.
    Line,
}

/// What an index chooses from, with the variable's name.
#[derive(Clone, Debug)]
pub(super) enum Indexed {
    Array(String),
    Table(String),
    Column(String),
    Lanes(String),
    Vertices(String),
    /// With what the index and its bound are called.
    Texture(String, &'static str, &'static str),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct ValueType {
    pub(super) scalar: Scalar,
    pub(super) lanes: u32,
}

/// Memory with a barrier of its own, numbered as in `race.wgsl`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Space {
    Workgroup = 0,
    Buffer = 1,
    Texture = 2,
}

/// A variable that is watched for races.
#[derive(Debug)]
pub(super) struct Watched {
    pub(super) name: String,
    pub(super) space: Space,
    /// The slot of a buffer or a texture.
    pub(super) slot: usize,
    /// The pairs of words in a cell.
    pub(super) pairs: u32,
    /// The cells, less those of an array whose length the buffer gives.
    pub(super) cells: u32,
    /// The cells and the bytes of one element of such an array.
    pub(super) list: Option<(u32, u32)>,
    /// Whether the variable holds an array.
    pub(super) is_indexed: bool,
    /// Whether the cells are in the shadow buffer, and not in workgroup memory.
    pub(super) is_far: bool,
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
            watched: Vec::new(),
            lines: Vec::new(),
            left_out: Vec::new(),
        }
    }

    pub(super) fn watch(&mut self, watched: Vec<Watched>, lines: Vec<u32>) {
        self.watched = watched;
        self.lines = lines;
    }

    /// Whether the shader has no check, no print, and nothing that was left out.
    pub(crate) fn is_empty(&self) -> bool {
        self.sites.is_empty() && self.left_out.is_empty()
    }

    /// The checks that the shader could not be given, each with the reason.
    pub fn left_out(&self) -> &[String] {
        &self.left_out
    }

    /// The size of a log with room for this many prints. The shader fills whatever it is bound.
    pub fn bytes(&self, prints: u32) -> u64 {
        let failures = u64::from(self.failures) * u64::from(FAILURE_WORDS);
        4 * (HEADER_WORDS as u64 + failures + u64::from(prints) * u64::from(self.print_words))
    }

    /// Whether the shader has a shadow buffer, at group 1, binding 1. It must start as zeros, and may
    /// have any size: what finds no room in it goes unchecked.
    pub fn has_shadow(&self) -> bool {
        self.watched.iter().any(|it| it.is_far)
    }

    /// The bytes of shadow that the bindings need, and those that each workgroup needs besides.
    /// `size_of` gives the bytes of the buffer in a slot, or the texels of the texture.
    pub fn shadow_bytes(&self, size_of: impl Fn(usize) -> u64) -> (u64, u64) {
        let (mut of_bindings, mut of_a_workgroup) = (0, 0);
        for watched in self.watched.iter().filter(|it| it.is_far) {
            let listed = |(cells, stride): (u32, u32)| {
                size_of(watched.slot) / u64::from(stride) * u64::from(cells)
            };
            let cells = u64::from(watched.cells) + watched.list.map_or(0, listed);
            let cell_bytes = 8 * u64::from(watched.pairs);
            match watched.space {
                Space::Workgroup => of_a_workgroup += cells * cell_bytes,
                Space::Buffer => of_bindings += cells * cell_bytes,
                Space::Texture => of_bindings += size_of(watched.slot) * cell_bytes,
            }
        }
        (of_bindings, of_a_workgroup)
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

    /// The author's file and line.
    pub(super) fn place(&self) -> (Arc<str>, u32) {
        let find = || {
            let (file, position) = self.anchor.place();
            (file.path, position.line)
        };
        self.place.get_or_init(find).clone()
    }
}
