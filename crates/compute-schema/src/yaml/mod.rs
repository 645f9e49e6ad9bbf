//! YAML text as a tree of nodes that know their positions. No other module sees the YAML library.
//!
//! The tree is built without recursion, and its depth and the text that aliases repeat are
//! bounded, so walking or dropping it is safe and linear in the input.

mod locate;
mod syntax;

use std::collections::HashMap;
use std::rc::Rc;

pub(crate) use locate::locate;
use saphyr_parser::{Event, Marker, Parser, ScalarStyle};
use syntax::{end_of, invalid, position};

use crate::error::excerpt;
use crate::{Position, SchemaError, SchemaErrorKind};

const MAX_DEPTH: usize = 32;

#[derive(Clone)]
pub(crate) struct Node {
    pub(crate) position: Position,
    pub(crate) value: Value,
}

/// Contents are shared, so that an alias costs no copy.
#[derive(Clone)]
pub(crate) enum Value {
    /// Nothing was written, as after `key:`.
    Empty,
    /// Text without quotes, which may stand for a number or a boolean.
    Plain(Rc<str>),
    Quoted(Rc<str>),
    List(Rc<[Node]>),
    /// Keys and values in turn. Keys may repeat.
    Mapping(Rc<[Node]>),
}

impl Node {
    pub(crate) fn text(&self) -> Option<&str> {
        match &self.value {
            Value::Plain(text) | Value::Quoted(text) => Some(text),
            _ => None,
        }
    }

    pub(crate) fn plain(&self) -> Option<&str> {
        match &self.value {
            Value::Plain(text) => Some(text),
            _ => None,
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        matches!(self.value, Value::Empty)
    }

    pub(crate) fn is_null(&self) -> bool {
        self.is_empty() || matches!(self.plain(), Some("~" | "null" | "Null" | "NULL"))
    }

    /// What the node is, to end a sentence such as "... but is".
    pub(crate) fn describe(&self) -> String {
        match &self.value {
            Value::Empty => "empty".into(),
            Value::Plain(text) => format!("`{}`", excerpt(text)),
            Value::Quoted(text) => format!("the quoted text `{}`", excerpt(text)),
            Value::List(_) => "a list".into(),
            Value::Mapping(_) => "a mapping".into(),
        }
    }
}

/// Reads the one document in `text`. A file without one gives an empty node.
pub(crate) fn read(text: &str, max_repeated_bytes: usize) -> Result<Node, SchemaError> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    // NULs are what UTF-16 looks like when it is read as UTF-8.
    if let Some((before, _)) = text.split_once('\0') {
        return Err(invalid("a NUL character; save the file as UTF-8").at(end_of(before)));
    }
    syntax::refuse_false_spaces(text)?;
    let mut tree = TreeBuilder {
        open: Vec::new(),
        anchors: HashMap::new(),
        root: None,
        repeated_bytes: 0,
        max_repeated_bytes,
    };
    // The library puts the end of the text on a line of its own, which may not exist.
    let end = end_of(text.trim_end());
    let mut read_so_far = Marker::default();
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|error| {
            let opened = tree
                .open
                .last()
                .map_or(Position::START, |open| open.position);
            let (kind, at) = syntax::explain(&error, text, &read_so_far, opened);
            kind.at(at.min(end))
        })?;
        read_so_far = span.end;
        let at = position(&span.start).min(end);
        tree.take(event, at).map_err(|kind| kind.at(at))?;
    }
    Ok(tree.root.unwrap_or(Node {
        position: Position::START,
        value: Value::Empty,
    }))
}

/// What a node would come to with its aliases written out.
#[derive(Clone, Copy)]
struct Extent {
    bytes: usize,
    depth: usize,
}

/// A list or mapping whose end has not come yet.
struct Open {
    position: Position,
    anchor: usize,
    children: Vec<Node>,
    extent: Extent,
}

struct TreeBuilder {
    open: Vec<Open>,
    anchors: HashMap<usize, (Value, Extent)>,
    root: Option<Node>,
    repeated_bytes: usize,
    max_repeated_bytes: usize,
}

/// The library's anchor number for a node without an anchor.
const NO_ANCHOR: usize = 0;

impl TreeBuilder {
    fn take(&mut self, event: Event<'_>, position: Position) -> Result<(), SchemaErrorKind> {
        match event {
            Event::DocumentStart(_) if self.root.is_some() => {
                return Err(invalid("a second document starts here; keep one"));
            }
            Event::Scalar(.., Some(_))
            | Event::SequenceStart(_, Some(_))
            | Event::MappingStart(_, Some(_)) => {
                return Err(invalid("this value has a `!` tag; remove it"));
            }
            Event::Scalar(text, style, anchor, None) => {
                let extent = Extent {
                    bytes: text.len() + 1,
                    depth: 0,
                };
                let value = match style {
                    ScalarStyle::Plain if text.is_empty() => Value::Empty,
                    ScalarStyle::Plain => Value::Plain(text.into()),
                    _ => Value::Quoted(text.into()),
                };
                self.add(Node { position, value }, anchor, extent);
            }
            Event::SequenceStart(anchor, None) | Event::MappingStart(anchor, None) => {
                let extent = Extent { bytes: 1, depth: 1 };
                self.check_depth(extent)?;
                self.open.push(Open {
                    position,
                    anchor,
                    children: Vec::new(),
                    extent,
                });
            }
            Event::SequenceEnd => self.close(Value::List),
            Event::MappingEnd => self.close(Value::Mapping),
            Event::Alias(anchor) => self.repeat(anchor, position)?,
            _ => {}
        }
        Ok(())
    }

    fn close(&mut self, collect: fn(Rc<[Node]>) -> Value) {
        if let Some(open) = self.open.pop() {
            let node = Node {
                position: open.position,
                value: collect(open.children.into()),
            };
            self.add(node, open.anchor, open.extent);
        }
    }

    fn repeat(&mut self, anchor: usize, position: Position) -> Result<(), SchemaErrorKind> {
        let (value, extent) = self
            .anchors
            .get(&anchor)
            .cloned()
            .ok_or_else(|| invalid("this alias is inside the value it names"))?;
        self.check_depth(extent)?;
        self.repeated_bytes = self.repeated_bytes.saturating_add(extent.bytes);
        if self.repeated_bytes > self.max_repeated_bytes {
            return Err(SchemaErrorKind::AliasesTooLarge(self.max_repeated_bytes));
        }
        self.add(Node { position, value }, NO_ANCHOR, extent);
        Ok(())
    }

    fn check_depth(&self, extent: Extent) -> Result<(), SchemaErrorKind> {
        if self.open.len() + extent.depth > MAX_DEPTH {
            return Err(SchemaErrorKind::TooDeep(MAX_DEPTH));
        }
        Ok(())
    }

    fn add(&mut self, node: Node, anchor: usize, extent: Extent) {
        if anchor != NO_ANCHOR {
            self.anchors.insert(anchor, (node.value.clone(), extent));
        }
        match self.open.last_mut() {
            Some(parent) => {
                parent.extent.bytes = parent.extent.bytes.saturating_add(extent.bytes);
                parent.extent.depth = parent.extent.depth.max(extent.depth + 1);
                parent.children.push(node);
            }
            None => self.root = Some(node),
        }
    }
}
