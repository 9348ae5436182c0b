use axum::extract::rejection::PathRejection;
use axum::extract::{Path, State};
use axum::{Extension, Json};
use schemars::JsonSchema;
use serde::Serialize;
use trueshelf_core::ListingKey;
use trueshelf_core::event::{HeldMessage, HeldReason};
use trueshelf_engine::{Engine, HeldCase, Retried, RetryRequest};
use trueshelf_store::{HeldFilter, HeldSelection, Page};

use super::params::{DRY_RUN, MARKETPLACE, Param, SELLER};
use super::{Answer, Route};
use crate::auth::{Access, Actor};
use crate::problem::Problem;
use crate::query::{Form, Query};

const ID: Param = Param::number("id", "A held message's id.", (1 << 53) - 1);
const REASON: Param = Param::one_of::<HeldReason>("reason", "Those held for this reason.");
const SELECTION: [Param; 4] =
    [ID, REASON, SELLER, Param::flag("all", "Every one. Needed if nothing else is named.")];
const UNKNOWN: &str = "No held message has this id";
const SETTLED: &str = "It is resolved already, or can't be settled this way";

pub(super) fn routes() -> Vec<Route> {
    vec![
        Route::get("/v1/held", list, "List the unresolved")
            .takes(&[REASON, SELLER])
            .gives_page::<Page<HeldMessage>>(),
        Route::get("/v1/held/{id}", show, "One, with what it clashes with")
            .takes(&[ID.required()])
            .gives::<HeldCase>()
            .fails(404, UNKNOWN),
        Route::post("/v1/held/retry", retry, "Decode them again, under today's configuration")
            .takes(&SELECTION)
            .takes(&[
                MARKETPLACE.meaning("For events that name none."),
                Param::flag("force", "Apply catalogue events that are stale or in conflict."),
                DRY_RUN,
            ])
            .gives::<Retried>()
            .fails(404, UNKNOWN)
            .fails(409, SETTLED),
        Route::post("/v1/held/refresh", refresh, "Settle a conflict by reading its listing")
            .takes(&[ID.required()])
            .gives::<ToBeRead>()
            .fails(404, UNKNOWN)
            .fails(409, SETTLED),
        Route::post("/v1/held/discard", discard, "Give them up")
            .needs(Access::Administer)
            .takes(&SELECTION)
            .gives::<Discarded>()
            .fails(404, UNKNOWN)
            .fails(409, SETTLED),
    ]
}

#[derive(Serialize, JsonSchema)]
struct Discarded {
    /// How many.
    discarded: u64,
}

#[derive(Serialize, JsonSchema)]
struct ToBeRead {
    listings: Vec<ListingKey>,
}

async fn list(State(engine): State<Engine>, mut query: Query) -> Answer<Page<HeldMessage>> {
    let filter = HeldFilter {
        reasons: Vec::from_iter(query.one_of("reason")?),
        sellers: Vec::from_iter(query.parsed("seller")?),
    };
    let page = query.page()?;
    query.finish()?;
    Ok(Json(engine.store().held_list(filter, page).await?))
}

async fn show(
    State(engine): State<Engine>,
    id: Result<Path<u64>, PathRejection>,
    query: Query,
) -> Answer<HeldCase> {
    query.finish()?;
    known(&engine, id).await.map(Json)
}

pub(crate) async fn known(
    engine: &Engine,
    id: Result<Path<u64>, PathRejection>,
) -> Result<HeldCase, Problem> {
    let not_found = || Problem::not_found("no held message has this id");
    engine.held_case(id.map_err(|_| not_found())?.0).await?.ok_or_else(not_found)
}

async fn retry(
    State(engine): State<Engine>,
    Extension(Actor(actor)): Extension<Actor>,
    Form(mut query): Form,
) -> Answer<Retried> {
    let request = retry_request(&mut query)?;
    query.finish()?;
    Ok(Json(engine.retry_held(request, &actor).await?))
}

async fn discard(
    State(engine): State<Engine>,
    Extension(Actor(actor)): Extension<Actor>,
    Form(mut query): Form,
) -> Answer<Discarded> {
    let selection = selection(&mut query)?;
    query.finish()?;
    Ok(Json(Discarded { discarded: engine.discard_held(selection, &actor).await? }))
}

async fn refresh(
    State(engine): State<Engine>,
    Extension(Actor(actor)): Extension<Actor>,
    Form(mut query): Form,
) -> Answer<ToBeRead> {
    let id = query.required("id")?;
    query.finish()?;
    Ok(Json(ToBeRead { listings: engine.refresh_held(id, &actor).await? }))
}

pub(crate) fn retry_request(query: &mut Query) -> Result<RetryRequest, Problem> {
    Ok(RetryRequest {
        selection: selection(query)?,
        marketplace: query.marketplace()?,
        force: query.flag("force")?,
        dry_run: query.flag("dry_run")?,
    })
}

/// Naming nothing is not a way to name everything.
pub(crate) fn selection(query: &mut Query) -> Result<HeldSelection, Problem> {
    let (ids, reasons) =
        (Vec::from_iter(query.parsed::<u64>("id")?), Vec::from_iter(query.one_of("reason")?));
    let (seller, all) = (query.parsed("seller")?, query.flag("all")?);
    if ids.is_empty() && reasons.is_empty() && seller.is_none() && !all {
        return Err(Problem::bad_request("give `id`, `reason`, `seller` or `all`"));
    }
    Ok(HeldSelection { ids, reasons, seller, seen: None })
}
