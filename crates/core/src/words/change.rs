//! An entry of the feed, as a person would say it.

use serde::Deserialize;
use serde_json::Value;

use super::{or_blank, span};
use crate::MarketplaceId;
use crate::listing::{FbaStock, Issue};
use crate::problem::Problem;

/// One change in words.
#[derive(Debug, Clone, PartialEq)]
pub struct ChangeSummary {
    /// The listing or assignment that it is about, if any.
    pub subject: Option<String>,
    pub what: String,
}

impl ChangeSummary {
    /// Works from the entry's JSON, which a later release on another node may have written.
    pub fn of(kind: &str, data: &str) -> Self {
        let data: Value = serde_json::from_str(data).unwrap_or_default();
        let marketplace = data["marketplace_id"].as_str().and_then(|id| id.parse::<MarketplaceId>().ok());
        let store = marketplace.map(|id| format!("{} {}", text(&data["seller_id"]), id.label()));
        let place = store.or_else(|| data["warehouse"].as_str().map(str::to_owned));
        Self {
            subject: place.map(|place| format!("{} ({place})", text(&data["sku"]))),
            what: what(kind, &data),
        }
    }
}

impl std::fmt::Display for ChangeSummary {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.subject.iter().try_for_each(|subject| write!(f, "{subject}: "))?;
        f.write_str(&self.what)
    }
}

fn what(kind: &str, data: &Value) -> String {
    let before = &data["before"];
    let after = &data["after"];
    let field = |name: &str| text(&data[name]);
    let from_to = |show: fn(&Value) -> String| format!("from {} to {}", show(before), show(after));
    let reason = or_blank(after["reason"].as_str().map(|reason| format!(". {reason}")));
    let issue = || or_blank(Issue::deserialize(&data["issue"]).ok());
    match kind {
        "listing.discovered" => format!("First read: {}{reason}", state(after)),
        "listing.state_changed" => format!("Went {}{reason}", from_to(state)),
        "listing.price_changed" => format!("Price went {}", from_to(price)),
        "listing.quantity_changed" => format!("Stock went {}", from_to(|listing| text(&listing["quantity"]))),
        "listing.issue_opened" => format!("New issue: {}", issue()),
        "listing.issue_resolved" => format!("Resolved: {}", issue()),
        "listing.content_changed" if is_unedited(data) && before["reason"] != after["reason"] => {
            format!("Still can't be bought{reason}")
        }
        "listing.content_changed" if is_unedited(data) => {
            let stock = FbaStock::deserialize(&after["fba_stock"]).map(|stock| stock.to_string());
            format!("Stock at Amazon: {}", stock.as_deref().unwrap_or("unknown"))
        }
        "listing.content_changed" => {
            let names =
                ["attributes", "fields"].into_iter().filter_map(|list| data[list].as_array()).flatten();
            format!("Edited: {}", names.map(text).collect::<Vec<_>>().join(", "))
        }
        "problem.opened" | "problem.closed" => {
            Problem::deserialize(data).map_or_else(|_| field("detail"), problem)
        }
        "write.settled" => format!("Write {}, {}: {}", field("id"), name(&data["verdict"]), field("detail")),
        "write.undone" => format!("Write {} was undone, by no known write", field("id")),
        "assignment.changed" => {
            let was = or_blank(before.is_object().then(|| format!("; was {}", assignment(before))));
            format!("Now {}{was}; by {}", assignment(after), field("actor"))
        }
        "alert.raised" => format!("Alert: {}. {}", field("problem"), field("fix")),
        "alert.cleared" => format!("No longer true: {}", field("problem")),
        "event.held" => format!("Message {} is held as {}: {}", data["id"], field("reason"), field("detail")),
        "seller.purged" => format!("{} was erased, by {}", field("seller_id"), field("actor")),
        "feed.reset" => format!("The database was restored from a backup, by {}", field("actor")),
        "destination.test" => format!("A test from trueshelf, sent by {}", field("actor")),
        _ => data.to_string(),
    }
}

fn problem(Problem { kind, detail, opened_at, closed_at, muted, .. }: Problem) -> String {
    let muted = if muted { " (muted)" } else { "" };
    match closed_at {
        None => format!("New problem{muted}: {detail}"),
        Some(at) => format!(
            "Ended after {}{muted}: {}",
            span(at.duration_since(opened_at).unsigned_abs()),
            kind.title()
        ),
    }
}

/// No one edited the listing: the calendar or its stock at Amazon changed what it shows.
fn is_unedited(data: &Value) -> bool {
    let mut fields = data["fields"].as_array().into_iter().flatten();
    data["attributes"][0].is_null() && fields.all(|field| field == "reason" || field == "fba_stock")
}

fn state(listing: &Value) -> String {
    let hidden = listing["discoverable"] == false && listing["state"] != "not_found";
    format!("{}{}", name(&listing["state"]), if hidden { " (hidden from search)" } else { "" })
}

fn price(listing: &Value) -> String {
    let price = &listing["price"];
    format!(
        "{}{}",
        text(&price["amount"]),
        or_blank(price["currency"].as_str().map(|code| format!(" {code}")))
    )
}

fn assignment(assignment: &Value) -> String {
    let extra = assignment["extra_bins"].as_array().into_iter().flatten();
    let bins: Vec<_> = [&assignment["bin"]].into_iter().chain(extra).filter_map(Value::as_str).collect();
    match (bins.is_empty(), &assignment["reason"]) {
        (false, _) => format!("{} in {}", name(&assignment["state"]), bins.join(", ")),
        (true, Value::Null) => name(&assignment["state"]),
        (true, reason) => format!("{} ({})", name(&assignment["state"]), name(reason)),
    }
}

fn name(value: &Value) -> String {
    text(value).replace('_', " ")
}

fn text(value: &Value) -> String {
    match value {
        Value::Null => "none".to_owned(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}
