//! The routes that take events. The statuses are chosen for EventBridge, which retries 401, 409, 429 and 5xx,
//! drops on any other 4xx, and waits five seconds.

use std::time::Duration;

use axum::body::Body;
use axum::extract::State;
use axum::http::HeaderMap;
use axum::{Extension, Json};
use tokio::time::timeout;
use trueshelf_core::event::MessageKind;
use trueshelf_engine::{Counts, Engine, IntakeError, Source};

use super::{Answer, Route};
use crate::auth::{Access, Actor};
use crate::body;
use crate::problem::Problem;

const COMMIT_WITHIN: Duration = Duration::from_secs(4);
/// A repeat takes nearly as long as the first try, so a large body that ran out of time would never get through.
/// EventBridge's events are under a mebibyte.
const MORE_FOR_EACH_MIB: Duration = Duration::from_secs(1);

pub(super) fn routes() -> Vec<Route> {
    let route = |(path, carries, summary): (_, MessageKind, _)| {
        Route::post(path, push, summary)
            .given(carries)
            .needs(Access::Push)
            .takes_file(&["application/json", "application/x-ndjson"])
            .gives_with::<Counts>(200, "Committed, held events too")
    };
    let kinds = [
        ("/v1/events", MessageKind::Listings, "Take in notifications: one, an array, or JSON Lines"),
        (
            "/v1/catalog-events",
            MessageKind::Catalog,
            "Take in catalogue events: one, an array, or JSON Lines",
        ),
    ];
    kinds.map(route).into()
}

async fn push(
    State(engine): State<Engine>,
    Extension(carries): Extension<MessageKind>,
    Extension(Actor(actor)): Extension<Actor>,
    headers: HeaderMap,
    body: Body,
) -> Answer<Counts> {
    let body = body::receive(&headers, body).await?;
    if body.trim_ascii().is_empty() {
        return Err(Problem::bad_request(
            "the body is empty: send one event, an array of them, or JSON Lines",
        ));
    }
    let source = Source { carries, origin: format!("HTTP, token {actor}"), actor };
    let allowed = COMMIT_WITHIN + MORE_FOR_EACH_MIB * (body.len() >> 20) as u32;
    match timeout(allowed, engine.ingest_body(&source, body)).await {
        Ok(Ok(counts)) => Ok(Json(counts)),
        Ok(Err(IntakeError::Store(error))) => Err(error.into()),
        Ok(Err(error @ IntakeError::Input(_))) => Err(Problem::bad_request(trueshelf_core::chain(&error))),
        Err(_) => Err(Problem::unavailable("the events couldn't all be stored in time: send them all again")),
    }
}
