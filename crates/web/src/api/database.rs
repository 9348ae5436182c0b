use axum::body::Body;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_LENGTH;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use schemars::JsonSchema;
use serde::Serialize;
use tokio_util::io::ReaderStream;
use trueshelf_core::database::Verified;
use trueshelf_engine::Engine;
use trueshelf_store::Store;

use super::{Answer, Route, download};
use crate::auth::{Access, Actor};
use crate::problem::Problem;
use crate::query::Form;

const SQLITE: &str = "application/vnd.sqlite3";

pub(super) fn routes() -> Vec<Route> {
    vec![
        Route::post("/v1/verify", verify, "Check the database's integrity and invariants").gives::<Verdict>(),
        Route::post("/v1/backup", backup, "Download a backup of the SQLite database")
            .needs(Access::Administer)
            .gives_file(&[SQLITE])
            .fails(409, "The database is PostgreSQL"),
    ]
}

#[derive(Serialize, JsonSchema)]
struct Verdict {
    /// Whether every check passed.
    ok: bool,
    checks: Vec<Verified>,
}

async fn verify(State(engine): State<Engine>, Form(query): Form) -> Answer<Verdict> {
    query.finish()?;
    let checks = engine.store().verify().await?;
    Ok(Json(Verdict { ok: checks.iter().all(|check| check.problem.is_none()), checks }))
}

/// The copy is whole before its first byte is sent, so a slow client holds nothing of the database.
async fn backup(
    State(engine): State<Engine>,
    Extension(Actor(actor)): Extension<Actor>,
    Form(query): Form,
) -> Result<Response, Problem> {
    query.finish()?;
    let on_postgres =
        || Problem::new(StatusCode::CONFLICT, "PostgreSQL has its own tools: back up with `pg_dump`");
    let database = engine.store().file().ok_or_else(on_postgres)?;
    let copy = Store::backup_unnamed(database).await?;
    let bytes =
        copy.metadata().map_err(|error| Problem::unavailable(format!("can't read the copy: {error}")))?.len();
    tracing::info!(actor, bytes, "backup made");
    let body = Body::from_stream(ReaderStream::with_capacity(tokio::fs::File::from_std(copy), 1 << 16));
    Ok(([(CONTENT_LENGTH, bytes)], download("trueshelf-backup.db", SQLITE, body)).into_response())
}
