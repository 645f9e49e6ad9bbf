//! From an address to the model's answer. No part of a request ever names a file.

use std::fmt::Display;
use std::str::FromStr;
use std::time::{Duration, Instant};

use compute::Inspector;
use compute::runtime::inspect::{PeekError, Preview, PreviewQuery, ResourceQuery, SortBy};
use serde::de::IntoDeserializer;
use serde::{Deserialize, Serialize};

use super::files;
use super::http::{JSON, Response, Status};
use super::memory::Digest;

/// How long an answer waits for the frames that bring it.
const PATIENCE: Duration = Duration::from_secs(5);

const NAP: Duration = Duration::from_millis(10);

pub(super) fn answer(
    inspector: &Inspector,
    target: &str,
    is_closing: &dyn Fn() -> bool,
) -> Result<Response, Response> {
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let query = Query(
        form_urlencoded::parse(query.as_bytes())
            .into_owned()
            .collect(),
    );
    match path {
        "/api/overview" => json(&inspector.overview()),
        "/api/shader" => json(&(inspector.shader(query.required("identity")?)).map_err(not_found)?),
        "/api/sources" => {
            let sources = inspector.sources(query.required("identity")?, query.text("variant"));
            json(&sources.map_err(not_found)?)
        }
        "/api/resources" => json(&inspector.resources(&query.for_resources()?)),
        "/api/owners" => json(&inspector.owners()),
        "/api/memory" => json(&memory(inspector, is_closing)?),
        "/api/diagnose" => json(&inspector.diagnose(query.required("key")?)),
        "/api/preview" => json(&preview(inspector, &query, is_closing)?),
        _ => {
            let file = files::find(path).map(|(kind, text)| Response::ok(kind, text));
            let document = || inspector.runtime().client().inventory().document(path);
            file.or_else(|| Some(Response::ok(JSON, document()?)))
                .ok_or_else(|| not_found("the inspector has nothing at this address"))
        }
    }
}

fn preview(
    inspector: &Inspector,
    query: &Query,
    is_closing: &dyn Fn() -> bool,
) -> Result<Preview, Response> {
    let refuse = |error: PeekError| {
        let status = match error {
            PeekError::Absent(_) => Status::NOT_FOUND,
            PeekError::OutOfRange { .. } => Status::BAD_REQUEST,
            PeekError::Unreadable { .. } => Status::UNPROCESSABLE,
            _ => Status::UNAVAILABLE,
        };
        Response::error(status, error)
    };
    let pending = inspector.preview(query.required("key")?, query.for_preview()?);
    let pending = pending.map_err(refuse)?;
    wait(is_closing, || pending.take(NAP).map_err(refuse))
}

fn memory(inspector: &Inspector, is_closing: &dyn Fn() -> bool) -> Result<Digest, Response> {
    let refuse = |error: &dyn Display| Response::error(Status::UNAVAILABLE, error);
    let mut pending = (inspector.runtime().memory_report()).map_err(|error| refuse(&error))?;
    let report = wait(is_closing, || {
        std::thread::sleep(NAP);
        pending.take().map_err(|error| refuse(&error))
    });
    report.map(Digest::from)
}

/// `take` naps between its tries.
fn wait<T>(
    is_closing: &dyn Fn() -> bool,
    mut take: impl FnMut() -> Result<Option<T>, Response>,
) -> Result<T, Response> {
    let started = Instant::now();
    while started.elapsed() < PATIENCE && !is_closing() {
        if let Some(answer) = take()? {
            return Ok(answer);
        }
    }
    let message = "no frame has ended since this was asked for; the script or the GPU is busy";
    Err(Response::error(Status::UNAVAILABLE, message))
}

fn json(value: &impl Serialize) -> Result<Response, Response> {
    let text = serde_json::to_string(value).map_err(|it| Response::error(Status::FAILED, it))?;
    Ok(Response::ok(JSON, text))
}

fn not_found(message: impl Display) -> Response {
    Response::error(Status::NOT_FOUND, message)
}

fn wrong(name: &str, problem: impl Display) -> Response {
    Response::error(Status::BAD_REQUEST, format_args!("`{name}`: {problem}"))
}

struct Query(Vec<(String, String)>);

impl Query {
    /// An empty value counts as none.
    fn text(&self, name: &str) -> Option<&str> {
        let (_, value) = self.0.iter().find(|(given, _)| given == name)?;
        Some(value.as_str()).filter(|value| !value.is_empty())
    }

    fn required(&self, name: &str) -> Result<&str, Response> {
        (self.text(name)).ok_or_else(|| wrong(name, "this address needs it"))
    }

    fn fill<T: FromStr<Err: Display>>(&self, name: &str, into: &mut T) -> Result<(), Response> {
        if let Some(text) = self.text(name) {
            *into = text.parse().map_err(|error| wrong(name, error))?;
        }
        Ok(())
    }

    fn for_resources(&self) -> Result<ResourceQuery, Response> {
        let mut query = ResourceQuery::default();
        if let Some(column) = self.text("sort") {
            query.sort = SortBy::deserialize(column.into_deserializer())
                .map_err(|error: serde::de::value::Error| wrong("sort", error))?;
        }
        query.owner = self.text("owner").map(str::to_owned);
        self.fill("descending", &mut query.descending)?;
        self.fill("filter", &mut query.filter)?;
        self.fill("unowned", &mut query.unowned)?;
        self.fill("offset", &mut query.offset)?;
        self.fill("limit", &mut query.limit)?;
        Ok(query)
    }

    fn for_preview(&self) -> Result<PreviewQuery, Response> {
        let mut query = PreviewQuery::default();
        self.fill("offset", &mut query.offset)?;
        self.fill("count", &mut query.count)?;
        self.fill("slice", &mut query.slice)?;
        query.previous = match self.text("side") {
            None | Some("current") => false,
            Some("previous") => true,
            Some(_) => return Err(wrong("side", "expected `current` or `previous`")),
        };
        Ok(query)
    }
}
