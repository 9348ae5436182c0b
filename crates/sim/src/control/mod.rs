//! The routes under `/_sim/`, with which a test in any language steers the simulator.

mod accounts;
mod faults;

use std::collections::BTreeMap;

use axum::body::Bytes;
use axum::extract::{FromRequest, Request, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get, post, put};
use axum::{Json, Router};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::marketplace::Marketplace;
use crate::{Amazon, Calls, Listing, Notification, Operation, SqsQueue};

pub(crate) fn router(amazon: Amazon, notify: Option<SqsQueue>) -> Router {
    Router::new()
        .route("/_sim/listing", get(show_listing).put(put_listing).delete(delete_listing))
        .route("/_sim/listings", get(list_listings))
        .route("/_sim/announce", post(announce))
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

#[derive(Clone)]
struct Control {
    amazon: Amazon,
    notify: Option<SqsQueue>,
}

impl Control {
    fn publish(&self, notifications: &[Notification], silent: bool) -> Json<Value> {
        let envelopes: Vec<_> = notifications.iter().map(Notification::envelope).collect();
        let queue = self.notify.as_ref().filter(|_| !silent);
        if let Some(queue) = queue {
            envelopes.iter().for_each(|envelope| queue.send(envelope.to_string()));
        }
        Json(json!({ "notifications": envelopes, "sent": queue.is_some() }))
    }
}

struct Refusal(StatusCode, String);

fn bad_request(why: impl Into<String>) -> Refusal {
    Refusal(StatusCode::BAD_REQUEST, why.into())
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.0, Json(json!({ "error": self.1 }))).into_response()
    }
}

/// The query and the JSON body as one object. The content type is not checked, so plain `curl -d` works.
struct Input<T>(T);

impl<S: Send + Sync, T: DeserializeOwned> FromRequest<S> for Input<T> {
    type Rejection = Refusal;

    async fn from_request(request: Request, state: &S) -> Result<Self, Refusal> {
        let mut fields = Map::new();
        for (name, text) in form_urlencoded::parse(request.uri().query().unwrap_or_default().as_bytes()) {
            let value = match (&*name, text.parse()) {
                ("silent", Ok(flag)) => Value::Bool(flag),
                _ => Value::from(text),
            };
            fields.insert(name.into_owned(), value);
        }
        let body = Bytes::from_request(request, state)
            .await
            .map_err(|rejection| Refusal(rejection.status(), rejection.body_text()))?;
        if !body.is_empty() {
            let object: Map<String, Value> = serde_json::from_slice(&body)
                .map_err(|error| bad_request(format!("the body must be a JSON object: {error}")))?;
            fields.extend(object);
        }
        serde_json::from_value(fields.into()).map(Self).map_err(|error| bad_request(error.to_string()))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ListingInput {
    seller: String,
    marketplace: String,
    sku: String,
    listing: Option<Listing>,
    #[serde(default)]
    silent: bool,
}

impl ListingInput {
    /// The seller, marketplace id and SKU.
    fn key(&self) -> Result<(&str, &str, &str), Refusal> {
        for (name, value) in
            [("seller", &self.seller), ("marketplace", &self.marketplace), ("sku", &self.sku)]
        {
            if value.is_empty() {
                return Err(bad_request(format!("`{name}` is empty")));
            }
        }
        Ok((&self.seller, marketplace_id(&self.marketplace)?, &self.sku))
    }
}

fn marketplace_id(code_or_id: &str) -> Result<&str, Refusal> {
    match Marketplace::with_code(code_or_id) {
        Some(store) => Ok(store.id),
        None if code_or_id.len() > 2 => Ok(code_or_id),
        None => Err(bad_request(format!("no marketplace has the code `{code_or_id}`"))),
    }
}

/// Far beyond a real document, and small enough that a slip can't exhaust memory.
const MOST_CONTENT_BYTES: usize = 10_000_000;

/// Refuses what would make answers break Amazon's own model.
fn check(listing: &Listing) -> Result<(), Refusal> {
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    for (name, price) in [
        ("price", listing.price.as_ref()),
        ("business_price", listing.business_price.as_ref()),
        ("haul_price", listing.haul_price.as_ref()),
        ("minimum_price", listing.minimum_price.as_ref()),
        ("maximum_price", listing.maximum_price.as_ref()),
        ("sale.price", listing.sale.as_ref().map(|sale| &sale.price)),
    ] {
        if price.is_some_and(|price| !price.splitn(2, '.').all(is_digits)) {
            return Err(bad_request(format!("`{name}` must be a decimal such as \"12.50\"")));
        }
    }
    if listing.content_bytes > MOST_CONTENT_BYTES {
        return Err(bad_request(format!("`content_bytes` can be at most {MOST_CONTENT_BYTES}")));
    }
    let by_location = listing.locations.iter().flat_map(|it| [Some(it.quantity), it.submitted_quantity]);
    if by_location.chain([listing.quantity, listing.submitted_quantity]).flatten().any(i64::is_negative) {
        return Err(bad_request("a quantity can't be negative"));
    }
    if listing.issues.iter().any(|issue| !["ERROR", "WARNING", "INFO"].contains(&&*issue.severity)) {
        return Err(bad_request("`severity` must be ERROR, WARNING or INFO"));
    }
    Ok(())
}

fn no_such_listing((seller, marketplace, sku): (&str, &str, &str)) -> Refusal {
    Refusal(StatusCode::NOT_FOUND, format!("{seller} has no SKU `{sku}` in {marketplace}"))
}

async fn put_listing(
    State(control): State<Control>,
    Input(input): Input<ListingInput>,
) -> Result<Json<Value>, Refusal> {
    let (seller, marketplace, sku) = input.key()?;
    let listing = input.listing.clone().unwrap_or_default();
    check(&listing)?;
    Ok(control.publish(&control.amazon.put(seller, marketplace, sku, listing), input.silent))
}

async fn delete_listing(
    State(control): State<Control>,
    Input(input): Input<ListingInput>,
) -> Result<Json<Value>, Refusal> {
    let key @ (seller, marketplace, sku) = input.key()?;
    let notifications = control.amazon.delete(seller, marketplace, sku);
    if notifications.is_empty() {
        return Err(no_such_listing(key));
    }
    Ok(control.publish(&notifications, input.silent))
}

async fn show_listing(
    State(Control { amazon, .. }): State<Control>,
    Input(input): Input<ListingInput>,
) -> Result<Json<Value>, Refusal> {
    let key @ (seller, marketplace, sku) = input.key()?;
    let listing = amazon.listing(seller, marketplace, sku).ok_or_else(|| no_such_listing(key))?;
    Ok(Json(json!({
        "listing": listing,
        "item": amazon.item(seller, marketplace, sku),
        "expected": amazon.expected(seller, marketplace, sku),
    })))
}

async fn list_listings(State(control): State<Control>) -> Json<Value> {
    let keys = control.amazon.keys().into_iter();
    let items: Vec<_> = keys
        .map(|(seller, marketplace, sku)| json!({ "seller": seller, "marketplace": marketplace, "sku": sku }))
        .collect();
    Json(json!({ "items": items }))
}

async fn announce(
    State(control): State<Control>,
    Input(input): Input<ListingInput>,
) -> Result<Json<Value>, Refusal> {
    let (seller, marketplace, sku) = input.key()?;
    Ok(control.publish(&[control.amazon.announce(seller, marketplace, sku)], input.silent))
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
    let routes = "the routes under /_sim/ are listing, listings, announce, faults, calls, operations, \
        seller, reports and subscriptions";
    Refusal(StatusCode::NOT_FOUND, routes.into())
}

async fn wrong_method(request: Request) -> Refusal {
    let why = format!("{} does not take {}", request.uri().path(), request.method());
    Refusal(StatusCode::METHOD_NOT_ALLOWED, why)
}
