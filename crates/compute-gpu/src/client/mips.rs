//! Fills a texture's mip levels, each with the averages of the one before.
//!
//! One launch makes up to four levels, as far as their sides are even. A format that shaders cannot
//! store goes through a buffer of its bytes.

use compute_schema::{ChannelEncoding, SampleClass, TextureFormat};

use super::error::CallError;
use super::lowering::{self, with_scratch};
use super::queue::CallQueue;
use super::resource::Resource;
use super::texture::Texture;
use crate::command::{Binding, Command, Extent, View};
use crate::model::{ResourceId, Texels, TextureDesc, TextureError, TextureView};

/// Every device binds this many storage textures.
const MOST_LEVELS: usize = 4;

/// The side of the square that a workgroup makes of its first level.
const TILE: u32 = 16;

impl Texture {
    /// Fills every mip level after the first, in linear light. Each texel becomes the average of the
    /// area that it covers in the level before, also where a side is odd. Layers stay apart.
    ///
    /// # Errors
    /// If the texture holds integers or depths.
    pub fn generate_mips(&self) -> Result<(), CallError> {
        let (format, whole) = (self.format(), self.texels());
        if format.class() != SampleClass::Float {
            return Err(TextureError::NotFilterable { format }.into());
        }
        // The layers go one at a time if their bytes could be too many to bind.
        let first_made = whole
            .levels()
            .nth(1)
            .map_or(0, |it| it.rows().staged_bytes());
        let is_split =
            self.layers() > 1 && MOST_LEVELS as u64 * first_made > self.most_bound_bytes()?;
        let views = match is_split {
            true => (0..self.layers())
                .map(|layer| self.layer(layer))
                .collect::<Result<_, _>>()?,
            false => vec![self.clone()],
        };
        self.0.record(1, |queue| {
            for view in &views {
                for side in self.0.ids() {
                    let levels = Vec::from_iter(view.texels().within(side).levels());
                    queue_levels(queue, &self.0, &levels, view.0.texture_view.layer);
                }
            }
            Ok(())
        })
    }
}

/// Queues the launches that make the rest of `levels` from the first.
fn queue_levels(
    queue: &mut CallQueue,
    texture: &Resource,
    mut levels: &[Texels],
    layer: Option<u32>,
) {
    let bind = |level: &Texels| {
        let mut binding = Binding::new(level.texture);
        let mip = Some(level.mip);
        View::edit(&mut binding.view).texture = TextureView { mip, layer };
        binding
    };
    while let [source, first, ..] = levels {
        let shape = first.shape;
        let [width, height, depth] = shape.extent;
        let even = if shape.is_volume() {
            0
        } else {
            (width | height).trailing_zeros()
        };
        let count = (1 + even as usize).min(MOST_LEVELS).min(levels.len() - 1);
        let made = &levels[1..=count];
        let extent = Extent::Workgroups([width.div_ceil(TILE), height.div_ceil(TILE), depth]);
        let program = lowering::program(queue, &identity(shape, count), || texts(shape, count));
        if shape.own_format().supports_storage() {
            lowering::launch(
                queue,
                program,
                levels[..=count].iter().map(bind),
                extent,
                &[],
            );
        } else {
            let bytes = made.iter().map(|it| it.rows().staged_bytes()).sum();
            with_scratch(queue, texture, bytes, |queue, scratch| {
                let launch = |queue: &mut CallQueue, params: &[u32]| {
                    lowering::launch(
                        queue,
                        program,
                        [bind(source), Binding::new(scratch)],
                        extent,
                        params,
                    );
                };
                queue_through_buffer(queue, scratch, made, launch);
            });
        }
        levels = &levels[count..];
    }
}

/// Has `launch` store the padded rows of the levels `made` in `scratch`, and copies them on.
fn queue_through_buffer(
    queue: &mut CallQueue,
    scratch: ResourceId,
    made: &[Texels],
    launch: impl FnOnce(&mut CallQueue, &[u32]),
) {
    let (mut starts, mut row_words, mut end) = ([0; MOST_LEVELS], [0; MOST_LEVELS], 0);
    for (at, rows) in made.iter().map(Texels::rows).enumerate() {
        starts[at] = end;
        row_words[at] = (rows.padded / 4) as u32;
        end += (rows.staged_bytes() / 4) as u32;
    }
    // Texels that share a word are merged into it, and the scratch is to owe nothing to an earlier failure.
    queue.push(Command::Clear(scratch));
    launch(queue, &[starts, row_words].concat());
    for (&to, start) in made.iter().zip(starts) {
        let (from, row_stride) = (scratch.at(4 * u64::from(start)), to.rows().padded);
        queue.push(Command::CopyToTexture {
            from,
            row_stride,
            to,
        });
    }
}

fn identity(shape: TextureDesc, levels: usize) -> String {
    let kind = if shape.is_volume() { "3d" } else { "2dArray" };
    format!(
        "@builtin::internal.mips_{}_{kind}_{levels}",
        shape.own_format()
    )
}

/// The bindings and the body of the shader that makes so many levels of such a texture.
fn texts(shape: TextureDesc, levels: usize) -> [String; 2] {
    let format = shape.own_format();
    let (kind, at, size) = match shape.is_volume() {
        true => ("3d", "at", "textureDimensions(source)"),
        false => (
            "2dArray",
            "at.xy, at.z",
            "vec3u(textureDimensions(source), 1u)",
        ),
    };
    let mut bindings = format!("bindings:\n- {{ name: source, kind: texture{kind} }}\n");
    let mut body = format!(
        "const LEVELS = {levels}u;\n\
         fn source_size() -> vec3u {{ return {size}; }}\n\
         fn load(at: vec3u) -> vec4f {{ return textureLoad(source, {at}, 0); }}\n{}",
        include_str!("mips.wgsl")
    );
    if format.supports_storage() {
        body += "fn put(level: u32, at: vec3u, size: vec2u, value: vec4f) {\n";
        for level in 0..levels {
            bindings +=
                &format!("- {{ name: level{level}, kind: storage{kind}, format: {format} }}\n");
            body += &format!(
                "    if level == {level}u {{ textureStore(level{level}, {at}, value); }}\n"
            );
        }
        body += "}\n";
    } else {
        bindings += "- { name: words, element: atomic<u32> }\n\
                     params: [{ name: starts, type: vec4u }, { name: row_words, type: vec4u }]";
        body += include_str!("mips_packed.wgsl");
        let (bytes, packed) = (format.texel_bytes(), packed(format));
        body += &format!(
            "const TEXEL_BYTES = {bytes}u;\nfn pack(value: vec4f) -> u32 {{ return {packed}; }}\n"
        );
    }
    [bindings, body]
}

/// The WGSL for the bytes of a texel, `value`.
fn packed(format: TextureFormat) -> String {
    let value = if format.is_srgb() {
        "to_srgb(value)"
    } else {
        "value"
    };
    match format.encoding() {
        ChannelEncoding::Bgra8 => format!("pack4x8unorm({value}.bgra)"),
        ChannelEncoding::Snorm8 => "pack4x8snorm(value)".into(),
        ChannelEncoding::Float16 => "pack2x16float(value.xy)".into(),
        ChannelEncoding::Rgb10a2Unorm => "pack_rgb10a2(value)".into(),
        ChannelEncoding::Rg11b10 => "pack_rg11b10(value)".into(),
        ChannelEncoding::Rgb9e5 => "pack_rgb9e5(value)".into(),
        _ => format!("pack4x8unorm({value})"),
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;
    use std::{env, fs};

    use compute_wgsl::{Profile, Shader};

    use super::*;
    use crate::client::lowering::{CLAMP_COUNT, MERGE_WORD, PAD_ROWS};

    /// `cargo xtask tint` has the texts written out.
    #[test]
    fn each_transfer_shader_is_portable_wgsl() {
        let profile = Profile::portable();
        let formats = TextureFormat::ALL
            .iter()
            .filter(|it| it.class() == SampleClass::Float);
        let flat = formats.map(|&format| TextureDesc::new(1, 1, format));
        let shapes = flat.flat_map(|it| [(it, 4), (it.depth(1), 1)]);
        let mut all =
            Vec::from_iter(shapes.map(|(it, levels)| (identity(it, levels), texts(it, levels))));
        // One text of each source also goes under that source's name.
        for (name, format) in [
            ("mips", TextureFormat::Rgba8),
            ("mips_packed", TextureFormat::R8),
        ] {
            all.push((
                format!("internal.{name}"),
                texts(TextureDesc::new(1, 1, format), 2),
            ));
        }
        for own in [MERGE_WORD, PAD_ROWS, CLAMP_COUNT] {
            all.push((
                own.identity.into(),
                [own.bindings, own.body].map(String::from),
            ));
        }
        for (identity, [bindings, body]) in all {
            let shader = Shader::from_text(&bindings, &body).unwrap();
            let generated = shader.generate(&profile).unwrap();
            let compiled = generated.validate(&profile).unwrap();
            assert_eq!(compiled.unportable, []);
            compute_msl::translate(&compiled.module).unwrap();
            compute_hlsl::keep(&format!("kernels/{identity}"), &shader);
            if let Some(folder) = env::var_os("COMPUTE_WGSL_FOLDER") {
                let (_, name) = identity.split_once('.').unwrap();
                let path = Path::new(&folder).join(format!("compute-gpu/{name}.wgsl"));
                fs::write(path, generated.text()).unwrap();
            }
        }
    }
}
