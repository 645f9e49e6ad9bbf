//! A `compute run --inspect` that a test starts, and plain requests to it.

use std::io::{BufRead, BufReader, Lines, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::process::{Child, ChildStdout, Stdio};
use std::thread::JoinHandle;

use serde_json::Value;

use crate::support::Project;

/// It is ended when the test is. Its `--timeout` bounds every wait.
pub(crate) struct Inspected {
    pub(crate) port: u16,
    child: Child,
    stdout: Lines<BufReader<ChildStdout>>,
    /// Reads on, so that the run never waits on a full pipe.
    stderr: Option<JoinHandle<String>>,
}

impl Inspected {
    /// `compute run ARGS --inspect`. With `--watch` among them it outlives its script.
    pub(crate) fn start(project: &Project, args: &[&str]) -> Self {
        let mut command = project.command(&["run", "--inspect", "--timeout", "180"]);
        let piped = command.args(args).stdout(Stdio::piped());
        let mut child = piped.stderr(Stdio::piped()).spawn().unwrap();
        let stdout = BufReader::new(child.stdout.take().unwrap()).lines();
        let mut stderr = BufReader::new(child.stderr.take().unwrap());
        let mut told = String::new();
        let port = loop {
            let start = told.len();
            assert_ne!(
                stderr.read_line(&mut told).unwrap(),
                0,
                "no address: {told}"
            );
            if let Some(rest) = told[start..].strip_prefix("inspector: http://127.0.0.1:") {
                break rest.strip_suffix("/\n").unwrap().parse().unwrap();
            }
        };
        let stderr = std::thread::spawn(move || {
            stderr.read_to_string(&mut told).unwrap();
            told
        });
        Self {
            port,
            child,
            stdout,
            stderr: Some(stderr),
        }
    }

    /// The `Host` that it answers to. The page is at `http://HOST/`.
    pub(crate) fn host(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }

    /// Waits for the script to print a line that starts with `start`, and gives the rest of it.
    #[track_caller]
    pub(crate) fn printed(&mut self, start: &str) -> String {
        let mut lines = self.stdout.by_ref().map(Result::unwrap);
        match lines.find_map(|line| Some(line.strip_prefix(start)?.to_owned())) {
            Some(rest) => rest,
            None => panic!("it ended without printing {start:?}: {:?}", self.end()),
        }
    }

    /// Waits for the run to end by itself, and gives its exit code and stderr.
    pub(crate) fn end(&mut self) -> (Option<i32>, String) {
        let code = self.child.wait().unwrap().code();
        (code, self.stderr.take().unwrap().join().unwrap())
    }

    /// A connection on which these bytes have been sent.
    pub(crate) fn open(&self, bytes: &str) -> TcpStream {
        let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port)).unwrap();
        stream.write_all(bytes.as_bytes()).unwrap();
        stream
    }

    /// The text of a proper request for `target`.
    pub(crate) fn request(&self, target: &str) -> String {
        format!("GET {target} HTTP/1.1\r\nHost: {}\r\n\r\n", self.host())
    }

    pub(crate) fn send(&self, request: &str) -> Answer {
        let mut text = String::new();
        self.open(request).read_to_string(&mut text).unwrap();
        let (head, body) = text.split_once("\r\n\r\n").expect("an answer");
        Answer {
            status: head["HTTP/1.1 ".len()..][..3].parse().unwrap(),
            head: head.to_owned(),
            body: body.to_owned(),
        }
    }

    pub(crate) fn get(&self, target: &str) -> Answer {
        self.send(&self.request(target))
    }

    #[track_caller]
    pub(crate) fn json(&self, target: &str) -> Value {
        let answer = self.get(target);
        assert_eq!(answer.status, 200, "{target}: {answer:?}");
        serde_json::from_str(&answer.body).unwrap()
    }
}

impl Drop for Inspected {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[derive(Debug)]
pub(crate) struct Answer {
    pub(crate) status: u16,
    /// The status line and the headers.
    pub(crate) head: String,
    pub(crate) body: String,
}
