//! naga does not evaluate some built-ins in a `const`, such as `transpose` and `mix`. In a function
//! it leaves them to the device.
//!
//! So a module-scope constant that needs one is written out at each use, and a local one becomes a
//! `let`. Where WGSL asks for a constant, as in an array's size, the error stays. A device has no
//! abstract floats, so `mix(0.0, 1.0, 0.5)` also needs a typed argument. These edits are only for a
//! text that naga has refused.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::constness::{Constness, Operand};
use crate::limits::Limits;
use crate::syntax::{DeclarationKind, DependencyOrder, Meaning, Syntax};
use crate::text::MappedText;

/// The built-ins that naga does not evaluate, and whose first argument may be an abstract float.
const OF_FLOATS: &[&str] = &[
    "determinant",
    "frexp",
    "ldexp",
    "mix",
    "modf",
    "smoothstep",
    "transpose",
];

/// How the names of the others start.
const OTHERS: &[&str] = &[
    "bitcast",
    "quantizeToF16",
    "pack2x",
    "pack4x8",
    "unpack2x",
    "unpack4x8",
];

/// A constant's value, as an operand.
struct Value<'a> {
    text: String,
    /// The names in the text, which a local must not hide.
    names: HashSet<&'a str>,
}

/// The text without such constants, unless it has none, a local hides a name that one needs, or it
/// would grow past the limit.
pub(super) fn at_run_time(syntax: &Syntax<'_>, limits: &Limits) -> Option<MappedText> {
    let mut editor = Editor {
        syntax,
        moved: HashSet::new(),
        values: HashMap::new(),
        room: limits.max_bytes,
        edits: Vec::new(),
    };
    for index in DependencyOrder::of_kind(syntax, DeclarationKind::Const) {
        editor.remove_constant(index)?;
    }
    for (index, declaration) in syntax.declarations.iter().enumerate() {
        if !editor.values.contains_key(&index) {
            editor.edit_uses(declaration.tokens.clone())?;
        }
    }
    syntax.source.replaced(editor.edits)
}

/// The text with an `f32` first argument in each such call of constants, unless it has none. A text
/// that enables `f16` is left alone, since the argument might be one.
pub(super) fn with_typed_arguments(syntax: &Syntax<'_>) -> Option<MappedText> {
    let mut pairs = syntax.tokens.windows(2);
    if pairs.any(|pair| pair[0].text == "enable" && pair[1].text == "f16") {
        return None;
    }
    let operands = Constness::of(syntax).operands;
    let mut edits = Vec::new();
    for (name, token) in syntax.tokens.iter().enumerate() {
        if syntax.meanings[name] == Meaning::Free
            && OF_FLOATS.contains(&token.text)
            && let Some((arguments, end)) = syntax.list(name + 1, "(")
            && let Some(first) = arguments.first()
            && !operands[name..end].contains(&Operand::Runtime)
        {
            let (open, after) = (syntax.tokens[name + 1], syntax.tokens[first.end]);
            edits.push((open.span(), "(1f * (".to_owned()));
            edits.push((after.span(), format!("){}", after.text)));
        }
    }
    syntax.source.replaced(edits)
}

struct Editor<'a> {
    syntax: &'a Syntax<'a>,
    /// The constants that are now computed at run time.
    moved: HashSet<Meaning>,
    /// The module-scope ones among them, by the index of the declaration.
    values: HashMap<usize, Value<'a>>,
    /// The bytes that may still be written.
    room: usize,
    edits: Vec<(Range<usize>, String)>,
}

impl<'a> Editor<'a> {
    /// Whether these tokens are a constant expression that naga cannot evaluate.
    fn must_move(&self, mut tokens: Range<usize>) -> bool {
        use DeclarationKind::{Function, Override, Var};
        let syntax = self.syntax;
        let varies = |token| matches!(syntax.kind_used(token), Some(Function | Override | Var));
        let is_unevaluated = |token: usize| {
            let name = syntax.text_at(token);
            match syntax.meanings[token] {
                Meaning::Free => {
                    OF_FLOATS.contains(&name) || OTHERS.iter().any(|it| name.starts_with(it))
                }
                meaning => self.moved.contains(&meaning),
            }
        };
        !tokens.clone().any(varies) && tokens.any(is_unevaluated)
    }

    fn remove_constant(&mut self, index: usize) -> Option<()> {
        let syntax = self.syntax;
        let declaration = &syntax.declarations[index];
        // `const NAME = VALUE ;` or `const NAME : TYPE = VALUE ;`
        let (name, end) = (declaration.anchor(), declaration.tokens.end - 1);
        if !self.must_move(name..end) {
            return Some(());
        }
        let equals = (name..end).find(|&token| syntax.text_at(token) == "=")?;
        let mut names = HashSet::new();
        let value = self.written_out(equals + 1..end, &mut names)?;
        let text = if syntax.text_at(name + 1) == ":" {
            // An array converts its element as a declaration does, whatever the type.
            names.insert("array");
            let ty = self.written_out(name + 2..equals, &mut names)?;
            format!("(array<{ty}, 1>({value})[0])")
        } else {
            format!("({value})")
        };
        self.moved.insert(Meaning::Global(index));
        self.values.insert(index, Value { text, names });
        let whole = syntax.span(declaration.tokens.clone());
        self.edits.push((whole, " ".to_owned()));
        Some(())
    }

    /// These tokens with the value of each removed constant. Their names are added to `names`.
    fn written_out(
        &mut self,
        tokens: Range<usize>,
        names: &mut HashSet<&'a str>,
    ) -> Option<String> {
        let mut parts = Vec::new();
        for token in tokens {
            let mut part = self.syntax.text_at(token);
            match self.syntax.meanings[token] {
                Meaning::Global(used) if self.values.contains_key(&used) => {
                    part = &self.values[&used].text;
                    names.extend(&self.values[&used].names);
                }
                Meaning::None => {}
                _ => names.extend([self.syntax.text_at(token)]),
            }
            self.room = self.room.checked_sub(part.len() + 1)?;
            parts.push(part);
        }
        Some(parts.join(" "))
    }

    /// Edits one declaration that stays.
    fn edit_uses(&mut self, tokens: Range<usize>) -> Option<()> {
        let syntax = self.syntax;
        let (mut locals, mut constants) = (HashSet::new(), HashSet::new());
        // The keyword of the local constant being read.
        let mut keyword = None;
        for token in tokens {
            match syntax.meanings[token] {
                Meaning::Local(name) if name == token => {
                    locals.insert(syntax.text_at(token));
                    if syntax.text_at(token.wrapping_sub(1)) == "const" {
                        constants.insert(name);
                        keyword = Some(token - 1);
                    }
                }
                // A `const` of a variable is a mistake that must stay one.
                Meaning::Local(name) if !constants.contains(&name) => keyword = None,
                Meaning::Global(used) if self.values.contains_key(&used) => {
                    let mut names = HashSet::new();
                    let text = self.written_out(token..token + 1, &mut names)?;
                    if !names.is_disjoint(&locals) {
                        return None;
                    }
                    self.edits.push((syntax.tokens[token].span(), text));
                }
                _ => {}
            }
            if syntax.text_at(token) == ";"
                && let Some(keyword) = keyword.take()
                && self.must_move(keyword..token)
            {
                self.moved.insert(Meaning::Local(keyword + 1));
                let span = syntax.tokens[keyword].span();
                self.edits.push((span, "let".to_owned()));
            }
        }
        Some(())
    }
}
