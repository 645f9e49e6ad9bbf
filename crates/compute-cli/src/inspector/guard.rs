//! Keeps other sites out. A page from anywhere can make the user's browser ask a loopback port.

use hyper::{Method, Request, StatusCode};

use super::answer::Refusal;

const OWN_NAMES: [&str; 3] = ["127.0.0.1", "localhost", "[::1]"];

/// Refuses a request from another site, or one that would change something.
pub(super) fn check<B>(request: &Request<B>, port: u16) -> Result<(), Refusal> {
    let values = |name| {
        let all = request.headers().get_all(name).iter();
        all.map(|value| value.to_str().unwrap_or_default())
    };
    // A site whose own name has been pointed at this machine is same-origin, but sends that name.
    let mut hosts = values("host");
    let (Some(host), None) = (hosts.next().filter(|it| is_own(it, port)), hosts.next()) else {
        let message = format!("the inspector answers only as 127.0.0.1:{port} or localhost:{port}");
        return Err(Refusal::new(StatusCode::FORBIDDEN, message));
    };
    let origin = format!("http://{host}");
    if !values("origin").all(|given| given.eq_ignore_ascii_case(&origin))
        || !values("sec-fetch-site").all(|site| matches!(site, "same-origin" | "none"))
    {
        let message = "the inspector answers no other site; enter its address in the address bar";
        return Err(Refusal::new(StatusCode::FORBIDDEN, message));
    }
    if !matches!(*request.method(), Method::GET | Method::HEAD) {
        let message = "the inspector is read-only, and takes only GET and HEAD";
        return Err(Refusal::new(StatusCode::METHOD_NOT_ALLOWED, message));
    }
    Ok(())
}

fn is_own(host: &str, port: u16) -> bool {
    let name = host.strip_suffix(&format!(":{port}"));
    let name = name.or((port == 80).then_some(host));
    name.is_some_and(|name| OWN_NAMES.iter().any(|own| own.eq_ignore_ascii_case(name)))
}
