//! Makes a [`Symbol`] of each name that a text declares.

use std::ops::Range;

use compute_schema::text::truncate;
use compute_schema::{ParamType, SpecializerKind};

use super::descriptions::{self, ALIASES, ATTRIBUTES, BUILT_IN_VALUES, KEYWORDS};
use super::members;
use super::symbol::{Symbol, SymbolKind};
use crate::source::{LibraryModule, Shader};
use crate::syntax::{Declaration, DeclarationKind, Kind, Meaning, Syntax, locals_before};

/// A longer declaration, such as a table of constants, is cut short.
const MOST_SHOWN: usize = 2000;

/// The names of a text that has the library, then the generated declarations, then the author's code.
pub(super) struct Names<'a> {
    pub(super) shader: &'a Shader,
    pub(super) syntax: Syntax<'a>,
    /// The bytes of each module.
    pub(super) library: &'a [(Range<usize>, &'static LibraryModule)],
    /// The first byte of the author's code.
    pub(super) code_start: usize,
}

impl Names<'_> {
    /// The symbol that the word at `token` refers to.
    pub(super) fn used_at(&self, token: usize) -> Option<Symbol> {
        let declared = members::declaration_of(&self.syntax, token);
        let name = self.syntax.text_at(token);
        match declared {
            Some(declared) => self.declared_at(declared),
            None => self.source_parameters().find(|it| it.name == name),
        }
    }

    /// What may be written after the token `previous`. Of two symbols with one name, the first counts.
    pub(super) fn after(&self, previous: Option<usize>) -> Vec<Symbol> {
        let syntax = &self.syntax;
        let back = |steps: usize| previous.map_or("", |at| syntax.text_at(at.wrapping_sub(steps)));
        match [back(2), back(1), back(0)] {
            [_, _, "."] => previous
                .and_then(|dot| self.members_before(dot))
                .unwrap_or_default(),
            [_, _, "@"] => built_ins(ATTRIBUTES.split(' ')).collect(),
            ["@", "builtin", "("] => built_ins(BUILT_IN_VALUES.split(' ')).collect(),
            [
                _,
                _,
                "let" | "var" | "const" | "fn" | "struct" | "alias" | "override",
            ] => Vec::new(),
            _ => self.in_scope(previous),
        }
    }

    fn in_scope(&self, previous: Option<usize>) -> Vec<Symbol> {
        let syntax = &self.syntax;
        let locals = |at| {
            Some(locals_before(
                &syntax.tokens,
                syntax.declaration_around(at)?,
                at + 1,
            ))
        };
        let locals = previous.and_then(locals).unwrap_or_default();
        let globals = syntax.declarations.iter().rev().filter_map(|it| it.name);
        let declared = locals.into_iter().chain(globals);
        let own = naga::keywords::wgsl::BUILTIN_IDENTIFIERS.iter().copied();
        declared
            .filter_map(|name| self.declared_at(name))
            .chain(self.source_parameters())
            .chain(built_ins(
                own.chain(ALIASES.split(' ')).chain(KEYWORDS.split(' ')),
            ))
            .collect()
    }

    fn members_before(&self, dot: usize) -> Option<Vec<Symbol>> {
        let ty = members::type_of(&self.syntax, dot.checked_sub(1)?)?;
        if let [b'v', b'e', b'c', lanes @ b'2'..=b'4', ..] = self.syntax.text_at(ty).as_bytes() {
            let components = &["x", "y", "z", "w"][..usize::from(lanes - b'0')];
            let component = |name: &&str| Symbol::new(name, SymbolKind::Member);
            return Some(components.iter().map(component).collect());
        }
        let members = members::members_of(&self.syntax, ty).into_iter();
        Some(members.filter_map(|at| self.declared_at(at)).collect())
    }

    fn source_parameters(&self) -> impl Iterator<Item = Symbol> {
        let parameters = self.shader.schema().specialize.iter();
        let of_source = parameters.filter(|it| matches!(it.kind, SpecializerKind::Source { .. }));
        of_source.map(|parameter| Symbol {
            description: Some("A source parameter. A launch puts its text in place of the name."),
            place: Some((self.shader.schema_file().clone(), parameter.position)),
            ..Symbol::new(&parameter.name, SymbolKind::Constant)
        })
    }

    /// The symbol whose name is declared at `token`, unless only our own code should use it.
    pub(super) fn declared_at(&self, token: usize) -> Option<Symbol> {
        let (syntax, start) = (&self.syntax, self.syntax.tokens[token].start);
        let (kind, tokens) = self.outline(token, syntax.declaration_around(token)?);
        let mut symbol = Symbol::new(syntax.text_at(token), kind);
        let (text, span) = (syntax.source.text(), syntax.span(tokens));
        symbol.declaration = truncate(&text[span.clone()], MOST_SHOWN);
        symbol.comments = comments(text, span);
        if start >= self.code_start {
            symbol.place = Some(syntax.source.anchor(start).place());
            return Some(symbol);
        }
        match self.library.iter().find(|(span, _)| span.contains(&start)) {
            Some((_, module)) => {
                module.public_names().find(|name| *name == symbol.name)?;
                symbol.module = Some(module.name);
                symbol.needs_include = !self.shader.body().imports().has(module);
                Some(symbol)
            }
            None => self.generated(symbol, token),
        }
    }

    fn generated(&self, mut symbol: Symbol, token: usize) -> Option<Symbol> {
        let (schema, name) = (self.shader.specialized_schema(), symbol.name.as_str());
        let (file, position) = self
            .syntax
            .source
            .anchor(self.syntax.tokens[token].start)
            .place();
        let binding = schema.bindings.iter().find(|it| it.position == position);
        let param = schema.params.iter().find(|it| it.position == position);
        let parameters = &self.shader.schema().specialize;
        let is_parameter = parameters.iter().any(|it| it.position == position);
        if symbol.kind != SymbolKind::Member {
            let of_accessor = binding.and_then(|it| descriptions::of_accessor(it, name));
            symbol.description = of_accessor.or_else(|| descriptions::of_name(name));
            let is_binding = binding.is_some_and(|it| it.name == name);
            if symbol.description.is_none() && !is_binding && !is_parameter {
                return None;
            }
            // The numbers of slots differ from one entry point to the next.
            if let (SymbolKind::Variable, Some(at)) = (symbol.kind, symbol.declaration.find("var"))
            {
                symbol.declaration.drain(..at);
            }
            if symbol.name == "params" && !is_binding {
                symbol.declaration += &self.list_of_members(token);
            }
        } else if param.is_some_and(|it| it.ty() == ParamType::BOOL) {
            symbol.declaration = format!("{name}: bool");
        }
        let is_listed = binding.is_some() || param.is_some() || is_parameter;
        symbol.place = is_listed.then_some((file, position));
        Some(symbol)
    }

    /// The members of the variable at `token`, as lines of comment.
    fn list_of_members(&self, token: usize) -> String {
        let members = self.members_before(token + 1).unwrap_or_default();
        String::from_iter(
            members
                .iter()
                .map(|it| format!("\n//   .{}", it.declaration)),
        )
    }

    /// What the name at `token` is, and the tokens to show for it.
    fn outline(&self, token: usize, around: &Declaration) -> (SymbolKind, Range<usize>) {
        let syntax = &self.syntax;
        let is_inner = around.name != Some(token);
        let kind = match around.kind {
            _ if syntax.meanings[token] == Meaning::Local(token) => SymbolKind::Variable,
            _ if is_inner => SymbolKind::Member,
            DeclarationKind::Struct => return (SymbolKind::Type, around.tokens.clone()),
            DeclarationKind::Alias => SymbolKind::Type,
            DeclarationKind::Function => SymbolKind::Function,
            DeclarationKind::Var => SymbolKind::Variable,
            _ => SymbolKind::Constant,
        };
        let start = match syntax.text_at(token.wrapping_sub(1)) {
            _ if !is_inner => around.tokens.start,
            "let" | "var" | "const" => token - 1,
            _ => token,
        };
        let mut depth = 0;
        let end = (token + 1..around.tokens.end).find(|&at| {
            match syntax.tokens[at].kind {
                Kind::Open(_) => depth += 1,
                Kind::Close(_) => depth -= 1,
                _ => {}
            }
            let text = syntax.text_at(at);
            depth < 0 || matches!(text, ";" | "{") || (depth == 0 && text == ",")
        });
        (kind, start..end.unwrap_or(around.tokens.end))
    }
}

fn built_ins<'a>(names: impl Iterator<Item = &'a str>) -> impl Iterator<Item = Symbol> {
    names.map(|name| Symbol::new(name, SymbolKind::BuiltIn))
}

/// The comments of the declaration at `span`, if that begins its line.
fn comments(text: &str, span: Range<usize>) -> Vec<String> {
    let mut lines = text[..span.start].rsplit('\n').map(str::trim);
    if lines.next() != Some("") {
        return Vec::new();
    }
    let is_comment = |line: &&str| line.starts_with("//");
    let mut found = Vec::from_iter(lines.take_while(is_comment));
    found.reverse();
    if found.is_empty() {
        let rest = text[span.end..].trim_start_matches([',', ';', ' ', '\t']);
        found.extend(rest.lines().next().filter(is_comment));
    }
    found.into_iter().map(str::to_owned).collect()
}
