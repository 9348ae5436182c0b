use std::time::Duration;

use axum::Json;
use axum::extract::State;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};
use tokio::time::timeout;
use trueshelf_engine::{Engine, Status};

use super::{Answer, Route, openapi};
use crate::metrics;
use crate::problem::Problem;
use crate::query::Query;

const PING_WITHIN: Duration = Duration::from_secs(2);

pub(super) fn routes() -> Vec<Route> {
    vec![
        Route::get("/v1/status", status, "Alerts, counts, backlog, sellers, destinations and nodes")
            .gives::<Status>(),
        Route::get("/healthz", alive, "Whether the process lives").needs(None).gives::<Healthy>(),
        Route::get("/readyz", ready, "Whether an event could be stored")
            .needs(None)
            .gives::<Healthy>()
            .fails(503, "The database is not taking writes"),
        Route::get("/metrics", metrics::scrape, "Metrics, for Prometheus").gives_file(&["text/plain"]),
        Route::get("/openapi.json", openapi::show, "This document").gives::<Map<String, Value>>(),
    ]
}

#[derive(Serialize, JsonSchema)]
struct Healthy {
    /// Always `ok`.
    status: &'static str,
}

async fn status(State(engine): State<Engine>, query: Query) -> Answer<Status> {
    query.finish()?;
    Ok(Json(engine.status().await?))
}

async fn alive() -> Json<Healthy> {
    Json(Healthy { status: "ok" })
}

/// Ready means able to store an event. Trouble with Amazon is no reason to turn events away.
async fn ready(State(engine): State<Engine>) -> Answer<Healthy> {
    let last_write_committed = *engine.store().writable().borrow();
    if last_write_committed && matches!(timeout(PING_WITHIN, engine.store().ping()).await, Ok(Ok(()))) {
        return Ok(alive().await);
    }
    Err(Problem::unavailable("the database is not taking writes"))
}
