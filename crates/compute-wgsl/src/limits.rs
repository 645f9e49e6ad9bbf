//! What a shader may cost the compiler, whatever the device.

/// A stack on which any shader within the default [`Limits`] gets through naga's
/// front end, its validator and its back ends, in a debug build too. It is
/// address space: only the pages that a compile touches become memory.
///
/// In a browser the stack is taken from the heap, and is smaller.
pub const COMPILE_STACK_BYTES: usize = natively_or_in_a_browser(256 << 20, 16 << 20);

/// A browser also bounds the depth of calls by a stack of its own, which nothing can enlarge.
const fn natively_or_in_a_browser(native: usize, browser: usize) -> usize {
    if cfg!(target_family = "wasm") {
        browser
    } else {
        native
    }
}

/// Bounds that keep a shader from exhausting the stack or memory of naga or a driver. In a browser,
/// the default depths are lower.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Bytes of WGSL, includes counted.
    pub max_bytes: usize,
    /// Files between `shader.wgsl` and its deepest include, that one counted.
    pub max_include_depth: usize,
    /// Brackets and prefix operators open at once. naga stops at 127 braces and 200 in all.
    pub max_nesting: usize,
    /// Operators, indices and members applied one after another in an expression.
    pub max_expression_depth: usize,
    /// `else if` branches that lead to one statement.
    pub max_else_if_chain: usize,
    /// Module-scope declarations that each need the next.
    pub max_dependency_depth: usize,
    /// Arrays and structs inside one another.
    pub max_type_depth: usize,
    /// `fn` and `var` declarations, local and generated ones too. naga keeps a table of each by
    /// each.
    pub max_declarations: usize,
    /// Bytes of one identifier, which back ends repeat.
    pub max_name_bytes: usize,
    /// Numbers in constant arrays and structs, counted at every use, as naga copies them.
    pub max_constant_values: u64,
    /// Bytes of one value, and of all `function` and `private` variables of an invocation.
    pub max_invocation_bytes: u32,
    /// Expressions and statements once every call is inlined, as drivers do.
    pub max_inlined_operations: u64,
    /// Tokens times operators and calls, in each function and in all that is outside functions,
    /// summed. naga's time grows with it.
    pub max_scope_work: u64,
}

impl Default for Limits {
    fn default() -> Self {
        let depth = natively_or_in_a_browser;
        Self {
            max_bytes: 4 << 20,
            max_include_depth: 32,
            max_nesting: depth(127, 32),
            max_expression_depth: depth(4096, 128),
            max_else_if_chain: depth(512, 32),
            max_dependency_depth: depth(1024, 64),
            max_type_depth: depth(64, 16),
            max_declarations: 16_384,
            max_name_bytes: 1024,
            max_constant_values: 1 << 22,
            max_invocation_bytes: 256 << 10,
            max_inlined_operations: 1 << 21,
            max_scope_work: 1 << 35,
        }
    }
}

impl Limits {
    /// [`COMPILE_STACK_BYTES`], scaled up as far as any depth here exceeds its default.
    pub fn stack_bytes(&self) -> usize {
        let default = Self::default();
        let factors = [
            self.max_expression_depth
                .div_ceil(default.max_expression_depth),
            self.max_else_if_chain.div_ceil(default.max_else_if_chain),
            self.max_dependency_depth
                .div_ceil(default.max_dependency_depth),
            self.max_type_depth.div_ceil(default.max_type_depth),
            self.max_declarations.div_ceil(default.max_declarations),
        ];
        COMPILE_STACK_BYTES.saturating_mul(factors.into_iter().fold(1, usize::max))
    }
}
