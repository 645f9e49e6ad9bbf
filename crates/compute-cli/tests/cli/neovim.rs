//! `compute lsp` in headless Neovim, set up as the manual says. Where there is no Neovim,
//! `--skip neovim` leaves this out.

use std::process::Command;
use std::{env, fs};

use serde_json::Value;

use crate::support::{Project, binary, in_repository};

const SHADER: &str = "my game 100%/fx/scale.computeShader";

#[test]
fn the_manuals_set_up_serves_all_three_kinds_of_file() {
    let page = fs::read_to_string(in_repository("docs/editors.md")).unwrap();
    let (_, section) = page.split_once("## Neovim").unwrap();
    let block = section.split("```").nth(1).unwrap();
    let project = Project::new();
    project.write("init.lua", block.split_once('\n').unwrap().1);
    project.write("session.lua", include_str!("scripts/neovim.lua"));
    // The script's folder is an asset root, as it is for `compute check`.
    project.write("my game 100%/main.luau", "");
    project.write(
        "my game 100%/lib/common.wgsl",
        "fn scaled(x: f32) -> f32 {\n    return x * params.gain;\n}\n",
    );
    project.shader(
        SHADER,
        "\u{feff}#include \"lib/common.wgsl\"\r\n@compute @workgroup_size(1)\r\nfn main() {\r\n    \
         /* é😀 */ data[0] = scaled(1.0);\r\n}\r\n",
    );
    let bindings = "bindings:\n  - name: data\nparams:\n  - name: gain\n";
    project.write(&format!("{SHADER}/bindings.yaml"), bindings);
    project.compute(&["check", "--fix", SHADER]);

    let mut path = vec![binary().parent().unwrap().to_owned()];
    path.extend(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
    let output = Command::new(env::var_os("COMPUTE_NVIM").unwrap_or_else(|| "nvim".into()))
        .args([
            "--clean",
            "--headless",
            "-n",
            "-u",
            "init.lua",
            "-l",
            "session.lua",
        ])
        .current_dir(project.path(""))
        .env("PATH", env::join_paths(path).unwrap())
        .envs(["XDG_STATE_HOME", "XDG_CACHE_HOME"].map(|name| (name, project.path(".state"))))
        .output()
        .expect("Neovim should start; `cargo xtask test` installs it");
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );

    // The session ends by saving a mistake, and prints the editor's message for it.
    let check = project
        .command(&["check", "--json", SHADER])
        .output()
        .unwrap();
    let report: Value = serde_json::from_slice(&check.stdout).unwrap();
    let error = &report["diagnostics"][0];
    let [message, note] = [&error["message"], &error["notes"][0]].map(|it| it.as_str().unwrap());
    assert_eq!(
        String::from_utf8_lossy(&output.stdout),
        format!("{message}\n{note}")
    );
}
