//! Problems: how reads open and close them, and what people do with them.

mod lists;
mod mutes;
mod reads;
mod report;
mod upgrade;
mod views;

use serde_json::{Value, json};
use trueshelf_core::problem::Problem;
use trueshelf_store::*;

use crate::support::*;

/// A priced item that the seller ships. `troubles` are any of `sold out`, `suppressed`, `warned`, `hidden` and `parent`.
fn item(troubles: &[&str]) -> Value {
    let has = |trouble| troubles.contains(&trouble);
    let is_buyable = !has("sold out") && !has("suppressed") && !has("parent");
    let status = [is_buyable.then_some("BUYABLE"), (!has("hidden")).then_some("DISCOVERABLE")];
    let suppression =
        json!({"actions": [{"action": "LISTING_SUPPRESSED"}], "exemption": {"status": "NOT_EXEMPT"}});
    let issues = [
        has("warned").then(|| json!({"code": "90220", "severity": "WARNING", "message": "No origin"})),
        has("suppressed")
            .then(|| json!({"code": "90220", "severity": "ERROR", "message": "No origin", "enforcements": suppression})),
    ];
    json!({
        "summaries": [{"asin": "B0LAMP", "itemName": "Lamp", "status": Vec::from_iter(status.into_iter().flatten())}],
        "attributes": {"parentage_level": [{"value": if has("parent") { "parent" } else { "child" }}]},
        "issues": Vec::from_iter(issues.into_iter().flatten()),
        "offers": [{"offerType": "B2C", "price": {"currencyCode": "USD", "amount": "12.50"}}],
        "fulfillmentAvailability": [{"fulfillmentChannelCode": "DEFAULT", "quantity": if has("sold out") { 0 } else { 5 }}],
    })
}

/// One that can't be bought, and that Amazon ships.
fn fba() -> Value {
    let mut item = item(&["sold out"]);
    item["fulfillmentAvailability"] = json!([{"fulfillmentChannelCode": "AMAZON_NA"}]);
    item
}

/// Oldest first.
async fn matching(store: &Store, filter: ProblemFilter) -> Vec<Problem> {
    store.problems(filter, first(MAX_PAGE)).await.unwrap().page.items.into_iter().rev().collect()
}

async fn all(store: &Store) -> Vec<Problem> {
    matching(store, ProblemFilter::default()).await
}

fn names(problems: &[Problem]) -> Vec<String> {
    problems.iter().map(|problem| format!("{} {}", problem.key.sku, problem.kind)).collect()
}

async fn open_now(store: &Store) -> Vec<String> {
    names(&matching(store, ProblemFilter { open: Some(true), ..ProblemFilter::default() }).await)
}

/// The feed's entries about problems.
async fn told(shelf: &Shelf) -> Vec<String> {
    let words = |entry: &Value| {
        let verb = entry["type"].as_str()?.strip_prefix("problem.")?;
        Some(format!("{verb} {} {}", entry["data"]["sku"].as_str()?, entry["data"]["kind"].as_str()?))
    };
    shelf.feed().await.iter().filter_map(words).collect()
}

/// A sweep lists the SKU, and its read finds `item`.
async fn sweep(shelf: &Shelf, name: &str, fence: Fence, item: Value) {
    make_swept_due(shelf, name).await;
    assert_eq!(shelf.read(name, fence, found(name, item)).await, Saved::Applied);
}

async fn make_swept_due(shelf: &Shelf, name: &str) {
    let swept = SweptSku { sku: key(name).sku, read_before: jiff::Timestamp::MAX, only_if_gone: false };
    shelf.make_swept_due(&key(name).storefront(), vec![swept]).await.unwrap();
}

fn by_ann(until: Option<jiff::Timestamp>) -> NewMute {
    NewMute { until, note: Some("Discontinued".to_owned()), by: "ann".to_owned() }
}
