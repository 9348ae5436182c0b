//! The entries of the change feed, and the differences between two reads that give rise to them.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use strum::{VariantArray, VariantNames};

use crate::ListingKey;
use crate::listing::{Cause, Issue, Listing, Offer, SELLER_FULFILLED, Snapshot, State};

/// The `type` of an entry in the feed.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray, strum::VariantNames,
)]
pub enum ChangeType {
    /// A listing's first read.
    #[strum(serialize = "listing.discovered")]
    Discovered,
    /// `state` or `discoverable` changed.
    #[strum(serialize = "listing.state_changed")]
    StateChanged,
    /// One issue appeared.
    #[strum(serialize = "listing.issue_opened")]
    IssueOpened,
    /// One issue went away.
    #[strum(serialize = "listing.issue_resolved")]
    IssueResolved,
    /// The consumer price changed.
    #[strum(serialize = "listing.price_changed")]
    PriceChanged,
    /// The live, seller-fulfilled stock changed.
    #[strum(serialize = "listing.quantity_changed")]
    QuantityChanged,
    /// Anything else changed.
    #[strum(serialize = "listing.content_changed")]
    ContentChanged,
    /// A SKU's state or bins in a warehouse changed.
    #[strum(serialize = "assignment.changed")]
    AssignmentChanged,
    /// A message was held for the first time.
    #[strum(serialize = "event.held")]
    EventHeld,
    /// Something needs an operator.
    #[strum(serialize = "alert.raised")]
    AlertRaised,
    /// It no longer does.
    #[strum(serialize = "alert.cleared")]
    AlertCleared,
    /// All that was stored about a seller is gone.
    #[strum(serialize = "seller.purged")]
    SellerPurged,
    /// The database was restored from a backup, and the feed has a new epoch.
    #[strum(serialize = "feed.reset")]
    FeedReset,
}

impl ChangeType {
    /// Whether Amazon has a notification for this kind of change to a known listing.
    pub fn is_announced(self) -> bool {
        matches!(self, Self::StateChanged | Self::IssueOpened | Self::IssueResolved | Self::QuantityChanged)
    }

    /// The types that a filter names: a comma-separated list, in which `listing.*` is a whole family.
    pub fn matching(filter: &str) -> Result<Vec<Self>, String> {
        let mut types = Vec::new();
        for pattern in filter.split(',').map(str::trim) {
            let matches =
                |name: &str| pattern.strip_suffix('*').map_or(name == pattern, |stem| name.starts_with(stem));
            let known = types.len();
            types.extend(<Self as VariantArray>::VARIANTS.iter().filter(|kind| matches((*kind).into())));
            if types.len() == known {
                let names = <Self as VariantNames>::VARIANTS.join(", ");
                return Err(format!("{pattern:?} is no type of change; the types are {names}"));
            }
        }
        Ok(types)
    }
}

/// The `data` of a `listing.*` entry.
#[derive(Debug, Serialize, schemars::JsonSchema)]
pub struct ListingChange<'a> {
    /// Which listing.
    #[serde(flatten)]
    pub key: &'a ListingKey,
    /// The listing's version with this change.
    pub version: u64,
    /// Why it was read.
    pub cause: Cause,
    /// What is particular to this type of change.
    #[serde(flatten)]
    pub difference: &'a Difference,
    /// The listing before the read.
    pub before: &'a Listing,
    /// The listing after it.
    pub after: &'a Listing,
}

/// One way in which a read differs from the one before.
#[derive(Debug, Clone, PartialEq, Serialize, schemars::JsonSchema)]
pub struct Difference {
    /// Which way.
    #[serde(skip)]
    pub kind: ChangeType,
    /// The issue that was opened or resolved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub issue: Option<Issue>,
    /// What a content change consists of.
    #[serde(flatten)]
    pub content: Option<Content>,
}

/// What a content change consists of.
#[derive(Debug, Clone, PartialEq, Serialize, schemars::JsonSchema)]
pub struct Content {
    /// The names of Amazon's attributes that differ.
    pub attributes: Vec<String>,
    /// The listing's fields and the document's datasets that differ in a way no other change tells.
    pub fields: Vec<&'static str>,
}

impl From<ChangeType> for Difference {
    fn from(kind: ChangeType) -> Self {
        Self { kind, issue: None, content: None }
    }
}

/// What the feed must say of a read. Any difference in the listing's facts gives at least one entry,
/// so that a copy kept from the feed stays equal to ours.
pub fn differences(before: &Snapshot, after: &Snapshot) -> Vec<Difference> {
    if before.state == State::Unknown {
        return vec![ChangeType::Discovered.into()];
    }
    let (old, new) = (&before.facts, &after.facts);
    let mut found = Vec::new();
    if before.state != after.state || old.discoverable != new.discoverable {
        found.push(ChangeType::StateChanged.into());
    }
    found.extend(issues_only_in(new.issues(), old.issues(), ChangeType::IssueOpened));
    found.extend(issues_only_in(old.issues(), new.issues(), ChangeType::IssueResolved));
    if old.price != new.price {
        found.push(ChangeType::PriceChanged.into());
    }
    if old.quantity != new.quantity {
        found.push(ChangeType::QuantityChanged.into());
    }

    let mut content = content(before, after);
    if found.is_empty() && old.reason != new.reason {
        content.fields.push("reason");
    }
    if !content.attributes.is_empty() || !content.fields.is_empty() {
        found.push(Difference { content: Some(content), ..ChangeType::ContentChanged.into() });
    }
    found
}

fn issues_only_in(these: &[Issue], those: &[Issue], kind: ChangeType) -> Vec<Difference> {
    let mut seen: BTreeSet<_> = those.iter().map(Issue::identity).collect();
    let unseen = these.iter().filter(|issue| seen.insert(issue.identity()));
    unseen.map(|issue| Difference { issue: Some(issue.clone()), ..kind.into() }).collect()
}

fn content(before: &Snapshot, after: &Snapshot) -> Content {
    let (old, new) = (&before.facts, &after.facts);
    let [old_item, new_item] =
        [before, after].map(|snapshot| snapshot.document.as_ref().unwrap_or(&Value::Null));

    let (old_attributes, new_attributes) = (&old_item["attributes"], &new_item["attributes"]);
    let names =
        [old_attributes, new_attributes].into_iter().filter_map(Value::as_object).flat_map(|map| map.keys());
    let attributes: BTreeSet<_> = names.filter(|name| old_attributes[name] != new_attributes[name]).collect();

    let fields = [
        ("asin", old.asin != new.asin),
        ("title", old.title != new.title),
        ("channel", old.channel != new.channel),
        ("issues", lasting(old.issues(), new.issues()) != lasting(new.issues(), old.issues())),
        ("summaries", product(old_item) != product(new_item)),
        ("offers", other_offers(old_item) != other_offers(new_item)),
        ("fulfillmentAvailability", other_stock(old_item) != other_stock(new_item)),
        ("relationships", unordered(&old_item["relationships"]) != unordered(&new_item["relationships"])),
    ];
    Content {
        attributes: attributes.into_iter().cloned().collect(),
        fields: fields.into_iter().filter_map(|(name, differs)| differs.then_some(name)).collect(),
    }
}

/// Those of `these` that were neither opened nor resolved, though their wording or force may differ.
fn lasting<'a>(these: &'a [Issue], those: &[Issue]) -> Vec<&'a Issue> {
    let identities: BTreeSet<_> = those.iter().map(Issue::identity).collect();
    these.iter().filter(|issue| identities.contains(&issue.identity())).collect()
}

/// The summary's own content. Its dates are left out: they move without a change, and the reverse.
fn product(item: &Value) -> [&Value; 4] {
    ["productType", "conditionType", "mainImage", "fnSku"].map(|field| &item["summaries"][0][field])
}

/// All that the offers say, less the consumer price.
fn other_offers(item: &Value) -> BTreeSet<String> {
    let rest = |offer: &Value| {
        if !Offer::deserialize(offer).is_ok_and(|offer| offer.is_for_consumers()) {
            return Some(offer.to_string());
        }
        let mut extras = offer.as_object()?.clone();
        extras.retain(|key, _| !matches!(key.as_str(), "marketplaceId" | "offerType" | "audience" | "price"));
        (!extras.is_empty()).then(|| Value::Object(extras).to_string())
    };
    item["offers"].as_array().into_iter().flatten().filter_map(rest).collect()
}

/// The stock that Amazon ships, where it gives a figure.
fn other_stock(item: &Value) -> BTreeSet<String> {
    let channels = item["fulfillmentAvailability"].as_array().into_iter().flatten();
    let others = channels.filter(|stock| stock["fulfillmentChannelCode"] != SELLER_FULFILLED);
    others.filter(|stock| !stock["quantity"].is_null()).map(Value::to_string).collect()
}

/// `value` with every array sorted.
fn unordered(value: &Value) -> Value {
    match value {
        Value::Array(items) => {
            let mut items: Vec<_> = items.iter().map(unordered).collect();
            items.sort_by_cached_key(Value::to_string);
            items.into()
        }
        Value::Object(members) => members.iter().map(|(key, value)| (key, unordered(value))).collect(),
        other => other.clone(),
    }
}
