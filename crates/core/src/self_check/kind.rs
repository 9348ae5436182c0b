//! Which samples can show which fault. A sample of a plain listing would agree though a shortcut dropped every
//! issue, so each kind of listing needs its own.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::compare::issues;
use crate::listing::{Claim, Document, is_amazons};
use crate::value::{self, elements};

/// What there is about a listing, as a shortcut gave it, that the shortcut could have got wrong.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    /// Every listing, except one in the first store of a shared call.
    Any,
    /// That one. Amazon is likely to get it right even if it mishandles the others.
    FirstStore,
    /// It has issues that not every other store has.
    OwnIssues,
    /// It has issues, and so has every other store, as if Amazon didn't tell them apart.
    SameIssues,
    /// It can't be bought, though that isn't so in every other store.
    Unbuyable,
    UnbuyableEverywhere,
    /// Its offers differ from those of the first store.
    OwnOffers,
    SameOffers,
    /// Its fulfilment channels differ from another store's.
    OwnChannels,
    /// It has offers for several audiences.
    SeveralOffers,
    /// It has stock in several places.
    SeveralChannels,
    /// Amazon ships it.
    Fba,
    /// It is a parent or a child.
    Variation,
    /// It lacks offers, attributes or channels.
    Sparse,
    /// It has been updated since it was last read, which shows that the answer is fresh.
    Edited,
    /// There was news of it and it hasn't been, as if the answer were old.
    Unedited,
    /// It isn't as its latest notification said. Amazon may only be slow, but no sample is likelier to show a fault.
    Contradicted,
}

impl Kind {
    /// How much a sample of it is worth. Some spare their opposites many samples, and so go first.
    pub fn weight(self) -> u32 {
        match self {
            Self::OwnIssues | Self::Unbuyable | Self::OwnOffers | Self::Edited => 3,
            _ => 1,
        }
    }

    /// Some kinds are just what a fault would make of every listing. They need many samples, unless their
    /// opposite `has_agreed`.
    pub(super) fn samples_needed(self, has_agreed: impl Fn(Self) -> bool) -> u64 {
        match self {
            Self::SameIssues if !has_agreed(Self::OwnIssues) => 8,
            Self::UnbuyableEverywhere if !has_agreed(Self::Unbuyable) => 8,
            Self::SameOffers if !has_agreed(Self::OwnOffers) => 8,
            Self::Unedited if !has_agreed(Self::Edited) => 8,
            Self::Contradicted => 8,
            Self::Any | Self::OwnChannels => 3,
            _ => 1,
        }
    }
}

/// Where a listing's store stands in its call.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Position {
    Only,
    First,
    /// The stores before it show nothing of the SKU.
    FirstToShowIt,
    Later,
}

/// What was known of a listing before the call.
#[derive(Debug, Clone, Default)]
pub struct Background {
    pub last_read_at: Option<Timestamp>,
    /// When news of it came, unless only a sweep wants it read.
    pub news_at: Option<Timestamp>,
    pub claim: Option<Claim>,
}

/// The kinds of `document`. `others` are the same SKU in the call's other stores, in their order.
pub fn kinds(
    document: &Document,
    others: &[&Document],
    position: Position,
    background: &Background,
) -> BTreeSet<Kind> {
    let Background { last_read_at, news_at, claim } = background;
    let item = document.json();
    let is_everywhere =
        |is_so: &dyn Fn(&Document) -> bool| !others.is_empty() && others.iter().all(|it| is_so(it));
    let has_same_issues =
        document.has_issues() && is_everywhere(&|other| issues(other.json()) == issues(item));
    let is_nowhere_buyable = !document.is_buyable() && is_everywhere(&|other| !other.is_buyable());
    let is_contradicted = claim.as_ref().is_some_and(|claim| !claim.is_true_of(document));
    if position == Position::First {
        return those_that_hold([
            (Kind::FirstStore, true),
            (Kind::SameIssues, has_same_issues),
            (Kind::Contradicted, is_contradicted),
        ]);
    }
    // The store that Amazon takes first can't show that it tells the others from it.
    let is_telling = position != Position::FirstToShowIt;
    let has_same_offers = others.first().map(|first| prices(first.json()).eq(prices(item)));
    let channels = &item["fulfillmentAvailability"];
    let is_edited =
        last_read_at.zip(value::time(&item["summaries"][0]["lastUpdatedDate"])).map(|(read, at)| at > read);
    let is_empty =
        |dataset: &Value| dataset.get(0).is_none() && dataset.as_object().is_none_or(|it| it.is_empty());
    those_that_hold([
        (Kind::Any, true),
        (Kind::OwnIssues, document.has_issues() && !has_same_issues && is_telling),
        (Kind::SameIssues, has_same_issues),
        (Kind::Unbuyable, !document.is_buyable() && !is_nowhere_buyable && is_telling),
        (Kind::UnbuyableEverywhere, is_nowhere_buyable),
        (Kind::SeveralOffers, item["offers"].get(1).is_some()),
        (Kind::SeveralChannels, channels.get(1).is_some()),
        (Kind::OwnOffers, has_same_offers == Some(false) && is_telling),
        (Kind::SameOffers, has_same_offers == Some(true)),
        (Kind::OwnChannels, others.iter().any(|other| other.json()["fulfillmentAvailability"] != *channels)),
        (
            Kind::Fba,
            elements(channels).any(|it| it["fulfillmentChannelCode"].as_str().is_some_and(is_amazons)),
        ),
        (Kind::Variation, !item["attributes"]["parentage_level"].is_null()),
        (Kind::Sparse, [&item["offers"], &item["attributes"], channels].into_iter().any(is_empty)),
        (Kind::Edited, is_edited == Some(true)),
        (Kind::Unedited, is_edited == Some(false) && news_at.is_some()),
        (Kind::Contradicted, is_contradicted),
    ])
}

fn those_that_hold<const N: usize>(kinds: [(Kind, bool); N]) -> BTreeSet<Kind> {
    kinds.into_iter().filter_map(|(kind, is_so)| is_so.then_some(kind)).collect()
}

fn prices(item: &Value) -> impl Iterator<Item = &Value> {
    elements(&item["offers"]).map(|offer| &offer["price"])
}
