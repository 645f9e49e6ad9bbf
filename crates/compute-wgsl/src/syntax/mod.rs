//! What can be known of WGSL without compiling it: its tokens, its module-scope
//! declarations, and what each name refers to. Nothing here recurses or fails.

mod declarations;
mod lexer;
mod order;
mod outline;
mod scopes;

pub(crate) use declarations::{Declaration, DeclarationKind};
pub(crate) use lexer::{Kind, Lexer, Token, line_comments, tokenize};
pub(crate) use order::DependencyOrder;
pub(crate) use outline::Syntax;
pub(crate) use scopes::{Meaning, locals_before};
