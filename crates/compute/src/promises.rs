//! What hosts rely on and no signature shows. Breaking one of these fails the build.

use std::error::Error;

use crate::{abi, gpu, observe, runtime, scene, schema, wgsl};

macro_rules! all_are {
    ([$($bound:tt)*]: $($type:ty),* $(,)?) => {
        const _: () = {
            const fn check<T: $($bound)* + 'static>() {}
            $(check::<$type>();)*
        };
    };
}

all_are!([Send + Sync]:
    schema::Schema, observe::Inventory, observe::MemoryReport, wgsl::Shader, wgsl::Generated,
    wgsl::Compiled, gpu::Client, gpu::Program, gpu::Buffer, gpu::Texture, gpu::Sampler,
    gpu::Imported, gpu::Dispatch, gpu::Readback, gpu::ReadData, abi::Kernel, abi::Variant, abi::Run,
    abi::RunArgs, abi::Table, abi::Algorithms, abi::CountRead, abi::LiveRead, scene::Scene,
    scene::Mesh, scene::Object, runtime::Runtime, runtime::ShaderRef, runtime::TextureRef,
    runtime::Job, runtime::Pass, runtime::inspect::Inspector, crate::Builder,
);

all_are!([Send]: gpu::Renderer, gpu::Headless, runtime::HeadlessRuntime, runtime::MemoryLog);

all_are!([Error + Send + Sync]:
    schema::SchemaErrors, schema::SizeError, schema::SpecializeError, observe::log::LogError,
    wgsl::Diagnostics, wgsl::IncludeError, wgsl::StructError, wgsl::TableError, gpu::CallError,
    gpu::CompileError, gpu::DeviceError, gpu::LaunchError, gpu::ElementError,
    gpu::ReadbackError, abi::AbiError, scene::SceneError, scene::MeshError, runtime::BufferError,
    runtime::OwnerError, runtime::RegisterError, runtime::SourceError, runtime::TextureError,
    runtime::VfsError, runtime::models::LoadError,
    runtime::assets::ResolveError, runtime::assets::StoreError, runtime::models::ModelError,
    runtime::inspect::InspectError, runtime::inspect::PeekError,
);

#[cfg(feature = "images")]
all_are!([Error + Send + Sync]: runtime::assets::images::ImageError, runtime::assets::images::PictureError, runtime::SaveError);

#[cfg(feature = "sandbox")]
all_are!([Error + Send + Sync]: crate::luau::sandbox::ScriptError, crate::luau::sandbox::ModuleError);

#[cfg(feature = "sandbox")]
all_are!([Send + Sync]: crate::luau::sandbox::Interrupter);
