//! What content has put in a buffer, which decides what else its bits may be taken for.

/// The call side keeps this for each buffer, and tells the render side when it changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Numbers {
    /// Nothing that says the buffer is more or less than its type: zeros, or integers.
    #[default]
    Plain,
    /// Floats other than zero, which would mean something else as integers.
    Floats,
    /// Bits that the writer laid out, and so has asked to be taken as they are.
    Raw,
}

impl Numbers {
    /// After `new` ones have replaced some or all of these.
    pub(crate) fn overwritten(self, new: Self, is_whole: bool) -> Self {
        if is_whole || new == Self::Raw || self == Self::Plain {
            new
        } else {
            self
        }
    }

    /// A clear does not take back the writer's request.
    pub(crate) fn cleared(self) -> Self {
        match self {
            Self::Floats => Self::Plain,
            other => other,
        }
    }
}
