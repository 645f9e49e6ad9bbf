//! One version of a shader's text, and the variants made from it.

use std::collections::HashMap;
use std::sync::Arc;

use compute_gpu::{CallError, Program};
use compute_schema::{Schema, Specialization};
use compute_wgsl::Shader;
use parking_lot::Mutex;

use crate::{AbiError, Variant};

/// One version of a shader's text, and the variants made from that version. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Kernel(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    program: Program,
    shader: Shader,
    variants: Mutex<HashMap<(String, Specialization), Variant>>,
}

impl Kernel {
    /// Makes a kernel, which compiles nothing until a variant is asked for.
    ///
    /// Runs report through `program`'s status, read the params set on it, and make their outputs in
    /// its name. `program` itself need not be compiled.
    pub fn new(program: Program, shader: Shader) -> Self {
        program.declare(shader.schema().clone());
        Self(Arc::new(Inner {
            program,
            shader,
            variants: Mutex::default(),
        }))
    }

    /// The text that the kernel was made from.
    pub fn shader(&self) -> &Shader {
        &self.0.shader
    }

    /// The shader's `bindings.yaml`.
    pub fn schema(&self) -> &Arc<Schema> {
        self.0.shader.schema()
    }

    /// The variant for these `specialize` choices, the rest at their defaults. The first call for a
    /// variant starts its compile.
    ///
    /// # Errors
    ///
    /// A choice is unknown or invalid, the shader binds more than buffers and columns, or a limit
    /// has been reached.
    pub fn variant<'a>(
        &self,
        choices: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Result<Variant, AbiError> {
        self.entry_variant(None, choices)
    }

    /// A [variant](Self::variant) of this `@compute` function, or of the default one.
    ///
    /// # Errors
    ///
    /// As for [`variant`](Self::variant), or there is no such function.
    pub fn entry_variant<'a>(
        &self,
        entry: Option<&str>,
        choices: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Result<Variant, AbiError> {
        let entry = self.0.shader.find_entry(entry).map_err(CallError::Entry)?;
        let key = (entry.to_owned(), self.schema().specialization(choices)?);
        let mut variants = self.0.variants.lock();
        if let Some(known) = variants.get(&key) {
            return Ok(known.clone());
        }
        let client = self.0.program.client();
        let limit = client.limits().variants;
        if variants.len() >= limit {
            return Err(AbiError::TooManyVariants { limit });
        }
        client.check_room()?;
        let variant = Variant::new(&self.0.program, &self.0.shader.with_entry(entry)?, &key.1)?;
        Ok(variants.entry(key).or_insert(variant).clone())
    }
}

impl PartialEq for Kernel {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Kernel {}
