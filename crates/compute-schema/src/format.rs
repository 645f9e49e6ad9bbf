//! The table of texture formats. Every other fact about a format follows from its row.

use crate::SampleClass;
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
            R8          "r8"         "r8unorm"         R8Unorm        (1, Unorm8,       [])
            R16f        "r16f"       "r16float"        R16Float       (1, Float16,      [])
            R32f        "r32f"       "r32float"        R32Float       (1, Float32,      [Write, Read, ReadWrite])
            Rgba8       "rgba8"      "rgba8unorm"      Rgba8Unorm     (4, Unorm8,       [Write, Read])
            Rgba16f     "rgba16f"    "rgba16float"     Rgba16Float    (4, Float16,      [Write, Read])
            Rgba32f     "rgba32f"    "rgba32float"     Rgba32Float    (4, Float32,      [Write, Read])
            Rg32f       "rg32f"      "rg32float"       Rg32Float      (2, Float32,      [Write, Read])
            Rg8         "rg8"        "rg8unorm"        Rg8Unorm       (2, Unorm8,       [])
            Rg16f       "rg16f"      "rg16float"       Rg16Float      (2, Float16,      [])
            Rgba8Srgb   "rgba8srgb"  "rgba8unorm-srgb" Rgba8UnormSrgb (4, Unorm8,       [])
            Bgra8       "bgra8"      "bgra8unorm"      Bgra8Unorm     (4, Bgra8,        [])
            Bgra8Srgb   "bgra8srgb"  "bgra8unorm-srgb" Bgra8UnormSrgb (4, Bgra8,        [])
            R8Snorm     "r8snorm"    "r8snorm"         R8Snorm        (1, Snorm8,       [])
            Rg8Snorm    "rg8snorm"   "rg8snorm"        Rg8Snorm       (2, Snorm8,       [])
            Rgba8Snorm  "rgba8snorm" "rgba8snorm"      Rgba8Snorm     (4, Snorm8,       [Write, Read])
            R8u         "r8u"        "r8uint"          R8Uint         (1, Uint8,        [])
            Rg8u        "rg8u"       "rg8uint"         Rg8Uint        (2, Uint8,        [])
            Rgba8u      "rgba8u"     "rgba8uint"       Rgba8Uint      (4, Uint8,        [Write, Read])
            R16u        "r16u"       "r16uint"         R16Uint        (1, Uint16,       [])
            Rg16u       "rg16u"      "rg16uint"        Rg16Uint       (2, Uint16,       [])
            Rgba16u     "rgba16u"    "rgba16uint"      Rgba16Uint     (4, Uint16,       [Write, Read])
            R32u        "r32u"       "r32uint"         R32Uint        (1, Uint32,       [Write, Read, ReadWrite])
            Rg32u       "rg32u"      "rg32uint"        Rg32Uint       (2, Uint32,       [Write, Read])
            Rgba32u     "rgba32u"    "rgba32uint"      Rgba32Uint     (4, Uint32,       [Write, Read])
            R8i         "r8i"        "r8sint"          R8Sint         (1, Sint8,        [])
            Rg8i        "rg8i"       "rg8sint"         Rg8Sint        (2, Sint8,        [])
            Rgba8i      "rgba8i"     "rgba8sint"       Rgba8Sint      (4, Sint8,        [Write, Read])
            R16i        "r16i"       "r16sint"         R16Sint        (1, Sint16,       [])
            Rg16i       "rg16i"      "rg16sint"        Rg16Sint       (2, Sint16,       [])
            Rgba16i     "rgba16i"    "rgba16sint"      Rgba16Sint     (4, Sint16,       [Write, Read])
            R32i        "r32i"       "r32sint"         R32Sint        (1, Sint32,       [Write, Read, ReadWrite])
            Rg32i       "rg32i"      "rg32sint"        Rg32Sint       (2, Sint32,       [Write, Read])
            Rgba32i     "rgba32i"    "rgba32sint"      Rgba32Sint     (4, Sint32,       [Write, Read])
            Rgb10a2     "rgb10a2"    "rgb10a2unorm"    Rgb10a2Unorm   (4, Rgb10a2Unorm, [])
            Rgb10a2u    "rgb10a2u"   "rgb10a2uint"     Rgb10a2Uint    (4, Rgb10a2Uint,  [])
            Rg11b10f    "rg11b10f"   "rg11b10ufloat"   Rg11b10Ufloat  (3, Rg11b10,      [])
            Rgb9e5      "rgb9e5"     "rgb9e5ufloat"    Rgb9e5Ufloat   (3, Rgb9e5,       [])
            Depth16     "depth16"    "depth16unorm"    Depth16Unorm   (1, Unorm16,      [])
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
    /// The format with this tag or WebGPU name, in any letter case.
    pub fn from_tag(tag: &str) -> Option<Self> {
        let is_named = |it: &Self| {
            [it.tag(), it.wgsl()]
                .iter()
                .any(|it| it.eq_ignore_ascii_case(tag))
        };
        Self::ALL.iter().copied().find(is_named)
    }

    /// Whether the colours are sRGB values, which a shader gets as linear light.
    pub fn is_srgb(self) -> bool {
        self.wgsl().ends_with("-srgb")
    }

    /// What a shader gets from a texture of this format.
    pub fn class(self) -> SampleClass {
        match self.wgsl() {
            name if name.starts_with("depth") => SampleClass::Depth,
            name if name.ends_with("uint") => SampleClass::Uint,
            name if name.ends_with("sint") => SampleClass::Sint,
            _ => SampleClass::Float,
        }
    }

    /// The smallest format that allows `access`, and holds about what this one holds.
    pub fn nearest_allowing(self, access: TextureAccess) -> Self {
        let channel_bytes = |it: Self| it.texel_bytes().div_ceil(it.channels());
        let range = self.encoding().range();
        let holds_all = |it: Self| {
            [range.start(), range.end()]
                .iter()
                .all(|&&end| it.encoding().holds(end))
        };
        let distance = |&it: &Self| {
            let is_coarser = channel_bytes(it) < channel_bytes(self) || !holds_all(it);
            let is_other_class = it.class() != self.class();
            (
                is_other_class,
                it.channels() < self.channels(),
                is_coarser,
                it.texel_bytes(),
            )
        };
        Self::allowing(access)
            .min_by_key(distance)
            .unwrap_or(Self::R32f)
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
