//! What a request gets: content, or the reason why there is none.

use std::fmt::Display;

use http_body_util::Full;
use hyper::body::Bytes;
use hyper::header::HeaderValue;
use hyper::{Response, StatusCode};

pub(super) const JSON: &str = "application/json";

const CONTENT_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
    img-src 'self' data:; connect-src 'self'";

pub(super) type Answer = Result<Content, Refusal>;

#[derive(Clone)]
pub(super) struct Content {
    pub(super) mime: &'static str,
    pub(super) body: Bytes,
}

#[derive(Clone)]
pub(super) struct Refusal {
    status: StatusCode,
    message: String,
}

impl Refusal {
    pub(super) fn new(status: StatusCode, message: impl Display) -> Self {
        let message = message.to_string();
        Self { status, message }
    }
}

pub(super) fn into_response(answer: Answer) -> Response<Full<Bytes>> {
    let (status, mime, body) = match answer {
        Ok(Content { mime, body }) => (StatusCode::OK, mime, body),
        Err(Refusal { status, message }) => {
            let body = serde_json::json!({ "error": message });
            (status, JSON, body.to_string().into())
        }
    };
    let mut response = Response::new(Full::new(body));
    *response.status_mut() = status;
    for (name, value) in [
        ("content-type", mime),
        ("content-security-policy", CONTENT_POLICY),
        ("x-content-type-options", "nosniff"),
        ("x-frame-options", "DENY"),
        ("cross-origin-resource-policy", "same-origin"),
        ("referrer-policy", "no-referrer"),
        ("cache-control", "no-store"),
        ("allow", "GET, HEAD"),
    ] {
        let headers = response.headers_mut();
        headers.insert(name, HeaderValue::from_static(value));
    }
    response
}
