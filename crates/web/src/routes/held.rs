use axum::Json;
use axum::extract::rejection::PathRejection;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use trueshelf_engine::Engine;
use trueshelf_store::{HeldFilter, HeldMessage, Page};

use super::Answer;
use crate::problem::Problem;
use crate::query::Query;

pub(crate) async fn list(State(engine): State<Engine>, mut query: Query) -> Answer<Page<HeldMessage>> {
    let filter = HeldFilter { reason: query.one_of("reason")?, seller: query.parsed("seller")? };
    let page = query.page()?;
    query.finish()?;
    Ok(Json(engine.store().held_list(filter, page).await?))
}

pub(crate) async fn show(
    State(engine): State<Engine>,
    id: Result<Path<u64>, PathRejection>,
    query: Query,
) -> Answer<HeldMessage> {
    query.finish()?;
    let not_found = || Problem::new(StatusCode::NOT_FOUND, "no held message has this id");
    let Path(id) = id.map_err(|_| not_found())?;
    engine.store().held_get(id).await?.map(Json).ok_or_else(not_found)
}
