//! Bounds how deep types nest and how much constant data naga copies.
//!
//! A few lines can double a constant or a struct thirty times over, and naga walks the
//! whole tree at each use. So every name gets an estimate, from above, of what it holds.

use std::collections::HashMap;

use crate::limits::Limits;
use crate::syntax::{Declaration, DeclarationKind, DependencyOrder, Kind, Meaning, Syntax};
use crate::text::Diagnostic;

/// The numbers in a matrix. Using a value up to this size is not counted.
const SMALL: u64 = 16;

/// How many numbers a value holds, and how many the largest of its parts do.
#[derive(Clone, Debug, Default)]
struct Extent {
    /// In a scalar, vector or matrix at the bottom. Zero stands for one.
    leaf: u64,
    /// At each level of arrays and structs, outermost last.
    levels: Vec<u64>,
}

impl Extent {
    fn numbers(&self) -> u64 {
        self.levels.last().copied().unwrap_or(self.leaf).max(1)
    }

    /// Grows to cover `other` as well.
    fn widen(&mut self, other: &Self) {
        self.leaf = self.leaf.max(other.leaf);
        let missing = other.levels.len().saturating_sub(self.levels.len());
        self.levels
            .splice(..0, other.levels[..missing].iter().copied());
        for (ours, theirs) in self.levels.iter_mut().rev().zip(other.levels.iter().rev()) {
            *ours = (*ours).max(*theirs);
        }
    }

    /// The same depth with nothing to copy, as a value of run time has.
    fn hollow(&self) -> Self {
        Self {
            leaf: 0,
            levels: vec![1; self.levels.len()],
        }
    }
}

/// What has been seen inside one pair of brackets.
#[derive(Default)]
struct Frame {
    /// The operand being read.
    operand: Extent,
    /// Whether brackets after that operand make an array or a struct.
    builds: bool,
    /// Covers the operands of the list item being read.
    item: Extent,
    /// Covers the finished items.
    widest: Extent,
    /// The numbers in the finished items together.
    total: u64,
    /// The local that the statement being read declares, and whether it is a constant.
    declares: Option<(usize, bool)>,
}

impl Frame {
    fn end_operand(&mut self) {
        self.item.widen(&std::mem::take(&mut self.operand));
        self.builds = false;
    }

    fn end_item(&mut self) -> Extent {
        self.end_operand();
        let item = std::mem::take(&mut self.item);
        self.total = self.total.saturating_add(item.numbers());
        self.widest.widen(&item);
        item
    }

    /// The array or struct made of the items.
    fn composite(mut self) -> Extent {
        self.end_item();
        self.widest.levels.push(self.total);
        self.widest
    }

    /// Applies a closed pair of brackets to the operand before it.
    fn apply(&mut self, bracket: u8, mut inner: Frame) {
        match bracket {
            b']' => drop(self.operand.levels.pop()),
            b'}' => self.end_operand(),
            _ if self.builds => {
                let mut built = inner.composite();
                // A named type knows its depth better than an estimate of its arguments does.
                if !self.operand.levels.is_empty() {
                    let surplus = built.levels.len().saturating_sub(self.operand.levels.len());
                    built.levels.drain(..surplus);
                }
                self.operand.widen(&built);
            }
            _ => {
                inner.end_item();
                self.operand.widen(&inner.widest);
            }
        }
    }
}

pub(super) fn check(
    syntax: &Syntax<'_>,
    order: &DependencyOrder,
    limits: &Limits,
) -> Result<(), Diagnostic> {
    let globals = vec![Extent::default(); syntax.declarations.len()];
    let mut estimator = Estimator {
        syntax,
        limits,
        globals,
        copied: 0,
    };
    for &index in &order.sorted {
        estimator.globals[index] = estimator.measure(&syntax.declarations[index])?;
    }
    Ok(())
}

struct Estimator<'a> {
    syntax: &'a Syntax<'a>,
    limits: &'a Limits,
    globals: Vec<Extent>,
    /// Numbers copied so far, over the whole shader.
    copied: u64,
}

impl Estimator<'_> {
    fn measure(&mut self, declaration: &Declaration) -> Result<Extent, Diagnostic> {
        let syntax = self.syntax;
        let mut locals: HashMap<usize, Extent> = HashMap::new();
        let mut frame = Frame::default();
        let mut outer: Vec<Frame> = Vec::new();
        for index in declaration.tokens.clone() {
            let token = syntax.tokens[index];
            match (token.kind, syntax.meanings[index]) {
                (Kind::Open(_), _) => outer.push(std::mem::take(&mut frame)),
                (Kind::Close(bracket), _) => {
                    let inner = std::mem::replace(&mut frame, outer.pop().unwrap_or_default());
                    if bracket == b'}' && declaration.kind == DeclarationKind::Struct {
                        frame.operand = inner.composite();
                    } else {
                        frame.apply(bracket, inner);
                    }
                    self.check_depth(index, &frame.operand)?;
                }
                (_, Meaning::Local(name)) if name == index => {
                    frame.declares = Some((name, syntax.text_at(index.wrapping_sub(1)) == "const"));
                }
                (_, Meaning::Local(name)) => {
                    frame.end_operand();
                    frame.operand = locals.get(&name).cloned().unwrap_or_default();
                    self.charge(index, &frame.operand)?;
                }
                (_, Meaning::Global(used)) => {
                    frame.end_operand();
                    frame.operand = self.globals[used].clone();
                    frame.builds = !frame.operand.levels.is_empty()
                        && syntax.declarations[used].kind.is_type();
                    self.charge(index, &frame.operand)?;
                }
                (_, Meaning::Free) => {
                    frame.end_operand();
                    frame.builds = matches!(token.text, "array" | "binding_array");
                    frame.operand.leaf = match token.text.as_bytes() {
                        [b'v', b'e', b'c', b'2'..=b'4', ..] => 4,
                        [b'm', b'a', b't', b'2'..=b'4', ..] => SMALL,
                        _ => 1,
                    };
                }
                (Kind::Symbol, _) => match token.text {
                    "." => drop(frame.operand.levels.pop()),
                    "," | ";" => {
                        let item = frame.end_item();
                        if let Some((name, is_constant)) = frame.declares.take() {
                            locals.insert(name, if is_constant { item } else { item.hollow() });
                        }
                    }
                    _ => frame.end_operand(),
                },
                _ => {}
            }
        }
        frame.end_item();
        Ok(match declaration.kind {
            DeclarationKind::Const | DeclarationKind::Struct | DeclarationKind::Alias => {
                frame.widest
            }
            DeclarationKind::Var => frame.widest.hollow(),
            _ => Extent::default(),
        })
    }

    fn check_depth(&self, token: usize, extent: &Extent) -> Result<(), Diagnostic> {
        let limit = self.limits.max_type_depth;
        if extent.levels.len() <= limit {
            return Ok(());
        }
        let message = format!(
            "arrays and structs nest deeper here than the limit of {limit} (`max_type_depth`)"
        );
        Err(self.syntax.error_at(token, message))
    }

    fn charge(&mut self, token: usize, extent: &Extent) -> Result<(), Diagnostic> {
        let (numbers, limit) = (extent.numbers(), self.limits.max_constant_values);
        if numbers > SMALL {
            self.copied = self.copied.saturating_add(numbers);
        }
        if self.copied <= limit {
            return Ok(());
        }
        let name = self.syntax.quote(token);
        let message = format!(
            "with this use of {name}, the shader's constants and structs expand to more numbers \
             than the limit of {limit} (`max_constant_values`)"
        );
        let note = format!(
            "{name} holds up to {numbers}, counted at every use; keep a large table in a buffer"
        );
        Err(self.syntax.error_at(token, message).with_note(note))
    }
}
