//! A language server for a project whose one asset root is the working folder.

use std::io;
use std::path::Path;

use compute_assets::FileStore;
use compute_lsp::{ServeError, serve};

fn main() -> Result<(), ServeError> {
    let open = |path: &Path| FileStore::open(["."])?.only_under([path]);
    serve(io::stdin().lock(), io::stdout(), open)
}
