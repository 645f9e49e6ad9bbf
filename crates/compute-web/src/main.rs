//! A page that embeds compute. `main` runs as the page loads the wasm, and the page's script then
//! drives the host.

#[cfg(target_family = "wasm")]
mod page;

#[cfg(target_family = "wasm")]
fn main() {
    page::throw_panics();
}

#[cfg(not(target_family = "wasm"))]
fn main() {
    eprintln!("This example runs in a browser. `cargo xtask web --serve` builds and serves it.");
}
