//! The routes under `/_sim/`, with which a test in any language steers the simulator.

mod accounts;
mod faults;
mod listings;
mod request;
mod writes;

use std::collections::BTreeMap;

use axum::body::Bytes;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::routing::{any, get, post, put};
use axum::{Json, Router};
use serde::Deserialize;

use self::request::{Control, Input, Refusal};
use crate::{Amazon, Calls, Operation, SqsQueue};

pub(crate) fn router(amazon: Amazon, notify: Option<SqsQueue>) -> Router {
    Router::new()
        .route("/_sim/listing", get(listings::show).put(listings::put).delete(listings::delete))
        .route("/_sim/listings", get(listings::list))
        .route("/_sim/announce", post(listings::announce))
        .route("/_sim/shopper", get(listings::shopper))
        .route("/_sim/writes", get(writes::list).put(writes::set_usual_fate).post(writes::plan))
        .route("/_sim/faults", post(faults::add).delete(faults::clear))
        .route("/_sim/calls", get(count_calls))
        .route("/_sim/operations", get(count_operations))
        .route("/_sim/seller", put(accounts::put_seller))
        .route("/_sim/reports", put(accounts::set_report_plan).post(accounts::plan_next_report))
        .route("/_sim/subscriptions", get(accounts::list_subscriptions))
        .route("/_sim/hook", post(async |_: Bytes| StatusCode::NO_CONTENT))
        .route("/_sim/{*unknown}", any(unknown_route))
        .method_not_allowed_fallback(wrong_method)
        .with_state(Control { amazon, notify })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CallsInput {
    seller: Option<String>,
}

async fn count_calls(State(control): State<Control>, Input(input): Input<CallsInput>) -> Json<Calls> {
    Json(input.seller.map_or_else(|| control.amazon.calls(), |seller| control.amazon.calls_of(&seller)))
}

async fn count_operations(State(control): State<Control>) -> Json<BTreeMap<Operation, u64>> {
    Json(control.amazon.calls_by_operation())
}

async fn unknown_route() -> Refusal {
    let routes = "the routes under /_sim/ are listing, listings, announce, shopper, writes, faults, calls, \
        operations, seller, reports and subscriptions";
    Refusal(StatusCode::NOT_FOUND, routes.into())
}

async fn wrong_method(request: Request) -> Refusal {
    let why = format!("{} does not take {}", request.uri().path(), request.method());
    Refusal(StatusCode::METHOD_NOT_ALLOWED, why)
}
