//! What the handles of all kinds of resource share.

use std::ops::Deref;
use std::sync::Arc;

use super::resource::Resource;
use crate::ElementType;

/// Keeps a resource from being freed, and says how its holder sees that resource.
pub(super) struct Handle {
    pub(super) resource: Arc<Resource>,
    /// The type that a buffer is seen as, in place of its own.
    pub(super) element: Option<ElementType>,
    /// Whether a buffer is seen without its live count.
    pub(super) is_whole: bool,
}

impl Handle {
    pub(super) fn new(resource: &Arc<Resource>) -> Arc<Self> {
        Self::view(resource, None, false)
    }

    pub(super) fn view(
        resource: &Arc<Resource>,
        element: Option<ElementType>,
        is_whole: bool,
    ) -> Arc<Self> {
        resource.add_handle();
        Arc::new(Self {
            resource: resource.clone(),
            element,
            is_whole,
        })
    }
}

impl Deref for Handle {
    type Target = Resource;

    #[inline]
    fn deref(&self) -> &Resource {
        &self.resource
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.resource.drop_handle();
    }
}

/// The methods and traits that every public handle has.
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
                &self.0.spec.key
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
                std::sync::Arc::ptr_eq(&self.0.resource, &other.0.resource)
            }
        }

        impl Eq for $name {}

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, "{}({})", stringify!($name), self.label())
            }
        }

        impl From<&$name> for super::Bind {
            #[inline]
            fn from(resource: &$name) -> Self {
                Self::handle(resource.0.clone())
            }
        }
    };
}

pub(super) use handle_basics;
