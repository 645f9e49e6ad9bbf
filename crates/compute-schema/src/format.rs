//! The table of texture formats. Every other fact about a format follows from its row.

use crate::TextureAccess::{self, Read, ReadWrite, Write};
use crate::encoding::ChannelEncoding;

/// Calls the macro named `$expand` with the table of texture formats, in the order of
/// [`TextureFormat::ALL`](crate::TextureFormat::ALL).
///
/// A row is the variant, the tag, WebGPU's name, the variant of wgpu's `TextureFormat`, and one
/// group of details that may change. A crate that has wgpu gets its formats this way.
#[macro_export]
macro_rules! texture_formats {
    ($expand:ident) => {
        // The details are the channels, their encoding, and the accesses that every device allows
        // to a storage texture. A new row goes last, so that each variant keeps its number.
        $expand! {
            R8      "r8"      "r8unorm"     R8Unorm     (1, Unorm8,  [])
            R16f    "r16f"    "r16float"    R16Float    (1, Float16, [])
            R32f    "r32f"    "r32float"    R32Float    (1, Float32, [Write, Read, ReadWrite])
            Rgba8   "rgba8"   "rgba8unorm"  Rgba8Unorm  (4, Unorm8,  [Write, Read])
            Rgba16f "rgba16f" "rgba16float" Rgba16Float (4, Float16, [Write, Read])
            Rgba32f "rgba32f" "rgba32float" Rgba32Float (4, Float32, [Write, Read])
            Rg32f   "rg32f"   "rg32float"   Rg32Float   (2, Float32, [Write, Read])
        }
    };
}

macro_rules! define {
    ($(
        $variant:ident $tag:literal $wgsl:literal $wgpu:ident
        ($channels:literal, $encoding:ident, $accesses:expr)
    )*) => {
        /// The format of a texture's texels.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum TextureFormat {
            $(#[doc = concat!("`", $tag, "`, which is WebGPU's `", $wgsl, "`.")] $variant,)*
        }

        impl TextureFormat {
            /// Every format. A format's index is its value as a `usize`.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The value of `format`.
            pub fn tag(self) -> &'static str {
                match self { $(Self::$variant => $tag),* }
            }

            /// The format's name in WGSL and WebGPU.
            pub fn wgsl(self) -> &'static str {
                match self { $(Self::$variant => $wgsl),* }
            }

            /// The name of the format's variant in wgpu.
            pub fn wgpu_name(self) -> &'static str {
                match self { $(Self::$variant => stringify!($wgpu)),* }
            }

            /// How many channels a texel has: the first so many of red, green, blue and alpha.
            pub fn channels(self) -> usize {
                match self { $(Self::$variant => $channels),* }
            }

            /// How the channels are held.
            pub fn encoding(self) -> ChannelEncoding {
                match self { $(Self::$variant => ChannelEncoding::$encoding),* }
            }

            /// Whether a storage texture of this format can have `access`.
            pub fn allows(self, access: TextureAccess) -> bool {
                match self { $(Self::$variant => $accesses.contains(&access)),* }
            }
        }
    };
}

texture_formats!(define);

impl TextureFormat {
    /// The format with this tag, in any letter case.
    pub fn from_tag(tag: &str) -> Option<Self> {
        let mut formats = Self::ALL.iter().copied();
        formats.find(|format| format.tag().eq_ignore_ascii_case(tag))
    }

    /// The formats that a storage texture can have with `access`.
    pub fn allowing(access: TextureAccess) -> impl Iterator<Item = Self> {
        let formats = Self::ALL.iter().copied();
        formats.filter(move |format| format.allows(access))
    }

    /// The size of a texel.
    pub fn texel_bytes(self) -> usize {
        self.encoding().bytes(self.channels())
    }

    /// Whether a storage texture may have this format.
    pub fn supports_storage(self) -> bool {
        self.allows(Write)
    }
}
