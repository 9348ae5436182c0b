use axum::extract::rejection::PathRejection;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::{Extension, Json};
use serde_json::{Value, json};
use trueshelf_core::MarketplaceId;
use trueshelf_engine::{Engine, HeldCase, Retried, RetryRequest};
use trueshelf_store::{HeldFilter, HeldMessage, HeldSelection, Page};

use super::Answer;
use crate::auth::Actor;
use crate::problem::Problem;
use crate::query::{Form, Query};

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
) -> Answer<HeldCase> {
    query.finish()?;
    let not_found = || Problem::new(StatusCode::NOT_FOUND, "no held message has this id");
    let Path(id) = id.map_err(|_| not_found())?;
    engine.held_case(id).await?.map(Json).ok_or_else(not_found)
}

pub(crate) async fn retry(
    State(engine): State<Engine>,
    Extension(Actor(actor)): Extension<Actor>,
    Form(mut query): Form,
) -> Answer<Retried> {
    let request = RetryRequest {
        selection: selection(&mut query)?,
        marketplace: query.parsed_by("marketplace", MarketplaceId::from_code_or_id)?,
        force: query.flag("force")?,
        dry_run: query.flag("dry_run")?,
    };
    query.finish()?;
    Ok(Json(engine.retry_held(request, &actor).await?))
}

pub(crate) async fn discard(
    State(engine): State<Engine>,
    Extension(Actor(actor)): Extension<Actor>,
    Form(mut query): Form,
) -> Answer<Value> {
    let selection = selection(&mut query)?;
    query.finish()?;
    Ok(Json(json!({"discarded": engine.discard_held(selection, &actor).await?})))
}

pub(crate) async fn refresh(
    State(engine): State<Engine>,
    Extension(Actor(actor)): Extension<Actor>,
    Form(mut query): Form,
) -> Answer<Value> {
    let id = query.required("id")?;
    query.finish()?;
    Ok(Json(json!({"listings": engine.refresh_held(id, &actor).await?})))
}

/// Naming nothing is not a way to name everything.
fn selection(query: &mut Query) -> Result<HeldSelection, Problem> {
    let (ids, reasons) =
        (Vec::from_iter(query.parsed::<u64>("id")?), Vec::from_iter(query.one_of("reason")?));
    let (seller, all) = (query.parsed("seller")?, query.flag("all")?);
    if ids.is_empty() && reasons.is_empty() && seller.is_none() && !all {
        return Err(Problem::bad_request("give `id`, `reason`, `seller` or `all`"));
    }
    Ok(HeldSelection { ids, reasons, seller })
}
