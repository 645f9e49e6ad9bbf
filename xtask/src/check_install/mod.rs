//! `cargo xtask check-install`: gets the product as its users do, and uses it outside the checkout.

mod command;
mod host;
mod routes;
mod scratch;

use anyhow::{Context, Result};

use self::routes::Route;
use self::scratch::Scratch;
use crate::driver;
use crate::repo::Repo;

pub(crate) fn run(repo: &Repo) -> Result<()> {
    let scratch = Scratch::new(repo)?;
    // Both first, since they fail in seconds and the builds take minutes.
    let routes = [
        Route::packages(repo, &scratch)?,
        Route::git(repo, &scratch)?,
    ];
    for route in &routes {
        check(repo, &scratch, route).with_context(|| {
            let kept = scratch.path().display();
            format!("from {}, with the files in {kept}", route.name)
        })?;
    }
    scratch.remove()?;
    eprintln!("xtask: the command and the facade work from packages and from git");
    Ok(())
}

fn check(repo: &Repo, scratch: &Scratch, route: &Route) -> Result<()> {
    eprintln!("xtask: installing the command from {}", route.name);
    let compute = route.install(repo, scratch)?;
    let driver = driver::ensure(repo, &compute)?;
    let folder = scratch.folder(&format!("{}-project", route.name))?;
    command::check(repo, &compute, &driver, &folder)?;

    eprintln!("xtask: building a host of the facade from {}", route.name);
    host::check(repo, scratch, route, &driver)
}
