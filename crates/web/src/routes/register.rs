//! Reading the bin register.

use axum::extract::State;
use axum::routing::get;
use axum::{Json, Router};
use trueshelf_core::warehouse::{Finding, Product};
use trueshelf_core::{MarketplaceId, parse_duration};
use trueshelf_engine::Engine;
use trueshelf_store::{
    AssignmentFilter, AssignmentPage, BinFilter, BinWithOccupants, Found, HistoryEntry, MismatchReport,
    MismatchRequest, Page, ProductFilter, Sought, WarehouseStatus,
};

use super::Answer;
use crate::problem::Problem;
use crate::query::Query;

pub(crate) fn routes() -> Router<Engine> {
    Router::new()
        .route("/v1/warehouses", get(warehouses))
        .route("/v1/warehouses/check", get(check))
        .route("/v1/bins", get(bins))
        .route("/v1/products", get(products))
        .route("/v1/assignments", get(assignments))
        .route("/v1/assignments/history", get(history))
        .route("/v1/lookup", get(look_up))
        .route("/v1/mismatches", get(mismatches))
}

async fn warehouses(State(engine): State<Engine>, mut query: Query) -> Answer<Page<WarehouseStatus>> {
    let page = query.page()?;
    query.finish()?;
    Ok(Json(engine.store().warehouses(page).await?))
}

async fn check(State(engine): State<Engine>, mut query: Query) -> Answer<Page<Finding>> {
    let (warehouse, page) = (query.parsed("warehouse")?, query.page()?);
    query.finish()?;
    Ok(Json(engine.store().findings(warehouse, page).await?))
}

async fn bins(State(engine): State<Engine>, mut query: Query) -> Answer<Page<BinWithOccupants>> {
    let filter = BinFilter {
        warehouse: query.parsed("warehouse")?,
        bin: query.parsed("bin")?,
        zone: query.parsed("zone")?,
        class: query.parsed("class")?,
        open: query.parsed("open")?,
        blocked: query.parsed("blocked")?,
    };
    let page = query.page()?;
    query.finish()?;
    Ok(Json(engine.store().bins(filter, page).await?))
}

async fn products(State(engine): State<Engine>, mut query: Query) -> Answer<Page<Product>> {
    let (filter, page) =
        (ProductFilter { sku: query.parsed("sku")?, country: query.parsed("country")? }, query.page()?);
    query.finish()?;
    Ok(Json(engine.store().products(filter, page).await?))
}

async fn assignments(State(engine): State<Engine>, mut query: Query) -> Answer<AssignmentPage> {
    let filter = AssignmentFilter {
        warehouse: query.parsed("warehouse")?,
        sku: query.parsed("sku")?,
        state: query.one_of("state")?,
        reason: query.one_of("reason")?,
        order: query.one_of("order")?,
    };
    let page = query.page()?;
    query.finish()?;
    Ok(Json(engine.store().assignments(filter, page).await?))
}

async fn history(State(engine): State<Engine>, mut query: Query) -> Answer<Page<HistoryEntry>> {
    let (sku, warehouse, page) = (query.required("sku")?, query.parsed("warehouse")?, query.page()?);
    query.finish()?;
    Ok(Json(engine.store().history(sku, warehouse, page).await?))
}

async fn look_up(State(engine): State<Engine>, mut query: Query) -> Answer<Found> {
    let anything = query.parsed::<String>("q")?.map(|text| Sought::anything(&text)).unwrap_or_default();
    let sought = Sought {
        sku: query.parsed("sku")?.or(anything.sku),
        barcode: query.parsed("barcode")?.or(anything.barcode),
        bin: query.parsed("bin")?.or(anything.bin),
        warehouse: query.parsed("warehouse")?,
    };
    query.finish()?;
    if sought.sku.is_none() && sought.barcode.is_none() && sought.bin.is_none() {
        return Err(Problem::bad_request("give `sku`, `barcode` or `bin`, or `q` for any of them"));
    }
    Ok(Json(engine.store().look_up(sought).await?))
}

async fn mismatches(State(engine): State<Engine>, mut query: Query) -> Answer<MismatchReport> {
    let configured = engine.settings().mismatches.clone();
    let request = MismatchRequest {
        seller: query.parsed("seller")?,
        marketplace: query.parsed_by("marketplace", MarketplaceId::from_code_or_id)?,
        check: query.one_of("check")?,
        grace: query.parsed_by("grace", parse_duration)?.unwrap_or(configured.grace),
        ..configured
    };
    let page = query.page()?;
    query.finish()?;
    Ok(Json(engine.store().mismatches(request, page).await?))
}
