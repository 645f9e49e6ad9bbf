//! Assets on disk: reading, writing and watching them, and the two commands that create files.

mod fix;
#[cfg(feature = "watch")]
mod mounts;
mod output;
mod roots;
mod scaffold;
mod search;
mod store;
mod versions;
#[cfg(feature = "watch")]
mod watch;
mod write;

pub use fix::write_missing_sidecars;
pub use output::OutputFolder;
pub use roots::Roots;
pub use scaffold::{ScaffoldError, scaffold};
pub use store::FileStore;
