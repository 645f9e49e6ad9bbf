//! The scene's own shaders.

#[cfg(feature = "rays")]
use compute_gpu::Dispatch;
use compute_gpu::{Client, Program};
use compute_wgsl::Shader;
use rustc_hash::FxHashMap;

/// The `@workgroup_size` of the kernels that take one item an invocation.
#[cfg(feature = "rays")]
const WORKGROUP: u32 = 64;

/// What any device allows in one dimension.
#[cfg(feature = "rays")]
const MAX_WORKGROUPS: u32 = 65_535;

pub(crate) struct Kernel {
    pub(crate) identity: &'static str,
    pub(crate) bindings: &'static str,
    pub(crate) body: &'static str,
}

/// The programs of the kernels that have been needed so far.
#[derive(Default)]
pub(crate) struct Kernels(FxHashMap<&'static str, Program>);

impl Kernels {
    /// A kernel's program. The first call for a kernel starts its compile.
    pub(crate) fn program(&mut self, client: &Client, kernel: &Kernel) -> &Program {
        self.0.entry(kernel.identity).or_insert_with(|| {
            let program = client.create_library_program(kernel.identity, kernel.identity);
            match Shader::from_text(kernel.bindings, kernel.body) {
                Ok(shader) => program.compile(shader),
                Err(errors) => program.fail_compile(errors, None),
            }
            program
        })
    }
}

/// A dispatch that covers `count` items, in rows of workgroups, and gives `count` as that param.
#[cfg(feature = "rays")]
pub(crate) fn over(count: u32) -> Dispatch {
    let groups = count.div_ceil(WORKGROUP);
    let rows = groups.div_ceil(MAX_WORKGROUPS);
    Dispatch::new([groups.div_ceil(rows), rows, 1]).param("count", count)
}

#[cfg(all(test, feature = "rays"))]
mod tests {
    use std::path::Path;
    use std::{env, fs};

    use compute_wgsl::Profile;

    use super::*;
    use crate::{channels, mesh, rays};

    /// `cargo xtask tint` has the texts written out.
    #[test]
    fn each_is_portable_wgsl() {
        let profile = Profile::portable();
        for own in [
            channels::UNWRAP,
            mesh::bounds::REDUCE,
            rays::GATHER,
            rays::software::REFIT,
        ] {
            let shader = Shader::from_text(own.bindings, own.body).unwrap();
            let generated = shader.generate(&profile).unwrap();
            let compiled = generated.validate(&profile).unwrap();
            assert_eq!(compiled.unportable, []);
            compute_msl::translate(&compiled.module).unwrap();
            compute_hlsl::keep(&format!("kernels/{}", own.identity), &shader);
            if let Some(folder) = env::var_os("COMPUTE_WGSL_FOLDER") {
                let (_, name) = own.identity.split_once('.').unwrap();
                let path = Path::new(&folder).join(format!("compute-scene/{name}.wgsl"));
                fs::write(path, generated.text()).unwrap();
            }
        }
    }
}
