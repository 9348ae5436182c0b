use std::time::Duration;

use axum::Json;
use axum::extract::State;
use serde_json::{Value, json};
use tokio::time::timeout;
use trueshelf_engine::Engine;

use super::Answer;
use crate::problem::Problem;

const PING_WITHIN: Duration = Duration::from_secs(2);

pub(crate) async fn alive() -> Json<Value> {
    Json(json!({"status": "ok"}))
}

/// Ready means able to store an event. Trouble with Amazon is no reason to turn events away.
pub(crate) async fn ready(State(engine): State<Engine>) -> Answer<Value> {
    let last_write_committed = *engine.store().writable().borrow();
    if last_write_committed && matches!(timeout(PING_WITHIN, engine.store().ping()).await, Ok(Ok(()))) {
        return Ok(alive().await);
    }
    Err(Problem::unavailable("the database is not taking writes"))
}
