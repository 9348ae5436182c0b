//! Ways in which Amazon might mishandle a search, or a read of several stores, and still answer soundly to a
//! get for one store. None is known to happen, and no recorded answer rules one out.

use serde::Deserialize;
use serde_json::{Value, json};

/// What [`Effect::Mishandle`](super::Effect::Mishandle) gets wrong.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Flaw {
    /// A search shows each listing as it was before its last change.
    SearchIsStale,
    /// A search shows no issues, though it still filters by them.
    SearchLacksIssues,
    SearchLacksOffers,
    /// A search shows only the first value of each attribute in each store.
    SearchCutsAttributes,
    /// A call for several stores gets 400.
    StoresRefused,
    /// It is answered for the first store alone, as in 2022.
    FirstStoreOnly,
    /// Every store is given the first one's offers.
    FirstStoresOffers,
    /// Every store is given the first one's status.
    FirstStoresStatus,
    /// Every store is given the first one's attributes.
    FirstStoresAttributes,
    /// The other stores' issues are left out.
    FirstStoresIssuesOnly,
    /// Each issue names every store that has the SKU.
    IssuesEverywhere,
}

impl Flaw {
    pub const OF_SEARCH: [Self; 4] =
        [Self::SearchIsStale, Self::SearchLacksIssues, Self::SearchLacksOffers, Self::SearchCutsAttributes];
    pub const OF_SEVERAL_STORES: [Self; 7] = [
        Self::StoresRefused,
        Self::FirstStoreOnly,
        Self::FirstStoresOffers,
        Self::FirstStoresStatus,
        Self::FirstStoresAttributes,
        Self::FirstStoresIssuesOnly,
        Self::IssuesEverywhere,
    ];

    /// Spoils one SKU's items, each with its store, before they are merged.
    pub(super) fn spoil(self, items: &mut [(&str, Value)]) {
        let Some((first_store, first)) = items.first().cloned() else { return };
        let issues: Vec<_> =
            items.iter().flat_map(|(_, it)| it["issues"].as_array()).flatten().cloned().collect();
        for (store, item) in items.iter_mut() {
            let as_own = |value: &Value| value.to_string().replace(first_store, store).parse().ok();
            let from_first = |part: &'static str| (part, first.pointer(part).and_then(as_own));
            let (part, replacement) = match self {
                Self::SearchLacksIssues => ("/issues", Some(json!([]))),
                Self::SearchLacksOffers => ("/offers", Some(json!([]))),
                Self::SearchCutsAttributes => ("/attributes", Some(first_values(&item["attributes"]))),
                Self::FirstStoresOffers => from_first("/offers"),
                Self::FirstStoresStatus => from_first("/summaries/0/status"),
                Self::FirstStoresAttributes => from_first("/attributes"),
                Self::FirstStoresIssuesOnly => ("/issues", (*store != first_store).then(|| json!([]))),
                Self::IssuesEverywhere => {
                    ("/issues", Some(issues.iter().map(|it| in_store(it, store)).collect()))
                }
                Self::SearchIsStale | Self::StoresRefused | Self::FirstStoreOnly => return,
            };
            if let Some((part, replacement)) = item.pointer_mut(part).zip(replacement) {
                *part = replacement;
            }
        }
    }
}

fn first_values(attributes: &Value) -> Value {
    let attributes = attributes.as_object().into_iter().flatten();
    attributes.map(|(name, values)| (name.clone(), json!([values[0]]))).collect()
}

fn in_store(issue: &Value, store: &str) -> Value {
    let mut issue = issue.clone();
    issue["marketplaceIds"] = json!([store]);
    issue
}
