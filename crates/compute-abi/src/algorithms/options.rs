//! The options of the algorithms' calls.

use compute_gpu::{Buffer, ParamType, Value};

/// A value that an [`Expression`] reads as `params.NAME`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Param<'a> {
    /// The name.
    pub name: &'a str,
    /// The type, or `None` for the value's [own](Value::natural_type).
    pub ty: Option<ParamType>,
    /// The value, which the call converts to the type.
    pub value: Value,
}

impl<'a> Param<'a> {
    /// A param of its value's own type. Every number is an `f32`, and three are a `vec3f`.
    pub fn new(name: &'a str, value: impl Into<Value>) -> Self {
        Self {
            name,
            ty: None,
            value: value.into(),
        }
    }

    /// A param of a given type, such as a `u32`.
    pub fn typed(name: &'a str, ty: ParamType, value: impl Into<Value>) -> Self {
        Self {
            ty: Some(ty),
            ..Self::new(name, value)
        }
    }
}

/// One WGSL expression of an element `v`, its index `i`, and `params`. A `&str` converts to one.
///
/// The first call with a text, an element type and a set of param types compiles. Other values of
/// the params compile nothing.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Expression<'a> {
    /// The WGSL, such as `v.life > params.least`.
    pub text: &'a str,
    /// What the text reads as `params.NAME`.
    pub params: &'a [Param<'a>],
}

impl<'a> Expression<'a> {
    /// An expression with no params.
    pub const fn new(text: &'a str) -> Self {
        Self { text, params: &[] }
    }

    /// Sets what the text reads as `params.NAME`.
    pub fn params(self, params: &'a [Param<'a>]) -> Self {
        Self { params, ..self }
    }
}

impl<'a> From<&'a str> for Expression<'a> {
    fn from(text: &'a str) -> Self {
        Self::new(text)
    }
}

/// How numbers are combined. Vectors are combined lane by lane.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Op {
    /// The sum. Integers wrap. Floats give the same bits on every run on one device.
    #[default]
    Add,
    /// The least element. NaNs are passed over, and -0 is less than 0.
    Min,
    /// The greatest element. NaNs are passed over, and 0 is greater than -0.
    Max,
}

/// The options of [`Algorithms::reduce`](super::Algorithms::reduce). An [`Op`] converts to them.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Reduce<'a> {
    /// How to combine.
    pub op: Op,
    /// The scalar or vector to combine in place of each element.
    pub of: Option<Expression<'a>>,
}

impl<'a> Reduce<'a> {
    /// A reduction of the elements themselves.
    pub fn new(op: Op) -> Self {
        Self { op, of: None }
    }

    /// Sets the scalar or vector to combine in place of each element.
    pub fn of(self, of: impl Into<Expression<'a>>) -> Self {
        Self {
            of: Some(of.into()),
            ..self
        }
    }
}

impl From<Op> for Reduce<'_> {
    fn from(op: Op) -> Self {
        Self::new(op)
    }
}

/// The options of [`Algorithms::scan`](super::Algorithms::scan).
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Scan<'a> {
    /// How to combine.
    pub op: Op,
    /// The scalar or vector to combine in place of each element.
    pub of: Option<Expression<'a>>,
    /// Whether an element's result leaves that element out, so that the first is `op`'s identity.
    pub exclusive: bool,
    /// A buffer to write instead of a new one, which may be the input.
    pub out: Option<&'a Buffer>,
}

impl<'a> Scan<'a> {
    /// An inclusive scan into a new buffer.
    pub fn new(op: Op) -> Self {
        Self {
            op,
            ..Self::default()
        }
    }

    /// Sets the scalar or vector to combine in place of each element.
    pub fn of(self, of: impl Into<Expression<'a>>) -> Self {
        Self {
            of: Some(of.into()),
            ..self
        }
    }

    /// Sets whether an element's result leaves that element out.
    pub fn exclusive(self, exclusive: bool) -> Self {
        Self { exclusive, ..self }
    }

    /// Sets the buffer to write.
    pub fn out(self, out: impl Into<Option<&'a Buffer>>) -> Self {
        Self {
            out: out.into(),
            ..self
        }
    }
}

/// Which elements [`Algorithms::compact`](super::Algorithms::compact) keeps.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Keep<'a> {
    /// The elements for which this WGSL expression of the element `v` and its index `i` is true.
    Where(&'a str),
    /// The elements for which this expression, which may have params, is true.
    Matching(Expression<'a>),
    /// The elements whose flag is not zero.
    Flags(&'a Buffer),
}

/// The options of [`Algorithms::sort`](super::Algorithms::sort).
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Sort<'a> {
    /// Each element's key, an `f32`, an `i32` or a `u32`. By default that is the element itself.
    pub by: Option<Expression<'a>>,
    /// A value of any type for each element, which moves with that element.
    pub values: Option<&'a Buffer>,
    /// Whether the largest comes first.
    pub descending: bool,
}

impl<'a> Sort<'a> {
    /// Sets each element's key.
    pub fn by(self, by: impl Into<Expression<'a>>) -> Self {
        Self {
            by: Some(by.into()),
            ..self
        }
    }

    /// Sets the values that move with the elements.
    pub fn values(self, values: impl Into<Option<&'a Buffer>>) -> Self {
        Self {
            values: values.into(),
            ..self
        }
    }

    /// Sets whether the largest comes first.
    pub fn descending(self, descending: bool) -> Self {
        Self { descending, ..self }
    }
}

/// The options of [`Algorithms::histogram`](super::Algorithms::histogram).
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Histogram<'a> {
    /// The number of bins, which are all as wide.
    pub bins: u32,
    /// The start of the first bin, and the end of the last. Both are counted.
    pub range: [f64; 2],
    /// The scalar to count in place of each element.
    pub of: Option<Expression<'a>>,
    /// A buffer of `u32` to write instead of a new one.
    pub out: Option<&'a Buffer>,
}

impl<'a> Histogram<'a> {
    /// A histogram of the elements themselves, into a new buffer.
    pub fn new(bins: u32, range: [f64; 2]) -> Self {
        Self {
            bins,
            range,
            of: None,
            out: None,
        }
    }

    /// Sets the scalar to count in place of each element.
    pub fn of(self, of: impl Into<Expression<'a>>) -> Self {
        Self {
            of: Some(of.into()),
            ..self
        }
    }

    /// Sets the buffer to write.
    pub fn out(self, out: impl Into<Option<&'a Buffer>>) -> Self {
        Self {
            out: out.into(),
            ..self
        }
    }
}
