//! Text that remembers where each part of it came from.

use std::ops::Range;

use compute_schema::Position;

use crate::{Diagnostic, SourceFile};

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
    file: SourceFile,
    origin: Origin,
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

    pub(crate) fn push(&mut self, text: &str, file: &SourceFile, origin: Origin) {
        self.segments.push(Segment {
            start: self.text.len(),
            file: file.clone(),
            origin,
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
                file: segment.file.clone(),
                origin: segment.narrowed(start..span.end),
            });
        }
        self.text.push_str(&other.text[span]);
    }

    pub(crate) fn append(&mut self, other: &Self) {
        self.push_slice(other, 0..other.text.len());
    }

    pub(crate) fn origin(&self, offset: usize) -> Option<&Origin> {
        self.segment_index(offset)
            .map(|index| &self.segments[index].origin)
    }

    /// Whether the author wrote this very byte in a WGSL file.
    pub(crate) fn is_copied(&self, offset: usize) -> bool {
        matches!(self.origin(offset), Some(Origin::Copied(_)))
    }

    pub(crate) fn is_generated(&self, offset: usize) -> bool {
        matches!(self.origin(offset), Some(Origin::Generated(_)))
    }

    /// An error at whatever the author wrote to bring about these bytes.
    pub(crate) fn diagnostic(&self, span: Range<usize>, message: impl Into<String>) -> Diagnostic {
        let Some(index) = self.segment_index(span.start) else {
            return Diagnostic::whole_file(&self.main, message);
        };
        let segment = &self.segments[index];
        match segment.narrowed(span) {
            Origin::Copied(span) => Diagnostic::spanning(&segment.file, span, message),
            Origin::Quoted(position) | Origin::Generated(position) => {
                Diagnostic::new(&segment.file, position, message)
            }
        }
    }

    fn segment_index(&self, offset: usize) -> Option<usize> {
        self.segments
            .partition_point(|segment| segment.start <= offset)
            .checked_sub(1)
    }
}

impl Segment {
    /// The origin of a span of the mapped text that starts in this segment.
    fn narrowed(&self, span: Range<usize>) -> Origin {
        let Origin::Copied(copied) = &self.origin else {
            return self.origin.clone();
        };
        let in_file =
            |offset: usize| (copied.start + offset.saturating_sub(self.start)).min(copied.end);
        Origin::Copied(in_file(span.start)..in_file(span.end))
    }
}
