//! Every way a `bindings.yaml` can be wrong, with its message.

use super::wording::{formats_allowing, list, over_budget, size_cycle};
use crate::{
    Alternatives, DefaultProblem, ElementProblem, Hint, NameProblem, OptionProblem, OutputProblem,
    Position, RayBackend, SizeProblem, TextureAccess, TextureFormat,
};

/// What is wrong.
///
/// Text taken from the file is already cut short and has its control characters escaped.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SchemaErrorKind {
    /// The text is longer than [`Limits::max_bytes`](crate::Limits::max_bytes).
    #[error("the file is {bytes} bytes long, and the limit is {limit}")]
    #[non_exhaustive]
    TooLarge {
        /// The file's length.
        bytes: usize,
        /// The limit.
        limit: usize,
    },
    /// A list is longer than its limit.
    #[error("`{key}` has {count} entries, and the limit is {limit}")]
    #[non_exhaustive]
    TooMany {
        /// The list's key.
        key: &'static str,
        /// The list's length.
        count: usize,
        /// The limit.
        limit: usize,
    },
    /// Lists and mappings nest deeper than this.
    #[error("lists and mappings nest too deep here; the limit is {0} levels")]
    TooDeep(usize),
    /// Aliases repeat more bytes than this.
    #[error("YAML aliases repeat too much text; the limit is {0} bytes")]
    AliasesTooLarge(usize),
    /// The text is not YAML, or uses a part of YAML that has no meaning here.
    #[error("invalid YAML: {0}")]
    Yaml(String),
    /// The file is empty, or its `bindings` list is left out.
    #[error("no `bindings` list; for a shader that binds nothing, write `bindings: []`")]
    NoBindings,
    /// A value has the wrong shape, such as a list where a word belongs.
    #[error("{subject} must be {expected}, but is {found}")]
    #[non_exhaustive]
    WrongType {
        /// What the value is for.
        subject: String,
        /// What belongs there.
        expected: String,
        /// What stands there.
        found: String,
    },
    /// A key is given twice in one mapping.
    #[error("`{key}` is given twice; the first is at {first}")]
    #[non_exhaustive]
    DuplicateKey {
        /// The key.
        key: String,
        /// The key's first use.
        first: Position,
    },
    /// A key means nothing here.
    #[error("unknown key `{key}`; {hint}")]
    #[non_exhaustive]
    UnknownKey {
        /// The key.
        key: String,
        /// What to write instead.
        hint: Hint,
    },
    /// A key belongs to other kinds of binding.
    #[error("`{key}` is a key of kind {}, but this binding's kind is `{kind}`", list(.owners, "or"))]
    #[non_exhaustive]
    ForeignKey {
        /// The key.
        key: &'static str,
        /// The binding's kind.
        kind: &'static str,
        /// The kinds that take the key.
        owners: Vec<&'static str>,
    },
    /// A value is none of those its key takes.
    #[error("unknown {key} `{value}`; {hint}")]
    #[non_exhaustive]
    UnknownValue {
        /// The key.
        key: &'static str,
        /// The value.
        value: String,
        /// What to write instead.
        hint: Hint,
    },
    /// A binding, a param or a `specialize` parameter has no name.
    #[error("this {0} needs a `name`")]
    MissingName(&'static str),
    /// A name cannot be used.
    #[error("`{name}` cannot be a name: {problem}")]
    #[non_exhaustive]
    BadName {
        /// The name.
        name: String,
        /// Why the name is refused.
        problem: NameProblem,
    },
    /// Two params have one name, or two among the bindings and `specialize` parameters do.
    #[error("the name `{name}` is taken already, at {first}")]
    #[non_exhaustive]
    DuplicateName {
        /// The name.
        name: String,
        /// The name's first use.
        first: Position,
    },
    /// A declared name is also that of an accessor, a counter or an option's constant.
    #[error("`{name}` is also {role} generated for `{owner}` at {other}; rename one of them")]
    #[non_exhaustive]
    GeneratedCollision {
        /// The name.
        name: String,
        /// What is generated under the name.
        role: &'static str,
        /// The entry that the name is generated for.
        owner: String,
        /// Where that entry's name stands.
        other: Position,
    },
    /// Two entries generate one name.
    #[error(
        "`{name}` is generated both for this entry and for `{owner}` at {other}; rename one of them"
    )]
    #[non_exhaustive]
    GeneratedTwice {
        /// The name.
        name: String,
        /// The other entry.
        owner: String,
        /// Where that entry's name stands.
        other: Position,
    },
    /// A binding has a name that an `element` or a type option uses for a type or a constant.
    #[error("`{name}` is also used by {user} at {other}; give the binding another name")]
    #[non_exhaustive]
    TypeCollision {
        /// The name.
        name: String,
        /// What uses the name.
        user: &'static str,
        /// Where the element stands, or the name of the option's parameter.
        other: Position,
    },
    /// An `element` cannot be used.
    #[error("`{element}` cannot be an element: {problem}")]
    #[non_exhaustive]
    BadElement {
        /// The element.
        element: String,
        /// Why the element is refused.
        problem: ElementProblem,
    },
    /// `stride` is on a binding of this WGSL type, which has no choice of stride.
    #[error("`stride` is for arrays of a 32-bit `vec3`, but this binding is `{0}`")]
    MisplacedStride(String),
    /// A storage texture has no `format`.
    #[error(
        "a storage texture needs a `format`: {}",
        formats_allowing(TextureAccess::Write)
    )]
    MissingFormat,
    /// A storage texture has a format that can only be sampled.
    #[error("a storage texture cannot be `{format}`; use {}", formats_allowing(TextureAccess::Write), format = .0)]
    NotStorageFormat(TextureFormat),
    /// A storage texture is `read_write` in a format that does not allow it.
    #[error(
        "`read_write` works on {} alone, not on `{format}`; declare this binding `write`, \
         and read through a second one: a sampled texture, or storage with `access: read`",
        formats_allowing(TextureAccess::ReadWrite),
        format = .0
    )]
    ReadWriteFormat(TextureFormat),
    /// A kind that a shader may have once is declared again.
    #[error("a shader has at most one `{kind}` binding; the first is at {first}")]
    #[non_exhaustive]
    SecondOfKind {
        /// The kind.
        kind: &'static str,
        /// Where the first one's name stands.
        first: Position,
    },
    /// A param's `default` does not fit its type.
    #[error("`{value}` cannot be the default: {problem}")]
    #[non_exhaustive]
    BadDefault {
        /// The value.
        value: String,
        /// Why the value is refused.
        problem: DefaultProblem,
    },
    /// A param's `range` is not two numbers in order.
    #[error("`range` must be `[low, high]`: two finite numbers, the lower one first")]
    BadRange,
    /// A param of this type has a `range`.
    #[error("`range` is for numbers and vectors, and this param is a `{0}`")]
    MisplacedRange(crate::ParamType),
    /// A binding cannot have this `count`, `capacity`, `append` or `overflow`.
    #[error("`{key}` {problem}")]
    #[non_exhaustive]
    BadOutput {
        /// The key.
        key: &'static str,
        /// Why the key is refused.
        problem: OutputProblem,
    },
    /// A `count` or a `capacity` cannot be used.
    #[error("`{size}` cannot be a size: {problem}")]
    #[non_exhaustive]
    BadSize {
        /// The expression.
        size: String,
        /// Why the size is refused.
        problem: SizeProblem,
    },
    /// The size of each of these outputs needs the next, and the last needs the first.
    #[error("{}", size_cycle(.0))]
    SizeCycle(Vec<String>),
    /// A `specialize` parameter has nothing to choose from.
    #[error("this parameter needs at least one entry in `options`, or `kind: source`")]
    NoOptions,
    /// An option cannot be used.
    #[error("`{option}` cannot be an option: {problem}")]
    #[non_exhaustive]
    BadOption {
        /// The option.
        option: String,
        /// Why the option is refused.
        problem: OptionProblem,
    },
    /// A parameter's `default` is none of its options.
    #[error("the default `{value}` is not among the options; {known}")]
    #[non_exhaustive]
    UnknownDefault {
        /// The value.
        value: String,
        /// The options.
        known: Alternatives,
    },
    /// A source parameter has `options`.
    #[error("a `source` parameter takes any text, so it has a `default` and no `options`")]
    SourceWithOptions,
    /// A source parameter has no `default`.
    #[error("a `source` parameter needs a `default`: the text to compile when none is chosen")]
    SourceWithoutDefault,
    /// An `element` uses a parameter that cannot stand there.
    #[error("this `element` needs a type, but the parameter `{name}` is {found}")]
    #[non_exhaustive]
    NotATypeParameter {
        /// The parameter.
        name: String,
        /// What the parameter is.
        found: &'static str,
    },
    /// There are more storage buffers than [`STORAGE_BUDGET`](crate::STORAGE_BUDGET).
    #[error("{}", over_budget(.declared, .ray_tables, .rays))]
    #[non_exhaustive]
    OverBudget {
        /// The storage buffers that the file declares.
        declared: Vec<String>,
        /// The storage buffers that the `acceleration_structure` brings along.
        ray_tables: Vec<String>,
        /// The backend that the buffers were counted for.
        rays: RayBackend,
    },
    /// The list of errors is cut off here.
    #[error("further errors, from here on, are not shown: {count} more")]
    MoreErrors {
        /// How many are left out.
        count: usize,
    },
}
