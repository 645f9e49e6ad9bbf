//! The layouts of a shader's structs, from a parse of its types alone.

use std::sync::Arc;

use compute_schema::{RayBackend, nearest};
use naga::Module;

use crate::analysis;
use crate::generate::Generated;
use crate::layout::TypeLayout;
use crate::parse::{self, Context, on_compile_stack};
use crate::profile::Profile;
use crate::source::Shader;
use crate::syntax::{DeclarationKind, Syntax};
use crate::text::{Diagnostics, one_line, quote, quote_all};
use crate::workarounds::with_workarounds;

/// Why [`Shader::struct_layout`] has no answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum StructError {
    /// The shader declares no struct of that name.
    #[error("the shader has no struct {}; {}", one_line(&quote(name)), alternatives(nearest, known))]
    #[non_exhaustive]
    Unknown {
        /// The name that was asked for.
        name: String,
        /// The known name most like `name`.
        nearest: Option<String>,
        /// Every struct that the body declares, in order.
        known: Vec<String>,
    },
    /// The shader's types do not parse.
    #[error(transparent)]
    Parse(Diagnostics),
}

fn alternatives(nearest: &Option<String>, known: &[String]) -> String {
    match nearest {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None if known.is_empty() => "it declares none".to_owned(),
        None => format!("it declares {}", quote_all(known)),
    }
}

impl Shader {
    /// The layout of a struct that the body or an include declares.
    ///
    /// The first call parses the shader's types and constants. Its functions are
    /// left out, so a mistake in one does not stand in the way.
    ///
    /// # Errors
    ///
    /// No struct has this name, or the types do not parse.
    pub fn struct_layout(&self, name: &str) -> Result<Arc<TypeLayout>, StructError> {
        let parse = || with_types(self, analysis::struct_layouts);
        let structs = self.cache().structs.get_or_init(parse).as_ref();
        let structs = structs.map_err(|errors| StructError::Parse(errors.clone()))?;
        let names = || structs.iter().map(|layout| layout.name.as_str());
        let found = structs.iter().find(|layout| layout.name == name);
        found.cloned().ok_or_else(|| StructError::Unknown {
            name: name.to_owned(),
            nearest: nearest(name, names()).map(str::to_owned),
            known: names().map(str::to_owned).collect(),
        })
    }
}

/// Gives `read` a module of the shader's types, constants and overrides.
pub(super) fn with_types<T: Send>(
    shader: &Shader,
    read: impl FnOnce(&Syntax<'_>, &Module) -> T + Send,
) -> Result<T, Diagnostics> {
    on_compile_stack(shader.body(), || {
        let slots = shader.specialized_schema().slots(RayBackend::Hardware);
        // The calls go with the functions, so a malformed one is no obstacle.
        let generated = Generated::write(shader, slots, shader.code_with_calls()?, "");
        // No type can depend on a function or a variable. One that is never closed stays, for naga.
        let types = Syntax::new(&generated.source).filtered(|_, it| {
            !(it.closed && matches!(it.kind, DeclarationKind::Function | DeclarationKind::Var))
        });
        let (syntax, profile) = (Syntax::new(&types), Profile::any_features());
        let context = Context::new(&generated, &syntax, &profile);
        let module = with_workarounds(context, |context| Ok(parse::parse(&context)?))?;
        Ok(read(&syntax, &module))
    })
}
