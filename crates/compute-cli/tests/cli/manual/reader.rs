//! Does what a page says, block by block, in a folder of its own.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use super::output;
use super::page::{Block, Page};
use crate::support::{Outcome, Project, in_repository};

/// The file that makes doc tests of the pages' Rust blocks.
const DOC_TESTS: &str = "crates/compute-manual/src/examples.rs";
/// How the lines start that set a machine up, or go to a new folder such as the test is already in.
const SET_UP: [&str; 3] = ["cargo ", "eval \"$(cargo xtask env)\"", "mkdir ../"];
const SNIPPET: &str = "example.luau";

pub(super) struct Reader<'a> {
    page: &'a Page,
    project: Project,
    /// The files that the page showed, which something has to run.
    shown: Vec<&'a str>,
    /// The names, in quotes, and the texts of the scripts that ran.
    ran: String,
    /// Each file as it was before an edit that no command has seen yet.
    edited: Vec<(String, String)>,
    /// The same for the edits that made the latest command fail, as the page meant them to.
    mistakes: Vec<(String, String)>,
}

impl<'a> Reader<'a> {
    pub(super) fn follow(page: &'a Page) -> Result<(), String> {
        let mut reader = Self {
            page,
            project: Project::new(),
            shown: Vec::new(),
            ran: String::new(),
            edited: Vec::new(),
            mistakes: Vec::new(),
        };
        let support = in_repository("fixtures/docs").join(page.name());
        if support.is_dir() {
            reader.project.copy(&support, "");
        }
        for block in page.parts()?.blocks {
            let place = |error| format!("{}:{}: {error}", page.path, block.line);
            reader.take(&block).map_err(place)?;
        }
        (reader.finish()).map_err(|error| format!("{}: {error}", page.path))
    }

    fn take(&mut self, block: &Block<'a>) -> Result<(), String> {
        let text = block.text.as_str();
        match block.info[..] {
            ["text" | "toml", "fragment"] => Ok(()),
            ["luau", "fragment"] => self.snippet(&format!("local function _(...)\n{text}end"), &[]),
            ["luau"] => {
                let comments = text.lines().filter_map(|line| line.split_once("-->"));
                self.snippet(text, &Vec::from_iter(comments.map(|it| it.1.trim())))
            }
            ["luau" | "wgsl" | "yaml", path] if path.contains('.') => self.file(path, text),
            ["wgsl" | "yaml", path, "replaces"] => {
                fs::remove_file(self.project.path(path))
                    .map_err(|_| format!("there is no {path}"))?;
                self.file(path, text)
            }
            ["diff", path] => self.edit(path, text),
            ["sh"] => text.lines().try_for_each(|line| self.shell(line, None, 0)),
            ["console"] => self.transcript(text, 0),
            ["console", "fails"] => self.transcript(text, 1),
            ["rust"] => {
                let tests = fs::read_to_string(in_repository(DOC_TESTS)).unwrap();
                let call = format!("block!(\"{}/{}\")", self.page.name(), block.heading);
                (tests.contains(&call).then_some(()))
                    .ok_or_else(|| format!("add {call} to the doc tests in {DOC_TESTS}"))
            }
            _ => Err("this block is neither run nor marked as a fragment".into()),
        }
    }

    fn read(&self, path: &str) -> Option<String> {
        fs::read_to_string(self.project.path(path)).ok()
    }

    fn file(&mut self, path: &'a str, text: &str) -> Result<(), String> {
        if let Some(found) = self.read(path).filter(|found| found != text) {
            return Err(format!("{path} differs from this block:\n{found}"));
        }
        self.project.write(path, text);
        if let Some(folder) = path.strip_suffix("/shader.wgsl") {
            let readme = format!("{folder}/README.md");
            let text = self.read(&readme).unwrap_or_else(|| "An example.".into());
            self.project.write(&readme, text);
        }
        self.shown.push(path);
        Ok(())
    }

    fn edit(&mut self, path: &str, diff: &str) -> Result<(), String> {
        let without = |sign| -> String {
            let kept = diff.lines().filter(|line| !line.starts_with(sign));
            kept.flat_map(|line| [line.get(1..).unwrap_or(""), "\n"])
                .collect()
        };
        let (old, new) = (without('+'), without('-'));
        let text = self.read(path).ok_or(format!("there is no {path}"))?;
        match text.matches(&old).count() {
            1 => self.project.write(path, text.replace(&old, &new)),
            count => return Err(format!("{path} has these lines {count} times:\n{text}")),
        }
        self.edited.push((path.into(), text));
        Ok(())
    }

    fn snippet(&mut self, text: &str, shown: &[&str]) -> Result<(), String> {
        self.project.write(SNIPPET, text);
        let mut command = vec!["run", SNIPPET, "--deny-failures"];
        // People copy the recipes, which must therefore have no race.
        command.extend((self.page.name() == "recipes").then_some("--checked"));
        self.compute(&command, Some(shown), 0)
    }

    fn transcript(&mut self, text: &str, code: i32) -> Result<(), String> {
        let text = text.strip_prefix("$ ").ok_or("it must start with `$ `")?;
        text.split("\n$ ").try_for_each(|exchange| {
            let lines = Vec::from_iter(exchange.lines());
            self.shell(lines[0], Some(&lines[1..]), code)
        })
    }

    fn shell(&mut self, line: &str, shown: Option<&[&str]>, code: i32) -> Result<(), String> {
        let words = line.split_whitespace().take_while(|word| *word != "#");
        match Vec::from_iter(words)[..] {
            [] => Ok(()),
            // A script that plays also runs, with its input at rest.
            ["compute", "play", ref args @ ..] => {
                self.compute(&[&["run"], args].concat(), shown, code)
            }
            ["compute", ref args @ ..] => self.compute(args, shown, code),
            _ if shown.is_none() && SET_UP.iter().any(|start| line.starts_with(start)) => Ok(()),
            _ => Err(format!("the test cannot run `{line}`")),
        }
    }

    fn compute(&mut self, args: &[&str], shown: Option<&[&str]>, code: i32) -> Result<(), String> {
        let scripts = match args {
            ["run", script, ..] => vec![script.to_string()],
            ["test", ..] => self.tests(),
            _ => Vec::new(),
        };
        for script in scripts {
            let text = self.read(&script).unwrap_or_default();
            self.ran.extend(["\"", &script, "\"", &text]);
        }
        self.mistakes.append(&mut self.edited);
        self.mistakes.retain(|_| code != 0);
        if args.contains(&"--watch") {
            return self.watch(args, shown.unwrap_or_default());
        }
        let outcome = self.project.compute(args);
        let Outcome { stdout, stderr, .. } = &outcome;
        let verdict = match (outcome.code, shown) {
            (found, _) if found != Some(code) => Err(format!("the exit code is {found:?}")),
            (_, Some(shown)) => output::compare(shown, stdout, stderr),
            (_, None) => Ok(()),
        };
        let command = args.join(" ");
        verdict.map_err(|error| format!("{error}\n$ compute {command}\n{stdout}{stderr}"))
    }

    /// Such a run never ends, so it is stopped once it has written the lines shown.
    fn watch(&self, args: &[&str], shown: &[&str]) -> Result<(), String> {
        if shown.is_empty() {
            return Err("show a line of what this prints, in a console block".into());
        }
        let (pipe, writer) = std::io::pipe().unwrap();
        let mut child = (self.project.command(args).args(["--timeout", "60"]))
            .stdin(Stdio::null())
            .stdout(writer.try_clone().unwrap())
            .stderr(writer)
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(pipe).lines().map(Result::unwrap);
        let missing = (shown.iter()).find(|it| !lines.any(|line| output::matches(it, &line)));
        child.kill().unwrap();
        child.wait().unwrap();
        missing.map_or(Ok(()), |line| Err(format!("`{line}` was not printed")))
    }

    fn tests(&self) -> Vec<String> {
        let entries = fs::read_dir(self.project.path("")).unwrap();
        let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        names.filter(|name| name.ends_with(".test.luau")).collect()
    }

    /// Runs the supporting tests, and makes sure that the page left nothing broken or unused.
    fn finish(mut self) -> Result<(), String> {
        if let Some((path, _)) = self.edited.first() {
            return Err(format!("nothing runs the edit of {path}"));
        }
        for (path, text) in self.mistakes.iter().rev() {
            self.project.write(path, text);
        }
        if !self.tests().is_empty() {
            self.compute(&["test", "."], None, 0)?;
        }
        let shaders = self.shown.iter().filter(|it| it.ends_with("/shader.wgsl"));
        let shaders: String = shaders.filter_map(|path| self.read(path)).collect();
        let quoted = self.ran.clone() + &shaders;
        for path in &self.shown {
            let first = path.split('/').next().unwrap_or(path);
            let name = (first.trim_end_matches(".computeShader")).trim_end_matches(".shader");
            if !quoted.contains(&format!("\"{name}\"")) {
                return Err(format!("nothing runs {path}"));
            }
        }
        if self.shown.iter().any(|path| !path.ends_with(".luau")) {
            self.compute(&["check", "."], None, 0)?;
        }
        Ok(())
    }
}
