//! From an address to the model's answer. No part of a request ever names a file.

use std::collections::HashMap;
use std::fmt::Display;
use std::str::FromStr;
use std::time::{Duration, Instant};

use compute::Inspector;
use compute::runtime::inspect::{PeekError, PreviewQuery, ResourceQuery, SortBy};
use hyper::{StatusCode, Uri};
use serde::de::IntoDeserializer;
use serde::{Deserialize, Serialize};

use super::answer::{Answer, Content, JSON, Refusal};
use super::files;
use super::memory::Digest;
use super::throttle::{LONGEST_REST, Throttle};

/// How long a request waits for its turn, and again for the frames that bring its answer.
const TIMEOUT: Duration = Duration::from_secs(5);

const POLL_PERIOD: Duration = Duration::from_millis(10);

/// A request, and the model that a route answers it from.
struct Call<'a> {
    inspector: &'a Inspector,
    path: &'a str,
    query: Query,
    is_closing: &'a dyn Fn() -> bool,
}

struct Route {
    make: fn(&Call<'_>) -> Answer,
    throttle: Throttle<Answer>,
}

/// The routes, by path.
pub(super) struct Routes(HashMap<&'static str, Route>);

impl Routes {
    pub(super) fn new() -> Self {
        let route = |make| Route {
            make,
            throttle: Throttle::new(Duration::ZERO),
        };
        // The run's own frame counts the resources for this report, however soon the answer comes.
        let report = Route {
            make: memory,
            throttle: Throttle::new(LONGEST_REST),
        };
        Self(HashMap::from([
            (
                "/api/overview",
                route(|call| json(&call.inspector.overview())),
            ),
            ("/api/shader", route(shader)),
            ("/api/sources", route(sources)),
            ("/api/resources", route(resources)),
            ("/api/owners", route(|call| json(&call.inspector.owners()))),
            ("/api/memory", report),
            ("/api/diagnose", route(diagnose)),
            ("/api/preview", route(preview)),
            ("/zero/runtime/compute", route(document)),
            ("/zero/runtime/compute/resources", route(document)),
            ("/zero/runtime/compute/totals", route(document)),
        ]))
    }

    pub(super) fn answer(
        &self,
        inspector: &Inspector,
        uri: &Uri,
        is_closing: &dyn Fn() -> bool,
    ) -> Answer {
        let (path, question) = (uri.path(), uri.query().unwrap_or_default());
        let Some(route) = self.0.get(path) else {
            return files::find(path).ok_or_else(nothing_here);
        };
        let pairs = form_urlencoded::parse(question.as_bytes()).into_owned();
        let call = Call {
            inspector,
            path,
            query: Query(pairs.collect()),
            is_closing,
        };
        let asked = Instant::now();
        let gives_up = || is_closing() || asked.elapsed() > TIMEOUT;
        let make = || (route.make)(&call);
        let answer = route.throttle.answer(question, asked, gives_up, make);
        let message = "earlier requests for this address are still being answered";
        answer.unwrap_or_else(|| Err(unavailable(message)))
    }
}

fn shader(call: &Call<'_>) -> Answer {
    let shader = call.inspector.shader(call.query.required("identity")?);
    json(&shader.map_err(not_found)?)
}

fn sources(call: &Call<'_>) -> Answer {
    let (identity, variant) = (call.query.required("identity")?, call.query.text("variant"));
    let sources = call.inspector.sources(identity, variant);
    json(&sources.map_err(not_found)?)
}

fn resources(call: &Call<'_>) -> Answer {
    json(&call.inspector.resources(&call.query.for_resources()?))
}

fn diagnose(call: &Call<'_>) -> Answer {
    json(&call.inspector.diagnose(call.query.required("key")?))
}

fn document(call: &Call<'_>) -> Answer {
    let inventory = call.inspector.runtime().client().inventory();
    let text = inventory.document(call.path).ok_or_else(nothing_here)?;
    Ok(Content {
        mime: JSON,
        body: text.into(),
    })
}

fn preview(call: &Call<'_>) -> Answer {
    let refuse = |error: PeekError| {
        let status = match error {
            PeekError::Absent(_) => StatusCode::NOT_FOUND,
            PeekError::OutOfRange { .. } => StatusCode::BAD_REQUEST,
            PeekError::Unreadable { .. } => StatusCode::UNPROCESSABLE_ENTITY,
            _ => StatusCode::SERVICE_UNAVAILABLE,
        };
        Refusal::new(status, error)
    };
    let (key, query) = (call.query.required("key")?, call.query.for_preview()?);
    let pending = call.inspector.preview(key, query).map_err(refuse)?;
    let take = || pending.take(POLL_PERIOD).map_err(refuse);
    json(&wait(call.is_closing, take)?)
}

fn memory(call: &Call<'_>) -> Answer {
    let pending = call.inspector.runtime().memory_report();
    let mut pending = pending.map_err(unavailable)?;
    let report = wait(call.is_closing, || {
        std::thread::sleep(POLL_PERIOD);
        pending.take().map_err(unavailable)
    });
    json(&Digest::from(report?))
}

/// Calls `take`, which sleeps, until it gives a value or the time is up.
fn wait<T>(
    is_closing: &dyn Fn() -> bool,
    mut take: impl FnMut() -> Result<Option<T>, Refusal>,
) -> Result<T, Refusal> {
    let started = Instant::now();
    while started.elapsed() < TIMEOUT && !is_closing() {
        if let Some(answer) = take()? {
            return Ok(answer);
        }
    }
    let message = "no frame has ended since this was asked for; the script or the GPU is busy";
    Err(unavailable(message))
}

fn json(value: &impl Serialize) -> Answer {
    let text = serde_json::to_string(value)
        .map_err(|it| Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, it))?;
    Ok(Content {
        mime: JSON,
        body: text.into(),
    })
}

pub(super) fn unavailable(message: impl Display) -> Refusal {
    Refusal::new(StatusCode::SERVICE_UNAVAILABLE, message)
}

fn not_found(message: impl Display) -> Refusal {
    Refusal::new(StatusCode::NOT_FOUND, message)
}

fn nothing_here() -> Refusal {
    not_found("the inspector has nothing at this address")
}

fn wrong(name: &str, problem: impl Display) -> Refusal {
    Refusal::new(StatusCode::BAD_REQUEST, format_args!("`{name}`: {problem}"))
}

struct Query(Vec<(String, String)>);

impl Query {
    /// The value of the parameter `name`. An empty one counts as none.
    fn text(&self, name: &str) -> Option<&str> {
        let (_, value) = self.0.iter().find(|(given, _)| given == name)?;
        Some(value.as_str()).filter(|value| !value.is_empty())
    }

    fn required(&self, name: &str) -> Result<&str, Refusal> {
        self.text(name)
            .ok_or_else(|| wrong(name, "this address needs it"))
    }

    fn fill<T: FromStr<Err: Display>>(&self, name: &str, into: &mut T) -> Result<(), Refusal> {
        if let Some(text) = self.text(name) {
            *into = text.parse().map_err(|error| wrong(name, error))?;
        }
        Ok(())
    }

    fn for_resources(&self) -> Result<ResourceQuery, Refusal> {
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

    fn for_preview(&self) -> Result<PreviewQuery, Refusal> {
        let mut query = PreviewQuery::default();
        self.fill("offset", &mut query.offset)?;
        self.fill("count", &mut query.count)?;
        self.fill("mip", &mut query.mip)?;
        self.fill("slice", &mut query.slice)?;
        self.fill("x", &mut query.x)?;
        self.fill("y", &mut query.y)?;
        self.fill("width", &mut query.width)?;
        self.fill("height", &mut query.height)?;
        query.previous = match self.text("side") {
            None | Some("current") => false,
            Some("previous") => true,
            Some(_) => return Err(wrong("side", "expected `current` or `previous`")),
        };
        Ok(query)
    }
}
