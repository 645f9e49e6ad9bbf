//! What an editor is told about a name.

use compute_schema::Position;

use crate::text::SourceFile;

/// A name, with its declaration and its place.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Symbol {
    /// The name.
    pub name: String,
    /// What the name stands for.
    pub kind: SymbolKind,
    /// The declaration in WGSL, without a function's body. WGSL's own names have none.
    pub declaration: String,
    /// The `//` comments above the declaration, or else the one that ends its line.
    pub comments: Vec<String>,
    /// What a generated name does, in Markdown. It holds none of the author's text.
    pub description: Option<&'static str>,
    /// Where the author wrote the name: in WGSL or, for a generated one, in `bindings.yaml`.
    pub place: Option<(SourceFile, Position)>,
    /// The library's module that has the function.
    pub module: Option<&'static str>,
    /// Whether the shader has yet to include that module.
    pub needs_include: bool,
}

/// What a [`Symbol`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SymbolKind {
    /// A function.
    Function,
    /// A struct or an alias.
    Type,
    /// A module-scope `const`, an `override` or a source parameter.
    Constant,
    /// A binding, another variable, a local or a function's parameter.
    Variable,
    /// A member of a struct, a param, or a component of a vector.
    Member,
    /// A keyword, an attribute, or a built-in type, function or value.
    BuiltIn,
}

impl Symbol {
    pub(super) fn new(name: &str, kind: SymbolKind) -> Self {
        Self {
            name: name.to_owned(),
            kind,
            declaration: String::new(),
            comments: Vec::new(),
            description: None,
            place: None,
            module: None,
            needs_include: false,
        }
    }
}
