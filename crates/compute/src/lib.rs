//! GPU compute for game engines: shader folders in, ordered dispatches out.

pub use compute_observe as observe;
pub use compute_runtime as runtime;
pub use compute_schema as schema;
pub use compute_wgsl as wgsl;
