//! `bindgen PROGRAM.wasm FOLDER` does what `wasm-bindgen --target web` does.

use anyhow::{Result, bail};
use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<()> {
    let [_, program, folder] = &Vec::from_iter(std::env::args_os())[..] else {
        bail!("usage: bindgen PROGRAM.wasm FOLDER");
    };
    Bindgen::new()
        .input_path(program)
        .omit_default_module_path(false)
        .web(true)?
        .generate(folder)
}
