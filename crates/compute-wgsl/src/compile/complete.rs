//! Makes a shader of complete WGSL, whose schema only a parse can tell.

use std::sync::Arc;

use crate::analysis;
use crate::limits::Limits;
use crate::parse::{self, Context, on_compile_stack};
use crate::profile::Profile;
use crate::source::{Bindings, Body, ENTRY_POINT, IncludeResolver, Selection, Shader};
use crate::syntax::Syntax;
use crate::text::{Diagnostics, MappedText, SourceFile};
use crate::workarounds::with_workarounds;

impl Shader {
    /// A shader from complete WGSL, with its own `@group` and `@binding` lines. It is parsed here,
    /// and its resources become the schema's bindings, ordered by group and binding number.
    ///
    /// The entry point is the named one, else `main`, else the only compute entry point.
    ///
    /// # Errors
    ///
    /// The text does not expand or parse, no entry point fits, or a resource cannot be bound.
    pub fn from_complete(
        main: SourceFile,
        entry_point: Option<&str>,
        resolver: &dyn IncludeResolver,
        limits: &Limits,
    ) -> Result<Self, Diagnostics> {
        let body = Body::expand_with(main.clone(), resolver, limits, Bindings::HandWritten)?;
        let shader = |schema, entry_point: &str, source| {
            let entry_point = entry_point.to_owned();
            let selection = Selection {
                entry_point,
                source,
            };
            Self::new(schema, main.clone(), body.clone()).with_selection(selection)
        };
        let wanted = entry_point.unwrap_or(ENTRY_POINT);
        let unreflected = shader(Arc::default(), wanted, MappedText::new(&main));
        on_compile_stack(&body, || {
            let profile = Profile::any_features();
            let generated = unreflected.generate(&profile)?;
            let syntax = Syntax::new(&generated.source);
            with_workarounds(Context::new(&generated, &syntax, &profile), |context| {
                let module = parse::parse(&context)?;
                let parsed = context.parsed(&module);
                let chosen = analysis::choose_entry_point(&parsed, entry_point)?;
                let schema = analysis::reflect_schema(&parsed, chosen)?;
                let bindings = schema.bindings.iter().map(|binding| &*binding.name);
                let source = analysis::reachable_text(&syntax, bindings.chain([chosen]));
                Ok(shader(Arc::new(schema), chosen, source))
            })
        })
    }
}
