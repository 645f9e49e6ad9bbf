//! naga keeps a constant such as `vec4f(v, 1.0)` as its two arguments, and then takes arguments
//! for lanes. Indexing, swizzles and the SPIR-V writer do so when `v` is a zero value or a `let` of
//! a module's constant; `select` and matrix products do so for any `v`.
//!
//! So that constant is written as `vec4f(select(v, v, true), 1.0).xyzw`. The `select` makes naga
//! spell out the lanes of `v`, and the swizzle gathers all four into one list. Neither needs to
//! know a type, and both keep an abstract value abstract.

use std::ops::Range;

use super::constness::{Constness, Operand};
use crate::limits::Limits;
use crate::syntax::{DeclarationKind, DependencyOrder, Kind, Meaning, Syntax};
use crate::text::{Diagnostic, MappedText};

const SELECT: &str = "select";

/// What a local called `select` is renamed to.
const LOCAL_SELECT: &str = "zero_local_select";

/// An edit, in the order that those at one offset are made.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Edit {
    /// After a constructor of this many lanes.
    Swizzle(usize),
    CloseSelect,
    OpenSelect,
    RenameLocal,
}

/// The text with each such constant made flat, unless it has none.
pub(super) fn flatten(
    syntax: &Syntax<'_>,
    limits: &Limits,
) -> Result<Option<MappedText>, Diagnostic> {
    let mut edits = find(syntax);
    if edits.is_empty() {
        return Ok(None);
    }
    if edits.iter().any(|&(_, edit)| edit == Edit::OpenSelect) {
        if let Some(declaration) = syntax.declaration(SELECT) {
            let message = "`select` hides a built-in that this shader's constant vectors need";
            let error = syntax.error_at(declaration.anchor(), message);
            return Err(error.with_note("give it another name"));
        }
        let locals = std::iter::zip(&syntax.tokens, &syntax.meanings)
            .filter(|(token, meaning)| token.text == SELECT && matches!(meaning, Meaning::Local(_)))
            .map(|(token, _)| (token.start, Edit::RenameLocal));
        edits.extend(locals);
    }
    edits.sort_unstable();
    apply(syntax.source, &edits, limits).map(Some)
}

/// A pair of brackets that is open.
struct Brackets {
    /// The token of the opening one.
    open: usize,
    /// The name before the opening bracket, or before a template list that precedes it.
    callee: usize,
    arguments: usize,
    /// The first token of the argument being read.
    argument: usize,
    /// Whether the argument being read names a value or holds a zero value. If not, its lanes are
    /// spelt out already.
    may_hide_lanes: bool,
    /// The tokens of the finished arguments that may hide their lanes.
    hiding: Vec<Range<usize>>,
}

impl Brackets {
    fn end_argument(&mut self, end: usize) {
        if self.argument < end {
            self.arguments += 1;
        }
        if std::mem::take(&mut self.may_hide_lanes) {
            self.hiding.push(self.argument..end);
        }
        self.argument = end + 1;
    }
}

/// The edits, each with its offset.
fn find(syntax: &Syntax<'_>) -> Vec<(usize, Edit)> {
    let operands = Constness::of(syntax).operands;
    let aliases = lanes_of_aliases(syntax);
    let mut edits = Vec::new();
    let mut stack: Vec<Brackets> = Vec::new();
    let mut last_runtime = None;
    // The token that closed the latest template list, and the name before that list.
    let mut template = None;
    for (index, token) in syntax.tokens.iter().enumerate() {
        let mut may_hide_lanes = operands[index] == Operand::Known;
        if operands[index] == Operand::Runtime {
            last_runtime = Some(index);
        }
        match token.kind {
            Kind::Open(_) => stack.push(Brackets {
                open: index,
                callee: match template {
                    Some((close, name)) if close + 1 == index => name,
                    _ => index.saturating_sub(1),
                },
                arguments: 0,
                argument: index + 1,
                may_hide_lanes: false,
                hiding: Vec::new(),
            }),
            Kind::Symbol if token.text == "," => {
                if let Some(brackets) = stack.last_mut() {
                    brackets.end_argument(index);
                }
            }
            Kind::Close(bracket) => {
                let Some(mut closed) = stack.pop() else {
                    continue;
                };
                closed.end_argument(index);
                if bracket == b'>' {
                    template = Some((index, closed.callee));
                }
                let is_constant_call = bracket == b')' && last_runtime < Some(closed.open);
                let lanes = lanes_of(syntax, closed.callee, &aliases);
                if is_constant_call && (2..lanes).contains(&closed.arguments) {
                    for argument in closed.hiding {
                        let span = syntax.span(argument);
                        edits.push((span.start, Edit::OpenSelect));
                        edits.push((span.end, Edit::CloseSelect));
                    }
                    edits.push((token.end(), Edit::Swizzle(lanes)));
                } else {
                    may_hide_lanes = closed.arguments == 0 || !closed.hiding.is_empty();
                }
            }
            _ => {}
        }
        if may_hide_lanes && let Some(brackets) = stack.last_mut() {
            brackets.may_hide_lanes = true;
        }
    }
    edits
}

/// The lanes of the vector type that a token names, or 0. `aliases` has those of each declaration.
fn lanes_of(syntax: &Syntax<'_>, token: usize, aliases: &[usize]) -> usize {
    let word = syntax.text_at(token);
    let name = word.strip_suffix(['f', 'h', 'i', 'u']).unwrap_or(word);
    match (syntax.meanings.get(token), name) {
        (Some(&Meaning::Global(declaration)), _) => aliases[declaration],
        (Some(Meaning::Free), "vec2") => 2,
        (Some(Meaning::Free), "vec3") => 3,
        (Some(Meaning::Free), "vec4") => 4,
        _ => 0,
    }
}

fn lanes_of_aliases(syntax: &Syntax<'_>) -> Vec<usize> {
    let mut lanes = vec![0; syntax.declarations.len()];
    for index in DependencyOrder::of_kind(syntax, DeclarationKind::Alias) {
        // `alias NAME = TYPE`
        lanes[index] = lanes_of(syntax, syntax.declarations[index].anchor() + 2, &lanes);
    }
    lanes
}

fn apply(
    source: &MappedText,
    edits: &[(usize, Edit)],
    limits: &Limits,
) -> Result<MappedText, Diagnostic> {
    let mut text = MappedText::new(source.main());
    // What precedes each open `select`, while `text` gathers its argument.
    let mut outer = Vec::new();
    let (mut copied_to, mut repeated_bytes) = (0, 0);
    for &(offset, edit) in edits {
        text.push_slice(source, copied_to..offset);
        copied_to = offset;
        match edit {
            Edit::Swizzle(lanes) => text.push_glue(&".xyzw"[..=lanes]),
            Edit::OpenSelect => {
                outer.push(std::mem::replace(&mut text, MappedText::new(source.main())));
            }
            Edit::CloseSelect => {
                let before = outer.pop().expect("a select opens before it closes");
                let argument = std::mem::replace(&mut text, before);
                // Each level of nesting doubles what is inside it.
                repeated_bytes += argument.text().len();
                if repeated_bytes > limits.max_bytes {
                    let message = format!(
                        "written out, these nested constant vectors are longer than the limit of \
                         {} bytes (`max_bytes`)",
                        limits.max_bytes
                    );
                    let error = source.diagnostic(offset - 1..offset, message);
                    return Err(error.with_note("give the inner ones names with `const`"));
                }
                text.push_glue("select(");
                text.append(&argument);
                text.push_glue(", ");
                text.append(&argument);
                text.push_glue(", true)");
            }
            Edit::RenameLocal => {
                copied_to += SELECT.len();
                text.push_renamed(LOCAL_SELECT, source, offset..copied_to);
            }
        }
    }
    text.push_slice(source, copied_to..source.text().len());
    Ok(text)
}
