//! Chooses a shader's entry point. For complete WGSL that decides the schema, which only a parse
//! can tell.

use std::sync::Arc;

use crate::analysis;
use crate::limits::Limits;
use crate::parse::{self, Context, on_compile_stack};
use crate::profile::Profile;
use crate::source::{Bindings, Body, IncludeResolver, Shader};
use crate::syntax::Syntax;
use crate::text::{Diagnostics, SourceFile};
use crate::validate::no_entry_point;
use crate::workarounds::with_workarounds;

impl Shader {
    /// A shader from complete WGSL, with its own `@group` and `@binding` lines. It is parsed here,
    /// and its resources become the schema's bindings, ordered by group and binding number.
    ///
    /// Unless `entry_point` names one, the entry point is [the default](Self::entry_point).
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
        let mut shader = Self::new(Arc::default(), main, body);
        shader = shader.with(|inputs| {
            inputs.is_complete = true;
            inputs.entry = entry_point.map(str::to_owned);
        });
        shader.reflected()
    }

    /// The same files with this entry point. Complete WGSL is parsed again, since its variables may
    /// share binding numbers. Otherwise a name that the shader lacks shows when it is compiled.
    ///
    /// # Errors
    ///
    /// As for [`from_complete`](Self::from_complete).
    pub fn with_entry(&self, name: &str) -> Result<Self, Diagnostics> {
        let shader = self.with(|inputs| inputs.entry = Some(name.to_owned()));
        if shader.is_complete() && name != self.entry_point() {
            return shader
                .with(|inputs| inputs.schema = Arc::default())
                .reflected();
        }
        Ok(shader)
    }

    /// Complete WGSL that has no schema yet, with the one that it declares.
    fn reflected(&self) -> Result<Self, Diagnostics> {
        let schema = on_compile_stack(self.body(), || {
            let profile = Profile::any_features();
            let generated = self.generate(&profile)?;
            let syntax = Syntax::new(&generated.source);
            with_workarounds(Context::new(&generated, &syntax, &profile), |context| {
                let module = parse::parse(&context)?;
                let entry = self.entry_point();
                if self.entry_points().iter().all(|name| name != entry) {
                    return Err(no_entry_point(self, context.syntax).into());
                }
                analysis::reflect_schema(&context.parsed(&module), entry)
            })
        })?;
        Ok(self.with(|inputs| inputs.schema = Arc::new(schema)))
    }
}
