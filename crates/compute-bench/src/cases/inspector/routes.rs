//! Requests to a real `compute run --watch --inspect`, from connecting to the last byte.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use super::MANY_RESOURCES;
use crate::bench::{Bench, timed};
use crate::report::Row;

/// The time within which an answer feels immediate.
const TARGET_MS: f64 = 100.0;

pub(super) fn measure(bench: &Bench) -> Result<Vec<Row>> {
    let binary = env::current_exe()?.with_file_name(format!("compute{}", env::consts::EXE_SUFFIX));
    if !binary.is_file() {
        eprintln!("leaving out the routes: {} is not built", binary.display());
        return Ok(Vec::new());
    }
    let folder = tempfile::tempdir()?;
    let script = folder.path().join("main.luau");
    fs::write(&script, include_str!("../../scripts/inspected.luau"))?;
    let mut run = Run::start(&binary, &script)?;
    let host = line_after(run.0.stderr.as_mut(), "inspector: http://")?;
    let host = host.trim_end_matches('/');
    let keys = line_after(run.0.stdout.as_mut(), "ready ")?.replace('#', "%23");
    let (buffer, picture) = keys.split_once(' ').context("the script gave one key")?;

    let shader = "identity=@builtin::shaders.compute_double";
    let count = format!("\"count\":{}", MANY_RESOURCES + 1);
    let matching = format!("\"matching\":{}", MANY_RESOURCES + 1);
    let [buffer, picture] = [buffer, picture].map(|key| format!("key={key}"));
    let routes = [
        ("/api/overview", "", count.as_str()),
        ("/api/shader", shader, "\"state\":\"ready\""),
        ("/api/sources", shader, "\"role\":\"generated\""),
        ("/api/resources", "sort=name&limit=500", &matching),
        (
            "/api/resources, filtered",
            "filter=picture",
            "\"matching\":1,",
        ),
        ("/api/owners", "", &count),
        ("/api/memory", "", "\"reclaimableBytes\""),
        ("/api/diagnose", &buffer, "\"resident\""),
        ("/api/preview, a buffer", &buffer, "\"len\":64"),
        ("/api/preview, 1920x1080", &picture, "\"step\":4"),
        ("/zero/runtime/compute", "", &count),
    ];
    let row = |(name, query, expected): (&str, &str, &str)| {
        let path = name.split_once(',').map_or(name, |(path, _)| path);
        let mut request = || timed(|| get(host, &format!("{path}?{query}"), expected));
        let [micros] = bench.medians([&mut request])?;
        let case = format!("with 10,000 buffers, {name}");
        Ok(Row::new(case, micros / 1e3, "ms").at_most(TARGET_MS))
    };
    routes.into_iter().map(row).collect()
}

struct Run(Child);

impl Run {
    fn start(binary: &Path, script: &Path) -> Result<Self> {
        let mut command = Command::new(binary);
        command.arg("run").arg(script);
        command.args(["--watch", "--inspect", "--timeout", "600", "--"]);
        command.arg(MANY_RESOURCES.to_string());
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        Ok(Self(command.spawn()?))
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        // It may have ended already.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn line_after(pipe: Option<impl Read>, start: &str) -> Result<String> {
    let mut earlier = Vec::new();
    for line in BufReader::new(pipe.context("the run has no such pipe")?).lines() {
        let line = line?;
        match line.strip_prefix(start) {
            Some(rest) => return Ok(rest.to_owned()),
            None => earlier.push(line),
        }
    }
    anyhow::bail!("the run ended without saying {start:?}: {earlier:?}")
}

fn get(host: &str, target: &str, expected: &str) -> Result<()> {
    let mut stream = TcpStream::connect(host)?;
    stream.write_all(format!("GET {target} HTTP/1.1\r\nHost: {host}\r\n\r\n").as_bytes())?;
    let mut answer = String::new();
    stream.read_to_string(&mut answer)?;
    ensure!(
        answer.starts_with("HTTP/1.1 200") && answer.contains(expected),
        "{target} should give {expected}, and gave {answer:.1000}"
    );
    Ok(())
}
