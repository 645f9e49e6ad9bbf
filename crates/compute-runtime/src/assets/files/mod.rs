//! Assets on disk: reading them, and the two commands that create files.

mod fix;
mod roots;
mod scaffold;
mod search;
mod store;

pub use fix::write_missing_sidecars;
pub use scaffold::{ScaffoldError, scaffold};
pub use store::FileStore;
