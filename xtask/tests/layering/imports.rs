//! Reads which module of a crate uses which, from the crate's source.

use std::collections::BTreeMap;
use std::path::Path;

use proc_macro2::{TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Attribute, Item, UseTree};

/// The segments of a path. The crate root has none.
pub(crate) type Segments = Vec<String>;

/// A path in one file that leads into a module of the same crate.
pub(crate) struct Import {
    /// The file, from `src/`.
    pub(crate) file: String,
    /// The path as written, without its `{}` group.
    pub(crate) text: String,
    /// The module of the file.
    pub(crate) from: Segments,
    /// The modules whose re-exports the path goes through.
    pub(crate) through: Vec<Segments>,
    /// The module of the file that defines the item.
    pub(crate) to: Segments,
}

#[derive(Default)]
struct Module {
    file: String,
    /// The module of its file, which differs from its own path if it is inline.
    file_module: Segments,
    defined: Vec<String>,
    /// What its `use` items bring in, by name.
    named: BTreeMap<String, Segments>,
    globs: Vec<Segments>,
    /// Every path in it.
    paths: Vec<Segments>,
}

/// The modules of one crate, less those under `#[cfg(test)]`.
#[derive(Default)]
pub(crate) struct Crate(BTreeMap<Segments, Module>);

/// Ends the search through `use` items that lead to each other, as two globs may.
const MAX_HOPS: usize = 8;

impl Crate {
    pub(crate) fn read(src: &Path) -> Self {
        let mut modules = Self::default();
        modules.read_file(src, "lib.rs".into(), Vec::new());
        modules
    }

    pub(crate) fn top_level(&self) -> Vec<&str> {
        let top = self.0.keys().filter(|path| path.len() == 1);
        top.map(|path| path[0].as_str()).collect()
    }

    pub(crate) fn imports(&self) -> Vec<Import> {
        let mut imports = Vec::new();
        for (at, module) in &self.0 {
            for path in &module.paths {
                let Some(mut through) = self.resolve(at, path, MAX_HOPS) else {
                    continue;
                };
                let to = through.pop().expect("a path ends in a module");
                imports.push(Import {
                    file: module.file.clone(),
                    text: path.join("::"),
                    from: module.file_module.clone(),
                    through,
                    to: self.0[&to].file_module.clone(),
                });
            }
        }
        imports
    }

    /// The modules that re-export what `path` names in the module `at`, and last the one that
    /// defines it. `None` if it is not this crate's.
    fn resolve(&self, at: &[String], path: &[String], hops: usize) -> Option<Vec<Segments>> {
        let Some((first, rest)) = path.split_first() else {
            return Some(vec![at.to_vec()]);
        };
        let (module, child) = (&self.0[at], [at, &path[..1]].concat());
        match first.as_str() {
            "crate" => self.resolve(&[], rest, hops),
            "super" => self.resolve(at.split_last()?.1, rest, hops),
            "self" => self.resolve(at, rest, hops),
            _ if self.0.contains_key(&child) => self.resolve(&child, rest, hops),
            _ if module.defined.contains(first) && !module.named.contains_key(first) => {
                Some(vec![at.to_vec()])
            }
            _ => {
                let named = module.named.get(first).map(|to| [to, rest].concat());
                let globs = module.globs.iter().filter(|glob| self.is_own(at, &glob[0]));
                let by_glob = globs.map(|glob| [glob, path].concat());
                let hops = hops.checked_sub(1)?;
                let mut candidates = named.into_iter().chain(by_glob);
                let found = candidates.find_map(|path| self.resolve(at, &path, hops))?;
                Some([vec![at.to_vec()], found].concat())
            }
        }
    }

    /// Whether a path that starts with `first` leads straight to a module of this crate.
    fn is_own(&self, at: &[String], first: &str) -> bool {
        matches!(first, "crate" | "super" | "self")
            || self.0.contains_key(&[at, &[first.into()]].concat())
    }

    fn read_file(&mut self, src: &Path, file: String, at: Segments) {
        let text = std::fs::read_to_string(src.join(&file)).expect(&file);
        let items = syn::parse_file(&text).expect(&file).items;
        self.read_items(src, &file, &at, at.clone(), &items);
    }

    fn read_items(
        &mut self,
        src: &Path,
        file: &str,
        owner: &[String],
        at: Segments,
        items: &[Item],
    ) {
        let mut module = Module {
            file: file.into(),
            file_module: owner.to_vec(),
            ..Module::default()
        };
        for item in items {
            let Item::Mod(child) = item else {
                module.defined.extend(names_of(item));
                module.visit_item(item);
                continue;
            };
            let path = [&at[..], &[child.ident.to_string()]].concat();
            let stem = path.join("/");
            match &child.content {
                _ if is_for_tests(&child.attrs) => {}
                Some((_, items)) => self.read_items(src, file, owner, path, items),
                None if src.join(format!("{stem}.rs")).is_file() => {
                    self.read_file(src, format!("{stem}.rs"), path);
                }
                None => self.read_file(src, format!("{stem}/mod.rs"), path),
            }
        }
        self.0.insert(at, module);
    }
}

impl Module {
    fn add_use(&mut self, mut path: Segments, tree: &UseTree) {
        let (ident, name) = match tree {
            UseTree::Path(inner) => {
                path.push(inner.ident.to_string());
                return self.add_use(path, &inner.tree);
            }
            UseTree::Group(group) => {
                for tree in &group.items {
                    self.add_use(path.clone(), tree);
                }
                return;
            }
            UseTree::Glob(_) => {
                self.globs.push(path.clone());
                return self.paths.push(path);
            }
            UseTree::Name(leaf) => (&leaf.ident, None),
            UseTree::Rename(leaf) => (&leaf.ident, Some(leaf.rename.to_string())),
        };
        if ident != "self" {
            path.push(ident.to_string());
        }
        let name = name.unwrap_or_else(|| path[path.len() - 1].clone());
        // `use name;` exports a macro of this module, or names another crate.
        if path != [name.as_str()] {
            self.named.insert(name, path.clone());
        }
        self.paths.push(path);
    }

    /// A lone name is a local, or has come through a `use`. Only a glob hides where a type is from.
    fn add_path(&mut self, path: Segments) {
        let is_type = |name: &String| name.starts_with(char::is_uppercase);
        if path.len() > 1 || (path.iter().any(is_type) && !self.globs.is_empty()) {
            self.paths.push(path);
        }
    }
}

impl Visit<'_> for Module {
    fn visit_item(&mut self, item: &Item) {
        let attributes = match item {
            Item::Const(item) => &item.attrs[..],
            Item::Enum(item) => &item.attrs,
            Item::Fn(item) => &item.attrs,
            Item::Impl(item) => &item.attrs,
            Item::Struct(item) => &item.attrs,
            Item::Use(item) => &item.attrs,
            _ => &[],
        };
        if !is_for_tests(attributes) {
            visit::visit_item(self, item);
        }
    }

    fn visit_impl_item_fn(&mut self, method: &syn::ImplItemFn) {
        if !is_for_tests(&method.attrs) {
            visit::visit_impl_item_fn(self, method);
        }
    }

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_use(Vec::new(), &item.tree);
    }

    /// `pub(super)` and `pub(in crate::a)` use nothing.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        self.add_path(
            path.segments
                .iter()
                .map(|it| it.ident.to_string())
                .collect(),
        );
        visit::visit_path(self, path);
    }

    /// The arguments of a macro or an attribute.
    fn visit_token_stream(&mut self, tokens: &TokenStream) {
        let (mut path, mut colons) = (Vec::new(), 0);
        for token in tokens.clone() {
            if matches!(&token, TokenTree::Punct(punct) if punct.as_char() == ':') {
                colons += 1;
                continue;
            }
            if std::mem::take(&mut colons) != 2 {
                self.add_path(std::mem::take(&mut path));
            }
            match token {
                TokenTree::Ident(ident) => path.push(ident.to_string()),
                TokenTree::Group(group) => self.visit_token_stream(&group.stream()),
                TokenTree::Punct(_) | TokenTree::Literal(_) => {}
            }
        }
        self.add_path(path);
    }
}

fn is_for_tests(attributes: &[Attribute]) -> bool {
    let mut conditions = attributes.iter().filter(|it| it.path().is_ident("cfg"));
    conditions.any(|it| it.parse_args().is_ok_and(|word: syn::Ident| word == "test"))
}

fn names_of(item: &Item) -> Vec<String> {
    let name = match item {
        Item::Const(item) => &item.ident,
        Item::Enum(item) => &item.ident,
        Item::Fn(item) => &item.sig.ident,
        Item::Macro(item) => match &item.ident {
            Some(name) => name,
            None => return declared_in(&item.mac.tokens),
        },
        Item::Static(item) => &item.ident,
        Item::Struct(item) => &item.ident,
        Item::Trait(item) => &item.ident,
        Item::Type(item) => &item.ident,
        _ => return Vec::new(),
    };
    vec![name.to_string()]
}

/// The types that a call of a macro may declare, as `bitflags!` does: each capitalized word in it.
fn declared_in(tokens: &TokenStream) -> Vec<String> {
    let mut words = Vec::from_iter(tokens.clone().into_iter().map(|token| token.to_string()));
    words.retain(|word| word.starts_with(char::is_uppercase));
    words
}
