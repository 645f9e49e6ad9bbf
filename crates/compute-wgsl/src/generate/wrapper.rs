//! `zero_extent()` and `zero_n()`, and the entry point that finds an invocation's place and then
//! calls the author's, which is called `main` here.
//!
//! The entry point takes each input of `main` as a parameter of its own, struct members too, and
//! hands them on one by one. What the extent is, and what `main` sees for each built-in, are
//! both decided here, whatever the author's signature. `tuning/kernel.rs` reads the call of `main`
//! back out of the IR, by the names that are given here.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use compute_schema::Position;

use crate::source::{Ids, Shader};
use crate::syntax::{Declaration, DeclarationKind, Meaning, Syntax};
use crate::text::{MappedText, Origin, SourceFile};

/// The functions whose use calls for the wrapper.
pub(crate) const FUNCTIONS: [&str; 2] = ["zero_extent", "zero_n"];

/// The private variable that holds a plain dispatch's extent.
pub(crate) const EXTENT_VARIABLE: &str = "zero_size";

/// The built-ins of `linear_indexing`, which naga lacks and the wrapper computes.
pub(super) const LINEAR_INDICES: [&str; 2] = ["global_invocation_index", "workgroup_index"];

const ZERO_N: &str = include_str!("zero_n.wgsl");
const ZERO_N_OF_ROW: &str = include_str!("zero_n_of_row.wgsl");

const WRAPPER: &str = "zero_entry";

/// How the wrapper's parameters start that stand for those of `main`.
const AUTHORS_INPUT: &str = "zero_in";

/// More aliases in a row than this are taken for a cycle.
const MOST_ALIASES: usize = 64;

/// A run of token indices.
type Tokens = Range<usize>;

/// Writes the functions, the wrapper and the author's code, and returns the wrapper's name.
///
/// A `main` that could be no entry point is left as it is, to get the usual error.
pub(super) fn write(
    out: &mut MappedText,
    syntax: &Syntax<'_>,
    shader: &Shader,
) -> Option<&'static str> {
    let mention = |names: &[&str]| {
        let is_free = |&token: &usize| syntax.meanings[token] == Meaning::Free;
        let mut free = (0..syntax.tokens.len()).filter(is_free);
        free.find(|&token| names.contains(&syntax.text_at(token)))
    };
    let offset = mention(&FUNCTIONS).map_or(0, |token| syntax.tokens[token].start);
    let (file, position) = syntax.source.anchor(offset).place();
    out.push_glue("\n// ---- generated for the extent ----\n");
    let mut writer = Writer {
        out,
        syntax,
        file,
        position,
        has_extent: shader.has_extent(),
        is_exact: shader.mode().is_exact,
    };
    let (extent, n) = match shader.mode().ids {
        Ids::Workgroups => (include_str!("extent_of_workgroups.wgsl"), ZERO_N),
        Ids::Extent => (include_str!("extent_of_params.wgsl"), ZERO_N),
        Ids::LiveRow => (include_str!("extent_of_row.wgsl"), ZERO_N_OF_ROW),
    };
    writer.push(&extent.replace("$params", shader.run_params_variable()));
    if mention(&["zero_n"]).is_some() {
        writer.push(n);
    }
    let Some(main) = Main::read(syntax, shader.entry_point()) else {
        writer.out.append(syntax.source);
        return None;
    };
    (writer.file, writer.position) = syntax.source.anchor(syntax.tokens[main.name].start).place();
    writer.entry_point(&main);
    writer.code_without(main.moved_attributes());
    // Those that are left stand in structs and in other entry points, and only have to parse.
    if linear_indices(syntax).next().is_some() {
        let written = Syntax::new(out);
        let stand_in = |token: usize| {
            (
                written.tokens[token].span(),
                "local_invocation_index".into(),
            )
        };
        if let Some(text) = out.replaced(linear_indices(&written).map(stand_in).collect()) {
            *out = text;
        }
    }
    Some(WRAPPER)
}

/// The tokens that name one of [`LINEAR_INDICES`] in a `@builtin`.
pub(super) fn linear_indices(syntax: &Syntax<'_>) -> impl Iterator<Item = usize> {
    (3..syntax.tokens.len()).filter(|&token| {
        LINEAR_INDICES.contains(&syntax.text_at(token))
            && [3, 2, 1].map(|back| syntax.text_at(token - back)) == ["@", "builtin", "("]
    })
}

/// The author's entry point.
struct Main {
    name: usize,
    /// The `@compute` and `@workgroup_size` attributes.
    stage: Vec<Tokens>,
    /// The arguments of `@workgroup_size`.
    size: Vec<Tokens>,
    parameters: Vec<Input>,
}

/// A parameter or a struct member.
struct Input {
    attributes: Vec<Tokens>,
    name: usize,
    ty: Tokens,
}

impl Main {
    fn read(syntax: &Syntax<'_>, name: &str) -> Option<Self> {
        let main = syntax.declaration(name)?;
        let name = main.name?;
        let mut stage = attributes(syntax, main.tokens.start)?;
        stage.retain(|found| matches!(name_of(syntax, found), "compute" | "workgroup_size"));
        let find = |name| stage.iter().find(|found| name_of(syntax, found) == name);
        find("compute")?;
        let (size, _) = syntax.list(find("workgroup_size")?.start + 2, "(")?;
        let (parameters, end) = syntax.list(name + 1, "(")?;
        let is_kernel = main.kind == DeclarationKind::Function
            && (1..=3).contains(&size.len())
            && syntax.text_at(end) != "->";
        is_kernel.then_some(Self {
            name,
            parameters: inputs(syntax, parameters)?,
            stage,
            size,
        })
    }

    /// The attributes that only an entry point may have, in the order of the text.
    fn moved_attributes(&self) -> impl Iterator<Item = &Tokens> {
        let of_parameters = self.parameters.iter().flat_map(|input| &input.attributes);
        self.stage.iter().chain(of_parameters)
    }
}

fn name_of<'a>(syntax: &Syntax<'a>, attribute: &Tokens) -> &'a str {
    syntax.text_at(attribute.start + 1)
}

/// The attributes that stand in a row from this token on.
fn attributes(syntax: &Syntax<'_>, mut at: usize) -> Option<Vec<Tokens>> {
    let mut found = Vec::new();
    while syntax.text_at(at) == "@" {
        let end = match syntax.tokens.get(at + 2)?.text {
            "(" => syntax.list(at + 2, "(")?.1,
            _ => at + 2,
        };
        found.push(at..end);
        at = end;
    }
    Some(found)
}

fn inputs(syntax: &Syntax<'_>, items: Vec<Tokens>) -> Option<Vec<Input>> {
    let input = |item: Tokens| {
        let attributes = attributes(syntax, item.start)?;
        let name = attributes.last().map_or(item.start, |last| last.end);
        let ty = name + 2..item.end;
        (syntax.text_at(name + 1) == ":" && !ty.is_empty()).then_some(Input {
            attributes,
            name,
            ty,
        })
    };
    items.into_iter().map(input).collect()
}

/// The struct that a type names, through any aliases.
fn struct_named<'s>(syntax: &'s Syntax<'_>, mut token: usize) -> Option<&'s Declaration> {
    for _ in 0..MOST_ALIASES {
        let declaration = syntax.declaration(syntax.text_at(token))?;
        match declaration.kind {
            DeclarationKind::Struct => return Some(declaration),
            DeclarationKind::Alias => token = declaration.name? + 2,
            _ => break,
        }
    }
    None
}

struct Writer<'a> {
    out: &'a mut MappedText,
    syntax: &'a Syntax<'a>,
    /// What the generated text maps to.
    file: SourceFile,
    position: Position,
    has_extent: bool,
    is_exact: bool,
}

impl Writer<'_> {
    fn entry_point(&mut self, main: &Main) {
        self.push("\n");
        for attribute in &main.stage {
            self.copy(attribute);
            self.push("\n");
        }
        self.push(&format!("fn {WRAPPER}(\n"));
        let mut declared = Parameters::default();
        let arguments: Vec<_> = main
            .parameters
            .iter()
            .map(|parameter| self.parameters_for(parameter, &mut declared))
            .collect();
        let grid = declared
            .takes_linear_index
            .then(|| self.grid(&mut declared));
        if self.has_extent {
            self.find_place(main, &mut declared);
        } else {
            self.set_extent(main, &mut declared);
        }

        let calling = match self.is_exact {
            true => include_str!("run_exact.wgsl"),
            false => "    $CALL;\n",
        };
        let (open, close) = calling.split_once("$CALL").unwrap_or_default();
        self.push(open);
        if let Some(grid) = grid {
            self.set_linear_indices(main, &grid);
        }
        self.call(main, &arguments);
        self.push(&format!("{close}}}\n"));
    }

    /// What `main` would be given for its global id, its workgroup's id and the number of
    /// workgroups. The parameters count as the author's, since `main` depends on them.
    fn grid(&mut self, declared: &mut Parameters) -> [String; 3] {
        ["global_invocation_id", "workgroup_id", "num_workgroups"].map(|builtin| {
            let name = self.builtin(builtin, &format!("{AUTHORS_INPUT}_{builtin}"), declared);
            declared.builtins.insert(builtin.to_owned(), name.clone());
            self.given_for(builtin, name)
        })
    }

    fn set_linear_indices(&mut self, main: &Main, [id, group, groups]: &[String; 3]) {
        self.push(&format!("let zero_ids = {groups} * "));
        self.workgroup_size(main);
        self.push(&format!(
            ";\n    let zero_global_invocation_index = {id}.x + zero_ids.x * ({id}.y + zero_ids.y * {id}.z);\n    \
             let zero_workgroup_index = {group}.x + {groups}.x * ({group}.y + {groups}.y * {group}.z);\n    "
        ));
    }

    fn call(&mut self, main: &Main, arguments: &[Argument]) {
        self.copy(&(main.name..main.name + 1));
        self.push("(");
        for (index, argument) in arguments.iter().enumerate() {
            self.push(if index == 0 { "" } else { ", " });
            match argument {
                Argument::Value(name) => self.push(name),
                Argument::Struct(ty, members) => {
                    self.copy(ty);
                    self.push(&format!("({})", members.join(", ")));
                }
            }
        }
        self.push(")");
    }

    /// Ends the signature, and sets the extent for a plain dispatch.
    fn set_extent(&mut self, main: &Main, declared: &mut Parameters) {
        let groups = self.builtin("num_workgroups", "zero_groups", declared);
        self.push(&format!(") {{\n    {EXTENT_VARIABLE} = {groups} * "));
        self.workgroup_size(main);
        self.push(";\n");
    }

    /// Ends the signature, drops the workgroups past the extent, and gives the rest their places.
    fn find_place(&mut self, main: &Main, declared: &mut Parameters) {
        let groups = self.builtin("num_workgroups", "zero_groups", declared);
        let group = self.builtin("workgroup_id", "zero_place", declared);
        let needs_id = self.is_exact || declared.builtins.contains_key("global_invocation_id");
        let local = needs_id.then(|| self.builtin("local_invocation_id", "zero_local", declared));
        self.push(") {\n    let zero_all = zero_extent();\n    let zero_shape = ");
        self.workgroup_size(main);
        self.push(";\n");
        let template = include_str!("run_group.wgsl").replace("$workgroup_id", &group);
        self.push(&template.replace("$num_workgroups", &groups));
        if let Some(local) = local {
            self.push(&format!(
                "    let zero_id = zero_group * zero_shape + {local};\n"
            ));
        }
    }

    /// Writes the author's `@workgroup_size` as a vector.
    fn workgroup_size(&mut self, main: &Main) {
        self.push("vec3<u32>(");
        for axis in 0..3 {
            self.push(if axis == 0 { "" } else { ", " });
            if let Some(size) = main.size.get(axis) {
                self.push("u32(");
                self.copy(size);
                self.push(")");
            } else {
                self.push("1u");
            }
        }
        self.push(")");
    }

    /// The parameter that holds a built-in. It is declared as `name` if `main` has none.
    fn builtin(&mut self, builtin: &str, name: &str, declared: &mut Parameters) -> String {
        declared.builtins.remove(builtin).unwrap_or_else(|| {
            self.push(&format!("    @builtin({builtin}) {name}: vec3<u32>,\n"));
            name.to_owned()
        })
    }

    /// Declares the wrapper's parameters for one of `main`'s.
    fn parameters_for(&mut self, input: &Input, declared: &mut Parameters) -> Argument {
        let syntax = self.syntax;
        // A struct that is taken twice is an error, and must not multiply the text first.
        let members = struct_named(syntax, input.ty.start)
            .filter(|found| input.attributes.is_empty() && declared.structs.insert(found.anchor()))
            .and_then(|found| inputs(syntax, syntax.list(found.name? + 1, "{")?.0));
        match members {
            Some(members) => {
                let names = members
                    .iter()
                    .map(|one| self.parameter(one, true, declared));
                Argument::Struct(input.ty.clone(), names.collect())
            }
            None => Argument::Value(self.parameter(input, false, declared)),
        }
    }

    /// Declares one parameter, and returns what `main` is given for it.
    fn parameter(&mut self, input: &Input, is_member: bool, declared: &mut Parameters) -> String {
        let syntax = self.syntax;
        let linear_index = (input.attributes.iter())
            .filter(|attribute| name_of(syntax, attribute) == "builtin")
            .map(|attribute| syntax.text_at(attribute.start + 3))
            .find(|builtin| LINEAR_INDICES.contains(builtin));
        if let Some(builtin) = linear_index {
            declared.takes_linear_index = true;
            return format!("zero_{builtin}");
        }
        let name = format!("{AUTHORS_INPUT}{}", declared.count);
        declared.count += 1;
        let mut builtin = "";
        self.push("    ");
        for attribute in &input.attributes {
            let kind = name_of(self.syntax, attribute);
            if is_member && matches!(kind, "size" | "align") {
                continue;
            }
            if kind == "builtin" {
                builtin = self.syntax.text_at(attribute.start + 3);
                declared.builtins.insert(builtin.to_owned(), name.clone());
            }
            self.copy(attribute);
            self.push(" ");
        }
        let written = self.syntax.tokens[input.name].span();
        self.out.push_renamed(&name, self.syntax.source, written);
        self.push(": ");
        self.copy(&input.ty);
        self.push(",\n");
        self.given_for(builtin, name)
    }

    /// What `main` is given for a built-in that the parameter `name` holds.
    fn given_for(&self, builtin: &str, name: String) -> String {
        match (self.has_extent, builtin) {
            (true, "global_invocation_id") => "zero_id".to_owned(),
            (true, "workgroup_id") => "zero_group".to_owned(),
            (true, "num_workgroups") => "zero_grid".to_owned(),
            _ => name,
        }
    }

    /// The author's code, less these runs of tokens and the space after each.
    fn code_without<'t>(&mut self, omitted: impl Iterator<Item = &'t Tokens>) {
        let (code, mut copied_to) = (self.syntax.source, 0);
        for tokens in omitted {
            let span = self.syntax.span(tokens.clone());
            self.out.push_slice(code, copied_to..span.start);
            copied_to = code.text().len() - code.text()[span.end..].trim_ascii_start().len();
        }
        self.out.push_slice(code, copied_to..code.text().len());
    }

    fn push(&mut self, text: &str) {
        // A checkout may give the templates CRLF.
        let text = text.replace("\r\n", "\n");
        self.out
            .push(&text, &self.file, Origin::Generated(self.position));
    }

    fn copy(&mut self, tokens: &Tokens) {
        self.out
            .push_slice(self.syntax.source, self.syntax.span(tokens.clone()));
    }
}

/// What the wrapper has declared so far.
#[derive(Default)]
struct Parameters {
    count: usize,
    /// The parameter that holds each built-in, which may be declared only once.
    builtins: HashMap<String, String>,
    structs: HashSet<usize>,
    /// Whether `main` takes one of [`LINEAR_INDICES`].
    takes_linear_index: bool,
}

/// What `main` is given for one parameter.
enum Argument {
    Value(String),
    Struct(Tokens, Vec<String>),
}
