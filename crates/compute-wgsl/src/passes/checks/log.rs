//! What a checked shader's log holds: its sites, its watched variables and its layout. `log.wgsl` is
//! the other side.

use std::sync::{Arc, OnceLock};

use naga::Scalar;

use crate::text::Anchor;

/// The slots for each of three kinds of finding: races within a workgroup, races between two, and
/// NaNs. A finding's line chooses among them.
pub(super) const FOLDS: usize = 8;

/// The slot of the NaNs that were stored by an invocation that made none.
pub(super) const RECEIVED_NAN: usize = 3 * FOLDS;

/// The slot of the NaNs that an invocation made, and left where others could get them.
pub(super) const SHARED_NAN: usize = RECEIVED_NAN + 1;

pub(super) const SLOTS: usize = SHARED_NAN + 1;

/// The number of failures, that of prints, why accesses went unchecked, and the counts of the slots.
pub(super) const HEADER_WORDS: usize = (3 + SLOTS).next_multiple_of(4);

/// Every record and every print opens with its site and its invocation.
pub(super) const OPENING_WORDS: u32 = 4;

/// A race has most to say after that: the other line and invocation, the variable and the place.
pub(super) const RECORD_WORDS: usize = OPENING_WORDS as usize + 8;

/// How to size and read the log of one [checked](crate::Generated::checked) shader.
#[derive(Debug)]
pub struct LogFormat {
    pub(super) sites: Vec<Site>,
    pub(super) failures: u32,
    sizes: u32,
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
    /// The types that have more than one cell, by which a cell is named. The last is the variable's.
    pub(super) splits: Vec<Split>,
    /// Whether the cells are in the shadow buffer, and not in workgroup memory.
    pub(super) is_far: bool,
}

/// The parts of a type. Each has a number of cells, and an index among the splits unless it is a leaf.
#[derive(Debug)]
pub(super) enum Split {
    Members(Vec<(String, u32, Option<usize>)>),
    Elements(u32, Option<usize>),
    Lanes,
}

impl Watched {
    /// How an author would write a place, which is a texel or else a cell and two zeros.
    pub(super) fn place(&self, [mut cell, y, z]: [u32; 3]) -> String {
        let mut path = self.name.clone();
        match self.space {
            Space::Texture if z > 0 => return format!("texel ({cell}, {y}, {z}) of `{path}`"),
            Space::Texture => return format!("texel ({cell}, {y}) of `{path}`"),
            Space::Workgroup => cell %= self.cells,
            Space::Buffer => {}
        }
        let mut split = self.splits.last();
        while let Some(whole) = split {
            let inner = match *whole {
                Split::Members(ref members) => {
                    // The last member takes the rest, since its length may be the buffer's.
                    let mut member = 0;
                    while member + 1 < members.len() && cell >= members[member].1 {
                        cell -= members[member].1;
                        member += 1;
                    }
                    path += &format!(".{}", members[member].0);
                    members[member].2
                }
                Split::Elements(each, inner) => {
                    path += &format!("[{}]", cell / each.max(1));
                    cell %= each.max(1);
                    inner
                }
                Split::Lanes => {
                    path += [".x", ".y", ".z", ".w"][cell as usize % 4];
                    None
                }
            };
            split = inner.map(|it| &self.splits[it]);
        }
        format!("`{path}`")
    }
}

impl LogFormat {
    pub(super) fn new(sites: Vec<Site>, failures: u32, sizes: u32, print_words: u32) -> Self {
        let prints = sites
            .iter()
            .any(|site| matches!(site.kind, SiteKind::Print(..)));
        Self {
            sites,
            failures,
            sizes,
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
        let prints = u64::from(prints) * u64::from(self.print_words);
        self.prints_offset() + 4 * prints.max(4)
    }

    /// Where in the log the host must write three words for the storage texture in `slot`: the width,
    /// the height, and the depth or the layers of what is bound.
    pub fn size_offset(&self, slot: usize) -> u64 {
        let records = (SLOTS + self.failures as usize) * RECORD_WORDS;
        4 * (HEADER_WORDS + records + 4 * slot) as u64
    }

    pub(super) fn prints_offset(&self) -> u64 {
        self.size_offset(self.sizes as usize)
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
