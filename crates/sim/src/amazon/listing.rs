//! A listing as a test describes it.

use serde::{Deserialize, Serialize};

use crate::ids::asin_for;

/// One SKU in one marketplace. In JSON, a missing field takes its value from a healthy listing.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Listing {
    /// The catalogue item that it offers.
    pub asin: String,
    /// The item's name.
    pub title: String,
    /// Whether it can be bought. Nothing else sets this: no stock does not imply unbuyable.
    pub buyable: bool,
    /// Whether shoppers can find it.
    pub discoverable: bool,
    /// The consumer price in the marketplace's currency, such as `"12.50"`. Without one there is no offer.
    pub price: Option<String>,
    /// The live, seller-fulfilled stock. Not shown when `fba` is set.
    pub quantity: Option<i64>,
    /// The stock that the seller last submitted, shown in `attributes.fulfillment_availability`.
    pub submitted_quantity: Option<i64>,
    /// Whether Amazon fulfils it.
    pub fba: bool,
    /// False for a SKU that matched no catalogue item: it exists, but with no summary and no status.
    pub has_summary: bool,
    /// What Amazon finds wrong with it.
    pub issues: Vec<Issue>,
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

    pub(super) fn seller_fulfilled_quantity(&self) -> Option<i64> {
        self.quantity.filter(|_| !self.fba)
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
