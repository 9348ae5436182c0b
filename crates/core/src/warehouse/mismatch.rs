//! Listings against bins. A bin is not stock, so each result is only something to check.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Assignment, Country, Product, State, WarehouseId};
use crate::listing::{self, Freshness, Listing, ReasonCode, SELLER_FULFILLED};
use crate::{ListingKey, MarketplaceId, SellerId, Sku, Storefront};

/// Where one marketplace's orders are picked. A marketplace is not a country, so the user says.
#[derive(Debug, Clone, PartialEq)]
pub struct Supply {
    /// Whose orders; every seller's, if absent.
    pub seller: Option<SellerId>,
    pub marketplace: MarketplaceId,
    /// The catalogue that says what is sold there.
    pub country: Country,
    /// The warehouses that ship there.
    pub warehouses: Vec<WarehouseId>,
}

impl Supply {
    /// The entry for a storefront. One that names the seller goes before one for all.
    pub fn of<'a>(storefront: &Storefront, supplies: &'a [Self]) -> Option<&'a Self> {
        let applies = |supply: &&Self| {
            supply.marketplace == storefront.marketplace_id
                && supply.seller.as_ref().is_none_or(|seller| *seller == storefront.seller_id)
        };
        supplies.iter().filter(applies).min_by_key(|supply| supply.seller.is_none())
    }
}

/// The warehouse's side of one listing.
#[derive(Debug, Clone)]
pub struct WarehouseSide {
    /// The listing's SKU, or the one that it is an alias of.
    pub sku: Sku,
    /// That SKU in the marketplace's catalogue.
    pub product: Option<Product>,
    /// That SKU in the marketplace's warehouses.
    pub assignments: Vec<Assignment>,
    /// Whether any of their bins can be picked from.
    pub can_be_picked: bool,
}

/// A way in which a listing and the bin register disagree.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
    schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Check {
    /// It can be bought, and the catalogue has withdrawn it.
    SellingWithdrawn,
    /// It can be bought, and no bin can be picked from.
    NowhereToPick,
    /// It has a bin, and can't be bought.
    CannotBeBought,
    /// Its SKU is no product's.
    NoProduct,
}

/// How soon to look at a mismatch.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Priority {
    /// It is probably costing orders or cancellations.
    High,
    /// It may well be meant.
    Low,
}

/// A listing that disagrees with the bin register, and is worth checking.
#[derive(Debug, Clone, PartialEq, Serialize, schemars::JsonSchema)]
pub struct Mismatch {
    pub priority: Priority,
    pub check: Check,
    #[serde(flatten)]
    pub listing: ListingKey,
    /// The SKU that was looked up in the catalogue: the listing's own, or the one that it is an alias of.
    pub product_sku: Sku,
    /// What to check, in words for a person to read.
    pub detail: String,
    /// When the listing was last read from Amazon.
    #[schemars(with = "Option<crate::schema::Time>")]
    pub verified_at: Option<Timestamp>,
    /// The time at which the catalogue's snapshot of the product was true.
    #[schemars(with = "Option<crate::schema::Time>")]
    pub product_as_of: Option<Timestamp>,
    /// The SKU's assignments in the warehouses that ship to the marketplace.
    pub assignments: Vec<Assignment>,
}

/// What came of comparing one listing.
#[derive(Debug, Clone, PartialEq)]
pub enum Comparison {
    Agrees,
    FulfilledByAmazon,
    /// One side isn't known well enough.
    Unknown,
    /// They disagree, but one side changed so lately that the other may be about to.
    TooRecent,
    Differs(Box<Mismatch>),
}

impl WarehouseSide {
    /// Compares a listing with this. Disagreements that began after `settled_by` are too recent.
    pub fn compare(self, listing: &Listing, settled_by: Timestamp) -> Comparison {
        match listing.facts.channel.as_deref().filter(|_| listing.freshness == Freshness::Clean) {
            Some(SELLER_FULFILLED) => {}
            Some(_) => return Comparison::FulfilledByAmazon,
            None => return Comparison::Unknown,
        }
        if self.product.is_none() && self.assignments.iter().any(|it| it.bin.is_some()) {
            return Comparison::Unknown;
        }
        let Some((check, priority, detail)) = self.disagreement(listing) else { return Comparison::Agrees };

        let changes =
            self.assignments.iter().map(|it| it.since).chain(self.product.iter().map(|it| it.changed_at));
        if changes.chain(listing.since.state).any(|at| at > settled_by) {
            return Comparison::TooRecent;
        }
        Comparison::Differs(Box::new(Mismatch {
            priority,
            check,
            listing: listing.key.clone(),
            product_sku: self.sku,
            detail,
            verified_at: listing.verified_at,
            product_as_of: self.product.map(|product| product.as_of),
            assignments: self.assignments,
        }))
    }

    fn disagreement(&self, Listing { state, facts, .. }: &Listing) -> Option<(Check, Priority, String)> {
        use {Check::*, Priority::*};

        let any = |state| self.assignments.iter().any(|assignment| assignment.state == state);
        let buyable = *state == listing::State::Buyable;
        let (check, priority, detail) = match self.product.as_ref().map(|product| &product.snapshot) {
            _ if facts.reason_code == Some(ReasonCode::VariationParent) => return None,
            None if *state == listing::State::NotFound => return None,
            None => (
                NoProduct,
                if buyable { High } else { Low },
                "no product has this SKU; does it need an alias?",
            ),
            Some(product) if !buyable => {
                let has_cause = !facts.issues().is_empty() || facts.quantity.is_some_and(|stock| stock > 0);
                let why = facts.reason.as_deref().unwrap_or_default();
                let detail = format!("it has a bin, and can't be bought. {why}");
                let for_sale = product.active && product.published && any(State::Assigned);
                return for_sale.then_some((CannotBeBought, if has_cause { High } else { Low }, detail));
            }
            Some(product) if !product.active => {
                (SellingWithdrawn, High, "it can be bought, and the product is inactive")
            }
            Some(_) if any(State::Assigned) || any(State::Waiting) => match self.can_be_picked {
                true => return None,
                false => (NowhereToPick, High, "it can be bought, and has no bin that can be picked from"),
            },
            Some(_) if any(State::Draining) => {
                (SellingWithdrawn, Low, "it can be bought while its bins drain; is that a sell-off?")
            }
            Some(_) => {
                (SellingWithdrawn, High, "it can be bought, and no warehouse that ships there stocks it")
            }
        };
        Some((check, priority, detail.to_owned()))
    }
}
