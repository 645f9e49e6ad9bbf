//! Meshes, frame channels and ray tracing for compute shaders.
//!
//! A [`Scene`] holds [`Mesh`]es, the [`Object`]s that place them, a camera and the frame's
//! [`Channel`]s. It fills the bindings of kind `vertices` and `acceleration_structure`, and keeps
//! what they need up to date on the GPU, in call order and with no wait for a readback.
//!
//! ```
//! use compute_gpu::{BufferDesc, DeviceOptions, Dispatch, Headless};
//! use compute_scene::glam::{Mat4, Vec3};
//! use compute_scene::{Material, MeshData, Scene};
//! use compute_wgsl::Shader;
//!
//! let mut gpu = Headless::open(DeviceOptions::default())?;
//! let scene = Scene::new(gpu.client());
//! scene.set_raytrace(true);
//! let triangle = MeshData::new(vec![[-1.0, -1.0, 0.0], [1.0, -1.0, 0.0], [0.0, 1.0, 0.0]]);
//! let mesh = scene.create_mesh(None, &triangle)?;
//! scene.add(&mesh, Mat4::from_translation(Vec3::NEG_Z * 5.0), &Material::default())?;
//!
//! let trace = gpu.client().create_program("trace", "example");
//! trace.compile(Shader::from_text(
//!     "bindings: [{ name: scene, kind: acceleration_structure }, { name: answer }]",
//!     "@compute @workgroup_size(1) fn main() {
//!          answer[0] = zeroTraceClosest(vec3(0.0), vec3(0.0, 0.0, -1.0), 0.0, 100.0).t;
//!      }",
//! )?);
//! let answer = trace.create_buffer("answer", BufferDesc::bytes(4).readback())?;
//! let mut call = Dispatch::new(1);
//! call.push_named("answer", &answer);
//! scene.dispatch_pass(&trace, "one ray".into(), call, None)?;
//!
//! let distance = gpu.wait(&answer.read()?)?.numbers()[0];
//! if cfg!(feature = "rays") {
//!     assert!((distance - 5.0).abs() < 1e-4);
//! } else {
//!     gpu.drain();
//!     let failure = trace.status()[0].last_error.clone().unwrap();
//!     assert!(failure.to_string().contains("the Cargo feature `rays`"));
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod camera;
mod channels;
mod dispatch;
mod error;
mod kernel;
mod launch;
mod material;
mod mesh;
mod object;
#[cfg(feature = "rays")]
mod rays;
mod scene;
mod slots;
mod wording;

pub use camera::Camera;
pub use channels::{Channel, Painter};
pub use error::SceneError;
pub use glam;
pub use material::Material;
pub use mesh::{Bounds, BoundsSource, Mesh, MeshData, MeshError, VertexLayout};
pub use object::{Object, Placed};
pub use scene::{Scene, SceneStats};
