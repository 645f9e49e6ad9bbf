//! A newcomer's first minutes with an installed `compute`.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::scratch::expect;
use crate::driver::Exports;
use crate::repo::Repo;

const SCRIPT: &str = "crates/compute-cli/examples/tour.luau";
const PRINTED: [&str; 3] = [
    "scaled\t30 10 40 20",
    "doubled\t60 20 80 40",
    "sorted\t20 40 60 80",
];
const PAGE: &str = "crates/compute-cli/src/inspector/page";

/// Tries the installed `program` in `folder`, which is empty.
pub(super) fn check(repo: &Repo, program: &Path, driver: &Exports, folder: &Path) -> Result<()> {
    let compute = |args: &[&str]| {
        let mut command = Command::new(program);
        driver.apply(&mut command).args(args).current_dir(folder);
        command
    };
    expect(
        &mut compute(&["new", "scale"]),
        &["created scale.computeShader"],
    )?;
    expect(
        &mut compute(&["check", "."]),
        &["checked 1 shader: 0 errors, 0 warnings"],
    )?;
    fs::copy(repo.root.join(SCRIPT), folder.join("main.luau"))?;
    let run = || compute(&["run", "main.luau", "--deny-failures", "--timeout=120"]);
    expect(&mut run(), &PRINTED)?;
    expect(run().arg("--portable"), &PRINTED)?;

    let mut inspected = run()
        .args(["--watch", "--inspect"])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    let outcome = check_inspector(repo, &mut inspected);
    inspected.kill()?;
    inspected.wait()?;
    outcome
}

fn check_inspector(repo: &Repo, run: &mut Child) -> Result<()> {
    let told = BufReader::new(run.stderr.as_mut().context("no stderr")?).lines();
    let address = told
        .map_while(Result::ok)
        .find_map(|line| Some(line.strip_prefix("inspector: http://")?.replace('/', "")))
        .context("`--inspect` gave no address")?;
    let printed = BufReader::new(run.stdout.as_mut().context("no stdout")?).lines();
    let printed: Vec<_> = printed.take(PRINTED.len()).collect::<Result<_, _>>()?;
    ensure!(
        printed == PRINTED,
        "with `--inspect` it printed {printed:?}"
    );

    for (path, file) in [
        ("/", "index.html"),
        ("/main.js", "main.js"),
        ("/base.css", "base.css"),
    ] {
        let source = fs::read_to_string(repo.root.join(PAGE).join(file))?;
        ensure!(get(&address, path)? == source, "{path} is not {file}");
    }
    let overview = get(&address, "/api/overview")?;
    for shader in ["\"scale\"", "\"@builtin::shaders.compute_double\""] {
        ensure!(overview.contains(shader), "no {shader} in {overview}");
    }
    Ok(())
}

fn get(address: &str, path: &str) -> Result<String> {
    let mut stream = TcpStream::connect(address).context("the inspector does not answer")?;
    let request = format!("GET {path} HTTP/1.1\r\nHost: {address}\r\nConnection: close\r\n\r\n");
    stream.write_all(request.as_bytes())?;
    let mut response = String::new();
    stream.read_to_string(&mut response)?;
    let (head, body) = response.split_once("\r\n\r\n").unwrap_or_default();
    ensure!(head.starts_with("HTTP/1.1 200"), "{path} gave {response:?}");
    Ok(body.to_owned())
}
