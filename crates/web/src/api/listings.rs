use std::time::Duration;

use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::Response;
use axum::{Extension, Json};
use futures_util::{StreamExt, stream};
use trueshelf_core::listing::{self, Freshness, ListingWithDocument, ReasonCode};
use trueshelf_core::{ListingKey, MarketplaceId, Storefront, parse_duration};
use trueshelf_engine::{Engine, ListingFormat, ListingsImported, RefreshRequest, Refreshed};
use trueshelf_store::{Error, ListingFilter, ListingPage};

use super::files::{CSV, TABLES, sheet_options};
use super::params::{MARKETPLACE, Param, SELLER, SHEET_OPTIONS, SKU};
use super::{Answer, Route, download};
use crate::auth::Actor;
use crate::body;
use crate::problem::Problem;
use crate::query::{Form, Query};

const JSON_LINES: &str = "application/x-ndjson";
const DEFAULT_WAIT: Duration = Duration::from_secs(30);
/// Delay and wait together: a request shouldn't stay open for longer.
const LONGEST_WAIT: Duration = Duration::from_secs(10 * 60);

const KEY: [Param; 3] = [SELLER.required(), MARKETPLACE.required(), SKU.required()];
const FILTER: [Param; 10] = [
    SELLER,
    MARKETPLACE,
    SKU,
    Param::text("asin", "An ASIN, exactly.", "B0EXAMPLE1"),
    Param::one_of::<listing::State>("state", "Only those in this state."),
    Param::one_of::<Freshness>("freshness", "Only those this fresh."),
    Param::text("issue_code", "Only those with this issue.", "18027"),
    Param::one_of::<ReasonCode>("reason_code", "Only those that can't be bought, for this reason."),
    Param::flag("unbuyable", "Only those that can't be bought, whatever the reason."),
    Param::text("search", "Part of a SKU, ASIN or title.", "mug"),
];

pub(super) fn routes() -> Vec<Route> {
    vec![
        Route::get("/v1/listings", list, "List listings, in key order")
            .takes(&FILTER)
            .gives_page::<ListingPage>(),
        Route::get("/v1/listings/show", show, "One listing")
            .takes(&KEY)
            .gives::<ListingWithDocument>()
            .fails(404, "Nothing is known of it"),
        Route::post("/v1/listings/refresh", refresh, "Have a listing read again")
            .takes(&KEY)
            .takes(&[
                Param::text("delay", "Not before so long, up to 24 h.", "0s"),
                Param::text("wait", "How long to wait for the read, after the delay; `true` is 30 s.", "1s"),
            ])
            .gives_with::<Refreshed>(200, "The read is saved")
            .gives_with::<Refreshed>(202, "The read is still to come")
            .fails(422, "The seller or marketplace isn't configured, or the delay is too long"),
        Route::get("/v1/listings/export", export, "Download listings")
            .takes(&FILTER)
            .takes(&[Param::one_of::<ListingFormat>("format", "`csv` by default.")])
            .gives_file(&["text/csv", JSON_LINES]),
        Route::post("/v1/listings/import", import, "Have the SKUs of a report or a list read")
            .takes_file(TABLES)
            .takes(&KEY[..2])
            .takes(&SHEET_OPTIONS)
            .gives::<ListingsImported>()
            .fails(404, "The seller or marketplace isn't configured")
            .fails(422, "The file is bad"),
    ]
}

async fn list(State(engine): State<Engine>, mut query: Query) -> Answer<ListingPage> {
    let (filter, page) = (filter(&mut query)?, query.page()?);
    query.finish()?;
    Ok(Json(engine.store().listings(filter, page).await?))
}

async fn show(State(engine): State<Engine>, mut query: Query) -> Answer<ListingWithDocument> {
    let key = key(&mut query)?;
    query.finish()?;
    known(&engine, key).await.map(Json)
}

pub(crate) async fn known(engine: &Engine, key: ListingKey) -> Result<ListingWithDocument, Problem> {
    let unknown = Problem::not_found(format!("nothing is known of {key}"));
    engine.store().listing(key).await?.ok_or(unknown)
}

/// 200 once the read is saved; 202 while it is still to come.
async fn refresh(
    State(engine): State<Engine>,
    Extension(Actor(actor)): Extension<Actor>,
    Form(mut query): Form,
) -> Result<(StatusCode, Json<Refreshed>), Problem> {
    let request = RefreshRequest {
        key: key(&mut query)?,
        delay: query.parsed_by("delay", parse_duration)?.unwrap_or_default(),
        wait: query.parsed_by("wait", parse_wait)?.flatten(),
    };
    query.finish()?;
    if request.wait.is_some_and(|wait| wait.saturating_add(request.delay) > LONGEST_WAIT) {
        return Err(Problem::bad_request("`delay` and `wait` together can be at most 10 minutes"));
    }

    tracing::info!(actor, "refresh of {}", request.key);
    let refreshed = engine.refresh(request).await?;
    Ok((if refreshed.verified { StatusCode::OK } else { StatusCode::ACCEPTED }, Json(refreshed)))
}

/// A failure after the first part breaks off the answer, so a short file is never taken for a whole one.
pub(crate) async fn export(State(engine): State<Engine>, mut query: Query) -> Result<Response, Problem> {
    let (filter, format) = (filter(&mut query)?, query.one_of("format")?.unwrap_or_default());
    query.finish()?;
    // Excel takes a file with no byte-order mark for the system's own encoding.
    let (media_type, mark) = match format {
        ListingFormat::Csv => (CSV, "\u{feff}"),
        ListingFormat::Jsonl => (JSON_LINES, ""),
    };
    let mut export = engine.export_listings(filter, format);
    let first = [mark.as_bytes(), &export.next_part().await?.unwrap_or_default()].concat();
    let rest = stream::try_unfold(export, |mut export| async move {
        Ok::<_, Error>(export.next_part().await?.map(|part| (part, export)))
    });
    Ok(download(
        &format!("listings.{format}"),
        media_type,
        Body::from_stream(stream::iter([Ok(first)]).chain(rest)),
    ))
}

async fn import(
    State(engine): State<Engine>,
    Extension(Actor(actor)): Extension<Actor>,
    mut query: Query,
    headers: HeaderMap,
    body: Body,
) -> Answer<ListingsImported> {
    let file = body::receive_file(&headers, body).await?;
    let (storefront, options) = (storefront(&mut query)?, sheet_options(&mut query)?);
    query.finish()?;
    let imported = engine.import_listings(storefront.clone(), file, options).await?;
    tracing::info!(actor, skus = imported.skus, "imported the SKUs of {storefront}");
    Ok(Json(imported))
}

pub(crate) fn filter(query: &mut Query) -> Result<ListingFilter, Problem> {
    Ok(ListingFilter {
        sellers: Vec::from_iter(query.parsed("seller")?),
        marketplaces: Vec::from_iter(query.marketplace()?),
        sku: query.parsed("sku")?,
        asins: Vec::from_iter(query.parsed("asin")?),
        states: Vec::from_iter(query.one_of("state")?),
        freshnesses: Vec::from_iter(query.one_of("freshness")?),
        issue_codes: Vec::from_iter(query.parsed("issue_code")?),
        reason_codes: Vec::from_iter(query.one_of("reason_code")?),
        unbuyable: query.flag("unbuyable")?,
        search: query.parsed("search")?,
    })
}

fn storefront(query: &mut Query) -> Result<Storefront, Problem> {
    Ok(Storefront {
        seller_id: query.required("seller")?,
        marketplace_id: query.required_by("marketplace", MarketplaceId::from_code_or_id)?,
    })
}

pub(crate) fn key(query: &mut Query) -> Result<ListingKey, Problem> {
    let Storefront { seller_id, marketplace_id } = storefront(query)?;
    Ok(ListingKey { seller_id, marketplace_id, sku: query.required("sku")? })
}

fn parse_wait(text: &str) -> Result<Option<Duration>, String> {
    match text.parse::<bool>() {
        Ok(wait) => Ok(wait.then_some(DEFAULT_WAIT)),
        Err(_) => parse_duration(text).map(Some),
    }
}
