//! Control routes for listings and their notifications.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::Deserialize;
use serde_json::{Value, json};

use super::request::{Control, Input, Refusal, bad_request, marketplace_id};
use crate::{Issue, Listing, Notification};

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

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ListingInput {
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
    listing.issues.iter().try_for_each(check_issue)
}

pub(super) fn check_issue(issue: &Issue) -> Result<(), Refusal> {
    if !["ERROR", "WARNING", "INFO"].contains(&&*issue.severity) {
        return Err(bad_request("`severity` must be ERROR, WARNING or INFO"));
    }
    Ok(())
}

fn no_such_listing((seller, marketplace, sku): (&str, &str, &str)) -> Refusal {
    Refusal(StatusCode::NOT_FOUND, format!("{seller} has no SKU `{sku}` in {marketplace}"))
}

pub(super) async fn put(
    State(control): State<Control>,
    Input(input): Input<ListingInput>,
) -> Result<Json<Value>, Refusal> {
    let (seller, marketplace, sku) = input.key()?;
    let listing = input.listing.clone().unwrap_or_default();
    check(&listing)?;
    Ok(control.publish(&control.amazon.put(seller, marketplace, sku, listing), input.silent))
}

pub(super) async fn delete(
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

pub(super) async fn show(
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

pub(super) async fn shopper(
    State(control): State<Control>,
    Input(input): Input<ListingInput>,
) -> Result<Json<Value>, Refusal> {
    let (seller, marketplace, sku) = input.key()?;
    Ok(Json(json!({ "items": control.amazon.shopper_saw(seller, marketplace, sku) })))
}

pub(super) async fn list(State(control): State<Control>) -> Json<Value> {
    let keys = control.amazon.keys().into_iter();
    let items: Vec<_> = keys
        .map(|(seller, marketplace, sku)| json!({ "seller": seller, "marketplace": marketplace, "sku": sku }))
        .collect();
    Json(json!({ "items": items }))
}

pub(super) async fn announce(
    State(control): State<Control>,
    Input(input): Input<ListingInput>,
) -> Result<Json<Value>, Refusal> {
    let (seller, marketplace, sku) = input.key()?;
    Ok(control.publish(&[control.amazon.announce(seller, marketplace, sku)], input.silent))
}
