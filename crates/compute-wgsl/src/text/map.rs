//! Text that remembers where each part of it came from.

use std::ops::Range;
use std::sync::Arc;

use compute_schema::Position;

use super::diagnostic::Diagnostic;
use super::file::SourceFile;

/// Where a stretch of text came from.
#[derive(Clone, Debug)]
pub(crate) enum Origin {
    /// These bytes of the file, unchanged.
    Copied(Range<usize>),
    /// The author's words, which stand at this place in another spelling: a YAML value.
    Quoted(Position),
    /// Our own code, written because of what stands at this place.
    Generated(Position),
}

/// Runs from `start` to the next segment.
#[derive(Clone, Debug)]
struct Segment {
    start: usize,
    from: Anchor,
    /// Present in the text of a source parameter.
    stands_for: Option<Arc<Use>>,
}

/// A byte of one of the author's files. Finding its line takes a pass over the file, so that waits.
#[derive(Clone, Debug)]
pub(crate) struct Anchor {
    file: SourceFile,
    origin: Origin,
}

impl Anchor {
    pub(crate) fn place(&self) -> (SourceFile, Position) {
        let position = match &self.origin {
            Origin::Copied(span) => self.file.position(span.start),
            Origin::Quoted(position) | Origin::Generated(position) => *position,
        };
        (self.file.clone(), position)
    }
}

/// One place where the body names a source parameter.
#[derive(Debug)]
struct Use {
    name: Arc<str>,
    anchor: Anchor,
}

/// WGSL and its source map. Every offset maps to a place in one of the author's files.
#[derive(Clone, Debug)]
pub(crate) struct MappedText {
    text: String,
    segments: Vec<Segment>,
    /// Takes the errors that belong nowhere in particular.
    main: SourceFile,
}

impl MappedText {
    pub(crate) fn new(main: &SourceFile) -> Self {
        Self {
            text: String::new(),
            segments: Vec::new(),
            main: main.clone(),
        }
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn main(&self) -> &SourceFile {
        &self.main
    }

    /// An error that belongs nowhere in particular.
    pub(crate) fn file_error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::whole_file(&self.main, message)
    }

    /// This text with each span replaced, or `None` without edits. The spans must not overlap.
    pub(crate) fn replaced(&self, mut edits: Vec<(Range<usize>, String)>) -> Option<Self> {
        edits.first()?;
        edits.sort_by_key(|(span, _)| span.start);
        let mut text = Self::new(&self.main);
        let mut copied_to = 0;
        for (span, replacement) in edits {
            text.push_slice(self, copied_to..span.start);
            copied_to = span.end;
            text.push_renamed(&replacement, self, span);
        }
        text.push_slice(self, copied_to..self.text.len());
        Some(text)
    }

    pub(crate) fn push(&mut self, text: &str, file: &SourceFile, origin: Origin) {
        let file = file.clone();
        self.segments.push(Segment {
            start: self.text.len(),
            from: Anchor { file, origin },
            stands_for: None,
        });
        self.text.push_str(text);
    }

    pub(crate) fn push_copy(&mut self, file: &SourceFile, span: Range<usize>) {
        self.push(&file.text[span.clone()], file, Origin::Copied(span));
    }

    /// Adds spacing, comments or punctuation, which maps to the end of whatever precedes it.
    pub(crate) fn push_glue(&mut self, text: &str) {
        self.text.push_str(text);
    }

    /// Adds part of another text with its origins, which is how text is spliced.
    pub(crate) fn push_slice(&mut self, other: &Self, span: Range<usize>) {
        let first = other.segment_index(span.start).unwrap_or(0);
        let overlapping = other.segments[first..]
            .iter()
            .take_while(|segment| segment.start < span.end);
        for segment in overlapping {
            let start = segment.start.max(span.start);
            self.segments.push(Segment {
                start: self.text.len() + (start - span.start),
                from: segment.narrowed(start..span.end),
                stands_for: segment.stands_for.clone(),
            });
        }
        self.text.push_str(&other.text[span]);
    }

    pub(crate) fn append(&mut self, other: &Self) {
        self.push_slice(other, 0..other.text.len());
    }

    /// Adds our own spelling of a word in another text. Errors in it point at that word.
    pub(crate) fn push_renamed(&mut self, text: &str, other: &Self, word: Range<usize>) {
        let start = self.text.len();
        self.push_slice(other, word);
        self.text.truncate(start);
        let kept = self.segments.partition_point(|it| it.start <= start);
        self.segments.truncate(kept);
        self.text.push_str(text);
    }

    /// Adds the text of the source parameter `name`, which the body names at `anchor`.
    pub(crate) fn push_substitute(&mut self, text: &Self, name: &Arc<str>, anchor: Anchor) {
        let (first, name) = (self.segments.len(), name.clone());
        let used = Arc::new(Use { name, anchor });
        self.append(text);
        for segment in &mut self.segments[first..] {
            segment.stands_for = Some(used.clone());
        }
    }

    /// What the author wrote to bring about this byte.
    pub(crate) fn anchor(&self, offset: usize) -> Anchor {
        match self.segment_index(offset) {
            Some(index) => self.segments[index].narrowed(offset..offset),
            None => Anchor {
                file: self.main.clone(),
                origin: Origin::Copied(0..0),
            },
        }
    }

    /// Whether this byte is in the text of a source parameter.
    pub(crate) fn is_substituted(&self, offset: usize) -> bool {
        self.segment_index(offset)
            .is_some_and(|index| self.segments[index].stands_for.is_some())
    }

    pub(crate) fn origin(&self, offset: usize) -> Option<&Origin> {
        self.segment_index(offset)
            .map(|index| &self.segments[index].from.origin)
    }

    /// Whether the author wrote this very byte, in a WGSL file or as source text.
    pub(crate) fn is_copied(&self, offset: usize) -> bool {
        matches!(self.origin(offset), Some(Origin::Copied(_))) || self.is_substituted(offset)
    }

    pub(crate) fn is_generated(&self, offset: usize) -> bool {
        matches!(self.origin(offset), Some(Origin::Generated(_)))
    }

    /// An error at whatever the author wrote to bring about these bytes.
    pub(crate) fn diagnostic(&self, span: Range<usize>, message: impl Into<String>) -> Diagnostic {
        let Some(index) = self.segment_index(span.start) else {
            return self.file_error(message);
        };
        let segment = &self.segments[index];
        let Anchor { file, origin } = segment.narrowed(span);
        let mut diagnostic = match origin {
            Origin::Copied(span) => Diagnostic::spanning(&file, span, message),
            Origin::Quoted(at) | Origin::Generated(at) => Diagnostic::new(&file, at, message),
        };
        if let Some(used) = &segment.stands_for {
            let (name, (file, position)) = (&used.name, used.anchor.place());
            let note = format!("in the text of `{name}`, used at {}:{position}", file.path);
            diagnostic.notes.push(note);
        }
        diagnostic
    }

    /// The first byte that is there because of this place in one of the author's files.
    pub(crate) fn offset_of(&self, path: &str, position: Position) -> Option<usize> {
        let segments = || {
            self.segments
                .iter()
                .filter(|it| *it.from.file.path == *path)
        };
        let in_file = segments().next()?.from.file.offset(position);
        let copy = segments().find_map(|segment| match &segment.from.origin {
            Origin::Copied(span) if span.contains(&in_file) => {
                Some(segment.start + in_file - span.start)
            }
            _ => None,
        });
        copy.or_else(|| {
            segments().find_map(|segment| match segment.from.origin {
                Origin::Quoted(at) | Origin::Generated(at) if at == position => Some(segment.start),
                _ => None,
            })
        })
    }

    fn segment_index(&self, offset: usize) -> Option<usize> {
        self.segments
            .partition_point(|segment| segment.start <= offset)
            .checked_sub(1)
    }
}

impl Segment {
    /// The origin of a span of the mapped text that starts in this segment.
    fn narrowed(&self, span: Range<usize>) -> Anchor {
        let mut anchor = self.from.clone();
        if let Origin::Copied(copied) = &mut anchor.origin {
            let in_file =
                |at: usize| (copied.start + at.saturating_sub(self.start)).min(copied.end);
            *copied = in_file(span.start)..in_file(span.end);
        }
        anchor
    }
}
