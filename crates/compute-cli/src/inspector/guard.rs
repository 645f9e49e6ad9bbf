//! Keeps other sites out. A page from anywhere can make the user's browser ask a loopback port.

use super::http::{Request, Response, Status};

const OWN_NAMES: [&str; 3] = ["127.0.0.1", "localhost", "[::1]"];

pub(super) fn check(request: &Request, port: u16) -> Result<(), Response> {
    // A site whose own name has been pointed at this machine is same-origin, but sends that name.
    let mut hosts = request.headers("Host");
    let (Some(host), None) = (hosts.next().filter(|it| is_own(it, port)), hosts.next()) else {
        let message = format!("the inspector answers only as 127.0.0.1:{port} or localhost:{port}");
        return Err(Response::error(Status::FORBIDDEN, message));
    };
    let origin = format!("http://{host}");
    if !(request.headers("Origin")).all(|given| given.eq_ignore_ascii_case(&origin))
        || !(request.headers("Sec-Fetch-Site")).all(|site| matches!(site, "same-origin" | "none"))
    {
        let message = "the inspector answers no other site; enter its address in the address bar";
        return Err(Response::error(Status::FORBIDDEN, message));
    }
    if !matches!(request.method.as_str(), "GET" | "HEAD") {
        let message = "the inspector is read-only, and takes only GET and HEAD";
        return Err(Response::error(Status::WRONG_METHOD, message));
    }
    Ok(())
}

fn is_own(host: &str, port: u16) -> bool {
    let name = (host.strip_suffix(&format!(":{port}"))).or((port == 80).then_some(host));
    name.is_some_and(|name| OWN_NAMES.iter().any(|own| own.eq_ignore_ascii_case(name)))
}
