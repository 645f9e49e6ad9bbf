//! The author's expressions: their WGSL, and the check that gives their type or their error.

use std::fmt::Write;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use compute_gpu::{CallError, ElementType};
use compute_schema::text::truncate;
use compute_schema::{ParamType, Schema};
use compute_wgsl::naga::common::wgsl::TypeContext;
use compute_wgsl::naga::valid::Capabilities;
use compute_wgsl::{Diagnostic, Profile, Shader, SourceFile};

use super::element::{Numeric, STRUCT_PREFIX, declare_element, field_paths};
use super::mistakes::{PLACEHOLDER, check_words, in_authors_text, is_in_word, with_nearest_name};
use super::{Expression, Param};
use crate::AbiError;

/// A kernel holds an expression once for each element of an invocation.
const MAX_TEXT_BYTES: usize = 64 << 10;

/// Leaves a kernel room for params of its own.
const MAX_PARAMS: usize = 128;

/// A shader gets only those of the library's functions that it calls.
const LIBRARY: &str = "#include <random>\n#include <noise>\n#include <color>\n";

/// Goes before the name of each of the author's params, among the params of a kernel.
pub(super) const PARAM_PREFIX: &str = "given_";

/// An expression with the types of all that it can name. Equal ones share their programs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Formula {
    text: String,
    element: ElementType,
    /// The name and the type of each param, sorted.
    params: Vec<(String, ParamType)>,
}

impl Hash for Formula {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (&self.text, self.element.name(), &self.params).hash(hasher);
    }
}

/// A formula that compiles, with the WGSL type that it gives.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Checked {
    pub(super) formula: Arc<Formula>,
    pub(super) gives: Arc<str>,
}

/// What an algorithm can do with the value of an expression or of an element.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Need {
    Bool,
    Scalar,
    ScalarOrVector,
}

impl Need {
    pub(super) fn describe(self) -> &'static str {
        match self {
            Self::Bool => "a `bool`",
            Self::Scalar => "an `f32`, an `i32` or a `u32`",
            Self::ScalarOrVector => "an `f32`, an `i32`, a `u32` or a vector of one of them",
        }
    }

    pub(super) fn accepts(self, numbers: Numeric) -> bool {
        self == Self::ScalarOrVector || self == Self::Scalar && numbers.lanes == 1
    }
}

impl Checked {
    /// The numbers that the expression gives, unless it gives something else.
    pub(super) fn numbers(&self) -> Option<Numeric> {
        Numeric::of(&ElementType::named(&self.gives)?)
    }

    /// Declares `Element`, `element_at(i)` over the binding `src`, and `evaluate(v, i)`.
    pub(super) fn wgsl(&self) -> String {
        let Formula { text, params, .. } = &*self.formula;
        // As the check read it.
        let text = SourceFile::new("", text).text;
        let (gives, load) = (&self.gives, self.formula.load());
        let members = params
            .iter()
            .map(|(name, ty)| format!("{}(params.{PARAM_PREFIX}{name})", wgsl_of(*ty)));
        let given = match Vec::from_iter(members).join(", ") {
            members if members.is_empty() => members,
            members => format!(", Given({members})"),
        };
        let (scope, arguments) = (self.formula.scope(), self.formula.arguments());
        // The text may end in a comment, so the `;` has a line of its own.
        format!(
            "{scope}
fn authors_expression({arguments}) -> {gives} {{
    let value: {gives} = {text}
    ;
    return value;
}}

fn evaluate(v: Element, i: u32) -> {gives} {{
    return authors_expression(v, i{given});
}}

fn element_at(i: u32) -> Element {{
    return {load};
}}
"
        )
    }
}

impl Formula {
    /// `option` names the expression in errors.
    pub(super) fn new(
        option: &'static str,
        expression: Expression<'_>,
        element: &ElementType,
    ) -> Result<Self, AbiError> {
        let (bytes, count) = (expression.text.len(), expression.params.len());
        if bytes > MAX_TEXT_BYTES {
            let problem = format!("has {bytes} bytes, and may have {MAX_TEXT_BYTES}");
            return Err(AbiError::Option { option, problem });
        }
        if count > MAX_PARAMS {
            return Err(bad_params(format!(
                "has {count} entries, and may have {MAX_PARAMS}"
            )));
        }
        let mut params: Vec<_> = Result::from_iter(expression.params.iter().map(declare))?;
        params.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        Ok(Self {
            text: expression.text.to_owned(),
            element: element.clone(),
            params,
        })
    }

    pub(super) fn params(&self) -> &[(String, ParamType)] {
        &self.params
    }

    /// Whether an element is one `u32`, `i32` or `f32`.
    pub(super) fn is_of_scalars(&self) -> bool {
        Numeric::of(&self.element).is_some_and(|it| it.lanes == 1)
    }

    /// The `element` of the binding `src`.
    pub(super) fn binding(&self) -> &'static str {
        if self.is_of_scalars() || self.is_flat() {
            "u32"
        } else {
            "Element"
        }
    }

    /// Compiles the text alone, which is quick and leaves the text nothing else to name.
    ///
    /// The text stands between `=` and `;` and may hold no `;`, so all that compiles is exactly one
    /// expression. It gets no subgroups, since the lanes that meet an element differ from step to step.
    pub(super) fn check(
        self: Arc<Self>,
        option: &'static str,
        has_f16: bool,
    ) -> Result<Checked, AbiError> {
        self.check_param_names()?;
        let file = SourceFile::new(option, &self.text);
        let refusal = |error| AbiError::Expression {
            option,
            element: self.element.name().into(),
            error: Box::new(error),
        };
        check_words(&file).map_err(refusal)?;
        let given = if self.params.is_empty() {
            ""
        } else {
            ", Given()"
        };
        let (scope, arguments) = (self.scope(), self.arguments());
        let body = format!(
            "{scope}
fn authors_expression({arguments}) {{
    var authors_value = {PLACEHOLDER};
}}

@compute @workgroup_size(1)
fn main() {{
    authors_expression(Element(), 0u{given});
}}
"
        );
        let bindings = format!(
            "bindings: []\nspecialize: [{{ name: {PLACEHOLDER}, kind: source, default: 'true' }}]"
        );
        let shader = Shader::from_text(&bindings, &body)?;
        let choices = shader
            .schema()
            .specialization([(PLACEHOLDER, &*file.text)])?;
        let mut profile = Profile::portable();
        profile
            .capabilities
            .set(Capabilities::SHADER_FLOAT16, has_f16);
        let compiled = shader.specialize(&choices).compile(&profile);
        let compiled = compiled.map_err(|errors| refusal(self.explain(&file, errors.first())))?;

        let module = &compiled.module;
        let locals = module
            .functions
            .iter()
            .flat_map(|(_, it)| it.local_variables.iter());
        let mut values = locals.filter(|(_, it)| it.name.as_deref() == Some("authors_value"));
        let gives = values
            .next()
            .map(|(_, it)| module.to_ctx().type_to_string(it.ty));
        Ok(Checked {
            gives: gives.unwrap_or_default().replace(STRUCT_PREFIX, "").into(),
            formula: self,
        })
    }

    fn explain(&self, file: &SourceFile, error: &Diagnostic) -> Diagnostic {
        let params = Vec::from_iter(self.params.iter().map(|(name, _)| format!("params.{name}")));
        let fields = field_paths(self.element.layout());
        with_nearest_name(file, in_authors_text(file, error), &params, &fields)
    }

    fn is_flat(&self) -> bool {
        self.element.is_vec3() && self.element.stride() == 12
    }

    fn load(&self) -> &'static str {
        if self.is_flat() {
            "bitcast<Element>(vec3(src[3u * i], src[3u * i + 1u], src[3u * i + 2u]))"
        } else if self.is_of_scalars() {
            "bitcast<Element>(src[i])"
        } else {
            "src[i]"
        }
    }

    /// The expression's `params` is an argument, which hides the kernel's own.
    fn arguments(&self) -> &'static str {
        if self.params.is_empty() {
            "v: Element, i: u32"
        } else {
            "v: Element, i: u32, params: Given"
        }
    }

    /// What the text can name: the library, `Element` and, if there are params, `Given`.
    fn scope(&self) -> String {
        let mut text = declare_element(self.element.layout()) + LIBRARY;
        if self.params.is_empty() {
            return text;
        }
        text += "struct Given {\n";
        for (name, ty) in &self.params {
            let _ = writeln!(text, "    {name}: {},", wgsl_of(*ty));
        }
        text + "}\n"
    }

    /// The names must do for those of a `bindings.yaml`.
    fn check_param_names(&self) -> Result<(), AbiError> {
        for (index, (name, _)) in self.params.iter().enumerate() {
            let is_word = name.len() <= 256 && name.chars().all(is_in_word);
            let yaml = format!("bindings: []\nparams: [{{ name: '{name}' }}]");
            if !is_word || name == PLACEHOLDER || Schema::parse(&yaml).is_err() {
                let name = truncate(name, 80);
                return Err(bad_params(format!(
                    "has the name {name:?}, which WGSL cannot use"
                )));
            }
            if self.params[..index]
                .iter()
                .any(|(earlier, _)| earlier == name)
            {
                return Err(bad_params(format!("has the name `{name}` twice")));
            }
        }
        Ok(())
    }
}

/// A param's name and type, if its value fits that type.
fn declare(param: &Param<'_>) -> Result<(String, ParamType), AbiError> {
    let Param { name, value, .. } = param;
    let Some(ty) = param.ty.or(value.natural_type()) else {
        let name = truncate(name, 80);
        return Err(bad_params(format!(
            "gives `{name}` {value}, whose type must be named"
        )));
    };
    ty.fit(name, value).map_err(CallError::Param)?;
    Ok(((*name).to_owned(), ty))
}

/// The type that an expression reads a param as.
fn wgsl_of(ty: ParamType) -> String {
    match ty {
        ParamType::BOOL => "bool".to_owned(),
        _ => ty.stored_wgsl(),
    }
}

fn bad_params(problem: String) -> AbiError {
    AbiError::Option {
        option: "params",
        problem,
    }
}
