//! What the inspector's server refuses, and the clients that it outlasts.

use std::io::Read;
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};

use crate::inspected::Inspected;
use crate::support::Project;

/// Holds a picture whose preview is more than a socket buffers, until a file `stop` appears.
const HOLDER: &str = r#"
local double = asset.resolve("@builtin::shaders.compute_double", "computeShader")
local picture = double:createStorageTexture2D("picture", { width = 512, height = 512, format = "rgba32f" })
picture:read():wait()
print("key " .. picture.key)
while vfs.contentVersion("stop") == 0 do task.wait(0.01) end
"#;

/// The run, and the address of its picture's preview.
fn start() -> (Project, Inspected, String) {
    let project = Project::new();
    project.write("main.luau", HOLDER);
    let mut run = Inspected::start(&project, &["main.luau"]);
    let key = run.printed("key ").replace('#', "%23");
    (project, run, format!("/api/preview?key={key}"))
}

#[test]
fn only_its_own_host_and_its_own_site_are_answered() {
    let (_project, run, _) = start();
    let (port, own) = (run.port, format!("Host: {}\r\n", run.host()));
    for (headers, status) in [
        (own.clone(), 200),
        (format!("host: LocalHost:{port}\r\n"), 200),
        (format!("Host: [::1]:{port}\r\n"), 200),
        (format!("{own}Origin: http://127.0.0.1:{port}\r\n"), 200),
        (format!("{own}Sec-Fetch-Site: same-origin\r\n"), 200),
        (format!("{own}Sec-Fetch-Site: none\r\n"), 200),
        (String::new(), 403),
        ("Host: 127.0.0.1\r\n".into(), 403),
        (format!("Host: 127.0.0.1:{}\r\n", port - 1), 403),
        (format!("Host: other.invalid:{port}\r\n"), 403),
        (format!("Host: localhost.other.invalid:{port}\r\n"), 403),
        (format!("{own}Host: other.invalid\r\n"), 403),
        (format!("{own}Origin: http://other.invalid\r\n"), 403),
        (format!("{own}Origin: null\r\n"), 403),
        (format!("{own}Sec-Fetch-Site: cross-site\r\n"), 403),
        (format!("{own}Sec-Fetch-Site: same-site\r\n"), 403),
    ] {
        for target in ["/", "/api/overview", "/zero/runtime/compute"] {
            let answer = run.send(&format!("GET {target} HTTP/1.1\r\n{headers}\r\n"));
            assert_eq!(answer.status, status, "{target} with {headers:?}");
            assert_eq!(answer.body.starts_with("{\"error\":"), status == 403);
            for header in [
                "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'\r\n",
                "X-Content-Type-Options: nosniff\r\n",
            ] {
                assert!(answer.head.contains(header), "{answer:?}");
            }
            assert!(!answer.head.contains("Access-Control"));
        }
    }
}

#[test]
fn it_only_reads_and_serves_no_file_from_disk() {
    let (_project, run, _) = start();
    for method in ["POST", "PUT", "DELETE", "PATCH", "OPTIONS"] {
        let request = run.request("/api/overview").replace("GET", method);
        assert_eq!(run.send(&(request + "a body")).status, 405, "{method}");
    }
    let head = run.send(&run.request("/").replace("GET", "HEAD"));
    assert_eq!((head.head, &*head.body), (run.get("/").head, ""));

    for target in [
        "/main.luau",
        "/../main.luau",
        "/page/index.html",
        "/%2e%2e/main.luau",
        "/zero/runtime/compute/../../../main.luau",
        "/api/sources?identity=main.luau",
        "/api/sources?identity=../main.luau",
    ] {
        assert_eq!(run.get(target).status, 404, "{target}");
    }
}

#[test]
fn a_wrong_request_is_told_what_is_wrong() {
    let (_project, run, preview) = start();
    for (target, status, part) in [
        ("/api/shader".into(), 400, "`identity`"),
        ("/api/shader?identity=%FF%00".into(), 404, "no shader has"),
        ("/api/resources?sort=size".into(), 400, "`createdFrame`"),
        ("/api/resources?offset=-1".into(), 400, "`offset`"),
        ("/api/resources?descending=1".into(), 400, "`descending`"),
        ("/api/preview?key=none".into(), 404, "no live resource"),
        (format!("{preview}&slice=1"), 400, "none at 1"),
        (format!("{preview}&slice=4294967296"), 400, "`slice`"),
        (format!("{preview}&x=512"), 400, "512 columns"),
        (format!("{preview}&y=512"), 400, "512 rows"),
        (format!("{preview}&width=-1"), 400, "`width`"),
        (format!("{preview}&side=left"), 400, "`side`"),
        (format!("{preview}&side=previous"), 422, "history pair"),
        (format!("/{}", "a".repeat(40_000)), 431, "32768 bytes"),
        ("/ and more".into(), 400, "not an HTTP request"),
    ] {
        let answer = run.get(&target);
        assert_eq!(answer.status, status, "{answer:?}");
        assert!(answer.body.contains(part), "{answer:?}");
        assert!(answer.head.contains("nosniff"), "{answer:?}");
    }
    let crowded = format!("GET / HTTP/1.1\r\n{}\r\n", "A: b\r\n".repeat(100));
    assert_eq!(run.send(&crowded).status, 431);
}

#[test]
fn a_client_that_has_stopped_sending_still_gets_its_answer() {
    let (_project, run, preview) = start();
    let mut stream = run.open(&run.request(&preview));
    stream.shutdown(Shutdown::Write).unwrap();
    let mut answer = String::new();
    stream.read_to_string(&mut answer).unwrap();
    assert!(answer.starts_with("HTTP/1.1 200 OK\r\n") && answer.ends_with('}'));
}

#[test]
fn stalled_clients_hold_up_neither_others_nor_the_frames_nor_the_end() {
    let (project, mut run, preview) = start();
    let deaf = || {
        let mut stream = run.open(&run.request(&preview));
        stream.read_exact(&mut [0; 1]).unwrap();
        stream
    };
    // More than it has places for.
    let mut stalled = Vec::from_iter((0..50).map(|_| run.open("GET / HTTP/1.1\r\nHo")));
    stalled.extend([run.open(""), deaf(), deaf()]);

    // A preview needs frames.
    assert_eq!(run.json(&preview)["width"], 512);
    let is_open = |stream: &TcpStream| {
        stream.set_nonblocking(true).unwrap();
        let outcome = stream.peek(&mut [0]);
        outcome.is_err_and(|error| error.kind() == std::io::ErrorKind::WouldBlock)
    };
    assert_eq!([is_open(&stalled[0]), is_open(&stalled[49])], [false, true]);

    project.write("stop", "");
    assert_eq!(run.end().0, Some(0));
}

#[test]
fn a_run_ends_with_its_script_while_previews_keep_coming() {
    let (project, mut run, preview) = start();
    let (port, request) = (run.port, run.request(&preview));
    let mut asking = vec![run.open(&request), run.open(&request), run.open(&request)];
    asking[0].read_exact(&mut [0; 1]).unwrap();
    asking.extend((0..8).map(|_| run.open(&request)));
    project.write("stop", "");
    let (code, told) = run.end();
    assert_eq!(code, Some(0), "{told}");
    assert!(told.ends_with(&format!("inspector: http://127.0.0.1:{port}/\n")));
}

#[test]
fn a_port_is_taken_as_named_or_refused_before_the_script_runs() {
    let project = Project::new();
    project.write("main.luau", "print('ran')");
    let taken = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let port = taken.local_addr().unwrap().port();
    let run = |flag: &str| project.compute(&["run", flag, "main.luau"]);

    let refused = run(&format!("--inspect={port}")).exits(1);
    assert_eq!(refused.stdout, "");
    refused.tells(&format!("cannot have port {port}: it is in use"));
    run("--inspect=65536").exits(2).tells("--inspect");

    drop(taken);
    let address = format!("inspector: http://127.0.0.1:{port}/\n");
    run(&format!("--inspect={port}")).exits(0).tells(&address);
    run("--inspect").exits(0).prints("ran");
}
