//! Questions about a parsed schema.

use crate::{Binding, BindingKind, BufferAccess, BufferBinding, Element, Schema, TextureAccess};

impl Schema {
    /// Whether both declare the same bindings in the same order, so that a dispatch written for
    /// one fits the other. Params, sizes, comments and layout of the text do not count.
    pub fn same_bindings(&self, other: &Self) -> bool {
        self.bindings.len() == other.bindings.len()
            && std::iter::zip(&self.bindings, &other.bindings).all(|(ours, theirs)| {
                ours.name == theirs.name
                    && ours.kind == theirs.kind
                    && ours.appends() == theirs.appends()
            })
    }
}

impl BindingKind {
    /// The `element` of a buffer or a uniform.
    pub fn element(&self) -> Option<&Element> {
        match self {
            Self::Buffer(buffer) => Some(&buffer.element),
            Self::Uniform(element) => Some(element),
            _ => None,
        }
    }
}

impl BufferBinding {
    /// Whether the buffer is an array of scalars or vectors, which is what gets accessors.
    pub fn has_accessors(&self) -> bool {
        self.array && matches!(self.element, Element::Scalar(_) | Element::Vector(..))
    }
}

impl BindingKind {
    /// Whether a shader may write what is bound.
    pub fn is_writable(&self) -> bool {
        match self {
            Self::Buffer(BufferBinding { access, .. })
            | Self::Columns(access)
            | Self::Vertices(access) => *access == BufferAccess::ReadWrite,
            Self::StorageTexture(texture) => texture.access != TextureAccess::Read,
            _ => false,
        }
    }

    /// Takes away any right to write.
    pub fn make_read_only(&mut self) {
        match self {
            Self::Buffer(BufferBinding { access, .. })
            | Self::Columns(access)
            | Self::Vertices(access) => *access = BufferAccess::Read,
            Self::StorageTexture(texture) => {
                texture.access = TextureAccess::Read;
            }
            _ => {}
        }
    }
}

impl Binding {
    /// Whether the binding is an output with `append: true`.
    pub fn appends(&self) -> bool {
        self.output.as_ref().is_some_and(|output| output.append)
    }

    /// `NAME_count`, the variable that holds the live count of an append output.
    pub fn counter_name(&self) -> Option<String> {
        self.appends().then(|| format!("{}_count", self.name))
    }

    /// Whether WGSL reaches the binding through this word: its name, its counter or a function
    /// that comes with it.
    pub fn is_reached_by(&self, word: &str) -> bool {
        let prefixes: &[&str] = match self.kind {
            BindingKind::Vertices(_) => &["zeroVertex", "zeroSetVertex"],
            BindingKind::AccelerationStructure => {
                &["zeroTrace", "zeroHit", "zeroMaterial", "zeroRay"]
            }
            _ => &[],
        };
        let is_own = || {
            word == self.name
                || word.strip_prefix(&self.name) == Some("_len")
                || self.reaches_counter_by(word)
                || self.accessor_names().iter().any(|name| name == word)
        };
        word.starts_with(&self.name) && is_own() || prefixes.iter().any(|it| word.starts_with(it))
    }

    /// Whether WGSL reaches an append output's counter through this word.
    pub fn reaches_counter_by(&self, word: &str) -> bool {
        let suffix = word.strip_prefix(&self.name);
        self.appends() && matches!(suffix, Some("_count" | "_set_count" | "_append"))
    }

    /// The binding's generated functions, such as `NAME_get`. `NAME_append` is among those of an
    /// append output under either determinism. For an `element` that is a type parameter, ask
    /// the [specialized](Schema::specialized) schema.
    pub fn accessor_names(&self) -> Vec<String> {
        self.accessor_names_if(
            matches!(&self.kind, BindingKind::Buffer(buffer) if buffer.has_accessors()),
        )
    }

    /// The generated functions, given whether a buffer's element is one that gets accessors.
    pub(crate) fn accessor_names_if(&self, has_accessors: bool) -> Vec<String> {
        let (readers, writers, access) = match &self.kind {
            BindingKind::Buffer(buffer) if has_accessors => ("get len", "set", buffer.access),
            BindingKind::Columns(access) => (
                "f32 i32 u32 vec2 vec3 vec4 len count",
                "set_f32 set_i32 set_u32 set_vec2 set_vec3 set_vec4",
                *access,
            ),
            _ => ("", "", BufferAccess::Read),
        };
        std::iter::once(readers)
            .chain((access == BufferAccess::ReadWrite).then_some(writers))
            .chain(self.appends().then_some("store set_count append"))
            .flat_map(str::split_whitespace)
            .map(|suffix| format!("{}_{suffix}", self.name))
            .collect()
    }
}
