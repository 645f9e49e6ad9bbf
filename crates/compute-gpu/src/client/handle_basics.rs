//! The methods and traits that every public handle has.

macro_rules! handle_basics {
    ($name:ident) => {
        impl $name {
            /// The key that the inventory, status records and failures name it by.
            ///
            /// A key can be kept anywhere, so from this call on only [`destroy`](Self::destroy)
            /// frees the resource. [`label`](Self::label) has no such effect.
            pub fn key(&self) -> &std::sync::Arc<str> {
                self.0.read_key()
            }

            /// The text of the [`key`](Self::key), for messages. It does not keep the resource alive.
            pub fn label(&self) -> &std::sync::Arc<str> {
                &self.0.desc.key
            }

            /// False from the call to [`destroy`](Self::destroy) on.
            pub fn is_alive(&self) -> bool {
                self.0.is_alive()
            }

            /// Whether it is not alive because a [new device](crate::Renderer::attach) took the place of its own.
            pub fn was_lost(&self) -> bool {
                self.0.was_lost()
            }

            /// Frees it once the calls before this one are done with it. Destroying twice is harmless.
            ///
            /// Without this call, it is freed at the end of the frame in which its last handle is
            /// dropped, unless its [`key`](Self::key) was read or a bare name finds it.
            pub fn destroy(&self) {
                self.0.destroy();
            }
        }

        /// Handles are equal if they are of one resource, whatever their views of it.
        impl PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                std::sync::Arc::ptr_eq(&self.0.desc, &other.0.desc)
            }
        }

        impl Eq for $name {}

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, "{}({})", stringify!($name), self.label())
            }
        }

        impl From<&$name> for $crate::client::Bind {
            #[inline]
            fn from(resource: &$name) -> Self {
                Self::handle(resource.0.clone())
            }
        }
    };
}

pub(super) use handle_basics;
