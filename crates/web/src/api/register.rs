//! Reading the bin register.

use axum::Json;
use axum::extract::State;
use trueshelf_core::parse_duration;
use trueshelf_core::warehouse::{
    self, BinWithOccupants, Check, Finding, HistoryEntry, LookupRequest, LookupResult, MismatchReport,
    MismatchRequest, Product, WaitReason, WarehouseStatus,
};
use trueshelf_engine::Engine;
use trueshelf_store::{AssignmentFilter, AssignmentPage, BinFilter, Order, Page, ProductFilter};

use super::params::{BIN, COUNTRY, MARKETPLACE, Param, SELLER, SKU, WAREHOUSE};
use super::{Answer, Route};
use crate::problem::Problem;
use crate::query::Query;

pub(super) const STATE: Param = Param::one_of::<warehouse::State>("state", "Only assignments in this state.");

pub(super) fn routes() -> Vec<Route> {
    vec![
        Route::get("/v1/warehouses", warehouses, "List warehouses, with their counts")
            .gives_page::<Page<WarehouseStatus>>(),
        Route::get("/v1/warehouses/check", check, "List what is odd in a warehouse")
            .takes(&[WAREHOUSE])
            .gives_page::<Page<Finding>>()
            .fails(404, "There is no such warehouse"),
        Route::get("/v1/bins", bins, "List bins in walk order, with their SKUs")
            .takes(&[
                WAREHOUSE,
                BIN,
                Param::text("zone", "Only in this zone.", "Aisle A"),
                Param::text("class", "Only of this storage class.", "standard"),
                Param::flag("open", "Only those that could be handed out, or couldn't."),
                Param::flag("blocked", "Only those that are blocked, or aren't."),
            ])
            .gives_page::<Page<BinWithOccupants>>(),
        Route::get("/v1/products", products, "List the catalogue")
            .takes(&[SKU, COUNTRY])
            .gives_page::<Page<Product>>(),
        Route::get("/v1/assignments", assignments, "List which SKU lives in which bin")
            .takes(&[
                WAREHOUSE,
                SKU,
                STATE,
                Param::one_of::<WaitReason>("reason", "Only those that wait for this reason."),
                Param::one_of::<Order>("order", "By default `walk` for what waits or drains, else `sku`."),
            ])
            .gives_page::<AssignmentPage>(),
        Route::get("/v1/assignments/history", history, "What happened to a SKU, oldest first")
            .takes(&[SKU.required(), WAREHOUSE])
            .gives_page::<Page<HistoryEntry>>(),
        Route::get("/v1/lookup", look_up, "Find a SKU, a barcode or a bin")
            .takes(&[
                Param::text("q", "Any of the three.", "MUG-RED"),
                SKU,
                Param::text("barcode", "A barcode, as a scanner reads it.", "4006381333931"),
                BIN,
                WAREHOUSE,
            ])
            .gives::<LookupResult>(),
        Route::get("/v1/mismatches", mismatches, "Compare listings with bins")
            .takes(&[
                SELLER,
                MARKETPLACE,
                Param::one_of::<Check>("check", "Only of this kind."),
                Param::text("grace", "Leave out what changed less than so long ago.", "15m"),
            ])
            .gives_page::<MismatchReport>(),
    ]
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
        warehouses: Vec::from_iter(query.parsed("warehouse")?),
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
        warehouses: Vec::from_iter(query.parsed("warehouse")?),
        sku: query.parsed("sku")?,
        states: Vec::from_iter(query.one_of("state")?),
        reasons: Vec::from_iter(query.one_of("reason")?),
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

async fn look_up(State(engine): State<Engine>, mut query: Query) -> Answer<LookupResult> {
    let sought = sought(&mut query)?;
    query.finish()?;
    let sought = sought
        .ok_or_else(|| Problem::bad_request("give `sku`, `barcode` or `bin`, or `q` for any of them"))?;
    Ok(Json(engine.store().look_up(sought).await?))
}

pub(crate) fn sought(query: &mut Query) -> Result<Option<LookupRequest>, Problem> {
    let anything =
        query.parsed::<String>("q")?.map(|text| LookupRequest::anything(&text)).unwrap_or_default();
    let sought = LookupRequest {
        sku: query.parsed("sku")?.or(anything.sku),
        barcode: query.parsed("barcode")?.or(anything.barcode),
        bin: query.parsed("bin")?.or(anything.bin),
        warehouse: query.parsed("warehouse")?,
    };
    Ok(Some(sought).filter(|it| it.sku.is_some() || it.barcode.is_some() || it.bin.is_some()))
}

async fn mismatches(State(engine): State<Engine>, mut query: Query) -> Answer<MismatchReport> {
    let (request, page) = (mismatch_request(&engine, &mut query)?, query.page()?);
    query.finish()?;
    Ok(Json(engine.store().mismatches(request, page).await?))
}

pub(crate) fn mismatch_request(engine: &Engine, query: &mut Query) -> Result<MismatchRequest, Problem> {
    let configured = engine.settings().mismatches.clone();
    Ok(MismatchRequest {
        seller: query.parsed("seller")?,
        marketplace: query.marketplace()?,
        check: query.one_of("check")?,
        grace: query.parsed_by("grace", parse_duration)?.unwrap_or(configured.grace),
        ..configured
    })
}
