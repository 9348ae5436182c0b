//! Entries of the feed, a line each.

use serde_json::Value;
use trueshelf_core::MarketplaceId;
use trueshelf_store::Change;

use super::{history, plain, shortened};

pub(crate) fn line(change: &Change) -> String {
    let data: Value = serde_json::from_str(change.data.get()).unwrap_or_default();
    let marketplace = data["marketplace_id"].as_str().and_then(|id| id.parse::<MarketplaceId>().ok());
    let subject =
        marketplace.map(|id| format!("{} {} {}: ", text(&data["seller_id"]), id.label(), data["sku"]));
    let (at, what) = (change.at.strftime("%Y-%m-%d %H:%M:%S"), shortened(&what(&change.kind, &data), 120));
    plain(&format!("{at}  {:<24}  {}{what}", change.kind, subject.unwrap_or_default()))
}

fn what(kind: &str, data: &Value) -> String {
    let (before, after) = (&data["before"], &data["after"]);
    let from_to = |show: fn(&Value) -> String| format!("{} -> {}", show(before), show(after));
    let reason = after["reason"].as_str().map(|reason| format!(". {reason}")).unwrap_or_default();
    match kind {
        "listing.discovered" => format!("{}{reason}", state(after)),
        "listing.state_changed" => format!("{}{reason}", from_to(state)),
        "listing.price_changed" => from_to(|listing| text(&listing["price"]["amount"])),
        "listing.quantity_changed" => from_to(|listing| text(&listing["quantity"])),
        "listing.issue_opened" | "listing.issue_resolved" => {
            format!("{} {}", text(&data["issue"]["code"]), text(&data["issue"]["message"]))
        }
        "listing.content_changed" => {
            let names =
                ["attributes", "fields"].into_iter().filter_map(|list| data[list].as_array()).flatten();
            names.map(text).collect::<Vec<_>>().join(", ")
        }
        "assignment.changed" => {
            format!(
                "{} {}: {}, by {}",
                text(&data["warehouse"]),
                data["sku"],
                history::step(before, after),
                text(&data["actor"])
            )
        }
        "alert.raised" | "alert.cleared" => format!("{}: {}", text(&data["kind"]), text(&data["problem"])),
        "seller.purged" => format!("{}, by {}", text(&data["seller_id"]), text(&data["actor"])),
        "feed.reset" => format!("restored from a backup, by {}", text(&data["actor"])),
        "event.held" => {
            format!("message {}, {}: {}", data["id"], text(&data["reason"]), text(&data["detail"]))
        }
        _ => data.to_string(),
    }
}

fn state(listing: &Value) -> String {
    let hidden = listing["discoverable"] == false && listing["state"] != "not_found";
    format!("{}{}", text(&listing["state"]), if hidden { " (hidden)" } else { "" })
}

fn text(value: &Value) -> String {
    match value {
        Value::Null => "none".to_owned(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}
