//! Which stretches of a text naga may know the value of before the shader runs.
//!
//! Those are WGSL's constant and override expressions, and also what is computed from a `let` of
//! one: naga's IR keeps no trace of the `let`.

use std::collections::HashSet;

use crate::syntax::{DeclarationKind, Meaning, Syntax};

/// What a token says of the expression that holds it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Operand {
    /// A literal, a type, a built-in or punctuation.
    Neutral,
    /// The name of a value that naga knows.
    Known,
    /// The name of a variable, a parameter or a function, or of a `let` that depends on one.
    Runtime,
}

pub(super) struct Constness {
    /// One for each token.
    pub(super) operands: Vec<Operand>,
    /// The keyword of each `let` whose value naga knows.
    pub(super) known_lets: Vec<usize>,
}

impl Constness {
    pub(super) fn of(syntax: &Syntax<'_>) -> Self {
        let mut operands = Vec::with_capacity(syntax.tokens.len());
        let mut known_lets = Vec::new();
        let mut known_names = HashSet::new();
        // The keyword of the declaration being read, while nothing in it is a runtime value.
        let mut keyword = None;
        for (index, token) in syntax.tokens.iter().enumerate() {
            let operand = match syntax.meanings[index] {
                Meaning::Global(used) => match syntax.declarations[used].kind {
                    DeclarationKind::Const | DeclarationKind::Override => Operand::Known,
                    DeclarationKind::Var | DeclarationKind::Function => Operand::Runtime,
                    _ => Operand::Neutral,
                },
                Meaning::Local(name) if name == index => Operand::Neutral,
                Meaning::Local(name) if known_names.contains(&name) => Operand::Known,
                Meaning::Local(_) => Operand::Runtime,
                Meaning::None | Meaning::Free => Operand::Neutral,
            };
            operands.push(operand);
            match token.text {
                "let" | "const" => keyword = Some(index),
                ";" => {
                    if let Some(keyword) = keyword.take() {
                        known_names.insert(keyword + 1);
                        if syntax.text_at(keyword) == "let" {
                            known_lets.push(keyword);
                        }
                    }
                }
                _ if operand == Operand::Runtime => keyword = None,
                _ => {}
            }
        }
        Self {
            operands,
            known_lets,
        }
    }
}
