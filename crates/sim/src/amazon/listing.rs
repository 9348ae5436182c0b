//! A listing as a test describes it.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Cause;
use crate::ids::asin_for;

/// One SKU in one marketplace. In JSON, a missing field takes its value from a healthy listing.
///
/// The dates of an offer and of a sale are judged once, when the listing is put: it never changes by itself.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Listing {
    /// The catalogue item that it offers.
    pub asin: String,
    pub title: String,
    /// Whether it can be bought. Nothing else sets this: no stock does not imply unbuyable.
    pub buyable: bool,
    pub discoverable: bool,
    /// The regular price for all shoppers, such as `"12.50"`. Without one there is no such offer.
    pub price: Option<String>,
    /// The live, seller-fulfilled stock of the channel `DEFAULT`. Not shown when `fba` is set.
    pub quantity: Option<i64>,
    /// The stock that the seller last submitted, shown in `attributes.fulfillment_availability`.
    pub submitted_quantity: Option<i64>,
    /// Whether Amazon fulfils it.
    pub fba: bool,
    /// False for a SKU that matched no catalogue item: it exists, but with no summary and no status.
    pub has_summary: bool,
    /// What Amazon finds wrong with it.
    pub issues: Vec<Issue>,
    /// The true reason why it can't be bought, as recorded by whoever broke it. No answer shows it.
    pub cause: Option<Cause>,
    /// The seller's stock in other channels than `DEFAULT`. They are shown even when `fba` is set.
    pub locations: Vec<Location>,
    /// Its row in `getInventorySummaries`. Without it there is no row.
    pub fba_stock: Option<FbaStock>,
    /// The price of the offer to businesses. With no other price, only they can buy it.
    pub business_price: Option<String>,
    /// The price of the Amazon Haul offer, whose audience is `BZR`.
    pub haul_price: Option<String>,
    /// While it runs, its price is live in place of `price`.
    pub sale: Option<Sale>,
    /// The lowest `price` that the seller allows.
    pub minimum_price: Option<String>,
    /// The highest `price` that the seller allows.
    pub maximum_price: Option<String>,
    /// Every offer's `start_at`. Before it, no offer is live.
    pub offer_starts: Option<Timestamp>,
    /// Every offer's `end_at`. From then on, no offer is live.
    pub offer_ends: Option<Timestamp>,
    /// Keeps the offers in `offers` outside their dates. Which of the two Amazon does is not known.
    pub shows_closed_offer: bool,
    /// Its place in a variation family.
    pub variation: Option<Variation>,
    /// About how many bytes of descriptions, images and the like are added to its attributes.
    pub content_bytes: usize,
    /// Each replaces the generated attribute of its name, or removes it if it is null.
    pub attributes: Map<String, Value>,
    /// Gives the same facts in another form: `"21.5"` for `"21.50"` in an offer, `"21.50"` for `21.5` in an
    /// attribute, and every list whose order means nothing reversed.
    pub respelled: bool,
}

impl Listing {
    /// A healthy listing: buyable, discoverable, priced 12.50, with 10 in stock. The ASIN follows the title.
    pub fn new(title: &str) -> Self {
        Self {
            asin: asin_for(title),
            title: title.to_owned(),
            buyable: true,
            discoverable: true,
            price: Some("12.50".to_owned()),
            quantity: Some(10),
            submitted_quantity: Some(10),
            fba: false,
            has_summary: true,
            issues: Vec::new(),
            cause: None,
            locations: Vec::new(),
            fba_stock: None,
            business_price: None,
            haul_price: None,
            sale: None,
            minimum_price: None,
            maximum_price: None,
            offer_starts: None,
            offer_ends: None,
            shows_closed_offer: false,
            variation: None,
            content_bytes: 0,
            attributes: Map::new(),
            respelled: false,
        }
    }

    /// Whether it can be found and bought, and has no issue.
    pub fn is_healthy(&self) -> bool {
        self.has_summary && self.buyable && self.discoverable && self.issues.is_empty()
    }

    pub(super) fn status(&self) -> Vec<&'static str> {
        [("BUYABLE", self.buyable), ("DISCOVERABLE", self.discoverable)]
            .into_iter()
            .filter_map(|(name, holds)| (holds && self.has_summary).then_some(name))
            .collect()
    }

    /// The live stock of each of the seller's own channels that has a quantity.
    pub(super) fn own_channels(&self) -> BTreeMap<&str, i64> {
        let default = self.quantity.filter(|_| !self.fba).map(|quantity| ("DEFAULT", quantity));
        default.into_iter().chain(self.locations.iter().map(|it| (&*it.code, it.quantity))).collect()
    }

    pub(crate) fn own_quantity(&self) -> Option<i64> {
        self.own_channels().into_values().reduce(i64::saturating_add)
    }

    pub(super) fn has_issue_of(&self, severity: &str) -> bool {
        self.issues.iter().any(|issue| issue.severity == severity)
    }
}

impl Default for Listing {
    fn default() -> Self {
        Self::new("Example product")
    }
}

/// The seller's stock at one supply source.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Location {
    /// Its `fulfillmentChannelCode`, which at Amazon is the supply source's id.
    pub code: String,
    /// The live stock.
    pub quantity: i64,
    /// The stock shown in `attributes`. Without it the location is left out there.
    pub submitted_quantity: Option<i64>,
}

impl Location {
    /// A location that has sold none of what was submitted.
    pub fn new(code: &str, quantity: i64) -> Self {
        Self { code: code.to_owned(), quantity, submitted_quantity: Some(quantity) }
    }
}

/// The units that Amazon holds or expects. In JSON, a missing count is 0.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FbaStock {
    /// Ready to ship.
    pub fulfillable: u32,
    /// On their way to Amazon.
    pub inbound: u32,
    /// Ordered, or being moved or processed.
    pub reserved: u32,
    /// Damaged or defective.
    pub unfulfillable: u32,
}

/// A `discounted_price` and its schedule.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sale {
    /// Such as `"9.99"`.
    pub price: String,
    /// The first moment of the sale.
    pub starts: Timestamp,
    /// The first moment after it.
    pub ends: Timestamp,
}

/// A place in a variation family. The SKUs that it names need not exist.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = "`variation` must have either `children` or `parent`")]
pub enum Variation {
    /// It groups other listings.
    Parent { children: Vec<String> },
    /// It is one of a group.
    Child {
        /// The SKU that groups them.
        parent: String,
    },
}

/// A problem with a listing. In JSON, a missing field takes its value from a plain error.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Issue {
    /// Amazon's code for the problem.
    pub code: String,
    /// The explanation for the seller.
    pub message: String,
    /// `ERROR`, `WARNING` or `INFO`.
    pub severity: String,
    /// The attributes at fault.
    pub attribute_names: Vec<String>,
    /// What Amazon does about it, such as `LISTING_SUPPRESSED` or `SEARCH_SUPPRESSED`.
    pub enforcement: Option<String>,
}

impl Issue {
    /// An error about no particular attribute, with no enforcement.
    pub fn error(code: &str, message: &str) -> Self {
        Self {
            code: code.to_owned(),
            message: message.to_owned(),
            severity: "ERROR".to_owned(),
            attribute_names: Vec::new(),
            enforcement: None,
        }
    }
}

impl Default for Issue {
    fn default() -> Self {
        Self::error("90220", "A required attribute is missing.")
    }
}
